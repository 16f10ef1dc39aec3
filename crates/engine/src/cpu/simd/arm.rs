//! Integer products for 64-bit Arm, with NEON's dot product.
//!
//! Stable Rust has no function for that instruction, so this file writes it out. The product
//! is offered only where the processor has it, which is all that each `unsafe` block relies on.

#![allow(unsafe_code)]

use std::arch::aarch64::*;
use std::arch::{asm, is_aarch64_feature_detected};

use bytemuck::cast;

use super::{IntegerProduct, Products};
use crate::cpu::blocks::{Encoding, GROUP_ROWS, RoundedPanel, WeightBlock};
use crate::cpu::lanes::Lanes;
use crate::cpu::tiles::floats::Floats;
use crate::cpu::tiles::integers::{self, Integers};

pub fn available(floats: Products) -> impl Iterator<Item = Products> {
    #[target_feature(enable = "dotprod")]
    fn multiply(weights: &[WeightBlock], input: &RoundedPanel, out: &mut [Lanes; GROUP_ROWS]) {
        integers::multiply::<_, 4, 4>(NeonDot, weights, input, out);
    }

    let product = IntegerProduct {
        encoding: NeonDot::ENCODING,
        multiply: |weights, input, out| unsafe { multiply(weights, input, out) },
    };
    let dot =
        Products { instructions: "NEON with dot products", integers: Some(product), ..floats };
    is_aarch64_feature_detected!("dotprod").then_some(dot).into_iter()
}

#[derive(Clone, Copy)]
struct NeonDot;

impl Floats for NeonDot {
    type Vector = int32x4_t;

    #[inline(always)]
    fn splat(self, value: f32) -> int32x4_t {
        cast([value; 4])
    }

    #[inline(always)]
    fn multiply(self, a: int32x4_t, b: int32x4_t) -> int32x4_t {
        cast(unsafe { vmulq_f32(cast(a), cast(b)) })
    }

    #[inline(always)]
    fn multiply_add(self, a: int32x4_t, b: int32x4_t, sum: int32x4_t) -> int32x4_t {
        cast(unsafe { vfmaq_f32(cast(sum), cast(a), cast(b)) })
    }
}

impl Integers for NeonDot {
    const ENCODING: Encoding = Encoding::Bytes;
    const HAS_SIGNED_WEIGHTS: bool = true;

    #[inline(always)]
    fn operand(self, quads: int32x4_t, _pass: usize) -> int32x4_t {
        unsafe { veorq_s32(quads, cast([128u8; 16])) }
    }

    #[inline(always)]
    fn dot_add(self, weights: int32x4_t, input: int32x4_t, sums: int32x4_t) -> int32x4_t {
        #[inline]
        #[target_feature(enable = "dotprod")]
        fn sdot(mut sums: int32x4_t, a: int32x4_t, b: int32x4_t) -> int32x4_t {
            unsafe {
                asm!(
                    "sdot {:v}.4s, {:v}.16b, {:v}.16b",
                    inout(vreg) sums, in(vreg) a, in(vreg) b,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
            sums
        }
        unsafe { sdot(sums, weights, input) }
    }

    #[inline(always)]
    fn add(self, a: int32x4_t, b: int32x4_t) -> int32x4_t {
        unsafe { vaddq_s32(a, b) }
    }

    #[inline(always)]
    fn times_256(self, sums: int32x4_t) -> int32x4_t {
        unsafe { vshlq_n_s32::<8>(sums) }
    }

    #[inline(always)]
    fn to_floats(self, sums: int32x4_t) -> int32x4_t {
        cast(unsafe { vcvtq_f32_s32(sums) })
    }
}
