//! Who asks for a lease, and for what.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::definition::{Kind, Pool};
use mintid::LeaseRequest;
use mintid::internal::MAX_TICKETS;

const SMALL_WINDOW_MS: u64 = 1_000;
const SMALL_RUN: u32 = 64;

/// On whose behalf a lease is asked for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Caller {
    /// The subject of a scoped token, to whom quotas apply.
    Subject(String),
    /// The holder of the admin token.
    Admin,
    /// One of the Worker's isolates.
    Isolate,
    /// The Worker, for a strict sequence's numbers that it passes straight on. It gets all that it asks for, or none.
    Tickets,
}

impl Caller {
    /// Whom quotas and blocks apply to, if anyone.
    pub fn subject(&self) -> Option<&str> {
        if let Self::Subject(subject) = self { Some(subject) } else { None }
    }
}

/// A request for a lease, and who makes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GrantRequest {
    /// What is asked for.
    pub request: LeaseRequest,
    /// Who asks.
    pub caller: Caller,
    /// How many numbers are needed now: by default all. The rest is fetched ahead, and is cut to a small part of what is left.
    /// For tickets it may be more than are asked for, when later requests are to bring the rest.
    pub need: Option<u32>,
    /// Whether to send the record with the lease, so that the sender needs no other call.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub wants_record: bool,
    /// Whether other stripes are being asked at the same moment.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_raced: bool,
}

impl GrantRequest {
    /// A request that needs all that it asks for.
    pub fn new(request: LeaseRequest, caller: Caller) -> Self {
        Self { request, caller, need: None, wants_record: false, is_raced: false }
    }

    /// Whether the lease would be no more than a holder's first, so that little is lost if it is never used.
    pub(super) fn is_small(&self, kind: &Kind) -> bool {
        let LeaseRequest { ms, count, offline, backfill, .. } = self.request;
        let is_short = match kind {
            Kind::Snowflake(_) => ms <= Some(SMALL_WINDOW_MS),
            _ => count.is_some_and(|count| count <= SMALL_RUN),
        };
        is_short && !offline && !backfill
    }

    pub(super) fn pool(&self) -> Pool {
        if self.request.offline && !self.request.backfill { Pool::Offline } else { Pool::Online }
    }

    /// An isolate may not know yet that a sequence is strict. Then it gets the tickets that its calls wait for.
    pub(super) fn for_strict_source(self) -> Self {
        match (&self.caller, self.need) {
            (Caller::Isolate, Some(count @ 1..=MAX_TICKETS)) => {
                let request = LeaseRequest { count: Some(count), ..LeaseRequest::default() };
                Self { request, caller: Caller::Tickets, ..self }
            }
            _ => self,
        }
    }
}
