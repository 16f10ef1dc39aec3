//! Scores queries: all at once, or in slices, between which the engine can serve others.

use web_time::Instant;
use whosenorm_api::progress::Observer;
use whosenorm_api::scoring::{Batch, Outcome, Query, Scored, Scorer};
use whosenorm_api::{Error, Result};
use whosenorm_model::tokenizer::{Encoded, Sequence};

use super::Engine;
use crate::backend;
use crate::forest::{Caching, Forest, Readout, SteeredRoot, pack_sequences};
use crate::pictures::JobPictures;

/// A query's continuations, and whether it wants every layer read.
type Wanted = (Vec<String>, bool);

/// Queries that have been tokenized, and the forests that are still to be evaluated for them.
pub struct ScoringJob {
    encoded: Vec<(Wanted, Result<Encoded>)>,
    /// For each of their sequences, its log-probabilities if the cache had them.
    cached: Vec<Option<Vec<f32>>>,
    /// The other sequences, and their log-probabilities so far.
    fresh: Vec<Sequence>,
    logprobs: Vec<Vec<f32>>,
    forests: Vec<Forest>,
    pictures: JobPictures,
    seconds: f64,
}

impl ScoringJob {
    pub fn is_done(&self) -> bool {
        self.forests.is_empty()
    }
}

impl Scorer for Engine {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        self.score_observed(queries, &()).await
    }
}

impl Engine {
    /// Tells how far the pictures have been encoded, which takes far longer than the rest.
    pub async fn score_observed(
        &mut self,
        queries: &[Query],
        observer: &dyn Observer,
    ) -> Result<Batch> {
        self.prepare_steering(queries.iter().flat_map(|query| &query.steering)).await?;
        let mut job = self.start_scoring(queries);
        let (started, vision) = (Instant::now(), self.checkpoint.vision.as_ref());
        job.pictures.encode_all(&*self.backend, vision, observer).await?;
        job.seconds += started.elapsed().as_secs_f64();
        self.score_forests(&mut job, usize::MAX).await?;
        Ok(self.finish_scoring(job))
    }

    fn tokenize(
        &mut self,
        query: &Query,
        pictures: &mut JobPictures,
        steered: &mut Vec<SteeredRoot>,
    ) -> Result<Encoded> {
        if query.layers {
            self.processor.check_runs_graph("read layers")?;
        }
        let mut encoded = self.tokenizer.encode(query, self.max_tokens())?;
        let tokens = encoded.sequences.iter().flat_map(|sequence| &sequence.tokens);
        self.checkpoint.config.check_vocabulary(tokens)?;
        let prompts = encoded.sequences.iter_mut();
        let prompts = prompts.map(|Sequence { tokens, first_scored }| &mut tokens[..*first_scored]);
        self.place_pictures(&query.images, prompts, pictures)?;
        if let Some(steering) = &query.steering {
            if !query.images.is_empty() {
                return Err(Error::input("A prompt with a picture cannot be steered."));
            }
            for sequence in &mut encoded.sequences {
                self.steer(steering, &mut sequence.tokens, steered)?;
            }
        }
        Ok(encoded)
    }

    pub fn start_scoring(&mut self, queries: &[Query]) -> ScoringJob {
        let (started, mut pictures) = (Instant::now(), JobPictures::default());
        let mut steered = Vec::new();
        let encode = |query: &Query| {
            (
                (query.continuations.clone(), query.layers),
                self.tokenize(query, &mut pictures, &mut steered),
            )
        };
        let encoded: Vec<_> = queries.iter().map(encode).collect();
        let reads_layers = encoded.iter().any(|((_, layers), encoded)| *layers && encoded.is_ok());
        self.forget_old_pictures();
        let sequences =
            || encoded.iter().flat_map(|(_, query)| query).flat_map(|query| &query.sequences);
        let cached: Vec<_> = sequences()
            .map(|sequence| {
                self.scores.as_ref().filter(|_| !reads_layers)?.get(&self.adapter_hash(), sequence)
            })
            .collect();
        let fresh = sequences().zip(&cached).filter(|(_, cached)| cached.is_none());
        let fresh: Vec<Sequence> = fresh.map(|(sequence, _)| sequence.clone()).collect();
        let caching = if self.scores.is_some() { Caching::Prefixes } else { Caching::Off };
        let mut forests = pack_sequences(&fresh, self.backend.limits(), caching);
        for forest in &mut forests {
            forest.steer(&steered);
            forest.readout = if reads_layers { Readout::EveryLayer } else { Readout::Last };
        }
        pictures.keep_those_in(&forests);
        let (logprobs, seconds) = (vec![Vec::new(); fresh.len()], started.elapsed().as_secs_f64());
        ScoringJob { encoded, cached, fresh, logprobs, forests, pictures, seconds }
    }

