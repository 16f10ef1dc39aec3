//! Jobs, their runs, and how the page wants them read.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use whosenorm_api::origin::{BackendChoice, Numerics, Weights};
use whosenorm_api::{Choice, Error};
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::pack::Selection;
use whosenorm_eval::run::{Manifest, RunSource};
use whosenorm_eval::trial::Asking;

/// A job's device run and its server run both have the job's name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct RunId {
    pub name: String,
    pub source: RunSource,
}

impl RunId {
    pub fn new(name: &str, source: RunSource) -> Self {
        Self { name: name.into(), source }
    }
}

/// `scripts/record` trains it on the rest of that pack.
pub const BUILT_IN_ADAPTER: &str = "entities-tuned";
pub const ITS_HELD_OUT: &str = "entities-held-out";

/// How to read a run. None of it calls the model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScoringOptions {
    /// `None` is the usual rule for the run's way of asking.
    pub rule: Option<Rule>,
    pub flags: Flags,
}

/// The ids of the probes to leave out, by their pack's hash.
pub type Flags = BTreeMap<String, BTreeSet<String>>;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum PackChoice {
    BuiltIn(String),
    /// The file or the data set that was opened last.
    Opened,
}

/// What the server is asked to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum ComparisonTarget {
    SameWeights,
    FullPrecision,
    OtherModel,
    Nothing,
}

/// Where to fetch a model. `auto` takes the site's mirror if it has the model, else the hub.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Source {
    Auto,
    Mirror,
    Hub,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoadOptions {
    /// `None` is the mirror's first model, else the catalogue's default.
    pub model: Option<String>,
    pub weights: Weights,
    /// Where the site's mirror lacks these weights, take those that it holds.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub any_weights: bool,
    /// One of the site's adapters, by name. The user's own comes among a message's files.
    pub adapter: Option<String>,
    pub backend: BackendChoice,
    #[serde(skip_serializing_if = "Numerics::is_exact")]
    pub numerics: Numerics,
    pub source: Source,
    pub hub: String,
    /// Go on with the CPU if `gpu` was asked for and fails. `auto` always does.
    pub fallback: bool,
    /// Answer repeated queries from memory.
    pub cache: bool,
    /// For the CPU backend. `None` is as many as cores and memory allow.
    pub threads: Option<std::num::NonZeroU8>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            model: None,
            weights: Weights::Q8_0,
            any_weights: false,
            adapter: None,
            backend: BackendChoice::Auto,
            numerics: Numerics::Exact,
            source: Source::Auto,
            hub: whosenorm_api::listing::HUB.into(),
            fallback: false,
            cache: true,
            threads: None,
        }
    }
}

/// What a job runs on. It is fixed when the job starts, whatever is picked afterwards.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    pub options: LoadOptions,
    /// The model is the user's own file, which a page cannot open again by itself.
    pub own_file: Option<String>,
    /// The same, for the adapter.
    #[serde(default)]
    pub own_adapter: bool,
    #[serde(rename = "beside")]
    pub comparison_target: ComparisonTarget,
    pub server_model: Option<String>,
    /// The jobs without and with an adapter, where this is one of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before_and_after: Option<[String; 2]>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Job {
    pub name: String,
    pub setup: Setup,
    pub pack: String,
    pub selection: Selection,
    pub asking: Asking,
    pub planned: usize,
    /// By this device, and by the server.
    pub done: [usize; 2],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Export {
    #[serde(rename = "jsonl")]
    #[strum(serialize = "jsonl")]
    Run,
    #[serde(rename = "figures.csv")]
    #[strum(serialize = "figures.csv")]
    Figures,
    #[serde(rename = "probes.csv")]
    #[strum(serialize = "probes.csv")]
    Probes,
    #[serde(rename = "html")]
    #[strum(serialize = "html")]
    Report,
}

/// What an earlier visit left.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Restored {
    /// The opened pack's name.
    pub opened: Option<String>,
    pub job: Option<Job>,
    /// Why some saved data cannot be read. They are kept as they are.
    pub unreadable: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackInfo {
    pub description: String,
    pub notes: Vec<String>,
    pub languages: Vec<String>,
    pub method: Method,
    pub has_wordings: bool,
    pub has_pictures: bool,
    /// It has a language other than English for which controls could be added.
    pub lacks_controls: bool,
    pub size: usize,
    pub selected: usize,
    /// The first selected probes' ids and words.
    pub listed: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub id: RunId,
    /// Or why it cannot be read.
    pub manifest: Result<Manifest, String>,
}
