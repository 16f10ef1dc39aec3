//! The jobs that are under way, and how far each is.

use std::rc::Rc;

use futures::channel::oneshot;
use futures::future::AbortHandle;
use futures::lock::Mutex;
use leptos::prelude::*;
use web_sys::File;
use whosenorm_api::Error;
use whosenorm_api::progress::Progress;
use whosenorm_api::speed::Speed;
use whosenorm_eval::run::RunSource;
use whosenorm_lab::job::{ComparisonTarget, Job, LoadOptions, RunId};
use whosenorm_lab::protocol::StoredModel;

use crate::clients::ModelWorker;
use crate::storage;

#[derive(Clone, Default, PartialEq)]
pub enum Activity {
    #[default]
    Idle,
    Starting,
    /// Nothing is downloaded until the user agrees to this.
    Consent(StoredModel),
    Loading(Progress),
    Scoring {
        seconds_left: Option<f64>,
    },
    Timing,
    Generating,
    Inspecting,
    Failed(Error),
}

/// A job's device run, or its server run.
#[derive(Clone, Copy)]
pub struct RunState {
    pub source: RunSource,
    pub activity: RwSignal<Activity>,
    pub done: RwSignal<usize>,
}

impl RunState {
    pub fn is_busy(self) -> bool {
        !matches!(*self.activity.read(), Activity::Idle | Activity::Failed(_))
    }
}

/// A job and its progress. The benchmark, the device check, a room and free answers each have one.
#[derive(Clone, Copy)]
pub struct JobState {
    pub job: RwSignal<Option<Job>>,
    pub local: RunState,
    pub remote: RunState,
}

impl JobState {
    pub fn new() -> Self {
        let run_state =
            |source| RunState { source, activity: RwSignal::default(), done: RwSignal::default() };
        Self {
            job: RwSignal::default(),
            local: run_state(RunSource::Device),
            remote: run_state(RunSource::Server),
        }
    }

    pub fn take_up(self, job: Job) {
        self.local.done.set(job.done[0]);
        self.remote.done.set(job.done[1]);
        self.job.set(Some(job));
    }

    pub fn is_busy(self) -> bool {
        self.local.is_busy() || self.remote.is_busy()
    }

    /// Whichever of the device run and the server run the job has.
    pub fn run_states(self) -> Vec<RunState> {
        let count = self.job.read().as_ref().map_or(0, |job| {
            1 + usize::from(job.setup.comparison_target != ComparisonTarget::Nothing)
        });
        [self.local, self.remote][..count].into()
    }

    pub fn runs(self) -> Vec<RunId> {
        let Some(Job { name, setup, .. }) = self.job.get() else { return Vec::new() };
        if let Some(names) = setup.before_and_after {
            return names.map(|name| RunId::new(&name, RunSource::Device)).into();
        }
        self.run_states().into_iter().map(|run_state| RunId::new(&name, run_state.source)).collect()
    }

    pub fn planned(self) -> usize {
        self.job.read().as_ref().map_or(0, |job| job.planned)
    }

    pub fn is_unfinished(self) -> bool {
        self.run_states().iter().any(|run_state| run_state.done.get() < self.planned())
    }
}

#[derive(Default)]
pub struct Runner {
    /// The worker is kept between jobs, with what it was asked to load.
    pub loaded: Rc<Mutex<Option<(Wanted, ModelWorker)>>>,
    pub tasks: Vec<AbortHandle>,
    pub consent: Option<oneshot::Sender<()>>,
}

pub type Wanted = (LoadOptions, Vec<File>);

#[derive(Clone, Copy)]
pub struct Jobs {
    pub benchmark: JobState,
    pub check: JobState,
    pub device_report: RwSignal<Option<Speed>>,
    pub room: JobState,
    pub free: JobState,
    /// Counts the requests for free answers, so that only the last one's card shows progress.
    pub free_turn: RwSignal<u32>,
    pub runner: StoredValue<Runner, LocalStorage>,
}

impl Jobs {
    pub fn new() -> Self {
        let [benchmark, check, room, free] = [(); 4].map(|()| JobState::new());
        let runner = StoredValue::new_local(Runner::default());
        let report = storage::DEVICE_CHECK.read().and_then(|json| serde_json::from_str(&json).ok());
        Self {
            benchmark,
            check,
            device_report: RwSignal::new(report),
            room,
            free,
            free_turn: RwSignal::default(),
            runner,
        }
    }

    pub fn all(self) -> [JobState; 4] {
        [self.benchmark, self.check, self.room, self.free]
    }
}
