use fastrand::Rng;

use crate::Event;
use crate::scenario::any_span_ms;

const TRUE_RATE: u64 = 100;

/// One machine's clock, as a function of the true time.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    set_at_ms: u64,
    set_to_ms: u64,
    /// Its speed, in percent.
    rate: u64,
}

impl Clock {
    pub const TRUE: Self = Self { set_at_ms: 0, set_to_ms: 0, rate: TRUE_RATE };

    pub fn read(self, now_ms: u64) -> u64 {
        self.set_to_ms + (now_ms - self.set_at_ms) * self.rate / TRUE_RATE
    }

    /// Goes on at the true speed from whatever it reads.
    pub fn steady(&mut self, now_ms: u64) {
        *self = Self { set_at_ms: now_ms, set_to_ms: self.read(now_ms), rate: TRUE_RATE };
    }

    pub fn disturb(&mut self, now_ms: u64, rng: &mut Rng) -> Event {
        self.steady(now_ms);
        match rng.u8(..10) {
            0..2 => self.set_to_ms += any_span_ms(rng),
            2..4 => self.set_to_ms = self.set_to_ms.saturating_sub(any_span_ms(rng)),
            4 => self.set_to_ms = rng.u64(..2 * now_ms),
            5..7 => self.set_to_ms = now_ms,
            7 => self.rate = 0,
            _ => self.rate = rng.u64(50..200),
        }
        match self.rate {
            0 => Event::ClockFreeze,
            TRUE_RATE => Event::ClockJump,
            _ => Event::ClockDrift,
        }
    }
}
