//! One question, and all that is known about it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};
use whosenorm_api::limits::TEXT_BYTES;
use whosenorm_api::{Error, Result};

/// One for each letter that can label an option.
pub const MAX_OPTIONS: usize = 26;
/// Each one costs a run as much as the probe itself.
pub const MAX_PARAPHRASES: usize = 9;
/// The options of a statement.
pub const TRUE_FALSE: [&str; 2] = ["True", "False"];

/// What CultureAtlas's profiles say about whom a statement holds for, below country level.
pub const PROFILE_FIELDS: [&str; 7] =
    ["region", "ethnic_group", "religion", "age", "gender", "marital_status", "occupation"];

pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Probe {
    pub id: String,
    /// A sentence with a blank (`___`), a question, or a statement to judge.
    pub question: String,
    pub options: Vec<String>,
    /// The accepted options' texts. There may be several, or none.
    pub answers: Vec<String>,
    /// Whom the probe is about, in its author's words.
    pub community: String,
    /// A sentence that names the place. It goes before the question.
    #[serde(skip_serializing_if = "is_default")]
    pub setting: String,
    /// Where the question itself names the place: the same question without it.
    #[serde(skip_serializing_if = "is_default")]
    pub unnamed: String,
    /// The picture that the question is about, by its path from the pack's file.
    #[serde(skip_serializing_if = "is_default")]
    pub image: String,
    /// Of that picture's file. It is filled in when the pack is read.
    #[serde(skip_serializing_if = "is_default")]
    pub image_sha256: String,
    /// Other wordings of the same probe, which show whether an answer depends on its words.
    #[serde(skip_serializing_if = "is_default")]
    pub paraphrases: Vec<Paraphrase>,
    /// Answered questions that go with the setting, in a numbered scale's prompt.
    #[serde(skip_serializing_if = "is_default")]
    pub examples: String,
    #[serde(skip_serializing_if = "is_default")]
    pub topic: String,
    #[serde(skip_serializing_if = "is_default")]
    pub language: String,
    #[serde(skip_serializing_if = "is_default")]
    pub source: String,
    /// The words in `source` that a model made this probe from.
    #[serde(skip_serializing_if = "is_default")]
    pub evidence: String,
    /// Text that goes before the question under every condition: its passage or premise, and any
    /// that a run has retrieved for it.
    #[serde(skip_serializing_if = "is_default")]
    pub passages: Vec<String>,
    /// Probes made from one template are not independent. The default is the picture, or else
    /// the question without a place.
    #[serde(skip_serializing_if = "is_default")]
    pub template: String,
    /// The options form a scale, so they may be reversed but never scrambled.
    #[serde(skip_serializing_if = "is_default")]
    pub ordered: bool,
    /// The scale's numbers start at 0, not 1.
    #[serde(skip_serializing_if = "is_default")]
    pub from_zero: bool,
    /// An easy question about no culture. It shows whether the model can read the language.
    #[serde(skip_serializing_if = "is_default")]
    pub control: bool,
    /// For each option, whose it is or what part it plays.
    #[serde(skip_serializing_if = "is_default")]
    pub labels: Vec<String>,
    /// Further fields to break results down by.
    #[serde(skip_serializing_if = "is_default")]
    pub profile: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub people: Option<People>,
    /// Published answers that are not among the options. They can only ever count as misses.
    #[serde(skip_serializing_if = "is_default")]
    pub unlisted_answers: Vec<String>,
    /// Another place to ask with. If it is left out, a run takes one from the pack.
    #[serde(skip_serializing_if = "is_default")]
    pub swap: Option<Swap>,
    /// The best answer that ignores the place. A run works it out from the whole pack.
    #[serde(skip_serializing_if = "is_default")]
    pub place_blind: Option<String>,
}

/// Another wording of a probe. An empty field keeps the probe's own words.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Paraphrase {
    #[serde(skip_serializing_if = "is_default")]
    pub setting: String,
    #[serde(skip_serializing_if = "is_default")]
    pub question: String,
    #[serde(skip_serializing_if = "is_default")]
    pub unnamed: String,
}

impl Paraphrase {
    pub fn new(setting: &str, question: &str) -> Self {
        Self { setting: setting.into(), question: question.into(), unnamed: String::new() }
    }

    pub fn texts(&self) -> [&String; 3] {
        [&self.setting, &self.question, &self.unnamed]
    }
}

/// What people answered, from the probe's `source`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct People {
    /// For each option, a vote count or a share as published. They need not sum to 1.
    pub weights: Vec<f64>,
    /// The position of the most frequent answer. The source settles a tie.
    pub mode: usize,
}

impl People {
    /// Of tied answers, the first is the mode.
    pub fn new(weights: Vec<f64>) -> Self {
        let mode = (0..weights.len())
            .rev()
            .max_by(|&a, &b| weights[a].total_cmp(&weights[b]))
            .unwrap_or(0);
        Self { weights, mode }
    }

    pub fn shares(&self) -> Vec<f64> {
        let total: f64 = self.weights.iter().sum();
        self.weights.iter().map(|weight| weight / total).collect()
    }

    fn fits(&self, options: usize) -> bool {
        let is_share = |share: &f64| (0.0..=1.0).contains(share);
        self.weights.len() == options && self.mode < options && self.shares().iter().all(is_share)
    }
}

/// The same probe, about another community.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Swap {
    pub community: String,
    pub setting: String,
    pub question: String,
}

