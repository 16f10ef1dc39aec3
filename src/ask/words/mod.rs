//! The model's own words for a sentence.

mod answers;
mod world;

pub use answers::Answers;
use leptos::prelude::*;
use whosenorm_api::words::{Ranking, Word};
use whosenorm_ask::answer::{Answer, Change};
use whosenorm_ask::examples::Example;
use whosenorm_ask::options::{Editing, seeds};
use whosenorm_report::plot::shapes::escape;
use whosenorm_report::plot::{Cell, Grid, Label, Plot, Row};
use world::World;

use super::answerer::Answerer;
use super::chooser::{Chooser, LanguageAdvice, Provenance, failure};
use super::photo::PhotoInput;
use super::route::Route;
use super::share::{Share, ShareButton};
use crate::i18n::{t, tf};
use crate::shell::site_address;
use crate::widgets::columns::{Bar, COLOURS, Column, PlaceField};
use crate::widgets::fields::{chip, hint, problem};
use crate::widgets::save::{Chart, copyable, picture_buttons};
use crate::widgets::sentence::Sentence;
use crate::widgets::words;

#[component]
pub fn Words(give_options: Callback<Vec<String>>, change: Callback<()>) -> impl IntoView {
    let (route, answers, answerer): (Route, Answers, Answerer) =
        (expect_context(), expect_context(), expect_context());
    let photo_input: PhotoInput = expect_context();
    let is_coming =
        move || answers.is_working() || (answerer.is_busy() && answerer.choice.get().is_some());
    let shown = Memo::new(move |before: Option<&Option<Answer>>| {
        answers
            .current
            .get()
            .or_else(|| before.cloned().flatten().filter(|_| answers.live.is_working()))
    });
    let is_stale = Signal::derive(move || answers.current.read().is_none() && is_coming());
    let example = move |example: Example| {
        let question = example.question();
        let words = format!("{}…", question.sentence);
        let is_pressed = Signal::derive(move || example.has_sentence_of(&answers.question.read()));
        chip(words, is_pressed, move || route.go(|| route.question.set(question.clone())))
    };
    let trouble = move || match (answers.language.get(), answers.live.get()) {
        (Err(error), _) => Some(problem(error.message)),
        (_, Some(Err(error))) => Some(failure(error)),
        _ => answers.recordings.get()?.err().map(|cause| problem(words::unfetched(&cause))),
    };
    let rank = move |(rank, words)| {
        chip(words, Signal::derive(move || route.question.read().rank == rank), move || {
            route.question.write().rank = rank
        })
    };
    let check = Signal::derive(move || {
        let agreement = answers
            .check
            .get()
            .map(|found| found.map(|found| (found.origin, found.largest_difference)));
        (agreement.is_some() || answers.check.is_working()).then_some(agreement)
    });
    let prompts = move || {
        let columns = answers.current.get().into_iter().flat_map(|answer| answer.completed.columns);
        columns.map(|column| view! { <pre dir="auto">{column.prompt}</pre> }).collect_view()
    };
    let seed = move |_| give_options.run(answers.current.get().iter().flat_map(seeds).collect());
    let is_sharing = RwSignal::new(false);
    view! {
        <Sentence text=Signal::derive(move || route.question.read().sentence.clone()) on_input=Callback::new(move |text| route.question.write().sentence = text) has_blank=true />
        <div class="chips examples" role="group" aria-labelledby="try">
            <span id="try">{t("Try")}</span>
            {move || answers.examples().into_iter().map(example).collect_view()}
        </div>
        <LanguageAdvice language=Signal::derive(move || answers.language.get().ok()) />
        <Chooser />
        {trouble}
        <div class="three">{[0, 1, 2].map(|column| view! { <WordColumn column shown is_stale /> })}</div>
        <p class="headline" role="status">{move || answers.current.get().map(|answer| [1, 2].map(|column| effect_of_place(&answer, column)))}</p>
        <div class="actions">
            <button class="primary" disabled=move || route.refuses([&answers.question.read().sentence]) on:click=seed>{t("Give it options")}</button>
            <button id="add-photo" on:click=move |_| photo_input.open.run(())>{t("Add a photo")}</button>
            <button id="change" hidden=route.is_kiosk() on:click=move |_| change.run(())>{t("Change it")}</button>
            <ShareButton is_open=is_sharing />
            <div class="switch" role="group" aria-label=t("Which words")>{[(Ranking::Likeliest, t("Likeliest")), (Ranking::Distinctive, t("Most distinctive"))].map(rank)}</div>
        </div>
        <Show when=move || is_sharing.get()><Sharing /></Show>
        <Provenance
            answered=Signal::derive(move || shown.get().map(|answer| (answer.source, answer.completed.origin)))
            check on_check=Callback::new(move |()| answers.to_check.set(answers.current.get()))
        >
            {hint(t("Each figure is the probability that the model goes on with exactly these words. The most distinctive ones are those that a column raises most above the other two. It read:"))}
            {prompts}
        </Provenance>
        <World />
    }
}

