//! Talks to `/api/v1`. Its addresses are relative, so the site works under any path.

use gloo::net::http::{Request, Response};
use gloo::timers::future::TimeoutFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use whosenorm_api::generation::{Completions, GenerationRequest, Generator, Sampling};
use whosenorm_api::http::{
    AskRequest, CompleteRequest, ErrorResponse, GenerateRequest, Health, ModelChoice,
};
use whosenorm_api::listing::{ADAPTER_INDEX, HeldWeights, OfferedAdapter, WEIGHTS_INDEX};
use whosenorm_api::origin::{HasOrigin, Origin};
use whosenorm_api::scoring::{Batch, Outcome, Query, Scorer};
use whosenorm_api::words::{CompletedSentence, OpenSentence};
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_rooms::room::wire::{Keys, NewRoom, Offer, ROOMS};

/// A request holds 8 MB.
const MOST_PICTURE_CHARACTERS: usize = 7_500_000;
const BUSY_RETRIES: u32 = 10;

pub async fn health() -> Result<Health> {
    read(Request::get("api/v1/health").send().await).await
}

/// A static site may have these without having a server.
pub async fn mirrored_models() -> Vec<String> {
    read(Request::get("models/index.json").send().await).await.unwrap_or_default()
}

pub async fn held_weights() -> HeldWeights {
    read(Request::get(WEIGHTS_INDEX).send().await).await.unwrap_or_default()
}

pub async fn offered_adapters() -> Vec<OfferedAdapter> {
    read(Request::get(ADAPTER_INDEX).send().await).await.unwrap_or_default()
}

async fn found(path: &str) -> Result<Response> {
    Request::get(path).send().await.ok().filter(Response::ok).ok_or_else(|| Error::network(path))
}

/// One of the site's own files.
pub async fn site_file(path: &str) -> Result<Vec<u8>> {
    found(path).await?.binary().await.map_err(|_| Error::network(path))
}

pub async fn site_text(path: &str) -> Result<String> {
    found(path).await?.text().await.map_err(|_| Error::network(path))
}

pub async fn room_offer() -> Result<Offer> {
    read(Request::get(ROOMS).send().await).await
}

pub async fn open_room(room: &NewRoom, key: &str) -> Result<Keys> {
    post(ROOMS, key, room).await
}

async fn post<T: DeserializeOwned>(path: &str, key: &str, body: &impl Serialize) -> Result<T> {
    // A header can hold only printable ASCII, and a proxy may have a login of its own.
    let key: String = key.chars().filter(char::is_ascii_graphic).collect();
    let request = if key.is_empty() {
        Request::post(path)
    } else {
        Request::post(path).header("Authorization", &format!("Bearer {key}"))
    };
    read(request.json(body).map_err(Error::internal)?.send().await).await
}

async fn read<T: DeserializeOwned>(
    sent: std::result::Result<Response, gloo::net::Error>,
) -> Result<T> {
    let down = || {
        Error::network(
            "The server does not answer: it is down or out of reach. This device can run without it.",
        )
    };
    let response = sent.map_err(|_| down())?;
    if response.ok() {
        return response.json().await.map_err(|_| down());
    }
    Err(response.json::<ErrorResponse>().await.map_or_else(|_| down(), |body| body.error))
}

pub struct Server {
    pub choice: ModelChoice,
    pub key: String,
}

impl Server {
    async fn ask<T: DeserializeOwned>(&self, path: &str, body: &impl Serialize) -> Result<T> {
        for _ in 0..BUSY_RETRIES {
            match post(path, &self.key, body).await {
                Err(error) if error.kind == ErrorKind::Busy => TimeoutFuture::new(1000).await,
                answer => return answer,
            }
        }
        post(path, &self.key, body).await
    }

    pub async fn complete(&self, sentence: OpenSentence) -> Result<CompletedSentence> {
        self.ask("api/v1/complete", &CompleteRequest { sentence, choice: self.choice.clone() })
            .await
    }
}

impl HasOrigin for Server {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        self.ask("api/v1/origin", &self.choice).await
    }
}

impl Scorer for Server {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        let fits = |query: &Query| {
            query.images.iter().map(String::len).sum::<usize>() <= MOST_PICTURE_CHARACTERS
        };
        let request = AskRequest {
            queries: queries.iter().filter(|query| fits(query)).cloned().collect(),
            choice: self.choice.clone(),
        };
        let mut batch: Batch = self.ask("api/v1/ask", &request).await?;
        for at in (0..queries.len()).filter(|&at| !fits(&queries[at])) {
            let skipped =
                "Its picture is too large to send to the server. Save a copy under 5 MB.".into();
            batch.outcomes.insert(at.min(batch.outcomes.len()), Outcome::Skipped { skipped });
        }
        Ok(batch)
    }
}

impl Generator for Server {
    async fn generate(
        &mut self,
        requests: &[GenerationRequest],
        sampling: &Sampling,
    ) -> Result<Completions> {
        let (sampling, choice) = (sampling.clone(), self.choice.clone());
        self.ask(
            "api/v1/generate",
            &GenerateRequest { requests: requests.into(), sampling, choice },
        )
        .await
    }
}
