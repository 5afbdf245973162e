//! Any text is read or refused, and what is read reads the same from its canonical form.

#![no_main]

use mintid::{Encoding, Layout, Notation, convert, inspect, transcode};

const NOW: u64 = 1_798_200_000_000;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for reading in inspect(text, None, NOW).unwrap_or_default() {
        serde_json::to_string(&reading).unwrap();
        // Bare, an ObjectId that is all digits can be a padded number.
        let label = if reading.format == "objectid" { "ObjectId" } else { "" };
        let again = inspect(&format!("{label}({})", reading.canonical), None, NOW).unwrap();
        assert!(again.iter().any(|other| (&other.canonical, other.unix_ms) == (&reading.canonical, reading.unix_ms)));
    }
    for (_, layout) in Layout::presets() {
        let Ok(readings) = inspect(text, Some(&layout), NOW) else { break };
        assert_eq!(readings.len(), 1);
        serde_json::to_string(&readings).unwrap();
    }
    if let Ok(uuid) = convert(text, Notation::Uuid) {
        for notation in [Notation::Ulid, Notation::Hex, Notation::Base62] {
            let (written, to) = (convert(text, notation).unwrap(), Encoding::Plain(Notation::Uuid));
            assert_eq!(transcode(&written, Some(Encoding::Plain(notation)), to).unwrap(), uuid);
        }
    }
});
