//! The bodies of `/api/v1`, shared by the server and the page.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::generation::{GenerationRequest, Sampling};
use crate::origin::{Device, ModelInfo, Weights};
use crate::scoring::{Case, CaseResult, Query};
use crate::words::OpenSentence;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ModelChoice {
    /// One of the models that `health` lists. The first is the default.
    pub model: Option<String>,
    /// The default is what the server was started with.
    pub weights: Option<Weights>,
    /// The name of the adapter that `health` shows, which is the default, or "" for none.
    pub adapter: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScoreRequest {
    /// Each result also gets its sum as read after each layer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub layers: bool,
    pub cases: Vec<Case>,
    #[serde(flatten)]
    pub choice: ModelChoice,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ScoreResponse {
    pub cases: Vec<CaseResult>,
    pub device: Device,
    pub model: ModelInfo,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AskRequest {
    pub queries: Vec<Query>,
    #[serde(flatten)]
    pub choice: ModelChoice,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct GenerateRequest {
    #[serde(rename = "cues")]
    pub requests: Vec<GenerationRequest>,
    #[serde(default)]
    pub sampling: Sampling,
    #[serde(flatten)]
    pub choice: ModelChoice,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CompleteRequest {
    #[serde(flatten)]
    pub sentence: OpenSentence,
    #[serde(flatten)]
    pub choice: ModelChoice,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Health {
    /// Always `ok`.
    pub status: String,
    pub version: String,
    /// The default model, and the device that it was loaded on at the start.
    pub model: ModelInfo,
    pub device: Device,
    /// Every model that this server scores with and mirrors.
    pub models: Vec<String>,
    /// Scoring and opening a room need the operator's key, as a bearer token.
    #[serde(default)]
    pub needs_key: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ErrorResponse {
    pub error: Error,
}
