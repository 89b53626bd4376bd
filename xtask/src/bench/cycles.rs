//! llvm-mca's estimate of cycles.
//!
//! It knows latencies and what can start together. Caches and branch prediction are no part of it.

use std::fmt::Write;

use testbed::{Result, Run, ensure, llvm};

use super::listing::{self, Block};
use super::profile::Profile;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Core {
    /// Cortex-R52: the one in-order core with A32, T32 and NEON of which LLVM has a model.
    InOrder,
    /// Cortex-A57.
    OutOfOrder,
}

/// How often a block that is modelled alone is repeated, so that the pipeline is full.
const REPEATS: u32 = 10;

/// Fills in [`Block::cycles`], for each block alone on an in-order core.
pub fn estimate(blocks: &mut [&mut Block], is_thumb: bool) -> Result<()> {
    let sequences: Vec<&[String]> = blocks.iter().map(|block| &*block.instructions).collect();
    let totals = model(&sequences, Core::InOrder, is_thumb, REPEATS)?;
    for (block, total) in blocks.iter_mut().zip(totals) {
        block.cycles = Some(total / f64::from(REPEATS));
    }
    Ok(())
}

/// The cycles of the module's own code, from a sample of what it executes.
pub fn of_program(profile: &Profile, core: Core) -> Result<f64> {
    let ran = profile.functions.iter().filter(|function| function.1.counts.instructions > 0);
    let names: Vec<&str> = ran.map(|function| function.0.as_str()).collect();
    let listing = listing::instructions(profile, &names)?;
    let is_own =
        |address: u64| profile.functions.values().any(|it| it.addresses.contains(&address));
    let pieces = profile.sample()?.into_iter().filter(|piece| is_own(piece.start));
    let sample: Vec<String> = pieces
        .flat_map(|piece| listing.range(piece))
        .map(|(_, instruction)| listing::tidy(instruction, ""))
        .collect();
    ensure!(!sample.is_empty(), "the run is too short to be sampled");
    let cycles = model(&[&sample], core, profile.is_thumb, 1)?[0];
    let executed = profile.total().instructions - profile.outside_the_module().instructions;
    Ok(cycles * executed as f64 / sample.len() as f64)
}

/// The cycles that each sequence takes, when it runs `repeats` times over.
fn model(sequences: &[&[String]], core: Core, is_thumb: bool, repeats: u32) -> Result<Vec<f64>> {
    if sequences.is_empty() {
        return Ok(Vec::new());
    }
    let mut source = String::new();
    for sequence in sequences {
        source += "@ LLVM-MCA-BEGIN\n";
        for instruction in *sequence {
            match instruction.split_once('<') {
                Some((branch, _)) => writeln!(source, "{branch}elsewhere")?,
                None => writeln!(source, "{instruction}")?,
            }
        }
        source += "@ LLVM-MCA-END\n";
    }
    let scratch = testbed::scratch()?;
    std::fs::write(scratch.path().join("code.s"), source)?;
    let mut mca = llvm("llvm-mca");
    mca.arg(format!("-mtriple={}v8a-none-eabihf", if is_thumb { "thumb" } else { "arm" }));
    mca.arg(if core == Core::InOrder { "-mcpu=cortex-r52" } else { "-mcpu=cortex-a57" });
    mca.arg(format!("-iterations={repeats}"));
    mca.args([
        "-call-latency=1",
        "-skip-unsupported-instructions=any",
        "-all-views=0",
        "-summary-view",
    ]);
    let report = mca.arg(scratch.path().join("code.s")).text()?;
    let totals: Vec<&str> =
        report.lines().filter_map(|line| line.strip_prefix("Total Cycles:")).collect();
    let (modelled, wanted) = (totals.len(), sequences.len());
    ensure!(modelled == wanted, "llvm-mca modelled {modelled} of {wanted} sequences");
    totals.iter().map(|total| Ok(total.trim().parse()?)).collect()
}
