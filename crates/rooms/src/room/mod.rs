//! A live room, as a pure state machine.
//!
//! A command is checked against the [`Room`] and gives [`Fact`]s, which the caller stores and
//! applies. A room's state is only its facts, so it can be restored from storage. Each role is then
//! sent its own view, which holds only what that role may see.

mod commands;
mod export;
mod facts;
mod flow;
mod hosting;
mod participating;
mod results;
mod views;
pub mod wire;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

pub use commands::{Download, HostCommand, Proposal, SeatCommand};
pub use facts::{
    AnswerId, Asked, Fact, ModelShares, Phase, Reveal, RoomModel, Seat, Settings, Standing, StepId,
    Submission, Suggestion, Totals,
};
use facts::{Check, Controls, RawAnswer, Round, Shown, Topic};
pub use participating::MOST_SEATS;
pub use results::{FEWEST_VOTERS, whole_percent};
pub use views::{
    CheckerView, Find, HostView, Outline, ProjectorView, Scene, SeatView, Stage, Submissions, Tally,
};
use whosenorm_api::{Error, Result};
use whosenorm_ask::change::Scoreboard;
use whosenorm_eval::language::needs_controls;
use whosenorm_eval::run::RunSource;

use crate::answer::{Answer, Question};
use crate::lesson::{Lesson, Step};

const NOT_RECORDED: &str = "This question has no recorded answer.";

/// Cheap to clone: what is large is shared.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Room {
    pub settings: Arc<Settings>,
    pub model: RoomModel,
    lesson: Arc<Lesson>,
    controls: Controls,
    /// Whether each seat is still in the room.
    seats: Arc<BTreeMap<Seat, bool>>,
    tokens: Arc<BTreeMap<String, Seat>>,
    /// By their numbers.
    rounds: Arc<BTreeMap<u32, (Topic, Round)>>,
    ballots: BTreeMap<u32, Arc<BTreeMap<Seat, Option<usize>>>>,
    submissions: Submissions,
    outcomes: BTreeMap<AnswerId, Arc<std::result::Result<Answer, String>>>,
    checks: BTreeMap<AnswerId, Arc<BTreeMap<Seat, Check>>>,
    shown: Arc<BTreeMap<usize, Shown>>,
    scoreboard: Option<Arc<Scoreboard>>,
}

impl FromIterator<Fact> for Room {
    /// The facts may come in any order.
    fn from_iter<I: IntoIterator<Item = Fact>>(facts: I) -> Self {
        let mut facts: Vec<Fact> = facts.into_iter().collect();
        // These can be read only with their questions.
        facts.sort_by_key(|fact| matches!(fact, Fact::RawAnswer(..)));
        Self::default().with(facts)
    }
}

fn set<K: Ord, V>(map: &mut BTreeMap<K, V>, key: K, value: Option<V>) {
    match value {
        Some(value) => map.insert(key, value),
        None => map.remove(&key),
    };
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    holds.then_some(()).ok_or_else(|| Error::input(otherwise))
}

impl Room {
    pub fn apply(&mut self, fact: Fact) {
        match fact {
            Fact::Settings(settings) => self.settings = settings.into(),
            Fact::Lesson(lesson) => self.lesson = lesson.into(),
            Fact::Model(model) => self.model = model,
            Fact::Controls(controls) => self.controls = controls,
            Fact::Seat { seat, token_hash, is_removed } => {
                Arc::make_mut(&mut self.seats).insert(seat, !is_removed);
                Arc::make_mut(&mut self.tokens).insert(token_hash, seat);
            }
            Fact::Round(topic, round) => {
                Arc::make_mut(&mut self.rounds).insert(round.number, (topic, round));
            }
            Fact::Ballot { round, seat, option } => {
                Arc::make_mut(self.ballots.entry(round).or_default()).insert(seat, option);
            }
            Fact::Submission(number, submission) => {
                Arc::make_mut(&mut self.submissions).insert(number, submission.into());
            }
            Fact::Outcome(id, outcome) => {
                let outcome = outcome.map(|outcome| outcome.map(|answer| *answer).into());
                set(&mut self.outcomes, id, outcome);
            }
            Fact::RawAnswer(id, raw) => {
                let outcome = raw.zip(self.question(id)).map(|(raw, question)| {
                    let RawAnswer { source, origin, observation } = *raw;
                    let is_read = !needs_controls(&question.probe.language);
                    let answer = question.answer_from(&observation, is_read, source, origin);
                    answer.map_err(|error| error.message).into()
                });
                set(&mut self.outcomes, id, outcome);
            }
            Fact::Check(id, seat, check) => {
                set(Arc::make_mut(self.checks.entry(id).or_default()), seat, check);
            }
            Fact::Shown(number, shown) => set(Arc::make_mut(&mut self.shown), number, shown),
            Fact::Scoreboard(scoreboard) => self.scoreboard = scoreboard.map(Arc::from),
        }
    }

