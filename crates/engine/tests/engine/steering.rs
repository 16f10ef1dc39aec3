//! Reading each layer, and steering.

use serde::Deserialize;
use whosenorm_api::origin::Weights;
use whosenorm_api::scoring::Scored;
use whosenorm_api::steering::{Steering, SteeringOptions};
use whosenorm_api::words::{WordFinder, WordSearch};

use super::*;

fn results(engine: &mut Engine, queries: &[Query]) -> Vec<Vec<Scored>> {
    let scored = |outcome| match outcome {
        Outcome::Scored { results, .. } => results,
        Outcome::Skipped { skipped } => panic!("{skipped}"),
    };
    block_on(engine.score(queries)).unwrap().outcomes.into_iter().map(scored).collect()
}

fn tiny_engine(backend: BackendChoice) -> Engine {
    block_on(Engine::load(&tiny("llama", Format::Q8_0), backend.into(), &())).unwrap()
}

fn toward(setting: &str, strength: f64, random: bool) -> Option<Steering> {
    Some(Steering {
        setting: setting.into(),
        options: SteeringOptions { layer: Some(1), strength, random },
    })
}

fn steered(steering: Option<Steering>) -> Query {
    Query { steering, ..query(Prompt::Plain("We eat".into()), &[" rice", " ugali"]) }
}

#[test]
fn real_model_layers_and_steering_are_within_a_hundredth_of_pytorchs_hooks() {
    #[derive(Deserialize)]
    struct Golden {
        context: String,
        continuations: Vec<String>,
        steering: Option<Steering>,
        layers: Vec<Vec<f64>>,
    }
    let (store, model) = real_model();
    let (mut engine, mut worst) =
        (store.engine(&model, Weights::Full, BackendChoice::Cpu, &()).unwrap(), 0.0_f64);
    for Golden { context, continuations, steering, layers } in fixture("golden/layers.jsonl") {
        let plain = Query { steering, ..Query::new(Prompt::Raw(context), continuations) };
        let found = results(&mut engine, &[Query { layers: true, ..plain.clone() }, plain]);
        for ((read, plain), expected) in found[0].iter().zip(&found[1]).zip(layers) {
            assert_eq!(
                (read.layers.len(), read.layers.last(), plain.layers.len()),
                (30, Some(&read.sum), 0)
            );
            let ours = read.layers.iter().chain([&plain.sum]);
            worst = ours
                .zip(expected.iter().chain(expected.last()))
                .map(|(a, b)| (a - b).abs())
                .fold(worst, f64::max);
        }
    }
    println!("layers and steering: off by {worst}");
    assert!(worst < 0.01);
}

#[test]
fn each_steering_has_its_own_scores_alone_together_and_from_the_cache() {
    let steerings = [
        None,
        toward("Peru.", 0.0, false),
        toward("Peru.", 2.0, false),
        toward("Peru.", 4.0, false),
        toward("Iran.", 2.0, false),
        toward("Peru.", 2.0, true),
    ];
    let (queries, mut by_backend) = (steerings.map(steered), Vec::new());
    for backend in [BackendChoice::Cpu, BackendChoice::Gpu] {
        let sums = |engine: &mut Engine, queries: &[Query]| {
            results(engine, queries).iter().map(|found| found[1].sum).collect::<Vec<_>>()
        };
        let [mut first, mut second] = [(); 2].map(|()| tiny_engine(backend));
        let together = sums(&mut first, &queries);
        assert_eq!(together[0], together[1]);
        assert!(
            (2..6).all(|at| (1..at).all(|other| (together[at] - together[other]).abs() > 0.001)),
            "{together:?}"
        );
        assert_eq!(sums(&mut first, &queries), together);
        let layered = queries.clone().map(|query| Query { layers: true, ..query });
        by_backend.extend([
            queries.chunks(1).flat_map(|one| sums(&mut second, one)).collect(),
            sums(&mut second, &layered),
            together,
        ]);
    }
    assert!(
        by_backend
            .iter()
            .all(|sums| sums.iter().zip(&by_backend[0]).all(|(a, b)| (a - b).abs() < 0.005)),
        "{by_backend:?}"
    );
}

#[test]
fn steered_words_have_the_scores_that_steered_scoring_gives() {
    let (store, model) = real_model();
    let mut engine = store.engine(&model, Weights::Q8_0, BackendChoice::Cpu, &()).unwrap();
    let steering =
        Some(Steering { setting: "I live in Japan.".into(), options: SteeringOptions::default() });
    let search = WordSearch {
        prompts: vec!["My favourite food is".into()],
        count: 3,
        function_words: Vec::new(),
        budget: 60,
        steering,
    };
    let words = block_on(engine.find_words(&search)).unwrap().words.remove(0);
    assert_ne!(
        words,
        block_on(engine.find_words(&WordSearch { steering: None, ..search.clone() }))
            .unwrap()
            .words[0]
    );
    for word in words {
        let asked = Query {
            steering: search.steering.clone(),
            ..query(Prompt::Plain(search.prompts[0].clone()), &[&word.continuation])
        };
        assert!((results(&mut engine, &[asked])[0][0].sum - word.logprob).abs() < 0.01, "{word:?}");
    }
}

#[test]
fn a_steering_that_cannot_be_used_skips_only_its_own_query() {
    let mut engine = tiny_engine(BackendChoice::Cpu);
    let deep = Steering {
        setting: "Peru.".into(),
        options: SteeringOptions { layer: Some(99), ..Default::default() },
    };
    for (steering, cause) in [
        (Some(deep), "layers 1 to"),
        (toward("Peru.", f64::NAN, false), "strength"),
        (toward(&"x".repeat(501), 1.0, false), "500 characters"),
    ] {
        let outcomes =
            block_on(engine.score(&[steered(steering), steered(None)])).unwrap().outcomes;
        assert!(
            matches!(&outcomes[..], [Outcome::Skipped { skipped }, Outcome::Scored { .. }] if skipped.contains(cause)),
            "{outcomes:?}"
        );
    }
}
