//! The CPU's layout: each SIMD lane holds another token.
//!
//! Norms, softmax and rotation then need no sums across lanes, and a token's result does not depend
//! on its neighbours in the batch.

use std::ops::{Add, Div, Mul, Range, Sub};

use super::threads::for_each;
use super::vectorize::vectorized;

/// Tokens side by side. WebAssembly's vectors are narrow, and it has few registers.
pub const LANES: usize = if cfg!(target_arch = "wasm32") { 8 } else { 16 };

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[cfg_attr(target_arch = "wasm32", repr(C, align(32)))]
#[cfg_attr(not(target_arch = "wasm32"), repr(C, align(64)))]
pub struct Lanes(pub [f32; LANES]);

/// Combines two `Lanes` with a function of floats. In WebAssembly, where LLVM would often leave that
/// scalar, it takes a function of vectors instead.
macro_rules! zip {
    ($a:expr, $b:expr, $floats:expr, $vectors:expr) => {{
        #[cfg(target_arch = "wasm32")]
        {
            use std::arch::wasm32::*;
            let [[a, b], [c, d]]: [[v128; 2]; 2] = bytemuck::cast([$a, $b]);
            bytemuck::cast::<[v128; 2], Lanes>([$vectors(a, c), $vectors(b, d)])
        }
        #[cfg(not(target_arch = "wasm32"))]
        $a.zip($b, $floats)
    }};
}

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);
    /// Adding 1.5 × 2²³ rounds to a whole number, and leaves it in the low bits.
    pub const ROUNDER: Self = Self([12_582_912.0; LANES]);

    #[inline(always)]
    pub fn splat(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn map(self, op: impl Fn(f32) -> f32) -> Self {
        self.zip(self, |value, _| op(value))
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, op: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = op(self.0[lane], other.0[lane]);
        }
        self
    }

    /// Unlike `f32::max`, this is one instruction everywhere.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        zip!(self, other, |a, b| if a < b { b } else { a }, f32x4_pmax)
    }

    /// Within three parts in ten million. The library's `exp` is a call, which stops vectorizing.
    #[inline(always)]
    pub fn exp(self) -> Self {
        const LN_2_HIGH: f32 = 355.0 / 512.0;
        const LN_2_LOW: f32 = -2.121_944_4e-4;
        let x =
            zip!(self, Self::splat(80.0), |x, most| if most < x { most } else { x }, f32x4_pmin);
        let shifted = x * Self::splat(std::f32::consts::LOG2_E) + Self::ROUNDER;
        let whole = shifted - Self::ROUNDER;
        let r = x - whole * Self::splat(LN_2_HIGH) - whole * Self::splat(LN_2_LOW);
        let mut series = Self::splat(1.0 / 720.0);
        for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
            series = Self::splat(coefficient) + r * series;
        }
        // Adding 127 to the whole number gives the exponent bits of its power of two.
        let power = zip!(
            shifted,
            Self::splat(f32::from_bits(127)),
            |a, b| f32::from_bits(a.to_bits().wrapping_add(b.to_bits()) << 23),
            |a, b| i32x4_shl(i32x4_add(a, b), 23)
        );
        // Stopping early keeps later products clear of subnormal numbers, which are slow.
        zip!(series * power, x, |value, x| if x < -60.0 { 0.0 } else { value }, |value, x| {
            v128_andnot(value, f32x4_lt(x, f32x4_splat(-60.0)))
        })
    }
}

macro_rules! lanewise {
    ($($name:ident $method:ident $vectors:ident),+) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                zip!(self, other, f32::$method, $vectors)
            }
        }
    )+};
}
lanewise!(Add add f32x4_add, Sub sub f32x4_sub, Mul mul f32x4_mul, Div div f32x4_div);

/// `width` values for each token, in panels of [`LANES`] tokens.
pub struct Panels {
    pub tokens: usize,
    pub width: usize,
    pub values: Vec<Lanes>,
}

impl Panels {
    pub fn zeros(tokens: usize, width: usize) -> Self {
        Self { tokens, width, values: vec![Lanes::ZERO; tokens.div_ceil(LANES) * width] }
    }

