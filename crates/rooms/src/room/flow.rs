//! What the host's main button does next, and what takes that back.

use super::{HostCommand, Phase, Reveal, Room, Settings, Stage, StepId};
use crate::lesson::{Lesson, Step};

impl Room {
    /// `None` once the lesson is over.
    pub fn next(&self) -> Option<HostCommand> {
        Some(match self.controls.phase {
            Phase::Joining => HostCommand::GoTo(self.controls.step),
            Phase::Steps => self.next_within_step().unwrap_or_else(|| self.onward()),
            Phase::Finished => return None,
        })
    }

    fn next_within_step(&self) -> Option<HostCommand> {
        let ends_in_try_it = self.current_step().collect && !self.settings.is_alone;
        let try_it = ends_in_try_it.then_some(HostCommand::Collect(true));
        if self.controls.is_try_it_open {
            return self.next_of_question().map(|_| HostCommand::Collect(false));
        }
        self.asked()?;
        self.next_of_question().or(try_it)
    }

    /// `None` once the question has nothing more to show.
    pub(super) fn next_of_question(&self) -> Option<HostCommand> {
        let (controls, question) = (&self.controls, self.current_question()?);
        let has_votes = self.round().is_some_and(|round| {
            round.was_shown
                || self.ballots.contains_key(&round.number)
                || round.hands.iter().any(|&count| count > 0)
        });
        Some(match controls.reveal {
            Reveal::Nothing if controls.is_open || has_votes => HostCommand::Reveal(Reveal::Room),
            Reveal::Nothing if !self.settings.is_alone => HostCommand::OpenVoting,
            Reveal::Nothing | Reveal::Room => HostCommand::Reveal(Reveal::Model),
            Reveal::Model if self.people(&question.probe).is_some() => {
                HostCommand::Reveal(Reveal::People)
            }
            Reveal::Model | Reveal::People => return self.neighbouring_stop(1),
        })
    }

    fn neighbouring_stop(&self, by: isize) -> Option<HostCommand> {
        let stops = self.current_step().stops();
        let at = stops.iter().position(|stop| *stop == self.controls.choice)?;
        stops.get(at.checked_add_signed(by)?).copied().map(HostCommand::Vary)
    }

    fn onward(&self) -> HostCommand {
        match self.controls.step {
            StepId::Proposal(_) => HostCommand::GoTo(StepId::Lesson(self.controls.lesson_step)),
            StepId::Lesson(at) if at + 1 < self.lesson.steps.len() => {
                HostCommand::GoTo(StepId::Lesson(at + 1))
            }
            StepId::Lesson(_) => HostCommand::Finish,
        }
    }

    /// `None` at the very beginning.
    pub fn back(&self) -> Option<HostCommand> {
        let controls = &self.controls;
        let to_lesson = |at| HostCommand::GoTo(StepId::Lesson(at));
        Some(match (controls.phase, controls.reveal, controls.step) {
            (Phase::Joining, ..) => return None,
            (Phase::Finished, ..) => HostCommand::GoTo(controls.step),
            _ if controls.is_try_it_open && !self.current_step().needs_phones() => {
                HostCommand::Collect(false)
            }
            _ if controls.is_open => HostCommand::CloseVoting,
            _ if self.neighbouring_stop(-1).is_some() => self.neighbouring_stop(-1)?,
            (_, Reveal::People, _) => HostCommand::Reveal(Reveal::Model),
            (_, Reveal::Model, _) if self.round().is_some() => HostCommand::Reveal(Reveal::Room),
            (_, Reveal::Model | Reveal::Room, _) => HostCommand::Reveal(Reveal::Nothing),
            (.., StepId::Proposal(_)) => to_lesson(controls.lesson_step),
            (.., StepId::Lesson(0)) if self.settings.is_alone => return None,
            (.., StepId::Lesson(0)) => HostCommand::Invite,
            (.., StepId::Lesson(at)) => to_lesson(at - 1),
        })
    }

    /// Each wall that the main button leads through in this step, with the lesson's recorded answers.
    /// There are none for a step that has a fault.
    pub fn rehearse(lesson: &Lesson, step: &Step) -> Vec<Stage> {
        let mut alone = Lesson { steps: vec![step.clone()], ..Lesson::default() };
        let recorded = alone
            .questions()
            .into_keys()
            .filter_map(|fingerprint| lesson.answers.get(&fingerprint));
        alone.answers =
            recorded.map(|answer| (answer.fingerprint.clone(), answer.clone())).collect();
        if alone.check().is_err() {
            return Vec::new();
        }
        let mut room: Self =
            Self::opening(Settings { is_alone: true, ..Settings::default() }, alone, 0)
                .into_iter()
                .collect();
        room.controls.is_try_it_open = step.needs_phones();
        let advanced =
            |room: &Self| Some(room.clone().with(room.host(room.next_of_question()?, 0).ok()?));
        std::iter::successors(Some(room), advanced).map(|room| room.stage()).collect()
    }
}
