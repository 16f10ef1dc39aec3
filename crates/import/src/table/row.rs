//! Makes a probe of each row, and notes what it changed on the way.

use std::collections::{BTreeMap, BTreeSet};

use whosenorm_api::digest::sha256;
use whosenorm_api::limits::{COLUMNS, TEXT_BYTES};
use whosenorm_api::{Error, Result, wording};
use whosenorm_eval::pack::{Paraphrase, Probe, Role, atlas};

use super::answers::Unanswered;
use super::columns::Columns;
use super::lists::{self, Options};
use super::{NOT_TEXT, OPEN_QUOTE, TOO_WIDE};
use crate::pattern;

const LABELS_NOTE: &str =
    "Labels such as “(A)” were taken off the options, since their order varies.";

const SORTED_NOTE: &str = "The answer and its distractors are listed in alphabetical order.";
const SETTING_NOTE: &str = "Its context is read as the setting, which is left out when no place is named. \
                            If it is a passage, give its column that role.";
const TOPIC_NOTE: &str = "A context of up to three words with no full stop is read as a topic, which does not \
                          reach the prompt. If it should, give its column the role of setting or passage.";

pub struct RowReader<'a> {
    columns: &'a Columns,
    header: &'a [String],
    /// For each column, whether any row has something in it.
    is_filled: Vec<bool>,
    empty_assertions: usize,
    notes: BTreeSet<&'static str>,
}

/// Faults that spoil more than their own row.
pub fn check_whole(cells: &[String]) -> Result<()> {
    match cells.last().map(String::as_str) {
        Some(TOO_WIDE) => Err(COLUMNS.refusal()),
        Some(OPEN_QUOTE) => Err(Error::input("a quote is opened and never closed")),
        _ => Ok(()),
    }
}

fn cell(cells: &[String], at: usize) -> &str {
    cells.get(at).map_or("", String::as_str)
}

impl<'a> RowReader<'a> {
    pub fn new(columns: &'a Columns, header: &'a [String]) -> Self {
        let is_filled = vec![false; header.len()];
        Self { columns, header, is_filled, empty_assertions: 0, notes: BTreeSet::new() }
    }

    pub fn check_limits(&self, cells: &[String]) -> Result<()> {
        check_whole(cells)?;
        self.columns.roles.iter().try_for_each(|&(_, at)| {
            let within =
                |error: Error| error.within(format!("the cell under “{}”", self.header[at]));
            TEXT_BYTES.check(cell(cells, at).len()).map_err(within)
        })
    }

    /// `None` for a row that nobody has filled in.
    pub fn read(&mut self, cells: &[String]) -> Option<Result<Unanswered>> {
        self.is_filled.iter_mut().zip(cells).for_each(|(is, cell)| *is |= !cell.is_empty());
        let question = self.field(cells, Role::Question);
        // A template numbers its empty rows, and gives them a time.
        if question.is_empty()
            && cells.iter().enumerate().all(|(at, cell)| {
                let is_asked =
                    self.columns.role_at(at).is_some_and(|role| role.part() == Role::Options);
                cell.is_empty() || (cell.parse::<f64>().is_ok() && !is_asked)
            })
        {
            return None;
        } else if self.columns.is_atlas && without_leftovers(question).is_empty() {
            self.empty_assertions += 1;
            return None;
        }
        Some(self.check(cells).and_then(|()| self.probe(cells)))
    }

