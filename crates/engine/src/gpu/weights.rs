//! A network's tensors on the GPU. The matrices of one op are stacked into one.

use std::collections::HashMap;

use whosenorm_api::Result;
use whosenorm_model::graph::{Embed, Epilogue, Graph, Linear, LogProbs, Op, TensorId};
use whosenorm_model::{LoraAdapter, Network, Tensor};

use super::context::{Buffer, Context};
use super::lora::StackedLora;
use super::matrix::Matrix;

/// A stack of matrices is keyed by the id of its first matrix.
#[derive(Default)]
pub struct Weights {
    pub matrices: HashMap<TensorId, Matrix>,
    pub lora: HashMap<TensorId, StackedLora>,
    pub vectors: HashMap<TensorId, Buffer>,
}

impl Weights {
    pub fn upload(
        context: &Context,
        Network { graph, tensors }: &Network,
        loaded: &mut dyn FnMut(&Tensor),
    ) -> Result<Self> {
        let mut weights = Self::default();
        for op in &graph.ops {
            let ids = match op {
                Op::Linear(Linear { matrices, .. }) => &matrices[..],
                Op::Embed(Embed { table: id, .. }) | Op::LogProbs(LogProbs { head: id, .. }) => {
                    &[*id]
                }
                _ => continue,
            };
            if weights.matrices.contains_key(&ids[0]) {
                continue;
            }
            let stack: Vec<&Tensor> = ids.iter().map(|&id| &tensors[id]).collect();
            weights.matrices.insert(ids[0], Matrix::upload(context, &stack)?);
            stack.into_iter().for_each(&mut *loaded);
        }
        for (id, vector) in tensors.iter().enumerate().filter(|(_, tensor)| !tensor.is_matrix()) {
            weights.vectors.insert(id, context.upload(&vector.read_floats()?));
        }
        Ok(weights)
    }

    pub fn set_adapter(
        &mut self,
        context: &Context,
        graph: &Graph,
        adapter: Option<&LoraAdapter>,
    ) -> Result<()> {
        self.lora.clear();
        let Some(adapter) = adapter else { return Ok(()) };
        for Linear { matrices, .. } in graph.linears() {
            let stack: Vec<_> = matrices.iter().map(|&id| &graph.tensors[id]).collect();
            self.lora.extend(
                StackedLora::upload(context, adapter, &stack)?.map(|lora| (matrices[0], lora)),
            );
        }
        Ok(())
    }

    /// The widths of the adapter's scratch buffers: its rank, and the gate and up projections
    /// together.
    pub fn lora_widths(&self, graph: &Graph) -> [usize; 2] {
        let adapted = graph.linears().filter(|op| self.lora.contains_key(&op.matrices[0]));
        let gated = adapted.filter(|op| matches!(op.epilogue, Epilogue::Gated(_)));
        [self.lora.values().map(|lora| lora.rank).max(), gated.map(|op| 2 * op.output.width).max()]
            .map(|width| width.unwrap_or(1))
    }
}
