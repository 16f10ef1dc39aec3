//! The most that a file may hold. `docs/limits.md` lists these beside the server's and the rooms'.

use std::io::{self, Read};

use crate::{Error, Result, wording};

#[derive(Debug, Clone, Copy)]
pub struct Limit {
    pub most: u64,
    unit: &'static str,
    way_on: &'static str,
}

const BYTES: &str = "bytes";
const MB: u64 = 1_000_000;
const SPLIT: &str = "Split it into smaller files.";
const SEVERAL_CASES: &str = "Send its continuations as several cases.";
const SMALLER: &str = "Save a smaller copy of it.";
const DAMAGED: &str = "No real model has, so download it again.";

const fn limit(most: u64, unit: &'static str, way_on: &'static str) -> Limit {
    Limit { most, unit, way_on }
}

/// A pack's files together, or another file of text.
pub const FILE_BYTES: Limit = limit(200 * MB, BYTES, SPLIT);
/// Parsing TOML takes far more memory than the other formats do.
pub const TOML_BYTES: Limit = limit(50 * MB, BYTES, "Save it as CSV or JSON instead of TOML.");
pub const WORKBOOK_BYTES: Limit = limit(1000 * MB, BYTES, "Save its questions as CSV.");
pub const RUN_BYTES: Limit = limit(4000 * MB, BYTES, "Run the pack in shards.");
/// A room is sent its lesson in one request.
pub const LESSON_BYTES: Limit = limit(8 * MB, BYTES, SPLIT);
/// Lines that are pasted into the lesson editor.
pub const PASTED_BYTES: Limit = limit(200_000, BYTES, "Paste it in parts.");
pub const FILES: Limit = limit(10_000, "files", "Name a folder that holds only the questions.");
pub const PROBES: Limit = limit(1_000_000, "probes", SPLIT);
pub const COLUMNS: Limit = limit(1000, "columns", "Delete those that are not needed.");
/// A row is split whole, and its cells take many times the memory of its text.
pub const LINE_BYTES: Limit = limit(10 * MB, BYTES, "Give each probe a row of its own.");
/// A parsed value takes more memory than its text.
pub const VALUES: Limit = limit(10_000_000, "values", SPLIT);
/// Any one text of a probe.
pub const TEXT_BYTES: Limit = limit(100_000, BYTES, "Shorten it.");
pub const NESTING: Limit = limit(64, "levels of nesting", "Give the probes as a plain list.");
/// Kept small because a report lists every device.
pub const DEVICES: Limit = limit(100, "devices", "Report on its parts one by one.");

/// Of one prompt, which counts once for each of its continuations.
pub const QUERY_TOKENS: Limit = limit(20_000_000, "tokens", SEVERAL_CASES);
/// A server tokenizes a case in one turn. Its context counts once for each continuation.
pub const SERVED_QUERY_BYTES: Limit = limit(4 * MB, BYTES, SEVERAL_CASES);
/// A server holds a request's results until it has them all.
pub const REQUEST_CONTINUATIONS: Limit = limit(100_000, "continuations", "Send it in parts.");
pub const REQUEST_CONTINUATION_BYTES: Limit = limit(2 * MB, BYTES, "Send it in parts.");

/// A sentence to complete, a place to name before it, and how many of those.
pub const SENTENCE_CHARACTERS: Limit = limit(500, "characters", "Shorten it.");
pub const PLACE_CHARACTERS: Limit = limit(100, "characters", "Shorten it.");
pub const TAUGHT_SENTENCES: Limit = limit(200, "sentences", "Use `whosenorm train` for more.");
/// The probe is asked again without each one.
pub const INSPECTED_WORDS: Limit = limit(100, "words", "Look inside a shorter one.");
pub const PLACES: Limit = limit(16, "places", "Ask about them in parts.");

/// One picture's file, its size as that file declares it, and how many go with one prompt.
pub const PICTURE_BYTES: Limit = limit(30 * MB, BYTES, SMALLER);
pub const PICTURE_PIXELS: Limit = limit(65_000_000, "pixels", SMALLER);
pub const PICTURE_SIDE: Limit = limit(16_384, "pixels on a side", SMALLER);
/// Every phone in a room downloads it.
pub const STEP_PICTURE_BYTES: Limit =
    limit(500_000, BYTES, "Add it in the editor, which shrinks it.");
pub const PICTURES: Limit = limit(8, "pictures", "Ask about them in parts.");

/// A GGUF or safetensors header, or one of a model's JSON files.
pub const MODEL_HEADER_BYTES: Limit = limit(100 * MB, BYTES, DAMAGED);
pub const MODEL_HEADER_VALUES: Limit = Limit { way_on: DAMAGED, ..VALUES };
pub const MODEL_HEADER_NESTING: Limit = Limit { way_on: DAMAGED, ..NESTING };
pub const VOCABULARY: Limit = limit(1 << 20, "tokens", DAMAGED);
pub const TOKEN_BYTES: Limit = limit(1000, BYTES, DAMAGED);

/// Runs and workbooks compress ten to fifty times. Only a file with almost no information reaches
/// this ratio.
const MOST_COMPRESSION: u64 = 200;

impl Limit {
    pub fn check(self, count: impl TryInto<u64>) -> Result<()> {
        if count.try_into().is_ok_and(|count| count <= self.most) {
            Ok(())
        } else {
            Err(self.refusal())
        }
    }

    pub fn refusal(self) -> Error {
        let most = match self.unit {
            BYTES => wording::size(self.most),
            unit => format!("{} {unit}", self.most),
        };
        Error::input(format!("it has more than the limit of {most}. {}", self.way_on))
    }
}

/// Measures a zipped file's contents without keeping them, since the sizes that it declares may be
/// false.
pub struct Unzipping {
    limit: Limit,
    total: u64,
}

impl Unzipping {
    pub fn new(zipped: &[u8], limit: Limit) -> Self {
        let plausible = (zipped.len() as u64 * MOST_COMPRESSION).max(MB);
        let way_on = "Zipped files may grow 200-fold. Unzip it, or save a workbook as CSV.";
        let limit =
            if plausible < limit.most { Limit { most: plausible, way_on, ..limit } } else { limit };
        Self { limit, total: 0 }
    }

    pub fn measure(&mut self, part: impl Read) -> Result<()> {
        let read = io::copy(&mut part.take(self.limit.most + 1 - self.total), &mut io::sink());
        self.total += read.map_err(|error| Error::input(error).within("it cannot be unzipped"))?;
        self.limit.check(self.total).map_err(|error| error.within("unzipped"))
    }
}

/// Checks JSON's size before it is parsed, since its values take up to 80 times as much memory.
pub fn check_json(json: &str) -> Result<()> {
    let (mut values, mut depth, mut is_in_string) = (0u64, 0u64, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => drop(bytes.next()),
            _ if is_in_string => {}
            b'[' | b'{' => {
                (values, depth) = (values + 1, depth + 1);
                NESTING.check(depth)?;
            }
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            // Top-level white space separates the values of JSON Lines.
            b' ' | b'\t' | b'\n' if depth == 0 => values += 1,
            _ => {}
        }
    }
    VALUES.check(values)
}
