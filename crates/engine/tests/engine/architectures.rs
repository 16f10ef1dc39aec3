//! Each architecture against tiny models that Python's transformers wrote and scored.

use serde::Deserialize;
use serde_json::{Value, json};
use whosenorm_model::architectures::ALL;

use super::files::{Files, assert_refused, gguf, open, open_gguf, replace};
use super::*;

pub const MODEL_TYPES: [&str; 8] =
    ["llama", "qwen2", "qwen3", "granite", "granitemoehybrid", "gemma3_text", "smollm3", "olmo2"];

#[derive(Deserialize)]
pub struct Scored {
    pub tokens: Vec<u32>,
    logprobs: Vec<f32>,
}

/// `edit` changes its `config.json`.
pub fn files(model_type: &str, edit: impl FnOnce(&mut Value)) -> Files {
    let folder = format!("architectures/{model_type}");
    let mut config: Value = fixture(&format!("{folder}/config.json")).remove(0);
    edit(&mut config);
    let weights =
        std::fs::read(format!("../../tests/fixtures/{folder}/model.safetensors")).unwrap();
    vec![
        ("config.json".into(), config.to_string().into()),
        ("model.safetensors".into(), weights),
        ("tokenizer.json".into(), tiny("llama", Format::Q4_0).tokenizer.tokenizer_json.into()),
    ]
}

fn difference_from_transformers(
    processor: &Processor,
    checkpoint: &Checkpoint,
    model_type: &str,
) -> f32 {
    let scored: Vec<Scored> = fixture(&format!("architectures/{model_type}/scores.json")).remove(0);
    let (sequences, expected): (Vec<_>, Vec<_>) = scored
        .into_iter()
        .map(|text| (Sequence { tokens: text.tokens, first_scored: 1 }, text.logprobs))
        .unzip();
    largest_difference(&logprobs(processor, checkpoint, &sequences), &expected)
}

#[test]
fn every_architecture_is_within_a_thousandth_a_token_from_safetensors_and_from_gguf() {
    assert!(ALL.iter().flat_map(|known| known.model_types).all(|name| MODEL_TYPES.contains(name)));
    for processor in cpu_and_gpu() {
        for model_type in MODEL_TYPES {
            let original = open(files(model_type, |_| {})).unwrap();
            for checkpoint in [open_gguf(gguf(&original)).unwrap(), original] {
                let difference = difference_from_transformers(&processor, &checkpoint, model_type);
                println!("{model_type} on {}: {difference}", processor.device());
                assert!(difference < 0.001, "{model_type} on {}", processor.device());
            }
        }
    }
}

#[test]
fn the_fixtures_would_show_a_setting_that_is_off() {
    for (model_type, pointer, value) in [
        ("gemma3_text", "/sliding_window", json!(10)),
        ("gemma3_text", "/query_pre_attn_scalar", json!(16)),
        ("gemma3_text", "/layer_types/5", json!("sliding_attention")),
        ("gemma3_text", "/rope_parameters/full_attention/factor", json!(1)),
        ("gemma3_text", "/rope_parameters/sliding_attention/rope_theta", json!(5000)),
        ("granitemoehybrid", "/attention_multiplier", json!(0.35)),
        ("llama", "/rope_parameters/rope_type", json!("default")),
    ] {
        let changed =
            open(files(model_type, |config| *config.pointer_mut(pointer).unwrap() = value));
        let difference =
            difference_from_transformers(&Processor::EXACT_CPU, &changed.unwrap(), model_type);
        assert!(difference > 0.01, "{pointer} changes only {difference}");
    }
}

