//! `inspect`, `timeOf`, `idType`, `bounds` and `convert`.

mod readings;

use mintid::formats::Ksuid;
use mintid::internal::IdType;
use mintid::{Code, Encoding, Error, Layout, Uuid, bounds};
use mintid_boundary::{MintError, values};
use wasm_bindgen::prelude::*;

fn given(layout: JsValue) -> mintid::Result<Option<Layout>> {
    if layout.is_undefined() { Ok(None) } else { values::layout(layout).map(Some) }
}

#[wasm_bindgen]
pub fn inspect(id: &str, layout: JsValue, now_ms: f64) -> Result<JsValue, MintError> {
    Ok(readings::to_js(&mintid::inspect(id, given(layout)?.as_ref(), now_ms as u64)?))
}

/// The fast path: a time, or NaN if `timeOf` must decide. A `Result` would cross as an array.
#[wasm_bindgen(js_name = timeOfBare)]
pub fn time_of_bare(id: &str) -> f64 {
    mintid::internal::time_of_bare(id.as_bytes()).map_or(f64::NAN, |unix_ms| unix_ms as f64)
}

#[wasm_bindgen(js_name = timeOf)]
pub fn time_of(id: &str, layout: JsValue, now_ms: f64) -> Result<f64, MintError> {
    Ok(mintid::time_of(id, given(layout)?.as_ref(), now_ms as u64)? as f64)
}

/// A binary ID as text that the other exports read.
#[wasm_bindgen(js_name = fromBytes)]
pub fn from_bytes(bytes: &[u8]) -> Result<String, MintError> {
    match (bytes.try_into(), bytes.try_into()) {
        (Ok(bytes), _) => Ok(Uuid::from_bytes(bytes).simple().to_string()),
        (_, Ok(bytes)) => Ok(Ksuid(bytes).to_string()),
        _ => Err(Error::new(Code::InvalidId, "an ID in binary has 16 bytes, or 20 if it is a KSUID").into()),
    }
}

/// The type's pattern, and after a space its greatest ID if it has one.
#[wasm_bindgen(js_name = describeType)]
pub fn describe_type(format: &str, prefix: Option<String>, layout: JsValue) -> Result<String, MintError> {
    let id_type = IdType::named(format, prefix, given(layout)?)?;
    Ok(id_type.pattern() + " " + &id_type.greatest().unwrap_or_default())
}

#[wasm_bindgen(js_name = parseAs)]
pub fn parse_as(id: &str, format: &str, prefix: Option<String>, layout: JsValue) -> Result<String, MintError> {
    Ok(IdType::named(format, prefix, given(layout)?)?.parse(id)?)
}

#[wasm_bindgen]
pub fn convert(id: &str, to: &str, from: Option<String>, prefix: Option<String>) -> Result<String, MintError> {
    let to = Encoding::named(to, prefix.as_deref().unwrap_or_default())?;
    Error::require(prefix.is_none() || matches!(to, Encoding::TypeId(_)), "only a typeid has a prefix")?;
    Ok(mintid::transcode(id, from.map(|name| Encoding::named(&name, "")).transpose()?, to)?)
}

/// The low and the high ID, with a space between them. With a `layout`, they are Snowflakes.
#[wasm_bindgen]
pub fn bounds(format: &str, layout: JsValue, from: f64, to: f64) -> Result<String, MintError> {
    Error::require(from >= 0.0 && to >= 0.0, "a time must not be before 1970")?;
    let ids = bounds::as_text(format, given(layout)?.as_ref(), from as u64..to as u64)?;
    Ok(ids.start + " " + &ids.end)
}
