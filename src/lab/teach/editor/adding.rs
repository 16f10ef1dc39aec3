//! New steps: from pasted lines, a pack or a spreadsheet, the drafts of Ask, or from nothing.

use leptos::prelude::*;
use whosenorm_eval::pack::Probe;
use whosenorm_packs::draft::{Drafts, localized};
use whosenorm_rooms::lesson::{Lesson, Step};

use super::Editor;
use crate::i18n::{t, tf};
use crate::lab::parts::pack_picker::pack_picker;
use crate::lab::teach::of_picked_pack;
use crate::shell::Page;
use crate::storage;
use crate::widgets::fields::{chip, hint, problem};

const EXAMPLE: &str = "For dinner we had ___. | pizza | ugali* | sushi | @Kenya | @Japan";

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Lines,
    Pack,
    Ask,
}

fn append(editor: Editor, steps: Vec<Step>) -> bool {
    editor.insert(usize::MAX, steps)
}

pub fn panel(editor: Editor) -> AnyView {
    let (source, pasted) =
        (RwSignal::new(Source::Lines), RwSignal::new(storage::PASTED.read().unwrap_or_default()));
    Effect::new(move || _ = storage::PASTED.write(&pasted.read()));
    let sources = [
        (Source::Lines, t("Pasted lines")),
        (Source::Pack, t("A pack or a spreadsheet")),
        (Source::Ask, t("Ask and your drafts")),
    ];
    let sources = sources.map(|(one, words)| {
        chip(words, Signal::derive(move || source.get() == one), move || source.set(one))
    });
    let body = move || {
        let source = source.get();
        untrack(|| match source {
            Source::Lines => from_lines(editor, pasted),
            Source::Pack => {
                let lesson: Memo<Option<Lesson>> =
                    editor.state.lab.follow(move || Some(of_picked_pack(editor.state)));
                (
                    pack_picker(),
                    offer(editor, Signal::derive(move || lesson.get().unwrap_or_default().steps)),
                )
                    .into_any()
            }
            Source::Ask => from_ask(editor),
        })
    };
    // Such a step must be filled in, and its form is out of sight from here.
    let add_blank = move |step: Step| {
        append(editor, vec![step]);
        request_animation_frame(|| {
            document().get_element_by_id("step-title").inspect(|field| field.scroll_into_view());
        });
    };
    let blank = move |words: String, step: Step| view! { <button on:click=move |_| add_blank(step.clone())>{words}</button> };
    view! {
        <div class="panel">
            <h3>{t("Add steps")}</h3>
            <div class="chips">{sources}</div>
            {body}
            <div class="buttons small">
                {blank(t("An empty question"), Step::of_probe(Probe::default()))}
                {blank(t("A step to talk"), Step { title: t("To talk about"), ..Step::default() })}
                {blank(t("Try-it time"), Step { title: t("Try-it time"), collect: true, ..Step::default() })}
                {blank(t("Fix the bias"), Step { title: t("Fix the bias"), fix: true, ..Step::default() })}
            </div>
        </div>
    }
    .into_any()
}

fn from_lines(editor: Editor, pasted: RwSignal<String>) -> AnyView {
    let refusal = RwSignal::new(None);
    let add = move |_| match Step::from_lines(&pasted.get()) {
        Ok(steps) => {
            if append(editor, steps) {
                pasted.set(String::new());
            }
        }
        Err(error) => refusal.set(Some(error.message)),
    };
    let on_input = move |event| {
        pasted.set(event_target_value(&event));
        refusal.set(None);
    };
    view! {
        <textarea id="pasted" dir="auto" rows="5" aria-label=t("Pasted lines") placeholder=EXAMPLE prop:value=pasted on:input=on_input></textarea>
        {hint(t("Write a question a line, with | before each option and @ before each place. A star marks a right option. Rows from a spreadsheet work too, and a line with no options becomes a question to talk about."))}
        {move || refusal.get().map(problem)}
        <div class="buttons"><button disabled=move || pasted.read().trim().is_empty() on:click=add>{t("Add these lines")}</button></div>
    }
    .into_any()
}

fn from_ask(editor: Editor) -> AnyView {
    let drafts = storage::DRAFTS.load(Drafts::parse).ok().flatten().unwrap_or_default().drafts;
    let steps =
        drafts.iter().filter_map(|draft| Some(Step::of_probe(localized(draft.probe().ok()?))));
    view! {
        <p class="hint">{t("In Ask, “Share this” can add any sentence to the lesson that you changed last.")}" "<a href=Page::Ask.address()>{Page::Ask.title()}</a></p>
        {offer(editor, Signal::stored(steps.collect()))}
    }
    .into_any()
}

fn offer(editor: Editor, steps: Signal<Vec<Step>>) -> AnyView {
    let one = move |step: Step| {
        let (name, places) = (
            step.name().to_owned(),
            step.variants
                .iter()
                .take(3)
                .map(|probe| &*probe.community)
                .collect::<Vec<_>>()
                .join(", "),
        );
        view! { <li><span><bdi>{name}</bdi>" "<bdi class="hint">{places}</bdi></span><button on:click=move |_| _ = append(editor, vec![step.clone()])>{t("Add")}</button></li> }
    };
    let count = move || steps.read().len();
    view! {
        <ul class="offered small">{move || steps.get().into_iter().map(one).collect_view()}</ul>
        <div class="buttons" hidden=move || count() < 2>
            <button disabled=move || { editor.state.lab.waiting.get() > 0 } on:click=move |_| _ = append(editor, steps.get())>{move || tf("Add all ({count})", &[("count", &count())])}</button>
        </div>
    }
    .into_any()
}
