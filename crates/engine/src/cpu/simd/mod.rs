//! The products, compiled with each kind of processor's vector instructions.

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(not(target_arch = "wasm32"))]
mod native;
#[cfg(target_arch = "wasm32")]
mod wasm;
#[cfg(target_arch = "x86_64")]
mod x86;

use std::sync::OnceLock;

#[cfg(not(target_arch = "wasm32"))]
pub use native::available;
#[cfg(target_arch = "wasm32")]
pub use wasm::{available, use_relaxed_simd};

use super::blocks::{Encoding, GROUP_ROWS, RoundedPanel, WeightBlock};
use super::lanes::Lanes;

/// The products, compiled for one set of instructions.
#[derive(Clone, Copy)]
pub struct Products {
    pub instructions: &'static str,
    /// `out[r]` becomes the sum over `c` of `rows[r][c] * input[c]`.
    pub dot_rows: fn(rows: &[&[f32]], input: &[Lanes], out: &mut [Lanes]),
    /// `out[c]` becomes the sum over `r` of `rows[r][c] * input[r]`.
    pub mix_rows: fn(rows: &[&[f32]], input: &[Lanes], out: &mut [Lanes]),
    /// Without it, quantized weights are multiplied as floats.
    pub integers: Option<IntegerProduct>,
}

/// Every one of these gives the same bits on one device, so the choice among them changes no score.
#[derive(Clone, Copy)]
pub struct IntegerProduct {
    pub encoding: Encoding,
    pub multiply: fn(&[WeightBlock], &RoundedPanel, &mut [Lanes; GROUP_ROWS]),
}

static PRODUCTS: OnceLock<Products> = OnceLock::new();

/// The fastest on this device.
pub fn products() -> &'static Products {
    PRODUCTS.get_or_init(|| available()[0])
}

#[cfg(test)]
mod tests {
    use whosenorm_api::origin::Numerics;
    use whosenorm_model::{Architecture, Format, seeded};

    use super::*;
    use crate::cpu::lanes::LANES;
    use crate::cpu::packed::Packed;
    use crate::cpu::rounding::Rounding;

    /// Each token has an outlier, in another place.
    fn panel(width: usize) -> Vec<Lanes> {
        let value =
            |at, lane| ((at * 31 + lane) as f32).sin() * if at == 9 * lane { 90.0 } else { 1.0 };
        (0..width).map(|at| Lanes(std::array::from_fn(|lane| value(at, lane)))).collect()
    }

    fn dot(weights: impl Iterator<Item = f32>, input: &[Lanes], lane: usize) -> f32 {
        weights.zip(input).map(|(weight, value)| f64::from(weight * value.0[lane])).sum::<f64>()
            as f32
    }

    #[test]
    fn every_float_product_is_right_for_sizes_that_no_tile_divides() {
        let (input, values) = (panel(37), Vec::from_iter((0..37 * 37).map(|at| (at as f32).cos())));
        let rows: Vec<&[f32]> = values.chunks(37).collect();
        for products in available() {
            let [mut dots, mut mixes] = [[Lanes::ZERO; 37]; 2];
            (products.dot_rows)(&rows, &input, &mut dots);
            (products.mix_rows)(&rows, &input, &mut mixes);
            for (at, lane) in (0..37).flat_map(|at| (0..LANES).map(move |lane| (at, lane))) {
                let errors = [
                    dots[at].0[lane] - dot(rows[at].iter().copied(), &input, lane),
                    mixes[at].0[lane] - dot(rows.iter().map(|row| row[at]), &input, lane),
                ];
                assert!(errors.iter().all(|error| error.abs() < 1e-4), "{}", products.instructions);
            }
        }
    }

    #[test]
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    fn every_integer_product_gives_the_same_bits_for_any_number_of_tokens() {
        let names: Vec<_> = available().iter().map(|products| products.instructions).collect();
        println!("This processor offers {names:?}");
        for format in [Format::Q8_0, Format::Q5_0, Format::Q4_0] {
            let tiny = seeded::tiny(Architecture::named("llama").unwrap(), format);
            let matrix = tiny.network.matrices().next().unwrap();
            let (packed, floats) = (Packed::load(matrix).unwrap(), matrix.read_floats().unwrap());
            let (input, mut scratch) = (panel(matrix.columns), Vec::new());
            let group = packed.group(GROUP_ROWS, &mut scratch);
            for (numerics, bound) in [(Numerics::Exact, 3e-4), (Numerics::Fast, 0.05)] {
                let multiply = |product: IntegerProduct, tokens| {
                    let rounded =
                        Rounding::new(numerics, product.encoding, false).panel(&input, tokens);
                    let mut out = [Lanes::ZERO; GROUP_ROWS];
                    (product.multiply)(group, &rounded, &mut out);
                    out.map(|lanes| lanes.0[..tokens].to_vec())
                };
                let whole = multiply(products().integers.unwrap(), LANES);
                for (found, row) in whole.iter().zip(floats.chunks(matrix.columns).skip(GROUP_ROWS))
                {
                    for (lane, found) in found.iter().enumerate() {
                        let error = (found - dot(row.iter().copied(), &input, lane)).abs();
                        assert!(
                            error < bound,
                            "{format:?} with {numerics} numerics is off by {error}"
                        );
                    }
                }
                for product in available().iter().filter_map(|products| products.integers) {
                    for tokens in 1..=LANES {
                        assert_eq!(
                            multiply(product, tokens),
                            whole.each_ref().map(|row| &row[..tokens])
                        );
                    }
                }
            }
        }
    }
}
