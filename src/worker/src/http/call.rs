use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::pin::pin;

use futures_util::TryStreamExt;
use futures_util::future::{Either, select};
use mintid::{Code, Error, Result};
use serde_json::Value;
use wasm_bindgen::{JsCast, JsValue};
use worker::js_sys::Uint8Array;
use worker::wasm_bindgen_futures::JsFuture;
use worker::web_sys::Request;
use worker::{Context, Env};

use crate::platform::{Bindings, Headers, sleep};

const MAX_BODY_BYTES: usize = 16 * 1024;
/// Enough for a client's largest batch, even if JSON has to escape all of its text.
const MAX_BATCH_BYTES: usize = 512 * 1024;
const MAX_LARGE_BODY_BYTES: usize = 4_096 * 1024;
/// A body that stalls holds a connection, and with it one of the server's open files.
const BODY_SECONDS: u64 = 10;
const LARGE_BODY_SECONDS: u64 = 60;
const MAX_COUNT: u32 = mintid::internal::MAX_TICKETS;

thread_local! {
    /// Headers' names as JavaScript has them, since making such a string costs as much as looking the header up.
    static NAMES: RefCell<BTreeMap<&'static str, JsValue>> = RefCell::default();
}

/// One request, and what came with it.
pub struct Call {
    pub request: Request,
    pub bindings: Bindings,
    pub context: Context,
    pub method: String,
    headers: Headers,
    url: String,
}

impl Call {
    pub fn new(request: Request, env: Env, context: Context) -> Self {
        let (method, headers, url) = (request.method(), request.headers().unchecked_into(), request.url());
        Self { request, bindings: env.unchecked_into(), context, method, headers, url }
    }

    /// The path without its first slash, still percent-encoded.
    pub fn path(&self) -> &str {
        let before_query = self.url.split('?').next().unwrap_or_default();
        before_query.splitn(4, '/').nth(3).unwrap_or_default()
    }

    pub fn query(&self) -> &str {
        self.url.split_once('?').map_or("", |(_, query)| query)
    }

    /// A query parameter. An empty one counts as absent.
    pub fn parameter(&self, name: &str) -> Option<Cow<'_, str>> {
        form_field(self.query().as_bytes(), name)
    }

    pub fn header(&self, name: &'static str) -> Option<String> {
        NAMES.with_borrow_mut(|names| self.headers.get(names.entry(name).or_insert_with(|| name.into())))
    }

    /// A query parameter that is `true` or `false`, and false by default.
    pub fn flag(&self, name: &str) -> Result<bool> {
        let flag = self.parameter(name).map_or(Ok(false), |text| text.trim().to_ascii_lowercase().parse());
        flag.map_err(|_| Error::invalid(format!("{name} must be true or false")))
    }

    pub fn whole_number(&self, name: &str) -> Result<Option<u32>> {
        let invalid = |text| Error::invalid(format!("{name} is {text:.40}; it must be a whole number"));
        self.parameter(name).map(|text| text.trim().parse().map_err(|_| invalid(text))).transpose()
    }

    pub fn count(&self) -> Result<u32> {
        self.parameter("count").map_or(Ok(1), |text| parse_count(&text))
    }

    /// The count in the query, or else in a body of JSON or a form.
    pub async fn count_in_query_or_body(&self) -> Result<u32> {
        // An empty body has a stream too, and reading that would cost a tenth of the request.
        if self.header("content-length").as_deref() == Some("0") || self.request.body().is_none() {
            return self.count();
        }
        // It is read either way, since a body that is left unread can reset the connection under a long answer.
        let body = self.body().await;
        if self.parameter("count").is_some() {
            return self.count();
        }
        let body = body?;
        if let Some(text) = form_field(body.trim_ascii(), "count") {
            return parse_count(&text);
        }
        // Callers have always been free to send a body that means nothing here.
        if !body.windows(5).any(|word| word == b"count") {
            return Ok(1);
        }
        match mintid_ledger::json::parse::<Value>(&body)?.get("count") {
            None | Some(Value::Null) => Ok(1),
            Some(Value::String(text)) => parse_count(text),
            Some(other) => parse_count(&other.to_string()),
        }
    }

    /// Whether the caller names this media type before JSON.
    pub fn prefers(&self, media_type: &str) -> bool {
        let accept = self.header("accept").unwrap_or_default().to_ascii_lowercase();
        accept.find(media_type).is_some_and(|at| !accept[..at].contains("application/json"))
    }

    /// The body, of which no more than the limit is ever read.
    pub async fn body(&self) -> Result<Vec<u8>> {
        self.body_within(MAX_BODY_BYTES, BODY_SECONDS).await
    }

    /// The body of a request that may ask for many numbers.
    pub async fn batch_body(&self) -> Result<Vec<u8>> {
        self.body_within(MAX_BATCH_BYTES, BODY_SECONDS).await
    }

    /// The body of a request that carries part of a backup.
    pub async fn large_body(&self) -> Result<Vec<u8>> {
        self.body_within(MAX_LARGE_BODY_BYTES, LARGE_BODY_SECONDS).await
    }

    async fn body_within(&self, max_bytes: usize, seconds: u64) -> Result<Vec<u8>> {
        match select(pin!(self.read_body(max_bytes)), pin!(sleep(seconds * 1_000))).await {
            Either::Left((body, _)) => body,
            // The network is the likely cause, so clients should try again.
            Either::Right(_) => {
                Err(Error::new(Code::Unavailable, format!("the body did not arrive within {seconds} s; send it again")))
            }
        }
    }

    async fn read_body(&self, max_bytes: usize) -> Result<Vec<u8>> {
        let cut_off = || Error::invalid("the body was cut off");
        // Reading at once is much cheaper than streaming, and safe when HTTP itself bounds the length.
        if self
            .header("content-length")
            .and_then(|length| length.parse().ok())
            .is_some_and(|length: usize| length <= max_bytes)
        {
            let buffer = JsFuture::from(self.request.array_buffer().map_err(|_| cut_off())?).await;
            return Ok(Uint8Array::new(&buffer.map_err(|_| cut_off())?).to_vec());
        }
        let mut body = Vec::new();
        let Ok(mut chunks) = worker::Request::from(Clone::clone(&self.request)).stream() else { return Ok(body) };
        while let Some(chunk) = chunks.try_next().await.map_err(|_| cut_off())? {
            body.extend(chunk);
            if body.len() > max_bytes {
                return Err(Error::new(Code::TooLarge, format!("a body may have at most {} KiB", max_bytes / 1024)));
            }
        }
        Ok(body)
    }
}

fn parse_count(text: &str) -> Result<u32> {
    let count = text.trim().parse().ok().filter(|count| (1..=MAX_COUNT).contains(count));
    count.ok_or_else(|| Error::invalid(format!("count must be an integer from 1 to {MAX_COUNT}, and is {text:.40}")))
}

/// A field of a query or a form. An empty one counts as absent.
pub fn form_field<'a>(form: &'a [u8], name: &str) -> Option<Cow<'a, str>> {
    form_urlencoded::parse(form).find(|(key, value)| key == name && !value.is_empty()).map(|(_, value)| value)
}
