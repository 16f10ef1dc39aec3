//! One thread owns the engines. Clients take turns at it, and so do the requests of each, a slice
//! of work at a time. A request that is dropped, as when its client leaves, gets no further turn.

use std::collections::HashMap;
use std::net::IpAddr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, PoisonError, Weak, mpsc};
use std::time::Instant;

use tokio::sync::oneshot;
use whosenorm_api::origin::Origin;
use whosenorm_api::progress::Observer;
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_hub::runner::Runner;
use whosenorm_remote::Endpoint;

use crate::Models;
use crate::engines::Engines;
use crate::models::Choice;

/// Room for a whole class that shares an address and presses the button at once.
const REQUESTS_OF_ONE_CLIENT: usize = 64;
/// So that one client cannot shut out the others.
const REQUESTS_IN_ALL: usize = 128;

type Job = Box<dyn FnOnce(&mut Engines) + Send>;
/// Held by the one of a client's requests whose turn it is. Tokio's mutex is first come, first served.
type ClientLock = tokio::sync::Mutex<()>;

/// Who takes a turn.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Client {
    Address(IpAddr),
    /// By its code. A room has few requests at a time, so the API's crowd never shuts it out.
    Room(String),
}

/// Work that can be paused between slices.
pub trait Sliced: Send + 'static {
    /// Does one slice, and says whether that was the last.
    fn advance(&mut self, runner: &mut Runner) -> Result<bool>;
}

pub struct Queue {
    jobs: mpsc::Sender<Job>,
    /// Each of a client's requests has a reference to its lock, so the references count them.
    clients: Mutex<HashMap<Client, Weak<ClientLock>>>,
}

fn stopped() -> Error {
    Error::internal("The server's model stopped unexpectedly. Its log may say why.")
}

impl Queue {
    /// Also gives the origin of the default model, once that is loaded.
    pub fn start(
        models: Arc<Models>,
        endpoint: Option<Endpoint>,
        observer: impl Observer + Send + 'static,
    ) -> Result<(Self, Origin)> {
        let ((jobs, waiting), (loaded, origin)) = (mpsc::channel::<Job>(), mpsc::channel());
        std::thread::spawn(move || {
            let mut engines = Engines::new(&models, endpoint, &observer);
            let first = engines.with(models.default_choice(), |runner| Ok(runner.origin().clone()));
            let _ = loaded.send(first);
            for job in waiting {
                // The job's client learns of a panic when its reply channel is dropped.
                let _ = catch_unwind(AssertUnwindSafe(|| job(&mut engines)));
            }
        });
        Ok((Self { jobs, clients: Mutex::default() }, origin.recv().map_err(|_| stopped())??))
    }

    /// Gives the work back when it is done.
    pub async fn run<W: Sliced>(&self, client: Client, choice: Choice, mut work: W) -> Result<W> {
        let lock = self.admit(client)?;
        loop {
            let _turn = lock.lock().await;
            let is_done;
            (work, is_done) = self.take_turn(choice, work).await?;
            if is_done {
                return Ok(work);
            }
        }
    }

    fn admit(&self, client: Client) -> Result<Arc<ClientLock>> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        clients.retain(|_, lock| lock.strong_count() > 0);
        let in_all: usize = clients.values().map(Weak::strong_count).sum();
        let is_crowded = in_all >= REQUESTS_IN_ALL && matches!(client, Client::Address(_));
        let weak_lock = clients.entry(client).or_default();
        if weak_lock.strong_count() >= REQUESTS_OF_ONE_CLIENT || is_crowded {
            return Err(Error::new(ErrorKind::Busy, "The server is busy. Try again in a moment."));
        }
        let lock = weak_lock.upgrade().unwrap_or_default();
        *weak_lock = Arc::downgrade(&lock);
        Ok(lock)
    }

    async fn take_turn<W: Sliced>(&self, choice: Choice, mut work: W) -> Result<(W, bool)> {
        let (reply, answer) = oneshot::channel();
        let job = move |engines: &mut Engines| {
            if reply.is_closed() {
                return;
            }
            let asked = Instant::now();
            let is_done = engines.with(choice, |runner| {
                // Where more models take turns than stay loaded, at most half the time goes on loading.
                let until = Instant::now() + asked.elapsed();
                loop {
                    let is_done = work.advance(runner)?;
                    if is_done || reply.is_closed() || Instant::now() >= until {
                        return Ok(is_done);
                    }
                }
            });
            let _ = reply.send(is_done.map(|is_done| (work, is_done)));
        };
        self.jobs.send(Box::new(job)).map_err(|_| stopped())?;
        answer.await.map_err(|_| stopped())?
    }
}

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    #[test]
    fn one_client_cannot_take_every_place_and_a_request_that_leaves_frees_its_own() {
        let queue = Queue { jobs: mpsc::channel().0, clients: Mutex::default() };
        let admit = |client| queue.admit(Client::Address(Ipv4Addr::new(127, 0, 0, client).into()));
        let fill = |client| std::iter::from_fn(|| admit(client).ok()).collect::<Vec<_>>();
        let (mut first, second, third) = (fill(1), fill(2), fill(3));
        assert_eq!([first.len(), second.len(), third.len()], [64, 64, 0]);

        let failure = crate::reply::Failure::from(admit(3).unwrap_err());
        let response = axum::response::IntoResponse::into_response(failure);
        assert_eq!(
            (response.status().as_u16(), &response.headers()["retry-after"]),
            (429, &1.into())
        );
        assert!(queue.admit(Client::Room("BCDFGH".into())).is_ok());
        first.pop();
        assert_eq!(fill(3).len(), 1);
    }
}
