//! Generates a batch of texts, one token of each at a time.

use whosenorm_api::Result;
use whosenorm_api::generation::{Completion, Completions, GenerationRequest, Generator, Sampling};
use whosenorm_api::progress::Observer;
use whosenorm_api::random::Random;

use super::Engine;
use crate::backend::{DecodeStep, TokenChoice};
use crate::kv_cache;
use crate::pictures::JobPictures;

/// The batch size, which is the CPU backend's number of lanes.
const SIDE_BY_SIDE: usize = 16;

struct Decoding {
    /// Its position among the requests.
    request: usize,
    tokens: Vec<u32>,
    prompt_tokens: usize,
    random: Random,
}

/// Tokenized requests, and how far each has been generated.
pub struct GenerationJob {
    sampling: Sampling,
    /// The shortest prompt is first.
    waiting: Vec<Decoding>,
    active: Vec<Decoding>,
    /// With their positions among the requests.
    completions: Vec<(usize, Completion)>,
    pictures: JobPictures,
}

impl GenerationJob {
    pub fn is_done(&self) -> bool {
        self.waiting.is_empty() && self.active.is_empty()
    }
}

impl Generator for Engine {
    async fn generate(
        &mut self,
        requests: &[GenerationRequest],
        sampling: &Sampling,
    ) -> Result<Completions> {
        self.generate_observed(requests, sampling, &()).await
    }
}

impl Engine {
    /// Tells how far the pictures have been encoded.
    pub async fn generate_observed(
        &mut self,
        requests: &[GenerationRequest],
        sampling: &Sampling,
        observer: &dyn Observer,
    ) -> Result<Completions> {
        let mut job = self.start_generating(requests, sampling)?;
        job.pictures.encode_all(&*self.backend, self.checkpoint.vision.as_ref(), observer).await?;
        while !job.is_done() {
            self.generate_slice(&mut job).await?;
        }
        Ok(self.finish_generating(job))
    }

    pub fn start_generating(
        &mut self,
        requests: &[GenerationRequest],
        sampling: &Sampling,
    ) -> Result<GenerationJob> {
        sampling.check()?;
        let (mut completions, mut waiting, mut pictures) =
            (Vec::new(), Vec::new(), JobPictures::default());
        for (request, GenerationRequest { prompt, seed, images }) in requests.iter().enumerate() {
            let tokens = self.encode_prompt(prompt, images.len()).and_then(|mut tokens| {
                self.place_pictures(images, [&mut tokens[..]], &mut pictures).map(|()| tokens)
            });
            match tokens {
                Err(error) => {
                    completions.push((request, Completion::Skipped { skipped: error.message }))
                }
                Ok(tokens) => {
                    let (prompt_tokens, random) = (tokens.len(), Random::new((*seed).into()));
                    waiting.push(Decoding { request, tokens, prompt_tokens, random });
                }
            }
        }
        // Prompts of one length tend to finish together, which keeps the lanes busy.
        waiting.sort_by_key(|decoding| decoding.prompt_tokens);
        self.forget_old_pictures();
        let (sampling, active) = (sampling.clone(), Vec::new());
        Ok(GenerationJob { sampling, waiting, active, completions, pictures })
    }

    /// Runs one layer of a picture's encoding, or else generates one more token of each text that is
    /// under way.
    pub async fn generate_slice(&self, job: &mut GenerationJob) -> Result<()> {
        if job.pictures.encode_layer(&*self.backend, self.checkpoint.vision.as_ref()).await? {
            return Ok(());
        }
        if job.active.is_empty() {
            let Some(longest) = job.waiting.last() else { return Ok(()) };
            let capacity = kv_cache::capacity(&self.checkpoint.network.graph)
                .min(self.backend.cache_capacity());
            let fitting = capacity / (longest.prompt_tokens + job.sampling.max_tokens);
            let first = job.waiting.len().saturating_sub(fitting.clamp(1, SIDE_BY_SIDE));
            job.active = job.waiting.split_off(first);
        }
        let next = self.next_tokens(job).await?;
        for (mut decoding, token) in std::mem::take(&mut job.active).into_iter().zip(next) {
            match self.extend(&mut decoding, token, &job.sampling) {
                Some(completion) => job.completions.push((decoding.request, completion)),
                None => job.active.push(decoding),
            }
        }
        if job.is_done() {
            self.next_tokens(job).await?;
        }
        Ok(())
    }

    /// The job must be done.
    pub fn finish_generating(
        &self,
        GenerationJob { mut completions, .. }: GenerationJob,
    ) -> Completions {
        completions.sort_by_key(|(request, _)| *request);
        let completions = completions.into_iter().map(|(_, completion)| completion).collect();
        Completions { origin: self.origin.clone(), completions }
    }

    async fn next_tokens(&self, job: &mut GenerationJob) -> Result<Vec<u32>> {
        let texts: Vec<_> = job.active.iter().map(|decoding| decoding.tokens.clone()).collect();
        let step = DecodeStep {
            steered: Vec::new(),
            soft_tokens: job.pictures.soft_tokens(&texts.concat()),
            texts,
            is_prefill: job
                .active
                .iter()
                .all(|decoding| decoding.tokens.len() == decoding.prompt_tokens),
            choice: TokenChoice::Sampled {
                sampling: job.sampling.clone(),
                chances: job.active.iter_mut().map(|decoding| decoding.random.chance()).collect(),
            },
        };
        Ok(self
            .backend
            .next_tokens(&step)
            .await?
            .into_iter()
            .flatten()
            .map(|(token, _)| token)
            .collect())
    }

    /// Adds the token, and gives the text if that finishes it.
    fn extend(
        &self,
        decoding: &mut Decoding,
        token: u32,
        sampling: &Sampling,
    ) -> Option<Completion> {
        let has_ended = self.tokenizer.ends_text(token);
        decoding.tokens.extend((!has_ended).then_some(token));
        let generated = &decoding.tokens[decoding.prompt_tokens..];
        let mut text = self.tokenizer.decode(generated);
        let stop = sampling.stop_in(&text).inspect(|&at| text.truncate(at));
        let is_whole = has_ended || stop.is_some();
        let is_full =
            generated.len() == sampling.max_tokens || decoding.tokens.len() == self.max_tokens();
        (is_whole || is_full).then_some(Completion::Text { text, cut: !is_whole })
    }
}
