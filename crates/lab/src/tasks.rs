//! What the page asks of the [`LabService`], each with its reply.

use serde::{Deserialize, Serialize};
use whosenorm_api::Result;
use whosenorm_api::origin::Origin;
use whosenorm_api::picture::Picture;
use whosenorm_eval::method::Method;
use whosenorm_eval::metrics::Item;
use whosenorm_eval::pack::{Pack, Pictures, Probe, Selection};
use whosenorm_eval::run::{Manifest, Observation};
use whosenorm_eval::trial::{Asking, Condition};
use whosenorm_report::compare::Grouping;
use whosenorm_report::filter::Filter;
use whosenorm_report::plot::Plot;
use whosenorm_rooms::lesson::Lesson;
use whosenorm_rpc::Request;

use crate::findings::{Cards, Compared, Summary};
use crate::job::{
    Export, Job, Listed, PackChoice, PackInfo, Restored, RunId, ScoringOptions, Setup,
};
use crate::ranking::Ranking;
use crate::service::LabService;
use crate::storage::Storage;
use crate::views::{Look, View};

pub trait Task: Request {
    fn answer(
        self,
        lab: &mut LabService<impl Storage>,
    ) -> impl Future<Output = Result<Self::Reply>>;
}

whosenorm_rpc::replies! {
    Restore => Restored,
    ResumeJob => Job,
    DescribePack => PackInfo,
    PlanJob => Job,
    StartRun => Manifest,
    NextProbes => (Vec<Probe>, Pictures),
    GetPicture => Option<Picture>,
    AddObservations => usize,
    ListRuns => Vec<Listed>,
    DeleteRun => (),
    UndoDelete => (),
    KeepPack => String,
    KeepUnderReview => (),
    GetUnderReview => Option<Pack>,
    RankRuns => Option<Ranking>,
    Summarize => Option<Summary>,
    PlotRun => Option<Plot>,
    ListCards => Option<Cards>,
    GetObservation => Option<Observation>,
    CompareRuns => Option<Compared>,
    GetLesson => Lesson,
    WriteLesson => String,
    ExportRun => String,
}

/// Reads back what an earlier visit left.
#[derive(Serialize, Deserialize)]
pub struct Restore;

impl Task for Restore {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Restored> {
        Ok(lab.restore().await)
    }
}

/// Takes up the job of this name, so that an earlier run can be continued.
#[derive(Serialize, Deserialize)]
pub struct ResumeJob(pub String);

impl Task for ResumeJob {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Job> {
        lab.resume_job(&self.0).await
    }
}

#[derive(Serialize, Deserialize)]
pub struct DescribePack {
    pub pack: PackChoice,
    pub selection: Selection,
}

