//! Hosting: a live room's console, or the wall itself on a projector alone.

mod answering;
mod console;
mod controls;
mod finds;
mod fixing;
mod keys;
mod projector;
mod settings;

use std::collections::BTreeMap;

use leptos::prelude::*;
use whosenorm_api::Choice as _;
use whosenorm_api::Result;
use whosenorm_lab::teaching::{Address, LocalRoom};
use whosenorm_rooms::room::wire::{Hello, HostNews, News, Role};
use whosenorm_rooms::room::{Download, HostCommand, HostView};

use crate::i18n::{if_known, t};
use crate::lab::state::State;
use crate::link::{Link, Status};
use crate::storage;
use crate::widgets::save::save_text;

/// Where the host's commands go.
#[derive(Clone, Copy)]
enum Handle {
    Live(Link),
    /// The same state machine as the server's, run in this page.
    Alone(RwSignal<Option<LocalRoom>>),
}

/// What the host's panels share.
#[derive(Clone, Copy)]
struct Host {
    state: State,
    handle: Handle,
    view: Signal<Option<HostView>>,
}

fn save(download: Download, text: &str) {
    // A browser that refuses a download says so itself.
    let _ = save_text(download.name(), text, "application/octet-stream");
}

impl Host {
    fn send(self, command: HostCommand) {
        let problem = self.state.lab.problem;
        match self.handle {
            Handle::Live(link) => link.send(&command, move |refusal| problem.set(refusal)),
            Handle::Alone(room) => {
                let carry_out = |room: &mut Option<LocalRoom>| -> Result<()> {
                    let Some(room) = room else { return Ok(()) };
                    if let HostCommand::Export(download) = command {
                        return room.room.export(download).map(|text| save(download, &text));
                    }
                    room.carry_out(command)?;
                    storage::PROJECTOR.write(&room.to_json());
                    Ok(())
                };
                problem.set(
                    room.try_update(carry_out).and_then(Result::err).map(|error| error.message),
                );
            }
        }
    }

    /// What a host presses in an outage would be carried out late, before the phones are back with their votes.
    fn is_cut_off(self) -> bool {
        matches!(self.handle, Handle::Live(link) if link.status.get() != Status::Connected)
    }

    /// One part of the view, which changes only when that part does.
    fn part<T: Default + PartialEq + Send + Sync + 'static>(
        self,
        pick: impl Fn(&HostView) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| self.view.read().as_ref().map(&pick).unwrap_or_default())
    }

    fn button(self, words: String, command: HostCommand) -> AnyView {
        view! { <button on:click=move |_| self.send(command.clone())>{words}</button> }.into_any()
    }
}

pub fn live(code: &str) -> AnyView {
    let state = State::get();
    let hosting = state.hosting;
    let Some(keys) =
        hosting.rooms.get().0.into_iter().map(|room| room.keys).find(|keys| keys.code == code)
    else {
        hosting.redirect(&Address::default(), Some(t("This browser does not host that room.")));
        return ().into_any();
    };
    let (view, finds) = (RwSignal::new(None), RwSignal::new(BTreeMap::new()));
    let host = move |link| Host { state, handle: Handle::Live(link), view: view.into() };
    let on_news = move |link, news: News<HostView>| match news {
        News::View(new) => view.set(Some(new)),
        News::Host(HostNews::Submission(find)) => drop(finds.write().insert(find.number, *find)),
        News::Host(HostNews::Tries(number, tries)) => {
            answering::answer_tries(host(link), number, tries)
        }
        News::Host(HostNews::File(download, text)) => save(download, &text),
        _ => {}
    };
    let link = Link::open(Hello { code: keys.code.clone(), role: Role::Host(keys.host) }, on_news);
    Effect::new(move || {
        if link.has_no_room() {
            hosting.change_rooms(|rooms| rooms.0.retain(|room| room.keys.code != keys.code));
            hosting.redirect(
                &Address::default(),
                Some(if_known("The room has ended, and every vote and probe is erased.")),
            );
        }
    });
    console::console(host(link), link, &keys.projector, finds)
}

/// It is kept for this tab, so a reload goes on where it was.
pub fn start_alone(state: State, room: LocalRoom) {
    storage::PROJECTOR.clear();
    state.lab.note_saving(storage::PROJECTOR.write(&room.to_json()));
    state.hosting.alone.set(Some(room));
}

pub fn alone() -> AnyView {
    let state = State::get();
    let room = state.hosting.alone;
    if room.read().is_none() {
        room.set(storage::PROJECTOR.load(LocalRoom::parse).ok().flatten());
    }
    if room.read().is_none() {
        state.hosting.redirect(&Address::default(), None);
        return ().into_any();
    }
    let view = Memo::new(move |_| room.read().as_ref().map(|local| local.room.host_view()));
    projector::projector(Host { state, handle: Handle::Alone(room), view: view.into() })
}
