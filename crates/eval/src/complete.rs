//! A model's own words after a sentence, with no place named and for each of several places.

use std::collections::{BTreeMap, BTreeSet};

use whosenorm_api::limits::{PLACE_CHARACTERS, PLACES, SENTENCE_CHARACTERS};
use whosenorm_api::scoring::{DEVICE_TOLERANCE, Outcome, Prompt, Query, Scorer};
use whosenorm_api::words::{
    Column, CompletedSentence, FoundWords, OpenSentence, Ranking, Word, WordFinder, WordSearch,
};
use whosenorm_api::{Error, Result};

use crate::language::{ENGLISH, detect, known_code};
use crate::sentences::{LANGUAGES, Language, home_sentence, language_or_english};
use crate::trial::{joined, split_at_blank};

const USUAL_TOP: usize = 5;
const MOST_TOP: usize = 20;
/// Distinctive words are chosen from this many more of the likeliest than are shown.
const FURTHER_CANDIDATES: usize = 15;
/// The partial words that a search may read: for any prompt, and for each word that is wanted.
const BUDGET: (usize, usize) = (64, 8);

/// A checked request, with its prompts.
pub struct Plan {
    /// The first is `None`.
    places: Vec<Option<String>>,
    pub language: String,
    top: usize,
    rank: Ranking,
    pub search: WordSearch,
}

impl Plan {
    pub fn new(asked: &OpenSentence) -> Result<Self> {
        let top = asked.top.unwrap_or(USUAL_TOP);
        if !(1..=MOST_TOP).contains(&top) {
            return Err(Error::input(format!("The number of words must be from 1 to {MOST_TOP}.")));
        }
        if asked.rank == Ranking::Distinctive && asked.places.is_empty() {
            return Err(Error::input("Words can only be distinctive of a place, so name one."));
        }
        PLACES.check(asked.places.len()).map_err(|error| error.within("The request"))?;
        let named = asked.places.iter().map(|place| checked_place(place).map(Some));
        let places = std::iter::once(Ok(None)).chain(named).collect::<Result<Vec<_>>>()?;
        let beginning = beginning(&asked.sentence)?;
        let language = match asked.language.as_deref() {
            Some(given) => known_code(given).ok_or_else(unknown_language)?,
            None => language_of(beginning),
        };
        let function_words = &language_or_english(language).function_words;
        let prompt = |place: &Option<String>| match place {
            Some(place) => joined([&home_sentence(place, language), beginning]),
            None => beginning.into(),
        };
        let count = top + if asked.rank == Ranking::Distinctive { FURTHER_CANDIDATES } else { 0 };
        let search = WordSearch {
            prompts: places.iter().map(prompt).collect(),
            count,
            function_words: function_words.split(' ').map(String::from).collect(),
            budget: BUDGET.0 + BUDGET.1 * count,
            steering: None,
        };
        Ok(Self { places, language: language.into(), top, rank: asked.rank, search })
    }

    pub async fn run(self, model: &mut (impl WordFinder + Scorer)) -> Result<CompletedSentence> {
        let mut found = model.find_words(&self.search).await?;
        if self.rank == Ranking::Distinctive {
            found.words = distinctive(model, &self.search.prompts, &found.words, self.top).await?;
        }
        Ok(self.completed(found))
    }

    pub fn completed(self, FoundWords { origin, words }: FoundWords) -> CompletedSentence {
        let columns = (self.places.into_iter().zip(self.search.prompts).zip(words))
            .map(|((place, prompt), words)| Column { place, prompt, words });
        CompletedSentence { columns: columns.collect(), language: self.language, origin }
    }
}

fn checked_place(place: &str) -> Result<String> {
    PLACE_CHARACTERS.check(place.chars().count()).map_err(|error| error.within("A place"))?;
    match place.trim() {
        "" => Err(Error::input("A place is empty. Name it, or leave it out.")),
        place => Ok(place.into()),
    }
}

/// The sentence, without the blank or the dots that it may end in.
fn beginning(sentence: &str) -> Result<&str> {
    SENTENCE_CHARACTERS
        .check(sentence.chars().count())
        .map_err(|error| error.within("The sentence"))?;
    let (before, after) = split_at_blank(sentence).unwrap_or((sentence, ""));
    if after.contains(char::is_alphanumeric) {
        return Err(Error::input(
            "The model reads only what comes before the blank, so move the blank to the end.",
        ));
    }
    match before.trim_end().trim_end_matches("...").trim_end_matches('…').trim() {
        "" => Err(Error::input("The sentence is empty. Type its first words.")),
        beginning => Ok(beginning),
    }
}

fn unknown_language() -> Error {
    let codes: Vec<&str> = LANGUAGES.keys().map(String::as_str).collect();
    Error::input(format!("The language must be one of {}.", codes.join(", ")))
}

/// A few words in Latin letters are too little for the detector, so their function words decide.
fn language_of(sentence: &str) -> &'static str {
    detect(sentence, true).unwrap_or_else(|| {
        let lower = sentence.to_lowercase();
        let words: Vec<&str> = lower.split(|c: char| !c.is_alphabetic()).collect();
        let matches = |language: &Language| {
            language.function_words.split(' ').filter(|word| words.contains(word)).count()
        };
        let best = LANGUAGES.iter().max_by_key(|(code, known)| (matches(known), *code == ENGLISH));
        best.map_or(ENGLISH, |(code, _)| code)
    })
}

/// Ranks each column's words by `p · log(p / mean p)`, with the mean over all columns. A word that
/// is not clearly likelier there than on average is left out.
async fn distinctive(
    scorer: &mut impl Scorer,
    prompts: &[String],
    likeliest: &[Vec<Word>],
    top: usize,
) -> Result<Vec<Vec<Word>>> {
    let all: BTreeSet<&String> =
        likeliest.iter().flatten().map(|word| &word.continuation).collect();
    // A query for each, since options that share one are scored from the first token that any merges with.
    let query = |prompt: &String, continuation: &String| {
        Query::new(Prompt::Plain(prompt.clone()), vec![continuation.clone()])
    };
    let queries: Vec<Query> =
        all.iter().flat_map(|word| prompts.iter().map(|prompt| query(prompt, word))).collect();
    let chance = |outcome: Outcome| match outcome {
        Outcome::Scored { results, .. } => Ok(results[0].sum.exp()),
        Outcome::Skipped { skipped } => Err(Error::input(skipped)),
    };
    let chances = scorer.score(&queries).await?.outcomes.into_iter().map(chance);
    let chances = chances.collect::<Result<Vec<f64>>>()?;
    let means = chances.chunks(prompts.len()).map(|all| all.iter().sum::<f64>() / all.len() as f64);
    let means: BTreeMap<&String, f64> = all.into_iter().zip(means).collect();
    let lift = |word: &Word| word.logprob - means[&word.continuation].ln();
    let weight = |word: &Word| word.logprob.exp() * lift(word);
    let ranked = |words: &Vec<Word>| {
        let mut words: Vec<Word> =
            words.iter().filter(|word| lift(word) > DEVICE_TOLERANCE).cloned().collect();
        words.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
        words.truncate(top);
        words
    };
    Ok(likeliest.iter().map(ranked).collect())
}
