//! Removes the bounds checks that cannot fail, or that a guard makes needless.
//!
//! After a check and its access, `index + size <= limit`. That *fact* holds whether or not the check
//! stays, since it is removed only if failing is impossible or faults anyway. So all facts are listed
//! first, and each check is then judged by those that dominate it. The reasons for removing one:
//!
//! | Reason | Example |
//! |---|---|
//! | the arithmetic bounds the index | `x & 0xff`, `x >> 20`, a constant, a byte |
//! | a fact bounds it | `p` after `p`, and `p + 4` after `p` if the size or the guard covers 4 |
//! | it is a sum of the two | `p + (byte << 2)` after `p` |
//! | each entry of its phi is bounded | `p` in a loop that was entered with a checked `p`, and steps it |
//! | an earlier check can do its work | `p + 4` after `p`, with no effect between them |
//! | it [steps with a loop](super::loop_checks) | `p + 4 * i`, where only the first trip can fail |
//!
//! Only upper bounds are known, so nothing that is subtracted ever helps. No sum wraps: the limit is
//! below 2 GiB, and a bound that exceeds it by 2 GiB is dropped.

use super::Bounds;
use super::loop_checks::LoopChecks;
use crate::ir::{BinaryOp, Block, CastOp, Cfg, Function, Inst, Type, UnaryOp, Value};
use crate::table::{Id, Table};

/// How many instructions back from an index its bound is sought.
const DEPTH: u32 = 5;
/// How many facts about one value are looked at. With `DEPTH` and `WIDEST_PHI`, it keeps the pass linear.
const MOST_FACTS: usize = 12;
const WIDEST_PHI: usize = 4;
const NO_FACT: u32 = u32::MAX;
const UNKNOWN: i64 = 1 << 31;

/// The code that one `check_bounds` made, which is all the values from `first` to `trap`.
#[derive(Clone, Copy)]
pub struct Check {
    pub block: Block,
    pub first: Value,
    pub compare: Value,
    pub trap: Value,
    pub index: Value,
    pub size: u32,
}

/// What a check shows: its index is some root value plus `offset`.
#[derive(Clone, Copy)]
struct Fact {
    offset: u32,
    /// The previous check with the same root.
    previous: u32,
    /// The first of the checks of that root that have led to its removal, or else itself.
    origin: u32,
    is_kept: bool,
}

#[derive(Clone, Default)]
pub struct Checks {
    /// With the code of its traps.
    pub region: Option<(Bounds, u32)>,
    list: Vec<Check>,
    /// One for each of `list`.
    facts: Vec<Fact>,
    /// The last check of each root.
    last: Table<Value, u32>,
    loops: LoopChecks,
}

/// A place in the function: just before a value. A built block's values are numbered in order.
#[derive(Clone, Copy)]
struct Place {
    block: Block,
    before: Value,
}

/// Two upper bounds of a word.
#[derive(Clone, Copy)]
struct Bound {
    most: u32,
    /// It is at most the region's size plus this.
    excess: i64,
}

impl Checks {
    pub fn clear(&mut self) {
        self.region = None;
        self.list.clear();
    }

    pub fn add(&mut self, check: Check) {
        self.list.push(check);
    }

    pub fn remove_implied(&mut self, function: &mut Function, cfg: &Cfg) {
        let Some((bounds, _)) = self.region.filter(|_| !self.list.is_empty()) else { return };
        self.list_facts(function);
        self.loops.reset(function, cfg);
        for n in 0..self.list.len() {
            let check = self.list[n];
            if !cfg.is_reachable(check.block) {
                continue;
            }
            let prover = Prover { checks: self, function, cfg, bounds };
            let suffices = |excess: i64| excess + i64::from(check.size) <= i64::from(bounds.guard);
            let (excess, witness) = prover.by_facts(check.index, check.place(), n);
            let is_implied = suffices(excess)
                || suffices(prover.by_arithmetic(check.index, check.place(), n, DEPTH - 1).excess);
            if suffices(excess) {
                self.facts[n].origin = self.facts[witness].origin;
            }
            if is_implied
                || bounds.guard == 0 && self.widen_earlier(function, bounds, n)
                || self.loops.take_out(function, cfg, bounds, &self.list[..=n])
            {
                self.facts[n].is_kept = false;
                for value in (check.first.index()..=check.trap.index()).map(Value::new) {
                    if !function[value].is_floating() {
                        function.remove(value);
                    }
                }
            }
        }
        function.commit();
    }

