//! How weights and inputs lie in memory for integer products.

use bytemuck::{Pod, Zeroable};

use super::lanes::{LANES, Lanes};

/// Values that share a scale, in weights and inputs alike.
pub const BLOCK: usize = 32;

/// Rows side by side: two of the widest vectors.
pub const GROUP_ROWS: usize = if cfg!(target_arch = "wasm32") { 8 } else { 32 };
/// Fours of weights in a block.
pub const QUADS: usize = BLOCK / 4;
/// Added to every level, since x86 multiplies unsigned bytes by signed ones.
pub const WEIGHT_OFFSET: u32 = 128;

/// A word for each row of a group.
#[derive(Clone, Copy, Pod, Zeroable)]
#[cfg_attr(target_arch = "wasm32", repr(C, align(32)))]
#[cfg_attr(not(target_arch = "wasm32"), repr(C, align(64)))]
pub struct Group(pub [u32; GROUP_ROWS]);

/// One block of a group's rows, with a byte for each weight.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct WeightBlock {
    /// The bits of floats.
    pub scales: Group,
    pub quads: [Group; QUADS],
}

/// How four levels fill a word in each of two passes.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    /// In 16 bits: the first and third, and then the second and fourth.
    Pairs,
    /// Their high bytes, and then their low ones. 8-bit levels need only the second pass.
    Bytes,
}

/// A word for each token.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Words(pub [u32; LANES]);

/// A block of each token's values, as whole levels.
#[derive(Clone)]
#[repr(C)]
pub struct InputBlock {
    pub scales: Lanes,
    /// What cancels the weights' offset in a token's sum.
    pub offsets: Words,
    pub passes: [[Words; QUADS]; 2],
    /// The index of the weight block that it is multiplied by.
    pub position: usize,
    /// A bit for each token that it concerns.
    pub tokens: u32,
}

#[derive(Clone, Default)]
pub struct RoundedPanel {
    pub blocks: Vec<InputBlock>,
    pub tokens: usize,
    pub has_two_passes: bool,
}
