use whosenorm_model::graph::Rope;

use crate::cpu::lanes::{Lanes, Panels};
use crate::cpu::pass::Pass;

/// Each computed row's cosines and sines.
pub fn rotations(pass: &Pass, op: &Rope) -> Panels {
    let depths = pass.batch.pick(&pass.batch.forest.depths);
    let mut rotations = Panels::zeros(depths.len(), op.head_size);
    for (row, angles) in
        pass.graph.rotations(op.table, &depths).chunks(op.head_size / 2).enumerate()
    {
        rotations.set_token(row, angles.as_flattened().iter().copied());
    }
    rotations
}

pub fn run(pass: &mut Pass, op: &Rope, rotations: &Panels) {
    let sense = Lanes::splat(if op.is_inverse { -1.0 } else { 1.0 });
    pass.write(op.value, |_, value| {
        value.update(
            #[inline(always)]
            |at, panel| {
                for head in panel.chunks_mut(op.head_size).take(op.heads) {
                    rotate(head, rotations.panel(at), sense);
                }
            },
        );
    });
}

#[inline(always)]
fn rotate(head: &mut [Lanes], rotations: &[Lanes], sense: Lanes) {
    let (firsts, seconds) = head.split_at_mut(rotations.len() / 2);
    for ((a, b), &[cos, sin]) in firsts.iter_mut().zip(seconds).zip(rotations.as_chunks().0) {
        let sin = sin * sense;
        (*a, *b) = (*a * cos - *b * sin, *b * cos + *a * sin);
    }
}
