//! Values shaped like JSON, across the boundary. Nothing on a minting path comes through here.

use js_sys::{Array, Number, Reflect};
use mintid::{Code, Error, Layout, LayoutSpec, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

/// Far more than a layout may have, and few enough to read quickly.
const MAX_FIELDS_READ: usize = 1_000;

/// Reads a value, or fails with `code` and `message`.
pub fn from_js<T: DeserializeOwned>(value: JsValue, code: Code, message: &'static str) -> Result<T> {
    serde_wasm_bindgen::from_value(value).map_err(|_| Error::new(code, message))
}

/// Writes `None` as `null`, so that a record is the same after a store has turned it into JSON and back.
pub fn to_js(value: &impl Serialize) -> Result<JsValue> {
    value.serialize(&Serializer::json_compatible()).map_err(|_| Error::invalid("a number is past 2^53"))
}

/// A preset's name, a custom layout, or `undefined` for the default.
pub fn layout(value: JsValue) -> Result<Layout> {
    let shape = "a layout is a preset's name or { epochMs, tickMs, fields: [name, bits][] }, in whole numbers";
    match value.as_string() {
        Some(name) => Layout::preset(&name),
        None if value.is_undefined() => Ok(Layout::default()),
        None => custom_layout(&value).ok_or(Error::invalid(shape))?.try_into(),
    }
}

/// The module that reads IDs takes no other object, so this spares it serde.
fn custom_layout(layout: &JsValue) -> Option<LayoutSpec> {
    let get = |key: &str| Reflect::get(layout, &key.into()).ok();
    let field = |pair: JsValue| {
        let pair: Array = pair.dyn_into().ok()?;
        Some((pair.get(0).as_string()?, whole(pair.get(1))?.try_into().ok()?))
    };
    let fields = Array::from(&get("fields").filter(JsValue::is_object)?);
    Some(LayoutSpec {
        epoch_ms: whole(get("epochMs")?)?,
        tick_ms: whole(get("tickMs")?)?,
        fields: fields.iter().take(MAX_FIELDS_READ).map(field).collect::<Option<_>>()?,
    })
}

fn whole(value: JsValue) -> Option<u64> {
    if value.is_bigint() {
        return value.try_into().ok();
    }
    value.as_f64().filter(|number| *number >= 0.0 && Number::is_integer(&value)).map(|number| number as u64)
}
