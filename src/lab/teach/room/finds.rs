//! Try-it time as the host sees it: opening it, and judging participants' finds.

use std::collections::BTreeMap;

use leptos::prelude::*;
use whosenorm_rooms::room::wire::Submitted;
use whosenorm_rooms::room::{HostCommand, Scene, Standing};

use super::Host;
use crate::i18n::{t, tf};
use crate::wall::find::{card, options};
use crate::widgets::fields::hint;

/// By their numbers.
pub type Finds = RwSignal<BTreeMap<usize, Submitted>>;

/// For beside the main button, since the finds themselves may be out of sight.
pub fn waiting(finds: Finds) -> AnyView {
    let words = move || {
        let count = finds.read().values().filter(|find| find.standing == Standing::Waiting).count();
        (count > 0).then(|| tf("Finds waiting below: {count}", &[("count", &count)]))
    };
    view! { <p id="finds-waiting" role="status"><b>{words}</b></p> }.into_any()
}

pub fn panel(host: Host, finds: Finds) -> AnyView {
    let is_open = host.part(|view| view.public.stage.scene == Scene::TryIt);
    let is_main_action = host.part(|view| view.next == Some(HostCommand::Collect(false)));
    let toggle = move || match is_open.get() {
        true if is_main_action.get() => ().into_any(),
        true => host.button(t("Close try-it time"), HostCommand::Collect(false)),
        false => host.button(t("Let everyone try sentences now"), HostCommand::Collect(true)),
    };
    // Each keeps its place and its size, so that a second click cannot land on another.
    let one = move |number: usize| {
        let submitted = Memo::new(move |_| finds.read().get(&number).cloned());
        let contents = move || {
            let Submitted { seat, standing, find, .. } = submitted.get()?;
            let Some(find) = find else { return Some(hint(t("Declined and erased"))) };
            let approve =
                if standing == Standing::Approved { t("Show it first") } else { t("Approve") };
            let vote_options = find.words.is_some().then(|| options(find.options.clone()));
            let contents = view! {
                <p class="tags">{tf("Number {number}", &[("number", &seat)])}" · "{if standing == Standing::Approved { t("Approved") } else { t("Waiting for the host") }}</p>
                <div class="stack">{card(find)}{vote_options}</div>
                <div class="buttons small">
                    {host.button(approve, HostCommand::Approve(number))}
                    {host.button(t("Vote on it"), HostCommand::VoteOn(number))}
                    {host.button(t("Decline and erase"), HostCommand::Decline(number))}
                </div>
            };
            Some(contents.into_any())
        };
        view! { <li class="submission">{contents}</li> }
    };
    view! {
        <div class="panel">
            <div class="row titled"><h3>{t("Try-it time")}</h3>{toggle}</div>
            {hint(t("Only you see a find until you approve it, so keep this window off the projector."))}
            <ul class="submissions"><For each=move || Vec::from_iter(finds.read().values().filter(|sent| sent.suggestion.is_none()).map(|sent| sent.number)) key=|number| *number children=one /></ul>
        </div>
    }
    .into_any()
}
