//! What an operator does to a series.

use mintid::internal::Decimal;
use mintid_ledger::series::{Advance, normalize};
use mintid_ledger::{Evidence, MemoryStore, Restore, Snapshot, Switch};
use serde_json::{Value, from_value, json};

use super::{KEYS, World, finish};
use crate::scenario::pick;
use crate::{Bug, Event};

pub struct Backup {
    snapshot: Snapshot,
    rows: Vec<Value>,
    /// How long the log was when the backup began.
    log_length: usize,
}

impl World {
    pub(super) fn advance(&mut self) {
        let (key, past, today) = (pick(&mut self.rng, &KEYS), self.series.start.0 + self.rng.u64(..8), self.today());
        let ordered = (normalize("key", key).expect("a short key"), self.series.reset.period_of(today), past);
        self.oracle.advances.insert(ordered);
        let advance = Advance { past: Decimal(past), key: Some(key.into()), period: None };
        let outcome = finish(self.source.registers(&self.series).advance(&advance, today));
        if let Ok(jump) = outcome {
            self.log.push(jump.row(advance.past, 0));
            self.server().events.note(Event::SeriesAdvanced);
        }
    }

    /// Reads the registers page by page, while numbers go on being issued.
    fn take_backup(&mut self, is_final: bool) -> Backup {
        let (log_length, now_ms) = (self.log.len(), self.server().clock_ms);
        let snapshot = self.insist(|world| finish(world.source.snapshot(is_final, now_ms)));
        let (record, mut rows) = (self.insist(|world| finish(world.source.record())), Vec::new());
        let mut next = Some(None);
        while let Some(from) = next {
            let page = self.insist(|world| finish(world.source.export_rows(&record, from.clone())));
            rows.extend(page.rows);
            next = page.next.map(Some);
            self.new_document();
        }
        Backup { snapshot, rows, log_length }
    }

    pub(super) fn back_up(&mut self) {
        self.backup = Some(self.take_backup(false));
    }

    /// Moves to a new server by a final backup, which must leave no jump.
    pub(super) fn relocate(&mut self) {
        self.insist(|world| finish(world.source.switch(Switch::Pause)));
        let Backup { snapshot, rows, .. } = self.take_backup(true);
        self.wipe();
        self.bring_back(Restore { snapshot: Some(snapshot), ..Restore::default() }, &rows);
        self.server().events.note(Event::SeriesMoved);
    }

    /// Loses the storage of one stripe or of all, and brings back the latest backup with the log or with a bound.
    pub(super) fn restore(&mut self) {
        let Some(Backup { snapshot, mut rows, log_length }) = self.backup.take() else { return };
        if self.rng.bool() {
            self.wipe();
        } else {
            let stripe = self.rng.usize(..self.series.stripes as usize);
            self.server().stripes[stripe].store().rows = MemoryStore::default();
        }
        self.oracle.has_restored = true;
        let mut request = Restore { snapshot: Some(snapshot), logged: self.rng.bool(), ..Restore::default() };
        if request.logged {
            let mut logged = self.log[log_length..].to_vec();
            // As in the command line, an advance to a number that was issued already comes after that number.
            logged.sort_by_key(|row| (row.entry.place(), row.entry.reference.is_none()));
            rows.extend(logged.iter().map(|row| json!(row)));
            self.server().events.note(Event::SeriesReplayed);
        } else {
            self.oracle
                .forget_all_but(&rows.iter().map(|row| from_value(row.clone()).expect("a row")).collect::<Vec<_>>());
            // Each document can have had one number, and an advance passes over at most eight.
            let count = if self.bug == Some(Bug::RestoreWithoutSkip) { 0 } else { self.documents.len() as u64 + 8 };
            request.skip = Some(Decimal(count));
            self.server().events.note(Event::SeriesSkipped);
        }
        self.bring_back(request, &rows);
    }

    /// Each step is cut off and run again at random, and callers keep asking in between.
    fn bring_back(&mut self, request: Restore, rows: &[Value]) {
        // Messages do not outlast the loss of a server.
        self.server().stragglers.clear();
        let (request, now_ms) = (Restore { run: self.rng.u64(..).to_string(), ..request }, self.server().clock_ms);
        self.insist(|world| finish(world.source.begin_restore(&request, &Evidence::default(), now_ms)));
        let record = self.insist(|world| finish(world.source.record()));
        for page in rows.chunks(3) {
            self.retry_document();
            self.insist(|world| finish(world.source.import_rows(&record, page.to_vec())));
        }
        self.insist(|world| finish(world.source.finish_restore(&request.run)));
        // An earlier backup knows nothing of this restore.
        self.backup = None;
    }
}
