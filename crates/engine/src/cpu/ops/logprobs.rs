//! The output head, in chunks of the vocabulary, so that whole rows of logits are never stored.

use whosenorm_model::graph::LogProbs;

use crate::cpu::input::Input;
use crate::cpu::lanes::{LANES, Lanes, Panels, for_each, vectorized};
use crate::cpu::pass::Pass;

/// Vocabulary entries in one chunk.
const HEAD_ROWS: usize = 768;

pub fn run(pass: &mut Pass, op: &LogProbs) {
    let (head, scored, targets) =
        (&pass.weights.matrices[&op.head], pass.read(op.input), &pass.batch.forest.targets);
    let mut by_run = vec![Vec::new(); head.rows.div_ceil(HEAD_ROWS)];
    for (at, target) in targets.iter().enumerate() {
        by_run[target.token as usize / HEAD_ROWS].push(at);
    }
    let (input, panels) = (Input::new(scored), scored.panels().len());
    let mut sums = vec![LogSum { highest: Lanes::splat(f32::MIN), total: Lanes::ZERO }; panels];
    let mut picked = vec![0.0; targets.len()];
    let mut logits = Panels::zeros(panels * LANES, HEAD_ROWS);
    for (first, wanted) in (0..head.rows).step_by(HEAD_ROWS).zip(by_run) {
        if head.rows - first < logits.width {
            logits = Panels::zeros(panels * LANES, head.rows - first);
        }
        let columns = 0..logits.width;
        head.apply(
            first,
            &input,
            (&mut logits, columns),
            #[inline(always)]
            |_, logit| logit * Lanes::splat(op.scale),
        );
        for_each(sums.iter_mut().zip(logits.panels()).collect(), |(): &mut (), (sum, logits)| {
            sum.add(logits)
        });
        for at in wanted {
            let (slot, column) = (targets[at].slot as usize, targets[at].token as usize - first);
            picked[at] = logits.panel(slot / LANES)[column].0[slot % LANES];
        }
    }
    pass.log_sums = sums.iter().map(|sum| sum.highest + sum.total.map(f32::ln)).collect();
    let log_sum = |slot: usize| pass.log_sums[slot / LANES].0[slot % LANES];
    let logprobs =
        targets.iter().zip(picked).map(|(target, logit)| logit - log_sum(target.slot as usize));
    pass.results.extend(logprobs);
}

/// A running log-sum-exp.
#[derive(Clone)]
struct LogSum {
    highest: Lanes,
    total: Lanes,
}

impl LogSum {
    fn add(&mut self, logits: &[Lanes]) {
        vectorized(
            #[inline(always)]
            || {
                let highest =
                    logits.iter().fold(self.highest, |highest, &logit| highest.max(logit));
                let mut total = Lanes::ZERO;
                for &logit in logits {
                    total = total + (logit - highest).exp();
                }
                *self =
                    Self { total: total + self.total * (self.highest - highest).exp(), highest };
            },
        );
    }
}
