//! The run loop, which the page and the command line share.

use whosenorm_api::Result;
use whosenorm_api::scoring::Scorer;

use crate::pack::{Pictures, Probe};
use crate::run::{Manifest, Observation};

/// Where a run is kept while it grows: a file, or a browser's storage.
pub trait RunStore {
    /// Up to `count` of the probes that the run still lacks, with their pictures.
    fn next_probes(&mut self, count: usize)
    -> impl Future<Output = Result<(Vec<Probe>, Pictures)>>;
    fn add(&mut self, observations: Vec<Observation>) -> impl Future<Output = Result<()>>;
}

#[derive(Clone, Copy)]
pub enum BatchSize {
    Fixed(usize),
    /// Larger batches share more prefixes, but a watching user must see rows arrive on any device.
    Responsive,
}

impl BatchSize {
    pub fn after(self, last_batch: &[Observation]) -> usize {
        const LARGEST: usize = 256;
        const SECONDS: f64 = 2.0;
        match (self, last_batch.last()) {
            (Self::Fixed(size), _) => size,
            (Self::Responsive, None) => 1,
            // The next probes may be new, and nothing is known of their cost.
            (Self::Responsive, Some(last)) if last.cached => last_batch.len().max(8),
            (Self::Responsive, Some(last)) => {
                ((SECONDS / last.seconds) as usize).clamp(1, (last_batch.len() * 4).min(LARGEST))
            }
        }
    }
}

/// Asks all that the store lacks. Each batch is stored before the next, so a run can stop anywhere.
pub async fn complete(
    manifest: &Manifest,
    scorer: &mut impl Scorer,
    store: &mut impl RunStore,
    size: BatchSize,
) -> Result<()> {
    let mut count = size.after(&[]);
    loop {
        let (probes, pictures) = store.next_probes(count).await?;
        if probes.is_empty() {
            return Ok(());
        }
        let observations = manifest.observe_with(&pictures, scorer, &probes).await?;
        count = size.after(&observations);
        store.add(observations).await?;
    }
}
