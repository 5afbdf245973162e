//! A series numbers documents. Each key counts by itself, and starts again each period.

use serde::{Deserialize, Deserializer, Serialize};

/// What a caller asks of a series.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NumberRequest {
    /// Whose counter: a tenant, a branch or a till. By default the empty key.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub key: Option<String>,
    /// What is being numbered, such as an order's ID. Within a key, one ref has one number for ever.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub reference: Option<String>,
    /// The document's date, as `YYYY-MM-DD`. By default today, in the series' time zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
}

/// A null is a variable that was never set, and must be refused as an empty text is.
fn present<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Option::deserialize(deserializer).map(|text| Some(text.unwrap_or_default()))
}

impl NumberRequest {
    /// Makes the request safe to send twice, by giving it a ref if it has none. Returns whether it had one.
    pub fn ensure_reference(&mut self, unique: impl FnOnce() -> crate::Result<String>) -> crate::Result<bool> {
        let had_one = self.reference.is_some();
        if !had_one {
            self.reference = Some(unique()?);
        }
        Ok(had_one)
    }
}
