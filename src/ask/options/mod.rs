//! A sentence with options: a multiple-choice probe, asked three ways as it is written.

mod drafts;
mod editor;
mod form;
mod results;
mod verdict;

use drafts::DraftList;
pub use editor::Editor;
use form::{OptionFields, RarerFields};
use leptos::prelude::*;
pub use results::Results;
use whosenorm_api::origin::Origin;
use whosenorm_ask::options::{Editing, ProbeResult};
use whosenorm_eval::language::ENGLISH;
use whosenorm_packs::draft::localized;

use super::chooser::{Chooser, LanguageAdvice, Provenance, failure};
use super::route::Route;
use super::share::{Share, ShareButton};
use crate::i18n::{if_known, t};
use crate::widgets::columns::{Bar, Column, PlaceField};
use crate::widgets::fields::hint;
use crate::widgets::inside::inside;
use crate::widgets::progress::progress_bar;
use crate::widgets::save::picture_buttons;
use crate::widgets::sentence::Sentence;
use crate::widgets::shares::wording;
use crate::widgets::tokens::trial;

fn origin_of(result: &ProbeResult) -> Origin {
    Origin { model: result.run.manifest.model.clone(), device: result.run.manifest.device.clone() }
}

#[component]
pub fn Options() -> impl IntoView {
    let (route, editor, results): (Route, Editor, Results) =
        (expect_context(), expect_context(), expect_context());
    let shown = Memo::new(move |before: Option<&Option<ProbeResult>>| {
        results
            .current()
            .or_else(|| before.cloned().flatten().filter(|_| results.live.is_working()))
    });
    let language = Signal::derive(move || {
        let language = localized(results.asked.get().ok()?.0).language;
        Some(if language.is_empty() { ENGLISH.into() } else { language })
    });
    let trouble = move || match (results.asked.get(), results.live.get()) {
        (Err(error), _) => {
            Some(view! { <p class="notice" dir="auto">{if_known(&error.message)}</p> }.into_any())
        }
        (_, outcome) => outcome?.err().map(failure),
    };
    let check = Signal::derive(move || {
        let ours = results.current()?;
        let agreement = results.check.get().map(|found| {
            found.map(|theirs| {
                (origin_of(&theirs), ours.observation().largest_difference(theirs.observation()))
            })
        });
        (agreement.is_some() || results.check.is_working()).then_some(agreement)
    });
    let trials = move || {
        results.current().map(|result| {
            result
                .observation()
                .trials
                .iter()
                .map(|record| trial(record.outcome.clone()))
                .collect_view()
        })
    };
    let passages = move || {
        editor
            .draft()
            .probe
            .passages
            .into_iter()
            .map(|passage| view! { <blockquote dir="auto">{passage}</blockquote> })
            .collect_view()
    };
    let fragment = Signal::derive(move || {
        results
            .asked
            .get()
            .and_then(|_| editor.open.read().fragment(route.question.read().model.as_deref()))
    });
    let looked_inside = move || match results.inside.get() {
        Some(Ok((source, found))) => inside(&found, source),
        Some(Err(error)) => failure(error),
        None if results.inside.is_working() => progress_bar(t("Scoring"), None),
        None => hint(t("This needs an answer first.")),
    };
    let is_sharing = RwSignal::new(false);
    view! {
        <Show when=move || editor.is_shared.get()>
            <p class="notice">{t("Someone wrote this probe and shared it by link. Nobody has checked it, and a link carries no scores.")}</p>
        </Show>
        {passages}
        <Sentence text=Signal::derive(move || editor.draft().probe.question) on_input=Callback::new(move |text| editor.change(|draft| draft.set_question(text))) has_blank=false />
        <OptionFields />
        <LanguageAdvice language />
        <Chooser />
        {trouble}
        <div class="three">{[0, 1, 2].map(|column| view! { <OptionColumn column shown /> })}</div>
        <div class="stack" role="status">{move || verdict::verdict(&results.current()?, &editor.open.read())}</div>
        <div class="actions">
            <button on:click=move |_| route.go(|| route.editing.set(Editing::Nothing))>{t("Back to its own words")}</button>
            <button id="look-inside" aria-expanded=move || results.is_inside_open.get().to_string() on:click=move |_| results.is_inside_open.update(|is_open| *is_open ^= true)>{t("Look inside")}</button>
            <button id="change" hidden=route.is_kiosk() on:click=move |_| route.go(|| route.is_changing.set(true))>{t("Change it")}</button>
            <ShareButton is_open=is_sharing />
        </div>
        <Show when=move || results.is_inside_open.get()><section class="panel" aria-label=t("Look inside")>{looked_inside}</section></Show>
        <Show when=move || is_sharing.get()>
            <Share fragment with_options=Signal::derive(move || fragment.get().ok())>{picture_buttons(move || verdict::chart(&results.current()?, &editor.open.read()))}</Share>
        </Show>
        <Provenance
            answered=Signal::derive(move || shown.get().map(|result| (result.source, origin_of(&result))))
            check on_check=Callback::new(move |()| results.to_check.set(results.asked.get().ok()))
        >
            {hint(t("Under each token stand its id and its log-probability."))}
            {trials}
        </Provenance>
        {(!route.is_kiosk()).then(|| view! { <RarerFields /><DraftList /> })}
    }
}

#[component]
fn OptionColumn(column: usize, shown: Memo<Option<ProbeResult>>) -> impl IntoView {
    let (editor, results): (Editor, Results) = (expect_context(), expect_context());
    let bars = Memo::new(move |_| {
        let rule = editor.open.read().rule();
        let Some((reading, result)) =
            shown.get().and_then(|result| Some((result.reading(column, rule)?, result)))
        else {
            return Vec::new();
        };
        let on_server = results.check.get().and_then(|theirs| theirs.ok()?.reading(column, rule));
        let probe = &result.observation().probe;
        // The accepted answers are the community's, and hold for no other column.
        let is_judged = column == usize::from(result.condition(1).is_some());
        Bar::of_options(probe, &reading, on_server.as_ref(), is_judged)
    });
    let prompt = move || {
        let result = shown.get()?;
        Some(wording(result.condition(column)?.parts(&result.observation().probe)))
    };
    let rename = move |text: String| editor.change_open(|open| open.rename_community(&text));
    let heading = move || {
        match column {
        0 => view! { <h2 class="place">{t("No place added")}</h2> }.into_any(),
        1 => view! { <PlaceField column text=Signal::derive(move || editor.draft().probe.community) on_input=Callback::new(rename) /> }.into_any(),
        _ => view! { <PlaceField column text=Signal::derive(move || editor.draft().other_community) on_input=Callback::new(move |text| editor.change(|draft| draft.other_community = text)) /> }.into_any(),
    }
    };
    view! {
        <Column column bars scale=Signal::stored(1.0) is_stale=Signal::derive(move || results.live.is_working())>
            {heading()}
            <p class="prompt">{prompt}</p>
        </Column>
    }
}
