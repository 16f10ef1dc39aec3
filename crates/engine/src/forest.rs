//! Token tries, so that what sequences have in common is computed once.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use serde::{Deserialize, Serialize};
use whosenorm_api::limits::VOCABULARY;
use whosenorm_api::{Error, Result};
use whosenorm_model::tokenizer::Sequence;

/// A token whose log-probability is wanted after the row `scored_rows[slot]`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[derive(bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Target {
    pub slot: u32,
    pub token: u32,
}

/// Rows in depth-first order. Row `q` sees row `k` exactly when `k <= q < ends[k]`.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Forest {
    #[serde(with = "whosenorm_api::packed")]
    pub tokens: Vec<u32>,
    /// Also each row's rotary position.
    #[serde(with = "whosenorm_api::packed")]
    pub depths: Vec<u32>,
    /// A root is its own parent.
    #[serde(with = "whosenorm_api::packed")]
    pub parents: Vec<u32>,
    #[serde(with = "whosenorm_api::packed")]
    pub ends: Vec<u32>,
    /// The only rows that the output head runs on.
    #[serde(with = "whosenorm_api::packed")]
    pub scored_rows: Vec<u32>,
    #[serde(with = "whosenorm_api::packed")]
    pub targets: Vec<Target>,
    /// The sequences in this forest. Their targets follow one another in this order.
    pub members: Vec<usize>,
    pub caching: Caching,
    pub soft_tokens: Vec<SoftTokens>,
    pub steered: Vec<SteeredRoot>,
    pub readout: Readout,
    /// Decides the dropout, in training.
    pub dropout_seed: u32,
}

/// Ids past any vocabulary, which nothing has had before. They are counted for the whole program,
/// since a server's jobs outlive an engine that is loaded anew.
pub(crate) fn new_token_ids(count: u32) -> Result<Range<u32>> {
    static NEXT_ID: AtomicU32 = AtomicU32::new(VOCABULARY.most as u32);
    let first =
        NEXT_ID.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |id| id.checked_add(count));
    let first =
        first.map_err(|_| Error::internal("This program has run for too long. Start it again."))?;
    Ok(first..first + count)
}

/// A first token under another id, whose descendants all get a vector added after one layer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SteeredRoot {
    pub id: u32,
    pub token: u32,
    /// From 1, and never the last.
    pub layer: usize,
    #[serde(with = "whosenorm_api::packed")]
    pub vector: Vec<f32>,
}

/// What evaluating a forest gives.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Readout {
    /// The targets' log-probabilities.
    #[default]
    Last,
    /// Every token's, for each scored row. The forest has no targets.
    Vocabulary,
    /// The targets' as read after each layer, one layer after another.
    EveryLayer,
    /// The scored rows of the residual stream after this layer, which counts from 1 and is not the last.
    Residual(usize),
}

/// One picture's tokens. Their ids follow one another, and lie past any vocabulary.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SoftTokens {
    pub ids: Range<u32>,
    #[serde(with = "whosenorm_api::packed")]
    pub embeddings: Vec<f32>,
}

/// How a forest uses the KV cache.
#[derive(Debug, Default, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Caching {
    #[default]
    Off,
    /// Reads cached prefixes, and caches its prompts for later calls.
    Prefixes,
    /// The first step of generation. The number is the total tokens of the step's texts.
    Prefill(usize),
    /// A later step, in which only each text's last token is new. The number is the same total.
    Decode(usize),
}

/// How large a forest should be, and how large it can be. Every sequence must fit in `most`.
#[derive(Debug, Clone, Copy)]
pub struct BatchLimits {
    pub preferred: usize,
    pub most: usize,
}

/// Packs the sequences into forests, keeping shared prefixes together. The forests are of similar
/// size.
pub fn pack_sequences(
    sequences: &[Sequence],
    limits: BatchLimits,
    caching: Caching,
) -> Vec<Forest> {
    // In sorted order, adding each sequence's new rows at the end lists the trie depth-first.
    let mut order: Vec<usize> = (0..sequences.len()).collect();
    order.sort_by_key(|&at| sequences[at].fed());
    let mut previous: &[u32] = &[];
    let growth = |&at: &usize| {
        let fed = sequences[at].fed();
        let before = std::mem::replace(&mut previous, fed);
        let shared = fed.iter().zip(before).take_while(|(a, b)| a == b).count();
        Growth { shared, new: fed.len() - shared }
    };
    let growths: Vec<Growth> = order.iter().map(growth).collect();
    let mut rows_left: usize = growths.iter().map(|growth| growth.new).sum();
    let planned = rows_left.div_ceil(limits.preferred);

    let (mut forests, mut first) = (Vec::new(), 0);
    while first < order.len() {
        let forests_left = planned.saturating_sub(forests.len()).max(1);
        let size = growths[first].shared + rows_left.div_ceil(forests_left);
        let members = first..first + best_cut(&growths[first..], size, limits.most);
        let mut builder = ForestBuilder::default();
        for at in members.clone() {
            builder.add(order[at], &sequences[order[at]], growths[at].shared);
            rows_left -= growths[at].new;
        }
        forests.push(Forest { caching, ..builder.forest });
        first = members.end;
    }
    forests
}

