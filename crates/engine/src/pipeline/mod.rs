//! Pipeline parallelism, for a browser's workers, which share no memory. Each holds a share of the
//! layers, and a forest passes through them a few rows at a time.

mod micro_batch;
mod stage;

use std::cell::RefCell;
use std::ops::Range;

use futures::future::{LocalBoxFuture, try_join_all};
use futures::{StreamExt, TryStreamExt, stream};
use micro_batch::MicroBatch;
pub use stage::{PipelineStage, Share, StageRequest};
use whosenorm_api::Result;
use whosenorm_api::origin::Numerics;
use whosenorm_api::speed::StepTimes;
use whosenorm_model::graph::Graph;
use whosenorm_model::{Checkpoint, LoraAdapter};

use crate::backend::{Backend, EncodeStep, MAX_TOKENS};
use crate::cpu::has_integer_product;
use crate::cpu::lanes::LANES;
use crate::forest::{BatchLimits, Forest};
use crate::kv_cache::KvCache;
use crate::program::Part;
pub use crate::program::PassOutput;

/// Stages wait while the pipeline fills and drains. To shorten that, each holds this many separate runs
/// of layers, and a micro-batch goes round the stages as often.
const ROUNDS: usize = 3;
const BATCHES_PER_STAGE: usize = 4;
/// Every micro-batch reads all the weights, but larger ones than this gain little.
const MOST_ROWS: usize = 128;
/// Weights that are unpacked into floats need this many rows at once to repay it.
const FEWEST_ROWS_FOR_FLOATS: usize = 64;
/// The first stages hold the output head, and take turns at it.
const HEADS: usize = 2;

/// Starts other threads.
pub trait Helpers {
    /// How many the device has room for.
    fn threads(&self) -> usize;
    fn start(&self) -> LocalBoxFuture<'_, Result<Box<dyn Helper>>>;
}

/// A thread, which carries out requests in the order in which they are first polled.
pub trait Helper {
    /// Makes it a [`PipelineStage`].
    fn load(&self, share: Share) -> LocalBoxFuture<'_, Result<()>>;
    fn ask(&self, request: StageRequest) -> LocalBoxFuture<'_, Result<PassOutput>>;
}

pub struct Pipeline {
    graph: Graph,
    stages: Vec<Box<dyn Helper>>,
    /// In order, each with the stage that holds it.
    layers: Vec<(usize, Range<usize>)>,
    /// The stages hold its cells' contents.
    cache: RefCell<KvCache>,
    fewest_rows: usize,
}

impl Pipeline {
    /// `None` where one thread is all that the device or the model can use.
    pub async fn start(helpers: &dyn Helpers, checkpoint: &Checkpoint) -> Result<Option<Self>> {
        let graph = checkpoint.network.graph.clone();
        let (layers, count) = (graph.layers.len(), helpers.threads().min(graph.layers.len()));
        if count < 2 {
            return Ok(None);
        }
        let is_packed = checkpoint.formats().into_iter().all(has_integer_product);
        Ok(Some(Self {
            stages: try_join_all((0..count).map(|_| helpers.start())).await?,
            layers: deal_layers(layers, count),
            cache: KvCache::new(&graph, usize::MAX).into(),
            fewest_rows: if is_packed { LANES } else { FEWEST_ROWS_FOR_FLOATS },
            graph,
        }))
    }

    /// Has each thread load its share.
    pub async fn load(self, numerics: Numerics) -> Result<Self> {
        let share = |stage: usize| {
            let held = self.layers.iter().filter(|(holder, _)| *holder == stage);
            Share {
                layers: held.map(|(_, layers)| layers.clone()).collect(),
                has_head: stage < HEADS,
                numerics,
            }
        };
        try_join_all(
            self.stages.iter().enumerate().map(|(stage, helper)| helper.load(share(stage))),
        )
        .await?;
        Ok(self)
    }

    pub fn threads(&self) -> usize {
        self.stages.len()
    }

    /// The pieces of a part, each with the stages that have its weights.
    fn assign(&self, part: Part) -> Vec<(&[Box<dyn Helper>], Part)> {
        let Part::Layers(wanted) = part else { return vec![(&self.stages[..HEADS], part)] };
        let piece = |(stage, held): &(usize, Range<usize>)| {
            let layers = held.start.max(wanted.start)..held.end.min(wanted.end);
            (!layers.is_empty()).then(|| (&self.stages[*stage..=*stage], Part::Layers(layers)))
        };
        self.layers.iter().filter_map(piece).collect()
    }

