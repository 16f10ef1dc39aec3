//! Progress reporting for slow work.

use serde::{Deserialize, Serialize};

use crate::{Choice, Error};

/// Receives the progress of slow work. `()` ignores it.
pub trait Observer {
    fn progress(&self, _progress: Progress) {}
    /// For work that comes in items or steps rather than bytes.
    fn count(&self, _label: &str, _done: usize, _total: usize) {}
    fn notice(&self, _message: &str) {}
}

impl Observer for () {}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Stage {
    Download,
    Verify,
    Quantize,
    Load,
    Check,
    Encode,
    Judge,
}

impl Stage {
    pub fn label(self) -> &'static str {
        match self {
            Self::Download => "Downloading",
            Self::Verify => "Hashing",
            Self::Quantize => "Quantizing",
            Self::Load => "Loading",
            Self::Check => "Checking the device",
            Self::Encode => "Reading the pictures",
            Self::Judge => "Scoring",
        }
    }
}

/// Bytes done of a stage. [`Stage::Check`] has no bytes, and a total of 0.
/// [`Stage::Encode`] counts the vision encoder's layers, and [`Stage::Judge`] a scoreboard's probes.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub stage: Stage,
    pub done: u64,
    pub total: u64,
}
