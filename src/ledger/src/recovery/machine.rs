//! Deciding where a restored source goes on.

use mintid::internal::Decimal;
use mintid::{Code, Error, MAX_ID, Result};
use serde::{Deserialize, Serialize};

use super::evidence::{ANY_BACKUP, Backup, Evidence, LastRestore, Restore};
use super::snapshot::Snapshot;
use super::survey::Survey;
use crate::definition::{Kind, Snowflake};
use crate::errors::unknown_source;
use crate::series::Skip;
use crate::state::{Counter, Record, State, Tally};

/// At least this much was given out.
#[derive(Clone, Copy)]
struct Sighting<'a>(&'a Snapshot);

/// No more than this was given out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Bound {
    /// The marks, which the stripes have raised above their ceilings.
    Journal,
    /// The marks of a final backup or a stopped folder.
    Moved,
    /// This many numbers above the highest sighting.
    Skip(Decimal),
    /// The furthest that a window can reach from now.
    Clock,
}

/// What a restore does to a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// It goes on above its ceilings in the journal.
    Recovered,
    /// It goes on exactly where it left off.
    Moved,
    /// It goes on above the operator's count, or above every window that can be out.
    Skipped,
    /// Nothing bounds what it has forgotten, so it stays paused.
    Unbounded,
    /// It has been seen above its only bound, so it stays paused.
    Disproved,
    /// It has taken in the same evidence before.
    Repeated,
    /// It is whole, and nothing says that it has forgotten.
    Untouched,
}

/// The record that stripe 0 is to go on with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reopening {
    /// The generation and revision that stripe 0 had when this was decided, if it had any.
    replaces: Option<(u32, u32)>,
    record: Record,
}

pub(crate) struct Decision {
    pub outcome: Outcome,
    /// The highest sighting.
    pub before: Snapshot,
    pub reopening: Option<Reopening>,
}

/// One source, and all that is known of it.
struct Case<'a> {
    survey: &'a Survey,
    request: &'a Restore,
    evidence: &'a Evidence,
    own: Option<&'a Snapshot>,
    /// Of two with the same revision, the later in this list counts.
    sightings: Vec<Sighting<'a>>,
    now_ms: u64,
}

pub(crate) fn decide(survey: &Survey, request: &Restore, evidence: &Evidence, now_ms: u64) -> Result<Decision> {
    let (own, backup) = (survey.snapshot(now_ms), request.backup.as_ref());
    let cataloged = evidence.cataloged.as_ref().filter(|_| survey.lost.is_some());
    let filed = [backup.map(|backup| &backup.snapshot), backup.and_then(|backup| backup.restored.as_ref())];
    for snapshot in filed.into_iter().flatten() {
        snapshot.check(own.as_ref().or(cataloged).or(filed[0]).map(|known| &known.definition.kind))?;
    }
    let sightings: Vec<_> = filed.into_iter().chain([cataloged, own.as_ref()]).flatten().map(Sighting).collect();
    let Some(Sighting(before)) = sightings.iter().copied().max_by_key(|sighting| sighting.0.top()) else {
        let gone = "the source has lost its storage and its definition: only a backup file can bring it back";
        return Err(if evidence.is_listed { Error::new(Code::NotFound, gone) } else { unknown_source() });
    };
    let (outcome, reopening) = Case { survey, request, evidence, own: own.as_ref(), sightings, now_ms }.decide()?;
    Ok(Decision { outcome, before: before.clone(), reopening })
}

