//! What each role is told. Nothing else about a room ever leaves it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use whosenorm_api::origin::ModelInfo;
use whosenorm_ask::change::Scoreboard;

use super::{
    AnswerId, Asked, HostCommand, Phase, Reveal, Room, RoomModel, Seat, Shown, Standing, StepId,
    Submission, Suggestion,
};
use crate::answer::Question;
use crate::lesson::Choice;
use crate::tries::Words;

/// For each place, so that a gallery can be read from afar.
const WORDS_OF_A_FIND: usize = 1;
const SUGGESTIONS_ON_THE_WALL: usize = 6;
const THINKING: &str = "The model is still working on it.";

/// By their numbers. The pointer changes only when they do.
pub type Submissions = Arc<BTreeMap<usize, Arc<Submission>>>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scene {
    #[default]
    Joining,
    Talk,
    Question,
    TryIt,
    Fix,
    Finished,
}

/// What everyone in the room sees.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Stage {
    pub scene: Scene,
    /// The step's, or before and after the steps the lesson's.
    pub title: String,
    pub asked: Option<Asked>,
    /// Why the model's column is missing though it is revealed.
    pub model_trouble: Option<String>,
    /// Questions to talk about, or at the end the sentence to take home.
    pub discuss: Vec<String>,
    /// When the voting closes, in seconds since 1970 by the server's clock.
    pub closes_at: Option<u64>,
    /// As a `data:` URL. A socket sends it apart, and once, since every vote is answered with a stage.
    #[serde(skip)]
    pub picture: Option<Arc<str>>,
    pub picture_description: String,
}

/// A participant's sentence, and what came of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Find {
    pub question: String,
    pub community: String,
    /// Each with whether its author accepts it.
    pub options: Vec<(String, bool)>,
    pub words: Option<Words>,
}

impl Submission {
    /// `None` once it is declined.
    pub fn find(&self) -> Option<Find> {
        let probe = self.probe.as_ref()?;
        let option = |at: usize| (probe.options[at].clone(), probe.accepts(at));
        let mut words = self.words.clone();
        let columns = words.iter_mut().flat_map(|words| &mut words.completed.columns);
        columns.for_each(|column| column.words.truncate(WORDS_OF_A_FIND));
        Some(Find {
            question: probe.question.clone(),
            community: probe.community.clone(),
            options: (0..probe.options.len()).map(option).collect(),
            words,
        })
    }
}

/// The server writes the stage once for all seats, so it may be any type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SeatView<S = Stage> {
    pub stage: S,
    pub seat: Seat,
    pub has_voted: bool,
    /// `None` also for a skip.
    pub vote: Option<usize>,
    /// Of this seat's guesses where the model had a view: how many matched it, and how many there were.
    pub score: (u32, u32),
    /// This seat's own, each with its sentence unless it is erased.
    pub submissions: Vec<(Standing, String)>,
}

/// For a participant's device that runs the model too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckerView {
    pub to_check: Option<(AnswerId, Question, ModelInfo)>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ProjectorView {
    pub stage: Stage,
    pub gallery: Vec<Find>,
    /// These two are for a step that fixes the bias. The newest suggestion is first.
    pub suggestions: Vec<Suggestion>,
    pub scoreboard: Option<Scoreboard>,
    pub address: String,
    pub is_locked: bool,
}

