//! The ways in which weights are stored, as GGUF defines them.

use candle_core::quantized::GgmlDType;
use half::f16;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Format {
    F32,
    F16,
    Bf16,
    Q8_0,
    Q4_0,
    Q4_1,
    Q5_0,
    Q5_1,
    Q4K,
    Q5K,
    Q6K,
}

impl Format {
    pub const ALL: [Self; 11] = [
        Self::F32,
        Self::F16,
        Self::Bf16,
        Self::Q8_0,
        Self::Q4_0,
        Self::Q4_1,
        Self::Q5_0,
        Self::Q5_1,
        Self::Q4K,
        Self::Q5K,
        Self::Q6K,
    ];

    fn facts(self) -> (&'static str, GgmlDType) {
        match self {
            Self::F32 => ("f32", GgmlDType::F32),
            Self::F16 => ("f16", GgmlDType::F16),
            Self::Bf16 => ("bf16", GgmlDType::BF16),
            Self::Q8_0 => ("q8_0", GgmlDType::Q8_0),
            Self::Q4_0 => ("q4_0", GgmlDType::Q4_0),
            Self::Q4_1 => ("q4_1", GgmlDType::Q4_1),
            Self::Q5_0 => ("q5_0", GgmlDType::Q5_0),
            Self::Q5_1 => ("q5_1", GgmlDType::Q5_1),
            Self::Q4K => ("q4_k", GgmlDType::Q4K),
            Self::Q5K => ("q5_k", GgmlDType::Q5K),
            Self::Q6K => ("q6_k", GgmlDType::Q6K),
        }
    }

    pub fn name(self) -> &'static str {
        self.facts().0
    }

    pub(crate) fn ggml(self) -> GgmlDType {
        self.facts().1
    }

    pub fn is_float(self) -> bool {
        self.block_values() == 1
    }

    pub fn block_values(self) -> usize {
        self.ggml().block_size()
    }

    pub fn block_bytes(self) -> usize {
        self.ggml().type_size()
    }

    pub fn row_bytes(self, values: usize) -> usize {
        values / self.block_values() * self.block_bytes()
    }

    /// Expands whole blocks. It is inlined so that it takes on its caller's SIMD features.
    #[inline(always)]
    pub fn decode(self, bytes: &[u8], out: &mut [f32]) {
        match self {
            Self::F32 => blocks(bytes, out, |bytes, [value]| *value = f32::from_le_bytes(*bytes)),
            Self::F16 => blocks(bytes, out, |bytes: &[u8; 2], [value]| *value = half_at(bytes, 0)),
            Self::Bf16 => blocks(bytes, out, |bytes, [value]| {
                *value = f32::from_bits(u32::from(u16::from_le_bytes(*bytes)) << 16);
            }),
            Self::Q8_0 | Self::Q4_0 | Self::Q5_0 => {
                self.levels(bytes, out.as_chunks_mut::<32>().0.iter_mut(), scale_levels);
            }
            Self::Q4_1 => blocks(bytes, out, q4_1),
            Self::Q5_1 => blocks(bytes, out, q5_1),
            Self::Q4K => blocks(bytes, out, |block: &[u8; 144], out| {
                k_block(block, &[0; 32], &block[16..], out)
            }),
            Self::Q5K => blocks(bytes, out, |block: &[u8; 176], out| {
                k_block(block, &block[16..48], &block[48..], out)
            }),
            Self::Q6K => blocks(bytes, out, q6_k),
        }
    }
}

/// Formats whose weights are whole numbers, times one scale for each 32.
impl Format {
    pub fn has_whole_levels(self) -> bool {
        matches!(self, Self::Q8_0 | Self::Q4_0 | Self::Q5_0)
    }

    /// Hands each block's levels and scale to `take`, with its place in `out`.
    #[inline(always)]
    pub fn levels<T>(
        self,
        bytes: &[u8],
        out: impl Iterator<Item = T>,
        take: impl Fn(T, [i8; 32], f32),
    ) {
        macro_rules! each_block {
            ($levels:ident) => {
                for (block, out) in bytes.as_chunks().0.iter().zip(out) {
                    take(out, $levels(block), half_at(block, 0));
                }
            };
        }
        match self {
            Self::Q8_0 => each_block!(q8_0),
            Self::Q4_0 => each_block!(q4_0),
            Self::Q5_0 => each_block!(q5_0),
            _ => unreachable!("callers ask `has_whole_levels` first"),
        }
    }
}

#[inline(always)]
fn blocks<const BYTES: usize, const VALUES: usize>(
    bytes: &[u8],
    out: &mut [f32],
    decode: impl Fn(&[u8; BYTES], &mut [f32; VALUES]),
) {
    for (block, values) in bytes.as_chunks().0.iter().zip(out.as_chunks_mut().0) {
        decode(block, values);
    }
}

