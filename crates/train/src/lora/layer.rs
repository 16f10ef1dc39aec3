//! Executes one layer of the graph in candle, with its adapter's values as variables.

use std::collections::HashMap;
use std::ops::Range;

use candle_core::{D, Device, Result, Tensor, Var};
use whosenorm_api::random::Random;
use whosenorm_engine::forest::Forest;
use whosenorm_model::graph::{
    Activation, Attention, Epilogue, Graph, Layer, Linear, Op, Rope, TensorId, Value,
};

use super::frozen::{rotate, softmax};
use super::settings::Settings;
use super::weights::{Matrix, Slot, Weights};

/// The attention masks and rotations of a forest, which every layer shares.
pub struct Geometry {
    /// By window: 0 where a query sees a key. Its rows repeat for each query head that shares a key head.
    masks: HashMap<Option<usize>, Tensor>,
    /// The cosines and sines, for each kind of RoPE.
    rotations: Vec<[Tensor; 2]>,
}

impl Geometry {
    pub fn of(graph: &Graph, forest: &Forest, device: &Device) -> Result<Self> {
        let rows = forest.tokens.len();
        let mask = |(window, group): (Option<usize>, usize)| {
            let entry = |at: usize| {
                let (query, key) = (at / rows % rows, at % rows);
                let is_seen = (key..forest.ends[key] as usize).contains(&query)
                    && window.is_none_or(|window| {
                        ((forest.depths[query] - forest.depths[key]) as usize) < window
                    });
                if is_seen { 0.0 } else { f32::NEG_INFINITY }
            };
            Ok((
                window,
                Tensor::from_iter((0..group * rows * rows).map(entry), device)?
                    .reshape(((), rows))?,
            ))
        };
        let rotation = |table: usize| {
            let angles = graph.rotations(table, &forest.depths);
            let part = |at: usize| {
                Tensor::from_iter(angles.iter().map(|pair| pair[at]), device)?.reshape((rows, ()))
            };
            Ok([part(0)?, part(1)?])
        };
        let windows: HashMap<_, _> =
            graph.attentions().map(|op| (op.window, op.heads / op.kv_heads)).collect();
        Ok(Self {
            masks: windows.into_iter().map(mask).collect::<Result<_>>()?,
            rotations: (0..graph.rope_frequencies.len()).map(rotation).collect::<Result<_>>()?,
        })
    }
}

/// A layer's output, with the variables that it was made from.
pub struct Traced {
    pub input: Var,
    pub output: Tensor,
    /// Each A and B, with its place among all the trained values.
    pub variables: Vec<(Range<usize>, Var)>,
}

pub struct Pass<'a> {
    pub weights: &'a Weights,
    pub settings: &'a Settings,
    pub geometry: &'a Geometry,
    pub trained: &'a [f32],
    pub random: Random,
    pub variables: Vec<(Range<usize>, Var)>,
}

pub fn normalized(input: &Tensor, weights: &Tensor, epsilon: f32) -> Result<Tensor> {
    let size = (input.sqr()?.mean_keepdim(D::Minus1)? + f64::from(epsilon))?.sqrt()?;
    input.broadcast_mul(&size.recip()?)?.broadcast_mul(weights)
}

