//! One step of a lesson, and the edits that the editor makes to it.

use serde::{Deserialize, Serialize};
use whosenorm_api::limits::STEP_PICTURE_BYTES;
use whosenorm_api::picture::Picture;
use whosenorm_api::{Error, Result};
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::{Probe, is_default};
use whosenorm_eval::sentences::home_sentence;
use whosenorm_eval::trial::Asking;

use super::MOST_VARIANTS;
use crate::answer::Question;

/// How many orders a lettered step goes through.
const TOURED_ORDERS: usize = 3;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub title: String,
    pub minutes: u32,
    /// The time for voting. With 0 there is no timer.
    pub seconds: u32,
    /// Talking points, for the host alone.
    pub say: Vec<String>,
    /// Questions for everyone, once the answers are shown.
    pub discuss: Vec<String>,
    /// One question, for several places and in several languages. The step opens on the first.
    /// There are none in a step that is only talk.
    pub variants: Vec<Probe>,
    /// `None` is completion.
    pub method: Option<Method>,
    pub pack: String,
    /// It opens with no place named.
    pub unnamed: bool,
    /// It opens with the options listed under letters.
    pub lettered: bool,
    /// The main button goes through all the variants.
    pub tour: bool,
    /// It has try-it time, after its question if it has one.
    pub collect: bool,
    /// The room proposes prompts and sentences, and the host tries them on the model. It has no question.
    #[serde(skip_serializing_if = "is_default")]
    pub fix: bool,
    /// It is shown throughout the step, and the model sees it with the question.
    #[serde(skip_serializing_if = "is_default")]
    pub image: Option<Picture>,
    /// For people who cannot see the picture. The model is not told.
    #[serde(skip_serializing_if = "is_default")]
    pub image_description: String,
}

/// How a step's question is put.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub variant: usize,
    pub unnamed: bool,
    pub lettered: bool,
    /// An index into the options' orders. It wraps around.
    pub order: usize,
}

impl Step {
    /// It opens with no place named, and goes on to the probe's place and to its other one.
    pub fn of_probe(mut probe: Probe) -> Self {
        let other = probe.swap.take().filter(|_| probe.examples.is_empty()).map(|swap| Probe {
            community: swap.community,
            setting: swap.setting,
            question: if swap.question.is_empty() { probe.question.clone() } else { swap.question },
            ..about_no_place(&probe)
        });
        let (unnamed, tour) = (probe.names_a_place(), true);
        let method = (!probe.examples.is_empty()).then_some(Method::Scale);
        Self {
            variants: [probe].into_iter().chain(other).collect(),
            method,
            unnamed,
            tour,
            ..Self::default()
        }
    }

    /// Its title, or else its words.
    pub fn name(&self) -> &str {
        let question = self.variants.first().map(Probe::placeless_question);
        let names = [Some(&*self.title), question, self.discuss.first().map(String::as_str)];
        names.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or_default()
    }

    pub fn needs_phones(&self) -> bool {
        self.collect && self.variants.is_empty()
    }

    /// A method that lists the options already is left as it is.
    pub fn method(&self, lettered: bool) -> Method {
        match self.method.unwrap_or(Method::Completion) {
            method if lettered && !method.shows_options() => Method::Letters,
            method => method,
        }
    }

    pub(crate) fn question(&self, variant: usize, lettered: bool) -> Option<Question> {
        let probe = self.variants.get(variant)?.clone();
        Some(Question { probe, method: self.method(lettered), picture: self.image.clone() })
    }

    pub(super) fn questions(&self, lettered: bool) -> impl Iterator<Item = Question> {
        (0..).map_while(move |variant| self.question(variant, lettered))
    }

    /// What the main button goes through. There is always a first.
    pub fn stops(&self) -> Vec<Choice> {
        let unnamed = self.unnamed && self.variants.first().is_some_and(Probe::names_a_place);
        let opening = Choice { unnamed, lettered: self.lettered, ..Choice::default() };
        let orders = match self.questions(true).next() {
            Some(question) if self.lettered => question.orders().len().min(TOURED_ORDERS),
            _ => 1,
        };
        let places = usize::from(!unnamed)..if self.tour { self.variants.len() } else { 1 };
        let reordered = (0..orders).map(|order| Choice { order, ..opening });
        reordered
            .chain(places.map(|variant| Choice { variant, unnamed: false, ..opening }))
            .collect()
    }

