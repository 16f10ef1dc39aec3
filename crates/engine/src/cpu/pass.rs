//! What the ops of one forward pass share.

use std::collections::HashMap;

use whosenorm_api::origin::Numerics;
use whosenorm_model::graph::{Attention, Buffers, Graph, Op, TensorId, Value};

use super::input::Input;
use super::lanes::{Lanes, Panels};
use super::matrix::Matrix;
use crate::kv_cache::Batch;

#[derive(Default)]
pub struct Weights {
    pub matrices: HashMap<TensorId, Matrix>,
    pub vectors: HashMap<TensorId, Vec<f32>>,
    pub numerics: Numerics,
}

/// The KV cache's contents. A cell has one token's keys and then its values, layer after layer.
pub struct Cells {
    /// Each is allocated apart, so that growing copies nothing.
    cells: Vec<Vec<f32>>,
    width: usize,
    /// Where in a cell each layer begins, of those that this session holds.
    starts: Vec<usize>,
}

impl Cells {
    /// For the layers of these ops.
    pub fn new(ops: &[&Op]) -> Self {
        let (mut width, mut starts) = (0, Vec::new());
        for op in ops.iter().filter_map(|op| op.as_attention()) {
            starts.resize(starts.len().max(op.layer + 1), 0);
            starts[op.layer] = width;
            width += op.kv_width();
        }
        Self { cells: Vec::new(), width, starts }
    }

    pub fn resize(&mut self, count: usize) {
        self.cells.resize_with(count, || vec![0.0; self.width]);
    }

    #[inline(always)]
    pub fn get(&self, cell: u32, op: &Attention) -> &[f32] {
        &self.cells[cell as usize][self.starts[op.layer]..][..op.kv_width()]
    }

    pub fn get_mut(&mut self, cell: u32, op: &Attention) -> &mut [f32] {
        &mut self.cells[cell as usize][self.starts[op.layer]..][..op.kv_width()]
    }
}

pub struct Pass<'a> {
    pub graph: &'a Graph,
    pub weights: &'a Weights,
    pub batch: &'a Batch<'a>,
    pub cells: &'a mut Cells,
    pub results: Vec<f32>,
    /// The log of each scored row's sum of exponentials, from the last output head.
    pub log_sums: Vec<Lanes>,
    /// In training, each layer's.
    pub gradients: Vec<Vec<f32>>,
    buffers: &'a Buffers,
    activations: Vec<Panels>,
}

impl<'a> Pass<'a> {
    pub fn new(
        graph: &'a Graph,
        buffers: &'a Buffers,
        weights: &'a Weights,
        batch: &'a Batch,
        cells: &'a mut Cells,
    ) -> Self {
        let activations = buffers.widths.iter().map(|&width| Panels::zeros(0, width)).collect();
        let gradients =
            graph.gradient_lengths().into_iter().map(|count| vec![0.0; count]).collect();
        let (results, log_sums) = Default::default();
        Self { graph, weights, batch, cells, results, log_sums, gradients, buffers, activations }
    }

    pub fn read(&self, value: Value) -> &Panels {
        &self.activations[self.buffers.of(value)]
    }

    /// The value as these matrices need it.
    pub fn input(&self, value: Value, matrices: &[TensorId], is_gated: bool) -> Input<'_> {
        let is_rounded = matrices.iter().any(|id| self.weights.matrices[id].needs_rounded_input());
        Input::new(self.read(value), is_rounded.then_some(self.weights.numerics), is_gated)
    }

    /// `work` gets the value's buffer, and can read the other values meanwhile.
    pub fn write(&mut self, value: Value, work: impl FnOnce(&Self, &mut Panels)) {
        let (buffer, batch) = (self.buffers.of(value), self.batch);
        let mut panels =
            std::mem::replace(&mut self.activations[buffer], Panels::zeros(0, value.width));
        panels.resize(if value.is_gathered { batch.scored.len() } else { batch.computed.len() });
        work(self, &mut panels);
        self.activations[buffer] = panels;
    }
}