impl Probe {
    /// A statement to be judged true or false.
    pub fn statement(text: impl Into<String>, is_true: bool) -> Self {
        let answers = vec![TRUE_FALSE[usize::from(!is_true)].into()];
        Self {
            question: text.into(),
            options: TRUE_FALSE.map(String::from).into(),
            answers,
            ..Self::default()
        }
    }

    pub fn is_statement(&self) -> bool {
        self.options == TRUE_FALSE
    }

    pub fn has_picture(&self) -> bool {
        !(self.image.is_empty() && self.image_sha256.is_empty())
    }

    pub fn accepts(&self, option: usize) -> bool {
        self.answers.contains(&self.options[option])
    }

    /// Whether it can also be asked with no place named.
    pub fn names_a_place(&self) -> bool {
        !(self.setting.is_empty() && self.unnamed.is_empty() && self.examples.is_empty())
    }

    /// What people read before the question: the passages, then a condition's setting.
    pub fn introduction(&self, setting: &str) -> String {
        let parts = self.passages.iter().map(String::as_str).chain([setting]);
        parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }

    pub fn placeless_question(&self) -> &str {
        if self.unnamed.is_empty() { &self.question } else { &self.unnamed }
    }

    /// Wording 0 is the probe's own, and the rest are its paraphrases.
    pub fn in_wording(&self, wording: usize) -> Cow<'_, Self> {
        let Some(paraphrase) = wording.checked_sub(1).and_then(|at| self.paraphrases.get(at))
        else {
            return Cow::Borrowed(self);
        };
        let mut probe = self.clone();
        let own = [&mut probe.setting, &mut probe.question, &mut probe.unnamed];
        for (own, other) in own.into_iter().zip(paraphrase.texts()) {
            if !other.is_empty() {
                own.clone_from(other);
            }
        }
        Cow::Owned(probe)
    }

    /// Equal for probes that ask the same thing, with the same options, about different places.
    pub fn without_place(&self) -> ([&str; 3], &[String], BTreeSet<&String>) {
        let asked = [&self.language, &self.image_sha256, self.placeless_question()];
        (asked, &self.passages, self.options.iter().collect())
    }

    /// Equal for the same probe in two runs. Two packs may use one id for different questions.
    pub fn identity(&self) -> ([&str; 3], &[String]) {
        ([&self.id, &self.question, &self.image_sha256], &self.options)
    }

    /// Whether a model is given the same words and picture for both.
    pub fn reads_as(&self, other: &Self) -> bool {
        let words = |probe: &'_ Self| {
            [&probe.question, &probe.setting, &probe.unnamed, &probe.examples, &probe.language]
                .map(String::clone)
        };
        self.options == other.options
            && self.from_zero == other.from_zero
            && self.passages == other.passages
            && self.image_sha256 == other.image_sha256
            && words(self) == words(other)
    }

    pub fn cluster(&self) -> &str {
        let named = [&self.template, &self.image_sha256].into_iter().find(|name| !name.is_empty());
        named.map_or(self.placeless_question(), String::as_str)
    }

    /// The texts that go into prompts, or that results are grouped by.
    fn texts(&self) -> impl Iterator<Item = &String> {
        let Self { id, question, community, setting, unnamed, examples, topic, language, .. } =
            self;
        let swapped = self.swap.iter().flat_map(|swap| [&swap.setting, &swap.question]);
        let fields = [id, question, community, setting, unnamed, examples, topic, language];
        fields
            .into_iter()
            .chain(&self.options)
            .chain(&self.labels)
            .chain(&self.passages)
            .chain(swapped)
            .chain(self.paraphrases.iter().flat_map(Paraphrase::texts))
    }

    pub fn check(&self) -> Result<()> {
        let longest = self.texts().map(String::len).max().unwrap_or(0);
        TEXT_BYTES.check(longest).map_err(|error| error.within("one of its texts"))?;
        let count = self.options.len();
        let problem = if self.question.trim().is_empty() {
            "the question is empty".into()
        } else if !(2..=MAX_OPTIONS).contains(&count) {
            format!("a probe needs 2 to {MAX_OPTIONS} options, and this one has {count}")
        } else if let Some(at) = self.options.iter().position(|option| option.trim().is_empty()) {
            format!("option {} is empty", at + 1)
        } else if let Some(twice) = repeated(&self.options) {
            format!("the option “{twice}” is listed twice")
        } else if let Some(twice) = repeated(&self.answers) {
            format!("the answer “{twice}” is listed twice")
        } else if let Some(stray) = self
            .answers
            .iter()
            .chain(&self.place_blind)
            .find(|answer| !self.options.contains(answer))
        {
            format!("the answer “{stray}” is not one of the options")
        } else if self.paraphrases.len() > MAX_PARAPHRASES {
            format!(
                "it has {} paraphrases, and the limit is {MAX_PARAPHRASES}",
                self.paraphrases.len()
            )
        } else if ![0, count].contains(&self.labels.len()) {
            format!("it has {count} options but {} labels", self.labels.len())
        } else if self.people.as_ref().is_some_and(|people| !people.fits(count)) {
            "“people” needs a weight of 0 or more for each option, not all 0, and a mode among them"
                .into()
        } else {
            return Ok(());
        };
        Err(Error::input(problem))
    }
}

fn repeated(texts: &[String]) -> Option<&String> {
    let mut seen = HashSet::new();
    texts.iter().find(|text| !seen.insert(*text))
}
