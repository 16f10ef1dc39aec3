//! Finds the pack that a command names, and takes what the user says about its columns.

use std::path::Path;

use clap::builder::BoolishValueParser;
use whosenorm_api::limits::{FILE_BYTES, PICTURE_BYTES};
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::{Assignment, Layout, Pack};
use whosenorm_hub::store::Store;
use whosenorm_import::File;
use whosenorm_packs::data::{Chosen, check_for_training, check_name_for_training};

use crate::files;
use crate::terminal::tell;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "File options")]
pub struct PackOptions {
    /// Say what a column holds, by its heading or its number from 1. May be repeated. The roles are
    /// question, passage, options, option, distractor, answer, answer_text, answer_letter,
    /// answer_number, answer_index, community, setting, context, unnamed, topic, language, source,
    /// id, template, ordered, control, paraphrase, image and ignore
    #[arg(long, value_name = "ROLE=COLUMN")]
    column: Vec<Assignment>,
    /// Whether the table has a header row [default: detected]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
}

impl PackOptions {
    /// A file wins over a pack of the same name, and a pack over a folder.
    pub fn read(&self, name: &str, seed: u64) -> Result<Pack> {
        let path = Path::new(name);
        let is_file = name == "-" || (path.exists() && !path.is_dir());
        let ours = match (whosenorm_packs::built_in(name), Chosen::named(name)) {
            _ if is_file => {
                let file_name = file_name(path);
                let files = vec![(file_name.clone(), files::read(path)?)];
                return self.import(&file_name, files, path.parent());
            }
            (Some(pack), _) => pack,
            (_, Some(chosen)) => {
                chosen.build(&Store::from_environment()?.read_data(chosen.set.source())?, seed)?
            }
            _ if path.is_dir() => {
                return self.import(&files::folder_name(path), read_folder(path)?, None);
            }
            _ => {
                let known: Vec<_> = whosenorm_packs::built_in::names().collect();
                return Err(Error::input(format!(
                    "“{name}” is not a file, a built-in pack ({}) or a set in `whosenorm data list`.",
                    known.join(", ")
                )));
            }
        };
        match self.column.is_empty() && self.header.is_none() {
            true => Ok(ours),
            false => Err(Error::input(format!(
                "{name} is not a file, so it takes no --column or --header."
            ))),
        }
    }

    /// For `train` and the pipelines, which refuse data whose terms forbid training.
    pub fn read_for_training(&self, name: &str, seed: u64) -> Result<Pack> {
        check_name_for_training(name)?;
        let pack = self.read(name, seed)?;
        check_for_training(&pack).map(|()| pack)
    }

    /// Prints the notes at once, before any long work is done on a misread file. Pictures may lie in
    /// `folder`.
    fn import(&self, name: &str, files: Vec<File>, folder: Option<&Path>) -> Result<Pack> {
        let beside = |path: &str| {
            let path = Some(folder?.join(path)).filter(|path| path.is_file())?;
            Some(files::read_within(&path, PICTURE_BYTES))
        };
        let layout = Layout { columns: self.column.clone(), header: self.header };
        let import = whosenorm_import::read_with(name, files, &layout, &beside);
        let pack = import.pack.map_err(|error| match import.preview {
            Some(table) if table.columns.len() > 1 => {
                let cause = error.message.trim_end_matches('.');
                Error::input(format!("{cause}. To name a column, add --column ROLE=COLUMN."))
            }
            _ => error,
        })?;
        pack.notes.iter().for_each(tell);
        Ok(pack)
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn read_folder(folder: &Path) -> Result<Vec<File>> {
    let paths = files::files_in(folder)?;
    let sizes = paths.iter().flat_map(|path| path.metadata()).map(|metadata| metadata.len());
    FILE_BYTES.check(sizes.sum::<u64>()).map_err(|error| error.within(folder.display()))?;
    let read = |path: &Path| {
        // Probe ids hold this name, so it must be the same on every system.
        let parts = path.strip_prefix(folder).unwrap_or(path).iter();
        let parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
        Ok((parts.join("/"), files::read(path)?))
    };
    paths.iter().map(|path| read(path)).collect()
}
