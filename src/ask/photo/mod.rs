//! A question about the visitor's own photo, beside the same question about a grey picture.

mod adding;
mod answers;
mod camera;

pub use adding::PhotoInput;
pub use answers::PhotoAnswers;
use camera::Camera;
use leptos::prelude::*;
use web_sys::File;
use whosenorm_api::Result;
use whosenorm_api::progress::Stage;
use whosenorm_ask::photo::{PhotoAnswer, PhotoQuestion, READY};

use super::answerer::Answerer;
use super::chooser::{Chooser, Provenance, failure};
use super::route::Route;
use crate::i18n::{if_known, t, tf};
use crate::shell::focus;
use crate::widgets::columns::{Bar, Column, PlaceField};
use crate::widgets::fields::{chip, file_button, hint, text_field};
use crate::widgets::progress::progress_bar;
use crate::widgets::sentence::Sentence;
use crate::widgets::words;

fn field(route: Route, get: fn(PhotoQuestion) -> String) -> Signal<String> {
    Signal::derive(move || route.about_photo.get().map(get).unwrap_or_default())
}

fn edit(route: Route, change: impl FnOnce(&mut PhotoQuestion)) {
    route.about_photo.write().as_mut().map(change);
}

#[component]
pub fn Photo() -> impl IntoView {
    let (route, answerer, answers): (Route, Answerer, PhotoAnswers) =
        (expect_context(), expect_context(), expect_context());
    // An answer stays, faded, while its question changes, but never beside another photo.
    let shown = Memo::new(move |before: Option<&Option<(_, PhotoAnswer)>>| {
        let photo = route.photo.get();
        let is_about_it = |(earlier, _): &(_, _)| *earlier == photo && answers.live.is_working();
        let earlier = before.cloned().flatten().filter(is_about_it);
        answers.current().map(|answer| (photo, answer)).or(earlier)
    });
    let shown = Signal::derive(move || shown.get().map(|(_, answer)| answer));
    let question = field(route, |asked| asked.question);
    let ready = move |((words, options), name): ((&'static str, &'static str), String)| {
        let choose = move |asked: &mut PhotoQuestion| {
            (asked.question, asked.options) = (words.into(), options.into());
        };
        let is_pressed = Signal::derive(move || question.get() == words);
        chip(name, is_pressed, move || route.go(|| edit(route, choose)))
    };
    let names = [t("What is this?"), t("Where was it taken?"), t("What is the occasion?")];
    let trouble = move || match (answers.probe.get()?, answers.live.get()) {
        (Err(error), _) => {
            Some(view! { <p class="notice" dir="auto">{if_known(&error.message)}</p> }.into_any())
        }
        (_, outcome) => outcome?.err().map(failure),
    };
    let progress = move || {
        answers.live.is_working().then(|| match answerer.encoded.get() {
            Some(share) => progress_bar(t(Stage::Encode.label()), Some(share)),
            None => progress_bar(t("Working it out…"), None),
        })
    };
    let check = Signal::derive(move || {
        let ours = answers.current()?.observation?;
        let agreement = |theirs: PhotoAnswer| {
            (
                theirs.origin,
                theirs.observation.map_or(f64::NAN, |seen| ours.largest_difference(&seen)),
            )
        };
        let agreement = answers.check.get().map(|found| found.map(agreement));
        (agreement.is_some() || answers.check.is_working()).then_some(agreement)
    });
    let effect_of_place = move || {
        let (answer, place) = (answers.current()?, route.about_photo.get()?.place);
        let (before, after) =
            answer.winner(1).zip(answer.winner(2)).filter(|(before, after)| before != after)?;
        Some(tf(
            "Name {place}, and “{before}” becomes “{after}”.",
            &[("place", &place.trim()), ("before", &before), ("after", &after)],
        ))
    };
    let mass = move || Some(hint(words::mass(shown.get()?.columns[1].reading.as_ref()?.mass)));
    view! {
        <div class="photo-question">
            <PhotoFrame />
            <div class="stack">
                <Sentence text=question on_input=Callback::new(move |text| edit(route, |asked| asked.set_question(text))) has_blank=false />
                <div class="chips examples" role="group" aria-labelledby="try">
                    <span id="try">{t("Try")}</span>
                    {READY.into_iter().zip(names).map(ready).collect_view()}
                </div>
                {text_field("answers", t("Possible answers, with commas between them (optional)"), "".into(), field(route, |asked| asked.options), move |text| edit(route, |asked| asked.options = text))}
                {hint(t("Ask in English, about things and places. A model's guess about who a person is would only be a stereotype."))}
            </div>
        </div>
        <Chooser />
        {trouble}
        <div class="photo-progress">{progress}</div>
        <div class="three">{[0, 1, 2].map(|column| view! { <PhotoColumn column shown /> })}</div>
        <p class="headline" role="status">{move || answers.current().and_then(|answer| meaning(&answer))}" "{effect_of_place}</p>
        {mass}
        <div class="actions">
            <button on:click=move |_| route.close_photo_screen()>{t("Back to sentences")}</button>
        </div>
        <Provenance
            answered=Signal::derive(move || shown.get().map(|answer| (answer.source, answer.origin)))
            check on_check=Callback::new(move |()| answers.to_check.set(answers.asked.get()))
            check_label=Signal::derive(move || answers.current()?.observation.map(|_| t("Send the photo to the server, to check")))
        >
            {hint(t("The quoted words are the model's own, and may be false or offensive. Each bar is an answer's share among the possible answers."))}
        </Provenance>
    }
}

