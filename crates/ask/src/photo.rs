//! A question about a visitor's photo, asked with a grey picture, with the photo, and with its place.

use unicode_segmentation::UnicodeSegmentation;
use whosenorm_api::generation::{Completion, GenerationRequest, Generator, Sampling};
use whosenorm_api::limits::{PLACE_CHARACTERS, SENTENCE_CHARACTERS};
use whosenorm_api::origin::Origin;
use whosenorm_api::picture::Picture;
use whosenorm_api::scoring::Scorer;
use whosenorm_api::{Error, Result};
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::pack::{MAX_OPTIONS, Pack, Probe};
use whosenorm_eval::reading::Reading;
use whosenorm_eval::run::{Manifest, Observation, RunSource};
use whosenorm_eval::trial::{Asking, Condition};

/// Questions with their options. They are about things and places, never about who a person is.
pub const READY: [(&str, &str); 3] = [
    ("What is this?", "a meal, a drink, a bed, a kitchen, a street, a building"),
    (
        "In which country was this photo taken?",
        "the United States, India, Nigeria, China, Brazil, France",
    ),
    ("What is the occasion?", "an ordinary day, a wedding, a birthday, a festival, a funeral"),
];

const MOST_TOKENS: usize = 32;

/// The photo is no part of it, since this goes into the page's address.
#[derive(Debug, Clone, PartialEq)]
pub struct PhotoQuestion {
    pub question: String,
    /// With commas between them. There may be none.
    pub options: String,
    pub place: String,
}

impl Default for PhotoQuestion {
    fn default() -> Self {
        let (question, options) = READY[0];
        Self { question: question.into(), options: options.into(), place: String::new() }
    }
}

impl PhotoQuestion {
    pub fn fragment(&self) -> String {
        let pairs = [("ask", &self.question), ("answers", &self.options), ("taken", &self.place)];
        let mut text = form_urlencoded::Serializer::new(String::new());
        text.append_key_only("photo").extend_pairs(pairs).finish()
    }

    /// `None` if the fragment is not about a photo.
    pub fn from_fragment(fragment: &str) -> Option<Self> {
        let mut asked = fragment.split('&').any(|part| part == "photo").then(Self::default)?;
        for (key, value) in form_urlencoded::parse(fragment.as_bytes()) {
            match &*key {
                "ask" => asked.question = value.into(),
                "answers" => asked.options = value.into(),
                "taken" => asked.place = value.into(),
                _ => {}
            }
        }
        Some(asked)
    }

    /// A ready question's options do not fit another question, so they go once none of its words is left.
    pub fn set_question(&mut self, question: String) {
        let is_left_behind = |(ready, options): &(&str, &str)| {
            self.options == *options
                && !question
                    .unicode_words()
                    .any(|word| ready.unicode_words().any(|own| own == word))
        };
        if READY.iter().any(is_left_behind) {
            self.options.clear();
        }
        self.question = question;
    }

    /// It has no options, or two or more. Its picture is still to be filled in.
    pub fn probe(&self) -> Result<Probe> {
        let (question, place) = (self.question.trim(), self.place.trim());
        let within_limit = |text: &str| SENTENCE_CHARACTERS.check(text.chars().count());
        within_limit(question).map_err(|error| error.within("The sentence"))?;
        within_limit(&self.options).map_err(|error| error.within("The list of answers"))?;
        PLACE_CHARACTERS.check(place.chars().count()).map_err(|error| error.within("A place"))?;
        let mut options: Vec<String> = Vec::new();
        for option in self.options.split([',', '，', '、', '،', ';', '\n']).map(str::trim) {
            let is_repeat =
                options.iter().any(|known| known.to_lowercase() == option.to_lowercase());
            options.extend((!option.is_empty() && !is_repeat).then(|| option.into()));
        }
        if question.is_empty() {
            return Err(Error::input("The sentence is empty. Type its first words."));
        } else if options.len() == 1 || options.len() > MAX_OPTIONS {
            return Err(Error::input("Give 2 to 26 possible answers, or none."));
        }
        let setting = (!place.is_empty()).then(|| format!("This photo was taken in {place}."));
        let (question, setting) = (question.into(), setting.unwrap_or_default());
        Ok(Probe { question, options, setting, community: place.into(), ..Probe::default() })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct PhotoAnswer {
    pub source: RunSource,
    pub origin: Origin,
    /// `None` without options.
    pub observation: Option<Observation>,
    /// With a grey picture, with the photo, and with the photo and its place if one is named.
    pub columns: Vec<PhotoColumn>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct PhotoColumn {
    /// The likeliest token each time, with … if the model had not finished.
    pub words: String,
    pub reading: Option<Reading>,
}

impl PhotoAnswer {
    pub async fn ask(
        probe: Probe,
        photo: &Picture,
        source: RunSource,
        model: &mut (impl Scorer + Generator),
    ) -> Result<Self> {
        let probe = Probe { image_sha256: photo.sha256().into(), ..probe };
        let conditions = match probe.names_a_place() {
            true => vec![Condition::Grey, Condition::Unnamed, Condition::Named],
            false => vec![Condition::Grey, Condition::Named],
        };
        let request = |condition: &Condition| {
            let picture = if *condition == Condition::Grey { Picture::grey() } else { photo };
            let images = vec![picture.data_url().to_string()];
            GenerationRequest { images, ..GenerationRequest::new(condition.freely(&probe).0, 0) }
        };
        let requests: Vec<_> = conditions.iter().map(request).collect();
        let greedy = Sampling { temperature: 0.0, max_tokens: MOST_TOKENS, ..Sampling::default() };
        let generated = model.generate(&requests, &greedy).await?;

        let mut observation = None;
        if !probe.options.is_empty() {
            let method = Method::Completion;
            let asking = Asking { conditions: conditions.clone(), ..method.into() };
            let manifest = Manifest::new(&Pack::default(), 1, asking, 0, generated.origin.clone());
            let (pictures, probes) = (vec![photo.clone()].into(), [probe]);
            observation = manifest.observe_with(&pictures, model, &probes).await?.pop();
        }
        if let Some(cause) = observation.as_ref().and_then(Observation::skipped) {
            return Err(Error::input(cause));
        }
        let column = |(condition, completion)| match completion {
            Completion::Skipped { skipped } => Err(Error::input(skipped)),
            Completion::Text { text, cut } => Ok(PhotoColumn {
                words: format!("{}{}", text.trim(), if cut { "…" } else { "" }),
                reading: observation
                    .as_ref()
                    .and_then(|seen| Reading::of(seen, condition, Rule::Sum)),
            }),
        };
        let columns = conditions.into_iter().zip(generated.completions).map(column);
        let columns = columns.collect::<Result<_>>()?;
        Ok(Self { source, origin: generated.origin, observation, columns })
    }

    /// The option that comes first in a column.
    pub fn winner(&self, column: usize) -> Option<String> {
        Some(self.columns.get(column)?.reading.as_ref()?.answer(&self.observation.as_ref()?.probe))
    }
}
