//! What the Worker and a coordinator say to each other.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::entry::Entry;
use super::recovery::Reopening;
use super::recovery::Rows;
use super::request::{Caller, GrantRequest};
use super::series;
use super::snowflake::HeldWorker;
use super::state::{Record, State, Switch, Tally};
use super::status::Report;
use crate::definition::{Definition, Kind};
use mintid::Lease;
use mintid::internal::Decimal;

/// A message to one stripe. Each may be lost, late or repeated without harm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Command {
    /// Grant a lease.
    Grant(GrantRequest),
    /// To a stripe of a series.
    Series(series::Command),
    /// Send the record.
    Read,
    /// Send the record, if this stripe is one that serves.
    Probe,
    /// Say how much is spent.
    Report,
    /// To a Snowflake source: list the worker IDs that are in use.
    Held,
    /// List recent leases, or those that hold an ID.
    History(Option<Decimal>),
    /// List this caller's latest offline leases.
    Reserves(Caller),
    /// To stripe 0: never again grant this number or a lower one, nor open a generation below it.
    Advance(Decimal),
    /// To stripe 0: create the source, or change what may change. It brings a retired source back.
    Define {
        /// What the source is to be.
        definition: Definition,
        /// Change nothing unless the record still has this revision.
        revision: Option<u32>,
    },
    /// To stripe 0: pause, resume or retire the source.
    Switch(Switch),
    /// To stripe 0: every other stripe has stored the record of this generation.
    Confirm {
        /// The record's generation.
        generation: u32,
    },
    /// To stripe 0: another stripe has this revision. If you have forgotten it, go on above it.
    Outrank(u32),
    /// To stripe 0: seal yourself, and start the next generation above every old stripe.
    Restripe {
        /// The generation that is being ended.
        generation: u32,
        /// A definition that is divided as the next is to be.
        wanted: Kind,
        /// What the other stripes answered when they were sealed.
        sealed: Vec<Tally>,
    },
    /// Send the state, for a backup or a plan.
    Inspect,
    /// Send the state as it would be with the journal's record taken in, whoever owns that. It changes nothing.
    Preview,
    /// Get level with the journal now, and send the record.
    Sync,
    /// The same, and bring the ceiling down to the marks, since the server stops.
    Close,
    /// Send the page of rows that starts here.
    Export(Option<String>),
    /// Take in rows from a backup.
    Import(Vec<Value>),
    /// To stripe 0, even an empty one: start the generation that a restore has decided on.
    Reopen(Box<Reopening>),
    /// To stripe 0: the rows of the backup with this checksum have all come. Serve again, if nothing else is owed.
    Release(Option<String>),
    /// To another stripe: serve under this record, if it is news. It does not open a stripe that should have storage.
    Follow {
        /// Stripe 0's record.
        record: Box<Record>,
        /// If given, grant nothing more in this record's generation: if true, not even in a later one, which a restored
        /// stripe 0 has forgotten.
        seal_by_force: Option<bool>,
    },
}

impl Command {
    /// Whether it is a caller's request for IDs or a number, and not an operator's.
    pub fn draws(&self) -> bool {
        matches!(self, Self::Grant(_) | Self::Series(series::Command::Issue { .. }))
    }

    /// Whether it adds to a register.
    pub(crate) fn appends(&self) -> bool {
        use series::Command::{Advance, Issue, Load};
        matches!(self, Self::Series(Issue { .. } | Advance(_) | Load(_)))
    }

    /// Whether it is an operator's change to the stripe's state.
    pub(crate) fn changes(&self) -> bool {
        use Command::*;
        matches!(
            self,
            Advance(_)
                | Define { .. }
                | Switch(_)
                | Confirm { .. }
                | Outrank(_)
                | Restripe { .. }
                | Import(_)
                | Reopen(_)
                | Release(_)
                | Follow { .. }
        )
    }

    /// Whether it may be the first that a stripe stores anything for.
    pub(crate) fn creates(&self, stripe: u32) -> bool {
        match self {
            Self::Follow { record, .. } => record.members().contains(&stripe),
            other => matches!(other, Self::Define { .. } | Self::Reopen(_)),
        }
    }
}

/// A stripe's answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Reply {
    /// The lease, already stored, and this stripe's record if that was asked for.
    Lease(Lease, Option<Box<Record>>),
    /// From a stripe of a series.
    Series(series::Reply),
    /// The record, which this command did not create.
    Record(Record),
    /// The record of a new source.
    Created(Record),
    /// How much of a stripe is spent.
    Tally(Tally),
    /// How the stripe stands.
    Report(Box<Report>),
    /// The worker IDs that are in use.
    Held(Vec<HeldWorker>),
    /// All that the stripe keeps in its one row.
    State(Box<State>),
    /// The same with the journal taken in, and when that was last written to.
    Preview(Box<State>, u64),
    /// A page of rows.
    Rows(Rows),
    /// Leases, newest first.
    History(Vec<Entry>),
    /// This stripe is not what the sender takes it for: it is sealed, unopened, or in another generation.
    Stale,
    /// This stripe has been opened before, and yet its storage is empty.
    Lost,
}
