//! Holds the lab's packs, jobs and runs, and keeps them in storage between visits.

use std::collections::{HashMap, HashSet};
use whosenorm_api::Choice;

use serde::{Deserialize, Serialize};
use whosenorm_api::origin::Origin;
use whosenorm_api::picture::Picture;
use whosenorm_api::text::decode_unicode;
use whosenorm_api::{Error, Result};
use whosenorm_eval::language::needs_controls;
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::{Pack, Pictures, Probe, Selection, check_format};
use whosenorm_eval::run::{Manifest, Observation, Run, RunSource, json_line};
use whosenorm_eval::trial::{Asking, Condition, joined};
use whosenorm_packs::built_in::controls;
use whosenorm_report::document;
use whosenorm_report::report::{Report, figure_table, option_table};

use crate::job::{
    ComparisonTarget, Export, Job, Listed, PackChoice, PackInfo, Restored, RunId, ScoringOptions,
    Setup,
};
use crate::storage::Storage;

const PLAN_FORMAT: u32 = 1;
const OPENED: &str = "opened.pack.json";
const UNDER_REVIEW: &str = "under-review.pack.json";
const PLAN_ENDING: &str = ".plan.json";
/// A longer drop-down is slow to open, and no help to anyone.
const LISTED_PROBES: usize = 500;

/// All that a job needs to go on after a reload.
#[derive(Serialize, Deserialize)]
struct Plan {
    format: u32,
    /// With only the selected probes.
    pack: Pack,
    pack_sha256: String,
    #[serde(default)]
    pack_size: Option<usize>,
    selection: Selection,
    asking: Asking,
    setup: Setup,
}

#[derive(Default)]
pub struct LabService<S> {
    pub storage: S,
    opened: Option<Pack>,
    /// The last one that was looked at.
    built_in: Option<Pack>,
    plans: HashMap<String, Plan>,
    runs: HashMap<RunId, Run>,
    recordings: Option<Vec<(String, Manifest)>>,
    /// The files of the run that was deleted last.
    deleted: Vec<(String, Vec<u8>)>,
}

fn file_of(run: &RunId) -> String {
    format!("{}.{}.jsonl", run.name, run.source)
}

fn run_in(file: &str) -> Option<RunId> {
    let (name, source) = file.strip_suffix(".jsonl")?.rsplit_once('.')?;
    Some(RunId::new(name, source.parse().ok()?))
}

fn gone() -> Error {
    Error::input("That run is no longer in this browser.")
}

fn parse_pack(bytes: &[u8]) -> Result<Pack> {
    Pack::from_json(&decode_unicode(bytes)?)
}

impl<S: Storage> LabService<S> {
    /// Gives the pack's name. An unreadable file in its place is set aside first, never replaced.
    pub async fn open(&mut self, pack: Pack) -> String {
        let is_free = match self.storage.read(OPENED).await {
            Ok(Some(old)) if parse_pack(&old).is_err() => {
                self.storage
                    .write(
                        &format!(
                            "{OPENED}.unreadable-{}",
                            &whosenorm_api::digest::sha256(&old)[..8]
                        ),
                        &old,
                    )
                    .await
            }
            read => read.is_ok(),
        };
        if is_free {
            self.storage.write(OPENED, json_line(&pack).as_bytes()).await;
        }
        self.opened.insert(pack).name.clone()
    }

    pub async fn import(&mut self, id: RunId, bytes: &[u8]) -> Result<()> {
        let run = Run::parse(bytes)?;
        self.storage.write(&file_of(&id), run.to_json_lines().as_bytes()).await;
        self.runs.insert(id, run);
        Ok(())
    }

