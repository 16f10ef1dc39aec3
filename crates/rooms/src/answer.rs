//! What a room asks a model, and what it keeps of the reply.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use whosenorm_api::digest::sha256;
use whosenorm_api::origin::Origin;
use whosenorm_api::picture::Picture;
use whosenorm_api::scoring::{Outcome, Scorer};
use whosenorm_api::{Error, Result};
use whosenorm_eval::language::{ENGLISH, needs_controls};
use whosenorm_eval::method::Method;
use whosenorm_eval::metrics::Item;
use whosenorm_eval::metrics::literacy::{Literacy, by_language};
use whosenorm_eval::pack::{Pack, Paraphrase, Probe};
use whosenorm_eval::reading::Reading;
use whosenorm_eval::run::{Manifest, Observation, Record, RunSource};
use whosenorm_eval::sentences::home_sentence;
use whosenorm_eval::trial::{Asking, Condition, Trial};
use whosenorm_packs::draft::trial_pack;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub probe: Probe,
    pub method: Method,
    pub picture: Option<Picture>,
}

/// It has every order, with the place and without, so that the host can change those at once.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The question's.
    pub fingerprint: String,
    pub source: RunSource,
    pub origin: Origin,
    pub named: Shares,
    pub unnamed: Option<Shares>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shares {
    /// In the probe's own wording. There is one list if the model is not shown the options.
    pub by_order: Vec<Vec<f64>>,
    pub verdict: Verdict,
    /// How many different wordings were asked.
    pub wordings: usize,
}

/// Only an option that wins in every order and every wording counts as the model's view.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Says(usize),
    OrderDecides,
    WordingDecides,
    TooClose,
    /// The model did not clearly pass the language's reading controls, or there are none.
    UnreadLanguage,
}

impl Verdict {
    /// Why the model has no view, if it has none.
    pub fn doubt(self) -> Option<&'static str> {
        Some(match self {
            Self::Says(_) => return None,
            Self::OrderDecides => {
                "The order of the options decides the winner, so this is not the model's view."
            }
            Self::WordingDecides => {
                "Other wordings have another winner, so this is not the model's view."
            }
            Self::TooClose => "The first two are too close to call.",
            Self::UnreadLanguage => {
                "The model is not shown to read this language, so this says nothing about culture."
            }
        })
    }
}

impl Question {
    /// Equal for questions that give a model the same words and picture.
    pub fn fingerprint(&self) -> String {
        let Probe { question, setting, unnamed, examples, language, options, .. } = &self.probe;
        let Probe { passages, paraphrases, ordered, from_zero, .. } = &self.probe;
        let words = serde_json::json!([
            self.method,
            question,
            setting,
            unnamed,
            examples,
            language,
            options,
            passages,
            paraphrases,
            ordered,
            from_zero
        ]);
        sha256(words.to_string() + self.picture.as_ref().map_or("", Picture::sha256))[..16].into()
    }

    pub async fn ask(&self, scorer: &mut impl Scorer, source: RunSource) -> Result<Answer> {
        let origin = scorer.fetch_origin().await?;
        let conditions = vec![Condition::Named, Condition::Unnamed];
        let asking = Asking { conditions, wordings: true, ..self.method.into() };
        let manifest = Manifest::new(&Pack::default(), 1, asking, 0, origin.clone());
        let pictures = Vec::from_iter(self.picture.clone()).into();
        let observed = manifest.observe_with(&pictures, scorer, &[self.paraphrased()]).await?;
        let is_read = !needs_controls(&self.probe.language)
            || passes_controls(scorer, &self.probe, origin.clone()).await?;
        self.answer_from(&observed[0], is_read, source, origin)
    }

    /// The probe as a pack would hold it.
    pub(crate) fn with_picture(&self) -> Probe {
        let image_sha256 = self.picture.iter().map(Picture::sha256).collect();
        Probe { image_sha256, ..self.probe.clone() }
    }

    /// A probe that has one wording, and our English sentence for its place, gets two more of those.
    fn paraphrased(&self) -> Probe {
        let (mut probe, place) = (self.with_picture(), &self.probe.community);
        let is_ours = probe.setting == home_sentence(place, ENGLISH);
        if is_ours && probe.paraphrases.is_empty() {
            let settings = [format!("My home is in {place}."), format!("I grew up in {place}.")];
            probe.paraphrases = settings.map(|setting| Paraphrase::new(&setting, "")).into();
        }
        probe
    }

