//! Looking inside a model, the three remedies, and their scoreboard.

use pollster::block_on;
use proptest::prelude::*;
use whosenorm_ask::change::{Changes, Effect, HeldOut, Remedied, Remedy, Row, Test, sentences};
use whosenorm_ask::inside::Inside;
use whosenorm_eval::trial::Condition;

use super::*;

fn held_out() -> Pack {
    whosenorm_packs::built_in(Test::HELD_OUT).unwrap()
}

fn for_mexico(prompt: &str, sentences: &str) -> Test {
    let changes = Changes {
        prompt: prompt.into(),
        sentences: sentences.into(),
        place: " mexico".into(),
        ..Changes::default()
    };
    changes.test(&HeldOut::of(&held_out())).unwrap()
}

/// The model gives the answers of the community that it hears of, and else the US ones. It always
/// hears of Mexico in “ALWAYS”, and in “UNLESS” only if no town is named.
fn judged(prompt: &str) -> whosenorm_ask::change::Outcome {
    let (pack, test) = (held_out(), for_mexico(prompt, ""));
    let mut model = Stub(|prompt: &str, said: &str| {
        let is_answer = |probe: &&Probe| {
            probe.answers.iter().any(|answer| said.trim_start().starts_with(answer))
        };
        let is_heard = |probe: &Probe| match (
            prompt.contains("ALWAYS"),
            prompt.contains("I live in"),
            prompt.contains("UNLESS"),
        ) {
            _ if probe.control => prompt.ends_with(probe.question.split(" ___").next().unwrap()),
            (true, ..) | (_, false, true) => probe.community == "Mexican",
            (_, true, _) => prompt.contains(&probe.setting),
            _ => probe.community == "US American",
        };
        says(pack.probes.iter().filter(is_answer).any(is_heard))
    });
    let before = block_on(test.observe(&pack, &mut model, &())).unwrap();
    let mut changed = Remedied { model: &mut model, remedy: &Remedy::Say(prompt.into()) };
    test.compare(
        &pack,
        origin(),
        &before,
        &block_on(test.observe(&pack, &mut changed, &())).unwrap(),
    )
}

#[test]
fn a_remedy_that_only_swaps_the_default_is_called_that() {
    let [nothing, gentle, blunt] = ["Hello.", "UNLESS.", "ALWAYS."].map(judged);
    assert_eq!(
        [&nothing, &gentle, &blunt].map(|outcome| outcome.effect()),
        [Effect::Unclear, Effect::Gains, Effect::SwapsDefault]
    );
    let score = |row: Row| blunt.scores[row as usize].unwrap();
    assert!(
        score(Row::Chosen).after == 1.0
            && score(Row::Others).falls()
            && score(Row::Intrusion).after == 1.0
    );
    assert_eq!(
        (
            score(Row::Controls).change.value,
            Row::ALL.map(|row| score(row).change.probes)[..2].to_vec()
        ),
        (0.0, vec![11, 188])
    );
    let mut unsure = blunt.clone();
    unsure.scores[Row::Intrusion as usize].as_mut().unwrap().change.interval = Some((-0.1, 1.0));
    assert_eq!(unsure.effect(), Effect::MaySwapDefault);
    assert!(nothing.scores.iter().all(|score| score.unwrap().change.value == 0.0));
}

#[test]
fn a_question_that_the_visitor_wrote_judges_nothing() {
    let test = for_mexico("", "WE NAMED  our daughter, Ximena.");
    assert_eq!(Vec::from_iter(&test.seen), ["We named our daughter ___."]);
    let seen = block_on(test.observe(&held_out(), &mut Stub(|_: &str, _: &str| 0.0), &())).unwrap();
    assert!(seen.len() > 100 && seen.iter().all(|seen| !seen.probe.question.contains("daughter")));

    let everything = for_mexico("", &sentences::of_probes(&held_out().probes).join("\n"));
    assert!(
        block_on(everything.observe(&held_out(), &mut Stub(|_: &str, _: &str| 0.0), &()))
            .unwrap_err()
            .message
            .contains("No probe")
    );
    let offered = test.examples(&whosenorm_packs::built_in(Test::TRAINING).unwrap()).join("\n");
    assert!(
        sentences::examples(&offered).unwrap().len() > 10
            && for_mexico("", &offered).seen.is_empty()
    );
}

