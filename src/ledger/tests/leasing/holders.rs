//! What a holder makes of the replies that it gets.

use mintid::client::{Action, Goal, Grant, Minter, Now, Reserve};
use mintid::internal::{Holder, Sizing, Stall};
use mintid::{Code, Layout, Lease, MAX_ID, Run, Segment, Window};

use crate::support::*;

fn take(holder: &mut Holder, count: u64) -> Vec<u64> {
    holder.mint(NOW, count).unwrap().collect()
}

#[test]
fn runs_are_used_in_order_and_only_when_they_cover_the_call() {
    let mut holder = holding(run(1, 3), NOW);
    assert_eq!((holder.mint(NOW, 4), holder.is_timed()), (Err(Stall::Dry), false));
    give(&mut holder, run(10, 2), NOW).unwrap();
    assert_eq!([take(&mut holder, 5), take(&mut holder, 2)], [vec![1, 2, 3], vec![10, 11]]);
    assert_eq!(holder.mint(NOW, 1), Err(Stall::Dry));
}

#[test]
fn the_fast_path_stops_where_renewal_is_due_and_at_the_end_of_a_run() {
    let mut holder = holding(run(1, 100), NOW);
    let fast = |holder: &mut Holder| std::iter::from_fn(|| holder.mint_unchecked(0)).take(999).collect::<Vec<_>>();
    assert_eq!((fast(&mut holder), take(&mut holder, 1)), (vec![], vec![1]));
    assert_eq!(fast(&mut holder), Vec::from_iter(2..=69));
    assert_eq!(holder.renewal_in_ms(NOW), None);
    assert_eq!((take(&mut holder, 1), holder.renewal_in_ms(NOW)), (vec![70], Some(0)));
    assert_eq!(fast(&mut holder), [71]);

    give(&mut holder, run(200, 100), NOW).unwrap();
    assert_eq!((take(&mut holder, 1), fast(&mut holder)), (vec![72], Vec::from_iter(73..=99)));
    assert_eq!([take(&mut holder, 1), take(&mut holder, 1)], [[100], [200]]);
}

#[test]
fn a_repeated_or_late_run_is_dropped() {
    let mut holder = Holder::new(Sizing::Adaptive);
    let (early, late) = (holder.request(NOW, 2), holder.request(NOW, 2));
    holder.install(&late, run(11, 2), NOW).unwrap();
    holder.install(&late, run(11, 2), NOW).unwrap();
    holder.install(&early, run(1, 10), NOW).unwrap();
    assert_eq!((take(&mut holder, 2), holder.left(NOW)), (vec![11, 12], 0));
    // A call that is still dry has to ask again.
    refused(give(&mut holder, run(11, 2), NOW), Code::Unavailable, "repeated");
    give(&mut holder, run(13, 1), NOW).unwrap();
}

#[test]
fn a_run_below_an_earlier_one_means_a_restore() {
    for lower in [run(1, 5), run(11, 3), run(12, 5)] {
        let mut holder = holding(run(11, 2), NOW);
        refused(give(&mut holder, lower, NOW), Code::Rewound, "restored");
        assert!(matches!(holder.mint(NOW, 1), Err(Stall::Failed(error)) if error.code == Code::Rewound));
        refused(give(&mut holder, run(100, 5), NOW), Code::Rewound, "restored");
        assert_eq!((holder.mint_unchecked(NOW), holder.renewal_in_ms(NOW)), (None, None));
    }
}

#[test]
fn stripes_are_judged_apart() {
    let mut holder = holding(run(100, 2), NOW);
    give(&mut holder, Lease::Sequence(segment(1, 5, 2)), NOW).unwrap();
    assert_eq!(holder.left(NOW), 4);
    refused(give(&mut holder, run(50, 2), NOW), Code::Rewound, "restored");
}

#[test]
fn a_holder_never_asks_for_the_count_of_its_last_run() {
    let count = |lease, wanted| {
        let mut holder = holding(lease, NOW);
        let left = holder.left(NOW);
        holder.request(NOW, left + wanted).request.count
    };
    assert_eq!([count(run(1, 32), 0), count(run(1, 31), 0)], [Some(33), Some(32)]);
    assert_eq!(count(run(1, 1_000_000), 1_000_000), Some(999_900));
}

