//! A WebSocket that carries a room's messages.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::time::{Instant, Interval, interval_at, timeout};
use whosenorm_api::{Error, Result};
use whosenorm_rooms::room::wire::{News, Numbered};

use super::limits::Limit;
use super::registry::since_1970;

const PATIENCE: Duration = Duration::from_secs(10);
const BEAT: Duration = Duration::from_secs(15);
const COMMANDS_IN_TEN_SECONDS: u32 = 200;

pub struct Line {
    socket: WebSocket,
    beats: Interval,
    commands: Limit<()>,
    last_view: String,
    last_picture: Option<Arc<str>>,
}

/// What a socket must deal with, whatever its role.
pub enum Heard {
    /// Its number, and the whole message.
    Command(u32, String),
    Silence,
}

fn json(news: &News<impl Serialize>) -> String {
    serde_json::to_string(news).expect("news are plain data")
}

pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(|_| {
        Error::input("That is not something that you can do in this room. Reload the page.")
    })
}

impl Line {
    pub fn new(socket: WebSocket) -> Self {
        Self {
            socket,
            beats: interval_at(Instant::now() + BEAT, BEAT),
            commands: Limit::new(COMMANDS_IN_TEN_SECONDS, Duration::from_secs(10)),
            last_view: String::new(),
            last_picture: None,
        }
    }

    async fn send(&mut self, text: String) -> Result<()> {
        let sent = timeout(PATIENCE, self.socket.send(Message::text(text))).await;
        sent.map_err(Error::network)?.map_err(Error::network)
    }

    pub async fn tell(&mut self, news: News<()>) -> Result<()> {
        self.send(json(&news)).await
    }

    pub async fn tell_time(&mut self) -> Result<()> {
        self.tell(News::Clock(since_1970().as_millis() as u64)).await
    }

    pub async fn acknowledge(&mut self, id: u32, outcome: Result<()>) -> Result<()> {
        self.tell(News::Done(id, outcome.err().map(|error| error.message))).await
    }

    /// Sends a view and the picture that goes with it, unless the page has them already.
    pub async fn show(&mut self, view: impl Serialize, picture: Option<Arc<str>>) -> Result<()> {
        if picture != self.last_picture {
            self.tell(News::Picture(picture.clone())).await?;
            self.last_picture = picture;
        }
        let view = json(&News::View(view));
        if view != self.last_view {
            self.send(view.clone()).await?;
            self.last_view = view;
        }
        Ok(())
    }

    pub async fn first_message<T: DeserializeOwned>(&mut self) -> Result<T> {
        parse(&timeout(PATIENCE, next_text(&mut self.socket)).await.map_err(Error::network)??)
    }

    /// It can be cancelled without losing a message.
    pub async fn hear(&mut self) -> Result<Heard> {
        tokio::select! {
            _ = self.beats.tick() => Ok(Heard::Silence),
            text = next_text(&mut self.socket) => {
                let text = text?;
                let Numbered { id, command: IgnoredAny } = parse(&text)?;
                Ok(Heard::Command(id, text))
            }
        }
    }

    /// The role decides the type, so a seat has no way to say a host's command.
    pub fn command<C: DeserializeOwned>(&self, text: &str) -> Result<C> {
        if !self.commands.take(()) {
            return Err(Error::input("That was too many at once. Wait a moment."));
        }
        Ok(parse::<Numbered<C>>(text)?.command)
    }
}

async fn next_text(socket: &mut WebSocket) -> Result<String> {
    loop {
        match socket.recv().await {
            Some(Ok(Message::Text(text))) => return Ok(text.as_str().into()),
            Some(Ok(Message::Ping(_) | Message::Pong(_))) => {}
            _ => return Err(Error::network("closed")),
        }
    }
}

/// Waits for the work if there is any, and else for ever.
pub async fn if_any<F: Future + Unpin>(work: Option<&mut F>) -> F::Output {
    match work {
        Some(work) => work.await,
        None => std::future::pending().await,
    }
}
