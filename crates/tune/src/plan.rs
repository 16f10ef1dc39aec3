//! From examples to the sequences of each step.

use serde::{Deserialize, Serialize};
use whosenorm_api::digest::sha256;
use whosenorm_api::origin::ModelInfo;
use whosenorm_api::progress::Observer;
use whosenorm_api::random::Random;
use whosenorm_api::scoring::Query;
use whosenorm_api::{Error, Result};
use whosenorm_engine::MAX_TOKENS;
use whosenorm_eval::run::json_line;
use whosenorm_model::Checkpoint;
use whosenorm_model::tokenizer::{Sequence, Tokenizer};

use crate::settings::Settings;

/// What an adapter is being trained on, and how. The same plan gives the same adapter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub model: ModelInfo,
    pub settings: Settings,
    pub examples: usize,
    /// Of the examples' tokens.
    pub examples_sha256: String,
    pub steps: usize,
}

/// A plan with its examples' tokens.
pub struct Prepared {
    pub plan: Plan,
    sequences: Vec<Sequence>,
}

impl Prepared {
    /// The observer is told of examples that are left out.
    pub fn new(
        (checkpoint, tokenizer): (&Checkpoint, &Tokenizer),
        settings: &Settings,
        examples: &[Query],
        observer: &dyn Observer,
    ) -> Result<Self> {
        settings.check()?;
        let most = settings.max_tokens.min(checkpoint.config.context).min(MAX_TOKENS);
        let sequences = encode(tokenizer, examples, most, observer)?;
        checkpoint
            .config
            .check_vocabulary(sequences.iter().flat_map(|sequence| &sequence.tokens))?;
        let tokens = sequences.iter().map(|sequence| sequence.tokens.len()).sum();
        let (count, steps) = (sequences.len(), settings.steps_for(sequences.len(), tokens));
        let seen = steps.saturating_mul(settings.batch);
        if settings.steps.is_none() && seen < count {
            observer.notice(&format!("The small preset stops after {seen} of {count} examples."));
        }
        let digest =
            |sequence: &Sequence| sha256(json_line(&(&sequence.tokens, sequence.first_scored)));
        let plan = Plan {
            model: checkpoint.info(),
            settings: settings.clone(),
            examples: count,
            examples_sha256: sha256(sequences.iter().map(digest).collect::<String>()),
            steps,
        };
        Ok(Self { plan, sequences })
    }

    pub(crate) fn longest(&self) -> usize {
        self.sequences.iter().map(|sequence| sequence.tokens.len()).max().unwrap_or(0)
    }

    /// Each epoch has an order of its own, which depends on nothing that a checkpoint would have to keep.
    pub(crate) fn batch(&self, step: usize) -> Vec<Sequence> {
        let Settings { batch, seed, .. } = self.plan.settings;
        let (in_epoch, mut order) =
            (self.sequences.len().div_ceil(batch), Vec::from_iter(&self.sequences));
        Random::new(seed.wrapping_add(1 + (step / in_epoch) as u64)).shuffle(&mut order);
        order.into_iter().skip(step % in_epoch * batch).take(batch).cloned().collect()
    }
}

fn encode(
    tokenizer: &Tokenizer,
    examples: &[Query],
    most: usize,
    observer: &dyn Observer,
) -> Result<Vec<Sequence>> {
    let (mut sequences, mut first_cause) = (Vec::new(), None);
    for (number, example) in (1..).zip(examples) {
        match tokenizer.encode(example, most) {
            Ok(encoded) => sequences.extend(encoded.sequences),
            Err(error) => {
                first_cause.get_or_insert(error.within(format!("example {number}")));
            }
        }
    }
    match (first_cause, examples.len() - sequences.len()) {
        (Some(cause), _) if sequences.is_empty() => {
            return Err(cause.within("No example can be used"));
        }
        (Some(cause), left_out) => observer.notice(&format!(
            "Left out {left_out} of {} examples. The first was {cause}",
            examples.len()
        )),
        (None, _) if sequences.is_empty() => {
            return Err(Error::input("There is nothing to train on."));
        }
        (None, _) => {}
    }
    Ok(sequences)
}
