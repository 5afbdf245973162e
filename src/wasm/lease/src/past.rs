use mintid::client;
use mintid_boundary::MintError;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub struct Past(pub(crate) client::Past);

#[wasm_bindgen]
impl Past {
    pub fn at(&mut self, unix_ms: f64) -> Result<i64, MintError> {
        Ok(self.0.at(unix_ms as i64)? as i64)
    }
}
