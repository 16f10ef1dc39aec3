use whosenorm_model::graph::training_ops::LogitGradient;

use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &LogitGradient) {
    pass.write(op.output, |pass, output| {
        let (head, targets) = (&pass.weights.matrices[&op.head], &pass.batch.forest.targets);
        head.apply(op.words.clone(), &pass.input(op.input, &[op.head], false), op.scale, output);
        // Sequences that part at a row each have a target there, and an unused lane has none.
        let mut weights = vec![Lanes::ZERO; pass.log_sums.len()];
        for slot in targets.iter().map(|target| target.slot as usize) {
            weights[slot / LANES].0[slot % LANES] += op.scale;
        }
        let log_sums = &pass.log_sums;
        output.update(
            #[inline(always)]
            |at, panel| {
                let (logits, padding) = panel.split_at_mut(op.words.len());
                for logit in logits {
                    *logit = (*logit - log_sums[at]).exp() * weights[at];
                }
                padding.fill(Lanes::ZERO);
            },
        );
        for target in targets.iter().filter(|target| op.words.contains(&(target.token as usize))) {
            let (slot, column) = (target.slot as usize, target.token as usize - op.words.start);
            output.values[slot / LANES * op.output.width + column].0[slot % LANES] -= op.scale;
        }
    });
}
