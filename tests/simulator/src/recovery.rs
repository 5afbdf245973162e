//! `mintid backup`, `mintid restore` and `mintid journal attach`, run by an operator who errs but does not lie.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mintid::internal::Decimal;
use mintid::{Error, Result};
use mintid_ledger::{Backup, Evidence, Kind, Restore, Restored, Snapshot, Switch, Words};
use serde_json::{Value, json};

use crate::journal::Bucket;
use crate::losses::Image;
use crate::scenario::one_in;
use crate::server::Server;
use crate::world::{World, trace};
use crate::{Bug, Event};

/// What `mintid backup` has written.
pub struct File {
    checksum: String,
    snapshot: Snapshot,
    pub rows: Vec<Value>,
    /// The note that a restore leaves beside it.
    restored: RefCell<Option<Snapshot>>,
    /// The journal of the server that it came from.
    pub bucket: Option<Bucket>,
}

/// What an operator says to bound a restore.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flag {
    TakeOver,
    Moved,
    Skip,
}

/// The command that a server waits for.
#[derive(Clone)]
pub enum Remedy {
    Restore(Flag, Option<Rc<File>>),
    Attach,
}

#[derive(Default)]
pub struct Operator {
    pub files: Vec<Rc<File>>,
    /// Earlier states of the server in use.
    pub images: Vec<Image>,
    pub remedy: Option<Remedy>,
    /// Whether a restore is running.
    is_busy: bool,
    /// A position that the server's own storage is known to show.
    pub sighted: u64,
    /// Whether something has happened that may rightly hold the source until it gets a skip.
    pub may_need_skip: bool,
}

async fn back_up(server: Rc<Server>, is_final: bool, checksum: String, now_ms: u64) -> Result<File> {
    let (source, standing) = (server.source(), server.clone().standing().await?);
    Error::require(standing.hold.is_none(), "the server is held")?;
    let record = source.record().await?;
    if is_final {
        source.switch(if record.retired { Switch::Retire } else { Switch::Pause }).await?;
    }
    let mut snapshot = source.snapshot(is_final, now_ms).await?;
    (snapshot.server, snapshot.journal) = (Some(server.identity.server.clone()), standing.journal);
    let (mut rows, mut next) = (Vec::new(), snapshot.has_rows().then_some(None));
    while let Some(from) = next {
        let page = source.export_rows(&record, from).await?;
        next = page.next.map(Some);
        rows.extend(page.rows);
    }
    let snapshot = serde_json::from_value(json!(snapshot)).expect("a snapshot reads back");
    Ok(File { checksum, snapshot, rows, restored: None.into(), bucket: server.bucket() })
}

/// One run of `mintid restore`.
struct Run {
    server: Rc<Server>,
    words: Words,
    file: Option<Rc<File>>,
    drops_rows: bool,
    now_ms: u64,
    /// What it would mean if the run ended here.
    cut: Cell<Event>,
}

impl Run {
    /// Gives what the source still waits for, if anything.
    async fn restore(self: Rc<Self>) -> Result<Option<Restored>> {
        let (server, source, file) = (&self.server, self.server.source(), self.file.as_deref());
        server.own(async |ownership| ownership.begin_restore(&self.words).await).await?;
        self.cut.set(Event::CutWhileSwapping);
        server.clone().sweep().await?;
        let evidence = server.own(async |ownership| {
            let (standing, copy) = (ownership.check().await?, ownership.unrestored_copy().cloned());
            Ok(Evidence { is_listed: true, cataloged: None, copy, server: server.identity.server.clone(), standing })
        });
        let evidence = evidence.await?;

        self.cut.set(Event::CutWhileRestoring);
        let backup = file.map(|file| Backup {
            checksum: file.checksum.clone(),
            snapshot: file.snapshot.clone(),
            restored: file.restored.borrow().clone(),
        });
        let restored =
            source.begin_restore(&Restore { words: self.words.clone(), backup }, &evidence, self.now_ms).await?;
        if let Some(file) = file.filter(|_| !restored.needs_bound) {
            file.restored.replace(Some(restored.snapshot.clone()));
        }
        if let Some(file) = file.filter(|file| restored.owed_rows.contains_key(&file.checksum) && !self.drops_rows) {
            let record = source.record().await?;
            for page in file.rows.chunks(8) {
                source.import_rows(&record, page.to_vec()).await?;
            }
        }
        let record = source.finish_restore(file.map(|file| file.checksum.clone())).await?;
        let finish = server.own(async |ownership| {
            ownership.finish_restore();
            Ok(())
        });
        finish.await?;
        server.clone().sweep().await?;
        Ok(record.is_restoring().then_some(restored))
    }
}

