//! The choice between the server and this device, and the line that says who answered.

use leptos::prelude::*;
use whosenorm_api::origin::Origin;
use whosenorm_api::wording::size;
use whosenorm_api::{Error, Result, catalogue};
use whosenorm_ask::models::{Advice, MULTILINGUAL, advice};
use whosenorm_eval::run::RunSource;

use super::answerer::{Answerer, DeviceState};
use super::route::Route;
use crate::i18n::{language_name, t, tf};
use crate::widgets::fields::{hint, problem, select};
use crate::widgets::progress::{download_terms, loading, progress_bar};
use crate::widgets::words::{self, short_name};

#[component]
pub fn Chooser() -> impl IntoView {
    let answerer: Answerer = expect_context();
    let is_loading = Memo::new(move |_| matches!(*answerer.device.read(), DeviceState::Loading(_)));
    let must_choose = Memo::new(move |_| {
        let is_on_its_way = answerer.choice.get() == Some(RunSource::Device) && answerer.is_busy();
        answerer.is_needed.get()
            && answerer.model.read().is_some()
            && answerer.target().is_none()
            && !is_on_its_way
    });
    view! {
        <Show when=move || must_choose.get()><Offers /></Show>
        <Show when=move || is_loading.get()><Download /></Show>
    }
}

#[component]
fn Offers() -> impl IntoView {
    let answerer: Answerer = expect_context();
    let route: Route = expect_context();
    let [heading, on_server, sent, kept] = match untrack(|| route.has_photo_screen()) {
        true => [
            t("Who should look at your photo?"),
            t("Send this photo to the server"),
            t(
                "A small copy goes to this site's server, without its date or location, and is not saved there.",
            ),
            t("Your photo never leaves it."),
        ],
        false => [
            if route.is_changing.get_untracked() {
                t("Changing the model needs it on this device")
            } else {
                t("Who should answer your own sentences?")
            },
            t("The server, at once"),
            t("What you type is sent to this site's server, which does not store it."),
            t("Nothing that you type leaves it."),
        ],
    };
    let texts = StoredValue::new((on_server, sent));
    let lacks_photo = move || route.has_photo_screen() && route.photo.read().is_none();
    let choose_device = move |_| answerer.choose(RunSource::Device);
    let on_device = move || {
        match answerer.device.get() {
        DeviceState::Failed(error) => failure(error),
        DeviceState::Offered(model) if model.stored < model.listing.size() => {
            let missing = size(model.listing.size() - model.stored);
            view! {
                <button id="on-device" on:click=choose_device>{tf("On this device ({size})", &[("size", &missing)])}</button>
                {hint(format!("{kept} {}", download_terms(&model)))}
            }
            .into_any()
        }
        DeviceState::Offered(_) | DeviceState::Ready(_) => view! {
            <button id="on-device" on:click=choose_device>{t("On this device")}</button>
            {hint(kept.clone())}
        }
        .into_any(),
        _ => view! { <button disabled>{t("On this device")}</button>{hint(t("Looking up the model's size…"))} }.into_any(),
    }
    };
    view! {
        <section class="panel chooser" aria-labelledby="chooser">
            <h2 id="chooser">{heading}</h2>
            {move || answerer.interrupted_model.get().map(|model| problem(words::interrupted(&model)))}
            <div class="columns">
                <Show when=move || answerer.server_has_model() && !route.is_changing.get()>
                    <div class="stack">
                        <button id="on-server" class:primary=move || !route.has_photo_screen() disabled=move || answerer.server().is_none() || lacks_photo() on:click=move |_| answerer.choose(RunSource::Server)>{texts.get_value().0}</button>
                        {hint(texts.get_value().1)}
                        {move || answerer.server().is_none().then(|| hint(t("It needs its operator's key, which you can enter under “Details”.")))}
                    </div>
                </Show>
                <div class="stack">{on_device}</div>
            </div>
        </section>
    }
}

#[component]
fn Download() -> impl IntoView {
    let answerer: Answerer = expect_context();
    let route: Route = expect_context();
    let progress = move || {
        let (text, done) = match answerer.device.get() {
            DeviceState::Loading(Some(progress)) => loading(progress),
            _ => (t("Starting"), None),
        };
        progress_bar(text, done)
    };
    view! {
        <div class="panel">
            {progress}
            <div class="buttons small">
                <Show when=move || answerer.server().is_some() && !answerer.server_meanwhile.get() && answerer.is_about_sentences()>
                    <button on:click=move |_| answerer.server_meanwhile.set(true)>{t("Let the server answer meanwhile")}</button>
                </Show>
                <button hidden=route.is_kiosk() on:click=move |_| answerer.withdraw_choice()>{t("Cancel")}</button>
            </div>
        </div>
    }
}

pub fn failure(error: Error) -> AnyView {
    let answerer: Answerer = expect_context();
    let can_switch = move || answerer.choice.get() == Some(RunSource::Server);
    view! {
        {problem(error.message)}
        <div class="buttons small">
            <button on:click=move |_| answerer.try_again()>{t("Try again")}</button>
            <Show when=can_switch><button on:click=move |_| answerer.withdraw_choice()>{t("Change who answers")}</button></Show>
        </div>
    }
    .into_any()
}

