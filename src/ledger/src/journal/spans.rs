//! A time for each worker ID, as a few spans of them. Every operation may overstate a time, and none understates one.

use crate::stored::journal::Span;

/// Keeps a record small, however many worker IDs are in use.
const MAX_SPANS: usize = 128;

/// The time of `worker`, or 0. `spans` are in order and apart.
pub(super) fn until_ms(spans: &[Span], worker: u32) -> u64 {
    let span = spans.get(spans.partition_point(|span| span.last < worker));
    span.filter(|span| span.first <= worker).map_or(0, |span| span.until_ms)
}

/// Raises each of these workers to its time.
pub(super) fn raise(spans: &[Span], mut workers: Vec<(u32, u64)>, now_ms: u64) -> Vec<Span> {
    workers.sort_unstable();
    let mut raised = Vec::new();
    let mut rest = spans.iter().copied();
    let mut pending = rest.next();
    for same in workers.chunk_by(|one, other| one.0 == other.0) {
        let (worker, mut until_ms) = same[same.len() - 1];
        while let Some(span) = pending.filter(|span| span.first <= worker) {
            if span.first < worker {
                push(&mut raised, Span { last: span.last.min(worker - 1), ..span });
            }
            if span.last >= worker {
                until_ms = until_ms.max(span.until_ms);
            }
            pending = if span.last > worker { Some(Span { first: worker + 1, ..span }) } else { rest.next() };
        }
        push(&mut raised, Span { first: worker, last: worker, until_ms });
    }
    pending.into_iter().chain(rest).for_each(|span| push(&mut raised, span));
    compact(raised, now_ms)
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
    let ahead =
        |span: Span| (u128::from(span.last - span.first) + 1) * u128::from(span.until_ms.saturating_sub(now_ms));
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
