use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::training_ops::NormGradient;
use whosenorm_model::graph::{HeadNorm, Norm};

use super::GROUP;
use crate::gpu::commands::Activations;
use crate::gpu::kernel::Kernel;
use crate::gpu::pass::Pass;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    tokens: u32,
    quads: u32,
    epsilon: f32,
    subtracts_mean: u32,
}

pub fn record(pass: &mut Pass, op: &Norm, subtracts_mean: bool) {
    let (input, output) = (pass.activations(op.input), pass.activations(op.output));
    let params = Params {
        tokens: input.tokens as u32,
        quads: input.quads(),
        epsilon: op.epsilon,
        subtracts_mean: subtracts_mean.into(),
    };
    let buffers = [&pass.weights.vectors[&op.weights], input.values, output.values];
    pass.commands.dispatch(Kernel::Norm, params, &buffers, [input.tokens.div_ceil(GROUP), 1], 0);
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct HeadParams {
    tokens: u32,
    stride: u32,
    first_quad: u32,
    quads: u32,
    epsilon: f32,
}

pub fn record_on_heads(pass: &mut Pass, op: &HeadNorm) {
    let value = pass.activations(op.value);
    let (params, groups) =
        by_head(value, &op.columns, pass.graph.tensors[op.weights].shape[0], op.epsilon);
    let buffers = [&pass.weights.vectors[&op.weights], value.values];
    pass.commands.dispatch(Kernel::HeadNorm, params, &buffers, groups, 0);
}

pub fn record_gradient(pass: &mut Pass, op: &NormGradient) {
    let (input, gradient) = (pass.activations(op.input), pass.activations(op.gradient));
    let (params, groups) =
        by_head(input, &op.columns, pass.graph.tensors[op.weights].shape[0], op.epsilon);
    let buffers = [&pass.weights.vectors[&op.weights], input.values, gradient.values];
    pass.commands.dispatch(Kernel::NormGradient, params, &buffers, groups, 0);
}

/// For a kernel with a thread for each `size` of each token's columns.
fn by_head(
    value: Activations,
    columns: &Range<usize>,
    size: usize,
    epsilon: f32,
) -> (HeadParams, [usize; 2]) {
    let params = HeadParams {
        tokens: value.tokens as u32,
        stride: value.quads(),
        first_quad: columns.start as u32 / 4,
        quads: size as u32 / 4,
        epsilon,
    };
    (params, [value.tokens.div_ceil(GROUP), columns.len() / size])
}
