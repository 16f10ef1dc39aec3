//! A model in main memory, with its adapter and its KV cache.

use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::future::{LocalBoxFuture, ready};
use web_time::Instant;
use whosenorm_api::Result;
use whosenorm_api::speed::StepTimes;
use whosenorm_model::graph::{Buffers, Graph, TensorId};
use whosenorm_model::{LoraAdapter, Network, Tensor};

use super::lanes::in_pool;
use super::matmul::Matrix;
use super::ops;
use super::pass::{Cells, Pass, Weights};
use crate::backend::{Backend, EncodeStep, MAX_TOKENS, no_encoder};
use crate::forest::{BatchLimits, Forest};
use crate::kv_cache::KvCache;
use crate::program::program;

/// More rows spread the cost of unpacking weights, until the activations outgrow the cache.
pub const LIMITS: BatchLimits = BatchLimits { preferred: 512, most: MAX_TOKENS, workers: 1 };

pub struct Session {
    graph: Graph,
    buffers: Buffers,
    state: Mutex<State>,
    /// Its vision encoder, if it has one.
    pub encoder: Option<Box<Self>>,
}

struct State {
    weights: Weights,
    cache: KvCache,
    cells: Cells,
}

impl Session {
    pub fn load(
        Network { graph, tensors }: &Network,
        loaded: &mut dyn FnMut(&Tensor),
    ) -> Result<Self> {
        let mut weights = Weights::default();
        for (id, tensor) in tensors.iter().enumerate() {
            if tensor.is_matrix() {
                weights.matrices.insert(id, Matrix::load(tensor)?);
                loaded(tensor);
            } else {
                weights.vectors.insert(id, tensor.read_floats()?);
            }
        }
        let state =
            State { weights, cache: KvCache::new(graph, usize::MAX), cells: Cells::new(graph) };
        Ok(Self {
            graph: graph.clone(),
            buffers: graph.assign_buffers(),
            state: state.into(),
            encoder: None,
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, forest: &Forest) -> (Vec<f32>, StepTimes) {
        let State { weights, cache, cells } = &mut *self.state();
        let batch = cache.plan(forest);
        cells.resize(batch.cells);
        in_pool(|| {
            let mut pass = Pass::new(&self.graph, &self.buffers, weights, &batch, cells);
            let (mut times, mut lap) = (StepTimes::default(), Instant::now());
            let mut execute = ops::Executor::default();
            for action in program(&self.graph, &batch) {
                execute.act(&mut pass, &action);
                let started = std::mem::replace(&mut lap, Instant::now());
                times.add(action.step(), (lap - started).as_secs_f64());
            }
            pass.results.extend(pass.gradients.iter().flatten());
            (pass.results, times)
        })
    }

    fn run_layer(&self, step: &EncodeStep) -> Vec<f32> {
        let State { weights, cache, cells } = &mut *self.state();
        let (forest, layer) = (step.forest(), &self.graph.layers[step.layer]);
        let batch = cache.plan(&forest);
        in_pool(|| {
            let mut pass = Pass::new(&self.graph, &self.buffers, weights, &batch, cells);
            pass.write(layer.input, |_, input| {
                for (row, values) in step.input.chunks(layer.input.width).enumerate() {
                    input.set_token(row, values.iter().copied());
                }
            });
            let mut execute = ops::Executor::default();
            self.graph.ops[layer.ops.clone()].iter().for_each(|op| execute.op(&mut pass, op));
            let mut output = pass.read(layer.output).by_token(0..layer.output.width);
            output.truncate(step.wanted.len() * layer.output.width);
            output
        })
    }
}

impl Backend for Session {
    fn limits(&self) -> BatchLimits {
        LIMITS
    }

    fn evaluate<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        Box::pin(ready(Ok(self.run(forest).0)))
    }

    fn set_adapter<'a>(
        &'a self,
        adapter: Option<&'a LoraAdapter>,
    ) -> LocalBoxFuture<'a, Result<()>> {
        let mut state = self.state();
        state.cache.clear();
        for (&id, matrix) in &mut state.weights.matrices {
            matrix.lora =
                adapter.and_then(|adapter| adapter.weights_for(&self.graph.tensors[id].names));
        }
        Box::pin(ready(Ok(())))
    }

    fn set_matrix(&self, id: TensorId, values: &[f32]) {
        self.state().weights.matrices.entry(id).and_modify(|matrix| matrix.set_floats(values));
    }

    fn encode<'a>(&'a self, step: &'a EncodeStep) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        let Some(encoder) = &self.encoder else { return no_encoder() };
        Box::pin(ready(Ok(encoder.run_layer(step))))
    }

    fn has_cached(&self, tokens: &[u32]) -> bool {
        self.state().cache.holds(tokens)
    }

    fn shrink_cache(&self) {
        let mut state = self.state();
        if state.cache.is_large() {
            state.cache.clear();
            state.cells.resize(0);
        }
    }

    fn profile<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<StepTimes>> {
        Box::pin(ready(Ok(self.run(forest).1)))
    }
}