#[inline(always)]
fn half_at(bytes: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([bytes[at], bytes[at + 1]]).to_f32_const()
}

#[inline(always)]
fn scale_levels(out: &mut [f32; 32], levels: [i8; 32], scale: f32) {
    for (value, level) in out.iter_mut().zip(levels) {
        *value = f32::from(level) * scale;
    }
}

#[inline(always)]
fn q8_0(block: &[u8; 34]) -> [i8; 32] {
    let mut levels = [0; 32];
    for (level, &byte) in levels.iter_mut().zip(&block[2..]) {
        *level = byte as i8;
    }
    levels
}

#[inline(always)]
fn q4_0(block: &[u8; 18]) -> [i8; 32] {
    let mut levels = [0; 32];
    for (at, &byte) in block[2..].iter().enumerate() {
        (levels[at], levels[at + 16]) = ((byte & 15) as i8 - 8, (byte >> 4) as i8 - 8);
    }
    levels
}

#[inline(always)]
fn q5_0(block: &[u8; 22]) -> [i8; 32] {
    let fifth_bits = u32::from_le_bytes([block[2], block[3], block[4], block[5]]);
    let mut levels = [0; 32];
    for (at, level) in levels.iter_mut().enumerate() {
        let low = (block[6 + at % 16] >> (at / 16 * 4)) as i8 & 15;
        *level = (low | ((((fifth_bits >> at) & 1) as i8) << 4)) - 16;
    }
    levels
}

#[inline(always)]
fn q4_1(block: &[u8; 20], out: &mut [f32; 32]) {
    offset_block(block, 0, &block[4..], out);
}

#[inline(always)]
fn q5_1(block: &[u8; 24], out: &mut [f32; 32]) {
    let fifth_bits = u32::from_le_bytes([block[4], block[5], block[6], block[7]]);
    offset_block(block, fifth_bits, &block[8..], out);
}

/// Q4_1 and Q5_1: unsigned levels, times the block's scale, plus its offset.
#[inline(always)]
fn offset_block(header: &[u8], fifth_bits: u32, nibbles: &[u8], out: &mut [f32; 32]) {
    let (scale, offset) = (half_at(header, 0), half_at(header, 2));
    for (at, value) in out.iter_mut().enumerate() {
        let low = (nibbles[at % 16] >> (at / 16 * 4)) & 15;
        *value = f32::from(low | ((((fifth_bits >> at) & 1) as u8) << 4)) * scale + offset;
    }
}

/// Q4_K and Q5_K: eight groups of 32 values, each with a 6-bit scale and a 6-bit minimum.
#[inline(always)]
fn k_block(header: &[u8], fifth_bits: &[u8], nibbles: &[u8], out: &mut [f32; 256]) {
    let packed = &header[4..16];
    for (group, values) in out.as_chunks_mut::<32>().0.iter_mut().enumerate() {
        let (scale, minimum) = if group < 4 {
            (packed[group] & 63, packed[group + 4] & 63)
        } else {
            let low = packed[group + 4];
            ((low & 15) | ((packed[group - 4] >> 6) << 4), (low >> 4) | ((packed[group] >> 6) << 4))
        };
        let (scale, minimum) =
            (half_at(header, 0) * f32::from(scale), half_at(header, 2) * f32::from(minimum));
        for ((value, low), high) in
            values.iter_mut().zip(&nibbles[group / 2 * 32..]).zip(fifth_bits)
        {
            let level = ((low >> (group % 2 * 4)) & 15) | (((high >> group) & 1) << 4);
            *value = f32::from(level) * scale - minimum;
        }
    }
}

/// Sixteen groups of 16 values. Low nibbles, high bit pairs, group scales, then the block's scale.
#[inline(always)]
fn q6_k(block: &[u8; 210], out: &mut [f32; 256]) {
    for (group, values) in out.as_chunks_mut::<16>().0.iter_mut().enumerate() {
        let scale = half_at(block, 208) * f32::from(block[192 + group] as i8);
        let (half, quarter, start) = (group / 8, group % 8 / 2, group % 2 * 16);
        let lows = &block[half * 64 + quarter % 2 * 32 + start..];
        let highs = &block[128 + half * 32 + start..];
        for ((value, low), high) in values.iter_mut().zip(lows).zip(highs) {
            let level = ((low >> (quarter / 2 * 4)) & 15) | (((high >> (quarter * 2)) & 3) << 4);
            *value = (i32::from(level) - 32) as f32 * scale;
        }
    }
}