/// How many rows a sequence shares with the one before it, and how many it adds.
struct Growth {
    shared: usize,
    new: usize,
}

/// How many sequences to take for a forest of about `size` rows. The next forest must repeat the
/// rows shared across the cut, so a cut between prompts beats one between a prompt's options.
fn best_cut(growths: &[Growth], size: usize, most: usize) -> usize {
    let (mut rows, mut best) = (growths[0].shared, (usize::MAX, 1));
    for (taken, growth) in (1..).zip(growths) {
        rows += growth.new;
        if rows > most || rows.saturating_sub(size) > best.0 {
            break;
        }
        let repeated = growths.get(taken).map_or(0, |next| next.shared);
        best = best.min((rows.abs_diff(size) + 2 * repeated, taken));
    }
    best.1
}

#[derive(Default)]
struct ForestBuilder {
    forest: Forest,
    /// The rows of the sequence added last.
    path: Vec<u32>,
    slots: HashMap<u32, u32>,
}

impl ForestBuilder {
    fn add(&mut self, member: usize, sequence: &Sequence, shared: usize) {
        let fed = sequence.fed();
        self.path.truncate(shared);
        let forest = &mut self.forest;
        for &token in &fed[self.path.len()..] {
            let row = forest.tokens.len() as u32;
            forest.tokens.push(token);
            forest.depths.push(self.path.len() as u32);
            forest.parents.push(self.path.last().copied().unwrap_or(row));
            forest.ends.push(row);
            self.path.push(row);
        }
        for &row in &self.path {
            forest.ends[row as usize] = forest.tokens.len() as u32;
        }
        for (&row, &token) in self.path[sequence.first_scored - 1..].iter().zip(sequence.scored()) {
            let slot = *self.slots.entry(row).or_insert_with(|| {
                forest.scored_rows.push(row);
                forest.scored_rows.len() as u32 - 1
            });
            forest.targets.push(Target { slot, token });
        }
        forest.members.push(member);
    }
}

impl Forest {
    /// Those of these roots that the forest has.
    pub fn steer(&mut self, roots: &[SteeredRoot]) {
        self.steered =
            roots.iter().filter(|root| self.tokens.contains(&root.id)).cloned().collect();
    }

    /// Only these rows, with no targets. They are in order, and include their ancestors.
    pub(crate) fn part(&self, rows: &[u32], scored_rows: impl Iterator<Item = u32>) -> Self {
        let renumbered = |row: u32| rows.partition_point(|&other| other < row) as u32;
        let pick = |by_row: &[u32]| Vec::from_iter(rows.iter().map(|&row| by_row[row as usize]));
        let tokens = pick(&self.tokens);
        let is_used = |soft: &&SoftTokens| tokens.iter().any(|token| soft.ids.contains(token));
        let mut part = Self {
            soft_tokens: self.soft_tokens.iter().filter(is_used).cloned().collect(),
            tokens,
            depths: pick(&self.depths),
            parents: pick(&self.parents).into_iter().map(renumbered).collect(),
            ends: pick(&self.ends).into_iter().map(renumbered).collect(),
            scored_rows: scored_rows.map(renumbered).collect(),
            caching: self.caching,
            readout: self.readout,
            ..Self::default()
        };
        part.steer(&self.steered);
        part
    }

    /// For a backend that reads only targets: the same forest, with each token as a target if the
    /// whole vocabulary is wanted.
    pub(crate) fn with_listed_targets(&self, vocabulary: usize) -> Cow<'_, Self> {
        if self.readout != Readout::Vocabulary {
            return Cow::Borrowed(self);
        }
        let every_token = |slot| (0..vocabulary as u32).map(move |token| Target { slot, token });
        let targets = (0..self.scored_rows.len() as u32).flat_map(every_token).collect();
        Cow::Owned(Self { targets, readout: Readout::Last, ..self.clone() })
    }

    /// The token that an id is embedded as.
    pub fn token(&self, id: u32) -> u32 {
        self.steered.iter().find(|root| root.id == id).map_or(id, |root| root.token)
    }

    /// `None` for a token of the vocabulary.
    pub fn soft_embedding(&self, token: u32) -> Option<&[f32]> {
        let SoftTokens { ids, embeddings } =
            self.soft_tokens.iter().find(|soft| soft.ids.contains(&token))?;
        embeddings.chunks(embeddings.len() / ids.len()).nth((token - ids.start) as usize)
    }

    pub fn parent(&self, row: usize) -> Option<usize> {
        Some(self.parents[row] as usize).filter(|&parent| parent != row)
    }

    /// The rows from a root down to this one.
    pub fn rows_to(&self, row: u32) -> Vec<u32> {
        let up = |&row: &u32| self.parent(row as usize).map(|parent| parent as u32);
        let mut rows: Vec<u32> = std::iter::successors(Some(row), up).collect();
        rows.reverse();
        rows
    }

    /// Those rows' tokens.
    pub fn path_to(&self, row: u32) -> Vec<u32> {
        self.rows_to(row).into_iter().map(|row| self.tokens[row as usize]).collect()
    }
}
