//! The teacher's lessons and rooms, which this browser keeps.

use leptos::prelude::*;
use whosenorm_api::Result;
use whosenorm_lab::teaching::{Address, HostedRooms, Lessons, LocalRoom};

use crate::clients::LabClient;
use crate::storage::{self, Slot};

#[derive(Clone, Copy)]
pub struct Hosting {
    lab: LabClient,
    pub address: RwSignal<Address>,
    pub lessons: RwSignal<Lessons>,
    pub rooms: RwSignal<HostedRooms>,
    /// The room on a projector alone.
    pub alone: RwSignal<Option<LocalRoom>>,
    /// What has just happened, for the next page to say.
    pub notice: RwSignal<Option<String>>,
}

impl Hosting {
    /// Adds to `unreadable` why stored data cannot be read.
    pub fn restore(lab: LabClient, unreadable: &mut Vec<String>) -> Self {
        fn or_note<T: Default>(loaded: Result<Option<T>>, unreadable: &mut Vec<String>) -> T {
            loaded
                .map_err(|error| unreadable.push(error.message))
                .ok()
                .flatten()
                .unwrap_or_default()
        }
        let rooms = storage::HOSTED.load(HostedRooms::parse).and_then(|rooms| match rooms {
            None => storage::FIRST_HOSTED.load(HostedRooms::parse_first_version),
            rooms => Ok(rooms),
        });
        let hosting = Self {
            lab,
            address: RwSignal::default(),
            lessons: RwSignal::new(or_note(storage::LESSONS.load(Lessons::parse), unreadable)),
            rooms: RwSignal::new(or_note(rooms, unreadable)),
            alone: RwSignal::default(),
            notice: RwSignal::default(),
        };
        // Otherwise the next change here would write over what another tab has saved.
        storage::LESSONS.follow(Lessons::parse, move |lessons| hosting.lessons.set(lessons));
        storage::HOSTED.follow(HostedRooms::parse, move |rooms| hosting.rooms.set(rooms));
        hosting
    }

    fn save<T>(self, slot: Slot, value: &impl serde::Serialize, parse: fn(&str) -> Result<T>) {
        self.lab.note_saving(slot.save(&serde_json::to_string(value).unwrap_or_default(), parse));
    }

    pub fn change_lessons<T>(self, change: impl FnOnce(&mut Lessons) -> T) -> T {
        let result = change(&mut self.lessons.write());
        self.save(storage::LESSONS, &*self.lessons.read_untracked(), Lessons::parse);
        result
    }

    pub fn change_rooms(self, change: impl FnOnce(&mut HostedRooms)) {
        change(&mut self.rooms.write());
        self.save(storage::HOSTED, &*self.rooms.read_untracked(), HostedRooms::parse);
    }

    /// Back returns from it.
    pub fn go(self, address: &Address) {
        let _ = location().set_hash(&address.href());
    }

    /// For leaving an address that leads nowhere a second time.
    pub fn redirect(self, address: &Address, notice: Option<String>) {
        self.notice.set(notice);
        let _ = location().replace(&address.href());
    }
}
