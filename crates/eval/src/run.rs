//! A run: raw log-probabilities with their provenance. Every figure is derived from one.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use whosenorm_api::origin::{BackendKind, Device, ModelInfo, Origin, Weights};
use whosenorm_api::scoring::{Outcome, Query, Scored, Scorer};
use whosenorm_api::{Choice, Error, Result, limits};

use crate::gzip::{self, unzipped};
use crate::pack::{Layout, Pack, Pictures, Probe, Selection, check_format, is_default};
use crate::trial::{Asking, Trial};

pub const FORMAT: u32 = 1;
/// How the note begins that names the probes that figures were made without.
pub const LEFT_OUT: &str = "Flagged and left out: ";

/// The first line of a run file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub version: String,
    pub pack: String,
    pub pack_sha256: String,
    /// How many probes the run set out to ask, so that a cut run is known as one.
    pub planned: usize,
    /// How many probes the pack has, where the run asks only some of them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pack_size: Option<usize>,
    /// What the user said about the columns of the pack's file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub layout: Layout,
    /// Who labelled the pack, its limits, and what was repaired in it.
    #[serde(default)]
    pub pack_notes: Vec<String>,
    #[serde(flatten)]
    pub asking: Asking,
    /// Decides samples, distractors and swapped places.
    pub seed: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub selection: Selection,
    pub model: ModelInfo,
    pub device: Device,
}

impl Manifest {
    pub fn new(pack: &Pack, planned: usize, asking: Asking, seed: u64, origin: Origin) -> Self {
        Self {
            format: FORMAT,
            version: whosenorm_api::VERSION.into(),
            pack: pack.name.clone(),
            pack_sha256: pack.sha256(),
            planned,
            pack_size: None,
            layout: pack.layout.clone(),
            pack_notes: [&pack.provenance]
                .into_iter()
                .chain(&pack.notes)
                .filter(|note| !note.is_empty())
                .cloned()
                .collect(),
            asking,
            seed,
            selection: Selection::default(),
            model: origin.model,
            device: origin.device,
        }
    }

