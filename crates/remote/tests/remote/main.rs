//! The endpoint against stand-ins on loopback, which follow each server's documentation and source.

mod connecting;
mod generation;
mod http;
mod reasoning;
mod scoring;
mod servers;
mod toy;
mod transport;

use whosenorm_api::Result;
use whosenorm_api::scoring::{Message, Outcome, Prompt, Query, Scored, Scorer};
use whosenorm_remote::Endpoint;

fn plain(text: &str) -> Prompt {
    Prompt::Plain(text.into())
}

fn chat(text: &str) -> Prompt {
    Prompt::Chat(vec![Message { role: "user".into(), content: text.into() }])
}

fn try_score(endpoint: &mut Endpoint, prompt: Prompt, options: &[&str]) -> Result<Outcome> {
    let continuations = options.iter().map(|option| option.to_string()).collect();
    Ok(pollster::block_on(endpoint.score(&[Query::new(prompt, continuations)]))?.outcomes.remove(0))
}

#[track_caller]
fn score(endpoint: &mut Endpoint, prompt: Prompt, options: &[&str]) -> Vec<Scored> {
    match try_score(endpoint, prompt, options).unwrap() {
        Outcome::Scored { results, .. } => results,
        Outcome::Skipped { skipped } => panic!("skipped: {skipped}"),
    }
}

#[track_caller]
fn skipped(endpoint: &mut Endpoint, prompt: Prompt, options: &[&str]) -> String {
    match try_score(endpoint, prompt, options).unwrap() {
        Outcome::Skipped { skipped } => skipped,
        scored => panic!("not skipped: {scored:?}"),
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "“{part}” is not in “{text}”");
}
