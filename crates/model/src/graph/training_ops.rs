//! The ops that only training needs. A gradient is that of the loss, and has its value's shape.

use std::ops::Range;

use super::{Activation, Attention, TensorId, Value};

#[derive(Debug, Clone)]
pub enum TrainingOp {
    ScaledCopy(ScaledCopy),
    Gate(Gate),
    GateGradient(GateGradient),
    NormGradient(NormGradient),
    AttentionGradient(AttentionGradient),
    Scatter(Scatter),
    LogitGradient(LogitGradient),
    MatrixGradient(MatrixGradient),
}

/// Copies the input times a scale, with each value dropped at the rate of `dropout`.
#[derive(Debug, Clone)]
pub struct ScaledCopy {
    pub input: Value,
    pub scale: f32,
    pub dropout: f32,
    /// Within one pass, copies with the same stream drop the same positions.
    pub stream: u32,
    pub output: Value,
}

impl ScaledCopy {
    /// A value is dropped if the hash of its position is below this.
    pub fn threshold(&self) -> u32 {
        (f64::from(self.dropout) * f64::from(u32::MAX)) as u32
    }

    pub fn salt(&self, seed: u32) -> u32 {
        hash(hash(seed) ^ self.stream)
    }
}

/// PCG's output function. `copy.wgsl` has it too.
#[inline(always)]
pub fn hash(number: u32) -> u32 {
    let state = number.wrapping_mul(747_796_405).wrapping_add(2_891_336_453);
    let word = ((state >> ((state >> 28) + 4)) ^ state).wrapping_mul(277_803_737);
    (word >> 22) ^ word
}

/// The activation of a row's first half times its second half. Unlike a fused ending, it keeps both.
#[derive(Debug, Clone)]
pub struct Gate {
    pub paired: Value,
    pub activation: Activation,
    pub output: Value,
}

/// From the gradient of a gate's output to that of its two halves.
#[derive(Debug, Clone)]
pub struct GateGradient {
    pub paired: Value,
    pub activation: Activation,
    pub gradient: Value,
    pub output: Value,
}

/// In place, from the gradient of an RMSNorm's output to that of its input. The columns are taken in
/// groups as long as the weights.
#[derive(Debug, Clone)]
pub struct NormGradient {
    pub input: Value,
    pub columns: Range<usize>,
    pub weights: TensorId,
    pub epsilon: f32,
    pub gradient: Value,
}

/// From the gradient of attention's output to that of its queries, keys and values.
#[derive(Debug, Clone)]
pub struct AttentionGradient {
    /// Its `output` is the gradient of that output.
    pub attention: Attention,
    /// Scratch, with two values for each query head.
    pub statistics: Value,
    pub output: Value,
}

/// Puts gathered rows back in their places, with zeros in all others.
#[derive(Debug, Clone)]
pub struct Scatter {
    pub input: Value,
    pub output: Value,
}

/// The gradient of some words' unscaled logits, and zeros after them. The loss is the targets'
/// negative log-probability, which the head must have worked out before.
#[derive(Debug, Clone)]
pub struct LogitGradient {
    pub input: Value,
    pub head: TensorId,
    pub words: Range<usize>,
    pub scale: f32,
    pub output: Value,
}

/// The gradient of a trained matrix: over all rows, the sum of the outer product of some columns of
/// `left` with some of `right`, times a scale.
#[derive(Debug, Clone)]
pub struct MatrixGradient {
    pub left: (Value, Range<usize>),
    pub right: (Value, Range<usize>),
    pub scale: f32,
    /// Where it goes, in row-major order: its layer, and a position in that layer's gradient.
    pub layer: usize,
    pub first: usize,
}

impl MatrixGradient {
    pub fn positions(&self) -> Range<usize> {
        self.first..self.first + self.left.1.len() * self.right.1.len()
    }
}

impl TrainingOp {
    pub(crate) fn values_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Self::ScaledCopy(ScaledCopy { input, output, .. })
            | Self::Gate(Gate { paired: input, output, .. })
            | Self::NormGradient(NormGradient { input, gradient: output, .. })
            | Self::Scatter(Scatter { input, output })
            | Self::LogitGradient(LogitGradient { input, output, .. }) => vec![input, output],
            Self::GateGradient(GateGradient { paired, gradient, output, .. }) => {
                vec![paired, gradient, output]
            }
            Self::AttentionGradient(AttentionGradient { attention, statistics, output }) => {
                vec![&mut attention.qkv, &mut attention.output, statistics, output]
            }
            Self::MatrixGradient(MatrixGradient { left, right, .. }) => {
                vec![&mut left.0, &mut right.0]
            }
        }
    }
}
