//! A helper's side of the pipeline.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use whosenorm_api::Result;
use whosenorm_api::origin::Numerics;
use whosenorm_api::progress::Observer;
use whosenorm_model::{Checkpoint, LoraAdapter, Network};

use super::micro_batch::Plan;
use crate::backend::{Backend, EncodeStep, no_encoder};
use crate::cpu::Session;
use crate::processor::load_progress;
use crate::program::{Part, PassOutput};

/// The layers that a stage holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Share {
    pub layers: Vec<Range<usize>>,
    pub has_head: bool,
    pub numerics: Numerics,
}

#[derive(Serialize, Deserialize)]
pub enum StageRequest {
    Run {
        plan: Box<Plan>,
        part: Part,
        #[serde(with = "whosenorm_api::packed")]
        residual: Vec<f32>,
    },
    Encode(EncodeStep),
    SetAdapter(Option<LoraAdapter>),
}

pub struct PipelineStage {
    session: Session,
    /// Every stage runs every layer of a vision encoder, so it loads each only for that moment.
    encoder: Option<Network>,
    numerics: Numerics,
}

impl PipelineStage {
    /// `observer` hears of this share as if it were the whole model, since all load at once.
    pub fn load(checkpoint: &Checkpoint, share: Share, observer: &dyn Observer) -> Result<Self> {
        let (Share { layers, has_head, numerics }, network) = (share, &checkpoint.network);
        let graph = &network.graph;
        let ranges = layers.into_iter().map(|layers| graph.ops_of(layers));
        let ranges = ranges.chain(has_head.then(|| graph.head_ops()));
        let ops: Vec<_> = ranges.flat_map(|ops| &graph.ops[ops]).collect();
        let held = network.tensors_of(&ops).map(|(_, tensor)| tensor);
        let bytes = held.filter(|tensor| tensor.is_matrix()).map(|matrix| matrix.bytes()).sum();
        let mut loaded = load_progress(bytes, checkpoint.bytes(), observer);
        let session = Session::load_ops(network, &ops, numerics, &mut loaded)?;
        let encoder = checkpoint.vision.as_ref().map(|vision| vision.network.clone());
        Ok(Self { session, encoder, numerics })
    }

    pub async fn answer(&self, request: StageRequest) -> Result<PassOutput> {
        let results = match (request, &self.encoder) {
            (StageRequest::Run { plan, part, residual }, _) => {
                return Ok(self.session.run_part(&plan.batch(), &part, &residual));
            }
            (StageRequest::Encode(step), Some(encoder)) => {
                let ops = Vec::from_iter(
                    &encoder.graph.ops[encoder.graph.layers[step.layer].ops.clone()],
                );
                Session::load_ops(encoder, &ops, self.numerics, &mut |_| {})?.run_layer(&step)
            }
            (StageRequest::Encode(_), None) => no_encoder().await?,
            (StageRequest::SetAdapter(adapter), _) => {
                self.session.set_adapter(adapter.as_ref()).await.map(|()| Vec::new())?
            }
        };
        Ok(PassOutput { results, ..PassOutput::default() })
    }
}
