//! How a minter waits: for a server that is slow or away, and for a series.

use mintid::client::{Action, Failure, Goal, Grant, Key, Minter, Now, NumberResults, Options, Request, Reserve};
use mintid::{Code, Error, IssuedNumber, Lease, NumberRequest, Run, Segment};

/// A minter in simulated time.
#[derive(Default)]
struct Host {
    minter: Minter,
    now_ms: u64,
    ended: Vec<(Key, Result<(), Error>)>,
    warnings: usize,
}

impl Host {
    fn now(&self) -> Now {
        Now { wall_ms: self.now_ms, steady_ms: self.now_ms }
    }

    fn want(&mut self, count: u64, timeout_ms: u64) -> Key {
        self.minter.want(Goal::Ids(count), timeout_ms, self.now())
    }

    fn want_number(&mut self, reference: &str) -> Key {
        let request = NumberRequest { reference: Some(reference.into()), ..NumberRequest::default() };
        self.minter.want_number(request, 10_000, self.now())
    }

    /// Lets time pass until a request is sent, or until nothing more is due by `until_ms`.
    fn run(&mut self, until_ms: u64) -> Option<Request> {
        loop {
            match self.minter.poll(None, self.now()) {
                Action::Send(request) => return Some(request),
                Action::Deliver(call, _) => self.ended.push((call, Ok(()))),
                Action::Reject(call, rejection) => self.ended.push((call, Err(rejection.error))),
                Action::Warn(_) => self.warnings += 1,
                Action::Wait(Some(timer)) if self.now_ms + timer.in_ms <= until_ms => self.now_ms += timer.in_ms,
                Action::Wait(_) => return None,
                Action::Store(_) | Action::Report(_) => {}
            }
        }
    }

    fn request(&mut self) -> Request {
        self.run(u64::MAX).expect("a request")
    }

    /// What ends without any time passing.
    fn outcomes(&mut self) -> Vec<(Key, Result<(), Error>)> {
        assert_eq!(self.run(self.now_ms), None);
        std::mem::take(&mut self.ended)
    }

    fn answer(&mut self, request: &Request, outcome: Result<Grant, Failure>) {
        self.minter.receive(request.key, outcome, self.now(), 0);
    }

    fn answer_batch(&mut self, request: &Request, results: Vec<Result<IssuedNumber, Error>>) {
        let id = request.numbers.as_ref().unwrap().id.clone();
        self.answer(request, Ok(Grant::Numbers(NumberResults { id, results })));
    }

    /// Refuses every connection until `until_ms`, and counts them.
    fn refuse_until(&mut self, until_ms: u64) -> usize {
        let mut count = 0;
        while let Some(request) = self.run(until_ms) {
            self.answer(&request, Err(away()));
            count += 1;
        }
        self.now_ms = until_ms;
        count
    }
}

fn away() -> Failure {
    Failure::unreachable("away".into())
}

fn lease(first: u64) -> Result<Grant, Failure> {
    Ok(Grant::Lease(Lease::Sequence(Segment { run: Run { first, count: 32, step: 1 }, stripe: 0, generation: 0 })))
}

fn refs(request: &Request) -> Vec<&str> {
    request.numbers.iter().flat_map(|batch| &batch.requests).filter_map(|it| it.reference.as_deref()).collect()
}

#[test]
fn failures_back_off_with_jitter() {
    let mut host = Host::default();
    host.want(1, 3_600_000);
    let attempts = [0, 0, 0, 0, 0, 0, 0, 0, 128, 0].map(|jitter| {
        let (before_ms, request) = (host.now_ms, host.request());
        host.minter.receive(request.key, Err(away()), host.now(), jitter);
        (host.now_ms - before_ms, request.patience_ms)
    });
    assert_eq!(attempts.map(|(pause_ms, _)| pause_ms), [0, 40, 80, 160, 320, 640, 1_280, 2_000, 2_000, 1_500]);
    assert_eq!(attempts.map(|(_, patience_ms)| patience_ms)[..4], [3_000, 6_000, 12_000, 12_000]);
}

#[test]
fn a_slow_server_is_waited_for_and_remembered() {
    for (round_trip_ms, timeout_ms) in [(6_500, 10_000), (13_000, 28_000), (4_500, 5_000)] {
        let mut host = Host::default();
        let call = host.want(1, timeout_ms);
        let mut request = host.request();
        while request.patience_ms < round_trip_ms {
            host.now_ms += request.patience_ms;
            host.answer(&request, Err(away()));
            request = host.request();
        }
        host.now_ms += round_trip_ms;
        host.answer(&request, lease(1));
        assert_eq!(host.outcomes(), [(call, Ok(()))]);
        host.want(100, 3_600_000);
        assert!(host.request().patience_ms > round_trip_ms);
    }
}