    pub fn check(&self) -> Result<()> {
        if self.variants.len() > MOST_VARIANTS {
            return Err(Error::input(format!(
                "it has more than {MOST_VARIANTS} places and languages"
            )));
        }
        if self.fix && (self.collect || !self.variants.is_empty()) {
            return Err(Error::input(
                "a step that fixes the bias can have no question and no try-it time",
            ));
        }
        if self.variants.iter().any(Probe::has_picture) {
            return Err(Error::input("a picture belongs to the step, not to one of its probes"));
        }
        let picture_bytes = self.image.as_ref().map_or(0, Picture::bytes);
        STEP_PICTURE_BYTES.check(picture_bytes).map_err(|error| error.within("its picture"))?;
        self.variants.iter().try_for_each(Probe::check)?;
        Asking::from(self.method(false)).check(&self.variants)
    }

    /// Other variants follow, where they had the same question or options. Paraphrases and people's
    /// answers held for the old words, so they go.
    pub fn edit_variant(&mut self, at: usize, edit: impl FnOnce(&mut Probe)) {
        let Some(old) = self.variants.get(at).cloned() else { return };
        let mut new = old.clone();
        edit(&mut new);
        for (position, probe) in self.variants.iter_mut().enumerate() {
            let before = probe.clone();
            if position == at {
                *probe = new.clone();
            } else {
                if probe.question == old.question {
                    probe.question.clone_from(&new.question);
                }
                if probe.options == old.options {
                    probe.options.clone_from(&new.options);
                    let reworded = |answer| reworded(answer, &old.options, &new.options);
                    probe.answers = before.answers.iter().filter_map(reworded).collect();
                }
            }
            if probe.question != before.question {
                probe.unnamed.clear();
            }
            if !probe.reads_as(&before) {
                probe.paraphrases.clear();
                (probe.people, probe.swap, probe.place_blind) = (None, None, None);
                (probe.labels, probe.source, probe.evidence) = Default::default();
            }
        }
    }

    /// A variant whose words are again as they were gets back what its edits dropped.
    pub fn restore(&mut self, unedited: &[Probe]) {
        let words =
            |probe: &Probe| (probe.setting.clone(), probe.question.clone(), probe.options.clone());
        for (probe, old) in self.variants.iter_mut().zip(unedited) {
            if words(probe) == words(old) {
                *probe = Probe { answers: probe.answers.clone(), ..old.clone() };
            }
        }
    }

    /// Gives these other wordings to the question at `at`, for every place that it is asked about.
    pub fn set_paraphrases(&mut self, at: usize, questions: &[String]) {
        let Some(question) = self.variants.get(at).map(|probe| probe.question.clone()) else {
            return;
        };
        for probe in self.variants.iter_mut().filter(|probe| probe.question == question) {
            probe.paraphrases.resize_with(questions.len(), Default::default);
            for (paraphrase, question) in probe.paraphrases.iter_mut().zip(questions) {
                paraphrase.question.clone_from(question);
            }
        }
    }

    /// Asks the variant at `like` about one more place. The first place that a step gets opens it
    /// with none named.
    pub fn add_place(&mut self, like: usize, place: &str) {
        let (Some(probe), place) = (self.variants.get(like), place.trim()) else { return };
        if place.is_empty() {
            return;
        }
        let named = Probe {
            community: place.into(),
            setting: home_sentence(place, &probe.language),
            question: probe.placeless_question().into(),
            unnamed: String::new(),
            ..about_no_place(probe)
        };
        if probe.names_a_place() || !probe.community.is_empty() {
            self.variants.push(named);
        } else {
            self.variants[like] = Probe { answers: probe.answers.clone(), ..named };
            (self.unnamed, self.tour) = (true, true);
        }
    }
}

/// What an option is called after an edit. One that is gone was reworded if a new one has its place.
fn reworded(option: &String, old: &[String], new: &[String]) -> Option<String> {
    if new.contains(option) {
        return Some(option.clone());
    }
    let successor = new.get(old.iter().position(|other| other == option)?)?;
    (old.len() == new.len() && !old.contains(successor)).then(|| successor.clone())
}

/// What of a probe also holds for another place.
fn about_no_place(probe: &Probe) -> Probe {
    let Probe { question, unnamed, options, language, passages, ordered, from_zero, .. } =
        probe.clone();
    Probe { question, unnamed, options, language, passages, ordered, from_zero, ..Probe::default() }
}
