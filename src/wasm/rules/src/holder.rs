//! The holder and the ticket client. Times are `Date.now()`, and IDs are `bigint`s.

use mintid::holder::{self, Appetite, Reserve, Stall, Stock};
use mintid::{Code, Decimal, Error, Lease, Run, Segment};
use mintid_boundary::MintError;
use wasm_bindgen::prelude::*;

use crate::values::{self, from_js, to_js};

/// Stands for "no ID", which costs less to return than `undefined`.
const NONE: i64 = -1;
const CHUNK_IDS: usize = 2_048;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "BigInt64Array")]
    pub type Ids;
    #[wasm_bindgen(method, getter)]
    fn length(this: &Ids) -> u32;
    #[wasm_bindgen(method)]
    fn set(this: &Ids, ids: &[i64], offset: u32);

    /// A `MintError` that the driver has caught.
    #[wasm_bindgen(typescript_type = "{ code: string; message: string; retryAfterMs?: number }")]
    pub type Failure;
    #[wasm_bindgen(method, getter)]
    fn code(this: &Failure) -> String;
    #[wasm_bindgen(method, getter)]
    fn message(this: &Failure) -> String;
    #[wasm_bindgen(method, getter = retryAfterMs)]
    fn retry_after_ms(this: &Failure) -> Option<f64>;

    #[wasm_bindgen(js_namespace = Math)]
    fn random() -> f64;
}

impl From<&Failure> for Error {
    fn from(failure: &Failure) -> Self {
        // A code from a newer server is a refusal, as far as retrying goes.
        let code = Code::from_name(&failure.code()).unwrap_or(Code::Conflict);
        Self { code, message: failure.message().into(), retry_after_ms: failure.retry_after_ms().map(ms) }
    }
}

/// A clock reading or a span from JavaScript, cut to where no sum of a few of them overflows.
pub fn ms(value: f64) -> u64 {
    (value as u64).min(1 << 52)
}

pub fn jitter() -> u8 {
    (random() * 256.0) as u8
}

pub fn lease(reply: JsValue) -> mintid::Result<Lease> {
    from_js(reply, Code::Unavailable, "the reply is not a lease")
}

pub fn reserve(is_time: bool, amount: f64) -> mintid::Result<Reserve> {
    if is_time { Reserve::Ms(amount as u64) } else { Reserve::Count(amount as u64) }.checked()
}

#[wasm_bindgen(js_name = checkName)]
pub fn check_name(name: &str) -> Result<(), MintError> {
    Ok(mintid::check_name(name)?)
}

/// Copies runs into a JavaScript array, a chunk at a time.
struct Writer<'a> {
    out: &'a Ids,
    written: u32,
    chunk: Vec<i64>,
}

impl Writer<'_> {
    fn push(&mut self, run: Run) {
        for id in run {
            self.chunk.push(id as i64);
            if self.chunk.len() == CHUNK_IDS {
                self.flush();
            }
        }
    }

    fn flush(&mut self) -> u32 {
        self.out.set(&self.chunk, self.written);
        self.written += self.chunk.len() as u32;
        self.chunk.clear();
        self.written
    }
}

#[wasm_bindgen]
pub struct Pending(pub(crate) holder::Pending);

#[wasm_bindgen]
impl Pending {
    #[wasm_bindgen(getter, unchecked_return_type = "{ count?: number }")]
    pub fn request(&self) -> Result<JsValue, MintError> {
        Ok(to_js(&self.0.request)?)
    }

    #[wasm_bindgen(getter = patienceMs)]
    pub fn patience_ms(&self) -> u32 {
        self.0.patience_ms as u32
    }
}

#[wasm_bindgen]
pub struct Holder {
    holder: holder::Holder,
    reserve: Option<Reserve>,
    wait_ms: u64,
}

impl Holder {
    fn of(holder: holder::Holder) -> Self {
        Self { holder, reserve: None, wait_ms: 0 }
    }

    fn mint_run(&mut self, now: f64, wanted: u32) -> mintid::Result<Option<Run>> {
        match self.holder.mint(ms(now), wanted.into()) {
            Ok(run) => return Ok(Some(run)),
            Err(Stall::Failed(error)) => return Err(error),
            Err(Stall::Wait(wait_ms)) => self.wait_ms = wait_ms,
            Err(Stall::Dry) => self.wait_ms = 0,
        }
        Ok(None)
    }
}

#[wasm_bindgen]
impl Holder {
    pub fn adaptive() -> Self {
        Self::of(holder::Holder::new(Appetite::Adaptive))
    }

    pub fn sliced() -> Self {
        Self::of(holder::Holder::new(Appetite::Slices))
    }

    pub fn reserving(is_time: bool, amount: f64) -> Result<Self, MintError> {
        let reserve = reserve(is_time, amount)?;
        Ok(Self { reserve: Some(reserve), ..Self::of(holder::Holder::new(Appetite::Reserve(reserve))) })
    }

    pub fn fixed(layout: JsValue, worker: u32, now: f64) -> Result<Self, MintError> {
        let layout = values::layout(layout)?;
        // At a Worker's top level the clock reads 0, so the check waits for the first ID.
        if now > 0.0 {
            layout.check_mints_at(ms(now))?;
        }
        Ok(Self::of(holder::Holder::fixed(layout, worker)?))
    }

