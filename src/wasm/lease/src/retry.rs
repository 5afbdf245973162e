use mintid::client::Minter;
use mintid::internal;
use wasm_bindgen::prelude::*;

use crate::convert::{Caught, jitter, ms};

#[wasm_bindgen]
pub struct Retry(internal::Retry);

#[wasm_bindgen]
impl Retry {
    #[wasm_bindgen(constructor)]
    pub fn new(timeout_ms: Option<f64>) -> Self {
        Self(internal::Retry::new(timeout_ms.map_or(Minter::DEFAULT_TIMEOUT_MS, ms)))
    }

    /// How long to wait for this attempt's reply.
    pub fn attempt(&mut self, elapsed_ms: f64) -> f64 {
        self.0.attempt(ms(elapsed_ms)) as f64
    }

    /// The pause before the next attempt, if there is to be one.
    pub fn failed(&mut self, error: &Caught, elapsed_ms: f64) -> Option<f64> {
        self.0.failed(&error.into(), ms(elapsed_ms), jitter()).map(|pause_ms| pause_ms as f64)
    }
}
