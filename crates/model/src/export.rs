//! Writes a checkpoint as a GGUF file that llama.cpp reads too, unless it has a vision encoder,
//! which llama.cpp wants in a second file.

use std::io::{Seek, Write};

use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_api::{Error, Result};

use crate::checkpoint::Checkpoint;
use crate::config::{RopeScaling, Scales};
use crate::gguf::{ROPE_DIVISORS, SOURCE_KEY, WEIGHTS_KEY};
use crate::tensor::{Tensor, interleaved_row};
use crate::vision::{GGUF_SECTION, VisionConfig};

impl Checkpoint {
    pub fn write_gguf(&self, out: &mut (impl Write + Seek), observer: &dyn Observer) -> Result<()> {
        let (matrices, vectors): (Vec<_>, Vec<_>) =
            self.tensors().partition(|tensor| tensor.is_matrix());
        let mut progress = Progress { stage: Stage::Quantize, done: 0, total: self.bytes() };
        let mut tensors = Vec::new();
        for matrix in matrices {
            tensors.push((
                matrix.names.gguf.as_str(),
                matrix.to_candle(&self.gguf_bytes(matrix)?, &candle_core::Device::Cpu)?,
            ));
            progress.done += matrix.bytes();
            observer.progress(progress);
        }
        for vector in vectors {
            tensors.push((vector.names.gguf.as_str(), float_vector(&vector.read_floats()?)?));
        }
        if let scaling @ (RopeScaling::Llama3(_) | RopeScaling::Divisors(_)) =
            &self.config.rope_scaling
        {
            let divisors = scaling.divisors(self.config.rope_base, self.config.head_size);
            tensors.push((ROPE_DIVISORS, float_vector(&divisors)?));
        }
        let metadata = self.gguf_metadata()?;
        let metadata: Vec<_> = metadata.iter().map(|(key, value)| (key.as_str(), value)).collect();
        let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (*name, tensor)).collect();
        gguf_file::write(out, &metadata, &tensors).map_err(Error::storage)?;
        out.flush().map_err(Error::storage)
    }

    fn gguf_bytes(&self, matrix: &Tensor) -> Result<Vec<u8>> {
        let bytes = matrix.read_all()?;
        if !(self.architecture.interleaves_rope && matrix.names.is_rotated()) {
            return Ok(bytes);
        }
        let width = matrix.row_bytes();
        let mut interleaved = vec![0; bytes.len()];
        for (row, values) in bytes.chunks(width).enumerate() {
            interleaved[interleaved_row(row, self.config.head_size) * width..][..width]
                .copy_from_slice(values);
        }
        Ok(interleaved)
    }

    fn gguf_metadata(&self) -> Result<Vec<(String, Value)>> {
        let config = &self.config;
        let architecture = self.architecture.name;
        let mut shape = vec![
            ("block_count", number(config.layers)),
            ("context_length", number(config.context)),
            ("embedding_length", number(config.hidden)),
            ("feed_forward_length", number(config.intermediate)),
            ("attention.head_count", number(config.heads)),
            ("attention.head_count_kv", number(config.kv_heads)),
            ("attention.key_length", number(config.head_size)),
            ("attention.value_length", number(config.head_size)),
            ("attention.layer_norm_rms_epsilon", Value::F32(config.norm_epsilon)),
            ("rope.freq_base", Value::F32(config.rope_base)),
        ];
        if let RopeScaling::Linear(factor) = config.rope_scaling {
            shape.push(("rope.scaling.type", Value::String("linear".into())));
            shape.push(("rope.scaling.factor", Value::F32(factor)));
        }
        if config.scales != Scales::NONE {
            shape.push(("embedding_scale", Value::F32(config.scales.embedding)));
            shape.push(("attention.scale", Value::F32(config.attention_scale())));
            shape.push(("residual_scale", Value::F32(config.scales.residual)));
            shape.push(("logit_scale", Value::F32(config.scales.logit_divisor)));
        }
        if let Some(window) = config.sliding {
            shape.push(("attention.sliding_window", number(window.size)));
            shape.push(("attention.sliding_window_pattern", number(window.period)));
            shape.push(("rope.freq_base_swa", Value::F32(window.rope_base)));
        }
        let general = [
            ("general.architecture", Value::String(architecture.into())),
            ("general.name", Value::String(self.name.clone())),
            ("general.quantization_version", Value::U32(2)),
            (SOURCE_KEY, Value::String(self.source_sha256.clone())),
            (WEIGHTS_KEY, Value::String(self.network.weights_label())),
        ];
        let named = general.into_iter().chain(self.tokenizer.gguf_metadata(config.vocabulary)?);
        let shape = shape.into_iter().map(|(key, value)| (format!("{architecture}.{key}"), value));
        let encoder = self.vision.iter().flat_map(|vision| vision_metadata(&vision.config));
        let encoder = encoder.map(|(key, value)| (format!("{GGUF_SECTION}.{key}"), value));
        Ok(named.map(|(key, value)| (key.to_owned(), value)).chain(shape).chain(encoder).collect())
    }
}

fn vision_metadata(config: &VisionConfig) -> [(&'static str, Value); 8] {
    [
        ("block_count", number(config.layers)),
        ("embedding_length", number(config.hidden)),
        ("feed_forward_length", number(config.intermediate)),
        ("attention.head_count", number(config.heads)),
        ("image_size", number(config.side)),
        ("patch_size", number(config.patch)),
        ("attention.layer_norm_epsilon", Value::F32(config.norm_epsilon)),
        ("projector.scale_factor", number(config.shuffle)),
    ]
}

fn number(value: usize) -> Value {
    Value::U32(value.try_into().unwrap_or(u32::MAX))
}

fn float_vector(values: &[f32]) -> Result<QTensor> {
    candle_core::Tensor::new(values, &candle_core::Device::Cpu)
        .and_then(|tensor| QTensor::quantize(&tensor, GgmlDType::F32))
        .map_err(Error::internal)
}