    pub(crate) async fn restore(&mut self) -> Restored {
        let mut restored = Restored::default();
        match self
            .storage
            .read(OPENED)
            .await
            .and_then(|bytes| bytes.as_deref().map(parse_pack).transpose())
        {
            Ok(pack) => self.opened = pack,
            Err(error) => restored.unreadable.push(error.within(OPENED).message),
        }
        restored.opened = self.opened.as_ref().map(|pack| pack.name.clone());
        let names = self.storage.names().await;
        let has_begun =
            |name: &&str| names.contains(&file_of(&RunId::new(name, RunSource::Device)));
        if let Some(name) =
            names.iter().filter_map(|file| file.strip_suffix(PLAN_ENDING)).filter(has_begun).max()
        {
            match self.resume_job(name).await {
                Ok(job) => restored.job = Some(job),
                Err(error) => restored.unreadable.push(error.message),
            }
        }
        restored
    }

    async fn read_plan(&self, name: &str) -> Result<Plan> {
        let file = format!("{name}{PLAN_ENDING}");
        let parse = |bytes: Vec<u8>| {
            let json = decode_unicode(&bytes)?;
            check_format(&json, "plan", PLAN_FORMAT)?;
            let plan: Plan = serde_json::from_str(&json).map_err(Error::input)?;
            plan.pack.probes.iter().try_for_each(Probe::check).map(|()| plan)
        };
        parse(self.storage.read(&file).await?.ok_or_else(gone)?)
            .map_err(|error| error.within(&file))
    }

    pub(crate) async fn resume_job(&mut self, name: &str) -> Result<Job> {
        let plan = match self.plans.remove(name) {
            // Without storage, a plan is nowhere else.
            Some(plan) => self.read_plan(name).await.unwrap_or(plan),
            None => self.read_plan(name).await?,
        };
        self.fetch_all(
            &[RunSource::Device, RunSource::Server].map(|source| RunId::new(name, source)),
        )
        .await?;
        Ok(self.hold(name.into(), plan))
    }

    fn hold(&mut self, name: String, plan: Plan) -> Job {
        let done = |source| {
            self.runs.get(&RunId::new(&name, source)).map_or(0, |run| run.observations.len())
        };
        let done = [RunSource::Device, RunSource::Server].map(done);
        let job = Job {
            name: name.clone(),
            setup: plan.setup.clone(),
            pack: plan.pack.name.clone(),
            selection: plan.selection.clone(),
            asking: plan.asking.clone(),
            planned: plan.pack.probes.len(),
            done,
        };
        // Only this job's plan stays in memory, with that of the job that follows it.
        self.plans.retain(|other, _| {
            plan.setup.before_and_after.iter().flatten().any(|name| name == other)
        });
        self.plans.insert(name, plan);
        job
    }

    pub(crate) fn with_pack<T>(
        &mut self,
        choice: &PackChoice,
        work: impl FnOnce(&Pack) -> Result<T>,
    ) -> Result<T> {
        match choice {
            PackChoice::Opened => {
                work(self.opened.as_ref().ok_or_else(|| Error::input("No pack is open."))?)
            }
            PackChoice::BuiltIn(name) => {
                self.built_in = self
                    .built_in
                    .take()
                    .filter(|pack| pack.name == *name)
                    .or_else(|| whosenorm_packs::built_in(name));
                work(
                    self.built_in
                        .as_ref()
                        .ok_or_else(|| Error::input(format!("“{name}” is not a built-in pack.")))?,
                )
            }
        }
    }

    pub(crate) fn describe(
        &mut self,
        choice: &PackChoice,
        selection: &Selection,
    ) -> Result<PackInfo> {
        self.with_pack(choice, |pack| {
            let probes = pack.select(selection)?;
            let listed = probes.iter().take(LISTED_PROBES);
            let words = |probe: &Probe| joined([&*probe.image, &Condition::Named.wording(probe)]);
            Ok(PackInfo {
                description: format!("{} {}", pack.description, pack.provenance).trim().into(),
                notes: pack.notes.clone(),
                languages: pack.languages(),
                method: Method::suited_to(pack),
                has_wordings: pack.probes.iter().any(|probe| !probe.paraphrases.is_empty()),
                has_pictures: pack.has_pictures(),
                lacks_controls: pack.languages().iter().any(|language| needs_controls(language))
                    && controls::added_to(pack)
                        .is_ok_and(|more| more.probes.len() > pack.probes.len()),
                size: pack.probes.len(),
                selected: probes.len(),
                listed: listed.map(|probe| (probe.id.clone(), words(probe))).collect(),
            })
        })
    }

