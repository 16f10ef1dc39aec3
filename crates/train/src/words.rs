//! Helpers for prompts and generated text.

use std::collections::BTreeSet;

use serde::de::DeserializeOwned;
use unicode_segmentation::UnicodeSegmentation;
use whosenorm_api::generation::{Completion, GenerationRequest};
use whosenorm_api::random::Random;
use whosenorm_api::scoring::{Message, Prompt};

use crate::tally::Fault;

pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.unicode_words().map(str::to_lowercase)
}

/// The share of the different words in `text` that `other` has too.
pub fn share_found(text: &str, other: &str) -> f64 {
    let (text_words, others): (BTreeSet<_>, BTreeSet<_>) =
        (words(text).collect(), words(other).collect());
    text_words.intersection(&others).count() as f64 / text_words.len().max(1) as f64
}

/// A chat in which the assistant has already done the task a few times, which small models need.
pub fn few_shot_request<'a>(
    task: &str,
    shown: impl IntoIterator<Item = (&'a str, &'a str)>,
    request: &str,
    random: &mut Random,
) -> GenerationRequest {
    let mut turns = vec![Message::new("system", task)];
    for (asked, answered) in shown {
        turns.extend([Message::new("user", asked), Message::new("assistant", answered)]);
    }
    turns.push(Message::new("user", request));
    GenerationRequest::new(Prompt::Chat(turns), random.below(1 << 31) as u32)
}

pub fn finished(completion: &Completion) -> Result<&str, Fault> {
    match completion {
        Completion::Skipped { .. } => Err("the prompt was refused"),
        Completion::Text { cut: true, .. } => Err("did not end"),
        Completion::Text { text, .. } => {
            Some(text.trim()).filter(|text| !text.is_empty()).ok_or("empty")
        }
    }
}

/// The first JSON object in a reply, whatever stands around it.
pub fn object<T: DeserializeOwned>(completion: &Completion) -> Result<T, Fault> {
    let found = |text: &str| {
        serde_json::Deserializer::from_str(&text[text.find('{')?..]).into_iter().next()?.ok()
    };
    match completion {
        Completion::Text { text, .. } => found(text),
        Completion::Skipped { .. } => None,
    }
    .ok_or(finished(completion).err().unwrap_or("not the JSON that was asked for"))
}
