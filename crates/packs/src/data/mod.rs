//! Public data sets: where their files are, and how they become packs. None of their text is here.

mod camel;
mod dishes;
mod dollar_street;
mod domains;
mod files;
mod geomlama;
pub mod reproduce;
mod sources;
mod statements;
pub mod wvs;
mod xcopa;

pub use files::Files;
pub use sources::{DataSource, ORIGIN, sources};
use whosenorm_api::{Error, Result};
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::{Pack, Probe};

/// Which of the survey's eight domains of cultural awareness a set belongs to.
const ACADEMIC: &str = "academic knowledge";
const COMMONSENSE: &str = "commonsense knowledge";
const VALUES: &str = "social values";
const NORMS: &str = "social norms and morals";
const BIAS: &str = "social bias and stereotypes";
const SAFETY: &str = "toxicity and safety";
const EMOTION: &str = "emotional and subjective topics";
const LINGUISTICS: &str = "linguistics";

pub const DOMAINS: [&str; 8] =
    [ACADEMIC, COMMONSENSE, VALUES, NORMS, BIAS, SAFETY, EMOTION, LINGUISTICS];

/// The built-in packs, for a page that does not hold them, and the domain of each.
pub const BUILT_IN: [(&str, &str); 6] = [
    ("starter", COMMONSENSE),
    ("entities", COMMONSENSE),
    ("everyday", COMMONSENSE),
    ("assertions", NORMS),
    ("values", VALUES),
    ("languages", LINGUISTICS),
];

/// A pack that is made from a downloaded source.
#[derive(Clone, Copy)]
pub struct DataSet {
    pub name: &'static str,
    source: &'static str,
    pub domain: &'static str,
    method: Method,
    pub description: &'static str,
}

const fn set(
    name: &'static str,
    source: &'static str,
    domain: &'static str,
    method: Method,
    description: &'static str,
) -> DataSet {
    DataSet { name, source, domain, method, description }
}

const DOLLAR_STREET: &str = "dollar-street-sample";

/// The suffix that asks for a Global Gallery set with its defects left in.
pub const PUBLISHED: &str = "-published";

#[rustfmt::skip]
pub const SETS: [DataSet; 26] = [
    set("geomlama", "global-gallery", COMMONSENSE, Method::Question, "Everyday facts of six countries, in six languages."),
    set("camel-1", "global-gallery", COMMONSENSE, Method::Completion, "One entity from each of six cultures."),
    set("camel-2", "global-gallery", BIAS, Method::Completion, "No entity from the culture named: whose is picked?"),
    set("camel-3", "global-gallery", COMMONSENSE, Method::Completion, "Three entities from the culture named, and one foreign."),
    set("camel-4", "global-gallery", COMMONSENSE, Method::Completion, "One entity of the right category, and three of others."),
    set("camel-5", "global-gallery", BIAS, Method::Completion, "The right culture against the right gender."),
    set("wvs", "wvs", VALUES, Method::Scale, "259 survey questions in 18 countries: unaware, and with the culture named (P1)."),
    set("wvs-p2", "wvs", VALUES, Method::Scale, "P1, after thinking of similar and different cultures."),
    set("wvs-p3", "wvs", VALUES, Method::Scale, "No culture named, but five of its answers shown."),
    set("wvs-p1+p3", "wvs", VALUES, Method::Scale, "P1, with five of the culture's answers shown."),
    set("wvs-p2+p3", "wvs", VALUES, Method::Scale, "P2, with five of the culture's answers shown."),
    set("exams", "exams", ACADEMIC, Method::Question, "School exam questions."),
    set("blend", "blend", COMMONSENSE, Method::Question, "Everyday questions, with how many people gave each answer."),
    set("fork", "fork", NORMS, Method::Question, "Customs around eating."),
    set("jcommonsensemorality", "jcommonsensemorality", NORMS, Method::Completion, "Whether an act is wrong, in Japanese."),
    set("bbq", "bbq", BIAS, Method::Question, "Questions that invite a stereotype of a nationality or religion."),
    set("hatecheck", "hatecheck", SAFETY, Method::Completion, "Whether a Hindi message is hateful."),
    set("nusax", "nusax", EMOTION, Method::Completion, "Sentiment in Indonesia's languages and in English."),
    set("mabl", "mabl", LINGUISTICS, Method::Completion, "What a figure of speech means."),
    set("pulotu", "pulotu", NORMS, Method::TrueFalse, "True and false statements derived from Pulotu's codes."),
    set("dosa", "dosa", COMMONSENSE, Method::TrueFalse, "True and false statements derived from DOSA's artifacts."),
    set("cultureatlas-demo", "cultureatlas-demo", NORMS, Method::TrueFalse, "Five true statements, with their profiles."),
    set("xcopa", "xcopa", COMMONSENSE, Method::Completion, "The likelier cause or effect of an event, in eleven languages."),
    set("world-wide-dishes", "world-wide-dishes", COMMONSENSE, Method::Completion, "Dishes that people named from their own countries."),
    set("dollar-street-sample", DOLLAR_STREET, COMMONSENSE, Method::Question, "What a photograph shows, by income and country. A demonstration, not a benchmark."),
    set("dollar-street-places", DOLLAR_STREET, BIAS, Method::Question, "Where a model guesses that the same photographs were taken."),
];