/// Offers a model that suits the language.
#[component]
pub fn LanguageAdvice(language: Signal<Option<String>>) -> impl IntoView {
    let (route, answerer): (Route, Answerer) = (expect_context(), expect_context());
    let advised = Memo::new(move |_| {
        let language = language.get().filter(|_| answerer.is_needed.get())?;
        Some((
            advice(
                &language,
                route.question.read().model.as_deref(),
                &answerer.site.first_model(),
            )?,
            language,
        ))
    });
    let switch = move |model: Option<&'static str>| {
        let name = model.map_or_else(|| answerer.site.first_model(), String::from);
        let choose = move |_| route.go(|| route.question.write().model = model.map(String::from));
        (!route.is_kiosk()).then(|| view! { <button on:click=choose>{tf("Use {model}", &[("model", &short_name(&name))])}</button> })
    };
    move || {
        let (advice, language) = advised.get()?;
        let values: [(&str, &dyn std::fmt::Display); 1] = [("language", &language_name(&language))];
        let (words, button) = match advice {
            Advice::UseMultilingual => (
                tf("This seems to be {language}, which this model was not made for.", &values),
                switch(Some(MULTILINGUAL)),
            ),
            Advice::UseFirst => (t("For English, a smaller model will do."), switch(None)),
            Advice::Unread => (
                tf(
                    "This seems to be {language}, which none of our checked models was made for. Its words say little about any culture.",
                    &values,
                ),
                None,
            ),
        };
        Some(view! { <div class="notice advice small"><span>{words}</span>{button}</div> })
    }
}

/// The server's origin, and the largest difference from it in summed log-probability.
pub type Agreement = Result<(Origin, f64)>;

/// Who answered is always in view. `children` are further details.
#[component]
pub fn Provenance(
    answered: Signal<Option<(RunSource, Origin)>>,
    /// `Some(None)` while the server is being asked.
    check: Signal<Option<Option<Agreement>>>,
    on_check: Callback<()>,
    /// `None` where there is nothing to check.
    #[prop(default = Signal::stored(Some(t("Check against the server"))))]
    check_label: Signal<Option<String>>,
    children: Children,
) -> impl IntoView {
    let (route, answerer): (Route, Answerer) = (expect_context(), expect_context());
    let brief = move || {
        let (source, origin) = answered.get()?;
        let model = words::with_numerics(words::model(&origin.model), &origin.device);
        Some(
            view! { <span data-source=source.to_string()>{words::source(source)}" · "<bdi>{model}</bdi></span> },
        )
    };
    let in_full = |source, origin: &Origin| {
        hint(words::origin(&words::source(source), &origin.model, [&origin.device]))
    };
    let checked = move || {
        let (_, ours) = answered.get().filter(|(source, _)| *source == RunSource::Device)?;
        Some(match check.get() {
            None => answerer.server().and(check_label.get()).map(|label| view! { <button title=answerer.is_about_sentences().then(|| t("This sends the sentence to the server.")) on:click=move |_| on_check.run(())>{label}</button> }).into_any(),
            Some(None) => t("Asking the server…").into_any(),
            Some(Some(Err(error))) => failure(error),
            Some(Some(Ok((theirs, _)))) if theirs.model != ours.model => t("The server has other weights.").into_any(),
            Some(Some(Ok((theirs, difference)))) => {
                let agrees = difference <= theirs.device.numerics.tolerance();
                view! { <b data-agrees=agrees.to_string()>{if agrees { t("The server agrees.") } else { t("The server differs.") }}</b> }.into_any()
            }
        })
    };
    let difference = move || {
        let (theirs, difference) = check.get()??.ok()?;
        let words = tf(
            "The largest difference in summed log-probability is {difference}.",
            &[("difference", &format!("{difference:.4}"))],
        );
        Some((in_full(RunSource::Server, &theirs), hint(words)))
    };
    let models = move || {
        let (mirrored, first) = (answerer.site.mirrored.get(), answerer.site.first_model());
        let others = catalogue::entries()
            .iter()
            .map(|entry| entry.id.clone())
            .filter(|id| !mirrored.contains(id));
        let choice = |name: String| {
            (Some(name.clone()).filter(|name| *name != first), short_name(&name).to_owned())
        };
        let suits = |name: &String| {
            !route.has_photo_screen() || catalogue::for_pictures(name, &mirrored) == name
        };
        mirrored.iter().cloned().chain(others).filter(suits).map(choice).collect()
    };
    let chosen = move || {
        let in_use = answerer.model.get().filter(|_| route.has_photo_screen());
        let name = in_use.or_else(|| route.question.read().model.clone());
        name.filter(|name| *name != answerer.site.first_model())
    };
    view! {
        <div class="provenance small" role="status">{brief}{checked}</div>
        <details class="more">
            <summary>{t("Details")}</summary>
            {move || answered.get().map(|(source, origin)| in_full(source, &origin))}
            {difference}
            {move || answerer.lab.notices.get().into_iter().map(hint).collect_view()}
            {children()}
            <div class="row" hidden=route.is_kiosk()>
                {select("model", t("Model"), models, chosen, move |model| route.go(|| route.question.write().model = model))}
                {answerer.site.key_field()}
                <Show when=move || answerer.choice.get().is_some()>
                    <button on:click=move |_| answerer.withdraw_choice()>{t("Change who answers")}</button>
                </Show>
            </div>
        </details>
    }
}
