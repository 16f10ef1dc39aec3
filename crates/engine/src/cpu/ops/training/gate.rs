use whosenorm_model::graph::training_ops::{Gate, GateGradient};

use crate::cpu::lanes::Lanes;
use crate::cpu::ops::activate::activated;
use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &Gate) {
    let coefficients = op.activation.coefficients();
    pass.write(op.output, |pass, output| {
        let paired = pass.read(op.paired);
        output.update(
            #[inline(always)]
            |at, panel| {
                let (gates, ups) = paired.panel(at).split_at(panel.len());
                for ((out, &gate), &up) in panel.iter_mut().zip(gates).zip(ups) {
                    *out = activated(gate, coefficients) * up;
                }
            },
        );
    });
}

pub fn gradient(pass: &mut Pass, op: &GateGradient) {
    let [linear, cubic] = op.activation.coefficients().map(Lanes::splat);
    pass.write(op.output, |pass, output| {
        let (paired, gradients, width) =
            (pass.read(op.paired), pass.read(op.gradient), op.gradient.width);
        output.update(
            #[inline(always)]
            |at, panel| {
                let (gates, ups) = paired.panel(at).split_at(width);
                for (column, &gradient) in gradients.panel(at).iter().enumerate() {
                    let gate = gates[column];
                    let curve = cubic * gate * gate;
                    let decay = (Lanes::ZERO - gate * (linear + curve)).exp();
                    let sigmoid = Lanes::splat(1.0) / (Lanes::splat(1.0) + decay);
                    let inner = gate * (linear + curve + curve + curve);
                    let slope = sigmoid + sigmoid * (Lanes::splat(1.0) - sigmoid) * inner;
                    panel[column] = gradient * ups[column] * slope;
                    panel[width + column] = gradient * gate * sigmoid;
                }
            },
        );
    });
}
