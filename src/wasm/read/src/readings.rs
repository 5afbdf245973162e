//! Builds readings as JavaScript objects, with the keys in the order that HTTP gives them.

use js_sys::{Array, Date, Object};
use mintid::{FieldValue, Reading};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A plain assignment. With `Reflect::set`, `inspect` takes half as long again.
    #[wasm_bindgen(extends = Object)]
    type Record;
    #[wasm_bindgen(method, indexing_setter)]
    fn set(this: &Record, key: &str, value: JsValue);
}

pub fn to_js(readings: &[Reading]) -> JsValue {
    readings.iter().map(reading).collect::<Array>().into()
}

fn reading(reading: &Reading) -> JsValue {
    let fields = reading.fields.iter().map(|(name, value)| match value {
        FieldValue::Number(number) => (name.as_str(), Some((*number as f64).into())),
        FieldValue::Text(text) => (name.as_str(), Some(text.into())),
    });
    object([
        ("format", Some(reading.format.into())),
        ("canonical", Some(reading.canonical.as_str().into())),
        ("version", reading.version.map(|version| (version as f64).into())),
        ("layout", reading.layout.map(JsValue::from)),
        ("from", reading.from.map(JsValue::from)),
        ("time", reading.unix_ms.map(|unix_ms| Date::new(&(unix_ms as f64).into()).into())),
        ("fields", Some(object(fields))),
        ("warnings", Some(reading.warnings.iter().copied().map(JsValue::from).collect::<Array>().into())),
    ])
}

/// Leaves out each key that has no value.
fn object<'a>(entries: impl IntoIterator<Item = (&'a str, Option<JsValue>)>) -> JsValue {
    let object: Record = Object::new().unchecked_into();
    for (key, value) in entries {
        if let Some(value) = value {
            object.set(key, value);
        }
    }
    object.into()
}
