//! The module behind everything but self-contained minting: layouts, reading IDs, and leases.

mod device;
mod holder;
mod read;
mod values;

use mintid_boundary::MintError;
use wasm_bindgen::prelude::*;

/// A layout in full, from a preset's name or a custom layout.
#[wasm_bindgen(js_name = resolveLayout)]
pub fn resolve_layout(layout: JsValue) -> Result<JsValue, MintError> {
    Ok(values::to_js(&values::layout(layout)?)?)
}
