//! Parts that several pages use. They show what they are given, and pass on clicks.

pub mod asking;
pub mod columns;
pub mod dots;
pub mod fields;
pub mod figure;
pub mod inside;
pub mod lines;
pub mod picture;
pub mod progress;
pub mod save;
pub mod scoreboard;
pub mod sentence;
pub mod shares;
pub mod tokens;
pub mod words;
