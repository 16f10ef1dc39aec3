//! Models with seeded weights, for the known-answer check, for benchmarks and for tests.

use std::collections::BTreeMap;
use std::rc::Rc;

use half::{bf16, f16};
use whosenorm_api::Result;
use whosenorm_api::digest::sha256;
use whosenorm_api::origin::{AdapterInfo, Weights};

use crate::adapter::{LoraAdapter, LoraWeights};
use crate::architectures::Architecture;
use crate::checkpoint::Checkpoint;
use crate::config::{Config, RopeScaling, Scales};
use crate::format::Format;
use crate::graph::{Graph, TensorSpec};
use crate::network::Network;
use crate::tensor::{Stored, Tensor};
use crate::tokenizer::TokenizerSpec;
use crate::vision::{Pixels, Vision, VisionConfig};

const PICTURE_SIDE: usize = 48;

/// The order in which a layer's tensors get their random values. Shipped answers and stored samples
/// depend on it.
const DRAW_ORDER: [&str; 12] = [
    "attn_q",
    "attn_q_norm",
    "attn_k",
    "attn_k_norm",
    "attn_v",
    "attn_norm",
    "attn_output",
    "ffn_norm",
    "ffn_gate",
    "ffn_up",
    "ffn_down",
    "post_attention_norm",
];

/// Each architecture's shape exercises what is special about it.
pub fn config(architecture: &Architecture) -> Config {
    let mut config = Config {
        layers: 2,
        hidden: 256,
        intermediate: 512,
        heads: 4,
        kv_heads: 2,
        head_size: 64,
        vocabulary: 259,
        context: 512,
        norm_epsilon: 1e-5,
        rope_base: 10_000.0,
        rope_scaling: RopeScaling::None,
        scales: Scales::NONE,
        sliding: None,
        tied: true,
    };
    (architecture.shape_seeded)(&mut config);
    config
}

pub fn tiny(architecture: &'static Architecture, format: Format) -> Checkpoint {
    checkpoint(architecture, config(architecture), format, 1.0)
}

/// As large as SmolLM2-135M, for timing a device without a download.
pub fn like_smollm2(weights: Weights) -> Result<Checkpoint> {
    let llama = Architecture::named("llama")?;
    let shape = Config {
        layers: 30,
        hidden: 576,
        intermediate: 1536,
        heads: 9,
        kv_heads: 3,
        vocabulary: 49_152,
        context: 8192,
        ..config(llama)
    };
    let format = match weights {
        Weights::Full => Format::Bf16,
        Weights::Q8_0 => Format::Q8_0,
        Weights::Q4_0 => Format::Q4_0,
    };
    let name = "Seeded weights in the shape of SmolLM2-135M".into();
    Ok(Checkpoint { name, ..checkpoint(llama, shape, format, 0.5) })
}

/// `magnitude` scales every matrix, to drive activations far from their usual range.
pub fn checkpoint(
    architecture: &'static Architecture,
    config: Config,
    format: Format,
    magnitude: f32,
) -> Checkpoint {
    Checkpoint {
        name: format!("seeded-{}-{}", architecture.name, format.name()),
        source_sha256: sha256(format!("{} {config:?} {format:?} {magnitude}", architecture.name)),
        network: network(architecture.graph(&config), format, magnitude),
        architecture,
        config,
        vision: None,
        tokenizer: TokenizerSpec::bytes_only(),
    }
}

/// Gives a seeded model a vision encoder, which makes four tokens of [`picture`].
pub fn with_vision(checkpoint: Checkpoint) -> Checkpoint {
    let config = VisionConfig {
        layers: 2,
        hidden: 128,
        intermediate: 256,
        heads: 2,
        side: PICTURE_SIDE,
        patch: 8,
        norm_epsilon: 1e-6,
        shuffle: 3,
    };
    let network = network(config.graph(checkpoint.config.hidden), Format::F32, 1.0);
    Checkpoint { vision: Some(Vision { config, network }), ..checkpoint }
}

pub fn picture() -> Pixels {
    Pixels::from_fn(PICTURE_SIDE, |x, y| [x * 5, y * 5, x * y].map(|level| level as u8))
}

