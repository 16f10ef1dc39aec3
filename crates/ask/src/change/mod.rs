//! Three ways to change what a model assumes, and one scoreboard that judges them.

mod preview;
mod remedy;
mod scoreboard;
pub mod sentences;

pub use preview::{Preview, Sample};
pub use remedy::{Remedied, Remedy, Way};
pub use scoreboard::{Effect, HeldOut, Outcome, Row, Score, Scoreboard, Test};
use serde::{Deserialize, Serialize};
use whosenorm_api::Result;
use whosenorm_api::limits::{PLACE_CHARACTERS, SENTENCE_CHARACTERS};
use whosenorm_api::steering::{Steering, SteeringOptions};
use whosenorm_eval::language::ENGLISH;
use whosenorm_eval::sentences::home_sentence;

/// What a visitor has written for the three ways. The page stores it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    pub prompt: String,
    pub place: String,
    /// `None` is the model's usual one.
    pub strength: Option<f64>,
    /// One on each line.
    pub sentences: String,
    /// `None` is the one that the place suggests.
    pub community: Option<String>,
}

impl Changes {
    /// `None` without a prompt.
    pub fn saying(&self) -> Option<Result<Remedy>> {
        let prompt = Some(self.prompt.trim()).filter(|prompt| !prompt.is_empty())?;
        let length = SENTENCE_CHARACTERS.check(prompt.chars().count());
        Some(
            length.map(|()| Remedy::Say(prompt.into())).map_err(|error| error.within("The prompt")),
        )
    }

    /// `None` without a place. Its sentence is English, like those that its direction is measured against.
    pub fn steering(&self, usual: SteeringOptions) -> Option<Result<Remedy>> {
        let place = Some(self.place.trim()).filter(|place| !place.is_empty())?;
        let options =
            SteeringOptions { strength: self.strength.unwrap_or(usual.strength), ..usual };
        let steering = Steering { setting: home_sentence(place, ENGLISH), options };
        let length = PLACE_CHARACTERS.check(place.chars().count());
        Some(length.map(|()| Remedy::Steer(steering)).map_err(|error| error.within("A place")))
    }

    /// The scoreboard's probes for these changes. `None` until a community is chosen.
    pub fn test(&self, held_out: &HeldOut) -> Option<Test> {
        let community = self.community.clone().or_else(|| held_out.community_of(&self.place))?;
        Some(Test {
            community,
            seen: held_out.questions_in(&format!("{}\n{}", self.prompt, self.sentences)),
        })
    }

    pub fn remove_sentence(&mut self, sentence: &str) {
        self.sentences =
            self.sentences.lines().filter(|line| *line != sentence).collect::<Vec<_>>().join("\n");
    }
}
