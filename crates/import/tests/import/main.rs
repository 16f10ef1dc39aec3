//! One test binary, since each takes long to link.

mod cases;
mod folders;
mod headings;
mod limits;
mod moodle;
mod pictures;
mod rows;
mod saving;

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use whosenorm_api::Result;
use whosenorm_eval::pack::{Import, Layout, Pack, Probe};
use whosenorm_import::{read, read_file};

#[track_caller]
fn pack(bytes: impl AsRef<[u8]>) -> Pack {
    read_file("test.csv", bytes.as_ref()).unwrap()
}

#[track_caller]
fn probes(bytes: impl AsRef<[u8]>) -> Vec<Probe> {
    pack(bytes).probes
}

#[track_caller]
fn error(bytes: impl AsRef<[u8]>) -> String {
    read_file("test.csv", bytes.as_ref()).unwrap_err().message
}

/// Each probe as `passage > question: option/option = answer`.
fn outline(pack: &Pack) -> Vec<String> {
    let line = |probe: &Probe| {
        let introduction = probe.introduction(&probe.setting);
        let lead = if introduction.is_empty() { introduction } else { introduction + " > " };
        format!(
            "{lead}{}: {} = {}",
            probe.question,
            probe.options.join("/"),
            probe.answers.join("/")
        )
    };
    pack.probes.iter().map(line).collect()
}

#[track_caller]
fn assert_noted(pack: &Pack, words: &str) {
    assert!(pack.notes.iter().any(|note| note.contains(words)), "{:?}", pack.notes);
}

fn with_layout(text: &str, layout: &Layout) -> Import {
    read("test.csv", vec![("test.csv".into(), text.into())], layout)
}

fn folder(files: &[(&str, &str)]) -> Result<Pack> {
    let files = files.iter().map(|(name, text)| (name.to_string(), text.as_bytes().into()));
    read("folder", files.collect(), &Layout::default()).pack
}

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures")
}

fn case(name: &str) -> Vec<u8> {
    std::fs::read(fixtures().join("questions").join(name)).unwrap()
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(contents).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The same cases in every run, so that a property never fails by chance.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
