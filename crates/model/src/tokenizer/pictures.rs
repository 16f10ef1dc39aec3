//! Where an Idefics3 model's pictures stand in its text.

use serde_json::{Value, json};
use whosenorm_api::scoring::Message;
use whosenorm_api::{Error, Result, wording};

/// It marks a picture's place in a prompt, and then stands in for each of that picture's tokens.
pub const PLACEHOLDER: &str = "<image>";
/// The chat template puts this before an answer, but leaves it off a prompt's end.
pub const BEFORE_ANSWER: &str = " ";

/// Turns as the chat template takes them: lists of parts, with the pictures in the first user's turn.
pub fn turns(messages: &[Message], pictures: usize) -> Value {
    let pictured = messages.iter().position(|message| message.role == "user");
    let turn = |(at, Message { role, content }): (usize, &Message)| {
        let mut parts =
            vec![json!({"type": "image"}); if Some(at) == pictured { pictures } else { 0 }];
        parts.push(json!({"type": "text", "text": content}));
        json!({"role": role, "content": parts})
    };
    messages.iter().enumerate().map(turn).collect()
}

/// Makes room for each picture's tokens, as transformers does for a picture that is not split.
pub fn expand(context: &str, pictures: usize, tokens_each: usize) -> Result<String> {
    let places = context.matches(PLACEHOLDER).count();
    if places != pictures {
        return Err(Error::input(format!(
            "The prompt has {} and {}. Write {PLACEHOLDER} once where each picture goes.",
            wording::count(pictures, "picture"),
            wording::count(places, "placeholder"),
        )));
    }
    let (border, tokens) = ("<fake_token_around_image>", PLACEHOLDER.repeat(tokens_each));
    Ok(context.replace(PLACEHOLDER, &format!("{border}<global-img>{tokens}{border}")))
}
