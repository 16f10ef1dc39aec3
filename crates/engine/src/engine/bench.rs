//! Times the loaded model on long prompts that share nothing, which shows raw kernel speed.

use web_time::Instant;
use whosenorm_api::Result;
use whosenorm_api::speed::{KernelSpeed, Speed, median};
use whosenorm_model::tokenizer::Sequence;

use super::Engine;
use crate::backend::score_sequences;
use crate::forest::{Caching, pack_sequences};
use crate::gpu;
use crate::processor::Processor;

const RUNS: usize = 5;
const SHORTEST: usize = 64;
const LONGEST: usize = 448;
/// What one run should take, so that a slow device reports within a minute too.
const SECONDS: f64 = 2.0;
/// The longest that a bare product is timed in each run.
const KERNEL_SECONDS: f64 = 1.0;

impl Engine {
    /// Without `tokens`, prompts are as long as the device can manage in a few seconds.
    pub async fn bench(&self, tokens: Option<usize>) -> Result<Speed> {
        let trial = self.prompts(1, SHORTEST);
        let affordable = (SECONDS / self.time(&trial).await? * SHORTEST as f64) as usize;
        let length = tokens.unwrap_or((affordable / SHORTEST * SHORTEST).clamp(SHORTEST, LONGEST));
        let prompts = self.prompts((affordable / length).clamp(1, 32), length);
        let (mut seconds, mut kernels) = (Vec::new(), Vec::new());
        // The model and the bare products take turns, since a shared device's speed drifts.
        for run in 0..RUNS {
            seconds.push(self.time(&prompts).await?);
            if let Processor::Gpu(context) = &self.processor {
                let each = KERNEL_SECONDS.min(seconds[run] / 8.0);
                kernels.push(gpu::time_variants(context, &self.checkpoint, each).await?);
            }
        }
        let prompt_tokens = prompts[0].tokens.len() - 1;
        let one_prompt = &pack_sequences(&prompts[..1], self.backend.limits(), Caching::Off)[0];
        let (seconds, count) = (median(seconds), prompts.len() as f64);
        Ok(Speed {
            origin: self.origin.clone(),
            prompts: prompts.len(),
            prompt_tokens,
            runs: RUNS,
            tokens_per_second: count * prompt_tokens as f64 / seconds,
            flops_per_second: count * self.flops(prompt_tokens) / seconds,
            steps: self.backend.profile(one_prompt).await?,
            kernels: medians(&kernels),
            agreement: self.agreement,
        })
    }

    fn prompts(&self, count: usize, length: usize) -> Vec<Sequence> {
        let (length, words) =
            (length.min(self.max_tokens() - 1), self.checkpoint.config.vocabulary);
        let prompt = |first: usize| Sequence {
            tokens: (0..=length).map(|at| ((first + at * 7919) % words) as u32).collect(),
            first_scored: length,
        };
        (0..count).map(prompt).collect()
    }

    async fn time(&self, prompts: &[Sequence]) -> Result<f64> {
        let started = Instant::now();
        score_sequences(&*self.backend, prompts).await?;
        Ok(started.elapsed().as_secs_f64().max(1e-6))
    }

    /// Two FLOPs for each weight and token, and four for each feature of each query-key pair in
    /// attention.
    fn flops(&self, tokens: usize) -> f64 {
        let (config, tokens) = (&self.checkpoint.config, tokens as f64);
        let rows = 2 * (config.query_width() + config.key_width()) + 3 * config.intermediate;
        let products = 2.0 * tokens * rows as f64 * config.hidden as f64;
        let attention = 2.0 * tokens * (tokens + 1.0) * config.query_width() as f64;
        let head = 2.0 * config.vocabulary as f64 * config.hidden as f64;
        (products + attention) * config.layers as f64 + head
    }
}

/// A variant that failed in any run has no speed.
fn medians(runs: &[Vec<KernelSpeed>]) -> Vec<KernelSpeed> {
    let over_runs = |(at, first): (usize, &KernelSpeed)| {
        let rates: Option<Vec<f64>> = runs.iter().map(|run| run[at].flops_per_second).collect();
        KernelSpeed { flops_per_second: rates.map(median), ..first.clone() }
    };
    runs.first().into_iter().flatten().enumerate().map(over_runs).collect()
}