impl World {
    /// Writes a backup file while the server serves, or copies its disks.
    pub fn back_up(&mut self) {
        if self.rng.bool() {
            return self.take_image();
        }
        let work = back_up(self.server.clone(), false, self.shared.new_name(), self.now_ms);
        self.spawn(&self.server.clone(), None, work, |world, file| world.operator.files.extend(file.map(Rc::new)));
    }

    pub fn write_backup_file(&mut self, is_final: bool) -> Result<Rc<File>> {
        let file =
            Rc::new(self.at_once(back_up(self.server.clone(), is_final, self.shared.new_name(), self.now_ms))?);
        self.operator.files.push(file.clone());
        Ok(file)
    }

    pub fn any_file(&mut self) -> Rc<File> {
        self.rng.choice(&self.operator.files).expect("the first backup").clone()
    }

    /// The least `--skip` that is true, from now on.
    fn true_skip(&mut self, file: Option<&File>) -> Decimal {
        self.kill_rival();
        self.documents.may_have_gaps = true;
        let marks = file.and_then(|file| json!(file.snapshot)["marks"].as_array().cloned()).unwrap_or_default();
        let filed = marks.iter().filter_map(|mark| mark.as_str()?.parse().ok()).max().unwrap_or(0);
        Decimal(match &self.kind {
            _ if self.bug == Some(Bug::RestoreWithoutSkip) => 0,
            Kind::Sequence(source) => {
                let spent = self.oracle.highest.saturating_sub(source.start.0) / u64::from(source.step) + 1;
                // As if one of the file's stripes had granted them all.
                spent.saturating_sub(self.operator.sighted.max(filed)).div_ceil(marks.len().max(1) as u64)
            }
            Kind::Series(series) => self.documents.highest.saturating_sub(series.start.0) + 1,
            Kind::Snowflake(_) => 0,
        })
    }

    fn prepare_run(&mut self, server: &Rc<Server>, flag: Option<Flag>, file: Option<Rc<File>>) -> Rc<Run> {
        let words = Words {
            take_over: flag == Some(Flag::TakeOver),
            moved: flag == Some(Flag::Moved),
            skip: (flag == Some(Flag::Skip)).then(|| self.true_skip(file.as_deref())),
            through: None,
            has_backup: file.is_some(),
            server: file.as_ref().and_then(|file| file.snapshot.server.clone()),
        };
        let name = file.as_ref().map(|file| (&file.checksum, &file.snapshot, &file.restored));
        trace!(self, "the operator restores server {} with {words:?} and {name:?}", server.identity.server);
        let (drops_rows, cut) = (self.bug == Some(Bug::MoveWithoutMarks), Event::CutWhileClaiming.into());
        Rc::new(Run { server: server.clone(), words, file, drops_rows, now_ms: self.now_ms, cut })
    }

    pub fn restore_at_once(&mut self, flag: Option<Flag>, file: Option<Rc<File>>) -> Result<Option<Restored>> {
        let run = self.prepare_run(&self.server.clone(), flag, file);
        let outcome = self.at_once(run.restore());
        trace!(self, "the restore ends with {outcome:?}");
        outcome
    }

    /// Starts a restore, which takes its chances with every fault. `done` ends the wait for a remedy.
    fn start_restore(&mut self, server: &Rc<Server>, flag: Option<Flag>, file: Option<Rc<File>>, done: Option<Event>) {
        let run = self.prepare_run(server, flag, file);
        self.operator.is_busy = true;
        self.spawn(server, None, run.clone().restore(), move |world, outcome| {
            trace!(world, "the restore ends with {outcome:?}");
            world.operator.is_busy = false;
            match outcome {
                Ok(None) => done.into_iter().for_each(|event| world.remedied(&run.server, event)),
                Ok(Some(_)) => world.events.note(Event::LeftPaused),
                Err(_) => world.events.note(run.cut.get()),
            }
        });
    }

    fn remedied(&mut self, server: &Rc<Server>, event: Event) {
        if Rc::ptr_eq(server, &self.server) {
            self.events.note(event);
            self.operator.remedy = None;
        }
    }

