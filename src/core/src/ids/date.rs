use std::ops::Range;

use time::UtcDateTime;

use crate::{Error, Result};

/// As seconds, these are the years 1973 to 2286. As milliseconds, they are early 1970, which nobody means.
const SECONDS: Range<u64> = 100_000_000..10_000_000_000;
/// The calendar repeats itself every 400 years.
const CYCLE_MS: i64 = 146_097 * 86_400_000;

/// A Unix time as ISO 8601 in UTC, as JavaScript's `toISOString` writes it.
///
/// ```
/// assert_eq!(mintid::internal::iso_date(1_588_421_624_602), "2020-05-02T12:13:44.602Z");
/// assert_eq!(mintid::internal::iso_date((1 << 48) - 1), "+010889-08-02T05:31:50.655Z");
/// ```
pub fn iso_date(unix_ms: u64) -> String {
    signed_iso_date(unix_ms.try_into().unwrap_or(i64::MAX))
}

/// Like [`iso_date`], back to the year 0.
pub(crate) fn signed_iso_date(unix_ms: i64) -> String {
    let in_cycle_ms = unix_ms.rem_euclid(CYCLE_MS);
    let time = UtcDateTime::from_unix_timestamp(in_cycle_ms / 1000).unwrap_or(UtcDateTime::MAX);
    let (year, month, day) = time.to_calendar_date();
    let (hour, minute, second) = time.as_hms();
    let year = (i64::from(year) + 400 * unix_ms.div_euclid(CYCLE_MS)) as u64;
    let year = if year > 9999 { format!("+{year:06}") } else { format!("{year:04}") };
    let (month, ms) = (month as u8, in_cycle_ms % 1000);
    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{ms:03}Z")
}

pub(crate) fn check_not_seconds(name: &str, unix_ms: u64) -> Result<()> {
    if SECONDS.contains(&unix_ms) {
        return Err(Error::invalid(format!("{name} is {unix_ms}, which looks like seconds; multiply it by 1000")));
    }
    Ok(())
}
