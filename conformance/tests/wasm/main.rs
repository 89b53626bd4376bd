//! WebAssembly, compiled on this host and run under QEMU. See `docs/testing.md`.
//!
//! There are 24 machines: six targets, two levels and two memory schemes. Each of the specification's
//! files runs on one of them, or on all if `WASM_EVERYWHERE` is set. `WASM_SEEDS` says how many random
//! modules of each kind run on each machine.

mod differential;
mod edges;
mod script;
mod spec;

use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use libtest_mimic::{Arguments, Trial};
use script::Machine;

/// How many random modules are linked into one program.
const BATCH: u64 = 50;

/// The assertions of the specification that were checked, and those that were left out.
static COUNTS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

fn trial(name: String, test: impl FnOnce() -> testbed::Result<()> + Send + 'static) -> Trial {
    Trial::test(name, || test().map_err(|error| format!("{error:#}").into()))
}

fn main() -> testbed::Result<ExitCode> {
    let (machines, mut trials) = (Machine::all(), Vec::new());
    let is_everywhere = std::env::var_os("WASM_EVERYWHERE").is_some();
    for (n, (name, path)) in spec::files()?.into_iter().enumerate() {
        for &machine in if is_everywhere { &machines } else { &machines[n % machines.len()..][..1] }
        {
            let (name, path) = (name.clone(), path.clone());
            trials.push(trial(format!("spec/{machine}/{name}"), move || {
                let counts = spec::run(&name, &std::fs::read_to_string(path)?, machine)?;
                COUNTS
                    .iter()
                    .zip(counts)
                    .for_each(|(total, count)| _ = total.fetch_add(count, Relaxed));
                Ok(())
            }));
        }
    }

    let seeds = std::env::var("WASM_SEEDS").map_or(Ok(6), |count| count.parse())?;
    let generators: [(_, differential::Generator); 2] =
        [("smith", differential::any_module), ("edges", edges::module)];
    for (kind, generate) in generators {
        for (first, &machine) in (0..).step_by(1_000_000).zip(&machines) {
            for start in (first..first + seeds).step_by(BATCH as usize) {
                let batch = start..(start + BATCH).min(first + seeds);
                let name = format!("{kind}/{machine}/{start}");
                trials.push(trial(name, move || differential::run(generate, batch, machine)));
            }
        }
    }

    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    let [checked, skipped] = COUNTS.each_ref().map(|count| count.load(Relaxed));
    if checked > 0 {
        println!(
            "{checked} assertions held; {skipped} were left out, since they need other proposals"
        );
    }
    Ok(conclusion.exit_code())
}
