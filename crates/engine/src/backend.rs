//! The backend trait, and the scoring that depends only on it.

use std::ops::Range;

use futures::future::{LocalBoxFuture, ready};
use futures::{FutureExt, StreamExt, stream};
use serde::{Deserialize, Serialize};
use whosenorm_api::generation::Sampling;
use whosenorm_api::scoring::DEVICE_TOLERANCE;
use whosenorm_api::speed::StepTimes;
use whosenorm_api::{Error, Result};
use whosenorm_model::LoraAdapter;
use whosenorm_model::graph::{Layer, TensorId, Value};
use whosenorm_model::tokenizer::Sequence;

use crate::forest::{
    BatchLimits, Caching, Forest, Readout, SoftTokens, SteeredRoot, pack_sequences,
};

/// The longest sequence on any backend. It bounds the memory that activations take.
pub const MAX_TOKENS: usize = 4096;

/// A token that may come next, and its log-probability.
pub type Prediction = (u32, f32);

/// Which tokens a step gives after each text.
#[derive(Clone)]
pub enum TokenChoice {
    /// One, drawn with that text's random number, from 0 up to 1.
    Sampled { sampling: Sampling, chances: Vec<f64> },
    /// This many, the likeliest first.
    Likeliest(usize),
}

impl TokenChoice {
    fn choose(&self, text: usize, logprobs: &[f32]) -> Vec<Prediction> {
        match self {
            Self::Sampled { sampling, chances } => {
                let token = sampling.pick(logprobs, chances[text]);
                vec![(token, logprobs[token as usize])]
            }
            Self::Likeliest(count) => {
                let likelier = |a: &Prediction, b: &Prediction| b.1.total_cmp(&a.1);
                let mut all: Vec<Prediction> = (0..).zip(logprobs.iter().copied()).collect();
                let count = all.len().min(*count);
                all.select_nth_unstable_by(count - 1, likelier);
                let mut likeliest = all[..count].to_vec();
                likeliest.sort_by(likelier);
                likeliest
            }
        }
    }
}

/// One step of generation or of a word search. A step with no texts says that the work has ended.
#[derive(Clone)]
pub struct DecodeStep {
    /// Each text has at least one token.
    pub texts: Vec<Vec<u32>>,
    /// The texts are read as prompts, which sums in the same order as scoring does.
    pub is_prefill: bool,
    pub choice: TokenChoice,
    /// Of the pictures in the texts.
    pub soft_tokens: Vec<SoftTokens>,
    pub steered: Vec<SteeredRoot>,
}

/// One layer of a vision encoder, for one picture.
#[derive(Clone, Serialize, Deserialize)]
pub struct EncodeStep {
    pub layer: usize,
    /// How many rows the picture has, and which of them the input and the output hold.
    pub rows: u32,
    pub wanted: Range<u32>,
    #[serde(with = "whosenorm_api::packed")]
    pub input: Vec<f32>,
    /// Every row's keys and values, if the layer has attention.
    #[serde(with = "whosenorm_api::packed")]
    pub keys: Vec<f32>,
}

impl EncodeStep {
    /// What the layer starts from.
    pub(crate) fn inputs(&self, layer: &Layer) -> Vec<(Value, &[f32])> {
        let keys = layer.keys.map(|keys| (keys, &self.keys[..]));
        [(layer.input, &self.input[..])].into_iter().chain(keys).collect()
    }

    /// Each row is a tree of its own, whose token is its position.
    pub(crate) fn forest(&self) -> Forest {
        Forest {
            tokens: (0..self.rows).collect(),
            depths: vec![0; self.rows as usize],
            parents: (0..self.rows).collect(),
            ends: (1..=self.rows).collect(),
            scored_rows: self.wanted.clone().collect(),
            ..Forest::default()
        }
    }
}

pub(crate) fn no_encoder<'a>() -> LocalBoxFuture<'a, Result<Vec<f32>>> {
    Box::pin(ready(Err(Error::input("This backend reads no pictures. Choose cpu or gpu."))))
}

/// A session: a model's weights on a device, with its KV cache and its adapter.
pub trait Backend {
    fn limits(&self) -> BatchLimits;

    /// The forest's readout, and then a training graph's gradient. Work may begin before the first poll.
    fn evaluate<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<Vec<f32>>>;

