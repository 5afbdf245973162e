use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::counter::Counter;
use crate::definition::{Definition, Kind, Part, Region, Snowflake};
use crate::errors::unknown_source;
use crate::recovery::{LastRestore, Restoring};
use crate::series::register::Skip;
use crate::stored::RecordV3;
use crate::stored::journal::Span;
use mintid::{Code, Error, Result};

/// How long a caller of a paused source is told to wait.
const PAUSED_RETRY_MS: u64 = 5_000;

/// A source as it stands. Stripe 0 owns it, and the other stripes keep a copy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "RecordV3", try_from = "RecordV3")]
pub struct Record {
    /// The definition, with the present number of stripes.
    pub kind: Kind,
    /// Rises with each change that an operator makes to this record.
    pub revision: u32,
    /// Rises each time that the space is divided anew.
    pub generation: u32,
    /// The subjects that get nothing.
    pub blocked: BTreeSet<String>,
    /// Where its numbered stripes are placed.
    pub location: Option<Region>,
    /// Whether the operator has paused it.
    pub paused: bool,
    /// Whether it is unknown to callers. Its marks stay.
    pub retired: bool,
    /// Where this generation starts, and what all of its stripes together count as granted that day.
    pub(crate) opening: Counter,
    /// The marks that earlier generations have left on online worker IDs.
    pub(crate) workers: Vec<Span>,
    /// The least floor of each pool, in every stripe.
    pub(crate) floors: [u64; 2],
    /// When a restore last had only the clock for a bound. The lost server may have had another offline range.
    pub(crate) clock_bound_ms: Option<u64>,
    /// The regions whose stripes have been sealed at some time. They keep their history.
    pub(crate) past_regions: BTreeSet<Region>,
    /// Until every stripe has stored this generation, only stripe 0 serves. So a stripe that is found empty is new if
    /// this is set, and has lost its storage if it is not.
    pub(crate) unconfirmed: bool,
    /// After a move: each stripe's own mark, in place of the one in `opening`.
    pub(crate) starts: Vec<u64>,
    /// Why a restore holds the source, if one does. Only a restore ends that.
    pub(crate) restoring: Option<Restoring>,
    /// What the last restore has taken in.
    pub(crate) last_restore: Option<LastRestore>,
    /// Of a series: the bound given after each restore, oldest first.
    pub(crate) skips: Vec<Skip>,
}

/// A change to whether a source serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Switch {
    /// Grant nothing for now.
    Pause,
    /// End a pause.
    Resume,
    /// Be unknown to callers, until the source is defined again.
    Retire,
}

impl Record {
    pub(crate) fn new(Definition { kind, blocked, location, .. }: Definition) -> Self {
        Self {
            unconfirmed: kind.members(location).len() > 1,
            kind,
            blocked: blocked.unwrap_or_default(),
            location,
            revision: 0,
            generation: 0,
            paused: false,
            retired: false,
            opening: Counter::default(),
            workers: Vec::new(),
            floors: [0; 2],
            clock_bound_ms: None,
            past_regions: BTreeSet::new(),
            starts: Vec::new(),
            restoring: None,
            last_restore: None,
            skips: Vec::new(),
        }
    }

    /// The source as an operator would write it.
    pub fn definition(&self) -> Definition {
        Definition::new(
            self.kind.clone(),
            Some(self.blocked.clone()).filter(|blocked| !blocked.is_empty()),
            self.location,
        )
    }

    /// The stripes that serve, in the order of their parts.
    pub fn members(&self) -> Vec<u32> {
        self.kind.members(self.location)
    }

    /// The members but stripe 0.
    pub(crate) fn followers(&self) -> Vec<u32> {
        self.members().split_off(1)
    }

    /// The region that a member serves, if it is one of the source's.
    pub fn region_of(&self, stripe: u32) -> Option<Region> {
        Region::of_stripe(stripe).or(self.location).filter(|region| self.kind.regions().contains(region))
    }

    /// The part of a member. A stripe only ever stores a record of which it is one.
    pub(crate) fn part(&self, stripe: u32) -> Part {
        let members = self.members();
        let index = members.iter().position(|member| *member == stripe).unwrap_or(0);
        Part { index: index as u32, count: members.len() as u32 }
    }

    /// A Snowflake source as one of its members sees it.
    pub(crate) fn snowflake_of(&self, stripe: u32) -> Option<Snowflake> {
        if let Kind::Snowflake(source) = &self.kind { Some(source.part(self.part(stripe))) } else { None }
    }

    /// Checks that the source serves, and that `subject` is not blocked.
    pub fn admit(&self, subject: Option<&str>) -> Result<()> {
        if self.retired {
            Err(unknown_source())
        } else if subject.is_some_and(|subject| self.blocked.contains(subject)) {
            Err(Error::new(Code::Forbidden, "the token's subject is blocked on this source"))
        } else if self.is_restoring() {
            let message = "the source is paused, until mintid restore has finished with it";
            Err(Error::new(Code::Unavailable, message).retry_after(PAUSED_RETRY_MS))
        } else if self.paused {
            let message = "the source is paused, until mintid source resume is run";
            Err(Error::new(Code::Unavailable, message).retry_after(PAUSED_RETRY_MS))
        } else {
            Ok(())
        }
    }

    /// Whether a restore has begun and not finished. The source grants nothing meanwhile.
    pub fn is_restoring(&self) -> bool {
        self.restoring.is_some()
    }

    /// Checks that no restore is under way. Until it ends, the marks and the register may lack much.
    pub(crate) fn check_restored(&self) -> Result<()> {
        let message = "the source's restore is not finished: run mintid restore, which says what it lacks";
        if self.is_restoring() { Err(Error::new(Code::Conflict, message)) } else { Ok(()) }
    }

    /// Takes in that the rows of a backup have all come, and ends a restore that then lacks nothing.
    pub(crate) fn release(&mut self, checksum: Option<&str>) {
        let Some(restoring) = &mut self.restoring else { return };
        let was_owed = checksum.and_then(|checksum| restoring.owed_rows.remove(checksum)).is_some();
        let has_ended = self.restoring.take_if(|restoring| *restoring == Restoring::default()).is_some();
        self.revision += u32::from(was_owed || has_ended);
    }

    /// Of two copies, the one with the greater age is the later.
    pub(crate) fn age(&self) -> (u32, u32, bool) {
        (self.generation, self.revision, !self.unconfirmed)
    }

    pub(crate) fn switch(&mut self, switch: Switch) -> Result<()> {
        let switched = match switch {
            Switch::Retire => (self.paused, true),
            _ if self.retired => return Err(unknown_source()),
            Switch::Pause => (true, false),
            Switch::Resume => self.check_restored().map(|()| (false, false))?,
        };
        self.revision += u32::from(switched != (self.paused, self.retired));
        (self.paused, self.retired) = switched;
        Ok(())
    }
}
