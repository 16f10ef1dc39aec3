//! The graph's ops on the CPU, one file each.

mod activate;
mod add;
mod attention;
mod bias;
mod decode_attention;
mod embed;
mod full_attention;
mod gather;
mod linear;
mod logprobs;
mod norm;
mod rope;
mod training;

use std::collections::HashMap;

use whosenorm_model::graph::Op;

use super::lanes::Panels;
use super::pass::Pass;
use crate::forest::Caching;
use crate::program::Action;

/// Executes one pass's ops, and keeps the tables that every layer needs again.
#[derive(Default)]
pub struct Executor {
    rotations: HashMap<usize, Panels>,
    /// By window.
    masks: HashMap<Option<usize>, attention::Masks>,
}

impl Executor {
    pub fn act(&mut self, pass: &mut Pass, action: &Action) {
        match action {
            Action::Run(op) => self.op(pass, op),
            Action::Steer { value, rows, root } => bias::steer(pass, *value, rows.clone(), *root),
            Action::Read(value) => pass.results.extend(pass.read(*value).by_token(0..value.width)),
        }
    }

    fn op(&mut self, pass: &mut Pass, op: &Op) {
        match op {
            Op::Embed(op) => embed::run(pass, op),
            Op::Norm(op) => norm::run(pass, op, false),
            Op::LayerNorm(op) => norm::run(pass, op, true),
            Op::Activate(op) => activate::run(pass, op),
            Op::HeadNorm(op) => norm::run_on_heads(pass, op),
            Op::Linear(op) => linear::run(pass, op),
            Op::Bias(op) => bias::run(pass, op),
            Op::Rope(op) => {
                let rotations =
                    self.rotations.entry(op.table).or_insert_with(|| rope::rotations(pass, op));
                rope::run(pass, op, rotations);
            }
            Op::Attention(op) => {
                if let Caching::Decode(_) = pass.batch.forest.caching {
                    decode_attention::run(pass, op);
                } else {
                    let masks = || attention::Masks::new(pass.batch, op.window);
                    let masks = self.masks.entry(op.window).or_insert_with(masks);
                    attention::run(pass, op, masks);
                }
                // Only now, since a micro-batch may reuse a cell that it has just read.
                attention::store(pass, op);
            }
            Op::FullAttention(op) => full_attention::run(pass, op),
            Op::Add(op) => add::run(pass, op),
            Op::Gather(op) => gather::run(pass, op),
            Op::LogProbs(op) => logprobs::run(pass, op),
            Op::Training(op) => training::run(pass, op),
        }
    }
}
