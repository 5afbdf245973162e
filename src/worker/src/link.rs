//! The hop from the Worker to a Durable Object.

use std::cell::Cell;
use std::pin::pin;

use futures_util::future::{Either, select};
use mintid::{Code, Error, Result};
use mintid_ledger::{Command, Link, Reply, SourceHandle, unknown_source};
use percent_encoding::{CONTROLS, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use wasm_bindgen::{JsCast, JsValue};
use worker::js_sys::{Object, Reflect};
use worker::wasm_bindgen_futures::JsFuture;
use worker::web_sys::Response;

use crate::messages::{
    Answer, CATALOG, CLOSED_IDLE, CatalogCommand, Declared, Health, JournalCommand, JournalStatus, Message, VERSION,
};
use crate::platform::{Bindings, Namespace, Thrown, describe, jitter, sleep};
use crate::text::to_json;
use crate::{health, log};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE_MS: u64 = 50;
/// For all attempts together. It is shorter than a client's own patience, so that another stripe gets its turn.
const PATIENCE_MS: u64 = 2_500;
/// For an operator's command, which may wait for several reads and writes of the journal.
const LONG_PATIENCE_MS: u64 = 20_000;
/// A longer message goes in the body, since Cloudflare allows a URL 16 KB.
const MAX_URL_BYTES: usize = 4_096;

/// What this isolate has asked of coordinators, which is what the bill is made of.
#[derive(Clone, Copy, Default)]
pub struct Costs {
    pub calls: u64,
    pub rows_written: u64,
    pub catalog_rows_written: u64,
}

thread_local! {
    pub static COSTS: Cell<Costs> = Cell::default();
}

#[derive(Clone)]
pub struct Stripes {
    bindings: Bindings,
    source: String,
    location: Option<String>,
    declared: Option<Declared>,
}

pub fn source(bindings: &Bindings, name: &str) -> SourceHandle<Stripes> {
    source_at(bindings, name, None)
}

/// An object is placed when it is first called, so whatever may open a stripe passes the source's location hint.
pub fn source_at(bindings: &Bindings, name: &str, location: Option<String>) -> SourceHandle<Stripes> {
    SourceHandle(Stripes { bindings: bindings.clone(), source: name.to_owned(), location, declared: None })
}

/// A source that the application's code declares. Each call brings the declaration to its first stripe.
pub fn declared(
    bindings: &Bindings,
    name: &str,
    location: Option<String>,
    keys: Map<String, Value>,
) -> SourceHandle<Stripes> {
    let needs_journal = bindings.embedding().is_some_and(|embedding| embedding.needs_journal());
    SourceHandle(Stripes { declared: Some(Declared { keys, needs_journal }), ..source_at(bindings, name, location).0 })
}

impl Link for Stripes {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        let object = if stripe == 0 { self.source.clone() } else { format!("{}#{stripe}", self.source) };
        let draws = command.draws();
        let declared = self.declared.clone().filter(|_| stripe == 0);
        let message = Message::Ledger { source: self.source.clone(), stripe, command: Box::new(command), declared };
        let delivered = send(&self.bindings, &object, self.location.as_deref(), &message).await;
        match &delivered {
            Ok(Ok(_)) if draws => health::note_grant(&self.source),
            Ok(Err(error)) if draws && error.code == Code::StorageFailed => health::note_failed_grant(&self.source),
            Err(_) if draws => health::note_failed_grant(&self.source),
            _ => {}
        }
        delivered?.map_err(as_outage)
    }
}

pub async fn catalog<T: DeserializeOwned>(bindings: &Bindings, command: CatalogCommand) -> Result<T> {
    send(bindings, CATALOG, None, &Message::Catalog(command)).await?.map_err(as_outage)
}

pub async fn journal<T: DeserializeOwned>(bindings: &Bindings, command: JournalCommand) -> Result<T> {
    send(bindings, CATALOG, None, &Message::Journal(command)).await?.map_err(as_outage)
}

/// A catalog that does not answer in time is waiting for the journal.
pub async fn journal_health(bindings: &Bindings) -> Health {
    let unreachable =
        |error: Error| Health { status: JournalStatus::Unreachable, cause: Some(error.message.into()), owner: None };
    journal(bindings, JournalCommand::Health).await.unwrap_or_else(unreachable)
}

fn patience_ms(message: &Message) -> u64 {
    let is_for_a_caller = match message {
        Message::Ledger { command, .. } => command.draws() || **command == Command::Read,
        Message::Journal(command) => matches!(command, JournalCommand::Health | JournalCommand::Awaits(_)),
        Message::Catalog(_) => true,
    };
    if is_for_a_caller { PATIENCE_MS } else { LONG_PATIENCE_MS }
}

pub async fn is_listed(bindings: &Bindings, name: &str) -> Result<bool> {
    catalog(bindings, CatalogCommand::Has(name.to_owned())).await
}

/// What a caller hears of a source that is not listed.
pub async fn why_unlisted(bindings: &Bindings, name: &str) -> Error {
    journal::<()>(bindings, JournalCommand::Awaits(name.to_owned())).await.err().unwrap_or_else(unknown_source)
}

