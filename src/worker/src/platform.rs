//! The few things asked of the runtime. They are bound directly, because they are on every request's path.

use std::cell::OnceCell;
use std::time::Duration;

use wasm_bindgen::prelude::*;
use worker::js_sys::{Date, Promise};
use worker::web_sys::{Request, Response};

use crate::coordinator::Site;

#[wasm_bindgen]
extern "C" {
    /// Read anew for each request: an isolate can outlive a change of its secrets.
    #[derive(Clone)]
    pub type Bindings;
    #[wasm_bindgen(method, getter = MINTID_ADMIN_TOKEN)]
    pub fn admin_token(this: &Bindings) -> JsValue;
    #[wasm_bindgen(method, getter = MINTID_TOKEN_KEY)]
    pub fn token_key(this: &Bindings) -> JsValue;
    #[wasm_bindgen(method, getter = MINTID_TOKEN_KEY_SECONDARY)]
    pub fn secondary_token_key(this: &Bindings) -> JsValue;
    #[wasm_bindgen(method, getter = MINTID_PAUSED)]
    pub fn paused(this: &Bindings) -> JsValue;
    #[wasm_bindgen(method, getter = MINTID_TOKEN_AUDIENCE)]
    fn token_audience(this: &Bindings) -> JsValue;
    /// `mintid serve` sets this.
    #[wasm_bindgen(method, getter = MINTID_MAX_AWAKE)]
    pub fn max_awake(this: &Bindings) -> JsValue;
    #[wasm_bindgen(method, getter = COORDINATOR)]
    pub fn coordinators(this: &Bindings) -> Option<Namespace>;
    #[wasm_bindgen(method, getter = ASSETS)]
    pub fn assets(this: &Bindings) -> Option<Fetcher>;
    /// Set for a Durable Object.
    #[wasm_bindgen(method, getter, js_name = "mintid site")]
    pub fn site(this: &Bindings) -> Site;
    /// Set by `embed`. No variable or binding can have this name.
    #[wasm_bindgen(method, getter, js_name = "mintid embedding")]
    pub fn embedding(this: &Bindings) -> Option<Embedding>;

    pub type Embedding;
    /// Tells one call of `embed` from another.
    #[wasm_bindgen(method, getter)]
    pub fn id(this: &Embedding) -> u32;
    /// Whether the application itself is calling, and not someone over HTTP.
    #[wasm_bindgen(method, getter = isTrusted)]
    pub fn is_trusted(this: &Embedding) -> bool;
    #[wasm_bindgen(method)]
    fn declared(this: &Embedding, name: &str) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    pub fn names(this: &Embedding) -> Vec<String>;
    #[wasm_bindgen(method, getter = needsJournal)]
    pub fn needs_journal(this: &Embedding) -> bool;

    pub type Namespace;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    pub fn stub(this: &Namespace, name: &str, options: &JsValue) -> Result<Fetcher, Thrown>;
    #[wasm_bindgen(method, js_name = idFromName)]
    pub fn id_of(this: &Namespace, name: &str) -> ObjectId;

    pub type ObjectId;
    #[wasm_bindgen(method, js_name = toString)]
    pub fn text(this: &ObjectId) -> String;

    pub type Headers;
    #[wasm_bindgen(method)]
    pub fn get(this: &Headers, name: &JsValue) -> Option<String>;

    pub type Fetcher;
    #[wasm_bindgen(method, catch)]
    pub fn fetch(this: &Fetcher, request: &Request) -> Result<Promise, Thrown>;
    #[wasm_bindgen(method, catch, js_name = fetch)]
    pub fn fetch_url(this: &Fetcher, url: &str, init: &JsValue) -> Result<Promise, Thrown>;

    type EdgeRequest;
    #[wasm_bindgen(method, getter)]
    fn cf(this: &EdgeRequest) -> Option<Place>;
    type Place;
    #[wasm_bindgen(method, getter)]
    fn continent(this: &Place) -> Option<String>;

    /// An error of the runtime's.
    pub type Thrown;
    #[wasm_bindgen(method, getter)]
    pub fn retryable(this: &Thrown) -> Option<bool>;
    #[wasm_bindgen(method, getter)]
    pub fn overloaded(this: &Thrown) -> Option<bool>;
    #[wasm_bindgen(method, getter)]
    pub fn message(this: &Thrown) -> Option<String>;

    #[wasm_bindgen(js_namespace = crypto, js_name = randomUUID)]
    pub fn new_uuid() -> String;
    #[wasm_bindgen(js_name = String)]
    pub fn describe(thrown: &Thrown) -> String;

    #[wasm_bindgen(js_name = Response)]
    type AnyResponse;
    #[wasm_bindgen(constructor, js_class = Response)]
    fn new(body: Option<&str>, init: &JsValue) -> AnyResponse;
}

#[wasm_bindgen(module = "cloudflare:workers")]
extern "C" {
    #[wasm_bindgen(js_name = waitUntil)]
    pub fn wait_until(work: &JsValue);
}

impl Bindings {
    /// Whether this is `mintid serve`, whose objects are files on the same machine.
    pub fn is_self_hosted(&self) -> bool {
        !self.max_awake().is_undefined()
    }

    /// The JSON by which the application declares this source, if it does.
    pub fn declared(&self, name: &str) -> Option<String> {
        self.embedding()?.declared(name)
    }

    /// What a token's `aud` must name, if the server has been given one.
    pub fn audience(&self) -> Option<String> {
        self.token_audience()
            .as_string()
            .map(|audience| audience.trim().to_owned())
            .filter(|audience| !audience.is_empty())
    }
}

thread_local! {
    static CONTINENT: OnceCell<String> = const { OnceCell::new() };
}

/// An isolate stays in one data centre, so its first caller shows roughly where it is.
pub fn note_place(request: &Request) {
    let read = || request.unchecked_ref::<EdgeRequest>().cf().and_then(|place| place.continent()).unwrap_or_default();
    CONTINENT.with(|continent| _ = continent.get_or_init(read));
}

/// The two letters of the continent that this isolate is on, or nothing if Cloudflare has not said.
pub fn continent() -> String {
    CONTINENT.with(|continent| continent.get().cloned().unwrap_or_default())
}

pub fn response(body: Option<&str>, init: &JsValue) -> Response {
    AnyResponse::new(body, init).unchecked_into()
}

/// On Cloudflare this moves only at I/O.
pub fn now_ms() -> u64 {
    Date::now() as u64
}

pub fn sleep(wait_ms: u64) -> worker::Delay {
    Duration::from_millis(wait_ms).into()
}

pub fn jitter() -> u8 {
    (worker::js_sys::Math::random() * 256.0) as u8
}
