//! The screen on which a visitor changes the model, and sees their own sentence follow.

use std::rc::Rc;

use leptos::prelude::*;
use whosenorm_api::Result;
use whosenorm_api::progress::Observer;
use whosenorm_ask::change::{Preview, Remedy, Sample, Way};
use whosenorm_ask::options::Editing;
use whosenorm_eval::run::RunSource;
use whosenorm_lab::protocol::PreviewRemedy;
use whosenorm_rpc::Request;

use super::answerer::{Answerer, Target};
use super::chooser::{Chooser, LanguageAdvice, failure};
use super::options::Editor;
use super::route::Route;
use super::words::Answers;
use crate::change::{Changing, Device, saying, scoreboard_panel, steering, teaching};
use crate::i18n::{t, tf};
use crate::latest::{Latest, TYPING_PAUSE};
use crate::storage;
use crate::widgets::columns::{Bar, bar_list};
use crate::widgets::fields::hint;
use crate::widgets::scoreboard::{way_colour, way_name};
use crate::widgets::sentence::Sentence;
use crate::widgets::words;

impl Device for Answerer {
    /// Other screens have no use for it, so leaving this one also stops a tuning.
    fn model(self) -> Option<String> {
        self.loaded_model().filter(|_| self.route.is_changing.get())
    }

    async fn ask<R: Request + 'static>(
        self,
        request: R,
        observer: Rc<dyn Observer>,
    ) -> Result<R::Reply> {
        self.connect_device().on_device_observed(request, &*observer).await
    }
}

#[derive(Clone, Copy)]
pub struct ChangeStore {
    changing: Changing<Answerer>,
    sample: Memo<Sample>,
    /// As it is, and then each way.
    previews: [Latest<(Sample, Remedy, Target), Preview>; 4],
}

impl ChangeStore {
    pub fn new(route: Route, answerer: Answerer, editor: Editor) -> Self {
        let changing =
            Changing::new(answerer, answerer.lab, &[storage::CHANGES, storage::LAST_CHANGES]);
        let sample = Memo::new(move |_| match (route.editing.get(), editor.draft().probe()) {
            (Editing::Nothing, _) => Sample {
                sentence: route.question.read().sentence.trim().into(),
                options: Vec::new(),
            },
            (_, Ok(probe)) => Sample::of_probe(&probe),
            (_, Err(_)) => Sample { sentence: editor.draft().probe.question, options: Vec::new() },
        });
        let preview = |way: Option<Way>| {
            let input = move || {
                let remedy = way.map_or(Some(Remedy::Nothing), |way| changing.remedy(way)?.ok())?;
                Some((sample.get(), remedy, answerer.target().filter(|_| route.is_changing.get())?))
            };
            Latest::new(input, TYPING_PAUSE, move |(sample, remedy, _)| {
                answerer.ask(PreviewRemedy(sample, remedy), Rc::new(()))
            })
        };
        Self {
            changing,
            sample,
            previews: [None, Some(Way::Say), Some(Way::Steer), Some(Way::Teach)].map(preview),
        }
    }

    pub fn is_working(self) -> bool {
        self.changing.is_working() || self.previews.iter().any(|preview| preview.is_working())
    }
}

