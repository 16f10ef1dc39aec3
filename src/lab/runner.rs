//! Starts, feeds and pauses a job's device run and its server run.

use std::rc::Rc;

use futures::channel::oneshot;
use futures::future::abortable;
use js_sys::{Array, Date};
use leptos::prelude::*;
use leptos::task::spawn_local;
use web_sys::File;
use whosenorm_api::generation::{Completions, GenerationRequest, Generator, Sampling};
use whosenorm_api::listing::ADAPTER_FILES;
use whosenorm_api::origin::{BackendChoice, Weights};
use whosenorm_api::progress::{Observer, Progress};
use whosenorm_api::scoring::Scorer;
use whosenorm_api::speed::Speed;
use whosenorm_api::words::CompletedSentence;
use whosenorm_api::{Error, ErrorKind, Result};
use whosenorm_ask::inside::Inside;
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::pack::{Pictures, Probe};
use whosenorm_eval::run::{Observation, RunSource};
use whosenorm_eval::run_loop::{self, BatchSize, RunStore};
use whosenorm_lab::address::{Shown, Tab};
use whosenorm_lab::job::{ComparisonTarget, Job, LoadOptions, RunId, Setup};
use whosenorm_lab::protocol::{AnswerTries, Bench, Locate, SwapAdapter};
use whosenorm_lab::tasks::{AddObservations, NextProbes, PlanJob, ResumeJob, StartRun};
use whosenorm_rooms::answer::{Answer, Question};
use whosenorm_rooms::tries::Try;
use whosenorm_rpc::Request;

use super::state::State;
use crate::clients::{LabClient, ModelWorker, start_worker};
use crate::i18n::tf;
use crate::lab::state::jobs::{Activity, JobState, RunState, Wanted};

/// A name that sorts by age.
pub fn new_name() -> String {
    format!("{:013}", Date::now() as u64)
}

/// Runs what is picked in the form.
pub fn start_benchmark(state: State) {
    let State { questions, models, .. } = state;
    let (pack, selection, asking) =
        untrack(|| (questions.pack.get(), questions.selection.get(), questions.asking()));
    let setup = untrack(|| models.setup(models.comparison_target.get()));
    start(state, vec![PlanJob { name: new_name(), pack, selection, asking, setup }]);
}

/// Runs a plan without its adapter, and then with it. Both jobs are stored at once, so neither is lost in a pause.
pub fn start_before_and_after(state: State, mut after: PlanJob) {
    let names = [after.name.clone(), format!("{:013}", Date::now() as u64 + 1)];
    after.setup.before_and_after = Some(names.clone());
    let mut before = after.clone();
    (before.setup.options.adapter, before.setup.own_adapter) = (None, false);
    [before.name, after.name] = names;
    start(state, vec![after, before]);
}

/// Generates a completion for each request, on this device or the server.
pub fn generate_freely(
    state: State,
    run_state: RunState,
    (requests, sampling): (Vec<GenerationRequest>, Sampling),
    on_generated: impl FnOnce(Completions) + 'static,
) {
    stop(state);
    let setup = untrack(|| state.models.setup(ComparisonTarget::SameWeights));
    let has_picture = requests.iter().any(|request| !request.images.is_empty());
    let setup = if has_picture { state.models.for_pictures(setup) } else { setup };
    spawn(state, run_state, async move {
        on_generated(if run_state.source == RunSource::Server {
            run_state.activity.set(Activity::Generating);
            state.models.server_for(&setup, Weights::Full).generate(&requests, &sampling).await?
        } else {
            let generate = async |worker: &mut ModelWorker| {
                run_state.activity.set(Activity::Generating);
                worker.generate(&requests, &sampling).await
            };
            with_model(state, run_state, &setup, generate).await?
        });
        Ok(())
    });
}

