//! Which program a server is, and which model it runs.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use whosenorm_api::digest::sha256;
use whosenorm_api::origin::{BackendKind, Device, ModelInfo, Origin, UNVERIFIED};
use whosenorm_api::{Error, Remedy, Result};

use crate::client::Client;
use crate::fault::{Answer, Fault, supported};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Vllm,
    Llama,
    Ollama,
    Other,
}

pub struct Server {
    client: Client,
    /// As the server spells it, which may be a path.
    model: String,
    pub kind: Kind,
    /// What the server says of the model's start token, if anything.
    pub start_token: Option<String>,
    pub origin: Origin,
}

/// What a server says of itself and its model.
#[derive(Default)]
struct Statement {
    version: Value,
    weights: Value,
    /// Whatever tells this model from another of the same name.
    marks: Value,
    template: Value,
    start_token: Value,
}

impl Server {
    pub fn identify(client: Client, wanted: Option<&str>) -> Result<Self> {
        let listing = match client.get("/v1/models") {
            Err(fault @ (Fault::Denied(_) | Fault::Fatal(_))) if wanted.is_none() => {
                return Err(fault.into());
            }
            Err(fault) if wanted.is_none() => {
                let advice = "No model is named, and none is listed";
                return Err(Error::from(fault).within(advice).with(Remedy::NameModel));
            }
            answer => or_null(answer)?,
        };
        let listed = listing["data"].as_array().map_or(&[][..], Vec::as_slice);
        let entry = match wanted {
            Some(wanted) => find(listed, wanted),
            None => listed.first(),
        };
        let model = entry.and_then(|entry| entry["id"].as_str()).or(wanted).ok_or_else(|| {
            Error::input("The endpoint lists no model, so it may have none loaded.")
                .with(Remedy::NameModel)
        })?;
        let (kind, statement) = ask(&client, entry.or(listed.first()), model)?;
        // llama-server accepts any model name, so the run would record the wrong one.
        if entry.is_none() && !listed.is_empty() && kind != Kind::Other {
            let names = listed.iter().filter_map(|entry| entry["id"].as_str()).map(last_part);
            let names = client.quote(&names.collect::<Vec<_>>().join(", "));
            return Err(Error::input(format!(
                "The endpoint has no model “{}”. It lists {names}.",
                client.quote(model)
            )));
        }
        Ok(Self {
            origin: origin(&client, kind, model, &statement),
            start_token: statement.start_token.as_str().map(String::from),
            model: model.to_owned(),
            kind,
            client,
        })
    }

    /// Every request names the model.
    pub fn post(&self, path: &str, mut body: Value) -> Answer<Value> {
        body["model"] = json!(self.model);
        self.client.post(path, &body)
    }
}

/// Gateways deny the routes that they do not know, so here that is no sign of a wrong key.
fn or_null(answer: Answer<Value>) -> Result<Value> {
    match answer {
        Err(Fault::Denied(_)) => Ok(Value::Null),
        answer => Ok(supported(answer)?.unwrap_or_default()),
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path)
}

fn find<'a>(listed: &'a [Value], wanted: &str) -> Option<&'a Value> {
    let is_short_for = |entry: &&Value| {
        let id = entry["id"].as_str().unwrap_or_default();
        last_part(id) == wanted
            || id.strip_suffix(":latest") == Some(wanted)
            || entry["aliases"].as_array().is_some_and(|aliases| aliases.contains(&json!(wanted)))
    };
    listed.iter().find(|entry| entry["id"] == wanted).or_else(|| listed.iter().find(is_short_for))
}

fn ask(client: &Client, entry: Option<&Value>, model: &str) -> Result<(Kind, Statement)> {
    let get = |path: &str| or_null(client.get(path));
    let entry = entry.unwrap_or(&Value::Null);
    if entry["owned_by"] == "vllm" {
        let (version, marks) = (get("/version")?["version"].clone(), entry["root"].clone());
        return Ok((Kind::Vllm, Statement { version, marks, ..Statement::default() }));
    }
    let props = get(&format!("/props?model={}", utf8_percent_encode(model, NON_ALPHANUMERIC)))?;
    if entry["owned_by"] == "llamacpp" || props["default_generation_settings"].is_object() {
        let file = props["model_path"].as_str().map(last_part);
        let statement = Statement {
            version: props["build_info"].clone(),
            weights: props["model_ftype"].clone(),
            marks: json!([file, entry["meta"]["n_params"], entry["meta"]["size"]]),
            template: props["chat_template"].clone(),
            start_token: props["bos_token"].clone(),
        };
        return Ok((Kind::Llama, statement));
    }
    let version = get("/api/version")?["version"].clone();
    if version.is_string()
        && let Some(tags) = get("/api/tags")?["models"].as_array()
    {
        let tag = tags.iter().find(|tag| tag["name"] == model).unwrap_or(&Value::Null);
        let (weights, marks) =
            (tag["details"]["quantization_level"].clone(), tag["digest"].clone());
        return Ok((Kind::Ollama, Statement { version, weights, marks, ..Statement::default() }));
    }
    Ok((Kind::Other, Statement::default()))
}

fn origin(client: &Client, kind: Kind, model: &str, statement: &Statement) -> Origin {
    let stated = |value: &Value| {
        let text = value.as_str().filter(|text| !text.is_empty() && !text.contains(['/', '\\']));
        text.map(|text| client.quote_name(text))
    };
    let program = match kind {
        Kind::Vllm => "vLLM",
        Kind::Llama => "llama-server",
        Kind::Ollama => "Ollama",
        Kind::Other => "OpenAI-compatible server",
    };
    let unverified =
        format!("{UNVERIFIED}{}", sha256(json!([program, model, statement.marks]).to_string()));
    Origin {
        model: ModelInfo {
            name: last_part(&client.quote_name(model)).to_owned(),
            weights: stated(&statement.weights)
                .map_or("unknown".into(), |text| text.to_lowercase()),
            source_sha256: unverified.clone(),
            tokenizer_sha256: unverified,
            template_sha256: statement.template.as_str().map(sha256),
            adapter: None,
        },
        device: Device {
            numerics: Default::default(),
            backend: BackendKind::Endpoint,
            name: stated(&statement.version)
                .map_or(program.into(), |version| format!("{program} {version}")),
            hardware_gpu: false,
        },
    }
}
