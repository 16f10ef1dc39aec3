//! A participant's own device runs each question that the room has seen answered.

use leptos::prelude::*;
use leptos::task::spawn_local;
use whosenorm_api::origin::Weights;
use whosenorm_eval::run::RunSource;
use whosenorm_eval::trial::Condition;
use whosenorm_lab::job::ComparisonTarget;
use whosenorm_rooms::room::wire::{Hello, News, Role};
use whosenorm_rooms::room::{CheckerView, SeatCommand};

use super::parts::progress::controls;
use super::runner;
use super::state::State;
use crate::i18n::t;
use crate::link::{Link, kept_seat};
use crate::shell::Page;
use crate::widgets::fields::{hint, problem};
use crate::widgets::shares::wording;

pub fn page() -> AnyView {
    let Some((code, token)) = kept_seat() else {
        return view! { <p><a href=Page::Join.address()>{Page::Join.title()}</a></p> }.into_any();
    };
    let (state, shown) = (State::get(), RwSignal::new(None));
    let link = Link::open(
        Hello { code, role: Role::Checker(token) },
        move |_, news: News<CheckerView>| {
            if let News::View(view) = news {
                shown.set(view.to_check);
            }
        },
    );
    let to_check = Memo::new(move |_| shown.get().filter(|(.., model)| model.is_verified()));
    let is_elsewhere = move || shown.read().is_some() && to_check.read().is_none();
    // The outcome is the room's refusal, if any, and is `None` until the room has answered.
    let (tried, outcome) = (RwSignal::new(None), RwSignal::new(None::<Option<String>>));
    Effect::new(move || {
        let is_ready = !state.is_busy() && state.site.server.read().is_some();
        let Some((id, question, model)) =
            to_check.get().filter(|(id, ..)| is_ready && tried.get() != Some(*id))
        else {
            return;
        };
        tried.set(Some(id));
        outcome.set(None);
        let mut setup = untrack(|| state.models.setup(ComparisonTarget::Nothing));
        (setup.own_file, setup.options.model) = (None, Some(model.name));
        setup.options.weights = model.weights.parse().unwrap_or(Weights::Full);
        spawn_local(async move {
            let Ok(mut answer) = runner::answer(state, question, RunSource::Device, setup).await
            else {
                return;
            };
            let (shares, model) = (answer.named.by_order.swap_remove(0), answer.origin.model);
            let check = SeatCommand::Check {
                id,
                shares,
                source_sha256: model.source_sha256,
                weights: model.weights,
            };
            link.send(&check, move |refusal| outcome.set(Some(refusal)));
        });
    });
    let has_stopped = move || outcome.read().is_none() && tried.get().is_some() && !state.is_busy();
    let retry = view! { <Show when=has_stopped><button on:click=move |_| tried.set(None)>{t("Try again")}</button></Show> };
    view! {
        <p>{t("Keep this tab open. Each time the host shows the model's answer, this device works it out too, and the room sees whether they agree.")}</p>
        {link.trouble()}
        {move || is_elsewhere().then(|| view! { <p class="notice">{t("This answer came from an endpoint, so this device cannot run the same weights.")}</p> })}
        {move || shown.get().map(|(_, question, _)| view! { <p class="sentence">{wording(Condition::Named.parts(&question.probe))}</p> })}
        {controls(state.jobs.room, retry.into_any())}
        {move || outcome.get().map(|refusal| refusal.map_or_else(|| hint(t("The room has this device's answer.")), problem))}
    }
    .into_any()
}
