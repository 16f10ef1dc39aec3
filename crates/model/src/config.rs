//! A model's shape and settings, as far as architectures have them in common.

use serde::Deserialize;
use serde_json::Value;
use whosenorm_api::limits::VOCABULARY;
use whosenorm_api::{Error, Result};

use crate::gguf_metadata::Section;

#[derive(Debug, Clone, PartialEq, Deserialize)]
pub struct Llama3Scaling {
    pub factor: f32,
    pub low_freq_factor: f32,
    pub high_freq_factor: f32,
    pub original_max_position_embeddings: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum RopeScaling {
    None,
    /// Every frequency is divided by this.
    Linear(f32),
    Llama3(Llama3Scaling),
    /// What each frequency is divided by. GGUF stores Llama 3's scaling this way.
    Divisors(Vec<f32>),
}

fn unscaled_frequency(base: f32, head_size: usize, pair: usize) -> f32 {
    1.0 / base.powf((2 * pair) as f32 / head_size as f32)
}

impl RopeScaling {
    /// What each rotary pair's frequency is divided by.
    pub(crate) fn divisors(&self, base: f32, head_size: usize) -> Vec<f32> {
        let divisor = |pair: usize| match self {
            Self::None => 1.0,
            Self::Linear(factor) => *factor,
            Self::Divisors(divisors) => divisors[pair],
            Self::Llama3(scaling) => {
                let turns = scaling.original_max_position_embeddings as f32
                    * unscaled_frequency(base, head_size, pair)
                    / std::f32::consts::TAU;
                let band = scaling.high_freq_factor - scaling.low_freq_factor;
                let kept = ((turns - scaling.low_freq_factor) / band).clamp(0.0, 1.0);
                1.0 / (kept + (1.0 - kept) / scaling.factor)
            }
        };
        (0..head_size / 2).map(divisor).collect()
    }

    pub(crate) fn frequencies(&self, base: f32, head_size: usize) -> Vec<f32> {
        let divisors = self.divisors(base, head_size).into_iter().enumerate();
        divisors
            .map(|(pair, divisor)| unscaled_frequency(base, head_size, pair) / divisor)
            .collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scales {
    pub embedding: f32,
    /// `None` is one over the square root of the head size.
    pub attention: Option<f32>,
    /// Multiplies what a block adds to the residual stream.
    pub residual: f32,
    pub logit_divisor: f32,
}

impl Scales {
    pub const NONE: Self =
        Self { embedding: 1.0, attention: None, residual: 1.0, logit_divisor: 1.0 };
}

/// The last of every `period` layers sees the whole text. The others see `size` tokens.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SlidingWindow {
    pub size: usize,
    pub period: usize,
    pub rope_base: f32,
}

impl SlidingWindow {
    pub(crate) fn covers(&self, layer: usize) -> bool {
        !(layer + 1).is_multiple_of(self.period)
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Config {
    pub layers: usize,
    pub hidden: usize,
    pub intermediate: usize,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub vocabulary: usize,
    pub context: usize,
    pub norm_epsilon: f32,
    pub rope_base: f32,
    pub rope_scaling: RopeScaling,
    pub scales: Scales,
    pub sliding: Option<SlidingWindow>,
    /// The embedding table is also the output head.
    pub tied: bool,
}

#[derive(Deserialize)]
struct HubConfig {
    num_hidden_layers: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    vocab_size: usize,
    max_position_embeddings: usize,
    rms_norm_eps: f32,
    rope_theta: Option<f32>,
    #[serde(default)]
    tie_word_embeddings: bool,
    #[serde(default)]
    use_sliding_window: bool,
    sliding_window: Option<usize>,
}

pub(crate) fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::input(format!("{what} is not supported. Choose another model, such as SmolLM2."))
}

pub(crate) fn float(value: &Value) -> Option<f32> {
    value.as_f64().map(|float| float as f32)
}

pub(crate) fn number(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}

/// Each size comes with its name, what it must be a multiple of, and the largest that it may be.
pub(crate) fn check_sizes(sizes: &[(&str, usize, usize, usize)]) -> Result<()> {
    for &(name, size, step, largest) in sizes {
        if size == 0 || size > largest || !size.is_multiple_of(step) {
            return Err(Error::input(format!(
                "the model's {name} is {size}. It must be a multiple of {step}, from {step} to {largest}."
            )));
        }
    }
    Ok(())
}

pub(crate) fn check_factors(factors: &[(&str, f32)]) -> Result<()> {
    for &(name, value) in factors {
        if !(value > 0.0 && value.is_finite()) {
            return Err(Error::input(format!(
                "the model's {name} is {value}. It must be above 0."
            )));
        }
    }
    Ok(())
}

impl Config {
    pub(crate) fn from_hub(json: &Value) -> Result<Self> {
        let hub = HubConfig::deserialize(json).map_err(Error::input)?;
        let rope = if json["rope_scaling"].is_null() {
            &json["rope_parameters"]
        } else {
            &json["rope_scaling"]
        };
        // A model with sliding layers has settings for each kind of layer.
        let rope = rope.get("full_attention").unwrap_or(rope);
        let rope_scaling = match rope["rope_type"].as_str().or(rope["type"].as_str()) {
            None | Some("default") => RopeScaling::None,
            Some("linear") => {
                RopeScaling::Linear(f32::deserialize(&rope["factor"]).map_err(Error::input)?)
            }
            Some("llama3") => {
                RopeScaling::Llama3(Llama3Scaling::deserialize(rope).map_err(Error::input)?)
            }
            Some(other) => return Err(unsupported(format!("RoPE scaling of the kind “{other}”"))),
        };
        // Within its window, sliding attention is plain attention.
        let window = hub.sliding_window.filter(|_| hub.use_sliding_window).unwrap_or(usize::MAX);
        Ok(Self {
            layers: hub.num_hidden_layers,
            hidden: hub.hidden_size,
            intermediate: hub.intermediate_size,
            heads: hub.num_attention_heads,
            kv_heads: hub.num_key_value_heads.unwrap_or(hub.num_attention_heads),
            head_size: hub.head_dim.unwrap_or(hub.hidden_size / hub.num_attention_heads.max(1)),
            vocabulary: hub.vocab_size,
            context: hub.max_position_embeddings.min(window),
            norm_epsilon: hub.rms_norm_eps,
            rope_base: float(&rope["rope_theta"]).or(hub.rope_theta).unwrap_or(10_000.0),
            rope_scaling,
            scales: Scales::NONE,
            sliding: None,
            tied: hub.tie_word_embeddings,
        })
    }

