//! Probes, and the packs that hold them.

pub mod atlas;
mod layout;
mod pictures;
mod probe;
mod selection;

use std::collections::HashSet;

pub use layout::{Assignment, Import, ImportSample, Layout, Preview, PreviewColumn, Role};
pub use pictures::Pictures;
pub use probe::is_default;
pub use probe::{MAX_OPTIONS, PROFILE_FIELDS, Paraphrase, People, Probe, Swap, TRUE_FALSE};
pub use selection::{Selection, Shard};
use serde::{Deserialize, Serialize};
use whosenorm_api::{Error, Result, digest, limits};

use crate::method::Method;

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pack {
    pub format: u32,
    pub name: String,
    pub title: String,
    pub description: String,
    pub licence: String,
    /// Who wrote and labelled the probes.
    pub provenance: String,
    /// Limits of the data, and what was repaired or left out. Reports repeat them.
    pub notes: Vec<String>,
    /// The way of asking that it was written for.
    pub method: Option<Method>,
    /// What the user said about its file's columns, so that a run can be repeated.
    #[serde(skip_serializing_if = "is_default")]
    pub layout: Layout,
    pub probes: Vec<Probe>,
    #[serde(skip_serializing_if = "is_default")]
    pub images: Pictures,
}

impl Pack {
    /// Reads this crate's own JSON, and nothing looser.
    pub fn from_json(text: &str) -> Result<Self> {
        check_format(text, "pack", FORMAT)?;
        let mut pack: Self = serde_json::from_str(text).map_err(Error::input)?;
        let probes = std::mem::take(&mut pack.probes);
        pack.with_probes(probes)
    }

    /// Checks each probe, and gives its number as an id to any that has none.
    pub fn with_probes(mut self, probes: Vec<Probe>) -> Result<Self> {
        if probes.is_empty() {
            return Err(Error::input("it holds no probes"));
        }
        limits::PROBES.check(probes.len())?;
        let mut ids = HashSet::new();
        for (number, mut probe) in (1..).zip(probes) {
            let located = |error: Error| error.within(format!("probe {number}"));
            for text in [&mut probe.question]
                .into_iter()
                .chain(&mut probe.options)
                .chain(&mut probe.answers)
            {
                *text = text.trim().to_owned();
            }
            probe.check().map_err(located)?;
            if probe.id.is_empty() {
                probe.id = (self.probes.len() + 1).to_string();
            }
            if !ids.insert(probe.id.clone()) {
                return Err(located(Error::input(format!("the id “{}” is used twice", probe.id))));
            }
            self.probes.push(probe);
        }
        Ok(Self { format: FORMAT, ..self })
    }

    pub fn has_pictures(&self) -> bool {
        self.probes.iter().any(Probe::has_picture)
    }

    /// Refuses it for `work` that would leave its pictures out.
    pub fn check_text_only(&self, work: &str) -> Result<()> {
        let cause = format!("{} has probes with pictures, and {work} takes only text.", self.name);
        if self.has_pictures() { Err(Error::input(cause)) } else { Ok(()) }
    }

    /// The same pack with only these probes, and their pictures.
    pub fn part(&self, probes: Vec<Probe>) -> Self {
        Self { images: self.images.of(&probes), probes, ..self.clone() }
    }

    /// Hashes the probes, not the file, so a spreadsheet saved another way keeps its hash.
    pub fn sha256(&self) -> String {
        digest::sha256(serde_json::to_vec(&self.probes).expect("probes are plain data"))
    }
}

/// Refuses a file from a later version before its other fields can give a misleading error.
pub fn check_format(json: &str, what: &str, newest: u32) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format: Option<u32>,
    }
    let versioned: Versioned = serde_json::from_str(json)
        .map_err(|error| Error::input(format!("this is not a whosenorm {what}: {error}")))?;
    match versioned.format {
        Some(format) if format > newest => Err(Error::input(format!(
            "this {what} has format {format}, and this whosenorm reads up to {newest}. Update whosenorm."
        ))),
        _ => Ok(()),
    }
}
