//! A decoder's forward and backward pass as one graph, which gives the gradient of a LoRA adapter.
//!
//! The backward products are ordinary [`Linear`](crate::graph::Linear) ops over transposed copies of
//! the matrices, so they run on the same kernels as scoring does.

mod graph;
mod layout;
mod transposed;

pub use layout::{LoraLayout, LoraShape, Slot};
use whosenorm_api::Result;

use crate::graph::Graph;
use crate::network::Network;
use crate::tensor::Tensor;

impl Network {
    /// With `recomputes`, only each layer's input is kept, and the layer runs again on the way back.
    /// That takes a third more time, and far less memory. `transposed` is told of each matrix.
    pub fn for_training(
        &self,
        layout: &LoraLayout,
        recomputes: bool,
        transposed: &mut dyn FnMut(&Tensor),
    ) -> Result<Self> {
        let (graph, transpositions) = graph::differentiate(&self.graph, layout, recomputes);
        let mut tensors = self.tensors.clone();
        let zeros = layout.matrices(&vec![0.0; layout.count()]).collect::<Vec<_>>();
        tensors.extend(
            zeros.iter().map(|(id, values)| Tensor::of_floats(values, &graph.tensors[*id].shape)),
        );
        for transposition in &transpositions {
            tensors.push(transposition.carry_out(&self.tensors)?);
            transposed(&tensors[tensors.len() - 1]);
        }
        Ok(Self { graph, tensors })
    }
}

impl Graph {
    /// The memory that one row of a forest takes in training, if nothing is recomputed.
    pub fn training_bytes_per_row(&self, layout: &LoraLayout) -> usize {
        4 * graph::differentiate(self, layout, false)
            .0
            .assign_buffers()
            .widths
            .iter()
            .sum::<usize>()
    }
}