/// The value, with some of its columns changed.
fn changed(
    value: &Tensor,
    columns: Range<usize>,
    change: impl FnOnce(Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    let middle = change(value.narrow(1, columns.start, columns.len())?.contiguous()?)?;
    let parts = [
        value.narrow(1, 0, columns.start)?,
        middle.reshape((value.dim(0)?, ()))?,
        value.narrow(1, columns.end, value.dim(1)? - columns.end)?,
    ];
    Tensor::cat(&Vec::from_iter(parts.iter().filter(|part| part.elem_count() > 0)), 1)
}

impl Pass<'_> {
    pub fn trace(mut self, graph: &Graph, layer: &Layer, input: &Tensor) -> Result<Traced> {
        let (input, vectors) = (Var::from_tensor(input)?, &self.weights.vectors);
        let mut values = HashMap::from([(layer.input.id, input.as_tensor().clone())]);
        for op in &graph.ops[layer.ops.clone()] {
            let read = |value: Value| &values[&value.id];
            let (written, result) = match op {
                Op::Norm(op) => {
                    (op.output, normalized(read(op.input), &vectors[&op.weights], op.epsilon)?)
                }
                Op::HeadNorm(op) => {
                    let weights = &vectors[&op.weights];
                    let norm = |heads: Tensor| {
                        normalized(&heads.reshape(((), weights.dim(0)?))?, weights, op.epsilon)
                    };
                    (op.value, changed(read(op.value), op.columns.clone(), norm)?)
                }
                Op::Linear(op) => (op.output, self.linear(op, &values)?),
                Op::Bias(op) => {
                    let bias = &vectors[&op.bias];
                    let columns = op.first_column..op.first_column + bias.dim(0)?;
                    (op.value, changed(read(op.value), columns, |part| part.broadcast_add(bias))?)
                }
                Op::Rope(op) => (op.value, self.rope(op, read(op.value))?),
                Op::Attention(op) => (op.output, self.attention(op, read(op.qkv))?),
                Op::Add(op) => (op.output, (read(op.output) + read(op.input))?),
                // The loss picks the scored rows itself.
                Op::Gather(op) => (op.output, read(op.input).clone()),
                Op::Embed(_)
                | Op::LogProbs(_)
                | Op::LayerNorm(_)
                | Op::Activate(_)
                | Op::FullAttention(_) => {
                    candle_core::bail!("{op:?} belongs in no layer of a decoder")
                }
            };
            values.insert(written.id, result);
        }
        Ok(Traced { input, output: values[&layer.output.id].clone(), variables: self.variables })
    }

    fn linear(&mut self, op: &Linear, values: &HashMap<usize, Tensor>) -> Result<Tensor> {
        let products = op.matrices.iter().map(|&id| self.multiply(id, &values[&op.input.id]));
        let products = products.collect::<Result<Vec<_>>>()?;
        match op.epilogue {
            Epilogue::Store => Tensor::cat(&products, 1),
            Epilogue::Add(scale) => {
                &values[&op.output.id] + (Tensor::cat(&products, 1)? * f64::from(scale))?
            }
            Epilogue::Gated(Activation::Silu) => products[0].silu()? * &products[1],
            Epilogue::Gated(Activation::Gelu) => products[0].gelu()? * &products[1],
        }
    }

    fn multiply(&mut self, matrix: TensorId, input: &Tensor) -> Result<Tensor> {
        let Matrix { frozen, slot } = &self.weights.matrices[&matrix];
        let (base, rank, device) = (frozen.apply(input)?, self.settings.rank, input.device());
        let Some(Slot { a, b, .. }) = slot else { return Ok(base) };
        let first = Var::from_slice(&self.trained[a.clone()], (rank, a.len() / rank), device)?;
        let second = Var::from_slice(&self.trained[b.clone()], (b.len() / rank, rank), device)?;
        let reduced = self.dropped_out(input)?.matmul(&first.t()?)?;
        let added =
            (reduced * (f64::from(self.settings.alpha) / rank as f64))?.matmul(&second.t()?)?;
        self.variables.extend([(a.clone(), first), (b.clone(), second)]);
        base + added
    }

    fn dropped_out(&mut self, input: &Tensor) -> Result<Tensor> {
        let share = self.settings.dropout;
        if share == 0.0 {
            return Ok(input.clone());
        }
        let factor =
            |_| if self.random.chance() < share { 0.0 } else { 1.0 / (1.0 - share as f32) };
        let factors = Tensor::from_iter((0..input.elem_count()).map(factor), input.device())?;
        input * factors.reshape(input.shape())?
    }

    fn rope(&self, op: &Rope, value: &Tensor) -> Result<Tensor> {
        changed(value, 0..op.heads * op.head_size, |heads| {
            rotate(
                &heads.reshape((1, (), op.heads, op.head_size))?,
                &self.geometry.rotations[op.table],
            )
        })
    }

    fn attention(&self, op: &Attention, qkv: &Tensor) -> Result<Tensor> {
        let rows = qkv.dim(0)?;
        let by_head = qkv.reshape((rows, (), op.head_size))?.transpose(0, 1)?;
        // Key heads by rows by features, where the rows go through each head of a group in turn.
        let heads = |first, count| {
            by_head.narrow(0, first, count)?.contiguous()?.reshape((op.kv_heads, (), op.head_size))
        };
        let queries = (heads(0, op.heads)? * f64::from(op.scale))?;
        let scores = queries.matmul(&heads(op.heads, op.kv_heads)?.t()?)?;
        let shares = softmax(&scores, &self.geometry.masks[&op.window])?;
        let mixed = shares.matmul(&heads(op.heads + op.kv_heads, op.kv_heads)?)?;
        mixed.reshape((op.heads, rows, op.head_size))?.transpose(0, 1)?.reshape((rows, ()))
    }
}
