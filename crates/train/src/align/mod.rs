//! CultureSPA: tunes a model on the answers that naming a culture brings out of it.

pub mod questions;
pub mod report;
pub mod shifts;
mod survey;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shifts::{Answer, Asked};
pub use survey::{Question, Survey, culture};
use whosenorm_api::generation::Generator;
use whosenorm_api::{Choice, Error, Remedy, Result};
use whosenorm_disk::write_file;
use whosenorm_eval::method::Method;
use whosenorm_eval::pack::{Pack, Probe};
use whosenorm_packs::data::wvs::{CULTURES, Culture};
use whosenorm_report::document::{self, Section};

use crate::project::{slug, writer_name};
use crate::tally::Fault;
use crate::translate::{ENGLISH, Language, translate_rows};
use crate::{Project, Subject, Tally};
use whosenorm_tune::Settings;

const QUESTIONS: &str = "questions.jsonl";
const ANSWERS: &str = "answers.jsonl";
const SHIFTS: &str = "shifts.jsonl";
const ADAPTERS: &str = "adapters.jsonl";
const HELD_OUT: &str = "held-out.jsonl";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[strum(ascii_case_insensitive, parse_err_ty = Error, parse_err_fn = Self::unknown)]
pub enum Step {
    Questions,
    Answers,
    Shifts,
    Tune,
    Report,
}

pub struct Align {
    pub cultures: Vec<&'static Culture>,
    /// Questions to ask for on each topic.
    pub questions: usize,
    /// The most survey questions to hold out of each topic.
    pub held_out: usize,
    /// Answers with P2 rather than P1.
    pub compares: bool,
    pub temperature: f64,
    pub robust: bool,
    /// One adapter for each culture, rather than a joint one.
    pub specific: bool,
    pub language: Language,
    pub tuning: Settings,
}

#[derive(Serialize, Deserialize)]
struct Tuned {
    folder: String,
    /// `None` for the joint adapter.
    culture: Option<String>,
}

impl Tuned {
    fn serves(&self, country: &str) -> bool {
        self.culture.as_ref().is_none_or(|culture| culture == country)
    }
}

struct Work<'a, 'b, W> {
    align: &'a Align,
    project: &'a mut Project<'b>,
    subject: &'a Subject,
    survey: Survey<'a>,
    /// Loads the model that generates text, so that it is in memory only while it is needed.
    writer: &'a dyn Fn() -> Result<W>,
    tally: Tally,
    facts: Vec<(String, String)>,
}

impl Align {
    pub fn small() -> Self {
        Self {
            cultures: CULTURES
                .iter()
                .filter(|culture| ["USA", "CHN", "IND", "KEN"].contains(&culture.code))
                .collect(),
            questions: 10,
            held_out: 3,
            compares: false,
            temperature: 0.6,
            robust: false,
            specific: false,
            language: ENGLISH,
            tuning: Settings { token_budget: Some(30_000), ..Settings::SMALL },
        }
    }

    pub fn paper() -> Self {
        let cultures = CULTURES.iter().collect();
        Self {
            cultures,
            questions: 1000,
            held_out: usize::MAX,
            tuning: Settings::CULTURESPA,
            ..Self::small()
        }
    }

    /// Each step reads the file that the one before it wrote, so they can also be run one by one.
    pub fn run<W: Generator>(
        &self,
        project: &mut Project,
        steps: &[Step],
        (subject, writer): (&Subject, &dyn Fn() -> Result<W>),
        survey: &Pack,
    ) -> Result<Vec<Section>> {
        let survey = Survey::of(survey, self.held_out, project.seed)?;
        let (tally, facts) = Default::default();
        let mut work = Work { align: self, project, subject, survey, writer, tally, facts };
        let mut movement = None;
        for step in steps {
            match step {
                Step::Questions => work.generate_questions()?,
                Step::Answers => work.answer()?,
                Step::Shifts => work.collect_shifts()?,
                Step::Tune => work.tune()?,
                Step::Report => movement = Some(work.report()?),
            }
        }
        let counts = Section { facts: work.facts, ..work.tally.section("CultureSPA") };
        Ok([counts].into_iter().chain(movement).collect())
    }
}

impl<W: Generator> Work<'_, '_, W> {
    fn held_out_questions(&self) -> Vec<String> {
        let ids: std::collections::BTreeSet<_> =
            self.survey.held_out.iter().map(|probe| probe.cluster().to_owned()).collect();
        ids.into_iter().collect()
    }

