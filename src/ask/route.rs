//! What the visitor is looking at. It lives in the address, so a reload and Back keep it.

use std::sync::Arc;

use leptos::prelude::*;
use whosenorm_api::words::CompletedSentence;
use whosenorm_ask::options::Editing;
use whosenorm_ask::photo::PhotoQuestion;
use whosenorm_ask::question::Question;

use crate::shell::{self, History, Page};
use crate::storage;

/// A kiosk's screening. It is passed in, so that its word lists stay out of the first screen's binary.
#[derive(Clone, Copy)]
pub struct Screen {
    pub is_unfit: fn(&str) -> bool,
    pub hide_unfit: fn(&mut CompletedSentence),
}

#[derive(Clone, Copy)]
pub struct Route {
    /// Only at a kiosk.
    screen: Option<Screen>,
    /// Ask, a kiosk, or a frame in another site's page.
    pub page: Page,
    pub question: RwSignal<Question>,
    pub editing: RwSignal<Editing>,
    /// `Some` while the screen for photos is on show.
    pub about_photo: RwSignal<Option<PhotoQuestion>>,
    /// What was asked there, for when the screen is opened again.
    last_about_photo: StoredValue<PhotoQuestion>,
    /// The screen for changing the model is on show. A kiosk has none.
    pub is_changing: RwSignal<bool>,
    /// As a `data:` URL. It is kept with the tab, and never in the address.
    pub photo: RwSignal<Option<Arc<str>>>,
}

impl Route {
    pub fn new(screen: Option<Screen>) -> Self {
        let screen = screen.filter(|_| shell::parameter("kiosk").is_some());
        let page = match shell::parameter("embed") {
            _ if screen.is_some() => Page::Kiosk,
            Some(_) => Page::Embedded,
            None => Page::Ask,
        };
        let photo = storage::PHOTO.read().filter(|_| page != Page::Kiosk).map(Arc::from);
        let (question, editing, about_photo, last_about_photo, is_changing) = Default::default();
        Self {
            screen,
            page,
            question,
            editing,
            about_photo,
            last_about_photo,
            is_changing,
            photo: RwSignal::new(photo),
        }
    }

    pub fn set_photo(self, photo: Option<String>) {
        storage::PHOTO.clear();
        photo.iter().filter(|_| !self.is_kiosk()).for_each(|photo| _ = storage::PHOTO.write(photo));
        self.photo.set(photo.map(Arc::from));
    }

    pub fn open_photo_screen(self) {
        if !untrack(|| self.has_photo_screen()) {
            self.go(|| {
                self.is_changing.set(false);
                self.about_photo.set(Some(self.last_about_photo.get_value()));
            });
        }
    }

    pub fn close_photo_screen(self) {
        self.last_about_photo.set_value(self.about_photo.get_untracked().unwrap_or_default());
        self.go(|| self.about_photo.set(None));
        shell::focus("add-photo");
    }

    pub fn has_photo_screen(self) -> bool {
        self.about_photo.read().is_some()
    }

    /// The question is on show, with the model's own words.
    pub fn has_words(self) -> bool {
        !self.has_options() && !self.has_photo_screen() && !self.is_changing.get()
    }

    pub fn is_kiosk(self) -> bool {
        self.page == Page::Kiosk
    }

    pub fn hide_unfit(self, completed: &mut CompletedSentence) {
        self.screen.iter().for_each(|screen| (screen.hide_unfit)(completed));
    }

    /// The editor's draft is on show, and not the question.
    pub fn has_options(self) -> bool {
        *self.editing.read() != Editing::Nothing
            && !self.has_photo_screen()
            && !self.is_changing.get()
    }

    pub fn refuses<'a>(self, texts: impl IntoIterator<Item = &'a String>) -> bool {
        self.screen.is_some_and(|screen| texts.into_iter().any(|text| (screen.is_unfit)(text)))
    }

    pub fn follow(self, fragment: &str) {
        self.last_about_photo.set_value(PhotoQuestion::default());
        self.question.set(Question::from_fragment(fragment));
        self.editing.set(Editing::from_fragment(fragment));
        self.about_photo.set(PhotoQuestion::from_fragment(fragment));
        self.is_changing.set(
            fragment.split('&').any(|part| part == "change")
                && !untrack(|| self.has_photo_screen()),
        );
    }

    fn address(self) -> String {
        let question =
            self.question.with(|asked| (*asked != Question::default()).then(|| asked.fragment()));
        let parts = question.into_iter().chain(self.editing.read().fragment());
        let parts = parts.chain(self.about_photo.read().as_ref().map(PhotoQuestion::fragment));
        let parts = parts.chain(self.is_changing.get().then(|| "change".into()));
        let fragment = format!("#{}", parts.collect::<Vec<_>>().join("&"));
        let (path, query) = (location().pathname(), location().search());
        path.unwrap_or_default() + &query.unwrap_or_default() + fragment.trim_end_matches('#')
    }

    /// A kiosk leaves nothing in the browser's history.
    pub fn keep_in_address(self, when: impl Fn() -> bool + 'static) {
        Effect::new(move || {
            if !self.is_kiosk() && when() {
                shell::set_address(&self.address(), History::Replace);
            }
        });
    }

    /// Makes a change that Back undoes. A frame leaves its page's history alone.
    pub fn go(self, change: impl FnOnce()) {
        let before = untrack(|| self.address());
        change();
        let after = untrack(|| self.address());
        if !self.is_kiosk() && after != before {
            shell::set_address(
                &after,
                if self.page == Page::Ask { History::Push } else { History::Replace },
            );
        }
    }

    /// A link for someone else. `?kiosk=ADDRESS` names a public site, where the kiosk's own is not one.
    pub fn link(self, fragment: &str) -> String {
        let public = shell::parameter("kiosk").filter(|address| address.starts_with("http"));
        format!("{}#{fragment}", public.unwrap_or_else(shell::site_address))
    }
}
