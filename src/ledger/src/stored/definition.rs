//! A definition on disk. A key that is null has its default, which formats 1 and 2 never left open.

use mintid::internal::Decimal;
use mintid::{Error, Layout, LayoutSpec, MAX_ID, Result};
use serde::{Deserialize, Serialize};

use crate::definition::{Kind, NumberQuota, Offline, Order, Region, Sequence, Series, Snowflake, WorkerQuota};
use crate::series::Reset;

/// The keys of all kinds in one record, since serde's tagged enums make several times the code.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct KindV3 {
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    layout: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    workers: Option<(u32, u32)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offline: Option<OfflineV1>,
    #[serde(skip_serializing_if = "Option::is_none")]
    order: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stripes: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    regions: Vec<Region>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_per_day: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reset: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_zone: Option<String>,
    public: bool,
    quota: QuotaV1,
    /// Only a backup has these two here. A stripe's record has them beside its definition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blocked: Option<std::collections::BTreeSet<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Region>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct OfflineV1 {
    workers: u32,
    max_ms: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct LayoutV1 {
    epoch_ms: u64,
    tick_ms: u64,
    fields: Vec<(String, u32)>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QuotaV1 {
    #[serde(skip_serializing_if = "Option::is_none")]
    workers: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offline_workers: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    numbers: Option<Decimal>,
    #[serde(skip_serializing_if = "Option::is_none")]
    period_ms: Option<u64>,
}

const ORDERS: [(&str, Order); 2] = [("cached", Order::Cached), ("strict", Order::Strict)];
const RESETS: [(&str, Reset); 4] =
    [("never", Reset::Never), ("year", Reset::Year), ("month", Reset::Month), ("day", Reset::Day)];

fn word<T: PartialEq>(words: &[(&str, T)], value: T) -> Option<String> {
    words.iter().find(|(_, known)| *known == value).map(|(word, _)| (*word).to_owned())
}

fn value<T: Copy>(words: &[(&str, T)], word: Option<String>) -> Option<T> {
    words.iter().find(|(known, _)| Some(*known) == word.as_deref()).map(|(_, value)| *value)
}

fn write_layout(layout: Layout) -> serde_json::Value {
    let (name, LayoutSpec { epoch_ms, tick_ms, fields }) = (layout.name(), layout.into());
    name.map_or_else(|| serde_json::json!(LayoutV1 { epoch_ms, tick_ms, fields }), Into::into)
}

fn read_layout(stored: serde_json::Value) -> Option<Layout> {
    if let Some(name) = stored.as_str() {
        return Layout::preset(name).ok();
    }
    let LayoutV1 { epoch_ms, tick_ms, fields } = serde_json::from_value(stored).ok()?;
    LayoutSpec { epoch_ms, tick_ms, fields }.try_into().ok()
}

impl From<NumberQuota> for QuotaV1 {
    fn from(quota: NumberQuota) -> Self {
        Self { numbers: quota.numbers, period_ms: Some(quota.period_ms), ..Self::default() }
    }
}

impl From<Kind> for KindV3 {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Snowflake(Snowflake { layout, workers, offline, regions, public, quota }) => Self {
                regions,
                kind: "snowflake".into(),
                layout: Some(write_layout(layout)),
                workers,
                offline: offline.map(|Offline { workers, max_ms }| OfflineV1 { workers, max_ms }),
                public,
                quota: QuotaV1 { workers: quota.workers, offline_workers: quota.offline_workers, ..QuotaV1::default() },
                ..Self::default()
            },
            Kind::Sequence(Sequence { order, start, step, max, stripes, regions, max_per_day, public, quota }) => {
                Self {
                    regions,
                    kind: "sequence".into(),
                    order: word(&ORDERS, order),
                    start: Some(start),
                    step: Some(step),
                    max: Some(max),
                    stripes: Some(stripes),
                    max_per_day,
                    public,
                    quota: quota.into(),
                    ..Self::default()
                }
            }
            Kind::Series(Series { format, reset, time_zone, start, stripes, quota }) => Self {
                kind: "series".into(),
                format: Some(format.to_string()),
                reset: word(&RESETS, reset),
                time_zone: Some(time_zone),
                start: Some(start),
                stripes: Some(stripes),
                quota: quota.into(),
                ..Self::default()
            },
        }
    }
}

impl KindV3 {
    /// `is_old` is for what was stored before a public sequence had a cap by default. Such a one goes on without.
    pub fn read(self, is_old: bool) -> Result<Kind> {
        let mut kind =
            self.into_kind().ok_or_else(|| Error::invalid("the definition is not one that mintid stored"))?;
        if let Kind::Sequence(source @ Sequence { public: true, max_per_day: None, step: 1.., .. }) = &mut kind
            && is_old
            && source.max.0 < MAX_ID
        {
            source.max_per_day = Some(Decimal(source.length()));
        }
        Ok(kind)
    }

    fn into_kind(self) -> Option<Kind> {
        let QuotaV1 { workers, offline_workers, numbers, period_ms } = self.quota;
        let number_quota = period_ms.map(|period_ms| NumberQuota { numbers, period_ms });
        Some(match self.kind.as_str() {
            "snowflake" => Kind::Snowflake(Snowflake {
                layout: read_layout(self.layout?)?,
                workers: self.workers,
                regions: self.regions,
                offline: self.offline.map(|OfflineV1 { workers, max_ms }| Offline { workers, max_ms }),
                public: self.public,
                quota: WorkerQuota { workers, offline_workers },
            }),
            "sequence" => Kind::Sequence(Sequence {
                order: value(&ORDERS, self.order)?,
                start: self.start?,
                step: self.step?,
                max: self.max?,
                stripes: self.stripes?,
                regions: self.regions,
                max_per_day: self.max_per_day,
                public: self.public,
                quota: number_quota?,
            }),
            "series" => Kind::Series(Series {
                format: self.format?.parse().ok()?,
                reset: value(&RESETS, self.reset)?,
                time_zone: self.time_zone?,
                start: self.start?,
                stripes: self.stripes?,
                quota: number_quota?,
            }),
            _ => return None,
        })
    }
}
