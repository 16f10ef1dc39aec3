//! Does over a real socket what a room's pages do.

use std::net::SocketAddr;

use futures::{SinkExt, StreamExt};
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async_with_config};
use whosenorm_api::{Error, Result};
use whosenorm_rooms::room::wire::{Hello, News, Numbered, Role, SOCKET};
use whosenorm_rooms::room::{Asked, SeatView};

pub struct Client(WebSocketStream<MaybeTlsStream<TcpStream>>);

pub fn seat(number: u32) -> Role {
    Role::Seat(format!("{number:032}"))
}

impl Client {
    /// Returns once the server has sent a view.
    pub async fn connect(server: SocketAddr, code: &str, role: Role) -> Result<Self> {
        let config = WebSocketConfig::default().read_buffer_size(4096);
        let connected =
            connect_async_with_config(format!("ws://{server}/{SOCKET}"), Some(config), true).await;
        let mut client = Self(connected.map_err(Error::network)?.0);
        client.write(&Hello { code: code.into(), role }).await?;
        client.until(|news| matches!(news, News::<IgnoredAny>::View(_)).then_some(())).await?;
        Ok(client)
    }

    async fn write(&mut self, message: &impl Serialize) -> Result<()> {
        let text = serde_json::to_string(message).map_err(Error::internal)?;
        self.0.send(Message::text(text)).await.map_err(Error::network)
    }

    pub async fn send(&mut self, id: u32, command: &impl Serialize) -> Result<()> {
        self.write(&Numbered { id, command }).await
    }

    pub async fn hear<V: DeserializeOwned>(&mut self) -> Result<News<V>> {
        let message = self.0.next().await.ok_or_else(|| Error::network("The server hung up."))?;
        match message.map_err(Error::network)? {
            Message::Text(text) => serde_json::from_str(&text).map_err(Error::internal),
            _ => Err(Error::network("The server hung up.")),
        }
    }

    /// Reads news until `pick` takes some. Any refusal is an error.
    pub async fn until<V: DeserializeOwned, T>(
        &mut self,
        pick: impl Fn(News<V>) -> Option<T>,
    ) -> Result<T> {
        loop {
            match self.hear().await? {
                News::Ended(why) | News::Done(_, Some(why)) => return Err(Error::internal(why)),
                news => match pick(news) {
                    Some(picked) => return Ok(picked),
                    None => continue,
                },
            }
        }
    }

    /// Waits for a participant's next view that `pick` takes.
    pub async fn question<T>(&mut self, pick: impl Fn(Asked) -> Option<T>) -> Result<T> {
        self.until(|news| match news {
            News::<SeatView>::View(view) => pick(view.stage.asked?),
            _ => None,
        })
        .await
    }

    pub async fn command(&mut self, command: &impl Serialize) -> Result<()> {
        self.send(0, command).await?;
        self.until(|news| matches!(news, News::<IgnoredAny>::Done(0, _)).then_some(())).await
    }
}
