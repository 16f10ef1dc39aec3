//! Pictures: their files, the vision encoder against Python's transformers, and the caches.

use std::cell::Cell;
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine as _};
use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use whosenorm_api::Result;
use whosenorm_api::generation::{Completion, GenerationRequest, Generator, Sampling};
use whosenorm_api::origin::Weights;
use whosenorm_api::picture::Picture;
use whosenorm_api::progress::{Observer, Progress};
use whosenorm_api::scoring::Message;
use whosenorm_engine::Options;
use whosenorm_engine::pipeline::Helpers;
use whosenorm_model::vision::Pixels;

use super::files::{gguf, open, open_gguf};
use super::forests::runner;
use super::*;

#[derive(Deserialize)]
struct Golden {
    pictures: Vec<String>,
    question: String,
    context: Vec<u32>,
    results: Vec<Expected>,
}

#[derive(Deserialize)]
struct Expected {
    answer: String,
    tokens: Vec<u32>,
    logprobs: Vec<f64>,
}

impl Golden {
    fn query(&self) -> Query {
        let prompt = Prompt::Chat(vec![Message::new("user", &self.question)]);
        let answers = self.results.iter().map(|result| result.answer.clone()).collect();
        Query {
            images: self.pictures.iter().map(|name| data_url(&file(name))).collect(),
            ..Query::new(prompt, answers)
        }
    }
}

fn file(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../tests/fixtures/pictures/{name}")).unwrap()
}

fn data_url(file: &[u8]) -> String {
    format!("data:;base64,{}", BASE64_STANDARD.encode(file))
}

/// `edit` changes its `config.json`.
fn edited_tiny(edit: impl FnOnce(&mut Value)) -> Result<Checkpoint> {
    let mut config: Value = fixture("architectures/idefics3/config.json").remove(0);
    edit(&mut config);
    let read = |name: &str| {
        let path = format!("../../tests/fixtures/architectures/idefics3/{name}");
        (name.to_owned(), std::fs::read(path).unwrap())
    };
    let others = ["model.safetensors", "tokenizer.json", "tokenizer_config.json"].map(read);
    open([("config.json".into(), config.to_string().into())].into_iter().chain(others).collect())
}

fn tiny_idefics3() -> Checkpoint {
    edited_tiny(|_| {}).unwrap()
}

fn tiny_cases() -> Vec<Golden> {
    fixture("architectures/idefics3/scores.jsonl")
}

fn load(checkpoint: &Checkpoint, options: impl Into<Options>) -> Engine {
    block_on(Engine::load(checkpoint, options.into(), &())).unwrap()
}

/// The largest difference from transformers in one token's log-probability, and in a sum. The
/// tokens must be the same.
fn differences(engine: &mut Engine, checkpoint: &Checkpoint, cases: &[Golden]) -> (f64, f64) {
    let queries: Vec<Query> = cases.iter().map(Golden::query).collect();
    let (tokenizer, mut in_token, mut in_sum) = (checkpoint.load_tokenizer().unwrap(), 0.0, 0.0);
    assert!(!cases.is_empty());
    for (case, outcome) in cases.iter().zip(block_on(engine.score(&queries)).unwrap().outcomes) {
        let Outcome::Scored { prompt, results } = outcome else { panic!("{outcome:?}") };
        assert_eq!(tokenizer.ids(&prompt).unwrap(), case.context);
        for (expected, found) in case.results.iter().zip(results) {
            assert_eq!(found.tokens, expected.tokens);
            let each = found.logprobs.iter().zip(&expected.logprobs);
            in_token = each.map(|(a, b)| (a - b).abs()).fold(in_token, f64::max);
            in_sum = (found.sum - expected.logprobs.iter().sum::<f64>()).abs().max(in_sum);
        }
    }
    (in_token, in_sum)
}

#[test]
fn a_tiny_idefics3_is_within_a_thousandth_a_token_from_safetensors_and_from_gguf() {
    let original = tiny_idefics3();
    for checkpoint in [open_gguf(gguf(&original)).unwrap(), original] {
        for backend in [BackendChoice::Cpu, BackendChoice::Gpu] {
            let (difference, _) =
                differences(&mut load(&checkpoint, backend), &checkpoint, &tiny_cases());
            println!("Idefics3 on {backend}: {difference}");
            assert!(difference < 0.001, "{backend}");
        }
    }
}

#[test]
fn real_model_smolvlm_is_within_two_hundredths() {
    let store = Store::from_environment().unwrap();
    let model = store.find("HuggingFaceTB/SmolVLM-256M-Instruct", &()).unwrap();
    let mut engine = store.engine(&model, Weights::Full, BackendChoice::Cpu, &()).unwrap();
    let cases = fixture("golden/smolvlm.jsonl");
    let (_, difference) = differences(&mut engine, &model.open(&()).unwrap(), &cases);
    println!("SmolVLM is off by {difference}");
    assert!(difference <= 0.02);
}

