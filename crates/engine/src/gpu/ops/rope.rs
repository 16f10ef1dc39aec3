use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::Rope;

use super::GROUP;
use crate::gpu::kernel::Kernel;
use crate::gpu::pass::Pass;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    tokens: u32,
    stride: u32,
    quads: u32,
    sense: f32,
}

pub fn record(pass: &mut Pass, op: &Rope) {
    let value = pass.activations(op.value);
    let params = Params {
        tokens: value.tokens as u32,
        stride: value.quads(),
        quads: op.head_size as u32 / 4,
        sense: if op.is_inverse { -1.0 } else { 1.0 },
    };
    let buffers = [&pass.tables.rotations[op.table], value.values];
    pass.commands.dispatch(
        Kernel::Rope,
        params,
        &buffers,
        [value.tokens.div_ceil(GROUP), op.heads],
        0,
    );
}
