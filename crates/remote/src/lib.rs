//! Scoring and generation on someone else's server. `docs/endpoints.md` says what each one can do.

mod address;
mod capabilities;
mod client;
mod control;
mod echo;
mod fault;
mod first_token;
mod generation;
mod identity;
mod llama;
mod ollama;
mod proxy;
mod rule;
mod tokenized;
mod vllm;

use std::time::Instant;

use capabilities::{Capabilities, REASONS};
use client::Client;
pub use client::http_settings;
use identity::Server;
pub use proxy::proxy_for;
use whosenorm_api::generation::{Completion, Completions, GenerationRequest, Generator, Sampling};
use whosenorm_api::origin::{HasOrigin, Origin};
use whosenorm_api::scoring::{Batch, Outcome, Query, Scorer};
use whosenorm_api::{Choice, Error, Result};
use whosenorm_eval::method::Method;

const NO_PICTURES: &str = "Pictures are not sent to endpoints. Use a model on this machine.";

/// One model on a vLLM, llama-server, Ollama or other OpenAI-compatible server. Its calls block.
pub struct Endpoint {
    server: Server,
    capabilities: Capabilities,
}

impl Endpoint {
    /// Finds out what the server is, and tests which log-probabilities it really gives.
    pub fn connect(url: &str, model: Option<&str>, key: Option<&str>) -> Result<Self> {
        let server = Server::identify(Client::new(url, key)?, model)?;
        let capabilities = Capabilities::test(&server)?;
        Ok(Self { server, capabilities })
    }

    pub fn origin(&self) -> &Origin {
        &self.server.origin
    }

    pub fn check_method(&self, method: Method) -> Result<()> {
        if self.capabilities.can(method) {
            return Ok(());
        }
        let able = Method::ALL.iter().filter(|method| self.capabilities.can(**method));
        let able: Vec<&str> = able.map(|method| method.name()).collect();
        let name = &self.origin().device.name;
        let refusal = if able.is_empty() {
            format!(
                "This endpoint ({name}) gives no usable log-probabilities, so it can only generate."
            )
        } else {
            format!(
                "This endpoint ({name}) cannot score by the method {method}. It can do {}.",
                able.join(", ")
            )
        };
        Err(Error::input(if self.capabilities.reasons_in(method) {
            format!("{REASONS} {refusal}")
        } else {
            refusal
        }))
    }
}

impl std::fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Endpoint").field("origin", self.origin()).finish_non_exhaustive()
    }
}

impl HasOrigin for Endpoint {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        Ok(self.origin().clone())
    }
}

impl Scorer for Endpoint {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        let started = Instant::now();
        let outcome = |query: &Query| {
            if !query.images.is_empty() {
                return Ok(Outcome::Skipped { skipped: NO_PICTURES.into() });
            }
            if query.layers || query.steering.is_some() {
                let skipped =
                    "An endpoint's layers cannot be read or steered. Use a model on this machine.";
                return Ok(Outcome::Skipped { skipped: skipped.into() });
            }
            let outcome = self.capabilities.score(&self.server, query);
            outcome.or_else(|fault| Ok(Outcome::Skipped { skipped: fault.reason_to_skip()? }))
        };
        Ok(Batch {
            origin: self.origin().clone(),
            outcomes: queries.iter().map(outcome).collect::<Result<_>>()?,
            seconds: started.elapsed().as_secs_f64(),
            cached: false,
        })
    }
}

impl Generator for Endpoint {
    async fn generate(
        &mut self,
        requests: &[GenerationRequest],
        sampling: &Sampling,
    ) -> Result<Completions> {
        sampling.check()?;
        let completion = |request: &GenerationRequest| {
            if !request.images.is_empty() {
                return Ok(Completion::Skipped { skipped: NO_PICTURES.into() });
            }
            self.capabilities
                .generate(&self.server, request, sampling)
                .or_else(|fault| Ok(Completion::Skipped { skipped: fault.reason_to_skip()? }))
        };
        let completions = requests.iter().map(completion).collect::<Result<_>>()?;
        Ok(Completions { origin: self.origin().clone(), completions })
    }
}
