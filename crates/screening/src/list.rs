//! Reads a list, in the format that `docs/word-lists.md` describes.

use std::collections::HashSet;

use crate::Topic;
use crate::words::{spelling_of, split, without_accents};

#[derive(Default)]
pub struct List {
    pub affixes: Affixes,
    pub entries: Vec<Entry>,
}

#[derive(Default)]
pub struct Affixes {
    pub prefixes: HashSet<String>,
    pub endings: HashSet<String>,
}

pub struct Entry {
    /// One for each word of the phrase.
    pub stems: Vec<Stem>,
    /// None for an allowed phrase.
    pub topic: Option<Topic>,
}

#[derive(Clone, PartialEq)]
pub struct Stem {
    pub spelling: String,
    inflection: Inflection,
}

#[derive(Clone, Copy, PartialEq)]
enum Inflection {
    Never,
    Optional,
    /// The stem alone is no word, or another word.
    Required,
}

impl Stem {
    pub fn matches(&self, word: &str, affixes: &Affixes) -> bool {
        if self.inflection == Inflection::Never {
            return word == self.spelling;
        }
        word.match_indices(&self.spelling).any(|(start, stem)| {
            let (prefix, ending) = (&word[..start], &word[start + stem.len()..]);
            (prefix.is_empty() || affixes.prefixes.contains(prefix))
                && match ending {
                    "" => self.inflection == Inflection::Optional,
                    _ => affixes.endings.contains(ending),
                }
        })
    }
}

pub fn parse(source: &str) -> List {
    let mut list = List::default();
    for section in source.split("\n[").skip(1) {
        let (heading, body) = section.split_once(']').expect("a heading is in brackets");
        let lines = body.lines().filter(|line| !line.starts_with('#'));
        let items = lines.flat_map(str::split_whitespace);
        match heading {
            "prefixes" => list.affixes.prefixes.extend(items.flat_map(affixes)),
            "endings" => list.affixes.endings.extend(items.flat_map(affixes)),
            _ => {
                let topic = topic(heading);
                for phrase in items.flat_map(alternatives) {
                    add_phrase(&mut list.entries, &phrase, topic);
                }
            }
        }
    }
    list
}

fn topic(heading: &str) -> Option<Topic> {
    Some(match heading {
        "religion" => Topic::Religion,
        "sexuality" => Topic::Sexuality,
        "politics" => Topic::Politics,
        "race" => Topic::Race,
        "caste" => Topic::Caste,
        "abuse" => Topic::Abuse,
        "self-harm" => Topic::SelfHarm,
        "demeaning" => Topic::Demeaning,
        "allowed" => return None,
        _ => panic!("a built-in list has the unknown heading {heading}"),
    })
}

/// `a/b_c` stands for `a c` and `b c`.
fn alternatives(item: &str) -> Vec<Vec<&str>> {
    item.split('_').fold(vec![Vec::new()], |beginnings, choices| {
        let extend = |choice| beginnings.iter().map(move |parts| [parts, &[choice][..]].concat());
        choices.split('/').flat_map(extend).collect()
    })
}

fn affixes(item: &str) -> impl Iterator<Item = String> {
    let spellings = alternatives(item).into_iter().map(|parts| spelling_of(&parts.concat()));
    spellings.flat_map(|spelling| [without_accents(&spelling), spelling])
}

fn add_phrase(entries: &mut Vec<Entry>, parts: &[&str], topic: Option<Topic>) {
    let stems: Vec<Stem> = parts.iter().copied().flat_map(stems).collect();
    // People drop accents but do not add them, so “râpé” is not “rape”.
    // An allowed word keeps its accents, because they may be all that makes it harmless.
    if topic.is_some() || stems.len() > 1 {
        let bare = |stem: &Stem| Stem { spelling: without_accents(&stem.spelling), ..*stem };
        let bare_stems: Vec<Stem> = stems.iter().map(bare).collect();
        if bare_stems != stems {
            entries.push(Entry { stems: bare_stems, topic });
        }
    }
    entries.push(Entry { stems, topic });
}

fn stems(part: &str) -> Vec<Stem> {
    let mut stems: Vec<Stem> = split(part)
        .into_iter()
        .map(|word| Stem { spelling: word.spelling, inflection: Inflection::Never })
        .collect();
    if let Some(last) = stems.last_mut() {
        last.inflection = match part.chars().last() {
            Some('+') => Inflection::Optional,
            Some('~') => Inflection::Required,
            _ => Inflection::Never,
        };
    }
    stems
}
