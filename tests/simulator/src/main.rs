use std::error::Error;
use std::process::ExitCode;
use std::time::Instant;

use mintid_simulator::{Options, simulate, simulate_all};

const USAGE: &str = "Usage: npm run simulate -- [--seeds COUNT | --seconds SECONDS] [--from SEED]
       npm run simulate -- --seed SEED

Runs 10,000 seeds by default, from a random one. --seed replays one and prints each step.";

fn run() -> Result<(), Box<dyn Error>> {
    let mut arguments = pico_args::Arguments::from_env();
    let mut number = |name| arguments.opt_value_from_str::<_, u64>(name).map_err(|cause| format!("{name}: {cause}"));
    let (seed, from, count, seconds) = (number("--seed")?, number("--from")?, number("--seeds")?, number("--seconds")?);
    if !arguments.finish().is_empty() {
        return Err(USAGE.into());
    }

    if let Some(seed) = seed {
        let outcome = simulate(seed, Options { trace: true, bug: None });
        print!("{}", outcome.events);
        return outcome.violations.first().map_or(Ok(()), |violation| Err(violation.to_string().into()));
    }
    let from = from.unwrap_or_else(|| fastrand::u32(..).into());
    let count = count.unwrap_or(if seconds.is_some() { u64::MAX } else { 10_000 });
    println!("Starting at seed {from}");
    let start = Instant::now();
    let in_time = |_: &u64| seconds.is_none_or(|seconds| start.elapsed().as_secs() < seconds);
    print!("{}", simulate_all((from..from.saturating_add(count)).take_while(in_time))?);
    println!("No rule was broken, in {:.1} s", start.elapsed().as_secs_f64());
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
