//! Drives a minter. Each call waits on its own thread or task, and each request or transaction gets another.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::copies::Reseeds;
use super::store::{ReserveStore, transact};
use super::{jitter, lock, millis, now_ms, spawn};
use crate::client::{Action, Failure, Goal, Grant, Key, Minted, Minter, Now, Rejection, Request};
use crate::{NumberRequest, Result};

pub(super) type Receive = Box<dyn FnOnce(std::result::Result<Grant, Failure>) + Send>;
/// Starts a request in the background, so that no call outlasts its timeout, and passes on what comes of it.
pub(super) type Fetch = Arc<dyn Fn(Request, Receive) -> Result<()> + Send + Sync>;

/// What a call waits for.
pub(super) enum Want {
    Goal(Goal),
    Number(NumberRequest),
}

pub(super) struct Host {
    state: Mutex<State>,
    changed: Condvar,
    #[cfg(feature = "tokio")]
    pub changed_for_tasks: tokio::sync::Notify,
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
            #[cfg(feature = "tokio")]
            changed_for_tasks: tokio::sync::Notify::new(),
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

    /// The fast path: an ID, if no call waits and nothing needs deciding.
    #[inline]
    pub fn mint_unchecked(&self) -> Option<u64> {
        let mut state = self.lock();
        let minter = state.minter();
        if minter.is_idle() { minter.mint_unchecked(if minter.is_timed() { now_ms() } else { 0 }) } else { None }
    }

    pub fn want(&self, minter: &mut Minter, want: Want, timeout: Duration) -> Key {
        match want {
            Want::Goal(goal) => minter.want(goal, millis(timeout), self.now()),
            Want::Number(request) => minter.want_number(request, millis(timeout), self.now()),
        }
    }

    pub fn wake_calls(&self) {
        self.changed.notify_all();
        #[cfg(feature = "tokio")]
        self.changed_for_tasks.notify_waiters();
    }

    /// Blocks until the minter ends the call.
    pub fn call(self: &Arc<Self>, want: Want, timeout: Duration) -> Result<Minted> {
        let mut state = self.lock();
        let call = self.want(state.minter(), want, timeout);
        loop {
            let (outcome, wait) = self.drive(state.minter(), call);
            if let Some(outcome) = outcome {
                self.wake_calls();
                return outcome;
            }
            state = self.changed.wait_timeout(state, wait).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Does all that the minter asks. Returns the call's outcome if it has one, and how long to wait otherwise.
    pub fn drive(self: &Arc<Self>, minter: &mut Minter, call: Key) -> (Option<Result<Minted>>, Duration) {
        let mut outcome = None;
        loop {
            let now = self.now();
            match minter.poll(Some(if outcome.is_none() { call } else { 0 }), now) {
                Action::Deliver(_, minted) => outcome = Some(Ok(minted)),
                Action::Reject(_, Rejection { error, cause }) => {
                    outcome = Some(Err(cause.into_iter().fold(error, |error, cause| error.caused_by(*cause))));
                }
                Action::Send(request) => {
                    let key = request.key;
                    if let Err(error) = self.send(request) {
                        minter.receive(key, Err(error.into()), self.now(), jitter());
                    }
                }
                Action::Store(key) => {
                    if let Err(error) = self.store(key) {
                        minter.committed(key, Err(error), self.now());
                    }
                }
                Action::Report(_) | Action::Warn(_) => {}
                Action::Wait(timer) => return (outcome, sleep_for(timer.map_or(0, |timer| timer.in_ms), now)),
            }
        }
    }

    fn send(self: &Arc<Self>, request: Request) -> Result<()> {
        let (host, key) = (Arc::clone(self), request.key);
        let receive = move |outcome| host.resume(|minter, now| minter.receive(key, outcome, now, jitter()));
        self.fetch.as_ref().map_or(Ok(()), |fetch| fetch(request, Box::new(receive)))
    }

    fn store(self: &Arc<Self>, key: Key) -> Result<()> {
        let host = Arc::clone(self);
        spawn(move || {
            let update = |device: &mut _| host.lock().minter().update(key, device, host.now());
            let outcome = host.store.as_deref().map_or(Ok(()), |store| transact(store, update));
            host.resume(|minter, now| minter.committed(key, outcome, now));
        })
    }

    /// Tells the minter what came of some work, and lets it and the calls go on.
    fn resume(self: &Arc<Self>, tell: impl FnOnce(&mut Minter, Now)) {
        let mut state = self.lock();
        tell(state.minter(), self.now());
        self.drive(state.minter(), 0);
        drop(state);
        self.wake_calls();
    }
}

/// A sleep that ends as a millisecond of the wall clock begins, so that a busy caller misses no tick.
fn sleep_for(delay_ms: u64, since: Now) -> Duration {
    let delay = Duration::from_millis(delay_ms.max(1));
    let passed = UNIX_EPOCH.elapsed().unwrap_or_default().saturating_sub(Duration::from_millis(since.wall_ms));
    delay.saturating_sub(passed)
}
