//! Picks a device, loads a model onto it, and checks both.

use std::rc::Rc;
use std::sync::Arc;

use whosenorm_api::catalogue::{self, KNOWN_QUESTION};
use whosenorm_api::origin::{BackendChoice, Device, Origin};
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_api::scoring::{Outcome, Prompt, Query, Scorer};
use whosenorm_api::speed::Agreement;
use whosenorm_api::{Error, ErrorKind, Result, wording};
use whosenorm_model::tokenizer::Tokenizer;
use whosenorm_model::{Checkpoint, LoraAdapter};

use super::Engine;
use crate::backend::Backend;
use crate::gpu::{self, AutotuneCache, GpuLimits};
use crate::pictures::PictureCache;
use crate::pool::{Helpers, Pool};
use crate::processor::Processor;
use crate::score_cache::ScoreCache;
use crate::{check, cpu};

#[derive(Clone)]
pub struct Options {
    pub backend: BackendChoice,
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
    tokenizer: Rc<Tokenizer>,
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
        let tokenizer = checkpoint.load_tokenizer()?;
        let loader =
            Loader { checkpoint, options: &options, tokenizer: Rc::new(tokenizer), observer };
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
        loader.start(Processor::Cpu).await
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
        let kernels = check::kernels(&processor, self.checkpoint).await?;
        let (backend, device) = self.load_weights(&processor).await?;
        let mut engine = Engine {
            tokenizer: self.tokenizer.clone(),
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
        let (context, continuation) = KNOWN_QUESTION;
        let query = Query::new(Prompt::Raw(context.into()), vec![continuation.into()]);
        let found = match &engine.score(&[query]).await?.outcomes[0] {
            Outcome::Scored { results, .. } => results[0].sum,
            Outcome::Skipped { skipped } => {
                return Err(Error::input(skipped).within(&self.checkpoint.name));
            }
        };
        engine.agreement.model = catalogue::known_answer(&engine.origin.model)
            .map(|known| check::agree(found, known, "the model"))
            .transpose()?;
        engine.scores = self.options.cache.then(ScoreCache::default);
        engine.set_adapter(self.options.adapter.as_ref(), self.observer).await?;
        Ok(engine)
    }

    async fn load_weights(&self, processor: &Processor) -> Result<(Box<dyn Backend>, Device)> {
        if let (Processor::Cpu, Some(helpers)) = (processor, &self.options.helpers) {
            match helpers.start().await.map(Pool::of) {
                Ok(Some(pool)) => {
                    let device = cpu::device(pool.limits().workers);
                    return Ok((Box::new(pool), device));
                }
                Ok(None) => {}
                Err(error) => {
                    self.observer.notice(&format!("{error} The model runs on one thread."))
                }
            }
        }
        Ok((processor.load(self.checkpoint, self.observer).await?, processor.device()))
    }
}
