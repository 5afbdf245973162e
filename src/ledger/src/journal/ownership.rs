//! Whose journal it is. A server's catalog runs these one at a time, and stores the membership after each.

use mintid::internal::iso_date;
use mintid::{Code, Error, Result};
use serde::{Deserialize, Serialize};

use super::errors::{contended, damaged, detached, foreign, refusal, taken_over};
use super::store::{Host, SERVER_KEY, Stored, list_sources, read, write};
use crate::recovery::{FolderCopy, Words};
use crate::stored::journal::{Membership, ServerRecord};

const CUT_OFF: &str = "minting is paused, because a restore was cut off: run that mintid restore again";

/// What a stripe has to know of a server that may use its journal.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Standing {
    /// The journal's ID, if the server has one.
    pub journal: Option<String>,
    /// Whether an operator has moved the server there, so that a stripe may leave the one that it was in.
    pub is_attached: bool,
    /// Whether the journal bounds all that the server's sources have granted.
    pub is_bound: bool,
    /// Why nothing may be granted until a restore has finished.
    pub hold: Option<String>,
}

/// A server's claim on its journal.
pub struct Ownership<'a, H> {
    /// The server.
    pub host: &'a H,
    /// What its catalog has stored.
    pub membership: &'a mut Membership,
    /// The copy of a folder that it was started on, restored or not.
    pub copy: Option<&'a FolderCopy>,
}

