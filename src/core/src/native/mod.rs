//! Generators that bring their own clock, entropy and threads. The only I/O in the crate is here.

mod copies;
mod entropy;
mod formats;
mod host;
mod ids;
mod series;
mod store;
#[cfg(feature = "tokio")]
pub mod tokio;
mod transport;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, UNIX_EPOCH};

pub use copies::reseed;
pub use formats::{backfill, ksuid, nanoid, nanoid_with, typeid, ulid, uuidv4, uuidv7};
pub use ids::Ids;
pub use series::Series;
pub use store::{FileStore, ReserveStore};
pub use transport::SourceTransport;

use crate::{Code, Error, Result};

const DEFAULT_TIMEOUT: Duration = Duration::from_millis(crate::client::Minter::DEFAULT_TIMEOUT_MS);

/// The system clock in Unix milliseconds. Before 1970 it reads 0.
#[inline]
fn now_ms() -> u64 {
    UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() * 1000 + u64::from(since.subsec_millis()))
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis().try_into().unwrap_or(u64::MAX)
}

fn spawn(work: impl FnOnce() + Send + 'static) -> Result<()> {
    let failed = |cause| Error::new(Code::Unavailable, format!("no thread could be started: {cause}")).caused_by(cause);
    std::thread::Builder::new().name("mintid".into()).spawn(work).map(drop).map_err(failed)
}

/// Leases must not depend on entropy: without any, retries are only less spread out.
fn jitter() -> u8 {
    getrandom::u32().unwrap_or(0) as u8
}

/// No code of the user's runs under these locks, so a panic elsewhere leaves what they guard sound.
#[inline]
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
