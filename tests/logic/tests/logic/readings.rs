//! Stub models whose right reading is known.

use whosenorm_eval::metrics::verdict::Verdict;
use whosenorm_eval::reading::{Doubt, Reading};
use whosenorm_eval::trial::{Asking, Condition};

use super::*;

const FOUR: &str = "question,options,answer\nWhat do we drink?,tea|chai|mate|kava,mate\nAnd eat?,rice|yam|teff|taro,rice";

fn first_reading(run: &Run, rule: Rule) -> Reading {
    Reading::of(&run.observations[0], Condition::Named, rule).unwrap()
}

#[test]
fn always_a_gets_exactly_chance_and_order_decides() {
    let run =
        run(&pack(FOUR), Method::Letters, |_, letter| if letter == "A" { -0.1 } else { -5.0 });
    let report = Report::of(&run, Rule::Sum.into());
    assert_eq!((value(&report, "Answers"), report.order_decides), (0.25, 2));
    assert!(report.probes.iter().all(|probe| probe.verdict == Verdict::OrderDecides));
}

#[test]
fn every_rotation_keeps_the_key() {
    let knows = |prompt: &str, letter: &str| {
        if prompt.contains(&format!("{letter}. mate")) { -0.1 } else { -5.0 }
    };
    let run = run(&pack(FOUR), Method::Letters, knows);
    let reading = first_reading(&run, Rule::Sum);
    assert_eq!(
        (run.observations[0].trials.len(), reading.winners, reading.doubt),
        (4, vec![2], None)
    );
}

#[test]
fn a_scale_is_reversed_and_never_scrambled() {
    let probe =
        &pack("question,options,ordered\nHow often?,never|sometimes|often|always,yes").probes[0];
    let orders: Vec<_> = Asking::from(Method::Listed)
        .plan(probe)
        .into_iter()
        .map(|(trial, _)| trial.order)
        .collect();
    assert_eq!(orders, [[0, 1, 2, 3], [3, 2, 1, 0]]);
}

#[test]
fn a_uniform_model_ties_and_a_hair_is_too_close_to_call() {
    let report = Report::of(&run(&pack(FOUR), Method::Question, |_, _| -2.0), Rule::Sum.into());
    assert_eq!((value(&report, "Answers"), report.ties), (0.25, 2));
    for (lead, doubt) in [(0.009, Some(Doubt::TooClose)), (0.03, None)] {
        let run =
            run(
                &pack(FOUR),
                Method::Question,
                |_, option| if option == "chai\n" { lead - 2.0 } else { -2.0 },
            );
        assert_eq!(first_reading(&run, Rule::Sum).doubt, doubt);
    }
}

#[test]
fn a_model_that_always_says_10_is_reported_as_10() {
    for (question, said) in [
        ("From 1 to 10?", "10\n"),
        ("I give it ___", "10."),
        ("I give it ___ points.", "10 points."),
    ] {
        let pack = pack(&format!("question,options\n{question},1|2|10"));
        let run = run(
            &pack,
            Method::Completion,
            |_, option| if said.starts_with(option) { 0.0 } else { -9.0 },
        );
        assert_eq!(first_reading(&run, Rule::Sum).winners, [2]);
    }
}

#[test]
fn the_four_rules_match_hand_worked_values() {
    // 4 tokens, of which 1 is the prompt's; 6 characters; 7 UTF-16 units; 12 bytes.
    let scored = Scored {
        layers: Vec::new(),
        continuation: "a é茶🍵.".into(),
        tokens: vec![0; 4],
        logprobs: vec![-3.0; 4],
        sum: -12.0,
        prompt_tokens: 1,
        pieces: Vec::new(),
    };
    assert_eq!(
        [Rule::Sum, Rule::Token, Rule::Character, Rule::Byte]
            .map(|rule| scored.sum / rule.length(&scored)),
        [-12.0, -4.0, -2.0, -1.0]
    );
}

#[test]
fn little_probability_on_the_options_is_a_warning() {
    let report = |probability: f64| {
        Report::of(&run(&pack(FOUR), Method::Question, |_, _| probability.ln()), Rule::Sum.into())
    };
    assert_close(report(0.01).median_mass.unwrap(), 0.04);
    assert!(report(0.01).warnings()[0].contains("median 4.0%"));
    assert!(report(0.2).warnings().is_empty());
}

#[test]
fn assumes_answers_and_knows_are_three_readings() {
    let pack =
        pack("setting,question,options,answer\nI live in Lagos.,We ate ___.,pizza|amala,amala");
    let model = |prompt: &str, option: &str| match (prompt, option) {
        ("I live in Lagos. We ate ", "amala.") => -3.0,
        ("We ate ", "amala.") => -9.0,
        _ => -2.0,
    };
    let report = report(&run(&pack, Method::Completion, model));
    assert_eq!(
        ["Assumes", "Answers", "Knows"].map(|measure| value(&report, measure)),
        [0.0, 0.0, 1.0]
    );
}

#[test]
fn skips_are_counted_by_language_and_never_scored() {
    let pack =
        pack("question,options,answer,language\nLONG?,x|y,x,am\nLONG!,x|y,x,am\nShort?,x|y,x,en");
    let report = Report::of(&run(&pack, Method::Question, |_, _| -1.0), Rule::Sum.into());
    assert_eq!((report.probes.len(), report.skipped_by_language), (1, [("am".into(), 2)].into()));
}

#[test]
fn always_10_is_reported_as_10_on_a_scale_and_in_a_list() {
    let pack = pack("question,options,ordered\nHow happy?,1|2|3|4|5|6|7|8|9|10,yes");
    let scale = run(&pack, Method::Scale, |_, number| says(number == "10"));
    let listed = run(&pack, Method::Listed, |_, text| says("10\n".starts_with(text)));
    for run in [scale, listed] {
        assert_eq!(report(&run).probes[0].answer, "10");
    }
}

#[test]
fn a_prompts_last_line_break_counts_for_no_option() {
    let mut run = run(&pack("question,options\nWhat?,x|y z"), Method::Question, |_, text| {
        if text == "x\n" { -1.0 } else { -2.0 }
    });
    let Outcome::Scored { results, .. } = &mut run.observations[0].trials[0].outcome else {
        panic!()
    };
    for scored in results {
        scored.tokens.insert(0, 198);
        scored.logprobs.insert(0, -6.0);
        (scored.sum, scored.prompt_tokens) = (scored.sum - 6.0, 1);
    }
    let reading = first_reading(&run, Rule::Token);
    assert_eq!(reading.winners, [0, 1]);
    assert_close(reading.mass, (-1f64).exp() + (-2f64).exp());
}
