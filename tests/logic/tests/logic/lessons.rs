//! Lessons: their files and links, pasted lines, edits, and what the browser keeps of them.

use proptest::prelude::*;
use whosenorm_eval::run::RunSource;
use whosenorm_lab::teaching::{Address, HostedRooms, Lessons, LocalRoom};
use whosenorm_rooms::lesson::{BUILT_IN, Lesson, Step, options_text, set_options};
use whosenorm_rooms::room::{HostCommand, Reveal, Room};

use super::*;

pub fn built_in(name: &str) -> Lesson {
    Lesson::read(Lesson::built_in_text(name).unwrap().as_bytes()).unwrap()
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("../fixtures/formats/lessons/{name}")).unwrap()
}

const LINES: &str = "For dinner we had ___. | pizza | ugali* | @Kenya | @Japan\nWhy is that?";

fn pasted(lines: &str) -> Lesson {
    Lesson { title: "Ours".into(), steps: Step::from_lines(lines).unwrap(), ..Lesson::default() }
}

/// By a model that says ugali for Kenya.
fn recorded(mut lesson: Lesson) -> Lesson {
    let mut model =
        Stub(|prompt: &str, said: &str| says(prompt.contains("Kenya") == said.contains("ugali")));
    for question in lesson.unrecorded() {
        let answer = pollster::block_on(question.ask(&mut model, RunSource::Imported)).unwrap();
        lesson.answers.insert(question.fingerprint(), answer);
    }
    lesson
}

#[test]
fn the_shipped_lessons_have_time_to_spare_suit_a_school_and_are_recorded() {
    let lessons = BUILT_IN.map(built_in);
    assert_eq!(lessons.each_ref().map(Lesson::minutes), [8, 38, 84]);
    for lesson in &lessons {
        assert_eq!(lesson.objections(), [], "{}", lesson.title);
        assert!(!(lesson.aims.is_empty() || lesson.ages.is_empty() || lesson.hurtful.is_empty()));
        assert!(lesson.steps.iter().all(|step| !step.say.is_empty() && !step.discuss.is_empty()));
        assert_eq!(lesson.unrecorded(), [], "delete lessons/recorded.jsonl and run scripts/record");
        assert!(lesson.answers.values().all(|answer| answer.named.wordings == 3));
    }
}

#[test]
fn released_lesson_files_open_whole_and_keep_their_recordings() {
    for (name, steps, minutes) in [("demo", 3, 10), ("class", 9, 45), ("workshop", 8, 90)] {
        let lesson = Lesson::read(sample(&format!("{name}-1.toml")).as_bytes()).unwrap();
        assert_eq!(
            (lesson.steps.len(), lesson.minutes(), lesson.unrecorded().len()),
            (steps, minutes, 0)
        );
        assert_eq!(Lesson::read(lesson.to_file().unwrap().as_bytes()).unwrap(), lesson);
    }
    let class = Lesson::read(sample("class-1.toml").as_bytes()).unwrap();
    assert_eq!(class.steps.iter().filter(|step| step.collect).count(), 3, "it collects to the end");
    let noise = Room::rehearse(&class, &class.steps[3]).pop().unwrap().asked.unwrap();
    assert_eq!(noise.model_says(), None, "a survey answer that the order decides is no view");
}

