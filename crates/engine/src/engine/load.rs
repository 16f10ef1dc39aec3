//! Picks a device, loads a model onto it, and checks both.

use std::rc::Rc;
use std::sync::Arc;

use futures::future::join;
use whosenorm_api::catalogue::{self, KNOWN_QUESTION};
use whosenorm_api::origin::{BackendChoice, Device, Numerics, Origin, Weights};
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_api::scoring::{Outcome, Prompt, Query, Scorer};
use whosenorm_api::speed::Agreement;
use whosenorm_api::{Error, ErrorKind, Result, wording};
use whosenorm_model::{Checkpoint, LoraAdapter, seeded};

use super::Engine;
use crate::backend::Backend;
use crate::gpu::{self, AutotuneCache, GpuLimits};
use crate::pictures::PictureCache;
use crate::pipeline::{Helpers, Pipeline};
use crate::processor::Processor;
use crate::score_cache::ScoreCache;
use crate::{check, cpu};

#[derive(Clone)]
pub struct Options {
    pub backend: BackendChoice,
    /// `fast` holds only on the CPU, and with weights that it multiplies as integers.
    pub numerics: Numerics,
    /// Go on with the CPU if `gpu` was asked for and fails. `auto` always does.
    pub fallback: bool,
    /// Answer repeated queries from memory, and keep prompts' keys and values between calls.
    pub cache: bool,
    /// The most that the CPU backend's weights may take, where memory has a known ceiling.
    pub cpu_memory: Option<u64>,
    pub helpers: Option<Rc<dyn Helpers>>,
    pub autotune: AutotuneCache,
    pub adapter: Option<Arc<LoraAdapter>>,
}

impl From<BackendChoice> for Options {
    fn from(backend: BackendChoice) -> Self {
        Self {
            backend,
            numerics: Numerics::Exact,
            fallback: false,
            cache: true,
            cpu_memory: None,
            helpers: None,
            autotune: AutotuneCache::default(),
            adapter: None,
        }
    }
}

struct Loader<'a> {
    checkpoint: &'a Checkpoint,
    options: &'a Options,
    observer: &'a dyn Observer,
}

impl Engine {
    pub async fn load(
        checkpoint: &Checkpoint,
        options: Options,
        observer: &dyn Observer,
    ) -> Result<Self> {
        // An adapter that does not fit is refused before the weights are loaded.
        options.adapter.iter().try_for_each(|adapter| adapter.check_fit(checkpoint))?;
        let loader = Loader { checkpoint, options: &options, observer };
        match options.backend {
            BackendChoice::Reference => return loader.start(Processor::reference()?).await,
            BackendChoice::Cpu => {}
            BackendChoice::Auto | BackendChoice::Gpu => {
                let is_auto = options.backend == BackendChoice::Auto;
                match loader.start_on_gpu(is_auto).await {
                    Err(error) if error.is_device_fault() && (is_auto || options.fallback) => {
                        observer.notice(&format!("{error} The model runs on the CPU instead."));
                    }
                    Err(error) if error.is_device_fault() => {
                        return Err(Error::new(
                            error.kind,
                            format!("{error} Choose the cpu backend instead."),
                        ));
                    }
                    started => return started,
                }
            }
        }
        let needed = checkpoint.bytes();
        if let Some(limit) = options.cpu_memory.filter(|&limit| needed > limit) {
            return Err(Error::input(format!(
                "{} needs {} of memory, and the CPU backend can hold {} here. Choose a smaller model, or Q4_0.",
                checkpoint.name,
                wording::size(needed),
                wording::size(limit)
            )));
        }
        let has_integers = checkpoint.formats().into_iter().any(cpu::has_integer_product);
        loader
            .start(Processor::Cpu(if has_integers { options.numerics } else { Numerics::Exact }))
            .await
    }

    /// A model that needs no download. Its known answer is worked out here, by the reference backend.
    pub async fn load_seeded(
        weights: Weights,
        options: Options,
        observer: &dyn Observer,
    ) -> Result<Self> {
        let checkpoint = seeded::like_smollm2(weights)?;
        let reference = Self::load(&checkpoint, BackendChoice::Reference.into(), observer);
        let expected = reference.await?.known_sum().await?;
        let mut engine = Self::load(&checkpoint, options, observer).await?;
        let (found, numerics) = (engine.known_sum().await?, engine.origin.device.numerics);
        engine.agreement.model = Some(check::agree(found, expected, numerics, "the model")?);
        Ok(engine)
    }

