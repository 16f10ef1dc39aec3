//! Sharing work must never change a score.

use proptest::prelude::*;
use proptest::test_runner::{Config as Cases, RngSeed, TestRunner};
use whosenorm_engine::Options;
use whosenorm_engine::forest::{BatchLimits, Caching, pack_sequences};

use super::*;

/// Three different tokens, so that sequences often share a beginning or repeat.
pub fn sequences() -> impl Strategy<Value = Vec<Sequence>> {
    let sequence = (prop::collection::vec(0..3u32, 2..24), any::<usize>())
        .prop_map(|(tokens, cut)| Sequence { first_scored: 1 + cut % (tokens.len() - 1), tokens });
    prop::collection::vec(sequence, 1..12)
}

pub fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Cases {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Cases::default()
    })
}

#[test]
fn each_row_sees_exactly_its_own_path_and_each_token_is_scored_once() {
    let property = |(sequences, preferred): (Vec<Sequence>, usize)| {
        let mut members = Vec::new();
        for forest in pack_sequences(&sequences, BatchLimits { preferred, most: 30 }, Caching::Off)
        {
            prop_assert!(forest.tokens.len() <= 30);
            for q in 0..forest.tokens.len() {
                let seen: Vec<u32> = (0..=q)
                    .filter(|&k| q < forest.ends[k] as usize)
                    .map(|k| forest.tokens[k])
                    .collect();
                prop_assert_eq!(seen.len(), forest.depths[q] as usize + 1);
                prop_assert_eq!(seen, forest.path_to(q as u32));
            }
            let asked = forest.targets.iter().map(|target| {
                [forest.path_to(forest.scored_rows[target.slot as usize]), vec![target.token]]
                    .concat()
            });
            let wanted = forest.members.iter().map(|&at| &sequences[at]).flat_map(
                |Sequence { tokens, first_scored }| {
                    (*first_scored..tokens.len()).map(|last| tokens[..=last].to_vec())
                },
            );
            prop_assert_eq!(asked.collect::<Vec<_>>(), wanted.collect::<Vec<_>>());
            members.extend(forest.members);
        }
        members.sort_unstable();
        prop_assert_eq!(members, (0..sequences.len()).collect::<Vec<_>>());
        Ok(())
    };
    runner(500).run(&(sequences(), 1..40usize), property).unwrap();
}

#[test]
fn a_shared_prompt_gets_its_rows_once_and_a_last_token_gets_none() {
    let option = |tail: &[u32]| Sequence { tokens: [&[9; 100], tail].concat(), first_scored: 100 };
    let forests = pack_sequences(
        &[option(&[1]), option(&[2, 3]), option(&[2, 4, 5])],
        BatchLimits { preferred: 8, most: 4096 },
        Caching::Off,
    );
    assert_eq!((forests.len(), forests[0].tokens.len(), forests[0].scored_rows.len()), (1, 102, 3));
}

#[test]
fn forests_are_even_and_never_part_a_prompt_from_its_options() {
    let probe = |number: u32| {
        (0..4).map(move |option| Sequence {
            tokens: [vec![7; 20], vec![100 + number; 30], vec![option; 4]].concat(),
            first_scored: 50,
        })
    };
    let sequences: Vec<Sequence> = (0..30).flat_map(probe).collect();
    let forests =
        pack_sequences(&sequences, BatchLimits { preferred: 400, most: 4096 }, Caching::Off);
    let probes: Vec<f64> = forests.iter().map(|forest| forest.members.len() as f64 / 4.0).collect();
    assert_eq!(probes.len(), 4);
    assert!(probes.iter().all(|&count| count == 7.0 || count == 8.0), "{probes:?}");
}

#[test]
fn a_repeated_query_comes_from_the_cache_unless_that_is_off() {
    let checkpoint = tiny("llama", Format::Q8_0);
    let [old, new] =
        ["We had", "They had"].map(|text| query(Prompt::Plain(text.into()), &[" tea", " chai"]));
    let [with, without] = [true, false].map(|cache| {
        let options = Options { cache, ..BackendChoice::Cpu.into() };
        let mut engine = block_on(Engine::load(&checkpoint, options, &())).unwrap();
        let asked = [vec![old.clone()], vec![new.clone(), old.clone()], vec![old.clone()]];
        asked.map(|queries| block_on(engine.score(&queries)).unwrap())
    });
    assert_eq!(with.each_ref().map(|batch| batch.cached), [false, false, true]);
    assert!(with.iter().zip(without).all(|(a, b)| a.outcomes == b.outcomes && !b.cached));
}

#[test]
fn a_forest_scores_as_its_sequences_do_alone_in_any_order_and_batch_size() {
    let shrink =
        |config: &mut Config| (config.hidden, config.intermediate, config.head_size) = (64, 64, 16);
    let checkpoint = reshaped("llama", Format::Q8_0, 3.0, shrink);
    for processor in cpu_and_gpu() {
        let backend = block_on(processor.load(&checkpoint, &())).unwrap();
        let property = |(sequences, preferred): (Vec<Sequence>, usize)| {
            for forest in
                pack_sequences(&sequences, BatchLimits { preferred, most: 4096 }, Caching::Off)
            {
                let together = block_on(backend.evaluate(&forest)).unwrap();
                let alone = |&at: &usize| {
                    block_on(score_sequences(&*backend, &sequences[at..=at])).unwrap().remove(0)
                };
                let difference = largest_difference(
                    &[together],
                    &forest.members.iter().map(alone).collect::<Vec<_>>(),
                );
                prop_assert!(difference < 1e-4, "{} is off by {difference}", processor.device());
            }
            Ok(())
        };
        runner(40).run(&(sequences().prop_shuffle(), 1..150usize), property).unwrap();
    }
}
