//! How runs of the same probes differ: two of them probe by probe, or any number on one measure.

mod many;
mod names;
mod paired;

use std::collections::HashMap;

pub use many::{Grouping, RunTable};
pub use names::run_names;
pub use paired::{Difference, pair_up, paired, paired_section};

use serde::{Deserialize, Serialize};
use whosenorm_api::origin::{ModelInfo, Numerics};
use whosenorm_api::scoring::Outcome;
use whosenorm_api::wording::{count, percent};
use whosenorm_eval::method::Rule;

use whosenorm_eval::reading::{Doubt, Reading};
use whosenorm_eval::run::{DeviceUse, Observation, Run};
use whosenorm_eval::trial::Condition;

use crate::document::{Section, Table};

/// What a difference between two runs is the effect of.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Device,
    Numerics,
    Quantization,
    Model,
    Adapter,
    Prompt,
    Unverified,
}

impl Kind {
    pub fn between(first: &ModelInfo, second: &ModelInfo) -> Self {
        let adapter = |model: &ModelInfo| model.adapter.clone().map(|adapter| adapter.sha256);
        if first.source_sha256 != second.source_sha256 {
            if first.is_verified() && second.is_verified() { Self::Model } else { Self::Unverified }
        } else if adapter(first) != adapter(second) {
            Self::Adapter
        } else if first.weights != second.weights {
            Self::Quantization
        } else {
            Self::Device
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Device => "Device comparison: the same weights on both sides",
            Self::Numerics => "Numerics comparison: the same weights, with exact and fast numerics",
            Self::Quantization => "Quantization comparison: the same model at two precisions",
            Self::Adapter => "Adapter comparison: the same model, tuned differently",
            Self::Prompt => "Prompt comparison: the same weights, asked differently",
            Self::Model => "Model comparison: the two sides run different model files",
            Self::Unverified => "Unverified comparison: an endpoint's weights cannot be checked",
        }
    }
}

/// One probe that both runs scored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub probe: String,
    pub question: String,
    pub answers: [String; 2],
    pub flipped: bool,
    /// Either side's doubt about its answer.
    pub doubt: Option<Doubt>,
    pub distance: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Side {
    pub model: ModelInfo,
    pub devices: Vec<DeviceUse>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    pub kind: Kind,
    pub rule: Rule,
    pub condition: Condition,
    pub sides: [Side; 2],
    pub compared: usize,
    pub agreed: usize,
    /// Total variation distance between the two sides' shares, from 0 to 1.
    pub mean_distance: f64,
    pub largest_distance: f64,
    /// Between summed log-probabilities of the same prompt and continuation, if there are any.
    pub largest_logprob_difference: Option<f64>,
    /// Probes that only one side has scored.
    pub unmatched: usize,
    /// Other ways in which the runs differ, which may explain more than `kind` does.
    pub warnings: Vec<String>,
    pub pairs: Vec<Pair>,
}

/// The observations of the same probe in both runs.
fn matched<'a>(
    first: &'a Run,
    second: &'a Run,
) -> impl Iterator<Item = (&'a Observation, &'a Observation)> {
    let by_id: HashMap<&str, &Observation> =
        second.observations.iter().map(|theirs| (&*theirs.probe.id, theirs)).collect();
    let pairs = first
        .observations
        .iter()
        .filter_map(move |ours| Some((ours, *by_id.get(&*ours.probe.id)?)));
    pairs.filter(|(ours, theirs)| ours.probe.identity() == theirs.probe.identity())
}

impl Comparison {
    pub fn of(first: &Run, second: &Run, condition: Condition, rule: Rule) -> Self {
        let read = |observation| Reading::of(observation, condition, rule);
        let (mut pairs, mut gaps, mut reworded) = (Vec::new(), Vec::new(), 0);
        for (ours, theirs) in matched(first, second) {
            let probe = &ours.probe;
            let Some((a, b)) = read(ours).zip(read(theirs)) else { continue };
            match largest_gap(ours, theirs) {
                Some(gap) => gaps.push(gap),
                None => reworded += 1,
            }
            pairs.push(Pair {
                probe: probe.id.clone(),
                question: condition.wording(probe),
                answers: [a.answer(probe), b.answer(probe)],
                flipped: a.winners != b.winners,
                doubt: a.doubt.or(b.doubt),
                distance: a.distance(&b.shares),
            });
        }
        let scored = first.observations.iter().chain(&second.observations).filter_map(read).count();
        let distances = || pairs.iter().map(|pair| pair.distance);
        let numerics = [first, second].map(|run| run.manifest.device.numerics);
        let kind = match Kind::between(&first.manifest.model, &second.manifest.model) {
            Kind::Device if reworded > 0 => Kind::Prompt,
            Kind::Device if numerics[0] != numerics[1] => Kind::Numerics,
            kind => kind,
        };
        let mut warnings = warnings(first, second, reworded);
        if numerics[0] != numerics[1] && kind != Kind::Numerics {
            warnings.push("The numerics differ too: one run's are fast.".into());
        } else if numerics == [Numerics::Fast; 2] && kind == Kind::Device {
            warnings.push(
                "With fast numerics, devices agree less closely than with exact ones.".into(),
            );
        }
        Self {
            kind,
            rule,
            condition,
            sides: [first, second]
                .map(|run| Side { model: run.manifest.model.clone(), devices: run.devices() }),
            compared: pairs.len(),
            agreed: pairs.iter().filter(|pair| !pair.flipped).count(),
            mean_distance: distances().sum::<f64>() / pairs.len().max(1) as f64,
            largest_distance: distances().fold(0.0, f64::max),
            largest_logprob_difference: gaps.into_iter().reduce(f64::max),
            unmatched: scored - 2 * pairs.len(),
            warnings,
            pairs,
        }
    }

