//! Mistakes that real systems have made, planted around the shipped code to show that the simulator finds them.

use std::collections::BTreeMap;

use mintid::Lease;
use mintid_ledger::{Kind, Tally};
use serde_json::json;

use crate::world::World;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    /// A worker ID is free when its lease ends, and its next holder mints by its own clock from the last time that was
    /// reported, as the designs on etcd and ZooKeeper have it.
    ReportAfterUse,
    /// The coordinator replies first, so a crash loses a write that was acted on.
    ReplyBeforeWrite,
    /// A holder takes `until` for the last tick of its window.
    InclusiveEnd,
    /// A holder starts over on a reply that it has had before.
    InstallTwice,
    /// Each call that finds the holder dry sends a request of its own.
    RequestForEachCall,
    /// What a holder fetches ahead is granted in full, however little is left.
    GreedyPrefetch,
    /// After a restriping, every stripe counts from the same number.
    SharedStart,
    /// Every region leases the same worker IDs.
    SharedWorkers,
    /// A worker ID goes to another region without its mark.
    HandoverWithoutMarks,
    /// A backfill takes a worker ID that is free now, whatever its past.
    BackfillOnFreeWorker,
    /// A tab mints from a slice whose transaction may yet abort.
    MintBeforeCommit,
    /// A stripe grants up to a ceiling as soon as it has sent that to the journal.
    UnconfirmedCeiling,
    /// A series replies as soon as it has sent its batch to the journal.
    ReplyBeforeBatch,
    /// A takeover reads the journal and swaps nothing in it, so the old server goes on raising its ceilings.
    TakeoverWithoutSwap,
    /// A series raises a counter in one write, and adds the register's entry in another.
    CounterApart,
    /// The operator restores a backup, and skips nothing.
    RestoreWithoutSkip,
    /// A move takes a Snowflake source along without the marks of its workers.
    MoveWithoutMarks,
    /// A stripe that has lost its storage is opened like a new one.
    ReopenLostStripe,
}

/// For [`Bug::ReportAfterUse`]: how far each worker ID is known to have been used.
#[derive(Default)]
pub struct Reports(BTreeMap<u32, u64>);

impl Reports {
    pub fn take_in(&mut self, kind: &Kind, last_id: Option<u64>) {
        if let (Kind::Snowflake(source), Some(id)) = (kind, last_id) {
            let used_until_ms = self.0.entry(source.layout.worker(id)).or_default();
            *used_until_ms = (source.layout.time_ms(id) + source.layout.tick_ms()).max(*used_until_ms);
        }
    }
}

/// For [`Bug::HandoverWithoutMarks`].
pub fn forget_workers(tally: &mut Tally) {
    let mut keys = json!(tally);
    keys["workers"] = json!([]);
    *tally = serde_json::from_value(keys).expect("a tally reads back");
}

impl World {
    /// A lease as a holder with the planted bug understands it.
    pub fn misread(&self, mut lease: Lease, local_ms: u64) -> Lease {
        if let Lease::Snowflake { layout, window, now_ms } = &mut lease {
            match self.bug {
                Some(Bug::InclusiveEnd) => window.until_ms += layout.tick_ms(),
                Some(Bug::ReportAfterUse) if window.from_ms <= *now_ms => {
                    window.from_ms = self.reports.0.get(&window.worker).copied().unwrap_or(window.from_ms);
                    *now_ms = local_ms;
                }
                _ => {}
            }
        }
        lease
    }
}
