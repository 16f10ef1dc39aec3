//! Admits a page's connection to a room, in the role that it can prove.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::extract::{ConnectInfo, State, WebSocketUpgrade};
use axum::response::Response;
use whosenorm_api::digest::sha256;
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_rooms::room::MOST_SEATS;
use whosenorm_rooms::room::wire::{Hello, NO_ROOM, News, Role, tidy_code};

use super::line::Line;
use super::registry::Request;
use super::{Rooms, host, seat};

/// A host sends whole batches of answers.
const LONGEST_MESSAGE: usize = 2 << 20;
const SHORTEST_TOKEN: usize = 16;
const TOO_MANY_CODES: &str =
    "Too many wrong codes have come from this network. Try again in a minute.";

pub async fn upgrade(
    State(rooms): State<Arc<Rooms>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: WebSocketUpgrade,
) -> Response {
    let request = request
        .max_message_size(LONGEST_MESSAGE)
        .max_frame_size(LONGEST_MESSAGE)
        .read_buffer_size(4096);
    request.on_upgrade(move |socket| async move {
        let mut line = Line::new(socket);
        // After any other failure the page connects again.
        if let Err(error) = attend(&rooms, peer.ip(), &mut line).await
            && matches!(error.kind, ErrorKind::Input | ErrorKind::Storage)
        {
            let _ = line.tell(News::Ended(error.message)).await;
        }
    })
}

/// A token that is known is never held up by other people's wrong codes.
async fn attend(rooms: &Rooms, peer: IpAddr, line: &mut Line) -> Result<()> {
    let Hello { code, role } = line.first_message().await?;
    let (registry, code) = (rooms.registry()?, tidy_code(&code));
    let is_held_up = rooms.wrong_codes.is_spent(&peer);
    // A wrong secret is answered as a wrong code is, so it does not show that the room exists.
    let wrong = || {
        rooms.wrong_codes.take(peer);
        Error::input(if is_held_up { TOO_MANY_CODES } else { NO_ROOM })
    };
    let mut watched = registry.watch(&code).ok_or_else(wrong)?;
    let settings = watched.latest().room.settings.clone();
    match &role {
        Role::Host(secret) if sha256(secret) == settings.host_hash => {
            line.tell_time().await?;
            host::attend_host(rooms, watched, line).await
        }
        Role::Projector(secret) if sha256(secret) == settings.projector_hash => {
            line.tell_time().await?;
            host::attend_projector(watched, line).await
        }
        Role::Host(_) | Role::Projector(_) => Err(wrong()),
        Role::Seat(token) | Role::Checker(token) => {
            // With the code, so that the database cannot link one browser's seats in two rooms.
            let (hash, is_checker) =
                (sha256(format!("{code} {token}")), matches!(role, Role::Checker(_)));
            let is_new = watched.latest().room.seat_of(&hash).is_none();
            if is_new && !is_checker && !is_held_up && token.len() >= SHORTEST_TOKEN {
                registry.ask(&code, Request::Join(hash.clone())).await?;
            }
            let seat = watched.latest().room.seat_of(&hash).ok_or_else(wrong)?;
            if registry.audience(&code) > 3 * MOST_SEATS {
                return Err(Error::new(ErrorKind::Busy, "This room is full."));
            }
            line.tell_time().await?;
            seat::attend(rooms, watched, line, seat, is_checker).await
        }
    }
}
