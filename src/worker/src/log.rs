//! One JSON object a line. Queries, headers and bodies stay out, because they can hold tokens.

use mintid::Error;
use mintid_ledger::series::Row;
use serde::Serialize;
use serde_json::json;
use worker::{console_log, console_warn};

use crate::text::to_json;

const MAX_PATH_CHARS: usize = 200;

/// An object's JSON with no quote or brace inside its strings. A restore finds its lines inside other tools' output, so
/// a caller's text must never be able to look like one.
fn flat(object: &impl Serialize) -> String {
    let json = to_json(object);
    let fields = json[1..json.len() - 1].replace(r"\\", r"\u005c").replace(r#"\""#, r"\u0022");
    format!("{{{}}}", fields.replace('{', r"\u007b").replace('}', r"\u007d"))
}

pub fn failure(method: &str, path: &str, status: u16, error: &Error) {
    let path: String = path.chars().take(MAX_PATH_CHARS).collect();
    let Error { code, message, .. } = error;
    let line = json!({ "event": "failure", "method": method, "path": path, "status": status, "code": code, "message": message });
    console_warn!("{}", flat(&line));
}

/// A failure that no response reports in full.
pub fn fault(object: &str, cause: &str) {
    console_warn!("{}", flat(&json!({ "event": "fault", "object": object, "cause": cause })));
}

/// No number above `last` has left this stripe. After a restore, the source is advanced past the highest of these.
pub fn granted(source: &str, stripe: u32, last: u64) {
    console_log!("{}", json!({ "event": "granted", "source": source, "stripe": stripe, "last": last.to_string() }));
}

/// A caller is about to be given this entry of a series. A restore puts these back into the register.
pub fn registered(source: &str, row: &Row) {
    #[derive(Serialize)]
    struct Line<'a> {
        event: &'static str,
        source: &'a str,
        #[serde(flatten)]
        row: &'a Row,
    }
    console_log!("{}", flat(&Line { event: "registered", source, row }));
}
