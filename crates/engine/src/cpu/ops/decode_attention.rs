//! Attention while decoding. Each text has one query and its own keys, so a panel of queries would
//! waste all lanes but one on every key. Here the lanes run along the head instead.

use bytemuck::{cast_slice, cast_slice_mut};
use whosenorm_model::graph::Attention;

use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::pass::Pass;
use crate::cpu::threads::for_each;
use crate::cpu::vectorize::vectorized;
use crate::kv_cache::Source;

pub fn run(pass: &mut Pass, op: &Attention) {
    pass.write(op.output, |pass, output| {
        let (batch, cells, width) = (pass.batch, &*pass.cells, op.qkv.width);
        let computed = pass.read(op.qkv).by_token(0..width);
        let keys_and_values = |row: &u32| match batch.sources[*row as usize] {
            Source::Computed(at) => &computed[at as usize * width + op.output.width..],
            Source::Cached(cell) => cells.get(cell, op),
        };
        let seen_by = |&row: &u32| {
            let path = batch.forest.rows_to(row);
            let first_seen = op.window.map_or(0, |window| path.len().saturating_sub(window));
            Vec::from_iter(path[first_seen..].iter().map(keys_and_values))
        };
        let seen: Vec<Vec<&[f32]>> = batch.computed.iter().map(seen_by).collect();
        let mut mixes = vec![0.0; seen.len() * op.output.width];
        let heads = mixes.chunks_mut(op.head_size).enumerate().collect();
        for_each(heads, |weights: &mut Vec<Lanes>, (at, mix)| {
            let (row, head) = (at / op.heads, at % op.heads);
            let query = &computed[row * width + head * op.head_size..][..op.head_size];
            let key = head / (op.heads / op.kv_heads) * op.head_size;
            vectorized(
                #[inline(always)]
                || attend(op, query, (&seen[row], key), weights, mix),
            );
        });
        output.set_tokens(&mixes);
    });
}

/// `seen` has each visible token's keys and then its values, and this head's begin at `key`.
#[inline(always)]
fn attend(
    op: &Attention,
    query: &[f32],
    (seen, key): (&[&[f32]], usize),
    weights: &mut Vec<Lanes>,
    mix: &mut [f32],
) {
    weights.clear();
    weights.resize(seen.len().div_ceil(LANES), Lanes::splat(f32::MIN));
    let mut highest = f32::MIN;
    for (score, token) in cast_slice_mut(weights).iter_mut().zip(seen) {
        *score = dot(query, &token[key..]) * op.scale;
        highest = highest.max(*score);
    }
    for weight in weights.iter_mut() {
        *weight = (*weight - Lanes::splat(highest)).exp();
    }
    let weights: &[f32] = cast_slice(weights);
    let share = weights.iter().sum::<f32>().recip();
    for (weight, token) in weights.iter().zip(seen) {
        for (mixed, value) in mix.iter_mut().zip(&token[op.kv_width() / 2 + key..]) {
            *mixed += weight * share * value;
        }
    }
}

#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum()
}
