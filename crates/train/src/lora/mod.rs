//! LoRA over frozen weights, with the loss on the answers only.

mod frozen;
mod layer;
mod model;
mod output;
mod settings;
mod state;
mod weights;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use candle_core::Device;
pub use model::LoraModel;
use serde::{Deserialize, Serialize};
pub use settings::Settings;
use state::State;
pub use weights::Slot;
use whosenorm_api::digest::sha256;
use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::origin::{self, BackendChoice, ModelInfo};
use whosenorm_api::progress::Observer;
use whosenorm_api::random::Random;
use whosenorm_api::scoring::Query;
use whosenorm_api::wording::count;
use whosenorm_api::{Error, Remedy, Result};
use whosenorm_disk::{claim_folder, failed, write_file};
use whosenorm_engine::forest::{self, BatchLimits, Caching};
use whosenorm_engine::{MAX_TOKENS, reference};
use whosenorm_eval::run::json_line;
use whosenorm_model::Checkpoint;
use whosenorm_model::tokenizer::Sequence;

const RECORD: &str = "training.json";
const CHECKPOINT: &str = "checkpoint.safetensors";
const FORMAT: u32 = 1;
const BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(30);
/// Kept small, since attention here is quadratic in a forest's rows.
const LIMITS: BatchLimits = BatchLimits { preferred: 256, most: MAX_TOKENS, workers: 1 };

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

/// The folder's `training.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    #[serde(flatten)]
    pub plan: Plan,
    pub device: origin::Device,
    /// Empty until the training has finished.
    pub losses: Vec<f32>,
    pub finished: bool,
}

impl std::fmt::Display for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} on {}",
            count(self.plan.steps, "step"),
            count(self.plan.examples, "example")
        )?;
        let mut tenths = self.losses.chunks(self.losses.len().div_ceil(10).max(1));
        let mean = |losses: &[f32]| losses.iter().sum::<f32>() / losses.len() as f32;
        match tenths.next().zip(tenths.last()) {
            Some((first, last)) => {
                write!(f, ", loss {:.2} at first and {:.2} at last", mean(first), mean(last))
            }
            None => Ok(()),
        }
    }
}

pub struct Training<'a> {
    pub checkpoint: &'a Checkpoint,
    pub settings: &'a Settings,
    pub backend: BackendChoice,
    pub out: &'a Path,
    /// Whether another adapter in `out` may be written over. This plan's own is always continued.
    pub replace: bool,
    pub observer: &'a dyn Observer,
}