impl Case<'_> {
    fn decide(&self) -> Result<(Outcome, Option<Reopening>)> {
        self.check_move()?;
        let (words, whole) = (&self.request.words, self.survey.whole());
        let is_serving = whole.is_some_and(|record| !record.is_restoring());
        if self.is_repeated() {
            return Ok((Outcome::Repeated, None));
        }
        let (bounds, is_disproved) = self.bounds();
        let is_skipping = bounds.iter().any(|bound| matches!(bound, Bound::Skip(_) | Bound::Clock));
        let is_in_doubt =
            self.backup().is_some() || self.evidence.copy.is_some() || (words.skip.is_some() && !words.has_backup);
        let outcome = match bounds.first() {
            _ if is_serving && !is_in_doubt && !words.take_over => return Ok((Outcome::Untouched, None)),
            _ if is_skipping => Outcome::Skipped,
            Some(Bound::Moved) => Outcome::Moved,
            Some(_)
                if words.take_over || (words.moved && is_in_doubt) || self.evidence.copy.is_some() || !is_serving =>
            {
                Outcome::Recovered
            }
            Some(_) => return Ok((Outcome::Untouched, None)),
            None if is_disproved => Outcome::Disproved,
            None => Outcome::Unbounded,
        };
        let is_still_waiting = bounds.is_empty() && self.earlier_run().is_some() && whole.is_some_and(needs_bound);
        if is_still_waiting || (outcome == Outcome::Recovered && is_serving && self.backup().is_none()) {
            return Ok((outcome, None));
        }
        // Marks that are a bound as they stand need no new generation, which would cost the slower stripes a gap.
        let are_own = bounds.contains(&Bound::Journal) || self.backup().is_none() || self.waits_for_move();
        let standing = whole.filter(|_| !bounds.is_empty() && !is_skipping && are_own);
        let mut record =
            standing.map_or_else(|| self.merged(), |record| Record { revision: record.revision + 1, ..record.clone() });
        record.floors = [0, 1].map(|pool| self.most(|sighting| sighting.floors[pool]));
        bounds.iter().for_each(|bound| self.apply(*bound, &mut record));
        if let Kind::Snowflake(Snowflake { offline: Some(_), .. }) = record.kind {
            // A sighting may be from when some of these worker IDs were online ones.
            record.floors[1] = record.floors[1].max(record.floors[0]);
        }

        let mut restoring = self.survey.record.as_ref().and_then(|record| record.restoring.clone()).unwrap_or_default();
        restoring.needs_bound = bounds.is_empty();
        if let Some(Backup { checksum, snapshot, .. }) = self.backup() {
            let is_owed = restoring.owed_rows.remove(ANY_BACKUP).is_some() || !bounds.contains(&Bound::Journal);
            if snapshot.has_rows() && is_owed {
                restoring.owed_rows.insert(checksum.clone(), snapshot.at_ms);
            }
            // A final backup has paused the source for the sake of this restore.
            record.paused &= !snapshot.is_final;
        }
        record.restoring = Some(restoring);
        record.last_restore = self.key().map(|evidence| LastRestore { evidence, skip: words.skip });
        let replaces = self.survey.states.get(&0).map(|state| (state.record.generation, state.record.revision));
        Ok((outcome, Some(Reopening { replaces, record })))
    }

    fn backup(&self) -> Option<&Backup> {
        self.request.backup.as_ref()
    }

    /// Names the evidence, if there is any but the server's own storage.
    fn key(&self) -> Option<String> {
        let (backup, copy) =
            (self.backup().map(|backup| &backup.checksum), self.evidence.copy.as_ref().map(|copy| &copy.id));
        backup.or(copy).map(|_| [backup, copy].map(|part| part.map_or("", String::as_str)).join(" "))
    }

    /// The last restore, if it had the same evidence and no stripe has been lost since.
    fn earlier_run(&self) -> Option<&LastRestore> {
        self.survey.whole()?.last_restore.as_ref().filter(|last| Some(&last.evidence) == self.key().as_ref())
    }

    /// Whether an earlier run has left the source as high as this one would.
    fn is_repeated(&self) -> bool {
        let (Some(last), Some(record)) = (self.earlier_run(), self.survey.whole()) else { return false };
        let skip = self.request.words.skip;
        // With no journal, a source that has served since may have gone back again.
        let may_have_forgotten = skip.is_some()
            && !record.is_restoring()
            && self.evidence.copy.is_none()
            && !self.evidence.standing.is_bound;
        let is_enough = skip <= last.skip || matches!(record.kind, Kind::Snowflake(_));

        is_enough
            && !needs_bound(record)
            && !may_have_forgotten
            && self.own.is_some_and(|own| self.nothing_lies_above(own))
    }

    fn check_move(&self) -> Result<()> {
        let Some(Backup { snapshot, .. }) = self.backup() else { return Ok(()) };
        let not_final =
            "the backup was not made with --final, so the server went on after it: use --take-over or --skip";
        Error::require(snapshot.is_final || !self.request.words.moved, not_final)?;
        let is_own = snapshot.server.as_ref().is_none_or(|server| *server == self.evidence.server);
        let is_as_left = self
            .survey
            .whole()
            .is_some_and(|record| (record.generation, record.revision) == (snapshot.generation, snapshot.revision));
        if snapshot.is_final && is_own && is_as_left && self.evidence.copy.is_none() {
            let message = "this is the server that the final backup came from. To call the move off, make sure that no other \
                server has restored it, delete the file, and run mintid source resume";
            return Err(Error::new(Code::Conflict, message));
        }
        Ok(())
    }

    /// The bounds that hold, the exact ones first, and whether a sighting has disproved any.
    fn bounds(&self) -> (Vec<Bound>, bool) {
        let words = &self.request.words;
        let exact = [(Bound::Moved, self.move_holds()), (Bound::Journal, self.journal_holds())];
        let mut bounds: Vec<_> =
            exact.iter().filter(|(_, holds)| *holds == Some(true)).map(|(bound, _)| *bound).collect();
        if !matches!(self.sightings[0].0.definition.kind, Kind::Snowflake(_)) {
            bounds.extend(words.skip.map(Bound::Skip));
        } else if words.skip.is_some()
            || (bounds.is_empty() && !self.backup().is_some_and(|backup| backup.snapshot.is_final))
        {
            // A skip says that the journal may have gone back too.
            // It keeps devices waiting, so the owner of a final backup first gets the chance to say that it was a move.
            bounds.push(Bound::Clock);
        }
        (bounds, exact.iter().any(|(_, holds)| *holds == Some(false)))
    }

    /// Whether the operator's word that nothing ran since is borne out. `None` if there is no such word.
    fn move_holds(&self) -> Option<bool> {
        let is_moved = self.request.words.moved;
        let Some(Backup { snapshot, restored, .. }) = self.backup().filter(|_| is_moved) else {
            let is_whole = self.survey.whole().is_some_and(|record| !needs_bound(record));
            return (is_moved && !self.request.words.has_backup && self.evidence.copy.is_some() && is_whole)
                .then_some(true);
        };
        Some(if self.waits_for_move() { restored.is_none() } else { self.nothing_lies_above(snapshot) })
    }

    /// Whether all that the server has of the source is this final backup, from a run with no bound.
    fn waits_for_move(&self) -> bool {
        let (Some(backup), Some(record), Some(_)) = (self.backup(), self.survey.whole(), self.earlier_run()) else {
            return false;
        };
        needs_bound(record) && record.starts.iter().copied().eq(backup.snapshot.marks.iter().map(|mark| mark.0))
    }

    /// Whether the journal is borne out. `None` if it says nothing of what this restore is about.
    fn journal_holds(&self) -> Option<bool> {
        let standing = &self.evidence.standing;
        let is_same_history = |backup: &Backup| {
            self.request.words.take_over
                || (backup.snapshot.journal.is_some() && backup.snapshot.journal == standing.journal)
        };
        let applies = standing.is_bound
            && self.survey.whole().is_some_and(|record| !needs_bound(record))
            && self.backup().is_none_or(is_same_history);
        let has_all_batches = |own: &Snapshot| {
            let batches = self
                .backup()
                .filter(|backup| backup.snapshot.journal == standing.journal)
                .map(|backup| &backup.snapshot.batches);
            batches.into_iter().flatten().zip(&own.batches).all(|(filed, own)| filed <= own)
        };
        self.own.filter(|_| applies).map(|own| self.nothing_lies_above(own) && has_all_batches(own))
    }

    fn nothing_lies_above(&self, bound: &Snapshot) -> bool {
        self.sightings.iter().all(|Sighting(sighting)| !sighting.lies_above(bound))
    }

    fn most(&self, figure: impl Fn(&Snapshot) -> u64) -> u64 {
        self.sightings.iter().map(|sighting| figure(sighting.0)).max().unwrap_or(0)
    }

    /// The latest definition, in a generation above every sighting.
    fn merged(&self) -> Record {
        let sightings = || self.sightings.iter().map(|sighting| sighting.0);
        let age = |sighting: &&Snapshot| (sighting.definition.kind.narrowing(), sighting.revision, sighting.generation);
        let latest = sightings().max_by_key(age).unwrap_or(self.sightings[0].0);
        let mut record = Record::new(latest.definition.clone());
        (record.paused, record.retired) = (latest.paused, latest.retired);
        record.skips =
            sightings().map(|sighting| &sighting.skips).max_by_key(|skips| skips.len()).cloned().unwrap_or_default();
        record.revision = self.most(|sighting| sighting.revision.into()) as u32 + 1;
        record.generation = self.most(|sighting| sighting.generation.into()) as u32 + 1;
        record.opening = Counter::highest(sightings().map(Snapshot::counter));
        if let Some(own) = &self.survey.record {
            (record.workers, record.past_regions) = (own.workers.clone(), own.past_regions.clone());
            record.clock_bound_ms = own.clock_bound_ms;
        }
        // On a new server, each stripe of a final backup starts at its own mark, or those that lag would leave a gap.
        if let [Sighting(only @ Snapshot { is_final: true, .. })] = self.sightings[..] {
            record.starts = only.marks.iter().map(|mark| mark.0).collect();
            record.opening.mark = record.starts.iter().copied().min().unwrap_or(0);
        }
        record
    }

    fn apply(&self, bound: Bound, record: &mut Record) {
        match (bound, &record.kind) {
            (Bound::Skip(count), Kind::Series(_)) => {
                record.skips.push(Skip::new(count, self.request.words.through, self.now_ms))
            }
            (Bound::Skip(count), _) => {
                // One stripe may have granted them all, and between two of its numbers lies one of each other stripe.
                let positions = count.0.saturating_mul(self.most(|sighting| sighting.marks.len() as u64).max(1));
                record.opening.raise(self.most(Snapshot::top).saturating_add(positions).min(MAX_ID + 1))
            }
            (Bound::Clock, Kind::Snowflake(_)) => {
                record.clock_bound_ms = Some(self.most(|sighting| sighting.at_ms).max(self.now_ms));
                record.wait_out_lost_leases();
            }
            _ => {}
        }
    }
}

fn needs_bound(record: &Record) -> bool {
    record.restoring.as_ref().is_some_and(|restoring| restoring.needs_bound)
}

impl Reopening {
    /// Whether the stripes that there are have to be sealed first.
    pub(crate) fn ends_generation(&self, record: &Record) -> bool {
        self.record.generation > record.generation
    }

    /// Takes in what the other stripes answered when they were sealed. They may have served until then.
    pub(crate) fn rise_above(&mut self, sealed: impl IntoIterator<Item = Tally>, now_ms: u64) {
        sealed.into_iter().for_each(|tally| self.record.rise_above(&tally, now_ms));
    }

    /// Stripe 0's new state, or `None` if its record has changed since this was decided. `own` is its last tally.
    pub(crate) fn apply(mut self, old: Option<&State>, own: Option<Tally>, now_ms: u64) -> Option<State> {
        if self.replaces != old.map(|old| (old.record.generation, old.record.revision)) {
            return None;
        }
        Some(match old {
            Some(old) if !self.ends_generation(&old.record) => old.clone().under(self.record),
            _ => {
                self.rise_above(own, now_ms);
                State::opening(self.record, 0, old)
            }
        })
    }
}
