//! The ways in which a server loses its storage, gains a rival, or is replaced.

use std::rc::Rc;

use futures_util::future::try_join_all;
use mintid::{Code, Result};
use mintid_ledger::series::Row;
use mintid_ledger::{Command, FolderCopy, Kind, Link, MemoryStore, Reply, Store, Switch};
use serde_json::{Value, json};

use crate::journal::Bucket;
use crate::operator::Order;
use crate::recovery::{Flag, Remedy};
use crate::scenario::{self, one_in};
use crate::server::{Server, Storage};
use crate::world::{World, trace};
use crate::{Bug, Event};

/// A server's folder at one time, with the journal as if that were inside it.
#[derive(Clone)]
pub struct Image {
    storage: Storage,
    journal: Bucket,
}

/// Sends a command to every stripe that a scenario may have opened.
async fn tell_all(server: Rc<Server>, command: Command) -> Result<()> {
    let wire = server.source().0;
    loop {
        match try_join_all(scenario::stripes().map(|stripe| wire.call(stripe, command.clone()))).await {
            Err(error) if error.code == Code::NotReady => {}
            replies => return replies.map(drop),
        }
    }
}

impl World {
    /// Whether the journal bounds all that was ever granted, so that storage may be lost with no operator.
    fn is_covered(&self) -> bool {
        matches!(self.operator.remedy, None | Some(Remedy::Restore(Flag::TakeOver, _)))
            && self.server.bucket().is_some_and(|bucket| bucket.is_complete())
    }

    /// Whether nothing on the server or in its journal could tell the source from a new one.
    pub fn has_no_trace(&self) -> bool {
        !self.is_covered() && self.operator.remedy.is_some() && self.server.is_empty(0) && self.server.is_empty(1)
    }

    fn image(&self) -> Image {
        Image { storage: self.server.storage(), journal: self.server.bucket().unwrap_or_default().copy() }
    }

    pub fn take_image(&mut self) {
        if self.operator.remedy.is_none() || self.is_covered() {
            self.operator.images.push(self.image());
        }
    }

    fn any_image(&mut self) -> Image {
        self.rng.choice(&self.operator.images).cloned().unwrap_or_else(|| self.image())
    }

    /// Puts another process in the place of the one in use.
    fn run_instead(&mut self, server: Rc<Server>) {
        trace!(self, "server {}.{} starts", server.identity.server, server.identity.boot);
        let old = std::mem::replace(&mut self.server, server);
        self.kill(&old);
    }

    pub fn lose_stripe(&mut self) {
        let stripe = self.any_stripe();
        if !self.is_covered() {
            if self.server.journal.is_some() || self.operator.remedy.is_some() {
                return;
            }
            // With no journal, a command that was sent before the loss could not be told from one for a new stripe.
            self.calm();
            self.run_instead(self.server.rebind(None));
            self.outwait_old_pools();
            let file = self.any_file();
            self.forget_all_but(&file.rows);
            self.await_remedy(Remedy::Restore(Flag::Skip, Some(file)));
        }
        trace!(self, "stripe {stripe} is lost");
        self.events.note(Event::StripeLost);
        self.restart_stripe(&self.server.clone(), stripe, Some(MemoryStore::default()));
        if self.bug == Some(Bug::ReopenLostStripe) {
            self.reopen_afresh(stripe);
        }
    }

    fn reopen_afresh(&mut self, stripe: u32) {
        let wire = self.server.source().0;
        _ = self.at_once(async move {
            let Reply::Record(record) = wire.call(0, Command::Read).await? else { return Ok(()) };
            // Only the record of a generation that has just begun opens an empty stripe.
            let mut fresh = json!(record);
            fresh["unconfirmed"] = true.into();
            for record in [serde_json::from_value(fresh).expect("a record reads back"), record] {
                wire.call(stripe, Command::Follow { record: record.into(), seal_by_force: None }).await?;
            }
            Ok(())
        });
    }

