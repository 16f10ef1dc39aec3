//! Taking a result away: as a link, or at a kiosk as a QR code.

use leptos::prelude::*;
use whosenorm_api::Result;
use whosenorm_report::qr;

use super::route::Route;
use crate::i18n::t;
use crate::shell::Page;
use crate::widgets::fields::{hint, problem};
use crate::widgets::save::{copyable, qr_code};

#[component]
pub fn ShareButton(is_open: RwSignal<bool>) -> impl IntoView {
    let words =
        if expect_context::<Route>().is_kiosk() { t("Take it home") } else { t("Share this") };
    view! { <button aria-expanded=move || is_open.get().to_string() on:click=move |_| is_open.update(|is| *is = !*is)>{words}</button> }
}

/// `children` are the ways of sharing that a kiosk does not have. `with_options` is the fragment for
/// a lesson, whose steps need options.
#[component]
pub fn Share(
    fragment: Signal<Result<String>>,
    with_options: Signal<Option<String>>,
    children: Children,
) -> impl IntoView {
    let route: Route = expect_context();
    let link = Memo::new(move |_| fragment.get().map(|fragment| route.link(&fragment)));
    let is_whole = Memo::new(move |_| link.read().is_ok());
    let code = move || match link.get().and_then(|link| qr::code(&link)) {
        Ok(code) => qr_code(t("QR code for this result"), code),
        Err(error) => problem(error.message),
    };
    let text = move || match is_whole.get() {
        true => copyable(t("Link"), Signal::derive(move || link.get().unwrap_or_default())),
        false => (move || link.get().err().map(|error| problem(error.message))).into_any(),
    };
    let to_lesson = move || {
        let href =
            format!("lab.html#step={}", with_options.get().filter(|_| route.page == Page::Ask)?);
        Some(
            view! { <div class="buttons small"><a class="button" href=href>{t("Add to a lesson")}</a></div> },
        )
    };
    view! {
        <div class="panel share-panel">
            {hint(t("The link holds your words themselves, so no server stores them. Once sent, it cannot be recalled."))}
            {if route.is_kiosk() { code.into_any() } else { (text, to_lesson, children()).into_any() }}
        </div>
    }
}
