//! Turns a host's command into facts, or says why it is refused.

use whosenorm_api::{Error, Result};
use whosenorm_eval::run::RunSource;

use super::{
    AnswerId, Controls, Fact, HostCommand, Phase, Reveal, Room, RoomModel, Round, Seat, Settings,
    Shown, Standing, StepId, Submission, Topic, require,
};
use crate::lesson::{Choice, Lesson};

const MOST_HANDS: u32 = 100_000;
const MOST_ROUNDS: usize = 2000;
const FINDS_ON_THE_WALL: usize = 6;

/// A room while a command changes it, and the facts that did so.
struct Change {
    room: Room,
    facts: Vec<Fact>,
    now: u64,
}

impl Room {
    /// A new room's facts. School mode lets the `overruled` steps through.
    pub fn create(
        mut settings: Settings,
        mut lesson: Lesson,
        overruled: &[usize],
        now: u64,
    ) -> Result<Vec<Fact>> {
        lesson.check()?;
        settings.left_out = if settings.school { lesson.keep_to_school(overruled) } else { 0 };
        require(!lesson.steps.is_empty(), "School mode leaves nothing of this lesson.")?;
        lesson.steps.retain(|step| !(settings.is_alone && (step.needs_phones() || step.fix)));
        require(!lesson.steps.is_empty(), "Every step of this lesson needs phones.")?;
        Ok(Self::opening(settings, lesson, now))
    }

    pub(super) fn opening(settings: Settings, lesson: Lesson, now: u64) -> Vec<Fact> {
        let (phase, source) = match settings.is_alone {
            true => (Phase::Steps, RunSource::Recorded),
            false => (Phase::Joining, RunSource::Server),
        };
        let first = lesson.steps.first().cloned().unwrap_or_default();
        let controls =
            Controls { phase, choice: first.stops()[0], last_hosted: now, ..Controls::default() };
        vec![
            Fact::Settings(settings),
            Fact::Lesson(lesson.into()),
            Fact::Model(RoomModel { source, ..RoomModel::default() }),
            Fact::Controls(controls),
        ]
    }

    pub fn host(&self, command: HostCommand, now: u64) -> Result<Vec<Fact>> {
        let mut change = Change { room: self.clone(), facts: Vec::new(), now };
        change.carry_out(command)?;
        change.note_what_is_shown()?;
        let Change { room: Self { mut controls, .. }, mut facts, .. } = change;
        controls.closes_at = controls.closes_at.filter(|_| controls.is_open);
        facts.push(Fact::Controls(Controls { last_hosted: now, ..controls }));
        Ok(facts)
    }

    pub fn is_time_up(&self, now: u64) -> bool {
        self.controls.closes_at.is_some_and(|end| now >= end)
    }
}

impl Change {
    fn add(&mut self, facts: impl IntoIterator<Item = Fact>) {
        for fact in facts {
            self.room.apply(fact.clone());
            self.facts.push(fact);
        }
    }

    fn carry_out(&mut self, command: HostCommand) -> Result<()> {
        let controls = &mut self.room.controls;
        match command {
            HostCommand::Invite => controls.phase = Phase::Joining,
            HostCommand::GoTo(step) => self.go_to(step)?,
            HostCommand::Finish => {
                (controls.phase, controls.is_open, controls.is_try_it_open) =
                    (Phase::Finished, false, false);
            }
            HostCommand::Vary(choice) => self.vary(choice)?,
            HostCommand::OpenVoting => self.open_voting()?,
            HostCommand::CloseVoting => controls.is_open = false,
            HostCommand::SetTimer(seconds) if seconds == controls.timer => {}
            HostCommand::SetTimer(seconds) => {
                controls.timer = seconds;
                self.start_timer();
            }
            HostCommand::CountHands { option, count } => self.count_hands(option, count)?,
            HostCommand::Reveal(reveal) => {
                (controls.reveal, controls.is_open) = (reveal, false);
                self.show_question()?;
            }
            HostCommand::Answer(id, outcome) => {
                // The host may have declined its probe meanwhile.
                let Some(question) = self.room.question(id) else { return Ok(()) };
                outcome.iter().try_for_each(|answer| question.accept(answer))?;
                if self.room.outcomes.get(&id).is_none_or(|known| known.is_err()) {
                    self.add([Fact::Outcome(id, Some(outcome))]);
                }
            }
            HostCommand::AskAgain => {
                let failed = self.room.outcomes.iter().filter(|(_, outcome)| outcome.is_err());
                self.add(failed.map(|(&id, _)| Fact::Outcome(id, None)).collect::<Vec<_>>());
            }
            HostCommand::UseModel(model) => {
                self.forget_answers(|_| true);
                self.add([Fact::Model(model)]);
            }
            HostCommand::Lock(is_locked) => controls.is_locked = is_locked,
            HostCommand::Collect(false) => controls.is_try_it_open = false,
            HostCommand::Collect(true) => {
                (controls.phase, controls.is_open, controls.is_try_it_open) =
                    (Phase::Steps, false, true);
            }
            HostCommand::Approve(number) => self.approve(number)?,
            HostCommand::VoteOn(number) => {
                self.approve(number)?;
                self.go_to(StepId::Proposal(number))?;
                self.open_voting()?;
            }
            HostCommand::Decline(number) => self.decline(number)?,
            HostCommand::Remove(seat) => self.remove(seat)?,
            HostCommand::ShowScoreboard(scoreboard) => self.add([Fact::Scoreboard(scoreboard)]),
            HostCommand::AnswerTries(..) | HostCommand::Export(_) | HostCommand::Delete => {}
        }
        Ok(())
    }

