//! The benchmark's server. It is a process of its own, so that it can be killed.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde::Serialize;
use whosenorm_api::origin::{Origin, Weights};
use whosenorm_api::{Error, Result};
use whosenorm_eval::run::json_line;
use whosenorm_hub::store::Store;
use whosenorm_rooms::lesson::{Lesson, Step};
use whosenorm_rooms::room::wire::{Keys, NewRoom, ROOMS};
use whosenorm_server::{Hosted, Hosting, Models, Server};

use crate::model_options::ModelOptions;
use crate::terminal::{Terminal, print};

/// For each part of the benchmark.
pub const LONGEST_RUN: Duration = Duration::from_secs(300);

pub struct ServerProcess {
    child: Child,
    folder: PathBuf,
    pub address: SocketAddr,
    pub origin: Origin,
}

impl ServerProcess {
    /// The child gets this command's own arguments, and so the same model.
    pub fn start(folder: &Path, port: u16) -> Result<Self> {
        let mut child = Command::new(std::env::current_exe().map_err(Error::internal)?)
            .args(std::env::args_os().skip(1))
            .args([format!("--server-port={port}"), "--server-folder".into()])
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(Error::internal)?;
        let line = child.stdout.take().and_then(|out| BufReader::new(out).lines().next()?.ok());
        let (address, origin) = serde_json::from_str(&line.unwrap_or_default())
            .map_err(|_| Error::internal("The benchmark's server did not start."))?;
        Ok(Self { child, folder: folder.into(), address, origin })
    }

    /// It gets no chance to save anything.
    pub fn kill(&mut self) -> Result<()> {
        self.child.kill().and_then(|()| self.child.wait()).map(drop).map_err(Error::internal)
    }

    pub fn restart(&mut self) -> Result<()> {
        Self::start(&self.folder, self.address.port()).map(|restarted| *self = restarted)
    }

    pub fn open_room(&self) -> Result<Keys> {
        let steps = Step::from_lines("For dinner we had ___. | rice | pasta | ugali | soup")?;
        let lesson = Lesson { steps, ..Lesson::default() };
        let address = format!("http://{}/", self.address);
        let room = NewRoom { lesson, school: false, overruled: Vec::new(), address };
        serde_json::from_str(&post(self.address, ROOMS, &room)?).map_err(Error::internal)
    }
}

impl Drop for ServerProcess {
    fn drop(&mut self) {
        // It also stops by itself, once its input is closed.
        let _ = self.kill();
    }
}

pub fn post(server: SocketAddr, path: &str, body: &impl Serialize) -> Result<String> {
    // No proxy, whatever the environment says: this stays on the machine.
    let agent = ureq::Agent::config_builder()
        .proxy(None)
        .timeout_global(Some(LONGEST_RUN))
        .build()
        .new_agent();
    let body = serde_json::to_vec(body).map_err(Error::internal)?;
    let request = agent.post(format!("http://{server}/{path}")).content_type("application/json");
    request
        .send(&body[..])
        .map_err(Error::network)?
        .body_mut()
        .read_to_string()
        .map_err(Error::network)
}

/// The child's side. It serves until the parent ends.
pub fn serve(folder: PathBuf, port: u16, model: &ModelOptions) -> Result<()> {
    let listener = TcpListener::bind(("127.0.0.1", port)).map_err(Error::network)?;
    let bound = listener.local_addr().map_err(Error::network)?;
    let (store, terminal) = (Store::from_environment()?, Terminal::default());
    let hosted =
        vec![Hosted { local: store.find(model.name(), &terminal)?, argument: model.name().into() }];
    let models = Models {
        store,
        hosted,
        adapter: model.adapter()?,
        weights: model.weights.unwrap_or(Weights::Q8_0),
        backend: model.backend,
        numerics: model.numerics,
        cache: false,
    };
    let hosting = Hosting { folder, bound, public_url: None, lifetime: LONGEST_RUN };
    let server = Server::start(models, model.endpoint()?, hosting, None, terminal)?;
    let (runtime, origin) =
        (tokio::runtime::Runtime::new().map_err(Error::internal)?, server.origin.clone());
    runtime.spawn(server.serve(listener));
    print(&json_line(&(bound, origin)))?;
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).map_err(Error::internal)?;
    runtime.shutdown_background();
    Ok(())
}
