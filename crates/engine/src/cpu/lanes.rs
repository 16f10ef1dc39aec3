//! The CPU's layout: each SIMD lane holds another token.
//!
//! Norms, softmax and rotation then need no sums across lanes, a weight is decoded without being
//! transposed, and a token's result does not depend on its neighbours in the batch.

use std::ops::{Add, Mul, Range, Sub};

/// Tokens side by side. WebAssembly's vectors are narrow, and it has few registers.
pub const LANES: usize = if cfg!(target_arch = "wasm32") { 8 } else { 16 };

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(32))]
pub struct Lanes(pub [f32; LANES]);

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
        self.zip(other, |a, b| if a < b { b } else { a })
    }

    /// Within three parts in ten million. The library's `exp` is a call, which stops vectorizing.
    #[inline(always)]
    pub fn exp(mut self) -> Self {
        const ROUNDER: f32 = Lanes::ROUNDER.0[0];
        const LN_2_HIGH: f32 = 355.0 / 512.0;
        const LN_2_LOW: f32 = -2.121_944_4e-4;
        for value in &mut self.0 {
            let x = if *value > 80.0 { 80.0 } else { *value };
            let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
            let whole = shifted - ROUNDER;
            let r = x - whole * LN_2_HIGH - whole * LN_2_LOW;
            let tail = 1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0));
            let series = 1.0 + r * (1.0 + r * (0.5 + r * (1.0 / 6.0 + r * tail)));
            let power = f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
            // Stopping early keeps later products clear of subnormal numbers, which are slow.
            *value = if x < -60.0 { 0.0 } else { series * power };
        }
        self
    }
}

macro_rules! lanewise {
    ($($name:ident $method:ident),+) => {$(
        impl $name for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }
    )+};
}
lanewise!(Add add, Sub sub, Mul mul);

/// `width` values for each token, in panels of [`LANES`] tokens.
pub struct Panels {
    pub width: usize,
    pub values: Vec<Lanes>,
}

impl Panels {
    pub fn zeros(tokens: usize, width: usize) -> Self {
        Self { width, values: vec![Lanes::ZERO; tokens.div_ceil(LANES) * width] }
    }

    pub fn resize(&mut self, tokens: usize) {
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

    /// These columns in row-major order, with a row for each lane of each panel.
    pub fn by_token(&self, columns: Range<usize>) -> Vec<f32> {
        let mut rows = vec![0.0; self.panels().len() * LANES * columns.len()];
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

/// Runs `work` compiled for the best SIMD that this processor has. Mark it `#[inline(always)]`.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

/// Runs `work` inside the thread pool, so that each small parallel step need not wake the calling
/// thread.
pub fn in_pool<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    #[cfg(not(target_arch = "wasm32"))]
    return rayon::scope(|_| work());
    #[cfg(target_arch = "wasm32")]
    work()
}

/// Runs tasks on all cores natively, and in turn in a browser. Each thread has its own scratch.
pub fn for_each<T: Send, S: Default>(tasks: Vec<T>, work: impl Fn(&mut S, T) + Send + Sync) {
    #[cfg(not(target_arch = "wasm32"))]
    {
        use rayon::prelude::*;
        tasks.into_par_iter().for_each_init(S::default, work);
    }
    #[cfg(target_arch = "wasm32")]
    {
        let mut scratch = S::default();
        tasks.into_iter().for_each(|task| work(&mut scratch, task));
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
