//! What a definition may say, and what a later one may change.

use super::{DAY_MS, Kind, Offline, Order, Region, Sequence, Snowflake};
use mintid::internal::{Decimal, MAX_RESERVE_MS, MAX_STRIPES, iso_date};
use mintid::{Code, Error, Result};

impl Kind {
    /// What the source is to become, once that is checked against what stands, if anything does.
    pub fn settle(mut self, standing: Option<&Self>, now_ms: u64) -> Result<Self> {
        self = self.fill_in(standing);
        let checked = match &mut self {
            Self::Snowflake(snowflake) => snowflake.check(now_ms),
            Self::Sequence(sequence) => sequence.check(),
            Self::Series(series) => series.settle(),
        };
        checked?;
        let regions = self.regions();
        if let Some((_, twice)) = regions.iter().enumerate().find(|(index, region)| regions[..*index].contains(region))
        {
            return Err(Error::invalid(format!("regions has {twice} twice; name each once")));
        }
        standing.map_or(Ok(()), |standing| self.check_change(standing)).map(|()| self)
    }

    /// Settles what a backup or a journal holds, with stripe 0 at `home`. A layout may have run out since.
    pub(crate) fn settle_stored(&self, home: Option<Region>) -> Result<Self> {
        let at_ms = if let Self::Snowflake(source) = self { source.layout.epoch_ms() } else { 0 };
        let settled = self.clone().settle(None, at_ms)?;
        self.check_parts(home)?;
        Error::require(self.stripes() == 1 || self.regions().is_empty(), "it has both stripes and regions")?;
        Ok(settled)
    }

    pub(crate) fn check_change(&self, standing: &Self) -> Result<()> {
        let remedy = "keep it as it is: a source under another name can repeat this one's IDs";
        let refuse = |what| Err(Error::new(Code::Conflict, format!("the source exists, and its {what}; {remedy}")));
        self.forbidden_change(standing).map_or(Ok(()), refuse)
    }

    /// This, with the keys that a definition does not decide.
    pub(crate) fn fill_in(mut self, standing: Option<&Self>) -> Self {
        match (&mut self, standing) {
            (Self::Snowflake(new), _) => new.workers = Some(new.all_workers()),
            (Self::Sequence(new), Some(Self::Sequence(old))) => {
                (new.start, new.stripes) = (old.start, if new.regions.is_empty() { old.stripes } else { 1 });
            }
            _ => {}
        }
        self
    }

    /// Whether the two describe the same IDs, so that the marks of one mean something to the other.
    pub(crate) fn has_ids_of(&self, other: &Self) -> bool {
        let starts_apart =
            matches!((self, other), (Self::Sequence(one), Self::Sequence(other)) if one.start != other.start);
        !starts_apart && (self.forbidden_change(other).is_none() || other.forbidden_change(self).is_none())
    }

    /// The rules that only a new source has to meet. One that exists goes on working.
    pub(crate) fn check_new(&self, now_ms: u64) -> Result<()> {
        match self {
            Self::Series(series) => series.check_new(),
            Self::Snowflake(source) => source.check_new(now_ms),
            Self::Sequence(_) => Ok(()),
        }
    }

    fn forbidden_change(&self, standing: &Self) -> Option<&'static str> {
        let changes: &[_] = match (self, standing) {
            (Self::Snowflake(new), Self::Snowflake(old)) => &[
                (new.layout != old.layout, "layout cannot change"),
                (!new.has_workers_within(old), "workers can only be narrowed"),
                (!new.has_offline_of(old), "offline range can only grow, since devices may hold its worker IDs"),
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
    fn check(&self, now_ms: u64) -> Result<()> {
        self.layout.check_mints_at(now_ms)?;
        let (first, last) = self.all_workers();
        self.layout.check_worker(last)?;
        Error::require(first <= last, "workers must be [first, last], with first no greater than last")?;
        if let Some(Offline { workers, max_ms }) = self.offline {
            let leaves_one = (1..=last - first).contains(&workers);
            Error::require(leaves_one, "offline.workers must be at least 1, and leave at least one worker online")?;
            let in_range = (2 * self.layout.tick_ms()..=MAX_RESERVE_MS).contains(&max_ms);
            Error::require(in_range, "offline.maxMs must be from two ticks to ten years")?;
        }
        Ok(())
    }

    fn check_new(&self, now_ms: u64) -> Result<()> {
        self.layout.check_epoch()?;
        if self.layout.end_ms() >= now_ms + 365 * DAY_MS {
            return Ok(());
        }
        let (end, remedy) = (iso_date(self.layout.end_ms()), "give it more time bits, a longer tick or a later epoch");
        Err(Error::invalid(format!("the layout runs out within a year, at {end}, and can never be changed; {remedy}")))
    }

    /// A worker ID that was given up may have been used by something else since.
    fn has_workers_within(&self, old: &Self) -> bool {
        let ((first, last), (old_first, old_last)) = (self.all_workers(), old.all_workers());
        old_first <= first && last <= old_last
    }

    fn has_offline_of(&self, old: &Self) -> bool {
        let covers =
            |old: Offline| self.offline.is_some_and(|new| new.workers >= old.workers && new.max_ms >= old.max_ms);
        old.offline.is_none_or(covers)
    }
}

impl Sequence {
    fn check(&self) -> Result<()> {
        Error::require(self.step >= 1, "step must be at least 1")?;
        Error::require(self.start <= self.max, "start must be no greater than max")?;
        check_stripes(self.stripes)?;
        Error::require(
            self.order == Order::Cached || self.regions.is_empty(),
            "a strict sequence cannot have regions, since its numbers rise only if they come from one place; use location",
        )?;
        Error::require(self.max_per_day != Some(Decimal(0)), "maxPerDay must be at least 1")?;
        self.quota.check()
    }
}

pub(crate) fn check_stripes(count: u32) -> Result<()> {
    Error::require((1..=MAX_STRIPES).contains(&count), "a sequence has from 1 to 64 stripes")
}
