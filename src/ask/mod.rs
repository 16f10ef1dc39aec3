//! Ask: a visitor's own sentence, and what a model makes of it.
//!
//! The editor, photos and changing the model would take the first screen past its size, so the page has two binaries. `start.js` picks
//! the one with the editor where the address needs it, and the other reloads the page to get there.

mod answerer;
mod change;
mod chooser;
mod kiosk;
mod options;
mod photo;
mod route;
mod share;
mod words;

use answerer::Answerer;
use change::{Change, ChangeStore};
use leptos::prelude::*;
use options::{Editor, Options, Results};
use photo::{Photo, PhotoAnswers, PhotoInput};
use route::{Route, Screen};
use whosenorm_ask::options::{Editing, OpenDraft, resumed, seeded};
use whosenorm_ask::screening;
use words::{Answers, Words};

use crate::clients::LabClient;
use crate::i18n::t;
use crate::shell::{self, ResetLanguage, shell};
use crate::storage;

pub fn start_without_editor() {
    leptos::mount::mount_to_body(|| {
        let (route, answerer, answers) = provide_stores(None);
        let reload_for_editor = move || {
            if !untrack(|| route.has_words()) {
                // This is no sign of a tab that ran out of memory.
                storage::LOADING.clear();
                let _ = location().reload();
            }
        };
        on_each_address(route, move |_| reload_for_editor());
        // The editor must still find a shared probe in the address.
        route.keep_in_address(move || route.has_words());
        Effect::new(move || answerer.is_needed.set(answers.needs_model()));
        let give_options = Callback::new(move |seeds| {
            route.go(|| route.editing.set(Editing::New(seeds)));
            reload_for_editor();
        });
        let open_photo = Callback::new(move |()| {
            route.open_photo_screen();
            reload_for_editor();
        });
        provide_context(PhotoInput::listen(route, answerer.lab, open_photo));
        let change = Callback::new(move |()| {
            route.go(|| route.is_changing.set(true));
            reload_for_editor();
        });
        page(Signal::derive(move || !route.has_words()), move || {
            view! { <Words give_options change /> }.into_any()
        })
    });
}

pub fn start_with_editor() {
    leptos::mount::mount_to_body(|| {
        let (route, answerer, answers) = provide_stores(Some(Screen {
            is_unfit: screening::is_unfit,
            hide_unfit: screening::hide_unfit,
        }));
        let editor = Editor::restore(route, answerer.lab);
        let results = Results::new(route, answerer, editor);
        provide_context(editor);
        provide_context(results);
        let photo_answers = PhotoAnswers::new(route, answerer);
        provide_context(photo_answers);
        let open_photo = Callback::new(move |()| route.open_photo_screen());
        provide_context(PhotoInput::listen(route, answerer.lab, open_photo));
        let changes = ChangeStore::new(route, answerer, editor);
        provide_context(changes);
        let open_new_draft = move |seeds| {
            let new = seeded(&route.question.read_untracked(), seeds);
            editor.add(editor.all.with_untracked(|all| resumed(&all.drafts, new)));
            route.editing.set(Editing::OpenDraft);
        };
        on_each_address(route, move |fragment| {
            if let Editing::New(seeds) = route.editing.get_untracked() {
                open_new_draft(seeds);
            }
            OpenDraft::from_fragment(fragment)
                .into_iter()
                .for_each(|shared| editor.receive(shared));
        });
        route.keep_in_address(|| true);
        let is_needed = move || {
            answers.needs_model()
                || results.needs_model()
                || route.has_photo_screen()
                || route.is_changing.get()
        };
        Effect::new(move || answerer.is_needed.set(is_needed()));

        let give_options = Callback::new(move |seeds| route.go(|| open_new_draft(seeds)));
        let shown = Memo::new(move |_| {
            (route.has_photo_screen(), route.has_options(), route.is_changing.get())
        });
        let change = Callback::new(move |()| route.go(|| route.is_changing.set(true)));
        let is_working = Signal::derive(move || {
            results.is_working() || photo_answers.is_working() || changes.is_working()
        });
        let screen = move || match shown.get() {
            (true, ..) => view! { <Photo /> }.into_any(),
            (_, true, _) => view! { <Options /> }.into_any(),
            (.., true) => view! { <Change /> }.into_any(),
            _ => view! { <Words give_options change /> }.into_any(),
        };
        let page = page(is_working, move || screen.into_any());
        if route.is_kiosk() {
            let ResetLanguage(reset_language) = expect_context();
            kiosk::attend(route, answers, editor, move || reset_language.run(()));
        }
        page
    });
}

fn provide_stores(screen: Option<Screen>) -> (Route, Answerer, Answers) {
    let route = Route::new(screen);
    let answerer = Answerer::new(route, LabClient::new());
    let answers = Answers::new(route, answerer);
    provide_context(route);
    provide_context(answerer);
    provide_context(answers);
    (route, answerer, answers)
}

/// Now, and whenever the visitor goes Back or follows a link within the page.
fn on_each_address(route: Route, then: impl Fn(&str) + 'static) {
    let follow = move || {
        let fragment = if route.is_kiosk() { String::new() } else { shell::fragment() };
        route.follow(&fragment);
        then(&fragment);
    };
    follow();
    window_event_listener(leptos::ev::popstate, move |_| follow());
}

fn page(
    is_working: Signal<bool>,
    content: impl Fn() -> AnyView + Copy + Send + Sync + 'static,
) -> impl IntoView {
    let (route, answerer, answers): (Route, Answerer, Answers) =
        (expect_context(), expect_context(), expect_context());
    let is_waiting = move || {
        answerer.lab.waiting.get() > 0
            || answerer.is_busy()
            || answers.is_working()
            || is_working.get()
    };
    shell(Signal::stored(route.page), move || {
        view! {
            <main class="ask" data-waiting=is_waiting>
                <h1>{t("A language model guesses the next word. Whose world does it guess?")}</h1>
                {answerer.lab.toast()}
                {content()}
            </main>
        }
        .into_any()
    })
}
