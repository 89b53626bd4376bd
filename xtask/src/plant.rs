//! Shows that the checks for wrong code can fail: each must catch the bugs that are planted for it.
//!
//! The bugs go into a copy of the checkout, in `target/plant`.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use testbed::{Context, Result, Run, ensure, root};

use crate::{cargo, flags};

struct Bug {
    description: &'static str,
    /// Under `src/`.
    file: &'static str,
    right: &'static str,
    wrong: &'static str,
    /// The arguments of `cargo test` that must then fail.
    check: &'static str,
}

const CONVENTION: &str = "--test=suite convention";
const EDGES: &str = "--package=conformance --test=wasm edges/";
const ENCODER: &str = "--lib encode::";
const OPTIMIZED: &str = "--test=suite /arm/raw:opt";
const PASSES: &str = "--test=suite passes/";
const RULES: &str = "--lib opt::gvn::";
const RANDOM: &str = "--test=suite random/";
const SCALAR: &str = "--test=suite scalar/";
const TANGLE: &str = "--test=suite tangle/";
const VECTORS: &str = "--test=suite vectors/";

const BUGS: &[Bug] = &[
    Bug {
        description: "a bounds check leaves a loop whose step the guard does not cover",
        file: "builder/loop_checks.rs",
        right: "step.filter(|&step| step <= bounds.guard)",
        wrong: "step",
        check: EDGES,
    },
    Bug {
        description: "a double word may start in an odd register",
        file: "abi/mod.rs",
        right: "self.next_core += self.next_core % 2;",
        wrong: "",
        check: CONVENTION,
    },
    Bug {
        description: "floats back-fill after one has gone on the stack",
        file: "abi/mod.rs",
        right: "self.free_vfp = 0;",
        wrong: "",
        check: CONVENTION,
    },
    Bug {
        description: "an argument is split though the stack is in use",
        file: "abi/mod.rs",
        right: "free > 0 && self.next_stack == 0",
        wrong: "free > 0",
        check: CONVENTION,
    },
    Bug {
        description: "one T32 opcode is that of its neighbour",
        file: "machine/table/integer.rs",
        right: "0xe130_0000 0xea90_0f00",
        wrong: "0xe130_0000 0xea10_0f00",
        check: ENCODER,
    },
    Bug {
        description: "a 16-bit form is taken to be commutative",
        file: "machine/table/integer.rs",
        right: "InPlace(0x4180)",
        wrong: "Commutative(0x4180)",
        check: ENCODER,
    },
    Bug {
        description: "the top bit of a T32 immediate is misplaced",
        file: "machine/table/integer.rs",
        right: "TWELVE_BITS: Parts = &[(8, 0), (3, 12), (1, 26)]",
        wrong: "TWELVE_BITS: Parts = &[(8, 0), (3, 12), (1, 25)]",
        check: ENCODER,
    },
    Bug {
        description: "a sum is thought to keep its operands' sign bits",
        file: "select/core/known_bits.rs",
        right: "above | low_bits(both.zeros.trailing_ones()), both.signs - 1",
        wrong: "above | low_bits(both.zeros.trailing_ones()), both.signs",
        check: SCALAR,
    },
    Bug {
        description: "the low limbs of a wide comparison are signed",
        file: "legalize/wide.rs",
        right: "self.compare(unsigned, a[0], b[0])",
        wrong: "self.compare(cond, a[0], b[0])",
        check: VECTORS,
    },
    Bug {
        description: "a shuffle's lanes pair up from an odd one",
        file: "legalize/neon/shuffle.rs",
        right: "if n % 2 == 0 && high.is_none_or",
        wrong: "if high.is_none_or",
        check: VECTORS,
    },
    Bug {
        description: "the halves of a spilled Q register overlap",
        file: "finish/lower.rs",
        right: "parts.iter().zip([0, 8])",
        wrong: "parts.iter().zip([0, 4])",
        check: TANGLE,
    },
    Bug {
        description: "a move between phis overwrites a slot that another has yet to read",
        file: "regalloc/scan/parallel_move.rs",
        right: "self.slot_readers[var] > 0",
        wrong: "self.slot_readers[var] > 1",
        check: TANGLE,
    },
    Bug {
        description: "a spill slot is shared while edges still write it",
        file: "regalloc/spills.rs",
        right: "range.hull(output.vars[var].slot_span)",
        wrong: "if range == Interval::EMPTY { output.vars[var].slot_span } else { range }",
        check: RANDOM,
    },
    Bug {
        description: "two addends are joined, and promise not to wrap though their sum does",
        file: "opt/gvn/rules/arithmetic.rs",
        right: "Flags::NO_SIGNED_WRAP.when(is_exact)",
        wrong: "Flags::NO_SIGNED_WRAP.when(is_exact || ty.is_int())",
        check: RULES,
    },
    Bug {
        description: "a shift undoes one that has lost bits",
        file: "opt/gvn/rules/bitwise.rs",
        right: "first == by && has(Flags::NO_UNSIGNED_WRAP)",
        wrong: "first == by && has(Flags::NO_SIGNED_WRAP)",
        check: RULES,
    },
    Bug {
        description: "two parameters never point into one object",
        file: "opt/analysis/alias.rs",
        right: "!self.is_restricted(a) && !self.is_restricted(b)",
        wrong: "self.is_restricted(a) && !self.is_restricted(b)",
        check: PASSES,
    },
    Bug {
        description: "an unrolled loop takes one turn too many",
        file: "opt/loops/unroll.rs",
        right: "for _ in 1..trips",
        wrong: "for _ in 0..trips",
        check: OPTIMIZED,
    },
    Bug {
        description: "an inlined call unwinds past the caller's landing pad",
        file: "opt/inline/splice.rs",
        right: "self.unwind_to(caller, blocks, pad, block);",
        wrong: "self.unwind_to(caller, blocks.end..blocks.end, pad, block);",
        check: OPTIMIZED,
    },
];

