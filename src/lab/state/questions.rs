//! Which questions the next run asks, and how.

use leptos::prelude::*;
use whosenorm_api::Result;
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::Selection;
use whosenorm_eval::trial::{Asking, Condition};
use whosenorm_lab::job::{ITS_HELD_OUT, Job, PackChoice, PackInfo};
use whosenorm_lab::tasks::DescribePack;
use whosenorm_packs::data::BUILT_IN;

use crate::clients::LabClient;

/// A pack of more than twice this is sampled, unless the user then asks for all of it.
pub const SAMPLE: usize = 100;

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().map(|(name, _)| *name).chain([ITS_HELD_OUT])
}

#[derive(Clone, Copy)]
pub struct Questions {
    lab: LabClient,
    pub pack: RwSignal<PackChoice>,
    /// The name of the user's own pack, which stays on offer after they pick a built-in one.
    pub opened: RwSignal<Option<String>>,
    /// A public set that the user has picked but not yet agreed to download.
    pub offered: RwSignal<Option<String>>,
    pub selection: RwSignal<Selection>,
    pub method: RwSignal<Method>,
    /// Whether probes are asked in all their wordings.
    pub wordings: RwSignal<bool>,
    pub has_pictures: RwSignal<bool>,
}

impl Questions {
    pub fn new(lab: LabClient) -> Self {
        Self {
            lab,
            pack: RwSignal::new(PackChoice::BuiltIn("starter".into())),
            opened: RwSignal::default(),
            offered: RwSignal::default(),
            selection: RwSignal::default(),
            method: RwSignal::new(Method::Completion),
            wordings: RwSignal::new(false),
            has_pictures: RwSignal::new(false),
        }
    }

    pub async fn choose_pack(self, pack: PackChoice) -> Result<()> {
        let describe = DescribePack { pack: pack.clone(), selection: Selection::default() };
        let info: PackInfo = self.lab.ask(describe).await?;
        self.offered.set(None);
        self.method.set(info.method);
        self.wordings.set(false);
        self.has_pictures.set(info.has_pictures);
        self.selection.set(Selection {
            sample: (info.size > 2 * SAMPLE).then_some(SAMPLE),
            ..Selection::default()
        });
        self.pack.set(pack);
        Ok(())
    }

    /// Unless another file has been opened in the place of the job's.
    pub fn restore(self, job: &Job) {
        let pack = match self.opened.get_untracked() {
            Some(name) if name == job.pack => PackChoice::Opened,
            _ if built_in_names().any(|name| name == job.pack) => {
                PackChoice::BuiltIn(job.pack.clone())
            }
            _ => return,
        };
        self.pack.set(pack);
        self.selection.set(job.selection.clone());
        self.method.set(job.asking.method);
        self.wordings.set(job.asking.wordings);
        self.has_pictures.set(job.asking.conditions.contains(&Condition::Grey));
    }

    pub fn asking(self) -> Asking {
        let mut asking = Asking { wordings: self.wordings.get(), ..self.method.get().into() };
        asking.conditions.extend(self.has_pictures.get().then_some(Condition::Grey));
        asking
    }

    pub fn pack_name(self) -> String {
        match self.pack.get() {
            PackChoice::BuiltIn(name) => name,
            _ => self.opened.get().unwrap_or_default(),
        }
    }
}
