//! Pictures into the page. Each is drawn anew and small, so nothing else of its file is kept.

use js_sys::{Promise, Reflect};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, CanvasRenderingContext2d, FileReader, HtmlCanvasElement, HtmlImageElement};
use whosenorm_api::limits::PICTURE_BYTES;
use whosenorm_api::picture::check_size;
use whosenorm_api::{Error, Result};

use super::save::element;
use crate::i18n::t;

/// More than a model sees, and enough for a wall.
const LONGER_SIDE: f64 = 800.0;
const JPEG_QUALITY: f64 = 0.85;

fn unreadable(_: JsValue) -> Error {
    Error::input(t("This browser cannot read that as a picture. Save it as JPEG, PNG or WebP."))
}

/// Gives a `data:` URL, from any format that the browser can show.
pub async fn read_picture(file: &Blob) -> Result<String> {
    let located = |error: Error| error.within("The picture");
    PICTURE_BYTES.check(file.size() as u64).map_err(located)?;
    let image = load(file).await.map_err(unreadable)?;
    let size = (image.natural_width(), image.natural_height());
    check_size(size.0.into(), size.1.into()).map_err(located)?;
    redraw(size, |context, width, height| {
        context.draw_image_with_html_image_element_and_dw_and_dh(&image, 0.0, 0.0, width, height)
    })
}

async fn load(file: &Blob) -> std::result::Result<HtmlImageElement, JsValue> {
    let (reader, image): (_, HtmlImageElement) = (FileReader::new()?, element("img")?);
    let read = Promise::new(&mut |done, _| reader.set_onloadend(Some(&done)));
    reader.read_as_data_url(file)?;
    JsFuture::from(read).await?;
    let loaded = Promise::new(&mut |done, failed| {
        image.set_onload(Some(&done));
        image.set_onerror(Some(&failed));
    });
    image.set_src(&reader.result()?.as_string().unwrap_or_default());
    JsFuture::from(loaded).await.map(|_| image)
}

/// `draw` is given a white canvas, and its width and height. Gives a `data:` URL.
pub fn redraw(
    (width, height): (u32, u32),
    draw: impl FnOnce(&CanvasRenderingContext2d, f64, f64) -> std::result::Result<(), JsValue>,
) -> Result<String> {
    let scale = (LONGER_SIDE / f64::from(width.max(height))).min(1.0);
    let [width, height] = [width, height].map(|side| (f64::from(side) * scale).ceil());
    let encode = || {
        let canvas: HtmlCanvasElement = element("canvas")?;
        canvas.set_width(width as u32);
        canvas.set_height(height as u32);
        let context = canvas.get_context("2d")?.filter(|_| width * height > 0.0);
        let context: CanvasRenderingContext2d = context.ok_or(JsValue::NULL)?.unchecked_into();
        Reflect::set(&context, &"imageSmoothingQuality".into(), &"high".into())?;
        context.set_fill_style_str("white");
        context.fill_rect(0.0, 0.0, width, height);
        draw(&context, width, height)?;
        canvas.to_data_url_with_type_and_encoder_options("image/jpeg", &JPEG_QUALITY.into())
    };
    encode().map_err(unreadable)
}
