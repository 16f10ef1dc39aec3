//! What the model makes of the visitor's photo.

use std::sync::Arc;
use std::time::Duration;

use leptos::prelude::*;
use whosenorm_api::picture::Picture;
use whosenorm_api::{Error, Result};
use whosenorm_ask::photo::{PhotoAnswer, PhotoQuestion};
use whosenorm_ask::screening::HIDDEN;
use whosenorm_eval::pack::Probe;

use crate::ask::answerer::{Answerer, Target};
use crate::ask::route::Route;
use crate::i18n::t;
use crate::latest::Latest;

/// An answer takes seconds, so half a question is not worth beginning.
const TYPING_PAUSE: Duration = Duration::from_millis(600);

/// The question, and the photo's `data:` URL.
type Asked = (Probe, Arc<str>);

#[derive(Clone, Copy)]
pub struct PhotoAnswers {
    /// Or why the question cannot be asked.
    pub probe: Memo<Option<Result<Probe>>>,
    pub asked: Memo<Option<Asked>>,
    pub live: Latest<(Asked, Target), PhotoAnswer>,
    /// The visitor wants this one checked, and no other is sent to the server.
    pub to_check: RwSignal<Option<Asked>>,
    pub check: Latest<(Asked, Target), PhotoAnswer>,
}

impl PhotoAnswers {
    pub fn new(route: Route, answerer: Answerer) -> Self {
        let probe = Memo::new(move |_| {
            let asked = route.about_photo.get()?;
            let PhotoQuestion { question, options, place } = &asked;
            Some(match route.refuses([question, options, place]) {
                true => Err(Error::input(t("This kiosk does not take that. Try other words."))),
                false => asked.probe(),
            })
        });
        let asked = Memo::new(move |_| probe.get()?.ok().zip(route.photo.get()));
        let ask = move |((probe, photo), target): (Asked, Target)| async move {
            let (photo, model) = (Picture::from_data_url(&photo)?, &mut answerer.connect(&target));
            let mut answer = PhotoAnswer::ask(probe, &photo, target.source, model).await?;
            let unfit = answer.columns.iter_mut().filter(|column| route.refuses([&column.words]));
            unfit.for_each(|column| column.words = HIDDEN.into());
            Ok(answer)
        };
        let to_check = RwSignal::new(None);
        Effect::watch(move || route.photo.track(), move |(), _, _| to_check.set(None), false);
        let wanted = move || asked.get().filter(|asked| to_check.read().as_ref() == Some(asked));
        Self {
            probe,
            asked,
            live: Latest::new(move || asked.get().zip(answerer.target()), TYPING_PAUSE, ask),
            to_check,
            check: Latest::new(move || wanted().zip(answerer.server()), Duration::ZERO, ask),
        }
    }

    /// For exactly the present photo and question.
    pub fn current(self) -> Option<PhotoAnswer> {
        self.live.get()?.ok()
    }

    pub fn is_working(self) -> bool {
        self.live.is_working() || self.check.is_working()
    }
}
