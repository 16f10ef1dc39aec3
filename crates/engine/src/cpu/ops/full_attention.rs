//! Attention with no mask. It goes head by head, so that a head's keys and values stay in cache.

use whosenorm_model::graph::FullAttention;

use super::attention::Head;
use crate::cpu::lanes::Lanes;
use crate::cpu::pass::Pass;
use crate::cpu::threads::for_each;

pub fn run(pass: &mut Pass, op: &FullAttention) {
    pass.write(op.output, |pass, output| {
        let (queries, kv) = (pass.read(op.queries), pass.read(op.kv));
        let (width, size) = (op.output.width, op.head_size);
        for first in (0..width).step_by(size) {
            let [keys, values] =
                [first, width + first].map(|first| kv.by_token(first..first + size));
            let [keys, values] = [&keys, &values].map(|rows| Vec::from_iter(rows.chunks(size)));
            let head = Head { keys: &keys, values: &values, masks: &[], scale: op.scale };
            let tasks = queries.panels().zip(output.panels_mut()).collect();
            for_each(tasks, |weights: &mut Vec<Lanes>, (query, output)| {
                head.attend(&query[first..][..size], weights, &mut output[first..][..size]);
            });
        }
    });
}
