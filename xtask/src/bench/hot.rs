//! Where armlet's code executes more instructions than llc's, with both listings side by side.
//!
//! Neither compiler says which IR block a piece of code came from, but two pieces of one function
//! that ran equally often nearly always came from the same. So blocks are paired by their counts.

use std::cmp::Reverse;

use testbed::{Linux, Result, ensure};

use super::cycles;
use super::listing::{self, Block};
use super::profile::{Counts, Profile};
use crate::compiler::{Compiler, peer_at, split_mode};
use crate::{flags, programs};

/// Counts this close are taken as equal: a loop's test runs once more than its body.
const TOLERANCE: f64 = 0.005;

/// A function's listing leaves out blocks with less than this share of its instructions.
const LEAST_SHARE: f64 = 0.002;

const COLUMN_WIDTH: usize = 52;

/// The blocks of one function that ran about equally often: ours, then llc's.
struct Pair<'a> {
    function: &'a str,
    sides: [Vec<Block>; 2],
}

impl Pair<'_> {
    fn executed(&self) -> [u64; 2] {
        self.sides.each_ref().map(|side| side.iter().map(Block::executed).sum())
    }

    fn excess(&self) -> i64 {
        self.executed()[0] as i64 - self.executed()[1] as i64
    }
}

pub fn run(options: flags::Hot) -> Result<()> {
    let (clang_level, level) = split_mode(options.mode.as_deref().unwrap_or("O2:O2"))?;
    let target = Linux::named(options.target.as_deref().unwrap_or("arm"))?;
    let armlet = Compiler::armlet(options.armlet.as_deref())?.at(level);
    let armlet = armlet.with(options.flags.as_deref().unwrap_or_default());
    let llc = Compiler::reference(&peer_at(level))?.aimed_at(target);

    for program in programs::chosen(Some(&options.programs), target)? {
        let module = program.module(target, clang_level)?;
        let profiles = [
            Profile::take(&armlet, &llc, target, &module)?,
            Profile::take(&llc, &llc, target, &module)?,
        ];
        let [ours, theirs] = profiles.each_ref().map(|profile| profile.total().instructions);
        println!(
            "{}: {ours} instructions, llc {theirs}: {:.3}",
            program.name,
            ours as f64 / theirs as f64
        );

        let mut names = worst_first(&profiles);
        if let Some(part) = &options.function {
            let is_exact = names.contains(&part.as_str());
            names.retain(|name| if is_exact { name == part } else { name.contains(part) });
            ensure!(!names.is_empty(), "no function with `{part}` in its name ran");
        }
        names.truncate(if options.function.is_some() {
            1
        } else {
            options.functions.unwrap_or(15)
        });
        print_functions(&profiles, &names);

        let mut pairs = pair_up(&profiles, &names)?;
        if options.function.is_some() && options.blocks.is_none() {
            let least = LEAST_SHARE * counts(&profiles[0], names[0]).instructions as f64;
            pairs.retain(|pair| pair.executed().iter().any(|&executed| executed as f64 >= least));
        } else {
            pairs.sort_by_key(|pair| Reverse(pair.excess()));
            pairs.truncate(options.blocks.unwrap_or(8));
        }
        for (side, profile) in profiles.iter().enumerate() {
            let mut blocks: Vec<_> =
                pairs.iter_mut().flat_map(|pair| &mut pair.sides[side]).collect();
            cycles::estimate(&mut blocks, profile.is_thumb)?;
        }
        pairs.iter().for_each(|pair| print_pair(pair, theirs));
        println!();
    }
    Ok(())
}

fn counts(profile: &Profile, name: &str) -> Counts {
    profile.functions.get(name).map(|function| function.counts).unwrap_or_default()
}

fn worst_first([ours, theirs]: &[Profile; 2]) -> Vec<&str> {
    let mut names: Vec<&str> = ours.functions.keys().map(String::as_str).collect();
    names.retain(|name| counts(ours, name).instructions > 0);
    names.sort_by_key(|name| {
        counts(theirs, name).instructions as i64 - counts(ours, name).instructions as i64
    });
    names
}

/// Differences are shown as a percentage of llc's total for the program.
fn print_functions(profiles: &[Profile; 2], names: &[&str]) {
    println!(
        "{:>11}{:>11}{:>7}{:>8}{:>10}{:>10}  function",
        "ours", "llc", "ratio", "excess", "branches", "accesses"
    );
    let total = profiles[1].total();
    let share =
        |ours: u64, theirs: u64, total: u64| 100.0 * (ours as f64 - theirs as f64) / total as f64;
    let print = |name: &str, [ours, theirs]: [Counts; 2]| {
        println!(
            "{:11}{:11}{:7.2}{:+7.2}%{:+9.2}%{:+9.2}%  {name:.90}",
            ours.instructions,
            theirs.instructions,
            ours.instructions as f64 / theirs.instructions as f64,
            share(ours.instructions, theirs.instructions, total.instructions),
            share(ours.taken, theirs.taken, total.taken),
            share(ours.accesses, theirs.accesses, total.accesses),
        );
    };
    for name in names {
        print(name, profiles.each_ref().map(|profile| counts(profile, name)));
    }
    print("(the C library and helpers)", profiles.each_ref().map(Profile::outside_the_module));
}

/// For each function in turn, its pairs in the order of our code.
fn pair_up<'a>(profiles: &[Profile; 2], names: &[&'a str]) -> Result<Vec<Pair<'a>>> {
    let mut listings =
        [listing::blocks(&profiles[0], names)?, listing::blocks(&profiles[1], names)?];
    let mut all = Vec::new();
    for &function in names {
        let mut blocks = Vec::new();
        for (side, listing) in listings.iter_mut().enumerate() {
            blocks
                .extend(listing.remove(function).into_iter().flatten().map(|block| (side, block)));
        }
        blocks.sort_by_key(|(_, block)| block.runs);
        let mut pairs = Vec::new();
        for group in blocks.chunk_by(|a, b| b.1.runs as f64 <= a.1.runs as f64 * (1.0 + TOLERANCE))
        {
            let mut sides = [Vec::new(), Vec::new()];
            group.iter().for_each(|(side, block)| sides[*side].push(block.clone()));
            sides.iter_mut().for_each(|side| side.sort_by_key(|block| block.offset));
            pairs.push(Pair { function, sides });
        }
        pairs.sort_by_key(|pair| pair.sides.iter().flatten().next().map(|block| block.offset));
        all.extend(pairs);
    }
    Ok(all)
}

fn print_pair(pair: &Pair<'_>, program_total: u64) {
    let excess = pair.excess();
    println!(
        "\n== {:.70}: {excess:+} ({:+.2}%)",
        pair.function,
        100.0 * excess as f64 / program_total as f64
    );
    let [ours, theirs] = pair.sides.each_ref().map(|side| {
        let mut lines = Vec::new();
        for block in side {
            let Block { offset, runs, taken, cycles, .. } = block;
            lines.push(format!(
                "+{offset:#x}: {runs} runs, {taken} taken, {:.1} cycles",
                cycles.unwrap_or_default()
            ));
            lines.extend(block.instructions.iter().map(|instruction| format!("  {instruction}")));
        }
        lines
    });
    for row in 0..ours.len().max(theirs.len()) {
        let [left, right] = [&ours, &theirs].map(|lines| lines.get(row).map_or("", String::as_str));
        println!("{left:COLUMN_WIDTH$.COLUMN_WIDTH$}| {right:.COLUMN_WIDTH$}");
    }
}
