use std::fmt;
use std::future::poll_fn;
use std::pin::Pin;
use std::task::Poll;
use std::time::Duration;

use super::source::Source;
use crate::Result;
use crate::client::Goal;
use crate::native::host::Want;
use crate::native::ids::goal_of;

/// Strictly rising 64-bit IDs: Snowflakes or a sequence's numbers. Clones share them, on any task.
///
/// Each request is a task of its own, so the next lease comes while this one is in use. A call may be dropped at any
/// point: no other call is held up, and what was set aside for it is a gap.
#[derive(Clone)]
pub struct Ids {
    source: Source,
    timeout: Duration,
}

impl Ids {
    pub(super) async fn open(source: Source, timeout: Duration) -> Result<Self> {
        source.call(Want::Goal(Goal::Open), timeout).await?;
        Ok(Self { source, timeout })
    }

    /// The next ID. If it must wait for the server or the clock past the client's timeout, it fails with
    /// [`Unavailable`](crate::Code::Unavailable).
    #[inline]
    pub fn next(&self) -> impl Future<Output = Result<u64>> + Send + '_ {
        // Unlike the body of an `async fn`, a closure can be told to be inlined.
        let mut waiting = None;
        poll_fn(
            #[inline(always)]
            move |context| {
                if waiting.is_none()
                    && let Some(id) = self.source.host.in_this_process().mint_unchecked()
                {
                    return Poll::Ready(Ok(id));
                }
                waiting.get_or_insert_with(|| self.next_checked()).as_mut().poll(context)
            },
        )
    }

    /// Behind a pointer, so that the future of `next` stays small.
    #[cold]
    fn next_checked(&self) -> Pin<Box<dyn Future<Output = Result<u64>> + Send + '_>> {
        Box::pin(async { Ok(self.take(1).await?[0]) })
    }

    /// The next `count` IDs, up to 1,000,000.
    pub async fn take(&self, count: usize) -> Result<Vec<u64>> {
        Ok(self.source.call(goal_of(count)?, self.timeout).await?.ids().collect())
    }
}

impl fmt::Debug for Ids {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ids").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
