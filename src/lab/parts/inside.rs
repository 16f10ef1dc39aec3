//! A look inside the model that is picked now, for one of a run's probes.

use leptos::prelude::*;
use whosenorm_ask::inside::Inside;
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::pack::Probe;
use whosenorm_eval::run::RunSource;

use super::freely::asking_buttons;
use super::picture::ProbePicture;
use crate::i18n::t;
use crate::lab::runner;
use crate::lab::state::State;
use crate::lab::state::jobs::RunState;
use crate::widgets::inside::inside;

pub fn look_inside(
    probe: Probe,
    scoring: Signal<Option<(Method, Rule)>>,
    picture: ProbePicture,
) -> AnyView {
    let (state, probe) = (State::get(), StoredValue::new(probe));
    let found = RwSignal::new(None::<((Method, Rule), RunSource, Inside)>);
    let ask = move |side: RunState| {
        let Some(scoring) = scoring.get_untracked() else { return };
        let pictures = Vec::from_iter(picture.own.get_untracked()).into();
        runner::look_inside(state, side, (probe.get_value(), scoring, pictures), move |inside| {
            _ = found.try_set(Some((scoring, side.source, inside)))
        });
    };
    let shown = move || {
        found
            .get()
            .filter(|(asked, ..)| Some(*asked) == scoring.get())
            .map(|(_, source, found)| inside(&found, source))
    };
    view! {
        <details class="look-inside" hidden=move || picture.is_missing()>
            <summary>{t("Look inside")}</summary>
            {asking_buttons(ask)}
            {shown}
        </details>
    }
    .into_any()
}
