use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::{Add, Bias, Value};

use super::by_quad;
use crate::gpu::kernel::Kernel;
use crate::gpu::pass::Pass;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    quads: u32,
    input_stride: u32,
    output_stride: u32,
    input_offset: u32,
    output_offset: u32,
}

pub fn record(pass: &mut Pass, op: &Add) {
    let (input, output) = (pass.activations(op.input), pass.activations(op.output));
    let quads = input.quads();
    let params = Params {
        quads,
        input_stride: quads,
        output_stride: quads,
        input_offset: 0,
        output_offset: 0,
    };
    pass.commands.dispatch(
        Kernel::Add,
        params,
        &[input.values, output.values],
        by_quad(input.width, input.tokens),
        0,
    );
}

/// A bias is an input whose one row every token reads.
pub fn record_bias(pass: &mut Pass, op: &Bias) {
    let (value, width) = (pass.activations(op.value), pass.graph.tensors[op.bias].shape[0]);
    let params = Params {
        quads: width as u32 / 4,
        input_stride: 0,
        output_stride: value.quads(),
        input_offset: 0,
        output_offset: op.first_column as u32 / 4,
    };
    let buffers = [&pass.weights.vectors[&op.bias], value.values];
    pass.commands.dispatch(Kernel::Add, params, &buffers, by_quad(width, value.tokens), 0);
}

/// Adds the vector of one of the forest's steered roots to these rows.
pub fn steer(pass: &mut Pass, value: Value, rows: &Range<usize>, root: usize) {
    let (value, vectors) = (pass.activations(value), &pass.tables.steering);
    let quads = value.quads();
    let [input_offset, output_offset] = [root, rows.start].map(|row| row as u32 * quads);
    let params =
        Params { quads, input_stride: 0, output_stride: quads, input_offset, output_offset };
    pass.commands.dispatch(
        Kernel::Add,
        params,
        &[vectors, value.values],
        by_quad(value.width, rows.len()),
        0,
    );
}
