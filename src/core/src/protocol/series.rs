//! A series numbers documents. Each key counts by itself, and starts again each period.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::decimal::Decimal;
use crate::{Code, Error};

/// The most numbers in one request.
pub const MAX_NUMBERS: usize = 500;

/// What a caller asks of a series.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

/// A number of a series.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IssuedNumber {
    /// The number as the series' format writes it.
    pub text: String,
    /// The number itself.
    #[serde(serialize_with = "write_decimal", deserialize_with = "read_decimal")]
    pub n: u64,
    /// Whose counter it came from.
    pub key: String,
    /// Empty, or a year, a month or a day.
    pub period: String,
    /// What was numbered.
    #[serde(rename = "ref")]
    pub reference: String,
    /// When it was first issued, in Unix milliseconds.
    #[serde(rename = "at")]
    pub at_ms: u64,
    /// The subject of the token that it was first issued to, or `admin`.
    #[serde(default)]
    pub subject: String,
    /// Whether the caller's ref had it already. That can be from the call's own retry, after a lost reply.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub repeated: bool,
}

fn write_decimal<S: Serializer>(n: &u64, serializer: S) -> Result<S::Ok, S::Error> {
    Decimal(*n).serialize(serializer)
}

fn read_decimal<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    Decimal::deserialize(deserializer).map(|number| number.0)
}

/// Several requests for numbers, sent as one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NumberBatch {
    /// The answer repeats it, which shows that it is not the answer to another batch.
    pub id: Option<String>,
    /// Each succeeds or fails by itself.
    pub requests: Vec<NumberRequest>,
}

/// The answer to a [`NumberBatch`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberResults {
    /// The batch's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// One for each request, in order.
    #[serde(serialize_with = "write_results", deserialize_with = "read_results")]
    pub results: Vec<crate::Result<IssuedNumber>>,
}

fn write_results<S: Serializer>(results: &[crate::Result<IssuedNumber>], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged, rename_all_fields = "camelCase")]
    enum Written<'a> {
        Number(&'a IssuedNumber),
        Problem {
            code: Code,
            detail: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            retry_after_ms: Option<u64>,
        },
    }
    serializer.collect_seq(results.iter().map(|result| match result {
        Ok(number) => Written::Number(number),
        Err(error) => {
            Written::Problem { code: error.code, detail: &error.message, retry_after_ms: error.retry_after_ms }
        }
    }))
}

/// A number or a problem as one flat record, since serde reads an untagged enum twice.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wire {
    text: String,
    n: Option<Decimal>,
    key: String,
    period: String,
    r#ref: String,
    at: u64,
    subject: String,
    repeated: bool,
    code: Option<String>,
    detail: String,
    retry_after_ms: Option<u64>,
}

fn read_results<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<crate::Result<IssuedNumber>>, D::Error> {
    let read =
        |Wire { text, n, key, period, r#ref, at, subject, repeated, code, detail, retry_after_ms }| match (n, code) {
            (Some(n), None) => {
                Ok(IssuedNumber { text, n: n.0, key, period, reference: r#ref, at_ms: at, subject, repeated })
            }
            (_, Some(code)) => Err(Error::answered(&code, detail, retry_after_ms)),
            (None, None) => Err(Error::not_ours()),
        };
    Ok(Vec::<Wire>::deserialize(deserializer)?.into_iter().map(read).collect())
}
