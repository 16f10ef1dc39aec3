//! Starts a worker and sends it requests.

use std::cell::Cell;

use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use futures::lock::Mutex;
use js_sys::Array;
use wasm_bindgen::prelude::*;
use web_sys::{Event, Worker};
use whosenorm_api::progress::Observer;
use whosenorm_api::{Error, ErrorKind, Result};

use crate::Request;
use crate::message::{BUILD, buffers, decode, encode, field, object, other_version};

/// Dropping it ends the worker, which frees all of its memory.
pub struct Client {
    worker: Worker,
    /// What the worker posted, or why it can post no more.
    messages: Mutex<mpsc::UnboundedReceiver<Result<JsValue>>>,
    /// The worker answers in order, and its first answer says that it has started.
    asked: Cell<u64>,
    answered: Cell<u64>,
    /// Ends when the last call has its answer, or is cancelled.
    last_call: Cell<Option<oneshot::Receiver<()>>>,
    _listener: Closure<dyn Fn(Event)>,
}

fn not_started() -> Error {
    Error::network(
        "The model's worker could not be fetched: the server is down or out of reach. Try again when it is back.",
    )
}

fn crashed(event: &Event) -> Error {
    let cause = field(event, "message").and_then(|message| message.as_string());
    let cause = cause.as_deref().unwrap_or("no reason given");
    Error::internal(format!(
        "The worker crashed ({cause}). Try again, or with a smaller model or file."
    ))
}

impl Client {
    pub async fn start(script: &str) -> Result<Self> {
        let worker = Worker::new(script).map_err(|_| not_started())?;
        let ((sender, messages), has_started) = (mpsc::unbounded(), Cell::new(false));
        let listener = Closure::new(move |event: Event| {
            // An error would otherwise go on to this scope, and count as a crash of its own.
            event.prevent_default();
            // An error event has no data.
            let _ =
                sender.unbounded_send(match (field(&event, "data"), has_started.replace(true)) {
                    (Some(message), _) => Ok(message),
                    (None, true) => Err(crashed(&event)),
                    (None, false) => Err(not_started()),
                });
        });
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        worker.set_onerror(Some(listener.as_ref().unchecked_ref()));
        let (messages, (asked, answered, last_call)) = (messages.into(), Default::default());
        let client = Self { worker, messages, asked, answered, last_call, _listener: listener };
        match field(&client.answer(&()).await?, "ready") {
            Some(build) if build == BUILD => Ok(client),
            _ => Err(other_version()),
        }
    }

    pub async fn ask<R: Request>(&self, request: &R) -> Result<R::Reply> {
        self.call(request, &Array::new(), &()).await
    }

    /// `files` are Files or Blobs, and `observer` receives the worker's progress and notices.
    pub async fn call<R: Request>(
        &self,
        request: &R,
        files: &Array,
        observer: &dyn Observer,
    ) -> Result<R::Reply> {
        decode(self.exchange(R::NAME, encode(request)?, files, observer).await?)
    }

    async fn exchange(
        &self,
        name: &str,
        body: JsValue,
        files: &Array,
        observer: &dyn Observer,
    ) -> Result<JsValue> {
        let message = object(&[("name", &name.into()), ("body", &body), ("files", files)]);
        self.worker
            .post_message_with_transfer(&message, &buffers(&body))
            .map_err(|_| other_version())?;
        field(&self.answer(observer).await?, "reply").ok_or_else(other_version)
    }

    /// The answer to the request that was just posted. Those of cancelled calls are passed over.
    async fn answer(&self, observer: &dyn Observer) -> Result<JsValue> {
        let (number, (_turn, end_of_turn)) = (self.asked.get() + 1, oneshot::channel());
        self.asked.set(number);
        if let Some(earlier_call) = self.last_call.replace(Some(end_of_turn)) {
            let _ = earlier_call.await;
        }
        let mut messages = self.messages.lock().await;
        loop {
            let message = messages.next().await.ok_or_else(other_version)??;
            if let Some(progress) = field(&message, "progress") {
                observer.progress(decode(progress)?);
            } else if let Some(notice) = field(&message, "notice") {
                observer.notice(&decode::<String>(notice)?);
            } else {
                self.answered.update(|count| self.asked.get().min(count + 1));
                let is_ours = self.answered.get() >= number;
                match field(&message, "failed").map(decode::<Error>).transpose()? {
                    // After a crash, no other answer will come.
                    Some(error) if is_ours || error.kind == ErrorKind::Internal => {
                        return Err(error);
                    }
                    None if is_ours => return Ok(message),
                    _ => {}
                }
            }
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
    }
}
