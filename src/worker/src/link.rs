//! The hop from the Worker to a Durable Object.

use std::cell::Cell;
use std::future::pending;
use std::pin::pin;
use std::rc::Rc;

use futures_util::future::{Either, select};
use mintid::{Code, Error, Result};
use mintid_ledger::{Command, Link, Region, Reply, SourceHandle, unknown_source};
use percent_encoding::{CONTROLS, utf8_percent_encode};
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};
use worker::js_sys::{Array, Object, Promise, Reflect};
use worker::wasm_bindgen_futures::JsFuture;
use worker::web_sys::Response;

use crate::messages::{
    Answer, CATALOG, CLOSED_IDLE, CatalogCommand, Declared, Health, JournalCommand, JournalStatus, Message, Routed,
    VERSION,
};
use crate::platform::{Bindings, Namespace, Thrown, describe, jitter, sleep, wait_until};
use crate::text::to_json;
use crate::{health, log};

const ATTEMPTS: u32 = 3;
const FIRST_PAUSE_MS: u64 = 50;
/// For all attempts together. It is shorter than a client's own patience, so that another stripe gets its turn.
const PATIENCE_MS: u64 = 2_500;
/// For an operator's command, which may wait for several reads and writes of the journal.
const LONG_PATIENCE_MS: u64 = 20_000;
/// For a look at a source's regions, which a scrape takes for each source in turn.
const HURRIED_PATIENCE_MS: u64 = 1_500;
/// Longer than a round trip between any two continents, and with a second one still under a second.
const HEDGE_MS: u64 = 400;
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

/// Where the objects of stripes 0 and 1 have said that those stripes are. See `coordinator/forwarding.rs`.
pub type Forwards = Rc<[Cell<Option<Region>>; 2]>;

#[derive(Clone)]
pub struct Stripes {
    bindings: Bindings,
    source: String,
    location: Option<Region>,
    /// Each call brings it to the first stripe.
    pub declared: Option<Declared>,
    pub forwards: Forwards,
    /// Whether a stripe that is slow counts as down.
    pub is_hurried: bool,
}

pub fn source(bindings: &Bindings, name: &str) -> SourceHandle<Stripes> {
    source_at(bindings, name, None)
}

/// An object is placed when it is first called, so whatever may open a stripe passes the source's location hint.
pub fn source_at(bindings: &Bindings, name: &str, location: Option<Region>) -> SourceHandle<Stripes> {
    let (declared, forwards, is_hurried) = Default::default();
    SourceHandle(Stripes {
        bindings: bindings.clone(),
        source: name.to_owned(),
        location,
        declared,
        forwards,
        is_hurried,
    })
}

impl Stripes {
    /// The name of a stripe's object, and where that belongs.
    fn object(&self, stripe: u32) -> (String, Option<Region>) {
        let (source, forward) = (&self.source, self.forwards.get(stripe as usize).and_then(Cell::get));
        match (Region::of_stripe(stripe), forward) {
            (Some(region), _) => (format!("{source}@{region}"), Some(region)),
            (_, Some(region)) => (format!("{source}#{stripe}@{region}"), Some(region)),
            _ if stripe == 0 => (source.clone(), self.location),
            _ => (format!("{source}#{stripe}"), self.location),
        }
    }

    /// Has the objects of the first two stripes, unless they hold anything, send their callers on to new ones in `region`.
    pub async fn move_to(&self, region: Region) -> Result<()> {
        for stripe in 0..self.forwards.len() as u32 {
            send::<()>(&self.bindings, &self.object(stripe).0, self.location, &Message::Forward(region), PATIENCE_MS)
                .await??;
        }
        Ok(())
    }

    async fn deliver(&self, stripe: u32, message: &Message, patience_ms: u64) -> Result<Result<Reply>> {
        loop {
            let (object, location) = self.object(stripe);
            match send(&self.bindings, &object, location, message, patience_ms).await? {
                Ok(Routed::Reply(reply)) => return Ok(Ok(*reply)),
                Ok(Routed::Forward(region)) => self.forwards[stripe as usize].set(Some(region)),
                Err(error) => return Ok(Err(error)),
            }
        }
    }
}