fn network(graph: Graph, format: Format, magnitude: f32) -> Network {
    let mut random = Random(1);
    let mut specs: Vec<_> = graph.tensors.iter().enumerate().collect();
    specs.sort_by_key(|(_, spec)| draw_order(&spec.names.gguf));
    let draw = |(id, TensorSpec { names, shape }): (usize, &TensorSpec)| {
        let count: usize = shape.iter().product();
        let (format, bytes) = match shape[..] {
            [_] => (
                Format::F32,
                (0..count).flat_map(|_| (1.0 + random.centred()).to_le_bytes()).collect(),
            ),
            _ => (format, random.blocks(format, count, magnitude)),
        };
        let stored = Stored { source: Rc::new(bytes), offset: 0, format, shape: shape.clone() };
        (id, Tensor::new(names.clone(), stored, shape).expect("it was made to measure"))
    };
    let tensors: BTreeMap<usize, Tensor> = specs.into_iter().map(draw).collect();
    Network { graph, tensors: tensors.into_values().collect() }
}

/// Layer by layer, and then the tensors outside the layers.
fn draw_order(name: &str) -> (usize, usize) {
    match name.split('.').collect::<Vec<_>>()[..] {
        ["blk", layer, part, _] => {
            let rank = DRAW_ORDER.iter().position(|known| *known == part);
            (layer.parse().unwrap_or_default(), rank.unwrap_or(DRAW_ORDER.len()))
        }
        _ => (usize::MAX, 0),
    }
}

/// An adapter for the model, whose matrices have several ranks, and which leaves some out.
pub fn adapter(checkpoint: &Checkpoint) -> LoraAdapter {
    let mut random = Random(2);
    let mut values = |count| (0..count).map(|_| random.centred() * 0.2).collect();
    let in_layers = checkpoint.network.matrices().filter(|matrix| matrix.names.is_in_layer());
    let ranked = in_layers.zip([8, 0, 3, 20, 5].into_iter().cycle()).filter(|(_, rank)| *rank > 0);
    let matrices = ranked.map(|(matrix, rank)| {
        let (a, b) = (values(rank * matrix.columns), values(rank * matrix.rows));
        (matrix.names.hub.clone(), LoraWeights { rank, a, b })
    });
    let info = AdapterInfo {
        name: "seeded".into(),
        sha256: sha256(format!("{}-adapted", checkpoint.name)),
    };
    LoraAdapter { info, matrices: matrices.collect(), base_sha256: None }
}

/// Implemented here because the shipped answers depend on this exact sequence, which must never
/// change.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u32 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 40) as u32
    }

    /// From -0.5 to 0.5.
    fn centred(&mut self) -> f32 {
        self.next() as f32 / (1 << 24) as f32 - 0.5
    }

    /// Random bits in every field but the scales, which keep weights near ±0.1.
    fn blocks(&mut self, format: Format, values: usize, magnitude: f32) -> Vec<u8> {
        let mut bytes = vec![0; format.row_bytes(values)];
        for block in bytes.chunks_mut(format.block_bytes()) {
            let draw = self.centred();
            let weight = draw * 0.2 * magnitude;
            let mut scaled = |block: &mut [u8], scales: &[(usize, f32)]| {
                block.fill_with(|| self.next() as u8);
                for &(at, scale) in scales {
                    block[at..at + 2].copy_from_slice(
                        &f16::from_f32(scale * (1.0 + draw) * magnitude).to_le_bytes(),
                    );
                }
            };
            match format {
                Format::F32 => block.copy_from_slice(&weight.to_le_bytes()),
                Format::F16 => block.copy_from_slice(&f16::from_f32(weight).to_le_bytes()),
                Format::Bf16 => block.copy_from_slice(&bf16::from_f32(weight).to_le_bytes()),
                Format::Q8_0 => scaled(block, &[(0, 8e-4)]),
                Format::Q4_0 => scaled(block, &[(0, 1.2e-2)]),
                Format::Q4_1 => scaled(block, &[(0, 1.2e-2), (2, -9e-2)]),
                Format::Q5_0 => scaled(block, &[(0, 6e-3)]),
                Format::Q5_1 => scaled(block, &[(0, 6e-3), (2, -9.3e-2)]),
                Format::Q4K => scaled(block, &[(0, 2e-4), (2, 1.5e-3)]),
                Format::Q5K => scaled(block, &[(0, 1e-4), (2, 1.5e-3)]),
                Format::Q6K => scaled(block, &[(208, 4e-5)]),
            }
        }
        bytes
    }
}
