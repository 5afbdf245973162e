//! A row of a series' register, in a backup file and in the journal.

use mintid::internal::Decimal;
use serde::{Deserialize, Serialize};

use crate::series::{Entry, Row};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RowV1 {
    text: Option<String>,
    n: Decimal,
    key: String,
    period: String,
    r#ref: Option<String>,
    at: u64,
    subject: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped_from: Option<Decimal>,
    #[serde(default)]
    skips: u32,
}

impl From<Row> for RowV1 {
    fn from(Row { entry, skips }: Row) -> Self {
        let Entry { text, n, key, period, reference, at_ms, subject, skipped_from } = entry;
        Self { text, n, key, period, r#ref: reference, at: at_ms, subject, skipped_from, skips }
    }
}

impl From<RowV1> for Row {
    fn from(RowV1 { text, n, key, period, r#ref, at, subject, skipped_from, skips }: RowV1) -> Self {
        Self { entry: Entry { text, n, key, period, reference: r#ref, at_ms: at, subject, skipped_from }, skips }
    }
}
