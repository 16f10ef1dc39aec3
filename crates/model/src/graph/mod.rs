//! A model as a flat list of coarse ops. It is no general tensor library: every value has one row
//! for each token, and every op but attention treats its rows alike.

pub mod training_ops;

use std::ops::Range;

use training_ops::TrainingOp;
use whosenorm_api::speed::Step;

use crate::tensor::Names;

/// A position in [`Graph::tensors`].
pub type TensorId = usize;

/// A tensor that the model's files must have.
#[derive(Debug, Clone)]
pub struct TensorSpec {
    pub names: Names,
    pub shape: Vec<usize>,
}

/// Activations. One op makes each, and later ops may read it or change it in place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Value {
    pub id: usize,
    pub width: usize,
    /// It has a row only for each token whose successor is scored. See [`Gather`].
    pub is_gathered: bool,
}

#[derive(Debug, Clone)]
pub enum Op {
    Embed(Embed),
    Norm(Norm),
    /// Subtracts each row's mean first. Its bias is an op of its own.
    LayerNorm(Norm),
    HeadNorm(HeadNorm),
    Linear(Linear),
    Bias(Bias),
    Activate(Activate),
    Rope(Rope),
    Attention(Attention),
    FullAttention(FullAttention),
    Add(Add),
    Gather(Gather),
    LogProbs(LogProbs),
    Training(TrainingOp),
}

impl From<TrainingOp> for Op {
    fn from(op: TrainingOp) -> Self {
        Self::Training(op)
    }
}

/// Looks up each token's row of the table. A picture's tokens lie past its end, and bring their own rows.
#[derive(Debug, Clone)]
pub struct Embed {
    pub table: TensorId,
    pub scale: f32,
    pub output: Value,
}

/// RMSNorm of whole rows.
#[derive(Debug, Clone)]
pub struct Norm {
    pub input: Value,
    pub weights: TensorId,
    pub epsilon: f32,
    pub output: Value,
}

/// RMSNorm in place, of some columns, in groups as long as the weights.
#[derive(Debug, Clone)]
pub struct HeadNorm {
    pub value: Value,
    pub columns: Range<usize>,
    pub weights: TensorId,
    pub epsilon: f32,
}

/// Multiplies by matrices whose products lie side by side. A LoRA adapter adds to each product.
#[derive(Debug, Clone)]
pub struct Linear {
    pub input: Value,
    /// Most of a gate's values are near 0, which matters to a backend that rounds its input.
    pub input_is_gated: bool,
    pub matrices: Vec<TensorId>,
    pub epilogue: Epilogue,
    pub output: Value,
}

/// What a [`Linear`] does with its products while they are still in registers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Epilogue {
    Store,
    /// Adds them to the output, times a scale.
    Add(f32),
    /// Of two matrices, stores the activation of the first product times the second.
    Gated(Activation),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activation {
    Silu,
    /// GELU as approximated with tanh.
    Gelu,
}

impl Activation {
    /// Both activations are `x · sigmoid(x · (a + b·x²))`, so one kernel serves. Gives `[a, b]`.
    pub fn coefficients(self) -> [f32; 2] {
        const SQRT_8_OVER_PI: f32 = 1.595_769;
        match self {
            Self::Silu => [1.0, 0.0],
            Self::Gelu => [SQRT_8_OVER_PI, SQRT_8_OVER_PI * 0.044_715],
        }
    }
}

/// Adds a vector to each row in place, from a column on.
#[derive(Debug, Clone)]
pub struct Bias {
    pub value: Value,
    pub first_column: usize,
    pub bias: TensorId,
}

/// Applies an activation in place.
#[derive(Debug, Clone)]
pub struct Activate {
    pub value: Value,
    pub activation: Activation,
}

/// Rotates each row's first heads in place. A rotary pair's two values lie half a head apart.
#[derive(Debug, Clone)]
pub struct Rope {
    pub value: Value,
    pub heads: usize,
    pub head_size: usize,
    /// A position in [`Graph::rope_frequencies`].
    pub table: usize,
    /// Rotates the other way, which takes a gradient back.
    pub is_inverse: bool,
}

/// Grouped-query attention of each token over itself and its ancestors.
#[derive(Debug, Clone)]
pub struct Attention {
    /// The query heads, then the key heads, then the value heads.
    pub qkv: Value,
    pub heads: usize,
    pub kv_heads: usize,
    pub head_size: usize,
    pub scale: f32,
    /// How many tokens each one sees, itself included.
    pub window: Option<usize>,
    /// The index of its layer in the KV cache.
    pub layer: usize,
    pub output: Value,
}

