//! Opening a file of questions: a preview of what was read, on which its columns can be named.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use leptos::prelude::*;
use web_sys::File;
use whosenorm_api::Choice as _;
use whosenorm_api::Result;
use whosenorm_eval::pack::{ImportSample, Layout, Preview, PreviewColumn, Probe, Role};
use whosenorm_eval::trial::Condition;

use crate::clients::LabClient;
use crate::i18n::{t, tf};
use crate::widgets::fields::{checkbox, file_button, folder_button, hint, problem};

const PACK_FILES: &str = ".csv,.tsv,.txt,.xlsx,.xls,.ods,.json,.jsonl,.ndjson,.toml,.parquet,.xml,.gift,.zip,.gz,.tgz,.tar,.jpg,.jpeg,.png,.webp";

/// One reading of the user's files.
pub struct Reading {
    pub files: Vec<File>,
    pub layout: Layout,
    /// The same files were read before, with another layout.
    pub is_repeat: bool,
}

type ReadFiles = dyn Fn(Reading) -> LocalBoxFuture<'static, Result<ImportSample>>;

#[derive(Clone, Copy)]
pub struct Importer {
    lab: LabClient,
    read: StoredValue<Rc<ReadFiles>, LocalStorage>,
    files: StoredValue<Vec<File>, LocalStorage>,
    /// The last reading that was answered.
    shown: RwSignal<Option<(Layout, ImportSample)>>,
    is_reading: RwSignal<bool>,
    /// How often the preview was closed, so that a late answer does not open it again.
    closings: StoredValue<usize>,
}

