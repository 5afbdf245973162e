//! Noticing that this process is a copy of another, which has the same entropy and leases in its memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static RESEEDS: AtomicUsize = AtomicUsize::new(0);

/// Drops all buffered entropy and every lease. Call it when a copy of a running machine resumes, as from a VM
/// snapshot. A `fork` is noticed without it.
pub fn reseed() {
    RESEEDS.fetch_add(1, Relaxed);
}

/// Tells one owner of entropy or leases about each call of [`reseed`].
pub(super) struct Reseeds(usize);

impl Reseeds {
    pub fn new() -> Self {
        Self(RESEEDS.load(Relaxed))
    }

    /// Whether there has been one since this was last asked.
    #[inline]
    pub fn take(&mut self) -> bool {
        let count = RESEEDS.load(Relaxed);
        std::mem::replace(&mut self.0, count) != count
    }
}
