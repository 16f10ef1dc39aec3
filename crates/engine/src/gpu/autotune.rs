//! Picks the matmul variant by a short timing on the device, with the model's own weights.

use std::collections::BTreeMap;

use futures::future::{join, ready};
use whosenorm_api::Result;
use whosenorm_api::speed::KernelSpeed;
use whosenorm_model::graph::Epilogue;
use whosenorm_model::{Checkpoint, Tensor};

use super::commands::{Activations, Bindings, Commands};
use super::context::{Buffer, Context};
use super::kernel::Variant;
use super::matmul::Combine;
use super::matrix::Matrix;
use super::timing;

const ROUNDS: usize = 3;
/// How long a variant is timed while a model loads. Past the second of these, once is enough.
const BRIEF_SECONDS: f64 = 0.03;
const THOROUGH_SECONDS: f64 = 0.2;
const ROWS: usize = 1536;
const FEWEST_TOKENS: usize = 64;
const MOST_TOKENS: usize = 512;
/// The most work in one timing. A unit is one product with [`FEWEST_TOKENS`] tokens.
const MOST_UNITS: usize = 1 << 15;

/// The variant that was fastest, for each adapter and kind of model.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct AutotuneCache(BTreeMap<String, Variant>);

impl AutotuneCache {
    /// An unreadable cache counts as empty, so the variants are timed again.
    pub fn read(json: &[u8]) -> Self {
        Self(serde_json::from_slice(json).unwrap_or_default())
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(&self.0).expect("the autotune cache is plain data")
    }
}

pub async fn autotune(
    context: &Context,
    checkpoint: &Checkpoint,
    cache: &mut AutotuneCache,
) -> Result<()> {
    let gate = first_gate(checkpoint);
    let (version, adapter) = (whosenorm_api::VERSION, &context.description.name);
    let key = format!("{version}; {adapter}; {} x {}", gate.format.name(), gate.columns);
    let mut trial = Trial::new(context, checkpoint).await?;
    let remembered = cache.0.get(&key).filter(|variant| context.variants().contains(variant));
    // The cached variant is checked again, since the driver may have changed.
    if let Some(&variant) = remembered
        && trial.is_right(variant).await?
    {
        context.use_variant(variant);
        return Ok(());
    }
    let (mut right, mut best) = (Vec::new(), None);
    for variant in context.variants() {
        right.extend(trial.is_right(variant).await?.then_some(variant));
    }
    let seconds = timing::shortest(context).await?.max(BRIEF_SECONDS);
    // Short timings are interleaved and repeated, so that a brief load on the device does not
    // decide.
    let rounds = if seconds < THOROUGH_SECONDS { ROUNDS } else { 1 };
    for &variant in right.iter().cycle().take(rounds * right.len()) {
        let rate = trial.flops_per_second(variant, seconds).await?;
        best = best.filter(|&(fastest, _)| fastest > rate).or(Some((rate, variant)));
    }
    // If none is right, the known-answer check comes next and says so.
    if let Some((_, variant)) = best {
        context.use_variant(variant);
        cache.0.insert(key, variant);
    }
    Ok(())
}

/// Each variant's speed on a bare product, timed once for at least this long.
pub async fn time_variants(
    context: &Context,
    checkpoint: &Checkpoint,
    seconds: f64,
) -> Result<Vec<KernelSpeed>> {
    let mut trial = Trial::new(context, checkpoint).await?;
    let seconds = timing::shortest(context).await?.max(seconds);
    let mut speeds = Vec::new();
    for variant in context.variants() {
        let flops_per_second = match trial.is_right(variant).await? {
            true => Some(trial.flops_per_second(variant, seconds).await?),
            false => None,
        };
        let (name, in_use) = (variant.name().into(), variant == context.variant.get());
        speeds.push(KernelSpeed { name, flops_per_second, in_use });
    }
    Ok(speeds)
}

