//! A run file that grows batch by batch, so that a run goes on from wherever it stopped.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use same_file::Handle;
use whosenorm_api::limits::RUN_BYTES;
use whosenorm_api::scoring::Scorer;
use whosenorm_api::{Error, Remedy, Result};
use whosenorm_disk::{claim, failed, in_use, write_file};

use crate::gzip;
use crate::pack::{Pictures, Probe};
use crate::run::{Manifest, Observation, Run, json_line};
use crate::run_loop::{self, BatchSize, RunStore};

const PROBES_PER_BATCH: usize = 128;
const OTHER_COMPRESSIONS: [&str; 6] = ["zip", "bz2", "xz", "zst", "7z", "br"];

pub struct RunFile<'a> {
    path: &'a Path,
    /// Locked. All reading and writing goes through it, since Windows shuts out other handles.
    file: Option<File>,
    /// The file was created on opening, so it is removed if it stays empty.
    is_new: bool,
    earlier: Option<Run>,
    /// The manifest that the file has and the length of its whole lines, if it can be added to.
    appendable: Option<(Manifest, u64)>,
}

/// It is opened for writing, since Windows cannot lock a handle that only appends.
fn locked(path: &Path) -> Result<File> {
    let options = File::options().read(true).write(true).create(true).truncate(false).clone();
    let file = claim(options.open(path).map_err(failed(path))?, path)?;
    // The process that had the lock may have replaced or removed the file.
    let opened = file.try_clone().and_then(Handle::from_file).map_err(failed(path))?;
    if Handle::from_path(path).is_ok_and(|named| named == opened) {
        Ok(file)
    } else {
        Err(in_use(path))
    }
}

