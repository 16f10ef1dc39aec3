//! Tunes an adapter into a folder, with a record of its plan and checkpoints to go on from.

mod loss_files;

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use pollster::block_on;
use serde::{Deserialize, Serialize};
use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::origin::{BackendChoice, Device};
use whosenorm_api::progress::Observer;
use whosenorm_api::scoring::Query;
use whosenorm_api::wording::count;
use whosenorm_api::{Error, Remedy, Result};
use whosenorm_disk::{claim_folder, failed, write_file};
use whosenorm_engine::Processor;
use whosenorm_eval::run::json_line;
use whosenorm_model::Checkpoint;
use whosenorm_tune::{Plan, Prepared, Settings, Tuner};

const RECORD: &str = "training.json";
const CHECKPOINT: &str = "checkpoint.safetensors";
const FORMAT: u32 = 1;
const BETWEEN_CHECKPOINTS: Duration = Duration::from_secs(30);

/// The folder's `training.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    #[serde(flatten)]
    pub plan: Plan,
    pub device: Device,
    /// Empty until the training has finished.
    pub losses: Vec<f32>,
    pub finished: bool,
}

impl std::fmt::Display for Record {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} on {}",
            count(self.plan.steps, "step"),
            count(self.plan.examples, "example")
        )?;
        let mut tenths = self.losses.chunks(self.losses.len().div_ceil(10).max(1));
        let mean = |losses: &[f32]| losses.iter().sum::<f32>() / losses.len() as f32;
        match tenths.next().zip(tenths.last()) {
            Some((first, last)) => {
                write!(f, ", loss {:.2} at first and {:.2} at last", mean(first), mean(last))
            }
            None => Ok(()),
        }
    }
}

pub struct Training<'a> {
    pub checkpoint: &'a Checkpoint,
    pub settings: &'a Settings,
    pub backend: BackendChoice,
    pub out: &'a Path,
    /// Whether another adapter in `out` may be written over. This plan's own is always continued.
    pub replace: bool,
    pub observer: &'a dyn Observer,
}

impl Training<'_> {
    pub fn run(&self, examples: &[Query]) -> Result<Record> {
        let (checkpoint, observer) = (self.checkpoint, self.observer);
        let model = (checkpoint, &checkpoint.load_tokenizer()?);
        let prepared = Prepared::new(model, self.settings, examples, observer)?;
        let processor = block_on(Processor::choose(self.backend, checkpoint))?;
        let _claim = claim_folder(self.out)?;
        let mut record = self.begin(prepared.plan.clone(), processor.device())?;
        if record.finished {
            return Ok(record);
        }
        let mut tuner = block_on(Tuner::load(&processor, checkpoint, prepared, observer))?;
        let (path, steps) = (self.out.join(CHECKPOINT), record.plan.steps);
        if path.exists() {
            if !tuner.restore(&fs::read(&path).map_err(failed(&path))?) {
                let cause = "is damaged. Delete it to train from the start.";
                return Err(Error::storage(format!("{} {cause}", path.display())));
            }
            observer.notice(&format!("Going on from step {} of {steps}.", tuner.losses().len()));
        }
        let caption = format!("{}, on {}", record.plan.model, record.device);
        let publish = |tuner: &Tuner| {
            for (name, contents) in ADAPTER_FILES.iter().zip(tuner.adapter_files()?) {
                write_file(&self.out.join(name), contents)?;
            }
            loss_files::write_losses(self.out, tuner.losses(), &caption)
        };
        let mut saved: Option<Instant> = None;
        while !tuner.is_done() {
            observer.count("Training", tuner.losses().len(), steps);
            block_on(tuner.step())?;
            // The first checkpoint is saved at once, so that an unwritable folder fails early.
            if saved.is_none_or(|time| time.elapsed() > BETWEEN_CHECKPOINTS) {
                write_file(&path, tuner.checkpoint()?).and_then(|()| publish(&tuner))?;
                saved = Some(Instant::now());
            }
        }
        observer.count("Training", steps, steps);
        publish(&tuner)?;
        (record.losses, record.finished) = (tuner.losses().into(), true);
        write_file(&self.out.join(RECORD), json_line(&record))?;
        self.remove(CHECKPOINT).map(|()| record)
    }

    /// The folder's record if it has this plan, else a new one.
    fn begin(&self, plan: Plan, device: Device) -> Result<Record> {
        let path = self.out.join(RECORD);
        let earlier =
            fs::read(&path).ok().and_then(|json| serde_json::from_slice::<Record>(&json).ok());
        let exists = |name: &&str| self.out.join(name).exists();
        match earlier.filter(|earlier| earlier.plan == plan) {
            Some(same) => {
                return Ok(Record {
                    finished: same.finished && ADAPTER_FILES.iter().all(exists),
                    device: if same.finished { same.device.clone() } else { device },
                    ..same
                });
            }
            None if self.replace || !ADAPTER_FILES.iter().chain(&[CHECKPOINT]).any(exists) => {}
            None => {
                return Err(Error::input(format!(
                    "{} holds an adapter from other data or settings.",
                    self.out.display()
                ))
                .with(Remedy::ReplaceOutput));
            }
        }
        self.remove(CHECKPOINT)?;
        let record = Record { format: FORMAT, plan, device, losses: Vec::new(), finished: false };
        write_file(&path, json_line(&record)).map(|()| record)
    }

    fn remove(&self, name: &str) -> Result<()> {
        let path = self.out.join(name);
        if path.exists() { fs::remove_file(&path).map_err(failed(&path)) } else { Ok(()) }
    }
}