pub fn look_inside(
    state: State,
    run_state: RunState,
    (probe, scoring, pictures): (Probe, (Method, Rule), Pictures),
    on_found: impl FnOnce(Inside) + 'static,
) {
    stop(state);
    let setup = untrack(|| state.models.setup(ComparisonTarget::SameWeights));
    let setup = if probe.has_picture() { state.models.for_pictures(setup) } else { setup };
    spawn(state, run_state, async move {
        on_found(if run_state.source == RunSource::Server {
            run_state.activity.set(Activity::Inspecting);
            Inside::ask(
                &probe,
                scoring,
                &pictures,
                &mut state.models.server_for(&setup, setup.options.weights),
            )
            .await?
        } else {
            let inspect = async |worker: &mut ModelWorker| {
                run_state.activity.set(Activity::Inspecting);
                Inside::ask(&probe, scoring, &pictures, worker).await
            };
            with_model(state, run_state, &setup, inspect).await?
        });
        Ok(())
    });
}

/// Stores every plan, and begins with the last.
fn start(state: State, plans: Vec<PlanJob>) {
    let job_state = state.jobs.benchmark;
    state.persistence.request();
    stop(state);
    state.lab.notices.set(Vec::new());
    spawn(state, job_state.local, async move {
        for plan in plans {
            job_state.take_up(state.lab.ask(plan).await?);
        }
        state.viewing.go(|shown| {
            let tab = Some(shown.tab)
                .filter(|tab| *tab != Tab::Differences)
                .unwrap_or(Shown::default().tab);
            *shown = Shown { runs: untrack(|| job_state.runs()), tab, ..Shown::default() };
        });
        state.lab.refresh();
        run_locally(state, job_state).await
    });
}

/// Resumes the device run and the server run, if they have probes left.
pub fn resume(state: State, job_state: JobState) {
    stop(state);
    let Some(job) = job_state.job.get_untracked() else { return };
    if job_state.local.done.get_untracked() < job.planned {
        spawn(state, job_state.local, run_locally(state, job_state));
    } else {
        run_on_server(state, job_state, job);
    }
}

pub fn resume_on_cpu(state: State, job_state: JobState) {
    state.models.backend.set(BackendChoice::Cpu);
    job_state.job.write().iter_mut().for_each(|job| job.setup.options.backend = BackendChoice::Cpu);
    resume(state, job_state);
}

/// Finished rows stay, and so does the part of a download that has arrived.
pub fn stop(state: State) {
    state.jobs.runner.update_value(|runner| runner.tasks.drain(..).for_each(|task| task.abort()));
    for job_state in state.jobs.all() {
        job_state.local.activity.set(Activity::Idle);
        job_state.remote.activity.set(Activity::Idle);
    }
    state.lab.refresh();
}

pub fn agree(state: State) {
    if let Some(consent) = state.jobs.runner.write_value().consent.take() {
        // After a cancel, nobody is waiting for it.
        let _ = consent.send(());
    }
}

pub fn check_device(state: State, on_report: impl FnOnce(Speed) + 'static) {
    stop(state);
    let (run_state, setup) =
        (state.jobs.check.local, untrack(|| state.models.setup(ComparisonTarget::Nothing)));
    spawn(state, run_state, async move {
        let bench = async |worker: &mut ModelWorker| {
            run_state.activity.set(Activity::Timing);
            worker.0.ask(&Bench(None)).await
        };
        on_report(with_model(state, run_state, &setup, bench).await?);
        Ok(())
    });
}

/// Has a room's or a lesson's question answered, by this device or the server.
pub async fn answer(
    state: State,
    question: Question,
    source: RunSource,
    setup: Setup,
) -> Result<Answer> {
    let JobState { local, remote, .. } = state.jobs.room;
    let setup = if question.picture.is_some() { state.models.for_pictures(setup) } else { setup };
    if source == RunSource::Server {
        let mut server = state.models.server_for(&setup, setup.options.weights);
        return outcome_of(state, remote, async move { question.ask(&mut server, source).await })
            .await;
    }
    let ask = async move |worker: &mut ModelWorker| question.ask(worker, source).await;
    outcome_of(state, local, async move { with_model(state, local, &setup, ask).await }).await
}

