//! A definition that is accepted can be stored, stated again and served. Further lines are requests for leases.

#![no_main]

use mintid::internal::{Decimal, Holder, Sizing};
use mintid_ledger::json;
use mintid_ledger::{Caller, Command, Definition, GrantRequest, Ledger, MemoryStore, Reply};

const NOW: u64 = 1_798_200_000_000;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let mut lines = text.split(|byte| *byte == b'\n');
    let Ok(definition) = Definition::from_json(lines.next().unwrap_or_default()) else { return };
    let mut ledger = Ledger::new(MemoryStore::default());
    let Ok(Reply::Created(record)) = ledger.handle(0, Command::Define { definition, revision: None }, NOW) else {
        return;
    };
    let stored = Definition::from_json(&serde_json::to_vec(&record.definition()).unwrap()).unwrap();
    assert_eq!(
        ledger.handle(0, Command::Define { definition: stored, revision: None }, NOW),
        Ok(Reply::Record(record))
    );

    for line in lines {
        if let Ok(number) = str::from_utf8(line).unwrap_or_default().parse::<Decimal>() {
            _ = ledger.handle(0, Command::Advance(number), NOW);
            ledger.handle(0, Command::History(Some(number)), NOW).unwrap();
        }
        let Ok(request) = json::parse(line) else { continue };
        let asked = GrantRequest::new(request, Caller::Subject("someone".into()));
        if let Ok(Reply::Lease(lease, _)) = ledger.handle(0, Command::Grant(asked), NOW) {
            let lease = serde_json::from_str(&serde_json::to_string(&lease).unwrap()).unwrap();
            let mut holder = Holder::new(Sizing::Adaptive);
            let pending = holder.request(NOW, 1);
            holder.install(&pending, lease, NOW).unwrap();
        }
    }
    ledger.handle(0, Command::Report, NOW).unwrap();
});
