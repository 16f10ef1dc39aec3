//! The form for a new run: the questions, what to compare with, and the model.

mod comparisons;

use comparisons::{Comparisons, Tuning};
use leptos::prelude::*;
use whosenorm_lab::job::PackChoice;
use whosenorm_packs::data::BUILT_IN;

use super::parts::model_picker::model_picker;
use super::parts::pack_picker::{Entry, pack_picker, pick};
use super::parts::runs::about_pack;
use super::runner;
use super::state::State;
use crate::i18n::t;
use crate::widgets::fields::choice_card;
use crate::widgets::words;

#[component]
pub fn NewRun() -> impl IntoView {
    let state = State::get();
    let State { questions, models, viewing, .. } = state;
    Effect::new(move || models.needs_pictures.set(questions.has_pictures.get()));
    on_cleanup(move || models.needs_pictures.set(false));
    let pack = move |name: &'static str| {
        let is_chosen = move || {
            questions.offered.read().is_none()
                && questions.pack.get() == PackChoice::BuiltIn(name.into())
        };
        Some(choice_card("pack-card", about_pack(name)?, Signal::derive(is_chosen), move || {
            pick(state, Entry::BuiltIn(name))
        }))
    };
    let model = move || {
        let own = models.model_files.read().first().map(|file| file.name());
        own.unwrap_or_else(|| words::short_name(&models.model_name()).into())
    };
    let is_blocked = move || {
        state.is_busy() || questions.offered.read().is_some() || state.site.server.read().is_none()
    };
    view! {
        <section class="panel new-run" aria-labelledby="new-run" hidden=move || !viewing.has_form.get()>
            <h2 id="new-run" tabindex="-1">{t("New run")}</h2>
            <fieldset disabled=move || state.is_busy()>
                <legend>{t("Questions")}</legend>
                <div class="choice-cards">{BUILT_IN.map(|(name, _)| pack(name))}</div>
                {pack_picker()}
            </fieldset>
            <Comparisons />
            <details class="settings">
                <summary>{t("On this device")}": "<bdi>{model}</bdi></summary>
                <fieldset disabled=move || state.is_busy()>{model_picker()}</fieldset>
            </details>
            <div class="buttons">
                <button class="primary" disabled=is_blocked on:click=move |_| runner::start_benchmark(state)>{t("Run")}</button>
                <button on:click=move |_| viewing.go(|shown| shown.has_form = false)>{t("Close")}</button>
            </div>
            <Tuning />
        </section>
    }
}