impl<'a> RunFile<'a> {
    /// Keeps other processes from the file, and reads what it holds unless that is to be replaced.
    pub fn open(path: &'a Path, replace: bool) -> Result<Self> {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(Error::input(format!("{} is not a regular file.", path.display())));
        } else if OTHER_COMPRESSIONS.iter().any(|ending| has_ending(path, ending)) {
            let message =
                "a run can only be compressed with gzip. End its name in .jsonl or .jsonl.gz.";
            return Err(Error::input(message).within(path.display()));
        }
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed(path))?;
        let is_new = path.symlink_metadata().is_err();
        let mut opened =
            Self { path, file: Some(locked(path)?), is_new, earlier: None, appendable: None };
        if !replace {
            opened.read_earlier().map_err(|error| opened.in_the_way(error))?;
        }
        Ok(opened)
    }

    fn read_earlier(&mut self) -> Result<()> {
        RUN_BYTES.check(self.len())?;
        let mut bytes = Vec::new();
        self.file().read_to_end(&mut bytes).map_err(Error::storage)?;
        let is_gzipped = gzip::is_gzipped(&bytes);
        let whole = match is_gzipped {
            true => gzip::whole_members(&bytes)?,
            false => bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1),
        };
        // A manifest that was cut off has no probe after it.
        if bytes.is_empty() || (whole == 0 && Manifest::begins(&bytes)) {
            return Ok(());
        }
        let run = Run::parse(&bytes)?;
        // One that another program saved may have another encoding, or lack its last line break.
        let is_as_written = Manifest::begins(&bytes)
            && is_gzipped == has_ending(self.path, "gz")
            && serde_json::from_slice::<serde_json::Value>(&bytes[whole..]).is_err();
        self.appendable = is_as_written.then(|| (run.manifest.clone(), whole as u64));
        self.earlier = Some(run);
        Ok(())
    }

    fn file(&self) -> &File {
        self.file.as_ref().expect("it is only let go of in order to be replaced")
    }

    fn len(&self) -> u64 {
        self.file
            .as_ref()
            .and_then(|file| file.metadata().ok())
            .map_or(u64::MAX, |metadata| metadata.len())
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn in_the_way(&self, cause: Error) -> Error {
        Error::input(format!("{} exists and cannot be continued: {cause}.", self.path.display()))
            .with(Remedy::ReplaceOutput)
    }

    /// The run so far, which must have been made as `manifest` says.
    pub fn begun(&mut self, manifest: Manifest, probes: &[Probe]) -> Result<Run> {
        match self.earlier.take() {
            None => Ok(Run { manifest, observations: Vec::new() }),
            Some(run) => run.continued_as(manifest, probes).map_err(|error| self.in_the_way(error)),
        }
    }

    /// Asks the probes that `run` lacks, and calls `progress` with the number that it has.
    pub fn fill(
        mut self,
        mut run: Run,
        (probes, pictures): (&[Probe], &Pictures),
        scorer: &mut impl Scorer,
        progress: impl Fn(usize),
    ) -> Result<Run> {
        let done: HashSet<&str> = run.observations.iter().map(|seen| &*seen.probe.id).collect();
        let left: Vec<Probe> =
            probes.iter().filter(|probe| !done.contains(&*probe.id)).cloned().collect();
        match self.appendable.take().filter(|(manifest, _)| *manifest == run.manifest) {
            Some((_, whole)) => self.file().set_len(whole).map_err(failed(self.path))?,
            None => self.replace_with(&run)?,
        }
        self.file().seek(SeekFrom::End(0)).map_err(|error| self.unwritable(error))?;
        progress(run.observations.len());
        let manifest = run.manifest.clone();
        // A picture takes seconds, so a batch of them would be long unsaved.
        let size = match probes.iter().any(Probe::has_picture) {
            true => BatchSize::Responsive,
            false => BatchSize::Fixed(PROBES_PER_BATCH),
        };
        let left = left.into_iter();
        let mut store = Appender { file: &self, run: &mut run, left, pictures, progress };
        pollster::block_on(run_loop::complete(&manifest, scorer, &mut store, size))?;
        self.file().sync_all().map_err(|error| self.unwritable(error)).map(|()| run)
    }

    fn unwritable(&self, error: std::io::Error) -> Error {
        Error::storage(format!(
            "{}: {error}. The finished probes are kept, and the same command goes on from there.",
            self.path.display()
        ))
    }

    /// What the file held stays whole until the run has been written.
    pub fn replace_with(&mut self, run: &Run) -> Result<()> {
        let contents = self.encoded(run.to_json_lines());
        if self.is_empty() {
            let written = self.file().write_all(&contents).and_then(|()| self.file().sync_all());
            // A partly written merged run would be mistaken for an unfinished run.
            return written
                .inspect_err(|_| drop(self.file().set_len(0)))
                .map_err(failed(self.path));
        }
        // Windows cannot replace a file that is open.
        self.file.take_if(|_| cfg!(windows));
        write_file(self.path, contents)?;
        locked(self.path).map(|file| self.file = Some(file))
    }

    fn encoded(&self, lines: String) -> Vec<u8> {
        if has_ending(self.path, "gz") { gzip::compress(&lines) } else { lines.into() }
    }
}

struct Appender<'a, P> {
    file: &'a RunFile<'a>,
    run: &'a mut Run,
    left: std::vec::IntoIter<Probe>,
    pictures: &'a Pictures,
    progress: P,
}

impl<P: Fn(usize)> RunStore for Appender<'_, P> {
    async fn next_probes(&mut self, count: usize) -> Result<(Vec<Probe>, Pictures)> {
        let probes: Vec<Probe> = self.left.by_ref().take(count).collect();
        let pictures = self.pictures.of(&probes);
        Ok((probes, pictures))
    }

    async fn add(&mut self, observations: Vec<Observation>) -> Result<()> {
        let lines = self.file.encoded(observations.iter().map(json_line).collect());
        self.file.file().write_all(&lines).map_err(|error| self.file.unwritable(error))?;
        self.run.observations.extend(observations);
        (self.progress)(self.run.observations.len());
        Ok(())
    }
}

impl Drop for RunFile<'_> {
    fn drop(&mut self) {
        if self.is_new && self.is_empty() {
            let _ = fs::remove_file(self.path);
        }
    }
}

fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(ending))
}
