//! Reads a model as the hub stores it.

use std::collections::{BTreeSet, HashMap};

use safetensors::tensor::{Dtype, Metadata};
use serde::Deserialize;
use whosenorm_api::limits::MODEL_HEADER_BYTES;
use whosenorm_api::progress::Observer;
use whosenorm_api::{Error, Result};

use crate::architectures::Architecture;
use crate::checkpoint::{Checkpoint, weights_sha256};
use crate::config::unsupported;
use crate::format::Format;
use crate::graph::TensorSpec;
use crate::network::Claims;
use crate::source::ModelFile;
use crate::tensor::{Stored, Tensor};
use crate::tokenizer::TokenizerSpec;
use crate::vision::{Vision, VisionConfig};

struct Folder<'a>(&'a [ModelFile]);

impl<'a> Folder<'a> {
    fn file(&self, name: &str) -> Result<&'a ModelFile> {
        self.0.iter().find(|file| file.name == name).ok_or_else(|| {
            Error::input(format!(
                "{name} is missing. A model is one GGUF file, or config.json, tokenizer.json and its safetensors files."
            ))
        })
    }

    fn text(&self, name: &str) -> Result<String> {
        let file = self.file(name)?;
        MODEL_HEADER_BYTES.check(file.source.size()).map_err(|error| error.within(name))?;
        let bytes = read_json(file, 0, file.source.size()).map_err(|error| error.within(name))?;
        String::from_utf8(bytes).map_err(|error| Error::input(error).within(name))
    }

    fn optional_text(&self, name: &str) -> Result<Option<String>> {
        self.file(name).is_ok().then(|| self.text(name)).transpose()
    }

    fn shards(&self) -> Result<Vec<&'a ModelFile>> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: HashMap<String, String>,
        }
        const INDEX: &str = "model.safetensors.index.json";
        let (Err(_), Some(index)) = (self.file("model.safetensors"), self.optional_text(INDEX)?)
        else {
            return Ok(vec![self.file("model.safetensors")?]);
        };
        let index: Index =
            serde_json::from_str(&index).map_err(|error| Error::input(error).within(INDEX))?;
        index
            .weight_map
            .values()
            .collect::<BTreeSet<_>>()
            .into_iter()
            .map(|name| self.file(name))
            .collect()
    }
}

pub fn open(name: &str, files: &[ModelFile], observer: &dyn Observer) -> Result<Checkpoint> {
    let folder = Folder(files);
    let (architecture, config, vision) =
        Architecture::from_hub_json(folder.text("config.json")?.as_bytes())
            .map_err(|error| error.within("config.json"))?;
    let shards = folder.shards()?;
    let mut stored = HashMap::new();
    for shard in &shards {
        stored.extend(read_header(shard).map_err(|error| error.within(&shard.name))?);
    }
    if vision.is_some() {
        stored = stored.into_iter().map(as_separate_models).collect();
    }
    // Some files also hold what the configuration already implies.
    stored.retain(|name, _| {
        !(name.ends_with("rotary_emb.inv_freq") || (config.tied && name == "lm_head.weight"))
    });
    let mut claims = Claims::new(&stored);
    let find = |TensorSpec { names, .. }: &TensorSpec| match &names.alias {
        Some(alias) if stored.contains_key(&alias.name) => {
            (alias.name.clone(), alias.part, alias.parts)
        }
        _ => (names.hub.clone(), 0, 1),
    };
    let mut network = claims.network(architecture.graph(&config), find)?;
    let claim_encoder = |shape: VisionConfig| {
        let network = claims.network(shape.graph(config.hidden), find);
        network.map(|network| Vision { config: shape, network })
    };
    let vision = vision.map(claim_encoder).transpose()?;
    claims.finish(architecture.name)?;
    let is_offset =
        |tensor: &&mut Tensor| architecture.norm_offset != 0.0 && tensor.names.is_norm();
    for norm in network.tensors.iter_mut().filter(is_offset) {
        let weights: Vec<f32> =
            norm.read_floats()?.iter().map(|weight| weight + architecture.norm_offset).collect();
        *norm = Tensor { names: norm.names.clone(), ..Tensor::of_floats(&weights, norm.shape()) };
    }
    let tokenizer = TokenizerSpec::from_hub(
        folder.text("tokenizer.json")?,
        folder.optional_text("tokenizer_config.json")?,
        folder.optional_text("chat_template.jinja")?,
    )?;
    Ok(Checkpoint {
        name: name.into(),
        architecture,
        config,
        network,
        vision,
        tokenizer,
        source_sha256: weights_sha256(&shards, observer)?,
    })
}

/// Names the decoder's tensors as a text model's, and views the patches' convolution as a matrix.
fn as_separate_models((name, mut tensor): (String, Stored)) -> (String, Stored) {
    if let [rows, channels, height, width] = tensor.shape[..] {
        tensor.shape = vec![rows, channels.saturating_mul(height).saturating_mul(width)];
    }
    (name.replacen("model.text_model.", "model.", 1), tensor)
}

fn read_json(file: &ModelFile, offset: u64, length: u64) -> Result<Vec<u8>> {
    if length > MODEL_HEADER_BYTES.most || offset + length > file.source.size() {
        return Err(Error::input(
            "the file is damaged, or is not what its name says. Download it again.",
        ));
    }
    let mut bytes = vec![0; length as usize];
    file.source.read_at(offset, &mut bytes)?;
    Ok(bytes)
}

pub(crate) fn read_header(file: &ModelFile) -> Result<Vec<(String, Stored)>> {
    let mut length = [0; 8];
    length.copy_from_slice(&read_json(file, 0, 8)?);
    let length = u64::from_le_bytes(length);
    let header: Metadata =
        serde_json::from_slice(&read_json(file, 8, length)?).map_err(|error| {
            Error::input(format!("its header is damaged ({error}). Download it again."))
        })?;
    let mut tensors = Vec::new();
    for (name, info) in header.tensors() {
        let format = float_format(&name, info.dtype)?;
        let offset = (8 + length).saturating_add(info.data_offsets.0 as u64);
        tensors.push((
            name,
            Stored { source: file.source.clone(), offset, format, shape: info.shape.clone() },
        ));
    }
    Ok(tensors)
}

pub(crate) fn float_format(name: &str, dtype: Dtype) -> Result<Format> {
    match dtype {
        Dtype::F32 => Ok(Format::F32),
        Dtype::F16 => Ok(Format::F16),
        Dtype::BF16 => Ok(Format::Bf16),
        other => Err(unsupported(format!("the type {other:?} of {name}"))),
    }
}
