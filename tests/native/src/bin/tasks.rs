//! Usage: tasks SCENARIO. Uses the async client on one thread, where any blocking would show, and prints what it saw.

use std::error::Error as _;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use mintid::tokio::Client;
use mintid::{NumberRequest, Result};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};

fn setting(name: &str) -> String {
    std::env::var(name).unwrap()
}

fn show(outcome: Result<impl ToString>) {
    match outcome {
        Ok(value) => println!("{}", value.to_string()),
        Err(error) => println!("{}: {error}; has a source: {}", error.code.as_str(), error.source().is_some()),
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let (url, source) = (setting("MINTID_URL"), setting("SOURCE"));
    let client = Client::new(&url, &setting("MINTID_TOKEN"))?;
    match std::env::args().nth(1).unwrap().as_str() {
        "crowd" => {
            let ids = client.open(&source).await?;
            let tasks = JoinSet::from_iter((0..1_000).map(|_| ids.clone()).map(|ids| async move { ids.next().await }));
            tasks.join_all().await.into_iter().for_each(show);
        }
        "invoices" => {
            let series = client.series(&source)?;
            let issue = |series: mintid::tokio::Series| async move { series.issue(NumberRequest::default()).await };
            let tasks = JoinSet::from_iter((0..1_000).map(|_| issue(series.clone())));
            tasks.join_all().await.into_iter().for_each(|number| show(number.map(|number| number.n)));
        }
        "hang" => {
            let client = Client::refreshing(&url, std::future::pending::<Result<String>>)?;
            show(client.with_timeout(Duration::from_millis(100)).open(&source).await.map(|_| "open"));
        }
        // Counts how often another task runs while `open` waits.
        "turns" => {
            let turns = Arc::new(AtomicUsize::new(0));
            let counted = Arc::clone(&turns);
            tokio::spawn(async move {
                loop {
                    sleep(Duration::from_millis(1)).await;
                    counted.fetch_add(1, SeqCst);
                }
            });
            client.open(&source).await?;
            println!("{}", turns.load(SeqCst));
        }
        "cancel" => {
            let ids = client.open(&source).await?;
            assert!(timeout(Duration::from_millis(5), ids.take(5_000)).await.is_err());
            show(ids.next().await);
            show(ids.take(5_000).await.map(|batch| batch[0]));
        }
        // Takes most of the first lease, and after a pause more than was left, with no time to wait.
        "renew" => {
            let ids = client.open(&source).await?;
            ids.take(30).await?;
            sleep(Duration::from_secs(2)).await;
            show(
                timeout(Duration::ZERO, ids.take(30)).await.expect("the next lease is in hand").map(|batch| batch[29]),
            );
        }
        // The function fails, gives a token that is refused, and from then on gives a good one.
        "refresh" => {
            let calls = Arc::new(AtomicUsize::new(0));
            let counted = Arc::clone(&calls);
            let client = Client::refreshing(&url, move || {
                let token = match counted.fetch_add(1, SeqCst) {
                    0 => Err("no session"),
                    1 => Ok("expired".into()),
                    _ => Ok(setting("MINTID_TOKEN")),
                };
                async { token }
            })?;
            for _ in 0..3 {
                show(client.open(&source).await.map(|_| calls.load(SeqCst)));
            }
        }
        "issue" => {
            let series = client.series(&source)?;
            for reference in [None, Some("a"), Some("a")] {
                let request = NumberRequest { reference: reference.map(Into::into), ..Default::default() };
                show(series.issue(request).await.map(|number| number.text));
            }
        }
        _ => show(client.with_timeout(Duration::from_secs(1)).open(&source).await.map(|_| "open")),
    }
    Ok(())
}
