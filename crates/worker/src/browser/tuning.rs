//! Tunes an adapter for the worker's model. Each request takes one step, so others can come between.

use std::sync::Arc;

use js_sys::Date;
use whosenorm_api::digest::sha256;
use whosenorm_api::progress::Observer;
use whosenorm_api::scoring::Query;
use whosenorm_api::{Error, Result};
use whosenorm_engine::Engine;
use whosenorm_lab::protocol::Tuning;
use whosenorm_model::LoraAdapter;
use whosenorm_rpc::server::Caller;
use whosenorm_tune::{Plan, Prepared, Settings, Tuner};

use super::adapters::{self, AdapterFiles};

const MILLISECONDS_BETWEEN_CHECKPOINTS: f64 = 10_000.0;

#[derive(Default)]
pub struct Tunings {
    /// With when it was last saved.
    running: Option<(Tuner, f64)>,
    /// The last one that was saved, for a browser that stores nothing.
    latest: Option<(String, AdapterFiles)>,
}

fn status(plan: &Plan, losses: &[f32]) -> Tuning {
    let key = sha256(serde_json::to_string(plan).expect("a plan is plain data"));
    Tuning { plan: key[..16].into(), losses: losses.into(), steps: plan.steps as u32 }
}

pub fn prepare(
    engine: &Engine,
    settings: &Settings,
    examples: &[Query],
    observer: &dyn Observer,
) -> Result<Prepared> {
    Prepared::new((engine.checkpoint(), engine.tokenizer()), settings, examples, observer)
}

impl Tunings {
    /// How far this plan has been taken, if at all. The page that began it may be gone.
    pub async fn find(&mut self, prepared: &Prepared) -> Result<Option<Tuning>> {
        if let Some((tuner, _)) = self.running.take_if(|(tuner, _)| *tuner.plan() == prepared.plan)
        {
            self.save(&tuner).await?;
            self.running = Some((tuner, Date::now()));
        }
        Ok(adapters::status(&status(&prepared.plan, &[]).plan).await)
    }

    /// Goes on from what is stored of the same plan.
    pub async fn start(&mut self, engine: &Engine, prepared: Prepared) -> Result<Tuning> {
        self.stop().await?;
        let stored = self.find(&prepared).await?;
        if let Some(finished) = stored.clone().filter(Tuning::is_done) {
            return Ok(finished);
        }
        let mut tuner = Tuner::load(engine.processor(), engine.checkpoint(), prepared, &()).await?;
        if let Some(stored) = stored
            && let Some(checkpoint) = adapters::checkpoint(&stored).await
        {
            tuner.restore(&checkpoint);
        }
        let tuning = status(tuner.plan(), tuner.losses());
        self.running = Some((tuner, Date::now()));
        if tuning.is_done() {
            self.stop().await?;
        }
        Ok(tuning)
    }

    pub async fn step(&mut self, plan: &str) -> Result<Tuning> {
        let running = self.running.take_if(|(tuner, _)| status(tuner.plan(), &[]).plan == plan);
        let (mut tuner, mut saved) =
            running.ok_or_else(|| Error::input("This tuning has been stopped."))?;
        tuner.step().await?;
        if tuner.is_done() || Date::now() - saved > MILLISECONDS_BETWEEN_CHECKPOINTS {
            self.save(&tuner).await?;
            saved = Date::now();
        }
        let tuning = status(tuner.plan(), tuner.losses());
        self.running = (!tuner.is_done()).then_some((tuner, saved));
        Ok(tuning)
    }

    /// Keeps the adapter as it is now.
    pub async fn stop(&mut self) -> Result<()> {
        match self.running.take() {
            Some((tuner, _)) => self.save(&tuner).await,
            None => Ok(()),
        }
    }

    async fn save(&mut self, tuner: &Tuner) -> Result<()> {
        let (tuning, files) = (status(tuner.plan(), tuner.losses()), tuner.adapter_files()?);
        let checkpoint = (!tuner.is_done()).then(|| tuner.checkpoint()).transpose()?;
        if let Err(error) = adapters::save(&tuning, &files, checkpoint.as_deref()).await {
            Caller::default().notice(&format!("The adapter will not outlast this page. {error}"));
        }
        self.latest = Some((tuning.adapter(), files));
        Ok(())
    }

    pub async fn files(&self, adapter: &str) -> Result<AdapterFiles> {
        match &self.latest {
            Some((name, files)) if name == adapter => Ok(files.clone()),
            _ => adapters::files(adapter)
                .await
                .ok_or_else(|| Error::input("This adapter is no longer stored. Tune it again.")),
        }
    }

    pub async fn adapter(&self, name: &str) -> Result<Arc<LoraAdapter>> {
        let [settings, weights] = self.files(name).await?;
        Ok(LoraAdapter::read("tuned in this browser", &settings, &weights)?.into())
    }
}
