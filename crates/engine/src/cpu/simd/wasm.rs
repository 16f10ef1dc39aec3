//! The products in WebAssembly, whose instructions differ in cost from one processor to another.

use std::arch::wasm32::*;
use std::hint::black_box;

use bytemuck::Zeroable;
use web_time::Instant;
use whosenorm_api::origin::Numerics;

use super::{IntegerProduct, PRODUCTS, Products};
use crate::cpu::blocks::{BLOCK, Encoding, GROUP_ROWS, RoundedPanel, WeightBlock};
use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::rounding::Rounding;
use crate::cpu::tiles::floats::{self, Floats};
use crate::cpu::tiles::integers::{self, Integers};

/// How the integer products multiply: in 16-bit pairs, or with the relaxed dot product of bytes,
/// which reads its second operand in the processor's own way.
const PAIRS: u8 = 0;
const UNSIGNED_BYTES: u8 = 1;
const SIGNED_BYTES: u8 = 2;

/// Each product is timed at most this many times, for this long.
const ROUNDS: usize = 20;
const SECONDS: f64 = 0.002;

#[derive(Clone, Copy)]
struct Wasm<const RELAXED: bool, const DOT: u8 = PAIRS>;

impl<const RELAXED: bool, const DOT: u8> Floats for Wasm<RELAXED, DOT> {
    type Vector = v128;

    #[inline(always)]
    fn splat(self, value: f32) -> v128 {
        f32x4_splat(value)
    }

    #[inline(always)]
    fn multiply(self, a: v128, b: v128) -> v128 {
        f32x4_mul(a, b)
    }

    #[inline(always)]
    fn multiply_add(self, a: v128, b: v128, sum: v128) -> v128 {
        if RELAXED { f32x4_relaxed_madd(a, b, sum) } else { f32x4_add(f32x4_mul(a, b), sum) }
    }
}

impl<const RELAXED: bool, const DOT: u8> Integers for Wasm<RELAXED, DOT> {
    const ENCODING: Encoding = if DOT == PAIRS { Encoding::Pairs } else { Encoding::Bytes };
    const HAS_SIGNED_WEIGHTS: bool = DOT == SIGNED_BYTES;

    #[inline(always)]
    fn operand(self, quads: v128, pass: usize) -> v128 {
        match (DOT, pass) {
            (PAIRS, 0) => v128_and(quads, u16x8_splat(255)),
            (PAIRS, _) => u16x8_shr(quads, 8),
            (SIGNED_BYTES, _) => v128_xor(quads, u8x16_splat(128)),
            _ => quads,
        }
    }

    /// In V8, one load and four shuffles are fewer instructions than four loads that splat. With
    /// pairs, the shuffles would compete with the additions.
    #[inline(always)]
    fn splat_word<const TOKENS: usize>(self, words: &[u32; TOKENS], token: usize) -> v128 {
        let four = bytemuck::try_pod_read_unaligned(bytemuck::cast_slice(words));
        let Some(four) = four.ok().filter(|_| DOT != PAIRS) else {
            return u32x4_splat(words[token]);
        };
        match token {
            0 => u32x4_shuffle::<0, 0, 0, 0>(four, four),
            1 => u32x4_shuffle::<1, 1, 1, 1>(four, four),
            2 => u32x4_shuffle::<2, 2, 2, 2>(four, four),
            _ => u32x4_shuffle::<3, 3, 3, 3>(four, four),
        }
    }

    #[inline(always)]
    fn dot_add(self, weights: v128, input: v128, sums: v128) -> v128 {
        match DOT {
            PAIRS => i32x4_add(sums, i32x4_dot_i16x8(weights, input)),
            _ => i32x4_relaxed_dot_i8x16_i7x16_add(input, weights, sums),
        }
    }

    #[inline(always)]
    fn add(self, a: v128, b: v128) -> v128 {
        i32x4_add(a, b)
    }

    #[inline(always)]
    fn times_256(self, sums: v128) -> v128 {
        i32x4_shl(sums, 8)
    }

    #[inline(always)]
    fn to_floats(self, sums: v128) -> v128 {
        f32x4_convert_i32x4(sums)
    }
}

pub fn available() -> Vec<Products> {
    vec![Products {
        instructions: "WebAssembly SIMD",
        dot_rows: |rows, input, out| floats::dot_rows::<_, 4, 2>(Wasm::<false>, rows, input, out),
        mix_rows: |rows, input, out| floats::mix_rows::<_, 4, 2>(Wasm::<false>, rows, input, out),
        integers: Some(IntegerProduct {
            encoding: Encoding::Pairs,
            multiply: |weights, input, out| {
                integers::multiply::<_, 2, 4>(Wasm::<false>, weights, input, out)
            },
        }),
    }]
}