    async fn known_sum(&mut self) -> Result<f64> {
        let (context, continuation) = KNOWN_QUESTION;
        let query = Query::new(Prompt::Raw(context.into()), vec![continuation.into()]);
        match &self.score(&[query]).await?.outcomes[0] {
            Outcome::Scored { results, .. } => Ok(results[0].sum),
            Outcome::Skipped { skipped } => {
                Err(Error::input(skipped).within(&self.checkpoint.name))
            }
        }
    }
}

impl Loader<'_> {
    async fn start_on_gpu(&self, hardware_only: bool) -> Result<Engine> {
        let attempt = async |limits| {
            let adapter = gpu::GpuAdapter::find().await?;
            if hardware_only && !adapter.description.hardware_gpu {
                return Err(Error::device(format!(
                    "There is no hardware GPU, only a software adapter: {}.",
                    adapter.description.name
                )));
            }
            self.start(Processor::Gpu(Rc::new(gpu::Context::open(adapter, limits).await?))).await
        };
        match attempt(GpuLimits::default()).await {
            Err(error) if error.kind == ErrorKind::DeviceLost => {
                self.observer.notice(&format!("{error} Trying once more, in smaller steps."));
                attempt(GpuLimits::CAUTIOUS).await
            }
            started => started,
        }
    }

    async fn start(&self, processor: Processor) -> Result<Engine> {
        let checking =
            || self.observer.progress(Progress { stage: Stage::Check, done: 0, total: 0 });
        checking();
        let mut autotune = self.options.autotune.clone();
        if let Processor::Gpu(context) = &processor {
            gpu::autotune(context, self.checkpoint, &mut autotune).await?;
        }
        let prepare = async {
            let kernels = check::kernels(&processor, self.checkpoint).await?;
            Result::Ok((kernels, Rc::new(self.checkpoint.load_tokenizer()?)))
        };
        let threads = self.start_threads(&processor).await;
        // They load their shares while this one checks the kernels and reads the tokenizer.
        let loading = async {
            let Some(threads) = threads? else { return Ok(None) };
            threads.load(processor.numerics()).await.map(Some)
        };
        let (pipeline, prepared) = join(loading, prepare).await;
        let (kernels, tokenizer) = prepared?;
        let (backend, device) = self.backend(&processor, pipeline).await?;
        let numerics = device.numerics;
        if numerics != self.options.numerics {
            self.observer.notice(
                "Fast numerics need the cpu backend, Q8_0 or Q4_0 weights, and a browser or a processor with AVX2 or NEON's dot product. These scores are exact.",
            );
        }
        let mut engine = Engine {
            tokenizer,
            checkpoint: self.checkpoint.clone(),
            has_checked_adapter_kernels: false,
            processor,
            backend,
            scores: None,
            steering: Default::default(),
            pictures: PictureCache::default(),
            origin: Origin { model: self.checkpoint.info(), device },
            agreement: Agreement { kernels, model: None },
            autotune,
        };
        checking();
        let found = engine.known_sum().await?;
        engine.agreement.model = catalogue::known_answer(&engine.origin.model)
            .map(|known| check::agree(found, known, numerics, "the model"))
            .transpose()?;
        engine.scores = self.options.cache.then(ScoreCache::default);
        engine.set_adapter(self.options.adapter.as_ref(), self.observer).await?;
        Ok(engine)
    }

    async fn start_threads(&self, processor: &Processor) -> Result<Option<Pipeline>> {
        match (processor, &self.options.helpers) {
            (Processor::Cpu(_), Some(helpers)) => {
                Pipeline::start(&**helpers, self.checkpoint).await
            }
            _ => Ok(None),
        }
    }

    /// The pipeline if there is one, and else the model on this thread.
    async fn backend(
        &self,
        processor: &Processor,
        pipeline: Result<Option<Pipeline>>,
    ) -> Result<(Box<dyn Backend>, Device)> {
        match pipeline {
            Ok(Some(pipeline)) => {
                let device = cpu::device(pipeline.threads(), processor.numerics());
                return Ok((Box::new(pipeline), device));
            }
            Ok(None) => {}
            Err(error) => self.observer.notice(&format!("{error} The model runs on one thread.")),
        }
        Ok((processor.load(self.checkpoint, self.observer).await?, processor.device()))
    }
}
