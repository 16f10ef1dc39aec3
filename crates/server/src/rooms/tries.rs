//! Has a room's tries answered a batch at a time, by the server's model or by the host's browser.
//! They are only ever in memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use whosenorm_api::words::CompletedSentence;
use whosenorm_api::{Error, Result};
use whosenorm_eval::run::RunSource;
use whosenorm_rooms::room::{Room, Seat};
use whosenorm_rooms::tries::{self, Tried, Try, TryQueue};

use crate::queue::Client;
use crate::served::Served;

/// So that a class that presses the button together starts with a full batch.
const GATHERING: Duration = Duration::from_millis(20);
const PATIENCE_WITH_THE_HOST: Duration = Duration::from_secs(120);
const NO_HOST: &str = "The host's device does not answer. Ask the host, and try again.";

pub type Outcomes = Vec<Result<CompletedSentence>>;

/// For the host's browser.
pub struct Batch {
    pub tries: Vec<Try>,
    pub reply: oneshot::Sender<Outcomes>,
}

/// Each host's socket holds one, and whichever is idle takes the next batch.
pub type Batches = Arc<tokio::sync::Mutex<mpsc::Receiver<Batch>>>;

struct Waiting {
    asked: Try,
    /// As it was when the try was admitted.
    room: Arc<Room>,
    reply: oneshot::Sender<Result<Tried>>,
}

#[derive(Default)]
struct State {
    queue: TryQueue<Waiting>,
    has_worker: bool,
}

pub struct RoomTries {
    code: String,
    state: Mutex<State>,
    to_host: mpsc::Sender<Batch>,
    pub batches: Batches,
}

impl RoomTries {
    pub fn new(code: String) -> Self {
        let (to_host, batches) = mpsc::channel(1);
        Self { code, state: Mutex::default(), to_host, batches: Arc::new(batches.into()) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// If the receiver is dropped before the try's turn, it costs nothing.
    pub fn push(
        self: &Arc<Self>,
        served: &Arc<Served>,
        room: Arc<Room>,
        seat: Seat,
        asked: Try,
    ) -> Result<oneshot::Receiver<Result<Tried>>> {
        let ((reply, answer), mut state) = (oneshot::channel(), self.state());
        state.queue.push(seat, Waiting { asked, room, reply })?;
        if !std::mem::replace(&mut state.has_worker, true) {
            tokio::spawn(self.clone().work(served.clone()));
        }
        Ok(answer)
    }

    /// `None` ends the worker.
    fn next_batch(&self) -> Option<Vec<Waiting>> {
        let mut state = self.state();
        let batch = state.queue.take_batch();
        state.has_worker = !batch.is_empty();
        state.has_worker.then_some(batch)
    }

    async fn work(self: Arc<Self>, served: Arc<Served>) {
        sleep(GATHERING).await;
        while let Some(mut batch) = self.next_batch() {
            batch.retain(|waiting| !waiting.reply.is_closed());
            let Some(room) = batch.last().map(|waiting| waiting.room.clone()) else { continue };
            let asked: Vec<Try> = batch.iter().map(|waiting| waiting.asked.clone()).collect();
            // An endpoint's vocabulary cannot be searched for words.
            let (source, outcomes) = if room.model.source == RunSource::Server
                && !served.has_endpoint()
            {
                let mut model = served.model(Client::Room(self.code.clone()), &room.model.choice);
                (RunSource::Server, tries::answer(&asked, &mut model).await)
            } else {
                (RunSource::Device, self.ask_host(asked).await.unwrap_or_default())
            };
            let mut outcomes = outcomes.into_iter();
            for Waiting { asked, reply, .. } in batch {
                let outcome = outcomes.next().unwrap_or_else(|| Err(Error::network(NO_HOST)));
                // The participant may have left meanwhile.
                let _ = reply.send(outcome.map(|completed| room.tried(asked, source, completed)));
            }
        }
    }

    async fn ask_host(&self, tries: Vec<Try>) -> Option<Outcomes> {
        let (reply, answer) = oneshot::channel();
        let ask = async {
            self.to_host.send(Batch { tries, reply }).await.ok()?;
            answer.await.ok()
        };
        let has_host = Arc::strong_count(&self.batches) > 1;
        timeout(PATIENCE_WITH_THE_HOST, has_host.then_some(ask)?).await.ok()?
    }
}
