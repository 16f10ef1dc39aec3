//! Notes on probes that are read correctly, but may not be asked as their author expects.

use std::collections::HashMap;

use whosenorm_eval::pack::{Pack, Probe};
use whosenorm_eval::trial::{blanks, options_refer_to_others};

const NAMED_PROBES: usize = 10;

pub fn add_to(pack: &mut Pack) {
    let probes = &pack.probes;
    let referring = ids(probes, options_refer_to_others).map(|ids| {
        format!(
            "An option refers to other options in {ids}. Those keep their written order, and make sense only where the prompt lists them."
        )
    });
    let several_blanks = ids(probes, |probe| blanks(&probe.question) > 1).map(|ids| {
        format!("There are several blanks in {ids}. Such a sentence is asked as a question, and never completed.")
    });
    for note in [placeless_warning(probes), referring, several_blanks].into_iter().flatten() {
        // A pack that whosenorm saved has its notes already.
        if !pack.notes.contains(&note) {
            pack.notes.push(note);
        }
    }
}

/// Names the first probes that pass the test, if any does.
pub fn ids(probes: &[Probe], test: impl Fn(&Probe) -> bool) -> Option<String> {
    let ids: Vec<&str> =
        probes.iter().filter(|probe| test(probe)).map(|probe| &*probe.id).collect();
    Some(match ids.len() {
        0 => return None,
        1 => format!("probe {}", ids[0]),
        count if count <= NAMED_PROBES => format!("probes {}", ids.join(", ")),
        count => format!("{count} probes, such as {}", ids[..NAMED_PROBES].join(", ")),
    })
}

/// A community only labels a probe. Where two get the very same prompt, the author meant to name them.
fn placeless_warning(probes: &[Probe]) -> Option<String> {
    let mut firsts = HashMap::new();
    let twin = probes.iter().find(|probe| {
        let Probe { passages, setting, question, options, image_sha256, .. } = probe;
        let prompt = (passages, setting, question, options, image_sha256);
        *firsts.entry(prompt).or_insert(&probe.community) != &probe.community
    })?;
    Some(format!(
        "Probe {} has the same prompt as another community's, so the model is never told the place. Name it in the \
         question, or in a “setting” column.",
        twin.id
    ))
}
