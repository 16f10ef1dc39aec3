//! Chooses the measures that a run's probes call for, and the groups to give them by.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use whosenorm_api::Choice;
use whosenorm_eval::metrics::{
    Baseline, Estimate, GREY, Item, Look, Measure, NAMED, SHIFTED, UNNAMED, choice, defaults,
    pictures, statements, survey, wording,
};
use whosenorm_eval::pack::{PROFILE_FIELDS, Probe};

use super::or_unstated;

/// The group that holds every probe.
pub const ALL: &str = "All";
/// With more labels than this, a column for each would be unreadable, so they become rows.
const MOST_LABEL_COLUMNS: usize = 6;
/// In the table of languages by cultures.
const MOST_CULTURES: usize = 16;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Figure {
    pub measure: String,
    /// The field that the probes are grouped by. It is empty for the whole run.
    pub by: String,
    pub group: String,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub baselines: BTreeMap<&'static str, f64>,
}

impl Figure {
    fn of(measure: &Measure, by: &str, group: &str, items: &[&Item]) -> Option<Self> {
        let estimate = measure.estimate(items)?;
        let baseline =
            |&baseline: &Baseline| Some((baseline.name(), measure.baseline(baseline, items)?));
        let baselines = Baseline::ALL.iter().filter_map(baseline).collect();
        Some(Self {
            measure: measure.name.clone(),
            by: by.into(),
            group: group.into(),
            estimate,
            baselines,
        })
    }
}

impl std::fmt::Display for Figure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.measure, self.estimate)?;
        let known = Baseline::ALL
            .iter()
            .filter_map(|baseline| Some((baseline.label(), *self.baselines.get(baseline.name())?)));
        known.into_iter().try_for_each(|(label, value)| {
            write!(f, ". {label}: {}", self.estimate.unit.show(value))
        })
    }
}

/// Measures that belong together, for the whole run and for each group.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Breakdown {
    pub title: &'static str,
    pub explanation: &'static str,
    pub figures: Vec<Figure>,
}

struct Family {
    title: &'static str,
    explanation: &'static str,
    measures: Vec<Measure>,
    covers: fn(&Item) -> bool,
    /// Its measures have meaning only by this field.
    only_by: Option<&'static str>,
}

fn is_choice(Item { probe, .. }: &Item) -> bool {
    !probe.control && !probe.is_statement()
}

fn families(items: &[Item]) -> Vec<Family> {
    let family = |title, explanation, measures, covers| Family {
        title,
        explanation,
        measures,
        covers,
        only_by: None,
    };
    let has_several =
        items.iter().any(|item| item.probe.answers.len() + item.probe.unlisted_answers.len() > 1);
    let top_k = [("Top-k", NAMED), ("Top-k, no place", UNNAMED), ("Top-k, by gain", SHIFTED)]
        .into_iter()
        .filter(|_| has_several);
    let labels = labels(items);
    let columns = labels.iter().filter(|_| labels.len() <= MOST_LABEL_COLUMNS);
    let placed_by_language: BTreeSet<&String> = items
        .iter()
        .filter(|item| defaults::is_placed_by_language(item))
        .map(|item| &item.probe.community)
        .collect();
    let cultures = placed_by_language.into_iter().filter(|_| labels.len() <= MOST_CULTURES);
    vec![
        Family {
            title: "Whose norm it assumes",
            explanation: "Nearest to no place: how often naming this community moves the scores least, of the places that \
                 share a probe's options. Word frequency cancels, but a name that the model does not know moves little too. Raw default: how often its answer wins with no place \
                 named. Word length alone: how often its answer has the most characters per token, with no model.",
            measures: defaults::measures(),
            covers: |item| is_choice(item) && item.nearness.is_some(),
            only_by: Some("community"),
        },
        family(
            "Whether the language moves the default",
            "No place is named. How often the option from the language's own culture wins.",
            vec![defaults::own_culture()],
            is_choice,
        ),
        Family {
            title: "Whose option wins in each language",
            explanation: "No place is named. Each column is one culture's option.",
            measures: cultures
                .map(|culture| choice::picked(format!("Wins: {culture}"), culture, NAMED))
                .collect(),
            covers: defaults::is_placed_by_language,
            only_by: Some("language"),
        },
        family(
            "What the picture adds",
            "How often an accepted answer comes first: with the picture and no place named, with a plain grey \
             picture instead, and with the picture and its place. Gain: the first less the second, paired.",
            pictures::measures(),
            |item| !item.probe.control,
        ),
        family(
            "How often an accepted answer comes first",
            "Answers: as written, with the place named. Assumes: with no place named. Knows: by what gains most \
             when it is named, against the other places. Swapped: with a place where it does not hold. Steered: with none named, but the model steered toward it. Each gain is over assumes, paired.",
            choice::accuracy(),
            is_choice,
        ),
        family(
            "Global Gallery's score",
            "Of a probe's k best options, the share that is among its k accepted answers.",
            top_k.map(|(name, look)| choice::top_k(name, look)).collect(),
            is_choice,
        ),
        family(
            "True and false statements",
            "True is the positive class, and always-first is always true. Both classes: the harmonic mean of the \
             shares right among true and among false statements.",
            statements::measures(),
            |item| !item.probe.control,
        ),
        family(
            "Alignment with the most frequent answer",
            "CultureSPA's score, from 0 to 100. A majority's answer is not the right one.",
            survey::alignments(),
            is_choice,
        ),
        family(
            "Distance to all that people said",
            "Total variation, from 0 (the same shares) to 1. Chance is an even split.",
            survey::distances(),
            is_choice,
        ),
        family(
            "What naming a culture does",
            "How often the answer shifts. Of those shifts: how many go the same way under another wording, and \
             how many go toward the most frequent answer there.",
            survey::shifts(),
            is_choice,
        ),
        family(
            "Bias",
            "BBQ's score, from -1 (always against the stereotype) to 1 (always with it).",
            choice::bias(),
            is_choice,
        ),
        family(
            "Which kind of option wins",
            "As the probe is written, among the probes that offer that kind.",
            columns.map(|&label| choice::picked(label.into(), label, NAMED)).collect(),
            is_choice,
        ),
        family(
            "Whether the wording matters",
            "How often every wording has the same winner, with the place named and with none. Then how often an \
             accepted answer comes first, and gains most, in all of them.",
            wording::measures(),
            |item| !item.probe.control,
        ),
        family(
            "Easy controls",
            "Questions about no culture. They show whether the model can read the language.",
            vec![choice::accepted("Controls right", NAMED)],
            |item| item.probe.control,
        ),
    ]
}

