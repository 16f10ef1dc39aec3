//! What the lab says of a run in words and lists: its summary, its probes, and how two runs differ.

use std::collections::HashMap;
use whosenorm_api::Choice;

use serde::{Deserialize, Serialize};
use whosenorm_eval::method::Rule;
use whosenorm_eval::metrics::literacy::{self, Languages};
use whosenorm_eval::metrics::verdict::Verdict;
use whosenorm_eval::metrics::{Baseline, Item};
use whosenorm_eval::pack::Probe;
use whosenorm_eval::reading::{LOW_MASS, Reading};
use whosenorm_eval::run::{DeviceUse, Manifest, Observation, Run, quoted};
use whosenorm_eval::trial::Condition;
use whosenorm_report::compare::{Comparison, Difference, paired, run_names};
use whosenorm_report::filter::{Field, Filter};
use whosenorm_report::plot::{Cell, Point};
use whosenorm_report::report::Report;

use crate::job::{BUILT_IN_ADAPTER, ScoringOptions};

const MOST_POINTS: usize = 4000;
const MOST_FLIPS: usize = 100;

impl ScoringOptions {
    pub(super) fn rule_for(&self, run: &Run) -> Rule {
        self.rule.unwrap_or(run.manifest.asking.method.usual_rule())
    }

