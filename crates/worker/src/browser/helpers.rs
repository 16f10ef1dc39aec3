//! More workers, each with a share of the model's layers. Threads that share memory would need
//! headers that static hosts cannot send.

use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};
use whosenorm_api::origin::Weights;
use whosenorm_api::progress::Observer;
use whosenorm_api::{Error, Result};
use whosenorm_engine::pipeline::{Helper, Helpers, PassOutput, PipelineStage, Share, StageRequest};
use whosenorm_rpc::server::{Call, Caller, Reply, scope};
use whosenorm_rpc::{Client, Request};

use super::js::get;
use super::model_files::Files;

const MOST_THREADS: usize = 8;
/// What a thread needs beside its share of the weights.
const OVERHEAD_BYTES: f64 = 40e6;
/// For browsers that do not tell their memory. Phones have been seen to close a tab past 500 MB.
const CAUTIOUS_BYTES: f64 = 400e6;

whosenorm_rpc::replies! {
    LoadShare => (),
    AskStage => PassOutput,
}

/// The names are those of the message's files.
#[derive(Serialize, Deserialize)]
struct LoadShare(Vec<String>, Weights, Share);

#[derive(Serialize, Deserialize)]
struct AskStage(StageRequest);

/// The helper's side. `None` for a request that is not for a helper.
pub async fn answer(
    held: &mut Option<(PipelineStage, Files)>,
    call: &Call,
) -> Option<Result<Reply>> {
    Some(match (&*call.name, &*held) {
        (LoadShare::NAME, _) => {
            let load = async |LoadShare(names, weights, share)| {
                let files = Files::in_helper(names, &call.files);
                let _open = files.keep_open().await;
                let checkpoint = files.open("", weights, &())?;
                *held = Some((PipelineStage::load(&checkpoint, share, &Caller::default())?, files));
                Ok(())
            };
            call.answer(load).await
        }
        (AskStage::NAME, Some((stage, files))) => {
            let ask = async |AskStage(request)| {
                let reads_weights = matches!(request, StageRequest::Encode(_));
                let _open = if reads_weights { files.keep_open().await } else { Vec::new() };
                stage.answer(request).await
            };
            call.answer(ask).await
        }
        _ => return None,
    })
}

pub struct Team {
    pub files: Files,
    pub weights: Weights,
    pub threads: usize,
}

/// One for each core, as far as a quarter of the device's memory goes. Two of them hold the
/// output head, which adds up to 30%.
pub fn affordable_threads(weight_bytes: u64) -> usize {
    let navigator = scope().navigator();
    let memory = get(&navigator, "deviceMemory").as_f64();
    let budget = memory.map_or(CAUTIOUS_BYTES, |gigabytes| gigabytes * 1e9 / 4.0);
    let fitting = ((budget - 1.3 * weight_bytes as f64) / OVERHEAD_BYTES) as usize;
    fitting.min(navigator.hardware_concurrency() as usize).min(MOST_THREADS)
}

impl Helpers for Team {
    fn threads(&self) -> usize {
        self.threads
    }

    fn start(&self) -> LocalBoxFuture<'_, Result<Box<dyn Helper>>> {
        Box::pin(async {
            let worker = Client::start(&scope().location().href()).await;
            let worker =
                worker.map_err(|_| Error::network("The browser could not run more threads."))?;
            let (files, weights) = (self.files.clone(), self.weights);
            Ok(Box::new(HelperWorker { worker, files, weights }) as Box<dyn Helper>)
        })
    }
}

struct HelperWorker {
    worker: Client,
    files: Files,
    weights: Weights,
}

impl Helper for HelperWorker {
    fn load(&self, share: Share) -> LocalBoxFuture<'_, Result<()>> {
        Box::pin(async move {
            let observer: &dyn Observer =
                if share.layers[0].start == 0 { &Caller::default() } else { &() };
            let (names, files) = self.files.for_helper();
            self.worker.call(&LoadShare(names, self.weights, share), &files, observer).await
        })
    }

    fn ask(&self, request: StageRequest) -> LocalBoxFuture<'_, Result<PassOutput>> {
        Box::pin(async { self.worker.ask(&AskStage(request)).await })
    }
}
