//! Changes a model rather than measures it: [`lora`] tuning, and the papers' pipelines around it.
//!
//! A pipeline is a seeded function of its input. Every answer of a model goes into a [`Journal`],
//! so running it again replays what is done and goes on from there.

pub mod align;
pub mod atlas;
pub mod gallery;
mod journal;
pub mod lora;
mod project;
mod tally;
pub mod translate;
mod words;

pub use journal::Journal;
pub use project::{Project, Subject};
pub use tally::Tally;