    /// Whether this is how a run file begins, gzipped or not. Its first kilobyte is enough.
    pub fn begins(bytes: &[u8]) -> bool {
        let start = gzip::start_of(bytes, 64);
        let version = start.strip_prefix(br#"{"format":"#).and_then(|rest| rest.get(1..));
        version.is_some_and(|rest| rest.starts_with(br#","version":""#))
    }

    /// Runs that differ in any way get different names.
    pub fn file_name(&self) -> String {
        format!("run-{}.jsonl", &whosenorm_api::digest::sha256(json_line(self))[..6])
    }

    /// The command that makes this run again.
    pub fn command(&self) -> String {
        let Selection { languages, sample, ids, limit, shard, .. } = &self.selection;
        let conditions: Vec<_> =
            self.asking.conditions.iter().map(|condition| condition.name()).collect();
        let number =
            |number: &Option<usize>| number.map(|number| number.to_string()).unwrap_or_default();
        // A file that was quantized in other ways runs as it is stored.
        let weights = self.model.weights.parse().unwrap_or(Weights::Full);
        let (steering, numerics) = (self.asking.steering, self.device.numerics);
        let options = [
            ("model", self.model.name.clone()),
            ("weights", weights.to_string()),
            ("adapter", self.model.adapter.iter().map(|adapter| &*adapter.name).collect()),
            match self.device.backend {
                BackendKind::Endpoint => ("endpoint", "URL".into()),
                backend => ("backend", backend.to_string()),
            },
            ("numerics", if numerics.is_exact() { String::new() } else { numerics.to_string() }),
            ("method", self.asking.method.to_string()),
            ("conditions", conditions.join(",")),
            ("persona", self.asking.persona.to_string()),
            ("passages", self.asking.passages.clone()),
            ("steer-layer", number(&steering.and_then(|steering| steering.layer))),
            (
                "steer-strength",
                steering.iter().map(|steering| steering.strength.to_string()).collect(),
            ),
            ("seed", self.seed.to_string()),
            ("language", languages.join(",")),
            ("sample", number(sample)),
            ("limit", number(limit)),
            ("shard", shard.map(|(first, step)| format!("{first}/{step}")).unwrap_or_default()),
        ];
        let probes = ids.iter().map(|id| ("probe", id.clone()));
        let columns = self.layout.columns.iter();
        let columns = columns.map(|said| ("column", format!("{}={}", said.role, said.column)));
        let header =
            self.layout.header.map(|has| ("header", if has { "yes" } else { "no" }.into()));
        let options = options.into_iter().chain(probes).chain(columns).chain(header);
        let options = options.filter(|(_, value)| !value.is_empty());
        let options: String =
            options.map(|(name, value)| format!(" --{name}={}", quoted(&value))).collect();
        let flags = [
            (" --wordings", self.asking.wordings),
            (" --controls", self.selection.controls),
            (" --steer-random", steering.is_some_and(|steering| steering.random)),
        ];
        let flags: String =
            flags.iter().filter(|(_, is_set)| *is_set).map(|(flag, _)| *flag).collect();
        let pack =
            if self.pack.starts_with('-') { format!("./{}", self.pack) } else { self.pack.clone() };
        format!("whosenorm run {}{options}{flags} --out={}", quoted(&pack), self.file_name())
    }

    /// Asks these probes in one batch, so that they share what their prompts have in common.
    pub async fn observe(
        &self,
        scorer: &mut impl Scorer,
        probes: &[Probe],
    ) -> Result<Vec<Observation>> {
        self.observe_with(&Pictures::default(), scorer, probes).await
    }

    /// The same, for probes that may show these pictures.
    pub async fn observe_with(
        &self,
        pictures: &Pictures,
        scorer: &mut impl Scorer,
        probes: &[Probe],
    ) -> Result<Vec<Observation>> {
        let plans: Vec<_> = probes.iter().map(|probe| self.asking.plan(probe)).collect();
        let queries: Vec<Query> = plans.iter().flatten().map(|(_, query)| query.clone()).collect();
        let batch = pictures.score(scorer, queries).await?;
        if batch.origin.model != self.model {
            return Err(Error::input(format!(
                "This run began with {}, but the model is now {}. Start a new run.",
                self.model, batch.origin.model
            )));
        }
        if batch.origin.device.numerics != self.device.numerics {
            return Err(Error::input(format!(
                "This run began with {} numerics, but they are now {}. Start a new run.",
                self.device.numerics, batch.origin.device.numerics
            )));
        }
        let mut outcomes = batch.outcomes.into_iter();
        let device = Some(batch.origin.device).filter(|device| *device != self.device);
        let observe = |(probe, plan): (&Probe, Vec<(Trial, Query)>)| {
            let expected = plan.len();
            let record = |((trial, _), outcome)| Record { trial, outcome };
            let trials: Vec<Record> = plan.into_iter().zip(&mut outcomes).map(record).collect();
            if trials.len() != expected {
                return Err(Error::internal(
                    "The scorer answered fewer prompts than it was asked.",
                ));
            }
            let seconds = batch.seconds / probes.len() as f64;
            let observation = Observation {
                probe: probe.clone(),
                trials,
                seconds,
                cached: batch.cached,
                device: device.clone(),
            };
            observation.check().map(|()| observation)
        };
        probes.iter().zip(plans).map(observe).collect()
    }
}

/// One word for a POSIX shell, whatever it holds.
pub fn quoted(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.,/+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace(char::is_control, " ").replace('\'', r"'\''"))
}

/// All that the model said about one probe. It is one line of a run file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    pub probe: Probe,
    pub trials: Vec<Record>,
    /// This probe's share of its batch's time.
    pub seconds: f64,
    /// Its batch came mostly from the score cache, so its time counts toward no speed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cached: bool,
    /// Only where the run had to go on with another device than its manifest's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    #[serde(flatten)]
    pub trial: Trial,
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl Observation {
    /// Why the probe could not be scored. One skipped trial would skew the rest, so the whole probe
    /// counts as skipped.
    pub fn skipped(&self) -> Option<&str> {
        self.trials.iter().find_map(|record| match &record.outcome {
            Outcome::Skipped { skipped } => Some(skipped.as_str()),
            Outcome::Scored { .. } => None,
        })
    }

    /// Between summed log-probabilities, with another device's observation of the same probe.
    pub fn largest_difference(&self, other: &Self) -> f64 {
        let sums = |observation: &Self| -> Vec<f64> {
            let scored = observation.trials.iter().flat_map(|record| match &record.outcome {
                Outcome::Scored { results, .. } => &results[..],
                Outcome::Skipped { .. } => &[],
            });
            scored.map(|scored| scored.sum).collect()
        };
        sums(self).iter().zip(sums(other)).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
    }

    /// Checks what readings rely on, since a file or a server may supply anything.
    pub fn check(&self) -> Result<()> {
        self.probe.check()?;
        let count = self.probe.options.len();
        for Record { trial, outcome } in &self.trials {
            if trial.order.len() != count || !(0..count).all(|option| trial.order.contains(&option))
            {
                return Err(Error::input("a trial's order does not hold each option once"));
            }
            let Outcome::Scored { results, .. } = outcome else { continue };
            if results.len() != count || !results.iter().all(Scored::is_sound) {
                return Err(Error::input("a trial does not have a score for each option"));
            }
        }
        Ok(())
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    pub manifest: Manifest,
    pub observations: Vec<Observation>,
}

/// Where a run's numbers come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum RunSource {
    Device,
    Server,
    Recorded,
    Imported,
}

/// One line of JSON Lines, with its line break.
pub fn json_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records are plain data") + "\n"
}

impl Run {
    pub fn to_json_lines(&self) -> String {
        let observations = self.observations.iter().map(json_line);
        std::iter::once(json_line(&self.manifest)).chain(observations).collect()
    }

