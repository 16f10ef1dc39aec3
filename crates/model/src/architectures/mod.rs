//! The architectures, one file each. `docs/architecture.md` tells how to add one.

use serde_json::Value;
use whosenorm_api::{Error, Result};

use crate::builder::Builder;
use crate::config::{Config, unsupported};
use crate::gguf_metadata::Section;
use crate::graph::Graph;
use crate::vision;
use crate::vision::VisionConfig;

macro_rules! architectures {
    ($($module:ident,)+) => {
        $(mod $module;)+
        pub const ALL: &[&Architecture] = &[$(&$module::ARCHITECTURE),+];
    };
}

architectures! {
    llama,
    qwen2,
    qwen3,
    granite,
    gemma3,
    smollm3,
    olmo2,
}

pub struct Architecture {
    pub title: &'static str,
    /// Its name in GGUF files.
    pub name: &'static str,
    /// Its names in `config.json`.
    pub model_types: &'static [&'static str],
    /// Its activation's name in `config.json`.
    activation: &'static str,
    /// Its GGUF files keep the two rows of each rotary pair side by side.
    pub(crate) interleaves_rope: bool,
    /// What its safetensors files leave to be added to every norm's weights.
    pub norm_offset: f32,
    /// These two read the settings that not every architecture has.
    read_hub: fn(&Value, &mut Config) -> Result<()>,
    read_gguf: fn(&Section, &mut Config) -> Result<()>,
    add_layer: fn(&mut Builder),
    /// Gives the tiny seeded model what is special about the architecture.
    pub(crate) shape_seeded: fn(&mut Config),
    /// The reference backend's sums for the known sequences on that model. A test keeps them true.
    pub known_answers: [f64; 3],
}

impl Architecture {
    /// What most architectures have in common.
    const USUAL: Self = Self {
        title: "",
        name: "",
        model_types: &[],
        activation: "silu",
        interleaves_rope: false,
        norm_offset: 0.0,
        read_hub: |_, _| Ok(()),
        read_gguf: |_, _| Ok(()),
        add_layer: |_| {},
        shape_seeded: |_| {},
        known_answers: [0.0; 3],
    };

    pub fn named(name: &str) -> Result<&'static Self> {
        ALL.iter().copied().find(|known| known.name == name).ok_or_else(|| unknown(name))
    }

    /// Reads a `config.json` as transformers 4 or 5 writes it: a decoder, and any vision encoder.
    pub fn from_hub_json(json: &[u8]) -> Result<(&'static Self, Config, Option<VisionConfig>)> {
        let mut json: Value = serde_json::from_slice(json).map_err(Error::input)?;
        let sees = json["model_type"] == vision::MODEL_TYPE;
        let vision = sees.then(|| VisionConfig::from_hub(&json)).transpose()?;
        if sees {
            json = json["text_config"].take();
        }
        let model_type = json["model_type"].as_str().unwrap_or("unnamed");
        let has = |key: &&str| json[key].as_u64().is_some_and(|count| count > 0);
        if ["num_local_experts", "num_experts", "n_routed_experts"].iter().any(has) {
            return Err(with_experts(model_type));
        }
        let known = ALL.iter().copied().find(|known| known.model_types.contains(&model_type));
        let architecture = known.ok_or_else(|| unknown(model_type))?;
        let activation = json["hidden_activation"].as_str().or(json["hidden_act"].as_str());
        if let Some(activation) = activation.filter(|name| *name != architecture.activation) {
            return Err(unsupported(format!("the activation “{activation}”")));
        }
        let mut config = Config::from_hub(&json)?;
        (architecture.read_hub)(&json, &mut config)?;
        Ok((architecture, config.checked()?, vision))
    }

    /// The vocabulary's size, and whether the head is tied, show only in the file's tensors.
    pub(crate) fn from_gguf(
        settings: &Section,
        vocabulary: usize,
        tied: bool,
    ) -> Result<(&'static Self, Config)> {
        if settings.number("expert_count").is_ok_and(|count| count > 0) {
            return Err(with_experts(settings.name));
        }
        let has_mamba = settings.number("ssm.state_size").is_ok();
        let architecture = Self::named(settings.name)
            .map_err(|error| if has_mamba { with_mamba(settings.name) } else { error })?;
        let mut config = Config::from_gguf(settings, vocabulary, tied)?;
        (architecture.read_gguf)(settings, &mut config)?;
        Ok((architecture, config.checked()?))
    }

    pub fn graph(&self, config: &Config) -> Graph {
        Builder::decoder(config, self.add_layer)
    }
}

fn unknown(name: &str) -> Error {
    let titles: Vec<&str> = ALL.iter().map(|known| known.title).collect();
    Error::input(format!(
        "the architecture “{name}” is not supported. Choose a model such as SmolLM2, of one of these: {}, Idefics3.",
        titles.join(", ")
    ))
}

fn with_experts(name: &str) -> Error {
    unsupported(format!("a “{name}” model with experts"))
}

fn with_mamba(name: &str) -> Error {
    unsupported(format!("a “{name}” model with Mamba layers"))
}
