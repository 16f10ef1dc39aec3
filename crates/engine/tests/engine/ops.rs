//! Each op on the CPU and the GPU against a plain version, on random shapes and forests.
//!
//! A test's graph embeds tokens as random rows, applies the op, and ends in a head that copies each
//! value to a logit of its own. One more logit is always 0, so the values can be read back.

use proptest::prelude::*;
use whosenorm_api::random::Random;
use whosenorm_engine::forest::{BatchLimits, Caching, Forest, Target, pack_sequences};
use whosenorm_model::graph::*;
use whosenorm_model::{Network, Tensor};

use super::forests::{runner, sequences};
use super::*;

type Rows = Vec<Vec<f64>>;

struct Case {
    network: Network,
    random: Random,
    forest: Forest,
    values: usize,
}

impl Case {
    /// From `least` to `most`.
    fn number(&mut self, least: usize, most: usize) -> usize {
        least + (self.random.chance() * (most + 1 - least) as f64) as usize
    }

    fn scale(&mut self) -> f32 {
        0.1 + self.random.chance() as f32
    }

    fn declare(&mut self, values: &[f32], shape: &[usize]) -> TensorId {
        let tensor = Tensor::of_floats(values, shape);
        self.network
            .graph
            .tensors
            .push(TensorSpec { names: tensor.names.clone(), shape: shape.into() });
        self.network.tensors.push(tensor);
        self.network.tensors.len() - 1
    }

    /// A random tensor, and its rows.
    fn tensor(&mut self, shape: &[usize]) -> (TensorId, Rows) {
        let count = shape.iter().product();
        let values: Vec<f32> =
            (0..count).map(|_| 2.0 * self.random.chance() as f32 - 1.0).collect();
        let rows = values
            .chunks(shape[shape.len() - 1])
            .map(|row| row.iter().map(|&value| value.into()).collect());
        (self.declare(&values, shape), rows.collect())
    }

    fn value(&mut self, width: usize) -> Value {
        self.values += 1;
        Value { id: self.values - 1, width, is_gathered: false }
    }

    fn push(&mut self, op: Op) {
        self.network.graph.ops.push(op);
    }

    /// A value, and what it holds for each of the forest's rows.
    fn input(&mut self, width: usize) -> (Value, Rows) {
        let ((table, rows), scale, output) =
            (self.tensor(&[3, width]), self.scale(), self.value(width));
        self.push(Op::Embed(Embed { table, scale, output }));
        let embed = |&token: &u32| {
            rows[token as usize].iter().map(|value| value * f64::from(scale)).collect()
        };
        (output, self.forest.tokens.iter().map(embed).collect())
    }

    fn any_input(&mut self) -> (Value, Rows) {
        let width = 32 * self.number(1, 5);
        self.input(width)
    }

    /// The graph's end. Each of the head's tokens is a target in each slot.
    fn finish(&mut self, input: Value, head: TensorId, scale: f32) {
        let output = Value { is_gathered: true, ..self.value(input.width) };
        self.push(Op::Gather(Gather { input, output }));
        self.push(Op::LogProbs(LogProbs { input: output, head, scale }));
        let (slots, tokens) =
            (self.forest.scored_rows.len() as u32, self.network.tensors[head].rows as u32);
        self.forest.targets = (0..slots)
            .flat_map(|slot| (0..tokens).map(move |token| Target { slot, token }))
            .collect();
    }