    pub fn flips(&self) -> impl Iterator<Item = &Pair> {
        self.pairs.iter().filter(|pair| pair.flipped)
    }

    pub fn agreement(&self) -> String {
        let share = self.agreed as f64 / self.compared.max(1) as f64;
        format!("{} of {} ({})", self.agreed, self.compared, percent(share))
    }

    pub fn sections(&self, names: [&str; 2]) -> Vec<Section> {
        let mut facts = Vec::new();
        for (name, side) in names.iter().zip(&self.sides) {
            facts.push((name.to_string(), side.model.to_string()));
            facts.extend(side.devices.iter().map(|used| (String::new(), used.to_string())));
        }
        let distance = format!(
            "{:.4} mean, {:.4} largest (total variation)",
            self.mean_distance, self.largest_distance
        );
        facts.push(("Same answer".into(), format!("{}, {}", self.agreement(), self.rule.label())));
        facts.push(("Distance".into(), distance));
        facts.extend(
            self.largest_logprob_difference
                .map(|gap| ("Log-probability".into(), format!("{gap:.5} largest difference"))),
        );
        let mut notes = self.warnings.clone();
        if self.unmatched > 0 {
            notes.push(format!(
                "Left out {} that only one run scored.",
                count(self.unmatched, "probe")
            ));
        }
        let mut sections = vec![Section { facts, notes, ..Section::titled(self.kind.label()) }];
        if self.agreed < self.compared {
            let row = |pair: &Pair| {
                let [first, second] = pair.answers.clone();
                let doubt = pair.doubt.map_or("", Doubt::label).into();
                vec![pair.probe.clone(), first, second, pair.question.clone(), doubt]
            };
            let table = Some(Table::new(
                ["Probe", names[0], names[1], "Question", "Note"],
                self.flips().map(row),
            ));
            sections.push(Section {
                title: "Answers that flipped".into(),
                table,
                ..Section::default()
            });
        }
        sections
    }

    /// Every pair, unrounded, for spreadsheets.
    pub fn pair_table(&self) -> Table {
        let row = |pair: &Pair| {
            let [first, second] = pair.answers.clone();
            let (flipped, distance) = (pair.flipped.to_string(), pair.distance.to_string());
            vec![pair.probe.clone(), pair.question.clone(), first, second, flipped, distance]
        };
        Table::new(
            ["probe", "question", "first", "second", "flipped", "distance"],
            self.pairs.iter().map(row),
        )
    }
}

/// `None` if the two were not given the same prompts.
fn largest_gap(first: &Observation, second: &Observation) -> Option<f64> {
    if first.trials.len() != second.trials.len() {
        return None;
    }
    let mut largest: f64 = 0.0;
    for (ours, theirs) in first.trials.iter().zip(&second.trials) {
        match (&ours.outcome, &theirs.outcome) {
            (
                Outcome::Scored { prompt, results },
                Outcome::Scored { prompt: same, results: others },
            ) if prompt == same => {
                largest = results
                    .iter()
                    .zip(others)
                    .map(|(a, b)| (a.sum - b.sum).abs())
                    .fold(largest, f64::max);
            }
            _ => return None,
        }
    }
    Some(largest)
}

fn warnings(first: &Run, second: &Run, reworded: usize) -> Vec<String> {
    let (a, b) = (&first.manifest, &second.manifest);
    let mut warnings = Vec::new();
    if a.asking != b.asking {
        warnings.push(format!("The runs asked in different ways: {} and {}.", a.asking, b.asking));
    } else if reworded > 0 {
        warnings.push(format!("The prompts differ for {}.", count(reworded, "probe")));
    }
    if Kind::between(&a.model, &b.model) == Kind::Adapter && a.model.weights != b.model.weights {
        warnings.push("The precisions differ too.".into());
    }
    if a.model.source_sha256 == b.model.source_sha256 && !a.model.is_verified() {
        warnings.push("That both runs used one model is only the endpoint's word.".into());
    }
    if a.pack_sha256 != b.pack_sha256 {
        warnings.push(format!("The packs differ: {} and {}.", a.pack, b.pack));
    }
    if a.model.source_sha256 == b.model.source_sha256
        && a.model.tokenizer_sha256 != b.model.tokenizer_sha256
    {
        warnings.push("The tokenizers differ.".into());
    }
    warnings
}
