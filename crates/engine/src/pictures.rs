//! Encodes pictures into soft tokens, and remembers them by their content.
//!
//! Each picture gets token ids of its own. So the forest, the KV cache and the score cache tell
//! pictures apart just as they do words.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use whosenorm_api::Result;
use whosenorm_api::digest::sha256;
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_model::vision::{Pixels, Vision};

use crate::backend::{Backend, EncodeStep};
use crate::forest::{Forest, SoftTokens, new_token_ids};

/// About 1 MB each for SmolVLM.
const REMEMBERED: usize = 16;

pub struct Picture {
    pub ids: Range<u32>,
    pixels: Pixels,
    embeddings: OnceLock<Vec<f32>>,
}

impl Picture {
    pub fn new(pixels: Pixels, vision: &Vision) -> Result<Arc<Self>> {
        let ids = new_token_ids(vision.config.tokens() as u32)?;
        Ok(Arc::new(Self { ids, pixels, embeddings: OnceLock::new() }))
    }

    fn is_encoded(&self) -> bool {
        self.embeddings.get().is_some()
    }
}

/// The pictures that were asked about last, the newest first, each with its file's hash.
#[derive(Default)]
pub struct PictureCache(VecDeque<(String, Arc<Picture>)>);

impl PictureCache {
    /// A picture that is known is not even decoded again.
    pub fn get(&mut self, data_url: &str, vision: &Vision) -> Result<Arc<Picture>> {
        let hash = sha256(data_url);
        let known = self.0.iter().position(|(known, _)| *known == hash);
        let picture = match known.and_then(|at| self.0.remove(at)) {
            Some((_, picture)) => picture,
            None => Picture::new(Pixels::from_data_url(data_url, vision.config.side)?, vision)?,
        };
        self.0.push_front((hash, picture.clone()));
        Ok(picture)
    }

    /// Call it between jobs, so that one job never holds a picture twice.
    pub fn forget_oldest(&mut self) {
        self.0.truncate(REMEMBERED);
    }
}

/// The pictures of one job, and the encoding of those that are new. It can be put down after any layer.
#[derive(Default)]
pub struct JobPictures {
    pictures: Vec<Arc<Picture>>,
    encoding: Option<Encoding>,
}

/// The picture that is under way.
#[derive(Default)]
struct Encoding {
    first_id: u32,
    layers_done: usize,
    residual: Vec<f32>,
    keys: Vec<f32>,
}

impl JobPictures {
    pub fn add(&mut self, picture: Arc<Picture>) {
        if !self.pictures.iter().any(|known| known.ids == picture.ids) {
            self.pictures.push(picture);
        }
    }

    /// A picture whose scores were all remembered need not be encoded.
    pub fn keep_those_in(&mut self, forests: &[Forest]) {
        let is_in = |id: &u32| forests.iter().any(|forest| forest.tokens.contains(id));
        self.pictures.retain(|picture| is_in(&picture.ids.start));
    }

    /// Those of the encoded pictures that occur among the tokens.
    pub fn soft_tokens(&self, tokens: &[u32]) -> Vec<SoftTokens> {
        let soft = |Picture { ids, embeddings, .. }: &Picture| {
            let embeddings = embeddings.get().filter(|_| tokens.contains(&ids.start))?;
            Some(SoftTokens { ids: ids.clone(), embeddings: embeddings.clone() })
        };
        self.pictures.iter().filter_map(|picture| soft(picture)).collect()
    }

    /// Runs one layer of the encoder, or gives `false` if no picture needs it.
    pub async fn encode_layer(
        &mut self,
        backend: &dyn Backend,
        vision: Option<&Vision>,
    ) -> Result<bool> {
        let next = self.pictures.iter().find(|picture| !picture.is_encoded());
        let Some((picture, vision)) = next.zip(vision) else { return Ok(false) };
        // Another job may have finished the last one meanwhile.
        let begun = self.encoding.take().filter(|begun| begun.first_id == picture.ids.start);
        let Encoding { layers_done: layer, residual, keys, .. } = begun.unwrap_or_default();
        let layers = &vision.network.graph.layers;
        let input = match layer {
            0 => vision.config.patches(&picture.pixels),
            _ if layer + 1 == layers.len() => vision.config.pixel_shuffle(&residual),
            _ => residual,
        };
        let rows = (input.len() / layers[layer].input.width) as u32;
        let step = EncodeStep { layer, rows, wanted: 0..rows, input, keys };
        let output = backend.encode(&step).await?;
        let (residual, keys) = match layers.get(layer + 1) {
            None => {
                picture.embeddings.get_or_init(|| output);
                return Ok(true);
            }
            Some(next) if next.keys.is_some() => (step.input, output),
            Some(_) => (output, Vec::new()),
        };
        self.encoding =
            Some(Encoding { first_id: picture.ids.start, layers_done: layer + 1, residual, keys });
        Ok(true)
    }

    pub async fn encode_all(
        &mut self,
        backend: &dyn Backend,
        vision: Option<&Vision>,
        observer: &dyn Observer,
    ) -> Result<()> {
        let new = self.pictures.iter().filter(|picture| !picture.is_encoded()).count();
        let total = (new * vision.map_or(0, |vision| vision.network.graph.layers.len())) as u64;
        for done in 1..=total {
            self.encode_layer(backend, vision).await?;
            observer.progress(Progress { stage: Stage::Encode, done, total });
        }
        Ok(())
    }
}
