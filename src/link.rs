//! A page's connection to a room. It comes back by itself, and sends again whatever the server
//! has not acknowledged.

use std::sync::Arc;

use futures::StreamExt;
use futures::channel::mpsc;
use futures::future::{Either, abortable, select};
use gloo::timers::future::TimeoutFuture;
use js_sys::Date;
use leptos::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::WebSocket;
use whosenorm_rooms::room::Tally;
use whosenorm_rooms::room::wire::{Hello, NO_ROOM, News, Numbered, SOCKET};

use crate::i18n::t;
use crate::storage;
use crate::widgets::fields::problem;

/// The server says something every 15 s.
const SILENCE_MILLISECONDS: u32 = 35_000;

#[derive(Clone, PartialEq)]
pub enum Status {
    Connecting,
    Connected,
    Ended(String),
}

/// A command that is not acknowledged yet.
struct Unsent {
    id: u32,
    text: String,
    /// It is given the refusal, if there is one.
    on_done: Box<dyn FnOnce(Option<String>)>,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub code: StoredValue<String>,
    pub status: RwSignal<Status>,
    /// The QR code's width and path.
    pub qr: RwSignal<Option<(usize, String)>>,
    pub tally: RwSignal<Tally>,
    /// The stage's, as a `data:` URL.
    pub picture: RwSignal<Option<Arc<str>>>,
    has_connected: StoredValue<bool>,
    /// By how many milliseconds the server's clock is ahead of this device's.
    clock_lead: StoredValue<f64>,
    outbox: StoredValue<Vec<Unsent>, LocalStorage>,
    sent: StoredValue<u32>,
    socket: StoredValue<Option<WebSocket>, LocalStorage>,
}

/// The code and the token of the seat that this browser has.
pub fn kept_seat() -> Option<(String, String)> {
    storage::SEAT.read()?.split_once(' ').map(|(code, token)| (code.into(), token.into()))
}

/// 128 random bits. `getRandomValues` also works over plain http.
pub fn new_token() -> String {
    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_namespace = crypto, js_name = getRandomValues)]
        fn fill_at_random(words: &mut [u32]);
    }
    let mut words = [0; 4];
    fill_at_random(&mut words);
    words.map(|word| format!("{word:08x}")).concat()
}

/// Closes when it is dropped.
struct Socket {
    inner: WebSocket,
    /// Each message's text, and `None` for opening, failing and closing.
    events: mpsc::UnboundedReceiver<Option<String>>,
    _listener: Closure<dyn Fn(JsValue)>,
}

impl Socket {
    async fn open() -> Option<Self> {
        let page = location().origin().ok()? + &location().pathname().ok()?;
        let inner = WebSocket::new(&format!(
            "{}/{SOCKET}",
            page.rsplit_once('/')?.0.replacen("http", "ws", 1)
        ))
        .ok()?;
        let (sender, events) = mpsc::unbounded();
        let listener = Closure::new(move |event: JsValue| {
            let _ = sender.unbounded_send(
                js_sys::Reflect::get(&event, &"data".into()).ok().and_then(|data| data.as_string()),
            );
        });
        let mut socket = Self { inner, events, _listener: listener };
        socket.listen(Some(socket._listener.as_ref().unchecked_ref()));
        socket.next().await;
        (socket.inner.ready_state() == WebSocket::OPEN).then_some(socket)
    }

    fn listen(&self, listener: Option<&js_sys::Function>) {
        self.inner.set_onopen(listener);
        self.inner.set_onmessage(listener);
        self.inner.set_onclose(listener);
    }

    async fn next(&mut self) -> Option<String> {
        match select(self.events.next(), TimeoutFuture::new(SILENCE_MILLISECONDS)).await {
            Either::Left((event, _)) => event.flatten(),
            Either::Right(_) => None,
        }
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.listen(None);
        let _ = self.inner.close();
    }
}