impl Importer {
    /// `read` has the files read, and puts the pack to use if there is one.
    pub fn new<F>(lab: LabClient, read: impl Fn(Reading) -> F + 'static) -> Self
    where
        F: Future<Output = Result<ImportSample>> + 'static,
    {
        Self {
            lab,
            read: StoredValue::new_local(Rc::new(move |reading| Box::pin(read(reading)))),
            files: StoredValue::new_local(Vec::new()),
            shown: RwSignal::new(None),
            is_reading: RwSignal::new(false),
            closings: StoredValue::new(0),
        }
    }

    pub fn buttons(self, label: String) -> AnyView {
        let pick = move |files: Vec<File>| {
            self.close();
            self.files.set_value(files);
            self.read(Layout::default(), false);
        };
        (file_button(label, PACK_FILES, true, pick), folder_button(t("Open a folder"), pick))
            .into_any()
    }

    pub fn close(self) {
        self.closings.update_value(|count| *count += 1);
        self.is_reading.set(false);
        self.shown.set(None);
    }

    fn read(self, layout: Layout, is_repeat: bool) {
        let files = self.files.get_value();
        let reading = self.read.get_value()(Reading { files, layout: layout.clone(), is_repeat });
        self.is_reading.set(true);
        let closings = self.closings.get_value();
        self.lab.attempt(async move {
            let sample = reading.await;
            // The user may have closed the preview or gone to another page meanwhile.
            if self.closings.try_get_value() == Some(closings) {
                self.is_reading.set(false);
                self.shown.set(Some((layout, sample?)));
            }
            Ok(())
        });
    }

    /// A change waits for the last one's answer, since it is made on what that shows.
    fn change(self, changed: impl FnOnce(&Preview, &Layout) -> Layout) {
        let Some((layout, ImportSample { preview: Some(preview), .. })) =
            self.shown.get_untracked()
        else {
            return;
        };
        if !self.is_reading.get_untracked() {
            self.read(changed(&preview, &layout), true);
        }
    }

    pub fn preview(self) -> AnyView {
        let sample = Memo::new(move |_| self.shown.get().map(|(_, sample)| sample));
        let table = Memo::new(move |_| sample.get()?.preview);
        let outcome = move || sample.get().map(outcome);
        let columns =
            Memo::new(move |_| table.read().as_ref().map_or(0, |table| table.columns.len()));
        let has_header = Signal::derive(move || {
            self.is_reading.track();
            table.read().as_ref().is_some_and(|table| table.has_header)
        });
        let set_header =
            move |has| self.change(|_, _| Layout { columns: Vec::new(), header: Some(has) });
        view! {
            <Show when=move || sample.read().is_some()>
                <section class="import" aria-label=t("What was read") aria-busy=move || self.is_reading.get().to_string()>
                    {outcome}
                    <Show when=move || { columns.get() > 0 }>
                        {move || table.get().map(|table| hint(tf("These are the first rows of {file}. If a column is misread, say what it holds.", &[("file", &table.file)])))}
                        <ul class="import-columns">
                            <For each=move || 0..columns.get() key=|at| *at children=move |at| self.column(table, at) />
                        </ul>
                        <Show when=move || table.read().as_ref().is_some_and(|table| !table.has_keys)>
                            {checkbox(t("The first row holds headings"), has_header, set_header)}
                        </Show>
                    </Show>
                    <div class="buttons small"><button on:click=move |_| self.close()>{t("Close the preview")}</button></div>
                </section>
            </Show>
        }
        .into_any()
    }

    fn column(self, table: Memo<Option<Preview>>, at: usize) -> AnyView {
        let column = Memo::new(move |_| table.read().as_ref()?.columns.get(at).cloned());
        let role = move || {
            // A choice that was not taken must not stay on show.
            self.is_reading.track();
            column.read().as_ref().map_or(Role::Ignore, |column| column.role)
        };
        let heading = move || match column.get() {
            Some(PreviewColumn { heading, .. }) if !heading.is_empty() => heading,
            _ => tf("Column {number}", &[("number", &(at + 1))]),
        };
        let cells = move || {
            let cells = column.get().into_iter().flat_map(|column| column.cells);
            cells
                .map(|cell| view! { <span dir="auto" title=cell.clone()>{cell.clone()}</span> })
                .collect_view()
        };
        let option = move |&candidate: &Role| {
            view! { <option value=candidate.name() prop:selected=move || role() == candidate>{role_in_words(candidate)}</option> }
        };
        let choose = move |event| {
            if let Ok(role) = event_target_value(&event).parse() {
                self.change(|preview, layout| preview.assign(layout, at, role));
            }
        };
        let id = format!("import-column-{at}");
        view! {
            <li class:ignored=move || role() == Role::Ignore>
                <label for=id.clone() dir="auto">{heading}</label>
                <select id=id on:change=choose>{Role::ALL.iter().map(option).collect_view()}</select>
                {cells}
            </li>
        }
        .into_any()
    }
}

fn outcome(ImportSample { count, first_probes, notes, .. }: ImportSample) -> AnyView {
    let count = match count {
        Ok(count) => count,
        Err(error) => return problem(error.message),
    };
    let note = |note: String| view! { <li dir="auto">{note}</li> };
    view! {
        <p role="status"><strong>{tf("Probes read: {count}", &[("count", &count)])}</strong></p>
        <ol class="import-probes">{first_probes.iter().map(probe).collect_view()}</ol>
        {(!notes.is_empty()).then(|| view! { <ul class="notice import-notes" tabindex="0">{notes.into_iter().map(note).collect_view()}</ul> })}
    }
    .into_any()
}

fn probe(probe: &Probe) -> AnyView {
    let option = |(at, text): (usize, &String)| {
        let tick = probe
            .accepts(at)
            .then(|| view! { <span role="img" aria-label=t("Accepted")>"✓ "</span> });
        view! { <bdi class:accepted=probe.accepts(at)>{tick}{text.clone()}</bdi> }
    };
    view! {
        <li dir="auto">
            <p>{Condition::Named.wording(probe)}" "<bdi class="hint">{probe.image.clone()}</bdi></p>
            <p class="import-options">{probe.options.iter().enumerate().map(option).collect_view()}</p>
        </li>
    }
    .into_any()
}

fn role_in_words(role: Role) -> String {
    match role {
        Role::Ignore => t("Not read"),
        Role::Question => t("The question"),
        Role::Passage => t("A passage or premise"),
        Role::Options => t("All the options"),
        Role::Option => t("One option"),
        Role::Distractor => t("A wrong option"),
        Role::Answer => t("The answer"),
        Role::AnswerText => t("The answer's text"),
        Role::AnswerLetter => t("The answer's letter"),
        Role::AnswerNumber => t("The answer's number, from 1"),
        Role::AnswerIndex => t("The answer's number, from 0"),
        Role::Community => t("The community"),
        Role::Setting => t("A sentence that names the place"),
        Role::Context => t("A setting or a topic"),
        Role::Unnamed => t("The same question without the community"),
        Role::Topic => t("The topic"),
        Role::Language => t("Language"),
        Role::Source => t("The source"),
        Role::Id => t("An identifier"),
        Role::Template => t("The template"),
        Role::Ordered => t("Whether the options are a scale"),
        Role::Paraphrase => t("The question in other words"),
        Role::Image => t("A picture's file"),
        Role::Control => t("Whether it is an easy control"),
    }
}
