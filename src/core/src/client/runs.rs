use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result, Run, Segment};

/// The latest segment that a holder has had from each stripe.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Latest(Vec<Segment>);

impl Latest {
    fn of(&self, stripe: u32) -> Option<&Segment> {
        self.0.iter().find(|segment| segment.stripe == stripe)
    }

    /// Whether `segment` lies above all that came from its stripe.
    fn is_below(&self, segment: &Segment) -> bool {
        self.of(segment.stripe).is_none_or(|latest| latest.run.highest() < segment.run.first)
    }

    /// Notes `segment` if it is the highest of its stripe, and says whether it is.
    pub fn raise(&mut self, segment: Segment) -> bool {
        let rises = self.is_below(&segment);
        if rises {
            self.0.retain(|latest| latest.stripe != segment.stripe);
            self.0.push(segment);
        }
        rises
    }

    /// Judges a reply by what was known before its request was sent: `true` if it is new, `false` if it is the last
    /// reply again. No coordinator that has kept its mark can send anything else.
    pub fn judge(&self, segment: &Segment) -> Result<bool> {
        let is_new = self.is_below(segment);
        if is_new || self.of(segment.stripe) == Some(segment) {
            return Ok(is_new);
        }
        let message =
            "the coordinator granted numbers that it had granted before, so it was restored from an older copy";
        Err(Error::new(Code::Rewound, message))
    }

    /// Whether any of `run` was in the latest segment of some stripe.
    pub fn overlaps(&self, run: &Run) -> bool {
        self.0.iter().any(|segment| segment.run.holds(run.first) || run.holds(segment.run.first))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the latest segment of some stripe has this many numbers.
    pub fn has_count(&self, count: u64) -> bool {
        self.0.iter().any(|segment| segment.run.count == count)
    }
}

/// The runs of a sequence in hand.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Runs {
    /// In the order of use. None is empty.
    queue: Vec<Segment>,
    pub latest: Latest,
}

impl Runs {
    pub fn left(&self) -> u64 {
        self.queue.iter().map(|segment| segment.run.count).sum()
    }

    /// Gives up every run.
    pub fn clear(&mut self) {
        self.queue.clear();
    }

    /// Adds `segment` if it lies above all that came from its stripe, and says whether it does.
    pub fn install(&mut self, segment: Segment) -> bool {
        let rises = self.latest.raise(segment);
        if rises {
            self.queue.push(segment);
        }
        rises
    }

    /// The next number, unless it is the last of its run.
    #[inline(always)]
    pub fn mint_unchecked(&mut self) -> Option<u64> {
        match &mut self.queue[..] {
            [Segment { run, .. }, ..] if run.count > 1 => run.next(),
            _ => None,
        }
    }

    /// Spends up to `most` numbers of one run.
    pub fn slice(&mut self, most: u64) -> Option<Segment> {
        let front = self.queue.first_mut()?;
        debug_assert!(front.run.count > 0, "no run in hand is empty");
        let run = front.run.split_off_front(most);
        let slice = Segment { run, ..*front };
        if front.run.count == 0 {
            self.queue.remove(0);
        }
        Some(slice)
    }
}
