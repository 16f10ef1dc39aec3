//! What a run on this device can be set beside: the server in three ways, or the same model with an adapter.

use leptos::prelude::*;
use whosenorm_api::wording::size;
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::Selection;
use whosenorm_lab::address::{Shown, Tab};
use whosenorm_lab::job::{BUILT_IN_ADAPTER, ComparisonTarget, ITS_HELD_OUT, PackChoice};
use whosenorm_lab::tasks::PlanJob;

use crate::i18n::{t, tf};
use crate::lab::runner;
use crate::lab::state::State;
use crate::lab::state::questions::SAMPLE;
use crate::lab::state::viewing::recordings;
use crate::widgets::fields::{choice_card, hint};
use crate::widgets::words;

fn recorded(words: String, names: [&'static str; 2]) -> impl IntoView {
    let viewing = State::get().viewing;
    let show = move |_| {
        viewing.go(|shown| {
            *shown = Shown { runs: recordings(&names), tab: Tab::Differences, ..Shown::default() }
        })
    };
    view! { <button class="chip" on:click=show>{words}</button> }
}

#[component]
pub fn Comparisons() -> impl IntoView {
    let state = State::get();
    let State { site, models, .. } = state;
    let setup = Memo::new(move |_| models.setup(models.comparison_target.get()));
    let offers = Memo::new(move |_| {
        let same = [
            (
                ComparisonTarget::FullPrecision,
                (
                    t("The server, at full precision"),
                    t("The same model, shrunk to fit a browser and at full precision."),
                ),
            ),
            (
                ComparisonTarget::SameWeights,
                (
                    t("The server, with the same weights"),
                    if setup.read().options.numerics.is_exact() {
                        t("The same weights on two machines. The answers should be the same.")
                    } else {
                        t("Fast numerics move scores a little, and can flip a close answer.")
                    },
                ),
            ),
        ];
        let other = models.other_model().map(|name| {
            (
                ComparisonTarget::OtherModel,
                (
                    tf("The server, with {model}", &[("model", &words::short_name(&name))]),
                    t("Another model, on the same questions."),
                ),
            )
        });
        let with_server = same
            .into_iter()
            .filter(|_| !site.has_endpoint())
            .chain(other)
            .filter(|_| site.can_use_server());
        with_server
            .chain([(
                ComparisonTarget::Nothing,
                (t("Nothing"), t("The questions stay on this device.")),
            )])
            .collect::<Vec<_>>()
    });
    let card = move |(target, words)| {
        let is_chosen = Signal::derive(move || setup.read().comparison_target == target);
        choice_card("comparison", words, is_chosen, move || models.comparison_target.set(target))
    };
    let status = move || match site.server.get() {
        None => t("Looking for the server…"),
        Some(Err(_)) => t(
            "There is no server here, so the questions stay on this device. You can compare with recorded runs.",
        ),
        _ if setup.read().comparison_target == ComparisonTarget::Nothing => String::new(),
        Some(Ok(health)) => {
            // An endpoint's hardware cannot be seen.
            let lack = (!health.device.hardware_gpu && !site.has_endpoint())
                .then(|| t("It is not using a GPU."));
            let parts = [
                Some(t("The questions are sent to the server.")),
                State::get()
                    .questions
                    .has_pictures
                    .get()
                    .then(|| t("So are their pictures, with any date or location in them.")),
                lack,
                Some(words::device(&health.device)),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        }
    };
    let lacks_adapter = move || {
        let setup = setup.get();
        let is_same_model = [ComparisonTarget::SameWeights, ComparisonTarget::FullPrecision]
            .contains(&setup.comparison_target);
        let on_server =
            site.health().and_then(|health| health.model.adapter).map(|adapter| adapter.name);
        is_same_model
            && (setup.own_adapter
                || (setup.options.adapter.is_some() && setup.options.adapter != on_server))
    };
    view! {
        <fieldset role="radiogroup" disabled=move || state.is_busy()>
            <legend>{t("Compare with")}</legend>
            <div class="choice-cards">{move || offers.get().into_iter().map(card).collect_view()}</div>
        </fieldset>
        {site.key_field()}
        <p class="hint" id="server-status">{status}</p>
        <Show when=lacks_adapter><p class="notice">{t("The server lacks this adapter, so it will answer without it.")}</p></Show>
        <div class="chips small" role="group" aria-labelledby="recorded">
            <span id="recorded">{t("See recorded runs")}</span>
            {recorded(t("Device"), ["starter", "starter-gpu-backend"])}
            {recorded(t("Quantization"), ["starter", "starter-full"])}
            {recorded(t("Model"), ["starter", "starter-larger"])}
            {recorded(t("Before and after tuning"), ["held-out-before", "held-out-after"])}
        </div>
    }
}

/// The model without and with an adapter. The built-in one brings its own questions, and leaves the form as it is.
#[component]
pub fn Tuning() -> impl IntoView {
    let state = State::get();
    let State { questions, models, .. } = state;
    let has_choice =
        move || models.adapter_name().is_some() || !models.adapter_files.read().is_empty();
    let built_in = move || {
        models.fitting_adapters().into_iter().find(|listing| listing.model == BUILT_IN_ADAPTER)
    };
    let run = move |_| {
        let (name, mut setup) = (runner::new_name(), models.setup(ComparisonTarget::Nothing));
        let (pack, selection, asking) = if has_choice() {
            (questions.pack.get(), questions.selection.get(), questions.asking())
        } else {
            setup.options.adapter = Some(BUILT_IN_ADAPTER.into());
            let selection = Selection { sample: Some(SAMPLE), ..Selection::default() };
            (PackChoice::BuiltIn(ITS_HELD_OUT.into()), selection, Method::Completion.into())
        };
        runner::start_before_and_after(state, PlanJob { name, pack, selection, asking, setup });
    };
    let words = move || match built_in().filter(|_| !has_choice()) {
        Some(adapter) => tf(
            "Run both on this device (the adapter is {size})",
            &[("size", &size(adapter.size()))],
        ),
        None => tf(
            "Run {pack} here, without and with the chosen adapter",
            &[("pack", &questions.pack_name())],
        ),
    };
    view! {
        <details class="settings" hidden=move || !has_choice() && built_in().is_none()>
            <summary>{t("Before and after tuning")}</summary>
            {hint(t("An adapter is a small patch on a model. Ours was tuned on two thirds of the entities pack, and is judged on sentences and answers that it never saw."))}
            <div class="buttons small"><button disabled=move || state.is_busy() on:click=run>{words}</button></div>
        </details>
    }
}