impl Attention {
    /// A token's keys and values together, as the KV cache holds them.
    pub fn kv_width(&self) -> usize {
        2 * self.kv_heads * self.head_size
    }
}

/// Attention of each query over every row, with no mask and no cache. The queries may be gathered.
#[derive(Debug, Clone)]
pub struct FullAttention {
    pub queries: Value,
    /// The key heads, then the value heads.
    pub kv: Value,
    pub head_size: usize,
    pub scale: f32,
    pub output: Value,
}

/// Adds the input to the output.
#[derive(Debug, Clone)]
pub struct Add {
    pub input: Value,
    pub output: Value,
}

/// Keeps only the scored rows. After the last attention, the others no longer matter.
#[derive(Debug, Clone)]
pub struct Gather {
    pub input: Value,
    pub output: Value,
}

/// The output head: the targets' log-probabilities, from logits that are multiplied by `scale`.
#[derive(Debug, Clone)]
pub struct LogProbs {
    pub input: Value,
    pub head: TensorId,
    pub scale: f32,
}

impl Op {
    /// What a profile counts its time toward.
    pub fn step(&self) -> Step {
        match self {
            Self::Embed(_) => Step::Embedding,
            Self::Linear(_) => Step::Products,
            Self::Attention(_) | Self::FullAttention(_) => Step::Attention,
            Self::LogProbs(_) => Step::Head,
            _ => Step::Norms,
        }
    }

    pub fn as_attention(&self) -> Option<&Attention> {
        if let Self::Attention(op) = self { Some(op) } else { None }
    }

    /// The weights that it needs. Training graphs are always loaded whole, so their ops list none.
    pub(crate) fn tensors(&self) -> Vec<TensorId> {
        match self {
            Self::Linear(op) => op.matrices.clone(),
            Self::Embed(Embed { table: id, .. })
            | Self::Norm(Norm { weights: id, .. })
            | Self::LayerNorm(Norm { weights: id, .. })
            | Self::HeadNorm(HeadNorm { weights: id, .. })
            | Self::Bias(Bias { bias: id, .. })
            | Self::LogProbs(LogProbs { head: id, .. }) => vec![*id],
            _ => Vec::new(),
        }
    }

    /// All that it reads or writes.
    fn values(&self) -> Vec<Value> {
        self.clone().values_mut().into_iter().map(|value| *value).collect()
    }

    pub(crate) fn values_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Self::Training(op) => op.values_mut(),
            Self::Embed(Embed { output: value, .. })
            | Self::HeadNorm(HeadNorm { value, .. })
            | Self::Bias(Bias { value, .. })
            | Self::Activate(Activate { value, .. })
            | Self::Rope(Rope { value, .. })
            | Self::LogProbs(LogProbs { input: value, .. }) => vec![value],
            Self::Norm(Norm { input, output, .. })
            | Self::LayerNorm(Norm { input, output, .. })
            | Self::Linear(Linear { input, output, .. })
            | Self::Attention(Attention { qkv: input, output, .. })
            | Self::Add(Add { input, output })
            | Self::Gather(Gather { input, output }) => vec![input, output],
            Self::FullAttention(FullAttention { queries, kv, output, .. }) => {
                vec![queries, kv, output]
            }
        }
    }
}

/// A range of ops. Only the residual stream passes from one layer to the next.
#[derive(Debug, Clone)]
pub struct Layer {
    pub ops: Range<usize>,
    pub input: Value,
    pub output: Value,
    /// In a vision encoder: the keys and values of every row. The layer before made them, and left
    /// the residual stream as it was.
    pub keys: Option<Value>,
}

#[derive(Debug, Clone, Default)]
pub struct Graph {
    pub ops: Vec<Op>,
    pub tensors: Vec<TensorSpec>,
    pub layers: Vec<Layer>,
    /// For each kind of RoPE that the model has, each rotary pair's frequency.
    pub rope_frequencies: Vec<Vec<f32>>,
}

/// Where values are kept. Those whose lifetimes do not overlap share a buffer.
pub struct Buffers {
    pub widths: Vec<usize>,
    by_value: Vec<usize>,
}

impl Buffers {
    pub fn of(&self, value: Value) -> usize {
        self.by_value[value.id]
    }
}

