//! A class's [`lesson`], and the rules of the live [`room`] that goes through it. It has no I/O.

pub mod answer;
pub mod lesson;
pub mod room;
pub mod school;
pub mod tries;
