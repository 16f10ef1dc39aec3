//! Records the model's answers into the lesson, so that it runs with no model.

use leptos::prelude::*;
use leptos::task::spawn_local;
use whosenorm_eval::run::RunSource;
use whosenorm_lab::job::ComparisonTarget;
use whosenorm_rooms::answer::Answer;

use super::Editor;
use crate::i18n::{t, tf};
use crate::lab::parts::model_picker::model_picker;
use crate::lab::parts::progress::controls;
use crate::lab::runner;
use crate::widgets::fields::{hint, select};

pub fn panel(Editor { state, id, lesson, .. }: Editor) -> AnyView {
    // How many questions have an answer, and how many there are.
    let counts = Memo::new(move |_| {
        let (lesson, questions) = (lesson.read(), lesson.read().questions());
        (
            questions
                .keys()
                .filter(|fingerprint| lesson.answers.contains_key(*fingerprint))
                .count(),
            questions.len(),
        )
    });
    let picked = RwSignal::new(RunSource::Server);
    let source = move || if state.site.can_use_server() { picked.get() } else { RunSource::Device };
    let sources = move || {
        let server = state.site.can_use_server().then(|| (RunSource::Server, t("Server")));
        server.into_iter().chain([(RunSource::Device, t("This device"))]).collect()
    };
    let record = move |is_afresh: bool| {
        let questions = if is_afresh {
            lesson.read().questions().into_values().collect()
        } else {
            lesson.read().unrecorded()
        };
        let (id, source, setup) =
            (id.get_value(), source(), state.models.setup(ComparisonTarget::Nothing));
        spawn_local(async move {
            for question in questions {
                // The progress bar shows why it stopped.
                let Ok(answer) = runner::answer(state, question, source, setup.clone()).await
                else {
                    return;
                };
                let answer = Answer { source: RunSource::Imported, ..answer };
                Editor::change(state, &id, |lesson| {
                    lesson.answers.insert(answer.fingerprint.clone(), answer)
                });
            }
        });
    };
    let is_complete = move || counts.get().0 == counts.get().1;
    let starter = view! {
        <button id="record" class:primary=move || !is_complete() disabled=move || state.is_busy() || counts.get().1 == 0 on:click=move |_| record(is_complete())>
            {move || if is_complete() { t("Record them again") } else { t("Record the model's answers") }}
        </button>
    };
    view! {
        <div class="panel">
            <h3 id="recorded" role="status">{move || tf("Recorded answers: {done} of {total}", &[("done", &counts.get().0), ("total", &counts.get().1)])}</h3>
            {hint(t("With them, the lesson runs on a projector alone, and its guide has an answer key. Changing a question drops its answer."))}
            {controls(state.jobs.room, starter.into_any())}
            <details class="settings">
                <summary>{t("Model")}</summary>
                <fieldset disabled=move || state.is_busy()>
                    {select("maker", t("The model's answers come from"), sources, source, move |new| picked.set(new))}
                    {state.site.key_field()}
                    {model_picker()}
                </fieldset>
            </details>
        </div>
    }
    .into_any()
}
