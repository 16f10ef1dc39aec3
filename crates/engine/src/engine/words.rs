//! Searches for words after several prompts, whose prefixes the model reads side by side.

use std::collections::HashMap;

use whosenorm_api::Result;
use whosenorm_api::scoring::Prompt;
use whosenorm_api::words::{FoundWords, WordFinder, WordSearch};

use super::Engine;
use super::score::rounded;
use crate::backend::{DecodeStep, TokenChoice};
use crate::forest::SteeredRoot;
use crate::word_boundaries::FunctionWords;
use crate::word_search::{Next, Prefix, Search};

/// The tokens that are considered after a prefix.
const LIKELIEST_TOKENS: usize = 256;
/// Each text of a step needs memory for the whole vocabulary.
const TEXTS_IN_A_STEP: usize = 32;
/// Words that a step finds spare the next one unlikelier prefixes, so one search takes only a few.
const TURNS_IN_A_STEP: usize = 5;
/// It keeps a step that reads new prompts about as short as one of scoring.
const NEW_TOKENS_IN_A_STEP: usize = 512;

pub struct WordJob {
    steered: Vec<SteeredRoot>,
    searches: Vec<Search>,
    function_words: FunctionWords,
    token_texts: HashMap<u32, String>,
    /// The next step's prefixes, each with the position of its search.
    step: Vec<(usize, Prefix)>,
}

impl WordJob {
    pub fn is_done(&self) -> bool {
        self.step.is_empty()
    }
}

impl WordFinder for Engine {
    async fn find_words(&mut self, search: &WordSearch) -> Result<FoundWords> {
        self.prepare_steering(search.steering.iter()).await?;
        let mut job = self.start_word_search(search)?;
        while !job.is_done() {
            self.search_slice(&mut job).await?;
        }
        Ok(self.finish_word_search(job))
    }
}

impl Engine {
    pub fn start_word_search(&mut self, wanted: &WordSearch) -> Result<WordJob> {
        let mut steered = Vec::new();
        let start = |prompt: &String| {
            let mut tokens = self.encode_prompt(&Prompt::Plain(prompt.clone()), 0)?;
            wanted
                .steering
                .iter()
                .try_for_each(|steering| self.steer(steering, &mut tokens, &mut steered))?;
            Ok(Search::new(prompt, tokens, self.max_tokens(), wanted))
        };
        let mut searches = wanted.prompts.iter().map(start).collect::<Result<Vec<_>>>()?;
        Ok(WordJob {
            step: self.plan_step(&mut searches),
            searches,
            function_words: FunctionWords::new(&wanted.function_words),
            token_texts: HashMap::new(),
            steered,
        })
    }

    /// Reads one more token of the likeliest prefixes.
    pub async fn search_slice(&self, job: &mut WordJob) -> Result<()> {
        let WordJob { searches, function_words, token_texts, step, steered } = job;
        let whole = |(at, prefix): &(usize, Prefix)| {
            [&searches[*at].prompt_tokens[..], &prefix.tokens].concat()
        };
        let mut decode_step = DecodeStep {
            steered: steered.clone(),
            soft_tokens: Vec::new(),
            texts: step.iter().map(whole).collect(),
            is_prefill: true,
            choice: TokenChoice::Likeliest(LIKELIEST_TOKENS),
        };
        let predicted = self.backend.next_tokens(&decode_step).await?;
        for &(token, _) in predicted.iter().flatten() {
            token_texts.entry(token).or_insert_with(|| self.tokenizer.continuation(&[token]));
        }
        for ((at, prefix), predictions) in step.drain(..).zip(predicted) {
            let next: Vec<Next> = (predictions.into_iter())
                .map(|prediction| Next { prediction, text: &token_texts[&prediction.0] })
                .collect();
            searches[at].extend(prefix, &next, function_words, &self.tokenizer);
        }
        *step = self.plan_step(searches);
        if step.is_empty() {
            decode_step.texts.clear();
            self.backend.next_tokens(&decode_step).await?;
        }
        Ok(())
    }

    /// The job must be done.
    pub fn finish_word_search(&self, job: WordJob) -> FoundWords {
        let mut words: Vec<_> = job.searches.into_iter().map(|search| search.found).collect();
        words.iter_mut().flatten().for_each(|word| word.logprob = rounded(word.logprob));
        FoundWords { origin: self.origin.clone(), words }
    }

    /// The searches take turns to add a prefix, until the step is full.
    fn plan_step(&self, searches: &mut [Search]) -> Vec<(usize, Prefix)> {
        let (mut step, mut new_tokens) = (Vec::new(), 0);
        for _ in 0..TURNS_IN_A_STEP {
            for (at, search) in searches.iter_mut().enumerate() {
                if step.len() == TEXTS_IN_A_STEP || new_tokens >= NEW_TOKENS_IN_A_STEP {
                    return step;
                }
                let Some(prefix) = search.take(&self.tokenizer) else { continue };
                new_tokens += if prefix.tokens.is_empty() { search.prompt_tokens.len() } else { 1 };
                step.push((at, prefix));
            }
        }
        step
    }
}
