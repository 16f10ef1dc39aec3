//! Looks up a text's words in all the lists at once.

use std::collections::{HashMap, HashSet};

use crate::list::{Affixes, Entry, List};
use crate::words::{Word, split};
use crate::{Match, Topic};

/// In bytes. No listed word is longer, and the time to try every stem grows with the square.
const LONGEST_WORD: usize = 120;

#[derive(Default)]
pub struct Index {
    /// Each entry, with the number of its list.
    by_first_stem: HashMap<String, Vec<(usize, Entry)>>,
    affixes_by_list: Vec<Affixes>,
    all_prefixes: HashSet<String>,
}

/// An entry that stands at some word of the text.
struct Hit {
    list: usize,
    word_count: usize,
    topic: Option<Topic>,
}

impl Index {
    pub fn new(lists: impl IntoIterator<Item = List>) -> Self {
        let mut index = Self::default();
        for (number, List { affixes, entries }) in lists.into_iter().enumerate() {
            for entry in entries {
                let Some(first) = entry.stems.first() else { continue };
                let key = first.spelling.clone();
                index.by_first_stem.entry(key).or_default().push((number, entry));
            }
            index.all_prefixes.extend(affixes.prefixes.iter().cloned());
            index.affixes_by_list.push(affixes);
        }
        index
    }

    /// The first listed phrase that no allowed phrase covers. Of two that start together, the longer.
    pub fn find(&self, text: &str, is_stopped: fn(Topic) -> bool) -> Option<Match> {
        let words = split(text);
        let mut allowed_until = 0;
        for start in 0..words.len() {
            let hits = self.hits_at_start(&words[start..]);
            for allowed in hits.iter().filter(|hit| hit.topic.is_none()) {
                allowed_until = allowed_until.max(start + allowed.word_count);
            }
            let stopped = hits
                .iter()
                .filter(|hit| hit.topic.is_some_and(is_stopped))
                .filter(|hit| start + hit.word_count > allowed_until)
                .min_by_key(|hit| (std::cmp::Reverse(hit.word_count), hit.list));
            if let Some(&Hit { word_count, topic: Some(topic), .. }) = stopped {
                let span = words[start].span.start..words[start + word_count - 1].span.end;
                return Some(Match { word: text[span].to_owned(), topic });
            }
        }
        None
    }

    fn hits_at_start(&self, words: &[Word]) -> Vec<Hit> {
        self.possible_stems(&words[0].spelling)
            .filter_map(|stem| self.by_first_stem.get(stem))
            .flatten()
            .filter(|(list, entry)| starts_with(words, entry, &self.affixes_by_list[*list]))
            .map(|(list, entry)| Hit {
                list: *list,
                word_count: entry.stems.len(),
                topic: entry.topic,
            })
            .collect()
    }

    fn possible_stems<'a>(&self, word: &'a str) -> impl Iterator<Item = &'a str> {
        let word = if word.len() <= LONGEST_WORD { word } else { "" };
        word.char_indices()
            .map(|(start, _)| word.split_at(start))
            .filter(|(prefix, _)| prefix.is_empty() || self.all_prefixes.contains(*prefix))
            .flat_map(|(_, rest)| rest.char_indices().map(|(at, c)| &rest[..at + c.len_utf8()]))
    }
}

fn starts_with(words: &[Word], entry: &Entry, affixes: &Affixes) -> bool {
    words.get(..entry.stems.len()).is_some_and(|words| {
        words.iter().zip(&entry.stems).all(|(word, stem)| stem.matches(&word.spelling, affixes))
            && !words[1..].iter().any(|word| word.follows_punctuation)
    })
}
