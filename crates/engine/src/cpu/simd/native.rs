//! Float products for any processor that pulp knows.

use pulp::Simd;

use super::Products;
use crate::cpu::lanes::{LANES, Lanes};
use crate::cpu::tiles::floats::{self, Floats};

impl<S: Simd> Floats for S {
    type Vector = S::f32s;

    #[inline(always)]
    fn splat(self, value: f32) -> S::f32s {
        self.splat_f32s(value)
    }

    #[inline(always)]
    fn multiply(self, a: S::f32s, b: S::f32s) -> S::f32s {
        self.mul_f32s(a, b)
    }

    #[inline(always)]
    fn multiply_add(self, a: S::f32s, b: S::f32s, sum: S::f32s) -> S::f32s {
        self.mul_add_e_f32s(a, b, sum)
    }
}

struct Product<'a, const MIXES: bool>(&'a [&'a [f32]], &'a [Lanes], &'a mut [Lanes]);

impl<const MIXES: bool> Product<'_, MIXES> {
    #[inline(always)]
    fn in_tiles<S: Simd, const OUTPUTS: usize, const VECTORS: usize>(self, simd: S) {
        let Self(rows, input, out) = self;
        match MIXES {
            true => floats::mix_rows::<S, OUTPUTS, VECTORS>(simd, rows, input, out),
            false => floats::dot_rows::<S, OUTPUTS, VECTORS>(simd, rows, input, out),
        }
    }
}

impl<const MIXES: bool> pulp::WithSimd for Product<'_, MIXES> {
    type Output = ();

    /// Each tile is as large as the processor's registers allow.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match S::F32_LANES {
            8 if MIXES => self.in_tiles::<S, 4, { LANES / 8 }>(simd),
            8 => self.in_tiles::<S, 6, { LANES / 8 }>(simd),
            4 => self.in_tiles::<S, 4, { LANES / 4 }>(simd),
            _ => self.in_tiles::<_, 1, LANES>(pulp::Scalar),
        }
    }
}

/// Those that this processor can run, the fastest first.
pub fn available() -> Vec<Products> {
    let floats = Products {
        instructions: if cfg!(target_arch = "aarch64") { "NEON" } else { "portable code" },
        dot_rows: |rows, input, out| pulp::Arch::new().dispatch(Product::<false>(rows, input, out)),
        mix_rows: |rows, input, out| pulp::Arch::new().dispatch(Product::<true>(rows, input, out)),
        integers: None,
    };
    let mut all = Vec::new();
    #[cfg(target_arch = "x86_64")]
    all.extend(super::x86::available(floats));
    #[cfg(target_arch = "aarch64")]
    all.extend(super::arm::available(floats));
    all.push(floats);
    all
}