    /// Kills the server or stops it cleanly, and starts it again.
    pub fn restart_server(&mut self) {
        let server = self.server.clone();
        if self.rng.bool() {
            self.events.note(Event::Killed);
            return self.reboot();
        }
        self.spawn(&server.clone(), None, tell_all(server.clone(), Command::Close), move |world, closed| {
            if closed.is_ok() && Rc::ptr_eq(&server, &world.server) {
                world.events.note(Event::Stopped);
                world.reboot();
            }
        });
    }

    /// Between two boots, any file may be lost or go back.
    fn reboot(&mut self) {
        let mut storage = self.server.storage();
        if self.is_covered() && self.rng.bool() {
            self.events.note(Event::WentBack);
            let mut old = if one_in(&mut self.rng, 4) { Storage::default() } else { self.any_image().storage };
            for (index, stripe) in &mut storage.stripes {
                if self.rng.bool() {
                    trace!(self, "stripe {index} goes back");
                    *stripe = old.stripes.remove(index).unwrap_or_default();
                }
            }
            if self.rng.bool() {
                trace!(self, "the catalog goes back to {:?}", old.membership);
                // It may have forgotten that a restore has ended.
                self.operator.may_need_skip |= self.server.copy.is_some() || json!(old.membership)["held"] == true;
                storage.membership = old.membership;
            }
        }
        self.run_instead(self.server.reboot(storage));
    }

    pub fn replace_server(&mut self) {
        if self.operator.remedy.is_some() && !self.is_covered() {
            return;
        }
        match self.rng.u8(..12) {
            0..6 if self.server.journal.is_none() => {
                self.events.note(Event::Upgraded);
                self.run_instead(self.server.rebind(Some(Bucket::default())));
                self.run_remedy();
            }
            0..3 => self.take_over(),
            3..6 => self.start_twin(),
            6 => self.lose_everything(),
            7 | 8 => self.start_copy(),
            9 | 10 if self.make_whole() => self.move_source(),
            11 if self.make_whole() => {
                let bucket = (!one_in(&mut self.rng, 4)).then(Bucket::default);
                self.run_instead(self.server.rebind(bucket));
                self.await_remedy(Remedy::Attach);
            }
            _ => {}
        }
    }

    fn await_remedy(&mut self, remedy: Remedy) {
        self.operator.images.clear();
        (self.operator.remedy, self.operator.sighted) = (Some(remedy), 0);
    }

    /// Starts a snapshot of the server's file system beside it.
    fn start_twin(&mut self) {
        if self.is_covered() {
            self.events.note(Event::Twin);
            self.oracle.has_had_twin = true;
            self.kill_rival();
            let storage = self.any_image().storage;
            self.rival = Some(self.server.reboot(storage));
        }
    }

    /// Starts a new server on the journal. The old one may run on.
    fn start_heir(&mut self, storage: Storage, copy: Option<FolderCopy>, remedy: Remedy) {
        let bucket =
            self.server.bucket().map(|it| if self.bug == Some(Bug::TakeoverWithoutSwap) { it.copy() } else { it });
        let heir = Server::new(&self.shared, storage, bucket, copy);
        if self.is_covered() && !one_in(&mut self.rng, 3) {
            trace!(self, "server {} starts beside the old one", heir.identity.server);
            self.kill_rival();
            self.rival = Some(std::mem::replace(&mut self.server, heir));
        } else {
            self.run_instead(heir);
        }
        self.await_remedy(remedy);
    }

    fn take_over(&mut self) {
        let is_covered = self.is_covered();
        let file = Some(self.any_file()).filter(|file| file.bucket == self.server.bucket() && self.rng.bool());
        if !is_covered {
            self.calm();
        }
        self.start_heir(Storage::default(), None, Remedy::Restore(Flag::TakeOver, file.clone()));
        // A journal that has not been swept must be refused.
        if !is_covered && self.restore_at_once(Some(Flag::TakeOver), file).is_err() {
            self.lose_everything();
        }
    }

