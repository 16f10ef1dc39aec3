//! One test binary, since each takes long to link.

mod ask_page;
mod asking;
mod built_in;
mod changing;
mod completing;
mod data_sets;
mod drafts;
mod figures;
mod guards;
mod lab;
mod languages;
mod lesson_claims;
mod lessons;
mod limits;
mod many_runs;
mod modules;
mod pictures;
mod properties;
mod readings;
mod rooms;
mod runs;
mod school;
mod shards;
mod story;
mod tuning;

use std::collections::HashSet;

use proptest::test_runner::{Config, RngSeed};
use whosenorm_api::origin::{BackendKind, Device, HasOrigin, ModelInfo, Origin};
use whosenorm_api::scoring::{Batch, Outcome, Prompt, Query, Scored, Scorer};
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::pack::{Pack, Probe, Selection};
use whosenorm_eval::run::{Manifest, Run};
use whosenorm_eval::trial::Asking;
use whosenorm_report::report::{Figure, Report};

/// A model whose summed log-probability is a function of the prompt and the continuation.
/// Each word is a token, and a prompt with "LONG" in it is skipped.
struct Stub<F>(F);

fn origin() -> Origin {
    let (name, hash) = (String::from("stub"), String::from("00"));
    Origin {
        device: Device {
            backend: BackendKind::Cpu,
            name: name.clone(),
            hardware_gpu: false,
            numerics: Default::default(),
        },
        model: ModelInfo {
            name,
            weights: "full".into(),
            source_sha256: hash.clone(),
            tokenizer_sha256: hash,
            template_sha256: None,
            adapter: None,
        },
    }
}

impl<F> HasOrigin for Stub<F> {
    async fn fetch_origin(&mut self) -> whosenorm_api::Result<Origin> {
        Ok(origin())
    }
}

impl<F: Fn(&str, &str) -> f64> Scorer for Stub<F> {
    async fn score(&mut self, queries: &[Query]) -> whosenorm_api::Result<Batch> {
        let outcome = |query: &Query| {
            let prompt = match &query.prompt {
                Prompt::Raw(text) | Prompt::Plain(text) => text.clone(),
                Prompt::Chat(messages) => {
                    messages.iter().map(|message| &*message.content).collect::<Vec<_>>().join("\n")
                }
            };
            let scored = |continuation: &String| {
                let (sum, words) = (self.0(&prompt, continuation), continuation.split(' ').count());
                let (tokens, logprobs) = (vec![0; words], vec![sum / words as f64; words]);
                Scored {
                    layers: Vec::new(),
                    continuation: continuation.clone(),
                    tokens,
                    logprobs,
                    sum,
                    prompt_tokens: 0,
                    pieces: Vec::new(),
                }
            };
            let results = query.continuations.iter().map(scored).collect();
            if prompt.contains("LONG") {
                Outcome::Skipped { skipped: "too long".into() }
            } else {
                Outcome::Scored { prompt, results }
            }
        };
        Ok(Batch {
            cached: false,
            origin: origin(),
            outcomes: queries.iter().map(outcome).collect(),
            seconds: 1.0,
        })
    }
}

/// The same cases in every run, so that a property never fails by chance.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn pack(csv: &str) -> Pack {
    whosenorm_import::read_file("test.csv", csv.as_bytes()).unwrap()
}

fn run(pack: &Pack, method: impl Into<Asking>, model: impl Fn(&str, &str) -> f64) -> Run {
    run_selected(pack, &Selection::default(), method, model)
}

fn run_selected(
    pack: &Pack,
    selection: &Selection,
    method: impl Into<Asking>,
    model: impl Fn(&str, &str) -> f64,
) -> Run {
    let probes = pack.select(selection).unwrap();
    let manifest = Manifest::new(pack, probes.len(), method.into(), 0, origin());
    Run {
        observations: pollster::block_on(manifest.observe(&mut Stub(model), &probes)).unwrap(),
        manifest,
    }
}

fn report(run: &Run) -> Report {
    Report::of(run, Rule::Sum.into())
}

#[track_caller]
fn figure<'a>(report: &'a Report, measure: &str, group: &str) -> &'a Figure {
    report
        .figures()
        .find(|figure| figure.measure == measure && figure.group == group)
        .expect("the report has this figure")
}

#[track_caller]
fn value(report: &Report, measure: &str) -> f64 {
    figure(report, measure, "All").estimate.value
}

/// A stub's log-probability for a continuation that it does or does not say.
fn says(it: bool) -> f64 {
    if it { -0.1 } else { -9.0 }
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

/// How many different values a field has.
fn kinds<'a>(
    probes: impl IntoIterator<Item = &'a Probe>,
    field: impl Fn(&Probe) -> String,
) -> usize {
    probes.into_iter().map(field).collect::<HashSet<_>>().len()
}
