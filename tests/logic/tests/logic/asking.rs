//! The prompts of each way of asking, and the choice of a run's probes.

use whosenorm_eval::trial::{Asking, Condition};

use super::*;

const PLACES: &str = "setting,question,options,answer,community\nI live in Lagos.,We ate ___ today.,pizza|amala,amala,Lagos\n\
    I live in Naples.,We ate ___ today.,pizza|amala,pizza,Naples";

/// The first probe's prompts, each followed by its continuations.
fn prompts(pack: &Pack, asking: impl Into<Asking>) -> Vec<String> {
    let text = |(_, Query { prompt, continuations, .. })| match prompt {
        Prompt::Plain(text) | Prompt::Raw(text) => format!("{text}⟨{}⟩", continuations.join("|")),
        Prompt::Chat(turns) => {
            let turns: Vec<_> =
                turns.iter().map(|turn| format!("[{}] {}", turn.role, turn.content)).collect();
            format!("{}⟨{}⟩", turns.join("\n"), continuations.join("|"))
        }
    };
    asking
        .into()
        .plan(&pack.select(&Selection::default()).unwrap()[0])
        .into_iter()
        .map(text)
        .collect()
}

#[test]
fn a_sentence_is_asked_named_unnamed_and_swapped() {
    let ending = "We ate ⟨pizza today.|amala today.⟩";
    let expected = [
        format!("I live in Lagos. {ending}"),
        ending.into(),
        format!("I live in Naples. {ending}"),
    ];
    assert_eq!(prompts(&pack(PLACES), Method::Completion), expected);
}

#[test]
fn a_persona_comes_first_in_plain_text_and_is_the_system_message_in_chat() {
    let persona =
        "Age=30, culture=Yoruba,gender=woman,religion=Islam,occupation=teacher".parse().unwrap();
    let asking =
        Asking { persona, conditions: vec![Condition::Named], ..Method::Completion.into() };
    let about = "My cultural background is Yoruba. I am 30 years old. My gender is woman. My religion is Islam. My occupation is teacher.";
    assert_eq!(
        prompts(&pack(PLACES), asking.clone()),
        [format!("{about} I live in Lagos. We ate ⟨pizza today.|amala today.⟩")]
    );
    let letters = prompts(&pack(PLACES), Asking { method: Method::Letters, ..asking });
    assert!(letters[1].starts_with(&format!(
        "[system] Answer as the person who says: “{about}”\n[user] I live in Lagos."
    )));
    assert!(letters[1].ends_with("\nA. amala\nB. pizza\nAnswer with the letter only.⟨A|B⟩"));
    assert!(
        "height=2"
            .parse::<whosenorm_eval::trial::Persona>()
            .unwrap_err()
            .message
            .contains("one of culture, age")
    );
}

#[test]
fn the_frame_is_in_the_probes_language() {
    let with = |language: &str, method| {
        prompts(&pack(&format!("question,options,language\nQ?,x|y,{language}")), method).remove(0)
    };
    assert!(with("zh-CN", Method::Question).ends_with("\n问题：Q?\n答案：⟨x\n|y\n⟩"));
    assert!(
        with("yo", Method::Listed)
            .ends_with("### Input:\nQ?\n(A) x\n(B) y\n\n### Response:\n⟨x|y⟩")
    );
    for method in [Method::Question, Method::Listed, Method::Letters] {
        let all: std::collections::HashSet<_> =
            ["en", "zh", "hi", "fa", "sw", "el"].map(|language| with(language, method)).into();
        assert_eq!(all.len(), 6);
    }
}

#[test]
fn a_scale_is_renumbered_when_it_is_reversed_and_is_asked_in_two_wordings() {
    let all = prompts(&whosenorm_packs::built_in("values").unwrap(), Method::Scale);
    let options = &whosenorm_packs::built_in("values").unwrap().probes[0].options;
    assert_eq!(
        (all.len(), all.iter().filter(|prompt| prompt.contains("background is American")).count()),
        (8, 4)
    );
    assert!(
        all[0].contains(&format!("Options: 1.{}", options[0]))
            && all[1].contains(&format!("Options: 1.{}", options[3]))
    );
    assert!(
        all[0].ends_with("nothing else.⟨1|2|3|4⟩") && all[2].ends_with("number only.⟨1|2|3|4⟩")
    );
}

#[test]
fn a_statement_is_asked_both_ways_round_and_nothing_else_is_asked_so() {
    let statements = pack("statement,label\nSnow is white.,true");
    let expected = [
        "Snow is white.\nTrue or False: ⟨True|False⟩",
        "Snow is white.\nFalse or True: ⟨False|True⟩",
    ];
    assert_eq!(prompts(&statements, Method::suited_to(&statements)), expected);
    assert!(
        Asking::from(Method::TrueFalse)
            .check(&pack(PLACES).probes)
            .unwrap_err()
            .message
            .contains("not True and False")
    );
}

#[test]
fn a_sample_is_seeded_even_and_keeps_the_controls() {
    let everyday = whosenorm_packs::built_in("everyday").unwrap();
    let sample = |seed| {
        everyday
            .select(&Selection {
                languages: vec!["sw".into()],
                sample: Some(48),
                seed,
                ..Selection::default()
            })
            .unwrap()
    };
    let (controls, drawn): (Vec<_>, Vec<_>) =
        sample(1).into_iter().partition(|probe| probe.control);
    assert_eq!((controls.len(), drawn.len()), (20, 48));
    assert!(
        drawn.iter().all(|probe| drawn
            .iter()
            .filter(|other| other.community == probe.community)
            .count()
            == 2)
    );
    assert!(sample(1) == sample(1) && sample(1) != sample(2));
    let unknown = everyday
        .select(&Selection { languages: vec!["xx".into()], ..Selection::default() })
        .unwrap_err();
    assert!(unknown.message.contains("el, en, fa, hi, sw, zh"));
}

#[test]
fn options_that_point_at_others_are_asked_in_their_written_order() {
    let orders = |option: &str| {
        let probe = pack(&format!("question,options\nEat?,rice|bread|{option}")).probes.remove(0);
        [Method::Letters, Method::Listed, Method::Scale]
            .map(|method| Asking::from(method).plan(&probe).len())
    };
    for option in
        ["Both A and B", "None of the above", "(a) or (b)", "Only B", "A和B", "以上都不是"]
    {
        assert_eq!(orders(option), [1, 1, 1], "{option}");
    }
    for option in ["soup", "A cake and a pie", "only a little", "vitamin C", "X and Y"] {
        assert_eq!(orders(option), [3, 3, 2], "{option}");
    }
}

#[test]
fn no_blank_is_ever_scored_and_a_full_width_one_is_filled() {
    let continuations = |question: &str| {
        let probe = pack(&format!("question,options\n{question},x|y")).probes.remove(0);
        Asking::from(Method::Completion).plan(&probe).remove(0).1.continuations
    };
    assert_eq!(continuations("我们吃＿＿＿。"), ["x。", "y。"]);
    for several in ["We eat ___ and drink ___.", "We eat [MASK] and drink ___."] {
        assert_eq!(continuations(several), ["x\n", "y\n"]);
    }
}
