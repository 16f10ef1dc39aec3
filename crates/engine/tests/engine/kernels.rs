//! Our kernels against candle-transformers, on tiny seeded models.

use std::collections::BTreeMap;

use whosenorm_engine::{AutotuneCache, GpuLimits, MAX_TOKENS, Options, Variant, known_sequences};
use whosenorm_model::RopeScaling;
use whosenorm_model::architectures::ALL;

use super::*;

const TOLERANCE: f32 = 1e-3;

fn gpu(limits: GpuLimits) -> Processor {
    block_on(Processor::gpu(limits))
        .expect("`make test` installs a software adapter where there is no GPU")
}

fn sequence(length: usize, step: usize, scored: usize) -> Sequence {
    Sequence {
        tokens: (0..length).map(|at| (at * step % 259) as u32).collect(),
        first_scored: length - scored,
    }
}

/// More rows than one panel or tile holds, with branches at several depths.
fn sequences() -> Vec<Sequence> {
    [known_sequences(), vec![sequence(37, 7, 5), sequence(20, 7, 19), sequence(2, 1, 1)]].concat()
}

fn assert_matches_reference(
    processors: &[&Processor],
    checkpoint: &Checkpoint,
    sequences: &[Sequence],
) {
    let expected = logprobs(&Processor::reference().unwrap(), checkpoint, sequences);
    for processor in processors {
        let difference = largest_difference(&logprobs(processor, checkpoint, sequences), &expected);
        assert!(
            difference < TOLERANCE,
            "{} on {} is off by {difference}",
            checkpoint.name,
            processor.device()
        );
    }
}

#[test]
fn every_architecture_and_weight_type_matches_the_reference() {
    let gpu = gpu(GpuLimits::default());
    // No kernel depends on both format and architecture, so only Llama is tested in every format.
    for architecture in architectures() {
        for &format in if architecture == "llama" {
            &Format::ALL[..]
        } else {
            &[Format::Bf16, Format::Q8_0, Format::Q4K]
        } {
            assert_matches_reference(
                &[&Processor::EXACT_CPU, &gpu],
                &tiny(architecture, format),
                &sequences(),
            );
        }
    }
}

#[test]
fn a_few_tokens_match_the_reference_in_every_weight_type() {
    let gpu = gpu(GpuLimits::default());
    for format in Format::ALL {
        let checkpoint = reshaped("llama", format, 1.0, |config| config.layers = 1);
        for length in [2, 5] {
            assert_matches_reference(
                &[&Processor::EXACT_CPU, &gpu],
                &checkpoint,
                &[sequence(length, 7, 1)],
            );
        }
    }
}

#[test]
fn every_matmul_variant_matches_the_cpu() {
    let processor = gpu(GpuLimits::default());
    let Processor::Gpu(context) = &processor else { unreachable!() };
    let offered = context.variants();
    println!("{} offers {offered:?}", processor.device());
    assert!(offered.contains(&Variant::Registers) && offered.contains(&Variant::Workgroup));
    // Sizes that no tile divides, and more tokens than one workgroup takes.
    let ragged = reshaped("qwen2", Format::Q8_0, 1.0, |config| {
        (config.layers, config.kv_heads, config.head_size) = (1, 1, 24);
        (config.intermediate, config.hidden) = (96, 160);
    });
    let checkpoints =
        Format::ALL.map(|format| reshaped("llama", format, 1.0, |config| config.layers = 1));
    let sequences = [sequences(), vec![sequence(30, 3, 30 - 1)]].concat();
    for checkpoint in checkpoints.iter().chain([&ragged]) {
        let expected = logprobs(&Processor::EXACT_CPU, checkpoint, &sequences);
        for &variant in &offered {
            context.use_variant(variant);
            let difference =
                largest_difference(&logprobs(&processor, checkpoint, &sequences), &expected);
            assert!(
                difference < TOLERANCE,
                "{variant:?} on {} is off by {difference}",
                checkpoint.name
            );
        }
    }
}

#[test]
fn stacked_matrices_may_differ_in_format() {
    let mut checkpoint = tiny("qwen2", Format::Q4K);
    transplant(&mut checkpoint, &tiny("qwen2", Format::Q8_0), &["blk.0.attn_v", "blk.0.ffn_up"]);
    assert_matches_reference(
        &[&Processor::EXACT_CPU, &gpu(GpuLimits::default())],
        &checkpoint,
        &sequences(),
    );
}

#[test]
fn the_fastest_variant_is_remembered_and_a_remembered_one_is_used() {
    let checkpoint = tiny("llama", Format::Q8_0);
    let load = |autotune| {
        let options = Options { autotune, ..BackendChoice::Gpu.into() };
        block_on(Engine::load(&checkpoint, options, &())).unwrap()
    };
    let mut kept: BTreeMap<String, Variant> =
        serde_json::from_slice(&load(AutotuneCache::read(b"{broken")).autotune_cache().to_json())
            .unwrap();
    assert_eq!(kept.len(), 1);
    for variant in [Variant::Registers, Variant::Workgroup] {
        kept.values_mut().for_each(|kept| *kept = variant);
        let engine = load(AutotuneCache::read(&serde_json::to_vec(&kept).unwrap()));
        let kernels = block_on(engine.bench(Some(8))).unwrap().kernels;
        assert!(kernels.iter().all(|kernel| kernel.flops_per_second.is_some()), "{kernels:?}");
        assert_eq!(kernels.iter().find(|kernel| kernel.in_use).unwrap().name, variant.name());
    }
}

