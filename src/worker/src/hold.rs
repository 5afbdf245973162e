//! Holding back a server whose storage is a copy, until `mintid restore` has been through every source.

use std::cell::Cell;

use mintid::internal::iso_date;
use mintid::{Code, Error, Result};

use crate::link;
use crate::messages::CatalogCommand;
use crate::platform::Bindings;

/// The catalog's setting that names the last copy that was restored.
const RESTORED_COPY: &str = "restoredCopy";

thread_local! {
    /// It never goes back: only a server that starts can be told of a copy.
    static IS_CLEAR: Cell<bool> = Cell::default();
}

/// What `mintid serve` has noticed of its folder.
pub struct Copy {
    /// When the original was last served from.
    pub at_ms: u64,
    /// Differs for each copy, even of one archive.
    pub id: String,
}

/// The copy that the server runs on, if it has not been restored yet.
pub async fn copy(bindings: &Bindings) -> Result<Option<Copy>> {
    if IS_CLEAR.get() {
        return Ok(None);
    }
    if let Some(id) = bindings.copy().as_string()
        && link::catalog::<Option<String>>(bindings, CatalogCommand::Get(RESTORED_COPY.into())).await?.as_ref()
            != Some(&id)
    {
        let at_ms = id.split_once('/').and_then(|(at_ms, _)| at_ms.parse().ok());
        return Ok(Some(Copy { at_ms: at_ms.ok_or_else(|| Error::invalid("MINTID_COPY must be TIME/ID"))?, id }));
    }
    IS_CLEAR.set(true);
    Ok(None)
}

pub fn is_clear() -> bool {
    IS_CLEAR.get()
}

pub async fn check(bindings: &Bindings) -> Result<()> {
    let Some(Copy { at_ms, .. }) = copy(bindings).await? else { return Ok(()) };
    let message =
        format!("minting is paused, because the data folder is a copy from {}: run mintid restore", iso_date(at_ms));
    Err(Error::new(Code::Unavailable, message).retry_after(5_000))
}

pub async fn lift(bindings: &Bindings) -> Result<()> {
    let Some(Copy { id, .. }) = copy(bindings).await? else { return Ok(()) };
    link::catalog(bindings, CatalogCommand::Set(RESTORED_COPY.into(), Some(id))).await
}
