//! Reading and writing model files.

use std::collections::HashMap;
use std::io::Cursor;
use std::rc::Rc;

use serde_json::{Value, json};
use whosenorm_api::origin::Weights;
use whosenorm_api::{ErrorKind, Result};
use whosenorm_engine::{Options, known_sequences};
use whosenorm_model::source::ModelFile;
use whosenorm_model::tokenizer::Tokenizer;

use super::*;

pub type Files = Vec<(String, Vec<u8>)>;

pub fn open(files: Files) -> Result<Checkpoint> {
    let files: Vec<_> = files
        .into_iter()
        .map(|(name, bytes)| ModelFile { name, source: Rc::new(bytes), sha256: None })
        .collect();
    Checkpoint::open("model", &files, &())
}

pub fn gguf(checkpoint: &Checkpoint) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    checkpoint.write_gguf(&mut file, &()).unwrap();
    file.into_inner()
}

pub fn open_gguf(bytes: Vec<u8>) -> Result<Checkpoint> {
    open(vec![("model.gguf".into(), bytes)])
}

pub fn replace(bytes: &mut [u8], old: &str, new: &str) {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    bytes[at..at + old.len()].copy_from_slice(new.as_bytes());
}

fn hub_config(architecture: &str) -> Value {
    let mut config = json!({
        "model_type": architecture, "num_hidden_layers": 2, "hidden_size": 256, "intermediate_size": 512,
        "num_attention_heads": 4, "num_key_value_heads": 2, "vocab_size": 259, "max_position_embeddings": 512,
        "rms_norm_eps": 1e-5, "tie_word_embeddings": architecture != "qwen2", "rope_scaling": null,
    });
    if architecture == "llama" {
        config["rope_scaling"] = json!({
            "rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0,
            "original_max_position_embeddings": 32,
        });
    }
    config
}

/// A float checkpoint as the hub would hold it, in two shards written by the safetensors crate.
fn hub_files(checkpoint: &Checkpoint, config: &Value) -> Files {
    let (matrices, vectors): (Vec<_>, Vec<_>) =
        checkpoint.network.tensors.iter().partition(|tensor| tensor.is_matrix());
    let (mut files, mut index) = (Vec::new(), HashMap::new());
    for (name, tensors) in [("model-1.safetensors", matrices), ("model-2.safetensors", vectors)] {
        let data: Vec<_> = tensors.iter().map(|tensor| tensor.read_all().unwrap()).collect();
        let views = tensors.iter().zip(&data).map(|(tensor, data)| {
            index.insert(tensor.names.hub.clone(), name);
            let kind = serde_json::from_value(json!(tensor.format.name().to_uppercase())).unwrap();
            (
                &tensor.names.hub,
                safetensors::tensor::TensorView::new(kind, tensor.shape().to_vec(), data).unwrap(),
            )
        });
        files.push((name.into(), safetensors::serialize(views, None).unwrap()));
    }
    files.push((
        "model.safetensors.index.json".into(),
        json!({"weight_map": index}).to_string().into(),
    ));
    files.push(("config.json".into(), config.to_string().into()));
    files.push(("tokenizer.json".into(), checkpoint.tokenizer.tokenizer_json.clone().into()));
    files
}

fn assert_same_scores(first: &Checkpoint, second: &Checkpoint) {
    let [first, second] = [first, second]
        .map(|checkpoint| logprobs(&Processor::EXACT_CPU, checkpoint, &known_sequences()));
    assert_eq!(first, second);
}

pub fn assert_refused(opened: Result<Checkpoint>, words: &str) {
    let error = opened.err().unwrap_or_else(|| panic!("a file opened that should give “{words}”"));
    assert!(error.kind == ErrorKind::Input && error.message.contains(words), "{error}");
}

#[test]
fn sharded_safetensors_open_in_every_float_format() {
    for (architecture, format) in
        ["llama", "qwen2", "qwen3"].into_iter().zip([Format::F32, Format::F16, Format::Bf16])
    {
        let original = tiny(architecture, format);
        let opened = open(hub_files(&original, &hub_config(architecture))).unwrap();
        assert_eq!(opened.config, original.config);
        assert_same_scores(&opened, &original);
    }
}

