//! What a host takes away: what the wall showed, the approved probes, and nothing about any one
//! participant.

use whosenorm_api::origin::Origin;
use whosenorm_api::wording::count;
use whosenorm_api::words::Column;
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::Pack;
use whosenorm_eval::run::RunSource;
use whosenorm_eval::trial::joined;
use whosenorm_report::document::{self, Section, Table};

use super::{Asked, Download, FEWEST_VOTERS, Find, Room, Shown, Topic, Totals, whole_percent};

const CAVEAT: &str = "The room guessed what the model would say, so its totals are not anyone's own customs or views. \
    A tiny model does not speak for large chatbots, and a country is not a culture.";
const BY_PARTICIPANT: &str = "Written by a participant.";
const COLUMNS: [&str; 10] = [
    "question",
    "option",
    "votes",
    "model_share",
    "people_share",
    "model",
    "people_source",
    "step",
    "round",
    "note",
];

/// One table that the wall showed.
#[derive(Default)]
struct Results {
    step: String,
    question: String,
    /// Which of this question's votes it was, from 1.
    round: Option<usize>,
    rows: Vec<Row>,
    model: String,
    people_source: String,
    notes: Vec<String>,
}

#[derive(Default)]
struct Row {
    option: String,
    /// With their share.
    votes: Option<(u32, f64)>,
    model: Option<f64>,
    people: Option<f64>,
}

fn origin(source: RunSource, Origin { model, device }: &Origin) -> String {
    format!("{model} on {device} ({source})")
}

impl Room {
    pub fn export(&self, download: Download) -> Result<String> {
        Ok(match download {
            Download::Pack => {
                serde_json::to_string_pretty(&self.pack()?).map_err(Error::internal)?
            }
            Download::Totals => {
                let rows = self.results().into_iter().flat_map(Results::csv_rows);
                document::csv_for_excel(&Table::new(COLUMNS, rows))
            }
            Download::Report => {
                let facts = [
                    ("Participants", self.tally().seated.to_string()),
                    ("School mode", if self.settings.school { "on" } else { "off" }.into()),
                ];
                let head = Section {
                    notes: vec![CAVEAT.into()],
                    ..Section::titled(&self.lesson.title).with_facts(facts)
                };
                let sections =
                    [head].into_iter().chain(self.results().into_iter().map(Results::section));
                document::html("whosenorm room report", &sections.collect::<Vec<_>>())
            }
        })
    }

    fn pack(&self) -> Result<Pack> {
        let approved =
            self.submissions.keys().filter_map(|&number| self.approved(number)?.probe.clone());
        let probes: Vec<_> = approved.collect();
        if probes.is_empty() {
            return Err(Error::input("No probe has been approved, so there is no pack."));
        }
        let provenance = "User-written in a room, and approved by its host. Some options are the model's own words. No source was checked.".into();
        Pack { name: "room-probes".into(), provenance, ..Pack::default() }.with_probes(probes)
    }

    fn results(&self) -> Vec<Results> {
        let tables = |shown| match shown {
            Shown::Results { topic, round, asked } => {
                vec![self.question_results(topic, round, &asked)]
            }
            Shown::Find(number) => self
                .approved(number)
                .and_then(|found| found.find())
                .map(find_results)
                .unwrap_or_default(),
        };
        self.history().into_iter().flat_map(tables).collect()
    }

    fn question_results(&self, topic: Topic, round: Option<u32>, asked: &Asked) -> Results {
        let (step, room_shares) = (self.step(topic.step).unwrap_or_default(), asked.room_shares());
        let row = |&at: &usize| Row {
            option: asked.options[at].clone(),
            votes: asked
                .counts()
                .zip(room_shares.as_ref())
                .map(|(counts, shares)| (counts[at], shares[at])),
            model: asked.model.as_ref().map(|model| model.shares[at]),
            people: asked.people.as_ref().map(|(shares, _)| shares[at]),
        };
        let fewest = count(FEWEST_VOTERS as usize, "voter");
        let notes = [
            asked.model.as_ref().and_then(|model| model.verdict.doubt()).map(String::from),
            (asked.room == Some(Totals::TooFew))
                .then(|| format!("There are no totals under {fewest}.")),
            asked.withholds_votes.then(|| {
                format!("These are hands alone. Phones' votes are left out under {fewest}.")
            }),
            step.image
                .as_ref()
                .map(|picture| format!("About a picture, with the SHA-256 {}.", picture.sha256())),
            asked.is_by_participant.then(|| BY_PARTICIPANT.into()),
        ];
        let method = step.method(asked.lettered);
        Results {
            step: step.title.clone(),
            question: joined([&*asked.setting, &*asked.question]),
            round: round.map(|number| {
                self.rounds.range(..=number).filter(|(_, (known, _))| *known == topic).count()
            }),
            rows: asked.order.iter().map(row).collect(),
            model: asked
                .model
                .iter()
                .map(|model| format!("{}, asked by {method}", origin(model.source, &model.origin)))
                .collect(),
            people_source: asked.people.iter().map(|(_, source)| &**source).collect(),
            notes: notes.into_iter().flatten().collect(),
        }
    }
}

/// A table for each of its columns of words, or else one of its options.
fn find_results(find: Find) -> Vec<Results> {
    let in_gallery = || Results {
        step: "Gallery".into(),
        notes: vec![BY_PARTICIPANT.into()],
        ..Results::default()
    };
    let Some(words) = &find.words else {
        let rows = find.options.into_iter().map(|(option, _)| Row { option, ..Row::default() });
        return vec![Results { question: find.question, rows: rows.collect(), ..in_gallery() }];
    };
    let table = |Column { prompt, words: first_words, .. }| Results {
        question: format!("{prompt} …"),
        rows: first_words
            .iter()
            .map(|word| Row {
                option: word.text.clone(),
                model: Some(word.logprob.exp()),
                ..Row::default()
            })
            .collect(),
        model: format!("{}, in its own words", origin(words.source, &words.completed.origin)),
        ..in_gallery()
    };
    words.completed.columns.iter().cloned().map(table).collect()
}

impl Results {
    fn csv_rows(self) -> Vec<Vec<String>> {
        fn cell(value: Option<impl ToString>) -> String {
            value.map(|value| value.to_string()).unwrap_or_default()
        }
        let line = |Row { option, votes, model, people }: &Row| {
            vec![
                self.question.clone(),
                option.clone(),
                cell(votes.map(|(count, _)| count)),
                cell(*model),
                cell(*people),
                self.model.clone(),
                self.people_source.clone(),
                self.step.clone(),
                cell(self.round),
                self.notes.join(" "),
            ]
        };
        self.rows.iter().map(line).collect()
    }

    fn section(self) -> Section {
        let line = |Row { option, votes, model, people }| {
            let votes = votes.map(|(count, share)| format!("{count} ({})", whole_percent(share)));
            let cells = [Some(option), votes, model.map(whole_percent), people.map(whole_percent)];
            cells.map(Option::unwrap_or_default).into()
        };
        let round = self.round.map(|round| round.to_string()).unwrap_or_default();
        let facts = [
            ("Step", self.step),
            ("Round", round),
            ("Model", self.model),
            ("People", self.people_source),
        ];
        Section {
            table: Some(Table::new(
                ["Option", "Votes", "Model", "People"],
                self.rows.into_iter().map(line),
            )),
            notes: self.notes,
            ..Section::titled(self.question)
                .with_facts(facts.into_iter().filter(|(_, value)| !value.is_empty()))
        }
    }
}
