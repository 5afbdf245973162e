use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::host::{Fetch, Host, Want};
use super::store::ReserveStore;
use super::transport::{SourceTransport, on_threads};
use super::{DEFAULT_TIMEOUT, lock, now_ms};
use crate::client::{Goal, Minter, Options, Reserve, Stock};
use crate::protocol::lease::MAX_RUN;
use crate::{Error, Layout, Result};

/// The fixed worker IDs in use. They outlive their generators, so that a new one goes on from the same cursor.
static FIXED: Mutex<BTreeMap<(String, u32), Ids>> = Mutex::new(BTreeMap::new());

/// Strictly rising 64-bit IDs: Snowflakes or a sequence's numbers. Clones share them, on any thread.
///
/// A forked process takes leases of its own, and cannot use a fixed worker ID that was taken before the fork.
///
/// ```
/// use std::time::Duration;
///
/// // In place of this, post `body` to `path` below the source's address, and return its answer.
/// let transport = |_path: &str, _body: &str, _timeout: Duration| {
///     std::io::Result::Ok(r#"{"kind":"sequence","first":"1","count":32,"step":1,"stripe":0,"generation":0}"#.into())
/// };
/// let orders = mintid::Ids::open(transport);
/// assert_eq!(orders.next()?, 1);
/// assert_eq!(orders.take(2)?, [2, 3]);
/// # Ok::<(), mintid::Error>(())
/// ```
#[derive(Clone)]
pub struct Ids {
    host: Arc<Host>,
    timeout: Duration,
}

impl Ids {
    /// IDs from a Snowflake source or a sequence, cached or strict. The first call fetches a lease, and later ones
    /// renew it ahead of need, on a thread that lasts as long as the request.
    pub fn open(transport: impl SourceTransport) -> Self {
        Self::new(Minter::default(), Some(on_threads(transport)), None)
    }

    /// IDs from a reserve that is kept in `store`, and so lasts through restarts with no network. Calls top it up in the
    /// background. A process takes `slice` numbers from it at a time, 10 by default, and loses those that it does not use.
    pub fn offline(
        transport: impl SourceTransport,
        store: impl ReserveStore,
        reserve: Reserve,
        slice: Option<u64>,
    ) -> Result<Self> {
        let minter = Minter::new(Options { reserve: Some(reserve), is_stored: true, slice, ..Options::default() })?;
        Ok(Self::new(minter, Some(on_threads(transport)), Some(Arc::new(store))))
    }

    /// Snowflakes of one worker ID, with no coordinator. No other process may use that worker ID at the same time.
    ///
    /// A restart repeats no ID, unless the clock was set back. To cover that too, pass the last ID minted as `after`.
    ///
    /// ```
    /// let layout = mintid::Layout::default();
    /// let ids = mintid::Ids::fixed(layout.clone(), 7, None)?;
    /// assert_eq!(layout.worker(ids.next()?), 7);
    /// # Ok::<(), mintid::Error>(())
    /// ```
    pub fn fixed(layout: Layout, worker: u32, after: Option<u64>) -> Result<Self> {
        let key = (layout.key(), worker);
        let minter = Minter::fixed(layout, worker, now_ms())?;
        let ids = lock(&FIXED).entry(key).or_insert_with(|| Self::new(minter, None, None)).clone();
        after.map_or(Ok(()), |id| ids.host().lock().minter().skip_past(id))?;
        Ok(ids)
    }

    #[inline]
    fn host(&self) -> &Arc<Host> {
        self.host.in_this_process()
    }

    fn new(minter: Minter, fetch: Option<Fetch>, store: Option<Arc<dyn ReserveStore>>) -> Self {
        Self { host: Host::new(minter, fetch, store), timeout: DEFAULT_TIMEOUT }
    }

    /// Sets the longest that a call waits for a lease or a tick before it fails with
    /// [`Unavailable`](crate::Code::Unavailable). It is 10 s by default. With zero, a call never blocks,
    /// except that a fixed worker ID may always wait for its next tick.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The next ID.
    #[inline]
    pub fn next(&self) -> Result<u64> {
        self.host().mint_unchecked().map_or_else(|| self.take(1).map(|ids| ids[0]), Ok)
    }

    /// The next `count` IDs, up to 1,000,000.
    pub fn take(&self, count: usize) -> Result<Vec<u64>> {
        Ok(self.host().call(goal_of(count)?, self.timeout)?.ids().collect())
    }

    /// What is left of the reserve, if these IDs come from one. It starts a top-up if one is due.
    pub fn stock(&self) -> Result<Option<Stock>> {
        self.host().call(Want::Goal(Goal::Stock), self.timeout)?;
        Ok(self.host().lock().minter().stock(now_ms()))
    }
}

pub(super) fn goal_of(count: usize) -> Result<Want> {
    if count > MAX_RUN as usize {
        return Err(Error::invalid(format!("count is {count}; it must be from 0 to {MAX_RUN}")));
    }
    Ok(Want::Goal(Goal::Ids(count as u64)))
}

impl fmt::Debug for Ids {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ids").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
