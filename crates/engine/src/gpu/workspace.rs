//! The buffers of a pass. They last from one forest to the next, and so do their bind groups.

use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::{Buffers, Graph};

use super::commands::Bindings;
use super::context::{Buffer, Context};
use super::matrix::TILE;
use super::weights::Weights;
use crate::kv_cache::{Batch, Source};

/// The most vocabulary entries in one chunk of logits.
const HEAD_ROWS: usize = 4096;
/// Each of a slot's 64 threads keeps two values.
pub const SLOT_VALUES: usize = 128;

/// One of the forest's rows, as `attention.wgsl` reads it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Node {
    parent: u32,
    end: u32,
    depth: u32,
    /// A position among the computed rows, or a cell with [`CACHED`] set.
    source: u32,
    /// A separate table that shares this buffer: node `n` holds the forest row of the `n`th
    /// computed row.
    computed_row: u32,
}

const CACHED: u32 = 1 << 31;

pub struct Workspace {
    pub bindings: Bindings,
    pub tables: Tables,
    rows: usize,
    nodes: usize,
    targets: usize,
}

pub struct Tables {
    pub tokens: Buffer,
    pub nodes: Buffer,
    /// `gathers` and `stores` hold pairs of source and destination rows.
    pub gathers: Buffer,
    pub stores: Buffer,
    pub targets: Buffer,
    /// Each computed row's slot, or `u32::MAX` if it is not scored.
    pub slots: Buffer,
    /// The vector of each of the forest's steered roots. Each has a computed row, so they fit.
    pub steering: Buffer,
    /// In training, each layer's.
    pub gradients: Vec<Buffer>,
    pub rotations: Vec<Buffer>,
    /// The graph's buffers.
    pub activations: Vec<Buffer>,
    /// LoRA's scratch: `reduced` holds A times the input, and `paired` the gate and up projections.
    pub reduced: Buffer,
    pub paired: Buffer,
    pub logits: Buffer,
    pub logits_width: usize,
    pub results: Buffer,
}

impl Workspace {
    /// With room to spare, so that it is seldom made again.
    pub fn new(
        context: &Context,
        graph: &Graph,
        buffers: &Buffers,
        weights: &Weights,
        batch: &Batch,
        most_rows: usize,
    ) -> Self {
        let rows = batch.computed.len().next_power_of_two().clamp(TILE, most_rows);
        let nodes = batch.sources.len().next_power_of_two().max(2 * rows);
        let targets = batch.forest.targets.len().next_power_of_two().max(2 * rows);
        let fitting = context.limits.binding_bytes as usize / (4 * rows) / TILE * TILE;
        let logits_width = fitting.min(HEAD_ROWS);
        let per_row = |width: usize| context.storage(rows * width);
        let [reduced, paired] = weights.lora_widths(graph).map(per_row);
        let tables = Tables {
            tokens: per_row(1),
            nodes: context.storage(nodes * size_of::<Node>() / 4),
            gathers: per_row(2),
            stores: per_row(2),
            targets: context.storage(2 * targets),
            slots: per_row(1),
            steering: per_row(graph.layers.first().map_or(1, |layer| layer.output.width)),
            gradients: graph
                .gradient_lengths()
                .into_iter()
                .map(|count| context.storage(count))
                .collect(),
            rotations: graph
                .rope_frequencies
                .iter()
                .map(|pairs| per_row(2 * pairs.len()))
                .collect(),
            activations: buffers.widths.iter().copied().map(per_row).collect(),
            reduced,
            paired,
            logits: per_row(logits_width),
            logits_width,
            results: context.storage(rows * SLOT_VALUES + targets),
        };
        Self { bindings: Bindings::new(context), tables, rows, nodes, targets }
    }

    pub fn fits(&self, batch: &Batch) -> bool {
        batch.computed.len() <= self.rows
            && batch.sources.len() <= self.nodes
            && batch.forest.targets.len() <= self.targets
    }
}

impl Tables {
    pub fn write(&self, context: &Context, graph: &Graph, batch: &Batch) {
        let forest = batch.forest;
        let node = |(row, source): (usize, &Source)| Node {
            parent: forest.parents[row],
            end: forest.ends[row],
            depth: forest.depths[row],
            source: match *source {
                Source::Computed(position) => position,
                Source::Cached(cell) => cell | CACHED,
            },
            computed_row: batch.computed.get(row).copied().unwrap_or(0),
        };
        let gathers: Vec<[u32; 2]> =
            (0..).zip(&batch.scored).map(|(slot, &row)| [row, slot]).collect();
        let mut slots = vec![u32::MAX; batch.computed.len()];
        gathers.iter().for_each(|&[row, slot]| slots[row as usize] = slot);
        let vectors: Vec<f32> =
            forest.steered.iter().flat_map(|root| &root.vector).copied().collect();
        context.write(&self.slots, &slots);
        context.write(&self.steering, &vectors);
        context.write(&self.tokens, &batch.tokens());
        context.write(&self.nodes, &batch.sources.iter().enumerate().map(node).collect::<Vec<_>>());
        context.write(&self.gathers, &gathers);
        context.write(&self.stores, &batch.stores);
        context.write(&self.targets, &forest.targets);
        for (table, buffer) in self.rotations.iter().enumerate() {
            context.write(buffer, &graph.rotations(table, &batch.pick(&forest.depths)));
        }
    }
}
