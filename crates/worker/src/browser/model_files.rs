//! Gets a model's files: from the site's mirror, the hub, storage or the user.

use std::rc::Rc;
use std::sync::Arc;

use futures::future::join_all;
use js_sys::Array;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::File;
use whosenorm_api::Choice as _;
use whosenorm_api::catalogue::DEFAULT_MODEL;
use whosenorm_api::digest::Digest;
use whosenorm_api::listing::{
    ADAPTER_FILES, ADAPTER_INDEX, HeldWeights, HubId, Listing, OfferedAdapter, RemoteFile,
    WEIGHTS_INDEX, host,
};
use whosenorm_api::origin::Weights;
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_hub::download::{download, fetch};
use whosenorm_lab::job::{LoadOptions, Source};
use whosenorm_lab::protocol::StoredModel;
use whosenorm_model::source::ModelFile;
use whosenorm_model::{Architecture, Checkpoint, LoraAdapter};
use whosenorm_rpc::server::Caller;

use super::blob::Unstored;
use super::direct::{ModelSource, Opened};
use super::fetch::Fetch;
use super::js::on_site;
use super::opfs::{self, Folder};

/// A model's files by name, each with its SHA-256 if a download has just verified it.
#[derive(Clone)]
pub struct Files(Vec<(String, Rc<ModelSource>, Option<String>)>);

impl Files {
    /// From what [`Self::for_helper`] gave. A helper never reports its model's hash, so its files are
    /// not hashed.
    pub fn in_helper(names: Vec<String>, sent: &Array) -> Self {
        let file = |(name, pair): (String, JsValue)| {
            let pair = Array::from(&pair);
            let handle = pair.get(1).is_truthy().then(|| pair.get(1).unchecked_into());
            (name, ModelSource::new(pair.get(0).into(), handle), Some(String::new()))
        };
        Self(names.into_iter().zip(sent.iter()).map(file).collect())
    }

    /// Their names, and each one's blob and handle.
    pub fn for_helper(&self) -> (Vec<String>, Array) {
        let pair = |source: &ModelSource| Array::of2(&source.blob.0, &source.handle.clone().into());
        let pairs = self.0.iter().map(|(_, source, _)| pair(source)).collect();
        (self.0.iter().map(|(name, ..)| name.clone()).collect(), pairs)
    }

    /// Reading is faster for as long as the result is kept.
    pub async fn keep_open(&self) -> Vec<Option<Opened>> {
        join_all(self.0.iter().map(|(_, source, _)| source.open())).await
    }

    /// The model, without its adapter.
    pub fn open(
        &self,
        name: &str,
        weights: Weights,
        observer: &dyn Observer,
    ) -> Result<Checkpoint> {
        let source =
            |(name, source, sha256): (_, Rc<ModelSource>, _)| ModelFile { name, source, sha256 };
        let model_files = self.0.iter().filter(|(name, ..)| !ADAPTER_FILES.contains(&&**name));
        Ok(Checkpoint::open(name, &model_files.cloned().map(source).collect::<Vec<_>>(), observer)?
            .with_weights(weights))
    }

    pub fn adapter(&self, name: &str) -> Result<Option<Arc<LoraAdapter>>> {
        let read = |wanted| {
            let (_, source, _) = self.0.iter().find(|(name, ..)| name == wanted)?;
            Some(source.blob.read_start(u64::MAX))
        };
        match ADAPTER_FILES.map(read) {
            [None, None] => Ok(None),
            [Some(settings), Some(weights)] => {
                Ok(Some(LoraAdapter::read(name, &settings?, &weights?)?.into()))
            }
            _ => Err(Error::input(format!(
                "An adapter is two files: {}.",
                ADAPTER_FILES.join(" and ")
            ))),
        }
    }
}

