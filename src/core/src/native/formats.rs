use std::sync::Mutex;

use uuid::Uuid;

use super::entropy::{draw, with_pool};
use super::{lock, now_ms};
use crate::ids::date::check_not_seconds;
use crate::ids::formats::{
    Alphabet, Generator, Ksuid, KsuidGenerator, NanoIdGenerator, TypeId, Ulid, UlidGenerator, UuidV4, UuidV7,
};
use crate::{Error, Result};

static UUID_V7: Mutex<UuidV7> = Mutex::new(UuidV7::new());
static ULID: Mutex<UlidGenerator> = Mutex::new(UlidGenerator::new());

/// Has the time checked and the entropy drawn before `mint` takes any lock.
#[inline]
fn with_random<G: Generator>(unix_ms: u64, mint: impl FnOnce(&[u8]) -> G::Id) -> Result<G::Id> {
    G::check_time(unix_ms)?;
    with_pool(|pool| pool.take(G::RANDOM_BYTES, draw).map(mint))
}

/// An ID that carries `unix_ms` in place of the present. Later IDs are not affected.
///
/// ```
/// let id = mintid::backfill::<mintid::formats::UuidV7>(1_718_150_400_000)?;
/// assert!(id.to_string().starts_with("019009be-8800-7"));
/// # Ok::<(), mintid::Error>(())
/// ```
#[inline]
pub fn backfill<G: Generator + Default>(unix_ms: u64) -> Result<G::Id> {
    check_not_seconds("the time", unix_ms)?;
    fresh::<G>(unix_ms)
}

#[inline]
fn fresh<G: Generator + Default>(unix_ms: u64) -> Result<G::Id> {
    with_random::<G>(unix_ms, |random| G::default().mint(unix_ms, random))
}

/// A random UUID.
#[inline]
pub fn uuidv4() -> Result<Uuid> {
    fresh::<UuidV4>(0)
}

/// A UUID that starts with the time. Each is greater than the one before, on any thread.
///
/// ```
/// assert!(mintid::uuidv7()? < mintid::uuidv7()?);
/// # Ok::<(), mintid::Error>(())
/// ```
#[inline]
pub fn uuidv7() -> Result<Uuid> {
    let unix_ms = now_ms();
    with_random::<UuidV7>(unix_ms, |random| lock(&UUID_V7).mint(unix_ms, random))
}

/// A ULID. Each is greater than the one before, on any thread.
#[inline]
pub fn ulid() -> Result<Ulid> {
    let unix_ms = now_ms();
    with_random::<UlidGenerator>(unix_ms, |random| lock(&ULID).mint(unix_ms, random))
}

/// A KSUID. IDs of the same second are in no order.
#[inline]
pub fn ksuid() -> Result<Ksuid> {
    fresh::<KsuidGenerator>(now_ms())
}

/// A TypeID, whose UUID is the next of [`uuidv7`].
///
/// ```
/// assert!(mintid::typeid("user")?.to_string().starts_with("user_"));
/// assert!(mintid::typeid("User").is_err());
/// # Ok::<(), mintid::Error>(())
/// ```
pub fn typeid(prefix: &str) -> Result<TypeId> {
    TypeId::new(prefix, uuidv7()?)
}

/// A Nano ID of 21 characters that are safe in a URL.
pub fn nanoid() -> Result<String> {
    fresh::<NanoIdGenerator>(0).map(|text| String::from_utf8_lossy(&text).into_owned())
}

/// A Nano ID with this alphabet and length.
///
/// ```
/// let digits = mintid::formats::Alphabet::new("0123456789")?;
/// assert!(mintid::nanoid_with(&digits, 6)?.parse::<u32>().is_ok());
/// # Ok::<(), mintid::Error>(())
/// ```
pub fn nanoid_with(alphabet: &Alphabet, length: usize) -> Result<String> {
    Error::require((1..=1024).contains(&length), "length must be from 1 to 1024")?;
    let mut id = String::with_capacity(length);
    with_pool(|pool| alphabet.sample(length, pool, draw, |character| id.push(character))).map(|()| id)
}

/// Makes the generators that count within a millisecond part ways with those of another copy of the process.
pub(super) fn reseed_counters() {
    lock(&UUID_V7).reseed();
    lock(&ULID).reseed();
}
