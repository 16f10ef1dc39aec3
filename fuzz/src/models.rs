//! A GGUF header, or a `config.json` and a safetensors header, then each tensor's last row.

use std::io::Cursor;
use std::rc::Rc;

use serde_json::{Map, json};
use whosenorm_api::Result;
use whosenorm_model::source::ModelFile;
use whosenorm_model::{Checkpoint, Config, Format, architectures, seeded};

use crate::parts;

/// Inputs hold only headers. This many zeros follow as the weights.
const WEIGHT_BYTES: usize = 1 << 17;

pub fn read(input: &[u8]) -> Result<()> {
    let file = |name: &str, bytes: Vec<u8>| ModelFile {
        name: name.into(),
        source: Rc::new(bytes),
        sha256: Some(String::new()),
    };
    let weights = &[0; WEIGHT_BYTES][..];
    let files = if input.starts_with(b"{") {
        let [config, text_config, header] = parts(input);
        let length = (header.len() as u64).to_le_bytes();
        let length = if header.starts_with(b"{") { &length[..] } else { &[] };
        vec![
            file("config.json", config.into()),
            file("tokenizer.json", "{}".into()),
            file("tokenizer_config.json", text_config.into()),
            file("model.safetensors", [length, header, weights].concat()),
        ]
    } else {
        vec![file("model.gguf", [input, weights].concat())]
    };
    let checkpoint = Checkpoint::open("model", &files, &())?;
    checkpoint.info();
    for tensor in &checkpoint.network.tensors {
        let read = tensor.read_rows(tensor.rows - 1..tensor.rows, |_| {});
        read.expect("a tensor that was opened lies within its file");
    }
    Ok(())
}

pub fn seeds() -> Vec<Vec<u8>> {
    let forms = |architecture| {
        let usual = seeded::config(architecture);
        let config = Config {
            layers: 1,
            hidden: 32,
            intermediate: 32,
            head_size: 8,
            vocabulary: 4,
            ..usual
        };
        let [exact, listed, pieces] =
            gguf_headers(&seeded::checkpoint(architecture, config.clone(), Format::Q8_0, 1.0));
        [
            exact,
            listed,
            pieces,
            hub_headers(&seeded::checkpoint(architecture, config, Format::F16, 1.0)),
        ]
    };
    architectures::ALL.iter().copied().flat_map(forms).collect()
}

/// With a whole `tokenizer.json`, and with only llama.cpp's lists for each kind of tokenizer.
fn gguf_headers(checkpoint: &Checkpoint) -> [Vec<u8>; 3] {
    let mut file = Cursor::new(Vec::new());
    checkpoint.write_gguf(&mut file, &()).unwrap();
    let mut exact = file.into_inner();
    exact.truncate(exact.len() - checkpoint.bytes() as usize);
    let listed = replaced(&exact, "huggingface", "-uggingface");
    let pieces = replaced(&listed, "\u{4}\0\0\0\0\0\0\0gpt2", "\u{5}\0\0\0\0\0\0\0llama");
    // Any list will do for the scores, without which no merges are looked for.
    let pieces = replaced(
        &pieces,
        "\u{19}\0\0\0\0\0\0\0tokenizer.ggml.token_type",
        "\u{15}\0\0\0\0\0\0\0tokenizer.ggml.scores",
    );
    [exact, listed, pieces]
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
}

fn hub_headers(Checkpoint { architecture, config, network, .. }: &Checkpoint) -> Vec<u8> {
    let settings = json!({
        "model_type": architecture.model_types[0], "num_hidden_layers": config.layers,
        "hidden_size": config.hidden, "intermediate_size": config.intermediate,
        "num_attention_heads": config.heads, "num_key_value_heads": config.kv_heads,
        "head_dim": config.head_size, "vocab_size": config.vocabulary, "rms_norm_eps": 1e-5,
        "max_position_embeddings": config.context, "tie_word_embeddings": config.tied,
        "layer_types": ["attention"], "position_embedding_type": "rope",
        "shared_intermediate_size": config.intermediate,
        "rope_scaling": {
            "rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4,
            "original_max_position_embeddings": 32,
        },
    });
    let text = json!({"bos_token": {"content": "a"}, "chat_template": [{"name": "default"}]});
    let (mut header, mut end) = (Map::new(), 0);
    for tensor in &network.tensors {
        let (kind, range) = (tensor.format.name().to_uppercase(), [end, end + tensor.bytes()]);
        let entry = json!({"dtype": kind, "shape": tensor.shape(), "data_offsets": range});
        header.insert(tensor.names.hub.clone(), entry);
        end = range[1];
    }
    format!("{settings}\0{text}\0{}", json!(header)).into()
}
