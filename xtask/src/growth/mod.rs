//! Ten times the input must cost about ten times the time and memory, whatever its shape.

mod shapes;

use std::fs;

use testbed::{Result, ensure};

use crate::bench::timing::{cpu_seconds, peak_bytes};
use crate::compiler::Compiler;
use crate::flags;

/// How often a shape's pattern is repeated.
const COUNTS: [usize; 2] = [4_000, 40_000];

/// A quadratic pass gives up to 100. Outgrowing the processor's caches can give 20.
const MOST_GROWTH: f64 = 25.0;

/// Each shape is compiled at these levels, for these targets.
const WAYS: [(&str, &str); 3] = [
    ("O0", "armv7-linux-gnueabihf"),
    ("O2", "thumbv7-linux-gnueabihf"),
    ("opt", "armv7-linux-gnueabihf"),
];

pub fn run(options: flags::Growth) -> Result<()> {
    let armlet = Compiler::armlet(options.armlet.as_deref())?;
    let scratch = testbed::scratch()?;
    let [module, object] = ["shape.ll", "shape.o"].map(|name| scratch.path().join(name));
    let filter = options.filter.unwrap_or_default();
    let (mut tried, mut failed) = (0, 0);
    for shape in shapes::ALL.iter().filter(|shape| shape.name.contains(&filter)) {
        for (level, triple) in WAYS {
            let cost = |count| -> Result<[f64; 2]> {
                fs::write(&module, shape.module(count))?;
                let compile =
                    armlet.at(level).with(&format!("-mtriple={triple}")).command(&module, &object);
                let mut limited = testbed::within(20, compile.get_program());
                limited.args(compile.get_args());
                Ok([cpu_seconds(&mut limited)?, peak_bytes(&limited)?])
            };
            print!("{:28}{level:4}", shape.name);
            tried += 1;
            match cost(COUNTS[0]).and_then(|small| Ok((small, cost(COUNTS[1])?))) {
                Ok((small, large @ [seconds, bytes])) => {
                    let [time, memory] = [0, 1].map(|at| large[at] / small[at]);
                    let holds = time.max(memory) <= MOST_GROWTH;
                    failed += usize::from(!holds);
                    println!(
                        "{:6.0} ms {:5.0} MB   time {time:5.1}x  memory {memory:5.1}x{}",
                        seconds * 1e3,
                        bytes / 1e6,
                        if holds { "" } else { "  TOO STEEP" }
                    );
                }
                Err(error) => {
                    failed += 1;
                    println!("FAILED: {error:#}");
                }
            }
        }
    }
    ensure!(tried > 0 && failed == 0, "{failed} of {tried} runs do not hold");
    Ok(())
}
