//! Joins several files into one pack, and keeps each one's notes.

use std::collections::BTreeMap;

use whosenorm_api::limits::PROBES;
use whosenorm_api::picture;
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::atlas::Profiles;
use whosenorm_eval::pack::{Layout, Pack, Preview, Probe};
use whosenorm_eval::run::Manifest;

use crate::formats::{self, Contents};
use crate::pictures::{self, Beside, Sources};
use crate::{File, Reader, entries};

/// A file with one of these endings that gives no probes was probably meant to.
const TABLE_ENDINGS: [&str; 7] = [".csv", ".tsv", ".jsonl", ".parquet", ".xlsx", ".xls", ".ods"];

/// Sets `preview` to that of the file that is refused, or else to the first.
pub fn read(
    name: &str,
    (files, beside): (&[File], Beside),
    layout: &Layout,
    preview: &mut Option<Preview>,
) -> Result<Pack> {
    let (mut packs, mut profiles, mut unread) = (Vec::new(), Vec::new(), Vec::new());
    let (mut probes, sources) = (0, Sources::new(files, beside));
    let is_picture = |(_, bytes): &&File| picture::kind_of(bytes).is_some();
    if !files.is_empty() && files.iter().all(|file| is_picture(&file)) {
        let cause = "it holds only pictures. Add a file of questions, with a column “image” that names them.";
        return Err(Error::input(cause).within(name));
    }
    for (file, bytes) in files.iter().filter(|file| !is_picture(file)) {
        let mut reader =
            Reader { file, layout, preview: None, holds_questions: false, notes: Vec::new() };
        let contents = formats::read(bytes, &mut reader).and_then(|contents| match contents {
            Contents::Pack(pack) => {
                pictures::add_to(*pack, &sources, &mut reader).map(Contents::from)
            }
            profiles => Ok(profiles),
        });
        match contents {
            Ok(Contents::Profiles(found)) => profiles.push(found),
            Ok(Contents::Pack(mut pack)) => {
                probes += pack.probes.len();
                PROBES.check(probes).map_err(|error| error.within(name))?;
                pack.notes.append(&mut reader.notes);
                packs.push((&**file, *pack));
                *preview = preview.take().or(reader.preview);
            }
            Err(error) if reader.holds_questions || files.len() == 1 => {
                *preview = reader.preview;
                return Err(error.within(file));
            }
            // A run is often written beside its questions, and must not change how they are read.
            Err(_) if bytes.is_empty() || Manifest::begins(bytes) => {}
            Err(error) => unread.push((&**file, error, reader.preview)),
        }
    }
    let is_table = |file: &str| TABLE_ENDINGS.iter().any(|end| file.to_lowercase().ends_with(end));
    unread.sort_by_key(|(file, ..)| !is_table(file));
    let unread_tables = unread.iter().filter(|(file, ..)| is_table(file)).count();
    if (unread_tables > packs.len() || packs.is_empty()) && !unread.is_empty() {
        let (file, error, its_preview) = unread.swap_remove(0);
        *preview = its_preview;
        return Err(error.within(file));
    }
    let mut pack = match (packs.len(), &profiles[..]) {
        (0, _) => Pack::default()
            .with_probes(profiles.iter().flat_map(Profiles::statements).collect())
            .map_err(|error| error.within(name))?,
        (1, []) => packs.remove(0).1,
        _ => join(packs, profiles).map_err(|error| error.within(name))?,
    };
    if !unread.is_empty() {
        let names: Vec<&str> = unread.iter().map(|(file, ..)| *file).collect();
        pack.notes.push(format!("No questions were recognised in {}.", names.join(", ")));
    }
    if pack.name.is_empty() {
        pack.name = name.into();
    }
    Ok(pack)
}

/// CultureAtlas keeps its true rows, its false rows and their profiles in separate files.
fn join(packs: Vec<(&str, Pack)>, found_profiles: Vec<Profiles>) -> Result<Pack> {
    let mut profiles = Profiles::default();
    found_profiles.into_iter().for_each(|found| profiles.extend(found));
    let first_method = packs[0].1.method;
    let shares_method = packs.iter().all(|(_, pack)| pack.method == first_method);
    let (count, mut probes, mut files_by_note) = (packs.len(), Vec::new(), BTreeMap::new());
    let mut pictures = Vec::new();
    for (file, pack) in packs {
        pictures.extend(Vec::from(pack.images));
        let licence = (!pack.licence.is_empty()).then(|| format!("Licence: {}", pack.licence));
        let method = pack.method.filter(|_| !shares_method);
        let method = method.map(|method| format!("It was written to be asked by {method}."));
        let notes = [pack.provenance].into_iter().chain(licence).chain(method).chain(pack.notes);
        for note in notes.filter(|note| !note.is_empty()) {
            files_by_note.entry(note).or_insert_with(Vec::new).push(file);
        }
        for probe in pack.probes {
            let mut probe = Probe { id: format!("{file}:{}", probe.id), ..probe };
            profiles.add_to(&mut probe);
            probes.push(probe);
        }
    }
    let located = |(note, files): (String, Vec<&str>)| match files.len() {
        all if all == count && count > 1 => format!("In every file: {note}"),
        _ => format!("{}: {note}", files.join(", ")),
    };
    let mut notes: Vec<String> = files_by_note.into_iter().map(located).collect();
    notes.extend(entries::make_ids_unique(&mut probes));
    let method = first_method.filter(|_| shares_method);
    Pack { notes, method, images: pictures.into(), ..Pack::default() }.with_probes(probes)
}
