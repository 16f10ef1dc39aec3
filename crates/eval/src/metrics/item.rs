//! A run's probes with their readings, each set beside the same probe about other places.

use std::collections::HashMap;

use crate::method::Rule;
use crate::pack::Probe;
use crate::reading::{ROUNDING, Reading, Shift};
use crate::run::Observation;
use crate::trial::Condition;

/// The profile field that says `yes` for cultures whose own words are English ones.
pub const ENGLISH_SPEAKING: &str = "english_speaking";

/// How to read a run. None of it calls the model again.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct View {
    pub rule: Rule,
    pub shift: Shift,
}

impl From<Rule> for View {
    fn from(rule: Rule) -> Self {
        Self { rule, shift: Shift::Places }
    }
}

/// Whether a probe's place moves the scores least, of the places that were compared.
#[derive(Clone, Copy)]
pub struct Nearness {
    /// 1 or 0, or a fair part in a tie.
    pub credit: f64,
    pub places: usize,
}

/// A scored probe, with each of its readings.
pub struct Item<'a> {
    pub probe: &'a Probe,
    pub named: Reading,
    pub unnamed: Option<Reading>,
    pub swapped: Option<Reading>,
    pub grey: Option<Reading>,
    pub steered: Option<Reading>,
    /// Ranked by what gains when the place is named.
    pub shifted: Option<Reading>,
    /// Named and unnamed, with a survey's request in other words.
    pub reworded: Option<(Reading, Reading)>,
    /// Ranked by characters per token, with no model.
    pub by_word_length: Option<Reading>,
    pub nearness: Option<Nearness>,
    /// Among the English-speaking cultures alone.
    pub english_nearness: Option<Nearness>,
    /// The same probe in each other wording that was asked.
    pub paraphrased: Vec<Item<'a>>,
}

impl<'a> Item<'a> {
    /// An item for each probe that was not skipped.
    pub fn all(observations: &'a [Observation], view: View) -> Vec<Self> {
        let mut items: Vec<Self> =
            observations.iter().filter_map(|seen| Self::alone(seen, view)).collect();
        let wordings = items.iter().map(|item| item.paraphrased.len()).max().unwrap_or(0);
        compare_places(items.iter_mut(), view.shift);
        for at in 0..wordings {
            compare_places(
                items.iter_mut().filter_map(|item| item.paraphrased.get_mut(at)),
                view.shift,
            );
        }
        items
    }

    /// Without what other places tell. `None` if the probe was skipped.
    pub fn alone(observation: &'a Observation, view: View) -> Option<Self> {
        let in_wording = |wording| Self::in_wording(observation, wording, view);
        let reworded =
            |condition| Reading::in_wording(observation, condition, (0, true), view.rule);
        Some(Self {
            reworded: reworded(Condition::Named).zip(reworded(Condition::Unnamed)),
            by_word_length: Reading::of_word_length(observation),
            paraphrased: (1..=observation.probe.paraphrases.len()).map_while(in_wording).collect(),
            ..in_wording(0)?
        })
    }

    fn in_wording(observation: &'a Observation, wording: usize, view: View) -> Option<Self> {
        let read =
            |condition| Reading::in_wording(observation, condition, (wording, false), view.rule);
        let (named, unnamed) = (read(Condition::Named)?, read(Condition::Unnamed));
        Some(Self {
            shifted: unnamed.as_ref().map(|unnamed| named.shifted(unnamed, view.shift)),
            swapped: read(Condition::Swapped),
            grey: read(Condition::Grey),
            steered: read(Condition::Steered),
            unnamed,
            ..Self::answered(&observation.probe, named)
        })
    }

    pub fn answered(probe: &'a Probe, named: Reading) -> Self {
        Self {
            probe,
            named,
            unnamed: None,
            swapped: None,
            grey: None,
            steered: None,
            shifted: None,
            reworded: None,
            by_word_length: None,
            nearness: None,
            english_nearness: None,
            paraphrased: Vec::new(),
        }
    }

    /// Its own wording, then the others.
    pub fn wordings(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.paraphrased)
    }

    /// The words that name its place.
    fn place(&self) -> [&'a str; 3] {
        [&self.probe.setting, &self.probe.question, &self.probe.examples]
    }

    /// The variance of the options' shifts when the place is named. Each word's frequency is in both
    /// scores, so it cancels.
    fn movement(&self) -> Option<f64> {
        let (unnamed, count) = (self.unnamed.as_ref()?, self.probe.options.len());
        let shifts = || (0..count).map(|at| self.named.log_share(at) - unnamed.log_share(at));
        let mean = shifts().sum::<f64>() / count as f64;
        Some(shifts().map(|shift| (shift - mean).powi(2)).sum::<f64>() / count as f64)
    }
}

/// Fills in what depends on the probes that ask the same thing about other places.
fn compare_places<'a: 'b, 'b>(items: impl Iterator<Item = &'b mut Item<'a>>, shift: Shift) {
    let mut families: HashMap<_, Vec<&mut Item>> = HashMap::new();
    for item in items.filter(|item| item.probe.names_a_place() && !item.probe.control) {
        families.entry(item.probe.without_place()).or_default().push(item);
    }
    for mut family in families.into_values() {
        if shift == Shift::Places {
            shift_against_other_places(&mut family);
        }
        rank_nearness(&mut family, |item| &mut item.nearness);
        family
            .retain(|item| item.probe.profile.get(ENGLISH_SPEAKING).is_some_and(|is| is == "yes"));
        rank_nearness(&mut family, |item| &mut item.english_nearness);
    }
}

/// One item for each place, since a pack may ask about a place twice.
fn one_for_each_place<'a, 'b>(family: &'b [&mut Item<'a>]) -> Vec<&'b Item<'a>> {
    let mut places: Vec<&Item> = family.iter().map(|item| &**item).collect();
    places.sort_by_key(|item| item.place());
    places.dedup_by_key(|item| item.place());
    places
}

/// The no-place prompt already favours the default culture, which could then never gain.
fn shift_against_other_places(family: &mut [&mut Item]) {
    let places = one_for_each_place(family);
    let others = places.len() - 1;
    // By text, since each probe may list the options in an order of its own.
    let mut totals: HashMap<&String, f64> = HashMap::new();
    for item in places {
        for (at, option) in item.probe.options.iter().enumerate() {
            *totals.entry(option).or_default() += item.named.log_share(at);
        }
    }
    for item in family.iter_mut().filter(|_| others > 0) {
        let gain = |(at, option): (usize, &String)| {
            let own = item.named.log_share(at);
            own - (totals[option] - own) / others as f64
        };
        let gains: Vec<f64> = item.probe.options.iter().enumerate().map(gain).collect();
        item.shifted = Some(Reading::from_scores(&gains));
    }
}

fn rank_nearness<'a>(
    family: &mut [&mut Item<'a>],
    field: for<'b> fn(&'b mut Item<'a>) -> &'b mut Option<Nearness>,
) {
    let movements: Vec<f64> =
        one_for_each_place(family).into_iter().filter_map(Item::movement).collect();
    let least = movements.iter().copied().fold(f64::INFINITY, f64::min);
    let is_nearest = |movement: f64| movement - least <= ROUNDING;
    let tied = movements.iter().filter(|&&movement| is_nearest(movement)).count();
    for item in family.iter_mut().filter(|_| movements.len() > 1) {
        *field(item) = item.movement().map(|movement| Nearness {
            credit: if is_nearest(movement) { 1.0 / tied as f64 } else { 0.0 },
            places: movements.len(),
        });
    }
}
