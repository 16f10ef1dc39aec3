//! Sentences to teach a model, one on each line.

use std::collections::BTreeSet;

use unicode_segmentation::UnicodeSegmentation;
use whosenorm_api::limits::{SENTENCE_CHARACTERS, TAUGHT_SENTENCES};
use whosenorm_api::scoring::{Prompt, Query};
use whosenorm_api::{Error, Result};
use whosenorm_eval::pack::Probe;
use whosenorm_eval::trial::{joined, split_at_blank};

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.split(['\n', '\r']).map(str::trim)).filter(|(_, line)| !line.is_empty())
}

/// The first word is the prompt, and the rest is learned.
pub fn example(sentence: &str) -> Result<Query> {
    SENTENCE_CHARACTERS.check(sentence.chars().count())?;
    let first = sentence.split_word_bounds().next().unwrap_or_default();
    match &sentence[first.len()..] {
        _ if split_at_blank(sentence).is_some() => {
            Err(Error::input("it has a blank. Write the answer in its place."))
        }
        "" => Err(Error::input("it has only one word. Write a whole sentence.")),
        rest => Ok(Query::new(Prompt::Plain(first.into()), vec![rest.into()])),
    }
}

pub fn examples(text: &str) -> Result<Vec<Query>> {
    TAUGHT_SENTENCES.check(lines(text).count()).map_err(|error| error.within("The list"))?;
    lines(text)
        .map(|(number, line)| example(line).map_err(|error| error.within(format!("Line {number}"))))
        .collect()
}

/// Each accepted answer in its sentence, after the probe's setting. Controls are kept out.
pub fn of_probes(probes: &[Probe]) -> Vec<String> {
    let sentence = |probe: &Probe, answer: &str| {
        let filled = match split_at_blank(&probe.question) {
            Some((before, after)) => format!("{before}{answer}{after}"),
            None => joined([&*probe.question, answer]),
        };
        joined([&*probe.setting, &filled]).replace(['\n', '\r'], " ")
    };
    let taught = probes.iter().filter(|probe| !probe.control && !probe.has_picture());
    taught
        .flat_map(|probe| probe.answers.iter().map(move |answer| sentence(probe, answer)))
        .collect()
}

/// Adds the sentences that are new, as far as there is room. It also gives how many found none.
pub fn extended(text: &str, more: &[String]) -> (String, usize) {
    let mut known: BTreeSet<&str> = lines(text).map(|(_, line)| line).collect();
    let room = (TAUGHT_SENTENCES.most as usize).saturating_sub(lines(text).count());
    let new: Vec<&str> =
        more.iter().map(|line| line.trim()).filter(|line| known.insert(line)).collect();
    let kept = [text.trim_end()].into_iter().chain(new.iter().copied().take(room));
    (
        kept.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n"),
        new.len().saturating_sub(room),
    )
}
