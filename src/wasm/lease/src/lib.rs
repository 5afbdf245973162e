//! The module behind leased IDs and fixed worker IDs. Times are `Date.now()` or `performance.now()`, and IDs are `bigint`s.

mod convert;
mod minter;
mod past;
mod writer;

use mintid_boundary::{MintError, values};
use wasm_bindgen::prelude::*;

/// Stands for "no ID", which costs less to return than `undefined`.
const NONE: i64 = -1;

/// The version of the package.
#[wasm_bindgen]
pub fn release() -> String {
    env!("CARGO_PKG_VERSION").into()
}

#[wasm_bindgen(js_name = layoutKey)]
pub fn layout_key(layout: JsValue) -> Result<String, MintError> {
    Ok(values::layout(layout)?.key())
}

#[wasm_bindgen(js_name = checkName)]
pub fn check_name(name: &str) -> Result<(), MintError> {
    Ok(mintid::internal::check_name(name)?)
}
