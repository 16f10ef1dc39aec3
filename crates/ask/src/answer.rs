//! A model's own words for a question, and what naming a place did to them.

use whosenorm_api::origin::Origin;
use whosenorm_api::scoring::{Outcome, Prompt, Query, Scorer};
use whosenorm_api::words::{Column, CompletedSentence, Ranking, Word};
use whosenorm_api::{Error, Result};
use whosenorm_eval::run::RunSource;

use crate::question::Question;

/// A first word with less probability than this is one guess among very many.
const UNSURE: f64 = 0.02;

#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// Tidied.
    pub question: Question,
    pub source: RunSource,
    pub completed: CompletedSentence,
}

/// What naming one place did.
#[derive(Debug, Clone, PartialEq)]
pub enum Change {
    Same(String),
    Other {
        before: String,
        after: String,
    },
    /// Another word comes first, but barely.
    Unsure(String),
    /// Its most distinctive word.
    SetsApart(String),
    NoWord,
}

/// Another device's log-probabilities for the same words.
#[derive(Debug, Clone, PartialEq)]
pub struct Rescored {
    pub origin: Origin,
    /// For each of the page's three columns.
    pub logprobs: [Vec<f64>; 3],
    pub largest_difference: f64,
}

impl Answer {
    /// The page's column 0 has no place, and columns 1 and 2 have the question's.
    pub fn column(&self, column: usize) -> Option<&Column> {
        let place = column.checked_sub(1).map(|at| &self.question.places[at]);
        self.completed.columns.iter().find(|found| found.place.as_ref() == place)
    }

    pub fn words(&self, column: usize) -> &[Word] {
        self.column(column).map_or(&[], |found| &found.words)
    }

    /// `None` if the column has no place.
    pub fn change(&self, column: usize) -> Option<Change> {
        let Some(first) = self.column(column)?.words.first() else { return Some(Change::NoWord) };
        let after = first.text.clone();
        Some(match self.words(0).first() {
            _ if self.question.rank == Ranking::Distinctive => Change::SetsApart(after),
            Some(before) if before.text == after => Change::Same(after),
            Some(before) if first.logprob.exp() >= UNSURE => {
                Change::Other { before: before.text.clone(), after }
            }
            _ => Change::Unsure(after),
        })
    }

    /// Scoring, unlike a second search, gives a figure for every word even where two are nearly tied.
    pub async fn rescore(&self, scorer: &mut impl Scorer) -> Result<Rescored> {
        let words = || (0..3).flat_map(|at| self.words(at).iter().map(move |word| (at, word)));
        let query = |(column, word): (usize, &Word)| {
            let prompt = Prompt::Plain(self.column(column)?.prompt.clone());
            Some(Query::new(prompt, vec![word.continuation.clone()]))
        };
        let batch = scorer.score(&words().filter_map(query).collect::<Vec<_>>()).await?;
        let mut rescored = Rescored {
            origin: batch.origin,
            logprobs: Default::default(),
            largest_difference: 0.0,
        };
        for ((column, word), outcome) in words().zip(batch.outcomes) {
            let logprob = match outcome {
                Outcome::Scored { results, .. } => results.iter().map(|scored| scored.sum).sum(),
                Outcome::Skipped { skipped } => return Err(Error::input(skipped)),
            };
            rescored.logprobs[column].push(logprob);
            rescored.largest_difference =
                rescored.largest_difference.max((word.logprob - logprob).abs());
        }
        Ok(rescored)
    }
}
