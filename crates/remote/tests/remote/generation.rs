use serde_json::json;
use whosenorm_api::generation::{Completion, GenerationRequest, Generator, Sampling};
use whosenorm_api::scoring::Prompt;
use whosenorm_remote::Endpoint;

use crate::http::{Reply, StandIn};
use crate::servers::{generator, llama, ollama, vllm};
use crate::{chat, plain};

fn completion(
    endpoint: &mut Endpoint,
    prompts: Vec<Prompt>,
    sampling: &Sampling,
) -> Vec<Completion> {
    let requests: Vec<_> = prompts
        .into_iter()
        .zip(7..)
        .map(|(prompt, seed)| GenerationRequest::new(prompt, seed))
        .collect();
    pollster::block_on(endpoint.generate(&requests, sampling)).unwrap().completions
}

#[test]
fn the_seed_and_sampling_reach_the_right_route() {
    let sampling =
        Sampling { temperature: 0.5, top_p: 0.25, max_tokens: 9, stop: vec![".".into()] };
    for server in [vllm, llama, generator, ollama] {
        let server = StandIn::start(server);
        let mut endpoint = server.connect();
        let completions = completion(&mut endpoint, vec![chat("Hi"), plain("Once")], &sampling);
        assert_eq!(
            completions,
            ["Seed 7", "Seed 8"].map(|text| Completion::Text { text: text.into(), cut: false })
        );
        let (paths, place, limit) = match endpoint.origin().device.name.starts_with("Ollama") {
            true => (["/api/chat", "/api/generate"], "/options", "num_predict"),
            false => (["/v1/chat/completions", "/v1/completions"], "", "max_tokens"),
        };
        let requests = server.take_requests();
        assert_eq!(requests.iter().map(|request| &request.path).collect::<Vec<_>>(), paths);
        for request in requests {
            let sent = request.body.pointer(place).unwrap();
            let sent = json!([sent["temperature"], sent["top_p"], sent[limit], sent["stop"]]);
            assert_eq!(sent, json!([0.5, 0.25, 9, ["."]]));
        }
    }
}

#[test]
fn a_prompt_that_cannot_be_answered_is_skipped_alone() {
    for server in [vllm, llama, generator, ollama] {
        let prompts =
            vec![chat(&"a".repeat(300)), plain("a<|end|>"), Prompt::Raw("a<|end|>".into())];
        let completions =
            completion(&mut StandIn::start(server).connect(), prompts, &Sampling::default());
        assert!(
            matches!(&completions[0], Completion::Skipped { skipped } if skipped.contains("too long"))
        );
        assert!(
            matches!(&completions[1], Completion::Skipped { skipped } if skipped.contains("control token"))
        );
        assert_eq!(completions[2], Completion::Text { text: "Seed 9. More".into(), cut: true });
    }
}

#[test]
fn a_completion_without_text_is_skipped() {
    let server = StandIn::start(llama);
    let mut endpoint = server.connect();
    server.interrupt([
        Reply::error(500, "Failed to parse input at pos 3"),
        Reply::ok(json!({"choices": [{"message": {"content": null}, "finish_reason": "length"}]})),
    ]);
    let completions = completion(&mut endpoint, vec![chat("a"), chat("b")], &Sampling::default());
    assert!(
        matches!(completions[..], [Completion::Skipped { .. }, Completion::Skipped { .. }]),
        "{completions:?}"
    );
}
