//! Rounds activations to whole levels, in blocks that share a scale.

use bytemuck::Zeroable;
use whosenorm_api::origin::Numerics;

use super::blocks::{BLOCK, Encoding, InputBlock, RoundedPanel, WEIGHT_OFFSET, Words};
use super::lanes::{LANES, Lanes};
use super::vectorize::vectorized;

/// The largest level that two signed bytes can state.
const MOST_EXACT: f32 = 127.0 * 256.0 + 127.0;
const MOST_FAST: f32 = 127.0;

#[derive(Clone, Copy)]
pub struct Rounding {
    most: f32,
    encoding: Encoding,
    has_two_passes: bool,
    /// A value is an outlier if it exceeds its token's mean magnitude by this factor.
    outlier: f32,
}

impl Rounding {
    pub fn new(numerics: Numerics, encoding: Encoding, is_gated: bool) -> Self {
        // Most of a gate's values are near 0, so ordinary ones lie far above the mean.
        let (most, gated_outlier) = match numerics {
            Numerics::Exact => (MOST_EXACT, 100.0),
            Numerics::Fast => (MOST_FAST, 50.0),
        };
        Self {
            most,
            encoding,
            has_two_passes: numerics.is_exact() || encoding == Encoding::Pairs,
            outlier: if is_gated { gated_outlier } else { 16.0 },
        }
    }

    /// An outlier makes the rest of its block lose precision, so that block is followed by one with
    /// the rounding error. Other tokens have exact zeros there, so their results do not depend on
    /// their neighbours.
    pub fn panel(self, panel: &[Lanes], tokens: usize) -> RoundedPanel {
        let total = vectorized(
            #[inline(always)]
            || panel.iter().fold(Lanes::ZERO, |total, value| total + value.map(f32::abs)),
        );
        let coarsest = total * Lanes::splat(self.outlier / panel.len() as f32 / self.most);
        let mut blocks = Vec::with_capacity(panel.len() / BLOCK * 3 / 2);
        for (position, values) in panel.as_chunks::<BLOCK>().0.iter().enumerate() {
            let scales = self.push(values, position, (1 << tokens) - 1, &mut blocks);
            let is_coarse =
                |&lane: &usize| scales.0[lane] > coarsest.0[lane] && coarsest.0[lane] > 0.0;
            let coarse_tokens =
                (0..tokens).filter(is_coarse).fold(0, |bits, lane| bits | 1 << lane);
            if coarse_tokens != 0 {
                let lost = rounding_errors(values, scales, coarse_tokens);
                self.push(&lost, position, coarse_tokens, &mut blocks);
            }
        }
        RoundedPanel { blocks, tokens, has_two_passes: self.has_two_passes }
    }

    /// Adds a block, and gives its scales.
    fn push(
        self,
        values: &[Lanes; BLOCK],
        position: usize,
        tokens: u32,
        blocks: &mut Vec<InputBlock>,
    ) -> Lanes {
        let at = blocks.len();
        let (scales, offsets, passes) = Zeroable::zeroed();
        blocks.push(InputBlock { scales, offsets, passes, position, tokens });
        let block = &mut blocks[at];
        vectorized(
            #[inline(always)]
            || match self.encoding {
                Encoding::Pairs => round(values, self.most, Encoding::Pairs, block),
                Encoding::Bytes => round(values, self.most, Encoding::Bytes, block),
            },
        );
        block.scales
    }
}

