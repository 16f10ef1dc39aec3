//! The output head, in chunks of the vocabulary, so that whole rows of logits are never stored.

use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::LogProbs;

use crate::forest::Forest;
use crate::gpu::commands::{Activations, Readback};
use crate::gpu::kernel::Kernel;
use crate::gpu::matmul::Combine;
use crate::gpu::pass::Pass;
use crate::gpu::workspace::{SLOT_VALUES, Tables};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    slots: u32,
    targets: u32,
    first_word: u32,
    words: u32,
    stride: u32,
}

pub fn record(pass: &mut Pass, op: &LogProbs) {
    let (Tables { logits, logits_width, targets, results, .. }, scored) =
        (pass.tables, pass.activations(op.input));
    let logits = Activations { values: logits, width: *logits_width, ..scored };
    for piece in &pass.weights.matrices[&op.head].pieces {
        for first in piece.rows.clone().step_by(logits.width) {
            let words = first..(first + logits.width).min(piece.rows.end);
            let params = Params {
                slots: scored.tokens as u32,
                targets: pass.batch.forest.targets.len() as u32,
                first_word: first as u32,
                words: words.len() as u32,
                stride: logits.width as u32,
            };
            pass.commands.multiply_rows(
                piece,
                words,
                scored,
                (logits, 0),
                Combine::Replace(op.scale),
            );
            pass.commands.dispatch(
                Kernel::Reduce,
                params,
                &[logits.values, targets, results],
                [scored.tokens, 1],
                0,
            );
        }
    }
}

pub fn read(Pass { commands, tables, batch, .. }: &mut Pass) -> Readback {
    commands.read(&tables.results, batch.scored.len() * SLOT_VALUES + batch.forest.targets.len())
}

/// Turns the partial results of `reduce.wgsl` into log-probabilities.
pub fn finish(forest: &Forest, results: &[f32]) -> Vec<f32> {
    let (parts, picked) = results.split_at(forest.scored_rows.len() * SLOT_VALUES);
    let log_sum = |parts: &[f32]| {
        let parts = parts.as_chunks().0;
        let highest = parts.iter().map(|[highest, _]| *highest).fold(f32::MIN, f32::max);
        highest
            + parts
                .iter()
                .map(|[part_highest, total]| total * (part_highest - highest).exp())
                .sum::<f32>()
                .ln()
    };
    let log_sums: Vec<f32> = parts.chunks(SLOT_VALUES).map(log_sum).collect();
    let targets = forest.targets.iter().zip(picked);
    targets.map(|(target, logit)| logit - log_sums[target.slot as usize]).collect()
}
