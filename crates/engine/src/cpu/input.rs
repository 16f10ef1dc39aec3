//! The inputs of matrix products: floats, and a rounded copy for integer products.

use whosenorm_api::origin::Numerics;

use super::blocks::RoundedPanel;
use super::lanes::{LANES, Panels};
use super::rounding::Rounding;
use super::simd::products;
use super::threads::for_each;

pub struct Input<'a> {
    pub floats: &'a Panels,
    /// Empty if no matrix needs it.
    pub rounded: Vec<RoundedPanel>,
}

impl<'a> Input<'a> {
    /// `numerics` is `None` if every matrix that reads this input multiplies floats.
    pub fn new(floats: &'a Panels, numerics: Option<Numerics>, is_gated: bool) -> Self {
        let Some((numerics, product)) = numerics.zip(products().integers) else {
            return Self { floats, rounded: Vec::new() };
        };
        let rounding = Rounding::new(numerics, product.encoding, is_gated);
        let mut rounded = vec![RoundedPanel::default(); floats.panels().len()];
        for_each(rounded.iter_mut().enumerate().collect(), |(): &mut (), (at, panel)| {
            *panel = rounding.panel(floats.panel(at), LANES.min(floats.tokens - at * LANES));
        });
        Self { floats, rounded }
    }
}