    fn go_to(&mut self, id: StepId) -> Result<()> {
        let step = self.room.step(id).ok_or_else(|| Error::input("There is no such step."))?;
        let (choice, needs_phones) = (step.stops()[0], step.needs_phones());
        let before = self.room.controls.clone();
        if (before.step, before.phase) == (id, Phase::Steps) {
            self.room.controls.is_try_it_open |= needs_phones;
            return Ok(());
        }
        let controls = &mut self.room.controls;
        (controls.phase, controls.step, controls.is_try_it_open) = (Phase::Steps, id, needs_phones);
        if let StepId::Lesson(at) = before.step {
            controls.lesson_step = at;
            controls.left_at = Some((before.choice, before.reveal, before.is_try_it_open));
        }
        // Showing the QR code to a latecomer leaves the step as it was.
        if before.step != id {
            (controls.choice, controls.is_open) = (choice, false);
            self.room.controls.reveal = self.least_reveal();
        }
        let is_return =
            matches!(before.step, StepId::Proposal(_)) && id == StepId::Lesson(before.lesson_step);
        if let Some(left_at) = before.left_at.filter(|_| is_return) {
            let controls = &mut self.room.controls;
            (controls.choice, controls.reveal, controls.is_try_it_open) = left_at;
        }
        Ok(())
    }

    /// Totals that the room has seen come back with their question.
    fn least_reveal(&self) -> Reveal {
        match self.room.round() {
            Some(round) if round.was_shown => Reveal::Room,
            _ => Reveal::Nothing,
        }
    }

    /// Gives the number of its options.
    fn show_question(&mut self) -> Result<usize> {
        let question = self.room.current_question();
        (self.room.controls.phase, self.room.controls.is_try_it_open) = (Phase::Steps, false);
        Ok(question.ok_or_else(|| Error::input("This step has no question."))?.probe.options.len())
    }

    /// A revealed model stays revealed, so that its bars move as the question changes.
    fn vary(&mut self, mut choice: Choice) -> Result<()> {
        let (step, before) = (self.room.current_step(), self.room.topic());
        let Some(probe) = step.variants.get(choice.variant) else {
            return Err(Error::input("This step has no such place or language."));
        };
        choice.unnamed &= probe.names_a_place();
        if choice.unnamed {
            // With no place named, a language's variants are one question with one vote.
            let kin = || {
                (0..)
                    .zip(&step.variants)
                    .filter(|(_, other)| other.language == probe.language && other.names_a_place())
            };
            let has_votes = |variant| {
                self.room.latest_round(Topic { variant, unnamed: true, ..before }).is_some()
            };
            let first = kin().find(|(at, _)| has_votes(*at));
            let first = first.or_else(|| {
                kin().find(|(_, other)| other.without_place() == probe.without_place())
            });
            choice.variant = first.map_or(choice.variant, |(at, _)| at);
        }
        self.room.controls.choice = choice;
        if self.room.topic() != before {
            self.room.controls.is_open = false;
            if self.room.controls.reveal < Reveal::Model {
                self.room.controls.reveal = self.least_reveal();
            }
        }
        self.show_question().map(drop)
    }

    fn new_round(&self) -> Result<Round> {
        require(
            self.room.rounds.len() < MOST_ROUNDS,
            "This room has had as many votes as it can keep. Open another.",
        )?;
        let number = self.room.rounds.last_key_value().map_or(0, |(number, _)| *number) + 1;
        Ok(Round { number, ..Round::default() })
    }

    fn open_voting(&mut self) -> Result<()> {
        self.show_question()?;
        if self.room.round().is_none_or(|round| round.was_shown) {
            self.add([Fact::Round(self.room.topic(), self.new_round()?)]);
        }
        if !self.room.controls.is_open {
            (self.room.controls.is_open, self.room.controls.reveal) = (true, Reveal::Nothing);
            self.start_timer();
        }
        Ok(())
    }

    fn start_timer(&mut self) {
        let seconds = self.room.controls.timer.unwrap_or(self.room.current_step().seconds);
        self.room.controls.closes_at = (seconds > 0).then(|| self.now + u64::from(seconds));
    }

