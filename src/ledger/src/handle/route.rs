//! Which of a source's stripes a caller asks, and when it asks the next.
//!
//! Any stripe that serves may grant, so nothing here bears on uniqueness, and all of it may be out of date. A caller asks in
//! waves. The next wave goes when all that are asked have refused, or have been silent for a while.
//!
//! Nobody has a map of distances. A caller asks every region at once, stays with the one that answers first, and does so
//! again when that is a while ago or has failed.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::pin::pin;

use futures_util::FutureExt;
use futures_util::future::{Either, select, select_all};
use mintid::{Code, Error, Lease, Result};

use super::link::{Link, SourceHandle};
use crate::definition::{Definition, Kind, Region};
use crate::errors::interrupted;
use crate::message::{Command, Reply};
use crate::request::{Caller, GrantRequest};
use crate::state::Record;

/// How long a caller stays with a region, or away from a stripe that has failed.
const MEMORY_MS: u64 = 30_000;

/// What one caller has learnt of the way to a source. Its requests may overlap.
#[derive(Debug)]
pub struct Route {
    map: RefCell<Map>,
    turn: Cell<usize>,
    /// A stripe, and when it answered first.
    nearest: Cell<Option<(u32, u64)>>,
    /// A stripe, and when it last gave no answer.
    silent: Cell<Option<(u32, u64)>>,
}

#[derive(Debug)]
enum Map {
    /// No stripe has answered yet.
    Guess { likely: Vec<u32>, others: Vec<u32> },
    /// This many stripes in one place, which take turns.
    Stripes(u32),
    /// The stripes of the source's regions.
    Regions { stripes: Vec<u32>, is_snowflake: bool },
}

/// The stripes to ask, wave by wave.
type Waves = Vec<Vec<u32>>;

impl Route {
    /// The way to a source that has not answered yet, by what the application declares of it, or else by the continent
    /// that the caller is on.
    pub fn new(declared: Option<&Definition>, continent: &str) -> Self {
        let kind = declared.map(|definition| &definition.kind);
        let regions = kind.map_or_else(|| Region::near(continent).collect(), |kind| kind.regions().to_vec());
        let likely = Vec::from_iter([0].into_iter().chain(regions.into_iter().map(Region::stripe)));
        let elsewhere = Region::all().map(Region::stripe).filter(|_| kind.is_none_or(Kind::may_have_regions));
        let others = [1].into_iter().chain(elsewhere).filter(|stripe| !likely.contains(stripe)).collect();
        Self { map: Map::Guess { likely, others }.into(), turn: 0.into(), nearest: None.into(), silent: None.into() }
    }

    /// Takes in the source's record.
    pub fn learn(&self, record: &Record) {
        let stripes = Vec::from_iter(record.members().into_iter().filter(|stripe| record.region_of(*stripe).is_some()));
        let is_snowflake = matches!(record.kind, Kind::Snowflake(_));
        self.map.replace(match stripes.is_empty() {
            true => Map::Stripes(record.kind.stripes()),
            false => Map::Regions { stripes, is_snowflake },
        });
    }

    fn is_guess(&self) -> bool {
        matches!(*self.map.borrow(), Map::Guess { .. })
    }

    /// `needs_first` puts stripe 0 in the first wave.
    fn waves(&self, is_offline: bool, needs_first: bool, now_ms: u64) -> Waves {
        let recent = |noted: Option<(u32, u64)>| noted.filter(|it| now_ms.abs_diff(it.1) < MEMORY_MS).map(|it| it.0);
        match &*self.map.borrow() {
            Map::Guess { likely, others } => vec![likely.clone(), others.clone()],
            Map::Stripes(count) => {
                let mut stripes = Vec::from_iter(0..*count);
                stripes.rotate_left(if needs_first { 0 } else { self.turn.get() % *count as usize });
                stripes.sort_by_key(|stripe| Some(*stripe) == recent(self.silent.get()));
                stripes.into_iter().map(|stripe| vec![stripe]).collect()
            }
            Map::Regions { is_snowflake: true, .. } if is_offline => vec![vec![0]],
            Map::Regions { stripes, .. } => {
                let (stripes, first) = (stripes.clone(), (!stripes.contains(&0)).then_some(0));
                match recent(self.nearest.get()).filter(|nearest| stripes.contains(nearest)) {
                    _ if needs_first => vec![stripes.into_iter().chain(first).collect()],
                    None => [stripes].into_iter().chain(first.map(|first| vec![first])).collect(),
                    Some(nearest) => one_by_one(stripes.into_iter().chain(first).collect(), nearest),
                }
            }
        }
    }

