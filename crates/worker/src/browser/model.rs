//! The worker's one loaded model.

use std::rc::Rc;

use web_sys::File;
use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::origin::Origin;
use whosenorm_api::{Error, Result};
use whosenorm_engine::{Engine, Options};
use whosenorm_lab::job::LoadOptions;
use whosenorm_rpc::server::Caller;

use super::helpers::{Team, affordable_threads};
use super::tuning::Tunings;
use super::{model_files, opfs};

/// WebAssembly has 4 GiB in all, and activations and the tokenizer need their part.
const CPU_MEMORY: u64 = 3_600_000_000;

#[derive(Default)]
pub struct Model {
    engine: Option<Engine>,
    tunings: Tunings,
}

impl Model {
    pub fn engine(&mut self) -> Result<&mut Engine> {
        Ok(self.with_tunings()?.0)
    }

    pub fn with_tunings(&mut self) -> Result<(&mut Engine, &mut Tunings)> {
        let engine = self.engine.as_mut().ok_or_else(|| Error::input("No model is loaded."))?;
        Ok((engine, &mut self.tunings))
    }

    pub async fn load(&mut self, options: &LoadOptions, user_files: Vec<File>) -> Result<Origin> {
        // The old model goes first, so that two are never in memory together.
        *self = Self::default();
        let page = Caller::default();
        let (name, files) = model_files::obtain(options, user_files, &page).await?;
        let _open = files.keep_open().await;
        let checkpoint = files.open(&name, options.weights, &page)?;
        let adapter = files.adapter(options.adapter.as_deref().unwrap_or(ADAPTER_FILES[1]))?;
        let threads = options
            .threads
            .map_or_else(|| affordable_threads(checkpoint.bytes()), |threads| threads.get().into());
        let autotune = opfs::autotune_cache().await;
        let options = Options {
            backend: options.backend,
            numerics: options.numerics,
            fallback: options.fallback,
            cache: options.cache,
            cpu_memory: Some(CPU_MEMORY),
            helpers: Some(Rc::new(Team { files, weights: options.weights, threads })),
            autotune: autotune.clone(),
            adapter,
        };
        let engine = Engine::load(&checkpoint, options, &page).await?;
        if *engine.autotune_cache() != autotune {
            // If this fails, the only cost is that the next visit times the kernels again.
            let _ = opfs::keep_autotune_cache(engine.autotune_cache()).await;
        }
        Ok(self.engine.insert(engine).origin().clone())
    }

    pub async fn swap_adapter(
        &mut self,
        on_site: Option<String>,
        user_files: Vec<File>,
    ) -> Result<Origin> {
        let (engine, page) = (self.engine()?, Caller::default());
        let files = model_files::with_site_adapter(user_files, on_site.as_deref(), &page).await?;
        let adapter = files.adapter(on_site.as_deref().unwrap_or(ADAPTER_FILES[1]))?;
        engine.set_adapter(adapter.as_ref(), &page).await?;
        Ok(engine.origin().clone())
    }
}