    /// Ends every server, and starts one that has nothing of their journal.
    fn start_apart(&mut self, storage: Storage, bucket: Option<Bucket>, copy: Option<FolderCopy>, remedy: Remedy) {
        self.kill_rival();
        self.run_instead(Server::new(&self.shared, storage, bucket, copy));
        self.await_remedy(remedy);
        // A Snowflake source has only the clock for its bound.
        self.now_ms = self.now_ms.max(self.shared.latest_clock_ms.get());
        self.outwait_old_pools();
    }

    /// A file from before a change of pools does not know how far ahead their worker IDs may be leased. The operator is told
    /// to delete such files. This one keeps them, and waits instead.
    fn outwait_old_pools(&mut self) {
        if let (Kind::Snowflake(source), 1..) = (&self.kind, self.events[Event::PoolsChanged]) {
            self.now_ms += source.offline.map_or(0, |offline| offline.max_ms);
        }
    }

    /// Without a journal, the refs and the advances that no backup has are lost. Their numbers must still never repeat.
    pub fn forget_all_but(&mut self, rows: &[Value]) {
        let kept: Vec<Row> = rows.iter().filter_map(|row| serde_json::from_value(row.clone()).ok()).collect();
        self.documents.told.retain(|_, entry| kept.iter().any(|row| row.entry == *entry));
        self.oracle.advanced_past = None;
    }

    fn lose_everything(&mut self) {
        let (file, bucket) = (self.any_file(), self.rng.bool().then(Bucket::default));
        self.start_apart(Storage::default(), bucket, None, Remedy::Restore(Flag::Skip, Some(file.clone())));
        self.forget_all_but(&file.rows);
    }

    /// Starts a copy of the folder: on the original's journal, on a copy of that, or on an empty one.
    fn start_copy(&mut self) {
        self.events.note(Event::Copied);
        let Image { mut storage, journal } = self.any_image();
        let mut copy = FolderCopy { id: self.shared.new_name(), at_ms: self.now_ms, has_journal: false };
        if self.is_covered() && self.rng.bool() {
            return self.start_heir(storage, Some(copy), Remedy::Restore(Flag::TakeOver, None));
        }
        // A copy that was taken in the middle of a takeover may have none of the source.
        let (Ok(Some(state)), None) = (storage.stripes.entry(0).or_default().state(), &self.operator.remedy) else {
            return;
        };
        copy.has_journal = !one_in(&mut self.rng, 3);
        let bucket = if copy.has_journal { journal } else { Bucket::default() };
        self.start_apart(storage, Some(bucket), Some(copy), Remedy::Restore(Flag::Skip, None));
        self.operator.sighted = json!(state)["counter"]["mark"].as_u64().expect("a mark");
        self.forget_all_but(&[]);
    }

    /// Makes it true that the server's storage knows of all that was granted, if that can be done.
    fn make_whole(&mut self) -> bool {
        self.kill_rival();
        self.calm();
        self.operator.remedy.is_none()
            && self.at_once(self.server.clone().standing()).is_ok_and(|standing| standing.hold.is_none())
            && self.at_once(tell_all(self.server.clone(), Command::Sync)).is_ok()
            && self.at_once(self.server.clone().sweep()).is_ok()
    }

    /// Moves the folder with its journal. Or `backup --final`, and a new server: on the same journal, another, or none.
    fn move_source(&mut self) {
        if one_in(&mut self.rng, 4) {
            let Image { storage, journal } = self.image();
            let copy = FolderCopy { id: self.shared.new_name(), at_ms: self.now_ms, has_journal: true };
            return self.start_apart(storage, Some(journal), Some(copy), Remedy::Restore(Flag::Moved, None));
        }
        let Ok(file) = self.write_backup_file(true) else { return };
        let remedy = Remedy::Restore(Flag::Moved, Some(file));
        if self.is_covered() && self.rng.bool() {
            // The old server may be resumed, which makes the operator's word untrue. The journal shows that.
            self.start_heir(Storage::default(), None, remedy);
            self.order(Order::Switch(Switch::Resume));
        } else {
            let bucket = self.rng.bool().then(Bucket::default);
            self.start_apart(Storage::default(), bucket, None, remedy);
        }
    }
}
