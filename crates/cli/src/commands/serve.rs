use std::net::TcpListener;
use std::time::Duration;

use whosenorm_api::origin::Weights;
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_hub::store::Store;
use whosenorm_server::{Hosted, Hosting, Models, Server};

use crate::model_options::ModelOptions;
use crate::terminal::{Terminal, print, tell};

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen. Port 0 takes any free one
    #[arg(long, default_value = "127.0.0.1:8080")]
    addr: String,
    /// Where the server keeps its rooms and the files that it makes [default: the cache folder]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<std::path::PathBuf>,
    /// Another model to mirror and score with. May be repeated
    #[arg(long, value_name = "MODEL")]
    also: Vec<String>,
    /// Require this key for scoring and for opening a room
    #[arg(long, env = "WHOSENORM_KEY", hide_env_values = true, value_parser = parse_key)]
    key: Option<String>,
    /// The address at which participants reach this server through a proxy
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    public_url: Option<String>,
    /// Erase a room this long after its host's last action
    #[arg(long, value_name = "HOURS", default_value = "24", value_parser = parse_hours)]
    room_hours: Duration,
    #[command(flatten)]
    model: ModelOptions,
}

/// The key must be valid in an HTTP header.
fn parse_key(text: &str) -> std::result::Result<String, &'static str> {
    let fits = !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic());
    fits.then(|| text.into()).ok_or("a key is ASCII letters, digits and signs, without spaces")
}

fn parse_url(text: &str) -> std::result::Result<String, &'static str> {
    let fits = ["http://", "https://"].iter().any(|scheme| text.starts_with(scheme));
    fits.then(|| text.into()).ok_or("it must begin with http:// or https://")
}

fn parse_hours(text: &str) -> std::result::Result<Duration, &'static str> {
    let hours = text.parse::<f64>().ok().filter(|hours| *hours > 0.0);
    hours
        .and_then(|hours| Duration::try_from_secs_f64(hours * 3600.0).ok())
        .ok_or("it must be a number above 0")
}

/// Each participant takes a socket, and many systems start a process with room for only 1,024.
pub fn allow_many_sockets() {
    // If that is refused, the server still takes as many as it can.
    let _ = rlimit::increase_nofile_limit(65_536);
}

pub fn run(args: Args) -> Result<()> {
    // First, so that a port in use is reported before a long download.
    let listener = TcpListener::bind(&args.addr).map_err(|error| {
        let kind = if error.kind() == std::io::ErrorKind::InvalidInput {
            ErrorKind::Input
        } else {
            ErrorKind::Network
        };
        Error::new(
            kind,
            format!(
                "Cannot listen on {} ({error}). Choose another HOST:PORT with --addr.",
                args.addr
            ),
        )
    })?;
    let address = listener.local_addr().map_err(Error::network)?;
    let (mut store, terminal) = (Store::from_environment()?, Terminal::default());
    if let Some(folder) = &args.data_dir {
        store = store.quantizing_into(folder);
    }
    let (adapter, endpoint) = (args.model.adapter()?, args.model.endpoint()?);
    let host = |argument: String| Ok(Hosted { local: store.find(&argument, &terminal)?, argument });
    let hosted = std::iter::once(args.model.name().into())
        .chain(args.also)
        .map(host)
        .collect::<Result<Vec<_>>>()?;
    // Fast numerics need quantized weights.
    let usual = if args.model.numerics.is_exact() { Weights::Full } else { Weights::Q8_0 };
    let weights = args.model.weights.unwrap_or(usual);
    let hosting = Hosting {
        folder: args.data_dir.unwrap_or_else(|| store.cache_folder().into()),
        bound: address,
        public_url: args.public_url,
        lifetime: args.room_hours,
    };
    let models = Models {
        store,
        hosted,
        adapter,
        weights,
        backend: args.model.backend,
        numerics: args.model.numerics,
        cache: !args.model.no_cache,
    };
    let server = Server::start(models, endpoint, hosting, args.key.as_deref(), terminal)?;
    allow_many_sockets();
    tell(format!("{} on {}", server.origin.model, server.origin.device));
    print(&format!("whosenorm is at http://{address}/\n"))?;
    let runtime = tokio::runtime::Runtime::new().map_err(Error::internal)?;
    let served = runtime.block_on(server.serve(listener));
    // Long enough for the rooms to close their database.
    runtime.shutdown_timeout(Duration::from_secs(2));
    served.map(|()| tell("Stopped."))
}
