//! A journal's store. Each read and write of it is a message like any other.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use mintid::Result;
use mintid_ledger::journal::{JournalStore, Object, stripe_of_key};

use crate::network::{Message, Payload, Shared, no_answer};
use crate::world::{World, trace};
use crate::{Bug, Event};

#[derive(Clone, Default)]
pub struct Bucket(Rc<RefCell<BTreeMap<String, Object>>>);

#[derive(Clone, Debug)]
pub enum Access {
    Get(String),
    Put { key: String, object: Object, replaces: Option<String> },
    List { folder: String, after: String, limit: u32 },
}

impl Bucket {
    pub fn copy(&self) -> Self {
        Self(Rc::new(RefCell::clone(&self.0)))
    }

    /// Whether it says that it bounds all of its server's sources.
    pub fn is_complete(&self) -> bool {
        self.0.borrow().get("server").is_some_and(|record| record.body.contains(r#""complete":true"#))
    }
}

impl PartialEq for Bucket {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// A server's way to its journal.
pub struct Journal {
    pub bucket: Bucket,
    pub shared: Rc<Shared>,
}

impl Journal {
    fn send(&self, access: Access) -> impl Future<Output = Result<Payload>> {
        self.shared.send(|slot| Message::Journal(self.bucket.clone(), access, slot))
    }
}

impl JournalStore for Journal {
    async fn get(&self, key: &str) -> Result<Option<Object>> {
        let Payload::Object(object) = self.send(Access::Get(key.into())).await? else { unreachable!() };
        Ok(object)
    }

    async fn put(&self, key: &str, body: &str, replaces: Option<&str>) -> Result<Option<String>> {
        let version = self.shared.new_name();
        let object = Object { body: body.into(), version: version.clone() };
        let reply = self.send(Access::Put { key: key.into(), object, replaces: replaces.map(Into::into) });
        match self.shared.bug {
            Some(Bug::UnconfirmedCeiling) if stripe_of_key(key).is_some() => return Ok(Some(version)),
            Some(Bug::ReplyBeforeBatch) if key.starts_with("batches/") => return Ok(Some(version)),
            _ => {}
        }
        let Payload::Version(version) = reply.await? else { unreachable!() };
        Ok(version)
    }

    async fn list(&self, folder: &str, after: &str, limit: u32) -> Result<Vec<String>> {
        let access = Access::List { folder: folder.into(), after: after.into(), limit };
        let Payload::Names(names) = self.send(access).await? else { unreachable!() };
        Ok(names)
    }
}

impl World {
    pub fn cut_journal_off(&mut self) {
        if self.server.journal.is_some() && !self.is_journal_down() {
            self.events.note(Event::Outage);
            self.outage_until_step = self.events[Event::Step] + self.rng.u64(..60);
        }
    }

    pub fn is_journal_down(&self) -> bool {
        self.events[Event::Step] < self.outage_until_step
    }

    pub fn access_journal(&mut self, bucket: &Bucket, access: Access) -> Result<Payload> {
        if self.is_journal_down() {
            return no_answer();
        }
        let mut objects = bucket.0.borrow_mut();
        Ok(match access {
            Access::Get(key) => Payload::Object(objects.get(&key).cloned()),
            Access::Put { key, replaces, .. } if objects.get(&key).map(|old| &old.version) != replaces.as_ref() => {
                self.events.note(Event::WriteRefused);
                Payload::Version(None)
            }
            Access::Put { key, object, .. } => {
                self.events.note(Event::Written);
                trace!(self, "the journal stores {key}: {}", object.body.lines().last().unwrap_or_default());
                let version = object.version.clone();
                objects.insert(key, object);
                Payload::Version(Some(version))
            }
            Access::List { folder, after, limit } => {
                let names = objects.keys().filter_map(|key| key.strip_prefix(&folder)).filter(|name| **name > *after);
                Payload::Names(names.take(limit as usize).map(Into::into).collect())
            }
        })
    }
}
