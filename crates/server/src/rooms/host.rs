//! The connections of a host and of a projector.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use serde::de::IgnoredAny;
use tokio::sync::oneshot;
use tokio::time::sleep;
use whosenorm_api::catalogue::for_pictures;
use whosenorm_api::{Error, Result};
use whosenorm_eval::run::RunSource;
use whosenorm_rooms::answer::Question;
use whosenorm_rooms::room::wire::{HostNews, News, Submitted};
use whosenorm_rooms::room::{AnswerId, HostCommand, Room, RoomModel, Submissions, Tally};

use super::Rooms;
use super::line::{Heard, Line, if_any};
use super::registry::{Request, Watched, ended};
use super::tries::{Batch, Outcomes};
use crate::queue::Client;

/// Counts of votes are batched over this interval.
const PAUSE_BETWEEN_COUNTS: Duration = Duration::from_millis(40);

async fn tell_qr_code(watched: &mut Watched, line: &mut Line) -> Result<()> {
    let link = format!("{}join#{}", watched.latest().room.settings.address, watched.code);
    let (width, path) = whosenorm_report::qr::code(&link)?;
    line.tell(News::Qr(width, path)).await
}

async fn tell_tally(room: &Room, line: &mut Line, last: &mut Option<Tally>) -> Result<()> {
    let tally = room.tally();
    if last.replace(tally) == Some(tally) { Ok(()) } else { line.tell(News::Tally(tally)).await }
}

async fn next_change(watched: &mut Watched) -> Result<()> {
    sleep(PAUSE_BETWEEN_COUNTS).await;
    watched.room.changed().await.map_err(ended)
}

pub async fn attend_projector(mut watched: Watched, line: &mut Line) -> Result<()> {
    tell_qr_code(&mut watched, line).await?;
    let mut tally = None;
    loop {
        let room = watched.latest().room.clone();
        tell_tally(&room, line, &mut tally).await?;
        line.show(room.projector_view(), room.picture()).await?;
        tokio::select! {
            changed = next_change(&mut watched) => changed?,
            heard = line.hear() => match heard? {
                Heard::Command(id, text) => {
                    let refusal = Err(Error::input("A projector only shows the room."));
                    line.acknowledge(id, line.command::<IgnoredAny>(&text).and(refusal)).await?
                }
                Heard::Silence => line.tell_time().await?,
            },
        }
    }
}

/// The server answers a room's questions while its host is connected, so the page needs no key for that.
struct Answering<'a> {
    wanted: (AnswerId, RoomModel),
    work: Pin<Box<dyn Future<Output = ()> + Send + 'a>>,
}

impl<'a> Answering<'a> {
    fn start(
        rooms: &'a Rooms,
        code: String,
        (id, question): (AnswerId, Question),
        model: RoomModel,
    ) -> Self {
        let mut choice = model.choice.clone();
        if question.picture.is_some() {
            let (names, default) = (rooms.served.models.names(), &rooms.served.origin.model.name);
            choice.model =
                Some(for_pictures(choice.model.as_ref().unwrap_or(default), &names).into());
            choice.adapter = Some(String::new());
        }
        let work = async move {
            let mut model = rooms.served.model(Client::Room(code.clone()), &choice);
            let outcome = question.ask(&mut model, RunSource::Server).await;
            let command =
                HostCommand::Answer(id, outcome.map(Box::new).map_err(|error| error.message));
            let Ok(registry) = rooms.registry() else { return };
            // It is asked again if it cannot be stored, so that must not happen at once.
            if registry.ask(&code, Request::Host(command)).await.is_err() {
                sleep(Duration::from_secs(5)).await;
            }
        };
        Self { wanted: (id, model), work: Box::pin(work) }
    }
}

async fn tell_submissions(room: &Room, line: &mut Line, known: &mut Submissions) -> Result<()> {
    let before = std::mem::replace(known, room.submissions().clone());
    for (&number, submission) in known.iter() {
        if before.get(&number).is_none_or(|old| !Arc::ptr_eq(old, submission)) {
            let (seat, standing, find) = (submission.seat, submission.standing, submission.find());
            let (probe, suggestion) = (submission.probe.clone(), submission.suggestion.clone());
            line.tell(News::Host(HostNews::Submission(
                Submitted { number, seat, standing, find, probe, suggestion }.into(),
            )))
            .await?;
        }
    }
    Ok(())
}

pub async fn attend_host(rooms: &Rooms, mut watched: Watched, line: &mut Line) -> Result<()> {
    tell_qr_code(&mut watched, line).await?;
    let (batches, mut answering) = (watched.tries.batches.clone(), None::<Answering>);
    let (mut tally, mut submissions, mut done) = (None, Submissions::default(), None);
    // The number of the last batch of tries that went to the page, and who waits for it.
    let (mut batch_number, mut batch_reply) = (0, None::<oneshot::Sender<Outcomes>>);
    loop {
        let room = watched.latest().room.clone();
        tell_tally(&room, line, &mut tally).await?;
        tell_submissions(&room, line, &mut submissions).await?;
        line.show(room.host_view(), room.picture()).await?;
        if let Some((id, outcome)) = done.take() {
            line.acknowledge(id, outcome).await?;
        }
        let unanswered = room.unanswered().filter(|_| room.model.source == RunSource::Server);
        answering = unanswered.map(|(id, question)| {
            let started = answering.filter(|work| work.wanted == (id, room.model.clone()));
            started.unwrap_or_else(|| {
                Answering::start(rooms, watched.code.clone(), (id, question), room.model.clone())
            })
        });
        tokio::select! {
            changed = next_change(&mut watched) => changed?,
            () = if_any(answering.as_mut().map(|answering| &mut answering.work)) => answering = None,
            Some(Batch { tries, reply }) = async { batches.lock().await.recv().await } => {
                // Random, since a page also sends again what it answered on an earlier connection.
                (batch_number, batch_reply) = (u32::from_le_bytes(super::random()?), Some(reply));
                line.tell(News::Host(HostNews::Tries(batch_number, tries))).await?;
            }
            heard = line.hear() => {
                let Heard::Command(id, text) = heard? else {
                    line.tell_time().await?;
                    continue;
                };
                let outcome = match line.command(&text) {
                    Ok(HostCommand::AnswerTries(number, outcomes)) => {
                        // An answer that is too late has nobody waiting for it.
                        batch_reply.take_if(|_| number == batch_number).map(|reply| reply.send(outcomes));
                        Ok(())
                    }
                    Ok(HostCommand::Export(download)) => match watched.latest().room.export(download) {
                        Ok(text) => line.tell(News::Host(HostNews::File(download, text))).await,
                        Err(refusal) => Err(refusal),
                    },
                    Ok(command) => rooms.registry()?.ask(&watched.code, Request::Host(command)).await,
                    Err(refusal) => Err(refusal),
                };
                done = Some((id, outcome));
            }
        }
    }
}
