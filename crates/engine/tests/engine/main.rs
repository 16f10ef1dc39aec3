//! One test binary, since each takes long to link.

mod architectures;
mod downloads;
mod files;
mod forests;
mod generation;
mod gradients;
mod kernels;
mod numerics;
mod ops;
mod pictures;
mod pipeline;
mod previews;
mod real_model;
mod real_model_tokens;
mod reasoning;
mod sessions;
mod steering;
mod words;

use pollster::block_on;
use whosenorm_api::origin::BackendChoice;
use whosenorm_api::scoring::{Outcome, Prompt, Query, Scorer};
use whosenorm_engine::{Engine, Processor, score_sequences};
use whosenorm_hub::store::{LocalModel, Store};
use whosenorm_model::tokenizer::Sequence;
use whosenorm_model::{Architecture, Checkpoint, Config, Format, LoraAdapter, seeded};

fn architectures() -> impl Iterator<Item = &'static str> {
    whosenorm_model::architectures::ALL.iter().map(|architecture| architecture.name)
}

fn tiny(architecture: &str, format: Format) -> Checkpoint {
    seeded::tiny(Architecture::named(architecture).unwrap(), format)
}

/// A seeded model of another shape. `magnitude` scales its matrices.
fn reshaped(
    architecture: &str,
    format: Format,
    magnitude: f32,
    reshape: impl FnOnce(&mut Config),
) -> Checkpoint {
    let architecture = Architecture::named(architecture).unwrap();
    let mut config = seeded::config(architecture);
    reshape(&mut config);
    seeded::checkpoint(architecture, config, format, magnitude)
}

/// Takes the tensors with these words in their GGUF names from another model of the same shape.
fn transplant(checkpoint: &mut Checkpoint, donor: &Checkpoint, names: &[&str]) {
    for (tensor, other) in checkpoint.network.tensors.iter_mut().zip(&donor.network.tensors) {
        if names.iter().any(|name| tensor.names.gguf.contains(name)) {
            tensor.clone_from(other);
        }
    }
}

fn cpu_and_gpu() -> [Processor; 2] {
    let gpu = block_on(Processor::gpu(Default::default()));
    [
        Processor::EXACT_CPU,
        gpu.expect("`make test` installs a software adapter where there is no GPU"),
    ]
}

/// `make check` leaves out the tests that have `real_model` in their names.
fn real_model() -> (Store, LocalModel) {
    let store = Store::from_environment().unwrap();
    let model = store.find(whosenorm_api::catalogue::DEFAULT_MODEL, &()).unwrap();
    (store, model)
}

fn fixture<T: serde::de::DeserializeOwned>(name: &str) -> Vec<T> {
    let text = std::fs::read_to_string(format!("../../tests/fixtures/{name}")).unwrap();
    serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
}

fn logprobs(
    processor: &Processor,
    checkpoint: &Checkpoint,
    sequences: &[Sequence],
) -> Vec<Vec<f32>> {
    adapted_logprobs(processor, checkpoint, None, sequences)
}

fn adapted_logprobs(
    processor: &Processor,
    checkpoint: &Checkpoint,
    adapter: Option<&LoraAdapter>,
    sequences: &[Sequence],
) -> Vec<Vec<f32>> {
    let backend = block_on(processor.load(checkpoint, &())).unwrap();
    if adapter.is_some() {
        block_on(backend.set_adapter(adapter)).unwrap();
    }
    block_on(score_sequences(&*backend, sequences)).unwrap()
}

/// Between any two tokens' log-probabilities.
fn largest_difference(first: &[Vec<f32>], second: &[Vec<f32>]) -> f32 {
    let (first, second) = (first.concat(), second.concat());
    assert!(!first.is_empty() && first.len() == second.len());
    first.iter().zip(second).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}

fn query(prompt: Prompt, continuations: &[&str]) -> Query {
    Query::new(prompt, continuations.iter().map(|text| text.to_string()).collect())
}

fn on_cpu(checkpoint: &Checkpoint, queries: &[Query]) -> Vec<Outcome> {
    block_on(async {
        Engine::load(checkpoint, BackendChoice::Cpu.into(), &()).await?.score(queries).await
    })
    .unwrap()
    .outcomes
}
