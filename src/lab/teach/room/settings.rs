//! What a host needs less often: the participants, the model, the files and the room's end.

use leptos::prelude::*;
use whosenorm_rooms::room::{Download, HostCommand};

use super::{Host, answering};
use crate::i18n::t;
use crate::widgets::fields::{checkbox, text_field};
use crate::widgets::save::copyable;

pub fn result_files(host: Host) -> [AnyView; 2] {
    [(t("HTML report"), Download::Report), (t("Totals as CSV"), Download::Totals)]
        .map(|(words, download)| host.button(words, HostCommand::Export(download)))
}

/// `projector` is the wall's address within the site.
pub fn panel(host: Host, projector: String) -> AnyView {
    let (is_locked, is_ending) = (host.part(|view| view.public.is_locked), RwSignal::new(false));
    let elsewhere = host.part(move |view| format!("{}{projector}", view.public.address));
    let typed = RwSignal::new(String::new());
    let seat = move || typed.read().trim().parse().ok();
    let remove = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        seat().into_iter().for_each(|seat| host.send(HostCommand::Remove(seat)));
        typed.set(String::new());
    };
    view! {
        <div class="panel">
            <h3>{t("This room")}</h3>
            {checkbox(t("Lock the room"), is_locked.into(), move |is_set| host.send(HostCommand::Lock(is_set)))}
            <details>
                <summary>{t("Remove a participant")}</summary>
                <form class="row" on:submit=remove>
                    {text_field("participant", t("The participant's number"), "".into(), typed.into(), move |text| typed.set(text))}
                    <button disabled=move || seat().is_none()>{t("Remove")}</button>
                </form>
            </details>
            <details><summary>{t("Link for a projector on another machine")}</summary>{copyable(t("Projector"), elsewhere.into())}</details>
            <details class="settings"><summary>{t("Model")}</summary>{answering::picker(host)}</details>
            <div class="buttons small">{result_files(host)}{host.button(t("Approved probes as a pack"), HostCommand::Export(Download::Pack))}</div>
            <div class="buttons small">
                <button on:click=move |_| is_ending.set(!is_ending.get())>{move || if is_ending.get() { t("Cancel") } else { t("Delete the room") }}</button>
                <Show when=move || is_ending.get()>{host.button(t("Erase every vote and probe"), HostCommand::Delete)}</Show>
            </div>
        </div>
    }
    .into_any()
}
