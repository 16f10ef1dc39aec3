//! How fast a device runs a model, as `whosenorm bench` and the device check report it.

use serde::{Deserialize, Serialize};

use crate::origin::Origin;
use crate::{Choice, Error};

/// The kinds of work in a forward pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Step {
    Embedding,
    #[serde(rename = "norms and rotation")]
    #[strum(serialize = "norms and rotation")]
    Norms,
    #[serde(rename = "matrix products")]
    #[strum(serialize = "matrix products")]
    Products,
    Attention,
    #[serde(rename = "output head")]
    #[strum(serialize = "output head")]
    Head,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StepTimes(pub Vec<StepTime>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepTime {
    pub step: Step,
    pub seconds: f64,
}

impl StepTimes {
    pub fn add(&mut self, step: Step, seconds: f64) {
        match self.0.iter_mut().find(|time| time.step == step) {
            Some(time) => time.seconds += seconds,
            None => self.0.push(StepTime { step, seconds }),
        }
    }

    pub fn extend(&mut self, other: &Self) {
        other.0.iter().for_each(|time| self.add(time.step, time.seconds));
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KernelSpeed {
    pub name: String,
    /// `None` if the device refused the kernel, or its products were not the CPU's.
    pub flops_per_second: Option<f64>,
    pub in_use: bool,
}

/// Differences from the reference backend's summed log-probabilities.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    /// The largest, on tiny models in this model's formats.
    pub kernels: f64,
    /// On this model itself, if the catalogue has its answer.
    pub model: Option<f64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Speed {
    #[serde(flatten)]
    pub origin: Origin,
    pub prompts: usize,
    pub prompt_tokens: usize,
    pub runs: usize,
    pub tokens_per_second: f64,
    pub flops_per_second: f64,
    /// For one prompt.
    pub steps: StepTimes,
    /// Each matmul variant on a bare product. Only the gpu backend has any.
    pub kernels: Vec<KernelSpeed>,
    pub agreement: Agreement,
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
