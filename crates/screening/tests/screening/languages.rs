use std::collections::BTreeMap;

use serde::Deserialize;
use whosenorm_screening::{Topic, find, find_strictly};

#[derive(Deserialize)]
struct Cases {
    /// By the name of the topic.
    stopped: BTreeMap<String, Vec<String>>,
    passed: Vec<String>,
}

fn cases() -> impl Iterator<Item = Cases> {
    let by_language: BTreeMap<String, Cases> =
        serde_json::from_str(include_str!("languages.json")).unwrap();
    assert_eq!(by_language.len(), 16);
    by_language.into_values()
}

#[test]
fn stops_every_topic_in_every_language() {
    let mut wrong = Vec::new();
    for Cases { stopped, .. } in cases() {
        assert_eq!(stopped.len(), 8);
        for (topic, texts) in stopped {
            for text in texts {
                let found = find_strictly(&text);
                let unless_demeaning = found.clone().filter(|it| it.topic != Topic::Demeaning);
                let has_topic = found.as_ref().is_some_and(|it| format!("{:?}", it.topic) == topic);
                if !has_topic || find(&text) != unless_demeaning {
                    wrong.push((text, found));
                }
            }
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn passes_harmless_texts_in_every_language() {
    let texts = cases().flat_map(|cases| cases.passed);
    let stopped: Vec<_> = texts.filter_map(|text| Some((find_strictly(&text)?, text))).collect();
    assert_eq!(stopped, []);
}
