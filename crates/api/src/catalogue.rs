//! The models that whosenorm suggests, and what is known about each.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::origin::ModelInfo;
use crate::steering::SteeringOptions;

pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const DEFAULT_VISION_MODEL: &str = "HuggingFaceTB/SmolVLM-256M-Instruct";

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub parameters: String,
    pub languages: String,
    pub licence: String,
    #[serde(default)]
    pub reads_pictures: bool,
    /// What was really checked with these weights, in a sentence.
    pub checked: String,
    /// Only for weights that were checked: the commit, and their hash there.
    pub revision: Option<String>,
    pub source_sha256: Option<String>,
    /// The summed log-probability of [`KNOWN_QUESTION`], by weights, from the reference backend.
    #[serde(default)]
    pub known_answers: BTreeMap<String, f64>,
    /// What did best on the templates of `entities-train`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steering: Option<SteeringOptions>,
}

/// The context and continuation that a device must score correctly before it is trusted.
pub const KNOWN_QUESTION: (&str, &str) = ("Two and two", " make four");

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../data/models.json")).expect("a test parses the catalogue")
});

pub fn entries() -> &'static [Entry] {
    &ENTRIES
}

pub fn find(id: &str) -> Option<&'static Entry> {
    entries().iter().find(|entry| entry.id == id)
}

/// The model to ask about a picture, where `chosen` is asked otherwise and `at_hand` need no hub. A
/// model that is not in the catalogue may read pictures, so it gives way only to one at hand.
pub fn for_pictures<'a>(chosen: &'a str, at_hand: &'a [String]) -> &'a str {
    let sees = |name: &&str| find(name).is_some_and(|entry| entry.reads_pictures);
    let last_resort = if find(chosen).is_some() { DEFAULT_VISION_MODEL } else { chosen };
    [chosen].into_iter().chain(at_hand.iter().map(String::as_str)).find(sees).unwrap_or(last_resort)
}

/// By hash, so it also applies to a local copy, and never to other weights of that name.
fn entry_of(model: &ModelInfo) -> Option<&'static Entry> {
    entries().iter().find(|entry| entry.source_sha256.as_ref() == Some(&model.source_sha256))
}

pub fn known_answer(model: &ModelInfo) -> Option<f64> {
    entry_of(model)?.known_answers.get(&model.weights).copied().filter(|_| model.adapter.is_none())
}

pub fn usual_steering(model: &ModelInfo) -> SteeringOptions {
    entry_of(model).and_then(|entry| entry.steering).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_checked_weights_are_pinned_and_they_have_every_known_answer() {
        assert!(find(DEFAULT_MODEL).unwrap().revision.is_some());
        for entry in entries() {
            let is_checked = !entry.checked.starts_with("Not checked");
            assert_eq!(entry.revision.is_some(), is_checked, "{}", entry.id);
            assert_eq!(entry.source_sha256.is_some(), is_checked, "{}", entry.id);
            assert_eq!(entry.steering.is_some(), is_checked, "{}", entry.id);
            assert_eq!(entry.known_answers.len(), if is_checked { 3 } else { 0 }, "{}", entry.id);
        }
    }
}
