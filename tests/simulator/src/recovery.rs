//! `mintid backup` and `mintid restore`, after each way of losing storage, and cut off at any step.

use std::cell::{Cell, RefCell};
use std::task::{Context, Poll, Waker};

use mintid::internal::Decimal;
use mintid::{Code, Error, Result};
use mintid_ledger::{
    Command, Evidence, Kind, Ledger, Link, MemoryStore, Outcome, Reply, Restore, Restored, Snapshot, SourceHandle,
    Store, Switch,
};
use serde_json::Value;

use crate::operator::Order;
use crate::scenario::{START_MS, one_in};
use crate::world::{World, trace};
use crate::{Bug, Event, Rule};

/// More calls than the restore of a source with every stripe makes, apart from those to stripes that no scenario opens.
const MOST_CALLS: u32 = 40;

/// What `mintid backup` has written, and what the operator's logs said at the time.
#[derive(Clone)]
pub struct File {
    pub snapshot: Snapshot,
    rows: Vec<Vec<Value>>,
    /// A copy of the folder from the same moment.
    folder: Vec<MemoryStore>,
    highest: u64,
    orders_before: usize,
}

/// A command's way to the stripes, which is cut after so many calls. The last of them may or may not arrive.
struct Line<'a> {
    world: RefCell<&'a mut World>,
    calls_left: Cell<u32>,
}

impl Link for Line<'_> {
    async fn call(&self, stripe: u32, command: Command) -> Result<Reply> {
        let world = &mut **self.world.borrow_mut();
        if stripe as usize >= world.stripes.len() {
            return Ledger::new(MemoryStore::default()).handle(stripe, command, world.now_ms);
        }
        match self.calls_left.replace(self.calls_left.get().saturating_sub(1)) {
            2.. => return world.handle(stripe, &command),
            1 if world.rng.bool() => _ = world.handle(stripe, &command),
            _ => {}
        }
        Err(Error::new(Code::Unavailable, "the command was cut off"))
    }
}

impl World {
    fn command<T>(&mut self, calls: u32, work: impl AsyncFnOnce(&SourceHandle<Line>) -> Result<T>) -> Result<T> {
        let source = SourceHandle(Line { world: self.into(), calls_left: calls.into() });
        let Poll::Ready(outcome) = std::pin::pin!(work(&source)).poll(&mut Context::from_waker(Waker::noop())) else {
            unreachable!("a line never waits")
        };
        outcome
    }

    fn take_file(&mut self, is_final: bool, calls: u32) -> Result<File> {
        let now_ms = self.now_ms;
        let (snapshot, rows) = self.command(calls, async |source| {
            if is_final {
                source.switch(if source.record().await?.retired { Switch::Retire } else { Switch::Pause }).await?;
            }
            // What happens later in this millisecond is after the backup.
            let snapshot = source.snapshot(is_final, now_ms - 1).await?;
            let (mut rows, mut next) = (Vec::new(), snapshot.has_rows().then_some(None));
            while let Some(from) = next {
                let page = source.export_rows(&source.record().await?, from).await?;
                next = page.next.map(Some);
                rows.push(page.rows);
            }
            Ok((snapshot, rows))
        })?;
        let snapshot = serde_json::from_value(serde_json::json!(snapshot)).expect("a snapshot reads back");
        let folder = self.stripes.iter_mut().map(|stripe| stripe.disk().rows.clone()).collect();
        Ok(File { snapshot, rows, folder, highest: self.oracle.highest, orders_before: self.operator.orders.len() })
    }

    /// One of the operator's commands.
    pub fn operate(&mut self) {
        match self.rng.u8(..10) {
            0 => self.move_source(),
            1 => self.close_source(),
            2 => self.order(Order::Switch(Switch::Pause)),
            3 | 4 => self.order(Order::Switch(Switch::Resume)),
            5..8 => self.write_backup_file(),
            _ => self.lose_storage_and_restore(),
        }
    }

    fn write_backup_file(&mut self) {
        let calls = self.rng.u32(1..MOST_CALLS);
        let file = self.take_file(false, calls);
        self.operator.files.extend(file);
    }

