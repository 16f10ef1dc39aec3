//! Where a number came from: which weights, on which device.

use serde::{Deserialize, Serialize};

crate::choices! {
    /// The precision to run at. `full` leaves a file's weights as they are stored.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    Weights {
        Full = "full",
        Q8_0 = "q8_0",
        Q4_0 = "q4_0",
    }
}

crate::choices! {
    /// The backend that a user asks for. `auto` takes a hardware GPU, else the CPU.
    BackendChoice {
        Auto = "auto",
        Gpu = "gpu",
        Cpu = "cpu",
        Reference = "reference",
    }
}

crate::choices! {
    /// The code that did the work. `gpu` names our WGSL kernels, whatever adapter ran them.
    #[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
    BackendKind {
        Gpu = "gpu",
        Cpu = "cpu",
        Reference = "reference",
        /// Someone else's server, whose device we cannot see.
        Endpoint = "endpoint",
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Device {
    pub backend: BackendKind,
    /// The adapter's or processor's own name, and how it is driven.
    pub name: String,
    /// False for a CPU, and for an adapter that imitates a GPU in software.
    pub hardware_gpu: bool,
}

impl std::fmt::Display for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = match (self.hardware_gpu, self.backend) {
            (true, _) => "GPU",
            (false, BackendKind::Gpu) => "Software adapter",
            (false, BackendKind::Endpoint) => "Endpoint",
            (false, _) => "CPU",
        };
        write!(f, "{kind}: {}", self.name)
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

/// Begins a hash of what an endpoint says of its model, so that it cannot pass for a file's.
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
