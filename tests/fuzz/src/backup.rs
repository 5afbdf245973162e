//! Whatever a backup holds, it is restored or refused, and a restored source gives a snapshot that reads back. The
//! lines are the operator's words, a snapshot, and pages of rows.

#![no_main]

use futures_util::FutureExt;
use mintid::{LeaseRequest, NumberRequest, Result};
use mintid_ledger::series::Date;
use mintid_ledger::{
    Backup, Caller, Evidence, GrantRequest, Kind, MemoryLink, Restore, Route, Rows, Snapshot, SourceHandle, Words, json,
};

const NOW: u64 = 1_798_600_800_000;

async fn restore(words: Words, snapshot: &[u8], pages: &[&[u8]]) -> Result<SourceHandle<MemoryLink>> {
    let backup = Backup { checksum: "file".into(), snapshot: json::parse(snapshot)?, restored: None };
    let request = Restore { words: Words { has_backup: true, ..words }, backup: Some(backup) };
    let source = SourceHandle(MemoryLink::at(NOW));
    source.begin_restore(&request, &Evidence::default(), NOW).await?;
    for page in pages {
        source.import_rows(&source.record().await?, json::parse::<Rows>(page)?.rows).await?;
    }
    source.finish_restore(Some("file".into())).await?;
    Ok(source)
}

async fn run(lines: &[&[u8]]) -> Result<()> {
    let [words, snapshot, pages @ ..] = lines else { return Ok(()) };
    let source = restore(json::parse(words)?, snapshot, pages).await?;
    let record = source.record().await.unwrap();
    if let Kind::Series(series) = &record.kind {
        let request = NumberRequest { key: None, reference: Some("a".into()), date: None };
        _ = source.registers(series).issue(&[request], &Caller::Admin, Date::in_utc(NOW)).await;
    } else {
        let asked = GrantRequest::new(LeaseRequest::default(), Caller::Admin);
        _ = source.grant(&Route::new(None, ""), &asked, false, 0).await;
    }
    _ = source.status(&record, NOW).await;
    _ = source.export_rows(&record, None).await;
    let snapshot = serde_json::to_vec(&source.snapshot(false, NOW).await?).unwrap();
    json::parse::<Snapshot>(&snapshot).unwrap();
    Ok(())
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    _ = run(&text.split(|byte| *byte == b'\n').collect::<Vec<_>>()).now_or_never().unwrap();
});
