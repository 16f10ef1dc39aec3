use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::FullAttention;

use super::GROUP;
use crate::gpu::kernel::Kernel;
use crate::gpu::pass::Pass;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    first_query: u32,
    end_query: u32,
    rows: u32,
    heads: u32,
    scale: f32,
}

pub fn record(pass: &mut Pass, op: &FullAttention) {
    let [queries, kv, output] = [op.queries, op.kv, op.output].map(|value| pass.activations(value));
    let (kernel, heads) =
        (Kernel::FullAttention { head_size: op.head_size }, output.width / op.head_size);
    for (part, flops) in
        pass.commands.portions(queries.tokens, 4 * (kv.tokens * output.width) as u64)
    {
        let params = Params {
            first_query: part.start as u32,
            end_query: part.end as u32,
            rows: kv.tokens as u32,
            heads: heads as u32,
            scale: op.scale,
        };
        let buffers = [queries.values, kv.values, output.values];
        pass.commands.dispatch(
            kernel,
            params,
            &buffers,
            [part.len().div_ceil(GROUP), heads],
            flops,
        );
    }
}
