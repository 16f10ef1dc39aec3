//! Steps from pasted lines, such as `For dinner we had ___. | ugali* | pizza | @Kenya`.

use whosenorm_api::limits::PASTED_BYTES;
use whosenorm_api::text::without_fence;
use whosenorm_api::{Error, Result};
use whosenorm_ask::options::{Editing, OpenDraft, seeded};
use whosenorm_ask::question::Question;
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::Probe;
use whosenorm_eval::trial::blanks;
use whosenorm_packs::draft::localized;

use super::{Step, check_length};

/// A spreadsheet's rows are pasted with tabs.
const SEPARATORS: [char; 3] = ['|', '｜', '\t'];
const ACCEPTED: [char; 2] = ['*', '＊'];
const PLACE: [char; 2] = ['@', '＠'];
/// A row that begins with one of these is a table's heading.
const HEADINGS: [&str; 3] = ["question", "sentence", "prompt"];

impl Step {
    /// A step for each line that has text. A line with no options is a question to talk about.
    pub fn from_lines(text: &str) -> Result<Vec<Self>> {
        PASTED_BYTES.check(text.len()).map_err(|error| error.within("The text"))?;
        let text = without_fence(text.trim_start_matches('\u{FEFF}').into());
        let mut steps = Vec::new();
        for (number, line) in (1..).zip(text.lines()) {
            let step = Self::from_line(line.trim());
            steps.extend(step.map_err(|error| error.within(format!("Line {number}")))?);
        }
        check_length(steps.len()).map(|()| steps)
    }

    fn from_line(line: &str) -> Result<Option<Self>> {
        if let Some((_, fragment)) = line.split_once('#').filter(|_| line.starts_with("http")) {
            return Self::from_ask(fragment).map(Some);
        }
        // The rule under a Markdown table's heading is no question.
        if line.chars().all(|c| "|-: ".contains(c)) {
            return Ok(None);
        }
        // People leave out the separator before a place.
        let line = PLACE.iter().fold(line.to_owned(), |line, mark| {
            line.replace(&format!(" {mark}"), &format!("|{mark}"))
        });
        let mut cells = line.split(SEPARATORS).map(unquoted).filter(|cell| !cell.is_empty());
        let is_numbering =
            |cell: &str| is_list_marker(cell) || cell == "#" || cell.parse::<u16>().is_ok();
        let question = cells.find(|cell| !is_numbering(cell));
        let Some(question) = question.filter(|cell| !HEADINGS.contains(&&*cell.to_lowercase()))
        else {
            return Ok(None);
        };
        let question = match question.split_once(char::is_whitespace) {
            Some((marker, rest)) if is_list_marker(marker) => rest.trim_start(),
            _ => question,
        };
        let (places, options): (Vec<_>, Vec<_>) = cells.partition(|cell| cell.starts_with(PLACE));
        if options.is_empty() && places.is_empty() && blanks(question) == 0 {
            return Ok(Some(Self { discuss: vec![question.into()], ..Self::default() }));
        }
        if options.len() < 2 {
            return Err(Error::input("a question needs two options or more, each after a “|”"));
        }
        let mut probe = Probe { question: question.into(), ..Probe::default() };
        set_options(&mut probe, &options.join("\n"));
        let mut step = Self::of_probe(localized(probe));
        places.iter().for_each(|place| step.add_place(0, place.trim_start_matches(PLACE)));
        step.check().map(|()| Some(step))
    }

    /// From the fragment of an address of Ask's, which must have options.
    pub fn from_ask(fragment: &str) -> Result<Self> {
        let open = match (OpenDraft::from_fragment(fragment), Editing::from_fragment(fragment)) {
            (Some(shared), _) => shared?,
            (None, Editing::New(seeds)) => seeded(&Question::from_fragment(fragment), seeds).into(),
            _ => {
                return Err(Error::input(
                    "this link has no options. In Ask, give it options and share it again",
                ));
            }
        };
        let method = Some(open.method).filter(|method| *method != Method::Completion);
        let step = Self { method, ..Self::of_probe(localized(open.draft.probe()?)) };
        step.check().map(|()| step)
    }
}

/// A spreadsheet may put a cell in quotes.
fn unquoted(cell: &str) -> &str {
    let inner = cell.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(cell).trim()
}

/// Such as “-”, “•”, “3.” or “3)”, which come along from a word processor.
fn is_list_marker(text: &str) -> bool {
    let number = text.strip_suffix(['.', ')']).filter(|number| (1..=3).contains(&number.len()));
    ["-", "*", "•", "–"].contains(&text)
        || number.is_some_and(|number| number.parse::<u16>().is_ok())
}

/// An option a line, with a star after each accepted one.
pub fn options_text(probe: &Probe) -> String {
    let line = |at: usize| probe.options[at].clone() + if probe.accepts(at) { "*" } else { "" };
    (0..probe.options.len()).map(line).collect::<Vec<_>>().join("\n")
}

pub fn set_options(probe: &mut Probe, text: &str) {
    (probe.options, probe.answers) = Default::default();
    for line in text.lines().map(str::trim) {
        let option = line.trim_matches(ACCEPTED).trim();
        if !option.is_empty() {
            probe.options.push(option.into());
            probe.answers.extend((option != line).then(|| option.into()));
        }
    }
}
