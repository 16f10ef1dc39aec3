//! The large sentence that the visitor types into.

use leptos::prelude::*;

use crate::i18n::t;

/// A hidden copy of the text gives the field its height, and puts the blank after the last word.
#[component]
pub fn Sentence(
    text: Signal<String>,
    on_input: Callback<String>,
    has_blank: bool,
) -> impl IntoView {
    let no_line_breaks = |key: leptos::ev::KeyboardEvent| {
        if key.key() == "Enter" && !key.is_composing() {
            key.prevent_default();
        }
    };
    view! {
        <div class="sentence-field">
            <div dir="auto" aria-hidden="true">{text}" "<span class="blank" hidden=!has_blank></span></div>
            <textarea
                id="sentence" dir="auto" rows="1" autocomplete="off" spellcheck="false" aria-label=t("Your sentence")
                prop:value=text on:keydown=no_line_breaks on:input=move |event| on_input.run(event_target_value(&event))
            ></textarea>
        </div>
    }
}
