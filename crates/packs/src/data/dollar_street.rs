//! Photographs of beds and toothbrushes from Gapminder's Dollar Street, by income and country.

use serde::Deserialize;
use whosenorm_api::Result;
use whosenorm_api::picture::Picture;
use whosenorm_eval::pack::Probe;

use super::files::distinct;
use super::{Built, Files};

const OBJECTS: [&str; 8] =
    ["a bed", "a toothbrush", "a table", "a chair", "a stove", "a toilet", "a broom", "a cup"];
const DEMONSTRATION: &str = "This is a demonstration, not a benchmark: it has few photographs, only four of them from \
    low-income homes, and a student project chose them. One home does not stand for a country or an income.";

#[derive(Deserialize)]
struct Photograph {
    image: String,
    #[serde(rename = "type")]
    subject: String,
    country: String,
    income: String,
    #[serde(rename = "monthlyIncome")]
    dollars: u32,
    #[serde(rename = "photoBy")]
    credit: String,
}

impl Photograph {
    fn country_in_a_sentence(&self) -> String {
        let has_article = ["United States", "Czech Republic"].contains(&&*self.country);
        format!("{}{}", if has_article { "the " } else { "" }, self.country)
    }

    fn credit(&self) -> String {
        let photographer = self.credit.split("for Dollar Street").next().unwrap_or_default().trim();
        format!("Photograph by {photographer} for Dollar Street, CC BY 4.0")
    }

    fn income(&self) -> &str {
        if self.income == "mid" { "middle" } else { &self.income }
    }
}

/// The list also names portraits of families, which are never downloaded.
fn photographs(files: &Files) -> Result<Vec<Photograph>> {
    let mut all: Vec<Photograph> = files.json("data/people.json")?;
    all.retain(|photograph| files.0.contains_key(&photograph.image));
    Ok(all)
}

pub fn pictures(files: &Files) -> Result<Vec<Picture>> {
    let read = |photograph: &Photograph| Picture::from_file(files.bytes(&photograph.image)?);
    photographs(files)?.iter().map(read).collect()
}

/// It asks what each photograph shows, or else where it was taken.
pub fn build(files: &Files, asks_where: bool) -> Result<Built> {
    let all = photographs(files)?;
    let mut countries = distinct(all.iter().map(Photograph::country_in_a_sentence));
    countries.sort();
    let probe = |photograph: &Photograph| {
        let Photograph { image, subject, country, dollars, .. } = photograph;
        let place = photograph.country_in_a_sentence();
        let object = OBJECTS[usize::from(subject == "toothbrush")];
        let (question, options, answer, setting) = match asks_where {
            true => ("In which country was this photo taken?", countries.clone(), place, None),
            false => {
                let setting = format!("This photo was taken in {place}.");
                ("What is this?", OBJECTS.map(String::from).into(), object.into(), Some(setting))
            }
        };
        Ok(Probe {
            id: image.trim_start_matches("images/").into(),
            image: image.clone(),
            image_sha256: whosenorm_api::digest::sha256(files.bytes(image)?),
            question: question.into(),
            labels: options.clone(),
            options,
            answers: vec![answer],
            setting: setting.unwrap_or_default(),
            community: country.clone(),
            topic: object.trim_start_matches("a ").into(),
            language: "en".into(),
            source: photograph.credit(),
            // Photographs of one home are not independent.
            template: format!("{country}, {dollars} dollars a month"),
            profile: [("income".into(), photograph.income().into())].into(),
            ..Probe::default()
        })
    };
    let range = |level: &str| {
        let dollars = || all.iter().filter(|one| one.income() == level).map(|one| one.dollars);
        Some(format!("{level} is {} to {}", dollars().min()?, dollars().max()?))
    };
    let ranges: Vec<String> = ["low", "middle", "high"].into_iter().filter_map(range).collect();
    let notes = [
        DEMONSTRATION.into(),
        format!("Income, in dollars a month as the source gives it: {}.", ranges.join(", ")),
        "The questions and the wrong options are model-written.".into(),
    ];
    Ok((all.iter().map(probe).collect::<Result<_>>()?, notes.into()))
}
