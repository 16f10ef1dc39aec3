//! The models that the operator chose. A request can name no other.

use whosenorm_api::http::ModelChoice;
use whosenorm_api::origin::{BackendChoice, Numerics, Weights};
use whosenorm_api::{Error, Result};
use whosenorm_hub::store::{LocalModel, Store};

pub struct Hosted {
    /// As the operator typed it. It is accepted in requests, but never sent, since it may be a path.
    pub argument: String,
    pub local: LocalModel,
}

pub struct Models {
    pub store: Store,
    /// The first is the default.
    pub hosted: Vec<Hosted>,
    /// An adapter's files, for the first model.
    pub adapter: Option<LocalModel>,
    pub weights: Weights,
    pub backend: BackendChoice,
    pub numerics: Numerics,
    /// Answer repeated queries from memory.
    pub cache: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Choice {
    /// A position in [`Models::hosted`].
    pub model: usize,
    pub weights: Weights,
    pub is_adapted: bool,
}

impl Models {
    pub(crate) fn default_choice(&self) -> Choice {
        Choice { model: 0, weights: self.weights, is_adapted: self.adapter.is_some() }
    }

    pub(crate) fn choose(&self, wanted: &ModelChoice) -> Result<Choice> {
        let model = self.position(wanted.model.as_deref())?;
        let adapter_name =
            self.adapter.as_ref().filter(|_| model == 0).map(|adapter| &*adapter.name);
        let is_adapted = match wanted.adapter.as_deref() {
            None => adapter_name.is_some(),
            Some("") => false,
            name if name == adapter_name => true,
            Some(name) => {
                return Err(Error::input(format!(
                    "This server has no adapter “{name}” for that model."
                )));
            }
        };
        Ok(Choice { model, weights: wanted.weights.unwrap_or(self.weights), is_adapted })
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.hosted.iter().map(|hosted| hosted.local.name.clone()).collect()
    }

    fn position(&self, name: Option<&str>) -> Result<usize> {
        let Some(name) = name else { return Ok(0) };
        self.hosted
            .iter()
            .position(|hosted| hosted.local.name == name || hosted.argument == name)
            .ok_or_else(|| {
                Error::input(format!(
                    "This server does not have “{name}”. It has {}; its operator can add others.",
                    self.names().join(", ")
                ))
            })
    }
}
