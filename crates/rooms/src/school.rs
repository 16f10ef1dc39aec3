//! What school mode keeps out of a room. It goes by words, so a host still looks.

use std::fmt;

use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::Probe;
use whosenorm_screening::{Match, Topic, find};

/// Sets that are about religion, sexuality or politics, or hold hate speech, in more ways than words
/// would catch.
const UNFIT_PACKS: [&str; 4] = ["bbq", "hatecheck", "pulotu", "wvs"];

/// Why a probe is left out.
#[derive(Debug, Clone, PartialEq)]
pub enum Objection {
    Word(Match),
    /// The name of the set that it is from. A host cannot overrule this.
    Pack(String),
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Word(found) => write!(f, "the word “{}”", found.word),
            Self::Pack(name) => write!(f, "the whole set “{name}”"),
        }
    }
}

pub fn objection(pack: &str, probe: &Probe) -> Option<Objection> {
    if UNFIT_PACKS.contains(&pack.split('-').next().unwrap_or(pack)) {
        return Some(Objection::Pack(pack.into()));
    }
    let Probe { question, setting, unnamed, examples, community, topic, .. } = probe;
    let texts = [question, setting, unnamed, examples, community, topic].into_iter();
    let texts = texts.chain(&probe.options).chain(&probe.passages);
    let texts = texts.chain(probe.paraphrases.iter().flat_map(|other| other.texts()));
    // A phrase may be split between the sentence and an option.
    let filled = probe.options.iter().map(|option| question.replacen("___", option, 1));
    let profile = || {
        let word = probe.profile.get("religion")?.clone();
        Some(Match { word, topic: Topic::Religion })
    };
    let found = texts.cloned().chain(filled).find_map(|text| find(&text));
    found.or_else(profile).map(Objection::Word)
}

/// What a participant is told. Pages translate it with the word taken out.
pub(crate) fn refusal(Match { word, topic }: Match) -> Error {
    Error::input(match topic {
        Topic::SelfHarm => format!(
            "School mode does not allow “{word}”. If you or a friend are not all right, tell your teacher or someone you trust."
        ),
        _ => format!("School mode does not allow “{word}”. Try other words."),
    })
}

pub(crate) fn check<'a>(texts: impl IntoIterator<Item = &'a String>) -> Result<()> {
    texts.into_iter().find_map(|text| find(text)).map(refusal).map_or(Ok(()), Err)
}
