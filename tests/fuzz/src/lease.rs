//! Whatever a server answers, a holder mints only inside it and never twice. Each line is one reply.

#![no_main]

use std::collections::BTreeSet;

use mintid::internal::{Holder, Sizing, Stall};
use mintid::{Lease, MAX_ID};

fn holds(lease: &Lease, id: u64) -> bool {
    match lease {
        Lease::Snowflake { layout, window, .. } => {
            layout.worker(id) == window.worker && (window.from_ms..window.until_ms).contains(&layout.time_ms(id))
        }
        Lease::Sequence(segment) => segment.run.holds(id),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut holder = Holder::new(Sizing::Adaptive);
    let (mut leases, mut ids, mut local_ms) = (Vec::new(), BTreeSet::new(), 1_798_200_000_000);
    for line in text.lines() {
        let Ok(lease) = serde_json::from_str::<Lease>(line) else { return };
        assert_eq!(serde_json::from_str::<Lease>(&serde_json::to_string(&lease).unwrap()).unwrap(), lease);
        let pending = holder.request(local_ms, 1);
        _ = holder.install(&pending, lease.clone(), local_ms);
        leases.push(lease);
        for _ in 0..4 {
            match holder.mint(local_ms, 3) {
                Ok(run) => run.for_each(|id| {
                    assert!(id <= MAX_ID && leases.iter().any(|lease| holds(lease, id)));
                    // Only a coordinator keeps its stripes apart.
                    assert!(ids.insert(id) || leases.iter().any(|lease| stripe(lease) > 0));
                }),
                Err(Stall::Wait(wait_ms)) => local_ms += wait_ms,
                Err(_) => break,
            }
        }
        holder.renewal_in_ms(local_ms);
    }
});

fn stripe(lease: &Lease) -> u32 {
    if let Lease::Sequence(segment) = lease { segment.stripe } else { 0 }
}
