//! The routes of Meituan's Leaf, which answers every failure with status 500.

use mintid::internal::{Decimal, iso_date};
use mintid::{Error, Layout, Result};
use worker::web_sys::Response;

use super::{minting, refuse};
use crate::http::auth::Credential;
use crate::http::call::Call;
use crate::{cache, http::respond};

/// Leaf's Snowflake route ignores its key.
pub const SNOWFLAKE_SOURCE: &str = "snowflake";

pub async fn id(call: &Call, name: &str) -> Result<Response> {
    cache::check_running(&call.bindings)?;
    let minted = minting::mint(call, Credential::of(call), name, async { Ok(1) });
    Ok(match minted.await {
        Ok(minted) => respond::text(&respond::join(minted.ids(), "")),
        Err(error) => refuse(call, 500, &error),
    })
}

pub fn decode(call: &Call) -> Response {
    let decoded = || {
        let id = call.parameter("snowflakeId").unwrap_or_default().parse();
        let Decimal(id) = id.map_err(|cause| Error::invalid(format!("snowflakeId: {cause}")))?;
        let layout = Layout::preset("twitter")?;
        let (time_ms, worker, sequence) = (layout.time_ms(id), layout.worker(id), id % layout.ids_per_tick());
        let date = iso_date(time_ms).replace('T', " ").replace('Z', "");
        Ok(format!(r#"{{"timestamp":"{time_ms}({date})","workerId":"{worker}","sequenceId":"{sequence}"}}"#))
    };
    decoded().map_or_else(|error| refuse(call, 500, &error), |body| respond::json_text(&body))
}
