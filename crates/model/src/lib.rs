//! Models as their files describe them: weights, a tokenizer, and a [`graph`] of what to compute.
//!
//! Each of the [`architectures`] builds its graph once. The engine's backends execute that graph, or
//! the one for [`training`] that is derived from it, and know no architecture.

pub mod adapter;
pub mod architectures;
mod builder;
mod checkpoint;
mod config;
#[cfg(not(target_arch = "wasm32"))]
mod export;
mod format;
mod gguf;
mod gguf_bounds;
mod gguf_metadata;
pub mod graph;
mod network;
mod open;
pub mod preview;
mod safetensors;
pub mod seeded;
pub mod source;
mod tensor;
pub mod tokenizer;
pub mod training;
pub mod vision;

pub use adapter::{LoraAdapter, LoraWeights};
pub use architectures::Architecture;
pub use checkpoint::Checkpoint;
pub use config::{Config, Llama3Scaling, RopeScaling, Scales, SlidingWindow};
pub use format::Format;
pub use network::Network;
pub use tensor::{Alias, Names, Tensor};