/// Call it before loading a model.
///
/// A browser without relaxed SIMD refuses a module that holds any, and once one function may use it,
/// LLVM uses it throughout that crate. So these functions are inline: only their caller compiles them.
#[inline]
pub fn use_relaxed_simd() {
    #[inline]
    #[target_feature(enable = "relaxed-simd")]
    fn dot_rows(rows: &[&[f32]], input: &[Lanes], out: &mut [Lanes]) {
        floats::dot_rows::<_, 4, 2>(Wasm::<true>, rows, input, out);
    }

    #[inline]
    #[target_feature(enable = "relaxed-simd")]
    fn mix_rows(rows: &[&[f32]], input: &[Lanes], out: &mut [Lanes]) {
        floats::mix_rows::<_, 4, 2>(Wasm::<true>, rows, input, out);
    }

    #[inline]
    #[target_feature(enable = "relaxed-simd")]
    fn multiply<const DOT: u8>(
        weights: &[WeightBlock],
        input: &RoundedPanel,
        out: &mut [Lanes; GROUP_ROWS],
    ) {
        integers::multiply::<_, 2, 4>(Wasm::<true, DOT>, weights, input, out);
    }

    let with = |encoding, multiply| Products {
        instructions: "WebAssembly relaxed SIMD",
        dot_rows,
        mix_rows,
        integers: Some(IntegerProduct { encoding, multiply }),
    };
    let bytes: [fn(&_, &_, &mut _); 2] = [multiply::<UNSIGNED_BYTES>, multiply::<SIGNED_BYTES>];
    let bytes = bytes.map(|multiply| with(Encoding::Bytes, multiply));
    PRODUCTS.get_or_init(|| choose(with(Encoding::Pairs, multiply::<PAIRS>), &bytes));
}

/// Pairs are right everywhere. The relaxed dot product is portable only for 7-bit weights, so it must
/// first give the same results with 8-bit ones. It must then be faster, which it is not where the
/// browser emulates it. It gets several chances, since a browser optimizes code only as it runs.
fn choose(pairs: Products, bytes: &[Products]) -> Products {
    let Some(mut usual) = Trial::new(&pairs) else { return pairs };
    let correct = bytes.iter().filter_map(Trial::new).find(|trial| trial.run() == usual.run());
    let Some(mut other) = correct else { return pairs };
    if (0..ROUNDS).any(|_| other.best_rate() > usual.best_rate()) { other.products } else { pairs }
}

/// A product of the largest levels and of ordinary ones.
struct Trial {
    products: Products,
    product: IntegerProduct,
    weights: Vec<WeightBlock>,
    /// With each of the numerics.
    inputs: [RoundedPanel; 2],
    /// The most runs in a second.
    rate: f64,
}

impl Trial {
    const BLOCKS: usize = 16;

    fn new(&products: &Products) -> Option<Self> {
        let mut block = WeightBlock::zeroed();
        block.scales.0.fill(1.0f32.to_bits());
        for (quad, rows) in block.quads.iter_mut().enumerate() {
            rows.0.fill([0xffff_ffff, 0, 0x80ff_017f][quad % 3]);
        }
        let value = |at: usize| Lanes(std::array::from_fn(|lane| ((at * lane) as f32).cos()));
        let values: Vec<Lanes> = (0..Self::BLOCKS * BLOCK).map(value).collect();
        let product = products.integers?;
        let inputs = [Numerics::Exact, Numerics::Fast]
            .map(|numerics| Rounding::new(numerics, product.encoding, false).panel(&values, LANES));
        Some(Self { products, product, weights: vec![block; Self::BLOCKS], inputs, rate: 0.0 })
    }

    fn run(&self) -> [[[f32; LANES]; GROUP_ROWS]; 2] {
        self.inputs.each_ref().map(|input| {
            let mut out = [Lanes::ZERO; GROUP_ROWS];
            (self.product.multiply)(&self.weights, input, &mut out);
            out.map(|lanes| lanes.0)
        })
    }

    /// Times it once more.
    fn best_rate(&mut self) -> f64 {
        let (started, mut runs) = (Instant::now(), 0.0);
        while started.elapsed().as_secs_f64() < SECONDS {
            (0..16).for_each(|_| _ = black_box(self.run()));
            runs += 16.0;
        }
        self.rate = self.rate.max(runs / started.elapsed().as_secs_f64());
        self.rate
    }
}
