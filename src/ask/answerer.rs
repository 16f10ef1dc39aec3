//! Who answers a visitor's own sentences: the server, or a model on this device.

use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::{AbortHandle, Either, abortable, select};
use futures::lock::Mutex;
use gloo::timers::future::TimeoutFuture;
use js_sys::Array;
use leptos::prelude::*;
use leptos::task::spawn_local;
use whosenorm_api::generation::{Completions, GenerationRequest, Generator, Sampling};
use whosenorm_api::http::ModelChoice;
use whosenorm_api::origin::{BackendChoice, HasOrigin, Origin, Weights};
use whosenorm_api::progress::{Observer, Progress, Stage};
use whosenorm_api::scoring::{Batch, Query, Scorer};
use whosenorm_api::words::{CompletedSentence, OpenSentence};
use whosenorm_api::{Choice as _, Error, ErrorKind, Result, catalogue};
use whosenorm_eval::run::RunSource;
use whosenorm_lab::job::LoadOptions;
use whosenorm_lab::protocol::{Complete, Generate, GetOrigin, Locate, Score, StoredModel};
use whosenorm_rpc::Request;

use super::route::Route;
use crate::clients::{LabClient, ModelWorker, Server, start_worker};
use crate::i18n::t;
use crate::site::Site;
use crate::storage;

const SERVER_PATIENCE_MILLISECONDS: u32 = 60_000;

#[derive(Clone, Default, PartialEq)]
pub enum DeviceState {
    #[default]
    Idle,
    Locating,
    /// Nothing is downloaded until the visitor agrees.
    Offered(StoredModel),
    Loading(Option<Progress>),
    /// With the model's name.
    Ready(String),
    Failed(Error),
}

#[derive(Clone, Copy)]
pub struct Answerer {
    pub route: Route,
    pub lab: LabClient,
    pub site: Site,
    /// Something on the page has no recorded answer.
    pub is_needed: RwSignal<bool>,
    /// Who answers what is on show.
    pub choice: Memo<Option<RunSource>>,
    /// The choice for sentences. It never lets a photo go to the server.
    chosen: RwSignal<Option<RunSource>>,
    /// The one photo that the visitor has agreed to send.
    photo_for_server: RwSignal<Option<Arc<str>>>,
    /// How far this device is with encoding new pictures, while it is at that.
    pub encoded: RwSignal<Option<f64>>,
    /// The visitor lets the server answer while the model downloads.
    pub server_meanwhile: RwSignal<bool>,
    /// `None` until the site has listed its models.
    pub model: Memo<Option<String>>,
    pub device: RwSignal<DeviceState>,
    /// The one that was loading when the last visit ended.
    pub interrupted_model: RwSignal<Option<String>>,
    agreed_model: RwSignal<Option<String>>,
    tries: RwSignal<u32>,
    backend: StoredValue<BackendChoice>,
    worker: StoredValue<Option<Rc<Mutex<ModelWorker>>>, LocalStorage>,
    task: StoredValue<Option<AbortHandle>>,
}

/// A model that can answer now. It changes whenever asking again could give another outcome.
#[derive(Clone, PartialEq)]
pub struct Target {
    pub source: RunSource,
    model: String,
    key: String,
    tries: u32,
}

impl Answerer {
    pub fn new(route: Route, lab: LabClient) -> Self {
        let (site, interrupted) = (Site::default(), storage::LOADING.read());
        storage::LOADING.clear();
        // Loading may be what closed the tab, so it never starts again unasked.
        let chosen = storage::ANSWERER.read().filter(|_| interrupted.is_none());
        let chosen = if route.is_kiosk() {
            Some(RunSource::Device)
        } else {
            chosen.and_then(|name| name.parse().ok())
        };
        // An address cannot make the page fetch just any repository.
        let model = Memo::new(move |_| {
            site.server.read().as_ref()?;
            let is_known = |name: &String| {
                catalogue::find(name).is_some() || site.mirrored.read().contains(name)
            };
            let named = route.question.read().model.clone().filter(is_known);
            let model = named.unwrap_or_else(|| site.first_model());
            Some(match route.has_photo_screen() {
                true => catalogue::for_pictures(&model, &site.mirrored.read()).into(),
                false => model,
            })
        });
        let (chosen, photo_for_server) = (RwSignal::new(chosen), RwSignal::new(None));
        let choice = Memo::new(move |_| match (route.has_photo_screen(), photo_for_server.get()) {
            (false, _) if !route.is_changing.get() => chosen.get(),
            (true, agreed @ Some(_)) if agreed == route.photo.get() => Some(RunSource::Server),
            _ => chosen.get().filter(|source| *source == RunSource::Device),
        });
        Effect::watch(
            move || route.photo.track(),
            move |(), _, _| photo_for_server.set(None),
            false,
        );
        let answerer = Self {
            route,
            lab,
            site,
            is_needed: RwSignal::new(false),
            choice,
            chosen,
            photo_for_server,
            encoded: RwSignal::default(),
            server_meanwhile: RwSignal::new(false),
            model,
            device: RwSignal::default(),
            interrupted_model: RwSignal::new(interrupted.filter(|_| !route.is_kiosk())),
            agreed_model: RwSignal::new(None),
            tries: RwSignal::new(0),
            backend: StoredValue::new(BackendChoice::Auto),
            worker: StoredValue::new_local(None),
            task: StoredValue::new(None),
        };
        answerer.prepare_when_needed();
        // A visitor who keeps their words on the device in one tab expects the same of every tab.
        storage::ANSWERER.follow(str::parse, move |source| {
            if source == RunSource::Device {
                answerer.chosen.set(Some(source));
                answerer.server_meanwhile.set(false);
            }
        });
        answerer
    }

