//! Every answer that a model has given a pipeline, so that none is ever asked for twice.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use pollster::block_on;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use whosenorm_api::digest::sha256;
use whosenorm_api::generation::{Completion, GenerationRequest, Generator, Sampling};
use whosenorm_api::origin::Origin;
use whosenorm_api::progress::Observer;
use whosenorm_api::scoring::{Outcome, Query, Scorer};
use whosenorm_api::{Error, Result};
use whosenorm_disk::failed;
use whosenorm_eval::run::json_line;

const REQUESTS_PER_BATCH: usize = 16;
const QUERIES_PER_BATCH: usize = 64;

/// Each line of its file is a hash of the model and the request, and the answer.
pub struct Journal<'a> {
    file: File,
    path: PathBuf,
    answers: HashMap<String, Value>,
    observer: &'a dyn Observer,
}

/// What an answer depends on, beside its request. Journals from before there was a choice of
/// numerics name only the model.
fn answerer(Origin { model, device }: Origin) -> Value {
    if device.numerics.is_exact() { json!(model) } else { json!([model, device.numerics]) }
}

impl<'a> Journal<'a> {
    /// A line that was cut off in mid-write is passed over, and its request is asked again.
    pub fn open(path: &Path, observer: &'a dyn Observer) -> Result<Self> {
        let options = File::options().read(true).append(true).create(true).clone();
        let (mut file, mut bytes) = (options.open(path).map_err(failed(path))?, Vec::new());
        file.read_to_end(&mut bytes).map_err(failed(path))?;
        if bytes.last().is_some_and(|&last| last != b'\n') {
            file.write_all(b"\n").map_err(failed(path))?;
        }
        let lines = bytes.split(|&byte| byte == b'\n');
        let answers = lines.filter_map(|line| serde_json::from_slice(line).ok()).collect();
        Ok(Self { file, path: path.into(), answers, observer })
    }

    pub fn generate(
        &mut self,
        label: &str,
        writer: &mut impl Generator,
        requests: &[GenerationRequest],
        sampling: &Sampling,
    ) -> Result<Vec<Completion>> {
        let context = json!([answerer(block_on(writer.fetch_origin())?), sampling]);
        self.recall((label, REQUESTS_PER_BATCH), &context, requests, |requests| {
            Ok(block_on(writer.generate(requests, sampling))?.completions)
        })
    }

    /// Each continuation's summed log-probability, or `None` for a query that was skipped.
    pub fn score(
        &mut self,
        label: &str,
        scorer: &mut impl Scorer,
        queries: &[Query],
    ) -> Result<Vec<Option<Vec<f64>>>> {
        let context = answerer(block_on(scorer.fetch_origin())?);
        let sums = |outcome| match outcome {
            Outcome::Scored { results, .. } => {
                Some(results.iter().map(|scored| scored.sum).collect())
            }
            Outcome::Skipped { .. } => None,
        };
        self.recall((label, QUERIES_PER_BATCH), &context, queries, |queries| {
            Ok(block_on(scorer.score(queries))?.outcomes.into_iter().map(sums).collect())
        })
    }

    /// An empty label shows no progress.
    fn recall<R: Serialize + Clone, A: Serialize + DeserializeOwned>(
        &mut self,
        (label, batch_size): (&str, usize),
        context: &Value,
        requests: &[R],
        mut ask: impl FnMut(&[R]) -> Result<Vec<A>>,
    ) -> Result<Vec<A>> {
        let key = |request| sha256(json_line(&(context, request)))[..32].to_owned();
        let (keys, mut seen): (Vec<String>, _) =
            (requests.iter().map(key).collect(), HashSet::new());
        let is_new = |(key, _): &(&String, &R)| {
            !self.answers.contains_key(*key) && seen.insert(key.to_string())
        };
        let new: Vec<(&String, &R)> = keys.iter().zip(requests).filter(is_new).collect();
        let observer = if label.is_empty() { &() } else { self.observer };
        for (done, batch) in new.chunks(batch_size).enumerate() {
            observer.count(label, done * batch_size, new.len());
            let answers =
                ask(&batch.iter().map(|&(_, request)| request.clone()).collect::<Vec<_>>())?;
            let entries: Vec<(String, Value)> = batch
                .iter()
                .zip(answers)
                .map(|((key, _), answer)| (key.to_string(), json!(answer)))
                .collect();
            let lines: String = entries.iter().map(json_line).collect();
            self.file.write_all(lines.as_bytes()).map_err(failed(&self.path))?;
            self.answers.extend(entries);
        }
        observer.count(label, new.len(), new.len());
        let answer = |key| self.answers.get(key).and_then(|answer| A::deserialize(answer).ok());
        keys.iter().map(answer).collect::<Option<_>>().ok_or_else(|| {
            Error::storage(format!(
                "{} lacks an answer, or has a damaged one.",
                self.path.display()
            ))
        })
    }
}
