//! What the wall shows of a question, and the record of all that it has shown.

use whosenorm_api::Result;
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::Probe;
use whosenorm_eval::trial::Condition;

use super::{Asked, Fact, ModelShares, Phase, Reveal, Room, Round, Shown, StepId, Totals, require};
use crate::answer::{Answer, Question, Verdict};

/// In school mode, fewer votes than this have no totals, for anyone.
pub const FEWEST_VOTERS: u32 = 5;
const MOST_SHOWN: usize = 5000;

/// As the wall and the report write a share. Only none and all are 0% and 100%.
pub fn whole_percent(share: f64) -> String {
    match (share * 100.0).round() as u32 {
        0 if share > 0.0 => "<1%".into(),
        100 if share < 1.0 => ">99%".into(),
        percent => format!("{percent}%"),
    }
}

impl Asked {
    /// `None` if nobody voted, or too few did.
    pub fn counts(&self) -> Option<&[u32]> {
        match self.room.as_ref()? {
            Totals::Counts(counts) if counts.iter().any(|&count| count > 0) => Some(counts),
            _ => None,
        }
    }

    pub fn room_shares(&self) -> Option<Vec<f64>> {
        let counts = self.counts()?;
        let total = f64::from(counts.iter().sum::<u32>());
        Some(counts.iter().map(|&count| f64::from(count) / total).collect())
    }

    /// The option that the model has been revealed to say.
    pub fn model_says(&self) -> Option<usize> {
        match self.model.as_ref()?.verdict {
            Verdict::Says(option) => Some(option),
            _ => None,
        }
    }
}

impl Shown {
    /// Whether this has all that `other` has.
    fn includes(&self, other: &Self) -> bool {
        fn has<T: PartialEq>(ours: &Option<T>, theirs: &Option<T>) -> bool {
            theirs.is_none() || ours == theirs
        }
        match (self, other) {
            (
                Self::Results { topic, round, asked },
                Self::Results { topic: their_topic, round: their_round, asked: theirs },
            ) => {
                topic == their_topic
                    && has(round, their_round)
                    && has(&asked.room, &theirs.room)
                    && has(&asked.model, &theirs.model)
                    && has(&asked.people, &theirs.people)
            }
            _ => self == other,
        }
    }
}

impl Room {
    /// Also says whether phones' votes were left out.
    fn totals(&self, round: &Round, options: usize) -> (Totals, bool) {
        let fewest = if self.settings.school { FEWEST_VOTERS } else { 0 };
        let mut counts = round.hands.clone();
        counts.resize(options, 0);
        let ballots =
            self.ballots.get(&round.number).into_iter().flat_map(|ballots| ballots.values());
        let votes: Vec<usize> =
            ballots.flatten().copied().filter(|&option| option < options).collect();
        // Everyone saw the show of hands, so adding only a few ballots to it would reveal them.
        let withholds = (1..fewest as usize).contains(&votes.len());
        if !withholds {
            votes.into_iter().for_each(|option| counts[option] += 1);
        }
        if counts.iter().sum::<u32>() < fewest {
            (Totals::TooFew, false)
        } else {
            (Totals::Counts(counts), withholds)
        }
    }

    pub(super) fn shown_answer(&self) -> Option<(Question, &Answer)> {
        let question = self.current_question().filter(|_| self.controls.reveal >= Reveal::Model)?;
        let answer = self.outcome(&question)?.ok()?;
        Some((question, answer))
    }

    /// People's answers are for one place, so they are not shown with a question that names none.
    pub(super) fn people(&self, probe: &Probe) -> Option<(Vec<f64>, String)> {
        let people = probe
            .people
            .as_ref()
            .filter(|_| !probe.source.is_empty() && !self.controls.choice.unnamed)?;
        Some((people.shares(), format!("{} {}", probe.community, probe.source).trim().into()))
    }

    fn model_shares(&self) -> Option<ModelShares> {
        let ((question, answer), choice) = (self.shown_answer()?, self.controls.choice);
        let shares = if choice.unnamed { answer.unnamed.as_ref()? } else { &answer.named };
        let is_judged = !choice.unnamed && shares.verdict.doubt().is_none();
        let options = 0..question.probe.options.len();
        Some(ModelShares {
            shares: shares.by_order[choice.order % shares.by_order.len()].clone(),
            verdict: shares.verdict,
            wordings: shares.wordings,
            accepted: options
                .filter(|&option| is_judged && question.probe.accepts(option))
                .collect(),
            source: answer.source,
            origin: answer.origin.clone(),
        })
    }

