//! Integer products for x86, and AVX-512.
//!
//! pulp does not wrap VNNI, so this file calls it directly. A value of `Avx512` or `AvxVnni` is made
//! only where the processor has those instructions, which is all that each `unsafe` block relies on.

#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::transmute;

use bytemuck::cast;
use pulp::x86::V3;
use pulp::{Simd, f32x8};

use super::{IntegerProduct, Products};
use crate::cpu::blocks::{Encoding, WeightBlock};
use crate::cpu::lanes::Lanes;
use crate::cpu::tiles::floats::{self, Floats};
use crate::cpu::tiles::integers::{self, Integers};
use crate::cpu::vectorize::Avx512;

const DETECTED: &str = "these products are offered only where their instructions were detected";

/// Calls a kernel with a type's instructions switched on.
macro_rules! compiled {
    ($detected:expr, $kernel:expr) => {
        |weights, input, out| {
            let simd = $detected.expect(DETECTED);
            simd.vectorize(
                #[inline(always)]
                || $kernel(simd, weights, input, out),
            )
        }
    };
}

pub fn available(floats: Products) -> impl Iterator<Item = Products> {
    let avx512 = Products {
        instructions: "AVX-512 with VNNI",
        dot_rows: compiled!(Avx512::detect(), floats::dot_rows::<_, 8, 1>),
        mix_rows: compiled!(Avx512::detect(), floats::mix_rows::<_, 8, 1>),
        integers: Some(IntegerProduct {
            encoding: Avx512::ENCODING,
            multiply: compiled!(Avx512::detect(), integers::multiply::<_, 2, 8>),
        }),
    };
    let vnni = Products {
        instructions: "AVX2 with VNNI",
        integers: Some(IntegerProduct {
            encoding: AvxVnni::ENCODING,
            multiply: compiled!(AvxVnni::detect(), integers::multiply::<_, 2, 4>),
        }),
        ..floats
    };
    let avx2 = Products {
        instructions: "AVX2",
        integers: Some(IntegerProduct {
            encoding: V3::ENCODING,
            multiply: compiled!(V3::try_new(), integers::multiply::<_, 2, 4>),
        }),
        ..floats
    };
    [
        Avx512::detect().and(Some(avx512)),
        AvxVnni::detect().and(Some(vnni)),
        V3::try_new().and(Some(avx2)),
    ]
    .into_iter()
    .flatten()
}

#[inline(always)]
fn prefetch(block: *const WeightBlock) {
    for line in (0..size_of::<WeightBlock>()).step_by(64) {
        // Every x86-64 has this instruction, and it never faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(block.wrapping_byte_add(line).cast()) }
    }
}

impl Integers for V3 {
    const ENCODING: Encoding = Encoding::Pairs;

    #[inline(always)]
    fn operand(self, quads: f32x8, pass: usize) -> f32x8 {
        let shifted = self.avx2._mm256_srli_epi16::<8>(cast(quads));
        let masked = self.avx2._mm256_and_si256(cast(quads), self.avx._mm256_set1_epi16(255));
        cast(if pass == 0 { masked } else { shifted })
    }

    #[inline(always)]
    fn prefetch(self, block: *const WeightBlock) {
        prefetch(block);
    }

    #[inline(always)]
    fn dot_add(self, weights: f32x8, input: f32x8, sums: f32x8) -> f32x8 {
        self.add(sums, cast(self.avx2._mm256_madd_epi16(cast(weights), cast(input))))
    }

    #[inline(always)]
    fn add(self, a: f32x8, b: f32x8) -> f32x8 {
        cast(self.add_u32s(cast(a), cast(b)))
    }

    #[inline(always)]
    fn times_256(self, sums: f32x8) -> f32x8 {
        cast(self.avx2._mm256_slli_epi32::<8>(cast(sums)))
    }

    #[inline(always)]
    fn to_floats(self, sums: f32x8) -> f32x8 {
        cast(self.avx._mm256_cvtepi32_ps(cast(sums)))
    }
}

#[derive(Clone, Copy)]
struct AvxVnni(V3);

impl AvxVnni {
    fn detect() -> Option<Self> {
        V3::try_new().filter(|_| is_x86_feature_detected!("avxvnni")).map(Self)
    }

    fn vectorize(self, work: impl FnOnce()) {
        #[target_feature(enable = "avx2,fma,avxvnni")]
        fn run(work: impl FnOnce()) {
            work();
        }
        unsafe { run(work) }
    }
}

impl Floats for AvxVnni {
    type Vector = f32x8;

    #[inline(always)]
    fn splat(self, value: f32) -> f32x8 {
        self.0.splat(value)
    }

    #[inline(always)]
    fn multiply(self, a: f32x8, b: f32x8) -> f32x8 {
        self.0.multiply(a, b)
    }

    #[inline(always)]
    fn multiply_add(self, a: f32x8, b: f32x8, sum: f32x8) -> f32x8 {
        self.0.multiply_add(a, b, sum)
    }
}

impl Integers for AvxVnni {
    const ENCODING: Encoding = Encoding::Bytes;

    #[inline(always)]
    fn prefetch(self, block: *const WeightBlock) {
        prefetch(block);
    }

    #[inline(always)]
    fn dot_add(self, weights: f32x8, input: f32x8, sums: f32x8) -> f32x8 {
        cast(unsafe { _mm256_dpbusd_avx_epi32(cast(sums), cast(weights), cast(input)) })
    }

    #[inline(always)]
    fn add(self, a: f32x8, b: f32x8) -> f32x8 {
        self.0.add(a, b)
    }

    #[inline(always)]
    fn times_256(self, sums: f32x8) -> f32x8 {
        self.0.times_256(sums)
    }

    #[inline(always)]
    fn to_floats(self, sums: f32x8) -> f32x8 {
        self.0.to_floats(sums)
    }
}

/// Applies an AVX-512 intrinsic to `Lanes`, which are as large as its vectors.
macro_rules! on_lanes {
    ($intrinsic:expr, $($operand:ident),+) => {{
        #[allow(clippy::missing_transmute_annotations)]
        unsafe { transmute($intrinsic($(transmute($operand)),+)) }
    }};
}

impl Floats for Avx512 {
    type Vector = Lanes;

    #[inline(always)]
    fn splat(self, value: f32) -> Lanes {
        Lanes::splat(value)
    }

    #[inline(always)]
    fn multiply(self, a: Lanes, b: Lanes) -> Lanes {
        on_lanes!(_mm512_mul_ps, a, b)
    }

    #[inline(always)]
    fn multiply_add(self, a: Lanes, b: Lanes, sum: Lanes) -> Lanes {
        on_lanes!(_mm512_fmadd_ps, a, b, sum)
    }
}

impl Integers for Avx512 {
    const ENCODING: Encoding = Encoding::Bytes;

    #[inline(always)]
    fn prefetch(self, block: *const WeightBlock) {
        prefetch(block);
    }

    #[inline(always)]
    fn dot_add(self, weights: Lanes, input: Lanes, sums: Lanes) -> Lanes {
        on_lanes!(_mm512_dpbusd_epi32, sums, weights, input)
    }

    #[inline(always)]
    fn add(self, a: Lanes, b: Lanes) -> Lanes {
        on_lanes!(_mm512_add_epi32, a, b)
    }

    #[inline(always)]
    fn times_256(self, sums: Lanes) -> Lanes {
        on_lanes!(_mm512_slli_epi32::<8>, sums)
    }

    #[inline(always)]
    fn to_floats(self, sums: Lanes) -> Lanes {
        on_lanes!(_mm512_cvtepi32_ps, sums)
    }
}
