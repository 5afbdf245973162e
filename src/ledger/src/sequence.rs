//! Granting runs of a sequence.
//!
//! The ledger counts positions: the number at position `p` is `start + p × step`. Of `n` parts, part `i` has the
//! positions that leave `i` when divided by `n`.

use super::errors::strict_source;
use super::journal::ceiling::Limit;
use super::request::{Caller, GrantRequest};
use super::state::State;
use super::store::{Store, replace_state};
use crate::definition::{Kind, Order, Part, Sequence, day, end_of_day};
use mintid::internal::MAX_RUN;
use mintid::{Code, Error, Result, Run, Segment};

const DEFAULT_COUNT: u32 = 1_000;
/// What is fetched ahead of need is at most one part in this many of what is left: of the range, the day and the quota.
const AHEAD_PARTS: u64 = 16;

/// Tickets come all from one stripe or not at all, so a request can be refused while some are left.
fn too_few(part: Part, count: u64, left: u64) -> String {
    let owner = if part.count == 1 { "the source" } else { "a request is served by one stripe, and that" };
    format!("count is {count}, but {owner} has only {left} left")
}

fn exhausted(source: &Sequence, part: Part, count: u64, left: u64) -> Error {
    let message = match left {
        0 => format!("the sequence has reached its max, {}", source.max.0),
        _ => format!("{} up to its max, {}; ask for fewer", too_few(part, count, left), source.max.0),
    };
    Error::new(Code::Exhausted, message)
}

fn over_daily_cap(part: Part, cap: u64, count: u64, left: u64, rest_of_day_ms: u64) -> Error {
    let refusal = |message: String| Error::new(Code::QuotaExceeded, message);
    let (stripes, most) = (part.count, Part { index: 0, ..part }.share(cap));
    if count > most {
        let spread = if stripes == 1 { String::new() } else { format!(", shared among {stripes} stripes,") };
        return refusal(format!("count is {count}, but maxPerDay of {cap}{spread} allows at most {most} in a request"));
    }
    let message = match left {
        0 => "the source has granted its maxPerDay".to_owned(),
        _ => format!("{} of today's maxPerDay; ask for fewer", too_few(part, count, left)),
    };
    refusal(message).retry_after(rest_of_day_ms)
}

pub(super) fn grant(
    store: &mut impl Store,
    state: &State,
    source: &Sequence,
    stripe: u32,
    asked: &GrantRequest,
    ceiling: &mut Limit,
    now_ms: u64,
) -> Result<Segment> {
    let is_tickets = asked.caller == Caller::Tickets;
    if source.order == Order::Strict && !is_tickets {
        return Err(strict_source());
    }
    let mut count = u64::from(asked.request.count.unwrap_or(DEFAULT_COUNT).min(MAX_RUN));
    Error::require(count > 0, "count must be at least 1")?;
    let least = if is_tickets { count } else { 1 };
    let need = asked.need.map_or(count, u64::from).max(least);
    // A call for more tickets than a request can have spends none, if the one stripe is sure to run out.
    let whole = if is_tickets && source.stripes == 1 { need } else { least };
    let mut limit = |room: u64, refusal: &dyn Fn(u64) -> Error| {
        count = count.min(room).min(need.max(room / AHEAD_PARTS));
        if room < whole { Err(refusal(room)) } else { Ok(()) }
    };

    let mut counter = state.counter;
    let part = state.record.part(stripe);
    let stripes = u64::from(part.count);
    let position = counter.mark + (u64::from(part.index) + stripes - counter.mark % stripes) % stripes;
    limit(source.length().saturating_sub(position).div_ceil(stripes), &|left| exhausted(source, part, whole, left))?;

    let today = counter.today(day(now_ms));
    if let Some(cap) = source.daily_cap() {
        let room = part.share(cap).saturating_sub(counter.granted_on(today));
        limit(room, &|left| over_daily_cap(part, cap, whole, left, end_of_day(today).saturating_sub(now_ms)))?;
    }

    let period_ms = now_ms - now_ms % source.quota.period_ms;
    let mut usage = None;
    if let Some(subject) = asked.caller.subject() {
        let used = store.usage(period_ms, subject)?;
        let room = part.share(source.number_quota()).saturating_sub(used);
        let message = "this subject has leased its quota.numbers for the period";
        limit(room, &|_| {
            Error::new(Code::QuotaExceeded, message).retry_after(period_ms + source.quota.period_ms - now_ms)
        })?;
        usage = Some((subject, used));
    }

    let count = ceiling.fit_run(position, stripes, count, least)?;
    let first = source.number_at(position).ok_or_else(|| exhausted(source, part, least, 0))?;
    counter.raise(position + (count - 1) * stripes + 1);
    (counter.granted_that_day, counter.day) = (counter.granted_on(today) + count, today);
    replace_state(store, Some(state), &State { counter, ..state.clone() })?;
    if let Some((subject, used)) = usage {
        store.set_usage(period_ms, subject, used + count)?;
    }
    let run = Run { first, count, step: u64::from(source.step) * stripes };
    Ok(Segment { run, stripe: part.index, generation: state.record.generation })
}

/// Checks that a source which exists will grant nothing below a `start` that is asked of it.
pub(super) fn check_start(old: &Kind, start: Option<u64>, mark: u64) -> Result<()> {
    let (Kind::Sequence(old), Some(start)) = (old, start) else { return Ok(()) };
    let Some(next) = old.number_at(mark).filter(|next| *next < start) else { return Ok(()) };
    let remedy = format!("to go on from there, first run mintid source advance with {}", start - 1);
    Err(Error::new(
        Code::Conflict,
        format!("start is {start}, but the source exists and its next number is {next}; {remedy}"),
    ))
}

/// Checks that a `max` which comes down leaves no spent number above it.
pub(super) fn check_max(old: &Kind, new: &Kind, mark: u64) -> Result<()> {
    let (Kind::Sequence(old), Kind::Sequence(new)) = (old, new) else { return Ok(()) };
    match mark.min(old.length()).checked_sub(1).and_then(|position| old.number_at(position)) {
        Some(spent) if new.max.0 < spent => {
            let message = format!("max is {}, but it can come down only to {spent}, which is spent", new.max.0);
            Err(Error::new(Code::Conflict, message))
        }
        _ => Ok(()),
    }
}
