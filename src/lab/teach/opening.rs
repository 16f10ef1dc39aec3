//! Opening a lesson in a room, or on a projector alone.

use leptos::prelude::*;
use whosenorm_api::Result;
use whosenorm_lab::teaching::{Address, HostedRoom, LocalRoom};
use whosenorm_rooms::lesson::Lesson;
use whosenorm_rooms::room::wire::NewRoom;
use whosenorm_rooms::school::Objection;

use crate::clients::{open_room, room_offer};
use crate::i18n::{t, tf};
use crate::lab::state::State;
use crate::shell::site_address;
use crate::widgets::fields::{checkbox, choice, hint, problem};

pub fn opening(lesson: Memo<Option<Lesson>>, is_ready: Signal<bool>) -> AnyView {
    let (state, school, overruled) = (State::get(), RwSignal::new(true), RwSignal::new(Vec::new()));
    Effect::watch(move || lesson.track(), move |(), _, _| overruled.set(Vec::new()), false);
    let room = move |address| NewRoom {
        lesson: lesson.get().unwrap_or_default(),
        school: school.get(),
        overruled: overruled.get(),
        address,
    };
    let go_alone = move |_| {
        let NewRoom { lesson, school, overruled, .. } = room(String::new());
        state.lab.attempt(async move {
            super::room::start_alone(state, LocalRoom::open(lesson, school, &overruled)?);
            state.hosting.go(&Address::Projector);
            Ok(())
        });
    };
    let unrecorded = move || {
        let count = lesson
            .read()
            .as_ref()
            .map(|lesson| lesson.unrecorded().len())
            .filter(|&count| count > 0)?;
        Some(hint(tf(
            "Questions with no recorded answer: {count}. Record them in the editor first.",
            &[("count", &count)],
        )))
    };
    view! {
        <div class="panel">
            {checkbox(t("School mode"), school.into(), move |is_set| school.set(is_set))}
            {hint(t("It keeps out religion, sexuality, politics, race, caste, slurs and self-harm, and shows no totals under five votes. It goes by words, so read what you show."))}
            {move || lesson.read().as_ref().filter(|_| school.get()).map(|lesson| objections(lesson, overruled))}
            {live(Callback::new(room), is_ready)}
            <div class="buttons"><button disabled=move || !is_ready.get() on:click=go_alone>{t("Use a projector alone")}</button></div>
            {hint(t("That needs no network and no model: the answers are recorded, and the class votes by a show of hands."))}
            {unrecorded}
        </div>
    }
    .into_any()
}

fn objections(lesson: &Lesson, overruled: RwSignal<Vec<usize>>) -> Option<AnyView> {
    let line = |(at, objection): (usize, Objection)| match objection {
        Objection::Word(found) => {
            let words = tf(
                "Keep step {number}, “{step}”, despite the word “{word}”",
                &[("number", &(at + 1)), ("step", &lesson.steps[at].name()), ("word", &found.word)],
            );
            checkbox(
                words,
                Signal::derive(move || overruled.read().contains(&at)),
                move |is_kept| {
                    overruled.update(|steps| {
                        if is_kept { steps.push(at) } else { steps.retain(|step| *step != at) }
                    })
                },
            )
        }
        Objection::Pack(name) => hint(tf(
            "Step {number} is from {pack}, which school mode never shows.",
            &[("number", &(at + 1)), ("pack", &name)],
        )),
    };
    let lines = Some(lesson.objections()).filter(|all| !all.is_empty())?.into_iter().map(line);
    Some(view! { <fieldset class="objections"><legend>{t("School mode would leave these out")}</legend>{lines.collect_view()}</fieldset> }.into_any())
}

/// This site's address as the browser has it, unless that works only on this machine.
fn own_address() -> Option<String> {
    let host = location().hostname().unwrap_or_default();
    let is_local = ["localhost", "[::1]", "0.0.0.0"].contains(&&*host) || host.starts_with("127.");
    (!is_local).then(site_address)
}

/// `room` is given the address for participants.
fn live(room: Callback<String, NewRoom>, is_ready: Signal<bool>) -> AnyView {
    let state = State::get();
    let (offered, address) =
        (RwSignal::new(None::<Result<Vec<String>>>), RwSignal::new(site_address()));
    *state.lab.waiting.write() += 1;
    leptos::task::spawn_local(async move {
        let addresses = room_offer()
            .await
            .map(|offer| offer.addresses.into_iter().chain(own_address()).collect::<Vec<_>>());
        addresses
            .iter()
            .flat_map(|addresses| addresses.first())
            .for_each(|first| drop(address.try_set(first.clone())));
        offered.try_set(Some(addresses));
        *state.lab.waiting.write() -= 1;
    });
    let open = move |_| {
        let room = room.run(address.get());
        state.lab.attempt(async move {
            let keys = open_room(&room, &state.site.key.get_untracked()).await?;
            let address = Address::Room(keys.code.clone());
            state.hosting.change_rooms(|rooms| {
                rooms.0.insert(0, HostedRoom { keys, title: room.lesson.title })
            });
            state.hosting.go(&address);
            Ok(())
        });
    };
    let form = move || match offered.get()? {
        Err(_) if state.site.health().is_none() => {
            Some(hint(t("A live room needs a server, and this site has none.")))
        }
        Err(error) => Some(problem(error.message)),
        Ok(mut addresses) => {
            addresses.dedup();
            let picker = match addresses.len() {
                0 => view! { <p class="notice">{t("Only this machine can reach the server. For phones to join, start it with:")} " " <code dir="ltr">"whosenorm serve --addr 0.0.0.0:8080"</code></p> }.into_any(),
                _ => choice("join-address", t("Address for participants"), address, addresses.into_iter().map(|known| (known.clone(), known)).collect()),
            };
            let button = view! { <div class="buttons"><button class="primary" disabled=move || !is_ready.get() on:click=open>{t("Open a room")}</button></div> };
            Some((picker, untrack(|| state.site.key_field()), button).into_any())
        }
    };
    form.into_any()
}
