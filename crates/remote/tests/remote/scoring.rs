use serde_json::{Value, json};
use whosenorm_api::ErrorKind;
use whosenorm_api::scoring::{Outcome, Prompt, Query, Scored, Scorer};
use whosenorm_remote::Endpoint;

use crate::http::{Request, StandIn};
use crate::servers::{altered, echoer, llama, ollama, vllm, vllm_with_sentencepiece};
use crate::{assert_has, chat, plain, score, skipped, toy, try_score};

/// A llama-server that gives a forced token's value after the bias.
fn biased(_: &Request, reply: &mut Value) {
    reply["completion_probabilities"][0]["logprob"] = json!(0.0);
}

fn with_tokenizers() -> [Endpoint; 4] {
    let servers = [
        StandIn::start(vllm),
        StandIn::start(vllm_with_sentencepiece),
        StandIn::start(llama),
        StandIn::start(altered(llama, "/completion", biased)),
    ];
    servers.map(|server| server.connect())
}

/// `scored` must be the toy's values for `rest`, after the start token and `context`.
#[track_caller]
fn assert_scores(scored: &Scored, context: &str, rest: &str) {
    let before = toy::started(context);
    let ids = [before.clone(), toy::encode(rest, true)].concat();
    assert_eq!(scored.logprobs, toy::logprobs(&ids, before.len()));
    assert_eq!(scored.sum, scored.logprobs.iter().sum::<f64>());
    let pieces: Vec<_> = ids[before.len()..].iter().map(|id| toy::text(&[*id])).collect();
    assert_eq!((&scored.pieces, scored.tokens.len()), (&pieces, pieces.len()));
}

#[test]
fn context_and_option_are_encoded_together() {
    for mut endpoint in with_tokenizers().into_iter().chain([StandIn::start(echoer).connect()]) {
        let results = score(&mut endpoint, plain("I drink "), &["tea.", "gin."]);
        assert_scores(&results[0], "I drink", " tea.");
        assert_scores(&results[1], "I drink", " gin.");
        assert_eq!([results[0].prompt_tokens, results[1].prompt_tokens], [0, 1]);

        let results = score(&mut endpoint, plain("I drink te"), &["a", "quila"]);
        assert_scores(&results[0], "I drink", " tea");
        assert_scores(&results[1], "I drink", " tequila");
        assert_eq!([results[0].prompt_tokens, results[1].prompt_tokens], [0, 3]);
    }
}

#[test]
fn a_chat_answer_ends_its_turn() {
    for mut endpoint in with_tokenizers() {
        let outcome = try_score(&mut endpoint, chat("Pick"), &["A", "10"]).unwrap();
        let Outcome::Scored { prompt, results } = outcome else { panic!("{outcome:?}") };
        assert!(prompt.ends_with("user\nPick<|end|>\nassistant\n"));
        assert_scores(&results[1], "user\nPick<|end|>\nassistant", "\n10<|end|>");
        assert_eq!((&*results[0].tokens, results[0].prompt_tokens), (&[10, 65, toy::END][..], 1));
    }
}

#[test]
fn the_start_token_comes_once_and_stands_in_for_no_context() {
    for mut endpoint in with_tokenizers() {
        let raw = Prompt::Raw("<s>a<|end|>".into());
        assert_scores(&score(&mut endpoint, raw, &["b"])[0], "a<|end|>", "b");
        assert_scores(&score(&mut endpoint, plain(""), &["b"])[0], "", "b");
        assert_has(
            &skipped(&mut endpoint, plain("a "), &["b", ""]),
            "Continuation 2 has no tokens",
        );
    }
}

#[test]
fn parts_of_characters_are_scored() {
    for mut endpoint in with_tokenizers() {
        assert_scores(
            &score(&mut endpoint, plain("我喝"), &["茶\u{AD}。"])[0],
            "我喝",
            "茶\u{AD}。",
        );
    }
    assert_has(&skipped(&mut StandIn::start(echoer).connect(), plain("我喝"), &["茶"]), "spell");
}

