//! It goes query by query, with a head's values side by side. Training caches nothing, so the
//! computed rows are the forest's.

use whosenorm_model::graph::Attention;
use whosenorm_model::graph::training_ops::AttentionGradient;

use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::pass::Pass;
use crate::cpu::threads::for_each;
use crate::cpu::vectorize::vectorized;
use crate::forest::Forest;

/// Every head's size is a multiple of this.
const CHUNK: usize = 4;

/// For each row: the gradient of one query, and what its head adds to those of the key and the value.
type HeadGradients = [Vec<f32>; 3];

pub fn run(pass: &mut Pass, AttentionGradient { attention: op, output, .. }: &AttentionGradient) {
    pass.write(*output, |pass, output| {
        let (forest, size) = (pass.batch.forest, op.head_size);
        let qkv = pass.read(op.qkv).by_token(0..op.qkv.width);
        let mixed = pass.read(op.output).by_token(0..op.output.width);
        let zeros: HeadGradients = [(); 3].map(|()| vec![0.0; forest.tokens.len() * size]);
        let mut heads = vec![zeros; op.heads];
        for_each(heads.iter_mut().enumerate().collect(), |(): &mut (), (head, gradients)| {
            vectorized(
                #[inline(always)]
                || of_head(op, forest, head, [&qkv, &mixed], gradients),
            );
        });
        output.update(
            #[inline(always)]
            |at, panel| {
                panel.fill(Lanes::ZERO);
                for (head, parts) in heads.iter().enumerate() {
                    for (part, first) in parts.iter().zip(first_columns(op, head)) {
                        for (lane, row) in
                            part.chunks(size).skip(at * LANES).take(LANES).enumerate()
                        {
                            panel[first..]
                                .iter_mut()
                                .zip(row)
                                .for_each(|(sum, value)| sum.0[lane] += value);
                        }
                    }
                }
            },
        );
    });
}

/// Of a query head, its key head and its value head.
#[inline(always)]
fn first_columns(op: &Attention, head: usize) -> [usize; 3] {
    let key = op.heads + head / (op.heads / op.kv_heads);
    [head, key, key + op.kv_heads].map(|head| head * op.head_size)
}

#[inline(always)]
fn of_head(
    op: &Attention,
    forest: &Forest,
    head: usize,
    [qkv, mixed]: [&[f32]; 2],
    [of_queries, of_keys, of_values]: &mut HeadGradients,
) {
    let ([queries, keys, values], size) = (first_columns(op, head), op.head_size);
    let part = |row: usize, first: usize| &qkv[row * op.qkv.width + first..][..size];
    // For each row that a query sees: its number, its weight, and the gradient of that weight.
    let mut seen: Vec<(usize, f32, f32)> = Vec::new();
    for row in 0..forest.tokens.len() {
        let (query, gradient) =
            (part(row, queries), &mixed[row * op.output.width + queries..][..size]);
        let visible = std::iter::successors(Some(row), |&row| forest.parent(row));
        seen.clear();
        for other in visible.take(op.window.unwrap_or(usize::MAX)) {
            seen.push((other, dot(query, part(other, keys)), dot(gradient, part(other, values))));
        }
        let highest = seen.iter().map(|(_, score, _)| *score).fold(f32::MIN, f32::max);
        let (mut total, mut expected) = (0.0, 0.0);
        for (_, weight, slope) in &mut seen {
            // The floor keeps the products clear of subnormal numbers, which are slow.
            *weight = ((*weight - highest) * op.scale).max(-30.0).exp();
            total += *weight;
            expected += *weight * *slope;
        }
        for &(other, weight, slope) in &seen {
            let weight = weight / total;
            let of_score = weight * (slope - expected / total) * op.scale;
            add_scaled(&mut of_queries[row * size..][..size], part(other, keys), of_score);
            add_scaled(&mut of_keys[other * size..][..size], query, of_score);
            add_scaled(&mut of_values[other * size..][..size], gradient, weight);
        }
    }
}

#[inline(always)]
fn dot(first: &[f32], second: &[f32]) -> f32 {
    let mut sums = [0.0; CHUNK];
    for (first, second) in first.as_chunks::<CHUNK>().0.iter().zip(second.as_chunks::<CHUNK>().0) {
        (0..CHUNK).for_each(|at| sums[at] += first[at] * second[at]);
    }
    sums.iter().sum()
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], scale: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value * scale);
}
