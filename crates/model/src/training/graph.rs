//! Adds the adapters to a decoder's ops, and then walks them backwards.

use std::collections::HashMap;
use std::ops::Range;

use super::layout::{LoraLayout, Stack};
use super::transposed::Transposition;
use crate::graph::training_ops::{
    AttentionGradient, Gate, GateGradient, LogitGradient, MatrixGradient, NormGradient, ScaledCopy,
    Scatter, TrainingOp,
};
use crate::graph::{
    Add, Attention, Epilogue, Gather, Graph, HeadNorm, Layer, Linear, LogProbs, Norm, Op, Rope,
    TensorId, Value,
};
use crate::tensor::Names;

/// Vocabulary entries whose gradients are held at once.
const HEAD_ROWS: usize = 1024;

/// Gives the graph, and the transposed matrices that are its last tensors. The adapters' come before.
pub(super) fn differentiate(
    decoder: &Graph,
    layout: &LoraLayout,
    recomputes: bool,
) -> (Graph, Vec<Transposition>) {
    let [embed, .., Op::Norm(norm), Op::LogProbs(head)] = &decoder.ops[..] else {
        unreachable!("a decoder ends with a norm and its head");
    };
    let graph = Graph { ops: vec![embed.clone()], layers: Vec::new(), ..decoder.clone() };
    let (values, transpositions) = (decoder.value_count(), Vec::new());
    let mut builder = Builder { decoder, layout, graph, values, transpositions };
    for Stack { inputs, outputs, width, .. } in &layout.stacks {
        for shape in [[width, inputs], [outputs, width], [inputs, width], [width, outputs]] {
            builder.graph.declare(Names::default(), &shape.map(|size| *size));
        }
    }
    let (mut residual, mut tapes) = (decoder.layers[0].input, Vec::new());
    for layer in &decoder.layers {
        let saved = recomputes.then(|| builder.copy(residual));
        let tape = builder.forward(layer, residual, !recomputes);
        residual = tape.output;
        tapes.push((layer, saved, tape));
    }
    let mut gradient = builder.head(Norm { input: residual, ..norm.clone() }, head);
    for (layer, saved, tape) in tapes.into_iter().rev() {
        let tape = saved.map_or(tape, |input| builder.forward(layer, input, true));
        gradient = builder.backward(tape, gradient);
    }
    (builder.graph, builder.transpositions)
}

struct Builder<'a> {
    decoder: &'a Graph,
    layout: &'a LoraLayout,
    graph: Graph,
    values: usize,
    transpositions: Vec<Transposition>,
}

/// One layer's ops as they ran. Each has its input as it was then, where later ops overwrite that.
struct Tape {
    input: Value,
    output: Value,
    ops: Vec<(Op, Option<Value>)>,
}

fn linear(input: Value, matrix: TensorId, epilogue: Epilogue, output: Value) -> Linear {
    Linear { input, input_is_gated: false, matrices: vec![matrix], epilogue, output }
}