    pub(crate) async fn plan_job(
        &mut self,
        name: String,
        choice: &PackChoice,
        selection: Selection,
        asking: Asking,
        setup: Setup,
    ) -> Result<Job> {
        let plan = self.with_pack(choice, |pack| {
            let with_controls = selection.controls.then(|| controls::added_to(pack)).transpose()?;
            let pack = with_controls.as_ref().unwrap_or(pack);
            let probes = pack.select(&selection)?;
            asking.check(&probes)?;
            let pack_size = selection.narrows().then_some(pack.probes.len());
            let (pack_sha256, pack) = (pack.sha256(), pack.part(probes));
            Ok(Plan { format: PLAN_FORMAT, pack, pack_sha256, pack_size, selection, asking, setup })
        })?;
        self.storage.write(&format!("{name}{PLAN_ENDING}"), json_line(&plan).as_bytes()).await;
        self.runs.retain(|run, _| run.name != name);
        Ok(self.hold(name, plan))
    }

    pub(crate) async fn export(
        &mut self,
        id: &RunId,
        scoring: &ScoringOptions,
        format: Export,
    ) -> Result<String> {
        let text = export(id, self.fetch(id).await?.ok_or_else(gone)?, scoring, format);
        self.storage.offer(&text)
    }

    pub(crate) async fn start(&mut self, id: RunId, origin: Origin) -> Result<&Manifest> {
        if self.fetch(&id).await?.is_none() {
            let Plan { pack, pack_sha256, pack_size, selection, asking, .. } =
                self.plans.get(&id.name).ok_or_else(gone)?;
            let manifest = Manifest {
                pack_sha256: pack_sha256.clone(),
                pack_size: *pack_size,
                selection: selection.clone(),
                ..Manifest::new(pack, pack.probes.len(), asking.clone(), selection.seed, origin)
            };
            self.storage.write(&file_of(&id), json_line(&manifest).as_bytes()).await;
            self.runs.insert(id.clone(), Run { manifest, observations: Vec::new() });
        }
        Ok(&self.runs[&id].manifest)
    }

    pub(crate) fn next(&self, id: &RunId, count: usize) -> Result<(Vec<Probe>, Pictures)> {
        let (plan, run) = self.plans.get(&id.name).zip(self.runs.get(id)).ok_or_else(gone)?;
        let done: HashSet<&String> = run.observations.iter().map(|seen| &seen.probe.id).collect();
        let left = plan.pack.probes.iter().filter(|probe| !done.contains(&probe.id));
        let probes: Vec<Probe> = left.take(count).cloned().collect();
        let pictures = plan.pack.images.of(&probes);
        Ok((probes, pictures))
    }

    /// A run has only the hash, so the picture is known only while its pack is at hand.
    pub(crate) fn picture(&self, sha256: &str) -> Option<Picture> {
        let mut packs = self.opened.iter().chain(self.plans.values().map(|plan| &plan.pack));
        packs.find_map(|pack| pack.images.get(sha256)).cloned()
    }

    pub(crate) async fn add(
        &mut self,
        id: &RunId,
        observations: Vec<Observation>,
    ) -> Result<usize> {
        let run = self.runs.get_mut(id).ok_or_else(gone)?;
        self.storage
            .append(&file_of(id), &observations.iter().map(json_line).collect::<String>())
            .await;
        run.observations.extend(observations);
        Ok(run.observations.len())
    }

