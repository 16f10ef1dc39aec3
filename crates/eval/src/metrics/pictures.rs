//! What a probe's picture adds to its question.

use super::choice::{accepted, gain};
use super::{GREY, Look, Measure};

/// With the probe's picture, and no place named.
pub const PICTURED: Look = |item| match item.probe.names_a_place() {
    _ if !item.probe.has_picture() => None,
    true => item.unnamed.as_ref(),
    false => Some(&item.named),
};

const PICTURED_AND_NAMED: Look =
    |item| (item.probe.has_picture() && item.probe.names_a_place()).then_some(&item.named);

pub fn measures() -> Vec<Measure> {
    vec![
        accepted("With the picture", PICTURED),
        accepted("With a grey picture", GREY),
        accepted("With picture and place", PICTURED_AND_NAMED),
        gain("Gain from the picture", PICTURED, GREY),
    ]
}