    /// Equal for any two layouts that mint the same IDs, whatever their fields are called.
    #[wasm_bindgen(js_name = layoutKey)]
    pub fn layout_key(layout: JsValue) -> Result<String, MintError> {
        let layout = values::layout(layout)?;
        let sequence_shift = layout.fields().find(|field| field.name == "sequence").map_or(0, |field| field.shift);
        let shifts = u64::from(layout.time_shift() * 64 + sequence_shift);
        Ok(format!("{} {} {} {shifts}", layout.epoch_ms(), layout.tick_ms(), layout.ids_per_tick()))
    }

    #[wasm_bindgen(js_name = skipPast)]
    pub fn skip_past(&mut self, id: u64) -> Result<(), MintError> {
        Ok(self.holder.skip_past(id)?)
    }

    #[wasm_bindgen(getter)]
    pub fn timed(&self) -> bool {
        self.holder.is_timed()
    }

    /// The fast path: an ID, or -1 if `mint` must decide.
    pub fn unchecked(&mut self, now: f64) -> i64 {
        match self.holder.mint_unchecked(now as u64) {
            Some(id) => id as i64,
            None => NONE,
        }
    }

    /// An ID, or -1: then see `waitMs`.
    pub fn mint(&mut self, now: f64) -> Result<i64, MintError> {
        Ok(self.mint_run(now, 1)?.map_or(NONE, |run| run.first as i64))
    }

    /// Fills `out` from `written` on, and returns how far it got. If that is not the end, see `waitMs`.
    pub fn fill(&mut self, out: &Ids, written: u32, now: f64) -> Result<u32, MintError> {
        let mut writer = Writer { out, written, chunk: Vec::new() };
        let mut wanted = out.length().saturating_sub(written);
        while wanted > 0
            && let Some(run) = self.mint_run(now, wanted)?
        {
            wanted -= run.count as u32;
            writer.push(run);
        }
        Ok(writer.flush())
    }

    /// Why minting last stopped: the time to wait, or 0 for want of a lease.
    #[wasm_bindgen(getter = waitMs)]
    pub fn wait_ms(&self) -> f64 {
        self.wait_ms as f64
    }

    pub fn waited(&mut self, now: f64, wait_ms: f64) {
        self.holder.waited(ms(now), ms(wait_ms));
    }

    #[wasm_bindgen(js_name = renewalInMs)]
    pub fn renewal_in_ms(&mut self, now: f64) -> Option<f64> {
        self.holder.renewal_in_ms(ms(now)).map(|wait_ms| wait_ms as f64)
    }

    pub fn left(&mut self, now: f64) -> f64 {
        self.holder.left(ms(now)) as f64
    }

    /// `undefined` unless it holds a reserve.
    pub fn stock(&mut self, now: f64) -> Result<JsValue, MintError> {
        Ok(to_js(&self.reserve.map(|reserve| Stock::new(reserve, self.holder.left(ms(now)))))?)
    }

    pub fn request(&mut self, now: f64, wanted: u32) -> Pending {
        Pending(self.holder.request(ms(now), wanted.into()))
    }

    pub fn install(&mut self, pending: &Pending, reply: JsValue, now: f64) -> Result<(), MintError> {
        Ok(self.holder.install(&pending.0, lease(reply)?, ms(now))?)
    }

    /// The pause before a retry, if one may help.
    pub fn failed(&mut self, failure: &Failure, now: f64) -> Option<f64> {
        self.holder.failed(&failure.into(), ms(now), jitter()).map(|pause_ms| pause_ms as f64)
    }

    pub fn fail(&mut self, failure: &Failure) {
        self.holder.fail(failure.into());
    }
}

#[wasm_bindgen]
#[derive(Default)]
pub struct Tickets(holder::Tickets);

#[wasm_bindgen]
impl Tickets {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    pub fn request(&mut self, now: f64, wanted: u32) -> Result<Pending, MintError> {
        Ok(Pending(self.0.request(ms(now), wanted.into())?))
    }

    /// Copies a reply's `ids` into `out` from `written` on, and returns how far it got.
    pub fn accept(
        &mut self,
        pending: &Pending,
        ids: JsValue,
        stripe: u32,
        out: &Ids,
        written: u32,
    ) -> Result<u32, MintError> {
        let ids: Vec<Decimal> = from_js(ids, Code::Unavailable, "the reply holds no IDs")?;
        let (first, step) = match ids[..] {
            [Decimal(first), Decimal(second), ..] => (first, second.saturating_sub(first)),
            _ => (ids.first().map_or(0, |only| only.0), 1),
        };
        let run = self
            .0
            .accept(&pending.0, Segment { run: Run { first, count: ids.len() as u64, step }, stripe, generation: 0 })?;
        let mut writer = Writer { out, written, chunk: Vec::new() };
        writer.push(run);
        Ok(writer.flush())
    }

    pub fn failed(&mut self, failure: &Failure, now: f64) -> Option<f64> {
        self.0.failed(&failure.into(), ms(now), jitter()).map(|pause_ms| pause_ms as f64)
    }
}
