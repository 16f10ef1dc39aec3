//! The engines that are loaded, and loading those that requests choose.

use std::collections::VecDeque;
use std::sync::Arc;

use whosenorm_api::Result;
use whosenorm_api::origin::Weights;
use whosenorm_api::progress::Observer;
use whosenorm_engine::Options;
use whosenorm_hub::runner::Runner;
use whosenorm_model::LoraAdapter;
use whosenorm_remote::Endpoint;

use crate::Models;
use crate::models::Choice;

/// Enough for one model at every precision.
const LOADED_ENGINES: usize = 3;

pub struct Engines<'a> {
    models: &'a Models,
    observer: &'a dyn Observer,
    endpoint: Option<Runner>,
    /// The one used longest ago is first.
    loaded: VecDeque<((usize, Weights), Runner)>,
    /// Read on its first use.
    adapter: Option<Arc<LoraAdapter>>,
}

impl<'a> Engines<'a> {
    /// An `endpoint` answers every request, in place of the models.
    pub fn new(models: &'a Models, endpoint: Option<Endpoint>, observer: &'a dyn Observer) -> Self {
        let endpoint = endpoint.map(|endpoint| Runner::Remote(endpoint.into()));
        Self { models, observer, endpoint, loaded: VecDeque::new(), adapter: None }
    }

    pub fn with<T>(
        &mut self,
        choice: Choice,
        work: impl FnOnce(&mut Runner) -> Result<T>,
    ) -> Result<T> {
        if let Some(endpoint) = &mut self.endpoint {
            return work(endpoint);
        }
        let adapter = if choice.is_adapted { self.adapter()? } else { None };
        let key = (choice.model, choice.weights);
        let known = self.loaded.iter().position(|(loaded, _)| *loaded == key);
        let mut engine = match known.and_then(|at| self.loaded.remove(at)) {
            Some((_, engine)) => engine,
            None => self.load(choice)?,
        };
        if let Runner::Local(engine) = &mut engine {
            pollster::block_on(engine.set_adapter(adapter.as_ref(), self.observer))?;
        }
        // An engine that failed is dropped, so the next request loads and checks a new one.
        let answer = work(&mut engine)?;
        self.loaded.push_back((key, engine));
        Ok(answer)
    }

    fn adapter(&mut self) -> Result<Option<Arc<LoraAdapter>>> {
        if let (None, Some(files)) = (&self.adapter, &self.models.adapter) {
            self.adapter = Some(files.read_adapter()?.into());
        }
        Ok(self.adapter.clone())
    }

    fn load(&mut self, Choice { model, weights, .. }: Choice) -> Result<Runner> {
        if self.loaded.len() == LOADED_ENGINES {
            self.loaded.pop_front();
        }
        let Models { store, hosted, backend, numerics, cache, .. } = self.models;
        let options = Options { numerics: *numerics, cache: *cache, ..(*backend).into() };
        Ok(Runner::Local(
            store.engine(&hosted[model].local, weights, options, self.observer)?.into(),
        ))
    }
}
