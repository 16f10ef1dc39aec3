//! What a room stores. The form of these types is a released format.

use serde::{Deserialize, Serialize};
use whosenorm_api::http::ModelChoice;
use whosenorm_api::origin::{Origin, Weights};
use whosenorm_ask::change::Scoreboard;
use whosenorm_eval::pack::Probe;
use whosenorm_eval::run::{Observation, RunSource};

use crate::answer::{Answer, Verdict};
use crate::lesson::{Choice, Lesson};
use crate::tries::Words;

/// Participants are numbered from 1, and have no other name.
pub type Seat = u32;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub school: bool,
    /// It runs on a projector, with no phones and no server.
    pub is_alone: bool,
    /// Where participants' browsers should go.
    pub address: String,
    /// Probes that school mode took out of the lesson.
    pub left_out: usize,
    /// Only hashes are kept, so a copy of the database opens no room.
    pub host_hash: String,
    pub projector_hash: String,
}

/// Who answers the room's questions and tries.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RoomModel {
    /// [`RunSource::Device`] is the host's, and with [`RunSource::Recorded`] no model runs.
    pub source: RunSource,
    /// Which of the server's.
    pub choice: ModelChoice,
    /// A question that the lesson has an answer to is not asked again, so the lesson's notes hold.
    pub prefers_recorded: bool,
}

impl Default for RoomModel {
    fn default() -> Self {
        // The weights that participants' devices would run, so that they can be compared.
        let choice =
            ModelChoice { model: None, weights: Some(Weights::Q8_0), adapter: Some(String::new()) };
        Self { source: RunSource::Server, choice, prefers_recorded: true }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepId {
    Lesson(usize),
    Proposal(usize),
}

impl Default for StepId {
    fn default() -> Self {
        Self::Lesson(0)
    }
}

/// Each includes the ones before it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reveal {
    #[default]
    Nothing,
    Room,
    Model,
    People,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Joining,
    #[default]
    Steps,
    Finished,
}

/// What the host has set.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Controls {
    pub phase: Phase,
    pub step: StepId,
    /// The lesson's step that the room returns to after a participant's probe.
    pub lesson_step: usize,
    /// How that step was left: its choice, its reveal, and whether try-it time was open.
    pub left_at: Option<(Choice, Reveal, bool)>,
    pub choice: Choice,
    pub reveal: Reveal,
    pub is_open: bool,
    pub is_locked: bool,
    /// Try-it time is open, and takes the place of the step's question.
    pub is_try_it_open: bool,
    /// The submissions that the wall shows in try-it time, the newest first.
    pub gallery: Vec<usize>,
    /// Seconds for each vote, in place of the steps' own. 0 is no timer.
    pub timer: Option<u32>,
    /// These two are in seconds since 1970.
    pub closes_at: Option<u64>,
    pub last_hosted: u64,
}

/// One question as the room read it. Reordering its options gives the same topic.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Topic {
    pub step: StepId,
    pub variant: usize,
    pub unnamed: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Round {
    /// Unique within a room, so that a late ballot is not counted in the next round.
    pub number: u32,
    /// Once totals are shown, they would reveal a further vote. So voting again starts a new round.
    pub was_shown: bool,
    /// A show of hands, for each option.
    pub hands: Vec<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Waiting,
    Approved,
    Declined,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub seat: Seat,
    /// The author's own number for it, so that sending it twice adds it once.
    pub nonce: u32,
    pub standing: Standing,
    /// Both are erased if it is declined.
    pub probe: Option<Probe>,
    #[serde(default)]
    pub words: Option<Words>,
    /// In place of a probe. If it is declined, only its kind stays.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<Suggestion>,
}

/// A participant's words for changing the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Suggestion {
    Prompt(String),
    Sentence(String),
}

impl Suggestion {
    pub fn text(&self) -> &str {
        let (Self::Prompt(text) | Self::Sentence(text)) = self;
        text
    }

