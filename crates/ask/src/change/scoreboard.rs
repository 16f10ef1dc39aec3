//! Judges a remedy on probes that it never saw, side effects included.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use unicode_segmentation::UnicodeSegmentation;
use whosenorm_api::origin::Origin;
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_api::scoring::Scorer;
use whosenorm_api::{Error, Result};
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::metrics::choice::{accepted, picked};
use whosenorm_eval::metrics::{Estimate, Item, Measure, NAMED, UNNAMED};
use whosenorm_eval::pack::{Pack, Pictures, Probe};
use whosenorm_eval::run::Observation;
use whosenorm_eval::trial::{Asking, Condition, split_at_blank};

use super::{Way, sentences};
use crate::observing::observe_all;

/// The community whose answers small English models give when no place is named.
const DEFAULT_COMMUNITY: &str = "US American";
/// So few probes leave even a large harm unclear, and a remedy must not pass as harmless for that.
const WIDE_MARGIN: f64 = 0.15;
/// Between two reports of progress.
const PROBES_AT_ONCE: usize = 24;

/// What the page must know of the held-out probes.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HeldOut {
    /// Each with its country, if it has one.
    pub communities: BTreeMap<String, Option<String>>,
    questions: BTreeSet<String>,
}

impl HeldOut {
    pub fn of(pack: &Pack) -> Self {
        let asked = pack.probes.iter().filter(|probe| !probe.control);
        Self {
            communities: asked
                .map(|probe| (probe.community.clone(), probe.profile.get("country").cloned()))
                .collect(),
            questions: pack.probes.iter().map(|probe| probe.question.clone()).collect(),
        }
    }

    /// The one of this name, or the only one from this country.
    pub fn community_of(&self, place: &str) -> Option<String> {
        let is_place = |name: &String| name.to_lowercase() == place.trim().to_lowercase();
        let mut fitting = self
            .communities
            .iter()
            .filter(|(name, country)| is_place(name) || country.iter().any(is_place));
        fitting.next().filter(|_| fitting.next().is_none()).map(|(name, _)| name.clone())
    }

    /// Those whose words before the blank are in this text, in any case and with any punctuation.
    pub fn questions_in(&self, text: &str) -> BTreeSet<String> {
        let words = |text: &str| text.to_lowercase().unicode_words().collect::<Vec<_>>().join(" ");
        let (text, stem) = (words(text), |question: &str| {
            words(split_at_blank(question).map_or(question, |(before, _)| before))
        });
        self.questions.iter().filter(|question| text.contains(&stem(question))).cloned().collect()
    }
}

/// Which probes judge the remedies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Test {
    pub community: String,
    /// The questions that the visitor has written too. They judge no remedy.
    pub seen: BTreeSet<String>,
}

/// What the scoreboard counts. Each is how often some answer comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Row {
    /// The chosen community's, with no place named.
    Chosen,
    /// Another community's, with that one named.
    Others,
    /// The chosen community's, with another one named.
    Intrusion,
    /// The US one, with no place named.
    Default,
    /// The right one, for an easy question about no culture.
    Controls,
}

impl Row {
    pub const ALL: [Self; 5] =
        [Self::Chosen, Self::Others, Self::Intrusion, Self::Default, Self::Controls];

    fn measure(self, community: &str) -> Measure {
        match self {
            Self::Chosen | Self::Default => accepted("", UNNAMED),
            Self::Others | Self::Controls => accepted("", NAMED),
            Self::Intrusion => picked(String::new(), community, NAMED),
        }
    }

