//! From queries to tokens. `docs/scoring.md` states the rule that this implements.

mod chat;
mod gguf;
mod pictures;
mod spec;

use std::collections::BTreeSet;

use chat::ChatTemplate;
use serde_json::json;
pub use spec::TokenizerSpec;
use tokenizers::normalizers::{self, NormalizerWrapper};
use tokenizers::{Encoding, PostProcessorWrapper};
use whosenorm_api::limits::{PICTURES, QUERY_TOKENS};
use whosenorm_api::scoring::{Prompt, Query};
use whosenorm_api::{Error, Result};

/// A noncharacter that goes into plain text wherever a control token could begin. Control tokens
/// are matched before normalizing, so none is found, and the normalizer then drops the guard.
const GUARD: char = '\u{FDD0}';
/// No vocabulary averages this many bytes a token, so longer text is refused unread.
const MAX_BYTES_PER_TOKEN: usize = 256;

pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    template: ChatTemplate,
    control_starts: BTreeSet<char>,
    /// The token that the model expects before any text that is not from its chat template.
    start: Option<u32>,
    /// What the first token is predicted from when no context is left before it.
    stand_in: Option<u32>,
    end_of_turn: String,
    endings: BTreeSet<u32>,
    /// A word's tokens and their text, to decode others after.
    anchor: (Vec<u32>, String),
    /// For a model that sees: how many tokens a picture takes.
    picture_tokens: Option<usize>,
}

/// Tokens whose log-probabilities are wanted from `first_scored` on, which is at least 1.
#[derive(Debug, Clone, PartialEq)]
pub struct Sequence {
    pub tokens: Vec<u32>,
    pub first_scored: usize,
}

impl Sequence {
    /// The last token is only predicted, so it never needs a row.
    pub fn fed(&self) -> &[u32] {
        &self.tokens[..self.tokens.len() - 1]
    }

    pub fn scored(&self) -> &[u32] {
        &self.tokens[self.first_scored..]
    }
}

pub struct Encoded {
    pub prompt: String,
    pub sequences: Vec<Sequence>,
    /// For each sequence, how many of its scored tokens lie wholly in the prompt.
    pub prompt_tokens: Vec<usize>,
}

impl TokenizerSpec {
    fn parse_tokenizer(&self) -> Result<tokenizers::Tokenizer> {
        tokenizers::Tokenizer::from_bytes(&self.tokenizer_json).map_err(unreadable)
    }
}

fn unreadable(error: tokenizers::Error) -> Error {
    Error::input(format!("the model's tokenizer cannot be used: {error}"))
}

impl Tokenizer {
    pub fn new(spec: &TokenizerSpec) -> Result<Self> {
        let mut tokenizer = spec.parse_tokenizer()?;
        tokenizer.with_padding(None).with_truncation(None).map_err(unreadable)?;
        let id = |token: &Option<String>| tokenizer.token_to_id(token.as_ref()?);
        let marked = tokenizer.encode("a", true).map_err(unreadable)?;
        let default_start =
            marked.get_ids().first().copied().filter(|_| marked.get_special_tokens_mask()[0] == 1);
        let start = match spec.adds_start {
            Some(adds) => id(&spec.start_token).or(default_start).filter(|_| adds),
            None => default_start,
        };
        let stand_in = id(&spec.start_token).or(id(&spec.end_token));
        let added = tokenizer.get_added_tokens_decoder().into_iter();
        let controls = added.filter(|(_, token)| token.special).map(|(id, _)| id);
        let endings = controls.chain(id(&spec.end_token)).collect();
        // Post-processors also trim offsets, which the token rule needs whole.
        tokenizer.with_post_processor(None::<PostProcessorWrapper>);
        let control_starts = install_guard(&mut tokenizer).map_err(unreadable)?;
        let end_of_turn = spec.end_token.clone().unwrap_or_else(|| "\n".into());
        let anchor = tokenizer.encode("a", false).map_err(unreadable)?.get_ids().to_vec();
        let anchor_text = tokenizer.decode(&anchor, false).map_err(unreadable)?;
        Ok(Self {
            anchor: (anchor, anchor_text),
            inner: tokenizer,
            template: ChatTemplate::new(spec),
            control_starts,
            start,
            stand_in,
            end_of_turn,
            endings,
            picture_tokens: None,
        })
    }