    /// Runs a restore until it gets through. In between, callers draw on whatever serves, if they can reach it.
    fn restore_until_done(&mut self, request: &Restore, rows: &[Vec<Value>], evidence: &Evidence) -> Option<Restored> {
        let mut first = None;
        for calls in [self.rng.u32(1..MOST_CALLS), self.rng.u32(1..MOST_CALLS), u32::MAX] {
            let now_ms = self.now_ms;
            let finished = self.command(calls, async |source| {
                first.get_or_insert(source.plan_restore(request, evidence, now_ms).await?);
                source.begin_restore(request, evidence, now_ms).await?;
                for page in rows {
                    source.import_rows(&source.record().await?, page.clone()).await?;
                }
                source.finish_restore(&request.run).await
            });
            match finished {
                Ok(_) => return first,
                Err(error) if calls == u32::MAX => self.oracle.stuck(format!("{request:?} failed: {error}")),
                Err(_) => self.events.note(Event::CutWhileRestoring),
            }
            if evidence.copied_at_ms.is_none() && request.skip.is_none() && request.past.is_none() {
                self.run_batch_job(3);
            }
        }
        None
    }

    fn new_run(&mut self) -> String {
        self.new_life().to_string()
    }

    fn is_empty(&mut self, stripe: usize) -> bool {
        self.stripes[stripe].disk().rows.state() == Ok(None)
    }

    /// `backup --final`, and `restore` on a new server.
    fn move_source(&mut self) {
        self.stop_worker();
        self.mend_stripes();
        let calls = self.rng.u32(1..MOST_CALLS / 2);
        let Ok(file) = self.take_file(true, calls).or_else(|_| self.take_file(true, u32::MAX)) else {
            return self.oracle.stuck("a final backup failed".into());
        };
        trace!(self, "the source moves, as {:?}", file.snapshot);
        self.stripes.iter_mut().for_each(|stripe| stripe.boot(MemoryStore::default()));
        let request = Restore { run: self.new_run(), snapshot: Some(file.snapshot), ..Restore::default() };
        let rows = if self.bug == Some(Bug::MoveWithoutMarks) { Vec::new() } else { file.rows };
        let Some(Restored { outcome, effect, .. }) = self.restore_until_done(&request, &rows, &Evidence::default())
        else {
            return;
        };
        let is_seamless = outcome == Outcome::Moved && effect.skipped.0 == 0 && effect.waits.is_empty();
        self.oracle.require(is_seamless, Rule::Progress, || format!("a move was {outcome:?}, with {effect:?}"));
        self.events.note(Event::Moved);
        // The old server's folders are gone with it.
        self.operator.backups.clear();
    }