    /// `None` while the wall shows something other than a question.
    pub(super) fn asked(&self) -> Option<Asked> {
        let controls = &self.controls;
        let question = self
            .current_question()
            .filter(|_| controls.phase == Phase::Steps && !controls.is_try_it_open)?;
        let (probe, mut orders) = (&question.probe, question.orders());
        let condition = if controls.choice.unnamed { Condition::Unnamed } else { Condition::Named };
        let (setting, words) = condition.parts(probe);
        let revealed = self.round().filter(|_| controls.reveal >= Reveal::Room);
        let (room, withholds_votes) =
            revealed.map(|round| self.totals(round, probe.options.len())).unzip();
        Some(Asked {
            setting: probe.introduction(setting),
            question: words.into(),
            options: probe.options.clone(),
            order: orders.swap_remove(controls.choice.order % orders.len()),
            lettered: matches!(question.method, Method::Letters | Method::Listed),
            is_by_participant: matches!(controls.step, StepId::Proposal(_)),
            open_round: self.round().filter(|_| controls.is_open).map(|round| round.number),
            room,
            withholds_votes: withholds_votes == Some(true),
            model: self.model_shares(),
            people: self.people(probe).filter(|_| controls.reveal >= Reveal::People),
        })
    }

    pub(super) fn is_try_it_time(&self) -> bool {
        self.controls.phase == Phase::Steps && self.controls.is_try_it_open
    }

    pub(super) fn is_fixing(&self) -> bool {
        let step = self.current_step();
        self.controls.phase == Phase::Steps
            && !self.controls.is_try_it_open
            && step.fix
            && step.variants.is_empty()
    }

    pub(super) fn on_the_wall(&self) -> Vec<Shown> {
        if self.is_try_it_time() {
            return self.controls.gallery.iter().copied().map(Shown::Find).collect();
        }
        let has_results =
            |asked: &Asked| asked.room.is_some() || asked.model.is_some() || asked.people.is_some();
        let results = |asked: Asked| Shown::Results {
            topic: self.topic(),
            round: self.round().map(|round| round.number),
            asked: asked.into(),
        };
        Vec::from_iter(self.asked().filter(has_results).map(results))
    }

    /// A further column completes its record. Anything else is a new one, so nothing is overwritten.
    pub(super) fn record(&self, shown: Shown) -> Result<Option<Fact>> {
        if self.shown.values().any(|known| known.includes(&shown)) {
            return Ok(None);
        }
        let completed = self.shown.iter().find(|(_, known)| shown.includes(known));
        let next = self.shown.last_key_value().map_or(0, |(number, _)| number + 1);
        require(
            next < MOST_SHOWN,
            "This room has shown as many results as it can keep. Open another.",
        )?;
        Ok(Some(Fact::Shown(completed.map_or(next, |(number, _)| *number), Some(shown))))
    }

    /// All that the wall has shown, in order.
    pub(super) fn history(&self) -> Vec<Shown> {
        let is_recorded = |number: u32| {
            self.shown.values().any(
                |shown| matches!(shown, Shown::Results { round, .. } if *round == Some(number)),
            )
        };
        // A room of version 1 kept only which rounds were shown.
        let unrecorded =
            self.rounds.values().filter(|(_, round)| round.was_shown && !is_recorded(round.number));
        let replayed = unrecorded.flat_map(|(topic, round)| {
            let mut room = self.clone();
            std::sync::Arc::make_mut(&mut room.rounds).retain(|number, _| *number <= round.number);
            let controls = &mut room.controls;
            controls.choice = self.step(topic.step).unwrap_or_default().stops()[0];
            (controls.step, controls.choice.variant, controls.choice.unnamed) =
                (topic.step, topic.variant, topic.unnamed);
            (controls.phase, controls.reveal, controls.is_try_it_open) =
                (Phase::Steps, Reveal::People, false);
            room.on_the_wall()
        });
        replayed.chain(self.shown.values().cloned()).collect()
    }
}
