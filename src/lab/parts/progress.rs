//! What a job is doing, and the buttons that stop and continue it.

use leptos::prelude::*;
use whosenorm_api::wording::size;
use whosenorm_lab::protocol::StoredModel;

use crate::i18n::{t, tf};
use crate::lab::runner;
use crate::lab::state::State;
use crate::lab::state::jobs::{Activity, JobState, RunState};
use crate::widgets::progress::{download_terms, loading, progress_bar};
use crate::widgets::words::{self, duration};

/// `starter` is the button that starts the job.
pub fn controls(job_state: JobState, starter: AnyView) -> AnyView {
    let state = State::get();
    let is_scoring = move || {
        [job_state.local, job_state.remote]
            .iter()
            .any(|run_state| matches!(*run_state.activity.read(), Activity::Scoring { .. }))
    };
    let has_begun = move || {
        let is_of_a_pair =
            job_state.job.read().iter().any(|job| job.setup.before_and_after.is_some());
        job_state.local.done.get() > 0 || is_of_a_pair
    };
    let can_continue = move || !state.is_busy() && job_state.is_unfinished() && has_begun();
    let notice = |text: String| view! { <p class="notice" dir="auto">{text}</p> };
    view! {
        <div class="controls">
            <div class="buttons">
                {starter}
                <Show when=move || state.is_busy()>
                    <button class="stop" on:click=move |_| runner::stop(state)>{move || if is_scoring() { t("Pause") } else { t("Cancel") }}</button>
                </Show>
                <Show when=can_continue>
                    <button on:click=move |_| runner::resume(state, job_state)>{t("Continue")}</button>
                </Show>
            </div>
            {status(job_state, job_state.local)}
            {status(job_state, job_state.remote)}
            <div role="status">{move || state.lab.notices.get().into_iter().map(notice).collect_view()}</div>
        </div>
    }
    .into_any()
}

pub fn status(job_state: JobState, run_state: RunState) -> impl IntoView {
    let state = State::get();
    let named = move |text: &str| format!("{}: {text}", words::source(run_state.source));
    let bar = move |text: String, done: Option<f64>| progress_bar(named(&text), done);
    move || match run_state.activity.get() {
        Activity::Idle => ().into_any(),
        Activity::Starting => bar(t("Starting"), None),
        Activity::Timing => bar(t("Timing. Leave the device idle meanwhile."), None),
        Activity::Generating => bar(t("Writing"), None),
        Activity::Inspecting => bar(t("Scoring"), None),
        Activity::Consent(model) => consent(model),
        Activity::Loading(progress) => {
            let (text, done) = loading(progress);
            bar(text, done)
        }
        Activity::Scoring { seconds_left } => {
            let (done, total) = (run_state.done.get(), job_state.planned().max(1));
            let left = seconds_left
                .map(|seconds| tf("About {time} left.", &[("time", &duration(seconds))]));
            let scored = tf("Scored {done} of {total}.", &[("done", &done), ("total", &total)]);
            bar(format!("{scored} {}", left.unwrap_or_default()), Some(done as f64 / total as f64))
        }
        Activity::Failed(error) => {
            let is_local =
                run_state.source == job_state.local.source && job_state.job.read().is_some();
            let way_on = (is_local && error.is_device_fault()).then(|| {
                view! {
                    <p>{t("The finished rows are kept. Go on without WebGPU, or run a smaller model.")}</p>
                    <button on:click=move |_| runner::resume_on_cpu(state, job_state)>{t("Continue on the CPU")}</button>
                }
            });
            view! { <div class="problem" role="alert"><p dir="auto">{named(&error.message)}</p>{way_on}</div> }.into_any()
        }
    }
}

fn consent(model: StoredModel) -> AnyView {
    let (state, missing) = (State::get(), model.listing.size() - model.stored);
    crate::shell::focus("agree");
    view! {
        <div class="consent panel" role="alert">
            <p>{download_terms(&model)}</p>
            <button id="agree" class="primary" on:click=move |_| runner::agree(state)>{tf("Download {size} and run", &[("size", &size(missing))])}</button>
        </div>
    }
    .into_any()
}
