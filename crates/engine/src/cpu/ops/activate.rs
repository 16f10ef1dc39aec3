use whosenorm_model::graph::Activate;

use crate::cpu::lanes::Lanes;
use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &Activate) {
    let coefficients = op.activation.coefficients();
    pass.write(op.value, |_, value| {
        value.update(
            #[inline(always)]
            |_, panel| {
                for value in panel {
                    *value = activated(*value, coefficients);
                }
            },
        );
    });
}

#[inline(always)]
pub fn activated(input: Lanes, [linear, cubic]: [f32; 2]) -> Lanes {
    let exponent = input * (Lanes::splat(-linear) - Lanes::splat(cubic) * input * input);
    input / (Lanes::splat(1.0) + exponent.exp())
}