    /// Ends the graph so that its log-probabilities show this value, and gives what they should be.
    fn show(&mut self, value: Value, expected: Rows) -> Rows {
        let width = value.width;
        let identity: Vec<f32> =
            (0..(width + 1) * width).map(|at| f32::from(at / width == at % width)).collect();
        let head = self.declare(&identity, &[width + 1, width]);
        self.finish(value, head, 1.0);
        expected.into_iter().map(|row| log_softmax([row, vec![0.0]].concat())).collect()
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn log_softmax(logits: Vec<f64>) -> Vec<f64> {
    let log_sum = logits.iter().map(|logit| logit.exp()).sum::<f64>().ln();
    logits.iter().map(|logit| logit - log_sum).collect()
}

fn rms_norm(values: &mut [f64], weights: &[f64], epsilon: f32) {
    let size = (dot(values, values) / values.len() as f64 + f64::from(epsilon)).sqrt();
    values.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight / size);
}

/// `build` gives the log-probabilities that should follow each of the forest's rows.
fn check(build: impl Fn(&mut Case) -> Rows) {
    let (processors, model) = (cpu_and_gpu(), tiny("llama", Format::Q4_0));
    let property = |(sequences, seed): (Vec<Sequence>, u64)| {
        let limits = BatchLimits { preferred: 4096, most: 4096 };
        let forest = pack_sequences(&sequences, limits, Caching::Off).remove(0);
        let network = Network { graph: Graph::default(), tensors: Vec::new() };
        let mut case = Case { network, random: Random::new(seed), forest, values: 0 };
        let by_row = build(&mut case);
        let expected = case.forest.scored_rows.iter().flat_map(|&row| &by_row[row as usize]);
        let expected = [expected.map(|&logprob| logprob as f32).collect()];
        let checkpoint = Checkpoint { network: case.network, ..model.clone() };
        for processor in &processors {
            let backend = block_on(processor.load(&checkpoint, &())).unwrap();
            // The later ones read what the second has left in the KV cache.
            for caching in
                [Caching::Off, Caching::Prefixes, Caching::Prefill(999), Caching::Decode(999)]
            {
                let found =
                    block_on(backend.evaluate(&Forest { caching, ..case.forest.clone() })).unwrap();
                let difference = largest_difference(&[found], &expected);
                prop_assert!(
                    difference < 1e-4,
                    "{} with {caching:?}: {difference}",
                    processor.device()
                );
            }
        }
        Ok(())
    };
    runner(16).run(&(sequences(), any::<u64>()), property).unwrap();
}

#[test]
fn embed_and_gather() {
    check(|case| {
        let (value, rows) = case.any_input();
        case.show(value, rows)
    });
}

#[test]
fn norm() {
    check(|case| {
        let (input, mut rows) = case.any_input();
        let ((weights, plain), epsilon, output) =
            (case.tensor(&[input.width]), case.scale(), case.value(input.width));
        case.push(Op::Norm(Norm { input, weights, epsilon, output }));
        rows.iter_mut().for_each(|row| rms_norm(row, &plain[0], epsilon));
        case.show(output, rows)
    });
}

#[test]
fn head_norm() {
    check(|case| {
        let ((value, mut rows), size, first) =
            (case.input(128), 8 * case.number(1, 4), 8 * case.number(0, 4));
        let (columns, (weights, plain), epsilon) =
            (first..first + size * case.number(1, 3), case.tensor(&[size]), case.scale());
        for head in rows.iter_mut().flat_map(|row| row[columns.clone()].chunks_mut(size)) {
            rms_norm(head, &plain[0], epsilon);
        }
        case.push(Op::HeadNorm(HeadNorm { value, columns, weights, epsilon }));
        case.show(value, rows)
    });
}

#[test]
fn linear() {
    for kind in 0..4 {
        check(|case| {
            let (scale, (input, rows), height) =
                (case.scale(), case.input(32), 16 * case.number(1, 5));
            let gated = [Activation::Silu, Activation::Gelu].map(Epilogue::Gated);
            let epilogue = [Epilogue::Store, Epilogue::Add(scale), gated[0], gated[1]][kind];
            let (output, before) = case.input(if kind < 2 { 2 * height } else { height });
            let [(first, upper), (second, lower)] = [(); 2].map(|()| case.tensor(&[height, 32]));
            case.push(Op::Linear(Linear {
                input,
                input_is_gated: false,
                matrices: vec![first, second],
                epilogue,
                output,
            }));
            let plain = |(row, before): (&Vec<f64>, Vec<f64>)| -> Vec<f64> {
                let products: Vec<f64> =
                    upper.iter().chain(&lower).map(|weights| dot(weights, row)).collect();
                let gate = |activate: fn(f64) -> f64| {
                    (0..height).map(|at| activate(products[at]) * products[height + at]).collect()
                };
                match epilogue {
                    Epilogue::Store => products,
                    Epilogue::Add(_) => before
                        .iter()
                        .zip(products)
                        .map(|(sum, product)| sum + f64::from(scale) * product)
                        .collect(),
                    Epilogue::Gated(Activation::Silu) => gate(|x| x / (1.0 + (-x).exp())),
                    Epilogue::Gated(Activation::Gelu) => gate(|x| {
                        0.5 * x
                            * (1.0
                                + ((2.0 / std::f64::consts::PI).sqrt()
                                    * (x + 0.044715 * x.powi(3)))
                                .tanh())
                    }),
                }
            };
            case.show(output, rows.iter().zip(before).map(plain).collect())
        });
    }
}

#[test]
fn bias() {
    check(|case| {
        let ((value, mut rows), first_column, width) =
            (case.input(96), 8 * case.number(0, 6), 8 * case.number(1, 6));
        let (bias, plain) = case.tensor(&[width]);
        case.push(Op::Bias(Bias { value, first_column, bias }));
        for row in &mut rows {
            row[first_column..].iter_mut().zip(&plain[0]).for_each(|(value, bias)| *value += bias);
        }
        case.show(value, rows)
    });
}

#[test]
fn add() {
    check(|case| {
        let (input, added) = case.any_input();
        let (output, mut rows) = case.input(input.width);
        case.push(Op::Add(Add { input, output }));
        rows.iter_mut().flatten().zip(added.concat()).for_each(|(sum, value)| *sum += value);
        case.show(output, rows)
    });
}

#[test]
fn rope() {
    check(|case| {
        let ((value, mut rows), head_size, heads) =
            (case.input(128), 8 * case.number(1, 4), case.number(1, 4));
        let frequencies: Vec<f32> = (0..head_size / 2).map(|_| case.scale()).collect();
        for (row, &depth) in rows.iter_mut().zip(&case.forest.depths) {
            for head in row.chunks_mut(head_size).take(heads) {
                for (pair, &frequency) in frequencies.iter().enumerate() {
                    let (sin, cos) = (f64::from(depth) * f64::from(frequency)).sin_cos();
                    let (a, b) = (head[pair], head[pair + head_size / 2]);
                    (head[pair], head[pair + head_size / 2]) =
                        (a * cos - b * sin, b * cos + a * sin);
                }
            }
        }
        case.network.graph.rope_frequencies = vec![vec![0.0; head_size / 2], frequencies];
        case.push(Op::Rope(Rope { value, heads, head_size, table: 1, is_inverse: false }));
        case.show(value, rows)
    });
}

#[test]
fn attention() {
    check(|case| {
        let (kv_heads, group, head_size) =
            (case.number(1, 2), case.number(1, 3), 16 * case.number(1, 2));
        let (heads, scale, window) =
            (kv_heads * group, case.scale(), Some(case.number(1, 16)).filter(|&size| size < 10));
        let ((qkv, rows), output) =
            (case.input((heads + 2 * kv_heads) * head_size), case.value(heads * head_size));
        case.push(Op::Attention(Attention {
            qkv,
            heads,
            kv_heads,
            head_size,
            scale,
            window,
            layer: 0,
            output,
        }));
        let head = |row: u32, number: usize| &rows[row as usize][number * head_size..][..head_size];
        let attend = |row: u32, query: usize| -> Vec<f64> {
            let seen: Vec<u32> = case
                .forest
                .rows_to(row)
                .into_iter()
                .rev()
                .take(window.unwrap_or(usize::MAX))
                .collect();
            let (key, value) = (heads + query / group, heads + kv_heads + query / group);
            let scores = seen
                .iter()
                .map(|&other| dot(head(row, query), head(other, key)) * f64::from(scale));
            let shares = log_softmax(scores.collect());
            let mix = |at: usize| {
                seen.iter()
                    .zip(&shares)
                    .map(|(&other, share)| share.exp() * head(other, value)[at])
                    .sum()
            };
            (0..head_size).map(mix).collect()
        };
        let expected = (0..rows.len() as u32)
            .map(|row| (0..heads).flat_map(|query| attend(row, query)).collect())
            .collect();
        case.show(output, expected)
    });
}

#[test]
fn log_probs() {
    check(|case| {
        // Up to more tokens than either backend takes at a time.
        let ((input, rows), vocabulary, scale) =
            (case.input(32), case.number(1, 5000), case.scale());
        let (head, weights) = case.tensor(&[vocabulary, 32]);
        case.finish(input, head, scale);
        let logits = |row: &Vec<f64>| {
            weights.iter().map(|token| dot(token, row) * f64::from(scale)).collect()
        };
        rows.iter().map(|row| log_softmax(logits(row))).collect()
    });
}
