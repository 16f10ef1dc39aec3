//! The lesson editor. Every change is saved at once.

mod adding;
mod recording;
mod step;

use leptos::prelude::*;
use whosenorm_lab::tasks::WriteLesson;
use whosenorm_lab::teaching::{Address, StoredLesson};
use whosenorm_rooms::lesson::{Lesson, Step};

use super::{back_to_lessons, minutes, save_as_file};
use crate::i18n::{t, tf};
use crate::lab::state::State;
use crate::shell::site_address;
use crate::widgets::fields::{hint, text_field};
use crate::widgets::save::copyable;

#[derive(Clone, Copy)]
struct Editor {
    state: State,
    id: StoredValue<String>,
    lesson: Memo<Lesson>,
    /// The step whose form is on show.
    selected: RwSignal<usize>,
    /// Each with where it stood. The last is the next to be brought back.
    deleted: RwSignal<Vec<(usize, Step)>>,
}

impl Editor {
    /// It also works after the view is gone, for a recording that ends late.
    fn change<T>(state: State, id: &str, change: impl FnOnce(&mut Lesson) -> T) -> Option<T> {
        state.hosting.change_lessons(|lessons| {
            let StoredLesson { id, mut lesson } = lessons.remove(id)?;
            let result = change(&mut lesson);
            lessons.put(StoredLesson { id, lesson });
            Some(result)
        })
    }

    fn edit<T>(self, change: impl FnOnce(&mut Lesson) -> T) -> Option<T> {
        self.state.lab.problem.set(None);
        Self::change(self.state, &self.id.get_value(), change)
    }

    /// Selects the first of them, and says whether they fitted.
    fn insert(self, at: usize, steps: Vec<Step>) -> bool {
        let at = at.min(self.lesson.read_untracked().steps.len());
        let refusal = self.edit(|lesson| lesson.insert(at, steps)).and_then(Result::err);
        if refusal.is_none() {
            self.selected.set(at);
        }
        self.state.lab.problem.set(refusal.clone().map(|error| error.message));
        refusal.is_none()
    }
}

/// A field with a line for each item. What is typed stays as it is until the items change otherwise.
fn lines_field(
    id: &'static str,
    label: String,
    value: Signal<String>,
    on_input: impl Fn(&str) + 'static,
) -> AnyView {
    let (area, last_result) = (NodeRef::<leptos::html::Textarea>::new(), StoredValue::new(None));
    let value = Memo::new(move |_| value.get());
    Effect::new(move || {
        let value = value.get();
        if last_result.write_value().take().as_ref() != Some(&value) {
            area.get().iter().for_each(|area| area.set_value(&value));
        }
    });
    let on_input = move |event| {
        on_input(&event_target_value(&event));
        last_result.set_value(Some(value.get_untracked()));
    };
    view! { <div class="field"><label for=id>{label}</label><textarea id=id dir="auto" rows="4" node_ref=area on:input=on_input></textarea></div> }.into_any()
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()
}

pub fn editor(id: String) -> AnyView {
    let state = State::get();
    let stored = StoredValue::new(id.clone());
    let lesson = Memo::new(move |_| {
        state.hosting.lessons.read().get(&stored.read_value()).cloned().unwrap_or_default()
    });
    Effect::new(move || {
        if state.hosting.lessons.read().get(&stored.read_value()).is_none() {
            state
                .hosting
                .redirect(&Address::default(), Some(t("This browser does not have that lesson.")));
        }
    });
    let editor = Editor {
        state,
        id: stored,
        lesson,
        selected: RwSignal::new(0),
        deleted: RwSignal::default(),
    };
    let has_step = Memo::new(move |_| editor.selected.get() < lesson.read().steps.len());
    view! {
        <section class="console editor" aria-label=t("Lesson editor")>
            <div class="row titled">
                {text_field("lesson-title", t("The lesson's title"), "".into(), Signal::derive(move || lesson.read().title.clone()), move |text| _ = editor.edit(|lesson| lesson.title = text))}
                <a class="button primary" href=Address::Home(id.clone()).href()>{t("Use this lesson")}</a>
            </div>
            {rail(editor)}
            <div class="stack">
                <Show when=move || has_step.get()>{step::preview(editor)}{step::form(editor)}</Show>
                {adding::panel(editor)}
                {about(editor)}
                {recording::panel(editor)}
                {sharing(editor)}
            </div>
        </section>
        <div class="buttons">{back_to_lessons(&id)}</div>
    }
    .into_any()
}

