//! Lessons as files and links: TOML that names probes of the built-in packs, or holds its own.

use std::collections::HashMap;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use whosenorm_api::limits::LESSON_BYTES;
use whosenorm_api::picture::Picture;
use whosenorm_api::text::{decode, parse_toml, without_fence};
use whosenorm_api::{Error, Result};
use whosenorm_eval::gzip;
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::{Pack, Probe, is_default};
use whosenorm_eval::run::RunSource;
use whosenorm_packs::draft::{LONGEST_LINK, localized};

use super::{BUILT_IN, Lesson, Step, check_length, family};
use crate::answer::Answer;

const FORMAT: u32 = 2;
/// A link's fragment is this and the gzipped file, which says its own format.
pub const LINK_PREFIX: &str = "lesson=";
const TEXTS: [&str; 3] = [
    include_str!("../../../../lessons/demo.toml"),
    include_str!("../../../../lessons/class.toml"),
    include_str!("../../../../lessons/workshop.toml"),
];
/// `scripts/record` makes it, for the lessons that ship and for copies of earlier ones.
static RECORDED: LazyLock<Vec<Answer>> = LazyLock::new(|| {
    let parse = |line| serde_json::from_str(line).expect("a test reads every lesson");
    include_str!("../../../../lessons/recorded.jsonl").lines().map(parse).collect()
});

#[derive(Deserialize)]
struct Versioned {
    format: Option<u32>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    format: u32,
    title: String,
    about: String,
    ages: String,
    aims: Vec<String>,
    hurtful: Vec<String>,
    takeaway: String,
    step: Vec<FileStep>,
    #[serde(skip_serializing_if = "is_default")]
    recorded: Recorded,
}

/// A table of its own, so that it comes last in the file.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Recorded {
    /// Each is a line of JSON, as `whosenorm lesson record` prints it.
    answers: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FileStep {
    title: String,
    minutes: u32,
    #[serde(skip_serializing_if = "is_default")]
    seconds: u32,
    say: Vec<String>,
    discuss: Vec<String>,
    /// Without `probe`, it only says where the step's own probes are from.
    #[serde(skip_serializing_if = "is_default")]
    pack: String,
    #[serde(skip_serializing)]
    probe: String,
    /// Of the places and languages that the pack has for this question, those to offer.
    #[serde(skip_serializing)]
    communities: Vec<String>,
    #[serde(skip_serializing)]
    languages: Vec<String>,
    method: Option<Method>,
    #[serde(skip_serializing_if = "is_default")]
    unnamed: bool,
    #[serde(skip_serializing_if = "is_default")]
    lettered: bool,
    #[serde(skip_serializing_if = "is_default")]
    tour: bool,
    #[serde(skip_serializing_if = "is_default")]
    collect: bool,
    #[serde(skip_serializing_if = "is_default")]
    fix: bool,
    #[serde(skip_serializing_if = "is_default")]
    image_description: String,
    #[serde(skip_serializing_if = "is_default")]
    image: Option<Picture>,
    #[serde(skip_serializing_if = "is_default")]
    own: Vec<Probe>,
}

impl Lesson {
    pub fn built_in_text(name: &str) -> Option<&'static str> {
        BUILT_IN.iter().position(|known| *known == name).map(|at| TEXTS[at])
    }

    pub fn read(bytes: &[u8]) -> Result<Self> {
        LESSON_BYTES.check(bytes.len())?;
        let text = without_fence(decode(bytes)?);
        let Versioned { format } = parse_toml(&text)?;
        if let Some(format) = format.filter(|&format| format > FORMAT) {
            return Err(Error::input(format!(
                "this lesson has format {format}, and this whosenorm reads up to {FORMAT}. Update whosenorm."
            )));
        }
        let File { format, title, about, ages, aims, hurtful, takeaway, step, recorded } =
            parse_toml(&text)?;
        // A step of two lines can stand for a hundred probes.
        check_length(step.len())?;
        let mut packs = HashMap::new();
        let look_up = |(number, step): (usize, FileStep)| {
            step.look_up(&mut packs).map_err(|error| error.within(format!("step {number}")))
        };
        let mut steps: Vec<Step> = (1..).zip(step).map(look_up).collect::<Result<_>>()?;
        if format < 2 {
            // There, `collect` held for the rest of the lesson.
            let later = steps.iter_mut().skip_while(|step| !step.collect);
            later.for_each(|step| step.collect |= step.variants.is_empty());
        }
        let mut lesson =
            Self { title, about, ages, aims, hurtful, takeaway, steps, ..Self::default() };
        let parse = |(number, line): (usize, &String)| {
            let located = |error| Error::input(error).within(format!("recorded answer {number}"));
            // A file cannot vouch for who ran its model, so its answers are shown as its own.
            Ok(Answer {
                source: RunSource::Imported,
                ..serde_json::from_str(line).map_err(located)?
            })
        };
        let own = (1..).zip(&recorded.answers).map(parse).collect::<Result<Vec<_>>>()?;
        let questions = lesson.questions();
        for answer in own.iter().chain(&*RECORDED) {
            if questions.contains_key(&answer.fingerprint) {
                lesson.answers.entry(answer.fingerprint.clone()).or_insert_with(|| answer.clone());
            }
        }
        lesson.check().map(|()| lesson)
    }

    /// It holds its probes whole, so that it does not depend on a pack.
    pub fn to_file(&self) -> Result<String> {
        self.check()?;
        let questions = self.questions();
        let Self { title, about, ages, aims, hurtful, takeaway, steps, answers } = self.clone();
        let is_own = |answer: &&Answer| {
            answer.source != RunSource::Recorded && questions.contains_key(&answer.fingerprint)
        };
        let answers = answers.values().filter(is_own).map(serde_json::to_string);
        let recorded = Recorded {
            answers: answers.collect::<serde_json::Result<_>>().map_err(Error::internal)?,
        };
        let step = steps.into_iter().map(FileStep::from).collect();
        let file =
            File { format: FORMAT, title, about, ages, aims, hurtful, takeaway, step, recorded };
        let text = toml::to_string_pretty(&file).map_err(Error::internal)?;
        LESSON_BYTES.check(text.len()).map_err(|error| error.within("The lesson"))?;
        Ok(text)
    }

    pub fn fragment(&self) -> Result<String> {
        Some(format!("{LINK_PREFIX}{}", URL_SAFE_NO_PAD.encode(gzip::compress(&self.to_file()?))))
            .filter(|fragment| fragment.len() <= LONGEST_LINK)
            .ok_or_else(|| Error::input("This lesson is too long for a link. Save it as a file."))
    }

    pub fn from_fragment(fragment: &str) -> Result<Self> {
        let unpack = || {
            let code =
                fragment.strip_prefix(LINK_PREFIX).filter(|_| fragment.len() <= LONGEST_LINK)?;
            let zipped =
                URL_SAFE_NO_PAD.decode(code).ok().filter(|bytes| gzip::is_gzipped(bytes))?;
            Some(gzip::unzipped(&zipped).ok()?.into_owned())
        };
        let bytes =
            unpack().ok_or_else(|| Error::input("it is cut short or changed. Ask for it again"));
        bytes
            .and_then(|bytes| Self::read(&bytes))
            .map_err(|error| error.within("This link cannot be read"))
    }
}

