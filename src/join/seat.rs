//! A participant's page, which follows the room from scene to scene.

use leptos::prelude::*;
use whosenorm_rooms::room::Scene;

use super::connection::Connection;
use super::{ballot, card, suggest, try_it};
use crate::i18n::{t, tf};
use crate::shell::Page;
use crate::wall::question::picture;
use crate::widgets::fields::{hint, problem};

pub fn page(code: String) -> Callback<(), AnyView> {
    let connection = Connection::open(code);
    let Connection { link, view, refusal, .. } = connection;
    // A room that is deleted leaves the card on the screen.
    let scene = Memo::new(move |_| match view.read().as_ref()?.stage.scene {
        _ if link.is_over() => Some(Scene::Finished),
        scene => (!link.has_ended()).then_some(scene),
    });
    let title = move || view.read().as_ref().map(|view| view.stage.title.clone());
    let body = move || {
        let scene = scene.get()?;
        Some(untrack(|| match scene {
            Scene::Joining => (
                view! { <h2 dir="auto">{title}</h2> },
                hint(t("You are in. The host will begin soon.")),
            )
                .into_any(),
            Scene::Talk => view! { <h2 dir="auto">{title}</h2> }.into_any(),
            Scene::Question => ballot::question(connection),
            Scene::TryIt => try_it::form(connection),
            Scene::Fix => suggest::form(connection),
            Scene::Finished => card::card(connection),
        }))
    };
    let source = Signal::derive(move || link.picture.get().filter(|_| !link.has_ended()));
    let description = Signal::derive(move || {
        view.read().iter().map(|view| &*view.stage.picture_description).collect::<String>()
    });
    let discussion = move || {
        let stage = view.get()?.stage;
        let questions = stage
            .discuss
            .into_iter()
            .filter(|_| scene.get().is_some_and(|scene| scene != Scene::Finished));
        Some(
            questions
                .map(|words| view! { <p class="finding" dir="auto">{words}</p> })
                .collect_view(),
        )
    };
    let foot = move || {
        let (seat, score) = view.read().as_ref().map(|view| (view.seat, view.score))?;
        scene.get().filter(|scene| *scene != Scene::Finished)?;
        Some(view! {
            <p id="score">{card::score(score)}</p>
            <p class="hint" id="seat">{tf("You are number {number} in this room. Nobody sees how you vote.", &[("number", &seat)])}</p>
            <p class="hint"><a href=Page::RoomCheck.address() target="_blank">{Page::RoomCheck.title()}</a> " " {t("This is optional, and needs a large download.")}</p>
        })
    };
    Callback::new(move |()| {
        view! {
            <main class="seat">
                <h1 class="unseen">{Page::Join.title()}</h1>
                {link.trouble()}
                {move || refusal.get().map(problem)}
                <Show when=move || link.has_ended() && !link.is_over()>
                    <div class="buttons"><button on:click=|_| drop(location().reload())>{t("Try again")}</button><a href="#">{t("Enter another code")}</a></div>
                </Show>
                {picture(source, description)}
                {body}
                {discussion}
                {foot}
            </main>
        }
        .into_any()
    })
}
