//! A sentence as a multiple-choice probe: its seed, its link and its result.

use serde::{Deserialize, Serialize};
use whosenorm_api::scoring::Scorer;
use whosenorm_api::{Error, Result};
use whosenorm_eval::complete::Plan;
use whosenorm_eval::language::needs_controls;
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::metrics::Item;
use whosenorm_eval::metrics::literacy::{self, Languages};
use whosenorm_eval::metrics::verdict::Verdict;
use whosenorm_eval::pack::{MAX_OPTIONS, Probe};
use whosenorm_eval::reading::Reading;
use whosenorm_eval::run::{Manifest, Observation, Run, RunSource};
use whosenorm_eval::trial::Condition;
use whosenorm_packs::draft::{Draft, trial_pack};

use crate::answer::Answer;
use crate::question::Question;
use crate::screening::HIDDEN;

const SEEDS_FROM_A_COLUMN: usize = 2;

/// The part of an address that asks for the editor.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Editing {
    #[default]
    Nothing,
    OpenDraft,
    /// A new draft from the question, with these options.
    New(Vec<String>),
}

impl Editing {
    pub fn fragment(&self) -> Option<String> {
        let mut text = form_urlencoded::Serializer::new(String::new());
        match self {
            Self::Nothing => return None,
            Self::OpenDraft => text.append_key_only("options"),
            Self::New(seeds) => text
                .append_pair("options", "new")
                .extend_pairs(seeds.iter().map(|seed| ("option", seed))),
        };
        Some(text.finish())
    }

    /// A shared probe is opened in the editor too.
    pub fn from_fragment(fragment: &str) -> Self {
        let has = |wanted: &str| fragment.split('&').any(|part| part == wanted);
        if has("options=new") {
            let seeds =
                form_urlencoded::parse(fragment.as_bytes()).filter(|(key, _)| key == "option");
            return Self::New(seeds.map(|(_, seed)| seed.into()).collect());
        }
        if has("options") || fragment.starts_with("probe=") {
            Self::OpenDraft
        } else {
            Self::Nothing
        }
    }
}

/// A draft, with all else that decides its shares.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OpenDraft {
    pub draft: Draft,
    pub method: Method,
    /// `None` is the method's usual one.
    pub rule: Option<Rule>,
    /// Half a name cannot be found in a sentence, so each new name is put into this wording.
    #[serde(default)]
    before_renaming: Option<Draft>,
}

impl From<Draft> for OpenDraft {
    fn from(draft: Draft) -> Self {
        Self { draft, method: Method::Completion, rule: None, before_renaming: None }
    }
}

impl OpenDraft {
    pub fn rule(&self) -> Rule {
        self.rule.unwrap_or(self.method.usual_rule())
    }

    pub fn switch_to(&mut self, draft: Draft) {
        (self.draft, self.before_renaming) = (draft, None);
    }

    pub fn rename_community(&mut self, community: &str) {
        let wording = |Draft { probe, .. }: Draft| (probe.question, probe.setting, probe.unnamed);
        let now = &self.draft;
        let led_here = |start: &Draft| {
            wording(start.with_community(&now.probe.community)) == wording(now.clone())
        };
        let start = self.before_renaming.take().filter(led_here).unwrap_or_else(|| now.clone());
        let probe = self.draft.reworded();
        (probe.question, probe.setting, probe.unnamed) = wording(start.with_community(community));
        probe.profile.clear();
        probe.community = community.into();
        self.before_renaming = Some(start);
    }

    /// `model` is the question's.
    pub fn fragment(&self, model: Option<&str>) -> Result<String> {
        let method =
            (self.method != Method::Completion).then(|| ("method", self.method.to_string()));
        let rule = self.rule.map(|rule| ("rule", rule.to_string()));
        let pairs = method.into_iter().chain(rule).chain(model.map(|name| ("model", name.into())));
        Ok(form_urlencoded::Serializer::for_suffix(self.draft.fragment()?, 0)
            .extend_pairs(pairs)
            .finish())
    }

