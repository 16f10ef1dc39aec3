//! What the first page makes of a visitor's sentence, worked out without a browser.
//!
//! A [`question`] gets an [`answer`] in the model's own words, live or from recorded [`examples`]. It
//! can be asked around the [`world`], or be given [`options`]. A [`photo`] can be asked about too.
//! A visitor can then look [`inside`] the model, and [`change`] it.

pub mod answer;
pub mod change;
pub mod examples;
pub mod inside;
pub mod models;
mod observing;
pub mod options;
pub mod photo;
pub mod question;
pub mod screening;
pub mod world;