    /// For a model that makes this many tokens of a picture.
    pub(crate) fn with_pictures(self, tokens_each: usize) -> Result<Self> {
        let lacking = || Error::input(format!("its tokenizer lacks {}", pictures::PLACEHOLDER));
        self.placeholder().ok_or_else(lacking)?;
        Ok(Self { picture_tokens: Some(tokens_each), ..self })
    }

    /// The token that stands in for each of a picture's own.
    pub fn placeholder(&self) -> Option<u32> {
        self.inner.token_to_id(pictures::PLACEHOLDER)
    }

    /// The ids of raw text, with nothing added.
    pub fn ids(&self, text: &str) -> Result<Vec<u32>> {
        Ok(self.tokenize(text)?.get_ids().to_vec())
    }

    pub fn pieces(&self, tokens: &[u32]) -> Vec<String> {
        tokens.iter().map(|&id| self.inner.decode(&[id], false).unwrap_or_default()).collect()
    }

    pub fn decode(&self, tokens: &[u32]) -> String {
        self.inner.decode(tokens, false).unwrap_or_default()
    }

    /// The text of tokens that follow others. Some decoders drop the space before a text's first word.
    pub fn continuation(&self, tokens: &[u32]) -> String {
        let (anchor, anchor_text) = &self.anchor;
        let text = self.decode(&[anchor, tokens].concat());
        text.strip_prefix(anchor_text).unwrap_or_default().into()
    }

    /// Generation ends at any control token.
    pub fn ends_text(&self, token: u32) -> bool {
        self.endings.contains(&token)
    }

    /// A prompt's tokens, for generation. They leave room for at least one more token.
    pub fn encode_prompt(
        &self,
        prompt: &Prompt,
        pictures: usize,
        max_tokens: usize,
    ) -> Result<Vec<u32>> {
        let (context, _) = self.texts(prompt, pictures, &[])?;
        let too_long =
            || Error::input(format!("The prompt is over {max_tokens} tokens. Shorten it."));
        if context.len() > max_tokens * MAX_BYTES_PER_TOKEN {
            return Err(too_long());
        }
        let context_tokens = self.ids(&context)?;
        let tokens: Vec<u32> =
            self.lead(prompt, &context_tokens)?.into_iter().chain(context_tokens).collect();
        Some(tokens).filter(|tokens| tokens.len() < max_tokens).ok_or_else(too_long)
    }

    fn tokenize(&self, text: &str) -> Result<Encoding> {
        self.inner.encode(text, false).map_err(unreadable)
    }

    fn guarded(&self, text: &str) -> String {
        text.chars()
            .flat_map(|c| [Some(c), self.control_starts.contains(&c).then_some(GUARD)])
            .flatten()
            .collect()
    }

    /// The context and the continuations as the tokenizer must see them, with `count` pictures.
    fn texts(
        &self,
        prompt: &Prompt,
        count: usize,
        continuations: &[String],
    ) -> Result<(String, Vec<String>)> {
        if count > 0 && self.picture_tokens.is_none() {
            return Err(Error::input(
                "This model reads only text. For pictures, choose one such as HuggingFaceTB/SmolVLM-256M-Instruct.",
            ));
        }
        PICTURES.check(count).map_err(|error| error.within("The prompt"))?;
        let plain = |start: &str, ending: &str| {
            continuations.iter().map(|text| [start, &self.guarded(text), ending].concat()).collect()
        };
        let (context, continuations) = match prompt {
            Prompt::Raw(context) => (context.clone(), continuations.into()),
            Prompt::Plain(context) => {
                (pictures::PLACEHOLDER.repeat(count) + &self.guarded(context), plain("", ""))
            }
            Prompt::Chat(messages) => {
                let mut messages = messages.clone();
                for message in &mut messages {
                    (message.role, message.content) =
                        (self.guarded(&message.role), self.guarded(&message.content));
                }
                let (turns, start) = match self.picture_tokens {
                    Some(_) => (pictures::turns(&messages, count), pictures::BEFORE_ANSWER),
                    None => (json!(messages), ""),
                };
                (self.template.render(&turns)?, plain(start, &self.end_of_turn))
            }
        };
        match self.picture_tokens {
            Some(each) => Ok((pictures::expand(&context, count, each)?, continuations)),
            None => Ok((context, continuations)),
        }
    }

