use mintid::client::{self, Action, Failure, Goal, Key, Minted, Options, Rejection, Reserve};
use mintid::internal::holder_of;
use mintid::{Error, NumberRequest};
use mintid_boundary::MintError;
use mintid_boundary::values::{self, to_js};
use wasm_bindgen::prelude::*;

use crate::NONE;
use crate::convert::{Caught, device, grant, jitter, ms, now, numbers};
use crate::past::Past;
use crate::writer::to_ids;

#[wasm_bindgen(typescript_custom_section)]
const ACTION: &str = "export type Action =
  | [kind: 'deliver', call: number, minted: unknown]
  | [kind: 'reject', call: number, error: Error]
  | [kind: 'send', request: number, path: string, body: unknown, patienceMs: number]
  | [kind: 'store', transaction: number]
  | [kind: 'report']
  | [kind: 'warn', unused: number, error: Error]
  | [kind: 'wait', atMs: number, inMs: number, isIdle: boolean];";

#[wasm_bindgen]
pub enum Kind {
    Deliver = "deliver",
    Reject = "reject",
    Send = "send",
    Store = "store",
    Report = "report",
    Warn = "warn",
    Wait = "wait",
}

fn action(kind: Kind, key: f64, first: JsValue, second: JsValue, third: f64) -> JsValue {
    js_sys::Array::of5(&kind.into(), &key.into(), &first, &second, &third.into()).into()
}

fn timeout(timeout_ms: Option<f64>) -> u64 {
    timeout_ms.map_or(client::Minter::DEFAULT_TIMEOUT_MS, ms)
}

#[wasm_bindgen]
pub struct Minter {
    minter: client::Minter,
    /// The last error that the host caught. Calls get that very object, with its stack and its own cause.
    caught: Option<(Error, JsValue)>,
    may_rewind: bool,
    is_series: bool,
}

impl From<client::Minter> for Minter {
    fn from(minter: client::Minter) -> Self {
        Self { minter, caught: None, may_rewind: false, is_series: false }
    }
}

impl Minter {
    /// The minter, for a call that is made at `wall`.
    fn at(&mut self, wall: f64) -> &mut client::Minter {
        if std::mem::take(&mut self.may_rewind) {
            holder_of(&mut self.minter).rewind_to(ms(wall));
        }
        &mut self.minter
    }

    fn remember(&mut self, caught: Caught) -> Error {
        let error = Error::from(&caught);
        self.caught = Some((error.clone(), caught.into()));
        error
    }

    fn error_to_js(&self, error: Error) -> JsValue {
        match &self.caught {
            Some((last, caught)) if *last == error => caught.clone(),
            _ => MintError::from(error).into(),
        }
    }

    fn rejection_to_js(&self, Rejection { error, cause }: Rejection) -> JsValue {
        let error = self.error_to_js(error);
        if let Some(cause) = cause {
            error.unchecked_ref::<js_sys::Error>().set_cause(&self.error_to_js(*cause));
        }
        error
    }
}

#[wasm_bindgen]
impl Minter {
    #[wasm_bindgen(constructor)]
    pub fn new(
        is_request_scoped: bool,
        keep_warm: bool,
        ready: u32,
        reserve_ms: Option<f64>,
        reserve_count: Option<f64>,
        slice: Option<f64>,
        is_stored: bool,
    ) -> Result<Self, MintError> {
        let mut options = Options::default();
        options.reserve = reserve_ms.map(ms).map(Reserve::Ms).or(reserve_count.map(ms).map(Reserve::Count));
        (options.is_request_scoped, options.keep_warm) = (is_request_scoped, keep_warm);
        (options.ready, options.slice, options.is_stored) = (ready.into(), slice.map(ms), is_stored);
        Ok(client::Minter::new(options)?.into())
    }

    pub fn fixed(layout: JsValue, worker: u32, wall: f64) -> Result<Self, MintError> {
        Ok(client::Minter::fixed(values::layout(layout)?, worker, ms(wall))?.into())
    }

    #[wasm_bindgen(js_name = forBackfill)]
    pub fn for_backfill() -> Self {
        client::Minter::for_backfill().into()
    }

    #[wasm_bindgen(js_name = takePast)]
    pub fn take_past(&mut self, wall: f64) -> Result<Past, MintError> {
        Ok(Past(self.minter.take_past(ms(wall))?))
    }

    #[wasm_bindgen(js_name = skipPast)]
    pub fn skip_past(&mut self, id: u64) -> Result<(), MintError> {
        Ok(self.minter.skip_past(id)?)
    }

    /// For tests: a fixed worker ID starts afresh if the next call finds that the clock has been set back.
    #[wasm_bindgen(js_name = allowRewind)]
    pub fn allow_rewind(&mut self) {
        self.may_rewind = true;
    }

    #[wasm_bindgen(js_name = watchClock)]
    pub fn watch_clock(&mut self, wall: f64, steady: f64) -> bool {
        self.minter.watch_clock(now(wall, steady))
    }

    #[wasm_bindgen(js_name = dropLeases)]
    pub fn drop_leases(&mut self) {
        self.minter.drop_leases();
    }

    pub fn copied(&mut self) {
        self.minter.copied();
    }

    pub fn cancel(&mut self, call: f64) {
        self.minter.cancel(ms(call));
    }

    /// Whether `unchecked` needs the time.
    #[wasm_bindgen(getter)]
    pub fn timed(&self) -> bool {
        self.minter.is_timed()
    }

    /// Whether every call for IDs needs a request.
    #[wasm_bindgen(getter)]
    pub fn strict(&self) -> bool {
        self.minter.is_strict()
    }

