//! The ops that only training needs.

use bytemuck::{Pod, Zeroable};
use whosenorm_model::graph::training_ops::{
    AttentionGradient, GateGradient, LogitGradient, MatrixGradient, ScaledCopy, Scatter, TrainingOp,
};

use super::{GROUP, activate, attention, by_quad, linear, norm};
use crate::gpu::kernel::Kernel;
use crate::gpu::matmul::Combine;
use crate::gpu::pass::Pass;

pub fn record(pass: &mut Pass, op: &TrainingOp) {
    match op {
        TrainingOp::ScaledCopy(op) => copy(pass, op),
        TrainingOp::Scatter(op) => scatter(pass, op),
        TrainingOp::Gate(op) => linear::gate(
            pass,
            pass.activations(op.paired),
            op.activation,
            pass.activations(op.output),
        ),
        TrainingOp::GateGradient(op) => gate_gradient(pass, op),
        TrainingOp::NormGradient(op) => norm::record_gradient(pass, op),
        TrainingOp::AttentionGradient(op) => attention_gradient(pass, op),
        TrainingOp::LogitGradient(op) => logit_gradient(pass, op),
        TrainingOp::MatrixGradient(op) => matrix_gradient(pass, op),
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct CopyParams {
    quads: u32,
    scale: f32,
    salt: u32,
    threshold: u32,
}

fn copy(pass: &mut Pass, op: &ScaledCopy) {
    let (input, output) = (pass.activations(op.input), pass.activations(op.output));
    let salt = op.salt(pass.batch.forest.dropout_seed);
    let params =
        CopyParams { quads: input.quads(), scale: op.scale, salt, threshold: op.threshold() };
    let groups = by_quad(output.width, output.tokens);
    pass.commands.dispatch(Kernel::ScaledCopy, params, &[input.values, output.values], groups, 0);
}

fn scatter(pass: &mut Pass, op: &Scatter) {
    let (input, output) = (pass.activations(op.input), pass.activations(op.output));
    let (buffers, groups) =
        ([&pass.tables.slots, input.values, output.values], by_quad(output.width, output.tokens));
    pass.commands.dispatch(Kernel::Scatter, output.quads(), &buffers, groups, 0);
}

fn gate_gradient(pass: &mut Pass, op: &GateGradient) {
    let [paired, gradient, output] =
        [op.paired, op.gradient, op.output].map(|value| pass.activations(value));
    let params =
        activate::Params { activation: op.activation.coefficients(), quads: gradient.quads() };
    let (buffers, groups) =
        ([paired.values, gradient.values, output.values], by_quad(gradient.width, gradient.tokens));
    pass.commands.dispatch(Kernel::GateGradient, params, &buffers, groups, 0);
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct AttentionParams {
    attention: attention::Params,
    statistics_width: u32,
    notes_statistics: u32,
}

fn attention_gradient(
    pass: &mut Pass,
    AttentionGradient { attention: op, statistics, output }: &AttentionGradient,
) {
    let [qkv, gradient, statistics, output] =
        [op.qkv, op.output, *statistics, *output].map(|value| pass.activations(value));
    let (nodes, kernel) =
        (&pass.tables.nodes, Kernel::AttentionGradient { head_size: op.head_size });
    // Every binding needs a buffer, even one that is not read.
    let runs = [
        (true, op.heads, [nodes, qkv.values, gradient.values, nodes, statistics.values]),
        (
            false,
            op.heads + 2 * op.kv_heads,
            [nodes, qkv.values, gradient.values, statistics.values, output.values],
        ),
    ];
    for (notes_statistics, heads, buffers) in runs {
        let flops_per_token = 16 * attention::most_seen(pass) * gradient.width as u64;
        for (tokens, flops) in pass.commands.portions(qkv.tokens, flops_per_token) {
            let params = AttentionParams {
                attention: attention::Params::new(op, &tokens),
                statistics_width: statistics.width as u32,
                notes_statistics: notes_statistics.into(),
            };
            pass.commands.dispatch(
                kernel,
                params,
                &buffers,
                [tokens.len().div_ceil(GROUP), heads],
                flops,
            );
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LogitParams {
    targets: u32,
    first_word: u32,
    words: u32,
    stride: u32,
    scale: f32,
}

fn logit_gradient(pass: &mut Pass, op: &LogitGradient) {
    let (input, logits) = (pass.activations(op.input), pass.activations(op.output));
    for piece in &pass.weights.matrices[&op.head].pieces {
        let words = op.words.start.max(piece.rows.start)..op.words.end.min(piece.rows.end);
        if !words.is_empty() {
            let offset = words.start - op.words.start;
            pass.commands.multiply_rows(
                piece,
                words,
                input,
                (logits, offset),
                Combine::Replace(op.scale),
            );
        }
    }
    let params = LogitParams {
        targets: pass.batch.forest.targets.len() as u32,
        first_word: op.words.start as u32,
        words: op.words.len() as u32,
        stride: logits.width as u32,
        scale: op.scale,
    };
    let buffers = [&pass.tables.targets, &pass.tables.results, logits.values];
    pass.commands.dispatch(Kernel::LogitGradient, params, &buffers, [logits.tokens, 1], 0);
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct MatrixParams {
    /// The wider side and the narrower one: stride, first column, columns and step.
    sides: [[u32; 4]; 2],
    tokens: u32,
    first: u32,
    scale: f32,
}

fn matrix_gradient(pass: &mut Pass, op: &MatrixGradient) {
    let mut sides = [(&op.left, op.right.1.len()), (&op.right, 1)];
    sides.sort_by_key(|((_, columns), _)| std::cmp::Reverse(columns.len()));
    let [wide, narrow] = sides.map(|((value, _), _)| pass.activations(*value));
    let params = MatrixParams {
        sides: sides.map(|((value, columns), step)| {
            [value.width, columns.start, columns.len(), step].map(|count| count as u32)
        }),
        tokens: wide.tokens as u32,
        first: op.first as u32,
        scale: op.scale,
    };
    let [columns, ranks] = sides.map(|((_, columns), _)| columns.len());
    let buffers = [wide.values, narrow.values, &pass.tables.gradients[op.layer]];
    let flops = 2 * (columns * ranks) as u64 * wide.tokens as u64;
    pass.commands.dispatch(
        Kernel::MatrixGradient,
        params,
        &buffers,
        [columns.div_ceil(GROUP), ranks],
        flops,
    );
}
