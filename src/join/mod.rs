//! A room as its participants and its projector see it. It needs no model, and no HTTPS.

mod ballot;
mod card;
mod connection;
mod seat;
mod suggest;
mod try_it;

use leptos::prelude::*;
use serde::de::IgnoredAny;
use whosenorm_rooms::room::ProjectorView;
use whosenorm_rooms::room::wire::{CODE_LENGTH, Hello, News, Role, tidy_code};

use crate::i18n::t;
use crate::link::Link;
use crate::shell::{Page, fragment, full_screen_button, mark_page, shell};
use crate::wall::wall;
use crate::widgets::fields::hint;

/// The fragment is a room's code. A wall's has its secret too, after a dot.
fn start(is_wall: bool, open: fn(&str) -> Callback<(), AnyView>) {
    leptos::mount::mount_to_body(move || {
        let address = RwSignal::new(fragment());
        window_event_listener(leptos::ev::hashchange, move |_| match fragment() {
            // `start.js` then picks the other binary.
            other if other.contains('.') != is_wall => drop(location().reload()),
            new => address.set(new),
        });
        // Outside the shell, so that a change of language keeps the connection and the draft.
        move || {
            let address = address.get();
            let content = untrack(|| open(&address));
            shell(Signal::stored(Page::Join), move || content.run(()))
        }
    });
}

pub fn start_seat() {
    start(false, |address| match address {
        "" => Callback::new(|()| code_form()),
        code => seat::page(tidy_code(code)),
    });
}

pub fn start_wall() {
    mark_page("data-projector", true);
    start(true, |address| {
        let (code, secret) = address.split_once('.').unwrap_or_default();
        projector(tidy_code(code), secret.into())
    });
}

fn code_form() -> AnyView {
    let typed = RwSignal::new(String::new());
    let join = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        let _ = location().set_hash(&tidy_code(&typed.get()));
    };
    view! {
        <main class="seat">
            <h1>{Page::Join.title()}</h1>
            <form class="panel row" on:submit=join>
                <div class="field">
                    <label for="code">{t("The code on the screen")}</label>
                    <input id="code" dir="ltr" autocomplete="off" autocapitalize="characters" spellcheck="false" on:input=move |event| typed.set(event_target_value(&event)) />
                </div>
                <button class="primary" disabled=move || tidy_code(&typed.get()).len() != CODE_LENGTH>{t("Join")}</button>
            </form>
            {hint(t("You need no account and give no name. Only totals are shown, never who chose what."))}
        </main>
    }
    .into_any()
}

fn projector(code: String, secret: String) -> Callback<(), AnyView> {
    let received = RwSignal::new(None);
    let link = Link::open(
        Hello { code, role: Role::Projector(secret) },
        move |_, news: News<ProjectorView, IgnoredAny>| {
            if let News::View(view) = news {
                received.set(Some(view));
            }
        },
    );
    let view = Memo::new(move |_| received.get().unwrap_or_default());
    Callback::new(move |()| {
        view! {
            <main class="projector">
                <h1 class="unseen">{t("Projector")}</h1>
                {link.trouble()}
                <Show when=move || received.read().is_some() && !link.has_ended()>{wall(view, Some(link))}</Show>
                <div class="corner">{full_screen_button()}</div>
            </main>
        }
        .into_any()
    })
}
