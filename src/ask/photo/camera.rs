//! A photo from the device's camera, which is on only while its view is shown.

use js_sys::{JSON, Reflect};
use leptos::html::Video;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{MediaStream, MediaStreamTrack};
use whosenorm_api::{Error, Result};

use crate::i18n::t;
use crate::widgets::picture::redraw;

/// Browsers offer it only over https, and on this machine.
pub fn is_offered() -> bool {
    Reflect::has(&window().navigator(), &"mediaDevices".into()).unwrap_or(false)
}

async fn open() -> std::result::Result<MediaStream, JsValue> {
    let wishes = JSON::parse(r#"{"video": {"facingMode": "environment", "width": 1280}}"#)?;
    let devices = window().navigator().media_devices()?;
    let opened = devices.get_user_media_with_constraints(wishes.unchecked_ref())?;
    Ok(JsFuture::from(opened).await?.unchecked_into())
}

fn close(stream: &MediaStream) {
    stream.get_tracks().iter().for_each(|track| track.unchecked_ref::<MediaStreamTrack>().stop());
}

/// `on_done` is given a `data:` URL, or nothing if the visitor cancels.
#[component]
pub fn Camera(on_done: Callback<Result<Option<String>>>) -> impl IntoView {
    let (video, is_ready) = (NodeRef::<Video>::new(), RwSignal::new(false));
    let stream = RwSignal::new_local(None::<MediaStream>);
    spawn_local(async move {
        match open().await {
            // The visitor may have left while the browser asked them.
            Ok(opened) if stream.is_disposed() => close(&opened),
            Ok(opened) => stream.set(Some(opened)),
            Err(_) => {
                let cause = t("No camera could be opened. Allow it in the browser, and try again.");
                on_done.try_run(Err(Error::input(cause)));
            }
        }
    });
    on_cleanup(move || stream.try_get_untracked().flatten().iter().for_each(close));
    Effect::new(move || {
        video.get().iter().for_each(|video| video.set_src_object(stream.get().as_ref()))
    });
    let take = move |_| {
        let Some(video) = video.get() else { return };
        let photo =
            redraw((video.video_width(), video.video_height()), |context, width, height| {
                context.draw_image_with_html_video_element_and_dw_and_dh(
                    &video, 0.0, 0.0, width, height,
                )
            });
        on_done.run(photo.map(Some));
    };
    let on_playing = move |_| {
        is_ready.set(true);
        crate::shell::focus("take-photo");
    };
    view! {
        <video node_ref=video autoplay playsinline prop:muted=true aria-label=t("Camera") on:playing=on_playing></video>
        <div class="buttons">
            <button id="take-photo" class="primary" disabled=move || !is_ready.get() on:click=take>{t("Take the photo")}</button>
            <button on:click=move |_| on_done.run(Ok(None))>{t("Cancel")}</button>
        </div>
    }
}
