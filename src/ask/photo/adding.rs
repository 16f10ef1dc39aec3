//! A photo from a file, a paste or a drop.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{ClipboardEvent, DataTransfer, File};

use crate::ask::route::Route;
use crate::clients::LabClient;
use crate::widgets::picture::read_picture;

#[derive(Clone, Copy)]
pub struct PhotoInput {
    route: Route,
    lab: LabClient,
    /// Shows the screen for photos.
    pub open: Callback<()>,
    /// How many files were given, so that a slow one never replaces a later one.
    given: StoredValue<u32>,
}

fn first_file(transfer: &DataTransfer) -> Option<File> {
    transfer.files()?.get(0)
}

impl PhotoInput {
    /// From now on, a picture can be pasted or dropped anywhere on the page.
    pub fn listen(route: Route, lab: LabClient, open: Callback<()>) -> Self {
        let input = Self { route, lab, open, given: StoredValue::new(0) };
        window_event_listener(leptos::ev::dragover, |event| {
            if event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0)) {
                event.prevent_default();
            }
        });
        window_event_listener(leptos::ev::drop, move |event| {
            if let Some(file) = event.data_transfer().as_ref().and_then(first_file) {
                event.prevent_default();
                input.add(file);
            }
        });
        window_event_listener_untyped("paste", move |event| {
            let Some(data) = event.unchecked_ref::<ClipboardEvent>().clipboard_data() else {
                return;
            };
            // Word processors copy a picture of their text along with it.
            let is_typing = document().query_selector("input:focus, textarea:focus");
            let is_text = is_typing.is_ok_and(|field| field.is_some())
                && data.get_data("text/plain").is_ok_and(|text| !text.is_empty());
            if let Some(file) = first_file(&data).filter(|_| !is_text) {
                event.prevent_default();
                input.add(file);
            }
        });
        input
    }

    /// A kiosk takes only what its camera sees.
    pub fn add(self, file: File) {
        if self.route.is_kiosk() {
            return;
        }
        *self.given.write_value() += 1;
        let turn = self.given.get_value();
        self.lab.attempt(async move {
            let photo = read_picture(&file).await?;
            if self.given.get_value() == turn {
                self.route.set_photo(Some(photo));
                self.open.run(());
            }
            Ok(())
        });
    }
}
