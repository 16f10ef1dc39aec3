//! A model on a device, with the graph that gives an adapter's gradient.

use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_api::{Error, Result};
use whosenorm_model::tokenizer::Sequence;
use whosenorm_model::training::{LoraLayout, LoraShape};
use whosenorm_model::{Checkpoint, Format, Network, seeded};

use crate::backend::Backend;
use crate::check::known_sequences;
use crate::forest::{BatchLimits, Caching, pack_sequences};
use crate::processor::Processor;

/// For the activations that one forest keeps for its backward pass.
const KEPT_BYTES: usize = if cfg!(target_arch = "wasm32") { 250_000_000 } else { 600_000_000 };
/// Smaller forests would spend most of their time on unpacking weights.
const FEWEST_ROWS: usize = 64;
/// Between a device's gradient and the CPU's, as a share of its length.
const GRADIENT_TOLERANCE: f32 = 0.01;

pub struct TrainingSession {
    pub layout: LoraLayout,
    backend: Box<dyn Backend>,
    limits: BatchLimits,
}

impl TrainingSession {
    /// `longest` is the most tokens that a sequence will have. A GPU must first give a tiny model the
    /// gradient that the CPU does.
    pub async fn load(
        processor: &Processor,
        checkpoint: &Checkpoint,
        shape: LoraShape,
        longest: usize,
        observer: &dyn Observer,
    ) -> Result<Self> {
        if let Processor::Gpu(_) = processor {
            check_kernels(processor, &seeded::tiny(checkpoint.architecture, Format::Q8_0).network)
                .await?;
        }
        let layout = LoraLayout::new(&checkpoint.network.graph, shape);
        let fitting = KEPT_BYTES / checkpoint.network.graph.training_bytes_per_row(&layout);
        let recomputes = fitting < longest.max(FEWEST_ROWS);
        let mut session =
            Self::unchecked(processor, &checkpoint.network, layout, recomputes, observer).await?;
        let BatchLimits { preferred, most, .. } = &mut session.limits;
        if longest > *most {
            return Err(Error::device(format!(
                "This device trains on at most {most} tokens at once. Shorten the examples."
            )));
        } else if !recomputes {
            *most = fitting.min(*most);
            *preferred = (*preferred).min(*most);
        }
        Ok(session)
    }

    /// With `recomputes`, each layer runs again in the backward pass, which saves memory.
    pub async fn unchecked(
        processor: &Processor,
        network: &Network,
        layout: LoraLayout,
        recomputes: bool,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let total = network.matrices().map(|matrix| matrix.bytes()).sum();
        let mut progress = Progress { stage: Stage::Load, done: 0, total };
        let network = network.for_training(&layout, recomputes, &mut |matrix| {
            progress.done = total.min(progress.done + matrix.bytes());
            observer.progress(progress);
        })?;
        let backend = processor.load_network(&network).await?;
        Ok(Self { layout, limits: backend.limits(), backend })
    }

    /// The summed negative log-probability of the sequences' scored tokens, and its gradient with
    /// respect to the adapter's `values`. `seed` decides the dropout.
    pub async fn loss(
        &self,
        values: &[f32],
        sequences: &[Sequence],
        seed: u32,
    ) -> Result<(f64, Vec<f32>)> {
        self.layout.matrices(values).for_each(|(id, values)| self.backend.set_matrix(id, &values));
        let (mut loss, mut gradient) = (0.0, vec![0.0; values.len()]);
        for (number, mut forest) in (0..).zip(pack_sequences(sequences, self.limits, Caching::Off))
        {
            forest.dropout_seed = seed ^ (number << 20);
            let results = self.backend.evaluate(&forest).await?;
            let (logprobs, part) = results.split_at(forest.targets.len());
            loss -= logprobs.iter().copied().map(f64::from).sum::<f64>();
            gradient.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
        }
        Ok((loss, gradient))
    }
}

async fn check_kernels(processor: &Processor, tiny: &Network) -> Result<()> {
    let gradient = async |processor| {
        let layout = LoraLayout::new(&tiny.graph, LoraShape { rank: 4, alpha: 4.0, dropout: 0.1 });
        let values: Vec<f32> = (0..layout.count()).map(|at| 0.05 * (at as f32).sin()).collect();
        let session = TrainingSession::unchecked(processor, tiny, layout, false, &()).await?;
        Ok::<_, Error>(session.loss(&values, &known_sequences(), 0).await?.1)
    };
    let (found, expected) = (gradient(processor).await?, gradient(&Processor::EXACT_CPU).await?);
    let error: f32 = found.iter().zip(&expected).map(|(a, b)| (a - b).powi(2)).sum();
    let is_close = error
        <= GRADIENT_TOLERANCE.powi(2) * expected.iter().map(|value| value * value).sum::<f32>();
    is_close.then_some(()).ok_or_else(|| {
        Error::device(
            "This device failed the known-answer check for training. Choose the cpu backend.",
        )
    })
}
