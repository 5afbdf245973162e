use serde::{Deserialize, Serialize};

use crate::protocol::lease::LEAD_MS;

/// A holder's idea of the time. It decides how accurate timestamps are, and has no part in uniqueness.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Clock {
    /// The local clock's last reading.
    local_ms: u64,
    /// The best estimate of the true time at that reading.
    now_ms: u64,
    /// What the lead is measured from. It is `now_ms`, unless a wrong clock has left the cursor far ahead: then it
    /// goes on from there at the speed of time, until the time catches up.
    pace_ms: u64,
    /// The local and the coordinator's time at one moment. Without a coordinator, the local clock is the truth.
    anchor: Option<(u64, u64)>,
}

impl Clock {
    /// Takes in a reading of the local clock and returns the estimate.
    pub fn observe(&mut self, local_ms: u64, cursor_ms: u64) -> u64 {
        if local_ms == self.local_ms {
            return self.now_ms;
        }
        let elapsed_ms = local_ms.saturating_sub(self.local_ms);
        self.local_ms = local_ms;
        self.now_ms = self.anchor.map_or(local_ms, |(local_then_ms, remote_then_ms)| {
            let anchored_ms = (remote_then_ms + local_ms).saturating_sub(local_then_ms);
            let known_past_ms = remote_then_ms.max(cursor_ms.saturating_sub(LEAD_MS)).min(self.now_ms);
            // A local clock that was set back to before what has happened still measures how time passes.
            if anchored_ms >= known_past_ms { anchored_ms } else { self.now_ms + elapsed_ms }
        });
        self.set_pace((self.pace_ms + elapsed_ms).min(cursor_ms));
        self.now_ms
    }

    /// Takes in the coordinator's clock, which was read at some moment of a round trip that has just ended.
    pub fn anchor(&mut self, remote_ms: u64, round_trip_ms: u64, cursor_ms: u64) {
        // If the estimate is refuted, assume the worst: that this process slept with the reply in hand.
        if !(remote_ms..=remote_ms + round_trip_ms).contains(&self.now_ms) {
            self.now_ms = remote_ms + round_trip_ms;
        }
        self.anchor = Some((self.local_ms, self.now_ms));
        self.set_pace(self.pace_ms.min(cursor_ms));
    }

    fn set_pace(&mut self, pace_ms: u64) {
        // A short lead is waited out, so that small corrections never add up.
        self.pace_ms = if pace_ms > self.now_ms + LEAD_MS { pace_ms } else { self.now_ms };
    }

    /// Counts a timer's wait as time, if the local clock stood still through it.
    pub fn waited(&mut self, local_ms: u64, wait_ms: u64) {
        if local_ms == self.local_ms {
            self.pace_ms += wait_ms;
        }
    }

    /// Lets a cursor that starts far ahead go on from there.
    pub fn resume_at(&mut self, cursor_ms: u64) {
        self.pace_ms = self.pace_ms.max(cursor_ms.saturating_sub(LEAD_MS));
    }

    pub fn now_ms(&self) -> u64 {
        self.now_ms
    }

    pub fn pace_ms(&self) -> u64 {
        self.pace_ms
    }
}
