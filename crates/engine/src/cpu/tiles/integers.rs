//! A group of quantized rows times one panel of rounded tokens.
//!
//! Here alone, each lane holds another row of weights, and not another token. So one token costs no
//! more than its share, and weights are read as they lie in memory.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

use super::floats::Floats;
use crate::cpu::blocks::{
    Encoding, GROUP_ROWS, Group, InputBlock, QUADS, RoundedPanel, WeightBlock,
};
use crate::cpu::lanes::{LANES, Lanes, transpose};

const PREFETCHED_BLOCKS: usize = 6;

/// Instructions that take a vector's lanes as 32-bit integers. A block is multiplied in one pass over
/// its weights, or in two: [`Encoding`] says how.
pub trait Integers: Floats {
    const ENCODING: Encoding;
    /// Whether `operand` removes the weights' offset.
    const HAS_SIGNED_WEIGHTS: bool = false;

    /// What `dot_add` takes in this pass, from four weights in each lane.
    #[inline(always)]
    fn operand(self, quads: Self::Vector, _pass: usize) -> Self::Vector {
        quads
    }

    /// A hint that may be given any address.
    #[inline(always)]
    fn prefetch(self, _block: *const WeightBlock) {}

    fn dot_add(
        self,
        weights: Self::Vector,
        input: Self::Vector,
        sums: Self::Vector,
    ) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn times_256(self, sums: Self::Vector) -> Self::Vector;
    fn to_floats(self, sums: Self::Vector) -> Self::Vector;
}

/// A tile is `VECTORS` vectors of rows by `TOKENS` tokens.
#[inline(always)]
pub fn multiply<S: Integers, const VECTORS: usize, const TOKENS: usize>(
    simd: S,
    weights: &[WeightBlock],
    input: &RoundedPanel,
    out: &mut [Lanes; GROUP_ROWS],
) {
    let mut by_token = [Group::zeroed(); LANES];
    for part in 0..size_of::<Group>() / size_of::<[S::Vector; VECTORS]>() {
        let tiled = input.tokens / TOKENS * TOKENS;
        for first in (0..tiled).step_by(TOKENS) {
            tile::<S, VECTORS, TOKENS>(simd, (weights, part), (input, first), &mut by_token);
        }
        for token in tiled..input.tokens {
            tile::<S, VECTORS, 1>(simd, (weights, part), (input, token), &mut by_token);
        }
    }
    transpose(cast_slice_mut(&mut by_token), cast_slice_mut(out));
}

/// A block's products add up exactly in 32-bit integers. The blocks are then summed in f32.
#[inline(always)]
fn tile<S: Integers, const VECTORS: usize, const TOKENS: usize>(
    simd: S,
    (weights, part): (&[WeightBlock], usize),
    (input, first): (&RoundedPanel, usize),
    out: &mut [Group; LANES],
) {
    let (out, tokens) = (&mut out[first..first + TOKENS], ((1 << TOKENS) - 1) << first);
    let mut totals = [[S::Vector::zeroed(); VECTORS]; TOKENS];
    for block in &input.blocks {
        if block.tokens & tokens == 0 {
            continue;
        }
        let weights = &weights[block.position];
        // With few tokens, the time goes on waiting for the weights.
        if first == 0 && input.tokens < LANES {
            simd.prefetch(std::ptr::from_ref(weights).wrapping_add(PREFETCHED_BLOCKS));
        }
        let mut sums = [[S::Vector::zeroed(); VECTORS]; TOKENS];
        if input.has_two_passes {
            add_pass(simd, (weights, part), (block, first), 0, &mut sums);
        }
        for (token, sums) in sums.iter_mut().enumerate() {
            let offset = if S::HAS_SIGNED_WEIGHTS { 0 } else { block.offsets.0[first + token] };
            for sum in sums {
                let carried =
                    if S::ENCODING == Encoding::Bytes { simd.times_256(*sum) } else { *sum };
                *sum = simd.add(carried, simd.splat(f32::from_bits(offset)));
            }
        }
        add_pass(simd, (weights, part), (block, first), 1, &mut sums);
        let row_scales = vectors::<S, VECTORS>(&weights.scales, part);
        for (token, sums) in sums.into_iter().enumerate() {
            let scale = simd.splat(block.scales.0[first + token]);
            let totals = &mut totals[token];
            for at in 0..VECTORS {
                let scale = simd.multiply(scale, row_scales[at]);
                totals[at] = simd.multiply_add(simd.to_floats(sums[at]), scale, totals[at]);
            }
        }
    }
    for (out, totals) in out.iter_mut().zip(totals) {
        cast_slice_mut(&mut out.0).as_chunks_mut().0[part] = totals;
    }
}

#[inline(always)]
fn add_pass<S: Integers, const VECTORS: usize, const TOKENS: usize>(
    simd: S,
    (weights, part): (&WeightBlock, usize),
    (block, first): (&InputBlock, usize),
    pass: usize,
    sums: &mut [[S::Vector; VECTORS]; TOKENS],
) {
    for quad in 0..QUADS {
        let mut rows = vectors::<S, VECTORS>(&weights.quads[quad], part);
        for rows in &mut rows {
            *rows = simd.operand(*rows, pass);
        }
        for (token, sums) in sums.iter_mut().enumerate() {
            let input = simd.splat(f32::from_bits(block.passes[pass][quad].0[first + token]));
            for at in 0..VECTORS {
                sums[at] = simd.dot_add(rows[at], input, sums[at]);
            }
        }
    }
}

#[inline(always)]
fn vectors<S: Integers, const VECTORS: usize>(group: &Group, part: usize) -> [S::Vector; VECTORS] {
    cast_slice(&group.0).as_chunks().0[part]
}