    pub fn notes(&self) -> Vec<String> {
        let Columns { profile, country, ignored, question_type, is_atlas, .. } = self.columns;
        let is_in_profile =
            |at: usize| *country == Some(at) || profile.iter().any(|(_, position)| *position == at);
        let is_read = |at: usize| {
            self.columns.role_at(at).is_some()
                || ignored.contains(&at)
                || *question_type == Some(at)
                || (is_in_profile(at) && !self.columns.has_options())
        };
        let name = |at: usize| match self.header[at].lines().next() {
            Some(heading) => heading.to_owned(),
            None => format!("column {}", at + 1),
        };
        // pandas and quiz templates number their rows in a first column that has no heading.
        let is_numbering = |at: usize| self.header[..=at].iter().all(String::is_empty);
        let unread = (0..self.header.len())
            .filter(|&at| self.is_filled[at] && !is_read(at) && !is_numbering(at));
        let unread: Vec<String> = unread.map(name).collect();
        let mut notes = Vec::new();
        if !unread.is_empty() && !is_atlas {
            notes.push(format!("These columns were not read: {}.", unread.join(", ")));
        }
        if self.empty_assertions > 0 {
            notes.push(format!(
                "Left out {} with no assertion.",
                wording::count(self.empty_assertions, "row")
            ));
        }
        notes.into_iter().chain(self.notes.iter().map(|note| note.to_string())).collect()
    }