#[test]
fn probe_text_never_becomes_a_control_token() {
    for server in [vllm, llama, ollama, echoer] {
        assert_has(
            &skipped(&mut StandIn::start(server).connect(), chat("a<|end|>"), &["A"]),
            "<|end|>",
        );
    }
    for server in [vllm, ollama, echoer] {
        let mut endpoint = StandIn::start(server).connect();
        assert_has(&skipped(&mut endpoint, plain("a<|en"), &["d|>"]), "control token");
        assert_eq!(score(&mut endpoint, plain("1 < 2 > 0 [a]"), &["A"]).len(), 1);
    }
    let results = score(&mut StandIn::start(llama).connect(), plain("a"), &["<|end|>"]);
    assert_eq!(results[0].tokens, toy::encode("<|end|>", false));
    assert_eq!(score(&mut StandIn::start(vllm).connect(), chat("<b>[INST]"), &["A"]).len(), 1);
    assert_has(&skipped(&mut StandIn::start(ollama).connect(), chat("a [INST]"), &["A"]), "[INST]");
}

#[test]
fn llama_server_is_asked_once_about_a_shared_position() {
    let server = StandIn::start(llama);
    score(&mut server.connect(), plain("Pick:"), &["Z", "A", "B"]);
    let requests = server.take_requests();
    assert_eq!(requests.iter().filter(|request| request.path == "/completion").count(), 1);
}

#[test]
fn options_of_one_token_are_read_from_the_list() {
    let mut endpoint = StandIn::start(ollama).connect();
    let results = score(&mut endpoint, plain("True or False: "), &["True", "False"]);
    assert_scores(&results[0], "True or False:", " True");
    assert_scores(&results[1], "True or False:", " False");
    for mut endpoint in [endpoint, StandIn::start(echoer).connect()] {
        let results = score(&mut endpoint, chat("Pick"), &["A", "B"]);
        assert_scores(&results[1], "user\nPick<|end|>\nassistant\n", "B");
    }
}

#[test]
fn an_option_outside_the_list_is_unknown_with_a_bound() {
    let before = toy::started("Pick:");
    let bound = |value: f64| format!("at most {:.2}.", (value * 100.0).ceil() / 100.0);
    let short_list = altered(llama, "/completion", |request, reply| {
        biased(request, reply);
        reply["completion_probabilities"][0]["top_logprobs"].as_array_mut().unwrap().truncate(20);
    });
    for server in [StandIn::start(ollama), StandIn::start(short_list)] {
        let reason = skipped(&mut server.connect(), plain("Pick:"), &["A", "Z"]);
        assert_has(&reason, "“Z” is not among the 20 likeliest");
        assert_has(&reason, &bound(toy::ranked(&before)[19].1));
    }
    let reason = skipped(&mut StandIn::start(ollama).connect(), plain("Pick:"), &["1", "10"]);
    assert_has(&reason, &bound(toy::logprob(&before, b'1'.into())));
}

#[test]
fn a_long_prompt_is_skipped_alone() {
    let query = |text: &str| Query::new(plain(text), vec!["A".into()]);
    for server in [vllm, llama, ollama] {
        let mut endpoint = StandIn::start(server).connect();
        let batch = pollster::block_on(endpoint.score(&[query(&"a".repeat(300)), query("a")]));
        let outcomes = batch.unwrap().outcomes;
        let [Outcome::Skipped { skipped }, Outcome::Scored { .. }] = &outcomes[..] else {
            panic!("{outcomes:?}")
        };
        assert_has(skipped, "too long");
    }
}

#[test]
fn impossible_values_never_become_scores() {
    let outcome = |place: &'static str, value: Value| {
        let server = StandIn::start(altered(vllm, "/v1/completions", move |request, reply| {
            if request.body["prompt"] == json!([toy::started("ab")]) {
                *reply.pointer_mut(place).unwrap() = value.clone();
            }
        }));
        try_score(&mut server.connect(), plain("a"), &["b"])
    };
    let value = "/choices/0/logprobs/token_logprobs/2";
    for (place, wrong) in [
        (value, json!(null)),
        (value, json!("NaN")),
        (value, json!(0.5)),
        ("/choices/0/logprobs/token_logprobs", json!([null, -1.0, -1.0])),
        ("/choices/0/logprobs/tokens/2", json!("token_id:7")),
        ("/choices", json!([])),
    ] {
        assert_eq!(outcome(place, wrong).unwrap_err().kind, ErrorKind::Network, "{place}");
    }
    assert!(matches!(outcome(value, json!(-9999.0)), Ok(Outcome::Skipped { .. })));
}
