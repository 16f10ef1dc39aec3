//! A model whose headers have been read and checked. Its weights stay in their files.

use std::collections::BTreeSet;

use whosenorm_api::Result;
use whosenorm_api::digest::{Hasher, sha256};
use whosenorm_api::origin::{ModelInfo, Weights};
use whosenorm_api::progress::{Observer, Progress, Stage};

use crate::architectures::Architecture;
use crate::config::Config;
use crate::format::Format;
use crate::network::Network;
use crate::source::{self, ModelFile};
use crate::tensor::Tensor;
use crate::tokenizer::{Tokenizer, TokenizerSpec};
use crate::vision::Vision;

#[derive(Clone)]
pub struct Checkpoint {
    pub name: String,
    pub architecture: &'static Architecture,
    pub config: Config,
    /// The decoder.
    pub network: Network,
    pub vision: Option<Vision>,
    pub tokenizer: TokenizerSpec,
    pub source_sha256: String,
}

impl Checkpoint {
    /// Float matrices are quantized as they are read. Quantized ones stay as they are, since a
    /// second rounding would only add error.
    pub fn with_weights(mut self, weights: Weights) -> Self {
        let in_layers = match weights {
            Weights::Full => return self,
            Weights::Q8_0 => Format::Q8_0,
            Weights::Q4_0 => Format::Q4_0,
        };
        let encoder = self.vision.iter_mut().flat_map(|vision| &mut vision.network.tensors);
        for tensor in self.network.tensors.iter_mut().chain(encoder) {
            if tensor.is_matrix() && tensor.format.is_float() {
                // Errors in the embedding table and the output head affect scores directly, so both
                // keep 8 bits. So does a vision encoder.
                tensor.format = if tensor.names.is_in_layer() { in_layers } else { Format::Q8_0 };
            }
        }
        self
    }

    pub(crate) fn tensors(&self) -> impl Iterator<Item = &Tensor> {
        let encoder = self.vision.iter().flat_map(|vision| &vision.network.tensors);
        self.network.tensors.iter().chain(encoder)
    }

    fn matrices(&self) -> impl Iterator<Item = &Tensor> {
        self.tensors().filter(|tensor| tensor.is_matrix())
    }

    /// The size of the matrices. Vectors add next to nothing.
    pub fn bytes(&self) -> u64 {
        self.matrices().map(Tensor::bytes).sum()
    }

    pub fn formats(&self) -> BTreeSet<Format> {
        self.matrices().map(|matrix| matrix.format).collect()
    }

    pub fn needs_quantizing(&self) -> bool {
        self.matrices().any(Tensor::needs_quantizing)
    }

    pub fn load_tokenizer(&self) -> Result<Tokenizer> {
        let tokenizer = Tokenizer::new(&self.tokenizer).and_then(|tokenizer| match &self.vision {
            Some(vision) => tokenizer.with_pictures(vision.config.tokens()),
            None => Ok(tokenizer),
        });
        tokenizer.map_err(|error| error.within(&self.name))
    }

    pub fn info(&self) -> ModelInfo {
        ModelInfo {
            name: self.name.clone(),
            weights: self.network.weights_label(),
            source_sha256: self.source_sha256.clone(),
            tokenizer_sha256: sha256(&self.tokenizer.tokenizer_json),
            template_sha256: self.tokenizer.chat_template.as_ref().map(sha256),
            adapter: None,
        }
    }
}

/// A single file's own SHA-256, or the hash of several files' hashes.
pub(crate) fn weights_sha256(files: &[&ModelFile], observer: &dyn Observer) -> Result<String> {
    let hash = |file: &&ModelFile| {
        let progress = |done| {
            observer.progress(Progress { stage: Stage::Verify, done, total: file.source.size() })
        };
        file.sha256
            .clone()
            .map_or_else(|| source::hash(&*file.source, Hasher::sha256(), progress), Ok)
    };
    let hashes = files.iter().map(hash).collect::<Result<Vec<_>>>()?;
    Ok(if let [only] = &hashes[..] { only.clone() } else { sha256(hashes.concat()) })
}
