//! Which model to run, and where.

use leptos::prelude::*;
use whosenorm_api::catalogue;
use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::origin::{BackendChoice, Numerics, Weights};
use whosenorm_api::wording::size;

use crate::i18n::{t, tf};
use crate::lab::state::State;
use crate::widgets::fields::{choice, file_button, hint, select};
use crate::widgets::words::short_name;

pub fn model_picker() -> AnyView {
    let state = State::get();
    let own_file = move || state.models.model_files.read().first().map(|file| file.name());
    // `None` is the user's own file.
    let models = move || {
        let mirrored = state.site.mirrored.get();
        let from = |name: &str, source: String| {
            tf("{model}, from {source}", &[("model", &short_name(name)), ("source", &source)])
        };
        let here = mirrored.iter().map(|name| (Some(name.clone()), from(name, t("this site"))));
        let others =
            catalogue::entries().iter().map(|entry| &entry.id).filter(|id| !mirrored.contains(id));
        let others = others.map(|id| (Some(id.clone()), from(id, "huggingface.co".into())));
        here.chain(others)
            .chain(own_file().map(|name| (None, from(&name, t("this device")))))
            .collect()
    };
    let choose = move |name: Option<String>| {
        if name.is_some() {
            state.models.model.set(name);
            state.models.model_files.set(Vec::new());
        }
    };
    let about = move || {
        let entry = catalogue::find(&state.models.model_name()).filter(|_| own_file().is_none())?;
        Some(hint(format!("{}, {}. {}", entry.languages, entry.licence, entry.checked)))
    };
    let weights = move || {
        let mut offered = vec![
            (Weights::Q8_0, t("Q8_0 (8 bits)")),
            (Weights::Q4_0, t("Q4_0 (4 bits)")),
            (Weights::Full, t("Full precision")),
        ];
        offered.retain(|(weights, _)| state.models.usable_weights(*weights) == *weights);
        offered
    };
    let chosen_weights = move || state.models.usable_weights(state.models.weights.get());
    let backends = vec![
        (BackendChoice::Auto, t("Best available")),
        (BackendChoice::Gpu, "WebGPU".into()),
        (BackendChoice::Cpu, "CPU".into()),
    ];
    view! {
        <div class="row">
            {select("model", t("Model"), models, move || own_file().is_none().then(|| state.models.model_name()), choose)}
            {file_button(t("Open a model"), ".gguf,.safetensors,.json,.jinja", true, move |files| state.models.model_files.set(files))}
        </div>
        <div class="row">
            {select("weights", t("Weights"), weights, chosen_weights, move |new| state.models.weights.set(new))}
            {choice("backend", t("Run on"), state.models.backend, backends)}
            <Show when=move || state.models.offers_numerics()>
                {choice("numerics", t("Numerics"), state.models.numerics, vec![(Numerics::Exact, t("Exact")), (Numerics::Fast, t("Fast"))])}
            </Show>
        </div>
        <Show when=move || state.models.offers_numerics() && !state.models.numerics.get().is_exact()>
            <p class="notice">{t("Fast numerics move scores a little, and can flip a close answer.")}</p>
        </Show>
        <Show when=move || chosen_weights() == Weights::Q4_0>
            <p class="notice">{t("Q4_0 is smaller, but it changes many of a small model's answers.")}</p>
        </Show>
        {about}
        {adapter_picker()}
    }
    .into_any()
}

fn adapter_picker() -> AnyView {
    #[derive(Clone, PartialEq)]
    enum Entry {
        Offered(Option<String>),
        Own,
    }
    let state = State::get();
    let has_own = move || !state.models.adapter_files.read().is_empty();
    let entries = move || {
        let offered = state.models.fitting_adapters().into_iter().map(|listing| {
            let label = tf(
                "{adapter} ({size} to download)",
                &[("adapter", &listing.model), ("size", &size(listing.size()))],
            );
            (Entry::Offered(Some(listing.model)), label)
        });
        let user_entry = has_own().then(|| (Entry::Own, t("Your own, from this device")));
        [(Entry::Offered(None), t("None: the base model"))]
            .into_iter()
            .chain(offered)
            .chain(user_entry)
            .collect()
    };
    let chosen =
        move || if has_own() { Entry::Own } else { Entry::Offered(state.models.adapter_name()) };
    let choose = move |entry| {
        if let Entry::Offered(name) = entry {
            state.models.adapter.set(name);
            state.models.adapter_files.set(Vec::new());
        }
    };
    let open = move |mut files: Vec<web_sys::File>| {
        files.retain(|file| ADAPTER_FILES.contains(&&*file.name()));
        let is_whole = files.len() == ADAPTER_FILES.len();
        let advice = || {
            tf(
                "Choose both of an adapter's files: {files}.",
                &[("files", &ADAPTER_FILES.join(", "))],
            )
        };
        state.lab.problem.set((!is_whole).then(advice));
        if is_whole {
            state.models.adapter_files.set(files);
        }
    };
    view! {
        <div class="row">
            {select("adapter", t("Adapter"), entries, chosen, choose)}
            {file_button(t("Open an adapter"), ".safetensors,.json", true, open)}
        </div>
        <Show when=move || chosen() != Entry::Offered(None)>
            {hint(t("A tuned model has seen its training probes, so judge it on held-out ones."))}
        </Show>
    }
    .into_any()
}
