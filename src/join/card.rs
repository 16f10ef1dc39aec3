//! The card that a participant takes home. It is made on their own device.

use leptos::prelude::*;
use leptos::task::spawn_local;
use whosenorm_report::plot::text_card;
use whosenorm_rooms::room::{Scene, SeatView};

use super::connection::Connection;
use crate::i18n::{t, tf};
use crate::shell::site_address;
use crate::widgets::fields::problem;
use crate::widgets::save::save_as_png;
use crate::widgets::words::caveat;

pub fn score((matched, guessed): (u32, u32)) -> Option<String> {
    let words = || {
        tf(
            "Your guesses that matched the model: {done} of {total}.",
            &[("done", &matched), ("total", &guessed)],
        )
    };
    (guessed > 0).then(words)
}

/// Its title, and its paragraphs.
fn contents(
    SeatView { stage, score: own_score, submissions, .. }: SeatView,
) -> (String, Vec<String>) {
    // A room can be deleted in the middle of a step.
    let (title, takeaway) = if stage.scene == Scene::Finished {
        (stage.title, stage.discuss)
    } else {
        Default::default()
    };
    let finds = submissions.into_iter().filter(|(_, sentence)| !sentence.is_empty());
    let finds = finds.map(|(_, sentence)| tf("Your find: {sentence}", &[("sentence", &sentence)]));
    let title = if title.is_empty() { t("Whose norm does a model assume?") } else { title };
    (title, score(own_score).into_iter().chain(takeaway).chain(finds).collect())
}

pub fn card(connection: Connection) -> AnyView {
    let (card, has_failed) = (
        Memo::new(move |_| connection.view.get().map(contents).unwrap_or_default()),
        RwSignal::new(false),
    );
    let save = move |_| {
        let (title, paragraphs) = card.get();
        let svg = text_card(&title, &paragraphs, &[caveat(), site_address()]);
        spawn_local(async move {
            _ = has_failed.try_set(save_as_png("whosenorm-card.png", &svg).await.is_err())
        });
    };
    view! {
        <div class="panel take-home">
            <h2 dir="auto">{move || card.get().0}</h2>
            {move || card.get().1.into_iter().map(|words| view! { <p dir="auto">{words}</p> }).collect_view()}
        </div>
        <div class="buttons">
            <button class="primary" on:click=save>{t("Save the card")}</button>
            <a class="button" href="./">{t("Ask a model yourself")}</a>
        </div>
        {move || has_failed.get().then(|| problem(t("The browser could not make that file.")))}
    }
    .into_any()
}
