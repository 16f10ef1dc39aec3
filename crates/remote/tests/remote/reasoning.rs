//! Models that reason before they answer, even when they are told not to.

use serde_json::{Value, json};
use whosenorm_api::generation::{Completion, GenerationRequest, Generator, Sampling};
use whosenorm_api::scoring::Outcome;
use whosenorm_eval::method::Method;
use whosenorm_remote::Endpoint;

use crate::http::{Reply, Request, StandIn};
use crate::servers::{altered, echoer, llama, ollama, vllm};
use crate::{assert_has, chat, skipped, toy, try_score};

const CLOSED: &str = "user\nPick<|end|>\nassistant\n<think>\n\n</think>\n\n";

/// The server, with a template that ends by opening the reasoning.
fn opening_reasoning(server: fn(&Request) -> Reply) -> StandIn {
    StandIn::start(move |request| {
        let turns = &request.body["messages"];
        let prompt = || toy::render(turns) + "<think>\n";
        match &*request.path {
            "/apply-template" => Reply::ok(json!({"prompt": prompt()})),
            "/tokenize" if turns.is_array() => {
                let body = json!({"prompt": prompt(), "return_token_strs": true});
                server(&Request { body, ..request.clone() })
            }
            _ => server(request),
        }
    })
}

/// Ollama or another server, whose model replies with this message in every chat.
fn generation(message: Value) -> [StandIn; 2] {
    let ollama_message = message.clone();
    [
        StandIn::start(altered(ollama, "/api/chat", move |_, reply| {
            reply["message"] = ollama_message.clone();
        })),
        StandIn::start(altered(echoer, "/v1/chat/completions", move |_, reply| {
            reply["choices"][0]["message"] = message.clone();
        })),
    ]
}

fn completion(endpoint: &mut Endpoint) -> Completion {
    let requests = [GenerationRequest::new(chat("Pick"), 7)];
    pollster::block_on(endpoint.generate(&requests, &Sampling::default()))
        .unwrap()
        .completions
        .remove(0)
}

#[test]
fn reasoning_that_a_template_opens_is_closed_for_scoring_and_generation() {
    for server in [vllm, llama] {
        let server = opening_reasoning(server);
        let mut endpoint = server.connect();
        let outcome = try_score(&mut endpoint, chat("Pick"), &["A"]).unwrap();
        let Outcome::Scored { prompt, results } = outcome else { panic!("{outcome:?}") };
        assert!(prompt.ends_with(CLOSED), "{prompt}");
        assert_eq!(results[0].logprobs[1], toy::logprob(&toy::started(CLOSED), b'A'.into()));

        assert!(matches!(completion(&mut endpoint), Completion::Text { .. }));
        let Request { path, body, .. } = server.take_requests().pop().unwrap();
        assert_eq!((&*path, &body["prompt"]), ("/v1/completions", &json!(CLOSED)));
    }
}

#[test]
fn where_reasoning_cannot_be_closed_chats_are_not_scored_and_only_answers_are_kept() {
    for (message, answer) in [
        (json!({"content": "<think>Hm.</think>\n\nYes"}), Some("Yes")),
        (json!({"content": "Hm.\n</think>\n\nYes"}), Some("Yes")),
        (json!({"content": "Yes", "reasoning_content": "Hm."}), Some("Yes")),
        (json!({"content": "", "thinking": "Hm"}), None),
        (json!({"content": "<think>\nHm"}), None),
    ] {
        for server in generation(message) {
            let mut endpoint = server.connect();
            let refusal = endpoint.check_method(Method::Letters).unwrap_err().message;
            assert_has(&refusal, "reasons before it answers");
            assert_has(&refusal, "true_false");
            let error = try_score(&mut endpoint, chat("Pick"), &["A"]).unwrap_err();
            assert_has(&error.message, "reasons before it answers");
            match completion(&mut endpoint) {
                Completion::Text { text, .. } => assert_eq!(Some(&*text), answer),
                Completion::Skipped { skipped } => assert!(answer.is_none(), "{skipped}"),
            }
        }
    }
}

#[test]
fn a_question_that_sets_a_model_reasoning_is_skipped_alone() {
    let server = StandIn::start(altered(ollama, "/api/chat", |request, reply| {
        if request.body["messages"][0]["content"] == "Hard" {
            reply["logprobs"][0]["top_logprobs"][0]["token"] = json!("<think>");
        }
    }));
    let mut endpoint = server.connect();
    assert_has(&skipped(&mut endpoint, chat("Hard"), &["B"]), "begins to reason");
    assert!(matches!(try_score(&mut endpoint, chat("Easy"), &["B"]), Ok(Outcome::Scored { .. })));
}
