//! One thread decides every command, commits each batch to disk, and only then publishes the
//! results.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, OnceLock, PoisonError, RwLock, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde_json::value::{RawValue, to_raw_value};
use tokio::sync::{oneshot, watch};
use whosenorm_api::progress::Observer;
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_rooms::room::wire::{CODE_LENGTH, CODE_LETTERS, NO_ROOM};
use whosenorm_rooms::room::{Fact, HostCommand, Room, Seat, SeatCommand};

use super::database::{Change, Database};
use super::tries::RoomTries;

const MOST_ROOMS: usize = 500;
/// Each socket has one request at most, so this is reached only by a flood.
const WAITING_REQUESTS: usize = 20_000;
const LARGEST_BATCH: usize = 500;

/// How often timers and lifetimes are looked at, when no request comes.
const TICK: Duration = Duration::from_millis(250);

pub fn since_1970() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

pub fn now() -> u64 {
    since_1970().as_secs()
}

pub fn ended(_: watch::error::RecvError) -> Error {
    Error::input(NO_ROOM)
}

pub enum Request {
    Create(Vec<Fact>),
    /// With the hash of the new seat's token.
    Join(String),
    Host(HostCommand),
    Seat(Seat, SeatCommand),
}

struct Envelope {
    code: String,
    request: Request,
    reply: oneshot::Sender<Result<()>>,
}

/// A room as it is on disk.
pub struct Snapshot {
    pub room: Arc<Room>,
    stage: OnceLock<Box<RawValue>>,
}

impl Snapshot {
    /// Written once, however many seats it is sent to.
    pub fn stage(&self) -> &RawValue {
        self.stage.get_or_init(|| to_raw_value(&self.room.stage()).expect("a stage is plain data"))
    }
}

/// Both channels close when the room ends.
pub struct Watched {
    pub code: String,
    pub room: watch::Receiver<Arc<Snapshot>>,
    /// Fires only for what every participant sees, so that 500 votes do not wake 500 sockets each.
    pub stage: watch::Receiver<()>,
    pub tries: Arc<RoomTries>,
}

impl Watched {
    pub fn latest(&mut self) -> Arc<Snapshot> {
        self.stage.mark_unchanged();
        self.room.borrow_and_update().clone()
    }
}

struct Published {
    room: watch::Sender<Arc<Snapshot>>,
    stage: watch::Sender<()>,
    tries: Arc<RoomTries>,
}

type Directory = Arc<RwLock<HashMap<String, Published>>>;

pub struct RoomRegistry {
    envelopes: mpsc::SyncSender<Envelope>,
    directory: Directory,
    /// Declared after `envelopes`, since dropping that sender is what stops the thread.
    _actor_thread: Awaited,
}

/// Waits for the database to close, so that a stopped server leaves all rooms in one file.
struct Awaited(Option<JoinHandle<()>>);

impl Drop for Awaited {
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}

impl RoomRegistry {
    pub fn open(folder: &Path, lifetime: Duration, observer: &dyn Observer) -> Result<Self> {
        let database = Database::open(folder)?;
        let mut actor = RoomActor {
            directory: Directory::default(),
            unreadable: Vec::new(),
            lifetime,
            database,
        };
        let mut batch = Batch::default();
        for (code, room) in actor.database.rooms()? {
            match room {
                Some(room) => drop(batch.rooms.insert(code, (Some(room), true))),
                None => actor.unreadable.push(code),
            }
        }
        if !actor.unreadable.is_empty() {
            observer.notice(&format!(
                "{} stored room(s) cannot be read, and are kept as they are.",
                actor.unreadable.len()
            ));
        }
        actor.publish(batch);
        actor.work(Vec::new());
        let ((envelopes, inbox), directory) =
            (mpsc::sync_channel(WAITING_REQUESTS), actor.directory.clone());
        let thread = std::thread::spawn(move || {
            loop {
                match inbox.recv_timeout(TICK) {
                    Err(mpsc::RecvTimeoutError::Disconnected) => return,
                    first => actor.work(
                        first.into_iter().chain(inbox.try_iter()).take(LARGEST_BATCH).collect(),
                    ),
                }
            }
        });
        Ok(Self { envelopes, directory, _actor_thread: Awaited(Some(thread)) })
    }

    pub fn watch(&self, code: &str) -> Option<Watched> {
        let directory = self.directory.read().unwrap_or_else(PoisonError::into_inner);
        directory.get(code).map(|Published { room, stage, tries }| Watched {
            code: code.into(),
            tries: tries.clone(),
            room: room.subscribe(),
            stage: stage.subscribe(),
        })
    }

    /// How many sockets the room has.
    pub fn audience(&self, code: &str) -> usize {
        let directory = self.directory.read().unwrap_or_else(PoisonError::into_inner);
        directory.get(code).map_or(0, |published| published.room.receiver_count())
    }

