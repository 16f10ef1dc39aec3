//! The keys that take a room through its lesson. A clicker sends Page Down and Page Up, or the arrow keys.

use leptos::ev;
use leptos::prelude::*;
use web_sys::HtmlElement;

use super::controls::advance;
use super::{Handle, Host};

const TEXT_FIELDS: &str = "input:not([type=checkbox], .hands *), textarea";

pub fn follow(host: Host) {
    // A control that was clicked keeps the focus, but the next key is meant for the lesson.
    let was_clicked = StoredValue::new(false);
    let clicks = window_event_listener(ev::pointerdown, move |_| was_clicked.set_value(true));
    let keys = window_event_listener(ev::keydown, move |key| {
        let focused = event_target::<HtmlElement>(&key);
        let is_within = |selector| focused.closest(selector).is_ok_and(|found| found.is_some());
        let is_by_keyboard = !std::mem::take(&mut *was_clicked.write_value());
        let is_forward = match &*key.key() {
            _ if key.alt_key() || key.ctrl_key() || key.meta_key() || host.is_cut_off() => return,
            "PageDown" => true,
            "PageUp" => false,
            _ if is_within(TEXT_FIELDS) || (is_by_keyboard && is_within("select")) => return,
            "ArrowRight" => true,
            "ArrowLeft" => false,
            _ if is_by_keyboard && is_within("button, summary, [type=checkbox]") => return,
            " " if matches!(host.handle, Handle::Alone(_)) => true,
            _ => return,
        };
        key.prevent_default();
        if !is_by_keyboard {
            let _ = focused.blur();
        }
        if !key.repeat() {
            advance(host, if is_forward { |view| view.next } else { |view| view.back });
        }
    });
    on_cleanup(move || [clicks, keys].into_iter().for_each(WindowListenerHandle::remove));
}
