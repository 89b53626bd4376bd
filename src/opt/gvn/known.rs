//! What is known of each value: its block, its bits, and the comparisons that have held of it.

use crate::ir::{BinaryOp, Block, CastOp, Cfg, Function, Incoming, Inst, IntCond, UnaryOp, Value};
use crate::opt::analysis::conditions::{Bound, Comparison};
use crate::opt::analysis::range::Range;
use crate::table::{Id, Run, Table};

/// How many of a value's facts are looked at. The latest ones say the most.
const MAX_FACTS: usize = 8;
/// How many phis are followed round a loop, and how many entries each may have.
const MAX_PHIS: usize = 6;
const NO_FACT: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Entry {
    /// The bits that may be set.
    bits: u64,
    /// `Block::NONE` until the value is visited.
    block: Block,
    latest_fact: u32,
}

const UNVISITED: Entry = Entry { bits: u64::MAX, block: Block::NONE, latest_fact: NO_FACT };

/// A comparison that holds in the blocks that `block` dominates.
#[derive(Clone, Copy)]
struct Fact {
    block: Block,
    comparison: Comparison,
    /// The fact before it about the same value.
    earlier: u32,
}

#[derive(Default)]
pub struct Known {
    entries: Table<Value, Entry>,
    facts: Vec<Fact>,
}

impl Known {
    pub fn reset(&mut self, function: &Function) {
        self.entries.reset(function.insts.len(), UNVISITED);
        self.facts.clear();
    }

    #[inline]
    fn entry(&self, value: Value) -> Entry {
        self.entries.get(value.index()).copied().unwrap_or(UNVISITED)
    }

    #[inline]
    fn entry_mut(&mut self, value: Value) -> &mut Entry {
        if self.entries.len() <= value.index() {
            self.entries.resize(value.index() + 16, UNVISITED);
        }
        &mut self.entries[value]
    }

    #[inline]
    pub fn define(&mut self, function: &Function, value: Value, block: Block) {
        let is_tracked = function.ty(value).is_machine_int();
        let bits = if is_tracked { self.result_bits(function, value) } else { u64::MAX };
        let entry = self.entry_mut(value);
        (entry.bits, entry.block) = (bits, block);
    }

    /// `Block::NONE` for a value that floats, or has not been visited.
    #[inline]
    pub fn block(&self, value: Value) -> Block {
        self.entry(value).block
    }

    /// The bits of an integer that may be set.
    #[inline]
    pub fn bits(&self, function: &Function, value: Value) -> u64 {
        function.as_constant(value).unwrap_or(self.entry(value).bits & function.ty(value).mask())
    }

    /// No flag is relied on here, since a later, equal expression may take it away.
    fn result_bits(&self, function: &Function, value: Value) -> u64 {
        use BinaryOp::*;
        let (bits, all) = (|value| self.bits(function, value), function.ty(value).mask());
        let up_to = |max: u64| u64::MAX.checked_shr(max.leading_zeros()).unwrap_or(0);
        let multiples = |zeros: u32| u64::MAX.checked_shl(zeros).unwrap_or(0);
        match function[value] {
            Inst::Binary { op, a, b, .. } => {
                let amount = function.as_constant(b).filter(|&by| by < all.count_ones().into());
                let (a, b) = (bits(a), bits(b));
                match (op, amount) {
                    (And, _) => a & b,
                    (Or | Xor | UMax | SMax | SMin, _) => a | b,
                    (Shl, Some(by)) => a << by,
                    (LShr, Some(by)) => a >> by,
                    (UDiv, _) => up_to(a),
                    (URem | UMin, _) => up_to(a.min(b)),
                    (Add, _) => up_to(a.saturating_add(b)) & multiples((a | b).trailing_zeros()),
                    (Mul, _) => {
                        let zeros = a.trailing_zeros() + b.trailing_zeros();
                        up_to(a.saturating_mul(b)) & multiples(zeros)
                    }
                    _ => all,
                }
            }
            Inst::Cast { op: CastOp::ZExt | CastOp::Trunc, a, .. } => bits(a),
            Inst::Unary { op: UnaryOp::CountOnes, .. } => up_to(all.count_ones().into()),
            Inst::Select { yes, no, .. } => bits(yes) | bits(no),
            Inst::Phi(incoming) => {
                let mut phis = [value; MAX_PHIS];
                self.entering_bits(function, incoming, &mut phis, &mut 1)
            }
            _ => all,
        }
    }

