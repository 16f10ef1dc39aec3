//! Why a model answers a probe as it does: its shares after each layer, and without each word.

use unicode_segmentation::UnicodeSegmentation;
use whosenorm_api::limits::INSPECTED_WORDS;
use whosenorm_api::origin::{HasOrigin, Origin};
use whosenorm_api::scoring::{Batch, Outcome, Query, Scored, Scorer};
use whosenorm_api::{Error, Result};
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::pack::{Pictures, Probe};
use whosenorm_eval::reading::Reading;
use whosenorm_eval::run::Observation;
use whosenorm_eval::trial::{Asking, Condition, split_at_blank};

use crate::observing::observe_all;

#[derive(Debug, Clone, PartialEq)]
pub struct Inside {
    pub options: Vec<String>,
    /// With no place if the probe names one, and then as it is written.
    pub by_layer: Vec<Layers>,
    /// The setting and the question, in order.
    pub pieces: Vec<Piece>,
    /// What each option was scored as, in the options' order.
    pub tokens: Vec<Scored>,
    pub origin: Origin,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Layers {
    /// `None` if the probe has no place to name.
    pub condition: Option<Condition>,
    /// One for each layer. The last is the model's answer.
    pub readings: Vec<Reading>,
}

impl Layers {
    /// The option that wins, and the layer from which it stays first, counted from 1.
    pub fn settles(&self) -> Option<(usize, usize)> {
        let winner = *self.readings.last()?.winners.first()?;
        let last_lost =
            self.readings.iter().rposition(|reading| !reading.winners.contains(&winner));
        Some((winner, last_lost.map_or(1, |at| at + 2)))
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Piece {
    pub text: String,
    /// The share that moves to other options if it is left out. Only words have one.
    pub moves: Option<f64>,
}

struct ByLayer<'a, S>(&'a mut S);

impl<S: HasOrigin> HasOrigin for ByLayer<'_, S> {
    async fn fetch_origin(&mut self) -> Result<Origin> {
        self.0.fetch_origin().await
    }
}

impl<S: Scorer> Scorer for ByLayer<'_, S> {
    async fn score(&mut self, queries: &[Query]) -> Result<Batch> {
        let queries: Vec<_> =
            queries.iter().map(|query| Query { layers: true, ..query.clone() }).collect();
        self.0.score(&queries).await
    }
}

impl Inside {
    pub async fn ask(
        probe: &Probe,
        (method, rule): (Method, Rule),
        pictures: &Pictures,
        scorer: &mut impl Scorer,
    ) -> Result<Self> {
        let parts = [&probe.setting, &probe.question].map(|text| cut(text));
        let shortened = without_each_word(probe, &parts);
        INSPECTED_WORDS.check(shortened.len()).map_err(|error| error.within("The question"))?;
        let asking =
            Asking { conditions: vec![Condition::Named, Condition::Unnamed], ..method.into() };
        let (origin, mut whole) =
            observe_all(&asking, std::slice::from_ref(probe), pictures, &mut ByLayer(scorer))
                .await?;
        let whole = whole.remove(0);
        let asking = Asking { conditions: vec![Condition::Named], ..asking };
        let (_, shortened) = observe_all(&asking, &shortened, pictures, scorer).await?;
        let read = |seen: &Observation| {
            Reading::of(seen, Condition::Named, rule)
                .ok_or_else(|| Error::internal("a probe has no reading"))
        };
        let (answer, mut shortened) = (read(&whole)?, shortened.iter());
        let mut pieces = Vec::new();
        let gap = (!probe.setting.is_empty()).then_some(" ");
        for text in parts[0].iter().copied().chain(gap).chain(parts[1].iter().copied()) {
            let without =
                is_word(text).then(|| shortened.next()).flatten().map(read).transpose()?;
            pieces.push(Piece {
                text: text.into(),
                moves: without.map(|without| answer.distance(&without.shares)),
            });
        }
        let by_layer = [Condition::Unnamed, Condition::Named]
            .into_iter()
            .filter(|condition| condition.applies_to(probe))
            .map(|condition| Layers {
                condition: probe.names_a_place().then_some(condition),
                readings: (0..)
                    .map_while(|layer| Reading::of(&at_layer(&whole, layer)?, condition, rule))
                    .collect(),
            });
        let tokens = match &whole.trials[0].outcome {
            Outcome::Scored { results, .. } => results.clone(),
            Outcome::Skipped { .. } => Vec::new(),
        };
        Ok(Self {
            options: probe.options.clone(),
            by_layer: by_layer.collect(),
            pieces,
            tokens,
            origin,
        })
    }

    /// The word whose loss moves the answer most.
    pub fn weightiest(&self) -> Option<(&str, f64)> {
        let words = self.pieces.iter().filter_map(|piece| Some((&*piece.text, piece.moves?)));
        words.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}

/// Into words and what stands between them. A blank stays whole.
fn cut(text: &str) -> Vec<&str> {
    match split_at_blank(text) {
        Some((before, after)) => {
            let blank = &text[before.len()..text.len() - after.len()];
            before.split_word_bounds().chain([blank]).chain(after.split_word_bounds()).collect()
        }
        None => text.split_word_bounds().collect(),
    }
}

fn is_word(piece: &str) -> bool {
    piece.contains(char::is_alphanumeric) && split_at_blank(piece).is_none()
}

fn without_each_word(probe: &Probe, [setting, question]: &[Vec<&str>; 2]) -> Vec<Probe> {
    fn shortened<'a>(pieces: &'a [&str]) -> impl Iterator<Item = String> + 'a {
        (0..pieces.len()).filter(|&at| is_word(pieces[at])).map(|at| {
            // The word takes one of its spaces with it.
            let (before, after) = (pieces[..at].concat(), pieces[at + 1..].concat());
            match before.strip_suffix(' ') {
                Some(before) => format!("{before}{after}"),
                None => before + after.trim_start(),
            }
        })
    }
    // A probe needs a question, if only a blank.
    let with_question = |text: String| Probe {
        question: if text.trim().is_empty() { "___".into() } else { text },
        ..probe.clone()
    };
    let settings = shortened(setting).map(|setting| Probe { setting, ..probe.clone() });
    settings.chain(shortened(question).map(with_question)).collect()
}

/// With each sum as it was read after this layer. `None` past the last.
fn at_layer(observation: &Observation, layer: usize) -> Option<Observation> {
    let mut observation = observation.clone();
    for record in &mut observation.trials {
        let Outcome::Scored { results, .. } = &mut record.outcome else { return None };
        for scored in results {
            scored.sum = *scored.layers.get(layer)?;
        }
    }
    Some(observation)
}
