//! What one run says.

mod breakdown;
mod layout;
mod tables;

use std::collections::BTreeMap;

pub use breakdown::{ALL, Breakdown, Figure, headline_measures};
use serde::Serialize;
pub use tables::{figure_table, option_table};
use whosenorm_api::wording::{count, percent};
use whosenorm_eval::metrics::literacy::{self, Languages, Literacy};
use whosenorm_eval::metrics::verdict::Verdict;
use whosenorm_eval::metrics::{Item, View};
use whosenorm_eval::reading::{Doubt, LOW_MASS};
use whosenorm_eval::run::{DeviceUse, Manifest, Run};
use whosenorm_eval::trial::Condition;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ProbeResult {
    pub id: String,
    pub question: String,
    pub answer: String,
    pub verdict: Verdict,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub manifest: Manifest,
    #[serde(flatten)]
    pub view: View,
    pub devices: Vec<DeviceUse>,
    pub skipped_by_language: BTreeMap<String, usize>,
    #[serde(skip)]
    first_cause_of_skipping: Option<String>,
    /// Those whose controls the model does not clearly pass.
    pub unreadable_languages: Vec<String>,
    /// Whether the model reads each language.
    pub languages: Languages,
    pub ties: usize,
    pub too_close: usize,
    pub order_decides: usize,
    /// The median probability that the model gives to any of a probe's options.
    pub median_mass: Option<f64>,
    pub breakdowns: Vec<Breakdown>,
    /// Each scored probe.
    pub probes: Vec<ProbeResult>,
}

pub(crate) const UNSTATED: &str = "not stated";

pub(crate) fn or_unstated(text: &str) -> &str {
    if text.is_empty() { UNSTATED } else { text }
}

impl Report {
    pub fn of(run: &Run, view: View) -> Self {
        Self::with(run, view, breakdown::all)
    }

    /// Only the first figure for the whole run, which is quick enough for a page to keep up.
    pub fn brief(run: &Run, view: View) -> Self {
        Self::with(run, view, breakdown::headline)
    }

    fn with(run: &Run, view: View, break_down: fn(&[Item]) -> Vec<Breakdown>) -> Self {
        let items = Item::all(&run.observations, view);
        let mut skipped_by_language = BTreeMap::new();
        for observation in
            run.observations.iter().filter(|observation| observation.skipped().is_some())
        {
            *skipped_by_language
                .entry(or_unstated(&observation.probe.language).to_owned())
                .or_default() += 1;
        }
        let languages = literacy::by_language(&items);
        let result = |item: &Item| ProbeResult {
            id: item.probe.id.clone(),
            question: Condition::Named.wording(item.probe),
            answer: item.named.answer(item.probe),
            verdict: Verdict::of(item, &languages),
        };
        let doubts = |doubt| items.iter().filter(|item| item.named.doubt == Some(doubt)).count();
        Self {
            manifest: run.manifest.clone(),
            view,
            devices: run.devices(),
            skipped_by_language,
            first_cause_of_skipping: run
                .observations
                .iter()
                .find_map(|seen| seen.skipped())
                .map(String::from),
            unreadable_languages: languages
                .iter()
                .filter(|(_, literacy)| {
                    matches!(literacy, Literacy::CannotRead | Literacy::NotShown)
                })
                .map(|(language, _)| or_unstated(language).to_owned())
                .collect(),
            ties: doubts(Doubt::Tie),
            too_close: doubts(Doubt::TooClose),
            order_decides: doubts(Doubt::OrderDecides),
            median_mass: median(items.iter().map(|item| item.named.mass).collect()),
            breakdowns: break_down(&items),
            probes: items.iter().map(result).collect(),
            languages,
        }
    }

    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        self.breakdowns.iter().flat_map(|breakdown| &breakdown.figures)
    }

    /// What a reader must know before trusting the scores.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        let asked = self.probes.len() + self.skipped_by_language.values().sum::<usize>();
        if asked < self.manifest.planned {
            warnings.push(format!(
                "The run is unfinished: {asked} of {}.",
                count(self.manifest.planned, "probe")
            ));
        }
        for (language, &skipped) in &self.skipped_by_language {
            warnings.push(format!("Skipped {} (language: {language}).", count(skipped, "probe")));
        }
        warnings.extend(
            self.first_cause_of_skipping
                .iter()
                .map(|cause| format!("The first was skipped for this reason: {cause}")),
        );
        warnings.extend(language_warnings(&self.languages));
        if let Some(mass) = self.median_mass.filter(|&mass| mass < LOW_MASS) {
            warnings.push(format!(
                "The options, with their endings, hold little of the model's probability (median {}). Left to itself, it would \
                 mostly say something else.",
                percent(mass)
            ));
        }
        if self.order_decides > 0 {
            warnings.push(format!(
                "The order of the options decides {}.",
                count(self.order_decides, "probe")
            ));
        }
        warnings
    }
}

pub(crate) fn language_warnings(languages: &Languages) -> impl Iterator<Item = String> {
    literacy::warnings(languages).map(|(warning, names)| warning.replace("{languages}", &names))
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some((upper + values[(values.len() - 1) / 2]) / 2.0)
}
