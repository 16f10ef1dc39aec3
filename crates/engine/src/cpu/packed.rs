//! Quantized weights, rearranged once so that one vector holds the same four weights of many rows.

use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use whosenorm_api::Result;
use whosenorm_model::{Format, Tensor};

use super::blocks::{BLOCK, GROUP_ROWS, Group, QUADS, WEIGHT_OFFSET, WeightBlock};
use super::vectorize::vectorized;

/// A one in each byte of a word.
const BYTES: u32 = 0x0101_0101;

/// Group after group, and in each block after block. A block of 8-bit weights is a [`WeightBlock`].
/// Narrower ones have the scales, four words with two quads' low nibbles each, and any fifth bits.
pub struct Packed {
    bits: usize,
    /// In each row.
    blocks: usize,
    words: Vec<Group>,
}

impl Packed {
    /// The tensor's format must have whole levels.
    pub fn load(tensor: &Tensor) -> Result<Self> {
        let (bits, blocks) = (tensor.format.block_bytes() / 4, tensor.columns / BLOCK);
        let length = tensor.rows.div_ceil(GROUP_ROWS) * blocks * (1 + bits);
        let (mut words, mut row) = (tensor.room_for(length)?, 0);
        words.resize(length, Group::zeroed());
        tensor.read_rows(0..tensor.rows, |piece| {
            for bytes in piece.chunks(tensor.row_bytes()) {
                let group = &mut words[row / GROUP_ROWS * blocks * (1 + bits)..];
                pack_row(tensor.format, bytes, group.chunks_exact_mut(1 + bits), row % GROUP_ROWS);
                row += 1;
            }
        })?;
        Ok(Self { bits, blocks, words })
    }

    /// The blocks of the group that has this row. Narrow weights are widened into `scratch`.
    pub fn group<'a>(&'a self, row: usize, scratch: &'a mut Vec<WeightBlock>) -> &'a [WeightBlock] {
        let length = self.blocks * (1 + self.bits);
        let words = &self.words[row / GROUP_ROWS * length..][..length];
        if self.bits == 8 {
            return cast_slice(words);
        }
        scratch.resize(self.blocks, WeightBlock::zeroed());
        vectorized(
            #[inline(always)]
            || {
                for (block, words) in scratch.iter_mut().zip(words.chunks(1 + self.bits)) {
                    widen(words, block);
                }
            },
        );
        scratch
    }

    pub fn decode_row(&self, row: usize, out: &mut [f32]) {
        let (lane, mut scratch) = (row % GROUP_ROWS, Vec::new());
        for (block, out) in self.group(row, &mut scratch).iter().zip(out.chunks_mut(BLOCK)) {
            let scale = f32::from_bits(block.scales.0[lane]);
            let levels = block.quads.iter().flat_map(|quad| quad.0[lane].to_le_bytes());
            for (value, level) in out.iter_mut().zip(levels) {
                *value = (f32::from(level) - WEIGHT_OFFSET as f32) * scale;
            }
        }
    }
}

fn pack_row<'a>(
    format: Format,
    bytes: &[u8],
    blocks: impl Iterator<Item = &'a mut [Group]>,
    lane: usize,
) {
    format.levels(
        bytes,
        blocks,
        #[inline(always)]
        |words, levels, scale| {
            let (scales, words) = words.split_at_mut(1);
            scales[0].0[lane] = scale.to_bits();
            // Each width's levels are made unsigned.
            let (mut quads, offset) = ([0u32; QUADS], 1 << (words.len() - 1));
            for (byte, level) in cast_slice_mut::<_, u8>(&mut quads).iter_mut().zip(levels) {
                *byte = (level as u8).wrapping_add(offset);
            }
            if let Ok(words) = <&mut [Group; QUADS]>::try_from(&mut *words) {
                return (0..QUADS).for_each(|quad| words[quad].0[lane] = quads[quad]);
            }
            for (quad, levels) in quads.into_iter().enumerate() {
                words[quad / 2].0[lane] |= (levels & (15 * BYTES)) << (quad % 2 * 4);
                if let Some(fifth_bits) = words.get_mut(4) {
                    fifth_bits.0[lane] |= (levels >> 4 & BYTES) << quad;
                }
            }
        },
    );
}

#[inline(always)]
fn widen(words: &[Group], block: &mut WeightBlock) {
    let fifth_bits = words.get(5).copied().unwrap_or_else(Group::zeroed);
    let rest_of_offset = (WEIGHT_OFFSET - (1 << (words.len() - 2))) * BYTES;
    block.scales = words[0];
    for (quad, levels) in block.quads.iter_mut().enumerate() {
        let nibbles = &words[1 + quad / 2];
        for lane in 0..GROUP_ROWS {
            let low = nibbles.0[lane] >> (quad % 2 * 4) & (15 * BYTES);
            levels.0[lane] = (low | (fifth_bits.0[lane] >> quad & BYTES) << 4) + rest_of_offset;
        }
    }
}
