//! Attention over a forest. Each panel of queries is multiplied only by the keys that one of them
//! can see.

use whosenorm_model::graph::Attention;

use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::pass::Pass;
use crate::cpu::simd::products;
use crate::cpu::threads::for_each;
use crate::cpu::vectorize::vectorized;
use crate::kv_cache::{Batch, Source};

/// What each panel of queries sees. It is the same in every layer with the same window.
pub struct Masks(Vec<Visible>);

struct Visible {
    keys: Vec<Source>,
    /// For each of the last keys, 0 in the lanes that see it and -∞ in the others.
    masks: Vec<Lanes>,
}

impl Masks {
    pub fn new(batch: &Batch, window: Option<usize>) -> Self {
        let (ends, depths) = (&batch.forest.ends, &batch.forest.depths);
        let sees = |query: u32, key: u32| {
            (key..ends[key as usize]).contains(&query)
                && window.is_none_or(|window| {
                    ((depths[query as usize] - depths[key as usize]) as usize) < window
                })
        };
        let visible = |queries: &[u32]| {
            let last = queries[queries.len() - 1];
            let is_above = |key: &u32| ends[*key as usize] > queries[0];
            let keys: Vec<u32> = (0..=last)
                .filter(is_above)
                .filter(|&key| queries.iter().any(|&query| sees(query, key)))
                .collect();
            // Keys that the whole panel sees need no mask, and there may be thousands.
            let open = keys
                .iter()
                .take_while(|&&key| queries.iter().all(|&query| sees(query, key)))
                .count();
            // Lanes past the batch's end copy its last query, so that every lane sees something.
            let mask = |&key: &u32| {
                let query = |lane: usize| queries.get(lane).copied().unwrap_or(last);
                Lanes(std::array::from_fn(|lane| {
                    if sees(query(lane), key) { 0.0 } else { -f32::INFINITY }
                }))
            };
            Visible {
                masks: keys[open..].iter().map(mask).collect(),
                keys: keys.iter().map(|&key| batch.sources[key as usize]).collect(),
            }
        };
        Self(batch.computed.chunks(LANES).map(visible).collect())
    }
}

/// Copies the keys and values that the KV cache is to keep.
pub fn store(pass: &mut Pass, op: &Attention) {
    let mut kept = Vec::new();
    for &[position, cell] in &pass.batch.stores {
        kept.clear();
        kept.extend(pass.read(op.qkv).token(position as usize, op.output.width));
        pass.cells.get_mut(cell, op).copy_from_slice(&kept);
    }
}

pub fn run(pass: &mut Pass, op: &Attention, masks: &Masks) {
    pass.write(op.output, |pass, output| {
        let (qkv, cells, size) = (pass.read(op.qkv), &*pass.cells, op.head_size);
        let computed = qkv.by_token(op.output.width..qkv.width);
        let group_width = op.output.width / op.kv_heads;
        let groups = output.values.chunks_mut(group_width).enumerate().collect();
        for_each(groups, |weights: &mut Vec<Lanes>, (at, output)| {
            let (panel, kv_head) = (at / op.kv_heads, at % op.kv_heads);
            let visible = &masks.0[panel];
            let rows = visible.keys.iter().map(|&source| match source {
                Source::Computed(position) => &computed[position as usize * op.kv_width()..],
                Source::Cached(cell) => cells.get(cell, op),
            });
            let keys: Vec<&[f32]> = rows.map(|row| &row[kv_head * size..]).collect();
            let values: Vec<&[f32]> = keys.iter().map(|key| &key[op.kv_width() / 2..]).collect();
            let head =
                Head { keys: &keys, values: &values, masks: &visible.masks, scale: op.scale };
            let queries = qkv.panel(panel)[kv_head * group_width..].chunks(size);
            for (query, output) in queries.zip(output.chunks_mut(size)) {
                head.attend(query, weights, output);
            }
        });
    });
}

/// What a panel of queries sees in one head.
pub struct Head<'a> {
    pub keys: &'a [&'a [f32]],
    pub values: &'a [&'a [f32]],
    pub masks: &'a [Lanes],
    pub scale: f32,
}

impl Head<'_> {
    pub fn attend(&self, query: &[Lanes], weights: &mut Vec<Lanes>, output: &mut [Lanes]) {
        weights.resize(self.keys.len(), Lanes::ZERO);
        (products().dot_rows)(self.keys, query, weights);
        let share = vectorized(
            #[inline(always)]
            || exponentiate(weights, self.masks, self.scale).map(f32::recip),
        );
        (products().mix_rows)(self.values, weights, output);
        output.iter_mut().for_each(|value| *value = *value * share);
    }
}

/// Softmax without its last division, and the divisor. `masks` apply to the last of the scores.
#[inline(always)]
fn exponentiate(scores: &mut [Lanes], masks: &[Lanes], scale: f32) -> Lanes {
    for (score, &mask) in scores.iter_mut().rev().zip(masks.iter().rev()) {
        *score = *score + mask;
    }
    let mut highest = Lanes::splat(f32::MIN);
    for &score in scores.iter() {
        highest = highest.max(score);
    }
    let mut total = Lanes::ZERO;
    for score in scores {
        *score = ((*score - highest) * Lanes::splat(scale)).exp();
        total = total + *score;
    }
    total
}