    /// Loses one stripe, all of them, or all that came after a copy of the folder. Then restores.
    fn lose_storage_and_restore(&mut self) {
        let Some(file) = self.rng.choice(&self.operator.files).cloned() else { return };
        self.stop_worker();
        self.mend_stripes();
        let mut evidence = Evidence { is_listed: true, ..Evidence::default() };
        let mut request = Restore { run: self.new_run(), snapshot: Some(file.snapshot.clone()), ..Restore::default() };
        let mut has_stripe_0 = false;
        match self.rng.u8(..4) {
            0 => {
                self.stripes.iter_mut().for_each(|stripe| stripe.boot(MemoryStore::default()));
                evidence.is_listed = self.rng.bool();
            }
            1 => {
                self.stripes.iter_mut().zip(&file.folder).for_each(|(stripe, rows)| stripe.boot(rows.clone()));
                evidence.copied_at_ms = Some(file.snapshot.at_ms);
                request.snapshot.take_if(|_| self.rng.bool());
            }
            _ => {
                let index = self.rng.usize(..if self.is_sequence() { 3 } else { 1 });
                self.events.note(Event::StripeLost);
                self.stripes[index].boot(MemoryStore::default());
                has_stripe_0 = index > 0;
                self.carry_on_unaware();
            }
        }
        trace!(self, "storage is lost, and {request:?} follows with {evidence:?}");

        let later_orders = self.operator.orders[file.orders_before..].to_vec();
        if let Kind::Sequence(source) = self.kind.clone() {
            let now_ms = self.now_ms;
            let plan = self.command(u32::MAX, async |source| source.plan_restore(&request, &evidence, now_ms).await);
            let is_unbounded = plan.is_ok_and(|plan| plan.outcome == Outcome::Unbounded);
            if is_unbounded && self.rng.bool() {
                self.restore_until_done(&request, &[], &evidence);
                self.events.note(Event::LeftPaused);
                _ = self.attempt(Order::Switch(Switch::Resume));
                self.run_batch_job(3);
            }
            let granted_since = self.oracle.highest.saturating_sub(file.highest.max(source.start.0));
            let skip = Decimal((granted_since / u64::from(source.step)).min(mintid::MAX_ID - 1) + 1);
            // A backup cannot allow for a later advance, or a higher cap. The manual says to pass the log then.
            if !later_orders.is_empty() && !has_stripe_0 {
                (request.past, request.skip) = (Some(Decimal(self.oracle.highest)), Some(Decimal(0)));
            } else if is_unbounded {
                request.skip = Some(skip);
            }
        }
        if self.restore_until_done(&request, &file.rows, &evidence).is_none() {
            return;
        }
        self.events.note(Event::RestoredFromFile);
        self.reopen_source();
        let past = |order: &Order| if let Order::Advance(past) = order { Some(*past) } else { None };
        if let Some(past) = later_orders.iter().filter_map(past).max() {
            self.insist(Order::Advance(past));
        }
        // Older copies of the folder know nothing of this restore.
        self.operator.backups.clear();
        if self.is_sequence() {
            self.operator.orders.push(Order::Advance(Decimal(self.oracle.highest)));
        }
    }

    /// A deploy script and the callers go on, before anyone has noticed the loss.
    fn carry_on_unaware(&mut self) {
        // Only the Worker's catalog remembers a source that has no stripe left.
        if self.is_empty(0) && self.is_empty(1) {
            return;
        }
        if self.bug == Some(Bug::ReopenLostStripe)
            && let Ok(Reply::Record(record)) = self.handle(0, &Command::Read)
        {
            // Only the record of a generation that has just begun opens an empty stripe.
            let mut fresh = serde_json::json!(record);
            fresh["unconfirmed"] = true.into();
            for record in [serde_json::from_value(fresh).expect("a record reads back"), record] {
                _ = self.handle(1, &Command::Follow { record, seal_by_force: None });
            }
        }
        _ = self.attempt(Order::Define(self.kind.clone()));
        if one_in(&mut self.rng, 2) {
            let count = self.rng.u32(1..=3);
            _ = self.attempt(Order::Restripe(count));
        }
        (0..3).for_each(|_| self.run_batch_job(5));
    }

    /// Pauses or retires the source while it serves, and sees that nothing more is granted.
    fn close_source(&mut self) {
        // A layout that has run out cannot be defined again.
        let may_expire = matches!(&self.kind, Kind::Snowflake(source) if source.layout.end_ms() < 2 * START_MS);
        let switch = if !may_expire && one_in(&mut self.rng, 3) { Switch::Retire } else { Switch::Pause };
        if self.attempt(Order::Switch(switch)).is_ok() {
            let leases = self.events[Event::Lease];
            (0..3).for_each(|_| self.run_batch_job(1));
            let has_held = self.events[Event::Lease] == leases;
            self.oracle.require(has_held, Rule::Bounded, || format!("a lease was granted after {switch:?}"));
        }
        if !one_in(&mut self.rng, 4) {
            _ = self.attempt(Order::Define(self.kind.clone()));
            _ = self.attempt(Order::Switch(Switch::Resume));
        }
    }

    /// Ends any retirement and pause.
    pub fn reopen_source(&mut self) {
        self.insist(Order::Define(self.kind.clone()));
        self.insist(Order::Switch(Switch::Resume));
    }
}
