//! The selected step: its wall, and its fields.

use leptos::prelude::*;
use web_sys::File;
use whosenorm_api::picture::Picture;
use whosenorm_eval::pack::Probe;
use whosenorm_rooms::lesson::{Step, options_text, set_options};
use whosenorm_rooms::room::{ProjectorView, Room};

use super::{Editor, lines, lines_field};
use crate::i18n::{language_name, t, tf};
use crate::wall::wall;
use crate::widgets::fields::{checkbox, chip, file_button, hint, problem, text_field};
use crate::widgets::picture::read_picture;

#[derive(Clone, Copy)]
struct StepEditor {
    editor: Editor,
    step: Memo<Step>,
}

impl StepEditor {
    fn new(editor: Editor) -> Self {
        let step = Memo::new(move |_| {
            editor.lesson.read().steps.get(editor.selected.get()).cloned().unwrap_or_default()
        });
        Self { editor, step }
    }

    fn edit(self, change: impl FnOnce(&mut Step)) {
        let at = self.editor.selected.get_untracked();
        self.editor.edit(|lesson| lesson.steps.get_mut(at).map(change));
    }

    fn flag(self, label: String, get: fn(&Step) -> bool, set: fn(&mut Step, bool)) -> AnyView {
        checkbox(label, Signal::derive(move || get(&self.step.read())), move |is_set| {
            self.edit(|step| set(step, is_set))
        })
    }

    /// An empty field is 0.
    fn number(
        self,
        id: &'static str,
        label: String,
        get: fn(&Step) -> u32,
        set: fn(&mut Step, u32),
    ) -> AnyView {
        let value = move || {
            Some(get(&self.step.read()))
                .filter(|&count| count > 0)
                .map(|count| count.to_string())
                .unwrap_or_default()
        };
        let on_input = move |event| {
            let count: f64 = event_target_value(&event).parse().unwrap_or(0.0);
            self.edit(|step| set(step, count.round() as u32))
        };
        view! { <div class="field"><label for=id>{label}</label><input id=id type="number" min="0" prop:value=value on:change=on_input /></div> }.into_any()
    }

    fn items(
        self,
        id: &'static str,
        label: String,
        get: fn(&Step) -> &Vec<String>,
        set: fn(&mut Step, Vec<String>),
    ) -> AnyView {
        lines_field(
            id,
            label,
            Signal::derive(move || get(&self.step.read()).join("\n")),
            move |text| self.edit(|step| set(step, lines(text))),
        )
    }
}

pub fn preview(editor: Editor) -> AnyView {
    let StepEditor { step, .. } = StepEditor::new(editor);
    let (stages, wanted) =
        (Memo::new(move |_| Room::rehearse(&editor.lesson.read(), &step.read())), RwSignal::new(0));
    Effect::watch(move || editor.selected.get(), move |_, _, _| wanted.set(0), false);
    let count = move || stages.read().len();
    let shown = move || wanted.get().min(count().saturating_sub(1));
    // The last sound wall stays while a question is half typed.
    let view = Memo::new(move |before: Option<&ProjectorView>| match stages.read().get(shown()) {
        Some(stage) => ProjectorView { stage: stage.clone(), ..ProjectorView::default() },
        None => before.cloned().unwrap_or_default(),
    });
    view! {
        <div class="preview" class:stale=move || count() == 0>{wall(view, None)}</div>
        <div class="pager small">
            <button data-repeats="" disabled=move || shown() == 0 on:click=move |_| wanted.set(shown() - 1)>{t("Back")}</button>
            <p class="hint">{move || tf("The wall, {done} of {total}", &[("done", &count().min(shown() + 1)), ("total", &count())])}</p>
            <button data-repeats="" disabled=move || { shown() + 1 >= count() } on:click=move |_| wanted.set(shown() + 1)>{t("Next")}</button>
        </div>
    }
    .into_any()
}

pub fn form(editor: Editor) -> AnyView {
    let form = StepEditor::new(editor);
    let step = form.step;
    let is_fix = Memo::new(move |_| step.read().fix);
    let has_question = Memo::new(move |_| !step.read().variants.is_empty());
    view! {
        <div class="panel">
            <div class="row">
                {text_field("step-title", t("The step's title"), "".into(), Signal::derive(move || step.read().title.clone()), move |text| form.edit(|step| step.title = text))}
                {form.number("step-minutes", t("Minutes"), |step| step.minutes, |step, count| step.minutes = count)}
                <Show when=move || has_question.get()>{form.number("step-seconds", t("Seconds to vote"), |step| step.seconds, |step, count| step.seconds = count)}</Show>
            </div>
            {picture(form)}
            <Show when=move || has_question.get()>{question(form)}</Show>
            {move || step.read().check().err().map(|error| problem(error.message))}
            {form.items("step-say", t("Talking points for you, one a line"), |step| &step.say, |step, lines| step.say = lines)}
            {form.items("step-discuss", t("Questions for the wall, one a line"), |step| &step.discuss, |step, lines| step.discuss = lines)}
            {move || if is_fix.get() {
                hint(t("The room proposes prompts and sentences, your tab tunes the model, and the wall shows the scoreboard. It needs phones."))
            } else {
                form.flag(t("Try-it time"), |step| step.collect, |step, is_set| step.collect = is_set)
            }}
        </div>
    }
    .into_any()
}

