//! The worker's side: takes requests one at a time, and posts their answers.

use std::cell::Cell;

use futures::StreamExt;
use futures::channel::mpsc;
use js_sys::{Array, Date};
use serde::Serialize;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};
use whosenorm_api::progress::{Observer, Progress};
use whosenorm_api::{Error, Result};

use crate::Request;
use crate::message::{BUILD, buffers, decode, encode, field, object, other_version};

const MILLISECONDS_BETWEEN_UPDATES: f64 = 80.0;

pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(fields: &[(&str, &JsValue)]) {
    let message = object(fields);
    // This fails only when the page has gone.
    let _ = scope().post_message_with_transfer(&message, &buffers(&message));
}

/// With plain numbers, since `whosenorm.js` hands these to its caller.
fn post_plain(key: &str, value: &impl Serialize) {
    post(&[(key, &serde_wasm_bindgen::to_value(value).unwrap_or_default())]);
}

/// A request that has not yet been dispatched by its name.
pub struct Call {
    pub name: String,
    pub files: Array,
    body: JsValue,
}

/// A reply that is ready to be posted.
pub struct Reply(JsValue);

impl Call {
    pub async fn answer<R: Request>(
        &self,
        handler: impl AsyncFnOnce(R) -> Result<R::Reply>,
    ) -> Result<Reply> {
        encode(&handler(decode(self.body.clone())?).await?).map(Reply)
    }

    pub fn unknown(&self) -> Error {
        other_version()
    }
}

pub fn serve(mut handler: impl AsyncFnMut(&Call) -> Result<Reply> + 'static) {
    // Without this, the client would wait for ever.
    std::panic::set_hook(Box::new(|panic| {
        let message =
            format!("The model's worker crashed ({panic}). Try again, or a smaller model.");
        post_plain("failed", &Error::internal(message));
    }));
    let (sender, mut messages) = mpsc::unbounded();
    let listener = Closure::<dyn Fn(MessageEvent)>::new(move |event: MessageEvent| {
        drop(sender.unbounded_send(event.data()))
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    wasm_bindgen_futures::spawn_local(async move {
        while let Some(message) = messages.next().await {
            let [name, files, body] =
                ["name", "files", "body"].map(|key| field(&message, key).unwrap_or_default());
            let call = Call {
                name: name.as_string().unwrap_or_default(),
                files: files.dyn_into().unwrap_or_default(),
                body,
            };
            match handler(&call).await {
                Ok(Reply(reply)) => post(&[("to", &name), ("reply", &reply)]),
                Err(error) => post_plain("failed", &error),
            }
        }
    });
    post_plain("ready", &BUILD);
}

/// Passes progress on to the client, no faster than it can be read.
#[derive(Default)]
pub struct Caller {
    last_update: Cell<f64>,
}

impl Observer for Caller {
    fn progress(&self, progress: Progress) {
        if progress.done == progress.total
            || Date::now() - self.last_update.get() > MILLISECONDS_BETWEEN_UPDATES
        {
            self.last_update.set(Date::now());
            post_plain("progress", &progress);
        }
    }

    fn notice(&self, message: &str) {
        post_plain("notice", &message);
    }
}
