//! Parts that more than one of the lab's pages use.

pub mod cards;
mod freely;
mod inside;
pub mod model_picker;
pub mod pack_picker;
pub mod picture;
pub mod progress;
pub mod runs;
pub mod summary;
mod trials;
