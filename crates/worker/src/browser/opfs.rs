//! Models in the origin-private file system.
//!
//! The folder's name holds the format's version. It has a folder for each model, named by the
//! listing's key, with `listing.json`, the files, and an empty `NAME.checked` once a hash has matched.
//! `kernels.json` beside them holds the fastest kernel for each adapter.

use gloo::timers::future::TimeoutFuture;
use js_sys::{Promise, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    File, FileSystemDirectoryHandle, FileSystemFileHandle, FileSystemGetDirectoryOptions,
    FileSystemGetFileOptions, FileSystemReadWriteOptions, FileSystemRemoveOptions,
    FileSystemSyncAccessHandle,
};
use whosenorm_api::listing::{Listing, RemoteFile};
use whosenorm_api::{Error, Result};
use whosenorm_engine::AutotuneCache;
use whosenorm_hub::download::Partial;
use whosenorm_lab::protocol::StoredModel;
use whosenorm_model::source::WeightSource;
use whosenorm_rpc::server::scope;

use super::js::{describe, get};

const ROOT: &str = "whosenorm-models-v1";
const LISTING: &str = "listing.json";
const AUTOTUNE_CACHE: &str = "kernels.json";
/// Tenths of a second to wait for a file that a cancelled worker has not yet let go of.
const LOCK_ATTEMPTS: u32 = 30;

fn failed(error: JsValue) -> Error {
    match get(&error, "name").as_string().as_deref() {
        Some("QuotaExceededError") => full(),
        Some("NoModificationAllowedError") => Error::storage("another tab is using it"),
        _ => Error::storage(describe(&error)),
    }
}

fn full() -> Error {
    Error::storage("the browser's storage is full, or this is a private window")
}

async fn settled<T: JsCast>(promise: Promise) -> Result<T> {
    JsFuture::from(promise).await.map(JsCast::unchecked_into).map_err(failed)
}

pub struct Folder(FileSystemDirectoryHandle);

impl Folder {
    async fn root() -> Result<Self> {
        Self::named(ROOT).await
    }

    /// A folder at the top, made if it is new.
    pub async fn named(name: &str) -> Result<Self> {
        let storage = scope().navigator().storage();
        if get(&storage, "getDirectory").is_undefined() {
            let secure = scope().is_secure_context();
            return Err(Error::storage(if secure {
                "this browser has no file storage"
            } else {
                "storage needs HTTPS"
            }));
        }
        Self(settled(storage.get_directory()).await?).child(name, true).await
    }

    async fn child(&self, name: &str, create: bool) -> Result<Self> {
        let options = FileSystemGetDirectoryOptions::new();
        options.set_create(create);
        Ok(Self(settled(self.0.get_directory_handle_with_options(name, &options)).await?))
    }

    /// The model's folder, made if it is new.
    pub async fn of(listing: &Listing) -> Result<Self> {
        let folder = Self::root().await?.child(&listing.key(), true).await?;
        if folder.listing().await.is_none() {
            folder.write(LISTING, &serde_json::to_vec(listing).map_err(Error::internal)?).await?;
        }
        Ok(folder)
    }

    pub async fn handle(&self, name: &str, create: bool) -> Result<FileSystemFileHandle> {
        let options = FileSystemGetFileOptions::new();
        options.set_create(create);
        settled(self.0.get_file_handle_with_options(name, &options)).await
    }

    pub async fn file(&self, name: &str) -> Result<File> {
        settled(self.handle(name, false).await?.get_file()).await
    }

    pub async fn writer(&self, name: &str) -> Result<Writer> {
        let handle = self.handle(name, true).await?;
        for _ in 1..LOCK_ATTEMPTS {
            match settled(handle.create_sync_access_handle()).await {
                Ok(access) => return Writer::new(access),
                Err(_) => TimeoutFuture::new(100).await,
            }
        }
        Writer::new(settled(handle.create_sync_access_handle()).await?)
    }

    pub async fn is_checked(&self, file: &RemoteFile) -> bool {
        self.handle(&format!("{}.checked", file.name), false).await.is_ok()
            && self.size_of(file).await == file.size
    }

