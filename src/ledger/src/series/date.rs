//! Calendar dates and periods. Time zones are the host's business: it passes in today's date.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use time::{Duration, Month};

use super::text::quote;
use mintid::{Error, Result};

/// A day of the calendar, written `YYYY-MM-DD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Date(time::Date);

impl Date {
    /// The date in UTC at a Unix time.
    pub fn in_utc(unix_ms: u64) -> Self {
        Self(time::UtcDateTime::UNIX_EPOCH.date()).plus_days(unix_ms / 86_400_000)
    }

    pub(crate) fn plus_days(self, days: u64) -> Self {
        Self(self.0.saturating_add(Duration::days(days.min(u32::MAX.into()) as i64)))
    }

    /// Refuses a date that is surely a slip, since its number would stand in the register for ever.
    pub(crate) fn check_plausible(self, what: &str, now_ms: u64) -> Result<()> {
        let (first, last) = (Self::in_utc(0), Self::in_utc(now_ms).plus_days(366));
        if (first..=last).contains(&self) {
            return Ok(());
        }
        Err(Error::invalid(format!("{what} \"{self}\"; it must be from {first} to a year from now, {last}")))
    }

    pub(crate) fn parts(self) -> (i32, u8, u8) {
        (self.0.year(), self.0.month().into(), self.0.day())
    }
}

impl FromStr for Date {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |rule: &str| Error::invalid(format!("date is {}; {rule}", quote(text)));
        let digits = |part: &str, width: usize| {
            part.parse::<u16>().ok().filter(|_| part.len() == width && part.bytes().all(|byte| byte.is_ascii_digit()))
        };
        let mut parts = text.trim().splitn(3, '-');
        let [Some(year), Some(month), Some(day)] = [4, 2, 2].map(|width| digits(parts.next()?, width)) else {
            return Err(refuse("write it as YYYY-MM-DD, with no time"));
        };
        let month = Month::try_from(month as u8).map_err(|_| refuse("its month must be from 01 to 12"))?;
        let date = time::Date::from_calendar_date(year.into(), month, day as u8);
        date.map(Self).map_err(|_| refuse(&format!("that month has days 01 to {}", month.length(year.into()))))
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month, day) = self.parts();
        write!(f, "{year:04}-{month:02}-{day:02}")
    }
}

impl TryFrom<String> for Date {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<Date> for String {
    fn from(date: Date) -> Self {
        date.to_string()
    }
}

/// When a key's counter starts again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reset {
    /// It goes on for ever.
    #[default]
    Never,
    /// On 1 January.
    Year,
    /// On the first of each month.
    Month,
    /// At midnight.
    Day,
}

/// The day on which a period begins. The one that never ends has a day too, of no meaning.
pub(crate) fn first_day(period: &str) -> Result<Date> {
    format!("{period}{}", "2000-01-01".get(period.len()..).unwrap_or_default()).parse()
}

impl Reset {
    /// How a period is written. Each is the start of a date, so periods sort as text.
    fn pattern(self) -> &'static str {
        ["", "YYYY", "YYYY-MM", "YYYY-MM-DD"][self as usize]
    }

    /// The period that holds `date`.
    pub fn period_of(self, date: Date) -> String {
        let mut period = date.to_string();
        period.truncate(self.pattern().len());
        period
    }

    /// Reads a period of this length.
    pub fn parse_period(self, text: &str) -> Result<String> {
        let (period, pattern) = (text.trim(), self.pattern());
        if period.len() == pattern.len() && first_day(period).is_ok() {
            return Ok(period.to_owned());
        }
        Err(Error::invalid(match self {
            Self::Never => format!("period is {}; this series never resets, so leave it out", quote(text)),
            _ => format!("period is {}; this series' periods are written {pattern}", quote(text)),
        }))
    }
}