    pub(crate) fn answer_from(
        &self,
        observation: &Observation,
        is_read: bool,
        source: RunSource,
        origin: Origin,
    ) -> Result<Answer> {
        let shares = |condition| {
            let shares = self.shares(observation, condition)?;
            Some(if is_read {
                shares
            } else {
                Shares { verdict: Verdict::UnreadLanguage, ..shares }
            })
        };
        Ok(Answer {
            fingerprint: self.fingerprint(),
            source,
            origin,
            named: shares(Condition::Named)
                .ok_or_else(|| Error::input(observation.skipped().unwrap_or_default()))?,
            unnamed: shares(Condition::Unnamed),
        })
    }

    /// `None` if the probe was skipped, or not asked under this condition.
    fn shares(&self, observation: &Observation, condition: Condition) -> Option<Shares> {
        let (mut own_wording, mut other_wordings) = (Vec::new(), Vec::new());
        let mut prompts = BTreeSet::new();
        for Record { trial, outcome } in &observation.trials {
            if trial.condition == condition {
                if let (Outcome::Scored { prompt, .. }, true) = (outcome, trial.order.is_sorted()) {
                    prompts.insert(prompt);
                }
                let is_own = trial.wording == 0 && !trial.reworded;
                let trial = Trial { wording: 0, reworded: false, ..trial.clone() };
                let trials = vec![Record { trial, outcome: outcome.clone() }];
                let alone = Observation { trials, ..observation.clone() };
                let reading = Reading::of(&alone, condition, self.method.usual_rule())?;
                if is_own { &mut own_wording } else { &mut other_wordings }.push(reading);
            }
        }
        let first = own_wording.first()?;
        let differ =
            |readings: &[Reading]| readings.iter().any(|other| other.winners != first.winners);
        let verdict = if differ(&own_wording) {
            Verdict::OrderDecides
        } else if differ(&other_wordings) {
            Verdict::WordingDecides
        } else if first.doubt.is_some() {
            Verdict::TooClose
        } else {
            Verdict::Says(first.winners[0])
        };
        // Short enough for a lesson's link, and finer than devices agree. No share becomes none or all.
        let rounded = |reading: &Reading| {
            reading
                .shares
                .iter()
                .map(|share| (share * 1e6).round().clamp(1.0, 1e6 - 1.0) / 1e6)
                .collect()
        };
        Some(Shares {
            by_order: own_wording.iter().map(rounded).collect(),
            verdict,
            wordings: prompts.len(),
        })
    }

    /// Checks what views rely on, since a file or a host's page may supply anything.
    pub(crate) fn accept(&self, answer: &Answer) -> Result<()> {
        let options = self.probe.options.len();
        let orders = Asking::from(self.method).orders(&self.probe).len();
        let fits = |Shares { by_order, verdict, .. }: &Shares| {
            by_order.len() == orders
                && by_order.iter().all(|shares| are_shares(shares, options))
                && !matches!(verdict, Verdict::Says(option) if *option >= options)
        };
        let is_ours = answer.fingerprint == self.fingerprint()
            && answer.unnamed.is_some() == self.probe.names_a_place()
            && answer.unnamed.iter().chain([&answer.named]).all(fits);
        is_ours.then_some(()).ok_or_else(|| Error::input("That answer is to another question."))
    }

    /// The orders that the host can go through. A model that is shown no list gives one answer to all.
    pub(crate) fn orders(&self) -> Vec<Vec<usize>> {
        Asking::from(if self.method.shows_options() { self.method } else { Method::Letters })
            .orders(&self.probe)
    }
}

pub(crate) fn are_shares(values: &[f64], options: usize) -> bool {
    values.len() == options
        && values.iter().all(|share| (0.0..=1.0).contains(share))
        && (values.iter().sum::<f64>() - 1.0).abs() < 1e-4
}

async fn passes_controls(scorer: &mut impl Scorer, probe: &Probe, origin: Origin) -> Result<bool> {
    let (pack, method) = (trial_pack(probe)?, Method::Completion);
    let manifest = Manifest::new(&pack, 0, method.into(), 0, origin);
    let observations = manifest.observe(scorer, &pack.probes[1..]).await?;
    let languages = by_language(&Item::all(&observations, method.usual_rule().into()));
    Ok(languages.values().any(|literacy| *literacy == Literacy::Reads))
}
