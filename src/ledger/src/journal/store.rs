//! What a host supplies, and how records lie in it.

use mintid::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::errors::{damaged, newer};
use super::ownership::Standing;
use crate::stored::journal::{Unreadable, seal, unseal};

pub(super) const SERVER_KEY: &str = "server";
/// First stripes have a prefix to themselves, which lists the sources.
const SOURCES: &str = "sources/";
const STRIPES: &str = "stripes/";

/// What a key holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Object {
    /// The text that was put.
    pub body: String,
    /// Changes with each write.
    pub version: String,
}

/// Text by key, with conditional writes. Every read sees every write that has been answered.
pub trait JournalStore {
    /// What a key holds, if anything.
    fn get(&self, key: &str) -> impl Future<Output = Result<Option<Object>>>;

    /// Stores `body` if the key has the version `replaces`, or with `None` if it is absent. Gives the new version once
    /// the write is durable, and `None` if the condition does not hold. An error leaves open whether it was written.
    fn put(&self, key: &str, body: &str, replaces: Option<&str>) -> impl Future<Output = Result<Option<String>>>;

    /// The first `limit` names in `folder` that come after `after`, in order. A folder ends in `/` and holds no other.
    fn list(&self, folder: &str, after: &str, limit: u32) -> impl Future<Output = Result<Vec<String>>>;
}

/// Who a server is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    /// The same for as long as it has the same storage. A copy of that is another server.
    pub server: String,
    /// Changes whenever its storage may have gone back unseen, as between two runs of a process.
    pub boot: String,
    /// Where it runs, for people.
    pub label: String,
}

/// The world around a stripe or a catalog.
pub trait Host {
    /// The kind of store that the journal is in.
    type Journal: JournalStore;

    /// The journal, if the server is given one.
    fn journal(&self) -> Option<&Self::Journal>;

    /// Who the server is.
    fn identity(&self) -> &Identity;

    /// The time. It sizes ceilings, and has no part in safety.
    fn now_ms(&self) -> u64;

    /// Text that no other call on any server has given.
    fn nonce(&self) -> Result<String>;

    /// Asks the server's catalog, which answers by [`Ownership::check`](super::Ownership::check).
    fn standing(&self) -> impl Future<Output = Result<Standing>>;
}

pub(super) fn stripe_key(source: &str, stripe: u32) -> String {
    if stripe == 0 { format!("{SOURCES}{source}") } else { format!("{STRIPES}{source}@{stripe}") }
}

/// The source and the stripe whose record has this key, if it is a stripe's.
pub fn stripe_of_key(key: &str) -> Option<(&str, u32)> {
    if let Some(source) = key.strip_prefix(SOURCES) {
        return Some((source, 0));
    }
    let (source, stripe) = key.strip_prefix(STRIPES)?.split_once('@')?;
    Some((source, stripe.parse().ok()?))
}

/// A page of the names of the sources in a journal.
pub async fn list_sources(journal: &impl JournalStore, after: &str, limit: u32) -> Result<Vec<String>> {
    journal.list(SOURCES, after, limit).await
}

/// Whether a journal has this source.
pub async fn has_source(journal: &impl JournalStore, source: &str) -> Result<bool> {
    Ok(journal.get(&stripe_key(source, 0)).await?.is_some())
}

/// A record, with its version and its size.
pub(super) struct Stored<T> {
    pub record: T,
    pub version: String,
    pub bytes: u64,
}

pub(super) async fn read<T: DeserializeOwned>(journal: &impl JournalStore, key: &str) -> Result<Option<Stored<T>>> {
    let Some(Object { body, version }) = journal.get(key).await? else { return Ok(None) };
    match unseal(&body) {
        Ok(record) => Ok(Some(Stored { record, version, bytes: body.len() as u64 })),
        Err(Unreadable::Newer(format)) => Err(newer(format)),
        Err(Unreadable::Damaged) => Err(damaged(&format!("{key} is not as it was written"))),
    }
}

/// `None` if another write came first.
pub(super) async fn write<T: Serialize>(
    journal: &impl JournalStore,
    key: &str,
    record: T,
    replaces: Option<&str>,
) -> Result<Option<Stored<T>>> {
    let body = seal(&record);
    Ok(journal.put(key, &body, replaces).await?.map(|version| Stored { record, version, bytes: body.len() as u64 }))
}
