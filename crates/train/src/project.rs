//! A pipeline's folder, and the model that it tunes and measures there.

use std::fs::File;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use whosenorm_api::generation::Generator;
use whosenorm_api::origin::{BackendChoice, Numerics, Weights};
use whosenorm_api::progress::Observer;
use whosenorm_api::scoring::Query;
use whosenorm_api::text::decode;
use whosenorm_api::{Error, Result};
use whosenorm_disk::{claim_folder, failed, write_file};
use whosenorm_engine::{Engine, Options};
use whosenorm_eval::method::Method;
use whosenorm_eval::metrics::Estimate;
use whosenorm_eval::pack::{Pack, Probe};
use whosenorm_eval::run::{Manifest, Run, json_line};
use whosenorm_eval::run_file::RunFile;
use whosenorm_eval::trial::{Asking, Condition};
use whosenorm_hub::store::{LocalModel, Store};
use whosenorm_report::document::{self, Section};

use crate::Journal;
use crate::lora::{Record, Training};
use whosenorm_tune::Settings;

const JOURNAL: &str = "journal.jsonl";

/// A model to tune and measure.
pub struct Subject {
    pub store: Store,
    pub model: LocalModel,
    pub weights: Weights,
    pub backend: BackendChoice,
    pub numerics: Numerics,
}

pub struct Project<'a> {
    folder: &'a Path,
    pub seed: u64,
    pub observer: &'a dyn Observer,
    pub journal: Journal<'a>,
    _claim: File,
}

impl<'a> Project<'a> {
    /// Refuses a folder that holds someone's own files.
    pub fn open(folder: &'a Path, seed: u64, observer: &'a dyn Observer) -> Result<Self> {
        let mut entries = folder.read_dir().into_iter().flatten().flatten();
        let is_taken = entries.any(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
        if folder.is_file() || (is_taken && !folder.join(JOURNAL).exists()) {
            return Err(Error::input(format!(
                "{} is in use. Choose a new or an empty folder.",
                folder.display()
            )));
        }
        let _claim = claim_folder(folder)?;
        Ok(Self {
            folder,
            seed,
            observer,
            journal: Journal::open(&folder.join(JOURNAL), observer)?,
            _claim,
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(crate) fn save<T: Serialize>(&self, name: &str, rows: &[T]) -> Result<()> {
        write_file(&self.path(name), rows.iter().map(json_line).collect::<String>())
    }

    /// What `step` has saved, which the user may have edited since.
    pub(crate) fn load<T: DeserializeOwned>(&self, name: &str, step: &str) -> Result<Vec<T>> {
        let path = self.path(name);
        if !path.exists() {
            return Err(Error::input(format!(
                "{} is missing. Run the step “{step}” first.",
                path.display()
            )));
        }
        let text = decode(&std::fs::read(&path).map_err(failed(&path))?)?;
        let rows = serde_json::Deserializer::from_str(&text).into_iter();
        rows.map(|row| row.map_err(|error| Error::input(error).within(path.display()))).collect()
    }

    pub fn save_report(&self, title: &str, sections: &[Section]) -> Result<()> {
        write_file(&self.path("report.html"), document::html(title, sections))
    }

    pub(crate) fn tune(
        &self,
        subject: &Subject,
        name: &str,
        settings: &Settings,
        examples: &[Query],
    ) -> Result<Record> {
        let (checkpoint, out) = (subject.model.open(self.observer)?, self.path(name));
        let training = Training {
            checkpoint: &checkpoint.with_weights(subject.weights),
            settings: &Settings { seed: self.seed, ..settings.clone() },
            backend: subject.backend,
            out: &out,
            replace: true,
            observer: self.observer,
        };
        training.run(examples)
    }

    /// `adapter` is a folder in this one.
    pub(crate) fn engine(&self, subject: &Subject, adapter: Option<&str>) -> Result<Engine> {
        let adapter = adapter.map(|name| LocalModel::adapter_in(&self.path(name))?.read_adapter());
        let options = Options {
            adapter: adapter.transpose()?.map(Into::into),
            numerics: subject.numerics,
            ..subject.backend.into()
        };
        subject.store.engine(&subject.model, subject.weights, options, self.observer)
    }

    /// Asks the probes with their places named, into an ordinary run file of this name.
    pub(crate) fn measure(
        &self,
        name: &str,
        engine: &mut Engine,
        (pack, method): (&Pack, Method),
        probes: &[Probe],
    ) -> Result<Run> {
        let asking = Asking { conditions: vec![Condition::Named], ..method.into() };
        let manifest =
            Manifest::new(pack, probes.len(), asking, self.seed, engine.origin().clone());
        let path = self.path(&format!("runs/{name}.jsonl"));
        let begin = |replace| -> Result<_> {
            let mut file = RunFile::open(&path, replace)?;
            Ok((file.begun(manifest.clone(), probes)?, file))
        };
        // One that was made with other settings or an earlier adapter is out of date.
        let (run, file) = begin(false).or_else(|_| begin(true))?;
        file.fill(run, (probes, &pack.images), engine, |done| {
            self.observer.count(&format!("Scoring {name}"), done, probes.len())
        })
    }
}

/// A name that is safe as part of a path.
pub(crate) fn slug(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() { c } else { '-' };
    name.to_lowercase().chars().map(safe).take(60).collect()
}

/// The name of a generator's model and device.
pub(crate) fn writer_name(writer: &mut impl Generator) -> Result<String> {
    let origin = pollster::block_on(writer.fetch_origin())?;
    Ok(format!("{}, on {}", origin.model, origin.device))
}

/// A value and its interval, unrounded, for a spreadsheet.
pub(crate) fn figures(estimate: Option<Estimate>) -> [String; 3] {
    let (value, interval) =
        (estimate.map(|estimate| estimate.value), estimate.and_then(|estimate| estimate.interval));
    [value, interval.map(|bounds| bounds.0), interval.map(|bounds| bounds.1)]
        .map(|number| number.map(|number| number.to_string()).unwrap_or_default())
}
