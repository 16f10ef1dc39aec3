//! What every other crate shares: the [`scoring`], [`generation`] and [`words`] interfaces, where a
//! number came from ([`origin`]), the bodies of `/api/v1` ([`http`]), limits and errors. It has no I/O.

pub mod catalogue;
mod choice;
pub mod digest;
mod error;
pub mod generation;
pub mod http;
pub mod limits;
pub mod listing;
pub mod origin;
pub mod packed;
pub mod picture;
pub mod progress;
pub mod random;
pub mod reasoning;
pub mod scoring;
pub mod speed;
pub mod steering;
pub mod text;
pub mod wording;
pub mod words;

pub use choice::Choice;
pub use error::{Error, ErrorKind, Remedy, Result};

/// The product version, as run files and the API state it.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