    fn with(mut self, facts: impl IntoIterator<Item = Fact>) -> Self {
        facts.into_iter().for_each(|fact| self.apply(fact));
        self
    }

    pub fn seat_of(&self, token_hash: &str) -> Option<Seat> {
        self.tokens.get(token_hash).copied()
    }

    pub fn is_seated(&self, seat: Seat) -> bool {
        self.seats.get(&seat) == Some(&true)
    }

    pub fn last_hosted(&self) -> u64 {
        self.controls.last_hosted
    }

    /// A probe that is not approved is no step, so nothing can put it on the stage.
    fn step(&self, id: StepId) -> Option<Cow<'_, Step>> {
        match id {
            StepId::Lesson(at) => self.lesson.steps.get(at).map(Cow::Borrowed),
            StepId::Proposal(number) => {
                let variants = vec![self.approved(number)?.probe.clone()?];
                Some(Cow::Owned(Step { variants, ..Step::default() }))
            }
        }
    }

    fn current_step(&self) -> Cow<'_, Step> {
        self.step(self.controls.step).unwrap_or_default()
    }

    fn approved(&self, number: usize) -> Option<&Submission> {
        let submission = self.submissions.get(&number)?;
        (submission.standing == Standing::Approved).then_some(submission)
    }

    fn topic(&self) -> Topic {
        let Controls { step, choice, .. } = self.controls;
        Topic { step, variant: choice.variant, unnamed: choice.unnamed }
    }

    fn latest_round(&self, topic: Topic) -> Option<&Round> {
        self.rounds.values().rfind(|(known, _)| *known == topic).map(|(_, round)| round)
    }

    fn round(&self) -> Option<&Round> {
        self.latest_round(self.topic())
    }

    fn ballot(&self, round: u32, seat: Seat) -> Option<Option<usize>> {
        self.ballots.get(&round)?.get(&seat).copied()
    }

    fn question(&self, id: AnswerId) -> Option<Question> {
        self.step(id.step)?.question(id.variant, id.lettered)
    }

    fn answer_id(&self) -> AnswerId {
        let Controls { step, choice, .. } = self.controls;
        AnswerId { step, variant: choice.variant, lettered: choice.lettered }
    }

    fn current_question(&self) -> Option<Question> {
        self.question(self.answer_id())
    }

    /// For the current question. `None` while a model is at work on it.
    fn outcome(&self, question: &Question) -> Option<std::result::Result<&Answer, &str>> {
        if let Some(outcome) = self.outcomes.get(&self.answer_id()) {
            return Some((**outcome).as_ref().map_err(String::as_str));
        }
        let recorded = self.lesson.answer_to(question);
        match self.model.source {
            RunSource::Server | RunSource::Device => {
                recorded.filter(|_| self.model.prefers_recorded).map(Ok)
            }
            RunSource::Recorded | RunSource::Imported => Some(recorded.ok_or(NOT_RECORDED)),
        }
    }

    /// The question that the room's model should work on now.
    pub fn unanswered(&self) -> Option<(AnswerId, Question)> {
        let question =
            self.current_question().filter(|question| self.outcome(question).is_none())?;
        Some((self.answer_id(), question))
    }
}
