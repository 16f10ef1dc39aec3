//! The innermost loops of the products, which keep a tile of sums in registers.

pub mod floats;
pub mod integers;
