//! Rust values as the JavaScript values that workers exchange.

use js_sys::{Array, Object, Reflect, Uint8Array};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::{JsCast, JsValue};
use whosenorm_api::{Error, Result};

/// A worker's file name has no hash, so a cache can pair a new page with an old worker.
/// They compare this first.
pub const BUILD: &str = match option_env!("WHOSENORM_BUILD") {
    Some(build) => build,
    None => whosenorm_api::VERSION,
};

/// Whole numbers become BigInts, since a run's seed may have 64 bits.
const SERIALIZER: Serializer =
    Serializer::new().serialize_missing_as_null(true).serialize_large_number_types_as_bigints(true);

pub fn encode(value: &impl Serialize) -> Result<JsValue> {
    value.serialize(&SERIALIZER).map_err(Error::internal)
}

/// The buffers of an encoded value's typed arrays, which a message can hand over without a copy.
/// Lists are not searched, since they can be long and hold few.
pub fn buffers(encoded: &JsValue) -> Array {
    if let Some(bytes) = encoded.dyn_ref::<Uint8Array>() {
        return Array::of1(&bytes.buffer());
    }
    let fields = encoded.dyn_ref().filter(|_| !encoded.is_array()).map(Object::values);
    fields.into_iter().flatten().flat_map(|field| buffers(&field)).collect()
}

pub fn decode<T: DeserializeOwned>(value: JsValue) -> Result<T> {
    serde_wasm_bindgen::from_value(value).map_err(|_| other_version())
}

pub fn other_version() -> Error {
    Error::internal("The page and its worker are from different versions. Reload the page.")
}

pub fn object(fields: &[(&str, &JsValue)]) -> Object {
    let object = Object::new();
    for (key, value) in fields {
        Reflect::set(&object, &(*key).into(), value).expect("a new object takes any field");
    }
    object
}

pub fn field(object: &JsValue, key: &str) -> Option<JsValue> {
    Reflect::get(object, &key.into()).ok().filter(|value| !value.is_undefined())
}
