//! The lab: run a pack, look at runs and compare them, review a pack, host a room, and check the device.

mod device;
mod new_run;
mod parts;
mod review;
mod room_check;
mod runner;
mod runs;
mod state;
mod teach;

use leptos::prelude::*;
use new_run::NewRun;
use parts::progress::controls;
use runs::{Results, RunList};
use state::State;
use whosenorm_lab::teaching::Address;

use crate::i18n::t;
use crate::shell::{self, Page, shell};
use crate::widgets::fields::problem;
use crate::widgets::words;

pub fn start() {
    if leave_for_ask() {
        return;
    }
    leptos::mount::mount_to_body(|| {
        let state = State::restore();
        provide_context(state);
        let addressed = RwSignal::new(follow_address(state));
        let page = Memo::new(move |_| addressed.get());
        window_event_listener(leptos::ev::popstate, move |_| {
            if !leave_for_ask() {
                addressed.set(follow_address(state));
                shell::focus(if state.viewing.has_form.get_untracked() {
                    "new-run"
                } else {
                    "title"
                });
            }
        });
        let is_for_a_room = Memo::new(move |_| [Page::Host, Page::RoomCheck].contains(&page.get()));
        shell(page.into(), move || {
            let listed = state.listed();
            let content = move || {
                let page = page.get();
                untrack(|| {
                    match page {
                    Page::Device => device::page(),
                    Page::Review => review::page(),
                    Page::Host => teach::page(),
                    Page::RoomCheck => room_check::page(),
                    _ => view! { <NewRun />{controls(state.jobs.benchmark, ().into_any())}<Results listed /> }.into_any(),
                }
                })
            };
            let link = move |to: Page| view! { <a href=to.address() aria-current=move || (page.get() == to).then_some("page")>{to.title()}</a> };
            view! {
                <main class="lab" class:with-sidebar=move || !is_for_a_room.get() data-waiting=move || { state.lab.waiting.get() > 0 }>
                    <Show when=move || !is_for_a_room.get()>
                        <div class="sidebar stack">
                            <nav aria-label=t("Lab")>
                                <a class="button primary" href=shell::NEW_RUN>{t("New run")}</a>
                                {Page::LAB.map(link)}
                            </nav>
                            <Show when=move || page.get() == Page::Runs><RunList listed />{runs::stored()}</Show>
                        </div>
                    </Show>
                    <div class="stack">
                        <h1 id="title" tabindex="-1" class:unseen=move || page.get() == Page::Runs>{move || page.get().title()}</h1>
                        {leftovers(state)}
                        {state.lab.toast()}
                        {content}
                    </div>
                </main>
            }
            .into_any()
        })
    });
}

/// Released links and bookmarks name the lab for probes, which are written in Ask.
fn leave_for_ask() -> bool {
    let fragment = match shell::fragment() {
        fragment if fragment.starts_with("probe=") => fragment,
        fragment if fragment == "write" => "options".into(),
        _ => return false,
    };
    let query = location().search().unwrap_or_default();
    location().replace(&format!("./{query}#{fragment}")).is_ok()
}

fn follow_address(state: State) -> Page {
    let fragment = shell::fragment();
    if let Some(address) = Address::from_fragment(&fragment) {
        state.hosting.address.set(address);
        return Page::Host;
    }
    let mut others = [Page::Review, Page::Device, Page::RoomCheck].into_iter();
    others.find(|page| page.address() == format!("lab.html#{fragment}")).unwrap_or_else(|| {
        state.viewing.follow(&fragment);
        Page::Runs
    })
}

fn leftovers(state: State) -> impl IntoView {
    move || {
        let leftovers = state.leftovers.get();
        let unreadable = leftovers.unreadable.iter().map(|cause| words::unreadable(cause));
        let interrupted = leftovers.interrupted_model.as_deref().map(words::interrupted);
        unreadable.chain(interrupted).map(problem).collect_view()
    }
}
