//! Attention over a forest. Each panel of queries is multiplied only by the keys that one of them
//! can see.

use whosenorm_model::graph::Attention;

use crate::cpu::lanes::{LANES, Lanes, Panels, for_each, vectorized};
use crate::cpu::pass::{Cells, Pass};
use crate::cpu::simd::products;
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

#[derive(Default)]
struct Scratch {
    keys: Vec<f32>,
    values: Vec<f32>,
    weights: Vec<Lanes>,
}

pub fn run(pass: &mut Pass, op: &Attention, masks: &Masks) {
    pass.write(op.output, |pass, output| {
        let (qkv, cells, size) = (pass.read(op.qkv), &*pass.cells, op.head_size);
        let (query_width, key_width) = (op.output.width, op.kv_width() / 2);
        let computed_keys = qkv.by_token(query_width..query_width + key_width);
        let group_width = query_width / op.kv_heads;
        let groups = output.values.chunks_mut(group_width).enumerate().collect();
        for_each(groups, |scratch: &mut Scratch, (at, output)| {
            let (panel, kv_head) = (at / op.kv_heads, at % op.kv_heads);
            let visible = &masks.0[panel];
            scratch.keys.clear();
            for &source in &visible.keys {
                let keys = match source {
                    Source::Computed(position) => &computed_keys[position as usize * key_width..],
                    Source::Cached(cell) => cells.get(cell, op),
                };
                scratch.keys.extend_from_slice(&keys[kv_head * size..][..size]);
            }
            gather_values(op, (qkv, cells), &visible.keys, kv_head, &mut scratch.values);
            scratch.weights.resize(visible.keys.len(), Lanes::ZERO);
            let queries = qkv.panel(panel)[kv_head * group_width..].chunks(size);
            for (query, output) in queries.zip(output.chunks_mut(size)) {
                (products().floats)(&scratch.keys, query, &mut scratch.weights);
                vectorized(
                    #[inline(always)]
                    || softmax(&mut scratch.weights, &visible.masks, op.scale),
                );
                (products().floats)(&scratch.values, &scratch.weights, output);
            }
        });
    });
}

/// One head's values for these tokens, feature by feature. Whole panels are copied at once.
fn gather_values(
    op: &Attention,
    (qkv, cells): (&Panels, &Cells),
    tokens: &[Source],
    kv_head: usize,
    out: &mut Vec<f32>,
) {
    let first = op.kv_width() / 2 + kv_head * op.head_size;
    out.resize(tokens.len() * op.head_size, 0.0);
    let mut at = 0;
    while let Some(&source) = tokens.get(at) {
        let columns = out.chunks_mut(tokens.len());
        match source {
            Source::Cached(cell) => columns
                .zip(&cells.get(cell, op)[first..])
                .for_each(|(column, &value)| column[at] = value),
            Source::Computed(position) => {
                let (panel, lane) = (position as usize / LANES, position as usize % LANES);
                let columns = columns.zip(&qkv.panel(panel)[op.output.width + first..]);
                let whole_panel = (position..position + LANES as u32).map(Source::Computed);
                if lane == 0 && tokens[at..].iter().copied().take(LANES).eq(whole_panel) {
                    columns.for_each(|(column, lanes)| {
                        column[at..at + LANES].copy_from_slice(&lanes.0)
                    });
                    at += LANES - 1;
                } else {
                    columns.for_each(|(column, lanes)| column[at] = lanes.0[lane]);
                }
            }
        }
        at += 1;
    }
}

/// `masks` apply to the last of the scores.
#[inline(always)]
pub fn softmax(scores: &mut [Lanes], masks: &[Lanes], scale: f32) {
    for (score, &mask) in scores.iter_mut().rev().zip(masks.iter().rev()) {
        *score = *score + mask;
    }
    let mut highest = Lanes::splat(f32::MIN);
    for &score in scores.iter() {
        highest = highest.max(score);
    }
    let mut total = Lanes::ZERO;
    for score in scores.iter_mut() {
        *score = ((*score - highest) * Lanes::splat(scale)).exp();
        total = total + *score;
    }
    let share = total.map(f32::recip);
    for score in scores {
        *score = *score * share;
    }
}
