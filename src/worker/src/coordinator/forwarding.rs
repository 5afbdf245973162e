//! Making a location count for a source that was asked for before it was defined.
//!
//! That request has placed the object of the source's name near its caller, and an object never moves. So the stripe goes to
//! an object of another name, and this one keeps only the region. It has none of a stripe's tables, so no call that is
//! still under way here can store anything.

use std::cell::Cell;

use mintid::Result;
use mintid_ledger::Region;
use serde::Deserialize;

use super::sql::Database;

pub struct Forwarding {
    database: Database,
    known: Cell<Option<Option<Region>>>,
}

#[derive(Deserialize)]
struct Row {
    region: Option<Region>,
}

impl Forwarding {
    pub fn new(database: Database) -> Self {
        Self { database, known: None.into() }
    }

    /// Where the stripe is, if not here.
    pub fn region(&self) -> Result<Option<Region>> {
        if self.known.get().is_none() {
            let table =
                self.database.row::<Row>("SELECT NULL AS region FROM sqlite_master WHERE name = 'forward'", [])?;
            let row = table.map_or(Ok(None), |_| self.database.row::<Row>("SELECT region FROM forward", []))?;
            self.known.set(Some(row.and_then(|row| row.region)));
        }
        Ok(self.known.get().flatten())
    }

    pub fn begin(&self, region: Region) -> Result<()> {
        if self.database.has_tables()? {
            return Ok(());
        }
        self.known.take();
        self.database.prepare(&format!("CREATE TABLE forward AS SELECT '{region}' AS region"))
    }
}
