//! A fixed worker ID through restarts, under clocks that run, step back and stop. Each seed is one history.

use fastrand::Rng;
use mintid::client::{Action, Goal, Minter, Now};
use mintid::{Code, Layout, LayoutSpec};

const START_MS: u64 = 1_798_200_000_000;
const PER_TICK: u64 = 4;

/// A process on a machine whose time is counted in quarters of a millisecond.
struct Process {
    rng: Rng,
    layout: Layout,
    minter: Minter,
    quarters: u64,
    behind_ms: u64,
    /// The time that a stopped wall clock shows, and the steady clock too if that has stopped.
    stopped: Option<(u64, Option<u64>)>,
    last: u64,
}

impl Process {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let fields = [("time", 48), ("worker", 2), ("sequence", 2)].map(|(name, bits)| (name.into(), bits)).into();
        let tick_ms = [1, 1, 10, 1_000, 10_000][rng.usize(..5)];
        let layout = Layout::try_from(LayoutSpec { epoch_ms: 0, tick_ms, fields }).unwrap();
        let quarters = 4 * START_MS + rng.u64(..4 * tick_ms);
        let minter = Minter::fixed(layout.clone(), 1, quarters / 4).unwrap();
        Self { rng, layout, minter, quarters, behind_ms: 0, stopped: None, last: 0 }
    }

    fn now(&self) -> Now {
        let true_ms = self.quarters / 4;
        let (wall_ms, steady_ms) = self.stopped.unwrap_or((true_ms - self.behind_ms, None));
        Now { wall_ms, steady_ms: steady_ms.unwrap_or(true_ms) }
    }

    fn restart(&mut self) {
        self.minter = Minter::fixed(self.layout.clone(), 1, self.now().wall_ms).unwrap();
    }

    /// Notes an ID, which must be above all before it, and returns its time.
    fn note(&mut self, id: u64) -> u64 {
        assert!(id > self.last, "{id} came after {}", self.last);
        self.last = id;
        self.layout.time_ms(id)
    }

    /// As `nextSync()` does.
    fn next_without_yielding(&mut self) -> mintid::Result<u64> {
        let id = loop {
            let now = self.now();
            let minted = self.minter.mint_unchecked(now.wall_ms).map_or_else(|| self.minter.try_mint(now.wall_ms), Ok);
            match minted {
                Ok(id) => break id,
                Err(_) if self.minter.watch_clock(now) => self.quarters += self.layout.tick_ms().div_ceil(10),
                Err(_) => break self.minter.try_mint(now.wall_ms).map_err(|rejection| rejection.error)?,
            }
        };
        Ok(self.note(id))
    }

    /// As `take()` does, with timers that fire late. Returns the last ID's time, and how many timers it needed.
    fn take(&mut self, count: u64) -> (u64, u32) {
        let (mut timers, now) = (0, self.now());
        self.minter.want(Goal::Ids(count), u64::MAX, now);
        loop {
            match self.minter.poll(None, self.now()) {
                Action::Deliver(_, minted) => {
                    let times: Vec<u64> = minted.ids().map(|id| self.note(id)).collect();
                    assert_eq!(times.len() as u64, count);
                    assert!(times[0] >= self.layout.tick_start(now.wall_ms), "an ID is older than its call");
                    return (times[times.len() - 1], timers);
                }
                Action::Wait(Some(timer)) if timer.in_ms == 0 => self.quarters += 1,
                Action::Wait(Some(timer)) => {
                    (self.quarters, timers) = (self.quarters + 4 * timer.in_ms + self.rng.u64(..16), timers + 1);
                    self.minter.woke(timer.at_ms, self.now());
                }
                action => panic!("{action:?}"),
            }
        }
    }

    /// Mints some IDs in either way, and returns the last one's time.
    fn mint(&mut self, count: u64) -> u64 {
        if self.rng.bool() {
            return self.take(count).0;
        }
        (0..count).map(|_| self.next_without_yielding().unwrap()).max().unwrap()
    }
}

fn for_each_seed(seeds: u64, history: impl Fn(&mut Process)) {
    for seed in 0..seeds {
        println!("seed {seed}");
        history(&mut Process::new(seed));
    }
}

#[test]
fn restarts_repeat_nothing_and_no_id_is_ahead_of_a_running_clock() {
    for_each_seed(500, |process| {
        for _ in 0..40 {
            let count = process.rng.u64(1..=30);
            assert!(process.mint(count) <= process.now().wall_ms);
            process.quarters += [0, 0, 1, 4 * process.layout.tick_ms()][process.rng.usize(..4)];
            if process.rng.bool() {
                process.restart();
            }
        }
    });
}

#[test]
fn it_mints_at_its_layouts_ceiling_even_with_late_timers() {
    for_each_seed(100, |process| {
        let first_ms = process.mint(1);
        assert!(process.mint(200 * PER_TICK) <= first_ms + 200 * process.layout.tick_ms());
        assert!(process.now().wall_ms <= first_ms + 201 * process.layout.tick_ms() + 5);
    });
}

#[test]
fn after_a_step_back_it_goes_on_from_its_last_id_at_its_layouts_pace() {
    for_each_seed(300, |process| {
        let tick_ms = process.layout.tick_ms();
        for _ in 0..10 {
            process.mint(5);
            process.behind_ms += [1, 500, 5_000, 8 * 3_600_000][process.rng.usize(..4)];
            if process.rng.bool() {
                process.restart();
                process.minter.skip_past(process.last).unwrap();
            }
            let began_ms = process.quarters / 4;
            process.mint(50 * PER_TICK);
            let took_ms = process.quarters / 4 - began_ms;
            assert!((48 * tick_ms..=52 * tick_ms + 5).contains(&took_ms), "50 ticks of {tick_ms} ms in {took_ms} ms");
        }
    });
}

#[test]
fn on_a_stopped_clock_it_borrows_a_second_with_no_timer_and_then_goes_on_by_timers() {
    for_each_seed(40, |process| {
        let (wall_ms, tick_ms) = (process.now().wall_ms, process.layout.tick_ms());
        process.stopped = Some((wall_ms, process.rng.bool().then_some(wall_ms)));
        let (this_tick_ms, last_tick_ms) =
            (process.layout.tick_start(wall_ms), process.layout.tick_start(wall_ms + 1_000));
        assert_eq!(process.take(PER_TICK), (this_tick_ms, 0));
        while process.next_without_yielding().is_ok() {}
        assert_eq!(process.layout.time_ms(process.last), last_tick_ms);
        assert_eq!(process.next_without_yielding().unwrap_err().code, Code::NotReady);
        assert_eq!(process.take(3 * PER_TICK).0, last_tick_ms + 3 * tick_ms);
    });
}

#[test]
fn a_thread_that_sleeps_between_reading_two_clocks_does_not_take_them_for_stopped() {
    let mut minter = Minter::fixed(Layout::default(), 1, START_MS).unwrap();
    for steady_ms in [0, 5_000] {
        assert!(minter.try_mint(START_MS).is_err() && minter.watch_clock(Now { wall_ms: START_MS, steady_ms }));
    }
    assert!(minter.try_mint(START_MS).is_err());
}
