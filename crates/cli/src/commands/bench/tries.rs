//! A class tries sentences all at once. Its time is set against the same work as one batch.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use serde::Serialize;
use serde::de::IgnoredAny;
use tokio::time::{interval, sleep};
use whosenorm_api::Result;
use whosenorm_api::http::ModelChoice;
use whosenorm_engine::Engine;
use whosenorm_rooms::room::wire::{Keys, News, Role};
use whosenorm_rooms::room::{HostCommand, RoomModel, SeatCommand};
use whosenorm_rooms::tries::{self, Try};

use super::client::{Client, seat};

const CLASS: u32 = 30;
/// Just within what one connection may send.
const BETWEEN_VOTES: Duration = Duration::from_millis(60);
const BETWEEN_FLOODED_TRIES: Duration = Duration::from_millis(5);
const OPENINGS: [&str; 6] =
    ["On Sundays", "After school", "In winter", "At a wedding", "On holiday", "With my family"];
const ENDINGS: [&str; 5] = ["we eat", "I drink", "people wear", "we play", "I go to"];
const PLACES: [&str; 11] = [
    "Kenya", "Mexico", "Japan", "India", "Greece", "Peru", "Texas", "Iran", "Ghana", "Wales",
    "Korea",
];

#[derive(Serialize)]
pub struct Figures {
    /// In each round. A refusal fails the benchmark.
    pub answered: u32,
    pub room_seconds: Vec<f64>,
    pub one_batch_seconds: Vec<f64>,
    /// Of the rounds' ratios.
    pub median_ratio: f64,
    /// The same ratio while one more participant sends tries without pause, and what that one got.
    pub flooded_ratio: f64,
    pub flooder_sent: usize,
    pub flooder_answered: usize,
    /// Acknowledged while tries were being answered, in all rounds.
    pub votes: usize,
    pub vote_slowest_ms: f64,
}

/// Each participant has another sentence, and each round other places.
fn try_of(participant: u32, round: usize) -> Try {
    let at = participant as usize;
    let sentence = format!("{} {}", OPENINGS[at % OPENINGS.len()], ENDINGS[at % ENDINGS.len()]);
    Try {
        sentence,
        places: [0, 1].map(|column| PLACES[(at + 2 * round + column) % PLACES.len()].into()),
    }
}

fn time_one_batch(engine: &mut Engine, round: usize) -> Result<f64> {
    let (all, started) =
        ((0..CLASS).map(|at| try_of(at, round)).collect::<Vec<_>>(), Instant::now());
    pollster::block_on(tries::answer(&all, engine))
        .into_iter()
        .try_for_each(|outcome| outcome.map(drop))?;
    Ok(started.elapsed().as_secs_f64())
}

struct Class {
    participants: Vec<Client>,
    voter: Client,
    vote_round: u32,
    vote_delays: Vec<Duration>,
}

impl Class {
    async fn time(&mut self, round: usize) -> Result<f64> {
        let Self { participants, voter, vote_round, vote_delays } = self;
        let started = Instant::now();
        let ask = async |(at, client): (u32, &mut Client)| {
            client.send(1, &SeatCommand::Try(try_of(at, round))).await?;
            client.until(|news| matches!(news, News::<IgnoredAny>::Tried(_)).then_some(())).await
        };
        let answered = try_join_all((0..).zip(participants).map(ask));
        let mut answered = std::pin::pin!(answered);
        loop {
            tokio::select! {
                answered = &mut answered => return answered.map(|_| started.elapsed().as_secs_f64()),
                () = sleep(BETWEEN_VOTES) => {}
            }
            // Each differs from the last, so each is written to the disk.
            let (option, sent) = (Some(vote_delays.len() % 2), Instant::now());
            voter.command(&SeatCommand::Vote { round: *vote_round, option }).await?;
            vote_delays.push(sent.elapsed());
        }
    }
}

/// It never ends. It counts the tries that it sent, and those that were answered.
async fn flood(mut flooder: Client, (sent, answered): &mut (usize, usize)) -> Result<f64> {
    let mut ticks = interval(BETWEEN_FLOODED_TRIES);
    loop {
        tokio::select! {
            _ = ticks.tick() => {
                *sent += 1;
                flooder.send(1, &SeatCommand::Try(try_of(*sent as u32, *sent))).await?;
            }
            news = flooder.hear::<IgnoredAny>() => *answered += usize::from(matches!(news?, News::Tried(_))),
        }
    }
}

pub async fn measure(
    server: SocketAddr,
    keys: Keys,
    mut engine: Engine,
    rounds: usize,
) -> Result<Figures> {
    let join = |number| Client::connect(server, &keys.code, seat(number));
    let mut host = Client::connect(server, &keys.code, Role::Host(keys.host.clone())).await?;
    let (participants, mut voter, flooder) =
        (try_join_all((0..CLASS).map(join)).await?, join(CLASS).await?, join(CLASS + 1).await?);
    let choice = ModelChoice { model: None, weights: None, adapter: None };
    host.command(&HostCommand::UseModel(RoomModel { choice, ..RoomModel::default() })).await?;
    host.command(&HostCommand::OpenVoting).await?;
    let vote_round = voter.question(|asked| asked.open_round).await?;
    // A round takes votes until it is revealed.
    host.command(&HostCommand::Collect(true)).await?;
    let mut class = Class { participants, voter, vote_round, vote_delays: Vec::new() };

    let (mut room_seconds, mut one_batch_seconds) = (Vec::new(), Vec::new());
    for round in 0..rounds {
        one_batch_seconds.push(time_one_batch(&mut engine, round)?);
        room_seconds.push(class.time(round).await?);
    }
    let (one_batch, mut flooded) = (time_one_batch(&mut engine, rounds)?, (0, 0));
    let flooded_seconds = tokio::select! {
        biased;
        failure = flood(flooder, &mut flooded) => failure?,
        seconds = class.time(rounds) => seconds?,
    };

    let mut ratios: Vec<f64> =
        room_seconds.iter().zip(&one_batch_seconds).map(|(room, batch)| room / batch).collect();
    ratios.sort_by(f64::total_cmp);
    Ok(Figures {
        answered: CLASS,
        room_seconds,
        one_batch_seconds,
        median_ratio: ratios[rounds / 2],
        flooded_ratio: flooded_seconds / one_batch,
        flooder_sent: flooded.0,
        flooder_answered: flooded.1,
        votes: class.vote_delays.len(),
        vote_slowest_ms: class
            .vote_delays
            .iter()
            .max()
            .map_or(0.0, |delay| delay.as_secs_f64() * 1e3),
    })
}
