use whosenorm_model::graph::training_ops::NormGradient;

use crate::cpu::lanes::Lanes;
use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &NormGradient) {
    pass.write(op.gradient, |pass, gradient| {
        let (input, weights) = (pass.read(op.input), &pass.weights.vectors[&op.weights]);
        gradient.update(
            #[inline(always)]
            |at, panel| {
                let inputs = input.panel(at)[op.columns.clone()].chunks(weights.len());
                for (gradients, inputs) in
                    panel[op.columns.clone()].chunks_mut(weights.len()).zip(inputs)
                {
                    of_group(gradients, inputs, weights, op.epsilon);
                }
            },
        );
    });
}

#[inline(always)]
fn of_group(gradients: &mut [Lanes], inputs: &[Lanes], weights: &[f32], epsilon: f32) {
    let (mut squares, mut along) = (Lanes::ZERO, Lanes::ZERO);
    for ((gradient, &input), &weight) in gradients.iter_mut().zip(inputs).zip(weights) {
        *gradient = *gradient * Lanes::splat(weight);
        squares = squares + input * input;
        along = along + input * *gradient;
    }
    let count = weights.len() as f32;
    let scale = squares.map(|sum| 1.0 / (sum / count + epsilon).sqrt());
    let along = along * scale * scale * Lanes::splat(count.recip());
    for (gradient, &input) in gradients.iter_mut().zip(inputs) {
        *gradient = (*gradient - input * along) * scale;
    }
}