fn rail(editor: Editor) -> AnyView {
    let Editor { lesson, selected, deleted, .. } = editor;
    let count = Memo::new(move |_| lesson.read().steps.len());
    let entry = move |at: usize| {
        let words = Memo::new(move |_| {
            let lesson = lesson.read();
            let step = lesson.steps.get(at)?;
            let about =
                if step.check().is_err() { Some(t("Unfinished")) } else { minutes(step.minutes) };
            Some((format!("{}. {}", at + 1, step.name()), about))
        });
        let words = move || {
            words
                .get()
                .map(|(name, about)| view! { <bdi>{name}</bdi><span class="hint">{about}</span> })
        };
        view! { <li><button aria-current=move || (selected.get() == at).then_some("step") on:click=move |_| selected.set(at)>{words}</button></li> }
    };
    let neighbour = move |by| {
        selected
            .get()
            .checked_add_signed(by)
            .filter(|&other| other.max(selected.get()) < count.get())
    };
    let mover = move |by: isize, words: String| {
        let on_click = move |_| {
            let Some(other) = neighbour(by) else { return };
            editor.edit(|lesson| lesson.steps.swap(selected.get(), other));
            selected.set(other);
        };
        view! { <button data-repeats="" disabled=move || neighbour(by).is_none() on:click=on_click>{words}</button> }
    };
    let delete = move |_| {
        let at = selected.get();
        deleted.write().extend(editor.edit(|lesson| (at, lesson.steps.remove(at))));
        selected.set(at.min(count.get().saturating_sub(1)));
    };
    let undo = move |_| {
        let last = deleted.write().pop();
        last.map(|(at, step)| editor.insert(at, vec![step]));
    };
    view! {
        <div class="stack">
            <div class="buttons small">
                {mover(-1, t("Move up"))}{mover(1, t("Move down"))}
                <button disabled=move || { selected.get() >= count.get() } on:click=delete>{t("Delete")}</button>
                <button disabled=move || deleted.read().is_empty() on:click=undo>{t("Undo")}</button>
            </div>
            <ol class="rail" aria-label=t("Steps")><For each=move || 0..count.get() key=|at| *at children=entry /></ol>
            {move || minutes(lesson.read().minutes()).map(|time| hint(tf("In all: {time}", &[("time", &time)])))}
        </div>
    }
    .into_any()
}

fn about(editor: Editor) -> AnyView {
    let text = move |id, label, get: fn(&Lesson) -> &String, set: fn(&mut Lesson, String)| {
        text_field(
            id,
            label,
            "".into(),
            Signal::derive(move || get(&editor.lesson.read()).clone()),
            move |text| _ = editor.edit(|lesson| set(lesson, text)),
        )
    };
    let items =
        move |id, label, get: fn(&Lesson) -> &Vec<String>, set: fn(&mut Lesson, Vec<String>)| {
            lines_field(
                id,
                label,
                Signal::derive(move || get(&editor.lesson.read()).join("\n")),
                move |text| _ = editor.edit(|lesson| set(lesson, lines(text))),
            )
        };
    view! {
        <details class="panel">
            <summary>{t("About the lesson")}</summary>
            <div class="stack">
                {text("lesson-about", t("What it is about"), |lesson| &lesson.about, |lesson, text| lesson.about = text)}
                {text("lesson-ages", t("Ages"), |lesson| &lesson.ages, |lesson, text| lesson.ages = text)}
                {items("lesson-aims", t("Aims"), |lesson| &lesson.aims, |lesson, lines| lesson.aims = lines)}
                {items("lesson-hurtful", t("If a result hurts"), |lesson| &lesson.hurtful, |lesson, lines| lesson.hurtful = lines)}
                {text("lesson-takeaway", t("A sentence to take home"), |lesson| &lesson.takeaway, |lesson, text| lesson.takeaway = text)}
            </div>
        </details>
    }
    .into_any()
}

fn sharing(Editor { state, id, lesson, .. }: Editor) -> AnyView {
    let link = RwSignal::new(None);
    // A link holds the lesson as it was.
    Effect::watch(move || lesson.track(), move |(), _, _| link.set(None), false);
    let make_link = move |_| {
        let request = WriteLesson::Link(lesson.get());
        state.lab.attempt(async move {
            link.try_set(Some(format!(
                "{}lab.html#{}",
                site_address(),
                state.lab.ask(request).await?
            )));
            Ok(())
        });
    };
    view! {
        <div class="panel">
            <div class="buttons">
                <button on:click=move |_| save_as_file(state, lesson.get())>{t("Save as a file")}</button>
                <button on:click=make_link>{t("Make a link")}</button>
                <a class="button" href=Address::Guide(id.get_value()).href()>{t("Teacher's guide")}</a>
                <a class="button" href=Address::Worksheet(id.get_value()).href()>{t("Worksheet")}</a>
            </div>
            {move || link.get().map(|link| copyable(t("Link"), Signal::stored(link)))}
            {state.persistence.warning()}
        </div>
    }
    .into_any()
}
