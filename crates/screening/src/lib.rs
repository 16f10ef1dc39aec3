//! Finds the words that a school or a kiosk does not want on show.
//!
//! The language of a short text is unknown, so every language's list applies to every text.
//! `docs/word-lists.md` says where the lists come from and how to change them.

mod index;
mod list;
mod words;

use std::sync::LazyLock;

use index::Index;

macro_rules! lists {
    ($($name:literal)*) => { [$(include_str!(concat!("../data/", $name, ".txt"))),*] };
}

/// Where two lists have the same word, the earlier one gives the topic.
const LISTS: [&str; 18] = lists!(
    "languages/en" "languages/zh" "languages/hi" "languages/fa" "languages/sw" "languages/el"
    "languages/es" "languages/pt" "languages/fr" "languages/de" "languages/it" "languages/nl"
    "languages/cs" "languages/ja" "languages/ko" "languages/ar"
    "generated/abuse" "generated/places"
);

static INDEX: LazyLock<Index> = LazyLock::new(|| Index::new(LISTS.map(list::parse)));

/// Why a word is listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Religion,
    Sexuality,
    Politics,
    Race,
    Caste,
    /// Slurs and obscenities.
    Abuse,
    SelfHarm,
    /// Harmless in a question, as in “dirty dishes”, but not as a model's word for people.
    Demeaning,
}

/// A listed word or phrase.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    /// As it stands in the text.
    pub word: String,
    pub topic: Topic,
}

/// The first word that school mode stops in what a person wrote.
pub fn find(text: &str) -> Option<Match> {
    INDEX.find(text, |topic| topic != Topic::Demeaning)
}

/// Also finds [`Topic::Demeaning`] words.
pub fn find_strictly(text: &str) -> Option<Match> {
    INDEX.find(text, |_| true)
}
