//! Has each way judged on the held-out probes, and shows the scoreboard.

use std::rc::Rc;

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use whosenorm_api::progress::{Observer, Progress};
use whosenorm_ask::change::{Outcome, Remedy, Scoreboard, Test, Way};
use whosenorm_lab::protocol::JudgeRemedy;

use super::{Changing, Device};
use crate::i18n::{t, tf};
use crate::widgets::fields::{hint, problem, select};
use crate::widgets::progress::progress_bar;
use crate::widgets::scoreboard::{scoreboard, way_name};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    model: String,
    test: Test,
    way: Way,
    remedy: Remedy,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Judged {
    inputs: Inputs,
    outcome: Outcome,
}

struct Judging(RwSignal<Option<(Way, Option<f64>)>>);

impl Observer for Judging {
    fn progress(&self, Progress { done, total, .. }: Progress) {
        self.0.try_update(|judging| {
            judging.iter_mut().for_each(|(_, share)| *share = Some(done as f64 / total as f64))
        });
    }
}

impl<D: Device> Changing<D> {
    fn inputs(self, way: Way) -> Option<Inputs> {
        Some(Inputs {
            model: self.device.model()?,
            test: self.test()?,
            way,
            remedy: self.remedy(way)?.ok()?,
        })
    }

    fn unjudged(self) -> Option<Inputs> {
        let mut wanted = Way::ALL.into_iter().filter_map(|way| self.inputs(way));
        wanted.find(|inputs| self.judged.read().iter().all(|judged| judged.inputs != *inputs))
    }

    fn judge(self) {
        let Some(first) = untrack(|| self.unjudged().filter(|_| self.judging.read().is_none()))
        else {
            return;
        };
        self.judging_failure.set(None);
        self.judging.set(Some((first.way, None)));
        self.spawn(async move {
            for way in Way::ALL {
                let Some(inputs) = untrack(|| self.inputs(way).filter(|_| !self.is_current(way)))
                else {
                    continue;
                };
                self.judging.set(Some((way, None)));
                let request = JudgeRemedy(inputs.test.clone(), inputs.remedy.clone());
                match self.device.ask(request, Rc::new(Judging(self.judging))).await {
                    Ok(outcome) => self.judged.update(|judged| {
                        // Columns on other probes or another model could not stand side by side.
                        judged.retain(|Judged { inputs: old, .. }| {
                            old.way != way
                                && (&old.model, &old.test) == (&inputs.model, &inputs.test)
                        });
                        judged.push(Judged { inputs, outcome });
                        judged.sort_by_key(|judged| judged.inputs.way as usize);
                    }),
                    Err(error) => self.judging_failure.set(Some(error)),
                }
            }
            self.judging.set(None);
        });
    }

    fn is_current(self, way: Way) -> bool {
        self.inputs(way)
            .is_some_and(|inputs| self.judged.read().iter().any(|judged| judged.inputs == inputs))
    }

    /// With the ways that pass `is_shown`. `None` if that leaves none.
    fn scoreboard(self, is_shown: impl Fn(Way) -> bool) -> Option<Scoreboard> {
        let judged: Vec<_> =
            self.judged.get().into_iter().filter(|judged| is_shown(judged.inputs.way)).collect();
        let community = judged.first()?.inputs.test.community.clone();
        Some(Scoreboard {
            community,
            outcomes: judged
                .into_iter()
                .map(|judged| (judged.inputs.way, judged.outcome))
                .collect(),
        })
    }

    /// Only what holds for the present words.
    pub fn current_scoreboard(self) -> Option<Scoreboard> {
        self.scoreboard(|way| self.is_current(way))
    }
}

pub fn scoreboard_panel<D: Device>(changing: Changing<D>) -> AnyView {
    let communities = move || {
        let names =
            changing.held_out.get().communities.into_keys().map(|name| (Some(name.clone()), name));
        [(None, t("Choose one"))].into_iter().chain(names).collect()
    };
    let community = move || Some(changing.test()?.community);
    let progress = move || {
        let (way, done) = changing.judging.get()?;
        Some(progress_bar(tf("Judging: {way}", &[("way", &way_name(way))]), done))
    };
    let shown = Memo::new(move |_| {
        let outdated: Vec<Way> =
            Way::ALL.into_iter().filter(|&way| !changing.is_current(way)).collect();
        Some((changing.scoreboard(|_| true)?, outdated))
    });
    view! {
        <section class="panel" aria-labelledby="scoreboard">
            <h2 id="scoreboard">{t("Did it help?")}</h2>
            {hint(t("The scoreboard asks roughly 200 English questions that none of the three ways has seen. It has probes for these communities only."))}
            <div class="row">
                {select("community", t("The community that should gain"), communities, community, move |name| changing.changes.write().community = name)}
                <button id="judge" class="primary" disabled=move || changing.is_working() || changing.unjudged().is_none() on:click=move |_| changing.judge()>{t("Fill in the scoreboard")}</button>
            </div>
            {progress}
            {move || changing.judging_failure.get().map(|error| problem(error.message))}
            {move || shown.get().map(|(board, outdated)| scoreboard(&board, &outdated))}
        </section>
    }
    .into_any()
}
