//! Scores continuations with small language models, in a browser or outside one.
//!
//! An [`Engine`] loads a model onto a [`Backend`], checks the device, and then turns queries into
//! token [`forest`]s and forests into log-probabilities. The `cpu` and `gpu` backends execute the
//! model's graph, with a file for each op.

mod backend;
mod check;
mod cpu;
mod engine;
pub mod forest;
mod gpu;
mod kv_cache;
mod pictures;
pub mod pipeline;
mod processor;
mod program;
#[cfg(not(target_arch = "wasm32"))]
pub mod reference;
mod score_cache;
mod training;
mod word_boundaries;
mod word_search;

pub use backend::{
    Backend, DecodeStep, EncodeStep, MAX_TOKENS, Prediction, TokenChoice, score_sequences,
};
pub use check::{known_picture_sums, known_sequences};
#[cfg(target_arch = "wasm32")]
pub use cpu::use_relaxed_simd;
pub use engine::{Engine, GenerationJob, Options, ScoringJob, WordJob};
pub use gpu::{AutotuneCache, GpuLimits, Variant};
pub use processor::Processor;
pub use training::TrainingSession;
