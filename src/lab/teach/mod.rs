//! Teach: choose, edit and print lessons, and take one through in a room or on a projector alone.

mod editor;
mod home;
mod opening;
mod print;
mod room;

use leptos::prelude::*;
use whosenorm_api::{Error, Result};
use whosenorm_lab::tasks::{GetLesson, WriteLesson};
use whosenorm_lab::teaching::{ANY_PACK, Address};
use whosenorm_rooms::lesson::{BUILT_IN, Lesson, Step};

use super::runner::new_name;
use super::state::State;
use crate::i18n::t;
use crate::widgets::save::save_text;

pub fn page() -> AnyView {
    let state = State::get();
    // The home page stays as it is when another lesson is picked.
    let address = Memo::new(move |_| match state.hosting.address.get() {
        Address::Home(_) => Address::default(),
        other => other,
    });
    let content = move || {
        let address = address.get();
        let notice = state.hosting.notice.try_update_untracked(Option::take).flatten();
        let page = untrack(|| match address {
            Address::Home(_) => home::home(),
            Address::Editor(id) => editor::editor(id),
            Address::Guide(id) => print::page(id, print::guide),
            Address::Worksheet(id) => print::page(id, print::worksheet),
            Address::Room(code) => room::live(&code),
            Address::Projector => room::alone(),
            Address::Shared(fragment) => pass_on(state, receive(state, fragment)),
            Address::NewStep(question) => {
                pass_on(state, async move { add_from_ask(state, &question) })
            }
        });
        (notice.map(|words| view! { <p class="notice" role="status">{words}</p> }), page)
    };
    content.into_any()
}

/// The work gives the address to go on to, and what to say there.
fn pass_on(
    state: State,
    work: impl Future<Output = Result<(Address, String)>> + 'static,
) -> AnyView {
    state.lab.attempt(async move {
        let outcome = work.await;
        let (address, notice) = outcome.clone().ok().unzip();
        state.hosting.redirect(&address.unwrap_or_default(), notice);
        outcome.map(drop)
    });
    ().into_any()
}

async fn receive(state: State, fragment: String) -> Result<(Address, String)> {
    let id = keep(state, state.lab.ask(GetLesson::Link(fragment)).await?);
    Ok((
        Address::Home(id),
        t(
            "Someone shared this lesson by link. Nobody has checked its text or its recorded answers.",
        ),
    ))
}

/// It goes to the end of the lesson that was changed last.
fn add_from_ask(state: State, question: &str) -> Result<(Address, String)> {
    let step = Step::from_ask(question)?;
    let last = state.hosting.lessons.read_untracked().0.first().map(|stored| stored.id.clone());
    let id = last.unwrap_or_else(|| keep(state, blank_lesson()));
    state.hosting.change_lessons(|lessons| lessons.0[0].lesson.insert(usize::MAX, vec![step]))?;
    Ok((Address::Editor(id), t("The question from Ask is now this lesson's last step.")))
}

fn blank_lesson() -> Lesson {
    Lesson { title: t("My lesson"), ..Lesson::default() }
}

/// Adds it to the teacher's own lessons, and gives its id.
fn keep(state: State, lesson: Lesson) -> String {
    state.persistence.request();
    state.hosting.change_lessons(|lessons| lessons.add(new_name(), lesson))
}

/// The steps that the pack picker's choice would make.
fn of_picked_pack(State { questions, .. }: State) -> GetLesson {
    GetLesson::OfPack {
        pack: questions.pack.get(),
        selection: questions.selection.get(),
        method: questions.method.get(),
    }
}

fn look_up(state: State, id: Signal<String>) -> Memo<Option<Lesson>> {
    let from_worker: Memo<Option<Lesson>> = state.lab.follow(move || match id.get() {
        id if id == ANY_PACK => Some(of_picked_pack(state)),
        id => BUILT_IN.contains(&&*id).then_some(GetLesson::BuiltIn(id)),
    });
    Memo::new(move |_| {
        state.hosting.lessons.read().get(&id.read()).cloned().or_else(|| from_worker.get())
    })
}

fn save_as_file(state: State, lesson: Lesson) {
    state.lab.attempt(async move {
        let text = state.lab.ask(WriteLesson::File(lesson)).await?;
        save_text("lesson.toml", &text, "text/plain")
            .map_err(|_| Error::storage(t("The browser could not make that file.")))
    });
}

fn back_to_lessons(id: &str) -> AnyView {
    view! { <a class="button" href=Address::Home(id.into()).href()>{t("Back to the lessons")}</a> }
        .into_any()
}

fn minutes(count: u32) -> Option<String> {
    (count > 0).then(|| crate::i18n::tf("{count} min", &[("count", &count)]))
}

fn list(lines: Vec<String>) -> AnyView {
    view! { <ul class="points">{lines.into_iter().map(|line| view! { <li dir="auto">{line}</li> }).collect_view()}</ul> }.into_any()
}
