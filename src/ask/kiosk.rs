//! A kiosk shows examples while nobody uses it, and forgets each visitor after a minute.

use std::time::Duration;

use js_sys::Date;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::HtmlElement;
use whosenorm_ask::examples::Example;
use whosenorm_ask::options::Editing;

use super::options::Editor;
use super::route::Route;
use super::words::Answers;

const EXAMPLE_INTERVAL: Duration = Duration::from_secs(10);
const FORGET_AFTER_MILLISECONDS: f64 = 60_000.0;

pub fn attend(route: Route, answers: Answers, editor: Editor, reset_language: impl Fn() + 'static) {
    let (last_input, shown) = (StoredValue::new(None), StoredValue::new(0));
    for name in ["pointerdown", "keydown", "input", "change", "wheel"] {
        window_event_listener_untyped(name, move |_| last_input.set_value(Some(Date::now())));
    }
    // Its entries lead to other pages and to the file system.
    window_event_listener_untyped("contextmenu", |event| event.prevent_default());
    let show_next_example = move || {
        if last_input.get_value().is_some_and(|time| Date::now() - time < FORGET_AFTER_MILLISECONDS)
        {
            return;
        }
        if last_input.write_value().take().is_some() {
            forget(route, editor);
            reset_language();
        }
        let examples = untrack(|| answers.examples());
        *shown.write_value() += 1;
        let next = examples.get(shown.get_value() % examples.len().max(1));
        route.question.set(next.map(Example::question).unwrap_or_default());
    };
    set_interval(show_next_example, EXAMPLE_INTERVAL);
}

fn forget(route: Route, editor: Editor) {
    editor.forget();
    route.editing.set(Editing::Nothing);
    route.about_photo.set(None);
    route.set_photo(None);
    document().active_element().map(|focused| focused.unchecked_into::<HtmlElement>().blur());
    window().scroll_to_with_x_and_y(0.0, 0.0);
}
