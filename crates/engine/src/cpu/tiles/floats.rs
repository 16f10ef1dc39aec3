//! Rows of floats times one panel of tokens.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::cpu::lanes::Lanes;

/// Rows that stay in the first-level cache while all of their columns are mixed.
const MIXED_ROWS: usize = 32;

/// The few vector instructions that the products need.
pub trait Floats: Copy {
    type Vector: Pod;
    fn splat(self, value: f32) -> Self::Vector;
    fn multiply(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn multiply_add(self, a: Self::Vector, b: Self::Vector, sum: Self::Vector) -> Self::Vector;
}

/// `out[r]` becomes the sum over `c` of `rows[r][c] * input[c]`.
#[inline(always)]
pub fn dot_rows<S: Floats, const OUTPUTS: usize, const VECTORS: usize>(
    simd: S,
    rows: &[&[f32]],
    input: &[Lanes],
    out: &mut [Lanes],
) {
    for (out, rows) in out.chunks_mut(OUTPUTS).zip(rows.chunks(OUTPUTS)) {
        // A short last tile repeats a row.
        let rows: [&[f32]; OUTPUTS] =
            std::array::from_fn(|row| &rows[row.min(rows.len() - 1)][..input.len()]);
        let mut sums = [[simd.splat(0.0); VECTORS]; OUTPUTS];
        for column in 0..input.len() {
            for (sums, row) in sums.iter_mut().zip(rows) {
                add_product(simd, row[column], &input[column], sums);
            }
        }
        store(sums, out);
    }
}

/// `out[c]` becomes the sum over `r` of `rows[r][c] * input[r]`.
#[inline(always)]
pub fn mix_rows<S: Floats, const OUTPUTS: usize, const VECTORS: usize>(
    simd: S,
    rows: &[&[f32]],
    input: &[Lanes],
    out: &mut [Lanes],
) {
    out.fill(Lanes::ZERO);
    let (tiles, rest) = out.as_chunks_mut::<OUTPUTS>();
    for (rows, input) in rows.chunks(MIXED_ROWS).zip(input.chunks(MIXED_ROWS)) {
        for (tile, out) in tiles.iter_mut().enumerate() {
            mix_columns::<S, OUTPUTS, VECTORS>(simd, rows, tile * OUTPUTS, input, out);
        }
        for (column, out) in (tiles.len() * OUTPUTS..).zip(&mut *rest) {
            mix_columns::<S, 1, VECTORS>(simd, rows, column, input, std::array::from_mut(out));
        }
    }
}

#[inline(always)]
fn mix_columns<S: Floats, const OUTPUTS: usize, const VECTORS: usize>(
    simd: S,
    rows: &[&[f32]],
    first: usize,
    input: &[Lanes],
    out: &mut [Lanes; OUTPUTS],
) {
    let mut sums = cast_slice(out).as_chunks::<VECTORS>().0.as_chunks::<OUTPUTS>().0[0];
    for (row, values) in rows.iter().zip(input) {
        let row = &row[first..first + OUTPUTS];
        for column in 0..OUTPUTS {
            add_product(simd, row[column], values, &mut sums[column]);
        }
    }
    store(sums, out);
}

#[inline(always)]
fn add_product<S: Floats, const VECTORS: usize>(
    simd: S,
    weight: f32,
    values: &Lanes,
    sums: &mut [S::Vector; VECTORS],
) {
    let (weight, values) = (simd.splat(weight), cast_slice(&values.0));
    for vector in 0..VECTORS {
        sums[vector] = simd.multiply_add(weight, values[vector], sums[vector]);
    }
}

#[inline(always)]
fn store<V: Pod, const OUTPUTS: usize, const VECTORS: usize>(
    sums: [[V; VECTORS]; OUTPUTS],
    out: &mut [Lanes],
) {
    let out = cast_slice_mut::<_, V>(out).as_chunks_mut().0;
    for (at, sums) in sums.into_iter().enumerate() {
        if let Some(out) = out.get_mut(at) {
            *out = sums;
        }
    }
}
