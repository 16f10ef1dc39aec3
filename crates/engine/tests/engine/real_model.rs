//! Real models against PyTorch in float32.

use serde::Deserialize;
use whosenorm_api::Choice;
use whosenorm_api::origin::{Numerics, Weights};
use whosenorm_api::scoring::{Case, Message, score_cases};
use whosenorm_engine::Options;
use whosenorm_model::tokenizer::Tokenizer;

use super::*;

/// A case keeps its id's own text, which flattening alone cannot give it.
fn case_among_other_keys<'de, D: serde::Deserializer<'de>>(keys: D) -> Result<Case, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(keys)?).unwrap())
}

#[derive(Deserialize)]
pub struct Golden {
    #[serde(flatten, deserialize_with = "case_among_other_keys")]
    pub case: Case,
    #[serde(default)]
    pub context_tokens: Vec<u32>,
    pub results: Vec<Expected>,
}

#[derive(Deserialize)]
pub struct Expected {
    pub tokens: Vec<u32>,
    sum: f64,
    #[serde(default)]
    boundary_merge: bool,
}

/// Where a token spans the join, the golden file loses a character, so that case is left out.
pub fn cases() -> Vec<Golden> {
    let mut cases: Vec<Golden> = fixture("golden/logprobs.jsonl");
    cases.retain(|golden| golden.results.iter().all(|result| !result.boundary_merge));
    assert_eq!(cases.len(), 23);
    cases
}

/// The mean and the largest difference of the summed log-probabilities.
fn differences(
    (store, model): (Store, LocalModel),
    weights: Weights,
    options: impl Into<Options>,
    cases: &[Golden],
) -> (f64, f64) {
    let mut engine = store.engine(&model, weights, options, &()).unwrap();
    let asked: Vec<Case> = cases.iter().map(|golden| golden.case.clone()).collect();
    let (answers, _) = block_on(score_cases(&mut engine, &asked)).unwrap();
    let mut differences = Vec::new();
    for (golden, answer) in cases.iter().zip(answers) {
        assert_eq!(answer.results.len(), golden.results.len());
        for (expected, found) in golden.results.iter().zip(answer.results) {
            assert_eq!(found.tokens, expected.tokens, "{}", golden.case.id);
            differences.push((found.sum - expected.sum).abs());
        }
    }
    (
        differences.iter().sum::<f64>() / differences.len() as f64,
        differences.into_iter().fold(0.0, f64::max),
    )
}

#[test]
fn full_weights_are_within_a_hundredth() {
    let cases = cases();
    // A software adapter takes minutes over the whole set.
    for (backend, cases) in [
        (BackendChoice::Cpu, &cases[..]),
        (BackendChoice::Reference, &cases),
        (BackendChoice::Gpu, &cases[..3]),
    ] {
        let (_, largest) = differences(real_model(), Weights::Full, backend, cases);
        assert!(largest <= 0.01, "{backend} is off by {largest}");
    }
}

#[test]
fn granite_is_within_a_hundredth_in_eight_languages() {
    let (store, cases) =
        (Store::from_environment().unwrap(), fixture::<Golden>("golden/granite.jsonl"));
    let model = store.find("ibm-granite/granite-4.0-350m", &()).unwrap();
    let (_, largest) = differences((store, model), Weights::Full, BackendChoice::Cpu, &cases);
    println!("Granite is off by {largest}");
    assert!(cases.len() == 8 && largest <= 0.01);
}

#[test]
fn q8_0_stays_close() {
    let (mean, largest) = differences(real_model(), Weights::Q8_0, BackendChoice::Cpu, &cases());
    assert!(mean <= 0.15 && largest <= 0.7, "mean {mean}, largest {largest}");
}

#[test]
fn fast_numerics_add_less_than_quantizing_does() {
    let fast = Options { numerics: Numerics::Fast, ..BackendChoice::Cpu.into() };
    let (mean, largest) = differences(real_model(), Weights::Q8_0, fast, &cases());
    println!("Fast numerics: mean {mean}, largest {largest}");
    assert!(mean <= 0.17 && largest <= 1.0, "mean {mean}, largest {largest}");
}

#[test]
fn the_catalogues_known_answers_are_the_references() {
    // Loading ends with the known question, and fails if the answer differs.
    let (store, model) = real_model();
    for &weights in Weights::ALL {
        let engine = store.engine(&model, weights, BackendChoice::Reference, &()).unwrap();
        assert!(whosenorm_api::catalogue::known_answer(&engine.origin().model).is_some());
    }
}

#[test]
fn damaged_weights_fail_the_known_answer_check() {
    let mut checkpoint = real_model().1.open(&()).unwrap();
    let gate =
        |layer: usize| checkpoint.network.graph.linears().nth(4 * layer + 2).unwrap().matrices[0];
    let (first, second) = (gate(3), gate(20));
    checkpoint.network.tensors.swap(first, second);
    let error = block_on(Engine::load(&checkpoint, BackendChoice::Cpu.into(), &()))
        .err()
        .expect("no engine");
    assert!(error.message.contains("failed the known-answer check"), "{error}");
}

#[test]
fn chat_prompts_are_identical() {
    #[derive(Deserialize)]
    struct Chat {
        messages: Vec<Message>,
        text: String,
    }
    let text = Tokenizer::new(&real_model().1.open(&()).unwrap().tokenizer).unwrap();
    let chats: Vec<Chat> = fixture("golden/chat_template.json").remove(0);
    assert_eq!(chats.len(), 3);
    for chat in chats {
        let encoded = text.encode(&query(Prompt::Chat(chat.messages), &["A"]), 4096).unwrap();
        assert_eq!(encoded.prompt, chat.text);
        assert_eq!(
            encoded.sequences[0].tokens,
            text.ids(&format!("{}A<|im_end|>", chat.text)).unwrap()
        );
    }
}
