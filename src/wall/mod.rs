//! What a whole room sees. It fills whatever box it is given: a projector's screen, or a preview.

pub mod find;
pub mod question;

use std::time::Duration;

use leptos::html::Div;
use leptos::prelude::*;
use web_sys::HtmlElement;
use whosenorm_rooms::room::{ProjectorView, Scene, Tally};

use crate::i18n::{t, tf};
use crate::link::Link;
use crate::widgets::save::qr_code;

/// The wall's size in ems, before its type shrinks to fit.
const EMS: (f64, f64) = (64.0, 36.0);
const TICK: Duration = Duration::from_millis(250);

/// A signal that fires a few times a second, for as long as the view lasts.
pub fn ticks() -> Trigger {
    let tick = Trigger::new();
    let timer = set_interval_with_handle(move || tick.notify(), TICK).ok();
    on_cleanup(move || timer.iter().for_each(IntervalHandle::clear));
    tick
}

/// The time that is left to vote, if there is a timer.
pub fn countdown(link: Link, closes_at: Signal<Option<u64>>) -> AnyView {
    let tick = ticks();
    let left = Memo::new(move |_| {
        tick.track();
        Some(link.seconds_until(closes_at.get()?))
    });
    let clock = move || {
        left.get().map(|left| view! { <b class="timer" role="timer" dir="ltr">{format!("{}:{:02}", left / 60, left % 60)}</b> })
    };
    clock.into_any()
}

/// Takes the largest type with which nothing is cut off.
fn fit(wall: &HtmlElement, content: &HtmlElement) {
    let largest =
        (f64::from(wall.client_width()) / EMS.0).min(f64::from(wall.client_height()) / EMS.1);
    for size in std::iter::successors(Some(largest), |size| Some(size * 0.94)).take(30) {
        let _ = HtmlElement::style(content).set_property("font-size", &format!("{size:.2}px"));
        if content.offset_height() <= wall.client_height() {
            return;
        }
    }
}

/// Without a `link` there are no phones, so no code and no counts.
pub fn wall(view: Memo<ProjectorView>, link: Option<Link>) -> AnyView {
    let (frame, content, tick) = (NodeRef::<Div>::new(), NodeRef::<Div>::new(), ticks());
    let refit = move || {
        frame
            .try_get_untracked()
            .flatten()
            .zip(content.try_get_untracked().flatten())
            .map(|(frame, content)| fit(&frame, &content))
    };
    let resizing = window_event_listener(leptos::ev::resize, move |_| _ = refit());
    on_cleanup(move || resizing.remove());
    // The ticks catch what no signal tells of, such as a font that has loaded.
    Effect::new(move || {
        view.track();
        tick.track();
        set_timeout(move || _ = refit(), Duration::ZERO);
    });
    let scene = Memo::new(move |_| view.read().stage.scene);
    let title = move || view.read().stage.title.clone();
    let asked = Memo::new(move |_| view.read().stage.asked.clone());
    let tally = Signal::derive(move || link.map(|link| link.tally.get()).unwrap_or_default());
    let discussion = move || {
        let each = |words: String| view! { <p dir="auto">{words}</p> };
        let questions = Some(view.read().stage.discuss.clone()).filter(|all| !all.is_empty())?;
        Some(
            view! { <div class="discussion">{questions.into_iter().map(each).collect_view()}</div> },
        )
    };
    let body = move || {
        let scene = scene.get();
        untrack(|| match scene {
            Scene::Joining => link.map(|link| invitation(view, link)).into_any(),
            Scene::Question => {
                let trouble = Signal::derive(move || view.read().stage.model_trouble.clone());
                let parts = (
                    question::sentence(asked),
                    question::tiles_or_results(asked),
                    question::notes(asked, trouble, tally),
                );
                (parts, link.map(|link| voting(view, link))).into_any()
            }
            Scene::TryIt => (
                view! { <h2 dir="auto">{t("Try a sentence on your phone")}</h2> },
                find::gallery(view),
            )
                .into_any(),
            Scene::Fix => find::suggestions_or_scoreboard(view),
            Scene::Talk | Scene::Finished => {
                view! { <h2 class="large" dir="auto">{title}</h2> }.into_any()
            }
        })
    };
    let lead = move || match scene.get() {
        Scene::Question if title().is_empty() => t("What will the model say?"),
        Scene::Question => format!("{} · {}", title(), t("What will the model say?")),
        Scene::TryIt | Scene::Fix => title(),
        Scene::Joining | Scene::Talk | Scene::Finished => String::new(),
    };
    let joining = move || {
        let link = link.filter(|_| scene.get() != Scene::Joining && !view.read().is_locked)?;
        Some(
            view! { <p dir="ltr">{typed_address(view)}" "<b class="code">{link.code.get_value()}</b></p> },
        )
    };
    let source = Signal::derive(move || {
        link.map_or_else(|| view.read().stage.picture.clone(), |link| link.picture.get())
    });
    let description = Signal::derive(move || view.read().stage.picture_description.clone());
    view! {
        <div class="wall" node_ref=frame>
            <div class="wall-content" class:pictured=move || source.read().is_some() node_ref=content data-scene=move || format!("{:?}", scene.get())>
                <div class="wall-head"><p dir="auto">{lead}</p>{joining}</div>
                {question::picture(source, description)}
                {body}
                {discussion}
            </div>
        </div>
    }
    .into_any()
}

fn typed_address(view: Memo<ProjectorView>) -> String {
    format!("{}join", view.read().address.trim_start_matches("http://"))
}

fn invitation(view: Memo<ProjectorView>, link: Link) -> AnyView {
    let count = move || {
        let seated = tf("In the room: {count}.", &[("count", &link.tally.read().seated)]);
        if view.read().is_locked {
            format!("{seated} {}", t("The room is locked."))
        } else {
            seated
        }
    };
    view! {
        <div class="invitation">
            <div>
                <h2 dir="auto">{move || view.read().stage.title.clone()}</h2>
                <p class="address" dir="ltr">{move || typed_address(view)}</p>
                <p class="code" dir="ltr">{link.code.get_value()}</p>
                <p class="seated">{count}</p>
            </div>
            {move || link.qr.get().map(|code| qr_code(t("QR code for this room"), code))}
        </div>
    }
    .into_any()
}

/// How many have guessed, until the reveal.
fn voting(view: Memo<ProjectorView>, link: Link) -> AnyView {
    let is_revealed = move || view.read().stage.asked.iter().any(question::is_revealed);
    let count = move || {
        let Tally { seated, voted, .. } = link.tally.get();
        tf("{done} of {total} have guessed", &[("done", &voted), ("total", &seated)])
    };
    let width =
        move || link.tally.with(|tally| format!("{}%", 100 * tally.voted / tally.seated.max(1)));
    view! {
        <div class="voting" hidden=is_revealed>
            <p>{count}</p>
            <span class="turnout"><span style:inline-size=width></span></span>
            {countdown(link, Signal::derive(move || view.read().stage.closes_at))}
        </div>
    }
    .into_any()
}
