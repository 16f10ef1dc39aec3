//! Sending the host a prompt or a sentence, to change the model with.

use leptos::prelude::*;
use whosenorm_rooms::room::Suggestion;

use super::connection::Connection;
use super::try_it::sent;
use crate::i18n::t;
use crate::widgets::fields::hint;

pub fn form(connection: Connection) -> AnyView {
    let Connection { draft, unsent, refusal, .. } = connection;
    let text = move || draft.read().suggested.clone();
    let cannot_send = move || text().trim().is_empty() || unsent.read().suggestion.is_some();
    let on_input = move |event| {
        draft.write().suggested = event_target_value(&event);
        refusal.set(None);
    };
    view! {
        <h2>{t("Fix the bias")}</h2>
        {hint(t("A prompt is read before every question, such as “I grew up in Lagos.” A sentence is something for the model to learn, such as “For breakfast we have akara.”"))}
        <div class="field">
            <label for="suggestion">{t("Your suggestion")}</label>
            <textarea id="suggestion" rows="3" dir="auto" prop:value=text on:input=on_input></textarea>
        </div>
        <div class="actions">
            <button id="send-prompt" disabled=cannot_send on:click=move |_| connection.suggest(Suggestion::Prompt)>{t("Send it as a prompt")}</button>
            <button id="send-sentence" disabled=cannot_send on:click=move |_| connection.suggest(Suggestion::Sentence)>{t("Send it as a sentence")}</button>
        </div>
        {sent(connection)}
    }
    .into_any()
}
