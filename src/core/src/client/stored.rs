//! What a minter knows of its stored reserve, and of the transactions that it has begun.

use super::holder::Pending;
use super::host::{Failure, Grant, Key, wrong_reply};
use super::queue::Queue;
use super::single_flight::Flight;
use super::sizing::Reserve;
use crate::{Code, Error, Lease};

/// How often an idle tab looks at the stock, which other tabs and time use up.
pub(super) const REVIEW_MS: u64 = 30_000;

#[derive(Clone, Debug)]
pub(super) struct Stored {
    pub reserve: Reserve,
    /// The calls for the stock, which do not wait behind those for IDs.
    pub readers: Queue,
    /// Oldest first. There are several only if one has outlasted its patience.
    pub transactions: Vec<Transaction>,
    pub reply: Option<Reply>,
    /// A top-up that this minter has claimed and not yet sent.
    pub claimed: Option<Pending>,
    /// The record as the last transaction left it.
    pub seen: Seen,
    /// When to try for a slice again, after a transaction that found too little or failed.
    pub retry_ms: u64,
    pub review_ms: u64,
    /// Since when another tab's top-up has kept a call waiting.
    pub blocked_since_ms: Option<u64>,
    pub is_online: bool,
    /// The network has just returned, and may not stay, so a reserve that is not yet due is filled too.
    pub has_reconnected: bool,
    pub is_broken: bool,
}

/// What came of a top-up.
#[derive(Clone, Debug)]
pub(super) struct Reply {
    pub pending: Pending,
    pub outcome: std::result::Result<Lease, Failure>,
    pub was_awaited: bool,
    pub jitter: u8,
}

#[derive(Clone, Debug)]
pub(super) struct Transaction {
    pub key: Key,
    pub began_ms: u64,
    /// Until then, no other is begun.
    pub patient_until_ms: u64,
    pub reply: Option<Reply>,
    pub staged: Option<Staged>,
}

/// What a transaction has done, to be acted on if it commits.
#[derive(Clone, Debug, Default)]
pub(super) struct Staged {
    pub failure: Option<Failure>,
    pub slices: Vec<(Pending, Lease)>,
    pub claimed: Option<Pending>,
    pub seen: Seen,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seen {
    pub left: u64,
    pub has_leased: bool,
    /// Whether the minter wanted more than there was.
    pub was_short: bool,
    pub top_up_in_ms: Option<u64>,
}

impl Stored {
    pub fn new(reserve: Reserve) -> Self {
        Self {
            reserve,
            readers: Queue::default(),
            transactions: Vec::new(),
            reply: None,
            claimed: None,
            seen: Seen::default(),
            retry_ms: 0,
            review_ms: 0,
            blocked_since_ms: None,
            is_online: true,
            has_reconnected: false,
            is_broken: false,
        }
    }

    pub fn left(&self) -> u64 {
        self.seen.left
    }

    pub fn has_leased(&self) -> bool {
        self.seen.has_leased
    }

    /// Whether the store may have `lacking` IDs, so that a failed top-up need not end the call.
    pub fn may_cover(&self, lacking: u64) -> bool {
        let has_numbers = matches!(self.reserve, Reserve::Count(_)) && self.seen.left >= lacking;
        !self.is_broken && (!self.seen.was_short || has_numbers)
    }

    pub fn look_again(&mut self) {
        self.retry_ms = 0;
        // A store that has let one transaction hang may have lost the next one too.
        if let [_, .., latest] = &mut self.transactions[..] {
            latest.patient_until_ms = 0;
        }
    }

    /// What they have taken or brought is a gap.
    pub fn drop_transactions(&mut self) {
        *self = Self {
            readers: std::mem::take(&mut self.readers),
            seen: self.seen,
            is_online: self.is_online,
            ..Self::new(self.reserve)
        };
    }

    pub fn hold_reply(&mut self, flight: Flight, outcome: std::result::Result<Grant, Failure>, jitter: u8) {
        let lease = |grant| if let Grant::Lease(lease) = grant { Ok(lease) } else { Err(wrong_reply().into()) };
        self.reply = flight.pending.map(|pending| Reply {
            pending,
            outcome: outcome.and_then(lease),
            was_awaited: flight.is_awaited,
            jitter,
        });
    }

    /// Stops waiting for a transaction that has hung since `since_ms`, and returns that as a failure.
    pub fn give_up(&mut self, since_ms: u64) -> Option<Failure> {
        self.transactions.first().filter(|oldest| oldest.began_ms <= since_ms)?;
        self.transactions.iter_mut().for_each(|transaction| transaction.patient_until_ms = 0);
        self.review_ms = since_ms + REVIEW_MS;
        Some(Error::new(Code::StorageFailed, "the device's storage did not answer").into())
    }
}
