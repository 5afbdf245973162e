//! The rules of leasing, case by case. What faults can do to them is the simulator's to find.

mod clocks;
mod definitions;
mod devices;
mod holders;
mod layouts;
mod operations;
mod pacing;
mod restores;
mod sequences;
mod series;
mod support;
mod tokens;
mod workers;
