//! The rules that every run is held to. Nothing here is taken from the ledger's or the holder's own reckoning.

use std::collections::{BTreeMap, HashSet};
use std::fmt;

use mintid::internal::HORIZON_MS;
use mintid::{Lease, LeaseRequest, Segment, Window};
use mintid_ledger::{Kind, Snowflake};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// No ID is issued twice.
    Unique,
    /// No two leases overlap.
    Disjoint,
    /// An ID lies in a lease that its holder received.
    Contained,
    /// A call's IDs rise, from above those of every call that had ended before it. A stripe's leases rise too.
    Rising,
    /// A lease keeps to its request, its source's definition, the horizon and every advance.
    Bounded,
    /// No holder reports `rewound` while the operator's word is true.
    NoFalseAlarm,
    /// A minter has one request in flight, until that has had its time.
    SingleFlight,
    /// What is asked for and leased is in proportion to what calls want, and leaves most of what is left to others.
    Frugal,
    /// Every call ends by its deadline.
    Punctual,
    /// Once the faults end, every client mints.
    Progress,
    /// A series' register accounts for every number, and holds every one that was given out.
    Dense,
    /// In a series, one ref has one number.
    OneNumber,
    NoPanic,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub rule: Rule,
    pub detail: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "It broke the rule {:?}: {}", self.rule, self.detail)
    }
}

/// A part of the ID space.
#[derive(Default)]
struct Space {
    windows: Vec<Window>,
    numbers: HashSet<u64>,
}

impl Space {
    /// Adds a lease, and says whether all of it is new.
    fn add(&mut self, lease: &Lease) -> bool {
        match *lease {
            Lease::Snowflake { window: new, .. } => {
                let overlaps =
                    |old: &Window| old.worker == new.worker && old.from_ms < new.until_ms && new.from_ms < old.until_ms;
                let is_free = !self.windows.iter().any(overlaps);
                self.windows.push(new);
                is_free
            }
            Lease::Sequence(segment) => segment.run.filter(|number| !self.numbers.insert(*number)).count() == 0,
        }
    }
}

/// The highest ID of each stripe.
pub type Marks = BTreeMap<u32, u64>;

/// What one life of a client has received and minted.
#[derive(Default)]
pub struct Account {
    leases: Vec<Lease>,
    pub marks: Marks,
    pub last_id: Option<u64>,
}

impl Account {
    /// Notes a lease, and says whether it is the first time.
    pub fn receive(&mut self, lease: &Lease) -> bool {
        let is_new = !self.leases.contains(lease);
        self.leases.extend(is_new.then(|| lease.clone()));
        is_new
    }

    /// The stripe of the lease that holds `id`.
    fn stripe_of(&self, id: u64) -> Option<u32> {
        self.leases.iter().rev().find_map(|lease| match lease {
            Lease::Snowflake { layout, window, .. } => {
                let is_in_time = (window.from_ms..window.until_ms).contains(&layout.time_ms(id));
                (is_in_time && layout.worker(id) == window.worker).then_some(0)
            }
            Lease::Sequence(segment) => segment.run.holds(id).then_some(segment.stripe),
        })
    }
}

pub struct Oracle {
    pub kind: Kind,
    /// As it was first defined. A change may not have been made yet.
    first_kind: Kind,
    /// The highest number that any server has granted.
    pub highest: u64,
    pub advanced_past: Option<u64>,
    pub violations: Vec<Violation>,
    ids: HashSet<u64>,
    leased: Space,
    pub highest_by_stripe: Marks,
    holder_by_worker: BTreeMap<u32, u32>,
    /// The latest in which a number was granted.
    generation: u32,
    pub has_had_twin: bool,
}

impl Oracle {
    pub fn new(kind: Kind) -> Self {
        let (highest, advanced_past, violations, ids, leased, highest_by_stripe, holder_by_worker) = Default::default();
        Self {
            first_kind: kind.clone(),
            kind,
            highest,
            advanced_past,
            violations,
            ids,
            leased,
            highest_by_stripe,
            generation: 0,
            has_had_twin: false,
            holder_by_worker,
        }
    }

    /// The run goes on after a violation, so that an overlap can be seen to end in a duplicate.
    pub fn require(&mut self, holds: bool, rule: Rule, detail: impl FnOnce() -> String) {
        if !holds && self.violations.iter().all(|violation| violation.rule != rule) {
            self.violations.push(Violation { rule, detail: detail() });
        }
    }

    pub fn stuck(&mut self, detail: String) {
        self.require(false, Rule::Progress, || detail);
    }