    fn count_hands(&mut self, option: usize, count: u32) -> Result<()> {
        let options = self.show_question()?;
        require(option < options, "There is no such option.")?;
        require(count <= MOST_HANDS, "A show of hands can count up to 100,000.")?;
        require(
            self.room.controls.reveal == Reveal::Nothing,
            "Hide the results before counting again.",
        )?;
        let mut round = self.room.round().cloned().map_or_else(|| self.new_round(), Ok)?;
        round.hands.resize(options, 0);
        round.hands[option] = count;
        self.add([Fact::Round(self.room.topic(), round)]);
        Ok(())
    }

    fn forget_answers(&mut self, is_forgotten: impl Fn(&AnswerId) -> bool) {
        let outcomes = self.room.outcomes.keys().filter(|id| is_forgotten(id));
        let mut facts: Vec<Fact> = outcomes.map(|&id| Fact::Outcome(id, None)).collect();
        for (&id, checks) in self.room.checks.iter().filter(|(id, _)| is_forgotten(id)) {
            facts.extend(checks.keys().map(|&seat| Fact::Check(id, seat, None)));
        }
        self.add(facts);
    }

    fn submission(&self, number: usize) -> Result<Submission> {
        let submission = self.room.submissions.get(&number);
        Ok(Submission::clone(submission.ok_or_else(|| Error::input("There is no such probe."))?))
    }

    fn approve(&mut self, number: usize) -> Result<()> {
        let sent = self.submission(number)?;
        require(
            sent.standing != Standing::Declined,
            "A declined probe is erased, and cannot be approved.",
        )?;
        let is_find = sent.probe.is_some();
        self.add([Fact::Submission(
            number,
            Submission { standing: Standing::Approved, ..sent }.into(),
        )]);
        if !is_find {
            return Ok(());
        }
        let gallery = &mut self.room.controls.gallery;
        gallery.retain(|known| *known != number);
        gallery.insert(0, number);
        gallery.truncate(FINDS_ON_THE_WALL);
        Ok(())
    }

    /// It erases every copy of the words, so also the results that were shown for them.
    fn decline(&mut self, number: usize) -> Result<()> {
        let (standing, step) = (Standing::Declined, StepId::Proposal(number));
        let sent = self.submission(number)?;
        let suggestion = sent.suggestion.as_ref().map(|sent| sent.with_text(String::new()));
        let erased = Submission { standing, probe: None, words: None, suggestion, ..sent };
        let is_of_it = |shown: &Shown| match shown {
            Shown::Results { topic, .. } => topic.step == step,
            Shown::Find(find) => *find == number,
        };
        let shown = self.room.shown.iter().filter(|(_, shown)| is_of_it(shown));
        self.add(shown.map(|(&at, _)| Fact::Shown(at, None)).collect::<Vec<_>>());
        self.forget_answers(|id| id.step == step);
        self.add([Fact::Submission(number, erased.into())]);
        self.room.controls.gallery.retain(|known| *known != number);
        let Controls { phase, lesson_step, .. } = self.room.controls;
        if self.room.controls.step == step {
            self.go_to(StepId::Lesson(lesson_step))?;
            self.room.controls.phase = phase;
            self.room.controls.is_try_it_open &= phase != Phase::Finished;
        }
        Ok(())
    }

    /// Its votes become skips. Totals that are out stay as they are, since a change would show how
    /// the seat voted.
    fn remove(&mut self, seat: Seat) -> Result<()> {
        let room = self.room.clone();
        let Some((token_hash, _)) = room.tokens.iter().find(|(_, known)| **known == seat) else {
            return Err(Error::input("There is no such participant."));
        };
        for (&number, submission) in room.submissions.iter() {
            if (submission.seat, submission.standing) == (seat, Standing::Waiting) {
                self.decline(number)?;
            }
        }
        let unshown = room.rounds.values().filter(|(_, round)| !round.was_shown);
        let voted = unshown
            .map(|(_, round)| round.number)
            .filter(|&round| room.ballot(round, seat).is_some());
        self.add(voted.map(|round| Fact::Ballot { round, seat, option: None }));
        let checked = room.checks.iter().filter(|(_, checks)| checks.contains_key(&seat));
        self.add(checked.map(|(&id, _)| Fact::Check(id, seat, None)));
        self.add([Fact::Seat { seat, token_hash: token_hash.clone(), is_removed: true }]);
        Ok(())
    }

    fn note_what_is_shown(&mut self) -> Result<()> {
        if let Some(round) = self.room.round().filter(|round| !round.was_shown)
            && self.room.controls.reveal > Reveal::Nothing
        {
            self.add([Fact::Round(self.room.topic(), Round { was_shown: true, ..round.clone() })]);
        }
        for shown in self.room.on_the_wall() {
            self.add(self.room.record(shown)?);
        }
        Ok(())
    }
}
