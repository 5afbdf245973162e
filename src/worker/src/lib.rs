//! The Worker: HTTP routes, and the Durable Object that keeps each source's ledger.

mod auth;
mod call;
mod isolate;
mod link;
mod log;
mod object;
mod platform;
mod respond;
mod routes;

use worker::web_sys::{Request, Response};
use worker::{Context, Env, event};

#[event(fetch)]
async fn fetch(request: Request, env: Env, context: Context) -> worker::Result<Response> {
    Ok(routes::answer(call::Call::new(request, env, context)).await)
}
