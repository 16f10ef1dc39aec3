//! Carries out a plan, one step at a time.

use whosenorm_api::Result;
use whosenorm_api::progress::Observer;
use whosenorm_api::random::Random;
use whosenorm_engine::{Processor, TrainingSession};
use whosenorm_model::Checkpoint;
use whosenorm_model::training::{LoraLayout, LoraShape, Slot};

use crate::peft;
use crate::plan::{Plan, Prepared};
use crate::settings::Settings;
use crate::state::State;

pub struct Tuner {
    prepared: Prepared,
    session: TrainingSession,
    state: State,
}

impl Tuner {
    pub async fn load(
        processor: &Processor,
        checkpoint: &Checkpoint,
        prepared: Prepared,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let Settings { rank, alpha, dropout, seed, .. } = prepared.plan.settings;
        let shape = LoraShape { rank, alpha, dropout: dropout as f32 };
        let session =
            TrainingSession::load(processor, checkpoint, shape, prepared.longest(), observer)
                .await?;
        let state = State::new(initial_values(&session.layout, seed));
        Ok(Self { prepared, session, state })
    }

    pub fn plan(&self) -> &Plan {
        &self.prepared.plan
    }

    /// Each finished step's mean over its answers' tokens.
    pub fn losses(&self) -> &[f32] {
        &self.state.losses
    }

    pub fn is_done(&self) -> bool {
        self.losses().len() >= self.plan().steps
    }

    pub async fn step(&mut self) -> Result<()> {
        let (Plan { settings, steps, .. }, step) = (&self.prepared.plan, self.state.losses.len());
        let (batch, seed) =
            (self.prepared.batch(step), (settings.seed as u32).rotate_left(16) ^ step as u32);
        let (loss, mut gradient) = self.session.loss(&self.state.values, &batch, seed).await?;
        let tokens: usize = batch.iter().map(|sequence| sequence.scored().len()).sum();
        gradient.iter_mut().for_each(|sum| *sum /= tokens as f32);
        self.state.step(
            loss / tokens as f64,
            &gradient,
            settings.rate_at(step, *steps),
            settings.gradient_norm,
        )
    }

    /// All that [`Self::restore`] needs, as a safetensors file.
    pub fn checkpoint(&self) -> Result<Vec<u8>> {
        self.state.to_bytes()
    }

    /// Goes on from a checkpoint of the same plan. Gives `false` for one that is damaged.
    pub fn restore(&mut self, checkpoint: &[u8]) -> bool {
        State::from_bytes(checkpoint, self.state.values.len())
            .map(|state| self.state = state)
            .is_some()
    }

    /// The adapter as it is now: the contents of PEFT's two files.
    pub fn adapter_files(&self) -> Result<[Vec<u8>; 2]> {
        peft::files(&self.session.layout, self.plan(), &self.state.values)
    }
}

/// PEFT's initialization: each A is uniform, and each B is 0, so the adapter starts with no effect.
fn initial_values(layout: &LoraLayout, seed: u64) -> Vec<f32> {
    let (mut values, mut random) = (Vec::new(), Random::new(seed));
    for Slot { a, b, .. } in layout.slots() {
        let bound = (layout.shape.rank as f64 / a.len() as f64).sqrt();
        values.extend(a.clone().map(|_| ((2.0 * random.chance() - 1.0) * bound) as f32));
        values.resize(b.end, 0.0);
    }
    values
}
