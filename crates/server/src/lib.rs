//! The HTTP server: the embedded page, the model mirror, `/api/v1` and live rooms.

mod api;
mod connections;
mod engines;
mod key;
mod mirror;
mod models;
mod policy;
mod queue;
mod reply;
mod rooms;
mod served;
mod site;
mod slices;
mod static_site;

use std::sync::Arc;

use axum::Router;
use axum::http::{HeaderValue, header};
use axum::middleware::map_response;
use axum::response::Response;
pub use models::{Hosted, Models};
pub use rooms::Hosting;
pub use static_site::StaticSite;
use whosenorm_api::Result;
use whosenorm_api::origin::Origin;
use whosenorm_api::progress::Observer;
use whosenorm_remote::Endpoint;

pub struct Server {
    /// The default model, and the device that it runs on.
    pub origin: Origin,
    router: Router,
}

impl Server {
    /// Returns once the default model is loaded and its device has passed the check.
    /// With a `key`, scoring and opening a room need it.
    pub fn start(
        models: Models,
        endpoint: Option<Endpoint>,
        hosting: Hosting,
        key: Option<&str>,
        observer: impl Observer + Send + 'static,
    ) -> Result<Self> {
        let key = key::Key::new(key);
        let rooms = rooms::open(hosting, &observer);
        let models = Arc::new(models);
        let (queue, origin) = queue::Queue::start(models.clone(), endpoint, observer)?;
        let public = mirror::routes(models.clone())
            .merge(site::routes())
            .layer(map_response(allow_other_origins));
        let served = Arc::new(served::Served { models, queue, origin: origin.clone() });
        Ok(Self {
            router: api::routes(served.clone(), key.clone())
                .merge(rooms::routes(rooms, served, key))
                .merge(public)
                .layer(map_response(policy::add)),
            origin,
        })
    }

    /// Serves until Ctrl-C or SIGTERM. Rooms need no shutdown step, since whatever was acknowledged
    /// is stored.
    pub async fn serve(self, listener: std::net::TcpListener) -> Result<()> {
        connections::serve(listener, self.router).await
    }
}

/// Notebooks and other pages import `whosenorm.js` and fetch models. They may not call the API.
async fn allow_other_origins(mut response: Response) -> Response {
    response
        .headers_mut()
        .insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, HeaderValue::from_static("*"));
    response
}
