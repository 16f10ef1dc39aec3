//! What passes between a page and the server's rooms. It is the page's own protocol, and no
//! public interface.
//!
//! A socket begins with a [`Hello`], and goes on with [`Numbered`] commands of the role that it
//! named. The server sends [`News`].

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use whosenorm_eval::pack::Probe;

use super::{Download, Find, Seat, Standing, Suggestion, Tally};
use crate::lesson::Lesson;
use crate::tries::{Tried, Try};

pub const SOCKET: &str = "api/rooms/socket";
pub const ROOMS: &str = "api/rooms";

pub const NO_ROOM: &str = "There is no room with this code. It may have ended.";
pub const REMOVED: &str = "The host has removed you from this room.";

/// No vowels, so that a code spells nothing, and no two letters that look alike.
pub const CODE_LETTERS: &[u8] = b"BCDFGHJKMNPQRSTWXZ";
pub const CODE_LENGTH: usize = 6;

/// A code as people type it, in any case and with any spacing.
pub fn tidy_code(typed: &str) -> String {
    typed
        .chars()
        .filter(char::is_ascii_alphanumeric)
        .map(|letter| letter.to_ascii_uppercase())
        .collect()
}

/// The answer to `GET` on [`ROOMS`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// Where other devices may reach this server, the likeliest first.
    pub addresses: Vec<String>,
}

/// The body of `POST` on [`ROOMS`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NewRoom {
    pub lesson: Lesson,
    pub school: bool,
    /// The steps in which the host overrules school mode.
    #[serde(default)]
    pub overruled: Vec<usize>,
    pub address: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Keys {
    pub code: String,
    pub host: String,
    pub projector: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hello {
    pub code: String,
    pub role: Role,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Host(String),
    Projector(String),
    /// The page generates this token, so it can reconnect without taking a second seat.
    Seat(String),
    /// A second page of a seat, which runs the model too.
    Checker(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Numbered<C> {
    pub id: u32,
    pub command: C,
}

/// A page that is no host's reads `H` as nothing, which keeps it small.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News<V, H = HostNews> {
    /// For hosts and projectors: the QR code's width in modules, and its dark ones as an SVG path.
    Qr(usize, String),
    /// The stage's, as a `data:` URL. A connection begins with none.
    Picture(Option<Arc<str>>),
    View(V),
    /// For hosts and projectors. It is apart from the view, so that a vote costs little.
    Tally(Tally),
    /// For the seat that asked.
    Tried(Box<Tried>),
    Host(H),
    /// The command's facts are on disk, or it was refused for this reason.
    Done(u32, Option<String>),
    /// There is no use in connecting again.
    Ended(String),
    /// The server's time, in milliseconds since 1970. It is sent every so often, so that a page can
    /// also tell a dead connection from a quiet one.
    Clock(u64),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostNews {
    /// One that is new or has changed.
    Submission(Box<Submitted>),
    /// A batch for the host's own model, with the number that its answer must have.
    Tries(u32, Vec<Try>),
    File(Download, String),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Submitted {
    pub number: usize,
    pub seat: Seat,
    pub standing: Standing,
    pub find: Option<Find>,
    /// The find's.
    pub probe: Option<Probe>,
    pub suggestion: Option<Suggestion>,
}
