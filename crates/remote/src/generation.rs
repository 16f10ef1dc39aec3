//! Text generation on a server.

use serde_json::{Value, json};
use whosenorm_api::generation::{Completion, GenerationRequest, Sampling};
use whosenorm_api::reasoning;
use whosenorm_api::scoring::{Message, Prompt};

use crate::fault::{Answer, Fault};
use crate::identity::{Kind, Server};
use crate::ollama;

/// A server's reply to a generation request.
struct Reply {
    text: Value,
    finish_reason: Value,
    /// The server has taken some reasoning out of the text.
    has_reasoning: bool,
}

pub fn generate(
    server: &Server,
    request: &GenerationRequest,
    sampling: &Sampling,
) -> Answer<Completion> {
    let Reply { text, finish_reason, has_reasoning } = ask(server, request, sampling)?;
    let answer = match (text.as_str(), &request.prompt) {
        (Some(text), Prompt::Chat(_)) => reasoning::answer_in(text),
        (Some(text), _) => Some(text),
        // A model that only reasons, or is filtered, ends with no text at all.
        (None, _) if text.is_null() && finish_reason.is_string() => {
            return Ok(Completion::Skipped {
                skipped: "The endpoint's model gave no text.".into(),
            });
        }
        (None, _) => return Err(Fault::malformed("it has no text")),
    };
    let Some(answer) = answer.filter(|answer| !(has_reasoning && answer.is_empty())) else {
        let skipped = "The endpoint's model wrote only reasoning, and no answer.";
        return Ok(Completion::Skipped { skipped: skipped.into() });
    };
    let stop = sampling.stop_in(answer);
    Ok(Completion::Text {
        text: answer[..stop.unwrap_or(answer.len())].into(),
        cut: stop.is_none() && finish_reason == "length",
    })
}

/// Whether the model reasons before it answers in a chat. Where the template opens the reasoning,
/// only its end may show, so the question is one that takes little thought.
pub fn reasons(server: &Server) -> Answer<bool> {
    let question = Message { role: "user".into(), content: "Reply with only the word yes.".into() };
    let request = GenerationRequest::new(Prompt::Chat(vec![question]), 0);
    let sampling = Sampling { temperature: 0.0, max_tokens: 256, ..Sampling::default() };
    let Reply { text, has_reasoning, .. } = ask(server, &request, &sampling)?;
    Ok(has_reasoning || text.as_str().is_some_and(|text| reasoning::answer_in(text) != Some(text)))
}

fn ask(server: &Server, request: &GenerationRequest, sampling: &Sampling) -> Answer<Reply> {
    let mut body = settings(server.kind, request.seed, sampling);
    let (reply, text_key, reason_key) = if server.kind == Kind::Ollama {
        (ollama::ask(server, &request.prompt, json!({"options": body}))?, "response", "done_reason")
    } else {
        let (path, name, prompt) = match &request.prompt {
            Prompt::Chat(turns) => ("/v1/chat/completions", "messages", json!(turns)),
            Prompt::Raw(text) | Prompt::Plain(text) => ("/v1/completions", "prompt", json!(text)),
        };
        if name == "messages" && server.kind != Kind::Other {
            body["chat_template_kwargs"] = json!({"enable_thinking": false});
        }
        body[name] = prompt;
        (server.post(path, body)?["choices"][0].clone(), "text", "finish_reason")
    };
    let is_filled =
        |key: &str| reply["message"][key].as_str().is_some_and(|s| !s.trim().is_empty());
    Ok(Reply {
        text: reply.get(text_key).unwrap_or(&reply["message"]["content"]).clone(),
        finish_reason: reply[reason_key].clone(),
        has_reasoning: ["thinking", "reasoning", "reasoning_content"].into_iter().any(is_filled),
    })
}

/// Known servers also have their own default filters turned off. Others may refuse such fields.
fn settings(kind: Kind, seed: u32, sampling: &Sampling) -> Value {
    let mut settings = match kind {
        Kind::Vllm => json!({"top_k": -1, "min_p": 0, "repetition_penalty": 1}),
        // With the cache, the text would depend on what was asked before.
        Kind::Llama => json!({"top_k": 0, "min_p": 0, "repeat_penalty": 1, "cache_prompt": false}),
        Kind::Ollama => json!({"top_k": 0, "min_p": 0, "repeat_penalty": 1}),
        Kind::Other => json!({}),
    };
    // To llama.cpp, the highest seed means a random one.
    settings["seed"] = json!(seed % u32::MAX);
    settings["temperature"] = json!(sampling.temperature);
    settings["top_p"] = json!(sampling.top_p);
    settings[if kind == Kind::Ollama { "num_predict" } else { "max_tokens" }] =
        json!(sampling.max_tokens);
    if !sampling.stop.is_empty() {
        settings["stop"] = json!(sampling.stop);
    }
    settings
}