    fn list_facts(&mut self, function: &Function) {
        self.facts.clear();
        self.last.reset(function.insts.len(), NO_FACT);
        for (n, check) in (0..).zip(&mut self.list) {
            check.index = function.resolve(check.index);
            let (root, offset) = split(function, check.index);
            let previous = std::mem::replace(&mut self.last[root], n);
            self.facts.push(Fact { offset, previous, origin: n, is_kept: true });
        }
    }

    /// The checks with the same root as `first`, from there back.
    fn chain(&self, first: u32) -> impl Iterator<Item = usize> {
        let link = |at: u32| (at != NO_FACT).then_some(at as usize);
        std::iter::successors(link(first), move |&at| link(self.facts[at].previous))
    }

    /// Makes an earlier check of the same block cover check `n` too, if nothing could tell.
    fn widen_earlier(&mut self, function: &mut Function, bounds: Bounds, n: usize) -> bool {
        /// How many values may lie between the two.
        const FARTHEST: usize = 256;
        let (check, fact) = (self.list[n], self.facts[n]);
        let earlier = self.chain(fact.previous).take(MOST_FACTS).find(|&at| self.facts[at].is_kept);
        let Some(at) = earlier.filter(|&at| self.list[at].block == check.block) else {
            return false;
        };
        let earlier = self.list[at];
        let size = fact.offset.wrapping_sub(self.facts[at].offset).saturating_add(check.size);
        let mut between = (earlier.trap.index()..check.first.index()).map(Value::new);
        let is_check = |value| self.list[at..n].binary_search_by_key(&value, |it| it.trap).is_ok();
        let is_unseen = |value: Value| match function[value] {
            Inst::Load { .. } => true,
            inst => inst.is_floating() || inst.is_removable() || is_check(value),
        };
        if size > bounds.least || size < earlier.size {
            return false;
        }
        if between.len() > FARTHEST || !between.all(is_unseen) {
            return false;
        }
        let Inst::Compare { b: limit, .. } = function[earlier.compare] else { return false };
        match function[limit] {
            Inst::Binary { b: last, .. } => function[last] = Inst::Const((size - 1).into()),
            _ => function[limit] = Inst::Const((bounds.least - size).into()),
        }
        self.list[at].size = size;
        true
    }
}

impl Check {
    fn place(&self) -> Place {
        Place { block: self.block, before: self.first }
    }
}

/// `value` as another plus a constant.
fn split(function: &Function, mut value: Value) -> (Value, u32) {
    let mut offset = 0_u32;
    for _ in 0..DEPTH {
        let Inst::Binary { op, a, b, .. } = function[value] else { break };
        let term = match (op, function.as_constant(b)) {
            (BinaryOp::Add, Some(term)) => term as u32,
            (BinaryOp::Sub, Some(term)) => (term as u32).wrapping_neg(),
            _ => break,
        };
        (value, offset) = (a, offset.wrapping_add(term));
    }
    (value, offset)
}

struct Prover<'a> {
    checks: &'a Checks,
    function: &'a Function,
    cfg: &'a Cfg,
    bounds: Bounds,
}

