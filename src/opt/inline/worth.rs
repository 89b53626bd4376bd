//! Whether a call is worth inlining: what is left of the callee, given the arguments that are known,
//! against a threshold for the place of the call. The thresholds are LLVM's, in our units.

use crate::ir::{Block, Cfg, Function, Goal, Inlining, Inst, Intrinsic, Value};
use crate::opt::cost;
use crate::opt::evaluate::{Int, integer_operation, switch_target};
use crate::opt::program::{Finished, Program};
use crate::table::Table;

const THRESHOLD: u32 = 45;
/// For a function that is declared `inline`.
const HINTED_THRESHOLD: u32 = 65;
const COLD_THRESHOLD: u32 = 9;
const SIZE_THRESHOLD: u32 = 8;
const MINIMUM_SIZE_THRESHOLD: u32 = 0;
/// For the only use of a local function, which then goes away.
const LAST_CALL_THRESHOLD: u32 = 3000;
/// A chain of such functions is copied again at each level, so it is cut at this depth.
const MAX_LAST_CALL_DEPTH: u8 = 12;
/// A call that runs less often than this, for each call of its function, is cold.
const COLD_FREQUENCY: f32 = 0.02;
/// Constant arguments are not expected to remove most of a callee larger than this.
const MAX_ESTIMATED_COST: u32 = 1000;

/// The place of a call.
#[derive(Clone, Copy)]
pub struct Site {
    call: Value,
    is_cold: bool,
    is_error_path: bool,
    is_last: bool,
}

impl Site {
    /// `block` is the one that `cfg` knows the call to be in.
    pub fn new(
        function: &Function,
        cfg: &Cfg,
        program: &Program,
        block: Block,
        call: Value,
    ) -> Self {
        let is_last = function.direct_callee(call).is_some_and(|callee| {
            let symbol = &program.module.symbols[callee];
            symbol.linkage.is_local()
                && symbol.is_discardable
                && program.facts(callee).references == 1
        });
        // Each copy of the caller would have a copy of the callee.
        let is_copied = function.attributes.inlining == Inlining::Always
            && program.facts(function.symbol).references > 1;
        let is_last = is_last && !is_copied;
        let is_cold = cfg.nodes[block].frequency < COLD_FREQUENCY;
        let is_error_path = is_cold && super::is_error_path(function, block);
        Self { call, is_cold, is_error_path, is_last }
    }
}

/// What a value of the callee would be at this call.
#[derive(Clone, Copy, PartialEq)]
enum Guess {
    Unknown,
    Constant(Int),
    /// An address in the caller's frame, whose accesses are likely to become values.
    Frame,
}

#[derive(Default)]
pub struct Estimator {
    guesses: Table<Value, Guess>,
    is_live: Table<Block, bool>,
}

impl Estimator {
    pub fn is_worth_inlining(&mut self, caller: &Function, site: Site, callee: &Finished) -> bool {
        let (size, body) = (callee.summary.cost, &callee.body);
        if site.is_last && size <= LAST_CALL_THRESHOLD && body.inlined_depth < MAX_LAST_CALL_DEPTH {
            return true;
        }
        let allowed = threshold(caller, site, body) + saved(caller, site);
        size <= allowed || size <= MAX_ESTIMATED_COST && self.fits(caller, site.call, body, allowed)
    }

    /// Whether what the arguments leave of `callee` costs no more than `allowed`.
    fn fits(&mut self, caller: &Function, call: Value, callee: &Function, allowed: u32) -> bool {
        let Inst::Call { args, .. } = caller[call] else { return false };
        let guess = |&arg: &Value| match caller[arg] {
            Inst::SlotAddress { .. } => Guess::Frame,
            _ => Int::of(caller, arg).map_or(Guess::Unknown, Guess::Constant),
        };
        let arguments = caller.lists[args][1..].iter().map(guess);
        if arguments.clone().all(|guess| guess == Guess::Unknown) && !callee.has_compile_time_tests
        {
            return false;
        }
        self.guesses.reset(callee.insts.len(), Guess::Unknown);
        callee.params.iter().zip(arguments).for_each(|(&param, guess)| self.guesses[param] = guess);
        self.is_live.reset(callee.blocks.len(), false);
        self.is_live[Block::ENTRY] = true;

        // The blocks of a compact function come after their dominators.
        let mut total = 0;
        for block in callee.blocks.ids() {
            if self.is_live[block] {
                total +=
                    callee.body(block).iter().map(|&it| self.visit(callee, block, it)).sum::<u32>();
            }
            if total > allowed {
                return false;
            }
        }
        true
    }

    /// Returns what the instruction would cost.
    fn visit(&mut self, callee: &Function, block: Block, value: Value) -> u32 {
        let constant = |value: Value| match self.guesses[value] {
            Guess::Constant(int) => Some(int),
            _ => Int::of(callee, value),
        };
        let inst = callee[value];
        let only_target = match inst {
            Inst::Branch { cond, yes, no, .. } => {
                constant(cond).map(|it| if it.bits != 0 { yes } else { no })
            }
            Inst::Switch { value, cases } => {
                constant(value).map(|it| switch_target(callee, cases, it))
            }
            Inst::Load { address, .. } | Inst::Store { address, .. }
                if self.guesses[address] == Guess::Frame =>
            {
                return 0;
            }
            Inst::Intrinsic { op: Intrinsic::IsConstant, args } => {
                let is_known = constant(callee.lists[args][0]).is_some();
                self.guesses[value] = Guess::Constant(is_known.into());
                return 0;
            }
            _ => None,
        };
        if let Some(to) = only_target {
            self.is_live[to] = true;
            return 0;
        }
        if let Some(result) = integer_operation(inst, callee.ty(value), constant) {
            self.guesses[value] = Guess::Constant(result);
            return 0;
        }
        if inst.is_terminator() {
            callee.for_each_successor(block, |to| self.is_live[to] = true);
        }
        cost::of_instruction(callee, value)
    }
}

/// What the call itself costs. For small code, only its own instructions count.
fn saved(caller: &Function, site: Site) -> u32 {
    let call = cost::of_instruction(caller, site.call);
    if caller.attributes.goal == Goal::Speed { call } else { call + 2 - cost::CALL }
}

fn threshold(caller: &Function, site: Site, callee: &Function) -> u32 {
    let is_straight = callee.blocks.len() == 1;
    let base = match caller.attributes.goal {
        _ if site.is_error_path => return 0,
        Goal::MinimumSize => return MINIMUM_SIZE_THRESHOLD,
        _ if site.is_cold || callee.attributes.is_cold => return COLD_THRESHOLD,
        Goal::Size => return SIZE_THRESHOLD,
        Goal::Speed if callee.attributes.inlining == Inlining::Hint => HINTED_THRESHOLD,
        Goal::Speed => THRESHOLD,
    };
    // Code with no branches mixes best with the caller's.
    if is_straight { base + base / 2 } else { base }
}
