//! Participants' own sentences in try-it time: whose turn it is, and answering many at once.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};
use whosenorm_api::words::{CompletedSentence, FoundWords, Ranking, WordFinder, WordSearch};
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_ask::question::Question;
use whosenorm_eval::complete::Plan;
use whosenorm_eval::run::RunSource;

/// Enough to keep the engine's steps full, and few enough that the first answers come early.
const TRIES_IN_A_BATCH: usize = 16;
const MOST_WAITING: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Try {
    pub sentence: String,
    /// An empty one is not asked about.
    pub places: [String; 2],
}

impl Try {
    pub(crate) fn question(&self) -> Question {
        let Self { sentence, places } = self.clone();
        Question { sentence, places, rank: Ranking::Likeliest, model: None }
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        Plan::new(&self.question().request())
    }
}

/// The model's own words for a try.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Words {
    pub source: RunSource,
    pub completed: CompletedSentence,
}

/// What a participant gets back. The room stores nothing of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tried {
    pub asked: Try,
    pub words: Words,
    /// Shows later that the room gave these words, so that nobody can make up the model's answer.
    pub signature: String,
}

/// First come, first served, with one place for each seat. So sending many tries gains nothing.
pub struct TryQueue<T>(VecDeque<(u32, T)>);

impl<T> Default for TryQueue<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> TryQueue<T> {
    /// A seat's newer try takes the place of the one that it has waiting.
    pub fn push(&mut self, seat: u32, waiting: T) -> Result<()> {
        match self.0.iter().position(|(known, _)| *known == seat) {
            Some(at) => self.0[at].1 = waiting,
            None if self.0.len() < MOST_WAITING => self.0.push_back((seat, waiting)),
            None => {
                return Err(Error::new(
                    ErrorKind::Busy,
                    "The server is busy. Try again in a moment.",
                ));
            }
        }
        Ok(())
    }

    pub fn take_batch(&mut self) -> Vec<T> {
        let count = self.0.len().min(TRIES_IN_A_BATCH);
        self.0.drain(..count).map(|(_, waiting)| waiting).collect()
    }
}

/// An outcome for each try. Those in one language share a search.
pub async fn answer(tries: &[Try], model: &mut impl WordFinder) -> Vec<Result<CompletedSentence>> {
    let (mut outcomes, mut languages) = (BTreeMap::new(), BTreeMap::<_, Vec<_>>::new());
    for (at, asked) in tries.iter().enumerate() {
        match asked.plan() {
            Ok(plan) => languages.entry(plan.language.clone()).or_default().push((at, plan)),
            Err(error) => drop(outcomes.insert(at, Err(error))),
        }
    }
    let mut groups: Vec<Vec<(usize, Plan)>> = languages.into_values().collect();
    while let Some(group) = groups.pop() {
        let prompts = group.iter().flat_map(|(_, plan)| plan.search.prompts.clone()).collect();
        match model.find_words(&WordSearch { prompts, ..group[0].1.search.clone() }).await {
            Ok(FoundWords { origin, words }) => {
                let mut words = words.into_iter();
                for (at, plan) in group {
                    let words = words.by_ref().take(plan.search.prompts.len()).collect();
                    outcomes.insert(
                        at,
                        Ok(plan.completed(FoundWords { origin: origin.clone(), words })),
                    );
                }
            }
            // One sentence that is too long for the model must not fail the others.
            Err(error) if error.kind == ErrorKind::Input && group.len() > 1 => {
                groups.extend(group.into_iter().map(|one| vec![one]));
            }
            Err(error) => outcomes.extend(group.iter().map(|(at, _)| (*at, Err(error.clone())))),
        }
    }
    outcomes.into_values().collect()
}