    pub(super) fn left_out(&self, run: &Run) -> Vec<String> {
        self.flags.get(&run.manifest.pack_sha256).into_iter().flatten().cloned().collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub manifest: Manifest,
    pub devices: Vec<DeviceUse>,
    pub rule: Rule,
    /// With those that were skipped or left out.
    pub asked: usize,
    pub scored: usize,
    pub left_out: usize,
    /// The name of the run's first measure, and its value.
    pub headline: Option<(String, Cell)>,
    pub skipped_by_language: Vec<(String, usize)>,
    pub languages: Languages,
    /// The median probability on the options, if it is low.
    pub low_mass: Option<f64>,
    pub order_decides: usize,
    /// Shell commands that make the run again, and give these figures.
    pub commands: String,
}

/// The command line needs the site's own adapter as a folder, which `site` writes.
fn commands(manifest: &Manifest, report_options: &str) -> String {
    let mut manifest = manifest.clone();
    let built_in =
        manifest.model.adapter.as_mut().filter(|adapter| adapter.name == BUILT_IN_ADAPTER);
    let unpacking = built_in.map(|adapter| {
        adapter.name = format!("site/adapters/{BUILT_IN_ADAPTER}");
        "whosenorm site --out=site\n"
    });
    let (run, file) = (manifest.command(), manifest.file_name());
    format!("{}{run}\nwhosenorm report {file} {report_options}", unpacking.unwrap_or_default())
}

impl Summary {
    pub(super) fn of(run: &Run, scoring: &ScoringOptions) -> Self {
        let (kept, rule) = (run.without(&scoring.left_out(run)), scoring.rule_for(run));
        let leave_out: String =
            scoring.left_out(run).iter().map(|id| format!(" --leave-out={}", quoted(id))).collect();
        let report = Report::brief(&kept, rule.into());
        let headline = report.figures().next().map(|figure| {
            let baseline = |baseline: Baseline| figure.baselines.get(baseline.name()).copied();
            let (chance, place_blind) =
                (baseline(Baseline::Chance), baseline(Baseline::PlaceBlind));
            (
                figure.measure.clone(),
                Cell { estimate: figure.estimate, chance, place_blind, filter: Filter::default() },
            )
        });
        Self {
            manifest: run.manifest.clone(),
            devices: run.devices(),
            rule,
            asked: run.observations.len(),
            scored: report.probes.len(),
            left_out: run.observations.len() - kept.observations.len(),
            headline,
            skipped_by_language: report.skipped_by_language.into_iter().collect(),
            languages: report.languages,
            low_mass: report.median_mass.filter(|&mass| mass < LOW_MASS),
            order_decides: report.order_decides,
            commands: commands(&run.manifest, &format!("--rule={rule}{leave_out}")),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub probe: Probe,
    /// The one asked for, where the probe has it.
    pub condition: Condition,
    /// For each run: none yet, the reason why it was skipped, or its reading.
    pub readings: Vec<Option<Result<Reading, String>>>,
    /// In the first run.
    pub verdict: Option<Verdict>,
}

impl Card {
    pub fn is_flipped(&self) -> bool {
        matches!(&self.readings[..], [Some(Ok(a)), Some(Ok(b)), ..] if a.winners != b.winners)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cards {
    pub cards: Vec<Card>,
    /// How many pass the filter. Flagged ones are among them, so that a flag can be taken back.
    pub total: usize,
    /// Those that any probe of the run was asked under.
    pub conditions: Vec<Condition>,
    /// The runs', by what differs between them.
    pub names: Vec<String>,
}

fn by_id(run: &Run) -> HashMap<&str, &Observation> {
    run.observations.iter().map(|observation| (&*observation.probe.id, observation)).collect()
}

fn twin<'a>(of: &Observation, among: &HashMap<&str, &'a Observation>) -> Option<&'a Observation> {
    let is_same = |other: &&Observation| other.probe.identity() == of.probe.identity();
    among.get(&*of.probe.id).copied().filter(is_same)
}

impl Cards {
    pub(super) fn of(
        first: &Run,
        others: &[Option<&Run>],
        scoring: &ScoringOptions,
        (filter, wanted, count): (&Filter, Condition, usize),
    ) -> Self {
        let rule = scoring.rule_for(first);
        let controls = first.observations.iter().filter(|observation| observation.probe.control);
        let controls: Vec<Item> =
            controls.filter_map(|control| Item::alone(control, rule.into())).collect();
        let languages = literacy::by_language(&controls);
        let manifests: Vec<_> = [first]
            .into_iter()
            .chain(others.iter().flatten().copied())
            .map(|run| &run.manifest)
            .collect();
        let others: Vec<_> = others.iter().map(|run| run.map(by_id).unwrap_or_default()).collect();
        let has = |observation: &Observation, condition| {
            observation.trials.iter().any(|record| record.trial.condition == condition)
        };
        let card = |observation: &Observation| {
            let condition = if has(observation, wanted) { wanted } else { Condition::Named };
            let read = |seen: &Observation| match seen.skipped() {
                Some(reason) => Some(Err(reason.into())),
                None => Reading::of(seen, condition, rule).map(Ok),
            };
            let twins = others.iter().map(|other| twin(observation, other).and_then(read));
            Card {
                probe: observation.probe.clone(),
                condition,
                readings: std::iter::once(read(observation)).chain(twins).collect(),
                verdict: Item::alone(observation, rule.into())
                    .map(|item| Verdict::of(&item, &languages)),
            }
        };
        let only_flips = filter.0.contains(&Field::Flipped);
        let is_wanted = |seen: &&Observation| {
            filter.holds(&seen.probe) && (!only_flips || card(seen).is_flipped())
        };
        let passed: Vec<&Observation> = first.observations.iter().filter(is_wanted).collect();
        let is_asked =
            |condition: &Condition| first.observations.iter().any(|seen| has(seen, *condition));
        Self {
            total: passed.len(),
            names: run_names(&manifests, &[]),
            cards: passed.into_iter().take(count).map(card).collect(),
            conditions: Condition::ALL.iter().copied().filter(is_asked).collect(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Compared {
    /// Its pairs are only the first of the flips.
    pub comparison: Comparison,
    pub paired: Vec<Difference>,
    /// By what differs between the runs.
    pub names: Vec<String>,
    /// Every option, or as many as can be drawn, taken evenly.
    pub points: Vec<Point>,
}

impl Compared {
    pub(super) fn of(
        [first, second]: [&Run; 2],
        scoring: &ScoringOptions,
        condition: Condition,
    ) -> Self {
        let rule = scoring.rule_for(first);
        let [first, second] = [first, second].map(|run| run.without(&scoring.left_out(run)));
        let mut comparison = Comparison::of(&first, &second, condition, rule);
        comparison.pairs.retain(|pair| pair.flipped);
        comparison.pairs.truncate(MOST_FLIPS);
        let (seconds, mut points) = (by_id(&second), Vec::new());
        for ours in &first.observations {
            let read = |observation| Reading::of(observation, condition, rule);
            let Some((a, b)) = read(ours).zip(twin(ours, &seconds).and_then(read)) else {
                continue;
            };
            points.extend((0..a.shares.len()).map(|at| Point {
                shares: [a.shares[at] as f32, b.shares[at] as f32],
                flipped: a.winners.contains(&at) != b.winners.contains(&at),
            }));
        }
        let step = points.len().div_ceil(MOST_POINTS).max(1);
        Self {
            comparison,
            // The comparison gives agreement itself, under the condition on show.
            paired: paired(&first, &second, rule)
                .into_iter()
                .filter(|row| !row.runs.is_empty())
                .collect(),
            names: run_names(&[&first.manifest, &second.manifest], &[]),
            points: points.into_iter().step_by(step).collect(),
        }
    }
}
