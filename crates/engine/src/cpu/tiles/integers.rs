//! A group of quantized rows times one panel of rounded tokens.
//!
//! Here alone, each lane holds another row of weights, and not another token. So one token costs no
//! more than its share, and weights are read as they lie in memory.

use std::hint::black_box;

use bytemuck::{Zeroable, cast_ref, cast_slice, cast_slice_mut};

use super::floats::Floats;
use crate::cpu::blocks::{
    Encoding, GROUP_ROWS, Group, InputBlock, QUADS, RoundedPanel, WeightBlock, Words,
};
use crate::cpu::lanes::{LANES, Lanes, transpose};

const PREFETCHED_BLOCKS: usize = 3;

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

    /// One of these tokens' words, in every lane.
    #[inline(always)]
    fn splat_word<const TOKENS: usize>(self, words: &[u32; TOKENS], token: usize) -> Self::Vector {
        self.splat(f32::from_bits(words[token]))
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
        let tiles = input.tokens / TOKENS;
        for at in 0..tiles {
            tile::<S, VECTORS, TOKENS>(simd, (weights, part), (input, at), &mut by_token);
        }
        for token in tiles * TOKENS..input.tokens {
            tile::<S, VECTORS, 1>(simd, (weights, part), (input, token), &mut by_token);
        }
    }
    transpose(cast_slice_mut(&mut by_token), cast_slice_mut(out));
}

/// A block's products add up exactly in 32-bit integers. The blocks are then summed in f32, in `out`.
#[inline(always)]
fn tile<S: Integers, const VECTORS: usize, const TOKENS: usize>(
    simd: S,
    (weights, part): (&[WeightBlock], usize),
    (input, tile): (&RoundedPanel, usize),
    out: &mut [Group; LANES],
) {
    let out: &mut [Group; TOKENS] = &mut out.as_chunks_mut().0[tile];
    let tokens = ((1 << TOKENS) - 1) << (tile * TOKENS);
    // LLVM would move a pass's loads before its products, and a browser would run out of registers.
    // It moves nothing past a possible end of the pass.
    let quads = if cfg!(target_arch = "wasm32") { black_box(QUADS) } else { QUADS };
    for block in &input.blocks {
        if block.tokens & tokens == 0 {
            continue;
        }
        let weights = &weights[block.position];
        // With few tokens, the time goes on waiting for the weights.
        if tile == 0 && input.tokens < LANES {
            simd.prefetch(std::ptr::from_ref(weights).wrapping_add(PREFETCHED_BLOCKS));
        }
        let mut sums = [[S::Vector::zeroed(); VECTORS]; TOKENS];
        if input.has_two_passes {
            add_pass(simd, (weights, part), (block, tile), (0, quads), &mut sums);
            for (token, sums) in sums.iter_mut().enumerate() {
                for sum in sums {
                    let carried =
                        if S::ENCODING == Encoding::Bytes { simd.times_256(*sum) } else { *sum };
                    *sum = simd.add(carried, offset::<S, TOKENS>(simd, (block, tile), token));
                }
            }
        } else {
            for (token, sums) in sums.iter_mut().enumerate() {
                *sums = [offset::<S, TOKENS>(simd, (block, tile), token); VECTORS];
            }
        }
        add_pass(simd, (weights, part), (block, tile), (1, quads), &mut sums);
        let row_scales = vectors::<S, VECTORS>(&weights.scales, part);
        for (token, sums) in sums.into_iter().enumerate() {
            let scale = word::<S, TOKENS>(simd, cast_ref(&block.scales), tile, token);
            let totals: &mut [S::Vector; VECTORS] =
                &mut cast_slice_mut(&mut out[token].0).as_chunks_mut().0[part];
            for at in 0..VECTORS {
                let scale = simd.multiply(scale, row_scales[at]);
                totals[at] = simd.multiply_add(simd.to_floats(sums[at]), scale, totals[at]);
            }
        }
    }
}

#[inline(always)]
fn add_pass<S: Integers, const VECTORS: usize, const TOKENS: usize>(
    simd: S,
    (weights, part): (&WeightBlock, usize),
    (block, tile): (&InputBlock, usize),
    (pass, quads): (usize, usize),
    sums: &mut [[S::Vector; VECTORS]; TOKENS],
) {
    // As a loop, it would spend a third of its instructions in a browser on counters and addresses.
    macro_rules! unrolled {
        ($($quad:literal)+) => {$(
            if $quad > 0 && quads == $quad {
                return;
            }
            let mut rows = vectors::<S, VECTORS>(&weights.quads[$quad], part);
            for rows in &mut rows {
                *rows = simd.operand(*rows, pass);
            }
            for (token, sums) in sums.iter_mut().enumerate() {
                let input = word::<S, TOKENS>(simd, &block.passes[pass][$quad], tile, token);
                for at in 0..VECTORS {
                    sums[at] = simd.dot_add(rows[at], input, sums[at]);
                }
            }
        )+};
    }
    unrolled!(0 1 2 3 4 5 6 7);
}

#[inline(always)]
fn offset<S: Integers, const TOKENS: usize>(
    simd: S,
    (block, tile): (&InputBlock, usize),
    token: usize,
) -> S::Vector {
    match S::HAS_SIGNED_WEIGHTS {
        true => S::Vector::zeroed(),
        false => word::<S, TOKENS>(simd, &block.offsets, tile, token),
    }
}

#[inline(always)]
fn word<S: Integers, const TOKENS: usize>(
    simd: S,
    words: &Words,
    tile: usize,
    token: usize,
) -> S::Vector {
    simd.splat_word::<TOKENS>(&words.0.as_chunks().0[tile], token)
}

#[inline(always)]
fn vectors<S: Integers, const VECTORS: usize>(group: &Group, part: usize) -> [S::Vector; VECTORS] {
    cast_slice(&group.0).as_chunks().0[part]
}