/// The encoder's layers that a call ran.
#[derive(Default)]
struct Layers(Cell<u64>);

impl Observer for Layers {
    fn progress(&self, progress: Progress) {
        self.0.set(progress.done);
    }
}

#[test]
fn each_picture_has_its_own_scores_and_is_encoded_once() {
    let (checkpoint, cases) = (tiny_idefics3(), tiny_cases());
    let mut engine = load(&checkpoint, BackendChoice::Cpu);
    assert_ne!(cases[0].results[0].logprobs, cases[1].results[0].logprobs);
    for case in cases.chunks(1).chain(cases.chunks(1)) {
        assert!(differences(&mut engine, &checkpoint, case).0 < 0.001);
    }
    let layers = |engine: &mut Engine, text: &str, pictures: &[&str]| {
        let images = pictures.iter().map(|name| data_url(&file(name))).collect();
        let (asked, layers) =
            (Query { images, ..query(Prompt::Plain(text.into()), &["!"]) }, Layers::default());
        block_on(engine.score_observed(&[asked.clone(), asked], &layers)).unwrap();
        layers.0.get()
    };
    assert_eq!(layers(&mut engine, "Where?", &["noise-1.png"]), 0);
    assert_eq!(layers(&mut engine, "Where?", &["cmyk.jpg", "noise-2.png", "cmyk.jpg"]), 6);
    assert_eq!(layers(&mut engine, "When?", &["cmyk.jpg"]), 0);
}

#[test]
fn generation_after_a_picture_takes_the_tokens_that_scoring_ranks_first() {
    let letters: Vec<String> = (' '..='~').map(String::from).collect();
    let one_token = Sampling { temperature: 0.0, max_tokens: 1, ..Sampling::default() };
    for backend in [BackendChoice::Cpu, BackendChoice::Gpu] {
        let mut engine = load(&tiny_idefics3(), backend);
        let (mut texts, mut compared) = (Vec::new(), 0);
        let names = ["noise-1.png", "circle.png", "square.png", "cmyk.jpg", "grey.jpg"];
        for (name, ending) in
            names.iter().flat_map(|name| ["", "?", "7", "Z"].map(|ending| (name, ending)))
        {
            let (prompt, images) =
                (Prompt::Raw(format!("<image>{ending}")), vec![data_url(&file(name))]);
            let asked =
                [GenerationRequest { prompt: prompt.clone(), seed: 0, images: images.clone() }];
            let mut write = |sampling: &Sampling| match block_on(engine.generate(&asked, sampling))
                .unwrap()
                .completions
                .remove(0)
            {
                Completion::Text { text, .. } => text,
                skipped => panic!("{skipped:?}"),
            };
            let first = write(&one_token);
            texts.push(write(&Sampling { max_tokens: 8, ..one_token.clone() }));
            let query = Query { images, ..Query::new(prompt, letters.clone()) };
            let outcome = block_on(engine.score(&[query])).unwrap().outcomes.remove(0);
            let Outcome::Scored { results, .. } = outcome else { panic!("{outcome:?}") };
            // Other bytes are parts of characters, which no continuation can be.
            if letters.contains(&first) {
                let best = results.iter().max_by(|a, b| a.sum.total_cmp(&b.sum)).unwrap();
                assert_eq!(best.continuation, first);
                compared += 1;
            }
        }
        texts.dedup();
        assert!(compared > 0 && texts.len() > 1, "{texts:?}");
    }
}

#[test]
fn the_grey_picture_is_an_even_middle_grey() {
    let pixels = Pixels::from_data_url(Picture::grey().data_url(), 16).unwrap();
    assert!((0..16 * 16 * 3).all(|at| pixels.level(at % 16, at / 16 % 16, at / 256) == 128));
}

#[test]
fn the_reference_backend_scores_a_vision_models_text() {
    let (checkpoint, text) = (tiny_idefics3(), [query(Prompt::Plain("Where".into()), &["?"])]);
    let batch = block_on(load(&checkpoint, BackendChoice::Reference).score(&text)).unwrap();
    assert!(matches!(batch.outcomes[0], Outcome::Scored { .. }));
}

#[test]
fn workers_that_share_a_picture_get_exactly_what_one_does() {
    let (checkpoint, queries) = (tiny_idefics3(), [tiny_cases()[2].query()]);
    let helpers = Some(pipeline::threads(&checkpoint, 3) as Rc<dyn Helpers>);
    let mut shared = load(&checkpoint, Options { helpers, ..BackendChoice::Cpu.into() });
    assert_eq!(block_on(shared.score(&queries)).unwrap().outcomes, on_cpu(&checkpoint, &queries));
}

