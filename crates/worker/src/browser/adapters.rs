//! Adapters that were tuned in this browser, with the checkpoints that their tuning goes on from.
//!
//! A file is called `{plan}.{step}.{part}`. A step's status is written last, and earlier steps are
//! removed only then, so a reload at any moment leaves a whole step behind.

use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::{Error, Result};
use whosenorm_lab::protocol::Tuning;

use super::opfs::Folder;

const FOLDER: &str = "whosenorm-adapters-v1";
const STATUS: &str = "status.json";
const CHECKPOINT: &str = "checkpoint.safetensors";
/// The oldest give way. Any of them can be tuned again from its sentences.
const MOST_KEPT: usize = 12;

pub type AdapterFiles = [Vec<u8>; 2];

async fn read(adapter: &str, part: &str) -> Option<Vec<u8>> {
    Folder::named(FOLDER).await.ok()?.read(&format!("{adapter}.{part}")).await
}

/// The latest whole step of each plan, the newest first.
async fn all(folder: &Folder) -> Vec<Tuning> {
    let mut found: Vec<(f64, Tuning)> = Vec::new();
    for name in folder.names().await.iter().filter(|name| name.ends_with(STATUS)) {
        let status = folder.read(name).await.and_then(|json| serde_json::from_slice(&json).ok());
        found.extend(folder.file(name).await.ok().map(|file| file.last_modified()).zip(status));
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut plans = std::collections::BTreeSet::new();
    found
        .into_iter()
        .map(|(_, tuning)| tuning)
        .filter(|tuning| plans.insert(tuning.plan.clone()))
        .collect()
}

pub async fn status(plan: &str) -> Option<Tuning> {
    all(&Folder::named(FOLDER).await.ok()?).await.into_iter().find(|tuning| tuning.plan == plan)
}

pub async fn checkpoint(tuning: &Tuning) -> Option<Vec<u8>> {
    read(&tuning.adapter(), CHECKPOINT).await
}

pub async fn files(adapter: &str) -> Option<AdapterFiles> {
    Some([read(adapter, ADAPTER_FILES[0]).await?, read(adapter, ADAPTER_FILES[1]).await?])
}

/// A finished tuning has no checkpoint.
pub async fn save(tuning: &Tuning, files: &AdapterFiles, checkpoint: Option<&[u8]>) -> Result<()> {
    let (folder, status) =
        (Folder::named(FOLDER).await?, serde_json::to_vec(tuning).map_err(Error::internal)?);
    let parts = ADAPTER_FILES.into_iter().zip(files.iter().map(Vec::as_slice));
    for (part, bytes) in
        parts.chain(checkpoint.map(|bytes| (CHECKPOINT, bytes))).chain([(STATUS, &*status)])
    {
        folder.write(&format!("{}.{part}", tuning.adapter()), bytes).await?;
    }
    let kept: Vec<String> =
        all(&folder).await.iter().take(MOST_KEPT).map(|kept| kept.adapter() + ".").collect();
    for name in
        folder.names().await.iter().filter(|name| !kept.iter().any(|kept| name.starts_with(kept)))
    {
        // Another tab may be writing it.
        let _ = folder.remove(name).await;
    }
    Ok(())
}
