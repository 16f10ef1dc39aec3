//! Helpers that each hold a share of the layers must give exactly what one session does.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::Arc;

use futures::future::LocalBoxFuture;
use proptest::prelude::*;
use whosenorm_api::generation::{GenerationRequest, Generator, Sampling};
use whosenorm_api::origin::Numerics;
use whosenorm_api::steering::{Steering, SteeringOptions};
use whosenorm_api::{Error, Result};
use whosenorm_engine::forest::{Caching, Readout, pack_sequences};
use whosenorm_engine::pipeline::{
    Helper, Helpers, PassOutput, Pipeline, PipelineStage, Share, StageRequest,
};
use whosenorm_engine::{Backend, Options};

use super::forests::{runner, sequences};
use super::*;

#[derive(Clone)]
pub struct Threads {
    checkpoint: Checkpoint,
    count: usize,
    /// The next request fails.
    fails: Rc<Cell<bool>>,
}

struct Thread(Threads, OnceCell<PipelineStage>);

pub fn threads(checkpoint: &Checkpoint, count: usize) -> Rc<Threads> {
    Rc::new(Threads { checkpoint: checkpoint.clone(), count, fails: Rc::default() })
}

impl Helpers for Threads {
    fn threads(&self) -> usize {
        self.count
    }

    fn start(&self) -> LocalBoxFuture<'_, Result<Box<dyn Helper>>> {
        Box::pin(async { Ok(Box::new(Thread(self.clone(), OnceCell::new())) as Box<dyn Helper>) })
    }
}

impl Helper for Thread {
    fn load(&self, share: Share) -> LocalBoxFuture<'_, Result<()>> {
        self.1.get_or_init(|| PipelineStage::load(&self.0.checkpoint, share, &()).unwrap());
        Box::pin(async { Ok(()) })
    }

    fn ask(&self, request: StageRequest) -> LocalBoxFuture<'_, Result<PassOutput>> {
        Box::pin(async move {
            if self.0.fails.take() {
                return Err(Error::internal("The thread failed."));
            }
            self.1.get().unwrap().answer(request).await
        })
    }
}

fn five_layers(architecture: &str) -> Checkpoint {
    reshaped(architecture, Format::Q8_0, 3.0, |config| {
        (config.layers, config.hidden, config.intermediate) = (5, 64, 64);
    })
}

#[test]
fn any_forest_gives_the_same_bits_with_any_readout_and_number_of_stages() {
    for (architecture, count) in architectures().zip([2, 3, 5, 9].into_iter().cycle()) {
        let checkpoint = five_layers(architecture);
        let alone = block_on(Processor::EXACT_CPU.load(&checkpoint, &())).unwrap();
        let started = block_on(Pipeline::start(&*threads(&checkpoint, count), &checkpoint));
        let pipeline = block_on(started.unwrap().unwrap().load(Numerics::Exact)).unwrap();
        assert_eq!(pipeline.threads(), count.min(5));
        let property = |sequences: Vec<Sequence>| {
            let mut forest = pack_sequences(&sequences, pipeline.limits(), Caching::Off).remove(0);
            for readout in
                [Readout::Last, Readout::EveryLayer, Readout::Residual(3), Readout::Vocabulary]
            {
                (forest.readout, forest.caching) = (readout, Caching::Off);
                let expected = block_on(alone.evaluate(&forest)).unwrap();
                for caching in [Caching::Off, Caching::Prefixes] {
                    forest.caching = caching;
                    prop_assert_eq!(&block_on(pipeline.evaluate(&forest)).unwrap(), &expected);
                }
            }
            Ok(())
        };
        runner(20).run(&sequences(), property).unwrap();
    }
}

#[test]
fn steering_adapters_and_generation_are_the_same_and_a_failure_leaves_no_trace() {
    let checkpoint = five_layers("qwen2");
    let (adapter, helpers) = (Arc::new(seeded::adapter(&checkpoint)), threads(&checkpoint, 3));
    let prompt = Prompt::Plain("In the morning, before we leave for the market, we drink".into());
    let options = SteeringOptions { layer: Some(2), strength: 2.0, random: false };
    let steering = Some(Steering { setting: "Peru.".into(), options });
    let plain = query(prompt.clone(), &[" tea", " chai"]);
    let queries = [plain.clone(), Query { steering, ..plain.clone() }];
    let requests = Vec::from_iter((0..20).map(|seed| GenerationRequest::new(prompt.clone(), seed)));
    let sampling = Sampling { max_tokens: 6, ..Sampling::default() };
    for numerics in [Numerics::Exact, Numerics::Fast] {
        let [mut alone, mut shared] =
            [None, Some(helpers.clone() as Rc<dyn Helpers>)].map(|helpers| {
                let options = Options { helpers, numerics, ..BackendChoice::Cpu.into() };
                block_on(Engine::load(&checkpoint, options, &())).unwrap()
            });
        helpers.fails.set(true);
        assert!(block_on(shared.score(std::slice::from_ref(&plain))).is_err());
        for adapter in [None, Some(&adapter)] {
            let [expected, found] = [&mut alone, &mut shared].map(|engine| {
                block_on(engine.set_adapter(adapter, &())).unwrap();
                let scores = block_on(engine.score(&queries)).unwrap().outcomes;
                (scores, block_on(engine.generate(&requests, &sampling)).unwrap().completions)
            });
            assert_eq!(found, expected);
        }
    }
}
