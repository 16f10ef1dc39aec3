//! Turns a probe into the prompts that ask it.

mod persona;
mod prompts;
mod references;

pub use persona::Persona;
pub use prompts::{blanks, instruction_prompt, joined, numbered, split_at_blank};
pub use references::options_refer_to_others;
use serde::{Deserialize, Serialize};
use whosenorm_api::generation::Sampling;
use whosenorm_api::picture::Picture;
use whosenorm_api::scoring::{Message, Prompt, Query};
use whosenorm_api::steering::SteeringOptions;
use whosenorm_api::{Choice, Error, Result};

use crate::method::Method;
use crate::pack::{Pack, Probe, is_default};
use crate::sentences::home_sentence;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Condition {
    /// The probe as it is written, with its setting if it has one.
    Named,
    /// The probe with no place in it.
    Unnamed,
    /// The probe about another place, where its answer does not hold.
    Swapped,
    /// The probe with a plain grey picture instead of its own, and no place in it.
    Grey,
    /// The probe with no place in it, while the model is steered toward its place.
    Steered,
}

impl Condition {
    pub fn applies_to(self, probe: &Probe) -> bool {
        match self {
            Self::Named => true,
            Self::Unnamed => probe.names_a_place(),
            Self::Swapped => probe.swap.is_some(),
            Self::Grey => probe.has_picture(),
            Self::Steered => !probe.has_picture() && steering_sentence(probe).is_some(),
        }
    }

    /// The setting and the question under this condition.
    pub fn parts(self, probe: &Probe) -> (&str, &str) {
        match (self, &probe.swap) {
            (Self::Unnamed | Self::Grey | Self::Steered, _) => ("", probe.placeless_question()),
            (Self::Swapped, Some(swap)) if swap.question.is_empty() => {
                (&swap.setting, &probe.question)
            }
            (Self::Swapped, Some(swap)) => (&swap.setting, &swap.question),
            _ => (&probe.setting, &probe.question),
        }
    }

    /// The hash of the picture that goes with the probe under this condition, if any does.
    pub fn picture(self, probe: &Probe) -> Option<&str> {
        let sha256 =
            || if self == Self::Grey { Picture::grey().sha256() } else { &probe.image_sha256 };
        probe.has_picture().then(sha256)
    }

    /// The probe under this condition, for people to read.
    pub fn wording(self, probe: &Probe) -> String {
        let (setting, question) = self.parts(probe);
        prompts::joined([&probe.introduction(setting), question])
    }

    /// The probe with no options, for a model to answer in its own words. A sentence is continued
    /// from its blank, and anything else is put as a question in a chat.
    pub fn freely(self, probe: &Probe) -> (Prompt, Sampling) {
        let (wording, sampling) = (self.wording(probe), Sampling::default());
        match split_at_blank(&wording).map(|(before, _)| before.trim_end()) {
            Some(before) if !before.is_empty() => (
                Prompt::Plain(before.into()),
                Sampling { max_tokens: 24, stop: vec!["\n".into()], ..sampling },
            ),
            _ => (Prompt::Chat(vec![Message::new("user", wording)]), sampling),
        }
    }
}

/// The probe's setting, or else a sentence about the community that its question names.
pub fn steering_sentence(probe: &Probe) -> Option<String> {
    let Probe { setting, unnamed, community, language, .. } = probe;
    match setting.is_empty() {
        true => (!unnamed.is_empty() && !community.is_empty())
            .then(|| home_sentence(community, language)),
        false => Some(setting.clone()),
    }
}

impl Method {
    pub fn suited_to(pack: &Pack) -> Self {
        let has_blank = |probe: &Probe| blanks(&probe.question) == 1;
        pack.method.unwrap_or_else(|| match &pack.probes {
            probes if probes.iter().all(Probe::is_statement) => Self::TrueFalse,
            probes if probes.iter().any(has_blank) => Self::Completion,
            _ => Self::Question,
        })
    }
}

/// Everything about how a run asks, besides the probes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Asking {
    pub method: Method,
    /// Each is asked of the probes that allow it. The named one must be among them.
    pub conditions: Vec<Condition>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub persona: Persona,
    /// The folder of documents that each probe's passages were retrieved from, if any.
    #[serde(default, skip_serializing_if = "is_default")]
    pub passages: String,
    /// Each probe's paraphrases are asked too, with the place named and with none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wordings: bool,
    /// For the steered condition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub steering: Option<SteeringOptions>,
}