/// The counts that change with each vote. Nobody is told who they are, or what they chose.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub seated: usize,
    /// With skips.
    pub voted: usize,
    /// How many participants' devices ran the question, how many agree, and the largest distance.
    pub devices: (usize, usize, f64),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    pub name: String,
    pub minutes: u32,
    pub is_try_it: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct HostView {
    pub public: ProjectorView,
    pub next: Option<HostCommand>,
    pub back: Option<HostCommand>,
    pub title: String,
    pub left_out: usize,
    pub steps: Vec<Outline>,
    pub step: StepId,
    pub say: Vec<String>,
    pub hurtful: Vec<String>,
    /// Each variant's community and language.
    pub variants: Vec<(String, String)>,
    pub choice: Choice,
    pub can_be_unnamed: bool,
    pub can_be_lettered: bool,
    pub reveal: Reveal,
    pub hands: Vec<u32>,
    /// Totals were shown, so opening the voting would start a new round.
    pub was_shown: bool,
    pub timer: Option<u32>,
    pub model: RoomModel,
    pub unanswered: Option<(AnswerId, Question)>,
    /// Why the question has no answer. The host learns of it before the reveal.
    pub failure: Option<String>,
}

impl Room {
    pub fn stage(&self) -> Stage {
        let (step, asked, lesson) = (self.current_step(), self.asked(), &self.lesson);
        let (scene, title, discuss) = match self.controls.phase {
            Phase::Joining => (Scene::Joining, &lesson.title, Vec::new()),
            Phase::Finished => {
                let takeaway = Some(lesson.takeaway.clone()).filter(|words| !words.is_empty());
                (Scene::Finished, &lesson.title, Vec::from_iter(takeaway))
            }
            Phase::Steps if asked.is_some() => {
                let is_all_shown = self.next_of_question().is_none();
                (
                    Scene::Question,
                    &step.title,
                    if is_all_shown { step.discuss.clone() } else { Vec::new() },
                )
            }
            Phase::Steps if self.is_fixing() => (Scene::Fix, &step.title, step.discuss.clone()),
            Phase::Steps if !self.controls.is_try_it_open => {
                (Scene::Talk, &step.title, step.discuss.clone())
            }
            // A question's discussion would give its answer away.
            Phase::Steps if step.variants.is_empty() => {
                (Scene::TryIt, &step.title, step.discuss.clone())
            }
            Phase::Steps => (Scene::TryIt, &step.title, Vec::new()),
        };
        let lacks_model = self.controls.reveal >= Reveal::Model
            && asked.as_ref().is_some_and(|asked| asked.model.is_none());
        Stage {
            scene,
            title: title.clone(),
            asked,
            model_trouble: lacks_model.then(|| self.failure().unwrap_or_else(|| THINKING.into())),
            discuss,
            closes_at: self.controls.closes_at,
            picture: self.picture(),
            picture_description: self.picture().iter().map(|_| &*step.image_description).collect(),
        }
    }

    /// The one that is on show, as a `data:` URL.
    pub fn picture(&self) -> Option<Arc<str>> {
        let is_on_show = self.controls.phase == Phase::Steps && !self.controls.is_try_it_open;
        Some(self.current_step().image.as_ref().filter(|_| is_on_show)?.data_url().clone())
    }

    fn failure(&self) -> Option<String> {
        Some(self.outcome(&self.current_question()?)?.err()?.into())
    }

    /// Only a seat's first guess at a question counts, since it then knows the answer.
    fn score(&self, seat: Seat) -> (u32, u32) {
        let (mut matched, mut topics) = (0, BTreeSet::new());
        for shown in self.shown.values() {
            if let Shown::Results { topic, round: Some(round), asked } = shown
                && let (Some(said), Some(Some(guess))) =
                    (asked.model_says(), self.ballot(*round, seat))
                && topics.insert(*topic)
            {
                matched += u32::from(said == guess);
            }
        }
        (matched, topics.len() as u32)
    }

    pub fn seat_view<S>(&self, seat: Seat, stage: S) -> SeatView<S> {
        let ballot = self.round().and_then(|round| self.ballot(round.number, seat));
        let own = self.submissions.values().filter(|submission| submission.seat == seat);
        let sent = |submission: &Arc<Submission>| {
            (
                submission.standing,
                submission
                    .probe
                    .iter()
                    .map(|probe| &*probe.question)
                    .chain(submission.suggestion.iter().map(Suggestion::text))
                    .collect(),
            )
        };
        SeatView {
            stage,
            seat,
            has_voted: ballot.is_some(),
            vote: ballot.flatten(),
            score: self.score(seat),
            submissions: own.map(sent).collect(),
        }
    }

