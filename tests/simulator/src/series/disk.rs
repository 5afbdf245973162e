//! A series' register on a disk whose process can die at any write.

use mintid::Result;
use mintid_ledger::Store;
use mintid_ledger::series::{Place, Register, Row};

use crate::disk::Disk;

impl Register for Disk {
    fn append(&mut self, row: &Row) -> Result<()> {
        if self.counters.is_some() {
            self.write(|_| Ok(()))?;
            self.counters
                .get_or_insert_default()
                .insert((row.entry.key.clone(), row.entry.period.clone()), row.clone());
        }
        self.write(|rows| rows.register()?.append(row))
    }

    fn last(&mut self, key: &str, period: Option<&str>) -> Result<Option<Row>> {
        let counted =
            self.counters.as_ref().zip(period).and_then(|(all, period)| all.get(&(key.into(), period.into())));
        Ok(counted.cloned().or(self.rows.register()?.last(key, period)?))
    }

    fn find(&mut self, key: &str, reference: &str) -> Result<Option<Row>> {
        self.rows.register()?.find(key, reference)
    }

    fn range(&mut self, from: &Place, through: Option<&Place>, limit: u32) -> Result<Vec<Row>> {
        self.rows.register()?.range(from, through, limit)
    }

    fn bytes(&mut self) -> Result<u64> {
        self.rows.register()?.bytes()
    }
}
