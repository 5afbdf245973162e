use std::fmt;
use std::ops::{AddAssign, Index};

macro_rules! events {
    ($($name:ident = $text:literal,)*) => {
        /// Something that has to happen in a run, for the run to prove anything.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Event { $($name,)* }

        impl Event {
            pub const ALL: &[(Self, &str)] = &[$((Self::$name, $text),)*];
        }
    };
}

events! {
    Seed = "seeds",
    Step = "steps",
    Id = "IDs",
    FastId = "IDs from the fast path",
    Ticket = "batches of tickets",
    Lease = "leases",
    SharedRequest = "requests that calls for tickets shared",
    RequestGivenUp = "requests that followed an unanswered one",
    Crowd = "crowds of concurrent calls",
    CallRejected = "calls that failed",
    CallCancelled = "calls cancelled",
    CallDied = "calls that died with their request",
    Stored = "writes to a device's store",
    StoreHung = "device transactions that hung",
    StockReported = "changes of whether a reserve is low",
    WorkerReused = "worker IDs passed to another holder",
    Refused = "refusals for a full pool, a pause, the horizon or the journal",
    OverQuota = "refusals for a quota",
    Exhausted = "refusals at a sequence's end",
    Expired = "refusals at a layout's end",
    Lost = "messages lost",
    Late = "messages that outlived their caller's patience",
    Repeated = "messages repeated",
    Reordered = "messages reordered",
    Replayed = "replies replayed to a later request",
    CrashBeforeWrite = "coordinator crashes before a write",
    CrashAfterWrite = "coordinator crashes after a write",
    HolderCrash = "holder crashes",
    LongPause = "holders that woke after a day or more",
    Aborted = "device transactions aborted",
    Wiped = "devices wiped",
    ClockJump = "clock jumps",
    ClockDrift = "clock drifts",
    ClockFreeze = "clock freezes",
    CoordinatorClock = "of those, on a coordinator",
    Restriped = "restripings finished",
    CutWhileSealing = "restripings cut off while sealing",
    CutWhileSwitching = "restripings cut off while switching",
    CutWhileOpening = "restripings cut off while opening",
    RegionsChanged = "changes of regions",
    PoolsChanged = "narrowings of worker IDs, and growths of an offline range",
    RegionCutOff = "stripes and regions cut off",
    GrantWhileCutOff = "leases while one was",
    Backfill = "backfills",
    Advanced = "advances",
    Redefined = "changes of a definition",
    Switched = "pauses, resumptions and retirements",
    Number = "numbers of a series",
    NumberRepeated = "numbers given again to their ref",
    SharedBatch = "requests that calls for numbers shared",
    SeriesAdvanced = "advances of a series",
    Written = "writes to a journal",
    WriteRefused = "journal writes that another came before",
    WriteLost = "journal writes lost",
    WriteLate = "journal writes that outlived their writer's patience",
    WriteUnanswered = "journal writes stored and not answered",
    Outage = "outages of the journal",
    GrantInOutage = "leases in an outage",
    CrashBeforeReceipt = "crashes before a stripe's note of its record",
    CrashBeforeEntry = "crashes before a register's entry",
    Evicted = "stripes put out of memory",
    Killed = "servers killed",
    Stopped = "servers stopped cleanly",
    StripeLost = "single stripes lost",
    WentBack = "stripes and catalogs lost or gone back between boots",
    Twin = "snapshots started beside their original",
    RivalGrant = "leases and numbers from a second live server",
    Upgraded = "servers that gained a journal",
    CutWhileSweeping = "sweeps cut off",
    Attached = "servers moved to another journal, or to none",
    TakenOver = "takeovers",
    Skipped = "restores with a skip",
    Moved = "moves to a new server",
    Copied = "servers started on a copied folder",
    LeftPaused = "restores that left a source paused",
    CutWhileClaiming = "restores cut off or refused at the server's record",
    CutWhileSwapping = "restores cut off at the stripes' records",
    CutWhileRestoring = "restores cut off at a source",
    TwoGoes = "restores that lacked their flags",
    StaleFile = "restores of any old file",
    WrongServer = "restores on the wrong server",
    Recovered = "clients that minted after healing",
}

/// How often each [`Event`] happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Events([u64; Event::ALL.len()]);

impl Events {
    pub(crate) fn note(&mut self, event: Event) {
        self.0[event as usize] += 1;
    }
}

impl Default for Events {
    fn default() -> Self {
        Self([0; Event::ALL.len()])
    }
}

impl Index<Event> for Events {
    type Output = u64;

    fn index(&self, event: Event) -> &u64 {
        &self.0[event as usize]
    }
}

impl AddAssign<&Self> for Events {
    fn add_assign(&mut self, more: &Self) {
        self.0.iter_mut().zip(more.0).for_each(|(count, more)| *count += more);
    }
}

impl fmt::Display for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Event::ALL.iter().try_for_each(|(event, text)| writeln!(f, "{:>13} {text}", self[*event]))
    }
}
