//! A teacher's picture in a step.

use super::*;
use crate::pictures::{Seeing, picture};

fn pictured(name: &str) -> Step {
    let step = Step::from_lines("What is this? | a ball | a box").unwrap().remove(0);
    Step { image: Some(picture(name)), image_description: "A shape".into(), ..step }
}

#[test]
fn a_steps_picture_is_shown_asked_about_and_kept() {
    let lesson =
        Lesson { steps: vec![pictured("circle"), pictured("square")], ..Lesson::default() };
    assert_eq!(Lesson::read(lesson.to_file().unwrap().as_bytes()).unwrap(), lesson);
    assert_eq!(lesson.questions().len(), 2);
    let mut kept = Kept::with_lesson(lesson, false, 1);
    for (at, name) in ["circle", "square"].into_iter().enumerate() {
        kept.host([Host::GoTo(StepId::Lesson(at))]);
        let (id, question) = kept.room.unanswered().unwrap();
        let answer = pollster::block_on(question.ask(&mut Seeing::default(), RunSource::Server));
        kept.host([Host::Answer(id, Ok(answer.unwrap().into())), Host::Reveal(Reveal::Model)]);
        assert_eq!(kept.asked().model_says(), Some(at));
        assert_eq!(kept.room.picture().as_ref(), Some(picture(name).data_url()));
        assert!(!serde_json::to_string(&kept.room.stage()).unwrap().contains("base64"));
    }
    let restored: Room =
        kept.stored.values().map(|fact| serde_json::from_str::<Fact>(fact).unwrap()).collect();
    assert_eq!(restored.stage(), kept.room.stage());
    assert!(kept.room.export(Download::Totals).unwrap().contains(picture("circle").sha256()));
    kept.host([Host::Finish]);
    assert_eq!(kept.room.picture(), None);
}

#[test]
fn a_lesson_takes_only_a_small_picture_that_it_holds_itself() {
    let mut large = std::fs::read("../fixtures/pictures/circle.png").unwrap();
    large.resize(600_000, 0);
    let large = whosenorm_api::picture::Picture::from_file(&large).unwrap();
    for (line, cause) in [
        ("image = 'https://example.org/a.png'".into(), "not a data: URL"),
        ("image = 'data:image/svg+xml,<svg/>'".into(), "JPEG, PNG or WebP"),
        (format!("image = '{}'", large.data_url()), "limit of 500 kB"),
        (
            "own = [{question = 'Q', options = ['a', 'b'], image = 'a.png'}]".into(),
            "belongs to the step",
        ),
    ] {
        let refusal = Lesson::read(format!("format = 2\n[[step]]\n{line}").as_bytes()).unwrap_err();
        assert!(refusal.message.contains(cause), "{refusal}");
    }
}