impl Prover<'_> {
    /// What is known of the word `value` at `place`, for the sake of check `n`.
    fn bound(&self, value: Value, place: Place, n: usize, depth: u32) -> Bound {
        if let Inst::Const(bits) = self.function[value] {
            return self.at_most(bits);
        }
        let computed = match depth {
            0 => self.at_most(u64::MAX),
            _ => self.by_arithmetic(value, place, n, depth - 1),
        };
        Bound { excess: computed.excess.min(self.by_facts(value, place, n).0), ..computed }
    }

    fn at_most(&self, most: u64) -> Bound {
        let most = most.min(u32::MAX.into()) as u32;
        Bound { most, excess: (i64::from(most) - i64::from(self.bounds.least)).min(UNKNOWN) }
    }

    /// The least excess that a check shows, and that check.
    fn by_facts(&self, value: Value, place: Place, n: usize) -> (i64, usize) {
        let (root, offset) = split(self.function, value);
        // The nearest facts are those just before the check itself.
        let is_own = split(self.function, self.checks.list[n].index).0 == root;
        let is_here = is_own && place.before == self.checks.list[n].first;
        let last = self.checks.last.get(root.index()).copied().unwrap_or(NO_FACT);
        let first = if is_here { self.checks.facts[n].previous } else { last };
        let mut best = (UNKNOWN, n);
        // However far back the origin of a near fact is, it is likely to dominate this place too.
        let near = self.checks.chain(first).take(MOST_FACTS);
        for at in near.flat_map(|at| [at, self.checks.facts[at].origin as usize]) {
            let check = &self.checks.list[at];
            let holds = match check.block == place.block {
                true => check.trap < place.before,
                false => self.cfg.dominates(check.block, place.block),
            };
            if holds {
                let distance = offset.wrapping_sub(self.checks.facts[at].offset);
                best = best.min((i64::from(distance) - i64::from(check.size), at));
            }
        }
        best
    }

    fn by_arithmetic(&self, value: Value, place: Place, n: usize, depth: u32) -> Bound {
        let function = self.function;
        let of = |operand| self.bound(operand, place, n, depth);
        let most = |operand| u64::from(of(operand).most);
        match function[value] {
            Inst::Const(bits) => self.at_most(bits),
            Inst::Binary { op: BinaryOp::Add, a, b, .. } => self.sum(of(a), of(b)),
            // Neither is greater than the sum.
            Inst::Binary { op: BinaryOp::Or | BinaryOp::Xor, a, b, .. } => self.sum(of(a), of(b)),
            Inst::Binary { op: BinaryOp::And | BinaryOp::UMin, a, b, .. } => {
                let (a, b) = (of(a), of(b));
                Bound { most: a.most.min(b.most), excess: a.excess.min(b.excess) }
            }
            Inst::Binary { op, a, b, .. } => self.at_most(match (op, function.as_constant(b)) {
                (BinaryOp::Mul, _) => most(a) * most(b),
                (BinaryOp::Shl, Some(amount @ ..32)) => most(a) << amount,
                (BinaryOp::LShr, Some(amount @ ..32)) => most(a) >> amount,
                (BinaryOp::LShr, None) => most(a),
                (BinaryOp::UDiv, Some(divisor @ 1..)) => most(a) / divisor,
                (BinaryOp::URem, Some(divisor @ 1..)) => divisor - 1,
                _ => u64::MAX,
            }),
            Inst::Cast { op: CastOp::ZExt, a, .. } => self.at_most(function.ty(a).mask()),
            Inst::Unary {
                op: UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::CountOnes,
                ..
            } => self.at_most(Type::I32.bits().into()),
            Inst::Select { yes, no, .. } => of(yes).or(of(no)),
            Inst::Phi(incoming) if incoming.len() <= WIDEST_PHI => {
                let mut bound = self.at_most(0);
                for entry in &function.incoming[incoming] {
                    let end = Place { block: entry.from, before: function.terminator(entry.from) };
                    bound = bound.or(self.bound(entry.value, end, n, depth.saturating_sub(1)));
                    if bound.excess >= UNKNOWN && bound.most == u32::MAX {
                        break;
                    }
                }
                bound
            }
            _ => self.at_most(u64::MAX),
        }
    }

    fn sum(&self, a: Bound, b: Bound) -> Bound {
        let mut sum = self.at_most(u64::from(a.most) + u64::from(b.most));
        for (near, small) in [(a, b), (b, a)] {
            if near.excess < UNKNOWN {
                sum.excess = sum.excess.min(near.excess + i64::from(small.most));
            }
        }
        sum
    }
}

impl Bound {
    /// The bound of what may be either.
    fn or(self, other: Self) -> Self {
        Self { most: self.most.max(other.most), excess: self.excess.max(other.excess) }
    }
}
