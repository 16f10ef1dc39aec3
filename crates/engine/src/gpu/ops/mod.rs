//! The graph's ops on the GPU, one file each. A file's `Params` is its kernel's uniform.

mod activate;
pub mod add;
mod attention;
mod embed;
mod gather;
mod linear;
pub mod logprobs;
mod norm;
mod rope;
mod training;

use whosenorm_model::graph::Op;

use super::pass::Pass;

/// Threads in a workgroup, in every kernel.
const GROUP: usize = 64;

pub fn record(pass: &mut Pass, op: &Op) {
    match op {
        Op::Embed(op) => embed::record(pass, op),
        Op::Norm(op) => norm::record(pass, op, false),
        Op::LayerNorm(op) => norm::record(pass, op, true),
        Op::Activate(op) => activate::record(pass, op),
        Op::HeadNorm(op) => norm::record_on_heads(pass, op),
        Op::Linear(op) => linear::record(pass, op),
        Op::Bias(op) => add::record_bias(pass, op),
        Op::Rope(op) => rope::record(pass, op),
        Op::Attention(op) => attention::record(pass, op),
        Op::FullAttention(op) => attention::record_unmasked(pass, op),
        Op::Add(op) => add::record(pass, op),
        Op::Gather(op) => gather::record(pass, op),
        Op::LogProbs(op) => logprobs::record(pass, op),
        Op::Training(op) => training::record(pass, op),
    }
}

/// The workgroups for a kernel with a thread for each four values of each token.
fn by_quad(width: usize, tokens: usize) -> [usize; 2] {
    [(width / 4).div_ceil(GROUP), tokens]
}
