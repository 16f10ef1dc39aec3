//! What the model makes of the open draft, as it is written.

use std::time::Duration;

use leptos::prelude::*;
use whosenorm_api::{Error, Result};
use whosenorm_ask::inside::Inside;
use whosenorm_ask::options::ProbeResult;
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::pack::{Pictures, Probe};
use whosenorm_eval::run::RunSource;
use whosenorm_packs::draft::localized;

use super::editor::Editor;
use crate::ask::answerer::{Answerer, Target};
use crate::ask::route::Route;
use crate::i18n::t;
use crate::latest::{Latest, TYPING_PAUSE};

type Asked = (Probe, Method);

#[derive(Clone, Copy)]
pub struct Results {
    route: Route,
    /// Or why the draft cannot be asked yet.
    pub asked: Memo<Result<Asked>>,
    pub live: Latest<(Asked, Target), ProbeResult>,
    /// The visitor wants this one checked, and no other is sent to the server.
    pub to_check: RwSignal<Option<Asked>>,
    pub check: Latest<(Asked, Target), ProbeResult>,
    pub is_inside_open: RwSignal<bool>,
    pub inside: Latest<(Asked, Rule, Target), (RunSource, Inside)>,
}

impl Results {
    pub fn new(route: Route, answerer: Answerer, editor: Editor) -> Self {
        let asked = Memo::new(move |_| {
            let draft = editor.draft();
            let Probe { question, community, setting, unnamed, options, .. } = &draft.probe;
            let texts = [question, community, setting, unnamed, &draft.other_community];
            if route.refuses(texts.into_iter().chain(options)) {
                return Err(Error::input(t("This kiosk does not take that. Try other words.")));
            } else if !draft.has_options() {
                return Err(Error::input(t("Give it at least two options.")));
            } else if draft.repeats_an_option() {
                return Err(Error::input(t("Make each option different.")));
            }
            Ok((draft.probe()?, editor.open.read().method))
        });
        let present = move || asked.get().ok().filter(|_| route.has_options());
        let ask = move |((probe, method), target): (Asked, Target)| async move {
            ProbeResult::ask(&probe, method, target.source, &mut answerer.connect(&target)).await
        };
        let to_check = RwSignal::new(None);
        let wanted = move || present().filter(|asked| to_check.read().as_ref() == Some(asked));
        let is_inside_open = RwSignal::new(false);
        let inspected = move || {
            Some((
                present().filter(|_| is_inside_open.get())?,
                editor.open.read().rule(),
                answerer.target()?,
            ))
        };
        let inspect = move |((probe, method), rule, target): (Asked, Rule, Target)| async move {
            let found = Inside::ask(
                &localized(probe),
                (method, rule),
                &Pictures::default(),
                &mut answerer.connect(&target),
            )
            .await?;
            Ok((target.source, found))
        };
        Self {
            is_inside_open,
            // It asks much more than the bars do, so it waits for a longer pause.
            inside: Latest::new(inspected, 3 * TYPING_PAUSE, inspect),
            route,
            asked,
            live: Latest::new(move || present().zip(answerer.target()), TYPING_PAUSE, ask),
            to_check,
            check: Latest::new(move || wanted().zip(answerer.server()), Duration::ZERO, ask),
        }
    }

    /// For exactly the present draft.
    pub fn current(self) -> Option<ProbeResult> {
        self.live.get()?.ok()
    }

    pub fn needs_model(self) -> bool {
        self.route.has_options() && self.asked.read().is_ok()
    }

    pub fn is_working(self) -> bool {
        self.live.is_working() || self.check.is_working() || self.inside.is_working()
    }
}
