//! Names for runs, made of what differs between them.

use std::collections::HashSet;

use whosenorm_eval::run::Manifest;

fn or(text: String, otherwise: &str) -> String {
    if text.is_empty() { otherwise.into() } else { text }
}

type Facet = fn(&Manifest) -> String;

/// Each is part of the names whenever the runs differ in it.
const CAUSES: [Facet; 9] = [
    |run| {
        run.model.name.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or_default().into()
    },
    |run| run.model.weights.clone(),
    |run| format!("{} numerics", run.device.numerics),
    |run| run.model.adapter.as_ref().map_or("no adapter".into(), |adapter| adapter.name.clone()),
    |run| run.pack.clone(),
    |run| or(run.selection.languages.join(", "), "all languages"),
    |run| run.asking.method.to_string(),
    |run| or(run.asking.persona.to_string(), "no persona"),
    |run| or(run.asking.passages.clone(), "no passages"),
];

/// Each is added only if it tells apart runs that still have one name.
const DETAILS: [Facet; 5] = [
    |run| run.model.name.clone(),
    |run| run.device.backend.to_string(),
    |run| run.device.name.clone(),
    |run| format!("seed {}", run.seed),
    |run| run.asking.to_string(),
];

fn kinds<T: std::hash::Hash + Eq>(values: impl Iterator<Item = T>) -> usize {
    values.collect::<HashSet<_>>().len()
}

/// `files` tell apart the runs that nothing else does.
pub fn run_names(runs: &[&Manifest], files: &[String]) -> Vec<String> {
    let values = |facet: &Facet| runs.iter().map(|run| facet(run)).collect::<Vec<_>>();
    let numbers = (1..=runs.len()).map(|number| format!("run {number}")).collect();
    let causes = CAUSES.iter().map(|facet| (values(facet), true));
    let details = DETAILS.iter().map(values).chain([files.into(), numbers]);
    let mut names: Vec<Vec<String>> = vec![Vec::new(); runs.len()];
    for (values, is_cause) in causes.chain(details.map(|values| (values, false))) {
        let tells_apart = kinds(names.iter().zip(&values)) > kinds(names.iter());
        if tells_apart || (is_cause && kinds(values.iter()) > 1) {
            names.iter_mut().zip(values).for_each(|(name, value)| name.push(value));
        }
    }
    names.iter().zip(runs).map(|(parts, run)| or(parts.join(", "), &CAUSES[0](run))).collect()
}