#[test]
fn transformers_5_keeps_rope_under_another_key() {
    let mut config = hub_config("llama");
    config["rope_parameters"] = config["rope_scaling"].take();
    config["rope_parameters"]["rope_theta"] = json!(500_000.0);
    let expected = Config { rope_base: 500_000.0, ..tiny("llama", Format::Q4_0).config };
    assert_eq!(Architecture::from_hub_json(config.to_string().as_bytes()).unwrap().1, expected);
}

#[test]
fn gguf_keeps_every_architecture_and_weight_type() {
    for architecture in architectures() {
        for format in Format::ALL {
            let original = tiny(architecture, format);
            let opened = open_gguf(gguf(&original)).unwrap();
            assert_eq!(
                (&opened.tokenizer, opened.info().source_sha256),
                (&original.tokenizer, original.info().source_sha256)
            );
            assert_same_scores(&opened, &original);
        }
    }
}

#[test]
fn quantizing_on_load_equals_quantizing_to_a_file_and_never_happens_twice() {
    for (weights, layers) in [(Weights::Q8_0, Format::Q8_0), (Weights::Q4_0, Format::Q4_0)] {
        let on_load = tiny("llama", Format::Bf16).with_weights(weights);
        let written = open_gguf(gguf(&on_load)).unwrap().with_weights(Weights::Q4_0);
        assert_eq!(
            (written.formats(), written.info().weights),
            ([Format::Q8_0, layers].into(), weights.to_string())
        );
        assert_same_scores(&written, &on_load);
    }
}

#[test]
fn the_real_models_tokenizer_rebuilt_from_gguf_lists_gives_the_reference_ids() {
    let (store, model) = real_model();
    let mut bytes =
        std::fs::read(&store.at_precision(&model, Weights::Q8_0, &()).unwrap().files[0].path)
            .unwrap();
    replace(&mut bytes, "tokenizer.huggingface.json", "tokenizer.huggingface.gone");
    let text = Tokenizer::new(&open_gguf(bytes.clone()).unwrap().tokenizer).unwrap();
    real_model_tokens::assert_reference_ids(&text);
    assert_eq!(text.decode(&text.ids("We ate hāngī.\nچای").unwrap()), "We ate hāngī.\nچای");
    replace(&mut bytes, "\u{6}\0\0\0\0\0\0\0smollm", "\u{6}\0\0\0\0\0\0\0tekken");
    assert_refused(open_gguf(bytes), "the pre-tokenizer “tekken” is not supported");
}

#[test]
fn what_we_cannot_compute_is_refused_by_name() {
    let qwen2 = tiny("qwen2", Format::F16);
    for (key, value, words) in [
        (
            "model_type",
            json!("gemma3"),
            "the architecture “gemma3” is not supported. Choose a model",
        ),
        (
            "model_type",
            json!("llama"),
            "a llama model with the tensor model.layers.0.self_attn.k_proj.bias",
        ),
        ("rope_scaling", json!({"type": "yarn"}), "RoPE scaling of the kind “yarn”"),
        ("hidden_act", json!("gelu"), "the activation “gelu”"),
        ("num_key_value_heads", json!(0), "number of key heads is 0"),
        ("rope_theta", json!(0), "RoPE base is 0"),
        ("rms_norm_eps", json!(-1), "norm epsilon is -1"),
        ("num_hidden_layers", json!(3), "model.layers.2.input_layernorm.weight is missing"),
        ("vocab_size", json!(300), "has the shape [259, 256]"),
    ] {
        let mut config = hub_config("qwen2");
        config[key] = value;
        assert_refused(open(hub_files(&qwen2, &config)), words);
    }
    let mut bytes = gguf(&qwen2);
    replace(&mut bytes, "qwen2", "mamba");
    assert_refused(open_gguf(bytes), "the architecture “mamba”");
}