#[test]
fn gemma_reads_alike_as_transformers_4_and_llama_cpp_write_it() {
    let newer = open(files("gemma3_text", |_| {})).unwrap();
    let older = files("gemma3_text", |config| {
        let fields = config.as_object_mut().unwrap();
        fields.retain(|key, _| {
            !["rope_parameters", "layer_types", "tie_word_embeddings"].contains(&&**key)
        });
        config["rope_scaling"] = json!({"rope_type": "linear", "factor": 8.0});
        (config["rope_theta"], config["rope_local_base_freq"]) = (json!(5000), json!(100));
    });
    assert_eq!(open(older).unwrap().config, newer.config);

    let mut bytes = gguf(&newer);
    for key in ["window_pattern", "freq_base_swa", "attention.scale", "embedding_scale"] {
        replace(&mut bytes, key, &"-".repeat(key.len()));
    }
    let config = open_gguf(bytes).unwrap().config;
    let window = config.sliding.unwrap();
    assert_eq!((window.period, window.rope_base), (6, 10_000.0));
    assert_eq!((config.attention_scale(), config.scales.embedding), (0.25, 32f32.sqrt()));
}

#[test]
fn mamba_layers_experts_and_other_variants_are_refused_by_name() {
    for (model_type, key, value, words) in [
        ("granitemoehybrid", "layer_types", json!(["attention", "mamba"]), "with Mamba layers"),
        ("granitemoehybrid", "layer_types", json!(["linear_attention"]), "with Mamba layers"),
        ("granitemoehybrid", "num_local_experts", json!(64), "with experts"),
        ("granitemoehybrid", "position_embedding_type", json!("nope"), "without RoPE"),
        ("granitemoehybrid", "logits_scaling", json!(0), "logit scale is 0"),
        ("qwen3", "num_experts", json!(128), "with experts"),
        ("gemma3_text", "final_logit_softcapping", json!(30), "softcapping"),
        ("gemma3_text", "sliding_window", json!(0), "sliding window is 0"),
        (
            "gemma3_text",
            "layer_types",
            json!(["full_attention", "sliding_attention"]),
            "does not repeat",
        ),
        ("smollm3", "no_rope_layers", json!([1, 0, 1, 0, 1]), "every fourth"),
    ] {
        assert_refused(open(files(model_type, |config| config[key] = value)), words);
    }
    for (name, key, words) in [
        ("qwen2", "qwen2.expert_count\0\0", "with experts"),
        ("jamba", "jamba.ssm.state_size", "“jamba” model with Mamba layers"),
    ] {
        let mut bytes = gguf(&tiny("qwen2", Format::Q4_0));
        replace(&mut bytes, "qwen2.context_length", key);
        replace(&mut bytes, "qwen2", name);
        assert_refused(open_gguf(bytes), words);
    }
}

#[test]
fn an_adapter_on_granites_fused_matrix_is_its_two_halves() {
    let adapter = |matrices: &[(&str, &[f32], &[f32])]| {
        let tensors = matrices.iter().flat_map(|(module, a, b)| {
            let names = whosenorm_model::adapter::peft_names(&format!("model.layers.0.{module}"));
            names.into_iter().zip([(*a, [1, a.len()]), (*b, [b.len(), 1])])
        });
        let views = tensors.map(|(name, (values, shape))| {
            let bytes = bytemuck::cast_slice(values);
            (
                name,
                safetensors::tensor::TensorView::new(safetensors::Dtype::F32, shape.into(), bytes)
                    .unwrap(),
            )
        });
        LoraAdapter::read(
            "tuned",
            br#"{"lora_alpha": 1}"#,
            &safetensors::serialize(views, None).unwrap(),
        )
        .unwrap()
    };
    let [a, b] = [32, 192].map(|count| (0..count).map(|at| (at as f32).sin()).collect::<Vec<_>>());
    let fused = adapter(&[("shared_mlp.input_linear", &a, &b)]);
    let halves = adapter(&[("mlp.gate_proj", &a, &b[..96]), ("mlp.up_proj", &a, &b[96..])]);
    let checkpoint = open(files("granitemoehybrid", |_| {})).unwrap();
    fused.check_fit(&checkpoint).unwrap();
    let sequences = [Sequence { tokens: vec![1, 2, 3, 4], first_scored: 1 }];
    let [fused, halves, base] = [Some(&fused), Some(&halves), None]
        .map(|adapter| adapted_logprobs(&Processor::EXACT_CPU, &checkpoint, adapter, &sequences));
    assert!(fused == halves && largest_difference(&fused, &base) > 0.01);
}