    fn adapter_hash(&self) -> String {
        self.origin.model.adapter.iter().map(|adapter| &*adapter.sha256).collect()
    }

    /// Runs one layer of a picture's encoding, or else as few forests as keep the device busy.
    pub async fn score_slice(&self, job: &mut ScoringJob) -> Result<()> {
        let (started, vision) = (Instant::now(), self.checkpoint.vision.as_ref());
        if !job.pictures.encode_layer(&*self.backend, vision).await? {
            return self.score_forests(job, self.backend.in_flight()).await;
        }
        job.seconds += started.elapsed().as_secs_f64();
        Ok(())
    }

    async fn score_forests(&self, job: &mut ScoringJob, count: usize) -> Result<()> {
        let started = Instant::now();
        let mut forests = job.forests.split_off(job.forests.len().saturating_sub(count));
        for forest in &mut forests {
            forest.soft_tokens = job.pictures.soft_tokens(&forest.tokens);
        }
        backend::score_forests(&*self.backend, &forests, &job.fresh, &mut job.logprobs).await?;
        job.seconds += started.elapsed().as_secs_f64();
        Ok(())
    }

    /// The job must be done.
    pub fn finish_scoring(&mut self, job: ScoringJob) -> Batch {
        let ScoringJob { encoded, cached, fresh, logprobs, seconds, .. } = job;
        let started = Instant::now();
        let adapter = self.adapter_hash();
        if let Some(cache) = &mut self.scores {
            for (sequence, values) in fresh.iter().zip(&logprobs) {
                cache.keep(&adapter, sequence, &values[values.len() - sequence.scored().len()..]);
            }
        }
        let is_mostly_cached = 2 * fresh.len() < cached.len();
        let mut fresh_logprobs = logprobs.into_iter();
        let mut logprobs =
            cached.into_iter().filter_map(|found| found.or_else(|| fresh_logprobs.next()));
        let outcomes =
            encoded.into_iter().map(|((continuations, layers), encoded)| match encoded {
                Err(error) => Outcome::Skipped { skipped: error.message },
                Ok(Encoded { prompt, sequences, prompt_tokens }) => {
                    let each = continuations.into_iter().zip(&sequences).zip(prompt_tokens);
                    let results = each.zip(&mut logprobs).map(|(asked, logprobs)| {
                        let ((continuation, sequence), prompt_tokens) = asked;
                        let logprobs: Vec<f64> = logprobs.into_iter().map(rounded).collect();
                        let readings = logprobs.chunks(sequence.scored().len());
                        let sums: Vec<f64> = readings
                            .clone()
                            .map(|layer| rounded(layer.iter().sum::<f64>()))
                            .collect();
                        Scored {
                            continuation,
                            tokens: sequence.scored().to_vec(),
                            sum: sums[sums.len() - 1],
                            logprobs: readings.last().unwrap_or_default().into(),
                            layers: if layers { sums } else { Vec::new() },
                            pieces: self.tokenizer.pieces(sequence.scored()),
                            prompt_tokens,
                        }
                    });
                    Outcome::Scored { results: results.collect(), prompt }
                }
            });
        Batch {
            origin: self.origin.clone(),
            outcomes: outcomes.collect(),
            seconds: seconds + started.elapsed().as_secs_f64(),
            cached: is_mostly_cached,
        }
    }
}

/// Digits past the sixth are float32 noise, and would double the size of a run file.
pub(super) fn rounded(logprob: impl Into<f64>) -> f64 {
    (logprob.into().min(0.0) * 1e6).round() / 1e6
}