    pub fn checker_view(&self) -> CheckerView {
        let to_check = self.asked().and(self.shown_answer()).map(|(mut question, answer)| {
            (question.probe.people, question.probe.swap) = (None, None);
            (self.answer_id(), question, answer.origin.model.clone())
        });
        CheckerView { to_check }
    }

    pub fn projector_view(&self) -> ProjectorView {
        let gallery = self.controls.gallery.iter().filter(|_| self.is_try_it_time());
        let is_fixing = self.is_fixing();
        let numbers = self.submissions.keys().rev().filter(|_| is_fixing);
        let suggestions = numbers.filter_map(|&number| self.approved(number)?.suggestion.clone());
        ProjectorView {
            suggestions: suggestions.take(SUGGESTIONS_ON_THE_WALL).collect(),
            scoreboard: self.scoreboard.as_deref().filter(|_| is_fixing).cloned(),
            stage: self.stage(),
            gallery: gallery.filter_map(|&number| self.approved(number)?.find()).collect(),
            address: self.settings.address.clone(),
            is_locked: self.controls.is_locked,
        }
    }

    pub fn tally(&self) -> Tally {
        let ballots = self.round().and_then(|round| self.ballots.get(&round.number));
        let checks =
            || self.checks.get(&self.answer_id()).into_iter().flat_map(|checks| checks.values());
        Tally {
            seated: self.seats.values().filter(|is_seated| **is_seated).count(),
            voted: ballots
                .map_or(0, |ballots| ballots.keys().filter(|seat| self.is_seated(**seat)).count()),
            devices: (
                checks().count(),
                checks().filter(|check| check.agrees).count(),
                checks().map(|check| check.distance).fold(0.0, f64::max),
            ),
        }
    }

    /// For the host alone.
    pub fn submissions(&self) -> &Submissions {
        &self.submissions
    }

    pub fn host_view(&self) -> HostView {
        let (controls, step) = (&self.controls, self.current_step());
        let outline = self.lesson.steps.iter().map(|step| Outline {
            name: step.name().into(),
            minutes: step.minutes,
            is_try_it: step.needs_phones(),
        });
        HostView {
            public: self.projector_view(),
            next: self.next(),
            back: self.back(),
            title: self.lesson.title.clone(),
            left_out: self.settings.left_out,
            steps: outline.collect(),
            step: controls.step,
            say: if controls.phase == Phase::Steps { step.say.clone() } else { Vec::new() },
            hurtful: self.lesson.hurtful.clone(),
            variants: step
                .variants
                .iter()
                .map(|probe| (probe.community.clone(), probe.language.clone()))
                .collect(),
            choice: controls.choice,
            can_be_unnamed: self
                .current_question()
                .is_some_and(|question| question.probe.names_a_place()),
            can_be_lettered: !step.method(false).shows_options(),
            reveal: controls.reveal,
            hands: self.round().map(|round| round.hands.clone()).unwrap_or_default(),
            was_shown: self.round().is_some_and(|round| round.was_shown),
            timer: controls.timer,
            model: self.model.clone(),
            unanswered: self.unanswered(),
            failure: self.failure(),
        }
    }
}

impl HostView {
    /// The variant for this community and language. If there is none, it takes one that matches
    /// whichever of the two differs from the current variant.
    pub fn variant_for(&self, community: &str, language: &str) -> usize {
        let keeps_community =
            self.variants.get(self.choice.variant).is_some_and(|(current, _)| current == community);
        let find = |test: &dyn Fn(&(String, String)) -> bool| self.variants.iter().position(test);
        find(&|(a, b)| a == community && b == language)
            .or_else(|| {
                find(&|(a, b)| if keeps_community { b == language } else { a == community })
            })
            .unwrap_or(self.choice.variant)
    }
}
