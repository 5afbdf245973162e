//! The register for a spreadsheet.

use csv::{QuoteStyle, Terminator, WriterBuilder};

use super::register::Entry;
use mintid::internal::iso_date;
use mintid::{Code, Error, Result};

const COLUMNS: [&str; 8] = ["text", "n", "key", "period", "ref", "at", "subject", "skippedFrom"];
/// Without it, Excel does not read the file as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Entries as CSV, with a header line.
pub fn to_csv(entries: &[Entry]) -> Result<String> {
    // Some spreadsheets also split at semicolons and tabs, unless those are in quotes.
    let mut options = WriterBuilder::new();
    let mut writer =
        options.quote_style(QuoteStyle::Always).terminator(Terminator::CRLF).from_writer(Vec::from(BYTE_ORDER_MARK));
    writer.write_record(COLUMNS).map_err(failed)?;
    for entry in entries {
        let cells = [
            as_text(entry.text.as_deref().unwrap_or_default()),
            entry.n.0.to_string(),
            as_text(&entry.key),
            entry.period.clone(),
            as_text(entry.reference.as_deref().unwrap_or_default()),
            iso_date(entry.at_ms),
            as_text(&entry.subject),
            entry.skipped_from.map(|first| first.0.to_string()).unwrap_or_default(),
        ];
        writer.write_record(cells).map_err(failed)?;
    }
    String::from_utf8(writer.into_inner().map_err(failed)?).map_err(failed)
}

/// Puts an apostrophe before what a spreadsheet could run as a formula. Text that starts with one gets another, so
/// that removing a first apostrophe always gives back the value.
fn as_text(value: &str) -> String {
    let starts_formula = value.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let needs_mark = starts_formula || value.starts_with(|first: char| first == '\'' || first.is_control());
    if needs_mark { format!("'{value}") } else { value.to_owned() }
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::Unavailable, format!("the register could not be written as CSV: {cause}"))
}
