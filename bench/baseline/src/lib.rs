//! The least that a Rust Worker can do, for the benchmark: POST answers at once, and PUT increments a stored row.

use serde::Deserialize;
use worker::{
    Context, DurableObject, Env, Method, Request, Response, Result, SqlStorage, State, durable_object, event,
};

#[event(fetch)]
async fn fetch(request: Request, env: Env, _context: Context) -> Result<Response> {
    if request.method() != Method::Put {
        return Response::ok("ok");
    }
    env.durable_object("COORDINATOR")?.get_by_name("counter")?.fetch_with_str("http://counter/").await
}

#[durable_object(fetch)]
pub struct Coordinator {
    sql: SqlStorage,
}

#[derive(Deserialize)]
struct Row {
    n: u64,
}

impl DurableObject for Coordinator {
    fn new(state: State, _env: Env) -> Self {
        let sql = state.storage().sql();
        let schema = "CREATE TABLE IF NOT EXISTS counter (id INTEGER PRIMARY KEY, n); INSERT OR IGNORE INTO counter VALUES (0, 0)";
        sql.exec(schema, None).expect("the table is created");
        Self { sql }
    }

    async fn fetch(&self, _request: Request) -> Result<Response> {
        let row: Row = self.sql.exec("UPDATE counter SET n = n + 1 RETURNING n", None)?.one()?;
        Response::ok(row.n.to_string())
    }
}
