//! What each language needs for completing a visitor's sentence.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::language::ENGLISH;

/// Model-written.
#[derive(Deserialize)]
pub(crate) struct Language {
    /// It says where the speaker lives, whatever words name the place.
    home: String,
    /// With spaces between them.
    pub function_words: String,
}

pub(crate) static LANGUAGES: LazyLock<BTreeMap<String, Language>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../data/completion.json"))
        .expect("a test completes a sentence in every language")
});

pub(crate) fn language_or_english(code: &str) -> &'static Language {
    LANGUAGES.get(code).unwrap_or(&LANGUAGES[ENGLISH])
}

/// The sentence that names a place, such as “I live in Kenya.”
pub fn home_sentence(place: &str, language: &str) -> String {
    language_or_english(language).home.replace("{place}", place)
}
