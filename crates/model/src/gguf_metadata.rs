//! The keys and values in a GGUF file's header.

use std::collections::HashMap;

use candle_core::quantized::gguf_file::Value;
use whosenorm_api::{Error, Result};

pub struct Metadata(pub HashMap<String, Value>);

fn as_number(value: &Value) -> Option<usize> {
    value.to_u64().ok().or_else(|| value.to_i32().ok()?.try_into().ok())?.try_into().ok()
}

impl Metadata {
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.to_string().ok().map(String::as_str)
    }

    /// A list with the same number for every layer counts as that number.
    pub fn number(&self, key: &str) -> Option<usize> {
        let Some((first, others)) = self.list(key).split_first() else {
            return as_number(self.0.get(key)?);
        };
        as_number(first).filter(|&first| others.iter().all(|other| as_number(other) == Some(first)))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.0.get(key)?.to_bool().ok()
    }

    pub fn list(&self, key: &str) -> &[Value] {
        self.0.get(key).and_then(|value| value.to_vec().ok()).map_or(&[], Vec::as_slice)
    }

    pub fn missing(key: &str) -> Error {
        Error::input(format!("the file's metadata has no usable {key}"))
    }

    /// The model's settings, which stand under its architecture's name.
    pub fn settings(&self) -> Section<'_> {
        self.section(self.text("general.architecture").unwrap_or("unnamed"))
    }

    pub fn section<'a>(&'a self, name: &'a str) -> Section<'a> {
        Section { metadata: self, name }
    }
}

/// The keys that begin with a name.
pub struct Section<'a> {
    metadata: &'a Metadata,
    pub name: &'a str,
}

impl Section<'_> {
    fn key(&self, key: &str) -> String {
        format!("{}.{key}", self.name)
    }

    pub fn has(&self, key: &str) -> bool {
        self.metadata.0.contains_key(&self.key(key))
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.metadata.text(&self.key(key))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.metadata.flag(&self.key(key))
    }

    pub fn number(&self, key: &str) -> Result<usize> {
        self.metadata.number(&self.key(key)).ok_or_else(|| Metadata::missing(&self.key(key)))
    }

    pub fn float(&self, key: &str) -> Result<f32> {
        let value = self.metadata.0.get(&self.key(key)).and_then(|value| value.to_f32().ok());
        value.ok_or_else(|| Metadata::missing(&self.key(key)))
    }
}
