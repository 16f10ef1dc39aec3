//! Gzipped run files, which shrink tenfold. They grow by a member for each batch.

use std::borrow::Cow;
use std::io::Read;

use whosenorm_api::limits::{RUN_BYTES, Unzipping};
use whosenorm_api::{Error, Result};

/// One gzip member. Members that follow one another read as one file.
pub fn compress(text: &str) -> Vec<u8> {
    let mut zipped = Vec::new();
    flate2::read::GzEncoder::new(text.as_bytes(), flate2::Compression::default())
        .read_to_end(&mut zipped)
        .expect("memory can be read");
    zipped
}

pub fn is_gzipped(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// The length of a gzipped file without a last member that was cut off in mid-write.
pub fn whole_members(bytes: &[u8]) -> Result<usize> {
    let (mut unzipping, mut rest) = (Unzipping::new(bytes, RUN_BYTES), bytes);
    let mut whole = 0;
    while !rest.is_empty() {
        match unzipping.measure(flate2::bufread::GzDecoder::new(&mut rest)) {
            Ok(()) => whole = bytes.len() - rest.len(),
            Err(_) if rest.is_empty() && whole > 0 => {}
            Err(error) => return Err(error),
        }
    }
    Ok(whole)
}

pub fn unzipped(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    RUN_BYTES.check(bytes.len())?;
    if !is_gzipped(bytes) {
        return Ok(bytes.into());
    }
    let (whole, mut plain) = (&bytes[..whole_members(bytes)?], Vec::new());
    flate2::read::MultiGzDecoder::new(whole).read_to_end(&mut plain).map_err(Error::input)?;
    Ok(plain.into())
}

/// The first bytes of a file's contents, whether it is gzipped or not, and whole or not.
pub(crate) fn start_of(bytes: &[u8], count: usize) -> Vec<u8> {
    if !is_gzipped(bytes) {
        return bytes[..count.min(bytes.len())].into();
    }
    let mut start = Vec::new();
    // What was unzipped before an error is kept.
    let _ = flate2::read::GzDecoder::new(bytes).take(count as u64).read_to_end(&mut start);
    start
}
