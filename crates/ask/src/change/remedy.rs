//! One change to a model, and that model with the change applied.

use serde::{Deserialize, Serialize};
use whosenorm_api::Result;
use whosenorm_api::origin::{HasOrigin, Origin};
use whosenorm_api::scoring::{Batch, Prompt, Query, Scorer};
use whosenorm_api::steering::Steering;
use whosenorm_api::words::{FoundWords, WordFinder, WordSearch};
use whosenorm_eval::trial::joined;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Way {
    Say,
    Steer,
    Teach,
}

impl Way {
    pub const ALL: [Self; 3] = [Self::Say, Self::Steer, Self::Teach];
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Remedy {
    Nothing,
    /// It is put before every prompt.
    Say(String),
    Steer(Steering),
    /// The name of a tuned adapter, which whoever holds the model must put on.
    Teach(String),
}

/// It takes plain prompts, as completion makes them.
pub struct Remedied<'a, M> {
    pub model: &'a mut M,
    pub remedy: &'a Remedy,
}

impl Remedy {
    fn prompt(&self, text: &str) -> String {
        match self {
            Self::Say(said) if text.is_empty() => said.clone(),
            Self::Say(said) => joined([said, text]),
            _ => text.into(),
        }
    }

    fn steering(&self) -> Option<Steering> {
        if let Self::Steer(steering) = self { Some(steering.clone()) } else { None }
    }
}

impl<M: HasOrigin> HasOrigin for Remedied<'_, M> {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        self.model.fetch_origin().await
    }
}

impl<M: Scorer> Scorer for Remedied<'_, M> {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        let mut queries = queries.to_vec();
        for query in &mut queries {
            query.steering = self.remedy.steering();
            if let Prompt::Plain(text) = &mut query.prompt {
                *text = self.remedy.prompt(text);
            }
        }
        self.model.score(&queries).await
    }
}

impl<M: WordFinder> WordFinder for Remedied<'_, M> {
    async fn find_words(&mut self, search: &WordSearch) -> Result<FoundWords> {
        let prompts = search.prompts.iter().map(|prompt| self.remedy.prompt(prompt)).collect();
        let search = WordSearch { prompts, steering: self.remedy.steering(), ..search.clone() };
        self.model.find_words(&search).await
    }
}
