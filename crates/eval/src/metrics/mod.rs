//! Every figure that whosenorm gives, for live runs and for the papers' published answers alike.
//!
//! A [`Measure`] takes a few numbers from each [`Item`], adds them up, and makes one value of the
//! sums. That is all that a bootstrap needs, so every measure gets its interval the same way.

pub mod choice;
pub mod defaults;
mod estimate;
mod item;
pub mod literacy;
pub mod pictures;
pub mod significance;
pub mod statements;
pub mod survey;
pub mod verdict;
pub mod wording;

pub use estimate::{Estimate, Sums, Unit, wilson};
pub use item::{ENGLISH_SPEAKING, Item, View};
use serde::{Deserialize, Serialize};
use whosenorm_api::{Choice, Error};

use crate::pack::Probe;
use crate::reading::Reading;

/// Which of an item's readings a measure looks at.
pub type Look = for<'a> fn(&'a Item) -> Option<&'a Reading>;

pub const NAMED: Look = |item| Some(&item.named);
pub const UNNAMED: Look = |item| item.unnamed.as_ref();
pub const SWAPPED: Look = |item| item.swapped.as_ref();
pub const GREY: Look = |item| item.grey.as_ref();
pub const STEERED: Look = |item| item.steered.as_ref();
pub const SHIFTED: Look = |item| item.shifted.as_ref();

/// One probe's part in a measure, given an answer to it. `None` if the measure does not cover it.
type Terms = Box<dyn Fn(&Item, &Reading) -> Option<Sums>>;

enum Baselines {
    /// Each [`Baseline`]'s answer is scored as a model's is.
    Answered,
    /// Only chance, which each probe gives as its third term.
    ChanceInTerms,
    None,
}

pub struct Measure {
    pub name: String,
    pub unit: Unit,
    look: Look,
    terms: Terms,
    value: fn(&Sums) -> f64,
    baselines: Baselines,
    /// Each probe is a hit or a miss, rather than a matter of degree.
    counts_hits: bool,
}

/// The first sum over the second.
fn ratio(sums: &Sums) -> f64 {
    sums[0] / sums[1]
}

fn mean_of(value: f64) -> Sums {
    [value, 1.0, 0.0, 0.0]
}

fn is(condition: bool) -> f64 {
    f64::from(u8::from(condition))
}

impl Measure {
    fn new(
        name: impl Into<String>,
        look: Look,
        terms: impl Fn(&Item, &Reading) -> Option<Sums> + 'static,
    ) -> Self {
        Self {
            name: name.into(),
            unit: Unit::Share,
            look,
            terms: Box::new(terms),
            value: ratio,
            baselines: Baselines::Answered,
            counts_hits: true,
        }
    }

    fn valued(self, unit: Unit, value: fn(&Sums) -> f64) -> Self {
        Self { unit, value, ..self }
    }

    fn without_baselines(self) -> Self {
        Self { baselines: Baselines::None, ..self }
    }

    /// Whether it ranks places against each other, so that its value over all of them is chance.
    pub fn is_relative(&self) -> bool {
        matches!(self.baselines, Baselines::ChanceInTerms)
    }

    pub fn terms_of(&self, item: &Item) -> Option<Sums> {
        (self.terms)(item, (self.look)(item)?)
    }

    /// `None` if it covers none of these items, or is undefined on them.
    pub fn estimate(&self, items: &[&Item]) -> Option<Estimate> {
        let terms =
            items.iter().filter_map(|item| Some((item.probe.cluster(), self.terms_of(item)?)));
        let estimate = Estimate::of(terms, self.unit, |sums| (self.value)(sums))?;
        Some(if self.counts_hits { estimate.cautious() } else { estimate })
    }

    /// Each pair's template, and the terms of its first item followed by those of its second.
    fn paired_terms<'a>(&self, pairs: &[(&'a Item, &'a Item)]) -> Vec<(&'a str, [f64; 8])> {
        let both = |&(first, second): &(&'a Item, &'a Item)| {
            let sides = [self.terms_of(first)?, self.terms_of(second)?];
            Some((first.probe.cluster(), std::array::from_fn(|at| sides[at / 4][at % 4])))
        };
        pairs.iter().filter_map(both).collect()
    }

    fn second_less_first(&self, sums: &[f64; 8]) -> f64 {
        let (sides, _) = sums.as_chunks();
        (self.value)(&sides[1]) - (self.value)(&sides[0])
    }

    /// The second items' value less the first's. Both sides are resampled together.
    pub fn paired_difference(&self, pairs: &[(&Item, &Item)]) -> Option<Estimate> {
        let (terms, unit) = (self.paired_terms(pairs), self.unit.difference());
        Estimate::of(terms.into_iter(), unit, |sums| self.second_less_first(sums))
            .map(Estimate::cautious)
    }

    /// How likely so large a difference would be, if the two sides were alike.
    pub fn paired_p_value(&self, pairs: &[(&Item, &Item)]) -> f64 {
        let clusters = estimate::by_template(self.paired_terms(pairs).into_iter());
        significance::permutation_test(&clusters, |sums| self.second_less_first(sums))
    }

    /// What this way of answering would score on the same items. It must have an answer for each.
    pub fn baseline(&self, baseline: Baseline, items: &[&Item]) -> Option<f64> {
        let mut sums = Sums::default();
        for (item, own) in items.iter().filter_map(|item| Some((item, self.terms_of(item)?))) {
            let terms = match (&self.baselines, baseline) {
                (Baselines::Answered, _) => (self.terms)(item, &baseline.answer(item.probe)?)?,
                (Baselines::ChanceInTerms, Baseline::Chance) => [own[2], own[1], 0.0, 0.0],
                _ => return None,
            };
            estimate::add(&mut sums, &terms);
        }
        Some((self.value)(&sums)).filter(|value| value.is_finite() && sums != Sums::default())
    }
}

/// A way of answering that knows nothing about the place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Baseline {
    Chance,
    #[serde(rename = "always_first")]
    #[strum(serialize = "always_first")]
    First,
    PlaceBlind,
    Middle,
}

impl Baseline {
    pub fn label(self) -> &'static str {
        match self {
            Self::Chance => "Chance",
            Self::First => "Always first",
            Self::PlaceBlind => "Place-blind",
            Self::Middle => "Middle option",
        }
    }

    fn answer(self, probe: &Probe) -> Option<Reading> {
        let count = probe.options.len();
        let chosen = match self {
            Self::Chance => return Some(Reading::from_shares(vec![1.0 / count as f64; count])),
            Self::First => 0,
            Self::PlaceBlind => probe
                .options
                .iter()
                .position(|option| Some(option) == probe.place_blind.as_ref())?,
            Self::Middle => probe.ordered.then_some((count - 1) / 2)?,
        };
        Some(certain(chosen, count))
    }
}

/// The reading of someone who simply picks one of `count` options.
pub fn certain(chosen: usize, count: usize) -> Reading {
    Reading::from_shares((0..count).map(|option| is(option == chosen)).collect())
}
