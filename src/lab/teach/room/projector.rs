//! A projector alone: the wall, over a thin bar of controls.

use leptos::prelude::*;
use whosenorm_rooms::lesson::BUILT_IN;
use whosenorm_rooms::room::Reveal;

use super::{Host, answering, console, controls, keys, settings};
use crate::i18n::t;
use crate::lab::teach::back_to_lessons;
use crate::shell::{full_screen_button, mark_page};
use crate::wall::wall;
use crate::widgets::fields::hint;

pub fn projector(host: Host) -> AnyView {
    // After a change of language, the old view is cleaned up before this runs.
    Effect::new(|| mark_page("data-projector", true));
    on_cleanup(|| mark_page("data-projector", false));
    keys::follow(host);
    let has_question = host.part(|view| view.public.stage.asked.is_some());
    let is_revealed = host.part(|view| view.reveal > Reveal::Nothing);
    view! {
        <div class="projector">
            {wall(host.part(|view| view.public.clone()), None)}
            {answering::status(host)}
            <div class="toolbar">
                {controls::main_buttons(host)}
                <div hidden=is_revealed>{controls::hands(host)}</div>
                {full_screen_button()}
                // The class sees this screen too, so the notes stay folded away.
                <details>
                    <summary>{t("More")}</summary>
                    <div class="panel">
                        {hint(t("The arrow keys, the space bar or a clicker go forward and back."))}
                        {controls::notes(host)}
                        <div class="stack" hidden=move || !has_question.get()>{controls::variations(host)}</div>
                        {console::rail(host)}
                        <div class="buttons small">{settings::result_files(host)}{back_to_lessons(BUILT_IN[0])}</div>
                    </div>
                </details>
            </div>
        </div>
    }
    .into_any()
}