    /// Returns once the request's facts are on disk and published.
    pub async fn ask(&self, code: &str, request: Request) -> Result<()> {
        let (reply, answer) = oneshot::channel();
        let envelope = Envelope { code: code.into(), request, reply };
        self.envelopes.try_send(envelope).map_err(|_| {
            Error::new(ErrorKind::Busy, "The server is busy. Try again in a moment.")
        })?;
        answer.await.map_err(|_| Error::internal("The server's rooms have stopped."))?
    }

    /// Gives the new room's code.
    pub async fn create(&self, facts: Vec<Fact>) -> Result<String> {
        loop {
            let draws: [u8; 2 * CODE_LENGTH] = super::random()?;
            let letter = |draw: &[u8; 2]| {
                char::from(
                    CODE_LETTERS[usize::from(u16::from_le_bytes(*draw)) % CODE_LETTERS.len()],
                )
            };
            let code: String = draws.as_chunks().0.iter().map(letter).collect();
            if self.watch(&code).is_none() {
                return self.ask(&code, Request::Create(facts)).await.map(|()| code);
            }
        }
    }
}

struct RoomActor {
    database: Database,
    directory: Directory,
    unreadable: Vec<String>,
    lifetime: Duration,
}

/// Changes that are decided, but not yet on disk.
#[derive(Default)]
struct Batch {
    /// Each room as it will be, or `None` if it ends, and whether its stage may have changed.
    rooms: HashMap<String, (Option<Room>, bool)>,
    changes: Vec<Change>,
}

impl Batch {
    fn end(&mut self, code: &str) {
        self.rooms.insert(code.into(), (None, true));
        self.changes.push(Change::Erase(code.into()));
    }
}

impl RoomActor {
    fn work(&mut self, envelopes: Vec<Envelope>) {
        let (mut batch, mut timed_out) = (Batch::default(), Vec::new());
        for (code, published) in
            self.directory.read().unwrap_or_else(PoisonError::into_inner).iter()
        {
            let room = &published.room.borrow().room;
            if now().saturating_sub(room.last_hosted()) > self.lifetime.as_secs() {
                batch.end(code);
            } else if room.is_time_up(now()) {
                timed_out.push(code.clone());
            }
        }
        for code in timed_out {
            // If this cannot be done, the host can still close the voting.
            let _ = self.decide(&mut batch, &code, Request::Host(HostCommand::CloseVoting));
        }
        let decide =
            |Envelope { code, request, reply }| (reply, self.decide(&mut batch, &code, request));
        let decided: Vec<_> = envelopes.into_iter().map(decide).collect();
        let saved =
            if batch.changes.is_empty() { Ok(()) } else { self.database.commit(&batch.changes) };
        if saved.is_ok() {
            self.publish(batch);
        }
        for (reply, decision) in decided {
            // A client that has disconnected will send its command again.
            let _ = reply.send(decision.and(saved.clone()));
        }
    }

    fn decide(&self, batch: &mut Batch, code: &str, request: Request) -> Result<()> {
        let directory = self.directory.read().unwrap_or_else(PoisonError::into_inner);
        let is_full = directory.len() >= MOST_ROOMS;
        let stored = || {
            (directory.get(code).map(|published| Room::clone(&published.room.borrow().room)), false)
        };
        let (room, moves_stage) = batch.rooms.entry(code.into()).or_insert_with(stored);
        let facts = match (request, &*room) {
            (Request::Create(facts), None)
                if !is_full && !self.unreadable.iter().any(|known| known == code) =>
            {
                facts
            }
            (Request::Create(_), _) => {
                return Err(Error::new(
                    ErrorKind::Busy,
                    "This server has no space for another room now.",
                ));
            }
            (_, None) => return Err(Error::input(NO_ROOM)),
            (Request::Host(HostCommand::Delete), _) => {
                batch.end(code);
                return Ok(());
            }
            (Request::Join(token_hash), Some(room)) => Vec::from_iter(room.join(token_hash)?),
            (Request::Host(command), Some(room)) => room.host(command, now())?,
            (Request::Seat(seat, command), Some(room)) => room.seat(seat, command)?,
        };
        let room = room.get_or_insert_default();
        for fact in facts {
            *moves_stage |= fact.moves_stage();
            batch.changes.push(Change::Keep(code.into(), fact.clone()));
            room.apply(fact);
        }
        Ok(())
    }

    fn publish(&self, batch: Batch) {
        let mut directory = self.directory.write().unwrap_or_else(PoisonError::into_inner);
        for (code, (room, moves_stage)) in batch.rooms {
            let snapshot = room.map(|room| Snapshot { room: room.into(), stage: OnceLock::new() });
            match (snapshot.map(Arc::new), directory.get(&code)) {
                (None, _) => drop(directory.remove(&code)),
                (Some(room), None) => {
                    let (room, stage) = (watch::Sender::new(room), watch::Sender::new(()));
                    let tries = RoomTries::new(code.clone()).into();
                    directory.insert(code, Published { room, stage, tries });
                }
                (Some(room), Some(published)) => {
                    published.room.send_replace(room);
                    published.stage.send_if_modified(|()| moves_stage);
                }
            }
        }
    }
}
