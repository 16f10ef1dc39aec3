//! Reads a stored model straight from its file. A blob's bytes pass through the browser's own process,
//! which takes several times as long.

use std::cell::RefCell;
use std::rc::Rc;

use js_sys::{Function, Object, Promise, Reflect};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, FileSystemFileHandle, FileSystemSyncAccessHandle};
use whosenorm_api::Result;
use whosenorm_model::source::WeightSource;
use whosenorm_rpc::server::scope;

use super::blob::BlobSource;
use super::js::get;
use super::opfs::at;

pub struct ModelSource {
    pub blob: BlobSource,
    /// Only for a stored file, and only where several workers can have it open at once.
    pub handle: Option<FileSystemFileHandle>,
    access: RefCell<Option<FileSystemSyncAccessHandle>>,
}

/// An open file cannot be deleted, so this closes it when it is dropped.
pub struct Opened(Rc<ModelSource>);

impl ModelSource {
    pub fn new(blob: Blob, handle: Option<FileSystemFileHandle>) -> Rc<Self> {
        let prototype = get(&get(&scope(), "FileSystemSyncAccessHandle"), "prototype");
        let has_shared_mode = Reflect::has(&prototype, &"mode".into()).unwrap_or(false);
        let handle = handle.filter(|_| has_shared_mode);
        Rc::new(Self { blob: BlobSource(blob), handle, access: None.into() })
    }

    /// Reading is direct for as long as the result is kept.
    pub async fn open(self: &Rc<Self>) -> Option<Opened> {
        let (handle, options) = (self.handle.as_ref()?, Object::new());
        Reflect::set(&options, &"mode".into(), &"read-only".into()).ok()?;
        let open: Function = get(handle, "createSyncAccessHandle").unchecked_into();
        let access =
            JsFuture::from(Promise::from(open.call1(handle, &options).ok()?)).await.ok()?;
        self.access.replace(Some(access.unchecked_into()));
        Some(Opened(self.clone()))
    }
}

impl Drop for Opened {
    fn drop(&mut self) {
        self.0.access.take().inspect(FileSystemSyncAccessHandle::close);
    }
}

impl WeightSource for ModelSource {
    fn size(&self) -> u64 {
        self.blob.size()
    }

    /// The blob says why a read fails.
    fn read_at(&self, offset: u64, into: &mut [u8]) -> Result<()> {
        let access = self.access.borrow();
        match access.as_ref().map(|access| access.read_with_u8_array_and_options(into, &at(offset)))
        {
            Some(Ok(count)) if count as usize == into.len() => Ok(()),
            _ => self.blob.read_at(offset, into),
        }
    }
}