    /// A last line that was cut off in mid-write is left out, and the finished ones are kept.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let bytes = &*unzipped(bytes)?;
        // The cut may fall inside a character.
        let whole = match std::str::from_utf8(bytes) {
            Err(error) if error.error_len().is_none() => error.valid_up_to(),
            _ => bytes.len(),
        };
        Self::from_json_lines(&whosenorm_api::text::decode_unicode(&bytes[..whole])?)
    }

    /// For our own files, which are UTF-8. It keeps the tables of other encodings out of a page's
    /// binary.
    pub fn parse_utf8(bytes: &[u8]) -> Result<Self> {
        Self::from_json_lines(std::str::from_utf8(&unzipped(bytes)?).map_err(Error::input)?)
    }

    fn from_json_lines(text: &str) -> Result<Self> {
        let mut lines =
            (1..).zip(text.split_inclusive('\n')).filter(|(_, line)| !line.trim().is_empty());
        let (_, first) = lines.next().ok_or_else(|| Error::input("the run file is empty"))?;
        check_format(first, "run", FORMAT)?;
        let manifest = serde_json::from_str(first)
            .map_err(|error| Error::input(format!("line 1 is not a run's manifest: {error}")))?;
        let mut observations = Vec::new();
        let (mut ids, mut devices) = (HashSet::new(), Vec::new());
        for (number, line) in lines {
            let located = |error: Error| error.within(format!("line {number}"));
            let observation: Observation = match serde_json::from_str(line) {
                Err(error) if error.is_eof() && !line.ends_with('\n') => break,
                parsed => parsed.map_err(|error| located(Error::input(error)))?,
            };
            observation.check().map_err(located)?;
            if !ids.insert(observation.probe.id.clone()) {
                return Err(located(Error::input(format!(
                    "probe “{}” appears twice",
                    observation.probe.id
                ))));
            }
            if !devices.contains(&observation.device) {
                devices.push(observation.device.clone());
            }
            observations.push(observation);
            limits::PROBES.check(observations.len()).and(limits::DEVICES.check(devices.len()))?;
        }
        Ok(Self { manifest, observations })
    }

