//! A model on a GPU, with its adapter and its KV cache.

use std::cell::RefCell;
use std::rc::Rc;

use futures::future::{LocalBoxFuture, ready, try_join_all};
use whosenorm_api::speed::{Step, StepTimes};
use whosenorm_api::{Choice, Result};
use whosenorm_model::graph::{Buffers, Graph, TensorId};
use whosenorm_model::{LoraAdapter, Network, Tensor};

use super::cells::Cells;
use super::commands::{Commands, Readback};
use super::context::Context;
use super::matrix::TILE;
use super::pass::Pass;
use super::weights::Weights;
use super::workspace::Workspace;
use super::{ops, timing};
use crate::backend::{Backend, EncodeStep, MAX_TOKENS, no_encoder};
use crate::forest::{BatchLimits, Forest};
use crate::kv_cache::KvCache;
use crate::program::{Action, program};

/// How often a step may be repeated, to last long enough for a timing.
const MOST_REPEATS: usize = 64;

pub struct Session {
    graph: Graph,
    buffers: Buffers,
    weights: RefCell<Weights>,
    cache: RefCell<KvCache>,
    cells: RefCell<Cells>,
    workspace: RefCell<Option<Workspace>>,
    context: Rc<Context>,
    /// Its vision encoder, if it has one.
    pub encoder: Option<Box<Self>>,
}

impl Session {
    pub async fn load(
        context: Rc<Context>,
        network: &Network,
        loaded: &mut dyn FnMut(&Tensor),
    ) -> Result<Self> {
        let weights = context.guarded(|| ready(Weights::upload(&context, network, loaded))).await?;
        let (graph, cells) = (network.graph.clone(), Cells::new(&network.graph));
        Ok(Self {
            buffers: graph.assign_buffers(),
            weights: weights.into(),
            cache: KvCache::new(&graph, cells.capacity(&context)).into(),
            cells: cells.into(),
            workspace: None.into(),
            graph,
            context,
            encoder: None,
        })
    }

    /// With `only`, the other steps are skipped, so the results are good only for timing.
    fn start<'a>(
        &'a self,
        forest: &'a Forest,
        only: Option<Step>,
    ) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        let forest = forest.with_listed_targets(self.graph.vocabulary());
        self.context.guarded(move || {
            let readbacks = self.record(&forest, |pass| record_program(pass, only));
            async move {
                let mut results = Vec::new();
                for (readback, is_from_head) in readbacks {
                    let values = readback.values(&self.context).await?;
                    results.extend(if is_from_head {
                        ops::logprobs::finish(&forest, &values)
                    } else {
                        values
                    });
                }
                Ok(results)
            }
        })
    }

    fn start_layer<'a>(&'a self, step: &'a EncodeStep) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        let layer = &self.graph.layers[step.layer];
        self.context.guarded(|| {
            let readback = self.record(&step.forest(), |mut pass| {
                for (value, rows) in step.inputs(layer) {
                    self.context.write(pass.activations(value).values, rows);
                }
                self.graph.ops[layer.ops.clone()].iter().for_each(|op| ops::record(&mut pass, op));
                let output = pass.activations(layer.output);
                pass.commands.read(output.values, output.tokens * output.width)
            });
            readback.values(&self.context)
        })
    }

    /// Sets up a pass over the forest, in which `work` records its ops.
    fn record<T>(&self, forest: &Forest, work: impl FnOnce(Pass) -> T) -> T {
        let Self { graph, buffers, context, .. } = self;
        let (batch, weights) = (self.cache.borrow_mut().plan(forest), self.weights.borrow());
        let (mut cells, mut workspace) = (self.cells.borrow_mut(), self.workspace.borrow_mut());
        let has_moved = cells.reserve(context, batch.cells);
        workspace.take_if(|workspace| has_moved || !workspace.fits(&batch));
        let Workspace { bindings, tables, .. } = workspace.get_or_insert_with(|| {
            Workspace::new(context, graph, buffers, &weights, &batch, self.limits().most)
        });
        tables.write(context, graph, &batch);
        let commands = Commands::new(context, bindings);
        work(Pass {
            graph,
            buffers,
            weights: &weights,
            batch: &batch,
            cells: &cells,
            tables,
            commands,
        })
    }
}

/// Gives the reads of the results, each with whether it holds the head's partial sums.
fn record_program(mut pass: Pass, only: Option<Step>) -> Vec<(Readback, bool)> {
    let mut readbacks = Vec::new();
    for action in program(pass.graph, pass.batch) {
        match &action {
            _ if only.is_some_and(|step| step != action.step()) => {}
            Action::Run(op) => ops::record(&mut pass, op),
            Action::Steer { value, rows, root } => ops::add::steer(&mut pass, *value, rows, *root),
            Action::Read(value) => {
                let rows = pass.activations(*value);
                readbacks.push((pass.commands.read(rows.values, rows.tokens * rows.width), false));
            }
        }
        if action.step() == Step::Head {
            readbacks.push((ops::logprobs::read(&mut pass), true));
        }
    }
    for (buffer, count) in pass.tables.gradients.iter().zip(pass.graph.gradient_lengths()) {
        readbacks.push((pass.commands.read(buffer, count), false));
    }
    readbacks
}

impl Backend for Session {
    fn limits(&self) -> BatchLimits {
        let (limits, scratch) =
            (&self.context.limits, self.weights.borrow().lora_widths(&self.graph));
        let widest = self.buffers.widths.iter().copied().chain(scratch).max().unwrap_or(1);
        let most = (limits.binding_bytes as usize / (4 * widest) / TILE * TILE).min(MAX_TOKENS);
        BatchLimits { preferred: limits.batch_rows.min(most), most }
    }

    fn evaluate<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        self.start(forest, None)
    }

    fn set_adapter<'a>(
        &'a self,
        adapter: Option<&'a LoraAdapter>,
    ) -> LocalBoxFuture<'a, Result<()>> {
        self.cache.borrow_mut().clear();
        self.workspace.take();
        self.context.guarded(|| {
            ready(self.weights.borrow_mut().set_adapter(&self.context, &self.graph, adapter))
        })
    }

    fn set_matrix(&self, id: TensorId, values: &[f32]) {
        self.weights.borrow().matrices[&id].set_floats(&self.context, values);
    }

    fn encode<'a>(&'a self, step: &'a EncodeStep) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        self.encoder.as_ref().map_or_else(no_encoder, |encoder| encoder.start_layer(step))
    }

    fn has_cached(&self, tokens: &[u32]) -> bool {
        self.cache.borrow().holds(tokens)
    }

    fn cache_capacity(&self) -> usize {
        self.cache.borrow().capacity()
    }

    fn shrink_cache(&self) {
        if self.cache.borrow().is_large() {
            self.cache.borrow_mut().clear();
            self.cells.replace(Cells::new(&self.graph));
        }
    }

    /// The device works on one forest while the last one's results come back.
    fn in_flight(&self) -> usize {
        2
    }

    /// Few browsers offer timestamps, so each step's dispatches are run and timed by themselves.
    fn profile<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<StepTimes>> {
        Box::pin(async move {
            let mut times = StepTimes::default();
            let at_least = timing::shortest(&self.context).await?;
            for &step in Step::ALL {
                let time = async |repeats: usize| {
                    let passes = (0..repeats).map(|_| self.start(forest, Some(step)));
                    timing::seconds(async { try_join_all(passes).await }).await
                };
                times.add(step, timing::seconds_each(at_least, MOST_REPEATS, time).await?);
            }
            Ok(times)
        })
    }
}
