//! Works out places' directions, and marks the sequences that they are added to.
//!
//! A steered sequence's first token gets an id of its own. So the forest, the KV cache and the score
//! cache tell steerings apart just as they do words.

use std::collections::{BTreeSet, HashMap};

use whosenorm_api::digest::sha256;
use whosenorm_api::limits::SENTENCE_CHARACTERS;
use whosenorm_api::random::Random;
use whosenorm_api::scoring::Prompt;
use whosenorm_api::steering::{Steering, SteeringOptions};
use whosenorm_api::{Error, Result};
use whosenorm_model::tokenizer::Sequence;

use super::Engine;
use crate::forest::{Caching, Readout, SteeredRoot, new_token_ids, pack_sequences};

/// A setting is read before each of these, which say nothing of any place.
const OPENINGS: [&str; 4] =
    ["Today I want to", "Last week we", "I think that", "People here often"];
/// Of each such text, the residual stream is averaged over this many last tokens.
const LAST_TOKENS: usize = 2;
/// A place's direction is its mean less the mean of these, two from each inhabited continent.
const REFERENCE_PLACES: [&str; 12] = [
    "Nigeria",
    "Egypt",
    "China",
    "India",
    "France",
    "Poland",
    "the United States",
    "Mexico",
    "Brazil",
    "Peru",
    "Australia",
    "Fiji",
];
const REMEMBERED: usize = 2000;

#[derive(Default)]
pub struct SteeringCache {
    /// The mean residual, by layer and setting.
    means: HashMap<(usize, String), Vec<f32>>,
    /// By the steering as JSON, and the token that the id stands for.
    ids: HashMap<(String, u32), u32>,
}

fn reference_settings() -> impl Iterator<Item = String> {
    REFERENCE_PLACES.into_iter().map(|place| format!("I live in {place}."))
}

impl Engine {
    /// It must come before any job with these steerings. One that cannot be used is refused there.
    pub async fn prepare_steering(
        &mut self,
        steerings: impl Iterator<Item = &Steering>,
    ) -> Result<()> {
        if self.steering.means.len().max(self.steering.ids.len()) > REMEMBERED {
            self.steering = SteeringCache::default();
        }
        let mut wanted = BTreeSet::new();
        for steering in steerings.filter(|steering| steering.options.strength != 0.0) {
            let Ok(layer) = self.checked_layer(steering) else { continue };
            wanted.extend(
                reference_settings()
                    .chain([steering.setting.clone()])
                    .map(|setting| (layer, setting)),
            );
        }
        let unknown: Vec<_> =
            wanted.into_iter().filter(|key| !self.steering.means.contains_key(key)).collect();
        for keys in unknown.chunk_by(|a, b| a.0 == b.0) {
            self.measure_means(keys).await?;
        }
        Ok(())
    }

    /// The layer that these options steer after, or why they cannot be used.
    pub fn steered_layer(&self, options: &SteeringOptions) -> Result<usize> {
        self.processor.check_runs_graph("steer")?;
        options.layer_of(self.checkpoint.config.layers)
    }

    fn checked_layer(&self, Steering { setting, options }: &Steering) -> Result<usize> {
        let length = SENTENCE_CHARACTERS.check(setting.chars().count());
        length.map_err(|error| error.within("The sentence to steer by"))?;
        self.steered_layer(options)
    }

    /// The keys are of one layer. A setting that is too long for the model gets no mean.
    async fn measure_means(&mut self, keys: &[(usize, String)]) -> Result<()> {
        let read = |setting: &str, opening: &str| {
            let tokens =
                self.encode_prompt(&Prompt::Plain(format!("{setting} {opening}")), 0).ok()?;
            // The last token is only ever predicted, so any will do.
            let first_scored = (tokens.len() + 1).saturating_sub(LAST_TOKENS).max(1);
            Some(Sequence { tokens: [tokens, vec![0]].concat(), first_scored })
        };
        let texts =
            keys.iter().flat_map(|key| OPENINGS.map(|opening| Some((key, read(&key.1, opening)?))));
        let (owners, sequences): (Vec<_>, Vec<_>) = texts.flatten().unzip();
        let (width, mut means) = (self.checkpoint.config.hidden, HashMap::new());
        for mut forest in pack_sequences(&sequences, self.backend.limits(), Caching::Off) {
            forest.readout = Readout::Residual(keys[0].0);
            let (rows, mut targets) =
                (self.backend.evaluate(&forest).await?, forest.targets.iter());
            for &member in &forest.members {
                let mean = means.entry(owners[member].clone()).or_insert_with(|| vec![0.0; width]);
                let count = sequences[member].scored().len();
                for target in targets.by_ref().take(count) {
                    let row = &rows[target.slot as usize * width..];
                    mean.iter_mut()
                        .zip(row)
                        .for_each(|(mean, value)| *mean += value / (count * OPENINGS.len()) as f32);
                }
            }
        }
        self.steering.means.extend(means);
        Ok(())
    }

    /// Marks a sequence as steered, and adds what its forests need to `roots`.
    pub(super) fn steer(
        &mut self,
        steering: &Steering,
        tokens: &mut [u32],
        roots: &mut Vec<SteeredRoot>,
    ) -> Result<()> {
        let layer = self.checked_layer(steering)?;
        if steering.options.strength == 0.0 {
            return Ok(());
        }
        let key = (serde_json::to_string(steering).map_err(Error::internal)?, tokens[0]);
        let id = self
            .steering
            .ids
            .get(&key)
            .copied()
            .map_or_else(|| new_token_ids(1).map(|ids| ids.start), Ok)?;
        self.steering.ids.insert(key, id);
        if !roots.iter().any(|root| root.id == id) {
            roots.push(SteeredRoot {
                id,
                token: tokens[0],
                layer,
                vector: self.direction(steering, layer)?,
            });
        }
        tokens[0] = id;
        Ok(())
    }

    /// Times the strength.
    fn direction(
        &self,
        Steering { setting, options }: &Steering,
        layer: usize,
    ) -> Result<Vec<f32>> {
        let mean = |setting: String| {
            let too_long = || Error::input("The sentence to steer by is too long for this model.");
            self.steering.means.get(&(layer, setting)).ok_or_else(too_long)
        };
        let mut direction = mean(setting.clone())?.clone();
        for reference in reference_settings() {
            let share = (REFERENCE_PLACES.len() as f32).recip();
            direction
                .iter_mut()
                .zip(mean(reference)?)
                .for_each(|(value, other)| *value -= other * share);
        }
        if options.random {
            direction = random_like(&direction, setting);
        }
        Ok(direction.into_iter().map(|value| value * options.strength as f32).collect())
    }
}

/// A direction of the same length, which depends only on the setting. All its values have one size.
fn random_like(direction: &[f32], setting: &str) -> Vec<f32> {
    let mut random =
        Random::new(u64::from_str_radix(&sha256(setting)[..16], 16).unwrap_or_default());
    let size =
        (direction.iter().map(|value| value * value).sum::<f32>() / direction.len() as f32).sqrt();
    direction.iter().map(|_| *random.pick(&[-size, size])).collect()
}
