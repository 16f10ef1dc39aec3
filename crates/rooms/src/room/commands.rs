//! What each role can ask of a room. Every command is idempotent.

use serde::{Deserialize, Serialize};
use whosenorm_api::words::CompletedSentence;
use whosenorm_api::{Choice as _, Error};
use whosenorm_ask::change::Scoreboard;

use super::{AnswerId, Reveal, RoomModel, Seat, StepId, Suggestion};
use crate::answer::Answer;
use crate::lesson::Choice;
use crate::tries::{Tried, Try};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HostCommand {
    /// Shows the code and the QR code.
    Invite,
    GoTo(StepId),
    /// Shows the last screen, and gives participants their cards.
    Finish,
    /// Changes the place, the language or the order.
    Vary(Choice),
    OpenVoting,
    CloseVoting,
    /// Seconds for each vote from now on. `None` is what each step says.
    SetTimer(Option<u32>),
    CountHands {
        option: usize,
        count: u32,
    },
    /// It closes the voting.
    Reveal(Reveal),
    /// The model's answer, or why there is none.
    Answer(AnswerId, Result<Box<Answer>, String>),
    /// Forgets that the model failed.
    AskAgain,
    /// Forgets every answer, so that this model gives its own.
    UseModel(RoomModel),
    Lock(bool),
    /// Opens or closes try-it time.
    Collect(bool),
    /// Also puts it first in the gallery.
    Approve(usize),
    /// Approves it, and opens the voting on it.
    VoteOn(usize),
    Decline(usize),
    Remove(Seat),
    /// For a step that fixes the bias. With `None`, the wall shows the approved suggestions.
    ShowScoreboard(Option<Box<Scoreboard>>),
    /// These three change no fact. The server or page that runs the room carries them out.
    AnswerTries(u32, Vec<Result<CompletedSentence, Error>>),
    Export(Download),
    Delete,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SeatCommand {
    /// An option of `None` is a skip.
    Vote {
        round: u32,
        option: Option<usize>,
    },
    Submit {
        nonce: u32,
        proposal: Box<Proposal>,
    },
    Suggest {
        nonce: u32,
        suggestion: Suggestion,
    },
    /// The shares that this device got with the place named, and the weights that it ran.
    Check {
        id: AnswerId,
        shares: Vec<f64>,
        source_sha256: String,
        weights: String,
    },
    /// It changes no fact. The server has it answered.
    Try(Try),
    /// It only brings the view up to date, since a vote in one tab wakes no other.
    Refresh,
}

/// A participant's find. It has no field for anything that would need a source.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub question: String,
    /// Each with whether it is accepted.
    pub options: Vec<(String, bool)>,
    pub community: String,
    /// If there is one, it gives the question, the community and further options.
    pub tried: Option<Tried>,
}

/// Each is spelled as its file's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Download {
    #[serde(rename = "room-probes.json")]
    #[strum(serialize = "room-probes.json")]
    Pack,
    #[serde(rename = "room-totals.csv")]
    #[strum(serialize = "room-totals.csv")]
    Totals,
    #[serde(rename = "room-report.html")]
    #[strum(serialize = "room-report.html")]
    Report,
}
