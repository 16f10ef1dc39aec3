use whosenorm_model::graph::training_ops::{ScaledCopy, Scatter, hash};

use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &ScaledCopy) {
    let (salt, threshold) = (op.salt(pass.batch.forest.dropout_seed), op.threshold());
    pass.write(op.output, |pass, output| {
        let input = pass.read(op.input);
        output.update(
            #[inline(always)]
            |at, panel| {
                for (column, (out, &value)) in panel.iter_mut().zip(input.panel(at)).enumerate() {
                    *out = value * Lanes::splat(op.scale);
                    for lane in 0..if threshold > 0 { LANES } else { 0 } {
                        let position = (at * LANES + lane) * input.width + column;
                        let is_dropped = hash(position as u32 ^ salt) < threshold;
                        out.0[lane] = if is_dropped { 0.0 } else { out.0[lane] };
                    }
                }
            },
        );
    });
}

pub fn scatter(pass: &mut Pass, op: &Scatter) {
    pass.write(op.output, |pass, output| {
        output.values.fill(Lanes::ZERO);
        for (slot, &row) in pass.batch.scored.iter().enumerate() {
            output.set_token(row as usize, pass.read(op.input).token(slot, 0));
        }
    });
}