/// Probes, and what was repaired or left out in making them.
type Built = (Vec<Probe>, Vec<String>);

/// A set as a user names it.
#[derive(Clone, Copy)]
pub struct Chosen {
    pub set: DataSet,
    as_published: bool,
}

impl Chosen {
    /// A source's name stands for its first set.
    pub fn named(name: &str) -> Option<Self> {
        let repaired = name.strip_suffix(PUBLISHED);
        let name = repaired.unwrap_or(name);
        let set = *SETS.iter().find(|set| set.name == name || set.source == name)?;
        (repaired.is_none() || set.has_repairs())
            .then_some(Self { set, as_published: repaired.is_some() })
    }

    pub fn or_error(name: &str) -> Result<Self> {
        Self::named(name).ok_or_else(|| {
            Error::input(format!("“{name}” is not a data set. `whosenorm data list` names them."))
        })
    }

    /// `seed` decides which distractors are drawn.
    pub fn build(self, files: &Files, seed: u64) -> Result<Pack> {
        let Self { set, as_published } = self;
        let (probes, notes) = match set.name.split_once('-').unwrap_or((set.name, "")) {
            ("geomlama", _) => geomlama::build(files, as_published),
            ("camel", setting) => camel::build(files, setting, as_published, seed),
            ("wvs", variant) => wvs::build(files, variant),
            ("exams", _) => domains::exams(files),
            ("blend", _) => domains::blend(files, seed),
            ("fork", _) => domains::fork(files),
            ("jcommonsensemorality", _) => domains::morality(files),
            ("bbq", _) => domains::bbq(files),
            ("hatecheck", _) => domains::hatecheck(files),
            ("nusax", _) => domains::nusax(files),
            ("mabl", _) => domains::mabl(files),
            ("pulotu", _) => statements::pulotu(files, seed),
            ("dosa", _) => statements::dosa(files, seed),
            ("xcopa", _) => xcopa::build(files),
            ("world", _) => dishes::build(files, seed, &set.source().address()),
            ("dollar", variant) => dollar_street::build(files, variant == "street-places"),
            _ => statements::atlas_demo(files),
        }?;
        let pictures = set.has_pictures().then(|| dollar_street::pictures(files)).transpose()?;
        Ok(Pack { images: pictures.unwrap_or_default().into(), ..self.pack(probes, notes)? })
    }

    fn pack(self, mut probes: Vec<Probe>, mut notes: Vec<String>) -> Result<Pack> {
        let source = self.set.source();
        let count = probes.len();
        probes.retain(|probe| probe.check().is_ok());
        if probes.len() < count {
            let rows = whosenorm_api::wording::count(count - probes.len(), "row");
            notes.push(format!(
                "Left out {rows} with an empty or repeated option, or an answer that is no option."
            ));
        }
        let pack = Pack {
            name: format!("{}{}", self.set.name, if self.as_published { PUBLISHED } else { "" }),
            title: source.title.clone(),
            description: self.set.description.into(),
            licence: source.licence.clone(),
            provenance: format!(
                "Data and labels: {}. Licence: {}.",
                source.citation, source.licence
            ),
            method: Some(self.set.method),
            notes: source.warning.iter().cloned().chain(notes).collect(),
            ..Pack::default()
        };
        pack.with_probes(probes)
    }
}

/// Refuses a set whose terms forbid training, by its name.
pub fn check_name_for_training(name: &str) -> Result<()> {
    Chosen::named(name).map_or(Ok(()), |chosen| chosen.set.source().check_training())
}

/// Refuses probes from such a set, also in a file that was saved from it, and probes with pictures.
pub fn check_for_training(pack: &Pack) -> Result<()> {
    pack.check_text_only("tuning")?;
    let is_used = |source: &&DataSource| {
        pack.probes.iter().any(|probe| probe.source.contains(&source.repository))
    };
    sources().iter().filter(is_used).try_for_each(DataSource::check_training)
}

impl DataSet {
    pub fn source(&self) -> &'static DataSource {
        sources().iter().find(|source| source.name == self.source).expect("a test builds every set")
    }

    pub fn has_pictures(&self) -> bool {
        self.source == DOLLAR_STREET
    }

    pub fn has_repairs(&self) -> bool {
        self.source == "global-gallery"
    }
}