#[inline(always)]
fn round(values: &[Lanes; BLOCK], most: f32, encoding: Encoding, block: &mut InputBlock) {
    // Compared as integers, a NaN is the largest, so it reaches the scale and is not lost.
    let mut largest = [1e-30f32.to_bits() as i32; LANES];
    for value in values {
        for (largest, value) in largest.iter_mut().zip(value.0) {
            *largest = (*largest).max(value.abs().to_bits() as i32);
        }
    }
    block.scales = Lanes(bytemuck::cast(largest)) * Lanes::splat(most.recip());
    let (inverse, mut sums) = (block.scales.map(f32::recip), [0u32; LANES]);
    for (quad, &[a, b, c, d]) in values.as_chunks().0.iter().enumerate() {
        // The low 22 bits of each are its level, in two's complement.
        let shifted = |value: Lanes| {
            bytemuck::cast::<_, Words>(
                value.zip(inverse, |value, inverse| value * inverse + Lanes::ROUNDER.0[0]),
            )
            .0
        };
        let (a, b, c, d) = (shifted(a), shifted(b), shifted(c), shifted(d));
        let mut words = [Words::zeroed(); 2];
        for lane in 0..LANES {
            let [a, b, c, d] = [a[lane], b[lane], c[lane], d[lane]];
            sums[lane] = sums[lane].wrapping_add(a).wrapping_add(b).wrapping_add(c).wrapping_add(d);
            [words[0].0[lane], words[1].0[lane]] = encoding.words([a, b, c, d]);
        }
        [block.passes[0][quad], block.passes[1][quad]] = words;
    }
    // The rounder's own bits overflow and vanish in this product.
    for (offset, sum) in block.offsets.0.iter_mut().zip(sums) {
        *offset = sum.wrapping_mul(WEIGHT_OFFSET.wrapping_neg());
    }
}

/// What rounding to these scales takes from these tokens' values, and zeros for other tokens.
fn rounding_errors(values: &[Lanes; BLOCK], scales: Lanes, tokens: u32) -> [Lanes; BLOCK] {
    let (kept, mut lost) =
        (Lanes(std::array::from_fn(|lane| (tokens >> lane & 1) as f32)), *values);
    vectorized(
        #[inline(always)]
        || {
            let inverse = scales.map(f32::recip);
            for value in &mut lost {
                let level = *value * inverse + Lanes::ROUNDER - Lanes::ROUNDER;
                *value = (*value - level * scales) * kept;
            }
        },
    );
    lost
}

impl Encoding {
    /// Only the low 16 bits of each level count.
    #[inline(always)]
    fn words(self, [a, b, c, d]: [u32; 4]) -> [u32; 2] {
        let bytes =
            |a: u32, b: u32, c: u32, d: u32| a & 255 | (b & 255) << 8 | (c & 255) << 16 | d << 24;
        // The low byte counts as signed, so the high one is rounded to the nearest.
        let high = |level: u32| level.wrapping_add(128) >> 8;
        match self {
            Self::Pairs => [a & 0xffff | c << 16, b & 0xffff | d << 16],
            Self::Bytes => [bytes(high(a), high(b), high(c), high(d)), bytes(a, b, c, d)],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::lanes::Panels;

    #[test]
    fn an_outlier_costs_its_block_no_digits_and_other_tokens_nothing() {
        let ordinary: Vec<f32> = (0..1024).map(|at| (at as f32).sin()).collect();
        let mut floats = Panels::zeros(2, ordinary.len());
        floats.set_token(0, [20_000.0].into_iter().chain(ordinary[1..].iter().copied()));
        floats.set_token(1, ordinary.iter().copied());
        let rounding = Rounding::new(Numerics::Exact, Encoding::Pairs, false);
        let all = rounding.panel(floats.panel(0), 2).blocks;
        let blocks: Vec<_> = all.iter().filter(|block| block.position == 0).collect();
        let second = |block: &InputBlock, token: usize| {
            f32::from(block.passes[1][0].0[token] as i16) * block.scales.0[token]
        };
        assert_eq!((all.len(), blocks.len()), (33, 2));
        assert!((second(blocks[0], 0) - ordinary[1]).abs() > 0.1);
        assert!((second(blocks[0], 0) + second(blocks[1], 0) - ordinary[1]).abs() < 1e-5);
        assert_eq!((second(blocks[1], 1), blocks[1].tokens), (0.0, 1));
    }
}
