//! The ops that only training needs.

mod attention_gradient;
mod copy;
mod gate;
mod logit_gradient;
mod matrix_gradient;
mod norm_gradient;

use whosenorm_model::graph::training_ops::TrainingOp;

use crate::cpu::pass::Pass;

pub fn run(pass: &mut Pass, op: &TrainingOp) {
    match op {
        TrainingOp::ScaledCopy(op) => copy::run(pass, op),
        TrainingOp::Scatter(op) => copy::scatter(pass, op),
        TrainingOp::Gate(op) => gate::run(pass, op),
        TrainingOp::GateGradient(op) => gate::gradient(pass, op),
        TrainingOp::NormGradient(op) => norm_gradient::run(pass, op),
        TrainingOp::AttentionGradient(op) => attention_gradient::run(pass, op),
        TrainingOp::LogitGradient(op) => logit_gradient::run(pass, op),
        TrainingOp::MatrixGradient(op) => matrix_gradient::run(pass, op),
    }
}
