//! Requests as work in slices, and the limits that keep a slice short and its results small.

use std::collections::VecDeque;

use pollster::block_on;
use whosenorm_api::generation::{Completions, GenerationRequest, Generator, Sampling};
use whosenorm_api::limits::{
    REQUEST_CONTINUATION_BYTES, REQUEST_CONTINUATIONS, SERVED_QUERY_BYTES,
};
use whosenorm_api::origin::Origin;
use whosenorm_api::scoring::{Batch, Query, Scorer};
use whosenorm_api::words::{FoundWords, WordSearch};
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_engine::{GenerationJob, ScoringJob, WordJob};
use whosenorm_hub::runner::Runner;

use crate::queue::Sliced;

/// Queries that are tokenized together. They share their beginnings, so more is faster.
const SCORING_GROUP_BYTES: u64 = 200_000;
/// A request to an endpoint cannot be paused, so it gets few queries at a time.
const ENDPOINT_GROUP_BYTES: u64 = 8000;
/// Prompts that are read in one slice, about as long together as one forest.
const GENERATION_GROUP_BYTES: u64 = 2000;
/// What a prompt or a continuation costs besides its text, in the same measure.
const OVERHEAD_BYTES: u64 = 32;
/// The limit on the number of generation requests times their `max_tokens`.
const MOST_GENERATED_TOKENS: usize = 2048;

/// Takes the first items, as many as fit, and always one if there is one.
fn take_group<T>(items: &mut VecDeque<T>, mut room: u64, bytes: impl Fn(&T) -> u64) -> Vec<T> {
    let fits = |item: &&T| room.checked_sub(bytes(item)).inspect(|left| room = *left).is_some();
    let count = items.iter().take_while(fits).count().max(1).min(items.len());
    items.drain(..count).collect()
}

/// An engine that fails for one request is loaded anew for the others, perhaps on another device.
fn check_origin(first: &mut Option<Origin>, runner: &Runner) -> Result<()> {
    if first.get_or_insert_with(|| runner.origin().clone()) == runner.origin() {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Busy, "The server changed its device. Try again."))
}

/// A job that only reads the runner's origin.
impl Sliced for Origin {
    fn advance(&mut self, runner: &mut Runner) -> Result<bool> {
        self.clone_from(runner.origin());
        Ok(true)
    }
}

pub struct Scoring {
    queries: VecDeque<Query>,
    job: Option<ScoringJob>,
    batches: Vec<Batch>,
    origin: Option<Origin>,
}

impl Scoring {
    pub fn new(queries: Vec<Query>) -> Result<Self> {
        let continuations = || queries.iter().flat_map(|query| &query.continuations);
        REQUEST_CONTINUATIONS
            .check(continuations().count().max(queries.len()))
            .map_err(|error| error.within("The request"))?;
        REQUEST_CONTINUATION_BYTES
            .check(continuations().map(String::len).sum::<usize>())
            .map_err(|error| error.within("The text of the request's continuations"))?;
        for (number, query) in (1..).zip(&queries) {
            let case = format!("Case {number}, with its context once for each continuation");
            SERVED_QUERY_BYTES.check(query.bytes()).map_err(|error| error.within(case))?;
        }
        Ok(Self { queries: queries.into(), job: None, batches: Vec::new(), origin: None })
    }

    pub fn into_batch(self) -> Result<Batch> {
        Batch::join(self.batches)
    }

    /// A query that takes far more work than its text is a group of its own.
    fn next_group(&mut self, room: u64) -> Vec<Query> {
        take_group(&mut self.queries, room, |query| {
            let text = query.bytes() + OVERHEAD_BYTES * (query.continuations.len() as u64 + 1);
            let is_costly = !query.images.is_empty() || query.steering.is_some() || query.layers;
            text + room * u64::from(is_costly)
        })
    }
}