/// With no tries, it only loads the model.
pub async fn answer_tries(
    state: State,
    tries: Vec<Try>,
    setup: Setup,
) -> Result<Vec<Result<CompletedSentence>>> {
    let (local, ask) = (state.jobs.room.local, async move |worker: &mut ModelWorker| {
        worker.0.ask(&AnswerTries(tries)).await
    });
    outcome_of(state, local, async move { with_model(state, local, &setup, ask).await }).await
}

/// Only the loading shows as the room's job. The caller shows the request's own progress and errors.
pub async fn ask_room_model<R: Request + 'static>(
    state: State,
    request: R,
    setup: Setup,
    observer: Rc<dyn Observer>,
) -> Result<R::Reply> {
    let local = state.jobs.room.local;
    let ask = async move |worker: &mut ModelWorker| {
        local.activity.set(Activity::Idle);
        match worker.0.call(&request, &Array::new(), &*observer).await {
            // Any other error costs the worker.
            Err(error) if error.kind != ErrorKind::Input => Err(error),
            reply => Ok(reply),
        }
    };
    outcome_of(state, local, async move { with_model(state, local, &setup, ask).await }).await?
}

/// Runs work that shows its progress and can be cancelled, which is then its error.
async fn outcome_of<T: 'static>(
    state: State,
    run_state: RunState,
    work: impl Future<Output = Result<T>> + 'static,
) -> Result<T> {
    let (reply, outcome) = oneshot::channel();
    spawn(state, run_state, async move {
        let result = work.await;
        let failure = result.as_ref().err().cloned();
        // The page that asked may be gone.
        let _ = reply.send(result);
        failure.map_or(Ok(()), Err)
    });
    outcome.await.unwrap_or_else(|_| Err(Error::input("The host has stopped the model.")))
}

fn spawn(state: State, run_state: RunState, work: impl Future<Output = Result<()>> + 'static) {
    let (work, task) = abortable(work);
    state.jobs.runner.update_value(|runner| runner.tasks.push(task));
    run_state.activity.set(Activity::Starting);
    spawn_local(async move {
        if let Ok(result) = work.await {
            state.lab.refresh();
            run_state.activity.set(result.map_or_else(Activity::Failed, |()| Activity::Idle));
        }
    });
}

/// Runs the job that has been taken up, and then the one that follows it, if any.
async fn run_locally(state: State, job_state: JobState) -> Result<()> {
    while let Some(job) = job_state.job.get_untracked() {
        let run = async |worker: &mut ModelWorker| {
            run_on_server(state, job_state, job.clone());
            feed(state, worker, &job, job_state.local).await
        };
        with_model(state, job_state.local, &job.setup, run).await?;
        match job.setup.before_and_after {
            Some([before, after]) if before == job.name => {
                job_state.take_up(state.lab.ask(ResumeJob(after)).await?)
            }
            _ => break,
        }
    }
    Ok(())
}

async fn with_model<T>(
    state: State,
    run_state: RunState,
    setup: &Setup,
    work: impl AsyncFnOnce(&mut ModelWorker) -> Result<T>,
) -> Result<T> {
    let own_adapter = setup.own_adapter.then(|| ADAPTER_FILES[1].to_owned());
    let mut files = Vec::new();
    for (name, picked) in
        [(&setup.own_file, state.models.model_files), (&own_adapter, state.models.adapter_files)]
    {
        let Some(name) = name else { continue };
        if picked.read_untracked().is_empty() {
            return Err(Error::input(tf("Open {model} again, then continue.", &[("model", name)])));
        }
        files.extend(picked.get_untracked());
    }
    let wanted = (setup.options.clone(), files);
    let slot = state.jobs.runner.with_value(|runner| runner.loaded.clone());
    let mut slot = slot.lock().await;
    // Another model gets a new worker, because WebAssembly memory never shrinks.
    let worker =
        match slot.take().filter(|(loaded, _)| without_adapter(loaded) == without_adapter(&wanted))
        {
            Some((loaded, worker)) if loaded == wanted => worker,
            Some((_, worker)) => {
                let (request, files) =
                    (SwapAdapter(wanted.0.adapter.clone()), wanted.1.iter().collect());
                worker.0.call(&request, &files, &LoadingObserver { state, run_state }).await?;
                worker
            }
            None => load(state, run_state, &wanted).await?,
        };
    let result = work(&mut slot.insert((wanted, worker)).1).await;
    slot.take_if(|_| result.is_err());
    result
}

