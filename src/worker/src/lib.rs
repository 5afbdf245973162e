//! The Worker: HTTP routes, and the Durable Object that keeps each source's ledger.

mod cache;
mod calendar;
mod coordinator;
mod gauges;
mod health;
mod http;
mod link;
mod log;
mod messages;
mod platform;
mod source;
mod text;

use futures_util::FutureExt;
use wasm_bindgen::prelude::*;
use worker::wasm_bindgen_futures::future_to_promise;
use worker::web_sys::Request;
use worker::{Context, Env};

/// The response itself if nothing has to be waited for, as when the isolate holds a lease, and otherwise a promise of it.
#[wasm_bindgen]
pub fn fetch(request: Request, env: Env, context: worker::worker_sys::Context) -> JsValue {
    platform::note_place(&request);
    // A timer of `worker` wakes only the task that polled it first. `shared` passes that on to the next.
    let mut answer = http::routes::answer(http::call::Call::new(request, env, Context::new(context))).shared();
    match (&mut answer).now_or_never() {
        Some(response) => response.into(),
        None => future_to_promise(answer.map(|response| Ok(response.into()))).into(),
    }
}
