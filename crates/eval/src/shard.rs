//! Runs in parts: which part a cluster's task takes, and how the parts join again.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use whosenorm_api::{Error, Result};

use crate::pack::Shard;
use crate::run::{Manifest, Run};

/// How many missing or unfinished shards an error names.
const NAMED: usize = 20;

fn checked(index: usize, count: usize) -> Option<Shard> {
    Some((index, NonZeroUsize::new(count)?)).filter(|_| index < count)
}

pub fn parse(text: &str) -> Option<Shard> {
    let (index, count) = text.split_once('/')?;
    checked(index.parse().ok()?, count.parse().ok()?)
}

/// The shard of a task in a Slurm job array or a Kubernetes Indexed Job.
pub fn from_environment(variable: impl Fn(&str) -> Option<String>) -> Result<Shard> {
    let number = |name: &str| {
        let not_a_number = |text| Error::input(format!("{name} is “{text}”, not a whole number."));
        variable(name).map(|text| text.parse::<usize>().map_err(|_| not_a_number(text))).transpose()
    };
    let task = number("SLURM_ARRAY_TASK_ID")?.or(number("JOB_COMPLETION_INDEX")?).ok_or_else(|| {
        Error::input(
            "neither SLURM_ARRAY_TASK_ID nor JOB_COMPLETION_INDEX is set. Outside a job array or an \
             Indexed Job, give the shard as I/N.",
        )
    })?;
    let (index, count) = match (number("WHOSENORM_SHARDS")?, number("SLURM_ARRAY_TASK_COUNT")?) {
        (Some(count), _) => (task, count),
        (None, Some(count)) => {
            let first = number("SLURM_ARRAY_TASK_MIN")?.unwrap_or(0);
            let step = number("SLURM_ARRAY_TASK_STEP")?.unwrap_or(1).max(1);
            (task.saturating_sub(first) / step, count)
        }
        (None, None) => return Err(Error::input("Set WHOSENORM_SHARDS to the number of shards.")),
    };
    checked(index, count).ok_or_else(|| {
        Error::input(format!(
            "Task {task} is not one of {count} shards. Number the tasks from 0, and set \
             WHOSENORM_SHARDS to the number of shards."
        ))
    })
}

fn shard_of(run: &Run) -> Shard {
    run.manifest.selection.shard.unwrap_or((0, NonZeroUsize::MIN))
}

/// The first thing that two shards of one run must have in common, and do not. Devices may differ.
fn difference(a: &Manifest, b: &Manifest) -> Option<String> {
    let chosen = |manifest: &Manifest| {
        let selection = &manifest.selection;
        let count = selection.shard.map_or(1, |(_, count)| count.get());
        (count, crate::pack::Selection { shard: None, seed: 0, ..selection.clone() })
    };
    Some(if a.model != b.model {
        format!("their models or files differ ({} and {})", a.model, b.model)
    } else if a.device.numerics != b.device.numerics {
        format!("their numerics differ ({} and {})", a.device.numerics, b.device.numerics)
    } else if a.pack_sha256 != b.pack_sha256 {
        format!("their packs differ ({} and {})", a.pack, b.pack)
    } else if a.asking != b.asking {
        format!("they were asked differently ({} and {})", a.asking, b.asking)
    } else if a.seed != b.seed {
        format!("their seeds differ ({} and {})", a.seed, b.seed)
    } else if a.version != b.version {
        format!("they were made by whosenorm {} and {}", a.version, b.version)
    } else if chosen(a).0 != chosen(b).0 {
        format!("they are parts of {} and of {} shards", chosen(a).0, chosen(b).0)
    } else if chosen(a).1 != chosen(b).1 {
        "they chose other probes, by language, sample, id or limit".into()
    } else {
        return None;
    })
}

/// Merges the named shards of one run, with its probes in the pack's order.
pub fn merge(runs: Vec<(String, Run)>) -> Result<Run> {
    let (first_name, first) = runs.first().ok_or_else(|| Error::input("No run was given."))?;
    let (first_name, mut manifest, count) =
        (first_name.clone(), first.manifest.clone(), shard_of(first).1.get());
    let mut shards = BTreeMap::new();
    for (name, run) in runs {
        if let Some(cause) = difference(&manifest, &run.manifest) {
            return Err(Error::input(format!(
                "{first_name} and {name} cannot be merged: {cause}."
            )));
        }
        let index = shard_of(&run).0;
        if let Some((other, _)) = shards.insert(index, (name.clone(), run)) {
            return Err(Error::input(format!(
                "{other} and {name} are both shard {index}/{count}."
            )));
        }
    }
    check_whole(&shards, count)?;

    manifest.selection.shard = None;
    let mut placed = Vec::new();
    for (index, (_, run)) in shards {
        for (round, mut observation) in run.observations.into_iter().enumerate() {
            let device = observation.device.unwrap_or_else(|| run.manifest.device.clone());
            observation.device = Some(device).filter(|device| *device != manifest.device);
            placed.push(((round, index), observation));
        }
    }
    placed.sort_by_key(|(place, _)| *place);
    manifest.planned = placed.len();
    Ok(Run { manifest, observations: placed.into_iter().map(|(_, seen)| seen).collect() })
}

fn check_whole(shards: &BTreeMap<usize, (String, Run)>, count: usize) -> Result<()> {
    let lack = |index| match shards.get(&index) {
        None => Some(format!("shard {index}/{count} is missing")),
        Some((name, Run { manifest, observations })) => (observations.len() < manifest.planned)
            .then(|| format!("{name} has {} of {} probes", observations.len(), manifest.planned)),
    };
    let mut lacks: Vec<String> = (0..count).filter_map(lack).take(NAMED + 1).collect();
    if lacks.is_empty() {
        return Ok(());
    }
    lacks.iter_mut().skip(NAMED).for_each(|last| *last = "and more".into());
    Err(Error::input(format!(
        "The run is not whole: {}. Run those shards again, and they go on where they stopped.",
        lacks.join("; ")
    )))
}
