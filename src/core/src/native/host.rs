//! Drives a minter with threads: calls block on their own, and each request or transaction gets one.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::copies::Reseeds;
use super::store::{ReserveStore, transact};
use super::{jitter, lock, millis, now_ms};
use crate::client::{Action, Failure, Goal, Grant, Key, Minted, Minter, Now, Rejection, Request};
use crate::{Code, Error, Result};

pub(super) type Fetch = Arc<dyn Fn(&Request) -> std::result::Result<Grant, Failure> + Send + Sync>;

pub(super) struct Host {
    state: Mutex<State>,
    changed: Condvar,
    started: Instant,
    /// A fixed worker ID has neither of these.
    fetch: Option<Fetch>,
    store: Option<Arc<dyn ReserveStore>>,
    forks: forkguard::Guard,
    /// The minter as it was made, for a forked process to start from.
    unused: Minter,
    /// The host in a forked process. This one's lock may be held there by a thread that was not copied.
    successor: OnceLock<Arc<Self>>,
}

pub(super) struct State {
    minter: Minter,
    reseeds: Reseeds,
}

impl State {
    /// The minter, which holds no lease from before a call of `reseed`.
    #[inline]
    pub fn minter(&mut self) -> &mut Minter {
        if self.reseeds.take() {
            self.minter.drop_leases();
        }
        &mut self.minter
    }
}

impl Host {
    pub fn new(minter: Minter, fetch: Option<Fetch>, store: Option<Arc<dyn ReserveStore>>) -> Arc<Self> {
        Arc::new(Self {
            state: State { minter: minter.clone(), reseeds: Reseeds::new() }.into(),
            changed: Condvar::new(),
            started: Instant::now(),
            fetch,
            store,
            forks: forkguard::new(),
            unused: minter,
            successor: OnceLock::new(),
        })
    }

    /// This host, or after a `fork` the one that takes its place.
    #[inline]
    pub fn in_this_process(self: &Arc<Self>) -> &Arc<Self> {
        if self.forks.clone().detected_fork() { self.successor() } else { self }
    }

    #[cold]
    fn successor(&self) -> &Arc<Self> {
        let start = || {
            let mut minter = self.unused.clone();
            minter.copied();
            Self::new(minter, self.fetch.clone(), self.store.clone())
        };
        self.successor.get_or_init(start).in_this_process()
    }

    #[inline]
    pub fn lock(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn now(&self) -> Now {
        Now { wall_ms: now_ms(), steady_ms: millis(self.started.elapsed()) }
    }

    /// Blocks until the minter ends the call.
    pub fn call(self: &Arc<Self>, goal: Goal, timeout: Duration) -> Result<Minted> {
        let mut state = self.lock();
        let call = state.minter().want(goal, millis(timeout), self.now());
        loop {
            let (outcome, wait) = self.drive(state.minter(), call);
            if let Some(outcome) = outcome {
                self.changed.notify_all();
                return outcome;
            }
            state = self.changed.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Does all that the minter asks. Returns the call's outcome if it has one, and how long to wait otherwise.
    fn drive(self: &Arc<Self>, minter: &mut Minter, call: Key) -> (Option<Result<Minted>>, Duration) {
        let mut outcome = None;
        loop {
            let now = self.now();
            match minter.poll(Some(if outcome.is_none() { call } else { 0 }), now) {
                Action::Deliver(_, minted) => outcome = Some(Ok(minted)),
                Action::Reject(_, Rejection { error, cause }) => {
                    outcome = Some(Err(cause.into_iter().fold(error, |error, cause| error.caused_by(*cause))));
                }
                Action::Send(request) => {
                    if let Err(error) = self.spawn(move |host| host.send(request)) {
                        minter.receive(request.key, Err(error.into()), self.now(), jitter());
                    }
                }
                Action::Store(key) => {
                    if let Err(error) = self.spawn(move |host| host.store(key)) {
                        minter.committed(key, Err(error), self.now());
                    }
                }
                Action::Report(_) => {}
                Action::Wait(timer) => return (outcome, sleep_for(timer.map_or(0, |timer| timer.in_ms), now)),
            }
        }
    }

    /// Runs `work` on a thread, so that no call outlasts its timeout, and then lets the minter and the calls go on.
    fn spawn(self: &Arc<Self>, work: impl FnOnce(&Self) -> MutexGuard<'_, State> + Send + 'static) -> Result<()> {
        let host = Arc::clone(self);
        let spawned = thread::Builder::new().name("mintid".into()).spawn(move || {
            host.drive(work(&host).minter(), 0);
            host.changed.notify_all();
        });
        spawned.map(drop).map_err(|cause| {
            Error::new(Code::Unavailable, format!("no thread could be started: {cause}")).caused_by(cause)
        })
    }

    fn send(&self, request: Request) -> MutexGuard<'_, State> {
        let outcome = self.fetch.as_ref().map(|fetch| fetch(&request));
        let mut state = self.lock();
        outcome.into_iter().for_each(|outcome| state.minter().receive(request.key, outcome, self.now(), jitter()));
        state
    }

    fn store(&self, key: Key) -> MutexGuard<'_, State> {
        let update = |device: &mut _| self.lock().minter().update(key, device, self.now());
        let outcome = self.store.as_deref().map_or(Ok(()), |store| transact(store, update));
        let mut state = self.lock();
        state.minter().committed(key, outcome, self.now());
        state
    }
}

/// A sleep that ends as a millisecond of the wall clock begins, so that a busy caller misses no tick.
fn sleep_for(delay_ms: u64, since: Now) -> Duration {
    let delay = Duration::from_millis(delay_ms.max(1));
    let passed = UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(Duration::from_millis(since.wall_ms));
    delay.saturating_sub(passed)
}
