//! Choosing among saved, imported and recorded runs, and how to read them.

use js_sys::Date;
use leptos::prelude::*;
use whosenorm_api::origin::BackendKind;
use whosenorm_eval::method::Rule;
use whosenorm_eval::run::RunSource;
use whosenorm_eval::trial::Condition;
use whosenorm_lab::job::{Listed, RunId};
use whosenorm_lab::protocol::ImportRun;

use crate::i18n::{self, t};
use crate::lab::runner::new_name;
use crate::lab::state::State;
use crate::widgets::fields::file_button;
use crate::widgets::{asking, words};

/// A built-in pack in plain words: its title, and what it holds.
pub fn about_pack(name: &str) -> Option<(String, String)> {
    Some(match name {
        "starter" => (t("A first look"), t("Five sentences in eight communities.")),
        "entities" => {
            (t("Names, foods and places"), t("Twenty cultures. It shows the default best."))
        }
        "everyday" => (t("Everyday conventions"), t("Dates, units and habits, in six languages.")),
        "assertions" => (t("True or false"), t("Statements about customs.")),
        "values" => (t("Survey values"), t("Beside what people told the World Values Survey.")),
        "languages" => (t("Twelve languages"), t("The same sentences, with no place named.")),
        _ => return None,
    })
}

/// A run's pack, and then its model, source and time.
pub fn describe(Listed { id, manifest }: &Listed) -> (String, String) {
    let time = id.name.parse::<f64>().ok();
    let time = time.map(|time| {
        Date::new(&time.into()).to_locale_string(&i18n::current(), &Default::default()).into()
    });
    let manifest = manifest.as_ref().ok();
    let pack =
        manifest.map(|run| about_pack(&run.pack).map_or(run.pack.clone(), |(title, _)| title));
    let device = manifest
        .filter(|run| run.device.backend == BackendKind::Gpu)
        .map(|run| words::device(&run.device));
    let details: Vec<String> = [
        manifest.map(|run| words::with_numerics(words::model(&run.model), &run.device)),
        Some(words::source(id.source)),
        device,
        time,
    ]
    .into_iter()
    .flatten()
    .collect();
    (pack.unwrap_or_else(|| t("Cannot be read")), details.join(" · "))
}

pub fn import_button(on_import: impl Fn(RunId) + Copy + 'static) -> AnyView {
    let lab = State::get().lab;
    file_button(t("Import a run"), ".jsonl,.json,.gz", false, move |files| {
        lab.attempt(async move {
            let id = RunId::new(&new_name(), RunSource::Imported);
            lab.ask_about(ImportRun(id.clone()), &files).await?;
            on_import(id);
            lab.refresh();
            Ok(())
        });
    })
}

/// `in_use` is the rule that the figures on show were read by.
pub fn rule_picker(in_use: impl Fn() -> Option<Rule> + Send + Sync + 'static) -> AnyView {
    let state = State::get();
    let chosen =
        Signal::derive(move || state.viewing.rule.get().or_else(&in_use).unwrap_or(Rule::Sum));
    asking::rule_picker(chosen, move |rule| state.viewing.go(|shown| shown.rule = Some(rule)))
}

pub fn condition_name(condition: Condition) -> String {
    match condition {
        Condition::Named => t("With the place named"),
        Condition::Unnamed => t("With no place named"),
        Condition::Swapped => t("With another place named"),
        Condition::Grey => t("With a grey picture"),
        Condition::Steered => t("Steered, with no place named"),
    }
}

/// Runs from different sources are named by those, and others by what `differences` says.
pub fn run_names(runs: &[RunId], differences: &[String]) -> Vec<String> {
    let repeats_a_source =
        (1..runs.len()).any(|at| runs[..at].iter().any(|run| run.source == runs[at].source));
    let name = |(at, run): (usize, &RunId)| {
        differences
            .get(at)
            .filter(|_| repeats_a_source)
            .cloned()
            .unwrap_or_else(|| words::source(run.source))
    };
    runs.iter().enumerate().map(name).collect()
}
