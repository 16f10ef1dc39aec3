//! Scores one-token options from the top log-probabilities that a server lists as it generates a
//! token.

use serde_json::{Value, json};
use whosenorm_api::reasoning;
use whosenorm_api::scoring::{Outcome, Prompt, Query, Scored};

use crate::fault::{Answer, Fault, UNSTATED, logprob};
use crate::identity::{Kind, Server};
use crate::ollama;
use crate::rule::{NO_ID, no_context};

/// The most that Ollama and OpenAI allow.
const LIST_LENGTH: usize = 20;

pub fn score(server: &Server, query: &Query) -> Answer<Outcome> {
    let (prompt, space, shown) = match &query.prompt {
        Prompt::Chat(turns) => {
            // The template stays on the server, so the exact text is not known.
            let lines = turns.iter().map(|turn| format!("{}: {}\n", turn.role, turn.content));
            (query.prompt.clone(), "", lines.collect())
        }
        Prompt::Raw(text) | Prompt::Plain(text) => match text.split_at(text.trim_end().len()) {
            ("", _) => return Err(no_context()),
            (context, space) => (Prompt::Raw(context.into()), space, text.clone()),
        },
    };
    let listed = likeliest(server, &prompt)?;
    // Some models reason only about some questions.
    if reasoning::answer_in(&listed[0].0).is_none() {
        return Err(Fault::Skip("The endpoint's model begins to reason, not to answer.".into()));
    }
    let scored = |option: &String| {
        let piece = format!("{space}{option}");
        let Some(&(_, sum)) = listed.iter().find(|(token, _)| *token == piece) else {
            // A longer option is as likely as its first token at most, and that may be listed.
            let begins =
                listed.iter().find(|(token, _)| !token.is_empty() && piece.starts_with(token));
            let at_most = begins.or(listed.last()).map_or(0.0, |(_, value)| *value);
            return Err(Fault::unknown(option, listed.len(), at_most));
        };
        Ok(Scored {
            layers: Vec::new(),
            continuation: option.clone(),
            tokens: vec![NO_ID],
            logprobs: vec![sum],
            sum,
            prompt_tokens: 0,
            pieces: vec![piece],
        })
    };
    let results = query.continuations.iter().map(scored).collect::<Answer<_>>()?;
    Ok(Outcome::Scored { prompt: shown, results })
}

/// Two tokens or more with their values, the likeliest first.
pub fn likeliest(server: &Server, prompt: &Prompt) -> Answer<Vec<(String, f64)>> {
    let mut request = json!({"logprobs": true, "top_logprobs": LIST_LENGTH});
    let list = match (server.kind, prompt) {
        (Kind::Ollama, _) => {
            request["options"] = json!({"num_predict": 1, "temperature": 0});
            ollama::ask(server, prompt, request)?["logprobs"][0]["top_logprobs"].clone()
        }
        (_, Prompt::Chat(turns)) => {
            // Some servers give the values after temperature and top-p.
            for neutral in ["max_tokens", "temperature", "top_p"] {
                request[neutral] = json!(1);
            }
            request["messages"] = json!(turns);
            let reply = server.post("/v1/chat/completions", request)?;
            reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"].clone()
        }
        _ => Value::Null,
    };
    let entry = |entry: &Value| {
        let token =
            entry["token"].as_str().ok_or_else(|| Fault::malformed("a token has no text"))?;
        Ok((token.to_owned(), logprob(&entry["logprob"])?))
    };
    let mut listed: Vec<_> =
        list.as_array().into_iter().flatten().map(entry).collect::<Answer<_>>()?;
    listed.retain(|(_, value)| *value > UNSTATED);
    listed.sort_by(|a, b| b.1.total_cmp(&a.1));
    if listed.len() < 2 {
        // As when the model ends its text at once.
        return Err(Fault::Skip("The endpoint listed no likely tokens for this prompt.".into()));
    }
    Ok(listed)
}
