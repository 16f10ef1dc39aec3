//! candle-transformers' own model code in float32, as a check that shares no kernel with ours.

mod models;

use std::cell::RefCell;
use std::collections::HashMap;

use candle_core::{D, DType, Device};
use candle_nn::VarBuilder;
use futures::future::{LocalBoxFuture, ready};
use models::{State, build};
use whosenorm_api::origin::{self, BackendKind};
use whosenorm_api::{Error, Result};
use whosenorm_model::{Checkpoint, LoraAdapter, LoraWeights, RopeScaling, Tensor};

use crate::backend::{Backend, MAX_TOKENS};
use crate::forest::{BatchLimits, Forest};

/// CUDA or Metal where that Cargo feature is on and a device is there, else the CPU.
pub fn best_device() -> Result<Device> {
    let found = match Device::cuda_if_available(0) {
        Ok(Device::Cpu) => Device::metal_if_available(0),
        found => found,
    };
    found.map_err(Error::device)
}

pub fn describe(device: &Device) -> origin::Device {
    let name = match device {
        Device::Cpu => crate::cpu::processor_name(),
        Device::Cuda(_) => "CUDA device 0".into(),
        Device::Metal(_) => "Metal device 0".into(),
    };
    origin::Device {
        numerics: Default::default(),
        backend: BackendKind::Reference,
        name: format!("{name}, candle"),
        hardware_gpu: !device.is_cpu(),
    }
}

pub(crate) struct Session {
    checkpoint: Checkpoint,
    unread: RefCell<State>,
    device: Device,
}

impl Session {
    pub fn load(
        device: &Device,
        checkpoint: &Checkpoint,
        loaded: &mut dyn FnMut(&Tensor),
    ) -> Result<Self> {
        let (config, name) = (&checkpoint.config, checkpoint.architecture.name);
        let has_usual_heads = match name {
            "qwen3" => true,
            // candle's cache takes only contiguous values, which Gemma's are only with one head.
            "gemma3" => config.kv_heads == 1,
            _ => config.query_width() == config.hidden,
        };
        let has_usual_rope = match config.rope_scaling {
            RopeScaling::None => true,
            RopeScaling::Llama3(_) => name == "llama",
            RopeScaling::Linear(_) | RopeScaling::Divisors(_) => false,
        };
        let has_usual_head = config.tied || !["granite", "gemma3"].contains(&name);
        if !(has_usual_heads && has_usual_rope && has_usual_head) {
            return Err(Error::input(
                "The reference backend cannot take this file's RoPE scaling, attention heads or output head. Use the \
                 model's safetensors files, or the cpu backend.",
            ));
        }
        let unread = expand(device, checkpoint, None, loaded)?.into();
        Ok(Self { checkpoint: checkpoint.clone(), unread, device: device.clone() })
    }

    /// Reads each context afresh, and only an option's own tokens from a saved state.
    fn logprobs(&self, forest: &Forest) -> candle_core::Result<Vec<f32>> {
        let mut slots: Vec<(u32, u32)> = forest.scored_rows.iter().copied().zip(0..).collect();
        slots.sort_unstable();
        let mut logprobs = vec![f32::NAN; forest.targets.len()];
        let mut ancestors: Vec<(u32, State)> = Vec::new();
        for (row, slot) in slots {
            ancestors.retain(|(above, _)| row < forest.ends[*above as usize]);
            let path = forest.path_to(row);
            let (mut state, read) = match ancestors.last() {
                // Copies of candle's Gemma share their cache's memory, so it reads each text whole.
                Some((above, state))
                    if *above == forest.parents[row as usize]
                        && !matches!(state, State::Gemma3(_)) =>
                {
                    (state.clone(), path.len() - 1)
                }
                _ => (self.unread.borrow().clone(), 0),
            };
            let input = candle_core::Tensor::new(&path[read..], &self.device)?.unsqueeze(0)?;
            let logits = state.forward(&input, read);
            let all: Vec<f32> =
                candle_nn::ops::log_softmax(&logits?.flatten_all()?, D::Minus1)?.to_vec1()?;
            for (target, logprob) in
                forest.targets.iter().zip(&mut logprobs).filter(|(target, _)| target.slot == slot)
            {
                *logprob = all[target.token as usize];
            }
            ancestors.push((row, state));
        }
        Ok(logprobs)
    }
}