    /// The fast path: an ID, or -1 if something must be decided.
    pub fn unchecked(&mut self, wall: f64) -> i64 {
        match self.minter.mint_unchecked(wall as u64) {
            Some(id) => id as i64,
            None => NONE,
        }
    }

    /// An ID, or -1 if the call would have to wait.
    pub fn mint(&mut self, wall: f64) -> i64 {
        self.at(wall).try_mint(ms(wall)).map_or(NONE, |id| id as i64)
    }

    /// An ID, or else it throws why there is none.
    #[wasm_bindgen(js_name = mintOrThrow)]
    pub fn mint_or_throw(&mut self, wall: f64) -> Result<i64, JsValue> {
        self.at(wall).try_mint(ms(wall)).map(|id| id as i64).map_err(|rejection| self.rejection_to_js(rejection))
    }

    #[wasm_bindgen(js_name = isOpen)]
    pub fn is_open(&mut self, wall: f64) -> bool {
        self.minter.is_open(ms(wall))
    }

    /// `goal` is a number of IDs, `'open'` or `'stock'`.
    pub fn want(
        &mut self,
        #[wasm_bindgen(unchecked_param_type = "number | 'open' | 'stock'")] goal: JsValue,
        timeout_ms: Option<f64>,
        wall: f64,
        steady: f64,
    ) -> f64 {
        let named = || if goal.as_string().as_deref() == Some("open") { Goal::Open } else { Goal::Stock };
        let goal = goal.as_f64().map_or_else(named, |count| Goal::Ids(count as u64));
        self.at(wall).want(goal, timeout(timeout_ms), now(wall, steady)) as f64
    }

    #[wasm_bindgen(js_name = wantNumber)]
    pub fn want_number(
        &mut self,
        key: Option<String>,
        reference: String,
        date: Option<String>,
        timeout_ms: Option<f64>,
        wall: f64,
        steady: f64,
    ) -> f64 {
        self.is_series = true;
        let request = NumberRequest { key, reference: Some(reference), date };
        self.minter.want_number(request, timeout(timeout_ms), now(wall, steady)) as f64
    }

    pub fn join(&mut self, first: f64) {
        self.minter.join(ms(first));
    }

    /// `undefined` means that there is nothing to do, and no timer to set.
    #[wasm_bindgen(unchecked_return_type = "Action | undefined")]
    pub fn poll(&mut self, call: Option<f64>, wall: f64, steady: f64) -> Result<JsValue, MintError> {
        let plain = |kind, key: Key, value| action(kind, key as f64, value, JsValue::UNDEFINED, 0.0);
        Ok(match self.minter.poll(call.map(ms), now(wall, steady)) {
            Action::Deliver(call, Minted { number: Some(number), .. }) => plain(Kind::Deliver, call, to_js(&number)?),
            Action::Deliver(call, minted) => plain(Kind::Deliver, call, to_ids(minted)),
            Action::Reject(call, rejection) => plain(Kind::Reject, call, self.rejection_to_js(rejection)),
            Action::Send(request) => {
                let body = request.lease.as_ref().map(to_js).or(request.numbers.as_ref().map(to_js));
                let body = body.transpose()?.unwrap_or_default();
                action(Kind::Send, request.key as f64, request.path().into(), body, request.patience_ms as f64)
            }
            Action::Store(transaction) => plain(Kind::Store, transaction, JsValue::UNDEFINED),
            Action::Report(_) => plain(Kind::Report, 0, JsValue::UNDEFINED),
            Action::Warn(error) => plain(Kind::Warn, 0, self.error_to_js(error)),
            Action::Wait(None) => JsValue::UNDEFINED,
            Action::Wait(Some(timer)) => {
                action(Kind::Wait, timer.at_ms as f64, (timer.in_ms as f64).into(), timer.is_idle.into(), 0.0)
            }
        })
    }

    pub fn woke(&mut self, at_ms: f64, wall: f64, steady: f64) {
        self.minter.woke(ms(at_ms), now(wall, steady));
    }

    /// `ids` is the key of that name in `body`.
    pub fn receive(&mut self, request: f64, body: JsValue, ids: JsValue, stripe: Option<u32>, wall: f64, steady: f64) {
        let grant = if self.is_series { numbers(body) } else { grant(body, ids, stripe) };
        self.minter.receive(ms(request), grant.map_err(Failure::from), now(wall, steady), jitter());
    }

    pub fn failed(&mut self, request: f64, error: Caught, is_unreachable: bool, wall: f64, steady: f64) {
        let failure = Failure { error: self.remember(error), is_unreachable };
        self.minter.receive(ms(request), Err(failure), now(wall, steady), jitter());
    }

    /// The record to write in place of `record`, or `undefined` to leave it.
    pub fn update(&mut self, transaction: f64, record: JsValue, wall: f64, steady: f64) -> Result<JsValue, MintError> {
        let mut device = device(record)?;
        let has_changed = self.minter.update(ms(transaction), &mut device, now(wall, steady))?;
        Ok(if has_changed { to_js(&device)? } else { JsValue::UNDEFINED })
    }

    pub fn committed(&mut self, transaction: f64, error: Option<Caught>, wall: f64, steady: f64) {
        let outcome = error.map_or(Ok(()), |error| Err(self.remember(error)));
        self.minter.committed(ms(transaction), outcome, now(wall, steady));
    }

    #[wasm_bindgen(js_name = setOnline)]
    pub fn set_online(&mut self, is_online: bool) {
        self.minter.set_online(is_online);
    }

    #[wasm_bindgen(unchecked_return_type = "{ left: number; wanted: number; low: boolean }")]
    pub fn stock(&mut self, wall: f64) -> Result<JsValue, MintError> {
        Ok(to_js(&self.minter.stock(ms(wall)))?)
    }

    pub fn close(&mut self) {
        self.minter.close();
    }
}
