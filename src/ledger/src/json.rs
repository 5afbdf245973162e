//! JSON from people, with errors that name the key.

use serde::de::DeserializeOwned;
use serde_json::Value;

use mintid::{Error, Result};

/// Reads a JSON object. Empty text is an empty object, and a byte order mark is passed over.
pub fn parse<T: DeserializeOwned>(text: &[u8]) -> Result<T> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
    let value = serde_json::from_slice(if text.is_empty() { b"{}" } else { text });
    from_value(value.map_err(|cause| Error::invalid(format!("the body is not valid JSON: {cause}")))?)
}

pub(crate) fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    Error::require(value.is_object(), "expected a JSON object")?;
    serde_path_to_error::deserialize(value).map_err(|cause| Error::invalid(cause.to_string()))
}
