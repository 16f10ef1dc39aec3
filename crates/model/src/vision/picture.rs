//! From a picture's file to the square of pixels that the encoder sees. The browser runs this code
//! too, so it sees the same pixels as a server.

use std::io::Cursor;

use data_url::DataUrl;
use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, RgbImage};
use whosenorm_api::limits::{PICTURE_BYTES, PICTURE_PIXELS, PICTURE_SIDE};
use whosenorm_api::{Error, Result};

/// Only colours. Nothing else of the file is kept, such as where it was taken.
pub struct Pixels(RgbImage);

impl Pixels {
    /// Turns the picture upright, puts it on white, and stretches it to a square, as Idefics3 expects.
    pub fn from_data_url(url: &str, side: usize) -> Result<Self> {
        let not_data = || {
            Error::input("it is not a data: URL. Send the picture itself, not its path or address.")
        };
        let url = DataUrl::process(url).map_err(|_| not_data())?;
        let (file, _) = url.decode_to_vec().map_err(|_| Error::input("its base64 is damaged."))?;
        PICTURE_BYTES.check(file.len())?;
        let (picture, side) = (on_white(decode(&file)?), side as u32);
        Ok(Self(imageops::resize(&picture, side, side, FilterType::Lanczos3)))
    }

    pub(crate) fn from_fn(side: usize, colour: impl Fn(u32, u32) -> [u8; 3]) -> Self {
        Self(RgbImage::from_fn(side as u32, side as u32, |x, y| colour(x, y).into()))
    }

    /// Channels 0, 1 and 2 are red, green and blue.
    pub fn level(&self, x: usize, y: usize, channel: usize) -> u8 {
        self.0.get_pixel(x as u32, y as u32)[channel]
    }
}

fn decode(file: &[u8]) -> Result<DynamicImage> {
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format().map_err(Error::input)?;
    let mut decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    PICTURE_SIDE.check(width.max(height))?;
    PICTURE_PIXELS.check(u64::from(width) * u64::from(height))?;
    let orientation = decoder.orientation().map_err(unreadable)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

fn unreadable(error: ImageError) -> Error {
    let cause = error.to_string();
    Error::input(format!(
        "it cannot be read ({}). Save it again as JPEG, PNG or WebP.",
        cause.trim()
    ))
}

fn on_white(picture: DynamicImage) -> RgbImage {
    if !picture.color().has_alpha() {
        return picture.into_rgb8();
    }
    let picture = picture.into_rgba8();
    RgbImage::from_fn(picture.width(), picture.height(), |x, y| {
        let [colour @ .., opacity] = picture.get_pixel(x, y).0.map(u32::from);
        colour.map(|level| ((level * opacity + 255 * (255 - opacity) + 127) / 255) as u8).into()
    })
}
