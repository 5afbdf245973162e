use serde::{Deserialize, Serialize};

use super::backoff::Backoff;
use super::holder::{Holder, Pending, wrong_kind};
use super::runs::Runs;
use super::sizing::{Reserve, Sizing};
use super::windows::Windows;
use crate::{Code, Error, Lease, Result};

/// What is left of a reserve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Stock {
    /// Milliseconds or numbers, as the reserve was asked for.
    pub left: u64,
    /// The size of a full reserve.
    pub wanted: u64,
    /// Whether a quarter of that, or less, is left.
    pub low: bool,
}

impl Stock {
    /// The stock of `reserve` when `left` remains.
    pub fn new(reserve: Reserve, left: u64) -> Self {
        Self { left, wanted: reserve.amount(), low: left <= reserve.amount() / 4 }
    }
}

/// A device's stored reserve. Its tabs take small slices of it, as holders take leases from the coordinator.
///
/// A host reads the record, passes it to [`Minter::update`](super::Minter::update), and writes it back, all in one
/// transaction.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Device {
    format: u32,
    windows: Option<Windows>,
    runs: Runs,
    backoff: Backoff,
    /// The most time that the source gave, if that was less than was asked.
    allowed_ms: Option<u64>,
    /// Whether a top-up is in flight, for as long as `backoff` is quiet.
    asking: bool,
}

impl Default for Device {
    fn default() -> Self {
        let (windows, runs, backoff, allowed_ms, asking) = Default::default();
        Self { format: Self::FORMAT, windows, runs, backoff, allowed_ms, asking }
    }
}

impl Device {
    /// The version of the stored record, which is under its key `format`.
    pub const FORMAT: u32 = 1;

    /// Refuses a record that a newer release wrote. Call it before reading the rest.
    pub fn check_format(format: u32) -> Result<()> {
        if format > Self::FORMAT {
            return Err(Error::new(Code::StorageFailed, "the stored lease was written by a newer version of mintid"));
        }
        Ok(())
    }

    /// Whether a lease was ever stored.
    #[doc(hidden)]
    pub fn has_leased(&self) -> bool {
        self.windows.is_some() || !self.runs.latest.is_empty()
    }

    /// Refuses a reserve that does not suit the kind of lease that is stored.
    #[doc(hidden)]
    pub fn check_kind(&self, reserve: Reserve) -> Result<()> {
        let suits = !self.has_leased() || self.windows.is_some() == matches!(reserve, Reserve::Ms(_));
        if suits { Ok(()) } else { Err(wrong_kind()) }
    }

    /// Towards the coordinator, a device is a holder with a reserve.
    fn as_holder<T>(&mut self, reserve: Reserve, act: impl FnOnce(&mut Holder) -> T) -> T {
        let mut holder = Holder::new(Sizing::Reserve(reserve));
        holder.windows = self.windows.take();
        holder.runs = self.runs.clone();
        holder.reorder_level = reserve.reorder_level(self.allowed_ms.unwrap_or(u64::MAX));
        let outcome = act(&mut holder);
        // A holder that fails drops its runs, but those that the device has are still its own.
        if holder.failure.is_none() {
            self.runs = holder.runs;
        }
        self.windows = holder.windows;
        outcome
    }

    /// Spends a slice for a tab's request, if there is enough for the call that waits on it.
    #[doc(hidden)]
    pub fn slice(&mut self, pending: &Pending, local_ms: u64) -> Option<Lease> {
        let request = pending.request;
        match &mut self.windows {
            Some(windows) => windows.slice(local_ms, request.after.unwrap_or(0), request.ms?),
            None if self.runs.left() < pending.missing => None,
            None => self.runs.slice(request.count?.into()).map(Lease::Sequence),
        }
    }

    /// What is left. Only the write that follows a change is needed, so this may be called on a copy.
    #[doc(hidden)]
    pub fn stock(&mut self, reserve: Reserve, local_ms: u64) -> Stock {
        Stock::new(reserve, self.as_holder(reserve, |holder| holder.left(local_ms)))
    }

    /// How soon a top-up is due, if time alone will make it so. 0 means now.
    #[doc(hidden)]
    pub fn top_up_in_ms(&mut self, reserve: Reserve, local_ms: u64) -> Option<u64> {
        let due_in_ms = self.as_holder(reserve, |holder| holder.renewal_in_ms(local_ms))?;
        Some(due_in_ms.max(self.backoff.quiet_for_ms(local_ms)))
    }

    /// The request for a top-up, unless another tab's is in flight. `unmet` is a tab's request that found too little.
    #[doc(hidden)]
    pub fn top_up(&mut self, reserve: Reserve, unmet: Option<&Pending>, local_ms: u64) -> Option<Pending> {
        if self.asking && self.backoff.quiet_for_ms(local_ms) > 0 {
            return None;
        }
        self.asking = true;
        self.backoff.sent(local_ms);
        let wanted = unmet.map_or(0, |pending| pending.missing);
        let mut pending = self.as_holder(reserve, |holder| holder.request(local_ms, wanted));
        // After the storage was wiped, a tab's cursor may be past anything that the device knows of.
        pending.request.after = pending.request.after.max(unmet.and_then(|pending| pending.request.after));
        Some(pending)
    }

    /// Takes in the reply to a top-up.
    #[doc(hidden)]
    pub fn install(&mut self, reserve: Reserve, pending: &Pending, lease: Lease, local_ms: u64) -> Result<()> {
        let was_cut = matches!(&lease, Lease::Snowflake { window, .. }
            if Some(window.until_ms.saturating_sub(window.from_ms)) < pending.request.ms);
        if self.as_holder(reserve, |holder| holder.install(pending, lease, local_ms))? {
            self.backoff = Backoff::default();
        }
        self.asking = false;
        self.allowed_ms = was_cut.then(|| self.stock(reserve, local_ms).left);
        Ok(())
    }

    /// Ends another tab's claim to the top-up.
    pub(super) fn release_top_up(&mut self) {
        self.asking = false;
    }

    /// Notes that a top-up failed.
    #[doc(hidden)]
    pub fn failed(&mut self, error: &Error, local_ms: u64, jitter: u8) {
        self.asking = false;
        self.backoff.failed(error, local_ms, jitter);
    }
}
