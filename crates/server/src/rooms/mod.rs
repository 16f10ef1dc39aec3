//! Live rooms. Their rules are in `whosenorm_rooms`; here they get a clock, a database and sockets.
//!
//! Nothing about a room is ever logged, and addresses are kept only in memory, for the limits.

mod database;
mod host;
mod limits;
mod line;
mod registry;
mod seat;
mod socket;
mod tries;

use std::net::{IpAddr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::JsonRejection;
use axum::extract::{ConnectInfo, DefaultBodyLimit, State};
use axum::middleware::from_fn_with_state;
use axum::routing::{get, post};
use axum::{Json, Router};
use limits::Limit;
use registry::RoomRegistry;
use whosenorm_api::digest::sha256;
use whosenorm_api::progress::Observer;
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_rooms::room::Settings;
use whosenorm_rooms::room::wire::{Keys, NewRoom, Offer, ROOMS, SOCKET};

use crate::key::{self, Key};
use crate::reply::Failure;
use crate::served::Served;

const LONGEST_ADDRESS: usize = 200;

pub struct Hosting {
    /// Where the database is kept.
    pub folder: PathBuf,
    /// Where the server listens.
    pub bound: SocketAddr,
    /// Where a proxy in front of it is reached.
    pub public_url: Option<String>,
    /// How long a room outlasts its host's last action.
    pub lifetime: Duration,
}

struct Rooms {
    /// An error says why rooms are unavailable. The rest of the server still works.
    registry: Result<RoomRegistry>,
    hosting: Hosting,
    served: Arc<Served>,
    wrong_codes: Limit<IpAddr>,
    openings: Limit<IpAddr>,
}

/// The stored rooms. They are opened before the model loads, so that a fault is told at once.
pub struct Stored {
    registry: Result<RoomRegistry>,
    hosting: Hosting,
}

pub fn open(hosting: Hosting, observer: &dyn Observer) -> Stored {
    let registry = RoomRegistry::open(&hosting.folder, hosting.lifetime, observer);
    if let Err(error) = &registry {
        observer.notice(&format!("There will be no rooms. {error}"));
    }
    Stored { registry, hosting }
}

pub fn routes(Stored { registry, hosting }: Stored, served: Arc<Served>, key: Key) -> Router {
    let rooms = Rooms {
        registry: registry
            .map_err(|_| Error::storage("This server cannot keep rooms. Its log says why.")),
        hosting,
        served,
        // A whole class may share one address, and mistype together.
        wrong_codes: Limit::new(200, Duration::from_secs(60)),
        openings: Limit::new(100, Duration::from_secs(3600)),
    };
    Router::new()
        .route(
            &format!("/{ROOMS}"),
            post(create).route_layer(from_fn_with_state(key, key::require)).get(offer),
        )
        .route(&format!("/{SOCKET}"), get(socket::upgrade))
        .layer(DefaultBodyLimit::max(crate::reply::MAX_BODY_BYTES))
        .with_state(Arc::new(rooms))
}

impl Rooms {
    fn registry(&self) -> Result<&RoomRegistry> {
        self.registry.as_ref().map_err(Error::clone)
    }
}

fn random<const BYTES: usize>() -> Result<[u8; BYTES]> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes).map_err(Error::internal).map(|()| bytes)
}

fn secret() -> Result<String> {
    Ok(format!("{:032x}", u128::from_le_bytes(random()?)))
}

/// Only a host at the machine itself needs its other addresses. Anyone else has one that works.
async fn offer(
    State(rooms): State<Arc<Rooms>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
) -> std::result::Result<Json<Offer>, Failure> {
    rooms.registry()?;
    let Hosting { bound, public_url, .. } = &rooms.hosting;
    let addresses = match public_url {
        Some(url) => vec![format!("{}/", url.trim_end_matches('/'))],
        None if peer.ip().to_canonical().is_loopback() => {
            let interfaces = if_addrs::get_if_addrs()
                .unwrap_or_default()
                .into_iter()
                .map(|interface| interface.ip());
            reachable(bound.ip(), interfaces)
                .into_iter()
                .map(|ip| format!("http://{}/", SocketAddr::new(ip, bound.port())))
                .collect()
        }
        None => Vec::new(),
    };
    Ok(Json(Offer { addresses }))
}

/// Home and school networks first. Containers' bridges, which phones cannot reach, tend to be 172.x.
fn reachable(bound: IpAddr, interfaces: impl Iterator<Item = IpAddr>) -> Vec<IpAddr> {
    let mut addresses: Vec<IpAddr> = match bound.is_unspecified() {
        true => {
            interfaces.filter(|ip| matches!(ip, IpAddr::V4(ip) if !ip.is_link_local())).collect()
        }
        false => vec![bound],
    };
    addresses.retain(|ip| !ip.is_loopback());
    addresses.sort_by_key(|ip| {
        ["192.168.", "10.", ""].iter().position(|start| ip.to_string().starts_with(start))
    });
    addresses
}

async fn create(
    State(rooms): State<Arc<Rooms>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    request: std::result::Result<Json<NewRoom>, JsonRejection>,
) -> std::result::Result<Json<Keys>, Failure> {
    let Json(NewRoom { lesson, school, overruled, address }) = request?;
    if address.len() > LONGEST_ADDRESS
        || !["http://", "https://"].iter().any(|scheme| address.starts_with(scheme))
    {
        return Err(Error::input("The address for participants must be a short one that begins with http:// or https://.").into());
    }
    if !rooms.openings.take(peer.ip()) {
        return Err(Error::new(
            ErrorKind::Busy,
            "Too many rooms have been opened from this address. Try again in an hour.",
        )
        .into());
    }
    let (host, projector) = (secret()?, secret()?);
    let settings = Settings {
        school,
        address,
        host_hash: sha256(&host),
        projector_hash: sha256(&projector),
        ..Settings::default()
    };
    // Screening a large pack takes a moment, which no other room should wait for.
    let found =
        move || whosenorm_rooms::room::Room::create(settings, lesson, &overruled, registry::now());
    let facts = tokio::task::spawn_blocking(found).await.map_err(Error::internal)??;
    Ok(Json(Keys { code: rooms.registry()?.create(facts).await?, host, projector }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_that_another_device_could_reach_are_offered() {
        let ips = |list: &str| {
            list.split_whitespace().map(|ip| ip.parse().unwrap()).collect::<Vec<IpAddr>>()
        };
        let offered = |bound| {
            reachable(
                ips(bound)[0],
                ips("127.0.0.1 172.17.0.1 169.254.1.1 fe80::1 192.168.1.5").into_iter(),
            )
        };
        assert_eq!(offered("0.0.0.0"), ips("192.168.1.5 172.17.0.1"));
        assert_eq!(offered("10.0.0.2"), ips("10.0.0.2"));
        assert_eq!(offered("127.0.0.1"), ips(""));
    }
}
