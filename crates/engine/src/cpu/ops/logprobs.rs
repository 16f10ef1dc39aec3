//! The output head, in chunks of the vocabulary, so that whole rows of logits are stored only if
//! they are asked for.

use whosenorm_model::graph::LogProbs;

use crate::cpu::lanes::{LANES, Lanes, Panels};
use crate::cpu::pass::Pass;
use crate::cpu::threads::for_each;
use crate::cpu::vectorize::vectorized;
use crate::forest::Readout;

/// Vocabulary entries in one chunk.
const HEAD_ROWS: usize = 768;

#[derive(Clone, Default)]
struct Chunk {
    /// Positions among the forest's targets.
    targets: Vec<usize>,
    /// Those targets' logits, or each slot's whole row of them.
    logits: Vec<f32>,
    /// For each panel.
    sums: Vec<LogSum>,
}

pub fn run(pass: &mut Pass, op: &LogProbs) {
    let (head, forest) = (&pass.weights.matrices[&op.head], pass.batch.forest);
    let (input, slots) = (pass.input(op.input, &[op.head], false), pass.batch.scored.len());
    let wants_all = forest.readout == Readout::Vocabulary;
    let mut chunks = vec![Chunk::default(); head.rows.div_ceil(HEAD_ROWS)];
    for (at, target) in forest.targets.iter().enumerate() {
        chunks[target.token as usize / HEAD_ROWS].targets.push(at);
    }
    let tasks = (0..).step_by(HEAD_ROWS).zip(&mut chunks).collect();
    for_each(tasks, |logits: &mut Option<Panels>, (first, chunk)| {
        let width = HEAD_ROWS.min(head.rows - first);
        logits.take_if(|logits| logits.width != width);
        let logits = logits.get_or_insert_with(|| Panels::zeros(slots, width));
        head.apply(first..first + width, &input, op.scale, logits);
        chunk.sums = logits.panels().map(LogSum::of).collect();
        let picked = chunk.targets.iter().map(|&at| forest.targets[at]).map(|target| {
            let slot = target.slot as usize;
            logits.panel(slot / LANES)[target.token as usize - first].0[slot % LANES]
        });
        chunk.logits = if wants_all { logits.by_token(0..width) } else { picked.collect() };
    });
    let log_sum = |panel| LogSum::total(chunks.iter().map(move |chunk| &chunk.sums[panel]));
    pass.log_sums = (0..slots.div_ceil(LANES)).map(log_sum).collect();
    let log_sum = |slot: usize| pass.log_sums[slot / LANES].0[slot % LANES];
    if wants_all {
        for slot in 0..slots {
            for Chunk { logits, .. } in &chunks {
                let (width, log_sum) = (logits.len() / slots, log_sum(slot));
                pass.results
                    .extend(logits[slot * width..][..width].iter().map(|logit| logit - log_sum));
            }
        }
        return;
    }
    let mut logprobs = vec![0.0; forest.targets.len()];
    for (&at, logit) in chunks.iter().flat_map(|chunk| chunk.targets.iter().zip(&chunk.logits)) {
        logprobs[at] = logit - log_sum(forest.targets[at].slot as usize);
    }
    pass.results.extend(logprobs);
}

/// A sum of exponentials, as a multiple of the highest one.
#[derive(Clone)]
struct LogSum {
    highest: Lanes,
    total: Lanes,
}

impl LogSum {
    fn of(logits: &[Lanes]) -> Self {
        vectorized(
            #[inline(always)]
            || {
                let (mut highest, mut total) = (Lanes::splat(f32::MIN), Lanes::ZERO);
                for &logit in logits {
                    highest = highest.max(logit);
                }
                for &logit in logits {
                    total = total + (logit - highest).exp();
                }
                Self { highest, total }
            },
        )
    }

    /// The log of all of these together.
    fn total<'a>(parts: impl Iterator<Item = &'a Self> + Clone) -> Lanes {
        let highest =
            parts.clone().fold(Lanes::splat(f32::MIN), |highest, part| highest.max(part.highest));
        let total = parts
            .fold(Lanes::ZERO, |total, part| total + part.total * (part.highest - highest).exp());
        highest + total.map(f32::ln)
    }
}