impl Link for Stripes {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        let draws = command.draws();
        let patience_ms = match command {
            _ if self.is_hurried => HURRIED_PATIENCE_MS,
            Command::Read | Command::Probe => PATIENCE_MS,
            Command::Report => LONG_PATIENCE_MS / 3,
            _ if draws => PATIENCE_MS,
            _ => LONG_PATIENCE_MS,
        };
        let declared = self.declared.clone().filter(|_| stripe == 0);
        let message = Message::Ledger { source: self.source.clone(), stripe, command: Box::new(command), declared };
        let delivered = self.deliver(stripe, &message, patience_ms).await;
        match &delivered {
            Ok(Ok(_)) if draws => health::note_grant(&self.source),
            Ok(Err(error)) if draws && error.code == Code::StorageFailed => health::note_failed_grant(&self.source),
            Err(_) if draws => health::note_failed_grant(&self.source),
            _ => {}
        }
        delivered.map_err(|error| in_region(Region::of_stripe(stripe), error))?.map_err(as_outage)
    }

    async fn hedge(&self) {
        hedge(&self.bindings).await
    }
}

/// On one machine, an object that is slow is no slower than the next.
async fn hedge(bindings: &Bindings) {
    if bindings.is_self_hosted() { pending().await } else { sleep(HEDGE_MS).await }
}

/// Names the region of an object that has given no answer.
pub fn in_region(region: Option<Region>, error: Error) -> Error {
    let Some(region) = region else { return error };
    Error { message: format!("region {region} cannot be reached: {}", error.message).into(), ..error }
}

pub async fn catalog<T: DeserializeOwned>(bindings: &Bindings, command: CatalogCommand) -> Result<T> {
    send(bindings, CATALOG, None, &Message::Catalog(command), PATIENCE_MS).await?.map_err(as_outage)
}

pub async fn journal<T: DeserializeOwned>(bindings: &Bindings, command: JournalCommand) -> Result<T> {
    let is_for_a_caller = matches!(command, JournalCommand::Health | JournalCommand::Awaits(_));
    let patience_ms = if is_for_a_caller { PATIENCE_MS } else { LONG_PATIENCE_MS };
    send(bindings, CATALOG, None, &Message::Journal(command), patience_ms).await?.map_err(as_outage)
}

/// A catalog that does not answer in time is waiting for the journal.
pub async fn journal_health(bindings: &Bindings) -> Health {
    let unreachable =
        |error: Error| Health { status: JournalStatus::Unreachable, cause: Some(error.message.into()), owner: None };
    journal(bindings, JournalCommand::Health).await.unwrap_or_else(unreachable)
}

pub async fn is_listed(bindings: &Bindings, name: &str) -> Result<bool> {
    catalog(bindings, CatalogCommand::Has(name.to_owned())).await
}

/// False only if the catalog says so in good time, since minting must not depend on it.
pub async fn may_be_listed(bindings: &Bindings, name: &str) -> bool {
    !matches!(select(pin!(is_listed(bindings, name)), pin!(hedge(bindings))).await, Either::Left((Ok(false), _)))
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
    location: Option<Region>,
    url: String,
    body: Option<String>,
    /// Whether it has to arrive even if another object answers first, and the request ends.
    must_arrive: bool,
}

/// The object's own outcome, if it answered.
async fn send<T: DeserializeOwned>(
    bindings: &Bindings,
    object: &str,
    location: Option<Region>,
    message: &Message,
    patience_ms: u64,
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
    let must_arrive = matches!(message, Message::Ledger { declared: Some(_), .. });
    let letter = Letter { object, location, url, body, must_arrive };

    let text = match select(pin!(deliver(&namespace, &letter)), pin!(sleep(patience_ms))).await {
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
    let placement = letter.location.map(|location| options(&[("locationHint", location.name())]));
    let init = letter.body.as_ref().map(|body| options(&[("method", "POST"), ("body", body)]));
    let stub = namespace.stub(letter.object, &placement.unwrap_or_default())?;
    let response = stub.fetch_url(&letter.url, &init.unwrap_or_default())?;
    if letter.must_arrive {
        wait_until(&Promise::all_settled(&Array::of1(&response)));
    }
    let response: Response = JsFuture::from(response).await?.unchecked_into();
    Ok(JsFuture::from(response.text()?).await?.as_string().unwrap_or_default())
}

fn options(entries: &[(&str, &str)]) -> JsValue {
    let options = Object::new();
    for (key, value) in entries {
        Reflect::set(&options, &JsValue::from_str(key), &JsValue::from_str(value)).ok();
    }
    options.into()
}
