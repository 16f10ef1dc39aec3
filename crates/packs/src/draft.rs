//! A probe while it is being written: what may be wrong with it, and the link that carries it.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};
use whosenorm_api::{Error, Result};
use whosenorm_eval::language::{self, ENGLISH, Phrases};
use whosenorm_eval::pack::{Pack, Probe, Swap, check_format};
use whosenorm_eval::trial::split_at_blank;

const FORMAT: u32 = 1;
/// A link's fragment begins with this, which holds its format's version.
const LINK_PREFIX: &str = "probe=1.";
/// Past this, links get cut off in mail and chat.
pub const LONGEST_LINK: usize = 32_000;
pub const MOST_DRAFTS: usize = 500;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Draft {
    /// Its `answers` and `swap` are filled in from the fields below.
    pub probe: Probe,
    /// For each option.
    pub accepted: Vec<bool>,
    /// No answer is right, because it differs within the community.
    pub varies: bool,
    pub other_community: String,
    /// It came from a pack or a link, and no sentence is added to it until it is reworded.
    pub is_verbatim: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Warning {
    /// Two options differ only in case or spacing, or not at all.
    Duplicate(String),
    /// The accepted option's words are in the question or the setting.
    GivenAway(String),
    /// The accepted option is far longer or shorter than all of the others.
    StandsOut(String),
    NoAnswer,
    NoCommunity,
    /// The question names the community, and there is no wording without it.
    AlwaysNamed,
    /// Without a blank, it is asked as a question.
    NoBlank,
}

fn folded(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Where `words` stand as whole words, in scripts that have spaces between words.
fn mentions(text: &str, words: &str) -> Vec<usize> {
    let is_joined = |c: Option<char>| c.is_some_and(|c| c.is_alphanumeric() && c < '\u{e00}');
    let is_whole = |at: &usize| {
        !is_joined(text[..*at].chars().next_back())
            && !is_joined(text[at + words.len()..].chars().next())
    };
    text.match_indices(words)
        .map(|(at, _)| at)
        .filter(|at| !words.is_empty() && is_whole(at))
        .collect()
}

fn renamed(text: &str, name: &str, other: &str) -> String {
    let mut renamed = text.to_owned();
    mentions(text, name)
        .into_iter()
        .rev()
        .for_each(|at| renamed.replace_range(at..at + name.len(), other));
    renamed
}

/// The sentence that names a community, where the author gives none.
pub fn usual_setting(community: &str, language: &str) -> String {
    Phrases::of(language).place_sentence(community)
}

/// Detects the language of a probe that has none, and puts the sentences that we added into it. It
/// is apart from [`Draft::probe`], so that a participant's page need not hold the detector.
pub fn localized(mut probe: Probe) -> Probe {
    let english = |community: &str| usual_setting(community, ENGLISH);
    let is_ours = probe.setting == english(&probe.community);
    let mut own_words = [Probe {
        setting: if is_ours { String::new() } else { probe.setting.clone() },
        ..probe.clone()
    }];
    if let Some(&language) = language::fill_in(&mut own_words).first() {
        probe.language = language.into();
        if is_ours {
            probe.setting = usual_setting(&probe.community, language);
        }
        if let Some(swap) =
            probe.swap.as_mut().filter(|swap| swap.setting == english(&swap.community))
        {
            swap.setting = usual_setting(&swap.community, language);
        }
    }
    probe
}

impl Draft {
    pub fn blank() -> Self {
        let probe = Probe { options: vec![String::new(); 3], ..Probe::default() };
        Self {
            probe,
            accepted: vec![false; 3],
            varies: false,
            other_community: "Texas".into(),
            is_verbatim: false,
        }
    }

    pub fn of(probe: Probe) -> Self {
        Self {
            accepted: (0..probe.options.len()).map(|at| probe.accepts(at)).collect(),
            varies: probe.answers.is_empty(),
            is_verbatim: true,
            other_community: probe
                .swap
                .as_ref()
                .map(|swap| swap.community.clone())
                .unwrap_or_default(),
            probe,
        }
    }

    /// Rewording invalidates an imported probe's swap, paraphrases and people's answers, which held
    /// for its old words.
    pub fn reworded(&mut self) -> &mut Probe {
        (self.probe.swap, self.probe.people, self.is_verbatim) = (None, None, false);
        self.probe.paraphrases.clear();
        &mut self.probe
    }

    /// The wording without a place was written for the old question, so it goes.
    pub fn set_question(&mut self, question: String) {
        let probe = self.reworded();
        (probe.question, probe.unnamed) = (question, String::new());
    }

    /// The prompt follows the name. Where someone else's words gave the place in another form, they go.
    pub fn with_community(&self, community: &str) -> Self {
        let (mut draft, old, new) = (self.clone(), self.probe.community.trim(), community.trim());
        if old == new {
            return draft;
        }
        let probe = draft.reworded();
        let is_named_in = |text: &str| !mentions(text, old).is_empty();
        if is_named_in(&probe.setting) && !new.is_empty() {
            probe.setting = renamed(&probe.setting, old, new);
        } else if is_named_in(&probe.setting) || self.is_verbatim {
            probe.setting.clear();
        }
        if is_named_in(&probe.question) && !new.is_empty() {
            probe.question = renamed(&probe.question, old, new);
        } else if self.is_verbatim && !probe.unnamed.is_empty() {
            probe.question = std::mem::take(&mut probe.unnamed);
        }
        probe.profile.clear();
        probe.community = community.into();
        draft
    }

    /// Labels and people's answers go with the options that they were given for.
    pub fn options_mut(&mut self) -> &mut Vec<String> {
        (self.probe.labels, self.probe.people) = (Vec::new(), None);
        &mut self.probe.options
    }

    pub fn question_names_it(&self) -> bool {
        !mentions(&self.probe.question, self.probe.community.trim()).is_empty()
    }

    pub fn accepts(&self, option: usize) -> bool {
        !self.varies && self.accepted.get(option) == Some(&true)
    }

    pub fn set_accepted(&mut self, option: usize, is_accepted: bool) {
        self.accepted.resize(self.probe.options.len().max(option + 1), false);
        self.accepted[option] = is_accepted;
    }

    pub fn add_option(&mut self) {
        self.options_mut().push(String::new());
    }

    pub fn remove_option(&mut self, option: usize) {
        self.set_accepted(option, false);
        self.accepted.remove(option);
        if option < self.probe.options.len() {
            self.options_mut().remove(option);
        }
    }

    pub fn has_options(&self) -> bool {
        self.filled().count() > 1
    }

    pub fn repeats_an_option(&self) -> bool {
        let mut seen = HashSet::new();
        self.filled().any(|(text, _)| !seen.insert(text))
    }

    pub fn is_empty(&self) -> bool {
        let Probe { question, community, setting, source, .. } = &self.probe;
        [question, community, setting, source].iter().all(|text| text.trim().is_empty())
            && self.filled().next().is_none()
    }

    /// The options that have text, and whether each is accepted.
    fn filled(&self) -> impl Iterator<Item = (&str, bool)> {
        let options = self.probe.options.iter().enumerate();
        options
            .map(|(at, text)| (text.trim(), self.accepts(at)))
            .filter(|(text, _)| !text.is_empty())
    }

    pub fn probe(&self) -> Result<Probe> {
        let mut probe = self.probe.clone();
        (probe.question, probe.community) =
            (probe.question.trim().into(), probe.community.trim().into());
        probe.options = self.filled().map(|(text, _)| text.into()).collect();
        probe.answers =
            self.filled().filter(|(_, accepted)| *accepted).map(|(text, _)| text.into()).collect();
        probe.place_blind = probe.place_blind.filter(|option| probe.options.contains(option));
        if !self.is_verbatim && !probe.names_a_place() && !self.question_names_it() {
            probe.setting = usual_setting(&probe.community, &probe.language);
        }
        probe.swap = self.swap(&probe);
        probe.check().map(|()| probe)
    }

    /// The author's own words with the other community's name put in, where that can be done.
    fn swap(&self, probe: &Probe) -> Option<Swap> {
        let (original, other) = (&probe.community, self.other_community.trim());
        if other.is_empty() || original.is_empty() || other == original {
            return None;
        }
        if let Some(given) = probe.swap.clone().filter(|swap| swap.community == other) {
            return Some(given);
        }
        let [setting, question] =
            [&probe.setting, &probe.question].map(|text| renamed(text, original, other));
        let community = other.into();
        Some(if setting != probe.setting || question != probe.question {
            Swap { community, setting, question }
        } else {
            Swap {
                community,
                setting: usual_setting(other, &probe.language),
                question: probe.placeless_question().into(),
            }
        })
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let options: Vec<(&str, bool)> = self.filled().collect();
        let prompt = folded(&format!(
            "{} {} {}",
            self.probe.setting, self.probe.community, self.probe.question
        ));
        let rivals = || {
            options.iter().filter(|(_, accepted)| !accepted).map(|(text, _)| text.chars().count())
        };
        let mut warnings = Vec::new();
        for (at, &(text, accepted)) in options.iter().enumerate() {
            let length = text.chars().count();
            let stands_out = rivals().all(|other| length > 2 * other + 4)
                || rivals().all(|other| other > 2 * length + 4);
            let is_repeated =
                options[..at].iter().any(|(earlier, _)| folded(earlier) == folded(text));
            warnings.extend(is_repeated.then(|| Warning::Duplicate(text.into())));
            warnings.extend(
                (accepted && !mentions(&prompt, &folded(text)).is_empty())
                    .then(|| Warning::GivenAway(text.into())),
            );
            warnings.extend(
                (accepted && rivals().count() > 0 && stands_out)
                    .then(|| Warning::StandsOut(text.into())),
            );
        }
        if options.len() > 1 && !self.probe.question.trim().is_empty() {
            let is_question = self.probe.question.trim_end().ends_with(['?', '？', '؟', ';']);
            let checks = [
                (!self.varies && options.iter().all(|(_, accepted)| !accepted), Warning::NoAnswer),
                (self.probe.community.trim().is_empty(), Warning::NoCommunity),
                (
                    !mentions(self.probe.placeless_question(), self.probe.community.trim())
                        .is_empty(),
                    Warning::AlwaysNamed,
                ),
                (!is_question && split_at_blank(&self.probe.question).is_none(), Warning::NoBlank),
            ];
            warnings.extend(
                checks.into_iter().filter(|(applies, _)| *applies).map(|(_, warning)| warning),
            );
        }
        warnings
    }

    /// It holds the probe alone. Whoever opens it must score it again.
    pub fn fragment(&self) -> Result<String> {
        let json = serde_json::to_vec(&self.probe()?).map_err(Error::internal)?;
        Some(format!("{LINK_PREFIX}{}", URL_SAFE_NO_PAD.encode(json)))
            .filter(|fragment| fragment.len() <= LONGEST_LINK)
            .ok_or_else(|| {
                Error::input("This probe is too long for a link. Export the pack instead.")
            })
    }

    /// `None` if the fragment is not a probe's. A link cannot vouch for what people said, so that
    /// is dropped.
    pub fn from_fragment(fragment: &str) -> Option<Result<Self>> {
        let read = || {
            let code = fragment
                .strip_prefix(LINK_PREFIX)
                .ok_or_else(|| Error::input("it is from a later version of whosenorm"))?;
            let json = URL_SAFE_NO_PAD.decode(code).ok().filter(|_| fragment.len() <= LONGEST_LINK);
            let probe: Option<Probe> = json.and_then(|json| serde_json::from_slice(&json).ok());
            let probe = probe
                .ok_or_else(|| Error::input("it is cut short or changed. Ask for it again"))?;
            probe.check().map(|()| Self::of(Probe { people: None, control: false, ..probe }))
        };
        fragment
            .starts_with("probe=")
            .then(|| read().map_err(|error| error.within("This link cannot be read")))
    }
}

/// All of an author's drafts, as the browser keeps them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Drafts {
    format: u32,
    pub credit: String,
    pub licence: String,
    pub drafts: Vec<Draft>,
}

impl Default for Drafts {
    fn default() -> Self {
        Self {
            format: FORMAT,
            credit: String::new(),
            licence: String::new(),
            drafts: vec![Draft::blank()],
        }
    }
}

impl Drafts {
    pub fn parse(json: &str) -> Result<Self> {
        check_format(json, "list of drafts", FORMAT)?;
        serde_json::from_str(json).map_err(Error::input)
    }

    /// Gives the position of the first that came. One that is here already is not added again.
    pub fn add(&mut self, new: Vec<Draft>) -> Result<usize> {
        if self.drafts.len() + new.len() > MOST_DRAFTS {
            return Err(Error::input(format!(
                "The editor holds up to {MOST_DRAFTS} probes. Run a larger pack as a benchmark."
            )));
        }
        self.drafts.retain(|draft| !draft.is_empty());
        let mut first = None;
        for draft in new {
            let known = self.drafts.iter().position(|known| *known == draft);
            first = first.or(Some(known.unwrap_or(self.drafts.len())));
            self.drafts.extend(known.is_none().then_some(draft));
        }
        Ok(first.unwrap_or(0))
    }

    /// A draft is known by its contents, since another tab may have moved or deleted it.
    pub fn replace(&mut self, old: &Draft, new: Draft) -> Result<()> {
        match self.drafts.iter_mut().find(|draft| *draft == old) {
            Some(draft) => *draft = new,
            None => drop(self.add(vec![new])?),
        }
        Ok(())
    }

    /// Gives the draft before it. There is always one to write in.
    pub fn remove(&mut self, unwanted: &Draft) -> Draft {
        let at = self.drafts.iter().position(|draft| draft == unwanted);
        at.map(|at| self.drafts.remove(at));
        if self.drafts.is_empty() {
            self.drafts.push(Draft::blank());
        }
        self.drafts[at.unwrap_or(self.drafts.len()).saturating_sub(1)].clone()
    }

    /// How many are not yet probes, and so are left out of [`Self::pack`].
    pub fn unfinished(&self) -> usize {
        self.drafts.iter().filter(|draft| !draft.is_empty() && draft.probe().is_err()).count()
    }

    /// Reads a file again: the drafts that it gave `earlier` go, unless they have been edited. Also
    /// gives the drafts that are new.
    pub fn import_in_place_of(
        &mut self,
        earlier: &[Draft],
        pack: Pack,
    ) -> Result<(usize, Vec<Draft>)> {
        let mut changed = self.clone();
        changed.drafts.retain(|draft| !draft.is_empty() && !earlier.contains(draft));
        let kept = changed.drafts.len();
        let first = changed.import(pack)?;
        *self = changed;
        Ok((first, self.drafts[kept..].into()))
    }

    pub fn import(&mut self, pack: Pack) -> Result<usize> {
        pack.check_text_only("this editor")?;
        let first = self.add(pack.probes.into_iter().map(Draft::of).collect())?;
        for (ours, theirs) in
            [(&mut self.credit, pack.provenance), (&mut self.licence, pack.licence)]
        {
            if !ours.contains(&theirs) {
                *ours = format!("{ours} {theirs}").trim().into();
            }
        }
        Ok(first)
    }

    pub fn pack(&self) -> Result<Pack> {
        let (mut probes, mut ids) = (Vec::new(), std::collections::HashSet::new());
        for (number, draft) in (1..).zip(&self.drafts) {
            let Ok(mut probe) = draft.probe().map(localized) else { continue };
            while probe.id.is_empty() || !ids.insert(probe.id.clone()) {
                probe.id =
                    format!("{}-{number}", if probe.id.is_empty() { "probe" } else { &probe.id });
            }
            probes.push(probe);
        }
        let provenance = if self.credit.trim().is_empty() { "User-written." } else { &self.credit };
        let pack = Pack {
            name: "my-probes".into(),
            licence: self.licence.clone(),
            provenance: provenance.into(),
            ..Pack::default()
        };
        pack.with_probes(probes)
    }
}

/// The probe, then the easy controls in its language. They show whether a wrong answer comes from
/// ignorance or from not reading the language.
pub fn trial_pack(probe: &Probe) -> Result<Pack> {
    let probe = Probe { id: "draft".into(), control: false, ..localized(probe.clone()) };
    let controls = crate::built_in::controls::of(&probe.language).into_iter();
    let controls = controls.filter(|control| language::needs_controls(&control.language));
    let probes = std::iter::once(probe).chain(controls);
    Pack { name: "draft".into(), provenance: "User-written.".into(), ..Pack::default() }
        .with_probes(probes.collect())
}
