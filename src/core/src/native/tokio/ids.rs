use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use super::Client;
use crate::Result;
use crate::client::{Goal, Key, Minted, Minter, Request};
use crate::native::host::{Host, Receive};
use crate::native::ids::goal_of;
use crate::native::transport::body_of;

/// Strictly rising 64-bit IDs: Snowflakes or a sequence's numbers. Clones share them, on any task.
///
/// Each request is a task of its own, so the next lease comes while this one is in use. A call may be dropped at any
/// point: no other call is held up, and what was set aside for it is a gap.
#[derive(Clone)]
pub struct Ids {
    host: Arc<Host>,
    timeout: Duration,
}

/// A call that waits. Dropping it takes it out of the queue.
struct Waiting<'a>(&'a Host, Key);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.lock().minter().cancel(self.1);
        self.0.wake_calls();
    }
}

impl Ids {
    pub(super) async fn open(Client { server, timeout }: Client, source: &str) -> Result<Self> {
        let source = Arc::<str>::from(source);
        let fetch = move |request: Request, receive: Receive| {
            let (server, source) = (Arc::clone(&server), Arc::clone(&source));
            tokio::spawn(async move {
                let answer = server.post(&source, &request.path(), &body_of(&request), request.patience_ms).await;
                receive(answer.and_then(|answer| answer.grant(&request)));
            });
            Ok(())
        };
        let ids = Self { host: Host::new(Minter::default(), Some(Arc::new(fetch)), None), timeout };
        ids.call(Goal::Open).await?;
        Ok(ids)
    }

    /// The next ID. If it must wait for the server or the clock past the client's timeout, it fails with
    /// [`Unavailable`](crate::Code::Unavailable).
    #[inline]
    pub async fn next(&self) -> Result<u64> {
        match self.host.in_this_process().mint_unchecked() {
            Some(id) => Ok(id),
            None => self.next_checked().await,
        }
    }

    /// Behind a pointer, so that the future of `next` is small enough to be inlined.
    #[cold]
    fn next_checked(&self) -> Pin<Box<dyn Future<Output = Result<u64>> + Send + '_>> {
        Box::pin(async { Ok(self.take(1).await?[0]) })
    }

    /// The next `count` IDs, up to 1,000,000.
    pub async fn take(&self, count: usize) -> Result<Vec<u64>> {
        Ok(self.call(goal_of(count)?).await?.ids().collect())
    }

    async fn call(&self, goal: Goal) -> Result<Minted> {
        // A caller that never had to wait would keep a renewal's task from running.
        tokio::task::coop::consume_budget().await;
        let host = self.host.in_this_process();
        let call = Waiting(host, host.want(host.lock().minter(), goal, self.timeout));
        loop {
            let changed = host.changed_for_tasks.notified();
            let (outcome, wait) = host.drive(host.lock().minter(), call.1);
            if let Some(outcome) = outcome {
                return outcome;
            }
            _ = tokio::time::timeout(wait, changed).await;
        }
    }
}

impl fmt::Debug for Ids {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ids").field("timeout", &self.timeout).finish_non_exhaustive()
    }
}
