//! A participant's connection.

use tokio::sync::oneshot::Receiver;
use whosenorm_api::{Error, Result};
use whosenorm_rooms::room::wire::{News, REMOVED};
use whosenorm_rooms::room::{Seat, SeatCommand};
use whosenorm_rooms::tries::Tried;

use super::Rooms;
use super::line::{Heard, Line, if_any};
use super::registry::{Request, Watched, ended};

/// A participant's longest message is a find.
const LONGEST_MESSAGE: usize = 32 << 10;

pub async fn attend(
    rooms: &Rooms,
    mut watched: Watched,
    line: &mut Line,
    seat: Seat,
    is_checker: bool,
) -> Result<()> {
    let mut done = None;
    // The number of the try that is not answered yet, and its answer.
    let mut trying: Option<(u32, Receiver<Result<Tried>>)> = None;
    loop {
        let published = watched.latest();
        match is_checker {
            _ if !published.room.is_seated(seat) => return Err(Error::input(REMOVED)),
            true => line.show(published.room.checker_view(), None).await?,
            false => {
                line.show(
                    published.room.seat_view(seat, published.stage()),
                    published.room.picture(),
                )
                .await?
            }
        }
        drop(published);
        // After the view, so that a page never shows an acknowledged vote as missing.
        if let Some((id, outcome)) = done.take() {
            line.acknowledge(id, outcome).await?;
        }
        let (id, text) = tokio::select! {
            changed = watched.stage.changed() => {
                changed.map_err(ended)?;
                continue;
            }
            // An error means that the seat's newer try, from another tab, took its place.
            outcome = if_any(trying.as_mut().map(|(_, answer)| answer)) => {
                let outcome = outcome.ok();
                if let Some(Ok(tried)) = outcome.clone() {
                    line.tell(News::Tried(Box::new(tried))).await?;
                }
                done = trying.take().map(|(id, _)| (id, outcome.transpose().map(drop)));
                continue;
            }
            heard = line.hear() => match heard? {
                Heard::Command(id, text) => (id, text),
                Heard::Silence => {
                    line.tell_time().await?;
                    continue;
                }
            },
        };
        let command = match text.len() {
            ..=LONGEST_MESSAGE => line.command(&text),
            _ => Err(Error::input("That probe is too long. Shorten it.")),
        };
        done = match command {
            Ok(SeatCommand::Try(asked)) => {
                let room = watched.latest().room.clone();
                let admitted = room.seat(seat, SeatCommand::Try(asked.clone()));
                match admitted.and_then(|_| watched.tries.push(&rooms.served, room, seat, asked)) {
                    Ok(answer) => {
                        trying.replace((id, answer)).map(|(earlier, _)| (earlier, Ok(())))
                    }
                    Err(refusal) => Some((id, Err(refusal))),
                }
            }
            Ok(command) => {
                Some((id, rooms.registry()?.ask(&watched.code, Request::Seat(seat, command)).await))
            }
            Err(refusal) => Some((id, Err(refusal))),
        };
    }
}
