//! The picture that a probe was asked with.

use leptos::prelude::*;
use whosenorm_api::picture::Picture;
use whosenorm_eval::pack::Probe;
use whosenorm_eval::trial::Condition;
use whosenorm_lab::tasks::GetPicture;

use crate::i18n::{t, tf};
use crate::lab::state::State;
use crate::widgets::fields::hint;

pub fn probe_picture(picture: &Picture) -> AnyView {
    view! { <img class="probe-picture" src=picture.data_url().to_string() alt=t("The question's picture") /> }.into_any()
}

#[derive(Clone, Copy)]
pub struct ProbePicture {
    /// `None` for a probe that has no picture.
    name: StoredValue<Option<String>>,
    /// The probe's own, under any condition.
    pub own: Signal<Option<Picture>>,
    /// `None` also where the run's pack is not open.
    pub shown: Signal<Option<Picture>>,
}

impl ProbePicture {
    pub fn of(probe: &Probe, condition: Signal<Condition>) -> Self {
        let sha256 = probe.image_sha256.clone();
        let name = probe.has_picture().then(|| format!("{} {sha256:.8}", probe.image));
        let own: Option<Memo<Option<Picture>>> = (name.as_ref())
            .map(|_| State::get().lab.follow(move || Some(GetPicture(sha256.clone()))));
        let shown = move || match (own?, condition.get()) {
            (_, Condition::Grey) => Some(Picture::grey().clone()),
            (own, _) => own.get(),
        };
        Self {
            name: StoredValue::new(name),
            own: Signal::derive(move || own?.get()),
            shown: Signal::derive(shown),
        }
    }

    pub fn is_missing(self) -> bool {
        self.name.read_value().is_some() && self.shown.read().is_none()
    }

    pub fn view(self) -> Option<AnyView> {
        let name = self.name.get_value()?;
        let picture = move || match self.shown.get() {
            Some(picture) => probe_picture(&picture),
            None => hint(tf(
                "Picture: {name}. A run holds no pictures, so open its pack to see it.",
                &[("name", &name.trim())],
            )),
        };
        Some(picture.into_any())
    }
}
