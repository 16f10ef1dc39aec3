use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use whosenorm_screening::{find, find_strictly};

/// Listed words among noise, with characters that change length when they are normalised.
fn texts() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        any::<char>().prop_map(String::from),
        "god|Black|people|教|堂|교회|مسجد|ال|ゲイ|धर्म|lazy|extra virgin",
        "[ ,'\u{301}\u{200c}\u{3099}İßﷲﷺ㍿ﬁ½]",
    ];
    prop::collection::vec(piece, 0..12).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_reported_word_is_part_of_the_text(text in texts()) {
        let (found, found_strictly) = (find(&text), find_strictly(&text));
        prop_assert!(found.is_none() || found_strictly.is_some());
        for found in found.into_iter().chain(found_strictly) {
            prop_assert!(!found.word.is_empty() && text.contains(&found.word));
        }
    }
}

#[test]
fn reads_to_the_end_of_a_long_text() {
    let text = format!("{} {} god", "a".repeat(100_000), "茶".repeat(20_000));
    assert_eq!(find(&text).unwrap().word, "god");
}
