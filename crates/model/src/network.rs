//! A graph with its tensors.

use std::collections::{BTreeSet, HashMap};

use whosenorm_api::origin::Weights;
use whosenorm_api::{Choice, Error, Result};

use crate::config::unsupported;
use crate::graph::{Graph, Op, TensorId, TensorSpec};
use crate::tensor::{Stored, Tensor};

/// All that a backend needs: a graph, and a tensor for each one that the graph names.
#[derive(Clone)]
pub struct Network {
    pub graph: Graph,
    pub tensors: Vec<Tensor>,
}

/// A file's tensors, and which of them no graph has claimed yet.
pub(crate) struct Claims<'a> {
    stored: &'a HashMap<String, Stored>,
    unclaimed: BTreeSet<&'a String>,
}

impl<'a> Claims<'a> {
    pub fn new(stored: &'a HashMap<String, Stored>) -> Self {
        Self { stored, unclaimed: stored.keys().collect() }
    }

    /// `find` gives the name that a tensor has in the file, and which of how many parts it is.
    pub fn network(
        &mut self,
        graph: Graph,
        find: impl Fn(&TensorSpec) -> (String, usize, usize),
    ) -> Result<Network> {
        let claim = |spec: &TensorSpec| {
            let (name, part, parts) = find(spec);
            let whole = self
                .stored
                .get(&name)
                .ok_or_else(|| Error::input(format!("the tensor {name} is missing")))?;
            self.unclaimed.remove(&name);
            Tensor::part_of(spec.names.clone(), whole.clone(), &spec.shape, part, parts)
        };
        let tensors = graph.tensors.iter().map(claim).collect::<Result<_>>()?;
        Ok(Network { graph, tensors })
    }

    /// A tensor that is left over would change the model's answers in a way that we do not compute.
    pub fn finish(self, architecture: &str) -> Result<()> {
        match self.unclaimed.first() {
            Some(extra) => {
                Err(unsupported(format!("a {architecture} model with the tensor {extra}")))
            }
            None => Ok(()),
        }
    }
}

impl Network {
    pub fn matrices(&self) -> impl Iterator<Item = &Tensor> {
        self.tensors.iter().filter(|tensor| tensor.is_matrix())
    }

    /// What these ops need, or every tensor if they are all of the ops.
    pub fn tensors_of(&self, ops: &[&Op]) -> impl Iterator<Item = (TensorId, &Tensor)> + use<'_> {
        let is_whole = ops.len() == self.graph.ops.len();
        let needed: BTreeSet<TensorId> = ops.iter().flat_map(|op| op.tensors()).collect();
        self.tensors.iter().enumerate().filter(move |(id, _)| is_whole || needed.contains(id))
    }

    pub(crate) fn weights_label(&self) -> String {
        let quantized = self
            .matrices()
            .filter(|matrix| matrix.names.is_in_layer() && !matrix.format.is_float());
        let names: BTreeSet<&str> = quantized.map(|matrix| matrix.format.name()).collect();
        if names.is_empty() { Weights::Full.name().into() } else { Vec::from_iter(names).join("+") }
    }
}
