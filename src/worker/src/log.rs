//! One JSON object a line. Queries, headers and bodies stay out, because they can hold tokens.

use mintid::Error;
use serde_json::json;
use worker::console_warn;

const MAX_PATH_CHARS: usize = 200;

pub fn failure(method: &str, path: &str, status: u16, error: &Error) {
    // A refusal on these routes may quote a series' key or ref, which are the user's own data.
    let may_quote =
        status < 500 && ["/numbers", "/keys", "/advance", "/plan"].iter().any(|route| path.ends_with(route));
    let (path, message): (String, _) =
        (path.chars().take(MAX_PATH_CHARS).collect(), (!may_quote).then_some(&error.message));
    let line = json!({ "event": "failure", "method": method, "path": path, "status": status, "code": error.code, "message": message });
    console_warn!("{line}");
}

/// A failure that no response reports in full.
pub fn fault(object: &str, cause: &str) {
    console_warn!("{}", json!({ "event": "fault", "object": object, "cause": cause }));
}
