use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::{HeadNorm, Norm};

use super::GROUP;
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
    let (value, size) = (pass.activations(op.value), pass.graph.tensors[op.weights].shape[0]);
    let params = HeadParams {
        tokens: value.tokens as u32,
        stride: value.quads(),
        first_quad: op.columns.start as u32 / 4,
        quads: size as u32 / 4,
        epsilon: op.epsilon,
    };
    let buffers = [&pass.weights.vectors[&op.weights], value.values];
    let groups = [value.tokens.div_ceil(GROUP), op.columns.len() / size];
    pass.commands.dispatch(Kernel::HeadNorm, params, &buffers, groups, 0);
}
