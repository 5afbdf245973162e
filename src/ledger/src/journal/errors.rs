//! Why a server may not use the journal that it has. Each is a `Conflict`, which tells it from a journal out of reach.

use mintid::internal::iso_date;
use mintid::{Code, Error};

use crate::stored::journal::{FORMAT, ServerRecord};

const ATTACH: &str = "to go on with the journal that it has now, or with none, run mintid journal attach";

pub(crate) fn refusal(message: impl Into<String>) -> Error {
    Error::new(Code::Conflict, message.into())
}

pub(crate) fn is_refusal(error: &Error) -> bool {
    error.code == Code::Conflict
}

pub(crate) fn detached(how: &str) -> Error {
    refusal(format!("the server's journal {how}, so it grants nothing: give it its own journal back, or {ATTACH}"))
}

pub(crate) fn damaged(how: &str) -> Error {
    refusal(format!(
        "the journal is damaged ({how}), so it bounds nothing: give the server an empty journal, and then run \
         mintid journal attach if its own storage is whole, or else mintid restore FILE --skip COUNT"
    ))
}

pub(super) fn newer(format: u32) -> Error {
    refusal(format!("the journal has format {format}, and this mintid reads format {FORMAT}: upgrade mintid"))
}

pub(crate) fn foreign(record: &ServerRecord) -> Error {
    refusal(format!(
        "the journal belongs to another server ({}). If this one replaces it, run mintid restore --take-over. If this \
         one has data of its own, such as staging, give it a journal of its own",
        record.label
    ))
}

pub(crate) fn taken_over(record: &ServerRecord) -> Error {
    let (heir, at) = (&record.label, iso_date(record.owned_since_ms));
    refusal(format!("this server was taken over by another ({heir}) at {at}, and grants nothing more: use that one"))
}

pub(super) fn contended() -> Error {
    Error::new(Code::Unavailable, "another server keeps writing to the journal; stop one of the two").retry_after(200)
}