    pub(crate) async fn list(&mut self) -> Vec<Listed> {
        let stored = self.storage.names().await;
        let held = self.runs.keys().filter(|id| id.source != RunSource::Recorded).cloned();
        let mut ids: Vec<RunId> =
            stored.iter().filter_map(|file| run_in(file)).chain(held).collect();
        ids.sort_by(|a, b| b.name.cmp(&a.name).then(a.source.name().cmp(b.source.name())));
        ids.dedup();
        let mut listed = Vec::new();
        for id in ids {
            let manifest = match self.runs.get(&id) {
                Some(run) => Ok(run.manifest.clone()),
                None => self
                    .storage
                    .first_line(&file_of(&id))
                    .await
                    .and_then(|line| Run::parse(line.as_bytes()))
                    .map(|run| run.manifest),
            };
            listed.push(Listed { id, manifest: manifest.map_err(|error| error.message) });
        }
        if self.recordings.is_none() {
            let index = self.storage.recorded("index.json").await.unwrap_or_default();
            self.recordings = Some(serde_json::from_slice(&index).unwrap_or_default());
        }
        let recorded = self.recordings.iter().flatten().map(|(name, manifest)| Listed {
            id: RunId::new(name, RunSource::Recorded),
            manifest: Ok(manifest.clone()),
        });
        listed.into_iter().chain(recorded).collect()
    }

    /// A job ends with its device run. Without its server run, it can go on alone.
    pub(crate) async fn delete(&mut self, id: &RunId) -> Result<()> {
        let plan_file = format!("{}{PLAN_ENDING}", id.name);
        self.deleted.clear();
        for file in [file_of(id), plan_file.clone()] {
            self.deleted.extend(self.storage.read(&file).await?.map(|bytes| (file, bytes)));
        }
        self.storage.remove(&file_of(id)).await?;
        self.runs.remove(id);
        if id.source != RunSource::Server {
            self.plans.remove(&id.name);
            return self.storage.remove(&plan_file).await;
        }
        if let Ok(mut plan) = self.read_plan(&id.name).await {
            plan.setup.comparison_target = ComparisonTarget::Nothing;
            self.storage.write(&plan_file, json_line(&plan).as_bytes()).await;
        }
        Ok(())
    }

    pub(crate) async fn undo_delete(&mut self) {
        for (file, bytes) in std::mem::take(&mut self.deleted) {
            self.storage.write(&file, &bytes).await;
        }
    }

    pub(crate) async fn keep_under_review(&self, pack: &Pack) {
        self.storage.write(UNDER_REVIEW, json_line(pack).as_bytes()).await;
    }

    pub(crate) async fn under_review(&self) -> Result<Option<Pack>> {
        self.storage.read(UNDER_REVIEW).await?.as_deref().map(parse_pack).transpose()
    }

    /// `None` for a run that has not begun.
    pub(crate) async fn fetch(&mut self, id: &RunId) -> Result<Option<&Run>> {
        if !self.runs.contains_key(id) {
            let bytes = match id.source {
                RunSource::Recorded => {
                    Some(self.storage.recorded(&format!("{}.jsonl.gz", id.name)).await?)
                }
                _ => self.storage.read(&file_of(id)).await?,
            };
            if let Some(bytes) = bytes {
                self.runs.insert(
                    id.clone(),
                    Run::parse(&bytes).map_err(|error| error.within(file_of(id)))?,
                );
            }
        }
        Ok(self.runs.get(id))
    }

    pub(crate) async fn fetch_all(&mut self, ids: &[RunId]) -> Result<Vec<Option<&Run>>> {
        for id in ids {
            self.fetch(id).await?;
        }
        Ok(ids.iter().map(|id| self.runs.get(id)).collect())
    }
}

/// The run file is always whole. What is derived from it leaves the flagged probes out.
fn export(id: &RunId, run: &Run, scoring: &ScoringOptions, format: Export) -> String {
    let names = [file_of(id)];
    let (kept, view) = (run.without(&scoring.left_out(run)), scoring.rule_for(run).into());
    match format {
        Export::Run => run.to_json_lines(),
        Export::Figures => {
            document::csv_for_excel(&figure_table(&[Report::of(&kept, view)], &names))
        }
        Export::Probes => {
            let report = Report::brief(&kept, view);
            document::csv_for_excel(&option_table(std::slice::from_ref(&kept), &[report], &names))
        }
        Export::Report => {
            let report = Report::of(&kept, view);
            let sections: Vec<_> =
                report.sections().into_iter().chain([report.probe_section()]).collect();
            document::html("whosenorm report", &sections)
        }
    }
}