pub fn run(options: flags::Plant) -> Result<()> {
    let copy = testbed::target_folder().join("plant");
    fs::create_dir_all(&copy)?;
    let script = r#"git ls-files -z -co --exclude-standard | xargs -0 cp -p --parents -t "$0""#;
    Command::new("sh").args(["-c", script]).arg(&copy).current_dir(root()).run()?;

    let filter = options.filter.unwrap_or_default();
    let is_wanted = |bug: &&Bug| bug.description.contains(&filter) || bug.check.contains(&filter);
    let bugs: Vec<&Bug> = BUGS.iter().filter(is_wanted).collect();
    ensure!(!bugs.is_empty(), "no bug or check has `{filter}` in it");
    // An interrupted run may have left a planted build behind.
    fs::File::options()
        .append(true)
        .open(copy.join("src/lib.rs"))?
        .set_modified(SystemTime::now())?;
    for check in bugs.iter().map(|bug| bug.check).collect::<BTreeSet<_>>() {
        test(&copy, check).run().context("a check fails with no bug planted")?;
    }

    let mut missed = 0;
    for bug in bugs {
        let file = copy.join("src").join(bug.file);
        let source = fs::read_to_string(&file)?;
        fs::write(&file, bug.plant(&source)?)?;
        test(&copy, bug.check).arg("--no-run").run()?;
        let is_caught = test(&copy, bug.check).run().is_err();
        fs::write(&file, source)?;
        let verdict = if is_caught { "caught" } else { "MISSED" };
        println!("{verdict} by `{}`: {}", bug.check, bug.description);
        missed += usize::from(!is_caught);
    }
    ensure!(missed == 0, "strengthen the checks that missed a bug");
    Ok(())
}

fn test(copy: &Path, check: &str) -> Command {
    let mut test = cargo("test");
    test.args(check.split(' ')).current_dir(copy).env("CARGO_TARGET_DIR", copy.join("target"));
    // A test that fails keeps its files.
    test.env("TMPDIR", copy.join("target"));
    test
}

impl Bug {
    fn plant(&self, source: &str) -> Result<String> {
        let places = source.matches(self.right).count();
        ensure!(places == 1, "{} has `{}` {places} times, not once", self.file, self.right);
        Ok(source.replace(self.right, self.wrong))
    }
}

#[test]
fn each_bug_still_has_its_place() -> Result<()> {
    for bug in BUGS {
        bug.plant(&fs::read_to_string(root().join("src").join(bug.file))?)?;
    }
    Ok(())
}
