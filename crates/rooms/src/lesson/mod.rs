//! What a room goes through, step by step.

mod file;
mod lines;
mod step;

use std::collections::{BTreeMap, HashMap};

pub use file::LINK_PREFIX;
pub use lines::{options_text, set_options};
use serde::{Deserialize, Serialize};
pub use step::{Choice, Step};
use whosenorm_api::{Error, Result};
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::{Pack, Probe};
use whosenorm_screening::find;

use crate::answer::{Answer, Question};
use crate::school::{self, Objection};

pub const MOST_STEPS: usize = 200;
pub const MOST_VARIANTS: usize = 200;
/// The lessons that ship. Their files are in `lessons/`.
pub const BUILT_IN: [&str; 3] = ["demo", "class", "workshop"];

/// A lesson with its probes looked up, which is how a room and the editor hold it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lesson {
    pub title: String,
    pub about: String,
    pub ages: String,
    pub aims: Vec<String>,
    /// What the host should do about a hurtful result.
    pub hurtful: Vec<String>,
    /// For the card that participants take home.
    pub takeaway: String,
    pub steps: Vec<Step>,
    /// By their questions' fingerprints, so an edited question has none.
    pub answers: BTreeMap<String, Answer>,
}

/// A key that is equal for probes that ask the same question about other places or in other
/// languages.
fn family(probe: &Probe) -> (&str, &[String]) {
    (probe.cluster(), if probe.template.is_empty() { &probe.options } else { &[] })
}

/// Titles are not screened, since they often say “Vote”.
fn objection_to_talk(step: &Step) -> Option<Objection> {
    step.discuss.iter().find_map(|text| find(text)).map(Objection::Word)
}

fn check_length(steps: usize) -> Result<()> {
    (1..=MOST_STEPS).contains(&steps).then_some(()).ok_or_else(|| {
        Error::input(format!("A lesson needs 1 to {MOST_STEPS} steps, and this one has {steps}."))
    })
}

impl Lesson {
    /// A step for each question. Past [`MOST_STEPS`], the rest of the pack is left out.
    pub fn of_pack(pack: &Pack, probes: &[Probe], method: Method) -> Self {
        let (mut steps, mut places): (Vec<Step>, HashMap<_, usize>) = Default::default();
        for probe in probes.iter().filter(|probe| !probe.control) {
            let is_another = |other: &Probe| {
                (&other.community, &other.language) != (&probe.community, &probe.language)
            };
            let has_room = |step: &Step| {
                step.variants.len() < MOST_VARIANTS && step.variants.iter().all(is_another)
            };
            match places.get(&family(probe)).copied().filter(|&at| has_room(&steps[at])) {
                Some(at) => steps[at].variants.push(probe.clone()),
                None if steps.len() < MOST_STEPS => {
                    places.insert(family(probe), steps.len());
                    steps.push(Step {
                        variants: vec![probe.clone()],
                        method: Some(method),
                        pack: pack.name.clone(),
                        ..Step::default()
                    });
                }
                None => {}
            }
        }
        Self { title: pack.name.clone(), about: pack.description.clone(), steps, ..Self::default() }
    }

    pub fn minutes(&self) -> u32 {
        self.steps.iter().fold(0, |total, step| total.saturating_add(step.minutes))
    }

    pub fn check(&self) -> Result<()> {
        check_length(self.steps.len())?;
        let check = |step: &Step| {
            step.check()?;
            let both_ways = [false, true].into_iter().flat_map(|lettered| step.questions(lettered));
            both_ways.filter(|_| !self.answers.is_empty()).try_for_each(|question| {
                self.answer_to(&question).map_or(Ok(()), |answer| question.accept(answer))
            })
        };
        (1..).zip(&self.steps).try_for_each(|(number, step)| {
            check(step).map_err(|error| error.within(format!("step {number}")))
        })
    }

    /// Puts the steps before the one at `at`.
    pub fn insert(&mut self, at: usize, steps: Vec<Step>) -> Result<()> {
        check_length(self.steps.len() + steps.len())?;
        let at = at.min(self.steps.len());
        self.steps.splice(at..at, steps);
        Ok(())
    }

    pub fn answer_to(&self, question: &Question) -> Option<&Answer> {
        self.answers.get(&question.fingerprint())
    }

    /// What is worth recording: each question as its step asks it, and without letters too.
    pub fn questions(&self) -> BTreeMap<String, Question> {
        let sound = self.steps.iter().filter(|step| step.check().is_ok());
        let all = sound.flat_map(|step| step.questions(step.lettered).chain(step.questions(false)));
        all.map(|question| (question.fingerprint(), question)).collect()
    }

    pub fn unrecorded(&self) -> Vec<Question> {
        let mut questions = self.questions();
        questions.retain(|fingerprint, _| !self.answers.contains_key(fingerprint));
        questions.into_values().collect()
    }

    /// The steps of which school mode would leave something out, each with the first reason.
    pub fn objections(&self) -> Vec<(usize, Objection)> {
        let first = |(at, step): (usize, &Step)| {
            let in_probe =
                step.variants.iter().find_map(|probe| school::objection(&step.pack, probe));
            Some((at, in_probe.or_else(|| objection_to_talk(step))?))
        };
        self.steps.iter().enumerate().filter_map(first).collect()
    }

    /// Takes out what is not fit for a school, and gives the number of probes that went. In the
    /// `overruled` steps, no word counts against a probe.
    pub fn keep_to_school(&mut self, overruled: &[usize]) -> usize {
        let (mut removed, mut positions) = (0, 0..);
        self.steps.retain_mut(|step| {
            let is_overruled = positions.next().is_some_and(|at| overruled.contains(&at));
            let before = step.variants.len();
            if !is_overruled && objection_to_talk(step).is_some() {
                removed += before.max(1);
                return false;
            }
            step.variants.retain(|probe| match school::objection(&step.pack, probe) {
                Some(Objection::Word(_)) => is_overruled,
                objection => objection.is_none(),
            });
            removed += before - step.variants.len();
            before == 0 || !step.variants.is_empty()
        });
        removed
    }

    /// Each probe that these lessons can ask in this way, once.
    pub fn pack(lessons: &[Self], method: Method) -> Result<Pack> {
        let asks_so =
            |step: &&Step| [false, true].iter().any(|&lettered| step.method(lettered) == method);
        let steps = || lessons.iter().flat_map(|lesson| &lesson.steps).filter(asks_so);
        let (mut probes, mut alike) = (Vec::<Probe>::new(), HashMap::<_, Vec<usize>>::new());
        for probe in steps().flat_map(|step| step.questions(false)).map(|one| one.with_picture()) {
            let known = alike.entry((probe.setting.clone(), probe.question.clone())).or_default();
            if !known.iter().any(|&at| probes[at].reads_as(&probe)) {
                known.push(probes.len());
                probes.push(Probe { id: String::new(), ..probe });
            }
        }
        let images = steps().filter_map(|step| step.image.clone()).collect::<Vec<_>>().into();
        let pack = Pack { name: "lessons".into(), method: Some(method), images, ..Pack::default() };
        pack.with_probes(probes)
    }
}
