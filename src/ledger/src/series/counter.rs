//! The counter of one key in one period.

use super::draft::Drafted;
use super::register::{Entry, Row, Skip};
use crate::definition::Series;
use crate::store::Store;
use mintid::internal::Decimal;
use mintid::{MAX_ID, Result};

/// The subject of what is done with the admin token.
pub(super) const ADMIN: &str = "admin";
/// The subject of the jumps that a restore causes.
pub(super) const RESTORE: &str = "restore";

pub(super) struct Counter<'a> {
    key: &'a str,
    period: &'a str,
    /// Whether it has no row.
    pub is_new: bool,
    /// The number after the last row.
    pub next: u64,
    /// How many numbers from `next` on may have been issued and forgotten.
    pub owed: u64,
    /// How many skips it has made, and how many there are.
    made: u32,
    skips: u32,
}

impl<'a> Counter<'a> {
    pub fn read(
        register: &mut Drafted<impl Store>,
        series: &Series,
        skips: &[Skip],
        key: &'a str,
        period: &'a str,
    ) -> Result<Self> {
        let last = register.last(key, period)?;
        let (next, made) = last.map_or((series.start.0, 0), |(n, skips)| (n + 1, skips));
        // A counter that is in use can have had forgotten numbers, however late its period is.
        let applies = |skip: &&Skip| last.is_some() || *period <= *series.reset.period_of(skip.through);
        let owed =
            skips.iter().skip(made as usize).filter(applies).map(|skip| skip.count.0).fold(0, u64::saturating_add);
        Ok(Self { key, period, is_new: last.is_none(), next, owed, made, skips: skips.len() as u32 })
    }

    /// The number that would be issued next, unless the counter has reached its end.
    pub fn upcoming(&self) -> Option<u64> {
        self.next.checked_add(self.owed).filter(|n| *n <= MAX_ID)
    }

    /// Jumps over the numbers that may be forgotten.
    pub fn catch_up(&mut self, register: &mut Drafted<impl Store>, at_ms: u64) {
        self.made = self.skips;
        match std::mem::take(&mut self.owed) {
            0 => {}
            owed => self.jump(register, self.next.saturating_add(owed - 1).min(MAX_ID), RESTORE, at_ms),
        }
    }

    /// Records that the numbers through `past` are not to be issued, unless the counter is past them already.
    pub fn jump(&mut self, register: &mut Drafted<impl Store>, past: u64, subject: &str, at_ms: u64) {
        if past < self.next {
            return;
        }
        let entry = Entry { skipped_from: Some(Decimal(self.next)), ..self.entry(past, subject, at_ms) };
        self.append(register, entry);
    }

    /// An entry of this counter, with no text or ref yet.
    pub fn entry(&self, n: u64, subject: &str, at_ms: u64) -> Entry {
        let (key, period, subject) = (self.key.to_owned(), self.period.to_owned(), subject.to_owned());
        Entry { text: None, n: Decimal(n), key, period, reference: None, at_ms, subject, skipped_from: None }
    }

    pub fn append(&mut self, register: &mut Drafted<impl Store>, entry: Entry) {
        debug_assert_eq!(entry.skipped_from.unwrap_or(entry.n).0, self.next, "the register has no holes");
        self.next = entry.n.0 + 1;
        register.append(Row { entry, skips: self.made });
    }

    /// Notes that the next row was written after `made` skips.
    pub fn resume_from(&mut self, made: u32) {
        self.made = self.made.max(made.min(self.skips));
    }
}
