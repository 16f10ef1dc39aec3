//! The roles of a file's columns: those that the user assigns, and the preview for assigning them.

use serde::{Deserialize, Serialize};
use whosenorm_api::{Choice, Error, Result};

use super::{Pack, Probe, is_default};

/// What a column holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Role {
    Ignore,
    Question,
    /// Text that goes before the question under every condition.
    Passage,
    /// All the options in one cell.
    Options,
    Option,
    /// One wrong option, or a list of them. The answer's text is then an option too.
    Distractor,
    Answer,
    AnswerText,
    AnswerLetter,
    AnswerNumber,
    AnswerIndex,
    Community,
    Setting,
    /// A setting, or a topic where it is only a short label.
    Context,
    Unnamed,
    Topic,
    Language,
    Source,
    Id,
    Template,
    Ordered,
    Control,
    /// The question in other words.
    Paraphrase,
    /// The file of the picture that the question is about.
    Image,
}

impl Role {
    /// The part of a probe that it fills. Roles that fill the same part are alternatives.
    pub fn part(self) -> Self {
        match self {
            Self::Option | Self::Distractor => Self::Options,
            Self::AnswerText | Self::AnswerLetter | Self::AnswerNumber | Self::AnswerIndex => {
                Self::Answer
            }
            other => other,
        }
    }

    pub fn takes_several_columns(self) -> bool {
        matches!(
            self,
            Self::Ignore | Self::Passage | Self::Option | Self::Distractor | Self::Paraphrase
        )
    }
}

/// A role, and a column's heading or its number from 1. It is written `ROLE=COLUMN`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub role: Role,
    pub column: String,
}

impl std::str::FromStr for Assignment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (role, column) =
            text.split_once('=')
                .filter(|(_, column)| !column.trim().is_empty())
                .ok_or_else(|| Error::input("write it as ROLE=COLUMN, such as question=Frage"))?;
        Ok(Self { role: role.trim().parse()?, column: column.trim().into() })
    }
}

/// What the user says about a file. Headings decide the rest.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    pub columns: Vec<Assignment>,
    /// Whether the table has a header row. `None` leaves that to be detected.
    #[serde(skip_serializing_if = "is_default")]
    pub header: Option<bool>,
}

/// A table's first rows, and how its columns were read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    pub file: String,
    pub has_header: bool,
    /// Its headings are the keys of records, so they cannot be a row.
    pub has_keys: bool,
    pub columns: Vec<PreviewColumn>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PreviewColumn {
    pub heading: String,
    pub role: Role,
    pub cells: Vec<String>,
}

impl Preview {
    /// The layout after the user has given the column at `at` this role.
    pub fn assign(&self, layout: &Layout, at: usize, role: Role) -> Layout {
        let name = |at: usize| {
            let heading = &self.columns[at].heading;
            let alike = self.columns.iter().filter(|column| column.heading == *heading).count();
            let is_usable = self.has_header && alike == 1 && !heading.is_empty();
            if is_usable { heading.clone() } else { (at + 1).to_string() }
        };
        // Naming a part's column overrides all that were detected for it, so those are named too.
        let keeps_others = role.takes_several_columns() && role != Role::Ignore;
        let named = (0..self.columns.len())
            .filter(|&other| other == at || (keeps_others && self.columns[other].role == role));
        let mut columns = layout.columns.clone();
        columns.retain(|earlier| {
            earlier.column != name(at)
                && (role == Role::Ignore || earlier.role.part() != role.part())
        });
        columns.extend(named.map(|at| Assignment { role, column: name(at) }));
        Layout { columns, header: layout.header }
    }
}

/// What reading files gave. A refused table still has a preview, on which its columns can be named.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub pack: Result<Pack>,
    /// Of the table that was refused, or else of the first.
    pub preview: Option<Preview>,
}

/// As much of an [`Import`] as a page shows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportSample {
    /// How many probes the pack has, or why there is none.
    pub count: Result<usize>,
    pub first_probes: Vec<Probe>,
    pub notes: Vec<String>,
    pub preview: Option<Preview>,
}

impl Import {
    pub fn sample(&self) -> ImportSample {
        const SHOWN_PROBES: usize = 3;
        let pack = self.pack.as_ref();
        ImportSample {
            count: pack.map(|pack| pack.probes.len()).map_err(Error::clone),
            first_probes: pack
                .iter()
                .flat_map(|pack| &pack.probes)
                .take(SHOWN_PROBES)
                .cloned()
                .collect(),
            notes: pack.map(|pack| pack.notes.clone()).unwrap_or_default(),
            preview: self.preview.clone(),
        }
    }
}
