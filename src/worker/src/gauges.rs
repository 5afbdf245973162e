//! One source's figures for the metrics, in a form that the catalog can keep.

use mintid_ledger::{DayUse, Progress, Record, Region, Status};
use serde::{Deserialize, Serialize};

/// A metric's name, its labels apart from the source's, and its value.
pub type Sample = (String, String, f64);

#[derive(Serialize, Deserialize)]
pub struct Gauges {
    samples: Vec<Sample>,
    /// Of a Snowflake source: when its layout starts and ends. That is spent by the time alone.
    lifetime_ms: Option<(u64, u64)>,
    /// When the day ends whose use they show.
    day_until_ms: Option<u64>,
}

impl Gauges {
    pub fn of(record: &Record, status: &Status) -> Self {
        let (mut samples, mut lifetime_ms, mut day_until_ms) = (Vec::new(), None, None);
        let mut add =
            |metric: &str, labels: &str, value: f64| samples.push((metric.to_owned(), labels.to_owned(), value));
        add("source_paused", "", f64::from(record.admit(None).is_err()));
        add("source_spent_ratio", "", status.spent);
        if let Some(journal) = status.journal {
            add("journal_behind", "", journal.behind.into());
            add("journal_bytes", "", journal.bytes as f64);
            journal.room.into_iter().for_each(|room| add("journal_room_numbers", "", room as f64));
            journal
                .room_until
                .into_iter()
                .for_each(|until_ms| add("journal_room_until_timestamp_seconds", "", (until_ms / 1000) as f64));
        }
        for stripe in &status.regions {
            let labels = format!(",region=\"{}\"", stripe.region.map_or("", Region::name));
            add("region_up", &labels, stripe.up.into());
            if stripe.up {
                add("region_leases_total", &labels, stripe.leases as f64);
            }
        }
        match &status.progress {
            Progress::Snowflake { layout, workers, .. } => {
                lifetime_ms = Some((layout.epoch_ms(), layout.end_ms()));
                add("layout_end_timestamp_seconds", "", (layout.end_ms() / 1000) as f64);
                for (pool, used) in [("online", workers.online), ("offline", workers.offline)] {
                    let labels = format!(",pool=\"{pool}\"");
                    add("workers", &labels, used.total as f64);
                    add("workers_in_use", &labels, used.in_use as f64);
                    add("workers_wait_until_timestamp_seconds", &labels, (used.fenced_until / 1000) as f64);
                }
            }
            Progress::Sequence { stripes, today, .. } => {
                if let Some(DayUse { granted, cap, until }) = *today {
                    add("day_used_ratio", "", (granted.0 as f64 / cap.0 as f64).min(1.0));
                    day_until_ms = Some(until);
                }
                for (index, stripe) in stripes.iter().enumerate() {
                    add("stripe_serving", &format!(",stripe=\"{index}\""), f64::from(stripe.serving));
                }
            }
            Progress::Series { register_bytes } => {
                for (index, bytes) in register_bytes.iter().enumerate() {
                    let labels = format!(",stripe=\"{index}\"");
                    add("stripe_serving", &labels, f64::from(bytes.is_some()));
                    bytes.iter().for_each(|bytes| add("register_bytes", &labels, *bytes as f64));
                }
            }
        }
        Self { samples, lifetime_ms, day_until_ms }
    }

    /// Whether the source must be read again, granting or not. Online windows end without a word, and so does a region.
    pub fn may_change_unseen(&self) -> bool {
        let has_windows =
            |(metric, labels, value): &Sample| metric == "workers_in_use" && labels.contains("online") && *value > 0.0;
        self.count("region_up") > 0 || self.samples.iter().any(has_windows)
    }

    pub fn samples_at(mut self, now_ms: u64) -> Vec<Sample> {
        for (metric, _, value) in &mut self.samples {
            match (metric.as_str(), self.lifetime_ms) {
                ("source_spent_ratio", Some((epoch_ms, end_ms))) => {
                    *value = (now_ms.saturating_sub(epoch_ms) as f64 / (end_ms - epoch_ms) as f64).min(1.0);
                }
                ("day_used_ratio", _) if self.day_until_ms <= Some(now_ms) => *value = 0.0,
                _ => {}
            }
        }
        self.samples
    }

    /// How many calls it takes to read them again.
    pub fn calls(&self) -> usize {
        1 + self.count("stripe_serving").max(self.count("region_up")).max(1)
    }

    fn count(&self, wanted: &str) -> usize {
        self.samples.iter().filter(|(metric, ..)| metric == wanted).count()
    }
}