    async fn run(&self, forest: &Forest) -> Result<(Vec<f32>, StepTimes)> {
        let batch = self.cache.borrow_mut().plan(forest);
        let rows = batch.computed.len().div_ceil(BATCHES_PER_STAGE * self.stages.len());
        let rows = rows.next_multiple_of(LANES).clamp(self.fewest_rows, MOST_ROWS);
        let micro_batches = MicroBatch::split(&batch, rows);
        let unstarted = micro_batches.iter().map(|batch| Ok((batch, PassOutput::default())));
        // Each stream keeps its order, so a row's ancestors pass every layer before it does.
        let mut passing = stream::iter(unstarted).boxed_local();
        let parts = Part::all(&self.graph, forest.readout);
        for (helpers, part) in parts.into_iter().flat_map(|part| self.assign(part)) {
            let mut turn = 0;
            let step = move |(batch, so_far): (_, PassOutput)| {
                turn += usize::from(MicroBatch::is_scored(batch));
                advance(&*helpers[turn % helpers.len()], part.clone(), batch, so_far)
            };
            passing = passing.map_ok(step).try_buffered(micro_batches.len()).boxed_local();
        }
        // After a failure, the cache would list cells that were never filled.
        let done: Vec<_> =
            passing.try_collect().await.inspect_err(|_| self.cache.borrow_mut().clear())?;
        let mut times = StepTimes::default();
        done.iter().for_each(|(_, reply)| times.extend(&reply.times));
        let results = done.iter().map(|(batch, reply)| (*batch, &reply.results[..]));
        Ok((MicroBatch::join(forest, results), times))
    }

    async fn ask_each(
        &self,
        requests: impl Iterator<Item = StageRequest>,
    ) -> Result<Vec<PassOutput>> {
        try_join_all(self.stages.iter().zip(requests).map(|(helper, request)| helper.ask(request)))
            .await
    }
}

/// Gives each stage about as many layers as any other, in up to [`ROUNDS`] runs.
fn deal_layers(layers: usize, stages: usize) -> Vec<(usize, Range<usize>)> {
    let part = |whole: usize, at: usize, parts: usize| {
        ((at + 1) * whole).div_ceil(parts) - (at * whole).div_ceil(parts)
    };
    let (mut runs, mut first) = (Vec::new(), 0);
    for (round, stage) in (0..ROUNDS).flat_map(|round| (0..stages).map(move |stage| (round, stage)))
    {
        let length = part(part(layers, stage, stages), round, ROUNDS);
        runs.extend((length > 0).then_some((stage, first..first + length)));
        first += length;
    }
    runs
}

/// Takes a micro-batch through one more part.
async fn advance<'a>(
    helper: &dyn Helper,
    part: Part,
    batch: &'a MicroBatch,
    mut so_far: PassOutput,
) -> Result<(&'a MicroBatch, PassOutput)> {
    let changes_residual = matches!(part, Part::Layers(_));
    if !changes_residual && !batch.is_scored() {
        return Ok((batch, so_far));
    }
    let (plan, residual) = (batch.plan.clone().into(), so_far.residual.clone());
    let reply = helper.ask(StageRequest::Run { plan, part, residual }).await?;
    if changes_residual {
        so_far.residual = reply.residual;
    }
    so_far.results.extend(reply.results);
    so_far.times.extend(&reply.times);
    Ok((batch, so_far))
}

impl Backend for Pipeline {
    /// Only a micro-batch's activations are held at once, so forests can be large.
    fn limits(&self) -> BatchLimits {
        BatchLimits { preferred: MAX_TOKENS / 2, most: MAX_TOKENS }
    }

    fn evaluate<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        Box::pin(async { Ok(self.run(forest).await?.0) })
    }

    fn set_adapter<'a>(
        &'a self,
        adapter: Option<&'a LoraAdapter>,
    ) -> LocalBoxFuture<'a, Result<()>> {
        self.cache.borrow_mut().clear();
        let requests = std::iter::repeat_with(move || StageRequest::SetAdapter(adapter.cloned()));
        Box::pin(async move { self.ask_each(requests).await.map(drop) })
    }

    /// Every row of a picture sees every other, so no layer can begin early. The stages share out the
    /// rows instead.
    fn encode<'a>(&'a self, step: &'a EncodeStep) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        let share = step.wanted.len().div_ceil(self.stages.len()).next_multiple_of(LANES);
        let inputs = step.input.chunks(step.input.len() / step.wanted.len() * share);
        let requests = step.wanted.clone().step_by(share).zip(inputs).map(move |(first, input)| {
            let wanted = first..step.wanted.end.min(first + share as u32);
            StageRequest::Encode(EncodeStep {
                wanted,
                input: input.into(),
                keys: step.keys.clone(),
                ..*step
            })
        });
        Box::pin(async {
            let parts = self.ask_each(requests).await?.into_iter().map(|reply| reply.results);
            Ok(Vec::from_iter(parts).concat())
        })
    }

    fn has_cached(&self, tokens: &[u32]) -> bool {
        self.cache.borrow().holds(tokens)
    }

    /// The stages free their cells with the next forest.
    fn shrink_cache(&self) {
        if self.cache.borrow().is_large() {
            self.cache.borrow_mut().clear();
        }
    }

    fn profile<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<StepTimes>> {
        Box::pin(async { Ok(self.run(forest).await?.1) })
    }
}
