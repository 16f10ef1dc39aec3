//! Builds the encoder's graph. Each layer computes only the gathered rows, so that several workers can
//! share a picture. Attention needs every row's keys and values, so those are a layer of their own.

use super::config::VisionConfig;
use crate::graph::{
    Activate, Activation, Add, Bias, Embed, Epilogue, FullAttention, Gather, Graph, Layer, Linear,
    Norm, Op, TensorId, Value,
};
use crate::tensor::Names;

/// A module's names in GGUF files and in safetensors files.
struct Module(String, String);

fn module(gguf: &str, hub: &str) -> Module {
    Module(format!("v.{gguf}"), format!("model.vision_model.{hub}"))
}

fn in_block(number: usize, gguf: &str, hub: &str) -> Module {
    module(&format!("blk.{number}.{gguf}"), &format!("encoder.layers.{number}.{hub}"))
}

struct Builder<'a> {
    config: &'a VisionConfig,
    graph: Graph,
    values: usize,
}

impl VisionConfig {
    pub(crate) fn graph(&self, decoder_width: usize) -> Graph {
        let mut builder = Builder { config: self, graph: Graph::default(), values: 0 };
        builder.layer(3 * self.patch * self.patch, None, Builder::embed_patches);
        for number in 0..self.layers {
            let kv = builder.layer(self.hidden, None, |builder, input| builder.keys(number, input));
            let kv = Value { is_gathered: false, ..kv };
            builder.layer(self.hidden, Some(kv), |builder, input| builder.block(number, input, kv));
        }
        let joined = self.hidden * self.shuffle * self.shuffle;
        builder.layer(joined, None, |builder, input| builder.connector(input, decoder_width));
        builder.graph
    }
}

impl Builder<'_> {
    /// Gives the layer's output.
    fn layer(
        &mut self,
        width: usize,
        keys: Option<Value>,
        add_ops: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let (first_op, input) = (self.graph.ops.len(), self.value(width, true));
        let output = add_ops(self, input);
        self.graph.layers.push(Layer { ops: first_op..self.graph.ops.len(), input, output, keys });
        output
    }

    /// A row's token is its position. The convolution's stride is its size, so it is a product.
    fn embed_patches(&mut self, patches: Value) -> Value {
        let (hidden, positions) = (self.config.hidden, self.config.grid().pow(2));
        let position = module("position_embd", "embeddings.position_embedding");
        let table = self.tensor(&position, "weight", &[positions, hidden]);
        let output =
            self.project(patches, &[module("patch_embd", "embeddings.patch_embedding")], hidden);
        let (every_position, input) = (self.value(hidden, false), self.value(hidden, true));
        self.graph.ops.extend([
            Op::Embed(Embed { table, scale: 1.0, output: every_position }),
            Op::Gather(Gather { input: every_position, output: input }),
            Op::Add(Add { input, output }),
        ]);
        output
    }

    fn keys(&mut self, number: usize, input: Value) -> Value {
        let part = |gguf, hub| in_block(number, gguf, hub);
        let normed = self.layer_norm(input, &part("ln1", "layer_norm1"));
        let key_and_value =
            [part("attn_k", "self_attn.k_proj"), part("attn_v", "self_attn.v_proj")];
        self.project(normed, &key_and_value, self.config.hidden)
    }

    fn block(&mut self, number: usize, residual: Value, kv: Value) -> Value {
        let VisionConfig { hidden, intermediate, heads, layers, .. } = *self.config;
        let part = |gguf, hub| in_block(number, gguf, hub);
        let normed = self.layer_norm(residual, &part("ln1", "layer_norm1"));
        let queries = self.project(normed, &[part("attn_q", "self_attn.q_proj")], hidden);
        let (head_size, output) = (hidden / heads, self.value(hidden, true));
        let scale = (head_size as f32).sqrt().recip();
        self.graph.ops.push(Op::FullAttention(FullAttention {
            queries,
            kv,
            head_size,
            scale,
            output,
        }));
        self.affine(
            output,
            &[part("attn_out", "self_attn.out_proj")],
            Epilogue::Add(1.0),
            residual,
        );

        let normed = self.layer_norm(residual, &part("ln2", "layer_norm2"));
        let inner = self.project(normed, &[part("ffn_up", "mlp.fc1")], intermediate);
        self.graph.ops.push(Op::Activate(Activate { value: inner, activation: Activation::Gelu }));
        self.affine(inner, &[part("ffn_down", "mlp.fc2")], Epilogue::Add(1.0), residual);
        if number + 1 < layers {
            return residual;
        }
        self.layer_norm(residual, &module("post_ln", "post_layernorm"))
    }

    fn connector(&mut self, joined: Value, decoder_width: usize) -> Value {
        let name = Module("mm.model.fc".into(), "model.connector.modality_projection.proj".into());
        let output = self.value(decoder_width, true);
        self.multiply(joined, &[name], Epilogue::Store, output);
        output
    }

    fn layer_norm(&mut self, input: Value, name: &Module) -> Value {
        let weights = self.tensor(name, "weight", &[input.width]);
        let (epsilon, output) =
            (self.config.norm_epsilon, self.value(input.width, input.is_gathered));
        self.graph.ops.push(Op::LayerNorm(Norm { input, weights, epsilon, output }));
        self.bias(output, name, 0, input.width);
        output
    }

    /// Each module's result is `width` wide, and they lie side by side.
    fn project(&mut self, input: Value, names: &[Module], width: usize) -> Value {
        let output = self.value(names.len() * width, input.is_gathered);
        self.affine(input, names, Epilogue::Store, output);
        output
    }

    fn affine(&mut self, input: Value, names: &[Module], epilogue: Epilogue, output: Value) {
        self.multiply(input, names, epilogue, output);
        let width = output.width / names.len();
        for (at, name) in names.iter().enumerate() {
            self.bias(output, name, at * width, width);
        }
    }

    fn multiply(&mut self, input: Value, names: &[Module], epilogue: Epilogue, output: Value) {
        let shape = [output.width / names.len(), input.width];
        let matrices = names.iter().map(|name| self.tensor(name, "weight", &shape)).collect();
        let input_is_gated = matches!(self.graph.ops.last(), Some(Op::Activate(_)));
        self.graph.ops.push(Op::Linear(Linear {
            input,
            input_is_gated,
            matrices,
            epilogue,
            output,
        }));
    }

    fn bias(&mut self, value: Value, name: &Module, first_column: usize, width: usize) {
        let bias = self.tensor(name, "bias", &[width]);
        self.graph.ops.push(Op::Bias(Bias { value, first_column, bias }));
    }

    fn value(&mut self, width: usize, is_gathered: bool) -> Value {
        self.values += 1;
        Value { id: self.values - 1, width, is_gathered }
    }

    /// Two layers share the first norm of a block.
    fn tensor(&mut self, Module(gguf, hub): &Module, kind: &str, shape: &[usize]) -> TensorId {
        let (gguf, hub) = (format!("{gguf}.{kind}"), format!("{hub}.{kind}"));
        let declared = self.graph.tensors.iter().position(|spec| spec.names.gguf == gguf);
        declared.unwrap_or_else(|| self.graph.declare(Names { gguf, hub, alias: None }, shape))
    }
}
