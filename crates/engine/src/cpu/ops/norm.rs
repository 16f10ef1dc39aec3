use whosenorm_model::graph::{HeadNorm, Norm};

use crate::cpu::lanes::Lanes;
use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &Norm, subtracts_mean: bool) {
    pass.write(op.output, |pass, output| {
        let (input, weights) = (pass.read(op.input), &pass.weights.vectors[&op.weights]);
        output.update(
            #[inline(always)]
            |at, panel| {
                panel.copy_from_slice(input.panel(at));
                if subtracts_mean {
                    subtract_mean(panel);
                }
                rms_norm(panel, weights, op.epsilon);
            },
        );
    });
}

pub fn run_on_heads(pass: &mut Pass, op: &HeadNorm) {
    pass.write(op.value, |pass, value| {
        let weights = &pass.weights.vectors[&op.weights];
        value.update(
            #[inline(always)]
            |_, panel| {
                for head in panel[op.columns.clone()].chunks_mut(weights.len()) {
                    rms_norm(head, weights, op.epsilon);
                }
            },
        );
    });
}

#[inline(always)]
fn subtract_mean(values: &mut [Lanes]) {
    let mut total = Lanes::ZERO;
    for &value in values.iter() {
        total = total + value;
    }
    let mean = total.map(|total| total / values.len() as f32);
    for value in values {
        *value = *value - mean;
    }
}

#[inline(always)]
fn rms_norm(values: &mut [Lanes], weights: &[f32], epsilon: f32) {
    let mut squares = Lanes::ZERO;
    for &value in values.iter() {
        squares = squares + value * value;
    }
    let scale = squares.map(|sum| 1.0 / (sum / weights.len() as f32 + epsilon).sqrt());
    for (value, &weight) in values.iter_mut().zip(weights) {
        *value = *value * scale * Lanes::splat(weight);
    }
}
