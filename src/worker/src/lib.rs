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

use worker::web_sys::{Request, Response};
use worker::{Context, Env, event};

#[event(fetch)]
async fn fetch(request: Request, env: Env, context: Context) -> worker::Result<Response> {
    platform::note_place(&request);
    Ok(http::routes::answer(http::call::Call::new(request, env, context)).await)
}
