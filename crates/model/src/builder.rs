//! Builds a decoder's graph. It adds the embedding and the head, and an architecture adds each layer.

use crate::config::{Config, RopeScaling};
use crate::graph::{
    Activation, Add, Attention, Bias, Embed, Epilogue, Gather, Graph, HeadNorm, Layer, Linear,
    LogProbs, Norm, Op, Rope, TensorId, Value,
};
use crate::tensor::{Alias, Names};

/// What a layer's tensor is called in GGUF files and in safetensors files.
#[derive(Clone, Copy)]
pub struct Name {
    gguf: &'static str,
    hub: &'static str,
    alias: Option<(&'static str, usize, usize)>,
}

impl Name {
    pub const fn new(gguf: &'static str, hub: &'static str) -> Self {
        Self { gguf, hub, alias: None }
    }

    /// Some safetensors files hold it as one of the equal parts of this matrix instead.
    pub const fn or_part_of(self, hub: &'static str, part: usize, parts: usize) -> Self {
        Self { alias: Some((hub, part, parts)), ..self }
    }
}

const QKV: [Name; 3] = [
    Name::new("attn_q", "self_attn.q_proj"),
    Name::new("attn_k", "self_attn.k_proj"),
    Name::new("attn_v", "self_attn.v_proj"),
];
const QK_NORMS: [Name; 2] =
    [Name::new("attn_q_norm", "self_attn.q_norm"), Name::new("attn_k_norm", "self_attn.k_norm")];

pub struct Builder<'a> {
    pub config: &'a Config,
    /// The number of the layer that is being built, from 0.
    pub layer: usize,
    pub residual: Value,
    graph: Graph,
    values: usize,
}

impl<'a> Builder<'a> {
    pub fn decoder(config: &'a Config, add_layer: fn(&mut Builder)) -> Graph {
        let residual = Value { id: 0, width: config.hidden, is_gathered: false };
        let mut builder = Self { config, layer: 0, residual, graph: Graph::default(), values: 1 };
        let table_shape = [config.vocabulary, config.hidden];
        let table = builder.model_tensor("token_embd", "model.embed_tokens", &table_shape);
        builder.push(Op::Embed(Embed { table, scale: config.scales.embedding, output: residual }));
        for layer in 0..config.layers {
            let (first_op, input) = (builder.graph.ops.len(), builder.residual);
            builder.layer = layer;
            add_layer(&mut builder);
            let ops = first_op..builder.graph.ops.len();
            builder.graph.layers.push(Layer { ops, input, output: builder.residual, keys: None });
        }
        let weights = builder.model_tensor("output_norm", "model.norm", &[config.hidden]);
        let input = builder.norm_with(builder.residual, weights);
        let head = if config.tied {
            table
        } else {
            builder.model_tensor("output", "lm_head", &table_shape)
        };
        builder.push(Op::LogProbs(LogProbs {
            input,
            head,
            scale: config.scales.logit_divisor.recip(),
        }));
        builder.graph
    }

    pub fn norm(&mut self, input: Value, name: Name) -> Value {
        let weights = self.tensor(name, "weight", &[input.width]);
        self.norm_with(input, weights)
    }

    /// Queries, keys and values, side by side.
    pub fn qkv(&mut self, input: Value) -> Value {
        let widths = self.qkv_widths();
        let output = self.value_like(input, widths.iter().sum());
        self.multiply(input, QKV.into_iter().zip(widths), Epilogue::Store, output)
    }

    pub fn qkv_bias(&mut self, qkv: Value) {
        let mut first_column = 0;
        for (name, width) in QKV.into_iter().zip(self.qkv_widths()) {
            let bias = self.tensor(name, "bias", &[width]);
            self.push(Op::Bias(Bias { value: qkv, first_column, bias }));
            first_column += width;
        }
    }

    /// Normalizes the queries and the keys, each in groups of its size here.
    pub fn qk_norm(&mut self, qkv: Value, sizes: [usize; 2]) {
        let [queries, keys, _] = self.qkv_widths();
        let parts = [0..queries, queries..queries + keys];
        for ((name, size), columns) in QK_NORMS.into_iter().zip(sizes).zip(parts) {
            let (weights, epsilon) =
                (self.tensor(name, "weight", &[size]), self.config.norm_epsilon);
            self.push(Op::HeadNorm(HeadNorm { value: qkv, columns, weights, epsilon }));
        }
    }

    pub fn rope(&mut self, qkv: Value) {
        self.rope_with(qkv, self.config.rope_base, &self.config.rope_scaling);
    }