/// A matrix like those that take most of the model's time.
fn first_gate(checkpoint: &Checkpoint) -> &Tensor {
    let network = &checkpoint.network;
    let gated = network.graph.linears().find(|op| matches!(op.epilogue, Epilogue::Gated(_)));
    &network.tensors[gated.map_or(0, |op| op.matrices[0])]
}

/// A test product, with the CPU's result for its first tokens.
struct Trial<'a> {
    context: &'a Context,
    bindings: Bindings,
    matrix: Matrix,
    input: Buffer,
    output: Buffer,
    rows: usize,
    columns: usize,
    expected: Vec<f32>,
}

impl<'a> Trial<'a> {
    async fn new(context: &'a Context, checkpoint: &Checkpoint) -> Result<Self> {
        let mut tensor = first_gate(checkpoint).clone();
        tensor.rows = tensor.rows.min(ROWS);
        let (rows, columns, weights) = (tensor.rows, tensor.columns, tensor.read_floats()?);
        let input: Vec<f32> =
            (0..MOST_TOKENS * columns).map(|at| (at % 251) as f32 / 251.0 - 0.5).collect();
        let products = |token: &[f32]| -> Vec<f32> {
            let dot = |row: &[f32]| row.iter().zip(token).map(|(a, b)| a * b).sum();
            weights.chunks(columns).map(dot).collect()
        };
        let expected = input.chunks(columns).take(FEWEST_TOKENS).flat_map(products).collect();
        let upload = || {
            ready(Matrix::upload(context, &[&tensor]).map(|matrix| Self {
                context,
                bindings: Bindings::new(context),
                matrix,
                input: context.upload(&input),
                output: context.storage(MOST_TOKENS * rows),
                rows,
                columns,
                expected,
            }))
        };
        context.guarded(upload).await
    }

    /// The output's first values. A variant that the device refuses gives none, and does no harm.
    async fn run(
        &mut self,
        variant: Variant,
        tokens: usize,
        times: usize,
        read: usize,
    ) -> Result<Option<Vec<f32>>> {
        let input = Activations { values: &self.input, tokens, width: self.columns };
        let output = Activations { values: &self.output, tokens, width: self.rows };
        let (readback, objection) = self.context.scoped(|| {
            let mut commands = Commands::new(self.context, &mut self.bindings);
            commands.variant = variant;
            (0..times).for_each(|_| {
                commands.multiply(&self.matrix, input, output, Combine::Replace(1.0))
            });
            commands.read(&self.output, read)
        });
        let answers = join(readback.values(self.context), objection);
        let (values, objection) = self.context.watched(answers).await?;
        self.context.check()?;
        if objection.is_some() { Ok(None) } else { values.map(Some) }
    }

    async fn is_right(&mut self, variant: Variant) -> Result<bool> {
        // Overwritten, so that the previous variant's output is not mistaken for this one's.
        self.context.write(&self.output, &vec![f32::NAN; self.expected.len()]);
        let found = self.run(variant, FEWEST_TOKENS, 1, self.expected.len()).await?;
        let tolerance =
            1e-4 * self.expected.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
        let is_close = |(found, expected): (&f32, &f32)| (found - expected).abs() <= tolerance;
        Ok(found.is_some_and(|found| found.iter().zip(&self.expected).all(is_close)))
    }

    /// Adds work until it takes `seconds`: first with more tokens, then with repeats.
    async fn flops_per_second(&mut self, variant: Variant, seconds: f64) -> Result<f64> {
        let flops = 2.0 * FEWEST_TOKENS as f64 * (self.rows * self.columns) as f64;
        let time = async |units: usize| {
            let work = units * FEWEST_TOKENS;
            let (tokens, times) = (work.min(MOST_TOKENS), work.div_ceil(MOST_TOKENS));
            timing::seconds(self.run(variant, tokens, times, 1)).await
        };
        Ok(flops / timing::seconds_each(seconds, MOST_UNITS, time).await?)
    }
}
