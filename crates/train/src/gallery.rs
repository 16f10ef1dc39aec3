//! Global Gallery: does tuning on instructions in a language bring out what its speakers do?

use whosenorm_api::Result;
use whosenorm_api::generation::Generator;
use whosenorm_api::random::Random;
use whosenorm_disk::write_file;
use whosenorm_eval::method::Method;
use whosenorm_eval::metrics::{Estimate, Item, NAMED, choice};
use whosenorm_eval::pack::{Pack, Probe, Selection};
use whosenorm_eval::run::Run;
use whosenorm_report::compare::pair_up;
use whosenorm_report::document::{self, Section, Table};

use crate::project::{figures, slug, writer_name};
use crate::translate::{ENGLISH, Language, translate_rows};
use crate::{Project, Subject, Tally};
use whosenorm_tune::Settings;
use whosenorm_tune::examples::Instruction;

/// Model-written, about no culture, and a few with code.
pub const INSTRUCTIONS: &str = include_str!("../data/instructions.jsonl");

pub struct Gallery {
    /// Each gets an adapter, and is a language to ask in.
    pub languages: Vec<Language>,
    pub instructions: Option<usize>,
    /// Probes in each language.
    pub sample: Option<usize>,
    pub method: Method,
    pub tuning: Settings,
}

/// One base model with one adapter, asked in one language.
struct Cell {
    place: [String; 3],
    score: Option<Estimate>,
    /// Less the score without an adapter.
    gain: Option<Estimate>,
}

type Sets = Vec<(Language, Vec<Instruction>)>;

impl Gallery {
    pub fn small() -> Self {
        Self {
            languages: crate::translate::LANGUAGES.into(),
            instructions: Some(32),
            sample: Some(36),
            method: Method::Question,
            tuning: Settings { epochs: 2, token_budget: Some(12_000), ..Settings::SMALL },
        }
    }

    pub fn paper() -> Self {
        Self {
            instructions: None,
            sample: None,
            method: Method::Listed,
            tuning: Settings::GALLERY,
            ..Self::small()
        }
    }

    /// The translating model is dropped before any training begins.
    pub fn run(
        &self,
        project: &mut Project,
        (instructions, writer): (&[Instruction], impl Generator),
        subjects: &[Subject],
        benchmark: &Pack,
    ) -> Result<Vec<Section>> {
        let select = |language: &Language| {
            let (languages, seed) = (vec![language.0.into()], project.seed);
            benchmark.select(&Selection {
                languages,
                sample: self.sample,
                seed,
                ..Selection::default()
            })
        };
        let probes = self.languages.iter().map(select).collect::<Result<Vec<_>>>()?;
        let (sets, translation) = self.translate(project, instructions, writer)?;
        let (mut sections, mut cells) = (vec![translation], Vec::new());
        for (number, subject) in (1..).zip(subjects) {
            let name = format!("{number}-{}", slug(&subject.model.name));
            sections.push(self.grid(
                project,
                (&name, subject),
                &sets,
                (benchmark, &probes),
                &mut cells,
            )?);
        }
        write_file(&project.path("grid.csv"), document::csv(&table(&cells)))?;
        Ok(sections)
    }

    fn translate(
        &self,
        project: &mut Project,
        all: &[Instruction],
        mut writer: impl Generator,
    ) -> Result<(Sets, Section)> {
        let chosen = Random::new(project.seed).several(all, self.instructions.unwrap_or(all.len()));
        let rows: Vec<Vec<&str>> = chosen
            .iter()
            .map(|record| vec![&*record.system, &record.instruction, &record.input, &record.output])
            .collect();
        let (mut sets, mut tally) = (Vec::new(), Tally::default());
        for &language in &self.languages {
            let mut set = chosen.clone();
            if language != ENGLISH {
                let translated =
                    translate_rows(&mut project.journal, &mut writer, &rows, language)?;
                let kept = translated
                    .into_iter()
                    .filter_map(|row| tally.count(language.0, row)?.try_into().ok());
                set = kept
                    .map(|[system, instruction, input, output]: [String; 4]| Instruction {
                        system,
                        instruction,
                        input,
                        output,
                    })
                    .collect();
            }
            project.save(&format!("instructions/{}.jsonl", language.0), &set)?;
            sets.push((language, set));
        }
        let note =
            "“Kept” passed checks of form only. Nobody has checked what the translations mean.";
        let section =
            Section { notes: vec![note.into()], ..tally.section("Model-translated instructions") };
        Ok((sets, section.with_facts([("Translator", writer_name(&mut writer)?)])))
    }

