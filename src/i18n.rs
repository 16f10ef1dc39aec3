//! The interface's words. The English text is the key into `www/locales`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt::Display;

use gloo::net::http::Request;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

use crate::storage;

/// Each one's code, and its name for itself.
pub const LANGUAGES: [(&str, &str); 7] = [
    ("en", "English"),
    ("zh", "中文"),
    ("hi", "हिन्दी"),
    ("fa", "فارسی"),
    ("sw", "Kiswahili"),
    ("el", "Ελληνικά"),
    ("es", "Español"),
];

thread_local! {
    /// `None` for English.
    static WORDS: RefCell<Option<HashMap<String, String>>> = const { RefCell::new(None) };
}

pub fn t(english: &str) -> String {
    WORDS.with_borrow(|words| match words.as_ref().map(|words| words.get(english)) {
        Some(Some(translated)) => translated.clone(),
        Some(None) => {
            leptos::leptos_dom::logging::console_warn(&format!("Untranslated: {english}"));
            english.into()
        }
        None => english.into(),
    })
}

fn is_right_to_left(text: &str) -> bool {
    text.chars().any(|c| ('\u{590}'..'\u{900}').contains(&c))
}

/// A `dir` for text that may be ours. A Persian sentence may well begin with a model's Latin name.
pub fn direction(text: &str) -> &'static str {
    if is_right_to_left(text)
        && document().document_element().and_then(|root| root.get_attribute("dir")).as_deref()
            == Some("rtl")
    {
        "rtl"
    } else {
        "auto"
    }
}

/// For a message that may or may not be one of our fixed phrases. It may quote one word.
pub fn if_known(english: &str) -> String {
    let known = |phrase: &str| WORDS.with_borrow(|words| words.as_ref()?.get(phrase).cloned());
    let quoting = || {
        let (before, rest) = english.split_once('“')?;
        let (word, after) = rest.split_once('”')?;
        Some(known(&format!("{before}“{{word}}”{after}"))?.replace("{word}", word))
    };
    known(english).or_else(quoting).unwrap_or_else(|| english.into())
}

/// Fills each `{name}`. A value is only ever text, and keeps its own direction.
pub fn tf(english: &str, values: &[(&str, &dyn Display)]) -> String {
    let template = t(english);
    let fill = |part: &str| {
        let (name, rest) = part.split_once('}')?;
        let value = values.iter().find(|(known, _)| *known == name)?.1.to_string();
        let is_mixed = is_right_to_left(&template) || is_right_to_left(&value);
        let isolate = if is_right_to_left(&value) { '\u{2067}' } else { '\u{2066}' };
        Some(if is_mixed { format!("{isolate}{value}\u{2069}{rest}") } else { value + rest })
    };
    template.split('{').map(|part| fill(part).unwrap_or_else(|| part.into())).collect()
}

/// Picks the form by the browser's plural rules for the interface's language, and fills in `{count}`.
pub fn tn(singular: &str, plural: &str, count: usize) -> String {
    let rules = js_sys::Intl::PluralRules::new(
        &js_sys::Array::of1(&current().into()),
        &js_sys::Object::new(),
    );
    tf(if rules.select(count as f64) == "one" { singular } else { plural }, &[("count", &count)])
}

/// The one that the address asks for, else the last choice, else the browser's own.
pub fn preferred(asked: Option<String>) -> &'static str {
    let known =
        |tag: String| LANGUAGES.iter().find(|(code, _)| tag.split('-').next() == Some(code));
    let wishes = [asked, storage::LANGUAGE.read(), window().navigator().language()];
    wishes.into_iter().flatten().find_map(known).map_or("en", |(code, _)| code)
}

/// Gives the language now in use, which is English if the other cannot be fetched.
pub async fn switch_to(code: &'static str) -> &'static str {
    let fetch =
        async || Request::get(&format!("locales/{code}.json")).send().await.ok()?.json().await.ok();
    let words = if code == "en" { None } else { fetch().await };
    let code = if words.is_some() { code } else { "en" };
    WORDS.set(words);
    if let Some(root) = document().document_element() {
        let _ = root.set_attribute("lang", code);
        let _ = root.set_attribute("dir", if code == "fa" { "rtl" } else { "ltr" });
    }
    code
}

#[wasm_bindgen(js_namespace = Intl)]
extern "C" {
    type DisplayNames;
    #[wasm_bindgen(constructor, catch)]
    fn new(language: &str, options: &JsValue) -> Result<DisplayNames, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn of(this: &DisplayNames, code: &str) -> Result<String, JsValue>;
}

/// The browser's own name for a `language` or a `region`.
pub fn display_name(kind: &str, code: &str, in_language: &str) -> Option<String> {
    let options = js_sys::Object::new();
    js_sys::Reflect::set(&options, &"type".into(), &kind.into()).ok()?;
    DisplayNames::new(in_language, &options).ok()?.of(code).ok()
}

/// The interface's language.
pub fn current() -> String {
    document().document_element().and_then(|root| root.get_attribute("lang")).unwrap_or_default()
}

pub fn language_name(code: &str) -> String {
    display_name("language", code, &current()).unwrap_or_else(|| code.into())
}
