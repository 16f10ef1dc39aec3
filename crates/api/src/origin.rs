//! Where a number came from: which weights, on which device.

use serde::{Deserialize, Serialize};

use crate::{Choice, Error};

/// The precision to run at. `full` leaves a file's weights as they are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Weights {
    Full,
    #[serde(rename = "q8_0")]
    #[strum(serialize = "q8_0")]
    Q8_0,
    #[serde(rename = "q4_0")]
    #[strum(serialize = "q4_0")]
    Q4_0,
}

/// The backend that a user asks for. `auto` takes a hardware GPU, else the CPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum BackendChoice {
    Auto,
    Gpu,
    Cpu,
    Reference,
}

/// How the CPU rounds activations for products with quantized weights: to 16 bits, or to 8.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Numerics {
    #[default]
    Exact,
    Fast,
}

impl Numerics {
    pub fn is_exact(&self) -> bool {
        *self == Self::Exact
    }
}

/// The code that did the work. `gpu` names our WGSL kernels, whatever adapter ran them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum BackendKind {
    Gpu,
    Cpu,
    Reference,
    /// Someone else's server, whose device we cannot see.
    Endpoint,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Device {
    pub backend: BackendKind,
    /// The adapter's or processor's own name, and how it is driven.
    pub name: String,
    /// False for a CPU, and for an adapter that imitates a GPU in software.
    pub hardware_gpu: bool,
    #[serde(default, skip_serializing_if = "Numerics::is_exact")]
    pub numerics: Numerics,
}

impl std::fmt::Display for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = match (self.hardware_gpu, self.backend) {
            (true, _) => "GPU",
            (false, BackendKind::Gpu) => "Software adapter",
            (false, BackendKind::Endpoint) => "Endpoint",
            (false, _) => "CPU",
        };
        let numerics = if self.numerics.is_exact() { "" } else { ", with fast numerics" };
        write!(f, "{kind}: {}{numerics}", self.name)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ModelInfo {
    pub name: String,
    /// `full`, or the quantized formats of the layers, such as `q8_0` or `q4_k+q6_k`.
    pub weights: String,
    /// Identifies the weights as they were published, before whosenorm quantized them.
    pub source_sha256: String,
    pub tokenizer_sha256: String,
    pub template_sha256: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adapter: Option<AdapterInfo>,
}

/// Prefixes the hash of an endpoint's description of its model, so that it is not mistaken for a
/// file's hash.
pub const UNVERIFIED: &str = "unverified:";

impl ModelInfo {
    pub fn is_verified(&self) -> bool {
        !self.source_sha256.starts_with(UNVERIFIED)
    }
}

/// A LoRA adapter that was applied on top of the weights.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AdapterInfo {
    pub name: String,
    /// Of its weights and their scale.
    pub sha256: String,
}

impl std::fmt::Display for ModelInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, {}", self.name, crate::wording::precision(&self.weights))?;
        self.adapter.iter().try_for_each(|adapter| write!(f, ", with the adapter {}", adapter.name))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Origin {
    pub model: ModelInfo,
    pub device: Device,
}

/// A model, here or elsewhere, that can say where its answers will come from.
pub trait HasOrigin {
    fn fetch_origin(&mut self) -> impl Future<Output = crate::Result<Origin>>;
}