#[test]
fn a_repeated_window_is_dropped_and_an_overlapping_one_is_cut() {
    let mut holder = holding(window(3, 0, 2, 0), NOW);
    give(&mut holder, window(3, 0, 2, 0), NOW).unwrap();
    give(&mut holder, window(1, 0, 3, 0), NOW).unwrap();
    let ticks = [(); 3].map(|()| holder.mint(NOW, 4).unwrap().first);
    assert_eq!(ticks, [NOW << 4 | 12, (NOW + 1) << 4 | 12, (NOW + 2) << 4 | 4]);
    refused(give(&mut holder, window(1, 0, 3, 0), NOW), Code::Unavailable, "repeated");
    assert_eq!((holder.mint(NOW, 1), holder.is_timed()), (Err(Stall::Dry), true));
}

#[test]
fn a_source_cannot_change_under_a_holder() {
    let other = Window { worker: 0, from_ms: NOW + 10, until_ms: NOW + 20 };
    let other = Lease::Snowflake { layout: Layout::default(), window: other, now_ms: NOW };
    refused(give(&mut holding(window(0, 0, 5, 0), NOW), other, NOW), Code::Conflict, "layout");
    for (mut holder, lease) in [
        (holding(window(0, 0, 5, 0), NOW), run(1, 1)),
        (holding(run(1, 1), NOW), window(0, 0, 5, 0)),
        (Holder::new(Sizing::Reserve(Reserve::Ms(5))), run(1, 1)),
        (Holder::new(Sizing::Reserve(Reserve::Count(5))), window(0, 0, 5, 0)),
    ] {
        refused(give(&mut holder, lease, NOW), Code::InvalidArgument, "other kind");
    }
}

#[test]
fn a_lease_out_of_range_is_refused() {
    let layout = Layout::preset("js53").unwrap();
    let (epoch, end) = (layout.epoch_ms(), layout.end_ms());
    let timed = |worker, from_ms, until_ms, now_ms| Lease::Snowflake {
        layout: layout.clone(),
        window: Window { worker, from_ms, until_ms },
        now_ms,
    };
    let counted = |first, count, step, stripe| {
        Lease::Sequence(Segment { run: Run { first, count, step }, stripe, generation: 0 })
    };
    for lease in [timed(127, epoch, end, end), counted(MAX_ID - 4, 3, 2, 63), counted(MAX_ID, 1, MAX_ID, 0)] {
        assert_eq!(serde_json::from_value::<Lease>(serde_json::to_value(&lease).unwrap()).unwrap(), lease);
        holding(lease, NOW);
    }
    for lease in [
        timed(128, NOW, NOW + 10, NOW),
        timed(0, epoch - 10, NOW, NOW),
        timed(0, NOW, end + 10, NOW),
        timed(0, NOW, NOW, NOW),
        timed(0, NOW + 1, NOW + 10, NOW),
        timed(0, NOW, NOW + 10, end + 1),
        counted(MAX_ID - 3, 3, 2, 0),
        counted(MAX_ID + 1, 1, 1, 0),
        counted(1, 0, 1, 0),
        counted(1, 1, 0, 0),
        counted(1, 1, 1, 64),
    ] {
        assert!(serde_json::from_value::<Lease>(serde_json::to_value(&lease).unwrap()).is_err());
        refused(give(&mut Holder::new(Sizing::Adaptive), lease, NOW), Code::InvalidArgument, "out of range");
    }
}

#[test]
fn tickets_are_taken_once_and_watched_for_a_restore() {
    let mut minter = Minter::default();
    let mut ask = |wanted, replies: &[Segment]| {
        let mut now = Now::default();
        let mut replies = replies.iter();
        minter.want(Goal::Ids(wanted), 10_000, now);
        loop {
            match minter.poll(None, now) {
                Action::Send(request) => {
                    minter.receive(request.key, Ok(Grant::Tickets(replies.next().unwrap().run, Some(0))), now, 0);
                }
                Action::Wait(Some(timer)) => {
                    now.steady_ms += timer.in_ms;
                    minter.woke(timer.at_ms, now);
                }
                Action::Deliver(_, minted) => return Ok(Vec::from_iter(minted.ids())),
                Action::Reject(_, rejection) => return Err(rejection.error),
                Action::Warn(_) => continue,
                action => panic!("{action:?}"),
            }
        }
    };
    assert_eq!(ask(2, &[segment(0, 7, 2)]), Ok(vec![7, 8]));
    // The last reply again, and one of another size, are each passed over.
    assert_eq!(ask(2, &[segment(0, 7, 2), segment(0, 9, 1), segment(0, 10, 2)]), Ok(vec![10, 11]));
    refused(ask(1, &[segment(0, 8, 1)]), Code::Rewound, "restored");
    refused(ask(1, &[segment(0, 99, 1)]), Code::Rewound, "restored");
}
