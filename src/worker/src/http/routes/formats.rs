//! The routes that need no source.

use std::cell::RefCell;

use mintid::formats::{
    Generator, KsuidGenerator, NanoIdGenerator, TypeId, TypeIdGenerator, UlidGenerator, UuidV4, UuidV7,
};
use mintid::internal::EntropyPool;
use mintid::{Code, Error, Layout, Reading, Result};
use serde::Serialize;
use worker::web_sys::Response;

use crate::http::call::Call;
use crate::http::respond;
use crate::platform::now_ms;

thread_local! {
    static ENTROPY: RefCell<EntropyPool> = const { RefCell::new(EntropyPool::new()) };
    static UUID_V7: RefCell<UuidV7> = const { RefCell::new(UuidV7::new()) };
    static ULID: RefCell<UlidGenerator> = const { RefCell::new(UlidGenerator::new()) };
    static TYPE_ID: RefCell<TypeIdGenerator> = const { RefCell::new(TypeIdGenerator::new()) };
}

fn draw(block: &mut [u8]) -> Result<()> {
    getrandom::fill(block).map_err(|_| Error::new(Code::Unavailable, "the runtime gave no entropy"))
}

/// `head` is what each ID starts with.
fn texts<G: Generator>(generator: &mut G, head: &str, count: u32) -> Result<Vec<String>> {
    let unix_ms = now_ms();
    G::check_time(unix_ms)?;
    let mut mint = |entropy: &mut EntropyPool| {
        let id = generator.mint(unix_ms, entropy.take(G::RANDOM_BYTES, draw)?);
        Ok([head, &String::from_utf8_lossy(G::text(&id).as_ref())].concat())
    };
    (0..count).map(|_| ENTROPY.with_borrow_mut(&mut mint)).collect()
}

fn answer<G: Generator>(call: &Call, generator: &mut G, head: &str) -> Result<Response> {
    Ok(respond::ids(call, texts(generator, head, call.count()?)?))
}

pub fn mint(call: &Call, format: &str) -> Result<Response> {
    let present_only = "this route mints at the present; for another time, use `at` in the package or the command line";
    Error::require(call.parameter("at").is_none(), present_only)?;
    match format {
        "uuidv4" => answer(call, &mut UuidV4, ""),
        "uuidv7" => UUID_V7.with_borrow_mut(|generator| answer(call, generator, "")),
        "ulid" => ULID.with_borrow_mut(|generator| answer(call, generator, "")),
        "ksuid" => answer(call, &mut KsuidGenerator, ""),
        "nanoid" => answer(call, &mut NanoIdGenerator, ""),
        "typeid" => {
            let prefix = call.parameter("prefix").unwrap_or_default();
            TypeId::check_prefix(&prefix)?;
            let head = if prefix.is_empty() { prefix } else { prefix + "_" };
            TYPE_ID.with_borrow_mut(|generator| answer(call, generator, &head))
        }
        _ => Err(Error::new(Code::NotFound, "the formats are uuidv4, uuidv7, ulid, ksuid, typeid and nanoid")),
    }
}

#[derive(Serialize)]
struct Readings {
    readings: Vec<Reading>,
}

pub fn inspect(call: &Call, id: &str) -> Result<Response> {
    let layout = call.parameter("layout").map(|text| match text.trim_start().starts_with('{') {
        true => mintid_ledger::json::parse(text.as_bytes()),
        false => Layout::preset(&text),
    });
    let readings = mintid::inspect(id, layout.transpose()?.as_ref(), now_ms())?;
    Ok(respond::json(&Readings { readings }))
}
