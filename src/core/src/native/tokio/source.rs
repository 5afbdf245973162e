//! A minter's host on tokio: each call waits on its own task, and each request is another.

use std::sync::Arc;
use std::time::Duration;

use super::http::Server;
use crate::Result;
use crate::client::{Key, Minted, Minter, Request};
use crate::native::host::{Host, Receive, Want};
use crate::native::transport::body_of;

/// One source on one server. Its clones share a minter.
#[derive(Clone)]
pub(super) struct Source {
    pub host: Arc<Host>,
    server: Arc<Server>,
}

/// A call that waits. Dropping it takes it out of the queue.
struct Waiting<'a>(&'a Host, Key);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.lock().minter().cancel(self.1);
        self.0.wake_calls();
    }
}

impl Source {
    pub fn new(server: &Arc<Server>, name: &str) -> Self {
        let (shared, name) = (Arc::clone(server), Arc::<str>::from(name));
        let fetch = move |request: Request, receive: Receive| {
            let (server, name) = (Arc::clone(&shared), Arc::clone(&name));
            tokio::spawn(async move {
                let answer = server.post(&name, &request.path(), &body_of(&request), request.patience_ms).await;
                receive(answer.and_then(|answer| answer.grant(&request)));
            });
            Ok(())
        };
        Self { host: Host::new(Minter::default(), Some(Arc::new(fetch)), None), server: Arc::clone(server) }
    }

    pub async fn call(&self, want: Want, timeout: Duration) -> Result<Minted> {
        // A caller that never had to wait would keep a renewal's task from running.
        tokio::task::coop::consume_budget().await;
        let host = self.host.in_this_process();
        let call = Waiting(host, host.want(host.lock().minter(), want, timeout));
        loop {
            let changed = host.changed_for_tasks.notified();
            let (outcome, wait) = host.drive(host.lock().minter(), call.1);
            if let Some(outcome) = outcome {
                return outcome.map_err(|error| self.server.explain(error));
            }
            _ = tokio::time::timeout(wait, changed).await;
        }
    }
}