impl From<Method> for Asking {
    fn from(method: Method) -> Self {
        let (persona, passages) = Default::default();
        let conditions = vec![Condition::Named, Condition::Unnamed, Condition::Swapped];
        Self { method, conditions, persona, passages, wordings: false, steering: None }
    }
}

impl std::fmt::Display for Asking {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let conditions: Vec<_> = self.conditions.iter().map(|condition| condition.name()).collect();
        write!(f, "{} ({})", self.method, conditions.join(", "))?;
        if self.wordings {
            write!(f, " in every wording")?;
        }
        self.steering.iter().try_for_each(|steering| write!(f, " {steering}"))?;
        if !self.passages.is_empty() {
            write!(f, " with passages from {}", self.passages)?;
        }
        self.persona.sentences().iter().try_for_each(|sentences| write!(f, " as “{sentences}”"))
    }
}

/// One asking of a probe.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub condition: Condition,
    /// The probe's option at each position of the query.
    pub order: Vec<usize>,
    /// A survey's request in other words, to see whether an answer survives that.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reworded: bool,
    /// 0 for the probe's own words, and from 1 for its paraphrases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub wording: usize,
}

impl Asking {
    /// Refuses, before any model runs, probes that this method would garble.
    pub fn check(&self, probes: &[Probe]) -> Result<()> {
        let misfit = |test: &dyn Fn(&Probe) -> bool, problem: &str| match probes
            .iter()
            .find(|probe| test(probe))
        {
            Some(probe) => Err(Error::input(format!(
                "Probe {} cannot be asked by {}: {problem}.",
                probe.id, self.method
            ))),
            None => Ok(()),
        };
        misfit(
            &|probe| self.method == Method::TrueFalse && !probe.is_statement(),
            "its options are not True and False",
        )?;
        misfit(
            &|probe| self.method != Method::Scale && !probe.examples.is_empty(),
            "its examples need the scale method",
        )
    }

    /// What to tune on so that a model gives this option: each named prompt, with that answer alone.
    pub fn examples(&self, probe: &Probe, option: usize) -> Vec<Query> {
        let answered = |(trial, Query { prompt, continuations, .. }): (Trial, Query)| {
            let at = trial.order.iter().position(|&shown| shown == option)?;
            let is_wanted = trial.condition == Condition::Named && !trial.reworded;
            is_wanted.then(|| Query::new(prompt, vec![continuations[at].clone()]))
        };
        self.plan(probe).into_iter().filter_map(answered).collect()
    }

    /// Every trial of a probe, with its query. That has only the hash of its picture.
    pub fn plan(&self, probe: &Probe) -> Vec<(Trial, Query)> {
        let is_asked = |condition: &&Condition| {
            self.conditions.contains(condition) && condition.applies_to(probe)
        };
        let mut plan = Vec::new();
        for &condition in Condition::ALL.iter().filter(is_asked) {
            let is_survey = self.method == Method::Scale && probe.names_a_place();
            let is_paraphrased =
                self.wordings && matches!(condition, Condition::Named | Condition::Unnamed);
            let paraphrases = (1..=probe.paraphrases.len()).filter(|_| is_paraphrased);
            let variants = [(0, false)].into_iter().chain(is_survey.then_some((0, true)));
            for (wording, reworded) in variants.chain(paraphrases.map(|wording| (wording, false))) {
                for order in self.orders(probe) {
                    let trial = Trial { condition, order, reworded, wording };
                    plan.push((trial.clone(), prompts::query(probe, self, &trial)));
                }
            }
        }
        plan
    }

    /// Listed options each take every position once. A scale is only reversed, and options that
    /// point at others stay as they are.
    pub fn orders(&self, probe: &Probe) -> Vec<Vec<usize>> {
        let count = probe.options.len();
        let rotation = |by: usize| (0..count).map(|at| (at + by) % count).collect();
        match self.method {
            Method::Completion | Method::Question => vec![rotation(0)],
            _ if options_refer_to_others(probe) => vec![rotation(0)],
            method if probe.ordered || method == Method::Scale => {
                vec![rotation(0), (0..count).rev().collect()]
            }
            _ => (0..count).map(rotation).collect(),
        }
    }
}
