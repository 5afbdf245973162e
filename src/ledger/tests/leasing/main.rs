//! The rules of leasing, case by case. What faults can do to them is the simulator's to find.

mod backfill;
mod ceilings;
mod clocks;
mod definitions;
mod devices;
mod holders;
mod hosts;
mod journal;
mod layouts;
mod operations;
mod pacing;
mod regions;
mod restores;
mod sequences;
mod series;
mod stored;
mod support;
mod tokens;
mod workers;
