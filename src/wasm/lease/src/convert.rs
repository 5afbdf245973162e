//! JavaScript's times, errors and replies, as the core has them.

use mintid::client::{Device, Failure, Grant, Now};
use mintid::internal::Decimal;
use mintid::{Code, Error, Result};
use mintid_boundary::values::from_js;
use serde::Deserialize;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// A `MintError` that the host has caught.
    #[wasm_bindgen(typescript_type = "{ code: string; message: string; retryAfterMs?: number }")]
    pub type Caught;
    #[wasm_bindgen(method, getter)]
    fn code(this: &Caught) -> String;
    #[wasm_bindgen(method, getter)]
    fn message(this: &Caught) -> String;
    #[wasm_bindgen(method, getter = retryAfterMs)]
    fn retry_after_ms(this: &Caught) -> Option<f64>;
}

impl From<&Caught> for Error {
    fn from(caught: &Caught) -> Self {
        Failure::answered(&caught.code(), caught.message(), caught.retry_after_ms().map(ms)).error
    }
}

/// A clock reading or a span, cut to where no sum of a few of them overflows.
pub fn ms(value: f64) -> u64 {
    (value as u64).min(1 << 52)
}

pub fn now(wall: f64, steady: f64) -> Now {
    Now { wall_ms: ms(wall), steady_ms: ms(steady) }
}

pub fn jitter() -> u8 {
    (js_sys::Math::random() * 256.0) as u8
}

const NOT_OURS: &str = "the server answered, but not as mintid does";

pub fn numbers(body: JsValue) -> Result<Grant> {
    from_js(body, Code::Unavailable, NOT_OURS).map(Grant::Numbers)
}

/// The tickets in `ids` if there are any, and else the lease in `body`.
pub fn grant(body: JsValue, ids: JsValue, stripe: Option<u32>) -> Result<Grant> {
    if ids.is_undefined() {
        return from_js(body, Code::Unavailable, NOT_OURS).map(Grant::Lease);
    }
    let ids: Vec<Decimal> = from_js(ids, Code::Unavailable, NOT_OURS)?;
    let ids: Vec<u64> = ids.into_iter().map(|id| id.0).collect();
    Grant::tickets(&ids, stripe).ok_or_else(|| Error::new(Code::Unavailable, NOT_OURS))
}

/// A stored record, or a new one for `undefined`.
pub fn device(record: JsValue) -> Result<Device> {
    const DAMAGED: &str = "the stored lease is damaged";
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    if record.is_undefined() {
        return Ok(Device::default());
    }
    Device::check_format(from_js::<Versioned>(record.clone(), Code::StorageFailed, DAMAGED)?.format)?;
    from_js(record, Code::StorageFailed, DAMAGED)
}
