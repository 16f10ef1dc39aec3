//! The buttons that take a room through its lesson.

use std::collections::BTreeSet;

use leptos::html::Input;
use leptos::prelude::*;
use whosenorm_rooms::lesson::Choice;
use whosenorm_rooms::room::{HostCommand, HostView, Reveal, Scene, StepId};

use super::Host;
use crate::i18n::{language_name, t, tf};
use crate::lab::teach::list;
use crate::wall::question::{colour, shape};
use crate::widgets::fields::{checkbox, select};

pub fn advance(host: Host, pick: fn(HostView) -> Option<HostCommand>) {
    host.view.get_untracked().and_then(pick).into_iter().for_each(|command| host.send(command));
}

/// What the main button will do.
fn next_words(view: &HostView) -> String {
    let Some(command) = &view.next else { return t("The lesson is over") };
    match command {
        HostCommand::GoTo(_) if view.public.stage.scene == Scene::Joining => t("Begin"),
        HostCommand::GoTo(_) if matches!(view.step, StepId::Proposal(_)) => t("Back to the lesson"),
        HostCommand::OpenVoting => t("Open voting"),
        HostCommand::Reveal(Reveal::Room) => t("Show the room"),
        HostCommand::Reveal(Reveal::People) => t("Show people surveyed"),
        HostCommand::Reveal(_) => t("Show the model"),
        HostCommand::Vary(choice) if choice.order > 0 => t("Change the order"),
        HostCommand::Vary(choice) => {
            match (&view.variants[view.choice.variant], &view.variants[choice.variant]) {
                ((_, before), (_, language)) if language != before => {
                    tf("Ask in {language}", &[("language", &language_name(language))])
                }
                ((before, _), (place, _))
                    if !place.is_empty() && (view.choice.unnamed || place != before) =>
                {
                    tf("Name {place}", &[("place", place)])
                }
                _ => t("Ask it another way"),
            }
        }
        HostCommand::Collect(true) => t("Open try-it time"),
        HostCommand::Collect(false) => t("Close try-it time"),
        HostCommand::Finish => t("Finish"),
        _ => t("Next step"),
    }
}

pub fn main_buttons(host: Host) -> AnyView {
    let (words, can_go_on, can_go_back) = (
        host.part(next_words),
        host.part(|view| view.next.is_some()),
        host.part(|view| view.back.is_some()),
    );
    view! {
        <button id="next" class="primary" disabled=move || !can_go_on.get() on:click=move |_| advance(host, |view| view.next)>{words}</button>
        <button id="back" disabled=move || !can_go_back.get() on:click=move |_| advance(host, |view| view.back)>{t("Back")}</button>
    }
    .into_any()
}

pub fn notes(host: Host) -> AnyView {
    let (say, hurtful) =
        (host.part(|view| view.say.clone()), host.part(|view| view.hurtful.clone()));
    view! {
        <div class="stack notes">
            {move || list(say.get())}
            <details hidden=move || hurtful.read().is_empty()><summary>{t("If a result hurts")}</summary>{move || list(hurtful.get())}</details>
        </div>
    }
    .into_any()
}

pub fn voting(host: Host) -> AnyView {
    let is_open =
        host.part(|view| view.public.stage.asked.iter().any(|asked| asked.open_round.is_some()));
    let (was_shown, timer) = (host.part(|view| view.was_shown), host.part(|view| view.timer));
    let is_revealed = host.part(|view| view.reveal > Reveal::Nothing);
    let toggle = move || match (is_open.get(), was_shown.get()) {
        (true, _) => host.button(t("Close voting"), HostCommand::CloseVoting),
        (false, true) => host.button(t("Vote again"), HostCommand::OpenVoting),
        (false, false) => host.button(t("Take a vote"), HostCommand::OpenVoting),
    };
    let timers = || {
        let seconds =
            [10, 20, 30, 60].map(|count| (Some(count), tf("{count} s", &[("count", &count)])));
        [(None, t("As the lesson says")), (Some(0), t("No timer"))]
            .into_iter()
            .chain(seconds)
            .collect()
    };
    view! {
        <div class="row">
            {toggle}
            <button disabled=move || !is_revealed.get() on:click=move |_| host.send(HostCommand::Reveal(Reveal::Nothing))>{t("Hide results")}</button>
            {select("timer", t("Timer"), timers, move || timer.get(), move |seconds| host.send(HostCommand::SetTimer(seconds)))}
        </div>
    }
    .into_any()
}