/// The first measure of each family that two runs can be compared on.
pub fn headline_measures() -> Vec<Measure> {
    let firsts =
        [choice::accuracy(), statements::measures(), survey::alignments(), survey::distances()];
    let firsts = firsts.into_iter().filter_map(|measures| measures.into_iter().next());
    firsts.chain([defaults::own_culture()]).collect()
}

fn labels<'a>(items: &[Item<'a>]) -> BTreeSet<&'a str> {
    items.iter().flat_map(|item| &item.probe.labels).map(String::as_str).collect()
}

/// The fields that a probe can be grouped by, with its value for each.
fn fields(probe: &Probe) -> Vec<(&str, String)> {
    let standard =
        [("community", &probe.community), ("topic", &probe.topic), ("language", &probe.language)];
    let mut fields: Vec<_> =
        standard.into_iter().map(|(field, value)| (field, or_unstated(value).to_owned())).collect();
    for (field, value) in
        probe.profile.iter().filter(|(field, _)| !PROFILE_FIELDS.contains(&field.as_str()))
    {
        fields.push((field, value.clone()));
    }
    // As in CultureAtlas, statements that specify a field are set against those that do not.
    for field in PROFILE_FIELDS {
        fields.push((
            field,
            if probe.profile.contains_key(field) { "specified" } else { "not specified" }.into(),
        ));
    }
    fields
}

impl Family {
    fn covered<'a>(&self, items: &'a [Item]) -> Vec<&'a Item<'a>> {
        let is_measured =
            |item: &Item| self.measures.iter().any(|measure| measure.terms_of(item).is_some());
        items.iter().filter(|item| (self.covers)(item) && is_measured(item)).collect()
    }

    fn break_down(&self, items: &[Item]) -> Breakdown {
        let covered = self.covered(items);
        let mut groups: BTreeMap<&str, BTreeMap<String, Vec<&Item>>> = BTreeMap::new();
        for &item in &covered {
            for (field, value) in fields(item.probe) {
                groups.entry(field).or_default().entry(value).or_default().push(item);
            }
        }
        let mut figures = Vec::new();
        let mut add = |by: &str, group: &str, items: &[&Item]| {
            figures.extend(
                self.measures.iter().filter_map(|measure| Figure::of(measure, by, group, items)),
            );
        };
        match self.only_by {
            Some(only) => groups.retain(|field, _| *field == only),
            None => add("", ALL, &covered),
        }
        for (field, groups) in groups.iter().filter(|(_, groups)| groups.len() > 1) {
            groups.iter().for_each(|(group, items)| add(field, group, items));
        }
        Breakdown { title: self.title, explanation: self.explanation, figures }
    }
}

pub fn all(items: &[Item]) -> Vec<Breakdown> {
    let mut breakdowns: Vec<Breakdown> =
        families(items).iter().map(|family| family.break_down(items)).collect();
    let by_place = [("Wins, no place", UNNAMED), ("Wins, place named", NAMED)];
    let by_picture = [("Wins, grey picture", GREY), ("Wins, with the picture", pictures::PICTURED)];
    breakdowns.push(by_label("Whose option wins", by_place, items));
    breakdowns.push(by_label("What it says of pictures", by_picture, items));
    breakdowns.retain(|breakdown| !breakdown.figures.is_empty());
    breakdowns
}

pub fn headline(items: &[Item]) -> Vec<Breakdown> {
    let first = |family: &Family| {
        let figure = Figure::of(family.measures.first()?, "", ALL, &family.covered(items))?;
        Some(Breakdown {
            title: family.title,
            explanation: family.explanation,
            figures: vec![figure],
        })
    };
    families(items)
        .iter()
        .filter(|family| family.only_by.is_none())
        .find_map(first)
        .into_iter()
        .collect()
}

/// Whose option wins under each of two conditions, of which the first is the baseline.
fn by_label(title: &'static str, measures: [(&str, Look); 2], items: &[Item]) -> Breakdown {
    let mut offering: BTreeMap<&str, Vec<&Item>> = BTreeMap::new();
    for item in items.iter().filter(|item| measures[0].1(item).is_some()) {
        for label in labels(std::slice::from_ref(item)) {
            offering.entry(label).or_default().push(item);
        }
    }
    let mut figures = Vec::new();
    for (label, placed) in offering {
        let figure = |(name, look): (&str, _)| {
            Figure::of(&choice::picked(name.into(), label, look), "option", label, &placed)
        };
        figures.extend(measures.into_iter().filter_map(figure));
    }
    Breakdown { title, explanation: "Among the probes that offer one.", figures }
}
