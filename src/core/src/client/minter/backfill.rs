//! A minter that only fetches a lease on past time, with the retries and the deadline of any other.

use super::Minter;
use crate::client::Past;
use crate::client::holder::Holder;
use crate::client::past::no_past;
use crate::client::sizing::Sizing;
use crate::{Lease, Result};

impl Minter {
    /// A minter whose lease is a backfill's. Wait for [`Goal::Open`](crate::client::Goal::Open), and then call
    /// [`take_past`](Self::take_past).
    pub fn for_backfill() -> Self {
        Self::of(Holder::new(Sizing::Past))
    }

    /// Hands the lease on, and closes the minter.
    pub fn take_past(&mut self, wall_ms: u64) -> Result<Past> {
        let windows = self.holder.windows.take();
        self.close();
        let mut windows = windows.ok_or_else(no_past)?;
        let (layout, window, now_ms) = (windows.layout().clone(), windows.latest(), windows.observe(wall_ms));
        Past::new(Lease::Snowflake { layout, window, now_ms: now_ms.min(window.until_ms) }, wall_ms)
    }
}
