//! Two runs' figures over the probes that both scored.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use whosenorm_eval::method::Rule;
use whosenorm_eval::metrics::{Estimate, Item, NAMED, Unit, choice};
use whosenorm_eval::run::Run;

use crate::document::{Section, Table};
use crate::report::headline_measures;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// What programs know it by. People get `figure`, and the runs' names.
    pub measure: String,
    pub figure: String,
    /// None for both runs, one for that run alone, or two for the one less the other.
    pub runs: Vec<usize>,
    #[serde(flatten)]
    pub estimate: Estimate,
}

impl Difference {
    /// `figure` is its own, perhaps translated.
    pub fn label(&self, figure: &str, names: [&str; 2]) -> String {
        let runs: Vec<&str> = self.runs.iter().map(|&run| names[run]).collect();
        if runs.is_empty() { figure.into() } else { format!("{figure}: {}", runs.join(" − ")) }
    }
}

/// The items of the same probe on both sides.
pub fn pair_up<'a: 'b, 'b>(
    first: impl IntoIterator<Item = &'b Item<'a>>,
    second: impl IntoIterator<Item = &'b Item<'a>>,
) -> Vec<(&'b Item<'a>, &'b Item<'a>)> {
    let key = |Item { probe, .. }: &Item<'a>| probe.identity();
    let theirs: HashMap<_, _> = second.into_iter().map(|item| (key(item), item)).collect();
    first.into_iter().filter_map(|ours| Some((ours, *theirs.get(&key(ours))?))).collect()
}

/// Agreement, then the second run's scores less the first's, each with a paired interval.
pub fn paired(first: &Run, second: &Run, rule: Rule) -> Vec<Difference> {
    let [first, second] = [first, second].map(|run| Item::all(&run.observations, rule.into()));
    let (controls, pairs): (Vec<_>, Vec<_>) =
        pair_up(&first, &second).into_iter().partition(|(item, _)| item.probe.control);
    let row = |figure: &str, ending: &str, runs: &[usize], estimate: Option<Estimate>| {
        Some(Difference {
            measure: format!("{figure}{ending}"),
            figure: figure.into(),
            runs: runs.into(),
            estimate: estimate?,
        })
    };
    let agreed = pairs
        .iter()
        .map(|(a, b)| (a.probe.cluster(), [f64::from(a.named.winners == b.named.winners), 1.0]));
    let agreement = Estimate::of(agreed, Unit::Share, |[agreed, all]| agreed / all);
    let mut rows = vec![row("Agreement", "", &[], agreement.map(Estimate::cautious))];
    for measure in headline_measures() {
        rows.push(row(
            &measure.name,
            ", second less first",
            &[1, 0],
            measure.paired_difference(&pairs),
        ));
    }
    let sides: (Vec<&Item>, Vec<&Item>) = controls.into_iter().unzip();
    for (run, ending, items) in [(0, ", first run", sides.0), (1, ", second run", sides.1)] {
        rows.push(row(
            "Controls right",
            ending,
            &[run],
            choice::accepted("", NAMED).estimate(&items),
        ));
    }
    rows.into_iter().flatten().collect()
}

pub fn paired_section(differences: &[Difference], names: [&str; 2]) -> Section {
    let row = |difference: &Difference| {
        let Difference { figure, estimate, .. } = difference;
        vec![
            difference.label(figure, names),
            estimate.probes.to_string(),
            estimate.templates.to_string(),
            estimate.to_string(),
        ]
    };
    let table = Some(Table::new(
        ["", "Probes", "Templates", "Value (95% interval)"],
        differences.iter().map(row),
    ));
    Section { table, ..Section::titled("Paired over the same probes, with controls apart") }
}
