//! A participant's seat in a room. What they have sent is kept until the server has it, also across a reload.

use leptos::prelude::*;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use whosenorm_rooms::room::wire::{Hello, News, Role};
use whosenorm_rooms::room::{Proposal, SeatCommand, SeatView, Suggestion};
use whosenorm_rooms::tries::{Tried, Try};

use crate::link::{Link, Status, kept_seat, new_token};
use crate::storage::{self, Slot};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Unsent {
    /// The round, and the option.
    pub vote: Option<(u32, Option<usize>)>,
    /// The nonce, and the find.
    pub find: Option<(u32, Draft)>,
    #[serde(default)]
    pub suggestion: Option<(u32, Suggestion)>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Draft {
    pub asked: Try,
    /// Each with whether it is accepted.
    pub options: [(String, bool); 4],
    tried: Option<Tried>,
    #[serde(default)]
    pub suggested: String,
}

impl Draft {
    /// A result counts only for the words that made it.
    pub fn result(&self) -> Option<&Tried> {
        self.tried.as_ref().filter(|tried| tried.asked == self.asked)
    }

    /// The last one, even if the words have changed since.
    pub fn last_result(&self) -> Option<&Tried> {
        self.tried.as_ref()
    }

    fn proposal(&self) -> Proposal {
        let Try { sentence: question, places: [community, _] } = self.asked.clone();
        Proposal {
            question,
            options: self.options.to_vec(),
            community,
            tried: self.result().cloned(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Connection {
    pub link: Link,
    pub view: RwSignal<Option<SeatView>>,
    pub unsent: RwSignal<Unsent>,
    pub draft: RwSignal<Draft>,
    /// Tries that are not answered yet.
    pub trying: RwSignal<usize>,
    /// Why the last command was refused. It goes when the room or the participant moves on.
    pub refusal: RwSignal<Option<String>>,
}

/// A signal that is stored for this room alone, and only while it holds anything.
fn kept<T>(slot: Slot, code: &str) -> RwSignal<T>
where
    T: Default + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static,
{
    let (prefix, text) = (format!("{code} "), slot.read().unwrap_or_default());
    let stored = text.strip_prefix(&prefix).and_then(|json| serde_json::from_str(json).ok());
    let signal = RwSignal::new(stored.unwrap_or_default());
    Effect::watch(
        move || {
            signal.with(|value| {
                (*value != T::default()).then(|| serde_json::to_string(value).ok())?
            })
        },
        move |json, _, _| match json {
            Some(json) => _ = slot.write(&format!("{prefix}{json}")),
            None => slot.clear(),
        },
        false,
    );
    signal
}

fn new_nonce() -> u32 {
    (js_sys::Math::random() * f64::from(u32::MAX)) as u32
}

impl Connection {
    pub fn open(code: String) -> Self {
        // The token is kept before it is used. The code is kept once it has proved right, so that
        // mistyping one does not cost the seat in another.
        let (old_code, token) = kept_seat().unwrap_or_else(|| (code.clone(), new_token()));
        storage::SEAT.write(&format!("{old_code} {token}"));
        let seat = format!("{code} {token}");
        let (view, unsent, draft) = (
            RwSignal::new(None),
            kept::<Unsent>(storage::UNSENT, &code),
            kept::<Draft>(storage::SEAT_DRAFT, &code),
        );
        let on_news = move |_, news: News<SeatView, IgnoredAny>| match news {
            News::View(new) => view.set(Some(new)),
            News::Tried(tried) => draft.write().tried = Some(*tried),
            _ => {}
        };
        let link = Link::open(Hello { code, role: Role::Seat(token) }, on_news);
        let connection = Self {
            link,
            view,
            unsent,
            draft,
            trying: RwSignal::new(0),
            refusal: RwSignal::new(None),
        };

        // A shared device keeps nothing of a room that is over. A removed seat is kept, and stays removed.
        Effect::new(move || match link.status.get() {
            Status::Connected => _ = storage::SEAT.write(&seat),
            Status::Ended(_) if storage::SEAT.read().as_ref() == Some(&seat) => {
                [storage::UNSENT, storage::SEAT_DRAFT].into_iter().for_each(Slot::clear);
                if link.has_no_room() {
                    storage::SEAT.clear();
                }
            }
            _ => {}
        });
        let moment = Memo::new(move |_| {
            let stage = view.get()?.stage;
            Some((
                stage.scene,
                stage.title,
                stage.asked.map(|asked| (asked.setting, asked.question, asked.open_round)),
            ))
        });
        Effect::watch(move || moment.get(), move |_, _, _| connection.refusal.set(None), false);

        let focus =
            window_event_listener_untyped("focus", move |_| link.send(&SeatCommand::Refresh, drop));
        on_cleanup(move || focus.remove());

        let Unsent { vote, find, suggestion } = unsent.get_untracked();
        vote.into_iter().for_each(|(round, option)| connection.vote(round, option));
        find.into_iter().for_each(|(nonce, draft)| connection.send_find(nonce, draft));
        suggestion.into_iter().for_each(|(nonce, sent)| connection.send_suggestion(nonce, sent));
        connection
    }

    /// `on_done` is told whether it was accepted.
    fn send(self, command: SeatCommand, on_done: impl FnOnce(bool) + 'static) {
        self.refusal.set(None);
        self.link.send(&command, move |refusal| {
            on_done(refusal.is_none());
            refusal.into_iter().for_each(|why| self.refusal.set(Some(why)));
        });
    }

    pub fn vote(self, round: u32, option: Option<usize>) {
        self.unsent.write().vote = Some((round, option));
        self.send(SeatCommand::Vote { round, option }, move |_| {
            self.unsent.write().vote.take_if(|vote| *vote == (round, option));
        });
    }

    pub fn try_draft(self) {
        *self.trying.write() += 1;
        self.send(SeatCommand::Try(self.draft.get_untracked().asked), move |_| {
            *self.trying.write() -= 1
        });
    }

    pub fn send_draft(self) {
        self.send_find(new_nonce(), self.draft.get_untracked());
    }

    pub fn suggest(self, kind: fn(String) -> Suggestion) {
        let text = self.draft.read_untracked().suggested.clone();
        self.send_suggestion(new_nonce(), kind(text));
    }

    fn send_suggestion(self, nonce: u32, sent: Suggestion) {
        self.unsent.write().suggestion = Some((nonce, sent.clone()));
        self.send(SeatCommand::Suggest { nonce, suggestion: sent.clone() }, move |is_accepted| {
            self.unsent.write().suggestion = None;
            if is_accepted && self.draft.read_untracked().suggested == sent.text() {
                self.draft.write().suggested.clear();
            }
        });
    }

    fn send_find(self, nonce: u32, sent: Draft) {
        self.unsent.write().find = Some((nonce, sent.clone()));
        self.send(
            SeatCommand::Submit { nonce, proposal: sent.proposal().into() },
            move |is_accepted| {
                self.unsent.write().find = None;
                self.draft.update(|draft| match is_accepted {
                    // The places stay, since the next sentence is likely to be about them too.
                    true if *draft == sent => {
                        *draft = Draft {
                            asked: Try { sentence: String::new(), ..sent.asked },
                            ..Draft::default()
                        }
                    }
                    false if *draft == Draft::default() => *draft = sent,
                    _ => {}
                });
            },
        );
    }
}
