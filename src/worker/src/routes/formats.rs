//! The routes that need no source.

use std::cell::RefCell;

use mintid::formats::{Generator, UuidV4, UuidV7};
use mintid::{Code, EntropyPool, Error, Result};
use worker::web_sys::Response;

use crate::call::Call;
use crate::platform::now_ms;
use crate::respond;

thread_local! {
    static ENTROPY: RefCell<EntropyPool> = const { RefCell::new(EntropyPool::new()) };
    static UUID_V7: RefCell<UuidV7> = const { RefCell::new(UuidV7::new()) };
}

fn draw(block: &mut [u8]) -> Result<()> {
    getrandom::fill(block).map_err(|_| Error::new(Code::Unavailable, "the runtime gave no entropy"))
}

fn answer<G: Generator>(call: &Call, generator: &mut G) -> Result<Response> {
    let unix_ms = now_ms();
    G::check_time(unix_ms)?;
    let mut mint = |entropy: &mut EntropyPool| {
        let id = generator.mint(unix_ms, entropy.take(G::RANDOM_BYTES, draw)?);
        Ok(String::from_utf8_lossy(G::text(&id).as_ref()).into_owned())
    };
    let ids: Result<Vec<String>> = (0..call.count()?).map(|_| ENTROPY.with_borrow_mut(&mut mint)).collect();
    Ok(respond::ids(call, ids?))
}

pub fn mint(call: &Call, format: &str) -> Result<Response> {
    match format {
        "uuidv4" => answer(call, &mut UuidV4),
        "uuidv7" => UUID_V7.with_borrow_mut(|generator| answer(call, generator)),
        _ => Err(Error::new(Code::NotFound, "no format has that name")),
    }
}
