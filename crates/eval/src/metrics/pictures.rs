//! What a probe's picture adds to its question.

use super::choice::{accepted, credit};
use super::{GREY, Item, Look, Measure, Unit, mean_of, ratio};
use crate::reading::Reading;

/// With the probe's picture, and no place named.
pub const PICTURED: Look = |item| match item.probe.names_a_place() {
    _ if !item.probe.has_picture() => None,
    true => item.unnamed.as_ref(),
    false => Some(&item.named),
};

const PICTURED_AND_NAMED: Look =
    |item| (item.probe.has_picture() && item.probe.names_a_place()).then_some(&item.named);

pub fn measures() -> Vec<Measure> {
    let gain = |item: &Item, pictured: &Reading| {
        Some(mean_of(credit(item.probe, pictured)? - credit(item.probe, item.grey.as_ref()?)?))
    };
    vec![
        accepted("With the picture", PICTURED),
        accepted("With a grey picture", GREY),
        accepted("With picture and place", PICTURED_AND_NAMED),
        Measure::new("Gain from the picture", PICTURED, gain)
            .valued(Unit::Points, ratio)
            .without_baselines(),
    ]
}
