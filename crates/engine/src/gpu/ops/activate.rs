use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::Activate;

use super::by_quad;
use crate::gpu::kernel::Kernel;
use crate::gpu::pass::Pass;

/// The gate's kernel takes these too.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Params {
    pub activation: [f32; 2],
    pub quads: u32,
}

pub fn record(pass: &mut Pass, op: &Activate) {
    let value = pass.activations(op.value);
    let params = Params { activation: op.activation.coefficients(), quads: value.quads() };
    pass.commands.dispatch(
        Kernel::Activate,
        params,
        &[value.values],
        by_quad(value.width, value.tokens),
        0,
    );
}
