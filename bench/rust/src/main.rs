//! Usage: mintid-bench CONTENDER. Prints the nanoseconds that one ID takes on one thread.

#[cfg(feature = "tokio")]
mod leased;

use std::hint::black_box;
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use ferroid::generator::{LockMonoUlidGenerator, LockSnowflakeGenerator};
use ferroid::id::{SnowflakeTwitterId, ULID};
use ferroid::rand::ThreadRandom;
use ferroid::time::{MonotonicClock, TimeSource};
use mintid::{Ids, Layout};

/// In place of ferroid's own clock, which is a number that a background thread advances.
struct SystemClock;

impl TimeSource<u128> for SystemClock {
    fn current_millis(&self) -> u128 {
        SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis()
    }
}

fn time<Id>(mut mint: impl FnMut() -> Id) -> f64 {
    let mut run = |length| {
        let (start, mut calls) = (Instant::now(), 0_u32);
        while start.elapsed() < length {
            (0..2_000).for_each(|_| drop(black_box(mint())));
            calls += 2_000;
        }
        start.elapsed().as_nanos() as f64 / f64::from(calls)
    };
    run(Duration::from_millis(200));
    run(Duration::from_millis(400))
}

fn ferroid_ulid(clock: impl TimeSource<u128>) -> f64 {
    let generator = LockMonoUlidGenerator::<ULID, _, _>::new(clock, ThreadRandom);
    time(|| generator.try_next_id(|_| std::thread::yield_now()).unwrap())
}

fn main() {
    let ns = match std::env::args().nth(1).unwrap_or_default().as_str() {
        "uuidv4" => time(|| mintid::uuidv4().unwrap()),
        "uuid-v4" => time(uuid::Uuid::new_v4),
        "uuidv7" => time(|| mintid::uuidv7().unwrap()),
        "uuid-v7" => time(uuid::Uuid::now_v7),
        "ulid" => time(|| mintid::ulid().unwrap()),
        "ulid-text" => time(|| String::from(mintid::ulid().unwrap())),
        "ulid-random" => time(ulid::Ulid::generate),
        "ulid-random-text" => time(|| ulid::Ulid::generate().to_string()),
        "ulid-shared" => {
            let generator = Mutex::new(ulid::Generator::new());
            time(|| generator.lock().unwrap().generate().ok().unwrap())
        }
        "ferroid-ulid" => ferroid_ulid(SystemClock),
        "ferroid-ulid-ticker" => ferroid_ulid(MonotonicClock::<1>::with_epoch(Duration::ZERO)),
        "snowflake" => {
            let ids = Ids::fixed(Layout::default(), 1, None).unwrap();
            time(|| ids.next().unwrap())
        }
        "ferroid-snowflake" => {
            let generator = LockSnowflakeGenerator::<SnowflakeTwitterId, _>::new(1, MonotonicClock::default());
            time(|| generator.try_next_id(|_| std::thread::yield_now()).unwrap())
        }
        #[cfg(feature = "tokio")]
        "leased" => leased::blocking(),
        #[cfg(feature = "tokio")]
        "leased-tokio" => leased::on_tokio(),
        #[cfg(feature = "tokio")]
        "crowd" => leased::crowd(),
        other => panic!("there is no contender named {other:?}"),
    };
    println!("{ns}");
}
