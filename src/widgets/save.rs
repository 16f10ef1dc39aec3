//! Files and text out of the page.

use std::time::Duration;

use js_sys::Array;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, BlobPropertyBag, CanvasRenderingContext2d, HtmlAnchorElement, HtmlCanvasElement,
    HtmlImageElement, Url,
};
use whosenorm_api::Error;
use whosenorm_eval::pack::Pack;
use whosenorm_report::plot::{Picture, Plot};

use super::fields::problem;
use super::words::{caveat, tones};
use crate::i18n::t;

pub(super) fn element<T: JsCast>(tag: &str) -> Result<T, JsValue> {
    document().create_element(tag).map(JsCast::unchecked_into)
}

pub fn save_address(name: &str, address: &str) -> Result<(), JsValue> {
    let link: HtmlAnchorElement = element("a")?;
    link.set_href(address);
    link.set_download(name);
    link.click();
    // Safari asks its user first, and reads the file only then.
    let address = address.to_owned();
    set_timeout(move || drop(Url::revoke_object_url(&address)), Duration::from_secs(60));
    Ok(())
}

fn address_of(text: &str, kind: &str) -> Result<String, JsValue> {
    let options = BlobPropertyBag::new();
    options.set_type(kind);
    Url::create_object_url_with_blob(&Blob::new_with_str_sequence_and_options(
        &Array::of1(&text.into()),
        &options,
    )?)
}

pub fn save_text(name: &str, text: &str, kind: &str) -> Result<(), JsValue> {
    save_address(name, &address_of(text, kind)?)
}

/// A browser that refuses a download says so itself.
pub fn save_bytes(name: &str, bytes: &[u8]) {
    let blob = Blob::new_with_u8_array_sequence(&Array::of1(&js_sys::Uint8Array::from(bytes)));
    let _ = blob.and_then(|blob| save_address(name, &Url::create_object_url_with_blob(&blob)?));
}

pub fn save_pack(name: &str, pack: &Pack) -> whosenorm_api::Result<()> {
    let json = serde_json::to_string_pretty(pack).map_err(Error::internal)?;
    save_text(name, &json, "application/json")
        .map_err(|_| Error::storage(t("The browser could not make that file.")))
}

pub async fn save_as_png(name: &str, svg: &str) -> Result<(), JsValue> {
    const SCALE: u32 = 2;
    let (image, canvas): (HtmlImageElement, HtmlCanvasElement) =
        (element("img")?, element("canvas")?);
    image.set_src(&address_of(svg, "image/svg+xml")?);
    JsFuture::from(image.decode()).await?;
    canvas.set_width(image.natural_width() * SCALE);
    canvas.set_height(image.natural_height() * SCALE);
    let pen: CanvasRenderingContext2d =
        canvas.get_context("2d")?.ok_or(JsValue::NULL)?.unchecked_into();
    pen.draw_image_with_html_image_element_and_dw_and_dh(
        &image,
        0.0,
        0.0,
        canvas.width().into(),
        canvas.height().into(),
    )?;
    Url::revoke_object_url(&image.src())?;
    save_address(name, &canvas.to_data_url()?)
}

/// A chart, with the title and captions that a file of it must carry. The caveat is always added.
pub struct Chart {
    pub title: String,
    pub plot: Plot,
    pub captions: Vec<String>,
}

pub fn picture_buttons(chart: impl Fn() -> Option<Chart> + 'static) -> AnyView {
    let (chart, has_failed) =
        (StoredValue::new_local(Box::new(chart) as Box<dyn Fn() -> _>), RwSignal::new(false));
    let save = move |as_png: bool| {
        let Some(Chart { title, plot, mut captions }) = chart.with_value(|chart| untrack(chart))
        else {
            return;
        };
        captions.push(caveat() + " · whosenorm");
        let svg = Picture {
            title: &title,
            plot: &plot,
            chance: &t("chance"),
            key: &tones(),
            captions: &captions,
        }
        .svg();
        spawn_local(async move {
            let saved = match as_png {
                true => save_as_png("whosenorm.png", &svg).await,
                false => save_text("whosenorm.svg", &svg, "image/svg+xml"),
            };
            has_failed.try_set(saved.is_err());
        });
    };
    view! {
        <div class="buttons small">
            <button on:click=move |_| save(true)>{t("Save as PNG")}</button>
            <button on:click=move |_| save(false)>{t("Save as SVG")}</button>
            {move || has_failed.get().then(|| problem(t("The browser could not make that file.")))}
        </div>
    }
    .into_any()
}

/// The text is shown too, since a page over plain http has no clipboard.
pub fn copyable(label: String, text: Signal<String>) -> AnyView {
    let copied = RwSignal::new(None);
    let copy = move |_| {
        let words = text.get_untracked();
        let writing = JsFuture::from(window().navigator().clipboard().write_text(&words));
        spawn_local(async move { drop(copied.try_set(writing.await.ok().map(|_| words))) });
    };
    let words = move || if copied.get() == Some(text.get()) { t("Copied") } else { t("Copy") };
    view! {
        <div class="copyable">
            <textarea readonly dir="ltr" rows="3" aria-label=label prop:value=text></textarea>
            {window().is_secure_context().then(|| view! { <button aria-live="polite" on:click=copy>{words}</button> })}
        </div>
    }
    .into_any()
}

pub fn qr_code(label: String, (width, path): (usize, String)) -> AnyView {
    const QUIET_ZONE: usize = 4;
    let frame = format!("-{QUIET_ZONE} -{QUIET_ZONE} {0} {0}", width + 2 * QUIET_ZONE);
    view! { <svg class="qr" viewBox=frame role="img" aria-label=label shape-rendering="crispEdges"><path d=path /></svg> }
        .into_any()
}
