//! One test binary, since each takes long to link.

mod align;
mod atlas;
mod lora;
mod text;

use whosenorm_api::generation::{Completion, Completions, GenerationRequest, Generator, Sampling};
use whosenorm_api::origin::{BackendKind, Device, HasOrigin, Origin};
use whosenorm_api::scoring::{Batch, Outcome, Prompt, Query, Scored, Scorer};
use whosenorm_api::{Error, Result};
use whosenorm_model::{Architecture, Checkpoint, Format, seeded};
use whosenorm_train::{Project, Tally};

fn tiny(architecture: &str, format: Format) -> Checkpoint {
    seeded::tiny(Architecture::named(architecture).unwrap(), format)
}

fn text_of(prompt: &Prompt) -> String {
    match prompt {
        Prompt::Raw(text) | Prompt::Plain(text) => text.clone(),
        Prompt::Chat(turns) => {
            turns.iter().map(|turn| &*turn.content).collect::<Vec<_>>().join("\n")
        }
    }
}

/// `replies` answers a chat's last turn, and `picks` gives the best continuation of a whole prompt.
struct Stub {
    replies: Box<dyn FnMut(&str) -> String>,
    picks: fn(&str) -> usize,
    prompts: Vec<String>,
    /// It fails once it has been given this many prompts.
    patience: usize,
}

impl Stub {
    fn new(replies: impl FnMut(&str) -> String + 'static, picks: fn(&str) -> usize) -> Self {
        Self { replies: Box::new(replies), picks, prompts: Vec::new(), patience: usize::MAX }
    }

    fn hear<'a>(&mut self, prompts: impl Iterator<Item = &'a Prompt>) -> Result<Origin> {
        if self.prompts.len() >= self.patience {
            return Err(Error::network("cut"));
        }
        self.prompts.extend(prompts.map(text_of));
        let device = Device {
            backend: BackendKind::Cpu,
            name: "stub".into(),
            hardware_gpu: false,
            numerics: Default::default(),
        };
        Ok(Origin { model: tiny("llama", Format::Q4_0).info(), device })
    }
}

impl HasOrigin for Stub {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        self.hear([].into_iter())
    }
}

impl Generator for Stub {
    async fn generate(
        &mut self,
        requests: &[GenerationRequest],
        _: &Sampling,
    ) -> Result<Completions> {
        let origin = self.hear(requests.iter().map(|request| &request.prompt))?;
        let completion = |request: &GenerationRequest| {
            let Prompt::Chat(turns) = &request.prompt else { panic!("pipelines write in chats") };
            Completion::Text { text: (self.replies)(&turns.last().unwrap().content), cut: false }
        };
        Ok(Completions { origin, completions: requests.iter().map(completion).collect() })
    }
}

impl Scorer for Stub {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        let origin = self.hear(queries.iter().map(|query| &query.prompt))?;
        let outcome = |query: &Query| {
            let prompt = text_of(&query.prompt);
            let scored = |(at, continuation): (usize, &String)| {
                let sum = if at == (self.picks)(&prompt) { -0.01 } else { -30.0 };
                let (continuation, tokens, logprobs) = (continuation.clone(), vec![0], vec![sum]);
                Scored {
                    continuation,
                    tokens,
                    logprobs,
                    sum,
                    prompt_tokens: 0,
                    pieces: Vec::new(),
                    layers: Vec::new(),
                }
            };
            Outcome::Scored {
                results: query.continuations.iter().enumerate().map(scored).collect(),
                prompt,
            }
        };
        Ok(Batch {
            origin,
            outcomes: queries.iter().map(outcome).collect(),
            seconds: 1.0,
            cached: false,
        })
    }
}

fn project(folder: &tempfile::TempDir) -> Project<'_> {
    Project::open(folder.path(), 0, &()).unwrap()
}

/// Each row as "step, outcome, count".
fn counts(tally: &Tally) -> Vec<String> {
    tally.section("").table.unwrap().rows.iter().map(|row| row[..3].join(", ")).collect()
}