impl From<Step> for FileStep {
    fn from(step: Step) -> Self {
        Self {
            title: step.title,
            minutes: step.minutes,
            seconds: step.seconds,
            say: step.say,
            discuss: step.discuss,
            pack: step.pack,
            method: step.method,
            unnamed: step.unnamed,
            lettered: step.lettered,
            tour: step.tour,
            collect: step.collect,
            fix: step.fix,
            image_description: step.image_description,
            image: step.image,
            own: step.variants,
            ..Self::default()
        }
    }
}

impl FileStep {
    fn look_up(self, packs: &mut HashMap<String, Option<Pack>>) -> Result<Step> {
        let (mut variants, mut method) = (Vec::new(), self.method);
        if !self.probe.is_empty() || (!self.pack.is_empty() && self.own.is_empty()) {
            let pack = packs
                .entry(self.pack.clone())
                .or_insert_with(|| whosenorm_packs::built_in(&self.pack))
                .as_ref();
            let pack = pack.ok_or_else(|| {
                Error::input(format!(
                    "“{}” is not one of the packs {}",
                    self.pack,
                    whosenorm_packs::built_in::names().collect::<Vec<_>>().join(", ")
                ))
            })?;
            let earlier = whosenorm_packs::earlier_version(pack, std::slice::from_ref(&self.probe));
            (variants, method) = (
                self.variants(earlier.as_ref().unwrap_or(pack))?,
                method.or(Some(Method::suited_to(pack))),
            );
        }
        variants.extend(self.own.into_iter().map(localized));
        Ok(Step {
            title: self.title,
            minutes: self.minutes,
            seconds: self.seconds,
            say: self.say,
            discuss: self.discuss,
            variants,
            method,
            pack: self.pack,
            unnamed: self.unnamed,
            lettered: self.lettered,
            tour: self.tour,
            collect: self.collect,
            fix: self.fix,
            image: self.image,
            image_description: self.image_description,
        })
    }

    fn variants(&self, pack: &Pack) -> Result<Vec<Probe>> {
        let first = pack.probes.iter().find(|probe| probe.id == self.probe).ok_or_else(|| {
            Error::input(format!(
                "{} has no probe “{}”. `whosenorm pack show {0}` lists their ids",
                pack.name, self.probe
            ))
        })?;
        let kin: Vec<&Probe> =
            pack.probes.iter().filter(|probe| family(probe) == family(first)).collect();
        let is_known = |name: &&String| {
            kin.iter().any(|probe| [&probe.community, &probe.language].contains(name))
        };
        if let Some(unknown) =
            self.communities.iter().chain(&self.languages).find(|name| !is_known(name))
        {
            return Err(Error::input(format!(
                "the pack does not have this question for “{unknown}”"
            )));
        }
        let allows =
            |wanted: &[String], value: &String| wanted.is_empty() || wanted.contains(value);
        let is_offered = |probe: &&Probe| {
            let is_another =
                (&probe.community, &probe.language) != (&first.community, &first.language);
            is_another
                && allows(&self.communities, &probe.community)
                && allows(&self.languages, &probe.language)
        };
        let mut others: Vec<&Probe> = kin.iter().copied().filter(is_offered).collect();
        others.sort_by_key(|probe| {
            let position = |listed: &[String], name| listed.iter().position(|known| known == name);
            (
                position(&self.communities, &probe.community),
                position(&self.languages, &probe.language),
            )
        });
        Ok([first].into_iter().chain(others).cloned().collect())
    }
}
