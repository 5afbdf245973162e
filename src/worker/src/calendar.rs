//! Today's date in a time zone, from the runtime's own zone data.

use std::cell::RefCell;
use std::collections::BTreeMap;

use mintid::Result;
use mintid_ledger::Kind;
use mintid_ledger::series::{Date, Series};
use wasm_bindgen::prelude::*;
use worker::js_sys::JSON;

use crate::text::to_json;

const MINUTE_MS: u64 = 60_000;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = Intl)]
    type DateTimeFormat;
    #[wasm_bindgen(constructor, catch, js_namespace = Intl)]
    fn new(locale: &str, options: &JsValue) -> std::result::Result<DateTimeFormat, JsValue>;
    #[wasm_bindgen(method)]
    fn format(this: &DateTimeFormat, unix_ms: f64) -> String;
}

thread_local! {
    /// For each zone, a minute and its date. Every zone's days begin on a whole minute.
    static DATES: RefCell<BTreeMap<String, (u64, Date)>> = RefCell::default();
}

/// Fails if the definition names a time zone that the runtime does not know.
pub fn check_zone(kind: &Kind) -> Result<()> {
    if let Kind::Series(series) = kind { today(series, 0).map(drop) } else { Ok(()) }
}

/// The date at `now_ms` in the series' zone. It fails if the runtime does not know that zone.
pub fn today(series: &Series, now_ms: u64) -> Result<Date> {
    let (zone, minute) = (&series.time_zone, now_ms / MINUTE_MS);
    if let Some((_, date)) = DATES.with_borrow(|dates| dates.get(zone).copied()).filter(|known| known.0 == minute) {
        return Ok(date);
    }
    let options =
        serde_json::json!({ "timeZone": zone.trim(), "year": "numeric", "month": "2-digit", "day": "2-digit" });
    let format = JSON::parse(&to_json(&options)).and_then(|options| DateTimeFormat::new("en-US", &options));
    let written = format.map_err(|_| series.unknown_zone())?.format(now_ms as f64);
    let (month_and_day, year) = written.rsplit_once('/').unwrap_or_default();
    let date = format!("{year}-{}", month_and_day.replace('/', "-")).parse()?;
    DATES.with_borrow_mut(|dates| dates.insert(zone.clone(), (minute, date)));
    Ok(date)
}
