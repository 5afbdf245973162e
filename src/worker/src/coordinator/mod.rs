//! The Durable Object. One instance is a stripe of a source, or the catalog of their names.

mod catalog;
mod declared;
mod idle;
mod register;
mod sql;
mod store;

use std::cell::{Cell, RefCell};

use mintid::{Code, Error, Lease, MAX_ID, Result};
use mintid_ledger::{Caller, Command, Ledger, Reply};
use serde::Serialize;
use wasm_bindgen::JsCast;
use worker::{DurableObject, Env, Request, Response, State, durable_object};

use self::catalog::{ACTIVE_MS, Catalog};
use self::idle::IdlePolicy;
use self::sql::Database;
use self::store::SqlStore;
use crate::messages::{Answer, CatalogCommand, Message, VERSION};
use crate::platform::{Bindings, now_ms};
use crate::source::Named;
use crate::text::{decode, to_json};
use crate::{link, log};

/// A log line for each ticket would slow the object, so one line covers this many.
const TICKETS_PER_LOG_LINE: u64 = 1_000;

#[durable_object(fetch)]
pub struct Coordinator {
    state: State,
    bindings: Bindings,
    idle_policy: Option<IdlePolicy>,
    database: Database,
    catalog: Catalog,
    ledger: RefCell<Ledger<SqlStore>>,
    logged_through: Cell<Option<u64>>,
    /// When the catalog was last told that this stripe is granting.
    announced_at_ms: Cell<u64>,
}

impl DurableObject for Coordinator {
    fn new(state: State, env: Env) -> Self {
        let database = Database::new(state.storage().sql());
        let (state, bindings) = (state._inner(), env.unchecked_into());
        Self {
            idle_policy: IdlePolicy::choose(state.unchecked_ref(), &bindings),
            state: state.into(),
            bindings,
            ledger: Ledger::new(SqlStore::new(database.clone())).into(),
            catalog: Catalog::new(database.clone()),
            database,
            logged_through: None.into(),
            announced_at_ms: 0.into(),
        }
    }

    /// A command never awaits, so each is one transaction, and the output gate holds its answer
    /// until that is durable.
    async fn fetch(&self, mut request: Request) -> worker::Result<Response> {
        let url = request.inner().url();
        let (path, json) = match url.split_once('?') {
            Some((path, query)) => (path, decode(query)),
            None => (url.as_str(), request.text().await?.into()),
        };
        let message = serde_json::from_str(&json).ok().filter(|_| path.rsplit('/').next() == Some(VERSION));
        let answer = match message {
            Some(Message::Ledger { source, stripe, command, declared }) => {
                let named = Named { bindings: &self.bindings, name: &source };
                let taken_in = match declared {
                    Some(keys) => Box::pin(declared::take_in(&self.database, named, keys)).await,
                    None => Ok(()),
                };
                self.answer(taken_in.and_then(|()| self.handle(&source, stripe, *command)))
            }
            Some(Message::Catalog(command)) => self.answer(self.catalog.handle(command, now_ms())),
            None => self.answer::<()>(Err(Error::new(Code::Unavailable, "the coordinator runs another version"))),
        };
        Response::from_body(worker::ResponseBody::Body(answer.into_bytes()))
    }
}

impl Coordinator {
    fn answer<T: Serialize>(&self, outcome: Result<T>) -> String {
        to_json(&Answer { outcome, rows_written: self.database.take_rows_written() })
    }

    /// Tells the catalog that the source's gauges are changing. Nothing waits for it, and only the metrics depend on it.
    fn announce(&self, source: &str) {
        let (bindings, active) = (self.bindings.clone(), CatalogCommand::Active(source.to_owned()));
        if bindings.coordinators().is_some() {
            self.state.wait_until(async move { _ = link::catalog::<()>(&bindings, active).await });
        }
    }

    fn handle(&self, source: &str, stripe: u32, command: Command) -> Result<Reply> {
        let is_tickets = matches!(&command, Command::Grant(asked) if asked.caller == Caller::Tickets);
        let (draws, now_ms) = (command.draws(), now_ms());
        self.idle_policy.iter().for_each(|policy| policy.note_call(now_ms));
        let reply = self.ledger.borrow_mut().handle(stripe, command, now_ms)?;
        if draws && now_ms.abs_diff(self.announced_at_ms.get()) >= ACTIVE_MS {
            self.announced_at_ms.set(now_ms);
            self.announce(source);
        }
        if let Reply::Lease(Lease::Sequence(segment), _) = &reply
            && (!is_tickets || self.logged_through.get() < Some(segment.run.highest()))
        {
            let ahead = if is_tickets { TICKETS_PER_LOG_LINE * segment.run.step } else { 0 };
            let last = (segment.run.highest() + ahead).min(MAX_ID);
            log::granted(source, stripe, last);
            self.logged_through.set(Some(last));
        }
        Ok(reply)
    }
}
