//! The flags that choose a model.

use std::path::{Path, PathBuf};

use whosenorm_api::catalogue::DEFAULT_MODEL;
use whosenorm_api::origin::{BackendChoice, Numerics, Weights};
use whosenorm_api::{Error, Result};
use whosenorm_engine::{Engine, Options};
use whosenorm_hub::runner::Runner;
use whosenorm_hub::store::{LocalModel, Store};
use whosenorm_remote::Endpoint;
use whosenorm_train::Subject;

use crate::terminal::{Terminal, tell};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Model options")]
pub struct ModelOptions {
    /// A hub id, a folder of safetensors or a GGUF file [default: HuggingFaceTB/SmolLM2-135M-Instruct]
    #[arg(long)]
    model: Option<String>,
    /// full, q8_0 or q4_0 [default: full for serve with exact numerics and for train, else q8_0]
    #[arg(long)]
    pub weights: Option<Weights>,
    /// auto (a hardware GPU, else the CPU), gpu (a software adapter too), cpu or reference
    #[arg(long, default_value = "auto")]
    pub backend: BackendChoice,
    /// exact, or fast: 8-bit activations on the CPU, which move scores a little
    #[arg(long, default_value = "exact", conflicts_with = "endpoint")]
    pub numerics: Numerics,
    /// A LoRA adapter in PEFT's format, to apply to the model
    #[arg(long, value_name = "DIR", conflicts_with = "endpoint")]
    adapter: Option<PathBuf>,
    /// Ask a vLLM, llama-server, Ollama or other OpenAI-compatible server. Its key, if it has one,
    /// comes from WHOSENORM_ENDPOINT_KEY
    #[arg(long, value_name = "URL")]
    endpoint: Option<String>,
    /// Which of that server's models [default: the first that it lists]
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    endpoint_model: Option<String>,
    /// Work out every score afresh, even one that was asked before
    #[arg(long)]
    pub no_cache: bool,
}

impl ModelOptions {
    pub fn name(&self) -> &str {
        self.model.as_deref().unwrap_or(DEFAULT_MODEL)
    }

    /// The files and folders that it may read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.model.iter().map(Path::new).chain(self.adapter.as_deref())
    }

    pub fn adapter(&self) -> Result<Option<LocalModel>> {
        self.adapter.as_deref().map(LocalModel::adapter_in).transpose()
    }

    pub fn endpoint(&self) -> Result<Option<Endpoint>> {
        let key = std::env::var("WHOSENORM_ENDPOINT_KEY").ok().filter(|key| !key.is_empty());
        let connect = |url| Endpoint::connect(url, self.endpoint_model.as_deref(), key.as_deref());
        self.endpoint.as_deref().map(connect).transpose()
    }

    /// For work that only a model on this machine can do.
    pub fn refuse_endpoint(&self, work: &str) -> Result<()> {
        match self.endpoint {
            Some(_) => Err(Error::input(format!(
                "{work} needs the model on this machine. Leave out --endpoint."
            ))),
            None => Ok(()),
        }
    }

    /// Without the adapter.
    pub fn engine_options(&self) -> Options {
        Options { numerics: self.numerics, cache: !self.no_cache, ..self.backend.into() }
    }

    pub fn engine(&self) -> Result<Engine> {
        let (store, terminal) = (Store::from_environment()?, Terminal::default());
        let adapter =
            self.adapter()?.map(|files| files.read_adapter()).transpose()?.map(Into::into);
        let options = Options { adapter, ..self.engine_options() };
        let model = store.find(self.name(), &terminal)?;
        let engine =
            store.engine(&model, self.weights.unwrap_or(Weights::Q8_0), options, &terminal)?;
        tell(format!("{} on {}", engine.origin().model, engine.origin().device));
        Ok(engine)
    }

    /// The endpoint if there is one. `--model` then names its model, unless it names a file here.
    pub fn runner(&self) -> Result<Runner> {
        let named = self.model.clone().filter(|name| !Path::new(name).exists());
        let options =
            Self { endpoint_model: self.endpoint_model.clone().or(named), ..self.clone() };
        let Some(endpoint) = options.endpoint()? else {
            return Ok(Runner::Local(self.engine()?.into()));
        };
        tell(format!("{} on {}", endpoint.origin().model, endpoint.origin().device));
        Ok(Runner::Remote(endpoint.into()))
    }

    /// The model that generates a pipeline's text: the endpoint, else `writer`, else the model that
    /// is tuned.
    pub fn writer(&self, writer: Option<&str>) -> Result<Runner> {
        let local = writer.unwrap_or(self.name()).to_owned();
        Self { model: self.endpoint.is_none().then_some(local), ..self.clone() }.runner()
    }

    /// This model, to be tuned.
    pub fn subject(&self, name: &str, usual_weights: Weights) -> Result<Subject> {
        if self.adapter.is_some() {
            return Err(Error::input(
                "Tuning starts from the base model, so leave out --adapter. To go on after an interruption, repeat the command.",
            ));
        }
        let (store, weights) = (Store::from_environment()?, self.weights.unwrap_or(usual_weights));
        Ok(Subject {
            model: store.find(name, &Terminal::default())?,
            store,
            weights,
            backend: self.backend,
            numerics: self.numerics,
        })
    }
}