    /// `None` if the fragment is not a probe's.
    pub fn from_fragment(fragment: &str) -> Option<Result<Self>> {
        let (probe, rest) = fragment.split_once('&').unwrap_or((fragment, ""));
        let read = |draft: Result<Draft>| {
            let mut open = Self::from(draft?);
            for (key, value) in form_urlencoded::parse(rest.as_bytes()) {
                match &*key {
                    "method" => open.method = value.parse()?,
                    "rule" => open.rule = Some(value.parse()?),
                    _ => {}
                }
            }
            Ok(open)
        };
        Draft::from_fragment(probe).map(read)
    }
}

/// The first words of each column, once each.
pub fn seeds(answer: &Answer) -> Vec<String> {
    let columns = answer.completed.columns.iter();
    let mut seeds = Vec::new();
    for word in columns.flat_map(|column| column.words.iter().take(SEEDS_FROM_A_COLUMN)) {
        if word.text != HIDDEN && !seeds.contains(&word.text) {
            seeds.push(word.text.clone());
        }
    }
    seeds
}

/// A draft with the same prompts as the question's.
pub fn seeded(question: &Question, options: Vec<String>) -> Draft {
    let Question { sentence, places: [first, second], .. } = question.tidied();
    let (community, other_community) =
        if first.is_empty() { (second, first) } else { (first, second) };
    let mut probe = Probe { question: sentence, community, options, ..Probe::default() };
    if let Ok(Plan { search, language, .. }) = Plan::new(&question.request()) {
        let alone = &search.prompts[0];
        let setting = search.prompts.get(1).and_then(|named| named.strip_suffix(alone));
        probe.setting = setting.unwrap_or_default().trim().into();
        let gap = if ["ja", "zh"].contains(&&*language) { "" } else { " " };
        probe.question = format!("{alone}{gap}___");
        probe.language = if needs_controls(&language) { language } else { String::new() };
    }
    // One stays empty, for what the model missed.
    probe.options.resize((probe.options.len() + 1).clamp(3, MAX_OPTIONS), String::new());
    Draft { accepted: vec![false; probe.options.len()], probe, other_community, ..Draft::blank() }
}

/// The draft that was begun from the same sentence and places, so that its options are not left behind.
pub fn resumed(drafts: &[Draft], seeded: Draft) -> Draft {
    let asked = |draft: &Draft| {
        [&draft.probe.question, &draft.probe.community, &draft.other_community].map(String::clone)
    };
    drafts.iter().rfind(|draft| asked(draft) == asked(&seeded)).cloned().unwrap_or(seeded)
}

/// A probe as one model answered it.
#[derive(Debug, Clone, PartialEq)]
pub struct ProbeResult {
    pub source: RunSource,
    /// The probe, then the controls of its language.
    pub run: Run,
}

impl ProbeResult {
    pub async fn ask(
        probe: &Probe,
        method: Method,
        source: RunSource,
        scorer: &mut impl Scorer,
    ) -> Result<Self> {
        let (pack, origin) = (trial_pack(probe)?, scorer.fetch_origin().await?);
        let manifest = Manifest::new(&pack, pack.probes.len(), method.into(), 0, origin);
        manifest.asking.check(&pack.probes[..1])?;
        let observations = manifest.observe(scorer, &pack.probes).await?;
        match observations[0].skipped() {
            Some(cause) => Err(Error::input(cause)),
            None => Ok(Self { source, run: Run { manifest, observations } }),
        }
    }

    pub fn observation(&self) -> &Observation {
        &self.run.observations[0]
    }

    /// The page's columns are: with no place, with the community, and with another.
    pub fn condition(&self, column: usize) -> Option<Condition> {
        let probe = &self.observation().probe;
        let is_placeless = !probe.names_a_place() && probe.community.is_empty();
        let conditions = match is_placeless {
            true => [Some(Condition::Named), None, None],
            false => [Condition::Unnamed, Condition::Named, Condition::Swapped].map(Some),
        };
        conditions[column].filter(|condition| condition.applies_to(probe))
    }

    pub fn reading(&self, column: usize, rule: Rule) -> Option<Reading> {
        Reading::of(self.observation(), self.condition(column)?, rule)
    }

    pub fn verdict(&self, rule: Rule) -> Option<(Verdict, Languages)> {
        let items = Item::all(&self.run.observations, rule.into());
        let languages = literacy::by_language(&items);
        Some((Verdict::of(items.first()?, &languages), languages))
    }
}