/// Gives a matrix another of ggml's type numbers, which follows its name and two dimensions.
pub fn retype(bytes: &mut [u8], number: u8) {
    const NAME: &[u8] = b"blk.1.ffn_down.weight";
    let at = bytes.windows(NAME.len()).position(|window| window == NAME).unwrap();
    bytes[at + NAME.len() + 4 + 2 * 8] = number;
}

#[test]
fn weight_types_that_we_cannot_read_are_named() {
    for (number, name) in [(10, "Q2_K"), (23, "IQ4_XS"), (39, "MXFP4"), (31, "number 31")] {
        let mut bytes = gguf(&tiny("llama", Format::Q4_0));
        retype(&mut bytes, number);
        assert_refused(open_gguf(bytes), &format!("it has weights of the type {name}. Choose"));
    }
}

/// llama.cpp gives some layers of its Q4_0 and Q5_K_M files these types.
#[test]
fn a_file_may_mix_in_q4_1_and_q5_1() {
    let mut mixed = tiny("qwen2", Format::Q4_0);
    for (at, format) in [Format::Q4_1, Format::Q5_1].into_iter().enumerate() {
        transplant(&mut mixed, &tiny("qwen2", format), &[&format!("blk.{at}.ffn_down")]);
    }
    let opened = open_gguf(gguf(&mixed)).unwrap();
    assert_eq!(opened.info().weights, "q4_0+q4_1+q5_1");
    assert_same_scores(&opened, &mixed);
}

#[test]
fn damaged_files_are_refused() {
    let checkpoint = tiny("llama", Format::F16);
    let bytes = gguf(&checkpoint);
    assert_refused(open_gguf(b"<html>Sign in</html>".into()), "not a GGUF file");
    assert_refused(open_gguf(bytes[..500].into()), "header cannot be read");
    assert_refused(open_gguf(bytes[..bytes.len() / 2].into()), "cut short");
    for (keep, words) in [(3, "damaged"), (100, "damaged"), (100_000, "cut short")] {
        let mut files = hub_files(&checkpoint, &hub_config("llama"));
        files[0].1.truncate(keep);
        assert_refused(open(files), words);
    }
    assert_refused(
        open(hub_files(&checkpoint, &hub_config("llama")).split_off(1)),
        "model-1.safetensors is missing",
    );
}

#[test]
fn a_gguf_header_cannot_divide_by_zero_or_ask_for_any_amount_of_memory() {
    let [short, long] = [4, 8].map(|size| move |number: u64| number.to_le_bytes()[..size].to_vec());
    let header = |key: &str, value: &[Vec<u8>]| {
        let start =
            [b"GGUF".into(), short(3), long(0), long(1), long(key.len() as u64), key.into()];
        [start.concat(), value.concat()].concat()
    };
    let (byte, whole, string, array) = (short(0), short(4), short(8), short(9));
    let nested = [array.clone(), long(1)].concat().repeat(100);
    for (file, words) in [
        (header("general.alignment", &[whole, short(0)]), "not a power of two"),
        (header("general.alignment\0", &[byte.clone(), vec![0]]), "not a power of two"),
        (header("a", &[string, long(1 << 29)]), "limit of 100 MB"),
        (header("a", &[array.clone(), byte, long(1 << 29)]), "limit of 10000000 values"),
        (header("a", &[array, nested]), "limit of 64 levels"),
        ([b"GGUF".into(), short(3), long(u64::MAX)].concat(), "limit of 10000000 values"),
        ([b"GGUF".into(), short(1)].concat(), "GGUF version 1"),
    ] {
        assert_refused(open_gguf(file), words);
    }
}

#[test]
fn a_model_too_large_for_memory_is_refused_from_its_header() {
    let options = Options { cpu_memory: Some(1_000_000), ..BackendChoice::Cpu.into() };
    let error =
        block_on(Engine::load(&tiny("llama", Format::F32), options, &())).err().expect("no engine");
    assert!(
        error.message.contains("needs 5 MB of memory, and the CPU backend can hold 1 MB"),
        "{error}"
    );
}
