//! The words for the present question: from a recording if there is one, and else live.

use std::time::Duration;

use leptos::prelude::*;
use serde::de::DeserializeOwned;
use whosenorm_api::words::CompletedSentence;
use whosenorm_api::{Error, Result};
use whosenorm_ask::answer::{Answer, Rescored};
use whosenorm_ask::examples::Example;
use whosenorm_ask::question::Question;

use crate::ask::answerer::{Answerer, Target};
use crate::ask::route::Route;
use crate::clients::site_text;
use crate::i18n::t;
use crate::latest::{Latest, TYPING_PAUSE};

#[derive(Clone, Copy)]
pub struct Answers {
    route: Route,
    pub question: Memo<Question>,
    /// The sentence's language, or why it cannot be asked.
    pub language: Memo<Result<String>>,
    pub recordings: LocalResource<Result<Vec<Example>>>,
    /// The example's sentence in every country.
    pub recorded_world: Latest<String, CompletedSentence>,
    /// `None` while recordings are on their way.
    recorded: Memo<Option<Option<Answer>>>,
    pub live: Latest<(Question, Target), Answer>,
    /// For exactly the present question.
    pub current: Memo<Option<Answer>>,
    /// The visitor wants this one checked, and no other is sent to the server.
    pub to_check: RwSignal<Option<Answer>>,
    pub check: Latest<(Answer, Target), Rescored>,
    /// The sentence and model that the visitor wants asked in every country.
    pub to_map: RwSignal<Option<(String, Option<String>)>>,
}

async fn recording<T: DeserializeOwned>(name: &str) -> Result<T> {
    serde_json::from_str(&site_text(&format!("recorded/{name}")).await?).map_err(Error::input)
}

impl Answers {
    pub fn new(route: Route, answerer: Answerer) -> Self {
        let question = Memo::new(move |_| route.question.read().tidied());
        let language = Memo::new(move |_| {
            let asked = question.read();
            match route.refuses(asked.places.iter().chain([&asked.sentence])) {
                true => Err(Error::input(t("This kiosk does not take that. Try other words."))),
                false => asked.language(),
            }
        });
        let recordings = LocalResource::new(|| recording::<Vec<Example>>("examples.json"));
        let example = Memo::new(move |_| {
            recordings
                .get()?
                .ok()?
                .into_iter()
                .find(|example| example.has_sentence_of(&question.read()))
        });
        let recorded_world = Latest::new(
            move || example.get()?.world,
            Duration::ZERO,
            move |name: String| async move {
                let mut world = recording(&name).await?;
                route.hide_unfit(&mut world);
                Ok(world)
            },
        );
        let recorded = Memo::new(move |_| {
            let world = recorded_world.get().and_then(Result::ok);
            let answer =
                example.get().and_then(|example| example.answer(&question.read(), world.as_ref()));
            let is_coming = recordings.read().is_none() || recorded_world.is_working();
            (answer.is_some() || !is_coming).then_some(answer)
        });
        let is_own =
            move || route.has_words() && language.read().is_ok() && *recorded.read() == Some(None);
        let live = Latest::new(
            move || Some((question.get(), answerer.target().filter(|_| is_own())?)),
            TYPING_PAUSE,
            move |(question, target): (Question, Target)| async move {
                let completed = answerer.connect(&target).complete(question.request()).await?;
                Ok(Answer { question, source: target.source, completed })
            },
        );
        let current = Memo::new(move |_| recorded.get().flatten().or_else(|| live.get()?.ok()));
        let to_check = RwSignal::new(None);
        let check = Latest::new(
            move || {
                to_check
                    .get()
                    .filter(|answer| current.read().as_ref() == Some(answer))
                    .zip(answerer.server())
            },
            Duration::ZERO,
            move |(answer, server): (Answer, Target)| async move {
                answer.rescore(&mut answerer.connect(&server)).await
            },
        );
        let to_map = RwSignal::new(None);
        Self {
            route,
            question,
            language,
            recordings,
            recorded_world,
            recorded,
            live,
            current,
            to_check,
            check,
            to_map,
        }
    }

    /// A kiosk keeps to the model that it has loaded.
    pub fn examples(self) -> Vec<Example> {
        let mut examples = self.recordings.get().and_then(Result::ok).unwrap_or_default();
        examples.retain(|example| !self.route.is_kiosk() || example.model.is_none());
        examples
    }

    /// What the map depends on.
    pub fn sentence_and_model(self) -> (String, Option<String>) {
        self.question.with(|question| (question.sentence.clone(), question.model.clone()))
    }

    pub fn wants_map(self) -> bool {
        self.to_map.get() == Some(self.sentence_and_model()) && self.language.read().is_ok()
    }

    pub fn needs_model(self) -> bool {
        let is_own = self.language.read().is_ok() && *self.recorded.read() == Some(None);
        self.route.has_words() && (is_own || self.wants_map())
    }

    pub fn is_working(self) -> bool {
        self.recorded.read().is_none() || self.live.is_working() || self.check.is_working()
    }
}