impl Backend for Session {
    fn limits(&self) -> BatchLimits {
        BatchLimits { preferred: 512, most: MAX_TOKENS }
    }

    fn evaluate<'a>(&'a self, forest: &'a Forest) -> LocalBoxFuture<'a, Result<Vec<f32>>> {
        let forest = forest.with_listed_targets(self.checkpoint.config.vocabulary);
        Box::pin(ready(self.logprobs(&forest).map_err(Error::internal)))
    }

    /// Unlike the other backends, this one must dequantize the weights again.
    fn set_adapter<'a>(
        &'a self,
        adapter: Option<&'a LoraAdapter>,
    ) -> LocalBoxFuture<'a, Result<()>> {
        let expanded = expand(&self.device, &self.checkpoint, adapter, &mut |_| {});
        Box::pin(ready(expanded.map(|state| drop(self.unread.replace(state)))))
    }
}

/// The model on float copies of the weights, named as candle names them.
fn expand(
    device: &Device,
    checkpoint: &Checkpoint,
    adapter: Option<&LoraAdapter>,
    loaded: &mut dyn FnMut(&Tensor),
) -> Result<State> {
    let mut floats: HashMap<String, candle_core::Tensor> = HashMap::new();
    for tensor in &checkpoint.network.tensors {
        let stored = tensor.to_candle(&tensor.read_all()?, device)?;
        let name = tensor.names.alias.as_ref().map_or(&tensor.names.hub, |alias| &alias.name);
        let expanded = || {
            let mut weights = stored.dequantize(device)?;
            if let Some(lora) = adapter.and_then(|adapter| adapter.weights_for(&tensor.names)) {
                weights = merged(&weights, &lora)?;
            }
            if tensor.names.is_norm() {
                weights = stored_norm(checkpoint, name, weights)?;
            }
            match floats.get(name) {
                Some(earlier_parts) => candle_core::Tensor::cat(&[earlier_parts, &weights], 0),
                None => Ok(weights),
            }
        };
        let weights = expanded().map_err(Error::internal)?;
        floats.insert(name.clone(), weights);
        if tensor.is_matrix() {
            loaded(tensor);
        }
    }
    build(checkpoint, VarBuilder::from_tensors(floats, DType::F32, device)).map_err(Error::internal)
}

/// A norm's weights as safetensors files have them. candle's Gemma scales attention by the head size
/// alone, so the rest of the model's scale goes into the norm of the queries.
fn stored_norm(
    checkpoint: &Checkpoint,
    name: &str,
    weights: candle_core::Tensor,
) -> candle_core::Result<candle_core::Tensor> {
    let (architecture, config) = (checkpoint.architecture, &checkpoint.config);
    let is_scaled = architecture.name == "gemma3" && name.ends_with("q_norm.weight");
    let scale =
        if is_scaled { config.attention_scale() * (config.head_size as f32).sqrt() } else { 1.0 };
    weights.affine(scale.into(), (-architecture.norm_offset).into())
}

/// candle's models have no LoRA support, so the adapter is merged into their float weights. That
/// also checks the other backends by a different computation.
fn merged(
    weights: &candle_core::Tensor,
    LoraWeights { rank, a, b }: &LoraWeights,
) -> candle_core::Result<candle_core::Tensor> {
    let a = candle_core::Tensor::from_slice(a, (*rank, ()), weights.device())?;
    let b = candle_core::Tensor::from_slice(b, ((), *rank), weights.device())?;
    weights + b.matmul(&a)?
}
