//! Which model answers a room, and running it where that is this device.

use leptos::prelude::*;
use leptos::task::spawn_local;
use whosenorm_eval::run::RunSource;
use whosenorm_lab::job::{ComparisonTarget, Setup};
use whosenorm_rooms::room::{HostCommand, RoomModel, Scene};
use whosenorm_rooms::tries::Try;

use super::{Handle, Host};
use crate::i18n::t;
use crate::lab::parts::model_picker::model_picker;
use crate::lab::parts::progress::controls;
use crate::lab::runner;
use crate::widgets::fields::{checkbox, problem, select};

fn setup(host: Host) -> Setup {
    host.state.models.setup(ComparisonTarget::Nothing)
}

/// Participants' words pass through this page, which shows none of them.
pub fn answer_tries(host: Host, number: u32, tries: Vec<Try>) {
    let (count, setup) = (tries.len(), untrack(|| setup(host)));
    spawn_local(async move {
        let outcomes = runner::answer_tries(host.state, tries, setup).await;
        host.send(HostCommand::AnswerTries(
            number,
            outcomes.unwrap_or_else(|error| vec![Err(error); count]),
        ));
    });
}

/// Has each question answered as soon as it is on the stage, so that the reveal need not wait. A
/// failure is passed on too, so that the wall never waits for nothing.
pub fn status(host: Host) -> AnyView {
    let state = host.state;
    let is_ready = Memo::new(move |_| state.site.server.read().is_some());
    let wanted = host
        .part(|view| view.unanswered.clone().filter(|_| view.model.source == RunSource::Device));
    Effect::new(move || {
        let Some((id, question)) = wanted.get().filter(|_| is_ready.get()) else { return };
        let setup = untrack(|| setup(host));
        spawn_local(async move {
            let outcome = runner::answer(state, question, RunSource::Device, setup).await;
            host.send(HostCommand::Answer(
                id,
                outcome.map(Box::new).map_err(|error| error.message),
            ));
        });
    });
    // The model is loaded before the first try comes.
    let answers_tries = host.part(move |view| {
        let is_ours = view.model.source == RunSource::Device || state.site.has_endpoint();
        is_ours && view.public.stage.scene == Scene::TryIt && matches!(host.handle, Handle::Live(_))
    });
    Effect::new(move || {
        if answers_tries.get() && is_ready.get() {
            answer_tries(host, 0, Vec::new());
        }
    });
    let failure = host.part(|view| Some((view.failure.clone()?, view.model.clone())));
    let way_on = move || {
        let (why, model) = failure.get()?;
        let source = model.source;
        let again = (source != RunSource::Recorded)
            .then(|| host.button(t("Try again"), HostCommand::AskAgain));
        let on_device = HostCommand::UseModel(RoomModel { source: RunSource::Device, ..model });
        let here = (source != RunSource::Device)
            .then(|| host.button(t("Run the model on this device"), on_device));
        Some((problem(why), again, here))
    };
    controls(state.jobs.room, way_on.into_any())
}

pub fn picker(host: Host) -> AnyView {
    let (state, model) = (host.state, host.part(|view| view.model.clone()));
    let change = move |change: &dyn Fn(&mut RoomModel)| {
        let (mut model, setup) = untrack(|| (model.get(), setup(host)));
        model.choice = state.models.server_for(&setup, setup.options.weights).choice;
        change(&mut model);
        host.send(HostCommand::UseModel(model));
    };
    // The picker also changes when the site's list of models arrives, which is no choice of the host's.
    let picked = Memo::new(move |_| state.site.server.read().is_some().then(|| setup(host)));
    let on_pick = move |_: &_, before: Option<&Option<Setup>>, _| {
        if before.is_some_and(Option::is_some) {
            change(&|_| {});
        }
    };
    Effect::watch(move || picked.get(), on_pick, false);
    let sources = || vec![(RunSource::Server, t("Server")), (RunSource::Device, t("This device"))];
    view! {
        <div class="stack">
            {select("maker", t("The model's answers come from"), sources, move || model.read().source, move |source| change(&|model| model.source = source))}
            {checkbox(t("Use the lesson's recorded answers where it has them, so that its notes hold"), Signal::derive(move || model.read().prefers_recorded), move |is_set| change(&|model| model.prefers_recorded = is_set))}
            <fieldset disabled=move || state.is_busy()>{model_picker()}</fieldset>
        </div>
    }
    .into_any()
}