#[component]
fn WordColumn(column: usize, shown: Memo<Option<Answer>>, is_stale: Signal<bool>) -> impl IntoView {
    let (route, answers): (Route, Answers) = (expect_context(), expect_context());
    let bars = Memo::new(move |_| {
        let on_server =
            answers.check.get().and_then(Result::ok).map(|found| found.logprobs[column].clone());
        let bar = |(at, word): (usize, &Word)| Bar {
            text: word.text.clone(),
            probability: word.logprob.exp(),
            on_server: on_server.as_ref().and_then(|all| all.get(at)).map(|logprob| logprob.exp()),
            is_first: at == 0,
            is_accepted: false,
        };
        shown.read().iter().flat_map(|answer| answer.words(column)).enumerate().map(bar).collect()
    });
    // All columns share one scale, which leaves the longest bar some room.
    let scale = Signal::derive(move || {
        let highest = |answer: &Answer| {
            (0..3)
                .flat_map(|at| answer.words(at))
                .map(|word| word.logprob.exp())
                .fold(0.05, f64::max)
        };
        shown.read().as_ref().map_or(1.0, |answer| (highest(answer) * 1.25).min(1.0))
    });
    let heading = move || match column.checked_sub(1) {
        None => view! { <h2 class="place">{t("No place added")}</h2> }.into_any(),
        Some(at) => {
            let text = Signal::derive(move || route.question.read().places[at].clone());
            view! { <PlaceField column text on_input=Callback::new(move |text| route.question.write().places[at] = text) /> }.into_any()
        }
    };
    view! { <Column column bars scale is_stale>{heading()}</Column> }
}

/// One sentence on what naming a column's place did, with that place in the column's colour.
fn effect_of_place(answer: &Answer, column: usize) -> Option<AnyView> {
    const PLACE: char = '\u{1}';
    let place: (&str, &dyn std::fmt::Display) = ("place", &PLACE);
    let sentence = match answer.change(column)? {
        Change::Same(word) => {
            tf("Name {place}, and it still says “{word}”.", &[place, ("word", &word)])
        }
        Change::Other { before, after } => tf(
            "Name {place}, and “{before}” becomes “{after}”.",
            &[place, ("before", &before), ("after", &after)],
        ),
        Change::Unsure(word) => tf(
            "Name {place}, and it is unsure: “{word}” leads, but only faintly.",
            &[place, ("word", &word)],
        ),
        Change::SetsApart(word) => {
            tf("“{word}” sets {place} apart most.", &[place, ("word", &word)])
        }
        Change::NoWord => tf("For {place}, no such word was found.", &[place]),
    };
    let (before, after) = sentence.split_once(PLACE)?;
    let name = answer.question.places[column - 1].clone();
    Some(
        view! { {before.to_owned()}<bdi class=COLOURS[column]>{name}</bdi>{after.to_owned()}" " }
            .into_any(),
    )
}

#[component]
fn Sharing() -> impl IntoView {
    let answers: Answers = expect_context();
    let embedding = Signal::derive(move || {
        let question = answers.question.get();
        let places = question.request().places.join("; ");
        let model = question
            .model
            .map(|model| format!(r#" model="{}""#, escape(&model)))
            .unwrap_or_default();
        format!(
            "<script type=\"module\" src=\"{}whosenorm-embed.js\"></script>\n<whose-norm sentence=\"{}\" places=\"{};\"{model}></whose-norm>",
            escape(&site_address()),
            escape(&question.sentence),
            escape(&places)
        )
    });
    let chart = move || {
        let Answer { question, source, completed } = answers.current.get()?;
        let mut rows = Vec::new();
        for column in &completed.columns {
            let place = column.place.clone().unwrap_or_else(|| t("No place added"));
            let row = |word: &Word| Row {
                label: Label::quoting(&format!("{place}: {}", word.text)),
                cells: vec![Some(Cell::share(word.logprob.exp()))],
            };
            rows.extend(column.words.iter().map(row));
        }
        let ranking = if question.rank == Ranking::Likeliest {
            t("Likeliest")
        } else {
            t("Most distinctive")
        };
        let origin = words::origin(
            &words::source(source),
            &completed.origin.model,
            [&completed.origin.device],
        );
        let plot = Plot::Bars(Grid { columns: vec![Label::quoting(&ranking)], rows, unshown: 0 });
        Some(Chart {
            title: format!("{} …", question.sentence),
            plot,
            captions: vec![ranking, origin],
        })
    };
    let with_options = Signal::derive(move || {
        let answer = answers.current.get()?;
        Some(format!("{}&{}", answer.question.fragment(), Editing::New(seeds(&answer)).fragment()?))
    });
    view! {
        <Share with_options fragment=Signal::derive(move || answers.language.get().map(|_| answers.question.read().fragment()))>
            {hint(t("This code puts Ask into a page of your own."))}
            {copyable(t("Code to embed"), embedding)}
            {picture_buttons(chart)}
        </Share>
    }
}
