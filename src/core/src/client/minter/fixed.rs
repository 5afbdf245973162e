//! A minter of a fixed worker ID. It asks for nothing, and waits only for the clock.

use super::Minter;
use crate::client::holder::Holder;
use crate::client::host::Now;
use crate::client::pace::STOPPED_AFTER_MS;
use crate::{Code, Error, Layout, Result};

impl Minter {
    /// A minter of one worker ID, with no coordinator. No other may have that worker ID at the same time.
    ///
    /// It uses neither the tick that holds `wall_ms`, nor any tick before it has begun, so it repeats no ID of one that
    /// came before it unless the clock was set back.
    pub fn fixed(layout: Layout, worker: u32, wall_ms: u64) -> Result<Self> {
        layout.check_mints_at(wall_ms)?;
        Holder::fixed(layout, worker, wall_ms).map(Self::of)
    }

    /// Makes every later ID of a fixed worker ID greater than `id`, such as the last one before a restart.
    pub fn skip_past(&mut self, id: u64) -> Result<()> {
        self.holder.skip_past(id)
    }

    /// Notes that this process is a copy of the one that made the minter. It [drops its leases](Self::drop_leases). A
    /// fixed worker ID stays with the original, and fails here from now on.
    pub fn copied(&mut self) {
        if self.is_fixed() {
            let message = "this worker ID was taken before the process was forked or snapshotted, so every copy has it; \
                           take one afterwards, a different one in each copy, or use leases";
            self.holder.fail(Error::new(Code::Conflict, message));
        }
        self.drop_leases();
    }

    /// Takes in a reading of the clocks, and says whether a fixed worker ID is waiting for a clock that still runs.
    /// A call that cannot yield repeats [`try_mint`](Self::try_mint) while this is so, and once more.
    pub fn watch_clock(&mut self, now: Now) -> bool {
        let Some(pace) = self.holder.pace.as_mut().filter(|pace| pace.is_waiting) else { return false };
        pace.watch(now);
        !pace.has_stopped_at(now.wall_ms)
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.holder.pace.is_some()
    }

    /// Whether the first call waits for a clock that has neither moved since the call began, nor is known to have stopped.
    pub(super) fn doubts_clock(&mut self) -> bool {
        let wall_ms = self.clocks.wall_ms;
        self.holder.pace.as_ref().is_some_and(|pace| !pace.has_stopped_at(wall_ms))
            && self.queue.all().next().is_some_and(|call| call.wall_ms == wall_ms)
    }

    /// Waiting for the next tick is a part of minting for a fixed worker ID, so no timeout cuts that short.
    pub(super) fn least_timeout_ms(&self) -> u64 {
        let windows = self.holder.windows.as_ref().filter(|_| self.is_fixed());
        windows.map_or(0, |windows| windows.layout().tick_ms() + 2 * STOPPED_AFTER_MS)
    }
}
