//! What the journal's rules need of the runtime. The stores themselves are in `pkg/src/journal`.

use std::pin::pin;

use futures_util::future::{Either, select};
use mintid::{Code, Error, Result};
use mintid_ledger::FolderCopy;
use mintid_ledger::journal::{Host, Identity, JournalStore, Object, Standing};
use wasm_bindgen::prelude::*;
use worker::js_sys::{Array, Promise};
use worker::wasm_bindgen_futures::JsFuture;

use crate::link;
use crate::messages::JournalCommand;
use crate::platform::{Bindings, Thrown, new_uuid, now_ms, sleep};

/// How long one read or write of the journal may take.
const PATIENCE_MS: u64 = 5_000;

#[wasm_bindgen]
extern "C" {
    /// A `Site` of `pkg/src/worker/site.ts`.
    pub type Site;
    #[wasm_bindgen(method, getter)]
    fn journal(this: &Site) -> Option<Journal>;
    #[wasm_bindgen(method, getter)]
    fn server(this: &Site) -> String;
    #[wasm_bindgen(method, getter)]
    fn boot(this: &Site) -> String;
    #[wasm_bindgen(method, getter)]
    fn label(this: &Site) -> String;
    #[wasm_bindgen(method, getter)]
    fn copy(this: &Site) -> Option<String>;

    /// A `JournalStore` of `pkg/src/journal/store.ts`.
    pub type Journal;
    #[wasm_bindgen(method, js_name = get)]
    fn begin_get(this: &Journal, key: &str) -> Promise;
    #[wasm_bindgen(method, js_name = put)]
    fn begin_put(this: &Journal, key: &str, body: &str, replaces: Option<&str>) -> Promise;
    #[wasm_bindgen(method, js_name = list)]
    fn begin_list(this: &Journal, folder: &str, after: &str, limit: u32) -> Promise;

    type StoredObject;
    #[wasm_bindgen(method, getter)]
    fn body(this: &StoredObject) -> String;
    #[wasm_bindgen(method, getter)]
    fn version(this: &StoredObject) -> String;
}

async fn answer(promise: Promise) -> Result<JsValue> {
    let cause = match select(JsFuture::from(promise), pin!(sleep(PATIENCE_MS))).await {
        Either::Left((Ok(value), _)) => return Ok(value),
        Either::Left((Err(thrown), _)) => thrown.unchecked_into::<Thrown>().message().unwrap_or_default(),
        Either::Right(_) => format!("no answer within {PATIENCE_MS} ms"),
    };
    Err(Error::new(Code::Unavailable, format!("the journal is out of reach: {cause}")).retry_after(1_000))
}

impl JournalStore for Journal {
    async fn get(&self, key: &str) -> Result<Option<Object>> {
        let found: StoredObject = answer(self.begin_get(key)).await?.unchecked_into();
        Ok(found.is_object().then(|| Object { body: found.body(), version: found.version() }))
    }

    async fn put(&self, key: &str, body: &str, replaces: Option<&str>) -> Result<Option<String>> {
        Ok(answer(self.begin_put(key, body, replaces)).await?.as_string())
    }

    async fn list(&self, folder: &str, after: &str, limit: u32) -> Result<Vec<String>> {
        let names: Array = answer(self.begin_list(folder, after, limit)).await?.unchecked_into();
        Ok(names.iter().filter_map(|name| name.as_string()).collect())
    }
}

/// The server that an object is part of.
pub struct Server {
    pub bindings: Bindings,
    pub copy: Option<FolderCopy>,
    journal: Option<Journal>,
    identity: Identity,
}

impl Server {
    pub fn new(bindings: Bindings) -> Self {
        let site = bindings.site();
        let identity = Identity { server: site.server(), boot: site.boot(), label: site.label() };
        let copy = site.copy().map(|json| serde_json::from_str(&json).expect("mintid serve writes MINTID_COPY"));
        Self { bindings, copy, journal: site.journal(), identity }
    }
}

impl Host for Server {
    type Journal = Journal;

    fn journal(&self) -> Option<&Journal> {
        self.journal.as_ref()
    }

    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn now_ms(&self) -> u64 {
        now_ms()
    }

    fn nonce(&self) -> Result<String> {
        Ok(new_uuid())
    }

    async fn standing(&self) -> Result<Standing> {
        link::journal(&self.bindings, JournalCommand::Check).await
    }
}