    /// Notes a lease from any server.
    pub fn granted(&mut self, lease: &Lease) {
        let is_free = self.leased.add(lease);
        self.require(is_free, Rule::Disjoint, || format!("{lease:?} overlaps an earlier lease"));
        if let Lease::Sequence(segment) = lease {
            self.highest = self.highest.max(segment.run.highest());
        }
    }

    /// Checks what only the server in use promises. One that it has replaced knows nothing of later changes.
    pub fn check_lease(&mut self, request: &LeaseRequest, lease: &Lease, clock_ms: u64) {
        let is_bounded = self.is_bounded(request, lease, clock_ms);
        self.require(is_bounded, Rule::Bounded, || format!("{lease:?} answered {request:?}"));
        if let Lease::Sequence(segment) = lease {
            self.generation = self.generation.max(segment.generation);
            // A twin that changes the regions seals its own copies only. The others grant on below their ceilings.
            if self.has_had_twin && segment.generation < self.generation && !self.kind.is_strict() {
                return;
            }
            let before = self.highest_by_stripe.insert(segment.stripe, segment.run.highest());
            self.require(before < Some(segment.run.first), Rule::Rising, || format!("{lease:?} follows {before:?}"));
        }
    }

    fn is_bounded(&self, request: &LeaseRequest, lease: &Lease, clock_ms: u64) -> bool {
        match (&self.kind, lease) {
            (Kind::Snowflake(source), Lease::Snowflake { window, .. }) => {
                let pool = |source: &Snowflake| {
                    let (first, last) = source.workers.expect("a scenario names its workers");
                    (first, last + 1 - source.offline.map_or(0, |offline| offline.workers), last + 1)
                };
                let Kind::Snowflake(first_source) = &self.first_kind else { return false };
                let ((first, online_end, end), (_, first_offline, _)) = (pool(first_source), pool(source));
                let (workers, horizon_ms) = match source.offline.filter(|_| request.offline) {
                    Some(offline) => (first_offline..end, offline.max_ms),
                    None => (first..online_end, HORIZON_MS),
                };
                workers.contains(&window.worker)
                    && request.after <= Some(window.from_ms)
                    && window.from_ms < window.until_ms
                    && window.until_ms <= source.layout.end_ms().min(clock_ms + horizon_ms)
            }
            (Kind::Sequence(source), Lease::Sequence(segment)) => {
                let (run, step) = (segment.run, u64::from(source.step));
                run.first.checked_sub(source.start.0).is_some_and(|offset| offset % step == 0 && run.step % step == 0)
                    && (self.kind.is_strict() || (1..=request.count.unwrap_or(0).into()).contains(&run.count))
                    && self.advanced_past < Some(run.first)
                    && run.highest() <= source.max.0
            }
            _ => false,
        }
    }

    /// Checks that a lease has no more than the `asked` IDs, or else a small part of what was left.
    pub fn leased_for(&mut self, asked: u64, lease: &Lease) {
        if let (Kind::Sequence(source), Lease::Sequence(Segment { run, .. })) = (&self.kind, lease) {
            let left = (source.max.0.saturating_sub(run.first)) / run.step + 1;
            self.require(run.count <= asked.max(left / 8), Rule::Frugal, || {
                format!("{run:?} of {left}, for {asked} IDs")
            });
        }
    }

    pub fn minted(&mut self, account: &mut Account, id: u64) {
        self.minted_above(account, &mut account.marks.clone(), id);
    }

    /// Notes an ID that must lie above `floor`, and raises that.
    pub fn minted_above(&mut self, account: &mut Account, floor: &mut Marks, id: u64) {
        let is_new = self.ids.insert(id);
        self.require(is_new, Rule::Unique, || format!("{id} was issued twice"));
        let stripe = account.stripe_of(id);
        self.require(stripe.is_some(), Rule::Contained, || format!("{id} is in no lease of its holder's"));
        let before = floor.insert(stripe.unwrap_or(0), id);
        account.marks.entry(stripe.unwrap_or(0)).and_modify(|mark| *mark = id.max(*mark)).or_insert(id);
        self.require(before < Some(id), Rule::Rising, || format!("{id} follows {before:?}"));
        account.last_id = Some(id);
    }

    /// Whether the lease's worker ID was last with another holder.
    pub fn changes_hands(&mut self, lease: &Lease, holder: u32) -> bool {
        let Lease::Snowflake { window, .. } = lease else { return false };
        self.holder_by_worker.insert(window.worker, holder).is_some_and(|before| before != holder)
    }
}