fn without_adapter((options, files): &Wanted) -> Wanted {
    let of_the_model = files.iter().filter(|file| !ADAPTER_FILES.contains(&&*file.name()));
    (LoadOptions { adapter: None, ..options.clone() }, of_the_model.cloned().collect())
}

struct LoadingObserver {
    state: State,
    run_state: RunState,
}

impl Observer for LoadingObserver {
    fn progress(&self, progress: Progress) {
        self.run_state.activity.set(Activity::Loading(progress));
    }

    fn notice(&self, message: &str) {
        self.state.lab.notify(message.into());
    }
}

async fn load(state: State, run_state: RunState, (options, files): &Wanted) -> Result<ModelWorker> {
    let (worker, activity) = (start_worker("model").await?, run_state.activity);
    let own_model = files.iter().map(File::name).find(|name| !ADAPTER_FILES.contains(&&**name));
    if own_model.is_none() {
        let model = worker.ask(&Locate(options.clone())).await?;
        if model.stored < model.listing.size() {
            let (consent, agreed) = oneshot::channel();
            state.jobs.runner.update_value(|runner| runner.consent = Some(consent));
            activity.set(Activity::Consent(model));
            agreed.await.map_err(Error::internal)?;
            activity.set(Activity::Starting);
        }
    }
    let (worker, name) = (ModelWorker(worker), own_model.or(options.model.clone()));
    let observer = LoadingObserver { state, run_state };
    worker.load(&name.unwrap_or_default(), (options, files), &observer).await?;
    Ok(worker)
}

fn run_on_server(state: State, job_state: JobState, job: Job) {
    let weights = match job.setup.comparison_target {
        ComparisonTarget::Nothing => return,
        ComparisonTarget::FullPrecision => Weights::Full,
        ComparisonTarget::SameWeights | ComparisonTarget::OtherModel => job.setup.options.weights,
    };
    let mut server = state.models.server_for(&job.setup, weights);
    spawn(state, job_state.remote, async move {
        feed(state, &mut server, &job, job_state.remote).await
    });
}

/// Asks the probes that this side has not answered yet.
async fn feed(
    State { lab, .. }: State,
    scorer: &mut impl Scorer,
    job: &Job,
    run_state: RunState,
) -> Result<()> {
    let run = RunId::new(&job.name, run_state.source);
    let manifest =
        lab.ask(StartRun { run: run.clone(), origin: scorer.fetch_origin().await? }).await?;
    run_state.activity.set(Activity::Scoring { seconds_left: None });
    let mut store =
        LabRun { lab, run, run_state, planned: job.planned, started: Date::now(), scored: 0 };
    run_loop::complete(&manifest, scorer, &mut store, BatchSize::Responsive).await?;
    run_state.done.set(job.planned);
    Ok(())
}

/// A run in the lab's worker, whose progress the page shows.
struct LabRun {
    lab: LabClient,
    run: RunId,
    run_state: RunState,
    planned: usize,
    started: f64,
    /// Since `started`.
    scored: usize,
}

impl RunStore for LabRun {
    async fn next_probes(&mut self, count: usize) -> Result<(Vec<Probe>, Pictures)> {
        self.lab.ask(NextProbes { run: self.run.clone(), count }).await
    }

    async fn add(&mut self, observations: Vec<Observation>) -> Result<()> {
        self.scored += observations.len();
        let done = self.lab.ask(AddObservations { run: self.run.clone(), observations }).await?;
        let seconds_each = (Date::now() - self.started) / 1000.0 / self.scored as f64;
        // A single probe shares no work, so an estimate from it would be too long.
        let seconds_left =
            (self.scored > 1).then_some(seconds_each * self.planned.saturating_sub(done) as f64);
        self.run_state.done.set(done);
        self.run_state.activity.set(Activity::Scoring { seconds_left });
        self.lab.refresh_if_affordable();
        Ok(())
    }
}
