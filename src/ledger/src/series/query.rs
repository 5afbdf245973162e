//! What an operator asks of a series, and the answers.

use serde::{Deserialize, Serialize};

use super::date::Reset;
use super::message::KeySummary;
use super::register::{Entry, Place};
use super::text::quote;
use mintid::internal::Decimal;
use mintid::{Error, MAX_ID, Result};

/// The most entries or keys in a page.
pub const MAX_PAGE: u32 = 1_000;

/// Which part of one key's register is wanted. Each field is text, as in a URL.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Query {
    /// The key. By default the empty one.
    pub key: Option<String>,
    /// Only this period. By default all of them.
    pub period: Option<String>,
    /// Only the entry that has this ref.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// The `next` of the page before: a number, or `PERIOD:NUMBER`.
    pub after: Option<String>,
    /// The most entries.
    pub limit: Option<String>,
}

/// Which of a series' keys are wanted.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct KeyQuery {
    /// The keys from this one on.
    pub from: Option<String>,
    /// The most keys.
    pub limit: Option<String>,
}

/// A part of one key's register, in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Page {
    /// The entries.
    pub numbers: Vec<Entry>,
    /// What to pass as `after` for the next page, if there is one.
    pub next: Option<String>,
}

/// Some of a series' counters, by key and period.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct KeyPage {
    /// The keys.
    pub keys: Vec<KeySummary>,
    /// What to pass as `from` for the next page, if there is one.
    pub next: Option<String>,
}

/// A request to go on from where an older system stopped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Advance {
    /// The last number that must not be issued.
    pub past: Decimal,
    /// Whose counter. By default the empty key.
    pub key: Option<String>,
    /// Which period's. By default the present one.
    pub period: Option<String>,
}

/// What an [`Advance`] does to a counter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Jump {
    /// The key.
    pub key: String,
    /// The period.
    pub period: String,
    /// The next number without it. `None` at the end of the counter.
    pub before: Option<Decimal>,
    /// The next number with it.
    pub after: Option<Decimal>,
}

pub(crate) fn parse_limit(limit: Option<&str>, default: u32) -> Result<u32> {
    let Some(text) = limit else { return Ok(default) };
    let limit = text.trim().parse().ok().filter(|limit| (1..=MAX_PAGE).contains(limit));
    limit.ok_or_else(|| Error::invalid(format!("limit is {}; it must be from 1 to {MAX_PAGE}", quote(text))))
}

/// The places that a query covers, both included. `period` is the only one wanted, if there is one.
pub(crate) fn span(key: &str, period: Option<&str>, after: Option<&str>, reset: Reset) -> Result<(Place, Place)> {
    let first = Place::new(key, period.unwrap_or_default(), 0);
    let last = period.map_or_else(|| Place::end_of_key(key), |period| Place::new(key, period, MAX_ID));
    let Some(after) = after else { return Ok((first, last)) };

    let wrong = || {
        let forms = "pass the `next` of the page before, or a number together with `period`";
        Error::invalid(format!("after is {}; {forms}", quote(after)))
    };
    let (period, n) = match after.split_once(':') {
        Some((period, n)) => (reset.parse_period(period).map_err(|_| wrong())?, n),
        None => (period.ok_or_else(wrong)?.to_owned(), after),
    };
    let from = match n.parse().map_err(|_| wrong())? {
        Decimal(MAX_ID) => Place::end_of_period(key, &period),
        Decimal(n) => Place::new(key, &period, n + 1),
    };
    Ok((from.max(first), last))
}

/// The `after` that goes on from `entry`.
pub(crate) fn cursor(entry: &Entry, is_one_period: bool) -> String {
    if is_one_period { entry.n.0.to_string() } else { format!("{}:{}", entry.period, entry.n.0) }
}
