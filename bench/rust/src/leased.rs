//! The blocking and the async client, on a sequence of the server that `MINTID_URL` and `MINTID_TOKEN` name.

use std::hint::black_box;
use std::time::{Duration, Instant};

use mintid::tokio::Client;
use tokio::runtime::Runtime;
use tokio::task::JoinSet;

/// After a call for this many, the client fetches as many again.
const LEASE: usize = 1_000_000;
const RENEWAL: Duration = Duration::from_millis(200);
/// Less than 70% of that lease, so that the next renewal is not due.
const TIMED_IDS: u32 = 600_000;

fn settings() -> [String; 2] {
    ["MINTID_URL", "MINTID_TOKEN"].map(|name| std::env::var(name).unwrap())
}

pub fn blocking() -> f64 {
    let [url, token] = settings();
    let ids = mintid::Ids::open(move |path: &str, body: &str, _| {
        let request = ureq::post(format!("{url}/v1/sources/sequence/{path}"));
        request.header("authorization", format!("Bearer {token}")).send(body)?.body_mut().read_to_string()
    });
    ids.take(LEASE).unwrap();
    std::thread::sleep(RENEWAL);
    let start = Instant::now();
    for _ in 0..TIMED_IDS {
        black_box(ids.next().unwrap());
    }
    start.elapsed().as_nanos() as f64 / f64::from(TIMED_IDS)
}

pub fn on_tokio() -> f64 {
    let [url, token] = settings();
    Runtime::new().unwrap().block_on(async {
        let ids = Client::new(&url, &token).unwrap().open("sequence").await.unwrap();
        ids.take(LEASE).await.unwrap();
        tokio::time::sleep(RENEWAL).await;
        let start = Instant::now();
        for _ in 0..TIMED_IDS {
            black_box(ids.next().await.unwrap());
        }
        start.elapsed().as_nanos() as f64 / f64::from(TIMED_IDS)
    })
}

/// 1,000 tasks take one ID each. The caller counts the leases.
pub fn crowd() -> f64 {
    let [url, token] = settings();
    Runtime::new().unwrap().block_on(async {
        let ids = Client::new(&url, &token).unwrap().open("sequence").await.unwrap();
        let start = Instant::now();
        let tasks = (0..1_000).map(|_| ids.clone()).map(|ids| async move { ids.next().await.unwrap() });
        JoinSet::from_iter(tasks).join_all().await;
        start.elapsed().as_nanos() as f64 / 1_000.0
    })
}
