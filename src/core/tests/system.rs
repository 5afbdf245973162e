//! The generators that bring their own clock, entropy and threads.

#![cfg(feature = "system")]

use std::error::Error as _;
use std::io;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use mintid::client::Reserve;
use mintid::{Code, Error, FileStore, Ids, Layout, LayoutSpec, LeaseRequest, Result, Series, SourceTransport};

const BRIEFLY: Duration = Duration::from_millis(200);

/// Mints on four threads, checks that each one's IDs rise if they should, and that all are different.
fn distinct_on_threads<Id: Ord + Send>(rising: bool, mint: impl Fn() -> Result<Id> + Sync) {
    let mut all: Vec<Id> = thread::scope(|scope| {
        let threads = [(); 4].map(|()| scope.spawn(|| (0..10_000).map(|_| mint().unwrap()).collect::<Vec<_>>()));
        let lists = threads.map(|thread| thread.join().unwrap());
        assert!(lists.iter().all(|ids| ids.is_sorted() == rising));
        lists.into_iter().flatten().collect()
    });
    all.sort();
    all.dedup();
    assert_eq!(all.len(), 40_000);
}

#[test]
fn every_format_is_distinct_across_threads() {
    distinct_on_threads(true, mintid::uuidv7);
    distinct_on_threads(true, mintid::ulid);
    distinct_on_threads(true, || mintid::typeid("user"));
    distinct_on_threads(false, mintid::uuidv4);
    distinct_on_threads(false, mintid::ksuid);
    distinct_on_threads(false, mintid::nanoid);
}

#[test]
fn an_id_carries_the_time_of_its_own_call() {
    let now_ms = || UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
    for _ in 0..50_000 {
        let (before, id, after) = (now_ms(), mintid::uuidv7().unwrap(), now_ms());
        assert!((before..=after).contains(&(id.as_u64_pair().0 >> 16)));
    }
}

#[test]
fn generators_of_one_fixed_worker_share_a_cursor() {
    distinct_on_threads(true, || Ids::fixed(Layout::default(), 1, None)?.next());
}

#[test]
fn so_do_those_whose_layouts_differ_only_in_their_field_names() {
    let fields = [("time", 41), ("rack", 4), ("host", 6), ("sequence", 12)].map(|(name, bits)| (name.into(), bits));
    let spec = LayoutSpec { epoch_ms: Layout::default().epoch_ms(), tick_ms: 1, fields: fields.into() };
    let generators = [Layout::default(), spec.try_into().unwrap()].map(|layout| Ids::fixed(layout, 9, None).unwrap());
    let ids: Vec<u64> = generators.iter().cycle().take(1_000).map(|ids| ids.next().unwrap()).collect();
    assert!(ids.is_sorted_by(|a, b| a < b));
}

#[test]
fn a_fixed_worker_refuses_what_is_out_of_range_and_resumes_after_an_id() {
    let code = |name, worker| Ids::fixed(Layout::preset(name).unwrap(), worker, None).unwrap_err().code;
    assert_eq!([code("standard", 1024), code("baidu", 0)], [Code::InvalidArgument, Code::LayoutExpired]);
    let ids = Ids::fixed(Layout::default(), 2, None).unwrap();
    let hours_ahead = ids.next().unwrap() + ((8 * 3_600_000) << 22);
    assert!(Ids::fixed(Layout::default(), 2, Some(hours_ahead)).unwrap().next().unwrap() > hours_ahead);
    assert_eq!(ids.take(1_000_001).unwrap_err().code, Code::InvalidArgument);
}

#[test]
fn a_call_waits_for_ticks_unless_they_would_come_too_late() {
    let ids = Ids::fixed(Layout::preset("devices").unwrap(), 3, None).unwrap();
    assert!(ids.take(2_000).unwrap().is_sorted_by(|a, b| a < b));
    let impatient = ids.with_timeout(Duration::ZERO);
    assert!((0..100).all(|_| impatient.next().is_ok()));
    assert_eq!(impatient.take(1_000_000).unwrap_err().code, Code::Unavailable);
}

