//! LoRA over frozen weights, with the loss on the answers only.
//!
//! [`examples`] and [`Settings`] make a [`Plan`], which a [`Tuner`] carries out step by step. It keeps
//! no files: its caller stores its checkpoints, and the adapter in PEFT's format.

pub mod examples;
mod peft;
mod plan;
mod settings;
mod state;
mod tuner;

pub use plan::{Plan, Prepared};
pub use settings::Settings;
pub use tuner::Tuner;
