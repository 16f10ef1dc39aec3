//! Encodes pictures into soft tokens, and remembers them by their content.
//!
//! Each picture gets token ids of its own. So the forest, the KV cache and the score cache tell
//! pictures apart just as they do words.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use whosenorm_api::digest::sha256;
use whosenorm_api::limits::VOCABULARY;
use whosenorm_api::{Error, Result};
use whosenorm_model::vision::{Pixels, Vision};

use crate::backend::{Backend, EncodeStep};
use crate::forest::{Forest, SoftTokens};

/// About 1 MB each for SmolVLM.
const REMEMBERED: usize = 16;

/// It is one for the whole program, since a server's jobs outlive an engine that is loaded anew.
static NEXT_ID: AtomicU32 = AtomicU32::new(VOCABULARY.most as u32);

pub struct Picture {
    pub ids: Range<u32>,
    pixels: Pixels,
    embeddings: OnceLock<Vec<f32>>,
}

impl Picture {
    pub fn new(pixels: Pixels, vision: &Vision) -> Result<Arc<Self>> {
        let count = vision.config.tokens() as u32;
        let first = NEXT_ID
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |id| id.checked_add(count))
            .map_err(|_| Error::internal("Too many pictures have been read. Start again."))?;
        Ok(Arc::new(Self { ids: first..first + count, pixels, embeddings: OnceLock::new() }))
    }

    pub fn is_encoded(&self) -> bool {
        self.embeddings.get().is_some()
    }

    pub fn is_in(&self, forest: &Forest) -> bool {
        forest.tokens.contains(&self.ids.start)
    }

    /// `None` until it is encoded.
    pub fn soft_tokens(&self) -> Option<SoftTokens> {
        Some(SoftTokens { ids: self.ids.clone(), embeddings: self.embeddings.get()?.clone() })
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

/// A picture on its way through the encoder. It can be put down after any layer.
pub struct Encoding {
    pub picture: Arc<Picture>,
    layers_done: usize,
    rows: Vec<f32>,
}

impl Encoding {
    pub fn new(picture: Arc<Picture>) -> Self {
        Self { picture, layers_done: 0, rows: Vec::new() }
    }

    pub async fn advance(&mut self, backend: &dyn Backend, vision: &Vision) -> Result<()> {
        let (layer, layers) = (self.layers_done, &vision.network.graph.layers);
        let is_last = layer + 1 == layers.len();
        let input = match layer {
            0 => vision.config.patches(&self.picture.pixels),
            _ if is_last => vision.config.pixel_shuffle(&self.rows),
            _ => std::mem::take(&mut self.rows),
        };
        let rows = (input.len() / layers[layer].input.width) as u32;
        self.rows = backend.encode(&EncodeStep { layer, rows, wanted: 0..rows, input }).await?;
        self.layers_done += 1;
        if is_last {
            self.picture.embeddings.get_or_init(|| std::mem::take(&mut self.rows));
        }
        Ok(())
    }
}
