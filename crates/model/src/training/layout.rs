//! Where each matrix's adapter lies among the trained values, and how the graph is given them.

use std::ops::Range;

use crate::graph::{Graph, Linear, Op, TensorId};

use super::transposed::transpose;

/// The GPU's products take this many columns at a step.
const STEP: usize = 16;

#[derive(Debug, Clone, Copy)]
pub struct LoraShape {
    pub rank: usize,
    pub alpha: f32,
    pub dropout: f32,
}

/// One matrix's A and B among the trained values. Both are row-major.
#[derive(Debug, Clone)]
pub struct Slot {
    /// The hub's name for the matrix.
    pub matrix: String,
    pub a: Range<usize>,
    pub b: Range<usize>,
}

/// The adapters of one op's matrices. Their As are concatenated, and their B is block-diagonal.
pub(super) struct Stack {
    /// The op's position in the graph.
    pub op: usize,
    pub layer: usize,
    /// The position of that layer's first trained value.
    pub layer_start: usize,
    pub slots: Vec<Slot>,
    pub inputs: usize,
    pub outputs: usize,
    /// The sum of their ranks, padded with zeros.
    pub width: usize,
    /// A, B, and then the transposes of both.
    pub tensors: [TensorId; 4],
}

pub struct LoraLayout {
    pub shape: LoraShape,
    pub(super) stacks: Vec<Stack>,
}

impl LoraLayout {
    /// Every matrix in the layers gets an adapter, except those that files hold in two ways. PEFT
    /// would find an adapter for those under only one of their names.
    pub fn new(graph: &Graph, shape: LoraShape) -> Self {
        let (mut stacks, mut count) = (Vec::new(), 0);
        for (layer, ops) in graph.layers.iter().map(|layer| layer.ops.clone()).enumerate() {
            let layer_start = count;
            for op in ops {
                let Op::Linear(Linear { input, matrices, .. }) = &graph.ops[op] else { continue };
                let specs = || matrices.iter().map(|&id| &graph.tensors[id]);
                if specs().any(|spec| spec.names.alias.is_some()) {
                    continue;
                }
                let slots = specs().map(|spec| {
                    let a = count..count + shape.rank * input.width;
                    count = a.end + shape.rank * spec.shape[0];
                    Slot { matrix: spec.names.hub.clone(), b: a.end..count, a }
                });
                stacks.push(Stack {
                    op,
                    layer,
                    layer_start,
                    slots: slots.collect(),
                    inputs: input.width,
                    outputs: specs().map(|spec| spec.shape[0]).sum(),
                    width: (matrices.len() * shape.rank).next_multiple_of(STEP),
                    tensors: std::array::from_fn(|at| graph.tensors.len() + 4 * stacks.len() + at),
                });
            }
        }
        Self { shape, stacks }
    }

    pub fn slots(&self) -> impl Iterator<Item = &Slot> {
        self.stacks.iter().flat_map(|stack| &stack.slots)
    }

    /// How many values are trained.
    pub fn count(&self) -> usize {
        self.slots().last().map_or(0, |slot| slot.b.end)
    }

    /// What B's product is multiplied by.
    pub fn scale(&self) -> f32 {
        self.shape.alpha / self.shape.rank as f32
    }

    /// The contents of the training graph's tensors for these values, in the order of their ids.
    pub fn matrices(&self, values: &[f32]) -> impl Iterator<Item = (TensorId, Vec<f32>)> {
        self.stacks.iter().flat_map(move |stack| {
            let (rank, width) = (self.shape.rank, stack.width);
            let (mut a, mut b) = (Vec::new(), vec![0.0; stack.outputs * width]);
            let mut rows = b.chunks_mut(width);
            for (at, slot) in stack.slots.iter().enumerate() {
                a.extend(&values[slot.a.clone()]);
                for (own, row) in values[slot.b.clone()].chunks(rank).zip(&mut rows) {
                    row[at * rank..]
                        .iter_mut()
                        .zip(own)
                        .for_each(|(to, value)| *to = value * self.scale());
                }
            }
            a.resize(width * stack.inputs, 0.0);
            let transposes = [transpose(&a, stack.inputs), transpose(&b, width)];
            stack.tensors.into_iter().zip([a, b].into_iter().chain(transposes))
        })
    }
}
