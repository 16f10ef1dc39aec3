//! Small things that survive a reload. Each key holds its format's version.

use leptos::prelude::{window, window_event_listener};
use whosenorm_api::Result;

#[derive(Clone, Copy, PartialEq)]
pub struct Slot(&'static str);

pub const LANGUAGE: Slot = Slot("whosenorm.v1.language");
pub const DRAFTS: Slot = Slot("whosenorm.v1.drafts");
/// The draft in the editor. Each tab has its own.
pub const OPEN_DRAFT: Slot = Slot("whosenorm.v1.open-draft");
/// The photo in Ask, as a `data:` URL. It goes with the tab.
pub const PHOTO: Slot = Slot("whosenorm.v1.photo");
/// What is written on Ask's screen for changing the model, with its scoreboard. Each tab has its own,
/// and a new tab begins with the last.
pub const CHANGES: Slot = Slot("whosenorm.v1.changes");
pub const LAST_CHANGES: Slot = Slot("whosenorm.v1.last-changes");
/// The same in a room that this tab hosts.
pub const ROOM_CHANGES: Slot = Slot("whosenorm.v1.room-changes");
/// The last device check in this tab.
pub const DEVICE_CHECK: Slot = Slot("whosenorm.v1.device-check");
/// Whether the server or this device answers a visitor's own sentences.
pub const ANSWERER: Slot = Slot("whosenorm.v1.answerer");
pub const FLAGS: Slot = Slot("whosenorm.v1.flags");
pub const REVIEWS: Slot = Slot("whosenorm.v1.reviews");
/// The pack that is under review, if it fits. A larger one is with the lab's worker.
pub const UNDER_REVIEW: Slot = Slot("whosenorm.v1.under-review");
/// The room that this browser is in, with its secret.
pub const SEAT: Slot = Slot("whosenorm.v1.seat");
/// A participant's vote and find, until the server has them.
pub const UNSENT: Slot = Slot("whosenorm.v1.unsent");
/// What a participant is trying. It goes with the tab, since the device may be shared.
pub const SEAT_DRAFT: Slot = Slot("whosenorm.v1.seat-draft");
/// The rooms that this browser hosts, with their secrets. The first version held one.
pub const HOSTED: Slot = Slot("whosenorm.v2.hosted");
pub const FIRST_HOSTED: Slot = Slot("whosenorm.v1.hosted");
pub const LESSONS: Slot = Slot("whosenorm.v1.lessons");
/// Lines in this tab's lesson editor that are not steps yet.
pub const PASTED: Slot = Slot("whosenorm.v1.pasted");
/// The room that this tab runs on a projector alone.
pub const PROJECTOR: Slot = Slot("whosenorm.v1.projector");
/// Set while a model loads. If the tab is killed, it stays.
pub const LOADING: Slot = Slot("whosenorm.v1.loading");

impl Slot {
    /// A browser may forbid storage altogether, and the page must work without it.
    fn storage(self) -> Option<web_sys::Storage> {
        if [OPEN_DRAFT, PHOTO, CHANGES, ROOM_CHANGES, DEVICE_CHECK, SEAT_DRAFT, PASTED, PROJECTOR]
            .contains(&self)
        {
            window().session_storage()
        } else {
            window().local_storage()
        }
        .ok()?
    }

    /// Passes on what other tabs save.
    pub fn follow<T>(
        self,
        parse: impl Fn(&str) -> Result<T> + 'static,
        on_change: impl Fn(T) + 'static,
    ) {
        window_event_listener(leptos::ev::storage, move |event| {
            if event.key().as_deref() == Some(self.0) {
                self.load(&parse).into_iter().flatten().for_each(&on_change);
            }
        });
    }

    pub fn read(self) -> Option<String> {
        self.storage()?.get_item(self.0).ok()?
    }

    pub fn write(self, value: &str) -> Option<()> {
        self.storage()?.set_item(self.0, value).ok()
    }

    pub fn clear(self) {
        self.storage().map(|storage| storage.remove_item(self.0));
    }

    pub fn load<T>(self, parse: impl Fn(&str) -> Result<T>) -> Result<Option<T>> {
        self.read().map(|text| parse(&text).map_err(|error| error.within(self.0))).transpose()
    }

    /// What is there and cannot be parsed is set aside first. `None` if anything could not be kept.
    pub fn save<T>(self, value: &str, parse: impl Fn(&str) -> Result<T>) -> Option<()> {
        if let Some(old) = self.read().filter(|old| parse(old).is_err()) {
            self.storage()?
                .set_item(&format!("{}.unreadable.{}", self.0, js_sys::Date::now()), &old)
                .ok()?;
        }
        self.write(value)
    }
}
