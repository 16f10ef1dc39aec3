//! From a picture's file to the square of pixels that the encoder sees. The browser runs this code
//! too, so it sees the same pixels as a server.

use std::io::Cursor;

use fast_image_resize::Resizer;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use image::{DynamicImage, ImageDecoder, ImageError, ImageReader, RgbImage};
use whosenorm_api::picture::{self, check_size, file_in};
use whosenorm_api::{Error, Result};

/// transformers first makes a picture's longer side this many times the encoder's.
const FIRST_SCALE: u32 = 4;

/// Only colours. Nothing else of the file is kept, such as where it was taken.
pub struct Pixels(RgbImage);

impl Pixels {
    /// Turns the picture upright, puts it on white, and stretches it to a square. It is resized in
    /// the same steps as in transformers, since a level's rounding can move a score by 0.1.
    pub fn from_data_url(url: &str, side: usize) -> Result<Self> {
        let decoded = decode(&file_in(url)?)?;
        let (mut picture, side) = (on_white(decoded), side as u32);
        let (width, height) = with_longer_side(picture.dimensions(), FIRST_SCALE * side);
        for size in [(width, picture.height()), (width, height), (side, height), (side, side)] {
            picture = resized(&picture, size)?;
        }
        Ok(Self(picture))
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
    check_size(width.into(), height.into())?;
    let orientation = decoder.orientation().map_err(unreadable)?;
    let mut picture = DynamicImage::from_decoder(decoder).map_err(unreadable)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}

fn unreadable(error: ImageError) -> Error {
    picture::unreadable(error.to_string().trim())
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

/// The shorter side is rounded down, and then up to an even number.
fn with_longer_side((width, height): (u32, u32), longer: u32) -> (u32, u32) {
    let aspect = f64::from(width) / f64::from(height);
    let shorter = |side: f64| (side as u32).next_multiple_of(2).max(1);
    match width >= height {
        true => (longer, shorter(f64::from(longer) / aspect)),
        false => (shorter(f64::from(longer) * aspect), longer),
    }
}

/// With a Lanczos filter.
fn resized(picture: &RgbImage, (width, height): (u32, u32)) -> Result<RgbImage> {
    let mut resized = RgbImage::new(width, height);
    let source = TypedImageRef::<U8x3>::from_buffer(picture.width(), picture.height(), picture)
        .map_err(Error::internal)?;
    let mut target =
        TypedImage::<U8x3>::from_buffer(width, height, &mut resized).map_err(Error::internal)?;
    Resizer::new().resize_typed(&source, &mut target, None).map_err(Error::internal)?;
    Ok(resized)
}