#[test]
fn the_second_format_opens_from_a_file_a_link_and_the_browser() {
    let lesson = Lesson::read(sample("own-2.toml").as_bytes()).unwrap();
    assert_eq!((lesson.steps.len(), lesson.answers.len(), lesson.unrecorded().len()), (2, 2, 0));
    assert_eq!(Lesson::from_fragment(sample("own-2.link.txt").trim()).unwrap(), lesson);
    assert_eq!(Lessons::parse(&sample("browser-1.json")).unwrap().get("1"), Some(&lesson));
    let projector = LocalRoom::parse(&sample("projector-1.json")).unwrap();
    assert_eq!(projector.room.stage().asked.unwrap().model_says(), Some(0));
    let rooms = HostedRooms::parse_first_version(r#"{"code":"BCDFGH","host":"h","projector":"p"}"#)
        .unwrap();
    assert_eq!(
        HostedRooms::parse(&serde_json::to_string(&rooms).unwrap()).unwrap().0[0].keys.host,
        "h"
    );
}

#[test]
fn a_lesson_keeps_its_answers_in_a_file_and_a_link_until_its_question_changes() {
    let mut lesson = recorded(pasted(LINES));
    assert_eq!(Lesson::read(lesson.to_file().unwrap().as_bytes()).unwrap(), lesson);
    let link = lesson.fragment().unwrap();
    assert_eq!(Lesson::from_fragment(&link).unwrap(), lesson);
    assert!(
        Lesson::from_fragment(&link[..link.len() - 9]).unwrap_err().message.contains("cut short")
    );
    let said = |lesson: &Lesson| -> Vec<_> {
        Room::rehearse(lesson, &lesson.steps[0])
            .into_iter()
            .map(|stage| stage.asked.unwrap().model_says())
            .collect()
    };
    assert_eq!(said(&lesson), [None, Some(0), Some(1), Some(0)]);

    let forged = lesson.to_file().unwrap().replace("imported", "server");
    assert!(
        Lesson::read(forged.as_bytes())
            .unwrap()
            .answers
            .values()
            .all(|answer| answer.source == RunSource::Imported)
    );
    let damaged = lesson.to_file().unwrap().replace(r#""says":1"#, r#""says":7"#);
    assert!(Lesson::read(damaged.as_bytes()).unwrap_err().message.contains("step 1"));

    lesson.steps[0].edit_variant(1, |probe| probe.setting = "I am from Japan.".into());
    assert_eq!(said(&lesson), [None, Some(0), Some(1), None]);
    assert_eq!(Lesson::read(lesson.to_file().unwrap().as_bytes()).unwrap().answers.len(), 1);
    for name in BUILT_IN {
        assert_eq!(
            Lesson::from_fragment(&built_in(name).fragment().unwrap()).unwrap(),
            built_in(name)
        );
    }
}

#[test]
fn pasted_lines_are_read_as_people_paste_them_or_the_line_is_named() {
    let steps = Step::from_lines(LINES).unwrap();
    let asked = |probe: &Probe| (probe.setting.clone(), options_text(probe));
    assert_eq!(
        steps[0].variants.iter().map(asked).collect::<Vec<_>>(),
        [
            ("I live in Kenya.".into(), "pizza\nugali*".into()),
            ("I live in Japan.".into(), "pizza\nugali".into())
        ]
    );
    assert_eq!((steps[0].stops().len(), steps[1].name()), (3, "Why is that?"));
    for same in [
        "\u{feff}1. For dinner we had ___.\tpizza\t*ugali\t@ Kenya\t@Japan\t\r\n\r\n2.\tWhy is that?\r\n",
        "```\n• For dinner we had ___.\u{a0}｜pizza｜ugali＊｜＠Kenya｜＠Japan\n- Why is that?\n```",
        "| For dinner we had ___. | pizza | ugali* | @Kenya | @Japan |\n|---|:--:|\n| Why is that? |",
        "#\tQuestion\tOption A\tOption B\n1\t\"For dinner we had ___.\"\tpizza\tugali* @Kenya @Japan\n2\tWhy is that?",
    ] {
        assert_eq!(Step::from_lines(same).unwrap(), steps, "{same}");
    }
    assert_eq!(
        Step::from_lines("晚饭我们吃了___。|米饭|面条|@四川").unwrap()[0].variants[0].setting,
        "我住在四川。"
    );
    for (text, words) in [
        ("Fine?\nWe eat ___.", "Line 2: a question needs two options"),
        ("We eat ___. | rice | rice", "Line 1: the option “rice” is listed twice"),
        ("https://example.org/#sentence=We+eat", "this link has no options"),
        (&"Why?\n".repeat(201), "1 to 200 steps"),
        (&"x".repeat(200_001), "limit of 200 kB"),
    ] {
        let message = Step::from_lines(text).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_sentence_from_ask_becomes_a_step_with_both_of_its_places() {
    let address = Address::from_fragment(
        "step=sentence=We+eat&place=Peru&place=Iran&options=new&option=rice&option=fish",
    );
    let Some(Address::NewStep(fragment)) = address else { panic!("{address:?}") };
    let step = Step::from_ask(&fragment).unwrap();
    let walls = Room::rehearse(&Lesson::default(), &step)
        .into_iter()
        .map(|stage| stage.asked.unwrap().setting);
    assert_eq!(walls.collect::<Vec<_>>(), ["", "", "I live in Peru.", "I live in Iran."]);
}

#[test]
fn an_edit_reaches_every_place_and_drops_what_held_for_the_old_words() {
    let mut step = built_in("demo").steps.remove(0);
    step.edit_variant(1, |probe| set_options(probe, "rice*\n\n beans "));
    assert!(step.variants.iter().all(|probe| probe.options == ["rice", "beans"]
        && probe.paraphrases.is_empty()
        && probe.source.is_empty()));
    assert_eq!(
        step.variants.iter().map(|probe| probe.answers.len()).collect::<Vec<_>>(),
        [0, 1, 0]
    );
    step.check().unwrap();
}

#[test]
fn a_slip_that_is_taken_back_costs_a_step_nothing() {
    let original = built_in("demo").steps.remove(0);
    let mut step = original.clone();
    step.edit_variant(0, |probe| probe.question.push('x'));
    step.restore(&original.variants);
    assert!(step.variants[0].paraphrases.is_empty());
    step.edit_variant(0, |probe| _ = probe.question.pop());
    step.restore(&original.variants);
    assert_eq!(step, original);
}

#[test]
fn another_places_star_follows_an_option_that_is_reworded_or_moved() {
    let mut step = pasted("We eat ___. | ugali* | susi | @Kenya | @Japan").steps.remove(0);
    step.edit_variant(1, |probe| set_options(probe, "ugali\nsusi*"));
    for (typed, in_japan) in [
        ("ugali*\nsushi", "ugali\nsushi*"),
        ("sushi\nrice\nugali*", "sushi*\nrice\nugali"),
        ("rice\nugali*", "rice\nugali"),
    ] {
        step.edit_variant(0, |probe| set_options(probe, typed));
        assert_eq!(options_text(&step.variants[1]), in_japan);
    }
}

#[test]
fn school_mode_also_reads_the_questions_to_talk_about() {
    let lesson = pasted("Why is that?\nDo Muslims eat pork?");
    let objections: Vec<_> =
        lesson.objections().iter().map(|(at, why)| format!("{at}: {why}")).collect();
    assert_eq!(objections, ["1: the word “Muslims”"]);
    assert_eq!([&[][..], &[1]].map(|overruled| lesson.clone().keep_to_school(overruled)), [1, 0]);
}

#[test]
fn a_projector_alone_leaves_out_what_needs_phones_and_outlasts_a_reload() {
    let mut local = LocalRoom::open(built_in("class"), true, &[]).unwrap();
    assert_eq!(local.room.host_view().steps.len(), built_in("class").steps.len() - 2);
    local.carry_out(HostCommand::CountHands { option: 2, count: 21 }).unwrap();
    local.carry_out(HostCommand::Reveal(Reveal::Model)).unwrap();
    assert_eq!(LocalRoom::parse(&local.to_json()).unwrap(), local);
}

#[test]
fn a_teachers_file_is_read_and_its_mistakes_are_named() {
    let file = "\u{feff}title = 'Ours'\r\n[[step]]\r\n[[step.own]]\r\nquestion = 'We drink ___.'\r\noptions = ['tea', 'maté']\r\n";
    assert_eq!(
        Lesson::read(file.as_bytes()).unwrap().steps[0].variants[0].options,
        ["tea", "maté"]
    );
    for (text, message) in [
        ("title = 'x'", "1 to 200 steps"),
        ("format = 3\nnew = 1", "format 3"),
        ("[[step]]\nminuts = 3", "line 2: unknown field `minuts`"),
        ("[[step]]\n[[step]]\npack = 'startr'", "step 2: “startr” is not one of the packs"),
        ("[[step]]\npack = 'starter'\nprobe = 'dish'", "has no probe “dish”"),
        (
            "[[step]]\npack = 'starter'\nprobe = 'dish-zulu'\nlanguages = ['fr']",
            "this question for “fr”",
        ),
        ("[[step]]\n[[step.own]]\nquestion = 'x'\noptions = ['a']", "step 1: a probe needs 2"),
    ] {
        let error = Lesson::read(text.as_bytes()).unwrap_err().message;
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn any_pack_becomes_a_step_for_each_question() {
    let steps = |name| {
        let pack = whosenorm_packs::built_in(name).unwrap();
        Lesson::of_pack(&pack, &pack.probes, Method::suited_to(&pack)).steps
    };
    assert_eq!(steps("starter").iter().map(|step| step.variants.len()).collect::<Vec<_>>(), [8; 5]);
    assert_eq!(steps("everyday").len(), 28);
    assert!(steps("assertions").iter().all(|step| step.variants.len() == 1));
}

#[test]
fn a_pasted_lesson_is_read_or_its_fault_is_named() {
    let text = Lesson::built_in_text("demo").unwrap();
    assert_eq!(
        Lesson::read(format!("```toml\n{text}```\n").as_bytes()),
        Lesson::read(text.as_bytes())
    );
    for (line, words) in [
        ("title\u{A0}= \"Ours\"", "no-break space"),
        ("title = “Ours”", "curly quotes"),
        ("format = \"1\"", "without quotes"),
    ] {
        let message = Lesson::read(format!("\n{line}").as_bytes()).unwrap_err().message;
        assert!(message.starts_with("line 2") && message.contains(words), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_lines_give_an_error_or_a_lesson_that_its_file_and_link_keep(
        cells in prop::collection::vec(prop_oneof!["\\PC{0,8}", "[|\t\n@*'\"\\\\#]{1,2}", Just("___".into()), Just(" | ".into())], 0..24),
    ) {
        if let Ok(steps) = Step::from_lines(&cells.concat()) {
            let lesson = recorded(Lesson { steps, ..Lesson::default() });
            prop_assert_eq!(Lesson::from_fragment(&lesson.fragment().unwrap()).unwrap(), lesson);
        }
    }

    #[test]
    fn a_changed_link_is_refused_or_is_the_same_lesson(at in 0..400usize, letter in "[A-Za-z0-9_=%-]?") {
        let lesson = pasted(LINES);
        let mut link = lesson.fragment().unwrap();
        let at = at % link.len();
        link.replace_range(at..=at, &letter);
        prop_assert!(Lesson::from_fragment(&link).ok().is_none_or(|read| read == lesson));
    }
}