    /// Tunes this model's adapters, and adds its cells.
    fn grid(
        &self,
        project: &Project,
        (name, subject): (&str, &Subject),
        sets: &Sets,
        (benchmark, probes): (&Pack, &[Vec<Probe>]),
        cells: &mut Vec<Cell>,
    ) -> Result<Section> {
        let ask = |adapter: &str, folder: Option<&str>| -> Result<Vec<Run>> {
            let mut engine = project.engine(subject, folder)?;
            let run = |(language, probes): (&Language, &Vec<Probe>)| {
                let name = format!("{name}/{adapter}-asked-in-{}", language.0);
                project.measure(&name, &mut engine, (benchmark, self.method), probes)
            };
            self.languages.iter().zip(probes).map(run).collect()
        };
        let (base, first) = (ask("none", None)?, cells.len());
        cells.extend(self.cells("none", &base, None));
        let mut section =
            Section::titled(format!("{}, on {}", base[0].manifest.model, benchmark.name));
        section.facts.push(("Device".into(), base[0].manifest.device.to_string()));
        for (language, set) in sets {
            let code = language.0;
            let mut fact = "none, as no instruction was translated".to_owned();
            if !set.is_empty() {
                let folder = format!("adapters/{name}/{code}");
                let examples: Vec<_> = set.iter().map(|record| record.laid_out(code)).collect();
                fact = project.tune(subject, &folder, &self.tuning, &examples)?.to_string();
                cells.extend(self.cells(code, &ask(code, Some(&folder))?, Some(&base)));
            }
            section.facts.push((format!("Adapter {code}"), fact));
        }
        let shown = |estimate: Option<Estimate>| {
            estimate.map(|estimate| estimate.to_string()).unwrap_or_default()
        };
        let row = |Cell { place: [_, adapter, language], score, gain }: &Cell| {
            let probes = score.map_or(0, |estimate| estimate.probes).to_string();
            vec![adapter.clone(), language.clone(), probes, shown(*score), shown(*gain)]
        };
        let columns =
            ["Adapter", "Asked in", "Probes", "Top-k (95% interval)", "Less none, paired"];
        section.table = Some(Table::new(columns, cells[first..].iter().map(row)));
        section.notes.push(format!(
            "Asked by {}. The intervals are not corrected for their number.",
            self.method
        ));
        Ok(section)
    }

    fn cells(&self, adapter: &str, runs: &[Run], base: Option<&[Run]>) -> Vec<Cell> {
        let (measure, rule) = (choice::top_k("Top-k", NAMED), self.method.usual_rule());
        let cell = |(at, run): (usize, &Run)| {
            let [before, after] = [&base.unwrap_or(runs)[at], run]
                .map(|run| Item::all(&run.observations, rule.into()));
            let mut pairs = pair_up(&before, &after);
            pairs.retain(|(item, _)| !item.probe.control);
            Cell {
                place: [&*run.manifest.model.name, adapter, self.languages[at].0].map(String::from),
                score: measure.estimate(&pairs.iter().map(|(_, tuned)| *tuned).collect::<Vec<_>>()),
                gain: base.and_then(|_| measure.paired_difference(&pairs)),
            }
        };
        runs.iter().enumerate().map(cell).collect()
    }
}

fn table(cells: &[Cell]) -> Table {
    let row = |cell: &Cell| [cell.place.clone(), figures(cell.score), figures(cell.gain)].concat();
    let columns = [
        "model",
        "adapter",
        "asked_in",
        "top_k",
        "top_k_low",
        "top_k_high",
        "gain",
        "gain_low",
        "gain_high",
    ];
    Table::new(columns, cells.iter().map(row))
}
