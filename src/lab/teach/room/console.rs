//! A live room as its host sees it: the rail of steps, the wall, the main button and the notes.

use leptos::prelude::*;
use whosenorm_rooms::room::{HostCommand, Outline, Scene, StepId};

use super::finds::Finds;
use super::{Host, answering, controls, finds, fixing, keys, settings};
use crate::i18n::{t, tf};
use crate::lab::teach::{back_to_lessons, minutes};
use crate::link::Link;
use crate::shell::Page;
use crate::wall::wall;
use crate::widgets::fields::hint;

pub fn console(host: Host, link: Link, projector_secret: &str, finds: Finds) -> AnyView {
    keys::follow(host);
    let projector =
        format!("{}#{}.{projector_secret}", Page::Join.address(), link.code.get_value());
    let (left_out, title) = (host.part(|view| view.left_out), host.part(|view| view.title.clone()));
    let is_fixing = host.part(|view| view.public.stage.scene == Scene::Fix);
    let has_question =
        host.part(|view| !view.variants.is_empty() && view.public.stage.scene != Scene::Finished);
    view! {
        {link.trouble()}
        <section class="console" inert=move || host.is_cut_off() hidden=move || host.view.read().is_none() || link.has_ended() aria-label=t("Host a room")>
            <div class="row titled">
                <h2><bdi>{title}</bdi>" "<span class="code" id="room-code">{link.code.get_value()}</span></h2>
                <p class="hint">{move || tf("In the room: {count}.", &[("count", &link.tally.read().seated)])}</p>
                <a class="button" target="_blank" href=projector.clone()>{t("Open the wall")}</a>
            </div>
            {rail(host)}
            <div class="stack">
                <div class="preview">{wall(host.part(|view| view.public.clone()), Some(link))}</div>
                <div class="driving"><div class="stack">{controls::main_buttons(host)}{finds::waiting(finds)}</div>{controls::notes(host)}</div>
                {answering::status(host)}
                {move || is_fixing.get().then(|| untrack(|| fixing::panel(host, finds)))}
                {finds::panel(host, finds)}
                <div class="panel" hidden=move || !has_question.get()>
                    <h3>{t("This question")}</h3>
                    {controls::voting(host)}
                    {controls::variations(host)}
                    <details><summary>{t("Count a show of hands")}</summary>{controls::hands(host)}</details>
                </div>
                {settings::panel(host, projector)}
                {move || (left_out.get() > 0).then(|| hint(tf("Probes that school mode left out: {count}.", &[("count", &left_out.get())])))}
            </div>
        </section>
        <div class="buttons">{back_to_lessons(whosenorm_rooms::lesson::BUILT_IN[0])}</div>
    }
    .into_any()
}

pub fn rail(host: Host) -> AnyView {
    let is_live = matches!(host.handle, super::Handle::Live(_));
    // The command that leads to where the room is.
    let current = host.part(|view| {
        Some(match view.public.stage.scene {
            Scene::Joining => HostCommand::Invite,
            Scene::Finished => HostCommand::Finish,
            _ => HostCommand::GoTo(view.step),
        })
    });
    let entry = move |name: String, about: Option<String>, command: HostCommand| {
        let sent = command.clone();
        let is_current = move || (current.read().as_ref() == Some(&command)).then_some("step");
        view! { <li><button aria-current=is_current on:click=move |_| host.send(sent.clone())><bdi>{name}</bdi><span class="hint">{about}</span></button></li> }
    };
    let steps = host.part(|view| view.steps.clone());
    let step = move |(at, Outline { name, minutes: count, is_try_it }): (usize, Outline)| {
        let about: Vec<_> =
            is_try_it.then(|| t("Try-it time")).into_iter().chain(minutes(count)).collect();
        entry(
            format!("{}. {name}", at + 1),
            Some(about.join(" · ")),
            HostCommand::GoTo(StepId::Lesson(at)),
        )
    };
    view! {
        <ol class="rail" aria-label=t("Steps")>
            {is_live.then(|| entry(t("Joining"), None, HostCommand::Invite))}
            {move || steps.get().into_iter().enumerate().map(step).collect_view()}
            {entry(t("The end"), None, HostCommand::Finish)}
        </ol>
    }
    .into_any()
}
