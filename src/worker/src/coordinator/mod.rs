//! The Durable Object. One instance is a stripe of a source, or the catalog of their names.

mod catalog;
mod declared;
mod forwarding;
mod host;
mod idle;
mod journal;
mod register;
mod sql;
mod store;
mod sweep;

use std::cell::{Cell, OnceCell};
use std::pin::pin;
use std::rc::Rc;

use futures_channel::oneshot;
use futures_util::future::{Either, select};
use mintid::{Code, Error, Result};
use mintid_ledger::journal::Stripe;
use mintid_ledger::{Command, Store};
use serde::Serialize;
use wasm_bindgen::JsCast;
use worker::{DurableObject, Env, Request, Response, State, durable_object};

use self::catalog::{ACTIVE_MS, Catalog};
use self::forwarding::Forwarding;
use self::host::Server;
pub use self::host::Site;
use self::idle::{IdlePolicy, ObjectState};
use self::journal::Registrar;
use self::sql::Database;
use self::store::SqlStore;
use self::sweep::Sweeper;
use crate::messages::{Answer, CatalogCommand, Declared, Message, Routed, VERSION};
use crate::platform::{now_ms, sleep};
use crate::text::{decode, to_json};
use crate::{link, log};

const MAINTAIN_AFTER_MS: u64 = 10;
/// How long a call waits for a declaration to reach a source's regions, one of which may be down.
const DECLARE_WITHIN_MS: u64 = 300;

#[durable_object(alarm)]
pub struct Coordinator {
    state: State,
    server: Rc<Server>,
    idle_policy: Rc<IdlePolicy>,
    database: Database,
    forwarding: Forwarding,
    registrar: Registrar,
    stripe: OnceCell<Rc<Stripe<SqlStore>>>,
    /// When the catalog was last told that this stripe is granting.
    announced_at_ms: Cell<u64>,
}

impl DurableObject for Coordinator {
    fn new(state: State, env: Env) -> Self {
        let database = Database::new(state.storage().sql());
        let (state, server) = (state._inner(), Server::new(env.unchecked_into()));
        let object: &ObjectState = state.unchecked_ref();
        Self {
            idle_policy: IdlePolicy::choose(object, &server.bindings).into(),
            registrar: Registrar::new(Catalog::new(database.clone()), Sweeper::new(object.storage())),
            forwarding: Forwarding::new(database.clone()),
            state: state.into(),
            server: server.into(),
            database,
            stripe: OnceCell::new(),
            announced_at_ms: 0.into(),
        }
    }

    /// The writes between two awaits are one transaction, and the output gate holds an answer until they are durable.
    async fn fetch(&self, mut request: Request) -> worker::Result<Response> {
        let url = request.inner().url();
        let (path, json) = match url.split_once('?') {
            Some((path, query)) => (path, decode(query)),
            None => (url.as_str(), request.text().await?.into()),
        };
        let message = serde_json::from_str(&json).ok().filter(|_| path.rsplit('/').next() == Some(VERSION));
        let answer = match message {
            Some(Message::Ledger { source, stripe, command, declared }) => {
                self.answer(self.handle(&source, stripe, *command, declared).await)
            }
            Some(Message::Forward(region)) => self.answer(self.forwarding.begin(region)),
            Some(Message::Catalog(command)) => self.answer(self.registrar.catalog.handle(command, now_ms())),
            Some(Message::Journal(command)) => {
                self.answer(Box::pin(self.registrar.handle(&self.server, command)).await)
            }
            None => self.answer::<()>(Err(Error::new(Code::Unavailable, "the coordinator runs another version"))),
        };
        Response::from_body(worker::ResponseBody::Body(answer.into_bytes()))
    }

    async fn alarm(&self) -> worker::Result<Response> {
        self.registrar.sweeper.go_on(&self.registrar, &self.server).await;
        Response::empty()
    }
}

impl Coordinator {
    fn answer<T: Serialize>(&self, outcome: Result<T>) -> String {
        to_json(&Answer { outcome, rows_written: self.database.take_rows_written() })
    }

    async fn handle(&self, source: &str, index: u32, command: Command, declared: Option<Declared>) -> Result<Routed> {
        let _busy = self.idle_policy.busy();
        let stripe =
            self.stripe.get_or_init(|| Stripe::new(source, index, SqlStore::new(self.database.clone())).into());
        if let (Some(declared), None) = (declared, self.forwarding.region()?) {
            let record = stripe.store().state()?.map(|state| state.into_record());
            let has_regions =
                record.is_some_and(|record| declared.keys.contains_key("regions") || !record.kind.regions().is_empty());
            Box::pin(self.take_in(source, declared, has_regions)).await?;
        }
        if let Some(region) = self.forwarding.region()? {
            return Ok(Routed::Forward(region));
        }
        let draws = command.draws();
        let reply = stripe.call(&*self.server, command).await;
        if stripe.is_due(&*self.server) {
            self.maintain(source, stripe.clone());
        }
        if draws && reply.is_ok() && now_ms().abs_diff(self.announced_at_ms.get()) >= ACTIVE_MS {
            self.announce(source);
        }
        reply.map(|reply| Routed::Reply(reply.into()))
    }

    /// A source that has or gains regions serves on as it is, while its declaration waits for one of them or for the catalog.
    async fn take_in(&self, source: &str, declared: Declared, has_regions: bool) -> Result<()> {
        if !has_regions {
            return declared::take_in(&self.database, &self.server, source, declared).await;
        }
        let (database, server, source) = (self.database.clone(), self.server.clone(), source.to_owned());
        let (sender, outcome) = oneshot::channel();
        self.state.wait_until(async move {
            let outcome = declared::take_in(&database, &server, &source, declared).await;
            _ = sender.send(outcome.inspect_err(|error| log::fault(&source, &error.message)));
        });
        match select(outcome, pin!(sleep(DECLARE_WITHIN_MS))).await {
            Either::Left((Ok(Err(error)), _)) if error.code != Code::Unavailable => Err(error),
            _ => Ok(()),
        }
    }

    /// Raises the stripe's ceiling, or checks its record, while no call waits.
    fn maintain(&self, source: &str, stripe: Rc<Stripe<SqlStore>>) {
        let (source, server, busy) = (source.to_owned(), self.server.clone(), self.idle_policy.busy());
        self.state.wait_until(async move {
            // The reply goes first.
            sleep(MAINTAIN_AFTER_MS).await;
            if !stripe.is_due(&*server) {
                return;
            }
            if let Err(error) = stripe.maintain(&*server).await {
                log::fault(&source, &error.message);
            }
            drop(busy);
        });
    }

    /// Tells the catalog that the source's gauges are changing. Nothing waits for it, and only the metrics depend on it.
    fn announce(&self, source: &str) {
        self.announced_at_ms.set(now_ms());
        let (bindings, active) = (self.server.bindings.clone(), CatalogCommand::Active(source.to_owned()));
        if bindings.coordinators().is_some() {
            self.state.wait_until(async move { _ = link::catalog::<()>(&bindings, active).await });
        }
    }
}
