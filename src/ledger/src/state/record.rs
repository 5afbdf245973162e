use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::counter::Counter;
use crate::definition::Definition;
use crate::definition::Kind;
use crate::errors::unknown_source;
use crate::recovery::{LastRestore, Restoring};
use crate::series::register::Skip;
use crate::stored::RecordV3;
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
    /// Rises with each restriping.
    pub generation: u32,
    /// The subjects that get nothing.
    pub blocked: BTreeSet<String>,
    /// Where its stripes are placed.
    pub location: Option<String>,
    /// Whether the operator has paused it.
    pub paused: bool,
    /// Whether it is unknown to callers. Its marks stay.
    pub retired: bool,
    /// How every stripe of this generation starts.
    pub(crate) opening: Counter,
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
            unconfirmed: kind.stripes() > 1,
            kind,
            blocked: blocked.unwrap_or_default(),
            location,
            revision: 0,
            generation: 0,
            paused: false,
            retired: false,
            opening: Counter::default(),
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
            self.location.clone(),
        )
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

    /// How a stripe of this generation starts.
    pub(crate) fn opening_of(&self, stripe: u32) -> Counter {
        Counter { mark: self.opening.mark.max(self.starts.get(stripe as usize).copied().unwrap_or(0)), ..self.opening }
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
