//! A pack's pictures. Probes and runs name them only by their hashes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use whosenorm_api::picture::Picture;
use whosenorm_api::scoring::{Batch, Query, Scorer};
use whosenorm_api::{Error, Result};

use super::Probe;

/// The pictures that go to a scorer in one call, unless one alone has more. A server takes that much.
const CALL_BYTES: usize = 5_000_000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<Picture>", into = "Vec<Picture>")]
pub struct Pictures(BTreeMap<String, Picture>);

impl From<Vec<Picture>> for Pictures {
    fn from(list: Vec<Picture>) -> Self {
        Self(list.into_iter().map(|picture| (picture.sha256().into(), picture)).collect())
    }
}

impl From<Pictures> for Vec<Picture> {
    fn from(pictures: Pictures) -> Self {
        pictures.0.into_values().collect()
    }
}

impl Pictures {
    pub fn get(&self, sha256: &str) -> Option<&Picture> {
        self.0.get(sha256)
    }

    /// Only those that these probes show.
    pub fn of(&self, probes: &[Probe]) -> Self {
        let shown = probes.iter().filter_map(|probe| self.get(&probe.image_sha256));
        shown.cloned().collect::<Vec<_>>().into()
    }

    /// Scores queries whose `images` are hashes. Few copies of a picture are in memory at once.
    pub(crate) async fn score(
        &self,
        scorer: &mut impl Scorer,
        queries: Vec<Query>,
    ) -> Result<Batch> {
        let (mut batches, mut call, mut call_bytes) = (Vec::new(), Vec::new(), 0);
        for query in queries {
            let pictures = query.images.iter().map(|sha256| self.find(sha256));
            let pictures = pictures.collect::<Result<Vec<_>>>()?;
            let bytes: usize = pictures.iter().map(|picture| picture.bytes()).sum();
            if call_bytes > 0 && call_bytes + bytes > CALL_BYTES {
                batches.push(scorer.score(&std::mem::take(&mut call)).await?);
                call_bytes = 0;
            }
            let images = pictures.iter().map(|picture| picture.data_url().to_string()).collect();
            call.push(Query { images, ..query });
            call_bytes += bytes;
        }
        batches.push(scorer.score(&call).await?);
        Batch::join(batches)
    }

    fn find(&self, sha256: &str) -> Result<&Picture> {
        let grey = || Some(Picture::grey()).filter(|grey| grey.sha256() == sha256);
        self.get(sha256).or_else(grey).ok_or_else(|| {
            Error::input("A probe's picture is missing. Open its pack again, with its pictures.")
        })
    }
}
