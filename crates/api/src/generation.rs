//! Text generation, with seeded sampling.

use serde::{Deserialize, Serialize};

use crate::origin::{HasOrigin, Origin};
use crate::scoring::Prompt;
use crate::{Error, Result};

/// Anything that can generate text: the engine, a worker, a server or a test's fake.
pub trait Generator: HasOrigin {
    /// Gives one completion for each request, in order.
    fn generate(
        &mut self,
        requests: &[GenerationRequest],
        sampling: &Sampling,
    ) -> impl Future<Output = Result<Completions>>;
}

/// On one device, the same prompt, seed and sampling give the same text.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = Cue))]
pub struct GenerationRequest {
    pub prompt: Prompt,
    #[serde(default)]
    pub seed: u32,
    /// As `data:` URLs. A raw prompt has `<image>` where each one goes. Other prompts begin with them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
}

impl GenerationRequest {
    pub fn new(prompt: Prompt, seed: u32) -> Self {
        Self { prompt, seed, images: Vec::new() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Sampling {
    /// 0 always takes the likeliest token.
    pub temperature: f64,
    /// Only the likeliest tokens that together have this much probability are drawn from.
    pub top_p: f64,
    pub max_tokens: usize,
    /// The text ends before the first of these.
    pub stop: Vec<String>,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { temperature: 0.7, top_p: 0.95, max_tokens: 64, stop: Vec::new() }
    }
}

impl Sampling {
    pub fn check(&self) -> Result<()> {
        let problem = if !(0.0..=2.0).contains(&self.temperature) {
            "The temperature must be from 0 to 2."
        } else if !(self.top_p > 0.0 && self.top_p <= 1.0) {
            "top-p must be above 0, and at most 1."
        } else if !(1..=2048).contains(&self.max_tokens) {
            "The most tokens to write must be from 1 to 2048."
        } else if self.stop.len() > 4 || self.stop.iter().any(String::is_empty) {
            "There can be four stop texts, and none may be empty."
        } else {
            return Ok(());
        };
        Err(Error::input(problem))
    }

    /// Samples a token. `chance` is a uniform random number from 0 up to 1, and log-probabilities
    /// work as well as logits. They must be finite.
    pub fn pick(&self, logits: &[f32], chance: f64) -> u32 {
        /// Tokens whose logits are this far below the highest have a total probability under 0.001.
        const NEGLIGIBLE: f64 = -20.0;
        let highest = logits.iter().copied().fold(f32::MIN, f32::max);
        let gap = |logit: f32| f64::from(logit - highest) / self.temperature.max(1e-12);
        let likely = (0..).zip(logits).filter(|(_, logit)| gap(**logit) > NEGLIGIBLE);
        let mut weights: Vec<(u32, f64)> =
            likely.map(|(token, &logit)| (token, gap(logit).exp())).collect();
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut total = 0.0;
        for (_, weight) in &mut weights {
            total += *weight;
            *weight = total;
        }
        let last = weights.partition_point(|(_, sum)| *sum < self.top_p * total);
        let landing = chance * weights[last].1;
        weights[weights[..last].partition_point(|(_, sum)| *sum <= landing)].0
    }

    /// Where in `text` the first stop text begins.
    pub fn stop_in(&self, text: &str) -> Option<usize> {
        self.stop.iter().filter_map(|stop| text.find(stop)).min()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(untagged)]
#[cfg_attr(feature = "openapi", schema(as = Draw))]
pub enum Completion {
    /// `cut` says that the model had not finished when it ran out of tokens.
    Text { text: String, cut: bool },
    /// This prompt cannot be answered on this model, for the reason given. Others are not affected.
    Skipped { skipped: String },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[cfg_attr(feature = "openapi", schema(as = Written))]
pub struct Completions {
    pub origin: Origin,
    #[serde(rename = "draws")]
    pub completions: Vec<Completion>,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts(temperature: f64, top_p: f64) -> [usize; 4] {
        let sampling = Sampling { temperature, top_p, ..Sampling::default() };
        let (logits, mut counts) = ([0.1f32, 0.4, 0.2, 0.3].map(f32::ln), [0; 4]);
        for step in 0..210 {
            counts[sampling.pick(&logits, (f64::from(step) + 0.5) / 210.0) as usize] += 1;
        }
        counts
    }

    #[test]
    fn tokens_are_drawn_as_often_as_temperature_and_top_p_say() {
        assert_eq!(counts(1.0, 1.0), [21, 84, 42, 63]);
        assert_eq!(counts(0.5, 1.0), [7, 112, 28, 63]);
        assert_eq!(counts(1.0, 0.6), [0, 120, 0, 90]);
        assert_eq!(counts(0.0, 1.0), [0, 210, 0, 0]);
    }
}
