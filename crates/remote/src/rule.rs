//! The token rule of `docs/scoring.md`, on tokens that a server made.

use whosenorm_api::scoring::Scored;

use crate::fault::{Answer, Fault, UNSTATED};

/// What a server is asked when it is first tried.
pub const KNOWN_PROMPT: &str = "The capital of France is";
/// The id of a token that a server gives only as text.
pub const NO_ID: u32 = u32::MAX;

#[derive(Debug, Clone, PartialEq)]
pub struct Token {
    pub id: u32,
    pub bytes: Vec<u8>,
}

impl Token {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }
}

/// A query's options, each encoded together with the context.
pub struct Joints {
    pub sequences: Vec<Vec<Token>>,
    pub first_scored: usize,
    /// Where the context ends in any of the sequences.
    context_bytes: usize,
}

impl Joints {
    /// `context_tokens` encodes `context` without its trailing white space.
    pub fn new(
        context: &str,
        context_tokens: &[Token],
        sequences: Vec<Vec<Token>>,
    ) -> Answer<Self> {
        if let Some(at) = sequences.iter().position(|sequence| context_tokens.starts_with(sequence))
        {
            return Err(nothing_to_score(at));
        }
        let in_common = |joint: &Vec<Token>| {
            context_tokens.iter().zip(joint).take_while(|(a, b)| a == b).count()
        };
        let trimmed_bytes: usize = context_tokens.iter().map(|token| token.bytes.len()).sum();
        Ok(Self {
            first_scored: sequences.iter().map(in_common).min().unwrap_or(context_tokens.len()),
            context_bytes: trimmed_bytes + context.len() - context.trim_end().len(),
            sequences,
        })
    }

    pub fn lead_with(&mut self, token: &Token) {
        self.sequences.iter_mut().for_each(|sequence| sequence.insert(0, token.clone()));
        self.first_scored += 1;
        self.context_bytes += token.bytes.len();
    }

    /// `logprobs` has a value for each scored token of each sequence.
    pub fn results(&self, options: &[String], logprobs: Vec<Vec<f64>>) -> Answer<Vec<Scored>> {
        let scored = |((option, sequence), logprobs): ((&String, &Vec<Token>), Vec<f64>)| {
            if logprobs.iter().any(|logprob| *logprob <= UNSTATED) {
                return Err(Fault::Skip(format!(
                    "“{option}” is too unlikely for the endpoint to state its log-probability."
                )));
            }
            let tokens = &sequence[self.first_scored..];
            let ends = sequence.iter().scan(0, |end, token| {
                *end += token.bytes.len();
                Some(*end)
            });
            let in_prompt = ends.skip(self.first_scored).filter(|end| *end <= self.context_bytes);
            Ok(Scored {
                layers: Vec::new(),
                continuation: option.clone(),
                tokens: tokens.iter().map(|token| token.id).collect(),
                sum: logprobs.iter().sum(),
                logprobs,
                prompt_tokens: in_prompt.count(),
                pieces: tokens.iter().map(Token::text).collect(),
            })
        };
        options.iter().zip(&self.sequences).zip(logprobs).map(scored).collect()
    }
}

pub fn nothing_to_score(at: usize) -> Fault {
    Fault::Skip(format!("Continuation {} has no tokens to score. Give it some text.", at + 1))
}

pub fn no_context() -> Fault {
    Fault::Skip(
        "The context has no token of its own, and the endpoint names no start token. Give it some text."
            .into(),
    )
}