impl Graph {
    pub(crate) fn declare(&mut self, names: Names, shape: &[usize]) -> TensorId {
        self.tensors.push(TensorSpec { names, shape: shape.into() });
        self.tensors.len() - 1
    }

    pub(crate) fn value_count(&self) -> usize {
        self.ops.iter().flat_map(Op::values).map(|value| value.id + 1).max().unwrap_or(0)
    }

    /// These layers' ops, and with the first one those of the embedding. A graph that trains is not
    /// divided, and counts as one layer.
    pub fn ops_of(&self, layers: Range<usize>) -> Range<usize> {
        let end = |count: usize| match count {
            0 => 0,
            _ => self.layers.get(count - 1).map_or(self.ops.len(), |layer| layer.ops.end),
        };
        end(layers.start)..end(layers.end)
    }

    /// The ops after the last layer.
    pub fn head_ops(&self) -> Range<usize> {
        self.layers.last().map_or(self.ops.len(), |layer| layer.ops.end)..self.ops.len()
    }

    /// The ops that read the residual stream after an earlier layer as the head does after the last,
    /// and the value that the first of them gathers. Their two values have buffers of their own.
    pub fn read_after(&self, layer: &Layer) -> (Vec<Op>, Value) {
        let [.., Op::Norm(norm), Op::LogProbs(head)] = &self.ops[..] else {
            return (Vec::new(), layer.output);
        };
        let [gathered, normed] =
            [1, 2].map(|after| Value { id: head.input.id + after, ..head.input });
        let ops = vec![
            Op::Gather(Gather { input: layer.output, output: gathered }),
            Op::Norm(Norm { input: gathered, output: normed, ..norm.clone() }),
            Op::LogProbs(LogProbs { input: normed, ..head.clone() }),
        ];
        (ops, gathered)
    }

    pub fn assign_buffers(&self) -> Buffers {
        let mut last_use = vec![0; self.value_count()];
        for (at, op) in self.ops.iter().enumerate() {
            op.values().iter().for_each(|value| last_use[value.id] = at);
        }
        let mut by_value = vec![None; last_use.len()];
        let (mut widths, mut busy_until) = (Vec::new(), Vec::new());
        for (at, op) in self.ops.iter().enumerate() {
            for value in op.values() {
                by_value[value.id].get_or_insert_with(|| {
                    let is_free =
                        |&buffer: &usize| widths[buffer] == value.width && busy_until[buffer] < at;
                    let buffer = (0..widths.len()).find(is_free).unwrap_or_else(|| {
                        widths.push(value.width);
                        busy_until.push(0);
                        widths.len() - 1
                    });
                    busy_until[buffer] = last_use[value.id];
                    buffer
                });
            }
        }
        let mut by_value: Vec<usize> =
            by_value.into_iter().map(Option::unwrap_or_default).collect();
        if let Some(Op::LogProbs(head)) = self.ops.last() {
            by_value.extend([widths.len(), widths.len() + 1]);
            widths.extend([head.input.width; 2]);
        }
        Buffers { widths, by_value }
    }

    /// For each layer, how many values its adapters have. It is empty unless this graph trains.
    pub fn gradient_lengths(&self) -> Vec<usize> {
        let mut lengths = Vec::new();
        for op in &self.ops {
            if let Op::Training(TrainingOp::MatrixGradient(op)) = op {
                lengths.resize(lengths.len().max(op.layer + 1), 0);
                lengths[op.layer] += op.positions().len();
            }
        }
        lengths
    }

    /// The rows of the output head, or 0 if there is none.
    pub fn vocabulary(&self) -> usize {
        let Some(Op::LogProbs(op)) = self.ops.last() else { return 0 };
        self.tensors[op.head].shape[0]
    }

    pub fn attentions(&self) -> impl Iterator<Item = &Attention> {
        self.ops.iter().filter_map(Op::as_attention)
    }

    pub fn linears(&self) -> impl Iterator<Item = &Linear> {
        self.ops.iter().filter_map(|op| if let Op::Linear(op) = op { Some(op) } else { None })
    }

    /// The cosine and sine for each rotary pair at each of these positions.
    /// GPUs get this table too, since their own sine is coarse.
    pub fn rotations(&self, table: usize, positions: &[u32]) -> Vec<[f32; 2]> {
        let frequencies = &self.rope_frequencies[table];
        let angles = positions
            .iter()
            .flat_map(|&at| frequencies.iter().map(move |frequency| at as f32 * frequency));
        angles.map(|angle| [angle.cos(), angle.sin()]).collect()
    }
}
