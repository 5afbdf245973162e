use mintid_simulator::{Bug, Event, Options, Rule, simulate, simulate_all};

const SEEDS: u64 = 10_000;

#[test]
fn ten_thousand_seeds_break_no_rule_and_meet_every_fault() {
    let events = simulate_all(0..SEEDS).unwrap_or_else(|failure| panic!("{failure}"));
    for (event, text) in Event::ALL {
        assert!(events[*event] >= SEEDS / 40, "too few {text}:\n{events}");
    }
    assert!(events[Event::Id] >= 50 * SEEDS, "too few IDs:\n{events}");
}

#[test]
fn a_seed_replays_exactly() {
    for seed in 0..100 {
        let options = Options { bug: Some(Bug::ReplyBeforeWrite), trace: false };
        assert_eq!(simulate(seed, options), simulate(seed, options));
    }
}

/// Passes only on an ID that was issued twice.
fn assert_caught(bug: Bug) {
    assert_breaks(bug, Rule::Unique);
}

/// Passes only if `rule` is broken, in a seed that is sound without the bug.
fn assert_breaks(bug: Bug, rule: Rule) {
    let breaks_rule = |seed: &u64| {
        let outcome = simulate(*seed, Options { bug: Some(bug), trace: false });
        outcome.violations.iter().any(|violation| violation.rule == rule)
    };
    let seed = (0..SEEDS).find(breaks_rule).expect("no seed broke the rule");
    assert_eq!(simulate(seed, Options::default()).violations, []);
    println!("{bug:?} broke {rule:?} in seed {seed}");
}

#[test]
fn catches_a_request_for_each_waiting_call() {
    assert_breaks(Bug::RequestForEachCall, Rule::SingleFlight);
}

#[test]
fn catches_fetching_the_rest_of_a_small_source_ahead() {
    assert_breaks(Bug::GreedyPrefetch, Rule::Frugal);
}

#[test]
fn catches_reporting_time_after_use() {
    assert_caught(Bug::ReportAfterUse);
}

#[test]
fn catches_replying_before_the_write() {
    assert_caught(Bug::ReplyBeforeWrite);
}

#[test]
fn catches_an_inclusive_window_end() {
    assert_caught(Bug::InclusiveEnd);
}

#[test]
fn catches_installing_a_repeated_reply_twice() {
    assert_caught(Bug::InstallTwice);
}

#[test]
fn catches_new_stripes_that_share_a_start() {
    assert_caught(Bug::SharedStart);
}

#[test]
fn catches_two_regions_with_one_worker_id() {
    assert_caught(Bug::SharedWorkers);
}

#[test]
fn catches_a_worker_id_that_changes_region_without_its_mark() {
    assert_caught(Bug::HandoverWithoutMarks);
}

#[test]
fn catches_a_backfill_on_a_worker_id_with_a_past() {
    assert_caught(Bug::BackfillOnFreeWorker);
}

#[test]
fn catches_minting_from_a_slice_before_its_commit() {
    assert_caught(Bug::MintBeforeCommit);
}

#[test]
fn catches_granting_past_an_unconfirmed_ceiling() {
    assert_caught(Bug::UnconfirmedCeiling);
}

#[test]
fn catches_replying_before_a_batch_is_stored() {
    assert_caught(Bug::ReplyBeforeBatch);
}

#[test]
fn catches_a_takeover_with_no_swap() {
    assert_caught(Bug::TakeoverWithoutSwap);
}

#[test]
fn catches_a_restore_that_skips_nothing() {
    assert_caught(Bug::RestoreWithoutSkip);
}

#[test]
fn catches_a_counter_that_is_stored_apart_from_its_entry() {
    assert_breaks(Bug::CounterApart, Rule::Dense);
}

#[test]
fn catches_a_move_that_leaves_marks_behind() {
    assert_caught(Bug::MoveWithoutMarks);
}

#[test]
fn catches_opening_a_lost_stripe_afresh() {
    assert_caught(Bug::ReopenLostStripe);
}
