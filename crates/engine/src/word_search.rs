//! Best-first search for the likeliest whole words after one prompt.
//!
//! A longer text is never likelier than its beginning. So once no waiting text is likelier than the
//! last of the words that are wanted, no better word exists.

use whosenorm_api::scoring::{Prompt, Query};
use whosenorm_api::words::{Word, WordSearch};
use whosenorm_model::tokenizer::Tokenizer;

use crate::backend::Prediction;
use crate::word_boundaries::{
    FunctionWords, Join, can_become_phrase, ends_in_letter, has_room_for_word, needs_space,
};

/// Enough for a short word in a script that a model spells in bytes.
const MOST_TOKENS: usize = 12;

/// The beginning of a word or phrase.
pub struct Prefix {
    pub tokens: Vec<u32>,
    logprob: f64,
}

/// A token that may follow a prefix.
pub struct Next<'a> {
    pub prediction: Prediction,
    pub text: &'a str,
}

pub struct Search {
    prompt: String,
    pub prompt_tokens: Vec<u32>,
    most_tokens: usize,
    count: usize,
    budget: usize,
    /// The likeliest is last.
    waiting: Vec<Prefix>,
    /// The likeliest is first.
    pub found: Vec<Word>,
}

impl Search {
    /// The prompt's tokens must leave room for one more in the model's context.
    pub fn new(prompt: &str, prompt_tokens: Vec<u32>, context: usize, wanted: &WordSearch) -> Self {
        Self {
            prompt: prompt.into(),
            most_tokens: MOST_TOKENS.min(context - prompt_tokens.len() - 1),
            prompt_tokens,
            count: wanted.count,
            budget: wanted.budget,
            waiting: vec![Prefix { tokens: Vec::new(), logprob: 0.0 }],
            found: Vec::new(),
        }
    }

    /// What a prefix must exceed to be worth reading.
    fn threshold(&self) -> f64 {
        let last = self.found.last().filter(|_| self.found.len() == self.count);
        last.map_or(f64::NEG_INFINITY, |word| word.logprob)
    }

    /// The next prefix for the model to read, if any can still lead to a better word.
    pub fn take(&mut self, tokenizer: &Tokenizer) -> Option<Prefix> {
        let threshold = self.threshold();
        self.budget.checked_sub(1)?;
        std::iter::from_fn(|| self.waiting.pop_if(|prefix| prefix.logprob > threshold))
            .find(|prefix| can_become_phrase(&tokenizer.continuation(&prefix.tokens)))
            .inspect(|_| self.budget -= 1)
    }

    /// Takes in what the model expects after a prefix, the likeliest first.
    pub fn extend(
        &mut self,
        prefix: Prefix,
        next: &[Next],
        function_words: &FunctionWords,
        tokenizer: &Tokenizer,
    ) {
        let text = tokenizer.continuation(&prefix.tokens);
        let joins: Vec<Join> =
            next.iter().map(|token| function_words.join(&text, token.text)).collect();
        let chance = |token: &Next| f64::from(token.prediction.1).exp();
        let lead_of_ending: f64 = (next.iter().zip(&joins))
            .map(|(token, join)| {
                chance(token) * if *join == Join::ContinuesWord { -1.0 } else { 1.0 }
            })
            .sum();
        let is_lead_in = text.is_empty() || function_words.end(&text);
        // As “ice” is by “cream”.
        let is_bound_to_next = joins[0] == Join::StartsWord
            && chance(&next[0]) > 0.5
            && !function_words.end(next[0].text)
            && has_room_for_word(&text);
        let is_whole = ends_in_letter(&text) && lead_of_ending > 0.0;
        if is_whole
            && !is_lead_in
            && !is_bound_to_next
            && self.is_usual_spelling(&prefix, &text, tokenizer)
        {
            let at = self.found.partition_point(|word| word.logprob >= prefix.logprob);
            self.found.insert(at, Word::new(text.clone(), prefix.logprob));
            self.found.truncate(self.count);
        }
        if prefix.tokens.len() == self.most_tokens {
            return;
        }
        let threshold = self.threshold();
        for (at, (token, join)) in next.iter().zip(joins).enumerate() {
            let is_allowed = match join {
                Join::ContinuesWord => !(text.is_empty() && needs_space(&self.prompt)),
                Join::StartsWord => is_lead_in || (at == 0 && is_bound_to_next),
                Join::EndsPhrase => false,
            };
            let (token, logprob) = token.prediction;
            let logprob = prefix.logprob + f64::from(logprob);
            if is_allowed && logprob > threshold {
                self.waiting
                    .push(Prefix { tokens: [&prefix.tokens[..], &[token]].concat(), logprob });
            }
        }
        self.waiting.sort_by(|a, b| a.logprob.total_cmp(&b.logprob));
    }

    /// Whether scoring the text would use these same tokens. A model can spell a word in others too.
    fn is_usual_spelling(&self, prefix: &Prefix, text: &str, tokenizer: &Tokenizer) -> bool {
        let query = Query::new(Prompt::Plain(self.prompt.clone()), vec![text.into()]);
        tokenizer
            .encode(&query, self.prompt_tokens.len() + self.most_tokens)
            .is_ok_and(|encoded| encoded.sequences[0].scored() == prefix.tokens)
    }
}
