//! Reads probes from the files that people have. A file's contents decide its format, not its name.
//!
//! Archives are unpacked into files. Each format becomes either a table, whose headings say what its
//! columns hold, or a list of questions. Both end as numbered entries, of which the bad ones are left
//! out and named.

mod advice;
mod archive;
mod entries;
mod folder;
mod formats;
mod language;
mod pictures;
mod table;

pub use pictures::Beside;
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::{Import, Layout, Pack, Preview};

/// A path, with `/` between its parts, and the contents.
pub type File = (String, Vec<u8>);

/// Reads a file, or the files of a folder, as one pack. It gets `name` unless it has its own.
pub fn read(name: &str, files: Vec<File>, layout: &Layout) -> Import {
    read_with(name, files, layout, &|_| None)
}

/// The same, where pictures that are not among the files may lie `beside` them.
pub fn read_with(name: &str, files: Vec<File>, layout: &Layout, beside: Beside) -> Import {
    let mut preview = None;
    let pack = archive::unpack(files)
        .and_then(|files| folder::read(name, (&files, beside), layout, &mut preview));
    let pack = pack.and_then(|mut pack| {
        if preview.is_none() && *layout != Layout::default() {
            return Err(
                Error::input("it is not a table, so it has no columns to name").within(name)
            );
        }
        language::add_to(&mut pack);
        advice::add_to(&mut pack);
        Ok(Pack { layout: layout.clone(), ..pack })
    });
    Import { pack, preview }
}

/// Reads one file by its headings alone.
pub fn read_file(name: &str, bytes: &[u8]) -> Result<Pack> {
    read(name, vec![(name.into(), bytes.into())], &Layout::default()).pack
}

/// Whether a path in a folder is one that systems and tools keep for themselves.
pub fn is_hidden(path: &str) -> bool {
    // Excel keeps a ~$ file beside a workbook that is open.
    path.split('/').any(|part| {
        part == "__MACOSX" || part.starts_with("~$") || (part.starts_with('.') && part != ".")
    })
}

/// The reading of one file: what the user has said about it, and what is found out on the way.
struct Reader<'a> {
    file: &'a str,
    layout: &'a Layout,
    preview: Option<Preview>,
    /// It has been recognised as questions, so an error is a fault in them.
    holds_questions: bool,
    notes: Vec<String>,
}

/// A text short enough to quote in a message.
fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("the pattern is valid"));
        &*REGEX
    }};
}
use pattern;