pub async fn locate(options: &LoadOptions) -> Result<StoredModel> {
    let stored = opfs::list().await;
    match find_listing(options).await {
        Ok(listing) => {
            let held = stored.iter().find(|model| model.listing.key() == listing.key());
            Ok(StoredModel { stored: held.map_or(0, |model| model.stored), listing })
        }
        // With its source out of reach, a model that is here whole still runs.
        Err(error) if error.kind == ErrorKind::Network => {
            let name = options.model.as_deref().unwrap_or(DEFAULT_MODEL);
            let whole = stored.into_iter().filter(|model| {
                model.listing.model == name && model.stored == model.listing.size()
            });
            let fits = |model: &StoredModel| {
                [options.weights.name(), "full", "gguf"].contains(&&*model.listing.weights)
            };
            let usable = whole.filter(|model| options.any_weights || fits(model));
            usable.min_by_key(|model| (!fits(model), model.stored)).ok_or(error)
        }
        Err(error) => Err(error),
    }
}

async fn find_listing(options: &LoadOptions) -> Result<Listing> {
    let asked = options.model.as_deref();
    let on_mirror = match options.source {
        Source::Hub => None,
        Source::Mirror => Some(find_on_mirror(asked).await?),
        Source::Auto => match find_on_mirror(asked).await {
            // A site with no mirror, or without this model.
            Err(error) if error.kind == ErrorKind::Input => None,
            found => Some(found?),
        },
    };
    let Some((at, name)) = on_mirror else {
        return hub_listing(asked.unwrap_or(DEFAULT_MODEL), &options.hub).await;
    };
    let held = held_weights().await?;
    let wanted =
        if options.any_weights { held.nearest(&name, options.weights) } else { options.weights };
    if let Some(weights) = held.source_of(&name, wanted) {
        return located_on_site(from_mirror(&format!("models/{at}/{weights}/listing.json")).await?);
    }
    let others: Vec<&str> = held.of(&name).iter().map(|weights| weights.name()).collect();
    let lack = format!("This site holds {name} only at {}, not at {wanted}.", others.join(" and "));
    if options.source == Source::Mirror || HubId::parse(&name).is_none() {
        return Err(Error::input(lack));
    }
    Caller::default().notice(&format!("{lack} It comes from {} instead.", host(&options.hub)));
    hub_listing(&name, &options.hub).await
}

async fn hub_listing(name: &str, hub: &str) -> Result<Listing> {
    let id = HubId::parse(name).ok_or_else(|| {
        Error::input(format!(
            "“{name}” is not on this site's mirror, and is not a hub id such as OWNER/NAME."
        ))
    })?;
    let hub = hub.trim_end_matches('/');
    id.listing(hub, &fetch(&Fetch, &id.tree_url(hub)).await?)
}

/// The model's place in the mirror's index, and its name.
async fn find_on_mirror(wanted: Option<&str>) -> Result<(usize, String)> {
    let names: Vec<String> = from_mirror("models/index.json").await?;
    let at = names.iter().position(|name| wanted.is_none_or(|wanted| wanted == name));
    let at = at.ok_or_else(|| {
        Error::input(format!("This site's mirror has only {}.", names.join(", ")))
    })?;
    Ok((at, names[at].clone()))
}

async fn held_weights() -> Result<HeldWeights> {
    match from_mirror(WEIGHTS_INDEX).await {
        // A mirror need not have this list.
        Err(error) if error.kind == ErrorKind::Input => Ok(HeldWeights::default()),
        held => held,
    }
}

async fn from_mirror<T: DeserializeOwned>(path: &str) -> Result<T> {
    let url = on_site(path)?;
    serde_json::from_slice(&fetch(&Fetch, &url).await?).map_err(|_| {
        Error::network(format!(
            "{} did not send a list of models. A sign-in page may be in the way.",
            host(&url)
        ))
    })
}

fn located_on_site(mut listing: Listing) -> Result<Listing> {
    for file in &mut listing.files {
        file.url = on_site(&file.url)?;
    }
    Ok(listing)
}

