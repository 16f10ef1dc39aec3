//! Changing a model on this device in three ways, and judging them. Ask and a room's host share it.

mod forms;
mod judging;
mod tuning;

use std::rc::Rc;

pub use forms::{saying, steering, teaching};
use futures::future::{AbortHandle, abortable};
use judging::Judged;
pub use judging::scoreboard_panel;
use leptos::prelude::*;
use leptos::task::spawn_local;
use serde::{Deserialize, Serialize};
use tuning::Tunings;
use whosenorm_api::progress::Observer;
use whosenorm_api::steering::SteeringOptions;
use whosenorm_api::{Error, Result, catalogue};
use whosenorm_ask::change::{Changes, HeldOut, Remedy, Test, Way};
use whosenorm_lab::protocol::DescribeHeldOut;
use whosenorm_rpc::Request;

use crate::clients::LabClient;
use crate::storage::Slot;

/// Whatever holds the model's worker.
pub trait Device: Copy + Send + Sync + 'static {
    /// The model's name, while it can be asked.
    fn model(self) -> Option<String>;

    fn ask<R: Request + 'static>(
        self,
        request: R,
        observer: Rc<dyn Observer>,
    ) -> impl Future<Output = Result<R::Reply>>;
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Stored {
    changes: Changes,
    judged: Vec<Judged>,
}

impl Stored {
    fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(Error::input)
    }
}

#[derive(Clone, Copy)]
pub struct Changing<D> {
    device: D,
    lab: LabClient,
    pub changes: RwSignal<Changes>,
    held_out: Memo<HeldOut>,
    tunings: Tunings,
    judged: RwSignal<Vec<Judged>>,
    /// The way that is being judged, and how far.
    judging: RwSignal<Option<(Way, Option<f64>)>>,
    judging_failure: RwSignal<Option<Error>>,
    tasks: StoredValue<Vec<AbortHandle>>,
}

impl<D: Device> Changing<D> {
    /// What is written goes to all the `slots`, and comes from the first that has anything.
    pub fn new(device: D, lab: LabClient, slots: &'static [Slot]) -> Self {
        let stored =
            slots.iter().find_map(|slot| slot.load(Stored::parse).ok()?).unwrap_or_default();
        let (changes, judged) = (RwSignal::new(stored.changes), RwSignal::new(stored.judged));
        let as_json = move || {
            serde_json::to_string(&Stored { changes: changes.get(), judged: judged.get() })
                .unwrap_or_default()
        };
        let save = move |json: &String, _: Option<&String>, _| {
            slots.iter().for_each(|slot| lab.note_saving(slot.save(json, Stored::parse)))
        };
        Effect::watch(as_json, save, false);
        let held_out = lab.follow(move || device.model().map(|_| DescribeHeldOut));
        let tasks = StoredValue::new(Vec::<AbortHandle>::new());
        on_cleanup(move || {
            _ = tasks.try_with_value(|tasks| tasks.iter().for_each(AbortHandle::abort))
        });
        Self {
            device,
            lab,
            changes,
            held_out: Memo::new(move |_| held_out.get().unwrap_or_default()),
            tunings: Tunings::new(device, changes),
            judged,
            judging: RwSignal::default(),
            judging_failure: RwSignal::default(),
            tasks,
        }
    }

    /// It ends with the page that made this.
    fn spawn(self, work: impl Future<Output = ()> + 'static) {
        let (work, task) = abortable(work);
        self.tasks.write_value().push(task);
        spawn_local(async move { _ = work.await });
    }

    fn usual_steering(self) -> SteeringOptions {
        self.device.model().and_then(|name| catalogue::find(&name)?.steering).unwrap_or_default()
    }

    /// `None` while nothing is written or tuned for this way.
    pub fn remedy(self, way: Way) -> Option<Result<Remedy>> {
        match way {
            Way::Say => self.changes.read().saying(),
            Way::Steer => self.changes.read().steering(self.usual_steering()),
            Way::Teach => self.tunings.adapter().map(|adapter| Ok(Remedy::Teach(adapter))),
        }
    }

    fn test(self) -> Option<Test> {
        self.changes.read().test(&self.held_out.read())
    }

    pub fn is_tuning(self) -> bool {
        !self.tunings.is_idle()
    }

    pub fn is_working(self) -> bool {
        self.tunings.is_working() || self.judging.read().is_some()
    }
}
