//! Rows of floats times one panel of tokens.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::cpu::lanes::Lanes;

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

/// `out[c]` becomes the sum over `r` of `rows[r][c] * input[r]`. A tile's inputs stay in registers.
#[inline(always)]
pub fn mix_rows<S: Floats, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    rows: &[&[f32]],
    input: &[Lanes],
    out: &mut [Lanes],
) {
    out.fill(Lanes::ZERO);
    let out = cast_slice_mut::<_, S::Vector>(out).as_chunks_mut::<VECTORS>().0;
    for (rows, input) in rows.chunks(ROWS).zip(input.chunks(ROWS)) {
        // A short last tile repeats a row, times 0.
        let rows: [&[f32]; ROWS] =
            std::array::from_fn(|row| &rows[row.min(rows.len() - 1)][..out.len()]);
        let input: [Lanes; ROWS] =
            std::array::from_fn(|row| *input.get(row).unwrap_or(&Lanes::ZERO));
        for column in 0..out.len() {
            let mut sums = out[column];
            for row in 0..ROWS {
                add_product(simd, rows[row][column], &input[row], &mut sums);
            }
            out[column] = sums;
        }
    }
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