impl<H: Host> Ownership<'_, H> {
    /// The server's record, whoever owns it.
    pub async fn record(&self) -> Result<Option<ServerRecord>> {
        Ok(self.read().await?.map(|stored| stored.record))
    }

    /// Checks that the server owns its journal. One that never had a journal takes an empty one.
    pub async fn check(&mut self) -> Result<Standing> {
        let record = match self.owned().await {
            // The journal is the original's, but there is more to do than to take it over.
            Err(error) if error.code == Code::Conflict => Err(self.hold().map_or(error, refusal)),
            owned => owned,
        }?;
        let is_copied = self.unrestored_copy().is_some_and(|copy| copy.has_journal);
        Ok(Standing { is_bound: record.is_some_and(|stored| stored.record.is_complete) && !is_copied, ..self.known() })
    }

    /// The standing as far as the catalog knows it, without the journal.
    pub fn known(&self) -> Standing {
        let Membership { journal, is_attached, .. } = self.membership.clone();
        Standing { journal, is_attached, is_bound: false, hold: self.hold() }
    }

    /// Notes in the journal that the server has started or stopped.
    pub async fn set_running(&mut self, is_running: bool) -> Result<()> {
        self.update(|record| record.is_running = is_running).await
    }

    /// Notes that every stripe of every source has been through [`Command::Sync`](crate::Command::Sync).
    pub async fn complete(&mut self) -> Result<()> {
        // What the stripes of a held server have put in the journal may be too low, until it is restored.
        if self.hold().is_some() { Ok(()) } else { self.update(|record| record.is_complete = true).await }
    }

    /// The record that a restore with these words has to take over first, if any. It changes nothing.
    pub async fn plan_takeover(&mut self, words: &Words) -> Result<Option<ServerRecord>> {
        let (me, copy) = (&self.host.identity().server, self.unrestored_copy());
        let is_copied = copy.is_some_and(|copy| copy.has_journal);
        if words.take_over && is_copied {
            return Err(refusal("the journal is a copy too, so it bounds nothing: use --skip or --moved"));
        }
        if let Some(message) = self.hold().filter(|_| copy.is_some() && !words.has_bound()) {
            return Err(refusal(message));
        }
        let record = self.record().await?;
        let Some(record) = record.clone().filter(|record| record.owner != *me) else {
            let is_unbounded = self.membership.is_held && !record.is_some_and(|record| record.is_complete);
            if is_unbounded && words.skip.is_none() && !words.moved {
                return Err(refusal(CUT_OFF));
            }
            if words.take_over && !self.has_sources().await? {
                let remedy = "check where the lost server kept its journal, or restore a backup with --skip";
                return Err(refusal(format!(
                    "this server's journal is empty or missing, so there is nothing to take over: {remedy}"
                )));
            }
            return if self.starts_afresh(words).await? { Ok(None) } else { self.owned().await.map(|_| None) };
        };
        let is_heir = words.moved && (copy.is_some() || words.server.as_ref() == Some(&record.owner));
        if !(is_copied || is_heir || words.take_over) {
            return Err(foreign(&record));
        }
        if words.take_over && !record.is_complete {
            let remedy = "give this server an empty journal, and run mintid restore FILE --skip COUNT";
            return Err(refusal(format!(
                "the journal never got all of its server's sources, so it bounds nothing: {remedy}"
            )));
        }
        Ok(Some(record))
    }

    /// Begins a restore, and takes the journal over if it must. Each stripe swaps its own record when it is next called.
    pub async fn begin_restore(&mut self, words: &Words) -> Result<()> {
        let Some(planned) = self.plan_takeover(words).await? else {
            if self.starts_afresh(words).await? {
                let membership = &mut *self.membership;
                (membership.journal, membership.is_attached, membership.is_held) = (None, true, true);
            }
            // A copy's stripes may belong to a journal that its catalog knows nothing of.
            self.membership.is_attached |= self.unrestored_copy().is_some();
            return Ok(());
        };
        // A backup may show that the journal is wrong, so nothing is granted until it has been compared.
        *self.membership = Membership {
            journal: Some(planned.journal.clone()),
            is_attached: true,
            is_held: words.has_backup,
            ..self.membership.clone()
        };
        let stored = self.read().await?.filter(|stored| stored.record == planned).ok_or_else(contended)?;
        let record = ServerRecord { is_complete: planned.is_complete, ..self.claim(planned.journal)? };
        self.write(record, Some(&stored.version)).await?;
        self.membership.is_taken_over = false;
        Ok(())
    }

    /// Whether the server has been given an empty journal in place of its own, and the operator's word stands in for that.
    async fn starts_afresh(&self, words: &Words) -> Result<bool> {
        let (is_copy, joined) = (self.unrestored_copy().is_some(), self.membership.journal.as_ref());
        let has_word = words.skip.is_some() || (words.moved && is_copy);
        let may_leave = joined.is_some() && (is_copy || !self.membership.is_taken_over);
        Ok(has_word
            && may_leave
            && self.host.journal().is_some()
            && self.record().await?.is_none_or(|record| Some(&record.journal) != joined)
            && !self.has_sources().await?)
    }

    /// Lets the server grant, once each source is restored or is held by itself.
    pub fn finish_restore(&mut self) {
        self.membership.is_held = false;
        self.membership.restored_copy = self.copy.map(|copy| copy.id.clone());
    }

    /// Checks that the server can move to the journal that it has now, and says whether it has to.
    pub async fn plan_attach(&mut self) -> Result<bool> {
        if let Some(message) = self.hold() {
            return Err(refusal(message));
        }
        let record = self.record().await?;
        if let Ok(stored) = self.owned().await {
            // A catalog that was lost takes an empty journal by itself, while its stripes still belong to the old one.
            return Ok(!self.membership.is_attached && stored.is_some_and(|stored| !stored.record.is_complete));
        }
        if self.membership.is_taken_over {
            return Err(refusal("this server was taken over by another, and would repeat its IDs: use that one"));
        }
        match record.filter(|record| record.owner != self.host.identity().server) {
            Some(record) => Err(foreign(&record)),
            None if self.has_sources().await? => Err(refusal("the journal is not empty: empty it, or use a new one")),
            None => Ok(true),
        }
    }

    /// Moves the server to the journal that it has now, or to none, on the operator's word that its storage is whole.
    pub async fn attach(&mut self) -> Result<()> {
        if self.plan_attach().await? {
            (self.membership.journal, self.membership.is_attached) = (None, true);
        }
        self.owned().await.map(drop)
    }

    /// The copy that the server runs on, unless that has been restored.
    pub fn unrestored_copy(&self) -> Option<&FolderCopy> {
        self.copy.filter(|copy| self.membership.restored_copy.as_ref() != Some(&copy.id))
    }

    fn hold(&self) -> Option<String> {
        let Some(copy) = self.unrestored_copy() else {
            return self.membership.is_held.then(|| CUT_OFF.to_owned());
        };
        let bound = if copy.has_journal { "--skip COUNT" } else { "--take-over or --skip COUNT" };
        Some(format!(
            "minting is paused, because the data folder is a copy from {}: run mintid restore {bound}, or mintid \
             restore --moved if no server has run from the original since",
            iso_date(copy.at_ms)
        ))
    }

    async fn owned(&mut self) -> Result<Option<Stored<ServerRecord>>> {
        let joined = self.membership.journal.clone();
        let stored = match self.read().await? {
            Some(stored) => stored,
            None if self.host.journal().is_none() => {
                return joined.map_or(Ok(None), |_| Err(detached("is no longer bound")));
            }
            None if joined.is_some() => return Err(detached("is empty")),
            None if self.has_sources().await? => return Err(damaged("the server's record is missing")),
            None => self.write(self.claim(self.host.nonce()?)?, None).await?,
        };
        let is_mine = stored.record.owner == self.host.identity().server;
        match joined {
            Some(id) if id != stored.record.journal && is_mine => return Err(detached("has been replaced by another")),
            Some(id) if id == stored.record.journal && !is_mine && !self.membership.is_held => {
                self.membership.is_taken_over = true;
                return Err(taken_over(&stored.record));
            }
            _ if !is_mine => return Err(foreign(&stored.record)),
            _ => {}
        }
        (self.membership.journal, self.membership.is_taken_over) = (Some(stored.record.journal.clone()), false);
        Ok(Some(stored))
    }

    fn claim(&self, journal: String) -> Result<ServerRecord> {
        let (identity, now_ms) = (self.host.identity(), self.host.now_ms());
        Ok(ServerRecord {
            journal,
            owner: identity.server.clone(),
            label: identity.label.clone(),
            owned_since_ms: now_ms,
            is_running: true,
            is_complete: false,
            at_ms: now_ms,
            nonce: self.host.nonce()?,
        })
    }

    async fn update(&mut self, change: impl FnOnce(&mut ServerRecord)) -> Result<()> {
        let Some(Stored { mut record, version, .. }) = self.owned().await? else { return Ok(()) };
        change(&mut record);
        (record.at_ms, record.nonce, record.label) =
            (self.host.now_ms(), self.host.nonce()?, self.host.identity().label.clone());
        self.write(record, Some(&version)).await.map(drop)
    }

    async fn has_sources(&self) -> Result<bool> {
        let Some(journal) = self.host.journal() else { return Ok(false) };
        Ok(!list_sources(journal, "", 1).await?.is_empty())
    }

    async fn read(&self) -> Result<Option<Stored<ServerRecord>>> {
        let Some(journal) = self.host.journal() else { return Ok(None) };
        read(journal, SERVER_KEY).await
    }

    async fn write(&self, record: ServerRecord, replaces: Option<&str>) -> Result<Stored<ServerRecord>> {
        let journal = self.host.journal().ok_or_else(|| Error::invalid("the server has no journal"))?;
        write(journal, SERVER_KEY, record, replaces).await?.ok_or_else(contended)
    }
}