impl Link {
    /// It lasts as long as the view that opened it. `on_news` gets what is particular to the role.
    pub fn open<V: DeserializeOwned, H: DeserializeOwned>(
        hello: Hello,
        on_news: impl Fn(Self, News<V, H>) + 'static,
    ) -> Self {
        let link = Self {
            code: StoredValue::new(hello.code.clone()),
            status: RwSignal::new(Status::Connecting),
            qr: RwSignal::default(),
            tally: RwSignal::default(),
            picture: RwSignal::default(),
            has_connected: StoredValue::default(),
            clock_lead: StoredValue::default(),
            outbox: StoredValue::new_local(Vec::new()),
            sent: StoredValue::default(),
            socket: StoredValue::new_local(None),
        };
        let (work, task) = abortable(async move {
            loop {
                if let Some(why) = link.attend(&hello, &on_news).await {
                    return link.status.set(Status::Ended(why));
                }
                link.socket.set_value(None);
                link.status.set(Status::Connecting);
                // Spread out, so that a class does not come back all in one instant.
                TimeoutFuture::new(500 + (js_sys::Math::random() * 1500.0) as u32).await;
            }
        });
        on_cleanup(move || task.abort());
        leptos::task::spawn_local(async { work.await.unwrap_or_default() });
        link
    }

    /// Gives the reason if reconnecting would be pointless.
    async fn attend<V: DeserializeOwned, H: DeserializeOwned>(
        self,
        hello: &Hello,
        on_news: &impl Fn(Self, News<V, H>),
    ) -> Option<String> {
        let mut socket = Socket::open().await?;
        socket.inner.send_with_str(&serde_json::to_string(hello).ok()?).ok()?;
        self.outbox
            .read_value()
            .iter()
            .try_for_each(|unsent| socket.inner.send_with_str(&unsent.text))
            .ok()?;
        self.socket.set_value(Some(socket.inner.clone()));
        self.picture.set(None);
        loop {
            let Ok(news) = serde_json::from_str(&socket.next().await?) else {
                return Some(t("The server has been updated. Reload the page."));
            };
            match news {
                News::Qr(width, path) => self.qr.set(Some((width, path))),
                News::Tally(tally) => self.tally.set(tally),
                News::Picture(picture) => self.picture.set(picture),
                News::Done(id, refusal) => {
                    let at = self.outbox.read_value().iter().position(|unsent| unsent.id == id);
                    let done = at.map(|at| self.outbox.write_value().remove(at));
                    if let Some(unsent) = done {
                        (unsent.on_done)(refusal);
                    }
                }
                News::Ended(why) => return Some(why),
                News::Clock(now) => {
                    self.clock_lead.set_value(now as f64 - Date::now());
                    self.has_connected.set_value(true);
                    self.status.maybe_update(|status| {
                        std::mem::replace(status, Status::Connected) != Status::Connected
                    });
                }
                News::View(_) | News::Tried(_) | News::Host(_) => on_news(self, news),
            }
        }
    }

    /// It does nothing once the view is gone, as when a model answers after the user has left.
    pub fn send(self, command: &impl Serialize, on_done: impl FnOnce(Option<String>) + 'static) {
        let Some(id) = self.sent.try_get_value() else { return };
        self.sent.set_value(id + 1);
        let Ok(text) = serde_json::to_string(&Numbered { id, command }) else { return };
        // If this fails, the socket is closing, and the next one sends the outbox.
        self.socket.read_value().iter().for_each(|socket| drop(socket.send_with_str(&text)));
        self.outbox.write_value().push(Unsent { id, text, on_done: Box::new(on_done) });
    }

    pub fn has_ended(self) -> bool {
        matches!(*self.status.read(), Status::Ended(_))
    }

    pub fn has_no_room(self) -> bool {
        matches!(&*self.status.read(), Status::Ended(why) if why == NO_ROOM)
    }

    /// The room was there, and has been deleted since.
    pub fn is_over(self) -> bool {
        self.has_no_room() && self.has_connected.get_value()
    }

    /// Until this time by the server's clock, in seconds since 1970.
    pub fn seconds_until(self, time: u64) -> u32 {
        (time as f64 - (Date::now() + self.clock_lead.get_value()) / 1000.0).ceil() as u32
    }

    /// What is wrong with the connection, if anything.
    pub fn trouble(self) -> AnyView {
        let notice =
            |words: String| view! { <p class="notice" role="status">{words}</p> }.into_any();
        let status = move || match self.status.get() {
            Status::Connected => None,
            Status::Connecting => Some(notice(t("Connecting…"))),
            Status::Ended(_) if self.is_over() => {
                Some(notice(t("The room has ended, and every vote and probe is erased.")))
            }
            Status::Ended(why) => Some(problem(why)),
        };
        status.into_any()
    }
}