    /// The bits that can enter a phi. What comes round a loop has not been visited, and is judged by its
    /// own instruction. The first `count` of `phis` only pass on what enters them, and are counted already.
    fn entering_bits(
        &self,
        function: &Function,
        incoming: Run<Incoming>,
        phis: &mut [Value; MAX_PHIS],
        count: &mut usize,
    ) -> u64 {
        let mut union = 0;
        for entry in &function.incoming[incoming] {
            let input = function.resolve(entry.value);
            union |= match function[input] {
                _ if self.block(input) != Block::NONE => self.bits(function, input),
                Inst::Cast { op: CastOp::ZExt, a, .. } => function.ty(a).mask(),
                Inst::Binary { op: BinaryOp::And, b, .. } => self.bits(function, b),
                Inst::Phi(_) if phis[..*count].contains(&input) => 0,
                Inst::Phi(inner) if *count < MAX_PHIS && inner.len() <= MAX_PHIS => {
                    phis[*count] = input;
                    *count += 1;
                    self.entering_bits(function, inner, phis, count)
                }
                _ => self.bits(function, input),
            };
            if union == function.ty(input).mask() {
                break;
            }
        }
        union
    }

    /// Notes that `comparison` holds from the start of `block` on.
    pub fn assume(&mut self, cfg: &Cfg, block: Block, comparison: Comparison) {
        // Those of finished branches would only hide the ones that still hold.
        let mut earlier = self.entry(comparison.value).latest_fact;
        while let Some(fact) = self.facts.get(earlier as usize)
            && !cfg.dominates(fact.block, block)
        {
            earlier = fact.earlier;
        }
        self.entry_mut(comparison.value).latest_fact = self.facts.len() as u32;
        self.facts.push(Fact { block, comparison, earlier });
    }

    #[inline]
    pub fn has_facts(&self, value: Value) -> bool {
        self.entry(value).latest_fact != NO_FACT
    }

    /// The comparisons that hold of `value` in `block`.
    fn facts(&self, cfg: &Cfg, block: Block, value: Value) -> impl Iterator<Item = Comparison> {
        let fact = |at: u32| self.facts.get(at as usize);
        std::iter::successors(fact(self.entry(value).latest_fact), move |it| fact(it.earlier))
            .take(MAX_FACTS)
            .filter(move |fact| cfg.dominates(fact.block, block))
            .map(|fact| fact.comparison)
    }

    /// The number that `value` has been found to equal in `block`.
    pub fn constant(&self, cfg: &Cfg, block: Block, value: Value) -> Option<u64> {
        self.facts(cfg, block, value).find_map(|fact| match (fact.cond, fact.bound) {
            (IntCond::Eq, Bound::Constant(bits)) => Some(bits),
            _ => None,
        })
    }

    /// The numbers that an integer can be in `block`.
    pub fn range(&self, function: &Function, cfg: &Cfg, block: Block, value: Value) -> Range {
        let ty = function.ty(value);
        let by_bits = Range::up_to(self.bits(function, value), ty);
        self.facts(cfg, block, value)
            .fold(by_bits, |range, fact| range.intersection(fact.range(ty)).unwrap_or(range))
    }

    /// Whether `asked` holds in `block`, if that is known.
    pub fn decide(
        &self,
        function: &Function,
        cfg: &Cfg,
        block: Block,
        asked: Comparison,
    ) -> Option<bool> {
        let mut facts = self.facts(cfg, block, asked.value);
        facts.find_map(|fact| fact.decides(asked, function)).or_else(|| {
            let Bound::Constant(_) = asked.bound else { return None };
            let range = self.range(function, cfg, block, asked.value);
            range.decides(asked.range(function.ty(asked.value)))
        })
    }
}