#[component]
pub fn Change() -> impl IntoView {
    let (route, editor, answers, store): (Route, Editor, Answers, ChangeStore) =
        (expect_context(), expect_context(), expect_context(), expect_context());
    let ChangeStore { changing, previews, .. } = store;
    let answerer: Answerer = expect_context();
    let has_options = move || *route.editing.read() != Editing::Nothing;
    if changing.changes.read_untracked().place.is_empty() {
        changing.changes.write().place = untrack(|| {
            if has_options() {
                editor.draft().probe.community
            } else {
                route.question.read().places[0].clone()
            }
        });
    }
    let text = Signal::derive(move || {
        if has_options() {
            editor.draft().probe.question
        } else {
            route.question.read().sentence.clone()
        }
    });
    let on_input = Callback::new(move |text| match untrack(has_options) {
        true => editor.change(|draft| draft.set_question(text)),
        false => route.question.write().sentence = text,
    });
    let origin = move || {
        let origin = previews[0].get()?.ok()?.origin;
        Some(hint(words::origin(
            &words::source(RunSource::Device),
            &origin.model,
            [&origin.device],
        )))
    };
    let way = move |way: Way, about: String, form: AnyView| {
        view! {
            <section class=format!("column {}", way_colour(way)) data-way=format!("{way:?}")>
                <h2 class="place">{way_name(way)}</h2>
                {bars(store, 1 + way as usize)}
                <div class="stack">{hint(about)}{form}</div>
            </section>
        }
    };
    view! {
        <Sentence text on_input has_blank=!untrack(has_options) />
        <LanguageAdvice language=Signal::derive(move || answers.language.get().ok().filter(|_| !has_options())) />
        <Chooser />
        <div class="ways">
            <section class="column third" data-way="Nothing">
                <h2 class="place">{t("As it is")}</h2>
                {bars(store, 0)}
                {hint(t("This is what the model assumes with no place added. Can you change that?"))}
            </section>
            {way(Way::Say, t("Give it a prompt or a persona. The model stays as it is."), saying(changing))}
            {way(Way::Steer, t("Push its inner state toward a place, with no word added."), steering(changing))}
            {way(Way::Teach, t("Tune a small adapter on your sentences, here in this tab."), teaching(changing))}
        </div>
        <div role="status">{move || answerer.lab.notices.get().into_iter().map(|text| view! { <p class="notice" dir="auto">{text}</p> }).collect_view()}</div>
        {origin}
        {scoreboard_panel(changing)}
        <div class="actions"><button id="leave-change" on:click=move |_| route.go(|| route.is_changing.set(false))>{t("Back to the question")}</button></div>
    }
}

/// The options' shares if there are any, and else the model's own words.
fn bars(ChangeStore { sample, previews, .. }: ChangeStore, column: usize) -> AnyView {
    let preview = previews[column];
    let shown = Memo::new(move |before: Option<&Option<(Sample, Preview)>>| match preview.get() {
        Some(outcome) => outcome.ok().map(|found| (sample.get(), found)),
        None => before.cloned().flatten().filter(|_| preview.is_working()),
    });
    let bars = Memo::new(move |_| {
        let Some((Sample { options, .. }, Preview { words, shares, .. })) = shown.get() else {
            return Vec::new();
        };
        let entries: Vec<(String, f64)> = match options.is_empty() {
            true => words.into_iter().map(|word| (word.text, word.logprob.exp())).collect(),
            false => options.into_iter().zip(shares).collect(),
        };
        let highest = entries.iter().map(|(_, probability)| *probability).fold(0.0, f64::max);
        let bar = |(text, probability)| Bar {
            text,
            probability,
            on_server: None,
            is_first: probability == highest,
            is_accepted: false,
        };
        entries.into_iter().map(bar).collect()
    });
    // All columns share one scale.
    let scale = Signal::derive(move || {
        let words =
            previews.iter().filter_map(|preview| preview.get()?.ok()).flat_map(|found| found.words);
        let highest = words.map(|word| word.logprob.exp()).fold(0.05, f64::max);
        if sample.read().options.is_empty() { (highest * 1.25).min(1.0) } else { 1.0 }
    });
    let own_words = move || {
        let (_, found) = shown
            .get()
            .filter(|(sample, found)| !sample.options.is_empty() && !found.words.is_empty())?;
        let words: Vec<String> = found.words.into_iter().map(|word| word.text).collect();
        Some(
            view! { <p class="prompt" dir="auto">{tf("Its own words: {words}", &[("words", &words.join(", "))])}</p> },
        )
    };
    view! {
        <div class="preview-bars" aria-busy=move || preview.is_working().to_string()>
            {bar_list(bars, scale)}
            {own_words}
            <Show when=move || bars.read().is_empty()>{move || hint(if preview.is_working() { t("Working it out…") } else { "…".into() })}</Show>
        </div>
        {move || preview.get()?.err().map(failure)}
    }
    .into_any()
}