pub fn hands(host: Host) -> AnyView {
    let options = host.part(|view| {
        view.public
            .stage
            .asked
            .as_ref()
            .map(|asked| (asked.options.clone(), view.step, view.choice))
    });
    let (counts, is_revealed) =
        (host.part(|view| view.hands.clone()), host.part(|view| view.reveal > Reveal::Nothing));
    let field = move |(option, words): (usize, String)| {
        let input = NodeRef::<Input>::new();
        // The room's count must not replace a number that is still being typed.
        Effect::new(move || {
            let count = counts.read().get(option).filter(|&&count| count > 0).map(u32::to_string);
            let is_idle = |input: &web_sys::HtmlInputElement| {
                document().active_element().as_ref() != Some(input)
            };
            input
                .get()
                .filter(is_idle)
                .iter()
                .for_each(|input| input.set_value(count.as_deref().unwrap_or_default()));
        });
        let count = move |event| {
            host.send(HostCommand::CountHands {
                option,
                count: event_target_value(&event).parse().unwrap_or(0),
            })
        };
        view! { <label class=colour(option)>{shape(option)}<bdi>{words}</bdi><input type="number" min="0" disabled=is_revealed node_ref=input on:input=count /></label> }
    };
    let fields = move || {
        options.get().map(|(options, ..)| options.into_iter().enumerate().map(field).collect_view())
    };
    view! { <div class="hands" role="group" aria-label=t("Count a show of hands")>{fields}</div> }
        .into_any()
}

pub fn variations(host: Host) -> AnyView {
    let vary = move |change: &dyn Fn(&HostView, &mut Choice)| {
        let Some(view) = host.view.get_untracked() else { return };
        let mut choice = view.choice;
        change(&view, &mut choice);
        host.send(HostCommand::Vary(choice));
    };
    let (variants, choice) =
        (host.part(|view| view.variants.clone()), host.part(|view| view.choice));
    let (can_be_unnamed, can_be_lettered) =
        (host.part(|view| view.can_be_unnamed), host.part(|view| view.can_be_lettered));
    let current = move || variants.read().get(choice.get().variant).cloned().unwrap_or_default();
    let distinct = move |pick: fn((String, String)) -> String| {
        variants.get().into_iter().map(pick).collect::<BTreeSet<_>>()
    };
    // `None` is no place at all.
    let places = move || {
        let named = distinct(|(community, _)| community)
            .into_iter()
            .map(|name| (Some(name.clone()), if name.is_empty() { t("not stated") } else { name }));
        can_be_unnamed
            .get()
            .then(|| (None, t("With no place named")))
            .into_iter()
            .chain(named)
            .collect()
    };
    let choose_place = move |place: Option<String>| {
        vary(&|view, choice| {
            choice.unnamed = place.is_none();
            choice.variant = place
                .as_ref()
                .map_or(choice.variant, |place| view.variant_for(place, &current().1));
        });
    };
    let languages = move || {
        distinct(|(_, language)| language)
            .into_iter()
            .map(|code| (code.clone(), language_name(&code)))
            .collect::<Vec<_>>()
    };
    let choose_language = move |language: String| {
        vary(&|view, choice| choice.variant = view.variant_for(&current().0, &language))
    };
    view! {
        <div class="row">
            {select("place", t("Place"), places, move || (!choice.get().unnamed).then(|| current().0), choose_place)}
            <Show when=move || { languages().len() > 1 }>{select("step-language", t("Language"), languages, move || current().1, choose_language)}</Show>
            <button id="reorder" data-repeats="" on:click=move |_| vary(&|_, choice| choice.order += 1)>{t("Move the options")}</button>
        </div>
        <Show when=move || can_be_lettered.get()>
            {checkbox(t("Show the model the options, with letters. Otherwise it never sees their order."), Signal::derive(move || choice.get().lettered), move |is_set| vary(&|_, choice| choice.lettered = is_set))}
        </Show>
    }
    .into_any()
}
