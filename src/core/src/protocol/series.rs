//! A series numbers documents. Each key counts by itself, and starts again each period.

use serde::{Deserialize, Serialize};

/// What a caller asks of a series.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NumberRequest {
    /// Whose counter: a tenant, a branch or a till. By default the empty key.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// What is being numbered, such as an order's ID. Within a key, one ref has one number for ever.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The document's date, as `YYYY-MM-DD`. By default today, in the series' time zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub date: Option<String>,
}

impl NumberRequest {
    /// Makes the request safe to send twice, by giving it a ref if it has none. Returns whether it had one.
    ///
    /// An empty ref counts as none, or every document whose ID was left blank would share one number.
    pub fn ensure_reference(&mut self, unique: impl FnOnce() -> crate::Result<String>) -> crate::Result<bool> {
        let had_one = self.reference.as_ref().is_some_and(|reference| !reference.is_empty());
        if !had_one {
            self.reference = Some(unique()?);
        }
        Ok(had_one)
    }
}
