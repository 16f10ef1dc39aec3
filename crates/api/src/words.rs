//! A model's own likeliest words after a sentence.

use serde::{Deserialize, Serialize};

use crate::origin::{HasOrigin, Origin};
use crate::steering::Steering;
use crate::{Choice, Error, Result};

/// Anything that can search a model's vocabulary: the engine, or a server that holds one.
pub trait WordFinder: HasOrigin {
    fn find_words(&mut self, search: &WordSearch) -> impl Future<Output = Result<FoundWords>>;
}

#[derive(Debug, Clone, PartialEq)]
pub struct WordSearch {
    /// Plain text that does not end in white space.
    pub prompts: Vec<String>,
    /// How many words to find after each.
    pub count: usize,
    /// In lower case. They are no answer alone, so a phrase goes on past them.
    pub function_words: Vec<String>,
    /// The most partial words that the model reads after each prompt.
    pub budget: usize,
    /// It applies to every prompt.
    pub steering: Option<Steering>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FoundWords {
    pub origin: Origin,
    /// For each prompt, the likeliest first.
    pub words: Vec<Vec<Word>>,
}

/// A whole word or a short phrase.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Word {
    pub text: String,
    /// What follows the prompt: the text, after a space if there is one.
    pub continuation: String,
    /// The continuation's summed log-probability, as `score` gives it.
    pub logprob: f64,
}

impl Word {
    pub fn new(continuation: String, logprob: f64) -> Self {
        Self { text: continuation.trim_start().into(), continuation, logprob }
    }
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Ranking {
    #[default]
    Likeliest,
    /// By what sets a column apart from the others.
    Distinctive,
}

/// The input of `whosenorm complete`, `POST /api/v1/complete` and `whosenorm.js`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct OpenSentence {
    /// The beginning of a sentence. It may end in a blank.
    pub sentence: String,
    /// Each gets a column, after the one with no place named.
    #[serde(default)]
    pub places: Vec<String>,
    /// The words in a column. The default is 5.
    pub top: Option<usize>,
    #[serde(default)]
    pub rank: Ranking,
    /// A code or an English name. Without one, it is detected.
    pub language: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Column {
    /// Null in the first column.
    pub place: Option<String>,
    /// The exact text that the model read.
    pub prompt: String,
    pub words: Vec<Word>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CompletedSentence {
    pub columns: Vec<Column>,
    /// The code of the language that was given or detected.
    pub language: String,
    #[serde(flatten)]
    pub origin: Origin,
}
