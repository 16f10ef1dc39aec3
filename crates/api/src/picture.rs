//! A picture's file, as packs, lessons and requests carry it. Only a model decodes it.

use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use data_url::DataUrl;
use imagesize::ImageType;
use serde::{Deserialize, Serialize, Serializer};

use crate::digest::sha256;
use crate::limits::{PICTURE_BYTES, PICTURE_PIXELS, PICTURE_SIDE};
use crate::{Error, Result};

/// A PNG file of one pixel, with 128 in every channel.
const GREY: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

/// It is written as its `data:` URL, and is cheap to clone.
#[derive(Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Picture {
    sha256: String,
    data_url: Arc<str>,
}

impl Picture {
    /// Only the file's header is checked.
    pub fn from_file(file: &[u8]) -> Result<Self> {
        PICTURE_BYTES.check(file.len())?;
        let kind = kind_of(file).ok_or_else(|| unreadable("it is in no format that is read"))?;
        let size = imagesize::blob_size(file).map_err(|_| unreadable("its header is damaged"))?;
        check_size(size.width as u64, size.height as u64)?;
        let data_url = format!("data:image/{kind};base64,{}", BASE64_STANDARD.encode(file));
        Ok(Self { sha256: sha256(file), data_url: data_url.into() })
    }

    pub fn from_data_url(url: &str) -> Result<Self> {
        Self::from_file(&file_in(url)?)
    }

    /// It shows nothing, so what a model says of it comes from the question alone.
    pub fn grey() -> &'static Self {
        static PICTURE: LazyLock<Picture> =
            LazyLock::new(|| Picture::from_data_url(GREY).expect("a test decodes it"));
        &PICTURE
    }

    /// Of its file.
    pub fn sha256(&self) -> &str {
        &self.sha256
    }

    pub fn data_url(&self) -> &Arc<str> {
        &self.data_url
    }

    /// Its file's size, to within a few bytes.
    pub fn bytes(&self) -> usize {
        self.data_url.len() / 4 * 3
    }
}

impl TryFrom<String> for Picture {
    type Error = Error;

    fn try_from(url: String) -> Result<Self> {
        Self::from_data_url(&url).map_err(|error| error.within("a picture"))
    }
}

impl Serialize for Picture {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.data_url)
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Picture").field(&self.sha256).finish()
    }
}

/// `jpeg`, `png` or `webp`, if the file begins as one of them.
pub fn kind_of(file: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(file).ok()? {
        ImageType::Jpeg => Some("jpeg"),
        ImageType::Png => Some("png"),
        ImageType::Webp => Some("webp"),
        _ => None,
    }
}

/// The file that a `data:` URL holds.
pub fn file_in(url: &str) -> Result<Vec<u8>> {
    let url = DataUrl::process(url).map_err(|_| {
        Error::input("it is not a data: URL. Send the picture itself, not its path or address.")
    })?;
    let (file, _) = url.decode_to_vec().map_err(|_| Error::input("its base64 is damaged."))?;
    PICTURE_BYTES.check(file.len()).map(|()| file)
}

pub fn check_size(width: u64, height: u64) -> Result<()> {
    PICTURE_SIDE.check(width.max(height))?;
    PICTURE_PIXELS.check(width * height)
}

pub fn unreadable(cause: &str) -> Error {
    Error::input(format!("it cannot be read ({cause}). Save it again as JPEG, PNG or WebP."))
}
