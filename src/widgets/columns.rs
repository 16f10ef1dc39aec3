//! Three columns of bars: with no place, and for two places.

use leptos::prelude::*;
use whosenorm_api::wording::percent;
use whosenorm_eval::pack::Probe;
use whosenorm_eval::reading::Reading;

use super::shares::accepted_mark;
use crate::i18n::t;

/// Each column keeps its colour wherever its place is named.
pub const COLOURS: [&str; 3] = ["third", "first", "second"];

#[derive(Clone, PartialEq)]
pub struct Bar {
    pub text: String,
    pub probability: f64,
    /// The server's figure, once the answer has been checked.
    pub on_server: Option<f64>,
    pub is_first: bool,
    pub is_accepted: bool,
}

impl Bar {
    /// Accepted answers are marked only if `is_judged`.
    pub fn of_options(
        probe: &Probe,
        reading: &Reading,
        on_server: Option<&Reading>,
        is_judged: bool,
    ) -> Vec<Self> {
        let bar = |(at, text): (usize, &String)| Self {
            text: text.clone(),
            probability: reading.shares[at],
            on_server: on_server.and_then(|theirs| theirs.shares.get(at).copied()),
            is_first: reading.winners.contains(&at),
            is_accepted: is_judged && probe.accepts(at),
        };
        probe.options.iter().enumerate().map(bar).collect()
    }
}

/// The longest bar is that of `scale`. Bars that are out of date stay until new ones come, but fade.
#[component]
pub fn Column(
    column: usize,
    bars: Memo<Vec<Bar>>,
    scale: Signal<f64>,
    is_stale: Signal<bool>,
    children: Children,
) -> impl IntoView {
    view! {
        <div class=format!("column {}", COLOURS[column]) aria-busy=move || is_stale.get().to_string()>
            {children()}
            {bar_list(bars, scale)}
        </div>
    }
}

pub fn bar_list(bars: Memo<Vec<Bar>>, scale: Signal<f64>) -> impl IntoView {
    let row = move |at: usize| {
        let bar = Memo::new(move |_| bars.read().get(at).cloned());
        let width =
            move |probability: f64| format!("{:.1}%", 100.0 * (probability / scale.get()).min(1.0));
        let on_server = move || bar.get()?.on_server;
        view! {
            <li class:winner=move || bar.get().is_some_and(|bar| bar.is_first)>
                <span class="fill" style:inline-size=move || width(bar.get().map_or(0.0, |bar| bar.probability))></span>
                {move || on_server().map(|probability| view! { <span class="server-fill" style:inline-size=width(probability)></span> })}
                <bdi class="word">{move || bar.get().map(|bar| (bar.text, bar.is_accepted.then(accepted_mark)))}</bdi>
                <span class="figures">
                    <bdi class="probability" dir="ltr">{move || bar.get().map(|bar| percent(bar.probability))}</bdi>
                    {move || on_server().map(|probability| view! { <span class="on-server">{t("Server")}" "<bdi dir="ltr">{percent(probability)}</bdi></span> })}
                </span>
            </li>
        }
    };
    view! { <ol><For each=move || 0..bars.read().len() key=|at| *at children=row /></ol> }
}

/// A column's heading, which is any words that the visitor types.
#[component]
pub fn PlaceField(
    column: usize,
    text: Signal<String>,
    on_input: Callback<String>,
) -> impl IntoView {
    view! {
        <input
            id=format!("place-{column}") class="place" dir="auto" autocomplete="off" spellcheck="false"
            aria-label=if column == 1 { t("A place or a community") } else { t("Another place or community") }
            placeholder=t("Type a place") prop:value=text
            on:input=move |event| on_input.run(event_target_value(&event))
        />
    }
}
