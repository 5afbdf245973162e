//! The coordinator behind `testClient`: the server's ledger, in memory.

use futures_util::FutureExt;
use mintid::client::{NumberBatch, NumberResults};
use mintid::internal::{Decimal, check_name};
use mintid::{Lease, LeaseRequest, Result};
use mintid_boundary::MintError;
use mintid_ledger::json;
use mintid_ledger::proof::{self, Grantee, Proof};
use mintid_ledger::{Caller, Definition, GrantRequest, Kind, MemoryLink};
use mintid_ledger::{Route, SourceHandle, not_for};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

fn finish<T>(operation: impl Future<Output = T>) -> T {
    operation.now_or_never().expect("stripes in memory answer at once")
}

/// One source. Its routes answer with the JSON of a `SourceReply` in `pkg/src/client/transport.ts`.
#[wasm_bindgen]
pub struct Source {
    handle: SourceHandle<MemoryLink>,
    kind: Kind,
    route: Route,
}

#[wasm_bindgen]
impl Source {
    #[wasm_bindgen(constructor)]
    pub fn new(name: &str, kind: &str, now_ms: f64) -> std::result::Result<Self, MintError> {
        check_name(name)?;
        let handle = SourceHandle(MemoryLink::at(now_ms as u64));
        let defined = finish(handle.define(Definition::from_json(kind.as_bytes())?))?;
        let route = Route::new(None, "");
        route.learn(&defined.record);
        Ok(Self { handle, kind: defined.record.kind, route })
    }

    /// A series' time zone.
    #[wasm_bindgen(getter = timeZone)]
    pub fn time_zone(&self) -> Option<String> {
        if let Kind::Series(series) = &self.kind { Some(series.time_zone.trim().to_owned()) } else { None }
    }

    /// The JSON of `lease`, with a proof that names `subject` or else the admin. `held` is the holder's latest proof.
    pub fn prove(
        name: &str,
        lease: &str,
        held: &str,
        subject: Option<String>,
        key: &str,
    ) -> std::result::Result<String, MintError> {
        let grantee = Grantee::new(name, &subject.map_or(Caller::Admin, Caller::Subject), None);
        let proved = proof::prove(json::parse(lease.as_bytes())?, &grantee, Proof::read(held, [key]), None, key);
        Ok(json!(proved).to_string())
    }

    /// `number` and `total` are those in the route's query, and `today` the date in a series' time zone.
    pub fn post(
        &mut self,
        route: &str,
        number: Option<u32>,
        total: Option<u32>,
        body: &str,
        now_ms: f64,
        today: &str,
    ) -> std::result::Result<String, MintError> {
        self.handle.0.now_ms.set(now_ms as u64);
        let reply = match route {
            "leases" => json!({ "body": self.draw(json::parse(body.as_bytes())?, Caller::Admin, number)? }),
            "ids" => self.tickets(number, total)?,
            _ => self.issue(body, today)?,
        };
        Ok(reply.to_string())
    }
}

impl Source {
    fn draw(&mut self, request: LeaseRequest, caller: Caller, need: Option<u32>) -> Result<Lease> {
        let asked = GrantRequest { need, ..GrantRequest::new(request, caller) };
        let (lease, _) = finish(self.handle.grant(&self.route, &asked, false, self.handle.0.now_ms.get()))?;
        Ok(lease)
    }

    fn tickets(&mut self, count: Option<u32>, total: Option<u32>) -> Result<Value> {
        match self.draw(LeaseRequest { count, ..LeaseRequest::default() }, Caller::Tickets, total.or(count))? {
            Lease::Sequence(segment) => {
                let ids: Vec<_> = segment.run.map(Decimal).collect();
                Ok(json!({ "body": { "ids": ids }, "stripe": segment.stripe }))
            }
            Lease::Snowflake { .. } => Err(not_for(&self.kind)),
        }
    }

    fn issue(&self, body: &str, today: &str) -> Result<Value> {
        let Kind::Series(series) = &self.kind else { return Err(not_for(&self.kind)) };
        let NumberBatch { id, requests } = json::parse(body.as_bytes())?;
        let results = finish(self.handle.registers(series).issue(&requests, &Caller::Admin, today.parse()?));
        Ok(json!({ "body": NumberResults { id, results } }))
    }
}