#[test]
fn an_error_keeps_the_transports_or_the_stores_own() {
    let io_kind = |error: Error| {
        let mut chain = std::iter::successors(error.source(), |cause| (*cause).source());
        chain.find_map(|cause| cause.downcast_ref::<io::Error>()).map(io::Error::kind)
    };
    let refuse = |_: &str, _: &str, _| Err(io::Error::from(io::ErrorKind::ConnectionRefused));
    let leased = Ids::open(refuse).with_timeout(BRIEFLY).next().unwrap_err();
    let numbered = Series::open(refuse).with_timeout(BRIEFLY).issue(Default::default()).unwrap_err();
    assert_eq!(leased.clone(), leased);
    assert_eq!([leased, numbered].map(io_kind), [Some(io::ErrorKind::ConnectionRefused); 2]);

    let nowhere = FileStore::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/no/such/folder.json"));
    let stored = Ids::offline(refuse, nowhere, Reserve::Count(5), None).unwrap().next().unwrap_err();
    assert_eq!(io_kind(stored), Some(io::ErrorKind::NotFound));
}

/// A counter behind a link that can be cut.
#[derive(Clone, Default)]
struct Link {
    mark: Arc<AtomicU64>,
    is_cut: Arc<AtomicBool>,
}

impl SourceTransport for Link {
    type Error = &'static str;

    fn post(&self, _: &str, body: &str, _: Duration) -> std::result::Result<String, &'static str> {
        if self.is_cut.load(SeqCst) {
            return Err("the link is cut");
        }
        let count = serde_json::from_str::<LeaseRequest>(body).unwrap().count.unwrap();
        let first = self.mark.fetch_add(count.into(), SeqCst) + 1;
        Ok(format!(r#"{{"kind":"sequence","first":"{first}","count":{count},"step":1,"stripe":0,"generation":0}}"#))
    }
}

#[test]
fn threads_share_leases() {
    let ids = Ids::open(Link::default());
    distinct_on_threads(true, || ids.next());
}

#[test]
fn in_an_outage_it_mints_what_it_holds_then_fails_and_recovers() {
    let link = Link::default();
    let ids = Ids::open(link.clone());
    let mut last = ids.next().unwrap();
    link.is_cut.store(true, SeqCst);
    let impatient = ids.clone().with_timeout(BRIEFLY);
    let error = loop {
        match impatient.next() {
            Ok(id) => last = id,
            Err(error) => break error,
        }
    };
    assert_eq!((last, error.code), (link.mark.load(SeqCst), Code::Unavailable));
    assert!(error.message.contains("the link is cut"), "{error}");
    link.is_cut.store(false, SeqCst);
    assert_eq!(ids.next(), Ok(last + 1));
}

#[test]
fn a_restored_coordinator_is_caught() {
    let link = Link::default();
    let ids = Ids::open(link.clone());
    ids.next().unwrap();
    link.mark.store(0, SeqCst);
    assert_eq!(ids.take(1_000).unwrap_err().code, Code::Rewound);
}

#[test]
fn a_transport_that_hangs_does_not_hang_the_call() {
    let hang = |_: &str, _: &str, _| -> Result<String> {
        thread::sleep(Duration::from_secs(60));
        Ok(String::new())
    };
    let started = Instant::now();
    assert_eq!(Ids::open(hang).with_timeout(BRIEFLY).next().unwrap_err().code, Code::Unavailable);
    assert!(started.elapsed() < Duration::from_secs(30));
}

#[test]
fn a_refusal_ends_the_call_and_other_faults_are_retried() {
    let answers = Mutex::new(vec![
        r#"{"kind":"sequence","first":"5","count":1000,"step":1,"stripe":0,"generation":0}"#,
        r#"{"code":"forbidden","detail":"not this source"}"#,
        r#"{"code":"quota_exceeded","detail":"later","retryAfterMs":5}"#,
        "<html>Bad Gateway</html>",
    ]);
    let ids = Ids::open(move |_: &str, _: &str, _| answers.lock().unwrap().pop().map(String::from).ok_or("no more"));
    let refusal = ids.next().unwrap_err();
    assert_eq!((refusal.code, &*refusal.message), (Code::Forbidden, "not this source"));
    assert_eq!(ids.next(), Ok(5));
}

/// A source's two routes, on one counter. It is strict if `is_strict`, and refuses while `refusal` is set.
#[derive(Clone, Default)]
struct Routes {
    link: Link,
    is_strict: bool,
    requests: Arc<AtomicU64>,
    refusal: Arc<Mutex<Option<&'static str>>>,
}

impl SourceTransport for Routes {
    type Error = &'static str;