    /// Notes which stripe has served, of those that were asked first.
    fn note(&self, first_wave: &[u32], stripe: u32, now_ms: u64) {
        if !first_wave.contains(&stripe) {
            self.nearest.take();
        } else if first_wave.len() > 1 {
            self.nearest.set(Some((stripe, now_ms)));
        }
    }
}

fn one_by_one(mut stripes: Vec<u32>, first: u32) -> Waves {
    stripes.sort_by_key(|stripe| *stripe != first);
    stripes.into_iter().map(|stripe| vec![stripe]).collect()
}

/// Of several refusals, the one that will pass soonest is the answer. Any other is the same from every stripe.
fn lasts(error: &Error) -> Option<usize> {
    [Code::Unavailable, Code::QuotaExceeded, Code::Exhausted].iter().position(|code| *code == error.code)
}

/// Whether a stripe could not be reached. Its own refusals say when to try again.
fn is_silence(error: &Error) -> bool {
    error.code == Code::Unavailable && error.retry_after_ms.is_none()
}

impl<L: Link> SourceHandle<L> {
    /// A lease from the first stripe that grants one. It comes with that stripe's record, if that was asked for.
    ///
    /// `needs_first` is for a link that has something to tell stripe 0.
    pub async fn grant(
        &self,
        route: &Route,
        asked: &GrantRequest,
        needs_first: bool,
        now_ms: u64,
    ) -> Result<(Lease, Option<Record>)> {
        // A ticket that comes second is a gap in a sequence that is meant to have few.
        let hedges = asked.caller != Caller::Tickets;
        let mut waves = route.waves(asked.request.offline, needs_first, now_ms);
        route.turn.update(|turn| turn.wrapping_add(1));
        let wants_record = asked.wants_record || route.is_guess();
        loop {
            let grant = |is_raced| Command::Grant(GrantRequest { is_raced, wants_record, ..asked.clone() });
            match self.ask(route, waves, hedges, grant, now_ms).await? {
                (_, Reply::Lease(lease, record)) => return Ok((lease, record.map(|record| *record))),
                // The lease is too large to race for.
                (nearest, _) => waves = one_by_one(route.waves(asked.request.offline, false, now_ms).concat(), nearest),
            }
        }
    }

    /// The record as the nearest stripe that serves has it. That may lack a change which was cut off.
    pub async fn probe(&self, route: &Route, needs_first: bool, now_ms: u64) -> Result<Record> {
        let needs_first = needs_first || matches!(*route.map.borrow(), Map::Stripes(_));
        self.ask(route, route.waves(false, needs_first, now_ms), true, |_| Command::Probe, now_ms).await?.1.record()
    }

    /// The first lease or record that comes, and its stripe. `command` is told whether its wave has several stripes.
    async fn ask(
        &self,
        route: &Route,
        waves: Waves,
        hedges: bool,
        command: impl Fn(bool) -> Command,
        now_ms: u64,
    ) -> Result<(u32, Reply)> {
        let (mut calls, mut refusals) = (Vec::new(), Vec::new());
        for (index, wave) in waves.iter().enumerate() {
            for &stripe in wave {
                calls.push((stripe, Box::pin(self.0.call(stripe, command(wave.len() > 1)))));
            }
            let may_hedge = hedges && index + 1 < waves.len();
            let mut late = pin!(if may_hedge { self.0.hedge().left_future() } else { pending().right_future() });
            while !calls.is_empty() {
                let replies =
                    select_all(calls.iter_mut().map(|(_, call)| call)).map(|(reply, index, _)| (reply, index));
                let Either::Left(((reply, index), _)) = select(replies, late.as_mut()).await else {
                    route.silent.set(Some((calls[0].0, now_ms)));
                    break;
                };
                let (stripe, _) = calls.remove(index);
                match reply {
                    Ok(Reply::Stale) => {}
                    Ok(reply) => {
                        match &reply {
                            Reply::Lease(_, Some(record)) => route.learn(record),
                            Reply::Record(record) => route.learn(record),
                            _ => {}
                        }
                        route.note(&waves[0], stripe, now_ms);
                        return Ok((stripe, reply));
                    }
                    // Only stripe 0 calls a source unknown, and it may be the one that has lost its storage.
                    Err(error) if lasts(&error).is_none() && error.code != Code::UnknownSource => return Err(error),
                    Err(error) => {
                        if is_silence(&error) {
                            route.silent.set(Some((stripe, now_ms)));
                        }
                        refusals.push(error);
                    }
                }
            }
            // A stripe that has refused can say which others there are, so there is no need to wake all that may be.
            if route.is_guess() && calls.is_empty() && !refusals.iter().all(is_silence) {
                break;
            }
        }
        Err(refusals.into_iter().min_by_key(lasts).unwrap_or_else(interrupted))
    }
}