async fn adapter_listing(name: &str) -> Result<Listing> {
    let index = fetch(&Fetch, &on_site(ADAPTER_INDEX)?).await?;
    let offered: Vec<OfferedAdapter> = serde_json::from_slice(&index).unwrap_or_default();
    let found = offered.into_iter().find(|adapter| adapter.listing.model == name);
    located_on_site(
        found.ok_or_else(|| Error::input(format!("This site has no adapter “{name}”.")))?.listing,
    )
}

/// The model's name, and its files with its adapter's. The user's own are read where they lie, and
/// the others are downloaded if they are not stored yet.
pub async fn obtain(
    options: &LoadOptions,
    user_files: Vec<File>,
    observer: &dyn Observer,
) -> Result<(String, Files)> {
    let of_the_model = user_files.iter().filter(|file| !ADAPTER_FILES.contains(&&*file.name()));
    let largest = of_the_model.max_by_key(|file| file.size() as u64).map(File::name);
    let Files(mut files) =
        with_site_adapter(user_files, options.adapter.as_deref(), observer).await?;
    if let Some(name) = largest {
        return Ok((name, Files(files)));
    }
    let listing = locate(options).await?.listing;
    files.extend(obtain_listed(&listing, observer).await?.0);
    Ok((listing.model, Files(files)))
}

/// The user's files, and those of the site's adapter if one is named.
pub async fn with_site_adapter(
    user_files: Vec<File>,
    adapter: Option<&str>,
    observer: &dyn Observer,
) -> Result<Files> {
    let mut files: Vec<_> = user_files
        .into_iter()
        .map(|file| (file.name(), ModelSource::new(file.into(), None), None))
        .collect();
    if let Some(adapter) = adapter {
        files.extend(obtain_listed(&adapter_listing(adapter).await?, observer).await?.0);
    }
    Ok(Files(files))
}

async fn obtain_listed(listing: &Listing, observer: &dyn Observer) -> Result<Files> {
    let sources = match download_all(listing, true, observer).await {
        Err(error) if error.kind == ErrorKind::Storage => {
            observer.notice(&format!("The model cannot be stored ({error}). It runs all the same, but must be downloaded again next time."));
            // If another tab is filling the folder, this fails and leaves it be.
            let _ = opfs::delete(&listing.key()).await;
            download_all(listing, false, observer).await
        }
        sources => sources,
    };
    let model_file = |(file, source): (&RemoteFile, _)| {
        let sha256 = matches!(file.digest, Digest::Sha256(_)).then(|| file.digest.hex().into());
        (file.name.clone(), source, sha256)
    };
    Ok(Files(listing.files.iter().zip(sources?).map(model_file).collect()))
}

async fn download_all(
    listing: &Listing,
    store: bool,
    observer: &dyn Observer,
) -> Result<Vec<Rc<ModelSource>>> {
    let folder = if store { Some(Folder::of(listing).await?) } else { None };
    let (mut sources, mut before, total) = (Vec::new(), 0, listing.size());
    for file in &listing.files {
        let progress = |done| {
            observer.progress(Progress { stage: Stage::Download, done: before + done, total })
        };
        let source = if let Some(folder) = &folder {
            if !folder.is_checked(file).await {
                download(&Fetch, file, &mut folder.writer(&file.name).await?, progress).await?;
                folder.mark_checked(file).await?;
            }
            ModelSource::new(
                folder.file(&file.name).await?.into(),
                folder.handle(&file.name, false).await.ok(),
            )
        } else {
            let mut unstored = Unstored::default();
            download(&Fetch, file, &mut unstored, progress).await?;
            ModelSource::new(unstored.blob()?, None)
        };
        // It comes first, so an unknown architecture is refused before its weights are fetched.
        if file.name == "config.json" {
            Architecture::from_hub_json(&source.blob.read_start(u64::MAX)?)
                .map_err(|error| error.within(&listing.model))?;
        }
        sources.push(source);
        before += file.size;
    }
    Ok(sources)
}