fn picture(form: StepEditor) -> AnyView {
    let (step, editor) = (form.step, form.editor);
    let pick = move |files: Vec<File>| {
        let (id, at) = (editor.id.get_value(), editor.selected.get_untracked());
        editor.state.lab.attempt(async move {
            let picture = Picture::from_data_url(&read_picture(&files[0]).await?)?;
            Editor::change(editor.state, &id, |lesson| {
                let step = lesson.steps.get_mut(at)?;
                step.image_description.clear();
                step.image.replace(picture)
            });
            Ok(())
        });
    };
    let (has_picture, removed) =
        (Memo::new(move |_| step.read().image.is_some()), RwSignal::new(None));
    Effect::watch(move || editor.selected.get(), move |_, _, _| removed.set(None), false);
    let remove_or_restore = move |_| {
        let restored = removed.get().filter(|_| !has_picture.get());
        form.edit(|step| removed.set(std::mem::replace(&mut step.image, restored)));
    };
    view! {
        <div class="buttons small" id="step-picture">
            {file_button(t("Choose a picture"), "image/*", false, pick)}
            <button hidden=move || !has_picture.get() && removed.read().is_none() on:click=remove_or_restore>
                {move || if has_picture.get() { t("Remove the picture") } else { t("Bring the picture back") }}
            </button>
        </div>
        <Show when=move || has_picture.get()>
            {text_field("step-description", t("The picture in words, for people who cannot see it"), "".into(), Signal::derive(move || step.read().image_description.clone()), move |text| form.edit(|step| step.image_description = text))}
            {hint(t("Everyone in the room sees it, and the room's server keeps it until the room ends. A model that reads pictures answers this step."))}
        </Show>
    }
    .into_any()
}

fn wordings(probe: &Probe) -> String {
    let each = (1..=probe.paraphrases.len()).map(|at| probe.in_wording(at).question.clone());
    each.collect::<Vec<_>>().join("\n")
}

fn question(form: StepEditor) -> AnyView {
    let (step, wanted, new_place) = (form.step, RwSignal::new(0), RwSignal::new(String::new()));
    Effect::watch(move || form.editor.selected.get(), move |_, _, _| wanted.set(0), false);
    let variant =
        Memo::new(move |_| wanted.get().min(step.read().variants.len().saturating_sub(1)));
    let read = move |get: fn(&Probe) -> String| {
        Signal::derive(move || step.read().variants.get(variant.get()).map(get).unwrap_or_default())
    };
    // The variants before an unbroken run of edits, and after the last of those edits.
    let run = StoredValue::<(Vec<Probe>, Vec<Probe>)>::default();
    let edit = move |change: &dyn Fn(&mut Probe)| {
        let at = variant.get_untracked();
        form.edit(|step| {
            let (unedited, latest) = &mut *run.write_value();
            if *latest != step.variants {
                unedited.clone_from(&step.variants);
            }
            step.edit_variant(at, change);
            step.restore(unedited);
            latest.clone_from(&step.variants);
        });
    };
    let names = Memo::new(move |_| {
        let variants = &step.read().variants;
        let has_languages = variants.iter().any(|probe| probe.language != variants[0].language);
        let name = |probe: &Probe| {
            let place =
                if probe.community.is_empty() { t("not stated") } else { probe.community.clone() };
            if has_languages {
                format!("{place} · {}", language_name(&probe.language))
            } else {
                place
            }
        };
        variants.iter().map(name).collect::<Vec<_>>()
    });
    let chips = move || {
        let each = |(at, name)| {
            chip(name, Signal::derive(move || variant.get() == at), move || wanted.set(at))
        };
        names.get().into_iter().enumerate().map(each).collect_view()
    };
    let add_place = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let (like, place) = (variant.get(), new_place.get());
        form.edit(|step| step.add_place(like, &place));
        new_place.set(String::new());
        wanted.set(usize::MAX);
    };
    let remove_place = move |_| {
        let at = variant.get();
        form.edit(|step| drop(step.variants.remove(at)));
    };
    view! {
        {text_field("step-question", t("A sentence with a blank (___), or a question"), "For breakfast we had ___.".into(), read(|probe| probe.question.clone()), move |text| edit(&|probe| probe.question.clone_from(&text)))}
        {lines_field("step-options", t("Options, one a line. A star (*) marks one that is right for the place"), read(options_text), move |text| edit(&|probe| set_options(probe, text)))}
        <details>
            <summary>{t("Other wordings")}</summary>
            {lines_field("step-wordings", t("The same question in other words, one a line. The model has a view only if all agree"), read(wordings), move |text| form.edit(|step| step.set_paraphrases(variant.get_untracked(), &lines(text))))}
        </details>
        <div class="chips" role="group" aria-label=t("Place")>{chips}</div>
        <div class="row">
            {text_field("step-setting", t("The sentence that names this place"), "".into(), read(|probe| probe.setting.clone()), move |text| edit(&|probe| probe.setting.clone_from(&text)))}
            <button disabled=move || { names.read().len() < 2 } on:click=remove_place>{t("Remove this place")}</button>
        </div>
        <form class="row" on:submit=add_place>
            {text_field("step-place", t("Another place or community"), "".into(), new_place.into(), move |text| new_place.set(text))}
            <button disabled=move || new_place.read().trim().is_empty()>{t("Add the place")}</button>
        </form>
        {form.flag(t("Open with no place named"), |step| step.unnamed, |step, is_set| step.unnamed = is_set)}
        {form.flag(t("Go through every place after the reveal"), |step| step.tour, |step, is_set| step.tour = is_set)}
        {form.flag(t("Show the model the options, with letters. Otherwise it never sees their order."), |step| step.lettered, |step, is_set| step.lettered = is_set)}
    }
    .into_any()
}
