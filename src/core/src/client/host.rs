//! What a [`Minter`](super::Minter) and its host say to each other.

use super::device::Stock;
use super::sizing::Reserve;
use crate::protocol::series::{NumberBatch, NumberResults};
use crate::{Code, Error, IssuedNumber, Lease, LeaseRequest, Run};

/// How a minter is to behave.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// Keeps this much ahead, for use without a network.
    pub reserve: Option<Reserve>,
    /// Keeps the reserve in the host's store, where other minters on the device share it.
    pub is_stored: bool,
    /// How many numbers to take from a stored reserve at once. With 1, none is taken before a call asks for it.
    pub slice: Option<u64>,
    /// Keeps this many IDs that can be minted without waiting.
    pub ready: u64,
    /// Renews while no call is made.
    pub keep_warm: bool,
    /// I/O and timers die with the call that began them, as in a Worker, so each call polls for itself.
    pub is_request_scoped: bool,
    /// Reports the first failure, because the caller has retries of its own.
    pub fails_fast: bool,
}

/// The host's two clocks. Either may stand still.
#[derive(Clone, Copy, Debug, Default)]
pub struct Now {
    /// Unix time, which goes into Snowflakes. It may be wrong, and may jump.
    pub wall_ms: u64,
    /// Time since any fixed moment, which deadlines are measured by.
    pub steady_ms: u64,
}

/// Identifies a call, a request or a transaction. It is never 0.
pub type Key = u64;

/// What a call waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A lease in hand, with as many IDs as are to be kept ready.
    Open,
    /// This many IDs.
    Ids(u64),
    /// A fresh figure for [`Minter::stock`](super::Minter::stock).
    Stock,
}

/// What the host is to do next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// End a call well.
    Deliver(Key, Minted),
    /// End a call with an error.
    Reject(Key, Rejection),
    /// Send a request, and pass what comes of it to [`Minter::receive`](super::Minter::receive).
    Send(Request),
    /// In one transaction, pass the stored record to [`Minter::update`](super::Minter::update) and write it back.
    /// Then call [`Minter::committed`](super::Minter::committed).
    Store(Key),
    /// The reserve has become low, or is no longer low.
    Report(Stock),
    /// A request has failed, and no call has ended with that. Tell whoever watches.
    Warn(Error),
    /// Nothing, until something happens or the timer fires. It replaces the last timer of whoever polled.
    Wait(Option<Timer>),
}

/// A call's IDs, or its number of a series.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Minted {
    /// The IDs, in order.
    pub runs: Vec<Run>,
    /// The stripe that granted them, if they are tickets.
    pub stripe: Option<u32>,
    /// What a call of [`Minter::want_number`](super::Minter::want_number) has been issued.
    pub number: Option<Box<IssuedNumber>>,
}

impl Minted {
    /// Each ID in turn.
    pub fn ids(self) -> impl Iterator<Item = u64> {
        self.runs.into_iter().flatten()
    }
}

/// Why a call got no IDs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejection {
    /// What to report.
    pub error: Error,
    /// The failure behind it, unless `error` is that failure itself.
    pub cause: Option<Box<Error>>,
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        Self { error, cause: None }
    }
}

/// When to poll again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timer {
    /// The delay. 0 means to poll again without yielding: a fixed worker ID has yet to see its clock move, and where
    /// the clock is a fake one, a timer may never fire.
    pub in_ms: u64,
    /// For [`Minter::woke`](super::Minter::woke).
    pub at_ms: u64,
    /// Whether no call waits for it, so that it should not keep the process alive.
    pub is_idle: bool,
}

/// A request to the coordinator.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Request {
    /// For [`Minter::receive`](super::Minter::receive).
    pub key: Key,
    /// The lease to ask for, if any.
    pub lease: Option<LeaseRequest>,
    /// What to ask of a series. With neither this nor a lease, it asks a strict sequence for tickets.
    pub numbers: Option<NumberBatch>,
    /// How many numbers are needed now. Whatever a lease asks for beyond these is fetched ahead, and may be cut.
    pub need: u32,
    /// How many tickets the call lacks, if that is more than one request can bring.
    pub total: Option<u32>,
    /// How long to wait for the reply.
    pub patience_ms: u64,
}

impl Request {
    /// Where to post it over HTTP, below `/v1/sources/{name}/`. `lease` or `numbers` goes in the body.
    pub fn path(&self) -> String {
        match (&self.lease, &self.numbers, self.total) {
            (Some(_), ..) => format!("leases?need={}", self.need),
            (_, Some(_), _) => "numbers".into(),
            (.., Some(total)) => format!("ids?count={}&total={total}", self.need),
            _ => format!("ids?count={}", self.need),
        }
    }
}

/// What a coordinator grants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Grant {
    /// A lease.
    Lease(Lease),
    /// A strict sequence's numbers, and their stripe if the reply names it.
    Tickets(Run, Option<u32>),
    /// A series' answer to each request of a batch.
    Numbers(NumberResults),
}

impl Grant {
    /// Tickets from a list of them, which must be evenly spaced.
    pub fn tickets(ids: &[u64], stripe: Option<u32>) -> Option<Self> {
        let first = *ids.first()?;
        let step = ids.get(1).map_or(1, |second| second.saturating_sub(first));
        let is_even = ids.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(step));
        is_even.then_some(Self::Tickets(Run { first, count: ids.len() as u64, step }, stripe))
    }
}

/// Why a request failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// What went wrong.
    pub error: Error,
    /// Whether nothing answered at all, as when the device is offline.
    pub is_unreachable: bool,
}

impl Failure {
    /// Nothing answered.
    pub fn unreachable(message: String) -> Self {
        Self { error: Error::new(Code::Unavailable, message), is_unreachable: true }
    }

    /// A server's error. A code from a newer server is retried if it says how long to wait, and is final otherwise.
    pub fn answered(code: &str, message: String, retry_after_ms: Option<u64>) -> Self {
        Error::answered(code, message, retry_after_ms).into()
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_unreachable: false }
    }
}

pub(super) fn wrong_reply() -> Error {
    Error::new(Code::Unavailable, "the reply is not of the kind that was asked for")
}
