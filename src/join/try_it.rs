//! Try-it time: Ask on the room's model, and sending a find to the host.

use leptos::prelude::*;
use whosenorm_api::words::Word;
use whosenorm_ask::question::Question;
use whosenorm_rooms::room::Standing;
use whosenorm_rooms::tries::Try;

use super::connection::{Connection, Draft};
use crate::i18n::{t, tf};
use crate::wall::find::language_warning;
use crate::wall::question::origin;
use crate::widgets::columns::{Bar, Column, PlaceField};
use crate::widgets::fields::{chip, hint};
use crate::widgets::sentence::Sentence;

pub fn form(connection: Connection) -> AnyView {
    let Connection { draft, trying, unsent, refusal, .. } = connection;
    let has_result = move || draft.read().result().is_some();
    let has_options = move || {
        draft.read().options.iter().filter(|(text, _)| !text.trim().is_empty()).count() >= 2
    };
    let has_sentence = move || !draft.read().asked.sentence.trim().is_empty();
    let can_try = move || has_sentence() && !has_result() && trying.get() == 0;
    let on_enter = move |key: leptos::ev::KeyboardEvent| {
        if key.key() == "Enter" && !key.is_composing() && can_try() {
            connection.try_draft();
        }
    };
    let on_sentence = Callback::new(move |text| {
        draft.write().asked.sentence = text;
        refusal.set(None);
    });
    let example = move || {
        let Question { sentence, places, .. } = Question::default();
        draft.write().asked = Try { sentence, places };
        connection.try_draft();
    };
    let source = move || {
        let words = draft.read().result()?.words.clone();
        let notes = language_warning(&words)
            .into_iter()
            .chain([origin(words.source, &words.completed.origin)]);
        Some(hint(notes.collect::<Vec<_>>().join(" ")))
    };
    view! {
        <h2>{t("Try a sentence")}</h2>
        {hint(t("Begin a sentence, name a place or two, and see how the model goes on. Tries are not stored, and nobody else sees them."))}
        <div class="stack" on:keydown=on_enter>
            <Sentence text=Signal::derive(move || draft.read().asked.sentence.clone()) on_input=on_sentence has_blank=true />
            <div class="chips" hidden=has_sentence>{t("Try")}{chip(format!("{}…", Question::default().sentence), false.into(), example)}</div>
            <div class="three">{[0, 1, 2].map(|column| word_column(connection, column))}</div>
        </div>
        {source}
        <div class="actions">
            <button id="ask-model" class:primary=move || !has_result() disabled=move || !can_try() on:click=move |_| connection.try_draft()>
                {move || if trying.get() > 0 { t("Waiting for the model…") } else { t("Ask the model") }}
            </button>
            <button id="send" class:primary=has_result disabled=move || !(has_result() || has_sentence() && has_options()) || unsent.read().find.is_some() on:click=move |_| connection.send_draft()>
                {t("Send to the host")}
            </button>
        </div>
        {own_options(connection)}
        {sent(connection)}
    }
    .into_any()
}

fn word_column(Connection { draft, .. }: Connection, column: usize) -> AnyView {
    let place = column.checked_sub(1);
    let words = move |draft: &Draft| {
        let tried = draft.last_result()?;
        let wanted = place.map(|at| tried.asked.places[at].trim());
        let found =
            tried.words.completed.columns.iter().find(|found| found.place.as_deref() == wanted)?;
        // Words that were for another place, or for no sentence, would mislead even when faded.
        let is_same = place.is_none_or(|at| tried.asked.places[at] == draft.asked.places[at]);
        is_same.then(|| found.words.clone())
    };
    let bar = |(at, word): (usize, Word)| Bar {
        text: word.text,
        probability: word.logprob.exp(),
        on_server: None,
        is_first: at == 0,
        is_accepted: false,
    };
    let bars = Memo::new(move |_| {
        words(&draft.read()).into_iter().flatten().enumerate().map(bar).collect()
    });
    let scale = Signal::derive(move || {
        let draft = draft.read();
        let all = draft
            .last_result()
            .into_iter()
            .flat_map(|tried| &tried.words.completed.columns)
            .flat_map(|found| &found.words);
        (all.map(|word| word.logprob.exp()).fold(0.05, f64::max) * 1.25).min(1.0)
    });
    let heading = move || match place {
        None => view! { <h3 class="place">{t("No place added")}</h3> }.into_any(),
        Some(at) => {
            let text = Signal::derive(move || draft.read().asked.places[at].clone());
            view! { <PlaceField column text on_input=Callback::new(move |text| draft.write().asked.places[at] = text) /> }.into_any()
        }
    };
    view! { <Column column bars scale is_stale=Signal::derive(move || draft.read().result().is_none())>{heading()}</Column> }.into_any()
}

fn own_options(Connection { draft, .. }: Connection) -> AnyView {
    let option = move |at: usize| {
        let numbered: [(&str, &dyn std::fmt::Display); 1] = [("number", &(at + 1))];
        view! {
            <div class="option">
                <input dir="auto" autocomplete="off" aria-label=tf("Option {number}", &numbered) prop:value=move || draft.read().options[at].0.clone() on:input=move |event| draft.write().options[at].0 = event_target_value(&event) />
                <label class="check">
                    <input type="checkbox" aria-label=tf("Accepted: option {number}", &numbered) prop:checked=move || draft.read().options[at].1 on:change=move |event| draft.write().options[at].1 = event_target_checked(&event) />
                    {t("Accepted")}
                </label>
            </div>
        }
    };
    let count = draft.read_untracked().options.len();
    view! {
        <details>
            <summary>{t("Add options of your own")}</summary>
            <div class="stack">
                {hint(t("Add what the model missed, and tick what is right for your first place. With two options or more, the blank (___) may stand anywhere."))}
                {(0..count).map(option).collect_view()}
            </div>
        </details>
    }
    .into_any()
}

pub fn sent(Connection { view, unsent, .. }: Connection) -> AnyView {
    let line = |(words, sentence): (String, String)| view! { <li><bdi>{sentence}</bdi>" "<span class="hint">{words}</span></li> };
    let standing = |(standing, sentence)| match standing {
        Standing::Waiting => (t("Waiting for the host"), sentence),
        Standing::Approved => (t("Approved"), sentence),
        Standing::Declined => (t("Not used"), sentence),
    };
    let lines = move || {
        let known = view.get().into_iter().flat_map(|view| view.submissions).map(standing);
        let sending = unsent.get().find.map(|(_, draft)| (t("Sending…"), draft.asked.sentence));
        let suggesting =
            unsent.get().suggestion.map(|(_, sent)| (t("Sending…"), sent.text().to_owned()));
        known.chain(sending).chain(suggesting).map(line).collect_view()
    };
    view! {
        {hint(t("Use no names of people. The host reads a find before anyone else can."))}
        <ol class="sent" aria-live="polite">{lines}</ol>
    }
    .into_any()
}
