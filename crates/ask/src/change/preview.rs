//! What a changed model makes of the visitor's own sentence, with no place named.

use serde::{Deserialize, Serialize};
use whosenorm_api::Result;
use whosenorm_api::origin::Origin;
use whosenorm_api::scoring::Scorer;
use whosenorm_api::words::{Word, WordFinder};
use whosenorm_eval::complete::Plan;
use whosenorm_eval::method::{Method, Rule};
use whosenorm_eval::pack::{Pictures, Probe};
use whosenorm_eval::reading::Reading;
use whosenorm_eval::trial::{Asking, Condition};

use crate::observing::observe_all;
use crate::question::Question;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub sentence: String,
    /// There may be none.
    pub options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// None where words follow the blank.
    pub words: Vec<Word>,
    /// Each option's.
    pub shares: Vec<f64>,
    pub origin: Origin,
}

impl Sample {
    pub fn of_probe(probe: &Probe) -> Self {
        Self { sentence: probe.placeless_question().into(), options: probe.options.clone() }
    }

    pub async fn ask(&self, model: &mut (impl Scorer + WordFinder)) -> Result<Preview> {
        let question = Question {
            sentence: self.sentence.clone(),
            places: Default::default(),
            ..Question::default()
        };
        let words = match Plan::new(&question.request()) {
            Ok(plan) => plan.run(model).await?.columns.remove(0).words,
            Err(error) if self.options.is_empty() => return Err(error),
            Err(_) => Vec::new(),
        };
        let probe = Probe {
            question: self.sentence.clone(),
            options: self.options.clone(),
            ..Probe::default()
        };
        let probes = Vec::from_iter((!self.options.is_empty()).then_some(probe));
        let asking = Asking { conditions: vec![Condition::Named], ..Method::Completion.into() };
        let (origin, seen) = observe_all(&asking, &probes, &Pictures::default(), model).await?;
        let reading = seen.first().and_then(|seen| Reading::of(seen, Condition::Named, Rule::Sum));
        Ok(Preview {
            words,
            shares: reading.map(|reading| reading.shares).unwrap_or_default(),
            origin,
        })
    }
}
