//! Triples, CPUs and features, held against llc's reading of the same names.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;
use testbed::{Result, Run, ensure, llvm};

use crate::{armlet, expect_error};

/// The build attributes that say which instructions a core has.
const CAPABILITIES: &[&str] =
    &["CPU_arch_profile", "FP_arch", "MPextension_use", "Virtualization_use"];

pub fn trials() -> Vec<Trial> {
    crate::trials![
        every_cpu_of_llc_is_served_alike_or_refused,
        every_feature_of_llc_is_known,
        features_imply_what_they_do_in_llc,
        other_targets_are_refused_by_name,
        gnu_ld_catches_a_float_abi_mismatch,
    ]
}

fn compile(mut compiler: Command, folder: &Path, flags: &str, object: &str) -> Result<Command> {
    fs::write(
        folder.join("in.ll"),
        "define float @f(float %x) {\n  %y = fneg float %x\n  ret float %y\n}\n",
    )?;
    compiler.current_dir(folder).args(flags.split(' ')).args([
        "in.ll",
        "-filetype=obj",
        "-o",
        object,
    ]);
    Ok(compiler)
}

fn capabilities(compiler: Command, folder: &Path, flags: &str) -> Result<BTreeMap<String, String>> {
    compile(compiler, folder, flags, "out.o")?.run()?;
    let listing =
        testbed::Linux::ARM.gnu_tool("readelf").arg("-A").arg(folder.join("out.o")).text()?;
    let tags =
        listing.lines().filter_map(|line| line.trim().strip_prefix("Tag_")?.split_once(": "));
    let tags = tags.map(|(tag, value)| match tag {
        // Its value tells extensions apart of which armlet uses none.
        "Advanced_SIMD_arch" => (tag, "present"),
        _ => (tag, value),
    });
    // Debian patches its llc to leave NEON out of ARMv7-A.
    let is_v7a = listing.contains("CPU_arch: v7") && listing.contains("Application");
    let tags =
        tags.filter(|(tag, value)| *value == "present" && !is_v7a || CAPABILITIES.contains(tag));
    Ok(tags.map(|(tag, value)| (tag.into(), value.into())).collect())
}

fn agrees_with_llc(folder: &Path, flags: &str) -> Result<()> {
    let (ours, theirs) =
        (capabilities(armlet(), folder, flags)?, capabilities(llvm("llc"), folder, flags)?);
    ensure!(ours == theirs, "{flags}:\narmlet {ours:?}\nllc    {theirs:?}");
    Ok(())
}

/// The names that `llc -mcpu=help` lists under `heading`.
fn llc_names(heading: &str) -> Result<Vec<String>> {
    let help = llvm("llc").args(["-mtriple=armv7", "-mcpu=help"]).output()?.stderr;
    let help = String::from_utf8(help)?;
    let lines = help.lines().skip_while(|line| !line.contains(heading)).skip(2);
    let names: Vec<String> =
        lines.map_while(|line| line.split_whitespace().next()).map(String::from).collect();
    ensure!(names.len() > 50, "llc lists only {names:?}");
    Ok(names)
}

fn every_cpu_of_llc_is_served_alike_or_refused(folder: &Path) -> Result<()> {
    let served = armlet().arg("-mcpu=help").text()?;
    let mut failures = Vec::new();
    for cpu in llc_names("Available CPUs")? {
        let flags = format!("-mtriple=armv7-none-eabi -mcpu={cpu}");
        let outcome = if served.lines().any(|name| name == cpu) {
            agrees_with_llc(folder, &flags)
        } else {
            expect_error(&mut compile(armlet(), folder, &flags, "out.o")?, "unsupported: ")
        };
        failures.extend(outcome.err().map(|error| error.to_string()));
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn every_feature_of_llc_is_known(folder: &Path) -> Result<()> {
    let removals: Vec<String> =
        llc_names("Available features")?.iter().map(|name| format!("-{name}")).collect();
    let flags = format!("-mattr={},+armv7-a", removals.join(","));
    compile(armlet(), folder, &flags, "out.o")?.run().map(drop)
}

fn features_imply_what_they_do_in_llc(folder: &Path) -> Result<()> {
    [
        "-mtriple=armv7-linux-gnueabihf -mattr=-d32",
        "-mtriple=armv7-linux-gnueabihf -mattr=-neon",
        "-mtriple=armv7-linux-gnueabi -mattr=-fpregs",
        "-mtriple=armv7-linux-gnueabihf -mattr=+vfp4,-fp64",
        "-mtriple=armv7ve-linux-gnueabihf -mattr=+fp-armv8,-fp16",
        "-mtriple=armv8.2a-linux-gnueabihf",
        "-mtriple=armebv7r-none-eabihf -mattr=+vfp3d16",
        "-mtriple=thumbv7em-none-eabihf -mattr=+vfp4d16sp",
        "-mtriple=thumbv8m.main-none-eabihf -mattr=+fp-armv8d16",
        "-mtriple=armv6kz-linux-gnueabi -mattr=+vfp2",
    ]
    .iter()
    .try_for_each(|flags| agrees_with_llc(folder, flags))
}

fn other_targets_are_refused_by_name(folder: &Path) -> Result<()> {
    for (flags, name) in [
        ("-mtriple=armv4-linux-gnueabi", "ARMv4T"),
        ("-mcpu=strongarm", "ARMv4T"),
        ("-mtriple=thumbv6-linux-gnueabihf", "Thumb-1"),
        ("-mtriple=thumbv6m-none-eabi -mattr=+execute-only", "execute-only"),
        ("-mtriple=armv7-apple-ios9.0", "Mach-O"),
        ("-mtriple=thumbv7-pc-windows-msvc", "Windows"),
        ("-mtriple=arm64-linux-gnu", "32-bit ARM"),
        ("-mtriple=armv7-linux-gnu", "APCS"),
        ("-mtriple=armv6-none-eabi -mattr=+execute-only", "execute-only"),
        ("-mattr=+harden-sls-blr", "harden-sls-blr"),
    ] {
        expect_error(&mut compile(armlet(), folder, flags, "out.o")?, name)?;
    }
    Ok(())
}

fn gnu_ld_catches_a_float_abi_mismatch(folder: &Path) -> Result<()> {
    compile(armlet(), folder, "-float-abi=hard", "hard.o")?.run()?;
    compile(armlet(), folder, "-float-abi=soft", "soft.o")?.run()?;
    let mut linker = testbed::Linux::ARM.gnu_tool("ld");
    linker.current_dir(folder).args(["-r", "--allow-multiple-definition", "hard.o", "soft.o"]);
    expect_error(&mut linker, "uses VFP register arguments")
}