    /// Runs the command that the server waits for, or the sweep that its catalog owes.
    pub fn run_remedy(&mut self) {
        let server = self.server.clone();
        match self.operator.remedy.clone() {
            _ if self.operator.is_busy => {}
            Some(Remedy::Restore(flag, file)) => {
                let done = match flag {
                    Flag::TakeOver => Event::TakenOver,
                    Flag::Moved => Event::Moved,
                    Flag::Skip => Event::Skipped,
                };
                self.start_restore(&server, Some(flag), file, Some(done));
            }
            Some(Remedy::Attach) => self.spawn(&server.clone(), None, attach(server.clone()), move |world, outcome| {
                outcome.iter().for_each(|()| world.remedied(&server, Event::Attached));
            }),
            None if server.bucket().is_some_and(|bucket| !bucket.is_complete()) => {
                self.spawn(&server, None, server.clone().sweep(), |world, outcome| {
                    outcome.err().inspect(|_| world.events.note(Event::CutWhileSweeping));
                });
            }
            None => {}
        }
    }

    /// Runs a restore that is not the one that was needed.
    pub fn make_mistake(&mut self) {
        let server = self.server.clone();
        match (self.operator.remedy.clone(), self.rival.clone()) {
            _ if self.operator.is_busy => {}
            (Some(Remedy::Restore(_, file)), _) if self.rng.bool() => {
                self.events.note(Event::TwoGoes);
                self.start_restore(&server, None, file, None);
            }
            (_, Some(rival)) if self.rng.bool() => {
                self.events.note(Event::WrongServer);
                self.operator.may_need_skip = true;
                let flag = self.rng.bool().then_some(Flag::TakeOver);
                self.start_restore(&rival, flag, None, None);
            }
            (remedy, _) if remedy.is_some() || one_in(&mut self.rng, 4) => {
                self.events.note(Event::StaleFile);
                let file = self.any_file();
                // The word on a move is no longer true of a file that has been restored, and the note beside it shows that.
                let moved = file.restored.borrow().as_ref().map(|_| Flag::Moved);
                let flag = self.rng.choice([None, Some(Flag::TakeOver), Some(Flag::Skip), moved]).flatten();
                (self.operator.may_need_skip, self.documents.may_have_gaps) = (true, true);
                if remedy.is_some_and(|remedy| matches!(remedy, Remedy::Restore(Flag::Skip | Flag::Moved, _))) {
                    self.forget_all_but(&file.rows);
                }
                self.start_restore(&server, flag, Some(file), None);
            }
            _ => {}
        }
    }

    /// With no fault left, the one command that was needed must bring the source back, unless more has gone wrong.
    pub fn recover(&mut self) {
        self.kill_rival();
        self.calm();
        let server = self.server.clone();
        let mut outcome = match self.operator.remedy.take() {
            Some(Remedy::Restore(flag, file)) => self.restore_at_once(Some(flag), file),
            Some(Remedy::Attach) => self.at_once(attach(server)).map(|()| None),
            None => self.at_once(server.sweep()).map(|()| None),
        };
        // A twin that was copied in the middle of a restore can bring that back. Its error says to run the restore again.
        let source = self.server.source();
        if self.oracle.has_had_twin
            && self.at_once(async move { source.record().await }).is_ok_and(|it| it.is_restoring())
        {
            outcome = self.restore_at_once(Some(Flag::TakeOver), None);
        }
        if self.operator.may_need_skip {
            _ = self.restore_at_once(Some(Flag::TakeOver), None);
            self.calm();
            outcome = self.restore_at_once(None, None);
            // An answer lists the file that its own run then loads, so each file may take two.
            for _ in 0..=2 * self.operator.files.len() {
                let Some(waiting) = outcome.map_or(Some(None), |waiting| waiting.map(Some)) else { return };
                let is_owed =
                    |file: &&Rc<File>| waiting.as_ref().is_some_and(|it| it.owed_rows.contains_key(&file.checksum));
                let file = self.operator.files.iter().find(is_owed).cloned();
                self.calm();
                outcome = self.restore_at_once(Some(Flag::Skip), file);
            }
        }
        if outcome != Ok(None) {
            self.oracle.stuck(format!("the source did not come back: {outcome:?}"));
        }
    }
}

async fn attach(server: Rc<Server>) -> Result<()> {
    server.own(async |ownership| ownership.attach().await).await?;
    server.sweep().await
}
