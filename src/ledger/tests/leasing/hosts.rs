//! What a host adds to a [`Server`]: a journal, a catalog, and the command line's backup and restore.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use mintid::{Code, Result};
use mintid_ledger::journal::{Host, Identity, JournalStore, Object, Ownership, Standing};
use mintid_ledger::{Backup, Command, Evidence, FolderCopy, Restore, Restored, Switch, Words};
use serde_json::Value;

use crate::support::{Server, finish, outage};

thread_local!(pub static NAMES: Cell<u32> = const { Cell::new(0) });

pub fn new_name() -> String {
    NAMES.replace(NAMES.get() + 1).to_string()
}

/// A journal's store, which answers at once.
#[derive(Default)]
pub struct Objects {
    pub objects: RefCell<BTreeMap<String, Object>>,
    pub is_down: Cell<bool>,
    pub accesses: Cell<u32>,
    pub writes: Cell<u32>,
}

pub type Bucket = Rc<Objects>;

impl Objects {
    fn reach(&self) -> Result<()> {
        self.accesses.update(|count| count + 1);
        if self.is_down.get() { Err(outage()) } else { Ok(()) }
    }

    pub fn copy(&self) -> Bucket {
        Rc::new(Self { objects: self.objects.clone(), ..Self::default() })
    }

    pub fn edit(&self, key: &str, from: &str, to: &str) {
        let mut objects = self.objects.borrow_mut();
        let body = &mut objects.get_mut(key).unwrap().body;
        assert!(body.contains(from), "{body}");
        *body = body.replacen(from, to, 1);
    }
}

impl JournalStore for Objects {
    async fn get(&self, key: &str) -> Result<Option<Object>> {
        self.reach().map(|()| self.objects.borrow().get(key).cloned())
    }

    async fn put(&self, key: &str, body: &str, replaces: Option<&str>) -> Result<Option<String>> {
        self.reach()?;
        let (mut objects, version) = (self.objects.borrow_mut(), new_name());
        if objects.get(key).map(|old| &*old.version) != replaces {
            return Ok(None);
        }
        self.writes.update(|count| count + 1);
        objects.insert(key.into(), Object { body: body.into(), version: version.clone() });
        Ok(Some(version))
    }

    async fn list(&self, folder: &str, after: &str, limit: u32) -> Result<Vec<String>> {
        self.reach()?;
        let objects = self.objects.borrow();
        let names = objects.keys().filter_map(|key| key.strip_prefix(folder)).filter(|name| *name > after);
        Ok(names.take(limit as usize).map(Into::into).collect())
    }
}

impl Host for Server {
    type Journal = Objects;

    fn journal(&self) -> Option<&Objects> {
        self.journal.as_deref()
    }

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn now_ms(&self) -> u64 {
        self.now.get()
    }

    fn nonce(&self) -> Result<String> {
        Ok(new_name())
    }

    async fn standing(&self) -> Result<Standing> {
        self.own(async |ownership| ownership.check().await)
    }
}

/// A backup file, with the note that a restore leaves beside it.
#[derive(Clone)]
pub struct File {
    pub backup: RefCell<Backup>,
    pub rows: Vec<Value>,
}

impl Server {
    /// An empty server with this journal.
    pub fn on(journal: Bucket) -> Self {
        let mut server = Self::empty();
        server.journal = Some(journal);
        server
    }

    /// A source on a journal of its own.
    pub fn journaled(definition: Value) -> Self {
        let server = Self::on(Bucket::default());
        server.sweep().unwrap();
        server.define(definition).unwrap();
        server
    }

    pub fn bucket(&self) -> Bucket {
        self.journal.clone().unwrap()
    }

    /// An empty server on the same journal, at the same time.
    pub fn heir(&self) -> Self {
        let heir = Self::on(self.bucket());
        heir.now.set(self.now.get());
        heir
    }

    /// A server on a copy of this one's folder.
    pub fn copied(&self, journal: Bucket, has_journal: bool) -> Self {
        let mut server = Self::on(journal);
        server.copy = Some(FolderCopy { id: new_name(), at_ms: self.now.get(), has_journal });
        server.membership = self.membership.clone();
        server.restore(self.back_up());
        server
    }

    /// Starts again in a new process.
    pub fn crash(&mut self) {
        self.identity.boot = new_name();
        self.restore(self.back_up());
    }

    pub fn stop_and_start(&mut self) {
        self.back_up().into_keys().for_each(|stripe| drop(self.handle(stripe, Command::Close).unwrap()));
        self.crash();
    }

    /// Has the catalog take a step.
    pub fn own<T>(&self, step: impl AsyncFnOnce(&mut Ownership<Self>) -> T) -> T {
        finish(step(&mut Ownership {
            host: self,
            membership: &mut self.membership.borrow_mut(),
            copy: self.copy.as_ref(),
        }))
    }

    pub fn sweep(&self) -> Result<()> {
        while let Err(error) = finish(self.source().sync()) {
            if error.code != Code::NotReady {
                return Err(error);
            }
        }
        self.own(async |ownership| ownership.complete().await)
    }

    pub fn attach(&self) -> Result<()> {
        self.own(async |ownership| ownership.attach().await).and_then(|()| self.sweep())
    }

    /// `mintid backup`.
    pub fn file(&self, is_final: bool) -> File {
        if is_final {
            self.switch(Switch::Pause).unwrap();
        }
        let mut snapshot = finish(self.source().snapshot(is_final, self.now.get())).unwrap();
        (snapshot.server, snapshot.journal) =
            (Some(self.identity.server.clone()), finish(self.standing()).unwrap().journal);
        let rows = snapshot.has_rows().then(|| finish(self.source().export_rows(&self.record(), None)).unwrap().rows);
        File {
            backup: Backup { checksum: new_name(), snapshot, restored: None }.into(),
            rows: rows.unwrap_or_default(),
        }
    }

    /// `mintid restore`, as far as the rows.
    pub fn begin_restore(&self, words: Value, file: Option<&File>) -> Result<Restored> {
        let backup = file.map(|file| file.backup.borrow().clone());
        let server = backup.as_ref().and_then(|backup| backup.snapshot.server.clone());
        let words = Words { has_backup: file.is_some(), server, ..serde_json::from_value(words).unwrap() };
        self.own(async |ownership| ownership.begin_restore(&words).await)?;
        self.sweep()?;
        let (copy, standing) =
            (self.own(async |ownership| ownership.unrestored_copy().cloned()), finish(self.standing())?);
        let evidence = Evidence { copy, standing, server: self.identity.server.clone(), ..Evidence::default() };
        let restored = finish(self.source().begin_restore(&Restore { words, backup }, &evidence, self.now.get()))?;
        if let Some(file) = file.filter(|_| !restored.needs_bound) {
            file.backup.borrow_mut().restored = Some(restored.snapshot.clone());
        }
        Ok(restored)
    }

    /// `mintid restore`.
    pub fn run_restore(&self, words: Value, file: Option<&File>) -> Result<Restored> {
        let restored = self.begin_restore(words, file)?;
        let checksum = file.map(|file| file.backup.borrow().checksum.clone());
        if let Some((file, _)) = file.zip(checksum.as_ref()).filter(|(_, sum)| restored.owed_rows.contains_key(*sum)) {
            finish(self.source().import_rows(&self.record(), file.rows.clone()))?;
        }
        finish(self.source().finish_restore(checksum))?;
        self.own(async |ownership| ownership.finish_restore());
        self.sweep().map(|()| restored)
    }
}
