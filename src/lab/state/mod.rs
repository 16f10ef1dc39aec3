//! The lab's state, as a store for each feature. The runs themselves are in the worker's `LabService`.

pub mod hosting;
pub mod jobs;
mod models;
pub mod questions;
pub mod viewing;

use hosting::Hosting;
use jobs::Jobs;
use leptos::prelude::*;
use models::Models;
use questions::Questions;
use viewing::{Viewing, parse_flags};
use whosenorm_api::Result;
use whosenorm_lab::job::{Listed, PackChoice, Restored};
use whosenorm_lab::tasks::{ListRuns, Restore};

use crate::clients::LabClient;
use crate::persistence::Persistence;
use crate::site::Site;
use crate::storage;

/// What an earlier visit left that the user should be told about.
#[derive(Clone, Default)]
pub struct Leftovers {
    pub unreadable: Vec<String>,
    pub interrupted_model: Option<String>,
}

#[derive(Clone, Copy)]
pub struct State {
    pub lab: LabClient,
    pub site: Site,
    pub questions: Questions,
    pub models: Models,
    pub jobs: Jobs,
    pub viewing: Viewing,
    pub hosting: Hosting,
    pub persistence: Persistence,
    pub leftovers: RwSignal<Leftovers>,
}

impl State {
    pub fn get() -> Self {
        expect_context()
    }

    /// Brings back the user's work, but never loads a model: that may be what closed the tab.
    pub fn restore() -> Self {
        let flags = storage::FLAGS.load(parse_flags);
        let (lab, site, jobs) = (LabClient::new(), Site::default(), Jobs::new());
        let mut unreadable = flags.as_ref().err().map(ToString::to_string).into_iter().collect();
        let hosting = Hosting::restore(lab, &mut unreadable);
        let leftovers = Leftovers { unreadable, interrupted_model: storage::LOADING.read() };
        storage::LOADING.clear();
        let questions = Questions::new(lab);
        let state = Self {
            lab,
            site,
            questions,
            models: Models::new(site),
            jobs,
            viewing: Viewing::new(jobs.benchmark, flags.ok().flatten().unwrap_or_default()),
            hosting,
            persistence: Persistence::new(),
            leftovers: RwSignal::new(leftovers),
        };
        // Otherwise the next flag here would write over what another tab has saved.
        storage::FLAGS.follow(parse_flags, move |flags| state.viewing.flags.set(flags));
        lab.attempt(async move {
            site.look_up().await;
            Ok(())
        });
        lab.attempt(state.restore_lab());
        state
    }

    async fn restore_lab(self) -> Result<()> {
        let Restored { opened, job, unreadable } = self.lab.ask(Restore).await?;
        self.leftovers.write().unreadable.extend(unreadable);
        job.iter().for_each(|job| self.jobs.benchmark.take_up(job.clone()));
        if opened.is_some() {
            self.questions.opened.set(opened);
            self.questions.choose_pack(PackChoice::Opened).await?;
        }
        if let Some(job) = job.filter(|_| untrack(|| self.jobs.benchmark.is_unfinished())) {
            self.questions.restore(&job);
            self.models.restore(&job.setup);
        }
        Ok(())
    }

    pub fn is_busy(self) -> bool {
        self.jobs.all().iter().any(|job_state| job_state.is_busy())
    }

    /// Every run that can be opened. It is asked again when a job starts or stops.
    pub fn listed(self) -> Memo<Option<Vec<Listed>>> {
        self.lab.watch(|| Some(ListRuns))
    }
}