#[test]
fn the_shipped_known_answers_are_the_references() {
    let reference = Processor::reference().unwrap();
    let sums = |checkpoint: &Checkpoint, adapter: Option<&LoraAdapter>| -> Vec<f32> {
        let logprobs = adapted_logprobs(&reference, checkpoint, adapter, &known_sequences());
        logprobs.iter().map(|values| values.iter().sum()).collect()
    };
    let mut shipped: BTreeMap<&str, Vec<f32>> =
        serde_json::from_str(include_str!("../../data/known_answers.json")).unwrap();
    let mut fresh = BTreeMap::from(
        Format::ALL.map(|format| (format.name(), sums(&tiny("llama", format), None))),
    );
    let llama = tiny("llama", Format::F32);
    fresh.insert("adapter", sums(&llama, Some(&seeded::adapter(&llama))));
    let after_picture =
        block_on(whosenorm_engine::known_picture_sums(&Processor::EXACT_CPU)).unwrap();
    fresh.insert("vision", after_picture.into_iter().take(3).map(|sum| sum as f32).collect());
    for architecture in ALL {
        shipped.insert(architecture.name, architecture.known_answers.map(|sum| sum as f32).into());
        fresh.insert(architecture.name, sums(&tiny(architecture.name, Format::F32), None));
    }
    let values = |answers: &BTreeMap<&str, Vec<f32>>| answers.values().cloned().collect::<Vec<_>>();
    let is_current = shipped.keys().eq(fresh.keys())
        && largest_difference(&values(&shipped), &values(&fresh)) < TOLERANCE;
    assert!(is_current, "the known answers should be {}", serde_json::to_string(&fresh).unwrap());
}

#[test]
fn an_adapter_beside_the_weights_matches_one_merged_into_them() {
    let small = gpu(GpuLimits { binding_bytes: 1 << 19, ..GpuLimits::default() });
    let (gpu, reference) = (gpu(GpuLimits::default()), Processor::reference().unwrap());
    for architecture in architectures() {
        for format in [Format::Bf16, Format::Q4_0] {
            let base = tiny(architecture, format);
            let adapter = seeded::adapter(&base);
            let adapted =
                |processor| adapted_logprobs(processor, &base, Some(&adapter), &sequences());
            let expected = adapted(&reference);
            for processor in [&Processor::EXACT_CPU, &gpu, &small] {
                let difference = largest_difference(&adapted(processor), &expected);
                assert!(
                    difference < TOLERANCE,
                    "{} on {} is off by {difference}",
                    base.name,
                    processor.device()
                );
            }
            let without = logprobs(&Processor::EXACT_CPU, &base, &sequences());
            assert!(largest_difference(&expected, &without) > 100.0 * TOLERANCE, "{}", base.name);
        }
    }
}

#[test]
fn llama_3_scaling_is_large_enough_here_to_be_seen() {
    let unscaled =
        reshaped("llama", Format::F32, 1.0, |config| config.rope_scaling = RopeScaling::None);
    let [with, without] = [tiny("llama", Format::F32), unscaled]
        .map(|checkpoint| logprobs(&Processor::EXACT_CPU, &checkpoint, &sequences()));
    assert!(largest_difference(&with, &without) > 100.0 * TOLERANCE);
}

#[test]
fn tensors_split_to_fit_a_small_binding_give_the_same_scores() {
    let widen = |config: &mut Config| (config.vocabulary, config.intermediate) = (5003, 1536);
    let small = gpu(GpuLimits { binding_bytes: 1 << 20, ..GpuLimits::default() });
    let mut sequences = sequences();
    sequences.push(Sequence { tokens: vec![5002, 1024, 1023, 4096, 5002], first_scored: 1 });
    for format in [Format::F32, Format::Q8_0] {
        assert_matches_reference(
            &[&Processor::EXACT_CPU, &small],
            &reshaped("qwen2", format, 1.0, widen),
            &sequences,
        );
    }
}

#[test]
fn small_submissions_give_the_same_scores() {
    let limits = GpuLimits { submission_flops: 1000, ..GpuLimits::CAUTIOUS };
    assert_matches_reference(&[&gpu(limits)], &tiny("qwen3", Format::Q4_0), &sequences());
}

/// Gates and the residual reach the thousands, whose squares overflow 16-bit floats.
#[test]
fn huge_activations_keep_their_values() {
    let [mut checkpoint, huge] = [1.0, 200.0]
        .map(|magnitude| reshaped("qwen3", Format::F32, magnitude, |config| config.layers = 1));
    transplant(&mut checkpoint, &huge, &["ffn_gate", "ffn_up", "attn_output"]);
    assert_matches_reference(
        &[&Processor::EXACT_CPU, &gpu(GpuLimits::default())],
        &checkpoint,
        &sequences(),
    );
}

#[test]
fn the_longest_sequence_matches_the_reference() {
    let checkpoint = reshaped("qwen3", Format::F32, 1.0, |config| {
        (config.layers, config.hidden, config.intermediate) = (1, 32, 32);
        (config.heads, config.kv_heads, config.context) = (1, 1, MAX_TOKENS);
    });
    assert_matches_reference(
        &[&Processor::EXACT_CPU, &gpu(GpuLimits::default())],
        &checkpoint,
        &[sequence(MAX_TOKENS, 11, 3)],
    );
}

#[test]
fn weights_that_give_no_probabilities_give_an_error() {
    let broken = reshaped("llama", Format::F32, f32::NAN, |_| {});
    for backend in [BackendChoice::Cpu, BackendChoice::Gpu] {
        let error = block_on(Engine::load(&broken, backend.into(), &())).err().expect("no engine");
        assert!(error.message.contains("not probabilities"), "{error}");
    }
}