    pub fn rope_with(&mut self, qkv: Value, base: f32, scaling: &RopeScaling) {
        let Config { heads, kv_heads, head_size, .. } = *self.config;
        let (frequencies, tables) =
            (scaling.frequencies(base, head_size), &mut self.graph.rope_frequencies);
        let table = tables.iter().position(|known| *known == frequencies).unwrap_or_else(|| {
            tables.push(frequencies);
            tables.len() - 1
        });
        self.push(Op::Rope(Rope {
            value: qkv,
            heads: heads + kv_heads,
            head_size,
            table,
            is_inverse: false,
        }));
    }

    /// In the last layer, it also drops the rows that are not scored, from the residual too.
    pub fn attention(&mut self, qkv: Value, window: Option<usize>) -> Value {
        let Config { heads, kv_heads, head_size, layers, .. } = *self.config;
        let (scale, layer) = (self.config.attention_scale(), self.layer);
        let output = self.value_like(qkv, self.config.query_width());
        self.push(Op::Attention(Attention {
            qkv,
            heads,
            kv_heads,
            head_size,
            scale,
            window,
            layer,
            output,
        }));
        if layer + 1 < layers {
            return output;
        }
        self.residual = self.gather(self.residual);
        self.gather(output)
    }

    pub fn gated(&mut self, input: Value, gate_and_up: [Name; 2], activation: Activation) -> Value {
        let output = self.value_like(input, self.config.intermediate);
        let matrices = gate_and_up.map(|name| (name, output.width));
        self.multiply(input, matrices, Epilogue::Gated(activation), output)
    }

    /// Projects to the residual stream's width.
    pub fn project(&mut self, input: Value, name: Name) -> Value {
        let output = self.value_like(input, self.config.hidden);
        self.multiply(input, [(name, output.width)], Epilogue::Store, output)
    }

    /// Projects, and adds that to the residual stream.
    pub fn add_projection(&mut self, input: Value, name: Name) {
        let (epilogue, output) = (Epilogue::Add(self.config.scales.residual), self.residual);
        self.multiply(input, [(name, output.width)], epilogue, output);
    }

    /// Normalizes, and adds that to the residual stream.
    pub fn add_norm(&mut self, input: Value, name: Name) {
        let input = self.norm(input, name);
        self.push(Op::Add(Add { input, output: self.residual }));
    }

    fn qkv_widths(&self) -> [usize; 3] {
        [self.config.query_width(), self.config.key_width(), self.config.key_width()]
    }

    fn norm_with(&mut self, input: Value, weights: TensorId) -> Value {
        let (epsilon, output) = (self.config.norm_epsilon, self.value_like(input, input.width));
        self.push(Op::Norm(Norm { input, weights, epsilon, output }));
        output
    }

    fn gather(&mut self, input: Value) -> Value {
        let output = Value { is_gathered: true, ..self.value_like(input, input.width) };
        self.push(Op::Gather(Gather { input, output }));
        output
    }

    /// Each matrix comes with its number of rows.
    fn multiply(
        &mut self,
        input: Value,
        matrices: impl IntoIterator<Item = (Name, usize)>,
        epilogue: Epilogue,
        output: Value,
    ) -> Value {
        let matrices = matrices
            .into_iter()
            .map(|(name, rows)| self.tensor(name, "weight", &[rows, input.width]))
            .collect();
        let input_is_gated = matches!(
            self.graph.ops.last(),
            Some(Op::Linear(Linear { epilogue: Epilogue::Gated(_), output, .. })) if *output == input
        );
        self.push(Op::Linear(Linear { input, input_is_gated, matrices, epilogue, output }));
        output
    }

    fn push(&mut self, op: Op) {
        self.graph.ops.push(op);
    }

    /// A new value with the same rows.
    fn value_like(&mut self, other: Value, width: usize) -> Value {
        self.values += 1;
        Value { id: self.values - 1, width, ..other }
    }

    fn tensor(&mut self, name: Name, kind: &str, shape: &[usize]) -> TensorId {
        let on_hub = |module: &str| format!("model.layers.{}.{module}.{kind}", self.layer);
        let names = Names {
            gguf: format!("blk.{}.{}.{kind}", self.layer, name.gguf),
            hub: on_hub(name.hub),
            alias: name.alias.map(|(module, part, parts)| Alias {
                name: on_hub(module),
                part,
                parts,
            }),
        };
        self.graph.declare(names, shape)
    }

    fn model_tensor(&mut self, gguf: &str, hub: &str, shape: &[usize]) -> TensorId {
        self.graph.declare(
            Names { gguf: format!("{gguf}.weight"), hub: format!("{hub}.weight"), alias: None },
            shape,
        )
    }
}
