//! The frame around every view: the navigation, the language and the caveat.

use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;
use web_sys::{Element, KeyboardEvent, UiEvent, UrlSearchParams};

use crate::i18n::{self, LANGUAGES, t};
use crate::storage;
use crate::widgets::words::caveat;

/// The lab, with its form for a new run open.
pub const NEW_RUN: &str = "lab.html#benchmark";

#[derive(Clone, Copy, PartialEq)]
pub enum Page {
    Ask,
    Story,
    Host,
    Runs,
    Review,
    Device,
    /// These have no place in the navigation.
    Join,
    RoomCheck,
    Kiosk,
    Embedded,
}

impl Page {
    pub const LAB: [Self; 3] = [Self::Runs, Self::Review, Self::Device];

    pub fn address(self) -> &'static str {
        match self {
            Self::Ask => "./",
            Self::Kiosk => "./?kiosk",
            Self::Embedded => "./?embed",
            Self::Story => "story.html",
            Self::Runs => "lab.html#runs",
            Self::Review => "lab.html#review",
            Self::Host => "lab.html#host",
            Self::Join => "join.html",
            Self::RoomCheck => "lab.html#room-check",
            Self::Device => "lab.html#device",
        }
    }

    pub fn title(self) -> String {
        match self {
            Self::Ask | Self::Kiosk | Self::Embedded => t("Ask"),
            Self::Story => t("Story"),
            Self::Runs => t("Runs"),
            Self::Review => t("Review a pack"),
            Self::Host => t("Teach"),
            Self::Join => t("Join a room"),
            Self::RoomCheck => t("Run the model on this device"),
            Self::Device => t("Device check"),
        }
    }
}

/// Returns the interface to the language that the page opened in, and draws it anew.
#[derive(Clone, Copy)]
pub struct ResetLanguage(pub Callback<()>);

/// `content` is drawn anew when the language changes, so lasting state must be made outside it.
pub fn shell(
    page: Signal<Page>,
    content: impl Fn() -> AnyView + Copy + Send + Sync + 'static,
) -> impl IntoView {
    console_error_panic_hook::set_once();
    ignore_repeated_presses();
    let (language, first) = (RwSignal::new(None), i18n::preferred(take_language_from_address()));
    let switch = move |code| {
        storage::LANGUAGE.write(code);
        spawn_local(async move { language.set(Some(i18n::switch_to(code).await)) });
    };
    switch(first);
    provide_context(ResetLanguage(Callback::new(move |()| switch(first))));
    Effect::new(move || {
        language.track();
        document().set_title(&format!("{} · whosenorm", page.get().title()));
    });
    let said = move |words: fn() -> String| move || language.get().map(|_| words());
    let link = move |(pages, name): (&'static [Page], fn() -> String)| {
        view! { <a href=pages[0].address() aria-current=move || pages.contains(&page.get()).then_some("true")>{said(name)}</a> }
    };
    let links = [
        link((&[Page::Ask], || t("Ask"))),
        link((&[Page::Story], || t("Story"))),
        link((&[Page::Host], || t("Teach"))),
        link((&Page::LAB, || t("Lab"))),
    ];
    let option = move |(code, name)| {
        view! { <option value=code lang=code prop:selected=move || language.get() == Some(code)>{name}</option> }
    };
    let on_choice = move |event| {
        LANGUAGES
            .iter()
            .filter(|(code, _)| *code == event_target_value(&event))
            .for_each(|(code, _)| switch(code));
    };
    let opened = page.get_untracked();
    let has_navigation = ![Page::Join, Page::Kiosk, Page::Embedded].contains(&opened);
    view! {
        <header>
            <a class="brand" dir="ltr" href=(opened != Page::Kiosk).then_some("./") target=(opened == Page::Embedded).then_some("_blank")>"whose" <b>"norm"</b></a>
            {has_navigation.then(|| view! { <nav>{links}<a class="join" href=Page::Join.address()>{said(|| t("Join a room"))}</a></nav> })}
            <select id="language" aria-label=said(|| t("Interface language")) on:change=on_choice>{LANGUAGES.map(option)}</select>
        </header>
        {move || language.get().map(|_| untrack(content))}
        <footer>
            <p>{said(caveat)}</p>
            <Show when=move || language.get().is_some_and(|code| code != "en")>
                <p>{said(|| t("This interface is model-translated. Probes, source notes and error details keep their own language."))}</p>
            </Show>
        </footer>
    }
}

