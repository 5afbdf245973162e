use serde::{Deserialize, Serialize};

use crate::definition::{Kind, Sequence};

/// The `maxPerDay` that stands says nothing of what was granted under the ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PastCaps {
    highest: u64,
    /// When a stripe was last without one.
    none_until_ms: u64,
}

/// In `none_until_ms`: a stripe may still be without a cap. It is later than any time, so no fence is allowed.
const UNTIL_CONFIRMED: u64 = (1 << 53) - 1;

impl PastCaps {
    /// Notes a definition that is being replaced.
    pub fn with(self, old: &Kind, now_ms: u64) -> Self {
        match old {
            Kind::Sequence(Sequence { max_per_day: Some(cap), .. }) => {
                Self { highest: self.highest.max(cap.0), ..self }
            }
            Kind::Sequence(Sequence { stripes: 2.., .. }) => Self { none_until_ms: UNTIL_CONFIRMED, ..self },
            _ => Self { none_until_ms: self.none_until_ms.max(now_ms), ..self },
        }
    }

    pub fn awaits_confirmation(self) -> bool {
        self.none_until_ms == UNTIL_CONFIRMED
    }

    /// Notes that every stripe has the definition that stands.
    pub fn confirmed(self, now_ms: u64) -> Self {
        if self.awaits_confirmation() { Self { none_until_ms: now_ms, ..self } } else { self }
    }

    /// Notes what a backup knows: a cap that there has been, and that there may have been none before a time.
    pub fn with_history(self, cap: u64, capped_from_ms: u64) -> Self {
        Self { highest: self.highest.max(cap), none_until_ms: self.none_until_ms.max(capped_from_ms) }
    }

    /// The highest cap that there has been, if every stripe has one now.
    pub fn highest_now(self, source: &Sequence) -> Option<u64> {
        self.highest_since(source, UNTIL_CONFIRMED - 1)
    }

    /// The highest cap that can have been in force since `since_ms`, if every stripe had one all the while.
    pub fn highest_since(self, source: &Sequence, since_ms: u64) -> Option<u64> {
        source.max_per_day.filter(|_| since_ms >= self.none_until_ms).map(|cap| cap.0.max(self.highest))
    }
}