#[test]
fn after_a_whole_timeout_of_failures_calls_fail_at_once_and_the_minter_goes_on_asking() {
    let mut host = Host::default();
    host.want(1, 10_000);
    assert_eq!(host.refuse_until(8_000), host.warnings);
    assert_eq!(host.outcomes(), []);
    host.refuse_until(30_000);
    host.ended.clear();

    let hasty = host.want(1, 10_000);
    let [(call, Err(error))] = &host.outcomes()[..] else { panic!("one call fails") };
    assert!(*call == hasty && error.message.contains("fail at once") && error.message.contains("away"), "{error}");

    let request = host.request();
    assert!(host.now_ms <= 32_000);
    host.answer(&request, lease(1));
    let call = host.want(1, 10_000);
    assert_eq!(host.outcomes(), [(call, Ok(()))]);
}

#[test]
fn an_outage_that_nobody_has_checked_for_a_while_fails_no_call() {
    let mut host = Host::default();
    host.want(1, 10_000);
    assert!(host.refuse_until(600_000) < 50, "it stops asking");
    host.ended.clear();
    let call = host.want(1, 10_000);
    let request = host.request();
    host.answer(&request, Err(away()));
    let request = host.request();
    host.answer(&request, lease(1));
    assert_eq!(host.outcomes(), [(call, Ok(()))]);
}

#[test]
fn in_an_outage_of_a_series_one_call_at_a_time_finds_out() {
    let mut host = Host::default();
    host.want_number("a");
    host.refuse_until(10_000);
    host.ended.clear();
    let (probe, other) = (host.want_number("b"), host.want_number("c"));
    let request = host.request();
    assert_eq!((refs(&request), host.ended.remove(0).0), (vec!["b"], other));
    host.answer(&request, Err(away()));
    assert!(matches!(host.outcomes()[..], [(call, Err(_))] if call == probe));

    let probe = host.want_number("b");
    let request = host.request();
    host.answer_batch(&request, vec![Ok(IssuedNumber::default())]);
    assert_eq!((host.outcomes(), host.now_ms), (vec![(probe, Ok(()))], 10_000));
}

#[test]
fn a_call_of_a_series_that_has_to_pause_holds_no_other_up() {
    let mut host = Host::default();
    let calls = ["busy", "bad", "good"].map(|reference| host.want_number(reference));
    let (request, bad) = (host.request(), Error::invalid("bad"));
    let busy = Error::new(Code::QuotaExceeded, "busy").retry_after(4_000);
    host.answer_batch(&request, vec![Err(busy), Err(bad.clone()), Ok(IssuedNumber::default())]);
    assert_eq!(host.outcomes(), [(calls[1], Err(bad)), (calls[2], Ok(()))]);

    host.want_number("later");
    let request = host.request();
    assert_eq!((refs(&request), host.now_ms), (vec!["later"], 0));
    host.answer_batch(&request, vec![Ok(IssuedNumber::default())]);
    let request = host.request();
    assert_eq!((refs(&request), host.now_ms), (vec!["busy"], 4_000));
}

#[test]
fn a_refusal_of_a_whole_batch_ends_only_the_calls_in_it() {
    let mut host = Host::default();
    (0..501).for_each(|index| _ = host.want_number(&index.to_string()));
    let request = host.request();
    host.answer(&request, Err(Error::new(Code::Forbidden, "no").into()));
    assert_eq!(refs(&host.request()), ["500"]);
    assert_eq!((host.ended.len(), host.now_ms), (500, 0));
}

#[test]
fn a_reserve_that_is_refused_gives_way_to_an_online_lease() {
    let mut options = Options::default();
    options.reserve = Some(Reserve::Ms(3_600_000));
    let mut host = Host { minter: Minter::new(options).unwrap(), ..Host::default() };
    host.want(1, 10_000);
    let refusal = Error::new(Code::QuotaExceeded, "quota").retry_after(3_600_000);
    for is_offline in [true, false] {
        let request = host.request();
        assert_eq!((request.lease.unwrap().offline, host.now_ms, host.ended.len()), (is_offline, 0, 0));
        host.answer(&request, Err(refusal.clone().into()));
    }
    assert_eq!(host.outcomes()[0].1, Err(refusal));
}
