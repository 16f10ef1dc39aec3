use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::{Attention, FullAttention};

use super::gather::copy_rows;
use crate::gpu::commands::Activations;
use crate::gpu::kernel::Kernel;
use crate::gpu::pass::Pass;

/// Queries in a workgroup.
const TILE: usize = 64;

/// The gradient's kernel has these too.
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

/// Where the heads lie.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Layout {
    query_stride: u32,
    key_stride: u32,
    first_key: u32,
    rows: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniform(Params, Layout);

/// The most rows that one query sees.
pub fn most_seen(pass: &Pass) -> u64 {
    pass.batch.forest.depths.iter().max().map_or(1, |&depth| u64::from(depth) + 1)
}

pub fn record(pass: &mut Pass, op: &Attention) {
    let (batch, qkv) = (pass.batch, pass.activations(op.qkv));
    attend(pass, op, qkv, op.heads, Some(most_seen(pass)));
    if let Some(cells) = pass.cells.layers.get(op.layer).filter(|_| !batch.stores.is_empty()) {
        let stored =
            Activations { values: cells, tokens: batch.stores.len(), width: op.kv_width() };
        copy_rows(pass, &pass.tables.stores, qkv, stored);
    }
}

pub fn record_unmasked(pass: &mut Pass, op: &FullAttention) {
    let &FullAttention { queries, kv, head_size, scale, output } = op;
    let heads = output.width / head_size;
    let op = Attention {
        qkv: queries,
        heads,
        kv_heads: heads,
        head_size,
        scale,
        window: None,
        layer: 0,
        output,
    };
    attend(pass, &op, pass.activations(kv), 0, None);
}

/// The keys begin at the head `first_key` of `keys`. Without `most_seen`, there is no mask.
fn attend(
    pass: &mut Pass,
    op: &Attention,
    keys: Activations,
    first_key: usize,
    most_seen: Option<u64>,
) {
    let (queries, output, nodes) =
        (pass.activations(op.qkv), pass.activations(op.output), &pass.tables.nodes);
    // Every binding needs a buffer, even one that is not read.
    let cells = pass.cells.layers.get(op.layer).unwrap_or(nodes);
    let kernel = Kernel::Attention {
        head_size: op.head_size,
        is_masked: most_seen.is_some(),
        reads_cache: keys.tokens < pass.batch.sources.len(),
    };
    let layout = Layout {
        query_stride: (queries.width / op.head_size) as u32,
        key_stride: (keys.width / op.head_size) as u32,
        first_key: first_key as u32,
        rows: keys.tokens as u32,
    };
    let flops_per_token = 4 * most_seen.unwrap_or(keys.tokens as u64) * output.width as u64;
    for (tokens, flops) in pass.commands.portions(queries.tokens, flops_per_token) {
        let buffers = [nodes, cells, keys.values, queries.values, output.values];
        let groups = [(tokens.len() * op.heads / op.kv_heads).div_ceil(TILE), op.kv_heads];
        pass.commands.dispatch(
            kernel,
            Uniform(Params::new(op, &tokens), layout),
            &buffers,
            groups,
            flops,
        );
    }
}