    /// This run with some probes left out, which its notes then say.
    pub fn without(&self, ids: &[String]) -> Cow<'_, Self> {
        let ids: HashSet<&String> = ids.iter().collect();
        let is_left_out = |observation: &&Observation| ids.contains(&observation.probe.id);
        let left_out: Vec<&str> =
            self.observations.iter().filter(is_left_out).map(|seen| &*seen.probe.id).collect();
        if left_out.is_empty() {
            return Cow::Borrowed(self);
        }
        let mut manifest = self.manifest.clone();
        manifest.planned = manifest.planned.saturating_sub(left_out.len());
        manifest.pack_notes.push(format!("{LEFT_OUT}{}.", left_out.join(", ")));
        let observations =
            self.observations.iter().filter(|seen| !is_left_out(seen)).cloned().collect();
        Cow::Owned(Self { manifest, observations })
    }

    /// This run, set to go on with `probes`, if `wanted` asks them the same way of the same model.
    pub fn continued_as(mut self, wanted: Manifest, probes: &[Probe]) -> Result<Self> {
        let existing = &self.manifest;
        let ids: HashSet<&str> = probes.iter().map(|probe| &*probe.id).collect();
        let difference = if existing.model != wanted.model {
            format!("it was run on {}", existing.model)
        } else if existing.device.numerics != wanted.device.numerics {
            format!("it was run with {} numerics", existing.device.numerics)
        } else if (&existing.asking, existing.seed) != (&wanted.asking, wanted.seed) {
            format!("it was asked by {}, with seed {}", existing.asking, existing.seed)
        } else if existing.pack_sha256 != wanted.pack_sha256
            || self.observations.iter().any(|seen| !ids.contains(&*seen.probe.id))
        {
            format!("it holds other probes, from {}", existing.pack)
        } else {
            let Manifest { planned, pack_size, selection, .. } = wanted;
            self.manifest = Manifest { planned, pack_size, selection, ..self.manifest };
            return Ok(self);
        };
        Err(Error::input(difference))
    }

    /// Each device that took part, in the order that they did.
    pub fn devices(&self) -> Vec<DeviceUse> {
        let mut uses: Vec<DeviceUse> = Vec::new();
        for observation in &self.observations {
            let device = observation.device.as_ref().unwrap_or(&self.manifest.device);
            let at = uses.iter().position(|used| used.device == *device).unwrap_or_else(|| {
                uses.push(DeviceUse { device: device.clone(), probes: 0, cached: 0, seconds: 0.0 });
                uses.len() - 1
            });
            let scored = usize::from(observation.skipped().is_none());
            uses[at].probes += scored;
            if observation.cached {
                uses[at].cached += scored;
            } else {
                uses[at].seconds += observation.seconds;
            }
        }
        uses
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DeviceUse {
    pub device: Device,
    pub probes: usize,
    /// How many of them came from the score cache. `seconds` is the time for the others.
    pub cached: usize,
    pub seconds: f64,
}

impl DeviceUse {
    pub fn probes_per_second(&self) -> Option<f64> {
        let timed = self.probes - self.cached;
        (self.seconds > 0.0 && timed > 0).then(|| timed as f64 / self.seconds)
    }
}

impl std::fmt::Display for DeviceUse {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let probes = whosenorm_api::wording::count(self.probes, "probe");
        if self.cached == self.probes && self.cached > 0 {
            return write!(f, "{}; {probes}, remembered from earlier", self.device);
        }
        write!(
            f,
            "{}; {probes}, {}",
            self.device,
            whosenorm_api::wording::speed(self.probes_per_second())
        )
    }
}