    fn post(&self, path: &str, body: &str, timeout: Duration) -> std::result::Result<String, &'static str> {
        self.requests.fetch_add(1, SeqCst);
        if let Some(refusal) = *self.refusal.lock().unwrap() {
            return Ok(refusal.into());
        }
        let Some(count) = path.strip_prefix("ids?count=").map(|count| count.parse().unwrap()) else {
            let strict = r#"{"code":"strict_source","detail":"no leases"}"#;
            return if self.is_strict { Ok(strict.into()) } else { self.link.post(path, body, timeout) };
        };
        thread::sleep(Duration::from_millis(2));
        let first = self.link.mark.fetch_add(count, SeqCst) + 1;
        Ok(serde_json::json!({ "ids": Vec::from_iter((first..first + count).map(|id| id.to_string())) }).to_string())
    }
}

#[test]
fn threads_share_requests_for_tickets_and_leave_no_gap() {
    let routes = Routes { is_strict: true, ..Routes::default() };
    let ids = Ids::open(routes.clone());
    let mut all: Vec<u64> = thread::scope(|scope| {
        let threads = [(); 16].map(|()| scope.spawn(|| [(); 25].map(|()| ids.next().unwrap())));
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    all.sort();
    assert_eq!(all, Vec::from_iter(1..=400));
    assert!(routes.requests.load(SeqCst) < 300);
}

#[test]
fn after_a_long_refusal_calls_fail_at_once_with_its_cause_and_recover() {
    let routes = Routes::default();
    let ids = Ids::open(routes.clone()).with_timeout(Duration::from_secs(600));
    for (refusal, code) in [
        (r#"{"code":"quota_exceeded","detail":"tomorrow","retryAfterMs":86400000}"#, Code::QuotaExceeded),
        (r#"{"code":"from_the_future","detail":"final, as it names no wait"}"#, Code::Conflict),
    ] {
        *routes.refusal.lock().unwrap() = Some(refusal);
        assert_eq!([(); 2].map(|()| ids.next().unwrap_err().code), [code; 2]);
    }
    *routes.refusal.lock().unwrap() = None;
    assert_eq!(ids.next(), Ok(1));
}

#[test]
fn a_stored_reserve_lasts_through_restarts_with_no_network() {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("reserve-{}.json", std::process::id()));
    std::fs::remove_file(&file).ok();
    let routes = Routes::default();
    let start = || Ids::offline(routes.clone(), FileStore::new(&file), Reserve::Count(10), Some(1)).unwrap();
    assert_eq!(start().take(2), Ok(vec![1, 2]));
    routes.link.is_cut.store(true, SeqCst);
    assert_eq!(start().stock().unwrap().map(|stock| stock.left), Some(8));
    assert_eq!([(); 2].map(|()| start().next()), [Ok(3), Ok(4)]);

    let ids = start();
    assert_eq!(ids.take(6), Ok(Vec::from_iter(5..=10)));
    assert!(ids.next().unwrap_err().message.contains("go online"));
    std::fs::write(&file, r#"{"format":2}"#).unwrap();
    assert!(start().next().unwrap_err().message.contains("newer version"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_copy_of_a_reserves_file_repeats_nothing_and_a_renamed_one_goes_on() {
    let path = |name| format!("{}/{name}-{}.json", env!("CARGO_TARGET_TMPDIR"), std::process::id());
    let [original, backup, renamed] = ["original", "backup", "renamed"].map(path);
    std::fs::remove_file(&original).ok();
    let routes = Routes::default();
    let next = |file: &str| {
        // A file's time of creation can be this coarse.
        thread::sleep(Duration::from_millis(20));
        Ids::offline(routes.clone(), FileStore::new(file), Reserve::Count(100), Some(1)).unwrap().next().unwrap()
    };
    assert_eq!(next(&original), 1);
    thread::sleep(Duration::from_millis(20));
    std::fs::copy(&original, &backup).unwrap();
    assert_eq!(next(&original), 2);
    std::fs::copy(&backup, &original).unwrap();
    assert_eq!([next(&original), next(&backup)], [101, 201]);
    std::fs::rename(&original, &renamed).unwrap();
    assert_eq!(next(&renamed), 102);
}
