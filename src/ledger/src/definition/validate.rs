//! What a definition may say, and what a later one may change.

use super::{Kind, Offline, Sequence, Snowflake};
use mintid::internal::{Decimal, MAX_RESERVE_MS, MAX_STRIPES};
use mintid::{Code, Error, Result};

impl Kind {
    /// The definition to store in place of `standing`, if there is one, once it is checked.
    pub fn settle(mut self, standing: Option<&Self>, now_ms: u64) -> Result<Self> {
        if let (Self::Sequence(new), Some(Self::Sequence(old))) = (&mut self, standing) {
            (new.start, new.stripes) = (old.start, old.stripes);
        }
        let checked = match &mut self {
            Self::Snowflake(snowflake) => snowflake.settle(now_ms),
            Self::Sequence(sequence) => sequence.check(),
            Self::Series(series) => series.settle(),
        };
        checked?;
        match standing.and_then(|standing| self.forbidden_change(standing)) {
            Some(what) => Err(Error::new(Code::Conflict, format!("the source exists, and its {what}"))),
            None => Ok(self),
        }
    }

    /// Whether the two describe the same IDs, so that the marks of one mean something to the other.
    pub(crate) fn has_ids_of(&self, other: &Self) -> bool {
        let starts_apart =
            matches!((self, other), (Self::Sequence(one), Self::Sequence(other)) if one.start != other.start);
        !starts_apart && self.forbidden_change(other).is_none()
    }

    /// The rules that only a new source has to meet. One that exists goes on working.
    pub(crate) fn check_new(&self) -> Result<()> {
        match self {
            Self::Series(series) => series.check_new(),
            Self::Snowflake(source) => source.layout.check_epoch(),
            Self::Sequence(_) => Ok(()),
        }
    }

    fn forbidden_change(&self, standing: &Self) -> Option<&'static str> {
        let changes: &[_] = match (self, standing) {
            (Self::Snowflake(new), Self::Snowflake(old)) => &[
                (new.layout != old.layout, "layout cannot change"),
                (new.workers != old.workers, "workers cannot change"),
                (new.offline != old.offline, "offline range cannot change"),
            ],
            (Self::Sequence(new), Self::Sequence(old)) => {
                &[(new.order != old.order, "order cannot change"), (new.step != old.step, "step cannot change")]
            }
            (Self::Series(new), Self::Series(old)) => &new.changes_from(old),
            _ => return Some("kind cannot change"),
        };
        changes.iter().find_map(|(changed, what)| changed.then_some(*what))
    }
}

impl Snowflake {
    fn settle(&mut self, now_ms: u64) -> Result<()> {
        self.layout.check_mints_at(now_ms)?;
        let (first, last) = *self.workers.get_or_insert((0, self.layout.last_worker()));
        self.layout.check_worker(last)?;
        Error::require(first <= last, "workers must be [first, last], with first no greater than last")?;
        if let Some(Offline { workers, max_ms }) = self.offline {
            let leaves_one = (1..=last - first).contains(&workers);
            Error::require(leaves_one, "offline.workers must be at least 1, and leave at least one worker online")?;
            let in_range = (2 * self.layout.tick_ms()..=MAX_RESERVE_MS).contains(&max_ms);
            Error::require(in_range, "offline.maxMs must be from two ticks to ten years")?;
        }
        self.quota.offline_workers = self.offline.and(self.quota.offline_workers);
        Ok(())
    }
}

impl Sequence {
    fn check(&self) -> Result<()> {
        Error::require(self.step >= 1, "step must be at least 1")?;
        Error::require(self.start <= self.max, "start must be no greater than max")?;
        check_stripes(self.stripes)?;
        Error::require(self.max_per_day != Some(Decimal(0)), "maxPerDay must be at least 1")?;
        self.quota.check()
    }
}

pub(crate) fn check_stripes(count: u32) -> Result<()> {
    Error::require((1..=MAX_STRIPES).contains(&count), "a sequence has from 1 to 64 stripes")
}
