use whosenorm_rooms::answer::Verdict;
use whosenorm_rooms::room::RoomModel;

use super::*;

#[test]
fn the_main_button_takes_every_shipped_lesson_to_its_end_and_back_undoes_it() {
    for name in whosenorm_rooms::lesson::BUILT_IN {
        let lesson = lessons::built_in(name);
        let mut kept = Kept::with_lesson(lesson.clone(), true, 0);
        let (mut discussed, mut presses) = (Vec::new(), 0..200);
        while kept.room.next().is_some() {
            let stage = kept.room.stage();
            assert!(presses.next().is_some() && stage.model_trouble.is_none());
            discussed.extend(stage.discuss);
            kept.press();
        }
        assert_eq!(
            discussed,
            lesson.steps.iter().flat_map(|step| step.discuss.clone()).collect::<Vec<_>>()
        );
        assert_eq!(kept.room.stage().discuss, [lesson.takeaway]);
        while let Some(back) = kept.room.back() {
            assert!(presses.next().is_some());
            kept.host([back]);
        }
        assert_eq!(kept.room.stage().scene, Scene::Joining);
    }
}

#[test]
fn results_come_out_one_step_at_a_time() {
    let mut kept = Kept::new(false, 1);
    assert!(
        !kept.public(1).contains("FOR THE HOST") && kept.room.host_view().say == ["FOR THE HOST"]
    );
    kept.host([Host::GoTo(StepId::Lesson(2)), Host::OpenVoting]);
    kept.answer();
    let seen = |kept: &Kept| ["counts", "shares", "0.97"].map(|part| kept.public(1).contains(part));
    assert_eq!(seen(&kept), [false; 3]);
    for expected in [[true, false, false], [true, true, false], [true; 3]] {
        kept.press();
        assert_eq!(seen(&kept), expected);
    }
}

#[test]
fn showing_the_qr_code_to_a_latecomer_leaves_the_step_as_it_was() {
    let mut kept = Kept::new(false, 1);
    kept.host([place(1, false), Host::OpenVoting]);
    let before = kept.room.stage();
    kept.host([Host::Invite]);
    kept.press();
    assert_eq!(kept.room.stage(), before);
}

#[test]
fn an_answer_that_the_order_decides_follows_the_order_and_is_no_view() {
    let mut kept = Kept::new(true, 0);
    kept.host([Host::GoTo(StepId::Lesson(1)), Host::Reveal(Reveal::Model)]);
    kept.answer();
    for order in 0..3 {
        let (asked, model) = (kept.asked(), kept.asked().model.unwrap());
        assert!(asked.order[0] == order && model.shares[order] > 0.99);
        assert_eq!(
            (model.verdict, model.accepted, asked.model_says()),
            (Verdict::OrderDecides, vec![], None)
        );
        kept.press();
    }
}

#[test]
fn an_answer_that_the_wording_decides_is_no_view() {
    // The first is a paraphrase of the teacher's, and the second is one of the place's sentence.
    for (questions, turning_word, wordings) in
        [(vec!["Supper was ___.".into()], "Supper", [2, 2]), (vec![], "grew up", [1, 3])]
    {
        let mut lesson = lesson();
        lesson.steps[0].set_paraphrases(0, &questions);
        let mut kept = Kept::with_lesson(lesson, false, 0);
        kept.answer_by(|prompt, said| {
            says(said.contains(if prompt.contains(turning_word) { "soup" } else { "ugali" }))
        });
        kept.host([Host::Reveal(Reveal::Model)]);
        let unnamed = kept.asked().model.unwrap();
        kept.press();
        let named = kept.asked().model.unwrap();
        assert_eq!([unnamed.wordings, named.wordings], wordings);
        assert_eq!((named.verdict, named.accepted), (Verdict::WordingDecides, vec![]));
    }
}

#[test]
fn a_probe_in_a_language_that_the_model_fails_gets_its_own_setting_and_no_tick() {
    let controls = whosenorm_packs::built_in("languages").unwrap().probes;
    let is_right = |prompt: &str, said: &str| {
        let is_asked = |probe: &&Probe| {
            probe.control
                && prompt.starts_with(probe.question.split("___").next().unwrap().trim_end())
        };
        controls.iter().filter(is_asked).any(|probe| said.contains(&probe.answers[0]))
    };
    for reads in [false, true] {
        let mut kept = Kept::new(false, 1);
        kept.host([TRY_IT]);
        let options = vec![("المنسف".into(), true), ("البيتزا".into(), false)];
        let proposal = Proposal {
            question: "في العيد نأكل مع العائلة ___".into(),
            options,
            community: "الأردن".into(),
            tried: None,
        };
        kept.propose(1, 0, proposal).unwrap();
        kept.host([Host::VoteOn(0), Host::Reveal(Reveal::Model)]);
        kept.answer_by(|prompt, said| {
            says(said.contains("المنسف") || reads == is_right(prompt, said))
        });
        let asked = kept.asked();
        assert!(asked.setting.contains("الأردن") && !asked.setting.contains("community"));
        let expected =
            if reads { (Verdict::Says(0), vec![0]) } else { (Verdict::UnreadLanguage, vec![]) };
        assert_eq!(asked.model.map(|model| (model.verdict, model.accepted)), Some(expected));
    }
}

#[test]
fn the_wall_never_waits_for_a_model_that_has_failed() {
    let mut kept = Kept::new(false, 0);
    let trouble = |kept: &Kept| kept.room.stage().model_trouble.unwrap_or_default();
    kept.host([Host::Reveal(Reveal::Model)]);
    assert!(trouble(&kept).contains("still working"));
    kept.host([Host::Answer(kept.room.unanswered().unwrap().0, Err("It broke.".into()))]);
    assert_eq!((&*trouble(&kept), kept.room.unanswered()), ("It broke.", None));
    kept.host([Host::AskAgain]);
    kept.answer();
    assert_eq!((&*trouble(&kept), kept.asked().model_says()), ("", Some(0)));
    kept.host([Host::UseModel(RoomModel { source: RunSource::Recorded, ..RoomModel::default() })]);
    assert!(trouble(&kept).contains("no recorded answer"));
}

#[test]
fn a_detour_keeps_the_place_in_the_lesson() {
    let mut kept = Kept::new(false, 5);
    kept.host([Host::OpenVoting]);
    kept.votes(&[0, 1, 1, 2, 2]);
    kept.host([Host::Collect(true)]);
    kept.submit(1, 0, "We drank ___.").unwrap();
    (0..2).for_each(|_| kept.press());
    assert_eq!(kept.totals(), counts([1, 2, 2]));

    kept.host([Host::Reveal(Reveal::Model), place(1, false)]);
    let before = kept.asked();
    kept.host([Host::VoteOn(0), Host::GoTo(StepId::Lesson(0))]);
    assert_eq!(kept.asked(), before);

    kept.host([TRY_IT, Host::Collect(false), TRY_IT]);
    kept.submit(2, 0, "We sang ___.").unwrap();
}
