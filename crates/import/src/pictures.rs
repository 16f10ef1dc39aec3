//! Finds the pictures that a file's probes name.

use std::collections::{HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;
use whosenorm_api::limits::FILE_BYTES;
use whosenorm_api::picture::Picture;
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::{Pack, Pictures, Probe};

use crate::{File, Reader, advice, clipped, entries, pattern};

/// Reads a file by its path from the pack's own file. `None` if there is no such file.
pub type Beside<'a> = &'a dyn Fn(&str) -> Option<Result<Vec<u8>>>;

/// Where pictures are looked for: among the files that were given, and then beside them.
pub struct Sources<'a> {
    by_path: HashMap<String, &'a [u8]>,
    /// `None` for a path that several files fold to.
    by_folded_path: HashMap<String, Option<&'a [u8]>>,
    beside: Beside<'a>,
}

/// Windows and macOS find a file in any case, and macOS stores its accents apart.
fn folded(path: &str) -> String {
    path.nfc().flat_map(char::to_lowercase).collect()
}

fn relative(path: &str) -> String {
    path.replace('\\', "/").trim_start_matches("./").into()
}

fn name_in(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

impl<'a> Sources<'a> {
    pub fn new(files: &'a [File], beside: Beside<'a>) -> Self {
        let (mut by_path, mut by_folded_path) = (HashMap::new(), HashMap::new());
        for (path, bytes) in files {
            by_path.insert(path.clone(), &bytes[..]);
            by_folded_path
                .entry(folded(path))
                .and_modify(|known| *known = None)
                .or_insert(Some(&bytes[..]));
        }
        Self { by_path, by_folded_path, beside }
    }

    /// `None` if the text names no picture, as an address or a description does not.
    /// With `has_own_name`, no other picture of the pack has this file name.
    fn find(&self, named_in: &str, text: &str, has_own_name: bool) -> Option<Result<Picture>> {
        if text.starts_with("data:") {
            return Some(Picture::from_data_url(text));
        }
        let has_ending = pattern!(r"(?i)\.(jpe?g|jfif|png|webp|gif|hei[cf]|avif|bmp|tiff?|svg)$");
        if !has_ending.is_match(text) || text.contains("://") {
            return None;
        }
        let path = &*relative(text);
        if pattern!(r"^/|^[A-Za-z]:|(^|/)\.\.(/|$)").is_match(path) {
            let cause = "its path leaves the folder of the questions. Put the picture beside them";
            return Some(Err(Error::input(cause)));
        }
        let folder = named_in.strip_suffix(name_in(named_in)).unwrap_or_default();
        let loosely = |path: &str| *self.by_folded_path.get(&folded(path))?;
        let whole = format!("{folder}{path}");
        let given = self.by_path.get(&whole).copied().or_else(|| loosely(&whole));
        // A browser gives files that were picked together without their folders.
        let given = given.or_else(|| loosely(name_in(path)).filter(|_| has_own_name));
        let beside = || Some((self.beside)(path)?.and_then(|file| Picture::from_file(&file)));
        let absent = "it is not beside the questions. In a browser, open their folder, or pick the pictures with them";
        Some(given.map(Picture::from_file).or_else(beside).unwrap_or(Err(Error::input(absent))))
    }
}

/// Gives each probe its picture's hash, and the pack the pictures. A probe whose picture cannot be
/// read is left out like any bad row.
pub fn add_to(mut pack: Pack, sources: &Sources, reader: &mut Reader) -> Result<Pack> {
    if !pack.has_pictures() {
        return Ok(Pack { images: Default::default(), ..pack });
    }
    reader.holds_questions = true;
    let (mut found, mut bytes) = (HashMap::<String, Option<Result<Picture>>>::new(), 0);
    let lacks_pixels = |probe: &&Probe| pack.images.get(&probe.image_sha256).is_none();
    let mut paths_by_name = HashMap::<String, HashSet<String>>::new();
    for path in
        pack.probes.iter().map(|probe| probe.image.trim()).filter(|path| !path.starts_with("data:"))
    {
        paths_by_name.entry(folded(name_in(path))).or_default().insert(folded(&relative(path)));
    }
    let has_own_name = |path: &str| {
        paths_by_name.get(&folded(name_in(path))).is_some_and(|paths| paths.len() == 1)
    };
    for Probe { image, .. } in pack.probes.iter().filter(lacks_pixels) {
        if !found.contains_key(image) {
            let picture = sources.find(reader.file, image.trim(), has_own_name(image.trim()));
            bytes += picture.iter().flatten().map(Picture::bytes).sum::<usize>();
            FILE_BYTES.check(bytes).map_err(|error| error.within("with its pictures"))?;
            found.insert(image.clone(), picture);
        }
    }
    let names_none = |probe: &Probe| {
        !probe.image.is_empty() && probe.image_sha256.is_empty() && found[&probe.image].is_none()
    };
    reader.notes.extend(advice::ids(&pack.probes, names_none).map(|ids| {
        format!("The image in {ids} is not a picture's file name, so no picture is shown there. Addresses are never fetched.")
    }));
    let mut pictures = Vec::from(pack.images.clone());
    let mut complete = |mut probe: Probe| {
        if pack.images.get(&probe.image_sha256).is_some() {
            return Ok(probe);
        }
        let located = |error: Error| error.within(format!("“{}”", clipped(&probe.image, 100)));
        match found[&probe.image].clone().transpose().map_err(located)? {
            Some(picture) => {
                probe.image_sha256 = picture.sha256().into();
                pictures.push(picture);
                // A run must never hold pixels.
                if probe.image.trim().starts_with("data:") {
                    probe.image.clear();
                }
            }
            None if probe.image_sha256.is_empty() => probe.image.clear(),
            None => return Err(Error::input("it has its picture's hash, but not its picture")),
        }
        Ok(probe)
    };
    let probes = std::mem::take(&mut pack.probes).into_iter().map(&mut complete);
    let entries = (1..).zip(probes).collect();
    let pack = entries::collect(entries, "probe", pack, reader)?;
    Ok(Pack { images: Pictures::from(pictures).of(&pack.probes), ..pack })
}
