use super::holder::repeated_reply;
use super::runs::Latest;
use crate::{Lease, Result, Run, Segment};

/// What a minter knows of a strict sequence. It holds no numbers, and only watches that the coordinator's keep rising.
#[derive(Clone, Debug)]
pub(super) struct Tickets {
    latest: Latest,
    /// The last reply that named no stripe.
    unnamed: Latest,
    /// The most calls in one request. It halves when a shared request is too large.
    pub most_sharers: usize,
    /// The size of the last request that failed.
    pub refused: u64,
}

impl Default for Tickets {
    fn default() -> Self {
        Self { latest: Latest::default(), unnamed: Latest::default(), most_sharers: usize::MAX, refused: 0 }
    }
}

impl Tickets {
    /// Judges the reply to a request for `count` tickets. If a proxy has dropped the stripe's name, numbers that fall
    /// may be another stripe's, so only a reply that repeats the last one is refused.
    pub fn accept(&mut self, count: u32, run: Run, stripe: Option<u32>) -> Result<()> {
        let segment = Segment { run, stripe: stripe.unwrap_or(0), generation: 0 };
        Lease::Sequence(segment).check()?;
        let is_new = match stripe {
            Some(_) => self.latest.judge(&segment)?,
            None => !self.unnamed.overlaps(&run) && !self.latest.overlaps(&run),
        };
        if !is_new || run.count != u64::from(count) {
            return Err(repeated_reply());
        }
        if stripe.is_some() {
            self.latest.raise(segment);
        } else {
            self.unnamed = Latest::default();
            self.unnamed.raise(segment);
        }
        self.most_sharers = self.most_sharers.saturating_mul(2);
        Ok(())
    }
}
