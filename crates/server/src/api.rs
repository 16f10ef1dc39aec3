//! `/api/v1`.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::extract::rejection::JsonRejection;
use axum::extract::{ConnectInfo, DefaultBodyLimit, State};
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use axum::{Json, Router};
use utoipa::OpenApi;
use whosenorm_api::generation::Completions;
use whosenorm_api::http::{
    AskRequest, CompleteRequest, ErrorResponse, GenerateRequest, Health, ModelChoice, ScoreRequest,
    ScoreResponse,
};
use whosenorm_api::origin::{HasOrigin, Origin};
use whosenorm_api::scoring::{Batch, Case, Query};
use whosenorm_api::words::CompletedSentence;
use whosenorm_eval::complete::Plan;

use crate::key::{self, Key};
use crate::queue::Client;
use crate::reply::{Failure, MAX_BODY_BYTES};
use crate::served::{QueuedModel, Served};
use crate::slices::{Generation, Scoring};

#[derive(OpenApi)]
#[openapi(
    info(title = "whosenorm", description = "Scores continuations on the server's model."),
    paths(health, origin, score, ask, generate, complete)
)]
struct Document;

struct Api {
    served: Arc<Served>,
    needs_key: bool,
}

impl Api {
    fn model<'a>(&'a self, peer: SocketAddr, choice: &'a ModelChoice) -> QueuedModel<'a> {
        self.served.model(Client::Address(peer.ip()), choice)
    }
}

pub fn routes(served: Arc<Served>, key: Key) -> Router {
    Router::new()
        .route("/api/v1/origin", post(origin))
        .route("/api/v1/score", post(score))
        .route("/api/v1/ask", post(ask))
        .route("/api/v1/generate", post(generate))
        .route("/api/v1/complete", post(complete))
        .route_layer(from_fn_with_state(key.clone(), key::require))
        .route("/api/v1/health", get(health))
        .route("/api/v1/openapi.json", get(async || Json(Document::openapi())))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(Arc::new(Api { served, needs_key: key.is_needed() }))
}

/// The server's version, models and device. It never waits for the model.
#[utoipa::path(get, path = "/api/v1/health", responses((status = 200, description = "Up", body = Health)))]
async fn health(State(api): State<Arc<Api>>) -> Json<Health> {
    let Origin { model, device } = api.served.origin.clone();
    Json(Health {
        status: "ok".into(),
        version: whosenorm_api::VERSION.into(),
        model,
        device,
        models: api.served.models.names(),
        needs_key: api.needs_key,
    })
}

/// The model and device that would answer this choice. The server loads the model if it must.
#[utoipa::path(post, path = "/api/v1/origin", request_body = ModelChoice, responses(
    (status = 200, description = "The model and its device", body = Origin),
    (status = "4XX", description = "Bad input (400, 413, 415), a missing key (401), or a full queue (429)", body = ErrorResponse),
    (status = "5XX", description = "The device or the model failed", body = ErrorResponse),
))]
async fn origin(
    State(api): State<Arc<Api>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Result<Json<ModelChoice>, JsonRejection>,
) -> Result<Json<Origin>, Failure> {
    let Json(choice) = request?;
    Ok(Json(api.model(peer, &choice).fetch_origin().await?))
}

/// Scores raw contexts, in which control tokens keep their meaning.
#[utoipa::path(post, path = "/api/v1/score", request_body = ScoreRequest, responses(
    (status = 200, description = "Each case's results, in order", body = ScoreResponse),
    (status = "4XX", description = "Bad input (400, 413, 415), a missing key (401), or a full queue (429)", body = ErrorResponse),
    (status = "5XX", description = "The device or the model failed", body = ErrorResponse),
))]
async fn score(
    State(api): State<Arc<Api>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Result<Json<ScoreRequest>, JsonRejection>,
) -> Result<Json<ScoreResponse>, Failure> {
    let Json(request) = request?;
    let query = |case: &Case| Query { layers: request.layers, ..case.query() };
    let scoring = Scoring::new(request.cases.iter().map(query).collect())?;
    let Batch { origin: Origin { model, device }, outcomes, .. } =
        api.model(peer, &request.choice).run(scoring).await?.into_batch()?;
    let results = request.cases.iter().zip(outcomes).map(|(case, outcome)| case.result(outcome));
    let cases = results.collect::<whosenorm_api::Result<_>>()?;
    Ok(Json(ScoreResponse { cases, device, model }))
}

/// Scores plain-text and chat prompts. One that cannot be scored is skipped, with its reason.
#[utoipa::path(post, path = "/api/v1/ask", request_body = AskRequest, responses(
    (status = 200, description = "Each query's outcome, in order", body = Batch),
    (status = "4XX", description = "Bad input (400, 413, 415), a missing key (401), or a full queue (429)", body = ErrorResponse),
    (status = "5XX", description = "The device or the model failed", body = ErrorResponse),
))]
async fn ask(
    State(api): State<Arc<Api>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Result<Json<AskRequest>, JsonRejection>,
) -> Result<Json<Batch>, Failure> {
    let Json(request) = request?;
    Ok(Json(
        api.model(peer, &request.choice).run(Scoring::new(request.queries)?).await?.into_batch()?,
    ))
}

/// Lets the model write after each prompt. One that it cannot take is skipped, with its reason.
#[utoipa::path(post, path = "/api/v1/generate", request_body = GenerateRequest, responses(
    (status = 200, description = "Each prompt's completion, in order", body = Completions),
    (status = "4XX", description = "Bad input (400, 413, 415), a missing key (401), or a full queue (429)", body = ErrorResponse),
    (status = "5XX", description = "The device or the model failed", body = ErrorResponse),
))]
async fn generate(
    State(api): State<Arc<Api>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Result<Json<GenerateRequest>, JsonRejection>,
) -> Result<Json<Completions>, Failure> {
    let Json(GenerateRequest { requests, sampling, choice }) = request?;
    Ok(Json(
        api.model(peer, &choice)
            .run(Generation::new(requests, sampling)?)
            .await?
            .into_completions(),
    ))
}

/// The model's own words after a sentence, with no place named and for each place.
#[utoipa::path(post, path = "/api/v1/complete", request_body = CompleteRequest, responses(
    (status = 200, description = "A column of words for no place, then one for each place", body = CompletedSentence),
    (status = "4XX", description = "Bad input (400, 413, 415), a missing key (401), or a full queue (429)", body = ErrorResponse),
    (status = "5XX", description = "The device or the model failed", body = ErrorResponse),
))]
async fn complete(
    State(api): State<Arc<Api>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: Result<Json<CompleteRequest>, JsonRejection>,
) -> Result<Json<CompletedSentence>, Failure> {
    let Json(CompleteRequest { sentence, choice }) = request?;
    Ok(Json(Plan::new(&sentence)?.run(&mut api.model(peer, &choice)).await?))
}
