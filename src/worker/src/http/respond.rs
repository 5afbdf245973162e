use std::fmt::Display;

use mintid::{Code, Error};
use serde::Serialize;
use serde_json::json;
use wasm_bindgen::JsValue;
use worker::web_sys::{Headers, Response, ResponseInit};

use crate::http::call::Call;
use crate::platform;
use crate::text::to_json;

const JSON: &str = "application/json";
const TEXT: &str = "text/plain; charset=utf-8";
/// Names the stripe that a strict sequence's numbers came from, so that a client can tell when they fall.
const STRIPE_HEADER: &str = "mintid-stripe";
const NEXT_HEADER: &str = "mintid-next";

thread_local! {
    // Plain data, so requests may share them. Building them costs more than minting does.
    static JSON_OK: JsValue = init(200, &[("content-type", JSON)]);
    static JSON_CREATED: JsValue = init(201, &[("content-type", JSON)]);
    static TEXT_OK: JsValue = init(200, &[("content-type", TEXT)]);
}

fn init(status: u16, extra_headers: &[(&str, &str)]) -> JsValue {
    let init = ResponseInit::new();
    init.set_status(status);
    if let Ok(headers) = Headers::new() {
        // Any origin is safe: credentials are never cookies, so a page can only use a token that it was given.
        let common = [("cache-control", "no-store"), ("access-control-allow-origin", "*")];
        for (name, value) in common.iter().chain(extra_headers) {
            headers.set(name, value).ok();
        }
        init.set_headers(&headers);
    }
    init.into()
}

pub fn text(body: &str) -> Response {
    TEXT_OK.with(|init| platform::response(Some(body), init))
}

/// A body that is JSON already.
pub fn json_text(body: &str) -> Response {
    JSON_OK.with(|init| platform::response(Some(body), init))
}

pub fn json(value: &impl Serialize) -> Response {
    json_text(&to_json(value))
}

pub fn created(value: &impl Serialize) -> Response {
    JSON_CREATED.with(|init| platform::response(Some(&to_json(value)), init))
}

/// A page of a register. CSV has no place for the start of the next page, so a header has it.
pub fn csv(body: &str, next: Option<&str>) -> Response {
    let mut headers = vec![("content-type", "text/csv; charset=utf-8"), ("access-control-expose-headers", NEXT_HEADER)];
    headers.extend(next.map(|next| (NEXT_HEADER, next)));
    platform::response(Some(body), &init(200, &headers))
}

/// IDs as JSON, or one a line if the caller prefers. No ID has a character that JSON would escape.
pub fn ids(call: &Call, ids: impl IntoIterator<Item = impl Display>) -> Response {
    if call.prefers("text/plain") {
        text(&(join(ids, "\n") + "\n"))
    } else {
        json_text(&["{\"ids\":[\"", &join(ids, "\",\""), "\"]}"].concat())
    }
}

pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    use std::fmt::Write;
    let mut text = String::with_capacity(64);
    for (index, item) in items.into_iter().enumerate() {
        write!(text, "{}{item}", if index == 0 { "" } else { separator }).ok();
    }
    text
}

pub fn with_stripe(response: Response, stripe: u32) -> Response {
    let headers = response.headers();
    headers.set(STRIPE_HEADER, &stripe.to_string()).ok();
    headers.set("access-control-expose-headers", STRIPE_HEADER).ok();
    response
}

pub fn preflight() -> Response {
    let headers = [
        ("access-control-allow-methods", "GET, POST, PUT, PATCH, DELETE"),
        ("access-control-allow-headers", "authorization, content-type"),
        ("access-control-max-age", "86400"),
    ];
    platform::response(None, &init(204, &headers))
}

pub fn status_of(code: Code) -> u16 {
    match code {
        Code::InvalidArgument | Code::InvalidId | Code::LayoutExpired => 400,
        Code::Unauthorized => 401,
        Code::Forbidden => 403,
        Code::UnknownSource | Code::NotFound => 404,
        Code::Conflict | Code::StrictSource | Code::Exhausted => 409,
        Code::TooLarge => 413,
        Code::QuotaExceeded => 429,
        _ => 503,
    }
}

/// What only a client can meet, such as `rewound`, is an outage to the Worker's caller.
pub fn as_told(error: Error) -> Error {
    if status_of(error.code) != 503 {
        return error;
    }
    Error { code: Code::Unavailable, retry_after_ms: error.retry_after_ms.or(Some(1_000)), ..error }
}

/// An error as RFC 9457 has it.
pub fn problem(status: u16, error: &Error) -> Response {
    let error = as_told(error.clone());
    let title = match status {
        400 => "Bad Request",
        401 => "Unauthorized",
        403 => "Forbidden",
        404 => "Not Found",
        409 => "Conflict",
        413 => "Content Too Large",
        429 => "Too Many Requests",
        500 => "Internal Server Error",
        _ => "Service Unavailable",
    };
    let mut body =
        json!({ "type": "about:blank", "title": title, "status": status, "code": error.code, "detail": error.message });
    let mut headers = vec![("content-type", "application/problem+json"), ("x-content-type-options", "nosniff")];
    let seconds;
    if let Some(wait_ms) = error.retry_after_ms {
        body["retryAfterMs"] = wait_ms.into();
        seconds = wait_ms.div_ceil(1_000).max(1).to_string();
        headers.extend([("retry-after", seconds.as_str()), ("access-control-expose-headers", "retry-after")]);
    }
    if status == 401 {
        headers.push(("www-authenticate", "Bearer"));
    }
    platform::response(Some(&body.to_string()), &init(status, &headers))
}
