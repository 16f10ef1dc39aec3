//! The teacher's rooms and lessons.

use leptos::prelude::*;
use whosenorm_lab::protocol::ReadLesson;
use whosenorm_lab::teaching::{ANY_PACK, Address, HostedRoom, StoredLesson};
use whosenorm_rooms::lesson::{BUILT_IN, Lesson, Step};

use super::opening::opening;
use super::{blank_lesson, keep, list, look_up, minutes, save_as_file};
use crate::i18n::{t, tf};
use crate::lab::parts::pack_picker::pack_picker;
use crate::lab::state::State;
use crate::shell::{History, set_address};
use crate::storage;
use crate::widgets::fields::{file_button, hint, select};

pub fn home() -> AnyView {
    let state = State::get();
    let hosting = state.hosting;
    let own_id = move |id: &String| hosting.lessons.read().get(id).is_some();
    let id = Memo::new(move |_| match hosting.address.get() {
        Address::Home(id) if id == ANY_PACK || BUILT_IN.contains(&&*id) || own_id(&id) => id,
        _ => BUILT_IN[0].into(),
    });
    let pick = move |id: String| {
        let address = Address::Home(id);
        set_address(&address.href(), History::Replace);
        hosting.address.set(address);
    };
    let lesson = look_up(state, id.into());
    let lessons = move || {
        let names = [t("A 10-minute demo"), t("A 45-minute class"), t("A 90-minute workshop")];
        let own: Vec<_> = hosting
            .lessons
            .read()
            .0
            .iter()
            .map(|stored| (stored.id.clone(), stored.lesson.title.clone()))
            .collect();
        BUILT_IN
            .map(String::from)
            .into_iter()
            .zip(names)
            .chain(own)
            .chain([(ANY_PACK.into(), t("Any pack"))])
            .collect()
    };
    let open_file = move |files: Vec<_>| {
        state.lab.attempt(async move {
            let id = keep(state, state.lab.ask_about(ReadLesson, &files).await?);
            if matches!(hosting.address.get_untracked(), Address::Home(_)) {
                pick(id);
            }
            Ok(())
        });
    };
    let edit = move |lesson: Lesson| hosting.go(&Address::Editor(keep(state, lesson)));
    let is_ready = Signal::derive(move || lesson.read().is_some() && state.lab.waiting.get() == 0);
    let deleted = RwSignal::new(None::<StoredLesson>);
    let undo = move |_| {
        let Some(stored) = deleted.write().take() else { return };
        pick(stored.id.clone());
        hosting.change_lessons(|lessons| lessons.put(stored));
    };
    view! {
        <p>{t("A class guesses what the model will say, sees its answer, and then tries sentences of its own. Participants join from their phones, with no account or name.")}</p>
        {rooms(state)}
        <div class="columns">
            <div class="panel">
                <div class="row">
                    {select("lesson", t("Lesson"), lessons, move || id.get(), pick)}
                    <button on:click=move |_| edit(blank_lesson())>{t("New lesson")}</button>
                    {file_button(t("Open a lesson"), ".toml,.txt", false, open_file)}
                </div>
                <Show when=move || deleted.read().is_some()>
                    <p class="notice" role="status">{t("The lesson is deleted.")}" "<button on:click=undo>{t("Undo")}</button></p>
                </Show>
                <Show when=move || id.get() == ANY_PACK>{pack_picker()}</Show>
                {move || lesson.read().as_ref().map(outline)}
                <fieldset disabled=move || !is_ready.get()>
                    <div class="buttons small">
                        <button on:click=move |_| lesson.get().into_iter().for_each(edit)>{move || if own_id(&id.read()) { t("Edit") } else { t("Edit a copy") }}</button>
                        <a class="button" href=move || Address::Guide(id.get()).href()>{t("Teacher's guide")}</a>
                        <a class="button" href=move || Address::Worksheet(id.get()).href()>{t("Worksheet")}</a>
                        <button on:click=move |_| lesson.get().into_iter().for_each(|lesson| save_as_file(state, lesson))>{t("Save as a file")}</button>
                        <button hidden=move || !own_id(&id.read()) on:click=move |_| {
                            let id = id.get();
                            deleted.set(hosting.change_lessons(|lessons| lessons.remove(&id)));
                        }>{t("Delete")}</button>
                    </div>
                </fieldset>
            </div>
            {opening(lesson, is_ready)}
        </div>
    }
    .into_any()
}

fn rooms(state: State) -> AnyView {
    let room = |HostedRoom { keys, title }| {
        let href = Address::Room(keys.code.clone()).href();
        view! { <a class="button" href=href><b class="code">{keys.code}</b>" "<bdi>{title}</bdi></a> }
    };
    let has_projector = storage::PROJECTOR.read().is_some();
    view! {
        <section class="rooms" hidden=move || state.hosting.rooms.read().0.is_empty() && !has_projector>
            <h2>{t("Your rooms")}</h2>
            <div class="buttons">
                {move || state.hosting.rooms.get().0.into_iter().map(room).collect_view()}
                {has_projector.then(|| view! { <a class="button" href=Address::Projector.href()>{t("Back to the projector")}</a> })}
            </div>
        </section>
    }
    .into_any()
}

fn outline(lesson: &Lesson) -> AnyView {
    const LISTED: usize = 14;
    let row = |step: &Step| view! { <tr><th scope="row" dir="auto">{step.name().to_owned()}</th><td>{minutes(step.minutes)}</td></tr> };
    let ages = (!lesson.ages.is_empty()).then(|| tf("Ages: {ages}", &[("ages", &lesson.ages)]));
    view! {
        <h2 dir="auto">{lesson.title.clone()}</h2>
        {(lesson.minutes() > 0).then(|| hint(lesson.about.clone()))}
        {ages.map(hint)}
        {list(lesson.aims.clone())}
        <table class="listing"><tbody>{lesson.steps.iter().take(LISTED).map(row).collect_view()}</tbody></table>
        {(lesson.steps.len() > LISTED).then(|| hint(tf("{done} of {total}", &[("done", &LISTED), ("total", &lesson.steps.len())])))}
    }
    .into_any()
}
