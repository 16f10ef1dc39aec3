use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::Embed;

use super::by_quad;
use crate::gpu::kernel::Kernel;
use crate::gpu::pass::Pass;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    quads: u32,
    row_words: u32,
    first_word: u32,
    end_word: u32,
    scale: f32,
}

pub fn record(pass: &mut Pass, op: &Embed) {
    let output = pass.activations(op.output);
    // The kernel leaves these rows alone, since their tokens are in no piece of the table.
    for (row, token) in pass.batch.tokens().into_iter().enumerate() {
        if let Some(soft) = pass.batch.forest.soft_embedding(token) {
            pass.commands.context.write_from(output.values, row * output.width, soft);
        }
    }
    for piece in &pass.weights.matrices[&op.table].pieces {
        let params = Params {
            quads: output.quads(),
            row_words: piece.row_words as u32,
            first_word: piece.rows.start as u32,
            end_word: piece.rows.end as u32,
            scale: op.scale,
        };
        let buffers = [&piece.words, &pass.tables.tokens, output.values];
        pass.commands.dispatch(
            Kernel::Embed(piece.format),
            params,
            &buffers,
            by_quad(output.width, output.tokens),
            0,
        );
    }
}
