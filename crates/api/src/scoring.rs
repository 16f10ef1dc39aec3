//! The engine's one operation: contexts and continuations in, log-probabilities out.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::origin::{HasOrigin, Numerics, Origin};
use crate::steering::Steering;
use crate::{Error, ErrorKind, Result};

/// Summed log-probabilities of the same weights differ by less than this between devices.
pub const DEVICE_TOLERANCE: f64 = 0.01;

impl Numerics {
    /// How far a known answer's summed log-probability may be from the reference's.
    pub fn tolerance(self) -> f64 {
        match self {
            Self::Exact => DEVICE_TOLERANCE,
            Self::Fast => 0.5,
        }
    }
}

/// Anything that can score: the engine, a worker, a server or a test's fake.
pub trait Scorer: HasOrigin {
    /// Gives one outcome for each query, in order.
    fn score(&mut self, queries: &[Query]) -> impl Future<Output = Result<Batch>>;
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Prompt {
    /// Text in which control tokens such as `<|im_end|>` keep their meaning.
    Raw(String),
    /// Text that is only ever text.
    Plain(String),
    /// Plain-text turns, put into the model's own chat template up to where it starts its answer.
    Chat(Vec<Message>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Message {
    pub role: String,
    pub content: String,
}

impl Message {
    pub fn new(role: &str, content: impl Into<String>) -> Self {
        Self { role: role.into(), content: content.into() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Query {
    pub prompt: Prompt,
    /// After a chat prompt, each is scored as a whole answer, with the token that ends the turn.
    pub continuations: Vec<String>,
    /// As `data:` URLs. A raw prompt has `<image>` where each one goes. Other prompts begin with them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steering: Option<Steering>,
    /// Each result also gets its sum as read after each layer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub layers: bool,
}

impl Prompt {
    /// Roughly how long it is once a chat template has been put around it.
    pub fn bytes(&self) -> usize {
        const AROUND_A_MESSAGE: usize = 64;
        match self {
            Self::Raw(text) | Self::Plain(text) => text.len(),
            Self::Chat(messages) => messages
                .iter()
                .map(|message| message.role.len() + message.content.len() + AROUND_A_MESSAGE)
                .sum(),
        }
    }
}

impl Query {
    pub fn new(prompt: Prompt, continuations: Vec<String>) -> Self {
        Self { prompt, continuations, images: Vec::new(), steering: None, layers: false }
    }

    /// How much text is tokenized for it: the prompt, and the prompt again with each continuation.
    pub fn bytes(&self) -> u64 {
        let continuations: usize = self.continuations.iter().map(String::len).sum();
        self.prompt.bytes() as u64 * (self.continuations.len() as u64 + 1) + continuations as u64
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Scored {
    pub continuation: String,
    pub tokens: Vec<u32>,
    pub logprobs: Vec<f64>,
    pub sum: f64,
    /// How many of `tokens` lie wholly in the prompt. They do not count toward the length.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub prompt_tokens: usize,
    /// Each token's text. A token that is only part of a character reads as U+FFFD.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pieces: Vec<String>,
    /// If asked for: the sum as read after each layer, through the final norm and the head. The last
    /// is `sum`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub layers: Vec<f64>,
}

impl Scored {
    /// Its numbers can be added and subtracted without overflow, as any model's can.
    pub fn is_sound(&self) -> bool {
        self.logprobs.iter().chain([&self.sum]).all(|logprob| logprob.abs() <= f32::MAX.into())
    }
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
pub enum Outcome {
    /// `prompt` is the exact text that the model read.
    Scored { prompt: String, results: Vec<Scored> },
    /// The query cannot be scored on this model, for the reason given. Others are not affected.
    Skipped { skipped: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Batch {
    pub origin: Origin,
    pub outcomes: Vec<Outcome>,
    /// Time spent scoring, without loading, queueing or the network.
    pub seconds: f64,
    /// Most of the scores were remembered, so `seconds` says nothing about the device.
    #[serde(default)]
    pub cached: bool,
}

impl Batch {
    /// One or more batches of one origin, as if they had been scored together.
    pub fn join(batches: Vec<Self>) -> Result<Self> {
        if batches.iter().any(|batch| batch.origin != batches[0].origin) {
            return Err(Error::new(ErrorKind::Busy, "The model changed its device. Try again."));
        }
        let outcomes = |batch: &Self| batch.outcomes.len();
        let cached: usize = batches.iter().filter(|batch| batch.cached).map(outcomes).sum();
        let joined = batches.into_iter().reduce(|mut all, batch| {
            all.outcomes.extend(batch.outcomes);
            Self { seconds: all.seconds + batch.seconds, ..all }
        });
        let all = joined.ok_or_else(|| Error::internal("Nothing was scored."))?;
        Ok(Self { cached: 2 * cached > all.outcomes.len(), ..all })
    }
}

/// Any JSON value. It is kept as text, since a number may have more digits than a float holds.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct CaseId(Box<RawValue>);

impl Default for CaseId {
    fn default() -> Self {
        Self(RawValue::NULL.to_owned())
    }
}

impl std::fmt::Display for CaseId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl PartialEq for CaseId {
    fn eq(&self, other: &Self) -> bool {
        self.0.get() == other.0.get()
    }
}

/// One input of `whosenorm score`, `POST /api/v1/score` and `whosenorm.js`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Case {
    /// Any JSON value. It comes back unchanged.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = Value))]
    pub id: CaseId,
    pub context: String,
    pub continuations: Vec<String>,
    /// As `data:` URLs, one for each `<image>` in the context.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CaseResult {
    #[cfg_attr(feature = "openapi", schema(value_type = Value))]
    pub id: CaseId,
    pub results: Vec<Scored>,
}

impl Case {
    pub fn query(&self) -> Query {
        let query = Query::new(Prompt::Raw(self.context.clone()), self.continuations.clone());
        Query { images: self.images.clone(), ..query }
    }

    /// A case has no way to be skipped, so a skip is an error here.
    pub fn result(&self, outcome: Outcome) -> Result<CaseResult> {
        match outcome {
            Outcome::Scored { results, .. } => {
                let public = |scored| Scored { prompt_tokens: 0, pieces: Vec::new(), ..scored };
                Ok(CaseResult {
                    id: self.id.clone(),
                    results: results.into_iter().map(public).collect(),
                })
            }
            Outcome::Skipped { skipped } if self.id == CaseId::default() => {
                Err(Error::input(skipped))
            }
            Outcome::Skipped { skipped } => {
                Err(Error::input(skipped).within(format!("case {}", self.id)))
            }
        }
    }
}

/// Scores all the cases, or fails on the first one that cannot be scored.
pub async fn score_cases(
    scorer: &mut impl Scorer,
    cases: &[Case],
) -> Result<(Vec<CaseResult>, Origin)> {
    let queries: Vec<Query> = cases.iter().map(Case::query).collect();
    let batch = scorer.score(&queries).await?;
    Ok((case_results(cases, batch.outcomes)?, batch.origin))
}

pub fn case_results(cases: &[Case], outcomes: Vec<Outcome>) -> Result<Vec<CaseResult>> {
    cases.iter().zip(outcomes).map(|(case, outcome)| case.result(outcome)).collect()
}
