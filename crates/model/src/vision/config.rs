//! A vision encoder's shape, as `config.json` and our GGUF files state it.

use serde::Deserialize;
use serde_json::Value;
use whosenorm_api::{Error, Result};

use crate::config::{check_factors, check_sizes, number, unsupported};
use crate::gguf_metadata::Section;

pub const MODEL_TYPE: &str = "idefics3";
pub const GGUF_SECTION: &str = "clip.vision";
const ACTIVATION: &str = "gelu_pytorch_tanh";
const MOST_PATCHES_ON_A_SIDE: usize = 64;

/// A `config.json` may leave out what equals transformers' default.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default)]
pub struct VisionConfig {
    #[serde(rename = "num_hidden_layers")]
    pub layers: usize,
    #[serde(rename = "hidden_size")]
    pub hidden: usize,
    #[serde(rename = "intermediate_size")]
    pub intermediate: usize,
    #[serde(rename = "num_attention_heads")]
    pub heads: usize,
    /// The side of the square that a picture is stretched to, in pixels.
    #[serde(rename = "image_size")]
    pub side: usize,
    #[serde(rename = "patch_size")]
    pub patch: usize,
    #[serde(rename = "layer_norm_eps")]
    pub norm_epsilon: f32,
    /// The side of the square of patches that becomes one token.
    #[serde(skip)]
    pub shuffle: usize,
}

impl Default for VisionConfig {
    fn default() -> Self {
        Self {
            layers: 12,
            hidden: 1152,
            intermediate: 3072,
            heads: 16,
            side: 224,
            patch: 32,
            norm_epsilon: 1e-6,
            shuffle: 2,
        }
    }
}

impl VisionConfig {
    /// Takes the whole model's settings.
    pub(crate) fn from_hub(json: &Value) -> Result<Self> {
        let vision = &json["vision_config"];
        if let Some(other) = vision["hidden_act"].as_str().filter(|name| *name != ACTIVATION) {
            return Err(unsupported(format!("the activation “{other}” in a vision encoder")));
        }
        let config = Self::deserialize(vision).map_err(Error::input)?;
        Self { shuffle: number(&json["scale_factor"]).unwrap_or(config.shuffle), ..config }
            .checked()
    }

    pub(crate) fn from_gguf(settings: &Section) -> Result<Self> {
        Self {
            layers: settings.number("block_count")?,
            hidden: settings.number("embedding_length")?,
            intermediate: settings.number("feed_forward_length")?,
            heads: settings.number("attention.head_count")?,
            side: settings.number("image_size")?,
            patch: settings.number("patch_size")?,
            norm_epsilon: settings.float("attention.layer_norm_epsilon")?,
            shuffle: settings.number("projector.scale_factor")?,
        }
        .checked()
    }

    /// Each check protects the arithmetic of the next.
    fn checked(self) -> Result<Self> {
        check_sizes(&[
            ("number of vision layers", self.layers, 1, 1 << 7),
            ("number of vision heads", self.heads, 1, 256),
            ("vision hidden size", self.hidden, 32, 1 << 12),
            ("vision intermediate size", self.intermediate, 32, 1 << 14),
            ("patch size", self.patch, 8, 32),
            ("pixel shuffle factor", self.shuffle, 1, 4),
        ])?;
        check_sizes(&[
            ("vision hidden size", self.hidden, 8 * self.heads, 256 * self.heads),
            (
                "picture size",
                self.side,
                self.patch * self.shuffle,
                self.patch * MOST_PATCHES_ON_A_SIDE,
            ),
        ])?;
        check_factors(&[("vision norm epsilon", self.norm_epsilon)]).map(|()| self)
    }

    /// Patches on a picture's side.
    pub fn grid(&self) -> usize {
        self.side / self.patch
    }

    /// How many tokens the decoder gets for a picture.
    pub fn tokens(&self) -> usize {
        (self.grid() / self.shuffle).pow(2)
    }
}