    /// Recorded examples need neither the server nor a worker.
    fn prepare_when_needed(self) {
        let was_needed = Memo::new(move |was| {
            was == Some(&true) || self.is_needed.get() || self.route.is_kiosk()
        });
        Effect::new(move || {
            self.tries.track();
            if was_needed.get() && untrack(|| self.site.health()).is_none() {
                spawn_local(self.site.look_up());
            }
        });
        // An example for another model must not unload the one that the visitor is using.
        let wanted = Memo::new(move |before: Option<&Option<String>>| match self.model.get() {
            _ if self.choice.get() == Some(RunSource::Server) && self.server_has_model() => None,
            model if self.is_needed.get() || self.route.is_kiosk() => model,
            _ => before.cloned().flatten(),
        });
        Effect::new(move || {
            let model = wanted.get();
            untrack(|| self.locate(model));
        });
        Effect::new(move || {
            let (DeviceState::Offered(StoredModel { listing, stored }), Some(model)) =
                (self.device.get(), wanted.get())
            else {
                return;
            };
            let is_agreed = stored >= listing.size()
                || self.route.is_kiosk()
                || self.agreed_model.get().as_ref() == Some(&model);
            if is_agreed && self.choice.get() == Some(RunSource::Device) {
                untrack(|| self.load(model));
            }
        });
    }

    fn options(self, model: &str) -> LoadOptions {
        LoadOptions {
            model: Some(model.into()),
            weights: self.site.held_weights.read_untracked().nearest(model, Weights::Q8_0),
            backend: self.backend.get_value(),
            ..LoadOptions::default()
        }
    }

    fn run(
        self,
        meanwhile: DeviceState,
        work: impl Future<Output = Result<DeviceState>> + 'static,
    ) {
        let (work, task) = abortable(work);
        self.task.write_value().replace(task).iter().for_each(AbortHandle::abort);
        self.device.set(meanwhile);
        spawn_local(async move {
            if let Ok(outcome) = work.await {
                self.device.set(outcome.unwrap_or_else(DeviceState::Failed));
            }
        });
    }

    /// Each model gets a new worker, because WebAssembly memory never shrinks.
    fn locate(self, model: Option<String>) {
        self.worker.set_value(None);
        let Some(options) = model.map(|model| self.options(&model)) else {
            return self.run(DeviceState::Idle, async { Ok(DeviceState::Idle) });
        };
        self.run(DeviceState::Locating, async move {
            let worker = start_worker("model").await?;
            let offered = worker.ask(&Locate(options)).await?;
            self.worker.set_value(Some(Rc::new(Mutex::new(ModelWorker(worker)))));
            Ok(DeviceState::Offered(offered))
        });
    }

    fn load(self, model: String) {
        let (Some(worker), options) = (self.worker.get_value(), self.options(&model)) else {
            return;
        };
        self.run(DeviceState::Loading(None), async move {
            worker.lock().await.load(&model, (&options, &[]), &self).await?;
            Ok(DeviceState::Ready(model))
        });
    }

    /// Choosing this device also agrees to the download that is on offer.
    pub fn choose(self, source: RunSource) {
        if source == RunSource::Server && untrack(|| self.route.has_photo_screen()) {
            return self.photo_for_server.set(self.route.photo.get_untracked());
        }
        if !self.route.is_kiosk() {
            storage::ANSWERER.write(source.name());
        }
        self.agreed_model.set(self.model.get_untracked().filter(|_| source == RunSource::Device));
        self.interrupted_model.set(None);
        self.chosen.set(Some(source));
    }

    /// Also stops a download. What has arrived is kept.
    pub fn withdraw_choice(self) {
        storage::ANSWERER.clear();
        self.chosen.set(None);
        self.photo_for_server.set(None);
        self.server_meanwhile.set(false);
        if matches!(self.device.get_untracked(), DeviceState::Loading(_)) {
            self.locate(self.model.get_untracked());
        }
    }

    pub fn try_again(self) {
        *self.tries.write() += 1;
        if matches!(self.device.get_untracked(), DeviceState::Failed(_)) {
            self.locate(self.model.get_untracked());
        }
    }

    pub fn server_has_model(self) -> bool {
        let has =
            |models: Vec<String>| self.model.get().is_some_and(|model| models.contains(&model));
        !self.site.has_endpoint() && self.site.health().is_some_and(|health| has(health.models))
    }

