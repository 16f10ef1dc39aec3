//! The part of an Idefics3 model that turns a picture into tokens for its decoder: a SigLIP encoder
//! and a connector.

mod config;
mod graph;
mod picture;

pub use config::VisionConfig;
pub(crate) use config::{GGUF_SECTION, MODEL_TYPE};
pub use picture::Pixels;

use crate::network::Network;

#[derive(Clone)]
pub struct Vision {
    pub config: VisionConfig,
    /// It is run a layer at a time. The first embeds the patches, and the last is the connector.
    pub network: Network,
}

impl VisionConfig {
    /// The first layer's input: a row for each patch, with its red, green and blue from -1 to 1.
    pub fn patches(&self, pixels: &Pixels) -> Vec<f32> {
        let mut rows = Vec::with_capacity(3 * self.side * self.side);
        for (top, left) in squares(self.side, self.patch) {
            for channel in 0..3 {
                let level = |(y, x)| f32::from(pixels.level(left + x, top + y, channel));
                rows.extend(squares(self.patch, 1).map(|at| level(at) / 127.5 - 1.0));
            }
        }
        rows
    }

    /// The connector's input: the rows of each square of neighbouring patches, joined into one.
    pub fn pixel_shuffle(&self, rows: &[f32]) -> Vec<f32> {
        let mut joined = Vec::with_capacity(rows.len());
        for (top, left) in squares(self.grid(), self.shuffle) {
            for y in top..top + self.shuffle {
                let first = (y * self.grid() + left) * self.hidden;
                joined.extend_from_slice(&rows[first..][..self.shuffle * self.hidden]);
            }
        }
        joined
    }
}

/// The top and left of each square that tiles a larger one, in reading order.
fn squares(whole: usize, side: usize) -> impl Iterator<Item = (usize, usize)> {
    let starts = move || (0..whole).step_by(side);
    starts().flat_map(move |top| starts().map(move |left| (top, left)))
}
