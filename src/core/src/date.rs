use time::UtcDateTime;

/// A Unix time as ISO 8601 in UTC. Times past the year 9999 read as its last moment.
///
/// ```
/// assert_eq!(mintid::iso_date(1_588_421_624_602), "2020-05-02T12:13:44.602Z");
/// ```
pub fn iso_date(unix_ms: u64) -> String {
    let time = UtcDateTime::from_unix_timestamp((unix_ms / 1000) as i64).unwrap_or(UtcDateTime::MAX);
    let (year, month, day) = time.to_calendar_date();
    let (hour, minute, second) = time.as_hms();
    format!("{year:04}-{:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{:03}Z", month as u8, unix_ms % 1000)
}