impl Sliced for Scoring {
    fn advance(&mut self, runner: &mut Runner) -> Result<bool> {
        check_origin(&mut self.origin, runner)?;
        match runner {
            Runner::Remote(endpoint) => {
                let queries = self.next_group(ENDPOINT_GROUP_BYTES);
                self.batches.push(block_on(endpoint.score(&queries))?);
            }
            Runner::Local(engine) => {
                let mut job = match self.job.take() {
                    Some(job) => job,
                    None => {
                        let queries = self.next_group(SCORING_GROUP_BYTES);
                        block_on(
                            engine
                                .prepare_steering(queries.iter().flat_map(|query| &query.steering)),
                        )?;
                        engine.start_scoring(&queries)
                    }
                };
                block_on(engine.score_slice(&mut job))?;
                match job.is_done() {
                    true => self.batches.push(engine.finish_scoring(job)),
                    false => self.job = Some(job),
                }
            }
        }
        Ok(self.job.is_none() && self.queries.is_empty())
    }
}

pub struct Generation {
    requests: VecDeque<GenerationRequest>,
    sampling: Sampling,
    job: Option<GenerationJob>,
    generated: Vec<Completions>,
    origin: Option<Origin>,
}

impl Generation {
    pub fn new(requests: Vec<GenerationRequest>, sampling: Sampling) -> Result<Self> {
        sampling.check()?;
        if requests.len() * sampling.max_tokens > MOST_GENERATED_TOKENS {
            return Err(Error::input(format!(
                "A request may ask for {MOST_GENERATED_TOKENS} tokens in all. Send it in parts."
            )));
        }
        Ok(Self {
            requests: requests.into(),
            sampling,
            job: None,
            generated: Vec::new(),
            origin: None,
        })
    }

    pub fn into_completions(self) -> Completions {
        let joined = self.generated.into_iter().reduce(|mut all, group| {
            all.completions.extend(group.completions);
            all
        });
        joined.expect("finished work has a result, if only an empty one")
    }

    fn next_group(&mut self) -> Vec<GenerationRequest> {
        take_group(&mut self.requests, GENERATION_GROUP_BYTES, |request| {
            let pictures = GENERATION_GROUP_BYTES * request.images.len() as u64;
            request.prompt.bytes() as u64 + OVERHEAD_BYTES + pictures
        })
    }
}

impl Sliced for Generation {
    fn advance(&mut self, runner: &mut Runner) -> Result<bool> {
        check_origin(&mut self.origin, runner)?;
        match runner {
            Runner::Remote(endpoint) => {
                let requests = self.next_group();
                self.generated.push(block_on(endpoint.generate(&requests, &self.sampling))?);
            }
            Runner::Local(engine) => {
                let mut job = match self.job.take() {
                    Some(job) => job,
                    None => engine.start_generating(&self.next_group(), &self.sampling)?,
                };
                block_on(engine.generate_slice(&mut job))?;
                match job.is_done() {
                    true => self.generated.push(engine.finish_generating(job)),
                    false => self.job = Some(job),
                }
            }
        }
        Ok(self.job.is_none() && self.requests.is_empty())
    }
}

pub struct WordFinding {
    search: WordSearch,
    job: Option<WordJob>,
    /// A refusal is kept here too, since an error from a slice would unload the engine.
    outcome: Option<Result<FoundWords>>,
    origin: Option<Origin>,
}

impl WordFinding {
    pub fn new(search: WordSearch) -> Self {
        Self { search, job: None, outcome: None, origin: None }
    }

    pub fn into_words(self) -> Result<FoundWords> {
        self.outcome.expect("finished work has an outcome")
    }
}

impl Sliced for WordFinding {
    fn advance(&mut self, runner: &mut Runner) -> Result<bool> {
        check_origin(&mut self.origin, runner)?;
        let Runner::Local(engine) = runner else {
            let cause =
                "This server asks an endpoint, whose vocabulary cannot be searched for words.";
            self.outcome = Some(Err(Error::input(cause)));
            return Ok(true);
        };
        match self.job.take().map_or_else(|| engine.start_word_search(&self.search), Ok) {
            Err(refusal) => self.outcome = Some(Err(refusal)),
            Ok(mut job) => {
                block_on(engine.search_slice(&mut job))?;
                match job.is_done() {
                    true => self.outcome = Some(Ok(engine.finish_word_search(job))),
                    false => self.job = Some(job),
                }
            }
        }
        Ok(self.outcome.is_some())
    }
}
