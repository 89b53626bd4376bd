//! Times armlet and Cranelift on the same functions, from the first builder call to bytes.

mod program;
mod with_armlet;
mod with_cranelift;

use std::hint::black_box;
use std::time::Instant;

use program::{Program, program};

/// The two take turns, so that both meet the same noise.
const TURNS: usize = 41;
const STEPS_IN_A_TURN: usize = 10_000;

/// Microseconds for one compilation.
fn time(compile: &mut impl FnMut(&Program) -> usize, program: &Program) -> f64 {
    let (rounds, start) = (STEPS_IN_A_TURN / program.steps.len(), Instant::now());
    for _ in 0..rounds {
        black_box(compile(black_box(program)));
    }
    start.elapsed().as_secs_f64() * 1e6 / rounds as f64
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() {
    let programs = [
        program("50 instructions, 1 block", 50, 1),
        program("50 instructions, 5 blocks", 50, 5),
        program("1000 instructions, 80 blocks", 1000, 80),
    ];
    println!(
        "| Function | Level | armlet, µs | Cranelift, µs | Ratio | armlet, bytes | Cranelift, bytes |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|");
    for (optimizes, level) in [(false, "`O0`, `none`"), (true, "`O2`, `speed`")] {
        let (mut ours, mut theirs) =
            (with_armlet::compiler(optimizes), with_cranelift::compiler(optimizes));
        for program in &programs {
            let sizes = format!("{} | {}", ours(program), theirs(program));
            let turns = (0..TURNS).map(|_| (time(&mut ours, program), time(&mut theirs, program)));
            let [ours, theirs] = <[_; 2]>::from(turns.unzip()).map(median);
            println!(
                "| {} | {level} | {ours:.1} | {theirs:.1} | {:.1} | {sizes} |",
                program.name,
                theirs / ours
            );
        }
    }
}
