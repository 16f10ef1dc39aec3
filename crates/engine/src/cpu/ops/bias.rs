use std::ops::Range;

use whosenorm_model::graph::{Bias, Value};

use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &Bias) {
    pass.write(op.value, |pass, value| {
        let bias = &pass.weights.vectors[&op.bias];
        value.update(
            #[inline(always)]
            |_, panel| {
                for (value, &bias) in panel[op.first_column..].iter_mut().zip(bias) {
                    *value = *value + Lanes::splat(bias);
                }
            },
        );
    });
}

/// Adds the vector of one of the forest's steered roots to these rows.
pub fn steer(pass: &mut Pass, value: Value, rows: Range<usize>, root: usize) {
    pass.write(value, |pass, value| {
        for row in rows {
            let panel = &mut value.values[row / LANES * value.width..];
            let vector = &pass.batch.forest.steered[root].vector;
            panel.iter_mut().zip(vector).for_each(|(lanes, added)| lanes.0[row % LANES] += added);
        }
    });
}