impl Task for DescribePack {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<PackInfo> {
        lab.describe(&self.pack, &self.selection)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PlanJob {
    pub name: String,
    pub pack: PackChoice,
    pub selection: Selection,
    pub asking: Asking,
    pub setup: Setup,
}

impl Task for PlanJob {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Job> {
        lab.plan_job(self.name, &self.pack, self.selection, self.asking, self.setup).await
    }
}

/// Gives the run's manifest, which is made if the run is new.
#[derive(Serialize, Deserialize)]
pub struct StartRun {
    pub run: RunId,
    pub origin: Origin,
}

impl Task for StartRun {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Manifest> {
        lab.start(self.run, self.origin).await.cloned()
    }
}

/// Up to `count` probes that the run still lacks.
#[derive(Serialize, Deserialize)]
pub struct NextProbes {
    pub run: RunId,
    pub count: usize,
}

impl Task for NextProbes {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<(Vec<Probe>, Pictures)> {
        lab.next(&self.run, self.count)
    }
}

/// By its hash.
#[derive(Serialize, Deserialize)]
pub struct GetPicture(pub String);

impl Task for GetPicture {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Option<Picture>> {
        Ok(lab.picture(&self.0))
    }
}

/// Gives how many probes the run then has.
#[derive(Serialize, Deserialize)]
pub struct AddObservations {
    pub run: RunId,
    pub observations: Vec<Observation>,
}

impl Task for AddObservations {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<usize> {
        lab.add(&self.run, self.observations).await
    }
}

/// The newest first, then the recorded ones.
#[derive(Serialize, Deserialize)]
pub struct ListRuns;

impl Task for ListRuns {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Vec<Listed>> {
        Ok(lab.list().await)
    }
}

#[derive(Serialize, Deserialize)]
pub struct DeleteRun(pub RunId);

impl Task for DeleteRun {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<()> {
        lab.delete(&self.0).await
    }
}

#[derive(Serialize, Deserialize)]
pub struct UndoDelete;

impl Task for UndoDelete {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<()> {
        lab.undo_delete().await;
        Ok(())
    }
}

/// Makes it the opened pack, and gives its name.
#[derive(Serialize, Deserialize)]
pub struct KeepPack(pub Pack);

impl Task for KeepPack {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<String> {
        Ok(lab.open(self.0).await)
    }
}

/// For a pack that is too large for the page's own storage.
#[derive(Serialize, Deserialize)]
pub struct KeepUnderReview(pub Pack);

impl Task for KeepUnderReview {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<()> {
        lab.keep_under_review(&self.0).await;
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
pub struct GetUnderReview;

impl Task for GetUnderReview {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Option<Pack>> {
        lab.under_review().await
    }
}

#[derive(Serialize, Deserialize)]
pub struct RankRuns {
    pub runs: Vec<RunId>,
    pub scoring: ScoringOptions,
    pub by: Grouping,
    pub look: Look,
}

impl Task for RankRuns {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Option<Ranking>> {
        let runs = lab.fetch_all(&self.runs).await?;
        Ok(Ranking::of(&self.runs, &runs, &self.scoring, self.by, self.look))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Summarize {
    pub run: RunId,
    pub scoring: ScoringOptions,
}

impl Task for Summarize {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Option<Summary>> {
        Ok(lab.fetch(&self.run).await?.map(|run| Summary::of(run, &self.scoring)))
    }
}

/// Gives none if the run has no probes for this view.
#[derive(Serialize, Deserialize)]
pub struct PlotRun {
    pub run: RunId,
    pub scoring: ScoringOptions,
    pub view: View,
    pub look: Look,
}

impl Task for PlotRun {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Option<Plot>> {
        let Some(run) = lab.fetch(&self.run).await? else { return Ok(None) };
        let (kept, rule) = (run.without(&self.scoring.left_out(run)), self.scoring.rule_for(run));
        Ok(self.view.plot(
            &Item::all(&kept.observations, rule.into()),
            self.look,
            run.manifest.asking.method.shows_options(),
        ))
    }
}

/// Cards for the first run's probes.
#[derive(Serialize, Deserialize)]
pub struct ListCards {
    pub runs: Vec<RunId>,
    pub scoring: ScoringOptions,
    pub filter: Filter,
    pub condition: Condition,
    pub count: usize,
}

impl Task for ListCards {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Option<Cards>> {
        let runs = lab.fetch_all(&self.runs).await?;
        let cards = |first| {
            Cards::of(first, &runs[1..], &self.scoring, (&self.filter, self.condition, self.count))
        };
        Ok(runs.first().copied().flatten().map(cards))
    }
}

#[derive(Serialize, Deserialize)]
pub struct GetObservation {
    pub run: RunId,
    pub probe: String,
}

impl Task for GetObservation {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Option<Observation>> {
        let run = lab.fetch(&self.run).await?;
        Ok(run
            .and_then(|run| run.observations.iter().find(|seen| seen.probe.id == self.probe))
            .cloned())
    }
}

#[derive(Serialize, Deserialize)]
pub struct CompareRuns {
    pub runs: [RunId; 2],
    pub scoring: ScoringOptions,
    pub condition: Condition,
}

impl Task for CompareRuns {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Option<Compared>> {
        let runs = lab.fetch_all(&self.runs).await?;
        Ok(runs[0]
            .zip(runs[1])
            .map(|runs| Compared::of(runs.into(), &self.scoring, self.condition)))
    }
}

#[derive(Serialize, Deserialize)]
pub enum GetLesson {
    BuiltIn(String),
    /// From a link's fragment.
    Link(String),
    /// A step for each of the pack's questions.
    OfPack {
        pack: PackChoice,
        selection: Selection,
        method: Method,
    },
}

impl Task for GetLesson {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<Lesson> {
        match self {
            Self::BuiltIn(name) => {
                Lesson::read(Lesson::built_in_text(&name).unwrap_or_default().as_bytes())
            }
            Self::Link(fragment) => Lesson::from_fragment(&fragment),
            Self::OfPack { pack, selection, method } => lab.with_pack(&pack, |pack| {
                pack.check_text_only("a lesson that is made from a pack")?;
                Ok(Lesson::of_pack(pack, &pack.select(&selection)?, method))
            }),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub enum WriteLesson {
    File(Lesson),
    /// Gives the link's fragment.
    Link(Lesson),
}

impl Task for WriteLesson {
    async fn answer(self, _: &mut LabService<impl Storage>) -> Result<String> {
        match self {
            Self::File(lesson) => lesson.to_file(),
            Self::Link(lesson) => lesson.fragment(),
        }
    }
}

/// Gives an address from which the file can be saved.
#[derive(Serialize, Deserialize)]
pub struct ExportRun {
    pub run: RunId,
    pub scoring: ScoringOptions,
    pub format: Export,
}

impl Task for ExportRun {
    async fn answer(self, lab: &mut LabService<impl Storage>) -> Result<String> {
        lab.export(&self.run, &self.scoring, self.format).await
    }
}
