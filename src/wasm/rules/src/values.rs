//! Structured values across the boundary. Nothing on a minting path comes through here.

use mintid::{Error, Layout, LayoutSpec, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;

pub fn from_js<T: DeserializeOwned>(value: JsValue, what: &str) -> Result<T> {
    serde_wasm_bindgen::from_value(value).map_err(|cause| Error::invalid(format!("{what} is malformed ({cause})")))
}

pub fn to_js(value: &impl Serialize) -> Result<JsValue> {
    value.serialize(&Serializer::json_compatible()).map_err(|cause| Error::invalid(cause.to_string()))
}

/// A preset's name, a custom layout, or `undefined` for the default.
pub fn layout(value: JsValue) -> Result<Layout> {
    match value.as_string() {
        Some(name) => Layout::preset(&name),
        None if value.is_undefined() => Ok(Layout::default()),
        None => from_js::<LayoutSpec>(value, "the layout")?.try_into(),
    }
}