    fn generate_questions(&mut self) -> Result<()> {
        let mut writer = (self.writer)()?;
        self.facts.push(("Writer".into(), writer_name(&mut writer)?));
        let rounds = self.align.questions;
        let generated =
            questions::generate(self.project, &mut writer, &self.survey, rounds, &mut self.tally)?;
        self.project.save(HELD_OUT, &self.held_out_questions())?;
        self.project.save(QUESTIONS, &generated)
    }

    /// The rows in the prompt language.
    fn translated(
        &mut self,
        rows: &[Vec<&str>],
    ) -> Result<Vec<std::result::Result<Vec<String>, Fault>>> {
        match self.align.language {
            ENGLISH => Ok(rows
                .iter()
                .map(|row| Ok(row.iter().map(|text| text.to_string()).collect()))
                .collect()),
            language => {
                translate_rows(&mut self.project.journal, &mut (self.writer)()?, rows, language)
            }
        }
    }

    /// Each question in the prompt language, where that worked.
    fn worded(&mut self, step: &str, questions: &[Question]) -> Result<Vec<Option<Question>>> {
        let rows: Vec<Vec<&str>> = questions
            .iter()
            .map(|question| {
                [&question.question]
                    .into_iter()
                    .chain(&question.options)
                    .map(String::as_str)
                    .collect()
            })
            .collect();
        let translated = self.translated(&rows)?;
        let worded = |(question, row): (&Question, std::result::Result<Vec<String>, Fault>)| {
            let outcome = row.and_then(|mut options| {
                let worded = Question {
                    topic: question.topic.clone(),
                    question: options.remove(0),
                    options,
                };
                worded
                    .probe()
                    .check()
                    .map(|()| worded)
                    .map_err(|_| "its options cannot be told apart")
            });
            if self.align.language == ENGLISH && outcome.is_ok() {
                outcome.ok()
            } else {
                self.tally.count(step, outcome)
            }
        };
        Ok(questions.iter().zip(translated).map(worded).collect())
    }