impl Training<'_> {
    pub fn run(&self, examples: &[Query]) -> Result<Record> {
        self.settings.check()?;
        let (device, sequences) = (self.device()?, self.encode(examples)?);
        let _claim = claim_folder(self.out)?;
        let mut record = self.begin(self.plan(&sequences), &device)?;
        if record.finished {
            return Ok(record);
        }
        let model = LoraModel::load(self.checkpoint, self.settings, &device)?;
        let (path, steps) = (self.out.join(CHECKPOINT), record.plan.steps);
        let mut state = State::new(model.initial_values());
        if path.exists() {
            state = State::load(&path, state.values.len())?;
            self.observer.notice(&format!("Going on from step {} of {steps}.", state.losses.len()));
        }
        let caption = format!("{}, on {}", record.plan.model, record.device);
        let publish = |state: &State| {
            output::write_adapter(self.out, &model, &state.values, &record.plan.model)?;
            output::write_losses(self.out, &state.losses, &caption)
        };
        let mut saved: Option<Instant> = None;
        for step in state.losses.len()..steps {
            self.observer.count("Training", step, steps);
            self.step(&model, &mut state, &self.batch(&sequences, step), steps)?;
            // The first checkpoint is saved at once, so that an unwritable folder fails early.
            if saved.is_none_or(|time| time.elapsed() > BETWEEN_CHECKPOINTS) {
                state.save(&path).and_then(|()| publish(&state))?;
                saved = Some(Instant::now());
            }
        }
        self.observer.count("Training", steps, steps);
        publish(&state)?;
        (record.losses, record.finished) = (state.losses, true);
        write_file(&self.out.join(RECORD), json_line(&record))?;
        self.remove(CHECKPOINT).map(|()| record)
    }

    fn device(&self) -> Result<Device> {
        match (self.backend, reference::best_device()?) {
            (BackendChoice::Cpu, _) => Ok(Device::Cpu),
            (BackendChoice::Gpu, Device::Cpu) => Err(Error::device(
                "Training on a GPU needs a build with the cuda or metal feature. Choose the cpu backend.",
            )),
            (_, device) => Ok(device),
        }
    }

    fn encode(&self, examples: &[Query]) -> Result<Vec<Sequence>> {
        let (tokenizer, config) = (self.checkpoint.load_tokenizer()?, &self.checkpoint.config);
        let most = self.settings.max_tokens.min(config.context).min(MAX_TOKENS);
        let (mut sequences, mut first_cause) = (Vec::new(), None);
        for (number, example) in (1..).zip(examples) {
            match tokenizer.encode(example, most) {
                Ok(encoded) => sequences.extend(encoded.sequences),
                Err(error) => {
                    first_cause.get_or_insert(error.within(format!("example {number}")));
                }
            }
        }
        config.check_vocabulary(sequences.iter().flat_map(|sequence| &sequence.tokens))?;
        match (first_cause, examples.len() - sequences.len()) {
            (Some(cause), _) if sequences.is_empty() => {
                return Err(cause.within("No example can be used"));
            }
            (Some(cause), left_out) => self.observer.notice(&format!(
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

    fn plan(&self, sequences: &[Sequence]) -> Plan {
        let tokens = sequences.iter().map(|sequence| sequence.tokens.len()).sum();
        let digest =
            |sequence: &Sequence| sha256(json_line(&(&sequence.tokens, sequence.first_scored)));
        let steps = self.settings.steps_for(sequences.len(), tokens);
        if self.settings.steps.is_none()
            && steps.saturating_mul(self.settings.batch) < sequences.len()
        {
            let seen = steps * self.settings.batch;
            self.observer.notice(&format!(
                "The small preset stops after {seen} of {} examples.",
                sequences.len()
            ));
        }
        Plan {
            model: self.checkpoint.info(),
            settings: self.settings.clone(),
            examples: sequences.len(),
            examples_sha256: sha256(sequences.iter().map(digest).collect::<String>()),
            steps,
        }
    }

    /// The folder's record if it has this plan, else a new one.
    fn begin(&self, plan: Plan, device: &Device) -> Result<Record> {
        let path = self.out.join(RECORD);
        let earlier =
            fs::read(&path).ok().and_then(|json| serde_json::from_slice::<Record>(&json).ok());
        let exists = |name: &&str| self.out.join(name).exists();
        match earlier.filter(|earlier| earlier.plan == plan) {
            Some(same) => {
                return Ok(Record {
                    finished: same.finished && ADAPTER_FILES.iter().all(exists),
                    ..same
                });
            }
            None if self.replace || !ADAPTER_FILES.iter().chain(&[CHECKPOINT]).any(exists) => {}
            None => {
                return Err(Error::input(format!(
                    "{} holds an adapter from other data or settings.",
                    self.out.display()
                ))
                .with(Remedy::ReplaceOutput));
            }
        }
        self.remove(CHECKPOINT)?;
        let device = reference::describe(device);
        let record = Record { format: FORMAT, plan, device, losses: Vec::new(), finished: false };
        write_file(&path, json_line(&record)).map(|()| record)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.out.join(name);
        if path.exists() { fs::remove_file(&path).map_err(failed(&path)) } else { Ok(()) }
    }

    /// Each epoch has an order of its own, which depends on nothing that a checkpoint would have to keep.
    fn batch(&self, sequences: &[Sequence], step: usize) -> Vec<Sequence> {
        let Settings { batch, seed, .. } = *self.settings;
        let (in_epoch, mut order) = (sequences.len().div_ceil(batch), Vec::from_iter(sequences));
        Random::new(seed.wrapping_add(1 + (step / in_epoch) as u64)).shuffle(&mut order);
        order.into_iter().skip(step % in_epoch * batch).take(batch).cloned().collect()
    }

    fn step(
        &self,
        model: &LoraModel,
        state: &mut State,
        batch: &[Sequence],
        steps: usize,
    ) -> Result<()> {
        let (step, mut gradient, mut loss) =
            (state.losses.len(), vec![0.0; state.values.len()], 0.0);
        for (number, forest) in (0..).zip(forest::pack_sequences(batch, LIMITS, Caching::Off)) {
            let seed = self.settings.seed ^ ((step as u64) << 32 | number << 16);
            loss += model.loss(&state.values, &forest, seed, &mut gradient)?;
        }
        let tokens: usize = batch.iter().map(|sequence| sequence.scored().len()).sum();
        gradient.iter_mut().for_each(|sum| *sum /= tokens as f32);
        let rate = self.settings.rate_at(step, steps);
        state.step(loss / tokens as f64, &gradient, rate, self.settings.gradient_norm)
    }
}
