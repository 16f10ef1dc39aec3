//! Takes a crowd through one vote in each room, and kills the server in the middle of it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::future::try_join_all;
use tokio::sync::{Barrier, watch};
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_rooms::room::wire::{Keys, Role};
use whosenorm_rooms::room::{HostCommand, Reveal, SeatCommand};

use super::client::{Client, seat};
use super::process::ServerProcess;

/// The result of one room's vote.
pub struct Outcome {
    pub sent: Vec<u32>,
    pub counted: Vec<u32>,
    pub rejoined: usize,
    /// Votes that the killed server had acknowledged. They are not sent again.
    pub before_kill: usize,
    /// The time from the host sending the reveal until each participant receives it.
    pub delays: Vec<Duration>,
}

struct Crowd {
    server: SocketAddr,
    /// All wait here twice: when all have joined, and when all are back after the kill. So all the
    /// reveals go out together, which is the hardest case.
    meeting: Barrier,
    /// How many know of the open vote, and how many of their votes are acknowledged.
    informed: watch::Sender<usize>,
    acknowledged: watch::Sender<usize>,
    is_restarted: watch::Sender<bool>,
    size: usize,
}

async fn until<T>(value: &watch::Sender<T>, holds: impl Fn(&T) -> bool) -> Result<()> {
    value.subscribe().wait_for(holds).await.map(drop).map_err(Error::internal)
}

pub async fn vote(
    server: &mut ServerProcess,
    rooms: Vec<Keys>,
    participants: u32,
) -> Result<Vec<Outcome>> {
    let size = rooms.len() * participants as usize;
    let crowd = Arc::new(Crowd {
        server: server.address,
        meeting: Barrier::new(size + rooms.len()),
        informed: watch::Sender::new(0),
        acknowledged: watch::Sender::new(0),
        is_restarted: watch::Sender::new(false),
        size,
    });
    let room = async |keys: Keys| {
        let spawn = |number| tokio::spawn(crowd.clone().participate(keys.code.clone(), number));
        let participants =
            (0..participants).map(spawn).map(async |task| task.await.map_err(Error::internal)?);
        let (revealed, ballots) =
            futures::try_join!(crowd.host(&keys), try_join_all(participants))?;
        let mut sent = vec![0; ballots[0].totals.len()];
        ballots.iter().for_each(|ballot| sent[ballot.option] += 1);
        if ballots.iter().any(|ballot| ballot.totals != ballots[0].totals) {
            return Err(Error::internal("Participants were shown different totals."));
        }
        Ok(Outcome {
            sent,
            counted: ballots[0].totals.clone(),
            rejoined: ballots.iter().filter(|ballot| ballot.rejoined).count(),
            before_kill: ballots.iter().filter(|ballot| ballot.is_before_kill).count(),
            delays: ballots.iter().map(|ballot| ballot.seen - revealed).collect(),
        })
    };
    let kill = async {
        until(&crowd.acknowledged, |&count| count >= size.div_ceil(3)).await?;
        server.kill()?;
        server.restart()?;
        crowd.is_restarted.send_replace(true);
        Ok(())
    };
    Ok(futures::try_join!(kill, try_join_all(rooms.into_iter().map(room)))?.1)
}

struct Ballot {
    option: usize,
    rejoined: bool,
    is_before_kill: bool,
    totals: Vec<u32>,
    seen: Instant,
}

impl Crowd {
    /// As a page does, it tries again if the system turns it away in the rush.
    async fn connect(&self, code: &str, role: Role) -> Result<Client> {
        loop {
            match Client::connect(self.server, code, role.clone()).await {
                Err(error) if error.kind == ErrorKind::Network => {
                    tokio::time::sleep(Duration::from_millis(500)).await
                }
                outcome => return outcome,
            }
        }
    }

    /// Gives the moment of the reveal.
    async fn host(&self, keys: &Keys) -> Result<Instant> {
        let role = Role::Host(keys.host.clone());
        let mut client = self.connect(&keys.code, role.clone()).await?;
        self.meeting.wait().await;
        client.send(0, &HostCommand::OpenVoting).await?;
        until(&self.is_restarted, |&is| is).await?;
        client = self.connect(&keys.code, role).await?;
        self.meeting.wait().await;
        let revealed = Instant::now();
        client.command(&HostCommand::Reveal(Reveal::Room)).await.map(|()| revealed)
    }

    async fn participate(self: Arc<Self>, code: String, number: u32) -> Result<Ballot> {
        let mut client = self.connect(&code, seat(number)).await?;
        self.meeting.wait().await;
        let (round, options) =
            client.question(|asked| Some((asked.open_round?, asked.options.len()))).await?;
        self.informed.send_if_modified(|count| {
            *count += 1;
            *count == self.size
        });
        until(&self.informed, |&count| count == self.size).await?;

        let (option, rejoined) = (number as usize % options, number % 3 == 2);
        let vote = SeatCommand::Vote { round, option: Some(option) };
        // One that drops out never learns whether its vote arrived, so it must send it again.
        let outcome =
            if rejoined { client.send(0, &vote).await } else { client.command(&vote).await };
        let is_before_kill = outcome.is_ok() && !rejoined;
        drop(client);
        self.acknowledged.send_modify(|count| *count += usize::from(is_before_kill));
        until(&self.is_restarted, |&is| is).await?;
        client = self.connect(&code, seat(number)).await?;
        if !is_before_kill {
            client.command(&vote).await?;
        }
        self.meeting.wait().await;
        let totals = client.question(|asked| Some(asked.counts()?.to_vec())).await?;
        Ok(Ballot { option, rejoined, is_before_kill, totals, seen: Instant::now() })
    }
}
