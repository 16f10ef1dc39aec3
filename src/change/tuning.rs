//! Tunes an adapter on the visitor's sentences, one step after another.

use std::rc::Rc;

use js_sys::Date;
use leptos::prelude::*;
use whosenorm_api::{Error, Result};
use whosenorm_ask::change::{Changes, sentences};
use whosenorm_lab::protocol::{FindTuning, StartTuning, StopTuning, TuneStep, Tuning};

use super::{Changing, Device};
use crate::clients::LabClient;
use crate::latest::{Latest, TYPING_PAUSE};

/// The model's name, and the sentences.
type Inputs = (String, String);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Activity {
    #[default]
    Idle,
    Tuning {
        seconds_left: Option<f64>,
    },
    Stopping,
}

#[derive(Clone, Copy)]
pub struct Tunings {
    /// `None` without a model, or without sentences that it can learn.
    pub inputs: Memo<Option<Inputs>>,
    stored: Latest<Inputs, Option<Tuning>>,
    latest: RwSignal<Option<(Inputs, Tuning)>>,
    pub activity: RwSignal<Activity>,
    pub failure: RwSignal<Option<Error>>,
}

impl Tunings {
    pub fn new(device: impl Device, changes: RwSignal<Changes>) -> Self {
        let inputs = Memo::new(move |_| {
            let text = changes.read().sentences.clone();
            sentences::examples(&text).ok().filter(|examples| !examples.is_empty())?;
            Some((device.model()?, text))
        });
        let find = move |(_, text): Inputs| device.ask(FindTuning(text), Rc::new(()));
        let ((latest, activity), failure) = (Default::default(), RwSignal::new(None));
        Effect::watch(move || inputs.track(), move |(), _, _| failure.set(None), false);
        Self {
            inputs,
            stored: Latest::new(move || inputs.get(), TYPING_PAUSE, find),
            latest,
            activity,
            failure,
        }
    }

    /// Of exactly the present sentences.
    pub fn current(self) -> Option<Tuning> {
        let latest =
            self.latest.get().filter(|(inputs, _)| self.inputs.read().as_ref() == Some(inputs));
        latest.map(|(_, tuning)| tuning).or_else(|| self.stored.get()?.ok()?)
    }

    pub fn is_idle(self) -> bool {
        self.activity.get() == Activity::Idle
    }

    /// The one that can be used now. A stopped tuning has one too.
    pub fn adapter(self) -> Option<String> {
        self.current()
            .filter(|tuning| self.is_idle() && !tuning.losses.is_empty())
            .map(|tuning| tuning.adapter())
    }

    pub fn is_working(self) -> bool {
        !self.is_idle() || self.stored.is_working()
    }

    async fn run(self, device: impl Device, lab: LabClient, inputs: Inputs) -> Result<()> {
        let mut tuning = device.ask(StartTuning(inputs.1.clone()), Rc::new(lab)).await?;
        let (started, first) = (Date::now(), tuning.losses.len());
        loop {
            self.latest.set(Some((inputs.clone(), tuning.clone())));
            let is_wanted = self.activity.get_untracked() != Activity::Stopping
                && self.inputs.read_untracked().as_ref() == Some(&inputs);
            if tuning.is_done() || !is_wanted {
                return device.ask(StopTuning, Rc::new(lab)).await;
            }
            let (done, left) =
                (tuning.losses.len() - first, tuning.steps as usize - tuning.losses.len());
            let seconds_left =
                (done > 0).then(|| (Date::now() - started) / 1000.0 * left as f64 / done as f64);
            self.activity.set(Activity::Tuning { seconds_left });
            tuning = device.ask(TuneStep(tuning.plan), Rc::new(lab)).await?;
        }
    }
}

impl<D: Device> Changing<D> {
    pub(super) fn tune(self) {
        let tunings = self.tunings;
        let Some(inputs) = untrack(|| tunings.inputs.get().filter(|_| tunings.is_idle())) else {
            return;
        };
        tunings.failure.set(None);
        tunings.activity.set(Activity::Tuning { seconds_left: None });
        self.spawn(async move {
            if let Err(error) = tunings.run(self.device, self.lab, inputs).await {
                // Its last steps were not saved.
                tunings.latest.set(None);
                tunings.failure.set(Some(error));
            }
            tunings.activity.set(Activity::Idle);
        });
    }
}