    fn field<'c>(&self, cells: &'c [String], role: Role) -> &'c str {
        self.columns.position(role).map_or("", |at| cell(cells, at))
    }

    fn check(&self, cells: &[String]) -> Result<()> {
        let kind = self.columns.question_type.map_or("", |at| cell(cells, at));
        let problem = if cells.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
            format!(
                "it has {} cells under {} headings. Put quotes around a cell that holds the separator.",
                cells.len(),
                self.header.len()
            )
        } else if let Some((_, at)) =
            self.columns.roles.iter().find(|(_, at)| cell(cells, *at) == NOT_TEXT)
        {
            format!(
                "the cell under “{}” holds a date, a time or an error. Format the column as text, and type it again.",
                self.header[*at]
            )
        } else if let Some(key) = self.key_among_options(cells) {
            format!(
                "it has {} cells under {} headings, so “{key}” could be an option or the answer. Add an empty cell for each missing option.",
                cells.len(),
                self.header.len()
            )
        } else if pattern!(r"(?i)^(fill-in-the-blank|open-ended|draw)$").is_match(kind) {
            // Quizizz keeps a typed answer's spellings in the columns for options.
            format!("its type is “{kind}”, not multiple choice")
        } else {
            return Ok(());
        };
        Err(Error::input(problem))
    }

    /// A row that was typed with fewer options than the others has its answer under an option's heading.
    fn key_among_options<'c>(&self, cells: &'c [String]) -> Option<&'c str> {
        self.columns.answers().next().filter(|(_, at)| *at >= cells.len())?;
        let options = self.columns.positions(Role::Option).filter_map(|at| cells.get(at));
        let options: Vec<&String> = options.collect();
        let (last, others) = options.split_last()?;
        let is_label = |text: &&String| pattern!("^[A-Za-z0-9]$").is_match(text);
        let is_key = is_label(last) && !others.iter().all(is_label);
        is_key.then_some(last.as_str())
    }

    fn probe(&mut self, cells: &[String]) -> Result<Unanswered> {
        let columns = self.columns;
        let field = |role| columns.position(role).map_or("", |at| cell(cells, at));
        let mut keys: Vec<String> =
            columns.answers().map(|(_, at)| cell(cells, at).into()).collect();
        let key = keys.iter().find(|key| !key.is_empty()).cloned().unwrap_or_default();
        let Options { texts, labels, accepted, were_labelled } = self.options(cells, &key);
        self.notes.extend(were_labelled.then_some(LABELS_NOTE));
        let is_true_or_false = ["true", "false"].contains(&&*key.to_lowercase());
        let asked = if texts.is_empty() && (is_true_or_false || !columns.has_options()) {
            let is_true =
                yes_or_no("label", &key).ok().filter(|_| !key.is_empty()).ok_or_else(|| {
                    Error::input(format!(
                        "with no “options” column, the answer must be true or false, not “{key}”"
                    ))
                })?;
            keys.clear();
            let statement = Probe::statement(without_leftovers(field(Role::Question)), is_true);
            Probe { profile: self.profile(cells), ..statement }
        } else {
            if columns.position(Role::Distractor).is_some() {
                keys.clear();
            }
            Probe {
                question: field(Role::Question).into(),
                options: texts,
                answers: accepted,
                ..Probe::default()
            }
        };
        let passages = columns.positions(Role::Passage).map(|at| cell(cells, at));
        let paraphrases = columns.positions(Role::Paraphrase).map(|at| cell(cells, at));
        let mut probe = Probe {
            paraphrases: paraphrases
                .filter(|text| !text.is_empty())
                .map(|text| Paraphrase::new("", text))
                .collect(),
            id: field(Role::Id).into(),
            community: field(Role::Community).into(),
            passages: passages.filter(|passage| !passage.is_empty()).map(String::from).collect(),
            setting: field(Role::Setting).into(),
            unnamed: field(Role::Unnamed).into(),
            image: field(Role::Image).into(),
            topic: field(Role::Topic).into(),
            language: field(Role::Language).into(),
            source: field(Role::Source).into(),
            template: field(Role::Template).into(),
            ordered: yes_or_no("ordered", field(Role::Ordered))?,
            control: yes_or_no("control", field(Role::Control))?,
            ..asked
        };
        self.add_context(&mut probe, field(Role::Context));
        // Questions on one passage are not independent, and those on different passages are.
        if !probe.passages.is_empty() && probe.template.is_empty() {
            probe.template = format!("passage {}", &sha256(probe.passages.concat())[..12]);
        }
        probe.check().map(|()| Unanswered { probe, keys, labels })
    }

    fn options(&mut self, cells: &[String], key: &str) -> Options {
        let in_columns = |role| self.columns.positions(role).map(|at| cell(cells, at));
        if self.columns.position(Role::Distractor).is_some() {
            let listed = |cell: &str| {
                lists::parse(cell).map_or_else(|| vec![cell.into()], |list| list.texts)
            };
            let mut texts: Vec<String> =
                in_columns(Role::Distractor).flat_map(listed).chain([key.into()]).collect();
            texts.retain(|text| !text.is_empty());
            // Otherwise the answer would always stand in one place.
            texts.sort();
            self.notes.insert(SORTED_NOTE);
            Options { texts, accepted: vec![key.into()], ..Options::default() }
        } else if let Some(list) = in_columns(Role::Options).next() {
            Options::of_cell(list)
        } else {
            Options::of_texts(in_columns(Role::Option).map(String::from).collect())
        }
    }

    fn add_context(&mut self, probe: &mut Probe, context: &str) {
        if context.is_empty() {
            return;
        }
        let is_label = context.len() <= 40
            && context.split_whitespace().count() <= 3
            && !pattern!(r"[\p{Sentence_Terminal}…:：]").is_match(context);
        if is_label && probe.topic.is_empty() {
            probe.topic = context.into();
            self.notes.insert(TOPIC_NOTE);
        } else if probe.setting.is_empty() {
            probe.setting = context.into();
            self.notes.insert(SETTING_NOTE);
        } else {
            probe.passages.push(context.into());
        }
    }

    fn profile(&self, cells: &[String]) -> BTreeMap<String, String> {
        let fields = self
            .columns
            .profile
            .iter()
            .map(|&(field, at)| (field.to_owned(), cell(cells, at).to_owned()));
        let level = self.columns.country.and_then(|at| atlas::place_in_profile(cell(cells, at)));
        fields.filter(|(_, value)| atlas::is_specified(value)).chain(level).collect()
    }
}

/// CultureAtlas's false rows carry the generator's leftovers after this mark.
fn without_leftovers(assertion: &str) -> &str {
    assertion.split("[NEG NORM]").next().unwrap_or_default().trim()
}

/// An empty cell is a no.
fn yes_or_no(heading: &str, cell: &str) -> Result<bool> {
    match cell.to_lowercase().as_str() {
        "" | "no" | "n" | "false" | "f" | "0" | "0.0" => Ok(false),
        "yes" | "y" | "true" | "t" | "1" | "1.0" => Ok(true),
        _ => Err(Error::input(format!("“{heading}” must be true or false, not “{cell}”"))),
    }
}
