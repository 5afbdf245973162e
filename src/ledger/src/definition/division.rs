//! How a source's space is divided among its stripes. That changes only from one generation to the next.
//!
//! Stripe 0 always has a part, so that one stripe serves while the others are sealed. If it lies in one of the source's
//! regions, it is that region's stripe. If not, it is the last that a caller turns to.

use std::cmp::Reverse;

use mintid::{Error, Result};

use super::{Kind, Pool, Region, Sequence, Snowflake};

/// One stripe's place among those that serve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub index: u32,
    pub count: u32,
}

impl Part {
    /// Its share of a figure for the whole source. The shares add up to that exactly.
    pub fn share(self, total: u64) -> u64 {
        let count = u64::from(self.count);
        total / count + u64::from(u64::from(self.index) < total % count)
    }
}

impl Kind {
    /// Its regions, if it has any.
    pub fn regions(&self) -> &[Region] {
        match self {
            Self::Snowflake(Snowflake { regions, .. }) | Self::Sequence(Sequence { regions, .. }) => regions,
            Self::Series(_) => &[],
        }
    }

    pub(crate) fn may_have_regions(&self) -> bool {
        !self.is_strict() && !matches!(self, Self::Series(_))
    }

    pub(crate) fn set_regions(&mut self, new: &[Region]) {
        if let Self::Snowflake(Snowflake { regions, .. }) | Self::Sequence(Sequence { regions, .. }) = self {
            *regions = new.to_vec();
        }
    }

    /// The stripes that serve, in the order of their parts, when stripe 0 is at `home`.
    pub(crate) fn members(&self, home: Option<Region>) -> Vec<u32> {
        let abroad = self.regions().iter().filter(|region| Some(**region) != home);
        (0..self.stripes()).chain(abroad.map(|region| region.stripe())).collect()
    }

    /// This, with its space divided as that of `other` is.
    pub(crate) fn divided_as(mut self, other: &Self) -> Self {
        self.set_regions(other.regions());
        match (&mut self, other) {
            (Self::Snowflake(own), Self::Snowflake(other)) => {
                (own.workers, own.offline) = (other.workers, other.offline)
            }
            (Self::Sequence(own), Self::Sequence(other)) => own.stripes = other.stripes,
            _ => {}
        }
        self
    }

    /// Checks that every stripe would have a part.
    pub(crate) fn check_parts(&self, home: Option<Region>) -> Result<()> {
        let Self::Snowflake(source) = self else { return Ok(()) };
        let (stripes, workers) = (self.members(home).len(), source.pool_size(Pool::Online));
        if stripes as u64 <= workers {
            return Ok(());
        }
        let first =
            if stripes > source.regions.len() { ", and so does the first stripe, which is in none" } else { "" };
        Err(Error::invalid(format!(
            "the source has {workers} online worker IDs, and each of its {} regions needs one{first}; name fewer regions",
            source.regions.len()
        )))
    }

    /// Rises as a Snowflake source's `workers` are narrowed or its `offline` grows, neither of which can be undone.
    pub(crate) fn narrowing(&self) -> impl Ord + use<> {
        let Self::Snowflake(source) = self else { return None };
        let [online, offline] = Pool::BOTH.map(|pool| source.pool_size(pool));
        Some((Reverse(online), Reverse(online + offline), source.horizon_ms(Pool::Offline)))
    }
}

impl Snowflake {
    /// The source as one stripe sees it. Stripe 0 has the highest online worker IDs, and above them the offline ones.
    pub(crate) fn part(&self, part: Part) -> Self {
        let (first, size) = (*self.pool(Pool::Online).start(), self.pool_size(Pool::Online));
        let edge = |parts_above: u32| first + size * u64::from(part.count - parts_above) / u64::from(part.count);
        let last = if part.index == 0 { *self.pool(Pool::Offline).end() } else { edge(part.index) - 1 };
        let mut own = Self {
            workers: Some((edge(part.index + 1) as u32, last as u32)),
            offline: self.offline.filter(|_| part.index == 0),
            ..self.clone()
        };
        // With no share in a region, a subject would depend on the others.
        let quota = self.worker_quota(Pool::Online);
        own.quota.workers = Some((part.share(quota.into()) as u32).max(quota.min(1)));
        own
    }
}
