//! Load-tests rooms: a crowd votes while the model is kept scoring, and then a class tries sentences.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Serialize;
use serde_json::json;
use whosenorm_api::origin::{BackendKind, Origin};
use whosenorm_api::{Error, Result};
use whosenorm_hub::store::Store;
use whosenorm_report::document::Section;

use super::process::{self, LONGEST_RUN, ServerProcess, post};
use super::{crowd, tries};
use crate::model_options::ModelOptions;

const LARGEST_CROWD: u32 = 10_000;

#[derive(clap::Args)]
pub struct Args {
    /// In each room. A third of them drop out in mid-vote, and come back
    #[arg(long, value_name = "N", default_value = "500", value_parser = clap::value_parser!(u32).range(1..=5000))]
    participants: u32,
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u32).range(1..=100))]
    rooms: u32,
    /// How often a class of 30 then tries sentences all at once
    #[arg(long, value_name = "N", default_value = "3", value_parser = clap::value_parser!(u8).range(..=10))]
    try_rounds: u8,
    /// These two make it the benchmark's own server
    #[arg(long, hide = true, requires = "server_port")]
    server_folder: Option<PathBuf>,
    #[arg(long, hide = true)]
    server_port: Option<u16>,
    #[command(flatten)]
    model: ModelOptions,
}

impl Args {
    /// `None` unless this process is the benchmark's server.
    pub fn serve(&self) -> Option<Result<()>> {
        Some(process::serve(self.server_folder.clone()?, self.server_port?, &self.model))
    }
}

#[derive(Serialize)]
pub struct Figures {
    rooms: u32,
    participants: u32,
    rejoined: usize,
    /// One for each participant, however often it was sent.
    votes_sent: u32,
    votes_counted: u32,
    /// By the server that was killed. The others were sent again to the one that took its place.
    votes_acknowledged_before_kill: usize,
    /// Each option's total is what was sent for it, in every room.
    totals_match: bool,
    reveal_p95_ms: f64,
    reveal_slowest_ms: f64,
    /// Requests that the model scored meanwhile, one straight after another.
    scoring_requests: usize,
    /// `None` with no rounds of them, or for an endpoint, which answers no tries.
    tries: Option<tries::Figures>,
    #[serde(flatten)]
    origin: Origin,
}

impl Figures {
    pub fn section(&self) -> Section {
        let tries = self.tries.iter().flat_map(|tries| {
            let tries::Figures { answered, median_ratio, flooded_ratio, flooder_sent, flooder_answered, votes, vote_slowest_ms, .. } = tries;
            [
                ("Tries", format!("{answered} at once, in {median_ratio:.2} times the time of one batch")),
                ("With a flood", format!("{flooded_ratio:.2} times; of the flooder's {flooder_sent}, {flooder_answered} were answered")),
                ("Votes meanwhile", format!("{votes}, the slowest acknowledged in {vote_slowest_ms:.0} ms")),
            ]
        });
        Section::titled("Rooms, on loopback")
            .with_facts([
                (
                    "Crowd",
                    format!(
                        "{} × {}, of whom {} dropped out and came back",
                        self.rooms, self.participants, self.rejoined
                    ),
                ),
                ("Votes", format!("{} sent, {} counted", self.votes_sent, self.votes_counted)),
                (
                    "Kill",
                    format!(
                        "after {} votes were acknowledged",
                        self.votes_acknowledged_before_kill
                    ),
                ),
                (
                    "Reveal",
                    format!(
                        "{:.0} ms to 95%, {:.0} ms to the last",
                        self.reveal_p95_ms, self.reveal_slowest_ms
                    ),
                ),
                ("Scoring meanwhile", format!("{} on {}", self.origin.model, self.origin.device)),
            ])
            .with_facts(tries)
    }

    pub fn check(&self) -> Result<()> {
        self.totals_match
            .then_some(())
            .ok_or_else(|| Error::internal("The totals are not what was sent."))
    }
}

/// Gives how many requests were answered. Those that the kill cuts off are not.
fn keep_scoring(server: SocketAddr, is_over: &AtomicBool) -> usize {
    let case = |at| json!({"context": format!("{at} of us met, and then ").repeat(10), "continuations": [" ate"]});
    let (body, mut answered) = (json!({"cases": (0..8).map(case).collect::<Vec<_>>()}), 0);
    while !is_over.load(Ordering::Relaxed) {
        match post(server, "api/v1/score", &body) {
            Ok(_) => answered += 1,
            Err(_) => std::thread::sleep(Duration::from_millis(50)),
        }
    }
    answered
}

fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Runtime::new().map_err(Error::internal)?;
    let outcome = runtime.block_on(async { tokio::time::timeout(LONGEST_RUN, work).await });
    runtime.shutdown_background();
    outcome.map_err(|_| Error::network("The crowd did not finish within five minutes."))?
}

pub fn run(Args { participants, rooms, try_rounds, model, .. }: Args) -> Result<Figures> {
    if participants * rooms > LARGEST_CROWD {
        return Err(Error::input(format!("That is over {LARGEST_CROWD} participants in all.")));
    }
    // On the cache's disk, since a temporary folder may be in memory, where saving costs nothing.
    let store = Store::from_environment()?;
    std::fs::create_dir_all(store.cache_folder()).map_err(Error::storage)?;
    let folder = tempfile::tempdir_in(store.cache_folder()).map_err(Error::storage)?;
    let mut server = ServerProcess::start(folder.path(), 0)?;
    let (address, origin) = (server.address, server.origin.clone());
    let keys = (0..rooms).map(|_| server.open_room()).collect::<Result<_>>()?;

    let is_over = AtomicBool::new(false);
    let (outcomes, scoring_requests) = std::thread::scope(|scope| {
        let scoring = scope.spawn(|| keep_scoring(address, &is_over));
        let outcomes = in_time(crowd::vote(&mut server, keys, participants));
        is_over.store(true, Ordering::Relaxed);
        (outcomes, scoring.join().map_err(|_| Error::internal("The scoring thread stopped.")))
    });
    let (outcomes, scoring_requests) = (outcomes?, scoring_requests?);
    let tries = match try_rounds > 0 && origin.device.backend != BackendKind::Endpoint {
        true => Some(in_time(tries::measure(
            address,
            server.open_room()?,
            model.engine()?,
            try_rounds.into(),
        ))?),
        false => None,
    };

    let mut delays: Vec<f64> = outcomes
        .iter()
        .flat_map(|room| &room.delays)
        .map(|delay| delay.as_secs_f64() * 1e3)
        .collect();
    delays.sort_by(f64::total_cmp);
    Ok(Figures {
        rooms,
        participants,
        rejoined: outcomes.iter().map(|room| room.rejoined).sum(),
        votes_sent: outcomes.iter().flat_map(|room| &room.sent).sum(),
        votes_counted: outcomes.iter().flat_map(|room| &room.counted).sum(),
        votes_acknowledged_before_kill: outcomes.iter().map(|room| room.before_kill).sum(),
        totals_match: outcomes.iter().all(|room| room.sent == room.counted),
        reveal_p95_ms: delays[(delays.len() * 95).div_ceil(100) - 1],
        reveal_slowest_ms: delays[delays.len() - 1],
        scoring_requests,
        tries,
        origin,
    })
}
