use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::Attention;

use super::GROUP;
use super::gather::copy_rows;
use crate::gpu::commands::Activations;
use crate::gpu::kernel::Kernel;
use crate::gpu::pass::Pass;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Params {
    first_token: u32,
    end_token: u32,
    heads: u32,
    kv_heads: u32,
    window: u32,
    scale: f32,
}

impl Params {
    pub fn new(op: &Attention, tokens: &Range<usize>) -> Self {
        Self {
            first_token: tokens.start as u32,
            end_token: tokens.end as u32,
            heads: op.heads as u32,
            kv_heads: op.kv_heads as u32,
            window: op.window.map_or(u32::MAX, |window| window as u32),
            scale: op.scale,
        }
    }
}

/// The most rows that one query sees.
pub fn most_seen(pass: &Pass) -> u64 {
    pass.batch.forest.depths.iter().max().map_or(1, |&depth| u64::from(depth) + 1)
}

pub fn record(pass: &mut Pass, op: &Attention) {
    let (batch, tables) = (pass.batch, pass.tables);
    let (qkv, output) = (pass.activations(op.qkv), pass.activations(op.output));
    // Every binding needs a buffer, even one that is not read.
    let cells = pass.cells.layers.get(op.layer).unwrap_or(&tables.nodes);
    if !batch.stores.is_empty() {
        let stored =
            Activations { values: cells, tokens: batch.stores.len(), width: op.kv_width() };
        copy_rows(pass, &tables.stores, qkv, stored);
    }
    let kernel = Kernel::Attention {
        head_size: op.head_size,
        reads_cache: qkv.tokens < batch.sources.len(),
    };
    for (tokens, flops) in
        pass.commands.portions(qkv.tokens, 4 * most_seen(pass) * output.width as u64)
    {
        let params = Params::new(op, &tokens);
        let buffers = [&tables.nodes, cells, qkv.values, output.values];
        pass.commands.dispatch(
            kernel,
            params,
            &buffers,
            [tokens.len().div_ceil(GROUP), op.heads],
            flops,
        );
    }
}