    pub(crate) fn from_gguf(settings: &Section, vocabulary: usize, tied: bool) -> Result<Self> {
        let rope_scaling = match settings.text("rope.scaling.type") {
            None | Some("none") => RopeScaling::None,
            Some("linear") => RopeScaling::Linear(settings.float("rope.scaling.factor")?),
            Some(other) => return Err(unsupported(format!("RoPE scaling of the kind “{other}”"))),
        };
        let (hidden, heads) =
            (settings.number("embedding_length")?, settings.number("attention.head_count")?);
        let head_size = settings.number("attention.key_length").unwrap_or(hidden / heads.max(1));
        if settings.number("rope.dimension_count").is_ok_and(|rotated| rotated != head_size) {
            return Err(unsupported("RoPE on only part of each head"));
        }
        Ok(Self {
            layers: settings.number("block_count")?,
            hidden,
            intermediate: settings.number("feed_forward_length")?,
            heads,
            kv_heads: settings.number("attention.head_count_kv").unwrap_or(heads),
            head_size,
            vocabulary,
            context: settings.number("context_length")?,
            norm_epsilon: settings.float("attention.layer_norm_rms_epsilon")?,
            rope_base: settings.float("rope.freq_base").unwrap_or(10_000.0),
            rope_scaling,
            scales: Scales::NONE,
            sliding: None,
            tied,
        })
    }

    /// Refuses shapes that the kernels do not handle.
    pub(crate) fn checked(self) -> Result<Self> {
        let sizes = [
            ("number of layers", self.layers, 1, 1 << 10),
            ("hidden size", self.hidden, 32, 1 << 16),
            ("intermediate size", self.intermediate, 32, 1 << 17),
            ("head size", self.head_size, 8, 256),
            ("number of key heads", self.kv_heads, 1, 256),
            ("number of heads", self.heads, self.kv_heads, 256),
            ("attention width", self.heads.saturating_mul(self.head_size), 32, 1 << 16),
            ("vocabulary size", self.vocabulary, 1, VOCABULARY.most as usize),
            ("context length", self.context, 1, usize::MAX),
            ("sliding window", self.sliding.map_or(1, |window| window.size), 1, 1 << 30),
            (
                "period of sliding layers",
                self.sliding.map_or(1, |window| window.period),
                1,
                1 << 11,
            ),
        ];
        check_sizes(&sizes)?;
        // Bad factors would give NaN scores, which would be reported as a device fault.
        let factors = [
            ("norm epsilon", self.norm_epsilon),
            ("RoPE base", self.rope_base),
            ("sliding RoPE base", self.sliding.map_or(1.0, |window| window.rope_base)),
            (
                "RoPE factor",
                if let RopeScaling::Linear(factor) = self.rope_scaling { factor } else { 1.0 },
            ),
            ("embedding scale", self.scales.embedding),
            ("attention scale", self.attention_scale()),
            ("residual scale", self.scales.residual),
            ("logit scale", self.scales.logit_divisor),
        ];
        check_factors(&factors)?;
        Ok(self)
    }

    pub fn check_vocabulary<'a>(&self, tokens: impl IntoIterator<Item = &'a u32>) -> Result<()> {
        match tokens.into_iter().find(|&&id| id as usize >= self.vocabulary) {
            Some(id) => Err(Error::input(format!(
                "The tokenizer gives the token {id}, which the model's weights lack."
            ))),
            None => Ok(()),
        }
    }

    pub fn query_width(&self) -> usize {
        self.heads * self.head_size
    }

    pub fn key_width(&self) -> usize {
        self.kv_heads * self.head_size
    }

    pub fn attention_scale(&self) -> f32 {
        self.scales.attention.unwrap_or(1.0 / (self.head_size as f32).sqrt())
    }
}
