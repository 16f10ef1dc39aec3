//! Records matrix products.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::commands::{Activations, Commands};
use super::kernel::Kernel;
use super::matrix::{Matrix, Piece, TILE};

/// Up to this many tokens, reading the weights once for each beats a tile that is mostly empty.
const FEW_TOKENS: usize = 4;

/// What the matmul kernel does with its product.
#[derive(Clone, Copy)]
pub enum Combine {
    /// `Replace` and `Add` multiply the product by a scale.
    Replace(f32),
    Add(f32),
    /// The output holds the gate projection, and the product is the up projection. The pair is the
    /// activation's coefficients.
    Gate([f32; 2]),
    /// The first half of the rows is the gate projection, and the second half the up projection.
    Pair([f32; 2]),
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    activation: [f32; 2],
    scale: f32,
    combine: u32,
    first_token: u32,
    end_token: u32,
    first_four: u32,
    half_fours: u32,
    quads: u32,
    row_words: u32,
    output_quads: u32,
    output_offset: u32,
}

impl Commands<'_> {
    pub fn multiply(
        &mut self,
        matrix: &Matrix,
        input: Activations,
        out: Activations,
        combine: Combine,
    ) {
        for piece in &matrix.pieces {
            self.multiply_rows(piece, piece.rows.clone(), input, (out, piece.rows.start), combine);
        }
    }

    /// Multiplies by some of one piece's rows. The products go to each token's values from `offset`.
    pub fn multiply_rows(
        &mut self,
        piece: &Piece,
        rows: Range<usize>,
        input: Activations,
        (out, offset): (Activations, usize),
        combine: Combine,
    ) {
        // These codes must match those in `product.wgsl`.
        let (combine, scale, activation) = match combine {
            Combine::Replace(scale) => (0, scale, [0.0; 2]),
            Combine::Add(scale) => (1, scale, [0.0; 2]),
            Combine::Gate(activation) => (2, 1.0, activation),
            Combine::Pair(activation) => (3, 1.0, activation),
        };
        let (kernel, (group_rows, group_tokens)) = match input.tokens {
            ..=FEW_TOKENS => (Kernel::FewTokens(piece.format), (64, 1)),
            _ => (Kernel::Matmul(piece.format, self.variant), self.variant.tile()),
        };
        for (tokens, flops) in
            self.portions(input.tokens, 2 * rows.len() as u64 * input.width as u64)
        {
            let params = Params {
                activation,
                scale,
                combine,
                first_token: tokens.start as u32,
                end_token: tokens.end as u32,
                first_four: (rows.start - piece.rows.start) as u32 / 4,
                half_fours: rows.len().div_ceil(TILE) as u32,
                quads: input.quads(),
                row_words: piece.row_words as u32,
                output_quads: out.quads(),
                output_offset: offset as u32 / 4,
            };
            self.dispatch(
                kernel,
                params,
                &[&piece.words, input.values, out.values],
                [rows.len().div_ceil(group_rows), tokens.len().div_ceil(group_tokens)],
                flops,
            );
        }
    }
}
