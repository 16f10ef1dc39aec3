//! Reads a GGUF file, whether llama.cpp or whosenorm wrote it.

use std::collections::HashMap;
use std::io::BufReader;

use candle_core::quantized::gguf_file::Content;
use whosenorm_api::progress::Observer;
use whosenorm_api::{Error, Result};

use crate::architectures::Architecture;
use crate::checkpoint::{Checkpoint, weights_sha256};
use crate::config::RopeScaling;
use crate::format::Format;
use crate::gguf_bounds;
use crate::gguf_metadata::Metadata;
use crate::graph::TensorSpec;
use crate::network::Claims;
use crate::source::{ModelFile, Stream};
use crate::tensor::{Names, Stored, Tensor};
use crate::tokenizer::TokenizerSpec;
use crate::vision::{GGUF_SECTION, Vision, VisionConfig};

pub const ROPE_DIVISORS: &str = "rope_freqs.weight";
/// What our own files were made from, and the precision that we made them at.
pub const SOURCE_KEY: &str = "whosenorm.source_sha256";
pub const WEIGHTS_KEY: &str = "whosenorm.weights";

/// ggml's tensor types by number. Numbers that it has withdrawn have no name.
#[rustfmt::skip]
const TYPES: [&str; 40] = [
    "F32", "F16", "Q4_0", "Q4_1", "", "", "Q5_0", "Q5_1", "Q8_0", "Q8_1",
    "Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "Q8_K", "IQ2_XXS", "IQ2_XS", "IQ3_XXS", "IQ1_S",
    "IQ4_NL", "IQ3_S", "IQ2_S", "IQ4_XS", "I8", "I16", "I32", "I64", "F64", "IQ1_M",
    "BF16", "", "", "", "TQ1_0", "TQ2_0", "", "", "", "MXFP4",
];

pub fn open(name: &str, file: &ModelFile, observer: &dyn Observer) -> Result<Checkpoint> {
    let (metadata, mut stored) = read_header(file)?;
    if metadata.number("split.count").is_some_and(|parts| parts > 1) {
        return Err(Error::input(
            "this is one part of a split GGUF file. Join the parts with llama.cpp's llama-gguf-split.",
        ));
    }
    let table = stored.get("token_embd.weight").and_then(|table| table.shape.first());
    let vocabulary =
        *table.ok_or_else(|| Error::input("the tensor token_embd.weight is missing"))?;
    let (architecture, mut config) = Architecture::from_gguf(
        &metadata.settings(),
        vocabulary,
        !stored.contains_key("output.weight"),
    )?;
    if let Some(divisors) = stored.remove(ROPE_DIVISORS) {
        let names = Names { gguf: ROPE_DIVISORS.into(), ..Names::default() };
        config.rope_scaling = RopeScaling::Divisors(
            Tensor::new(names, divisors, &[config.head_size / 2])?.read_floats()?,
        );
    }
    let mut claims = Claims::new(&stored);
    let find = |spec: &TensorSpec| (spec.names.gguf.clone(), 0, 1);
    let mut network = claims.network(architecture.graph(&config), find)?;
    let (encoder, mut vision) = (metadata.section(GGUF_SECTION), None);
    if encoder.has("block_count") {
        let shape = VisionConfig::from_gguf(&encoder)?;
        let network = claims.network(shape.graph(config.hidden), find)?;
        vision = Some(Vision { config: shape, network });
    }
    claims.finish(architecture.name)?;
    for tensor in &mut network.tensors {
        let is_interleaved = architecture.interleaves_rope && tensor.names.is_rotated();
        tensor.interleaved = is_interleaved.then_some(config.head_size);
    }
    // Other tools copy metadata when they requantize, and then the weights are no longer ours.
    let source_sha256 = match metadata.text(SOURCE_KEY) {
        Some(source) if metadata.text(WEIGHTS_KEY) == Some(&network.weights_label()) => {
            source.to_owned()
        }
        _ => weights_sha256(&[file], observer)?,
    };
    Ok(Checkpoint {
        name: name.into(),
        architecture,
        config,
        network,
        vision,
        tokenizer: TokenizerSpec::from_gguf(&metadata)?,
        source_sha256,
    })
}

fn read_header(file: &ModelFile) -> Result<(Metadata, HashMap<String, Stored>)> {
    let mut magic = [0; 4];
    if file.source.read_at(0, &mut magic).is_err() || &magic != b"GGUF" {
        return Err(Error::input(
            "this is not a GGUF file. Give a .gguf file, or a model's config.json, tokenizer.json and safetensors files.",
        ));
    }
    let stream =
        || BufReader::with_capacity(1 << 20, Stream { source: &*file.source, position: 0 });
    let header =
        gguf_bounds::check(stream()).map_err(|error| error.within("its header cannot be read"))?;
    header.types.into_iter().try_for_each(check_type)?;
    let content = Content::read(&mut stream()).map_err(|error| {
        let cause = error.to_string();
        Error::input(format!(
            "its header cannot be read ({}). The file is damaged: download it again.",
            cause.lines().next().unwrap_or_default()
        ))
    })?;
    let mut stored = HashMap::new();
    for (name, info) in content.tensor_infos {
        let format = Format::ALL
            .into_iter()
            .find(|format| format.ggml() == info.ggml_dtype)
            .ok_or_else(|| unreadable(&format!("{:?}", info.ggml_dtype)))?;
        let offset = content.tensor_data_offset.saturating_add(info.offset);
        stored.insert(
            name,
            Stored { source: file.source.clone(), offset, format, shape: info.shape.into_dims() },
        );
    }
    Ok((Metadata(content.metadata), stored))
}

fn check_type(number: u64) -> Result<()> {
    match TYPES.get(number as usize).filter(|name| !name.is_empty()) {
        Some(name) if Format::ALL.iter().any(|format| format.name().eq_ignore_ascii_case(name)) => {
            Ok(())
        }
        Some(name) => Err(unreadable(name)),
        None => Err(unreadable(&format!("number {number}"))),
    }
}

fn unreadable(kind: &str) -> Error {
    let readable = Format::ALL.map(Format::name).join(", ").to_uppercase();
    Error::input(format!(
        "it has weights of the type {kind}. Choose a file that holds only these: {readable}."
    ))
}
