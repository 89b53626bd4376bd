//! llvm-mca's estimate of cycles on an in-order core.
//!
//! Each block is modelled alone, repeated so that the pipeline is full. Caches, branch prediction
//! and callees are no part of the model.

use std::cmp::Reverse;
use std::fmt::Write;

use testbed::{Result, Run, ensure, llvm};

use super::listing::{self, Block};
use super::profile::Profile;

/// The one in-order core with A32, T32 and NEON of which LLVM has a model.
const CORE: &str = "cortex-r52";
const REPEATS: f64 = 10.0;

/// The share of a program's instructions that is modelled.
const COVERAGE: f64 = 0.97;

/// Fills in [`Block::cycles`].
pub fn estimate(blocks: &mut [&mut Block], is_thumb: bool) -> Result<()> {
    let mut source = String::new();
    for block in blocks.iter() {
        source += "@ LLVM-MCA-BEGIN\n";
        for instruction in &block.instructions {
            match instruction.split_once('<') {
                Some((branch, _)) => writeln!(source, "{branch}elsewhere")?,
                None => writeln!(source, "{instruction}")?,
            }
        }
        source += "@ LLVM-MCA-END\n";
    }
    if source.is_empty() {
        return Ok(());
    }
    let scratch = testbed::scratch()?;
    std::fs::write(scratch.path().join("blocks.s"), source)?;
    let mut mca = llvm("llvm-mca");
    mca.arg(format!("-mtriple={}v8r-none-eabihf", if is_thumb { "thumb" } else { "arm" }));
    mca.args([format!("-mcpu={CORE}"), format!("-iterations={REPEATS}")]);
    mca.args([
        "-call-latency=1",
        "-skip-unsupported-instructions=any",
        "-all-views=0",
        "-summary-view",
    ]);
    let report = mca.arg(scratch.path().join("blocks.s")).text()?;
    let totals: Vec<&str> =
        report.lines().filter_map(|line| line.strip_prefix("Total Cycles:")).collect();
    ensure!(
        totals.len() == blocks.len(),
        "llvm-mca modelled {} of {} blocks",
        totals.len(),
        blocks.len()
    );
    for (block, total) in blocks.iter_mut().zip(totals) {
        block.cycles = Some(total.trim().parse::<f64>()? / REPEATS);
    }
    Ok(())
}

/// The cycles of the module's own code. The coldest blocks are given the mean of the others.
pub fn of_program(profile: &Profile) -> Result<f64> {
    let ran = profile.functions.iter().filter(|function| function.1.counts.instructions > 0);
    let names: Vec<&str> = ran.map(|function| function.0.as_str()).collect();
    let mut blocks: Vec<Block> =
        listing::blocks(profile, &names)?.into_values().flatten().collect();
    blocks.sort_by_key(|block| Reverse(block.executed()));

    let total = blocks.iter().map(Block::executed).sum::<u64>() as f64;
    let (mut hottest, mut covered) = (Vec::new(), 0.0);
    for block in &mut blocks {
        if covered < COVERAGE * total {
            covered += block.executed() as f64;
            hottest.push(block);
        }
    }
    estimate(&mut hottest, profile.is_thumb)?;
    let cycles = hottest.iter().filter_map(|block| Some(block.cycles? * block.runs as f64));
    Ok(cycles.sum::<f64>() * total / covered)
}