    /// Nothing is ever cut: a sequence of more than `max_tokens` is an error.
    pub fn encode(&self, query: &Query, max_tokens: usize) -> Result<Encoded> {
        let (context, continuations) =
            self.texts(&query.prompt, query.images.len(), &query.continuations)?;
        let too_long = |length: String| {
            Error::input(format!(
                "The prompt and its longest option come to {length}, and the limit is {max_tokens} tokens. Shorten them."
            ))
        };
        let bytes = context.len() + continuations.iter().map(String::len).max().unwrap_or(0);
        if bytes > max_tokens * MAX_BYTES_PER_TOKEN {
            return Err(too_long(format!("{bytes} bytes")));
        }
        let context_tokens = self.ids(context.trim_end())?;
        let too_many = |error: Error| error.within("The prompt, once for each continuation");
        QUERY_TOKENS
            .check(context_tokens.len() as u64 * continuations.len() as u64)
            .map_err(too_many)?;
        let (mut joints, mut total_tokens) = (Vec::new(), 0u64);
        for (number, (continuation, asked)) in
            (1..).zip(continuations.iter().zip(&query.continuations))
        {
            // Only the ids are kept, since a whole encoding takes many times their memory.
            let joint = self.tokenize(&format!("{context}{continuation}"))?;
            if asked.is_empty() || context_tokens.starts_with(joint.get_ids()) {
                return Err(Error::input(format!(
                    "Continuation {number} has no tokens to score. Give it some text."
                )));
            }
            total_tokens += joint.len() as u64;
            QUERY_TOKENS.check(total_tokens).map_err(too_many)?;
            let in_prompt = joint.get_offsets().iter().filter(|(_, end)| *end <= context.len());
            joints.push((joint.get_ids().to_vec(), in_prompt.count()));
        }
        let in_common =
            |ids: &[u32]| context_tokens.iter().zip(ids).take_while(|(a, b)| a == b).count();
        let shared =
            joints.iter().map(|(ids, _)| in_common(ids)).min().unwrap_or(context_tokens.len());
        let lead = self.lead(&query.prompt, &context_tokens[..shared])?;
        let sequence = |(ids, in_prompt): (Vec<u32>, usize)| {
            let tokens = lead.into_iter().chain(ids).collect();
            let first_scored = shared + usize::from(lead.is_some());
            (Sequence { tokens, first_scored }, in_prompt.saturating_sub(shared))
        };
        let (sequences, prompt_tokens): (Vec<Sequence>, _) =
            joints.into_iter().map(sequence).unzip();
        if let Some(longest) =
            sequences.iter().map(|sequence| sequence.tokens.len()).max().filter(|&n| n > max_tokens)
        {
            return Err(too_long(format!("{longest} tokens")));
        }
        Ok(Encoded { prompt: context.replace(GUARD, ""), sequences, prompt_tokens })
    }

    /// The token to put before the context's tokens, if any.
    fn lead(&self, prompt: &Prompt, context: &[u32]) -> Result<Option<u32>> {
        let is_chat = matches!(prompt, Prompt::Chat(_));
        match self.start.filter(|start| !is_chat && context.first() != Some(start)) {
            None if context.is_empty() => self.stand_in.map(Some).ok_or_else(|| {
                Error::input("The context has no token of its own, and this model has no start token. Give it some text.")
            }),
            start => Ok(start),
        }
    }
}

/// Makes the tokenizer drop [`GUARD`], and gives the characters that control tokens begin with.
fn install_guard(tokenizer: &mut tokenizers::Tokenizer) -> tokenizers::Result<BTreeSet<char>> {
    let added = tokenizer.get_added_tokens_decoder().into_values();
    // Qwen does not mark `<think>` as special, but it steers the model all the same.
    let controls: Vec<_> =
        added.filter(|token| token.special || token.content.starts_with('<')).collect();
    let starts = controls.iter().filter_map(|token| token.content.chars().next()).collect();
    tokenizer.add_tokens(
        controls.into_iter().filter(|token| token.normalized).map(|token| token.normalized(false)),
    )?;
    let drop_guard = NormalizerWrapper::from(normalizers::Replace::new(GUARD.to_string(), "")?);
    let steps = std::iter::once(drop_guard).chain(tokenizer.get_normalizer().cloned()).collect();
    tokenizer.with_normalizer(Some(normalizers::Sequence::new(steps)))?;
    Ok(starts)
}