/// A double click or a held Enter would delete a second thing, or land on whatever took the button's
/// place. A button that is meant to be pressed again and again has `data-repeats`.
fn ignore_repeated_presses() {
    let listener = Closure::<dyn Fn(UiEvent)>::new(|press: UiEvent| {
        let is_held = press
            .dyn_ref::<KeyboardEvent>()
            .is_some_and(|key| key.repeat() && key.key() == "Enter");
        let button = event_target::<Element>(&press).closest("button:not([data-repeats])");
        if (is_held || press.detail() > 1) && button.is_ok_and(|found| found.is_some()) {
            press.prevent_default();
            press.stop_propagation();
        }
    });
    let listener = listener.into_js_value();
    for event in ["click", "keydown"] {
        let _ = window().add_event_listener_with_callback_and_bool(
            event,
            listener.unchecked_ref(),
            true,
        );
    }
}

fn query() -> Option<UrlSearchParams> {
    UrlSearchParams::new_with_str(&location().search().ok()?).ok()
}

pub fn parameter(name: &str) -> Option<String> {
    query()?.get(name)
}

/// Left there, it would overrule the visitor's next choice, and make each link reload the page.
fn take_language_from_address() -> Option<String> {
    let (query, location) = (query()?, location());
    let asked = query.get("lang")?;
    query.delete("lang");
    let rest = format!("?{}", String::from(query.to_string()));
    let address = location.pathname().ok()? + rest.trim_end_matches('?') + &location.hash().ok()?;
    set_address(&address, History::Replace);
    Some(asked)
}

pub fn fragment() -> String {
    location().hash().unwrap_or_default().trim_start_matches('#').into()
}

#[derive(Clone, Copy)]
pub enum History {
    /// Back returns to the present address.
    Push,
    Replace,
}

/// A browser may refuse when this happens very often. The page works all the same.
pub fn set_address(address: &str, entry: History) {
    let _ = window().history().and_then(|history| match entry {
        History::Push => history.push_state_with_url(&JsValue::NULL, "", Some(address)),
        History::Replace => history.replace_state_with_url(&JsValue::NULL, "", Some(address)),
    });
}

/// The folder that the pages are in, with its slash.
pub fn site_address() -> String {
    let page = location().origin().unwrap_or_default() + &location().pathname().unwrap_or_default();
    format!("{}/", page.rsplit_once('/').map_or(&*page, |(site, _)| site))
}

/// Tells the style sheets what the page is showing, since older browsers have no `:has()`.
pub fn mark_page(attribute: &str, is_on: bool) {
    if let Some(root) = document().document_element() {
        let _ = root.toggle_attribute_with_force(attribute, is_on);
    }
}

/// A phone's browser has no full screen, and then there is no button.
pub fn full_screen_button() -> Option<AnyView> {
    let toggle = |_| match document().fullscreen_element() {
        Some(_) => document().exit_fullscreen(),
        None => _ = document().document_element().map(|root| root.request_fullscreen()),
    };
    document()
        .fullscreen_enabled()
        .then(|| view! { <button on:click=toggle>{t("Full screen")}</button> }.into_any())
}

/// Takes keyboard and screen-reader users to what has just changed.
pub fn focus(id: &'static str) {
    request_animation_frame(move || {
        let element = document().get_element_by_id(id);
        element.map(|element| {
            wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(element).focus()
        });
    });
}