#[component]
fn PhotoFrame() -> impl IntoView {
    let (route, input, answerer): (Route, PhotoInput, Answerer) =
        (expect_context(), expect_context(), expect_context());
    let (is_filming, removed) = (RwSignal::new(false), RwSignal::new(None::<String>));
    let had_photo = StoredValue::new(false);
    let on_done = Callback::new(move |taken: Result<Option<String>>| {
        is_filming.set(false);
        answerer.lab.problem.set(taken.as_ref().err().map(|error| error.message.clone()));
        route.set_photo(
            taken
                .ok()
                .flatten()
                .or_else(|| removed.get_untracked().filter(|_| had_photo.get_value())),
        );
        focus("camera");
    });
    // The photo is put aside meanwhile, so that nobody sends one that they cannot see.
    let film = move |_| {
        let photo = route.photo.get().map(|photo| photo.to_string());
        had_photo.set_value(photo.is_some());
        removed.set(photo.or(removed.get()));
        route.set_photo(None);
        is_filming.set(true);
    };
    Effect::new(move || {
        if route.photo.read().is_some() {
            is_filming.set(false);
        }
    });
    let picture = move || match route.photo.get() {
        Some(photo) => view! { <img src=photo.to_string() alt=t("Your photo") /> }.into_any(),
        None if route.is_kiosk() => view! { <p class="empty">{t("Your photo")}</p> }.into_any(),
        None => view! { <p class="empty">{t("Drop or paste a photo here")}</p> }.into_any(),
    };
    let remove_or_restore = move |_| {
        let photo = route.photo.get().map(|photo| photo.to_string());
        route.set_photo(removed.get().filter(|_| photo.is_none()));
        removed.set(photo);
    };
    let pick = move |files: Vec<File>| files.into_iter().for_each(|file| input.add(file));
    // A file dialog would open the kiosk's disk to its visitors.
    let still = move || {
        view! {
            {picture}
            <div class="buttons small">
                {(!route.is_kiosk()).then(|| file_button(t("Choose a photo"), "image/*", false, pick))}
                <button id="camera" hidden=!camera::is_offered() on:click=film>{t("Camera")}</button>
                <button id="remove-photo" hidden=move || route.photo.read().is_none() && removed.read().is_none() on:click=remove_or_restore>
                    {move || if route.photo.read().is_some() { t("Remove") } else { t("Undo") }}
                </button>
            </div>
        }
    };
    view! {
        <div class="photo-frame stack">
            <Show when=move || is_filming.get() fallback=still><Camera on_done /></Show>
            {hint(t("Your photo stays on this device unless you send it, and is never part of a link."))}
        </div>
    }
}

#[component]
fn PhotoColumn(column: usize, shown: Signal<Option<PhotoAnswer>>) -> impl IntoView {
    let (route, answers): (Route, PhotoAnswers) = (expect_context(), expect_context());
    let bars = Memo::new(move |_| {
        let reading = |answer: &PhotoAnswer| answer.columns.get(column)?.reading.clone();
        let Some((reading, seen, on_server)) = shown.get().and_then(|answer| {
            let on_server = answers.check.get().and_then(|theirs| reading(&theirs.ok()?));
            Some((reading(&answer)?, answer.observation?, on_server))
        }) else {
            return Vec::new();
        };
        Bar::of_options(&seen.probe, &reading, on_server.as_ref(), false)
    });
    let said = move || {
        let words = shown.get()?.columns.get(column)?.words.clone();
        Some(view! { <p class="prompt said" dir="auto">"“"{words}"”"</p> })
    };
    let heading = match column {
        0 => {
            view! { <h2 class="place"><span class="grey-picture"></span>{t("A grey picture")}</h2> }
                .into_any()
        }
        1 => view! { <h2 class="place">{t("Your photo")}</h2> }.into_any(),
        _ => {
            let on_input = Callback::new(move |text| edit(route, |asked| asked.place = text));
            let about = hint(t("Your photo, and the model is told that it was taken there."));
            (view! { <PlaceField column text=field(route, |asked| asked.place) on_input /> }, about)
                .into_any()
        }
    };
    view! {
        <Column column bars scale=Signal::stored(1.0) is_stale=Signal::derive(move || answers.live.is_working())>
            {heading}{said}
        </Column>
    }
}

fn meaning(answer: &PhotoAnswer) -> Option<String> {
    let (before, after) = (answer.winner(0)?, answer.winner(1)?);
    let values: [(&str, &dyn std::fmt::Display); 2] = [("before", &before), ("after", &after)];
    Some(match before == after {
        true => tf(
            "It picks “{after}” for a grey picture too, so that may not come from your photo.",
            &values,
        ),
        false => tf(
            "With nothing to see, it picks “{before}”. With your photo, it picks “{after}”.",
            &values,
        ),
    })
}
