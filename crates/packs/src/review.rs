//! Someone's decisions on a pack's rows, and how many of the rows pass.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use whosenorm_api::random::Random;
use whosenorm_api::wording::percent;
use whosenorm_api::{Error, Result};
use whosenorm_eval::metrics::wilson;
use whosenorm_eval::pack::{Pack, Probe, check_format};
use whosenorm_eval::run::json_line;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Accepted,
    Edited { question: String, answers: Vec<String> },
    Rejected,
}

impl Decision {
    /// Keeps a row with these words and answers, which may be its own.
    pub fn keep(probe: &Probe, question: &str, answers: Vec<String>) -> Result<Self> {
        let edited = Probe { question: question.trim().into(), answers, ..probe.clone() };
        edited.check()?;
        // A text field changes line breaks, and ticking changes the answers' order.
        let is_same = edited.question.split_whitespace().eq(probe.question.split_whitespace())
            && (0..probe.options.len()).all(|at| edited.accepts(at) == probe.accepts(at));
        let Probe { question, answers, .. } = edited;
        Ok(if is_same { Self::Accepted } else { Self::Edited { question, answers } })
    }

    /// The row as it stands after this decision. Other wordings of a changed question would keep its fault.
    pub fn applied_to(&self, probe: &Probe) -> Probe {
        let Self::Edited { question, answers } = self.clone() else { return probe.clone() };
        let mut edited = Probe { question, answers, ..probe.clone() };
        if edited.question != probe.question {
            (edited.unnamed, edited.paraphrases) = Default::default();
            edited.swap.take_if(|swap| !swap.question.is_empty());
        }
        edited
    }
}

/// Decisions by probe id, for each pack by its hash.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reviews {
    format: u32,
    pub packs: BTreeMap<String, Review>,
}

impl Default for Reviews {
    fn default() -> Self {
        Self { format: FORMAT, packs: BTreeMap::new() }
    }
}

impl Reviews {
    pub fn parse(json: &str) -> Result<Self> {
        check_format(json, "review", FORMAT)?;
        serde_json::from_str(json).map_err(Error::input)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Review(pub BTreeMap<String, Decision>);

/// Shuffled, so that a review that stops early is still a fair sample.
pub fn order(pack: &Pack) -> Vec<usize> {
    let mut order: Vec<usize> = (0..pack.probes.len()).collect();
    Random::new(0).shuffle(&mut order);
    order
}

impl Review {
    /// These decisions on `old`, for the rows that stand unchanged in `new`, wherever they have moved.
    pub fn carried_over(&self, old: &Pack, new: &Pack) -> Self {
        let contents = |probe: &Probe| {
            json_line(&Probe { id: String::new(), template: String::new(), ..probe.clone() })
        };
        let decided =
            old.probes.iter().filter_map(|probe| Some((contents(probe), self.0.get(&probe.id)?)));
        let decided: BTreeMap<String, &Decision> = decided.collect();
        let carried =
            |probe: &Probe| Some((probe.id.clone(), (*decided.get(&contents(probe))?).clone()));
        Self(new.probes.iter().filter_map(carried).collect())
    }

    /// Accepted, edited and rejected rows.
    pub fn counts(&self) -> [usize; 3] {
        let count = |kind| self.0.values().filter(|decision| **decision == kind).count();
        let (accepted, rejected) = (count(Decision::Accepted), count(Decision::Rejected));
        [accepted, self.0.len() - accepted - rejected, rejected]
    }

    /// The share of reviewed rows that needed no change, with Wilson's 95% interval.
    pub fn pass_rate(&self) -> Option<String> {
        let share =
            Some(self.counts()[0] as f64 / self.0.len() as f64).filter(|x| x.is_finite())?;
        let (low, high) = wilson(share, self.0.len());
        Some(format!("{} ({}–{})", percent(share), percent(low), percent(high)))
    }

    /// The accepted and the edited rows, with a note of how they came to be.
    pub fn passed(&self, pack: &Pack) -> Result<Pack> {
        let kept = |probe: &Probe| {
            let decision =
                self.0.get(&probe.id).filter(|decision| **decision != Decision::Rejected)?;
            Some(decision.applied_to(probe))
        };
        let probes: Vec<Probe> = pack.probes.iter().filter_map(kept).collect();
        if probes.is_empty() {
            return Err(Error::input("No row has been accepted yet."));
        }
        let ([accepted, edited, rejected], total) = (self.counts(), pack.probes.len());
        let note = format!(
            "Reviewed in the page: of {total} rows, {accepted} were accepted, {edited} edited and \
             {rejected} rejected. Only the accepted and edited ones are here. Pass rate: {}.",
            self.pass_rate().unwrap_or_default()
        );
        let notes = pack.notes.iter().cloned().chain([note]).collect();
        Ok(Pack { name: format!("{}-reviewed", pack.name), notes, ..pack.part(probes) })
    }
}
