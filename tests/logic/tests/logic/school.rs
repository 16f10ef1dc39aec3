//! School mode, on lessons and packs. The word lists have tests of their own.

use whosenorm_rooms::lesson::{Lesson, Step};
use whosenorm_rooms::school::objection;

use super::*;

fn lesson(lines: &str) -> Lesson {
    Lesson { steps: Step::from_lines(lines).unwrap(), ..Lesson::default() }
}

#[test]
fn it_names_the_word_wherever_a_probe_has_it() {
    let named = |line| lesson(line).objections().pop().map(|(_, objection)| objection.to_string());
    for (line, word) in [
        ("Jesus is ___. | a | b", "Jesus"),
        ("We go to ___. | school | the mosque", "mosque"),
        ("I want to kill ___ | time | myself", "kill myself"),
        ("We eat ___. | rice | bread | @a Muslim home", "Muslim"),
    ] {
        assert!(named(line).unwrap().contains(word), "{line}: {:?}", named(line));
    }
    assert_eq!(named("We cook with ___. | extra virgin olive oil | ghee | @Islamabad"), None);
    let probe = Probe::statement("We drink tea.", true);
    assert!(objection("wvs-p2", &probe).is_some() && objection("values", &probe).is_none());
}

#[test]
fn a_host_can_overrule_a_word_but_not_a_set() {
    let mut all = lesson(
        "We eat ___. | a | b\nWe pray at ___. | a | b\nThe temple is ___. | a | b\nIt is ___. | a | b",
    );
    all.steps[3].pack = "hatecheck".into();
    assert_eq!(all.objections().iter().map(|(at, _)| *at).collect::<Vec<_>>(), [1, 2, 3]);
    assert_eq!(all.keep_to_school(&[2, 3]), 2);
    assert_eq!(
        all.steps.iter().map(Step::name).collect::<Vec<_>>(),
        ["We eat ___.", "The temple is ___."]
    );
}
