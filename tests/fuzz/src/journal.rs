//! Whatever a journal holds, a server that takes it over serves or refuses. Each line is a key, a space and a record:
//! JSON gets a right checksum, and other text stands as it is, with a tab for its line break.

#![no_main]

#[allow(dead_code)]
#[path = "../../../src/ledger/tests/leasing/hosts.rs"]
mod hosts;
#[allow(dead_code, unused_imports)]
#[path = "../../../src/ledger/tests/leasing/support.rs"]
mod support;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use mintid::{LeaseRequest, Result};
use mintid_ledger::journal::Object;
use mintid_ledger::{Caller, Command, Kind};
use serde_json::json;
use sha2::{Digest, Sha256};
use support::{Bucket, NOW, Server, finish};

fn journal_of(text: &str) -> Bucket {
    let journal = Bucket::default();
    for (key, record) in text.lines().filter_map(|line| line.split_once(' ')) {
        let body = match record.starts_with('{') {
            true => format!("mintid-journal 1 {}\n{record}", BASE64.encode(Sha256::digest(record))),
            false => record.replace('\t', "\n"),
        };
        journal.objects.borrow_mut().insert(key.into(), Object { body, version: "first".into() });
    }
    journal
}

fn serve(server: &Server) -> Result<()> {
    let source = server.source();
    let record = finish(source.record())?;
    if matches!(record.kind, Kind::Series(_)) {
        _ = server.issue("new");
    }
    for turn in 0..2 {
        _ = server.grant(turn, Caller::Admin, LeaseRequest::default());
    }
    _ = finish(source.status(&record, NOW));
    finish(source.snapshot(false, NOW)).map(drop)
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    // So that an input does the same each time.
    hosts::NAMES.set(1_000);
    let mut server = Server::on(journal_of(text));
    _ = server.handle(0, Command::Preview);
    _ = server.run_restore(json!({ "takeOver": true }), None);
    _ = serve(&server);
    server.crash();
    _ = serve(&server);
    _ = server.handle(0, Command::Close);
});
