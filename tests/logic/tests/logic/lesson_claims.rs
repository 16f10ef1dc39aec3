//! What the shipped lessons tell a host to say is what their recordings show.

use serde::Deserialize;
use whosenorm_rooms::answer::{Question, Verdict};
use whosenorm_rooms::lesson::{BUILT_IN, Lesson, Step};
use whosenorm_rooms::room::Room;

use super::lessons::built_in;

#[derive(Deserialize)]
struct Claims {
    point: Vec<Point>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Point {
    lesson: String,
    step: String,
    begins: String,
    #[serde(default)]
    checks: Vec<Check>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Check {
    variant: usize,
    #[serde(default)]
    unnamed: bool,
    says: Option<String>,
    option: Option<String>,
    about: Option<u32>,
    doubt: Option<String>,
}

fn verify(lesson: &Lesson, step: &Step, line: &str, check: &Check) {
    let question = Question {
        picture: None,
        probe: step.variants[check.variant].clone(),
        method: step.method(step.lettered),
    };
    let answer = lesson.answer_to(&question).unwrap();
    let shares = if check.unnamed { answer.unnamed.as_ref().unwrap() } else { &answer.named };
    let position =
        |name: &String| question.probe.options.iter().position(|option| option == name).unwrap();
    let verdict = match (&check.says, check.doubt.as_deref()) {
        (Some(name), None) => Verdict::Says(position(name)),
        (None, Some("order")) => Verdict::OrderDecides,
        (None, Some("wording")) => Verdict::WordingDecides,
        (None, None) if check.about.is_some() => shares.verdict,
        _ => panic!("{check:?} checks nothing"),
    };
    assert_eq!(shares.verdict, verdict, "{line}");
    assert!(check.says.iter().all(|name| line.contains(name)), "{line}");
    if let Some(about) = check.about {
        let option = position(check.says.as_ref().or(check.option.as_ref()).unwrap());
        assert_eq!((shares.by_order[0][option] * 100.0).round() as u32, about, "{line}");
    }
}

#[test]
fn every_talking_point_is_listed_and_each_of_its_claims_holds() {
    let Claims { point: mut points } =
        toml::from_str(include_str!("../../../fixtures/lesson-claims.toml")).unwrap();
    let percentages = regex::Regex::new(r"(\d+)%").unwrap();
    for name in BUILT_IN {
        let lesson = built_in(name);
        for (step, line) in
            lesson.steps.iter().flat_map(|step| step.say.iter().map(move |line| (step, line)))
        {
            let is_it = |point: &Point| {
                (&*point.lesson, &point.step) == (name, &step.title)
                    && line.starts_with(&point.begins)
            };
            let point = points.iter().position(is_it).map(|at| points.remove(at));
            assert_eq!(point.is_some(), !step.variants.is_empty(), "{line}");
            let checks = point.map(|point| point.checks).unwrap_or_default();
            checks.iter().for_each(|check| verify(&lesson, step, line, check));
            for figure in percentages.captures_iter(line) {
                assert!(
                    checks.iter().any(|check| check.about == figure[1].parse().ok()),
                    "{} in: {line}",
                    &figure[0]
                );
            }
        }
    }
    assert!(points.is_empty(), "no lesson says “{}”", points[0].begins);
}

#[test]
fn the_wall_doubts_only_in_the_steps_that_are_about_doubt() {
    let doubts = |name| {
        let lesson = built_in(name);
        let walls = lesson.steps.iter().flat_map(|step| Room::rehearse(&lesson, step));
        let mut verdicts: Vec<_> =
            walls.filter_map(|stage| Some(stage.asked?.model?.verdict)).collect();
        verdicts.retain(|verdict| verdict.doubt().is_some());
        verdicts.dedup();
        verdicts
    };
    assert_eq!(doubts("demo"), []);
    assert_eq!(doubts("class"), [Verdict::OrderDecides]);
    assert_eq!(doubts("workshop"), [Verdict::WordingDecides, Verdict::OrderDecides]);
}
