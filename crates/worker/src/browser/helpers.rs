//! More workers, each with its own copy of the weights. Threads that share memory would need
//! headers that static hosts cannot send.

use futures::future::{LocalBoxFuture, try_join_all};
use serde::{Deserialize, Serialize};
use whosenorm_api::origin::Weights;
use whosenorm_api::progress::Observer;
use whosenorm_api::speed::StepTimes;
use whosenorm_api::{Error, Result};
use whosenorm_engine::forest::{BatchLimits, Forest};
use whosenorm_engine::{
    Backend, CPU_LIMITS, DecodeStep, EncodeStep, Helpers, Prediction, Processor,
};
use whosenorm_model::LoraAdapter;
use whosenorm_rpc::server::{Call, Caller, Reply, scope};
use whosenorm_rpc::{Client, Request};

use super::js::get;
use super::model_files::Files;

const MOST_THREADS: usize = 8;
/// What a thread needs beside the weights.
const OVERHEAD_BYTES: f64 = 40e6;
/// For browsers that do not tell their memory. Phones have been seen to close a tab past 500 MB.
const CAUTIOUS_BYTES: f64 = 400e6;

whosenorm_rpc::replies! {
    LoadWeights => (),
    SetAdapter => (),
    Evaluate => Floats,
    Encode => Floats,
    Profile => StepTimes,
    Decode => Vec<Vec<Prediction>>,
}

/// The names are those of the message's blobs.
#[derive(Serialize, Deserialize)]
struct LoadWeights(Vec<String>, Weights);

#[derive(Serialize, Deserialize)]
struct SetAdapter(Option<LoraAdapter>);

#[derive(Serialize, Deserialize)]
struct Evaluate(Forest);

#[derive(Serialize, Deserialize)]
struct Encode(EncodeStep);

#[derive(Serialize, Deserialize)]
struct Floats(#[serde(with = "whosenorm_api::packed")] Vec<f32>);

#[derive(Serialize, Deserialize)]
struct Profile(Forest);

#[derive(Serialize, Deserialize)]
struct Decode(DecodeStep);

/// The helper's side.
#[derive(Default)]
pub struct Helper(Option<Box<dyn Backend>>);

impl Helper {
    /// `None` for a request that is not for a helper.
    pub async fn answer(&mut self, call: &Call) -> Option<Result<Reply>> {
        Some(match (&*call.name, &self.0) {
            (LoadWeights::NAME, _) => {
                let load = async |LoadWeights(names, weights)| {
                    let checkpoint =
                        Files::already_checked(names, call.files.clone()).open("", weights, &())?;
                    self.0 = Some(Processor::Cpu.load(&checkpoint, &Caller::default()).await?);
                    Ok(())
                };
                call.answer(load).await
            }
            (SetAdapter::NAME, Some(backend)) => {
                call.answer(async |SetAdapter(adapter)| backend.set_adapter(adapter.as_ref()).await)
                    .await
            }
            (Evaluate::NAME, Some(backend)) => {
                call.answer(async |Evaluate(forest)| backend.evaluate(&forest).await.map(Floats))
                    .await
            }
            (Encode::NAME, Some(backend)) => {
                call.answer(async |Encode(step)| backend.encode(&step).await.map(Floats)).await
            }
            (Profile::NAME, Some(backend)) => {
                call.answer(async |Profile(forest)| backend.profile(&forest).await).await
            }
            (Decode::NAME, Some(backend)) => {
                call.answer(async |Decode(step)| backend.next_tokens(&step).await).await
            }
            _ => return None,
        })
    }
}

pub struct Team {
    pub files: Files,
    pub weights: Weights,
    pub threads: usize,
}

/// One for each core, as far as a quarter of the device's memory goes.
pub fn affordable_threads(weight_bytes: u64) -> usize {
    let navigator = scope().navigator();
    let memory = get(&navigator, "deviceMemory").as_f64();
    let budget = memory.map_or(CAUTIOUS_BYTES, |gigabytes| gigabytes * 1e9 / 4.0);
    let fitting = (budget / (weight_bytes as f64 + OVERHEAD_BYTES)) as usize;
    fitting.min(navigator.hardware_concurrency() as usize).min(MOST_THREADS)
}

impl Helpers for Team {
    fn start(&self) -> LocalBoxFuture<'_, Result<Vec<Box<dyn Backend>>>> {
        let start = async |number| {
            let helper = Client::start(&scope().location().href()).await;
            let helper =
                helper.map_err(|_| Error::network("The browser could not run more threads."))?;
            let observer: &dyn Observer = if number == 0 { &Caller::default() } else { &() };
            helper
                .call(&LoadWeights(self.files.names(), self.weights), &self.files.blobs(), observer)
                .await?;
            Ok(Box::new(RemoteBackend(helper)) as Box<dyn Backend>)
        };
        Box::pin(try_join_all((0..if self.threads > 1 { self.threads } else { 0 }).map(start)))
    }
}

/// A helper, as the model's worker sees it.
struct RemoteBackend(Client);

impl Backend for RemoteBackend {
    fn limits(&self) -> BatchLimits {
        CPU_LIMITS
    }

    fn evaluate<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        Box::pin(async { Ok(self.0.ask(&Evaluate(forest.clone())).await?.0) })
    }

    fn set_adapter<'a>(
        &'a self,
        adapter: Option<&'a LoraAdapter>,
    ) -> LocalBoxFuture<'a, Result<()>> {
        Box::pin(async move { self.0.ask(&SetAdapter(adapter.cloned())).await })
    }

    fn encode<'a>(&'a self, step: &'a EncodeStep) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        Box::pin(async { Ok(self.0.ask(&Encode(step.clone())).await?.0) })
    }

    fn next_tokens<'a>(
        &'a self,
        step: &'a DecodeStep,
    ) -> LocalBoxFuture<'a, Result<Vec<Vec<Prediction>>>> {
        Box::pin(async { self.0.ask(&Decode(step.clone())).await })
    }

    fn profile<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<StepTimes>> {
        Box::pin(async { self.0.ask(&Profile(forest.clone())).await })
    }
}