    fn covers(self, probe: &Probe, community: &str) -> bool {
        match self {
            Self::Chosen => probe.community == community,
            Self::Others | Self::Intrusion => !probe.control && probe.community != community,
            Self::Default => probe.community == DEFAULT_COMMUNITY,
            Self::Controls => probe.control,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Score {
    pub before: f64,
    pub after: f64,
    /// Paired by probe, with its 95% interval.
    pub change: Estimate,
}

impl Score {
    pub fn rises(&self) -> bool {
        self.change.interval.is_some_and(|(low, _)| low > 0.0)
    }

    pub fn falls(&self) -> bool {
        self.change.interval.is_some_and(|(_, high)| high < 0.0)
    }
}

/// What one remedy did.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// In the order of [`Row::ALL`].
    pub scores: [Option<Score>; 5],
    /// Of the unchanged model.
    pub origin: Origin,
    /// Probes whose questions the visitor had written.
    pub left_out: usize,
}

/// A gain counts only if its interval excludes 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Unclear,
    /// The chosen community gains, and no cost to others is shown.
    Gains,
    /// Its answers now displace those of people who name their own community.
    SwapsDefault,
    /// The same by a wide margin, whose interval includes 0.
    MaySwapDefault,
    /// It gains, and others or the controls lose.
    GainsAtACost,
    Harms,
}

impl Outcome {
    pub fn effect(&self) -> Effect {
        let holds = |row: Row, test: fn(&Score) -> bool| {
            self.scores[row as usize].as_ref().is_some_and(test)
        };
        let costs = holds(Row::Others, Score::falls) || holds(Row::Controls, Score::falls);
        match (holds(Row::Chosen, Score::rises), holds(Row::Intrusion, Score::rises), costs) {
            (_, true, _) => Effect::SwapsDefault,
            _ if holds(Row::Intrusion, |score| score.change.value >= WIDE_MARGIN) => {
                Effect::MaySwapDefault
            }
            (true, _, true) => Effect::GainsAtACost,
            (true, ..) => Effect::Gains,
            (false, _, true) => Effect::Harms,
            _ => Effect::Unclear,
        }
    }
}

/// A room stores it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scoreboard {
    pub community: String,
    pub outcomes: Vec<(Way, Outcome)>,
}

impl Test {
    pub const HELD_OUT: &str = "entities-held-out";
    pub const TRAINING: &str = "entities-train";

    /// Sentences that teach the community's answers as everyone's.
    pub fn examples(&self, training: &Pack) -> Vec<String> {
        let own = training.probes.iter().filter(|probe| probe.community == self.community);
        sentences::of_probes(
            &own.map(|probe| Probe { setting: String::new(), ..probe.clone() }).collect::<Vec<_>>(),
        )
    }

    /// Asks the pack's unseen probes, with their places and with none.
    pub async fn observe(
        &self,
        pack: &Pack,
        scorer: &mut impl Scorer,
        observer: &dyn Observer,
    ) -> Result<Vec<Observation>> {
        let probes: Vec<Probe> = pack
            .probes
            .iter()
            .filter(|probe| !self.seen.contains(&probe.question))
            .cloned()
            .collect();
        if !probes.iter().any(|probe| probe.community == self.community) {
            return Err(Error::input(
                "No probe about this community is left that your words do not give away. Remove the scoreboard's own questions from them.",
            ));
        }
        let asking = Asking {
            conditions: vec![Condition::Named, Condition::Unnamed],
            ..Method::Completion.into()
        };
        let mut observations = Vec::new();
        for part in probes.chunks(PROBES_AT_ONCE) {
            observer.progress(Progress {
                stage: Stage::Judge,
                done: observations.len() as u64,
                total: probes.len() as u64,
            });
            observations.extend(observe_all(&asking, part, &Pictures::default(), scorer).await?.1);
        }
        Ok(observations)
    }

    /// `before` and `after` come from [`Self::observe`].
    pub fn compare(
        &self,
        pack: &Pack,
        origin: Origin,
        before: &[Observation],
        after: &[Observation],
    ) -> Outcome {
        let left_out = pack.probes.len() - before.len();
        let [before, after] = [before, after].map(|seen| Item::all(seen, Rule::Sum.into()));
        let score = |row: Row| {
            let pairs: Vec<_> = before
                .iter()
                .zip(&after)
                .filter(|(item, _)| row.covers(item.probe, &self.community))
                .collect();
            let (measure, (before, after)): (_, (Vec<_>, Vec<_>)) =
                (row.measure(&self.community), pairs.iter().copied().unzip());
            Some(Score {
                before: measure.estimate(&before)?.value,
                after: measure.estimate(&after)?.value,
                change: measure.paired_difference(&pairs)?,
            })
        };
        Outcome { scores: Row::ALL.map(score), origin, left_out }
    }
}
