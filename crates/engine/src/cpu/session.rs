//! A model in main memory, with its adapter and its KV cache.

use std::borrow::Cow;
use std::sync::{Mutex, MutexGuard, PoisonError};

use futures::future::{LocalBoxFuture, ready};
use web_time::Instant;
use whosenorm_api::Result;
use whosenorm_api::origin::Numerics;
use whosenorm_api::speed::StepTimes;
use whosenorm_model::graph::{Buffers, Graph, Op, TensorId, Value};
use whosenorm_model::{LoraAdapter, Network, Tensor};

use super::lanes::LANES;
use super::matrix::Matrix;
use super::ops;
use super::pass::{Cells, Pass, Weights};
use super::threads::in_pool;
use crate::backend::{Backend, EncodeStep, MAX_TOKENS, no_encoder};
use crate::forest::{BatchLimits, Forest};
use crate::kv_cache::{Batch, KvCache};
use crate::program::{Action, Part, PassOutput, program};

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
        network: &Network,
        numerics: Numerics,
        loaded: &mut dyn FnMut(&Tensor),
    ) -> Result<Self> {
        Self::load_ops(network, &Vec::from_iter(&network.graph.ops), numerics, loaded)
    }

    /// With only the weights that these ops need.
    pub fn load_ops(
        network: &Network,
        ops: &[&Op],
        numerics: Numerics,
        loaded: &mut dyn FnMut(&Tensor),
    ) -> Result<Self> {
        let (graph, mut weights) = (&network.graph, Weights { numerics, ..Weights::default() });
        for (id, tensor) in network.tensors_of(ops) {
            if tensor.is_matrix() {
                weights.matrices.insert(id, Matrix::load(tensor)?);
                loaded(tensor);
            } else {
                weights.vectors.insert(id, tensor.read_floats()?);
            }
        }
        let state =
            State { weights, cache: KvCache::new(graph, usize::MAX), cells: Cells::new(ops) };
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

    fn run(&self, forest: &Forest) -> PassOutput {
        let batch = self.state().cache.plan(forest);
        self.execute(&batch, &[], &program(&self.graph, &batch), None)
    }

    pub fn run_part(&self, batch: &Batch, part: &Part, residual: &[f32]) -> PassOutput {
        let input = part.input(&self.graph).map(|value| (value, residual));
        self.execute(
            batch,
            input.as_slice(),
            &part.actions(&self.graph, batch),
            part.output(&self.graph),
        )
    }

    /// One layer of a vision encoder.
    pub fn run_layer(&self, step: &EncodeStep) -> Vec<f32> {
        let (forest, layer) = (step.forest(), &self.graph.layers[step.layer]);
        let batch = self.state().cache.plan(&forest);
        let ops = self.graph.ops[layer.ops.clone()].iter();
        let actions: Vec<_> = ops.map(|op| Action::Run(Cow::Borrowed(op))).collect();
        self.execute(&batch, &step.inputs(layer), &actions, Some(layer.output)).residual
    }

    fn execute(
        &self,
        batch: &Batch,
        inputs: &[(Value, &[f32])],
        actions: &[Action],
        output: Option<Value>,
    ) -> PassOutput {
        let State { weights, cells, .. } = &mut *self.state();
        cells.resize(batch.cells);
        in_pool(batch.computed.len() <= LANES, || {
            let mut pass = Pass::new(&self.graph, &self.buffers, weights, batch, cells);
            for &(value, rows) in inputs {
                pass.write(value, |_, panels| panels.set_tokens(rows));
            }
            let (mut times, mut lap) = (StepTimes::default(), Instant::now());
            let mut execute = ops::Executor::default();
            for action in actions {
                execute.act(&mut pass, action);
                let started = std::mem::replace(&mut lap, Instant::now());
                times.add(action.step(), (lap - started).as_secs_f64());
            }
            pass.results.extend(pass.gradients.iter().flatten());
            let residual = output.map(|value| pass.read(value).by_token(0..value.width));
            PassOutput { residual: residual.unwrap_or_default(), results: pass.results, times }
        })
    }
}

impl Backend for Session {
    /// More rows share more prefixes, until the activations outgrow the cache.
    fn limits(&self) -> BatchLimits {
        BatchLimits { preferred: 512, most: MAX_TOKENS }
    }

    fn evaluate<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        Box::pin(ready(Ok(self.run(forest).results)))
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
        Box::pin(ready(Ok(self.run(forest).times)))
    }
}
