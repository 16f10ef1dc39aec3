//! Scores that one engine has already worked out. Its model and numerics are fixed, so the key is the
//! adapter and the tokens.

use std::collections::HashMap;

use whosenorm_api::digest::sha256;
use whosenorm_model::tokenizer::Sequence;

/// Entries in each of two generations: a few megabytes in all.
const GENERATION: usize = 10_000;

#[derive(Default)]
pub struct ScoreCache {
    recent: HashMap<String, Vec<f32>>,
    older: HashMap<String, Vec<f32>>,
}

/// `adapter` is its hash, or empty.
fn key(adapter: &str, sequence: &Sequence) -> String {
    sha256(
        [
            adapter.as_bytes(),
            &[0],
            bytemuck::cast_slice(&sequence.tokens),
            &sequence.first_scored.to_le_bytes(),
        ]
        .concat(),
    )
}

impl ScoreCache {
    pub fn get(&self, adapter: &str, sequence: &Sequence) -> Option<Vec<f32>> {
        let key = key(adapter, sequence);
        self.recent.get(&key).or_else(|| self.older.get(&key)).cloned()
    }

    pub fn keep(&mut self, adapter: &str, sequence: &Sequence, logprobs: &[f32]) {
        if self.recent.len() == GENERATION {
            self.older = std::mem::take(&mut self.recent);
        }
        self.recent.insert(key(adapter, sequence), logprobs.to_vec());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_tells_scored_spans_and_adapters_apart_and_forgets_the_oldest() {
        let sequence = |token, first_scored| Sequence { tokens: vec![1, 2, token], first_scored };
        let mut cache = ScoreCache::default();
        let last = 2 * GENERATION as u32;
        (0..=last).for_each(|token| cache.keep("", &sequence(token, 2), &[-1.0]));
        assert_eq!(cache.get("", &sequence(last - 1, 2)), Some(vec![-1.0]));
        assert_eq!(
            (cache.get("", &sequence(last, 1)), cache.get("", &sequence(0, 2))),
            (None, None)
        );
        assert_eq!(cache.get("tuned", &sequence(last, 2)), None);
    }
}
