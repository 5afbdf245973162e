//! Keeping a self-hosted server within its limit on open files.
//!
//! workerd holds three files open for each object until it has been idle for ten seconds, and a backup can wake
//! thousands in that time. So only as many as `MINTID_MAX_AWAKE` says stay awake, and the others close as soon as they are
//! idle. Cloudflare has no such limit, and does not set the variable.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use worker::js_sys::Function;

use super::sweep::Storage;
use crate::messages::CLOSED_IDLE;
use crate::platform::{Bindings, now_ms};

/// By this long after its last call, workerd has closed an object.
const EVICTED_MS: u64 = 15_000;
/// Longer than the pause between the steps of one operation.
const LINGER_MS: u32 = 40;

#[wasm_bindgen]
extern "C" {
    pub type ObjectState;
    #[wasm_bindgen(method, getter)]
    fn abort(this: &ObjectState) -> Function;
    #[wasm_bindgen(method, getter)]
    pub fn storage(this: &ObjectState) -> Storage;
    #[wasm_bindgen(js_name = setTimeout)]
    fn set_timeout(callback: &Function, wait_ms: u32, argument: &str) -> JsValue;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(timer: &JsValue);
}

thread_local! {
    /// When each object that stays awake was last called. In workerd they all share one isolate.
    static OPEN_OBJECTS: RefCell<Vec<Rc<Cell<u64>>>> = RefCell::default();
}

/// What an object does when no call comes.
pub enum IdlePolicy {
    Unlimited,
    StayOpen { called_at_ms: Rc<Cell<u64>> },
    Close { abort: Function, timer: Cell<JsValue>, calls: Cell<u32> },
}

/// Keeps an object open while it lasts, since a write to the journal may take any time.
pub struct Busy(Rc<IdlePolicy>);

impl IdlePolicy {
    pub fn choose(state: &ObjectState, bindings: &Bindings) -> Self {
        let Some(limit) = bindings.max_awake().as_string().and_then(|text| text.parse().ok()) else {
            return Self::Unlimited;
        };
        OPEN_OBJECTS.with_borrow_mut(|open| {
            let called_at_ms = Rc::new(Cell::new(now_ms()));
            open.retain(|other| called_at_ms.get().abs_diff(other.get()) < EVICTED_MS);
            if open.len() >= limit {
                return Self::Close {
                    abort: state.abort().bind0(state),
                    timer: JsValue::UNDEFINED.into(),
                    calls: 0.into(),
                };
            }
            open.push(called_at_ms.clone());
            Self::StayOpen { called_at_ms }
        })
    }

    pub fn busy(self: &Rc<Self>) -> Busy {
        match &**self {
            Self::Unlimited => {}
            Self::StayOpen { called_at_ms } => called_at_ms.set(now_ms()),
            Self::Close { timer, calls, .. } => {
                clear_timeout(&timer.take());
                calls.update(|calls| calls + 1);
            }
        }
        Busy(self.clone())
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        // The timer calls `abort` itself: that ends the script which is running, so no wasm may be on the stack.
        if let IdlePolicy::Close { abort, timer, calls } = &*self.0
            && calls.replace(calls.get() - 1) == 1
        {
            timer.set(set_timeout(abort, LINGER_MS, CLOSED_IDLE));
        }
    }
}
