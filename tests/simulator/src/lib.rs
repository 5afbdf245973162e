//! A deterministic simulator for the code that ships: stripes, their journal, recovery and minters.
//!
//! A seed chooses a source, its clients and a mix of faults, and then every step. The simulator supplies only what the
//! hosts do in production: time, storage and the delivery of messages.

mod bugs;
mod clients;
mod clock;
mod devices;
mod disk;
mod events;
mod healing;
mod journal;
mod losses;
mod network;
mod operator;
mod oracle;
mod recovery;
mod requests;
mod scenario;
mod series;
mod server;
mod tasks;
mod world;

use std::panic::catch_unwind;

pub use bugs::Bug;
pub use events::{Event, Events};
pub use oracle::{Rule, Violation};

/// How to run a seed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub bug: Option<Bug>,
    /// Print every step.
    pub trace: bool,
}

/// What came of a seed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub events: Events,
    /// The first breach of each rule.
    pub violations: Vec<Violation>,
}

/// Runs one seed: faults first, and then a healed world that must make progress.
pub fn simulate(seed: u64, options: Options) -> Outcome {
    catch_unwind(|| world::World::new(seed, options).run()).unwrap_or_else(|_| Outcome {
        violations: vec![Violation { rule: Rule::NoPanic, detail: "the panic is printed above".into() }],
        ..Outcome::default()
    })
}

/// Runs seeds until one fails. The error says how to replay that one.
pub fn simulate_all(seeds: impl Iterator<Item = u64>) -> Result<Events, String> {
    let mut events = Events::default();
    for seed in seeds {
        let outcome = simulate(seed, Options::default());
        if let Some(violation) = outcome.violations.first() {
            return Err(format!("Seed {seed} failed. {violation}\nReplay it with: npm run simulate -- --seed {seed}"));
        }
        events += &outcome.events;
    }
    Ok(events)
}