/// To the Worker's caller, an object's failed storage is something to wait out, or to try another stripe for.
fn as_outage(error: Error) -> Error {
    if error.code == Code::StorageFailed { Error { code: Code::Unavailable, ..error } } else { error }
}

/// One message, on its way to one object.
struct Letter<'a> {
    object: &'a str,
    location: Option<&'a str>,
    url: String,
    body: Option<String>,
}

/// The object's own outcome, if it answered.
async fn send<T: DeserializeOwned>(
    bindings: &Bindings,
    object: &str,
    location: Option<&str>,
    message: &Message,
) -> Result<Result<T>> {
    let outage = |message: &str, cause: &str| {
        log::fault(object, cause);
        Error::new(Code::Unavailable, message.to_owned())
    };
    let unbound = "the Worker has no Durable Object binding named COORDINATOR";
    let namespace = bindings.coordinators().ok_or_else(|| outage(unbound, unbound))?;
    // In the URL, the message saves the object from awaiting a body.
    let query = const { &CONTROLS.add(b'%').add(b'#') };
    let json = to_json(message);
    let (url, body) = match json.len() {
        ..MAX_URL_BYTES => (format!("http://coordinator/{VERSION}?{}", utf8_percent_encode(&json, query)), None),
        _ => (format!("http://coordinator/{VERSION}"), Some(json)),
    };
    let letter = Letter { object, location, url, body };

    let text = match select(pin!(deliver(&namespace, &letter)), pin!(sleep(patience_ms(message)))).await {
        Either::Left((Ok(text), _)) => text,
        Either::Left((Err(thrown), _)) if is_out_of_subrequests(&thrown) => {
            let message = "this request has reached Cloudflare's limit on subrequests, of 1,000 on the free plan: make \
                           calls together, as with Promise.all, so that they share one, or go on in another request";
            return Err(Error::new(Code::TooLarge, message));
        }
        Either::Left((Err(thrown), _)) => {
            let message = match thrown.overloaded() {
                Some(true) => "the coordinator is overloaded".to_owned(),
                _ => with_remedy("the coordinator failed", bindings, &namespace, object),
            };
            return Err(outage(&message, &describe(&thrown)));
        }
        Either::Right(_) => return Err(outage("the coordinator did not answer in time", "timeout")),
    };
    let answer: Answer<T> = serde_json::from_str(&text)
        .map_err(|cause| outage("the coordinator runs another version", &cause.to_string()))?;
    let mut costs = COSTS.get();
    *if object == CATALOG { &mut costs.catalog_rows_written } else { &mut costs.rows_written } += answer.rows_written;
    COSTS.set(costs);
    Ok(answer.outcome.map_err(|error| match error.code {
        Code::StorageFailed if error.message.contains("SQLITE_CORRUPT") => {
            Error::new(error.code, with_remedy(&error.message, bindings, &namespace, object))
        }
        _ => error,
    }))
}

/// The runtime gives this error no code.
fn is_out_of_subrequests(thrown: &Thrown) -> bool {
    let cause = describe(thrown);
    cause.contains("Too many subrequests") || cause.contains("Too many API requests")
}

/// Under `mintid serve` an object is a file, which the journal can stand in for.
fn with_remedy(message: &str, bindings: &Bindings, namespace: &Namespace, object: &str) -> String {
    if !bindings.is_self_hosted() {
        return message.to_owned();
    }
    format!(
        "{message}. If the log shows that it is damaged, stop the server, remove mintid/{}.sqlite* from its \
         folder, and start it again: it is rebuilt from the journal",
        namespace.id_of(object).text()
    )
}

/// Every command may be repeated, so whatever the runtime calls retryable is retried.
async fn deliver(namespace: &Namespace, letter: &Letter<'_>) -> std::result::Result<String, Thrown> {
    let mut attempt = 1;
    loop {
        COSTS.set(Costs { calls: COSTS.get().calls + 1, ..COSTS.get() });
        match exchange(namespace, letter).await {
            Err(thrown) if attempt < ATTEMPTS && describe(&thrown).contains(CLOSED_IDLE) => attempt += 1,
            Err(thrown)
                if attempt < ATTEMPTS && thrown.retryable() == Some(true) && thrown.overloaded() != Some(true) =>
            {
                sleep((FIRST_PAUSE_MS << attempt) * (256 + u64::from(jitter())) / 1024).await;
                attempt += 1;
            }
            outcome => return outcome,
        }
    }
}

/// A stub that has failed stays broken, so each exchange makes its own.
async fn exchange(namespace: &Namespace, letter: &Letter<'_>) -> std::result::Result<String, Thrown> {
    let placement = letter.location.map(|location| options(&[("locationHint", location)]));
    let init = letter.body.as_ref().map(|body| options(&[("method", "POST"), ("body", body)]));
    let stub = namespace.stub(letter.object, &placement.unwrap_or_default())?;
    let response: Response =
        JsFuture::from(stub.fetch_url(&letter.url, &init.unwrap_or_default())?).await?.unchecked_into();
    Ok(JsFuture::from(response.text()?).await?.as_string().unwrap_or_default())
}

fn options(entries: &[(&str, &str)]) -> JsValue {
    let options = Object::new();
    for (key, value) in entries {
        Reflect::set(&options, &JsValue::from_str(key), &JsValue::from_str(value)).ok();
    }
    options.into()
}