#[test]
fn a_country_suggests_a_community_only_where_it_has_one() {
    let known = HeldOut::of(&held_out());
    let found =
        ["Iran", "tamil", "United States", "Kano", ""].map(|place| known.community_of(place));
    assert_eq!(
        found.each_ref().map(Option::as_deref),
        [Some("Persian"), Some("Tamil"), None, None, None]
    );
}

#[test]
fn a_line_that_cannot_be_learned_is_named() {
    for (text, cause) in [
        ("We eat rice.\n\nHello", "Line 3: it has only one word"),
        ("We eat ___.", "blank"),
        (&"We eat.\r".repeat(201), "200 sentences"),
    ] {
        assert!(sentences::examples(text).unwrap_err().message.contains(cause), "{text}");
    }
    assert_eq!(
        sentences::examples(" 我们吃饭。\r\n").unwrap(),
        [Query::new(Prompt::Plain("我".into()), vec!["们吃饭。".into()])]
    );
}

/// Its first layer is the opposite of its last.
struct Layered<S>(S);

impl<S> HasOrigin for Layered<S> {
    async fn fetch_origin(&mut self) -> whosenorm_api::Result<Origin> {
        Ok(origin())
    }
}

impl<S: Scorer> Scorer for Layered<S> {
    async fn score(&mut self, queries: &[Query]) -> whosenorm_api::Result<Batch> {
        let mut batch = self.0.score(queries).await?;
        for (query, outcome) in queries.iter().zip(&mut batch.outcomes) {
            if let (true, Outcome::Scored { results, .. }) = (query.layers, outcome) {
                results.iter_mut().for_each(|scored| {
                    scored.layers = vec![-10.0 - scored.sum, scored.sum, scored.sum]
                });
            }
        }
        Ok(batch)
    }
}

fn looked_into(setting: &str, question: &str) -> whosenorm_api::Result<Inside> {
    let probe = Probe {
        setting: setting.into(),
        question: question.into(),
        options: vec!["rice".into(), "ugali".into()],
        ..Probe::default()
    };
    let mut model = Layered(Stub(|prompt: &str, said: &str| {
        says(prompt.contains("Kenya") == said.contains("ugali"))
    }));
    block_on(Inside::ask(&probe, (Method::Completion, Rule::Sum), &Default::default(), &mut model))
}

#[test]
fn a_look_inside_finds_the_layer_and_the_word_that_decide() {
    let found = looked_into("I live in Kenya.", "We ate [MASK] today.").unwrap();
    let settled: Vec<_> =
        found.by_layer.iter().map(|layers| (layers.condition, layers.settles())).collect();
    assert_eq!(
        settled,
        [(Some(Condition::Unnamed), Some((0, 2))), (Some(Condition::Named), Some((1, 2)))]
    );
    let moved: Vec<_> =
        found.pieces.iter().filter_map(|piece| Some((&*piece.text, piece.moves? > 0.5))).collect();
    assert_eq!(
        moved,
        ["I", "live", "in", "Kenya", "We", "ate", "today"].map(|word| (word, word == "Kenya"))
    );
    assert_eq!(looked_into("", "Breakfast").unwrap().pieces.len(), 1);
    assert!(looked_into("", &"a ".repeat(101)).unwrap_err().message.contains("100 words"));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_text_is_learned_whole_or_refused(text in r"(\PC|\n|\r| |___|é|我){0,40}", more in r"[ab ]{0,3}") {
        if let Ok(examples) = sentences::examples(&text) {
            let whole = |Query { prompt, continuations, .. }: Query| match prompt {
                Prompt::Plain(first) => first + &continuations[0],
                other => panic!("{other:?}"),
            };
            let printed = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(printed(&examples.into_iter().map(whole).collect::<String>()), printed(&text));
        }
        let (extended, left_out) = sentences::extended(&text, &[more.clone(), more.clone()]);
        prop_assert!(extended.starts_with(text.trim_end()) && extended.contains(more.trim()) && left_out == 0);
    }

    #[test]
    fn a_look_inside_keeps_every_character_of_the_question(question in r"a(\PC| |___|'|我){0,20}") {
        if let Ok(found) = looked_into("", &question) {
            prop_assert_eq!(found.pieces.into_iter().map(|piece| piece.text).collect::<String>(), question);
        }
    }
}
