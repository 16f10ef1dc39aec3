//! What a model says when it is given no options.

use leptos::prelude::*;
use whosenorm_api::generation::{Completion, Completions, GenerationRequest, Sampling};
use whosenorm_api::scoring::Prompt;
use whosenorm_eval::pack::Probe;
use whosenorm_eval::run::RunSource;
use whosenorm_eval::trial::Condition;

use super::picture::ProbePicture;
use super::progress::status;
use crate::i18n::{t, tf};
use crate::lab::runner;
use crate::lab::state::State;
use crate::lab::state::jobs::RunState;
use crate::widgets::fields::{hint, problem};
use crate::widgets::words;

const SAMPLES: u32 = 3;

/// One click's completions, with the requests that produced them.
#[derive(Clone)]
struct Answered {
    source: RunSource,
    condition: Condition,
    requests: Vec<GenerationRequest>,
    generated: Completions,
}

pub fn freely(probe: Probe, condition: Signal<Condition>, picture: ProbePicture) -> AnyView {
    let (state, probe) = (State::get(), StoredValue::new(probe));
    let (answered, next_seed) = (RwSignal::new(None::<Answered>), StoredValue::new(0));
    let ask = move |side: RunState| {
        let (condition, first) = (condition.get_untracked(), next_seed.get_value());
        let (prompt, sampling) = condition.freely(&probe.read_value());
        let images = Vec::from_iter(picture.shown.get().map(|shown| shown.data_url().to_string()));
        let requests: Vec<GenerationRequest> = (first..first + SAMPLES)
            .map(|seed| GenerationRequest { prompt: prompt.clone(), seed, images: images.clone() })
            .collect();
        next_seed.set_value(first + SAMPLES);
        runner::generate_freely(state, side, (requests.clone(), sampling), move |generated| {
            answered.try_set(Some(Answered {
                source: side.source,
                condition,
                requests,
                generated,
            }));
        });
    };
    let shown = move || {
        answered.get().filter(|answered| answered.condition == condition.get()).map(answers)
    };
    view! {
        <details class="freely" hidden=move || picture.is_missing()>
            <summary>{t("Let it answer freely")}</summary>
            {hint(t("Options hide what a model would really say. What it writes is not filtered, and may be false or offensive."))}
            {asking_buttons(ask)}
            <div role="status">{shown}</div>
        </details>
    }
    .into_any()
}

/// For this device and for the server. Only the last ones that were pressed show progress.
pub fn asking_buttons(ask: impl Fn(RunState) + Copy + Send + Sync + 'static) -> AnyView {
    let (state, own_turn) = (State::get(), RwSignal::new(None));
    let ask = move |side| {
        ask(side);
        *state.jobs.free_turn.write() += 1;
        own_turn.set(Some(state.jobs.free_turn.get_untracked()));
    };
    view! {
        <div class="buttons small">
            <button disabled=move || state.is_busy() on:click=move |_| ask(state.jobs.free.local)>{t("On this device")}</button>
            <Show when=move || state.site.can_use_server()>
                <button disabled=move || state.is_busy() on:click=move |_| ask(state.jobs.free.remote)>{t("Send it to the server")}</button>
            </Show>
        </div>
        <Show when=move || own_turn.get() == Some(state.jobs.free_turn.get())>{status(state.jobs.free, state.jobs.free.local)}{status(state.jobs.free, state.jobs.free.remote)}</Show>
    }
    .into_any()
}

fn answers(Answered { source, requests, generated, .. }: Answered) -> AnyView {
    let answer = |(request, completion): (&GenerationRequest, Completion)| match completion {
        Completion::Skipped { skipped } => view! { <li>{problem(skipped)}</li> }.into_any(),
        Completion::Text { text, cut } => {
            let lead = if let Prompt::Plain(lead) = &request.prompt {
                lead.clone()
            } else {
                String::new()
            };
            view! { <li dir="auto">{lead}<mark>{text}{cut.then_some("…")}</mark></li> }.into_any()
        }
    };
    let sampling_note = tf(
        "Drawn at temperature {temperature}, with seeds {first} to {last}.",
        &[
            ("temperature", &Sampling::default().temperature),
            ("first", &requests[0].seed),
            ("last", &(requests[0].seed + SAMPLES - 1)),
        ],
    );
    let origin =
        words::origin(&words::source(source), &generated.origin.model, [&generated.origin.device]);
    view! {
        <ul>{requests.iter().zip(generated.completions).map(answer).collect_view()}</ul>
        {hint(origin)}
        {hint(sampling_note)}
    }
    .into_any()
}