    /// The adapter must fit the model. The weights stay where they are, and the KV cache is emptied.
    fn set_adapter<'a>(
        &'a self,
        adapter: Option<&'a LoraAdapter>,
    ) -> LocalBoxFuture<'a, Result<()>>;

    /// Gives one of a training graph's float matrices new contents.
    fn set_matrix(&self, _id: TensorId, _values: &[f32]) {}

    /// The wanted rows of that layer's output.
    fn encode<'a>(&'a self, _step: &'a EncodeStep) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        no_encoder()
    }

    /// Whether the KV cache holds all of these tokens.
    fn has_cached(&self, _tokens: &[u32]) -> bool {
        false
    }

    /// The most tokens that the device lets the KV cache hold.
    fn cache_capacity(&self) -> usize {
        usize::MAX
    }

    /// Frees the KV cache if a generation has made it large.
    fn shrink_cache(&self) {}

    /// The chosen tokens after each text.
    fn next_tokens<'a>(
        &'a self,
        step: &'a DecodeStep,
    ) -> LocalBoxFuture<'a, Result<Vec<Vec<Prediction>>>> {
        Box::pin(async move {
            if step.texts.is_empty() {
                self.shrink_cache();
                return Ok(Vec::new());
            }
            let is_cached =
                |text: &[u32]| !step.is_prefill && self.has_cached(&text[..text.len() - 1]);
            let (cached, unread): (Vec<usize>, _) =
                (0..step.texts.len()).partition(|&at| is_cached(&step.texts[at]));
            let tokens = step.texts.iter().map(Vec::len).sum();
            // A cached text has one row to compute, so all of them fit in one forest.
            let one_forest = BatchLimits { preferred: tokens, most: tokens };
            let mut next = vec![Vec::new(); step.texts.len()];
            for (texts, limits, caching) in [
                (cached, one_forest, Caching::Decode(tokens)),
                (unread, self.limits(), Caching::Prefill(tokens)),
            ] {
                let open_ended = |&at: &usize| Sequence {
                    tokens: [&step.texts[at][..], &[0]].concat(),
                    first_scored: step.texts[at].len(),
                };
                let sequences: Vec<Sequence> = texts.iter().map(open_ended).collect();
                for mut forest in pack_sequences(&sequences, limits, caching) {
                    let ends = std::mem::take(&mut forest.targets);
                    forest.readout = Readout::Vocabulary;
                    forest.soft_tokens.clone_from(&step.soft_tokens);
                    forest.steer(&step.steered);
                    let logprobs = self.evaluate(&forest).await?;
                    check_probabilities(&logprobs)?;
                    let by_slot: Vec<&[f32]> =
                        logprobs.chunks(logprobs.len() / forest.scored_rows.len()).collect();
                    for (text, end) in forest.members.iter().map(|&member| texts[member]).zip(ends)
                    {
                        next[text] = step.choice.choose(text, by_slot[end.slot as usize]);
                    }
                }
            }
            Ok(next)
        })
    }

    /// How many forests to have under way at once.
    fn in_flight(&self) -> usize {
        1
    }

    /// Where the time for this forest goes, if the backend can tell.
    fn profile<'a>(&'a self, _forest: &'a Forest) -> LocalBoxFuture<'a, Result<StepTimes>> {
        Box::pin(async { Ok(StepTimes::default()) })
    }
}

/// Each sequence's log-probabilities, computed without the KV cache.
pub async fn score_sequences(
    backend: &dyn Backend,
    sequences: &[Sequence],
) -> Result<Vec<Vec<f32>>> {
    let mut logprobs = vec![Vec::new(); sequences.len()];
    let forests = pack_sequences(sequences, backend.limits(), Caching::Off);
    score_forests(backend, &forests, sequences, &mut logprobs).await.map(|()| logprobs)
}

/// A value that cannot be a log-probability is an error, never a score.
fn check_probabilities(values: &[f32]) -> Result<()> {
    if values.iter().all(|value| value.is_finite() && f64::from(*value) < DEVICE_TOLERANCE) {
        return Ok(());
    }
    Err(Error::device("The model gave values that are not probabilities. Its file may be damaged."))
}

/// Fills in the log-probabilities of these forests' members, one layer's after another where each is read.
pub async fn score_forests(
    backend: &dyn Backend,
    forests: &[Forest],
    sequences: &[Sequence],
    logprobs: &mut [Vec<f32>],
) -> Result<()> {
    let mut evaluated = stream::iter(forests)
        .map(|forest| backend.evaluate(forest).map(move |values| (forest, values)))
        .buffer_unordered(backend.in_flight());
    while let Some((forest, values)) = evaluated.next().await {
        let values = values?;
        check_probabilities(&values)?;
        forest.members.iter().for_each(|&member| logprobs[member].clear());
        for mut values in values.chunks(forest.targets.len()).map(<[f32]>::iter) {
            for &member in &forest.members {
                logprobs[member].extend(values.by_ref().take(sequences[member].scored().len()));
            }
        }
    }
    Ok(())
}
