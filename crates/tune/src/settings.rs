//! How to tune, and the papers' own choices.

use serde::{Deserialize, Serialize};
use whosenorm_api::{Error, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub rank: usize,
    pub alpha: f32,
    pub dropout: f64,
    pub learning_rate: f64,
    /// The share of the steps over which the rate rises from 0.
    pub warm_up: f64,
    /// After the warm-up, the rate follows a cosine decay rather than staying constant.
    pub decays: bool,
    /// Examples in a step.
    pub batch: usize,
    pub epochs: usize,
    /// In place of `epochs` and `token_budget`.
    pub steps: Option<usize>,
    /// Fewer steps are taken, if the epochs would read more tokens than this.
    pub token_budget: Option<usize>,
    /// A longer example is left out, never cut.
    pub max_tokens: usize,
    pub gradient_norm: f64,
    pub seed: u64,
}

impl Settings {
    pub const SMALL: Self = Self {
        rank: 8,
        alpha: 16.0,
        dropout: 0.0,
        learning_rate: 5e-4,
        warm_up: 0.1,
        decays: true,
        batch: 8,
        epochs: 1,
        steps: None,
        token_budget: Some(100_000),
        max_tokens: 512,
        gradient_norm: 1.0,
        seed: 0,
    };

    /// For a visitor who waits in the page.
    pub const FEW_SENTENCES: Self =
        Self { learning_rate: 1e-3, batch: 6, epochs: 6, token_budget: Some(8_000), ..Self::SMALL };

    pub const CULTURESPA: Self = Self {
        learning_rate: 1e-4,
        batch: 128,
        token_budget: None,
        max_tokens: 4096,
        ..Self::SMALL
    };

    pub const GALLERY: Self = Self {
        rank: 64,
        dropout: 0.1,
        learning_rate: 3e-4,
        warm_up: 0.03,
        decays: false,
        batch: 12,
        epochs: 3,
        token_budget: None,
        max_tokens: 2048,
        gradient_norm: 0.3,
        ..Self::SMALL
    };

    pub(crate) fn check(&self) -> Result<()> {
        let problem = if !(1..=256).contains(&self.rank) {
            "The rank must be from 1 to 256."
        } else if !(self.alpha > 0.0 && self.alpha.is_finite()) {
            "Alpha must be above 0."
        } else if !(0.0..=1.0).contains(&self.learning_rate) {
            "The learning rate must be from 0 to 1."
        } else if !(0.0..1.0).contains(&self.dropout) {
            "The dropout must be from 0 up to 1."
        } else if self.batch == 0 || self.epochs == 0 {
            "A batch needs an example, and training an epoch."
        } else {
            return Ok(());
        };
        Err(Error::input(problem))
    }

    pub(crate) fn steps_for(&self, examples: usize, tokens: usize) -> usize {
        let in_epoch = examples.div_ceil(self.batch);
        let affordable =
            self.token_budget.map_or(usize::MAX, |most| (most * in_epoch).div_ceil(tokens));
        self.steps.unwrap_or(in_epoch.saturating_mul(self.epochs).min(affordable))
    }

    /// `step` counts from 0.
    pub(crate) fn rate_at(&self, step: usize, steps: usize) -> f64 {
        let (step, rising) = (step as f64, (self.warm_up * steps as f64).ceil());
        let share = match (step - rising) / (steps as f64 - rising) {
            _ if step < rising => (step + 1.0) / rising,
            passed if self.decays => (1.0 + (passed * std::f64::consts::PI).cos()) / 2.0,
            _ => 1.0,
        };
        share * self.learning_rate
    }
}
