//! Attention with no mask. It goes head by head, so that a head's keys and values stay in cache.

use whosenorm_model::graph::FullAttention;

use super::attention::softmax;
use crate::cpu::lanes::{Lanes, for_each, vectorized};
use crate::cpu::pass::Pass;
use crate::cpu::simd::products;

pub fn run(pass: &mut Pass, op: &FullAttention) {
    pass.write(op.output, |pass, output| {
        let (queries, kv, rows) =
            (pass.read(op.queries), pass.read(op.kv), pass.batch.computed.len());
        let (width, size) = (op.output.width, op.head_size);
        for first in (0..width).step_by(size) {
            let head = first..first + size;
            let keys = &kv.by_token(head.clone())[..rows * size];
            let mut values = Vec::with_capacity(rows * size);
            for feature in head.clone() {
                let filled = values.len() + rows;
                kv.panels().for_each(|panel| values.extend_from_slice(&panel[width + feature].0));
                values.truncate(filled);
            }
            let tasks = queries.panels().zip(output.panels_mut()).collect();
            for_each(tasks, |weights: &mut Vec<Lanes>, (query, output)| {
                weights.resize(rows, Lanes::ZERO);
                (products().floats)(keys, &query[head.clone()], weights);
                vectorized(
                    #[inline(always)]
                    || softmax(weights, &[], op.scale),
                );
                (products().floats)(&values, weights, &mut output[head.clone()]);
            });
        }
    });
}