impl Builder<'_> {
    fn value_like(&mut self, other: Value, width: usize) -> Value {
        self.values += 1;
        Value { id: self.values - 1, width, ..other }
    }

    fn push(&mut self, op: impl Into<Op>) {
        self.graph.ops.push(op.into());
    }

    fn copy(&mut self, input: Value) -> Value {
        self.scaled(input, 1.0)
    }

    fn scaled(&mut self, input: Value, scale: f32) -> Value {
        let output = self.value_like(input, input.width);
        self.push(TrainingOp::ScaledCopy(ScaledCopy {
            input,
            scale,
            dropout: 0.0,
            stream: 0,
            output,
        }));
        output
    }

    /// Runs a layer on values of its own, so that it can run twice.
    fn forward(&mut self, layer: &Layer, input: Value, keeps_inputs: bool) -> Tape {
        let (mut renamed, mut ops) = (HashMap::from([(layer.input.id, input)]), Vec::new());
        for at in layer.ops.clone() {
            let mut op = self.decoder.ops[at].clone();
            for value in op.values_mut() {
                *value = *renamed
                    .entry(value.id)
                    .or_insert_with(|| self.value_like(*value, value.width));
            }
            let residuals = [Some(&input), renamed.get(&layer.output.id)];
            let parts = if let Op::Linear(op) = op { self.with_adapter(op, at) } else { vec![op] };
            for op in parts {
                let overwritten = match &op {
                    Op::HeadNorm(op) => Some(op.value),
                    Op::Norm(Norm { input, .. }) | Op::Linear(Linear { input, .. }) => {
                        residuals.contains(&Some(input)).then_some(*input)
                    }
                    _ => None,
                };
                let kept = overwritten.filter(|_| keeps_inputs).map(|value| self.copy(value));
                self.push(op.clone());
                ops.push((op, kept));
            }
        }
        Tape { input, output: renamed[&layer.output.id], ops }
    }

    /// The op at `at` with no fused gate, and with its adapter as two more products.
    fn with_adapter(&mut self, op: Linear, at: usize) -> Vec<Op> {
        let (mut base, mut gate) = (op.clone(), None);
        if let Epilogue::Gated(activation) = op.epilogue {
            let paired = self.value_like(op.output, 2 * op.output.width);
            (base.epilogue, base.output) = (Epilogue::Store, paired);
            gate = Some(TrainingOp::Gate(Gate { paired, activation, output: op.output }).into());
        }
        let mut ops = vec![Op::Linear(base.clone())];
        if let Some(stack) = self.layout.stacks.iter().find(|stack| stack.op == at) {
            let (dropout, mut input) = (self.layout.shape.dropout, op.input);
            if dropout > 0.0 {
                let (scale, output) =
                    ((1.0 - dropout).recip(), self.value_like(input, input.width));
                ops.push(
                    TrainingOp::ScaledCopy(ScaledCopy {
                        input,
                        scale,
                        dropout,
                        stream: at as u32,
                        output,
                    })
                    .into(),
                );
                input = output;
            }
            let ([a, b, ..], reduced) = (stack.tensors, self.value_like(input, stack.width));
            let scale = if let Epilogue::Add(scale) = op.epilogue { scale } else { 1.0 };
            ops.push(Op::Linear(linear(input, a, Epilogue::Store, reduced)));
            ops.push(Op::Linear(linear(reduced, b, Epilogue::Add(scale), base.output)));
        }
        ops.into_iter().chain(gate).collect()
    }

    /// Scores the targets, and gives the gradient of the norm's input.
    fn head(&mut self, norm: Norm, head: &LogProbs) -> Value {
        self.push(Op::Norm(norm.clone()));
        self.push(Op::LogProbs(head.clone()));
        let (LogProbs { input, head, scale }, vocabulary) =
            (head.clone(), self.decoder.tensors[head.head].shape[0]);
        let width = HEAD_ROWS.min(vocabulary.next_multiple_of(64));
        let (logits, gradient) =
            (self.value_like(input, width), self.value_like(input, input.width));
        for first in (0..vocabulary).step_by(width) {
            let words = first..vocabulary.min(first + width);
            let matrix = self.transposed(vec![(head, words.clone())], [input.width, width]);
            self.push(TrainingOp::LogitGradient(LogitGradient {
                input,
                head,
                words,
                scale,
                output: logits,
            }));
            let epilogue = if first == 0 { Epilogue::Store } else { Epilogue::Add(1.0) };
            self.push(Op::Linear(Linear {
                input_is_gated: true,
                ..linear(logits, matrix, epilogue, gradient)
            }));
        }
        self.norm_gradient(norm.input, (norm.weights, norm.epsilon), 0..input.width, gradient);
        gradient
    }

    fn transposed(&mut self, parts: Vec<(TensorId, Range<usize>)>, shape: [usize; 2]) -> TensorId {
        self.transpositions.push(Transposition { parts, columns: shape[1] });
        self.graph.declare(Names::default(), &shape)
    }

    fn norm_gradient(
        &mut self,
        input: Value,
        (weights, epsilon): (TensorId, f32),
        columns: Range<usize>,
        gradient: Value,
    ) {
        self.push(TrainingOp::NormGradient(NormGradient {
            input,
            columns,
            weights,
            epsilon,
            gradient,
        }));
    }

    /// From the gradient of a layer's output to that of its input.
    fn backward(&mut self, tape: Tape, gradient: Value) -> Value {
        let mut gradients = HashMap::from([(tape.output.id, gradient)]);
        for (op, kept) in tape.ops.into_iter().rev() {
            let of = |value: Value| gradients[&value.id];
            // The op's input, and a new part of that input's gradient.
            let (input, part) = match op {
                Op::Linear(op) => {
                    let sum = gradients.get(&op.input.id).copied();
                    let sum =
                        self.linear_gradient(&op, kept.unwrap_or(op.input), of(op.output), sum);
                    gradients.insert(op.input.id, sum);
                    continue;
                }
                Op::Bias(_) => continue,
                Op::Rope(op) => {
                    self.push(Op::Rope(Rope { value: of(op.value), is_inverse: true, ..op }));
                    continue;
                }
                Op::HeadNorm(HeadNorm { value, columns, weights, epsilon }) => {
                    self.norm_gradient(
                        kept.unwrap_or(value),
                        (weights, epsilon),
                        columns,
                        of(value),
                    );
                    continue;
                }
                Op::Norm(Norm { input, weights, epsilon, output }) => {
                    self.norm_gradient(
                        kept.unwrap_or(input),
                        (weights, epsilon),
                        0..input.width,
                        of(output),
                    );
                    (input, of(output))
                }
                Op::Add(Add { input, output }) => (input, self.copy(of(output))),
                Op::Attention(op) => {
                    let statistics = self.value_like(op.qkv, (2 * op.heads).next_multiple_of(4));
                    let (qkv, output) = (op.qkv, self.value_like(op.qkv, op.qkv.width));
                    let attention = Attention { output: of(op.output), ..op };
                    self.push(TrainingOp::AttentionGradient(AttentionGradient {
                        attention,
                        statistics,
                        output,
                    }));
                    (qkv, output)
                }
                Op::Gather(Gather { input, output }) => {
                    let scattered = self.value_like(input, input.width);
                    self.push(TrainingOp::Scatter(Scatter {
                        input: of(output),
                        output: scattered,
                    }));
                    (input, scattered)
                }
                Op::Training(TrainingOp::Gate(Gate { paired, activation, output })) => {
                    let (gradient, output) = (of(output), self.value_like(paired, paired.width));
                    self.push(TrainingOp::GateGradient(GateGradient {
                        paired,
                        activation,
                        gradient,
                        output,
                    }));
                    (paired, output)
                }
                Op::Training(TrainingOp::ScaledCopy(op)) => {
                    let output = self.value_like(op.input, op.input.width);
                    self.push(TrainingOp::ScaledCopy(ScaledCopy {
                        input: of(op.output),
                        output,
                        ..op
                    }));
                    (op.input, output)
                }
                other => unreachable!("a decoder's layer has no {other:?}"),
            };
            match gradients.get(&input.id) {
                Some(&sum) => self.push(Op::Add(Add { input: part, output: sum })),
                None => drop(gradients.insert(input.id, part)),
            }
        }
        gradients[&tape.input.id]
    }

    /// Adds to the gradient of the op's input, or begins it. An adapter's matrix gets its own too.
    fn linear_gradient(
        &mut self,
        op: &Linear,
        input: Value,
        gradient: Value,
        sum: Option<Value>,
    ) -> Value {
        let gradient = match op.epilogue {
            Epilogue::Add(scale) if scale != 1.0 => self.scaled(gradient, scale),
            _ => gradient,
        };
        let (layout, first) = (self.layout, op.matrices[0]);
        let matrix = match layout.stacks.iter().find(|stack| stack.tensors.contains(&first)) {
            Some(stack) => {
                let is_b = first == stack.tensors[1];
                self.adapter_gradients(stack, is_b, input, gradient);
                stack.tensors[2 + usize::from(is_b)]
            }
            None => {
                let parts =
                    op.matrices.iter().map(|&id| (id, 0..self.decoder.tensors[id].shape[0]));
                self.transposed(parts.collect(), [input.width, gradient.width])
            }
        };
        let epilogue = if sum.is_some() { Epilogue::Add(1.0) } else { Epilogue::Store };
        let sum = sum.unwrap_or_else(|| self.value_like(input, input.width));
        // Like a gate's values, most of a gradient's are near 0.
        self.push(Op::Linear(Linear {
            input_is_gated: true,
            ..linear(gradient, matrix, epilogue, sum)
        }));
        sum
    }

    /// Those of each slot's A, or of its B.
    fn adapter_gradients(&mut self, stack: &Stack, is_b: bool, input: Value, gradient: Value) {
        let (rank, mut first_row) = (self.layout.shape.rank, 0);
        for (at, slot) in stack.slots.iter().enumerate() {
            let (ranks, rows) =
                (at * rank..(at + 1) * rank, first_row..first_row + slot.b.len() / rank);
            first_row = rows.end;
            let (left, right, scale, first) = match is_b {
                true => (rows, ranks, self.layout.scale(), slot.b.start),
                false => (ranks, 0..input.width, 1.0, slot.a.start),
            };
            self.push(TrainingOp::MatrixGradient(MatrixGradient {
                left: (gradient, left),
                right: (input, right),
                scale,
                layer: stack.layer,
                first: first - stack.layer_start,
            }));
        }
    }
}
