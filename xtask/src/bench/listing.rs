//! Disassembly with execution counts, cut into blocks.

use std::collections::BTreeMap;

use testbed::{Result, Run, llvm};

use super::profile::{Profile, Trace};

/// Consecutive instructions that ran equally often.
#[derive(Clone)]
pub struct Block {
    /// From the start of its function.
    pub offset: u64,
    pub runs: u64,
    /// How often its last instruction branched.
    pub taken: u64,
    pub instructions: Vec<String>,
    /// For one run, once [`super::cycles::estimate`] has been here.
    pub cycles: Option<f64>,
}

impl Block {
    pub fn executed(&self) -> u64 {
        self.runs * self.instructions.len() as u64
    }
}

/// The instructions of the functions `names`, and perhaps of those between them, by address.
pub fn instructions(profile: &Profile, names: &[&str]) -> Result<BTreeMap<u64, String>> {
    let text = disassemble(profile, names)?;
    let lines = text.lines().filter_map(|line| {
        let (address, instruction) = line.trim_start().split_once(':')?;
        Some((u64::from_str_radix(address, 16).ok()?, instruction.into()))
    });
    Ok(lines.collect())
}

/// The blocks that ran in each of the functions `names`, in the order of their addresses.
pub fn blocks(profile: &Profile, names: &[&str]) -> Result<BTreeMap<String, Vec<Block>>> {
    let lines = instructions(profile, names)?;
    let mut listings = BTreeMap::new();
    for &name in names {
        let Some(function) = profile.functions.get(name) else { continue };
        // What begins and ends at each address.
        let mut changes = BTreeMap::<u64, (u64, u64, u64)>::new();
        for Trace { addresses, runs, taken, .. } in profile.traces_in(&function.addresses) {
            changes.entry(addresses.start).or_default().0 += runs;
            let end = changes.entry(addresses.end).or_default();
            (end.1, end.2) = (end.1 + runs, end.2 + taken);
        }
        let mut blocks: Vec<Block> = Vec::new();
        let mut runs = 0;
        for ((&start, &(entered, left, _)), (&end, &(_, _, taken))) in
            changes.iter().zip(changes.iter().skip(1))
        {
            runs = runs + entered - left;
            let offset = start - function.addresses.start;
            let instructions = lines.range(start..end).map(|line| tidy(line.1, name));
            match blocks.last_mut() {
                _ if runs == 0 => {}
                // A call that always returns, or a branch that is never taken, ends no block.
                Some(last)
                    if left > 0 && last.runs == runs && (last.taken == 0 || ends_in_call(last)) =>
                {
                    last.instructions.extend(instructions);
                    last.taken = taken;
                }
                _ => blocks.push(Block {
                    offset,
                    runs,
                    taken,
                    instructions: instructions.collect(),
                    cycles: None,
                }),
            }
        }
        listings.insert(name.into(), blocks);
    }
    Ok(listings)
}

/// By address, because `--disassemble-symbols` stops at a function's first literal pool.
fn disassemble(profile: &Profile, names: &[&str]) -> Result<String> {
    /// Disassembling this many bytes costs about as much as starting the tool again.
    const GAP: u64 = 32 << 10;
    let mut ranges: Vec<_> =
        names.iter().filter_map(|&name| Some(&profile.functions.get(name)?.addresses)).collect();
    ranges.sort_by_key(|range| range.start);
    let mut text = String::new();
    for near in ranges.chunk_by(|a, b| b.start < a.end + GAP) {
        let mut objdump = llvm("llvm-objdump");
        objdump.args(["-dz", "--no-show-raw-insn", "--no-print-imm-hex"]);
        objdump.arg("--mattr=+neon,+fp-armv8,+crypto,+crc,+hwdiv-arm");
        objdump.arg(format!("--start-address={}", near[0].start));
        objdump.arg(format!("--stop-address={}", near[near.len() - 1].end));
        text += &objdump.arg(&profile.executable).text()?;
    }
    Ok(text)
}

fn ends_in_call(block: &Block) -> bool {
    block
        .instructions
        .last()
        .is_some_and(|last| last.starts_with("bl ") || last.starts_with("blx "))
}

/// Drops the disassembler's comment, and writes a branch's target as `<+0x1c>` or `<callee>`.
pub fn tidy(instruction: &str, function: &str) -> String {
    let code = instruction.split(" @ ").next().unwrap_or_default();
    let words =
        code.split_whitespace().filter(|word| !(code.contains('<') && word.starts_with("0x")));
    words.collect::<Vec<_>>().join(" ").replace(&format!("<{function}+"), "<+")
}
