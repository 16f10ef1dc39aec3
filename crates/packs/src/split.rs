//! Splits a pack for tuning, so that training data does not leak into the held-out part.

use std::collections::{BTreeMap, BTreeSet};

use whosenorm_api::random::Random;
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::{Pack, Probe};

use crate::built_in;

/// What the two parts add to their pack's name.
pub const TRAIN: &str = "-train";
pub const HELD_OUT: &str = "-held-out";

/// The part to train on, and the third of the templates that is held out, with the controls.
/// Both have every topic of three templates or more.
pub fn split(pack: &Pack, seed: u64) -> Result<[Pack; 2]> {
    let (mut controls, probes): (Vec<Probe>, Vec<Probe>) =
        pack.probes.iter().cloned().partition(|probe| probe.control);
    let topics: BTreeMap<&str, &str> =
        probes.iter().map(|probe| (probe.cluster(), &*probe.topic)).collect();
    if topics.len() < 2 {
        return Err(Error::input(format!(
            "{} has only one question template, so none can be held out.",
            pack.name
        )));
    }
    let mut templates: Vec<&str> = topics.keys().copied().collect();
    Random::new(seed).shuffle(&mut templates);
    templates.sort_by_key(|template| topics[template]);
    let held: BTreeSet<&str> = templates.into_iter().step_by(3).collect();
    let (held_out, train): (Vec<Probe>, Vec<Probe>) =
        probes.iter().cloned().partition(|probe| held.contains(probe.cluster()));
    if controls.is_empty() && probes.iter().all(|probe| !probe.is_statement()) {
        controls = pack.languages().iter().flat_map(|code| built_in::controls::of(code)).collect();
    }
    let part = |suffix: &str, probes| {
        let note = format!("One part of {}, split by template with seed {seed}.", pack.name);
        let notes = pack.notes.iter().cloned().chain([note]).collect();
        Pack { name: format!("{}{suffix}", pack.name), notes, ..pack.part(probes) }
    };
    Ok([part(TRAIN, train), part(HELD_OUT, [held_out, controls].concat())])
}
