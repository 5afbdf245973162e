//! The range of IDs that a span of time holds, so that a primary key serves as a time index.
//!
//! Spans are Unix milliseconds. Where a format's tick is longer than that, the range is widened to whole ticks.
//!
//! ```
//! let day = 1_718_150_400_000..1_718_236_800_000;
//! assert_eq!(mintid::bounds::uuidv7(day)?.start.to_string(), "019009be-8800-7000-8000-000000000000");
//! # Ok::<(), mintid::Error>(())
//! ```

use std::ops::Range;

use uuid::Uuid;

use crate::ids::date::check_not_seconds;
use crate::ids::formats::text::Quoted;
use crate::ids::formats::{Generator, Ksuid, KsuidGenerator, Ulid, UlidGenerator, UuidV7, hex};
use crate::ids::parse::keyword;
use crate::{Error, Layout, Result};

/// The UUIDs of version 7 that carry a time in `span`.
pub fn uuidv7(span: Range<u64>) -> Result<Range<Uuid>> {
    first_ids::<UuidV7>(checked(in_ms(span)?)?)
}

/// The ULIDs that carry a time in `span`.
pub fn ulid(span: Range<u64>) -> Result<Range<Ulid>> {
    first_ids::<UlidGenerator>(checked(in_ms(span)?)?)
}

/// The KSUIDs of the seconds that `span` touches. A time before their epoch counts as the epoch.
pub fn ksuid(span: Range<u64>) -> Result<Range<Ksuid>> {
    ksuids(checked(in_ms(span)?)?)
}

fn ksuids(Range { start, end }: Range<u64>) -> Result<Range<Ksuid>> {
    first_ids::<KsuidGenerator>(start.max(Ksuid::EPOCH_MS)..end.saturating_add(999).max(Ksuid::EPOCH_MS))
}

/// The Snowflakes of the ticks that `span` touches. A time before the layout's epoch counts as the epoch.
pub fn snowflake(layout: &Layout, span: Range<u64>) -> Result<Range<u64>> {
    snowflakes(layout, checked(in_ms(span)?)?)
}

fn snowflakes(layout: &Layout, Range { start, end }: Range<u64>) -> Result<Range<u64>> {
    layout.check_epoch()?;
    let end = layout.tick_at_or_after(end);
    let last_ms = layout.time_ms(layout.last_id());
    if end > last_ms {
        return Err(Error::invalid(format!("the layout holds no time after {last_ms} ms, and to is {end}")));
    }
    Ok(layout.first_id(layout.tick_start(start), 0)..layout.first_id(end, 0))
}

/// The range as text, in the format that JavaScript knows by this name, or in Snowflakes if there is a `layout`.
///
/// A time in early 1970 is taken as it is, since it may come from a `Date`.
pub fn as_text(format: &str, layout: Option<&Layout>, span: Range<u64>) -> Result<Range<String>> {
    fn write<Id>(ids: Range<Id>, text: fn(Id) -> String) -> Range<String> {
        text(ids.start)..text(ids.end)
    }
    let span = checked(span)?;
    Ok(match (layout, keyword(format).as_str()) {
        (Some(layout), _) => write(snowflakes(layout, span)?, |id| id.to_string()),
        (_, "uuidv7") => write(first_ids::<UuidV7>(span)?, hex::uuid_text),
        (_, "ulid") => write(first_ids::<UlidGenerator>(span)?, Ulid::text),
        (_, "ksuid") => write(ksuids(span)?, Ksuid::text),
        _ => Err(Error::invalid(format!(
            "the format must be uuidv7, ulid, ksuid or {{ layout }}, not {}",
            Quoted(format)
        )))?,
    })
}

fn in_ms(span: Range<u64>) -> Result<Range<u64>> {
    check_not_seconds("from", span.start)?;
    check_not_seconds("to", span.end).map(|()| span)
}

fn checked(span: Range<u64>) -> Result<Range<u64>> {
    if span.start > span.end {
        return Err(Error::invalid(format!(
            "from must not be after to, but from is {} and to is {}",
            span.start, span.end
        )));
    }
    Ok(span)
}

/// The least ID of a time is the one that a new generator makes from random bytes that are all 0.
fn first_ids<G: Generator + Default>(span: Range<u64>) -> Result<Range<G::Id>> {
    let first_at = |unix_ms| G::default().mint(unix_ms, &[0; 16][..G::RANDOM_BYTES]);
    G::check_time(span.end).map_err(|rule| Error::invalid(format!("{}, not {}", rule.message, span.end)))?;
    Ok(first_at(span.start)..first_at(span.end))
}
