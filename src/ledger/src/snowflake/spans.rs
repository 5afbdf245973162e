//! A time for each worker ID, as a few spans of them. Every operation may overstate a time, and none understates one.

use std::ops::RangeInclusive;

use mintid::Result;
use mintid::internal::HORIZON_MS;

use crate::store::Store;
use crate::stored::journal::Span;

/// Keeps a record small, however many worker IDs are in use.
const MAX_SPANS: usize = 128;
const MARKS_IN_A_PAGE: u32 = 10_000;

/// The time of `worker`, or 0. `spans` are in order and apart.
pub fn until_ms(spans: &[Span], worker: u32) -> u64 {
    let span = spans.get(spans.partition_point(|span| span.last < worker));
    span.filter(|span| span.first <= worker).map_or(0, |span| span.until_ms)
}

/// The marks that a store has for these worker IDs.
pub fn of_marks(store: &mut impl Store, workers: RangeInclusive<u64>, now_ms: u64) -> Result<Vec<Span>> {
    let (mut spans, (mut next, last)) = (Vec::new(), workers.into_inner());
    while next <= last {
        let marks = store.marks(next as u32, last as u32, MARKS_IN_A_PAGE)?;
        next = marks.last().map_or(last, |(worker, _)| (*worker).into()) + 1;
        spans = raise(&spans, marks.iter().map(|(worker, mark)| (*worker, mark.until_ms)).collect(), now_ms);
    }
    Ok(spans)
}

/// Raises each of these workers to its time.
pub fn raise(spans: &[Span], mut workers: Vec<(u32, u64)>, now_ms: u64) -> Vec<Span> {
    workers.sort_unstable();
    let highest = workers.chunk_by(|one, other| one.0 == other.0).map(|same| same[same.len() - 1]);
    let raised: Vec<_> = highest.map(|(worker, until_ms)| Span { first: worker, last: worker, until_ms }).collect();
    merge(spans, &raised, now_ms)
}

/// The later of the two times of each worker ID.
pub fn merge(one: &[Span], other: &[Span], now_ms: u64) -> Vec<Span> {
    let mut edges: Vec<_> =
        one.iter().chain(other).flat_map(|span| [u64::from(span.first), u64::from(span.last) + 1]).collect();
    edges.sort_unstable();
    edges.dedup();
    let mut merged = Vec::new();
    for pair in edges.windows(2) {
        let (first, last) = (pair[0] as u32, (pair[1] - 1) as u32);
        if let until_ms @ 1.. = until_ms(one, first).max(until_ms(other, first)) {
            push(&mut merged, Span { first, last, until_ms });
        }
    }
    compact(merged, now_ms)
}

fn push(spans: &mut Vec<Span>, span: Span) {
    match spans.last_mut() {
        Some(last) if last.last + 1 == span.first && last.until_ms == span.until_ms => last.last = span.last,
        _ => spans.push(span),
    }
}

fn join(low: Span, high: Span) -> Span {
    Span { first: low.first, last: high.last, until_ms: low.until_ms.max(high.until_ms) }
}

/// Joins the neighbours that lose the least time by it, until few enough are left.
fn compact(mut spans: Vec<Span>, now_ms: u64) -> Vec<Span> {
    // A worker ID between two spans is lost to backfills, however long ago their times are.
    let ahead = |span: Span| {
        (u128::from(span.last - span.first) + 1) * u128::from(span.until_ms.saturating_sub(now_ms) + HORIZON_MS)
    };
    while spans.len() > MAX_SPANS {
        let loss = |low: usize| ahead(join(spans[low], spans[low + 1])) - ahead(spans[low]) - ahead(spans[low + 1]);
        let mut pairs: Vec<_> = (0..spans.len() - 1).map(|low| (loss(low), low)).collect();
        pairs.sort_unstable();
        // Each span joins one neighbour in a round, since the losses are those of pairs.
        let mut joins_next = vec![false; spans.len()];
        for (_, low) in pairs.into_iter().take((spans.len() - MAX_SPANS).div_ceil(2)) {
            joins_next[low] = !joins_next[low + 1] && (low == 0 || !joins_next[low - 1]);
        }
        let mut rest = spans.into_iter().zip(joins_next);
        spans = Vec::new();
        while let Some((span, joins)) = rest.next() {
            spans.push(joins.then(|| rest.next()).flatten().map_or(span, |(next, _)| join(span, next)));
        }
    }
    spans
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn no_time_is_understated_and_none_overstated_while_there_are_few() {
        let mut rng = fastrand::Rng::with_seed(1);
        for workers in [1, 7, MAX_SPANS as u32, 5_000] {
            let (mut spans, mut exact) = (Vec::new(), BTreeMap::<u32, u64>::new());
            for _ in 0..60 {
                let raised: Vec<_> =
                    (0..rng.u32(..=workers / 4 + 1)).map(|_| (rng.u32(..workers), rng.u64(1..50))).collect();
                for (worker, until_ms) in &raised {
                    exact.entry(*worker).and_modify(|old| *old = (*old).max(*until_ms)).or_insert(*until_ms);
                }
                spans = raise(&spans, raised, 20);
                assert!(spans.len() <= MAX_SPANS && spans.windows(2).all(|pair| pair[0].last < pair[1].first));
                for worker in 0..workers {
                    let (found, wanted) = (until_ms(&spans, worker), exact.get(&worker).copied().unwrap_or(0));
                    assert!(found == wanted || (found > wanted && workers as usize > MAX_SPANS), "worker {worker}");
                }
            }
        }
    }

    #[test]
    fn the_last_worker_id_has_a_span_too() {
        let spans = raise(&raise(&[], vec![(u32::MAX - 1, 5), (u32::MAX, 5)], 0), vec![(u32::MAX, 9)], 0);
        assert_eq!([u32::MAX - 2, u32::MAX - 1, u32::MAX].map(|worker| until_ms(&spans, worker)), [0, 5, 9]);
    }
}