    pub fn resize(&mut self, tokens: usize) {
        self.tokens = tokens;
        self.values.resize(tokens.div_ceil(LANES) * self.width, Lanes::ZERO);
    }

    pub fn panels(&self) -> std::slice::Chunks<'_, Lanes> {
        self.values.chunks(self.width)
    }

    pub fn panels_mut(&mut self) -> std::slice::ChunksMut<'_, Lanes> {
        self.values.chunks_mut(self.width)
    }

    /// One token's values, from `first` on.
    #[inline(always)]
    pub fn token(&self, token: usize, first: usize) -> impl Iterator<Item = f32> {
        self.values[token / LANES * self.width..][first..self.width]
            .iter()
            .map(move |lanes| lanes.0[token % LANES])
    }

    /// These columns in row-major order.
    pub fn by_token(&self, columns: Range<usize>) -> Vec<f32> {
        let mut rows = vec![0.0; self.tokens * columns.len()];
        let tasks = rows.chunks_mut(columns.len() * LANES).zip(self.panels());
        for_each(tasks.collect(), |(): &mut (), (rows, panel)| {
            for (lane, row) in rows.chunks_mut(columns.len()).enumerate() {
                row.iter_mut()
                    .zip(&panel[columns.clone()])
                    .for_each(|(value, lanes)| *value = lanes.0[lane]);
            }
        });
        rows
    }

    /// From row-major order.
    pub fn set_tokens(&mut self, rows: &[f32]) {
        for (token, values) in rows.chunks(self.width).enumerate() {
            self.set_token(token, values.iter().copied());
        }
    }

    /// These tokens alone, in this order.
    pub fn gather(&self, tokens: &[u32]) -> Self {
        let mut gathered = Self::zeros(tokens.len(), self.width);
        for (at, &token) in tokens.iter().enumerate() {
            gathered.set_token(at, self.token(token as usize, 0));
        }
        gathered
    }

    /// Runs `work` on each panel and its number, vectorized. Mark it `#[inline(always)]`.
    pub fn update(&mut self, work: impl Fn(usize, &mut [Lanes]) + Send + Sync) {
        for_each(self.panels_mut().enumerate().collect(), |(): &mut (), (at, panel)| {
            vectorized(
                #[inline(always)]
                || work(at, panel),
            );
        });
    }

    pub fn panel(&self, at: usize) -> &[Lanes] {
        &self.values[at * self.width..][..self.width]
    }

    pub fn set_token(&mut self, token: usize, values: impl IntoIterator<Item = f32>) {
        for (lanes, value) in
            self.values[token / LANES * self.width..][..self.width].iter_mut().zip(values)
        {
            lanes.0[token % LANES] = value;
        }
    }
}

/// Turns [`LANES`] rows into lanes, and leaves the rows scrambled. Interleaving two halves is what
/// compilers vectorize well, and doing so once for each bit of a lane's number transposes.
#[inline(always)]
pub fn transpose(rows: &mut [u32], lanes: &mut [u32]) {
    let (mut from, mut to) = (&mut *rows, &mut *lanes);
    for _ in 0..LANES.ilog2() {
        let (firsts, seconds) = from.split_at(from.len() / 2);
        for ((pair, &first), &second) in to.as_chunks_mut().0.iter_mut().zip(firsts).zip(seconds) {
            *pair = [first, second];
        }
        (from, to) = (to, from);
    }
    if LANES.ilog2().is_multiple_of(2) {
        lanes.copy_from_slice(rows);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_matches_the_library() {
        for step in -5999..8000 {
            let x = step as f32 / 100.0;
            let error = f64::from(Lanes::splat(x).exp().0[0]) / f64::from(x).exp() - 1.0;
            assert!(error.abs() < 3e-7, "exp({x}) is off by {error}");
        }
        assert_eq!(Lanes::splat(f32::NEG_INFINITY).exp().0[0], 0.0);
        assert!(Lanes::splat(f32::NAN).exp().0[0].is_nan());
    }
}
