use whosenorm_model::graph::training_ops::MatrixGradient;

use crate::cpu::lanes::{LANES, Lanes, Panels};
use crate::cpu::pass::Pass;
use crate::cpu::simd::products;
use crate::cpu::threads::for_each;

/// Columns of the wider side in one task.
const TASK_COLUMNS: usize = 256;

/// The sum runs over tokens, so the wider side is turned to have a column in each lane. An unused
/// lane has a gradient of 0, and adds nothing.
pub fn run(pass: &mut Pass, op: &MatrixGradient) {
    let left_is_wider = op.left.1.len() > op.right.1.len();
    let ((wide, columns), (narrow, ranks)) =
        if left_is_wider { (&op.left, &op.right) } else { (&op.right, &op.left) };
    let (wide, narrow): (&Panels, &Panels) = (pass.read(*wide), pass.read(*narrow));
    let along_tokens = |rank: usize| narrow.panels().flat_map(move |panel| panel[rank].0);
    let rows: Vec<f32> = ranks.clone().flat_map(along_tokens).collect();
    let rows: Vec<&[f32]> = rows.chunks(rows.len() / ranks.len()).collect();
    let mut sums = Panels::zeros(columns.len(), ranks.len());
    let tasks = sums.values.chunks_mut(TASK_COLUMNS / LANES * ranks.len()).enumerate();
    for_each(tasks.collect(), |turned: &mut Vec<Lanes>, (task, sums)| {
        turned.resize(wide.panels().len() * LANES, Lanes::ZERO);
        let firsts = (columns.start + task * TASK_COLUMNS..).step_by(LANES);
        for (sums, first) in sums.chunks_mut(ranks.len()).zip(firsts) {
            for (panel, tokens) in wide.panels().zip(turned.as_chunks_mut::<LANES>().0) {
                for (lane, values) in panel[first..columns.end].iter().take(LANES).enumerate() {
                    tokens
                        .iter_mut()
                        .zip(values.0)
                        .for_each(|(token, value)| token.0[lane] = value);
                }
            }
            (products().dot_rows)(&rows, turned, sums);
        }
    });
    let gradient = &mut pass.gradients[op.layer][op.positions()];
    let [column_step, rank_step] =
        if left_is_wider { [ranks.len(), 1] } else { [1, columns.len()] };
    for column in 0..columns.len() {
        for (rank, sum) in sums.token(column, 0).enumerate() {
            gradient[column * column_step + rank * rank_step] = sum * op.scale;
        }
    }
}