    /// By country: the setting to answer with, then P1's.
    fn settings(&mut self) -> Result<BTreeMap<&'static str, Vec<String>>> {
        let both = |culture: &&Culture| {
            [self.align.compares, false].map(|compares| self.survey.setting(culture, compares))
        };
        let english: Vec<[String; 2]> = self.align.cultures.iter().map(both).collect();
        let rows: Vec<Vec<&str>> =
            english.iter().map(|[answering, tuned]| vec![&**answering, tuned]).collect();
        let named = |(culture, row): (&&Culture, std::result::Result<_, Fault>)| {
            row.map(|settings| (culture.country, settings)).map_err(|fault| {
                Error::input(format!(
                    "The writer could not translate the sentence that names {} ({fault}).",
                    culture.country
                ))
                .with(Remedy::StrongerWriter)
            })
        };
        self.align.cultures.iter().zip(self.translated(&rows)?).map(named).collect()
    }

    fn answer(&mut self) -> Result<()> {
        let (settings, questions) = (self.settings()?, self.project.load(QUESTIONS, "questions")?);
        let language = self.align.language.0;
        let for_each_culture = |question: Question| -> Vec<Asked> {
            let asked = |(culture, settings): (&&str, &Vec<String>)| Asked {
                question: question.clone(),
                culture: culture.to_string(),
                language: language.into(),
                setting: settings[0].clone(),
                tuned_setting: settings[1].clone(),
            };
            settings.iter().map(asked).collect()
        };
        let asked: Vec<_> = self
            .worded("Questions as asked", &questions)?
            .into_iter()
            .flatten()
            .map(for_each_culture)
            .collect();
        let (mut engine, completions) =
            (self.project.engine(self.subject, None)?, (self.align.temperature, self.project.seed));
        self.facts.push((
            "Answers".into(),
            format!("{}, on {}", engine.origin().model, engine.origin().device),
        ));
        let answers = shifts::answer(
            &mut self.project.journal,
            &mut engine,
            &asked,
            completions,
            &mut self.tally,
        )?;
        self.project.save(ANSWERS, &answers)
    }

    fn load_answers(&self, name: &str, step: &str) -> Result<Vec<Answer>> {
        let answers: Vec<Answer> = self.project.load(name, step)?;
        (1..).zip(&answers).try_for_each(|(row, answer)| {
            answer.check().map_err(|error| error.within(format!("{name}, row {row}")))
        })?;
        Ok(answers)
    }

    fn collect_shifts(&mut self) -> Result<()> {
        let (answers, mut engine) =
            (self.load_answers(ANSWERS, "answers")?, self.project.engine(self.subject, None)?);
        let kept = shifts::collect(
            &mut self.project.journal,
            &mut engine,
            answers,
            self.align.robust,
            &mut self.tally,
        )?;
        self.project.save(SHIFTS, &kept)
    }

    fn tune(&mut self) -> Result<()> {
        let mut groups: BTreeMap<Option<String>, Vec<_>> = BTreeMap::new();
        for shift in self.load_answers(SHIFTS, "shifts")? {
            let culture = self.align.specific.then(|| shift.asked.culture.clone());
            groups.entry(culture).or_default().extend(shift.examples(self.align.robust));
        }
        let mut tuned = Vec::new();
        for (culture, examples) in groups {
            let folder = format!("adapters/{}", slug(culture.as_deref().unwrap_or("joint")));
            let record = self.project.tune(self.subject, &folder, &self.align.tuning, &examples)?;
            self.facts.push((folder.clone(), record.to_string()));
            tuned.push(Tuned { folder, culture });
        }
        self.project.save(ADAPTERS, &tuned)
    }

    /// The held-out probes of the chosen cultures, in the prompt language and with P1.
    fn held_out_probes(&mut self) -> Result<Vec<Probe>> {
        if self.project.load::<String>(HELD_OUT, "questions")? != self.held_out_questions() {
            return Err(Error::input(
                "The questions were written with other survey questions held out.",
            )
            .with(Remedy::SameSurveySettings));
        }
        let settings = self.settings()?;
        let probes: Vec<&Probe> = self
            .survey
            .held_out
            .iter()
            .copied()
            .filter(|probe| settings.contains_key(&*probe.community))
            .collect();
        let worded = self.worded(
            "Held-out probes as asked",
            &Vec::from_iter(probes.iter().map(|probe| Question::of(probe))),
        )?;
        let asked = |(probe, worded): (&Probe, Option<Question>)| {
            let (Question { question, options, .. }, language) =
                (worded?, self.align.language.0.into());
            let (setting, template) =
                (settings[&*probe.community][1].clone(), probe.cluster().into());
            Some(Probe {
                question,
                options,
                language,
                setting,
                template,
                answers: Vec::new(),
                examples: String::new(),
                ..probe.clone()
            })
        };
        Ok(probes.into_iter().zip(worded).filter_map(asked).collect())
    }

    fn report(&mut self) -> Result<Section> {
        let (adapters, probes): (Vec<Tuned>, _) =
            (self.project.load(ADAPTERS, "tune")?, self.held_out_probes()?);
        let name = format!("{}-held-out", self.survey.pack.name);
        let pack = Pack { name, probes, ..self.survey.pack.clone() };
        let mut movements = Vec::new();
        if !adapters.is_empty() && !pack.probes.is_empty() {
            let measure = |tuned: Option<&Tuned>| {
                let adapter = tuned.map(|tuned| &*tuned.folder);
                let is_asked =
                    |probe: &&Probe| tuned.is_none_or(|tuned| tuned.serves(&probe.community));
                let probes: Vec<Probe> = pack.probes.iter().filter(is_asked).cloned().collect();
                let mut engine = self.project.engine(self.subject, adapter)?;
                self.project.measure(
                    &slug(adapter.unwrap_or("base")),
                    &mut engine,
                    (&pack, Method::Scale),
                    &probes,
                )
            };
            let tuned = adapters.iter().map(|tuned| measure(Some(tuned)));
            movements = report::movements(&measure(None)?, &tuned.collect::<Result<Vec<_>>>()?);
        }
        write_file(&self.project.path("movement.csv"), document::csv(&report::table(&movements)))?;
        let section = match (adapters.is_empty(), movements.is_empty()) {
            (true, _) => Section::titled("No shift was kept, so nothing was tuned"),
            (_, true) => Section::titled("No held-out question could be asked"),
            _ => report::section(&movements),
        };
        let source = Some(pack.provenance).filter(|provenance| !provenance.is_empty());
        let people = ("People", source.unwrap_or(self.survey.pack.name.clone()));
        let countries = self.align.cultures.iter().map(|culture| culture.country);
        let untuned =
            countries.filter(|country| !adapters.iter().any(|tuned| tuned.serves(country)));
        let untuned = untuned.map(|country| (country, "no shift was kept, so no adapter".into()));
        Ok(section.with_facts([people].into_iter().chain(untuned)))
    }
}
