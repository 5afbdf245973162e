//! A series' calls. Those that wait together share a request, and each gets its own number or error.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::Minter;
use crate::client::backoff::MAX_QUIET_MS;
use crate::client::holder::repeated_reply;
use crate::client::host::{Failure, Goal, Grant, Key, Now, Request, wrong_reply};
use crate::client::queue::Document;
use crate::protocol::series::{MAX_NUMBERS, NumberBatch, NumberResults};
use crate::{Code, IssuedNumber, NumberRequest, Result};

/// The most text in a batch of several calls.
const MAX_BATCH_BYTES: usize = 64 * 1024;

/// What a minter knows of a series.
#[derive(Clone, Debug)]
pub(super) struct Batches {
    /// The calls in the last batch, in order, and what its answer must repeat.
    sent: Vec<Key>,
    id: Option<String>,
    /// The most calls in a batch. It halves when something on the way finds one too large.
    most: usize,
    /// Until then, every call is pausing after a failure of its own.
    pub next_ms: u64,
}

impl Minter {
    /// Notes a call for a number of a series, as [`want`](Self::want) does one for IDs. One minter serves only one of
    /// the two. The request may be sent several times, so it [needs a ref](NumberRequest::ensure_reference).
    pub fn want_number(&mut self, request: NumberRequest, timeout_ms: u64, now: Now) -> Key {
        self.batches.get_or_insert(Batches { sent: Vec::new(), id: None, most: MAX_NUMBERS, next_ms: 0 }).next_ms = 0;
        self.enqueue(Goal::Ids(1), Some(Document { request, ..Document::default() }.into()), timeout_ms, now)
    }

    pub(super) fn next_batch(&mut self, owner: Key) -> Option<Request> {
        let now_ms = self.now_ms;
        let batches = self.batches.as_mut().filter(|batches| batches.next_ms <= now_ms)?;
        let (mut requests, mut bytes) = (Vec::new(), 0);
        batches.sent.clear();
        self.queue.all().for_each(|call| call.asked = 0);
        for call in self.queue.live(now_ms) {
            let Some(Document { request, .. }) = call.document.as_deref().filter(|it| it.retry_ms <= now_ms) else {
                continue;
            };
            bytes +=
                [&request.key, &request.reference, &request.date].into_iter().flatten().map(String::len).sum::<usize>();
            if requests.len() == batches.most || (bytes > MAX_BATCH_BYTES && !requests.is_empty()) {
                break;
            }
            requests.push(request.clone());
            batches.sent.push(call.key);
            call.asked = 1;
        }
        if requests.is_empty() {
            batches.next_ms = self.queue.all().filter_map(|call| Some(call.document.as_ref()?.retry_ms)).min()?;
            return None;
        }
        // From the content, so that it needs no entropy. An earlier answer to the very same requests is still true.
        batches.id = Some(BuildHasherDefault::<DefaultHasher>::new().hash_one(&requests).to_string());
        let (calls, batch) = (requests.len(), NumberBatch { id: batches.id.clone(), requests });
        Some(Request { numbers: Some(batch), ..self.send(None, calls as u64, calls, owner) })
    }

    pub(super) fn conclude_batch(&mut self, outcome: std::result::Result<Grant, Failure>, jitter: u8) {
        let Some(batches) = &mut self.batches else { return };
        let sent = std::mem::take(&mut batches.sent);
        let results = outcome.and_then(|grant| match grant {
            Grant::Numbers(NumberResults { id, results }) if id == batches.id && results.len() == sent.len() => {
                Ok(results)
            }
            Grant::Numbers(_) => Err(repeated_reply().into()),
            _ => Err(wrong_reply().into()),
        });
        match results {
            Ok(results) => {
                batches.most = (batches.most + 1).min(MAX_NUMBERS);
                self.note_results(&results, jitter);
                sent.into_iter().zip(results).for_each(|(call, result)| self.settle(call, result, jitter));
            }
            Err(failure) if failure.error.code == Code::TooLarge && sent.len() > 1 => batches.most = sent.len() / 2,
            Err(failure) => {
                let error = failure.error.clone();
                if self.note_failure(failure, true, jitter).is_some() {
                    sent.into_iter().for_each(|call| self.queue.end(call, Some(error.clone().into())));
                    self.requests.lift_pause();
                }
            }
        }
    }

    /// A batch of which nothing was available counts towards an outage. It pauses no other call, since that may be for
    /// another stripe.
    fn note_results(&mut self, results: &[Result<IssuedNumber>], jitter: u8) {
        let is_away = |result: &Result<_>| result.as_ref().is_err_and(|error| error.code == Code::Unavailable);
        match results.first() {
            Some(Err(error)) if results.iter().all(is_away) => {
                self.requests.failed(error.clone().into(), self.now_ms, jitter);
                self.requests.lift_pause();
            }
            _ => self.requests.succeeded(),
        }
    }

    /// Ends a call with its result, or has it pause if a retry may help in time.
    fn settle(&mut self, key: Key, result: Result<IssuedNumber>, jitter: u8) {
        let (now_ms, retries) = (self.now_ms, self.retries());
        let Some(call) = self.queue.get(key) else { return };
        let error = match result {
            Ok(number) => {
                call.minted.number = Some(number.into());
                return self.queue.end(key, None);
            }
            Err(error) => error,
        };
        let Some(document) = &mut call.document else { return };
        match document.backoff.failed(&error, now_ms, jitter) {
            Some(pause_ms) if retries && now_ms.saturating_add(pause_ms) < call.deadline_ms => {
                (document.retry_ms, document.failure) = (now_ms + pause_ms.min(MAX_QUIET_MS), Some(error));
            }
            _ => self.queue.end(key, Some(error.into())),
        }
    }
}
