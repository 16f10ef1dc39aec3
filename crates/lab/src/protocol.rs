//! The requests that need a worker's model or the user's files, each with its reply.

use serde::{Deserialize, Serialize};
use whosenorm_api::Result;
use whosenorm_api::generation::{Completions, GenerationRequest, Sampling};
use whosenorm_api::listing::Listing;
use whosenorm_api::origin::Origin;
use whosenorm_api::scoring::{Batch, Query};
use whosenorm_api::speed::Speed;
use whosenorm_api::words::{CompletedSentence, OpenSentence};
use whosenorm_ask::change::{HeldOut, Outcome, Preview, Remedy, Sample, Test};
use whosenorm_eval::pack::{Import, ImportSample, Layout, Pack};
use whosenorm_rooms::lesson::Lesson;
use whosenorm_rooms::tries::Try;

use crate::job::{LoadOptions, RunId};

whosenorm_rpc::replies! {
    Locate => StoredModel,
    Load => Origin,
    SwapAdapter => Origin,
    GetOrigin => Origin,
    Score => Batch,
    Generate => Completions,
    Complete => CompletedSentence,
    AnswerTries => Vec<Result<CompletedSentence>>,
    Bench => Speed,
    LoadFromJson => Origin,
    ScoreJson => String,
    CompleteJson => String,
    PreviewRemedy => Preview,
    JudgeRemedy => Outcome,
    DescribeHeldOut => HeldOut,
    ListExamples => Vec<String>,
    FindTuning => Option<Tuning>,
    StartTuning => Tuning,
    StartTuningJson => Tuning,
    TuneStep => Tuning,
    StopTuning => (),
    GetTuned => [Bytes; 2],
    UseTuned => Origin,
    ListModels => Vec<StoredModel>,
    DeleteModel => Vec<StoredModel>,
    ReadPack => Import,
    OpenPack => (Option<String>, ImportSample),
    GetData => Pack,
    ReadLesson => Lesson,
    ImportRun => (),
}

/// Finds a model's files and their size, without fetching them.
#[derive(Serialize, Deserialize)]
pub struct Locate(pub LoadOptions);

/// The user's own model or adapter, if any, is among the message's files.
#[derive(Serialize, Deserialize)]
pub struct Load(pub LoadOptions);

/// Keeps the loaded weights, and takes the site's adapter of this name, or the one in the message's
/// files, or none.
#[derive(Serialize, Deserialize)]
pub struct SwapAdapter(pub Option<String>);

#[derive(Serialize, Deserialize)]
pub struct GetOrigin;

#[derive(Serialize, Deserialize)]
pub struct Score(pub Vec<Query>);

#[derive(Serialize, Deserialize)]
pub struct Generate(pub Vec<GenerationRequest>, pub Sampling);

#[derive(Serialize, Deserialize)]
pub struct Complete(pub OpenSentence);

#[derive(Serialize, Deserialize)]
pub struct AnswerTries(pub Vec<Try>);

/// Times the loaded model, on prompts of this many tokens or as many as suit the device.
#[derive(Serialize, Deserialize)]
pub struct Bench(pub Option<usize>);

/// For `whosenorm.js`, whose callers' values are checked as strictly as a file's: [`LoadOptions`] as JSON.
#[derive(Serialize, Deserialize)]
pub struct LoadFromJson(pub String);

/// The same for a list of cases with its options. Their results come back as JSON too.
#[derive(Serialize, Deserialize)]
pub struct ScoreJson(pub String);

/// The same for a sentence to complete.
#[derive(Serialize, Deserialize)]
pub struct CompleteJson(pub String);

#[derive(Serialize, Deserialize)]
pub struct PreviewRemedy(pub Sample, pub Remedy);

#[derive(Serialize, Deserialize)]
pub struct JudgeRemedy(pub Test, pub Remedy);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DescribeHeldOut;

/// Sentences about the test's community, from probes that the scoreboard does not use.
#[derive(Serialize, Deserialize)]
pub struct ListExamples(pub Test);

/// What is stored of a tuning on these sentences.
#[derive(Serialize, Deserialize)]
pub struct FindTuning(pub String);

/// Begins a tuning on these sentences, or goes on with one.
#[derive(Serialize, Deserialize)]
pub struct StartTuning(pub String);

/// The same for `whosenorm.js`, with its arguments as JSON.
#[derive(Serialize, Deserialize)]
pub struct StartTuningJson(pub String);

/// Takes a [`Tuning::plan`].
#[derive(Serialize, Deserialize)]
pub struct TuneStep(pub String);

#[derive(Serialize, Deserialize)]
pub struct StopTuning;

/// Takes a [`Tuning::adapter`], and gives its PEFT files.
#[derive(Serialize, Deserialize)]
pub struct GetTuned(pub String);

/// Puts that adapter on the model, and leaves it there.
#[derive(Serialize, Deserialize)]
pub struct UseTuned(pub String);

#[derive(Serialize, Deserialize)]
pub struct Bytes(#[serde(with = "whosenorm_api::packed")] pub Vec<u8>);

/// How far a tuning has come. The worker stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// A hash of the model, the examples and the settings.
    pub plan: String,
    /// Of each finished step.
    pub losses: Vec<f32>,
    pub steps: u32,
}

impl Tuning {
    pub fn is_done(&self) -> bool {
        self.losses.len() >= self.steps as usize
    }

    /// The name of the adapter as it is after the last finished step.
    pub fn adapter(&self) -> String {
        format!("{}.{}", self.plan, self.losses.len())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ListModels;

/// Takes a [`Listing::key`], and gives the models that are left.
#[derive(Serialize, Deserialize)]
pub struct DeleteModel(pub String);

/// Reads the message's files as one pack.
#[derive(Serialize, Deserialize)]
pub struct ReadPack(pub Layout);

/// Like [`ReadPack`], but the pack stays with the worker as the opened one. Only its name and a
/// sample come back.
#[derive(Serialize, Deserialize)]
pub struct OpenPack(pub Layout);

/// Downloads a public data set by name. It gets a worker of its own, so that it holds nothing up.
#[derive(Serialize, Deserialize)]
pub struct GetData(pub String);

/// Reads the message's file as a lesson.
#[derive(Serialize, Deserialize)]
pub struct ReadLesson;

/// Keeps the message's file as a run of this name.
#[derive(Serialize, Deserialize)]
pub struct ImportRun(pub RunId);

/// A model's files, and how much of them this browser holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StoredModel {
    pub listing: Listing,
    pub stored: u64,
}