    pub(super) fn with_text(&self, text: String) -> Self {
        match self {
            Self::Prompt(_) => Self::Prompt(text),
            Self::Sentence(_) => Self::Sentence(text),
        }
    }
}

/// The probe and the way of asking that an answer is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AnswerId {
    pub step: StepId,
    pub variant: usize,
    pub lettered: bool,
}

/// An answer as version 1 stored it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RawAnswer {
    #[serde(rename = "maker")]
    pub source: RunSource,
    pub origin: Origin,
    pub observation: Observation,
}

/// How a participant's device differs from the room's answer.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub agrees: bool,
    pub distance: f64,
}

/// A question as the wall shows it, with as much as is revealed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Asked {
    pub setting: String,
    pub question: String,
    /// Votes and shares go by this list, and `order` says how to show it.
    pub options: Vec<String>,
    pub order: Vec<usize>,
    pub lettered: bool,
    pub is_by_participant: bool,
    /// The round's number, while votes are taken.
    pub open_round: Option<u32>,
    pub room: Option<Totals>,
    /// The totals are hands alone, since so few phones voted that adding them would give them away.
    pub withholds_votes: bool,
    pub model: Option<ModelShares>,
    /// Their shares, and the source.
    pub people: Option<(Vec<f64>, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Totals {
    TooFew,
    Counts(Vec<u32>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ModelShares {
    pub shares: Vec<f64>,
    pub verdict: Verdict,
    pub wordings: usize,
    /// None are marked where the model has no view.
    pub accepted: Vec<usize>,
    /// [`RunSource::Device`] is the host's, and [`RunSource::Imported`] is the lesson's file.
    pub source: RunSource,
    pub origin: Origin,
}

/// Something that the wall has shown. Exports are made of these alone.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    Results {
        topic: Topic,
        round: Option<u32>,
        asked: Box<Asked>,
    },
    /// A submission, in the gallery.
    Find(usize),
}

/// A fact replaces any with the same key, and `None` erases it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Settings(Settings),
    Lesson(Box<Lesson>),
    Model(RoomModel),
    Controls(Controls),
    Seat {
        seat: Seat,
        token_hash: String,
        is_removed: bool,
    },
    Round(Topic, Round),
    /// An option of `None` is a skip.
    Ballot {
        round: u32,
        seat: Seat,
        option: Option<usize>,
    },
    Submission(usize, Box<Submission>),
    /// The model's answer, or why there is none.
    Outcome(AnswerId, Option<Result<Box<Answer>, String>>),
    #[serde(rename = "answer")]
    RawAnswer(AnswerId, Option<Box<RawAnswer>>),
    Check(AnswerId, Seat, Option<Check>),
    Shown(usize, Option<Shown>),
    /// The host's, while the wall shows it.
    Scoreboard(Option<Box<Scoreboard>>),
}

impl Fact {
    pub fn key(&self) -> String {
        use serde_json::json;
        match self {
            Self::Settings(_) => json!("settings"),
            Self::Lesson(_) => json!("lesson"),
            Self::Model(_) => json!("model"),
            Self::Controls(_) => json!("controls"),
            Self::Seat { seat, .. } => json!(["seat", seat]),
            Self::Round(_, round) => json!(["round", round.number]),
            Self::Ballot { round, seat, .. } => json!(["ballot", round, seat]),
            Self::Submission(number, _) => json!(["submission", number]),
            Self::Outcome(id, _) | Self::RawAnswer(id, _) => {
                json!(["answer", id.step, id.variant, id.lettered])
            }
            Self::Check(id, seat, _) => json!(["check", id.step, id.variant, id.lettered, seat]),
            Self::Shown(number, _) => json!(["shown", number]),
            Self::Scoreboard(_) => json!("scoreboard"),
        }
        .to_string()
    }

    /// Whether it can change what every participant sees.
    pub fn moves_stage(&self) -> bool {
        matches!(self, Self::Controls(_))
    }
}