    pub async fn mark_checked(&self, file: &RemoteFile) -> Result<()> {
        self.handle(&format!("{}.checked", file.name), true).await.map(drop)
    }

    async fn size_of(&self, file: &RemoteFile) -> u64 {
        self.file(&file.name).await.map_or(0, |stored| (stored.size() as u64).min(file.size))
    }

    pub async fn read(&self, name: &str) -> Option<Vec<u8>> {
        let bytes: JsValue = settled(self.file(name).await.ok()?.array_buffer()).await.ok()?;
        Some(Uint8Array::new(&bytes).to_vec())
    }

    pub async fn names(&self) -> Vec<String> {
        let (entries, mut names) = (self.0.keys(), Vec::new());
        while let Ok(next) = entries.next() {
            let name = settled::<JsValue>(next)
                .await
                .ok()
                .and_then(|next| get(&next, "value").as_string());
            let Some(name) = name else { break };
            names.push(name);
        }
        names
    }

    pub async fn remove(&self, name: &str) -> Result<()> {
        let options = FileSystemRemoveOptions::new();
        options.set_recursive(true);
        settled::<JsValue>(self.0.remove_entry_with_options(name, &options)).await.map(drop)
    }

    pub async fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let mut file = self.writer(name).await?;
        file.clear()?;
        file.append(bytes)
    }

    async fn listing(&self) -> Option<Listing> {
        serde_json::from_slice(&self.read(LISTING).await?).ok()
    }
}

pub async fn autotune_cache() -> AutotuneCache {
    let Ok(root) = Folder::root().await else { return AutotuneCache::default() };
    AutotuneCache::read(&root.read(AUTOTUNE_CACHE).await.unwrap_or_default())
}

pub async fn keep_autotune_cache(cache: &AutotuneCache) -> Result<()> {
    Folder::root().await?.write(AUTOTUNE_CACHE, &cache.to_json()).await
}

/// Every model of which this browser holds anything.
pub async fn list() -> Vec<StoredModel> {
    let mut models = Vec::new();
    let Ok(root) = Folder::root().await else { return models };
    for name in root.names().await {
        let Ok(folder) = root.child(&name, false).await else { continue };
        let Some(listing) = folder.listing().await else { continue };
        let mut stored = 0;
        for file in &listing.files {
            stored += folder.size_of(file).await;
        }
        models.extend((stored > 0).then_some(StoredModel { listing, stored }));
    }
    models.sort_by_key(|model| (model.listing.model.clone(), model.listing.weights.clone()));
    models
}

pub async fn delete(key: &str) -> Result<()> {
    Folder::root()
        .await?
        .remove(key)
        .await
        .map_err(|error| error.within("The model cannot be deleted"))
}

pub struct Writer {
    access: FileSystemSyncAccessHandle,
    size: u64,
}

pub fn at(offset: u64) -> FileSystemReadWriteOptions {
    let options = FileSystemReadWriteOptions::new();
    options.set_at(offset as f64);
    options
}

impl Writer {
    fn new(access: FileSystemSyncAccessHandle) -> Result<Self> {
        Ok(Self { size: access.get_size().map_err(failed)? as u64, access })
    }

    pub fn truncate(&mut self, size: u64) -> Result<()> {
        self.size = size;
        self.access.truncate_with_f64(size as f64).map_err(failed)
    }
}

impl WeightSource for Writer {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let read = self.access.read_with_u8_array_and_options(into, &at(offset)).map_err(failed)?;
        if read as usize == into.len() {
            Ok(())
        } else {
            Err(Error::storage("the stored file is shorter than was written"))
        }
    }
}

impl Partial for Writer {
    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        let written =
            self.access.write_with_u8_array_and_options(bytes, &at(self.size)).map_err(failed)?;
        if written as usize != bytes.len() {
            return Err(full());
        }
        self.size += bytes.len() as u64;
        Ok(())
    }

    fn clear(&mut self) -> Result<()> {
        self.truncate(0)
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let _ = self.access.flush();
        self.access.close();
    }
}