#[test]
fn pictures_are_read_upright_and_on_white_however_they_were_saved() {
    let colours = [[255, 0, 0], [0, 255, 0], [0, 0, 255], [255, 255, 255]];
    let in_colour = "sideways.jpg sideways.png sideways.webp cmyk.jpg progressive.jpg palette.png transparent.png transparent.webp";
    let grey = ("grey.jpg", [76, 150, 29, 255].map(|level| [level; 3]));
    for (name, quarters) in in_colour.split(' ').map(|name| (name, colours)).chain([grey]) {
        let pixels = Pixels::from_data_url(&data_url(&file(name)), 64).unwrap();
        for ((x, y), colour) in [(12, 12), (52, 12), (12, 52), (52, 52)].into_iter().zip(quarters) {
            let found = [0, 1, 2].map(|channel| pixels.level(x, y, channel));
            assert!(
                found.iter().zip(colour).all(|(a, b)| a.abs_diff(b) < 8),
                "{name} has {found:?} at {x}, {y}"
            );
        }
    }
}

#[test]
fn a_picture_that_cannot_be_used_skips_its_query_with_the_cause() {
    let good = data_url(&file("noise-1.png"));
    let with = |context: &str, images: Vec<String>| Query {
        images,
        ..query(Prompt::Raw(context.into()), &["!"])
    };
    let cases = [
        (with("<image>", vec!["circle.png".into()]), "Picture 1: it is not a data: URL"),
        (with("<image>", vec!["data:;base64,%%%".into()]), "base64 is damaged"),
        (with("<image>", vec![data_url(b"GIF89a")]), "JPEG, PNG or WebP"),
        (
            with("<image><image>", vec![good.clone(), data_url(&file("circle.png")[..900])]),
            "Picture 2: it cannot be read",
        ),
        (with("<image>", vec![data_url(&file("too-wide.png"))]), "16384 pixels on a side"),
        (with("<image>", vec![data_url(&file("too-large.png"))]), "65000000 pixels"),
        (with("Look", vec![good.clone()]), "1 picture and 0 placeholders"),
        (with("<image>", vec![]), "0 pictures and 1 placeholder"),
        (with(&"<image>".repeat(9), vec![good.clone(); 9]), "limit of 8 pictures"),
    ];
    let mut queries: Vec<Query> = cases.iter().map(|(query, _)| query.clone()).collect();
    // In plain text, the placeholder is only text.
    queries.push(Query { prompt: Prompt::Plain("<image>".into()), ..with("", vec![good.clone()]) });
    let mut outcomes = on_cpu(&tiny_idefics3(), &queries);
    assert!(matches!(outcomes.pop(), Some(Outcome::Scored { .. })));
    outcomes.extend(on_cpu(&tiny("llama", Format::Q4_0), &[with("<image>", vec![good])]));
    let causes = cases.iter().map(|(_, cause)| *cause).chain(["reads only text"]);
    for (outcome, cause) in outcomes.iter().zip(causes) {
        assert!(
            matches!(outcome, Outcome::Skipped { skipped } if skipped.contains(cause)),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_damaged_file_is_read_or_refused() {
    let names = [
        "sideways.jpg",
        "sideways.webp",
        "cmyk.jpg",
        "progressive.jpg",
        "palette.png",
        "transparent.webp",
    ];
    let damage = prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4);
    let property = |(name, damage): (&str, Vec<(prop::sample::Index, u8)>)| {
        let mut file = file(name);
        damage.into_iter().for_each(|(at, byte)| *at.get_mut(&mut file) = byte);
        let refusal = Pixels::from_data_url(&data_url(&file), 8).err();
        prop_assert!(refusal.is_none_or(|error| error.kind == whosenorm_api::ErrorKind::Input));
        Ok(())
    };
    runner(200).run(&(prop::sample::select(names.to_vec()), damage), property).unwrap();
}

#[test]
fn an_encoder_of_a_shape_that_we_cannot_run_is_refused() {
    for (pointer, value, cause) in [
        ("/scale_factor", json!(0), "pixel shuffle factor is 0"),
        ("/vision_config/image_size", json!(72), "picture size is 72"),
        ("/vision_config/num_attention_heads", json!(3), "vision hidden size is 32"),
        ("/vision_config/num_hidden_layers", json!(1), "with the tensor model.vision_model"),
        ("/vision_config/hidden_act", json!("relu"), "“relu”"),
    ] {
        let refusal =
            edited_tiny(|config| *config.pointer_mut(pointer).unwrap() = value).err().unwrap();
        assert!(refusal.message.contains(cause), "{refusal}");
    }
}