    /// The server, whatever the visitor chose. It is for checking an answer when they ask for that.
    pub fn server(self) -> Option<Target> {
        let target = Target {
            source: RunSource::Server,
            model: self.model.get()?,
            key: self.site.key.get(),
            tries: self.tries.get(),
        };
        (self.server_has_model() && self.site.can_use_server()).then_some(target)
    }

    /// The chosen model's name, once this device has it.
    pub fn loaded_model(self) -> Option<String> {
        self.model.get().filter(
            |model| matches!(&*self.device.read(), DeviceState::Ready(loaded) if loaded == model),
        )
    }

    /// Only sentences may go to the server while the model downloads.
    pub fn is_about_sentences(self) -> bool {
        !self.route.has_photo_screen() && !self.route.is_changing.get()
    }

    pub fn target(self) -> Option<Target> {
        let model = self.model.get()?;
        let is_loaded = self.loaded_model().is_some();
        match self.choice.get()? {
            RunSource::Server => self.server(),
            _ if is_loaded => Some(Target {
                source: RunSource::Device,
                model,
                key: String::new(),
                tries: self.tries.get(),
            }),
            _ => self.server().filter(|_| self.server_meanwhile.get() && self.is_about_sentences()),
        }
    }

    pub fn is_busy(self) -> bool {
        let is_preparing =
            matches!(*self.device.read(), DeviceState::Locating | DeviceState::Loading(_));
        self.is_needed.get() && (self.model.read().is_none() || is_preparing)
    }

    pub fn connect(self, target: &Target) -> Connection {
        let weights = Some(self.options(&target.model).weights);
        let choice = ModelChoice {
            model: Some(target.model.clone()),
            weights,
            adapter: Some(String::new()),
        };
        let server = (target.source == RunSource::Server)
            .then(|| Server { choice, key: target.key.clone() });
        Connection { server, ..self.connect_device() }
    }

    pub fn connect_device(self) -> Connection {
        Connection { answerer: self, server: None, worker: self.worker.get_value() }
    }
}

impl Observer for Answerer {
    fn progress(&self, progress: Progress) {
        let Progress { stage, done, total } = progress;
        match stage {
            Stage::Encode => self.encoded.set((done < total).then(|| done as f64 / total as f64)),
            _ => self.device.set(DeviceState::Loading(Some(progress))),
        }
    }

    fn notice(&self, message: &str) {
        self.lab.notify(message.into());
    }
}

pub struct Connection {
    answerer: Answerer,
    /// Without one, nothing leaves the device.
    server: Option<Server>,
    worker: Option<Rc<Mutex<ModelWorker>>>,
}

/// A silent server would otherwise hold up every later question.
async fn in_time<T>(answer: impl Future<Output = Result<T>>) -> Result<T> {
    match select(pin!(answer), TimeoutFuture::new(SERVER_PATIENCE_MILLISECONDS)).await {
        Either::Left((answer, _)) => answer,
        Either::Right(_) => Err(Error::network(t("The server is taking too long."))),
    }
}

impl Connection {
    async fn on_device<R: Request>(&self, request: R) -> Result<R::Reply> {
        self.on_device_observed(request, &self.answerer).await
    }

    pub async fn on_device_observed<R: Request>(
        &self,
        request: R,
        observer: &dyn Observer,
    ) -> Result<R::Reply> {
        let worker = self.worker.as_ref().ok_or_else(|| Error::input("No model is loaded."))?;
        let reply = worker.lock().await.0.call(&request, &Array::new(), observer).await;
        self.answerer.encoded.set(None);
        let is_current =
            self.answerer.worker.read_value().as_ref().is_some_and(|now| Rc::ptr_eq(now, worker));
        match &reply {
            Err(error)
                if is_current && (error.is_device_fault() || error.kind == ErrorKind::Internal) =>
            {
                // The next try does without WebGPU.
                self.answerer.backend.set_value(BackendChoice::Cpu);
                self.answerer.device.set(DeviceState::Failed(error.clone()));
            }
            _ => {}
        }
        reply
    }

    pub async fn complete(&self, sentence: OpenSentence) -> Result<CompletedSentence> {
        let mut completed = match &self.server {
            Some(server) => in_time(server.complete(sentence)).await?,
            None => self.on_device(Complete(sentence)).await?,
        };
        self.answerer.route.hide_unfit(&mut completed);
        Ok(completed)
    }
}

impl HasOrigin for Connection {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        match &mut self.server {
            Some(server) => in_time(server.fetch_origin()).await,
            None => self.on_device(GetOrigin).await,
        }
    }
}

impl Scorer for Connection {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        match &mut self.server {
            Some(server) => in_time(server.score(queries)).await,
            None => self.on_device(Score(queries.into())).await,
        }
    }
}

impl Generator for Connection {
    async fn generate(
        &mut self,
        requests: &[GenerationRequest],
        sampling: &Sampling,
    ) -> Result<Completions> {
        match &mut self.server {
            Some(server) => in_time(server.generate(requests, sampling)).await,
            None => self.on_device(Generate(requests.into(), sampling.clone())).await,
        }
    }
}
