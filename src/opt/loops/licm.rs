//! Loop-invariant code motion: moves what is the same on every turn of a loop to its preheader.
//!
//! Arithmetic may run on speculation. A load also needs that nothing in the loop writes its memory,
//! and, like a division or a call, that it would have run anyway or cannot fault.

use super::NaturalLoop;
use crate::ir::{AliasClass, Block, Cfg, Effects, Function, Inst, Loop, Value};
use crate::opt::Context;
use crate::opt::analysis::alias::{AliasQuery, Aliases};
use crate::opt::analysis::uses::Uses;
use crate::table::Table;

/// How many loops one instruction may leave, which keeps the pass linear.
const MAX_LEVELS: usize = 4;
/// No load leaves a loop with more writes than this.
const MAX_WRITES: usize = 128;

#[derive(Default)]
pub(super) struct Scratch {
    /// For each loop, the highest rank that its blocks so far may jump to. A block of that rank runs
    /// on each turn. It is `u32::MAX` once a turn may have ended.
    reach: Table<Loop, u32>,
    /// Whether each block runs to its end on every turn of its loop.
    is_sure_to_end: Table<Block, bool>,
}

/// Returns whether anything has moved.
pub fn hoist_invariants(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { loops: scratch, aliases, uses, program, .. } = context;
    let super::Scratch { nest, licm: Scratch { reach, is_sure_to_end } } = scratch;
    if !nest.prepare(function, cfg) {
        return false;
    }
    cfg.weigh(function);
    aliases.compute(function, cfg, program);
    uses.reset(function);
    reach.reset(cfg.loops.len(), 0);
    is_sure_to_end.reset(function.blocks.len(), false);
    let mut has_moved = false;
    for &block in cfg.order.iter() {
        let (rank, around) = (cfg.nodes[block].rank, cfg.nodes[block].in_loop);
        if cfg.is_header(block) {
            reach[cfg.loops[around].parent] = u32::MAX;
        }
        let mut is_sure = reach[around] <= rank;
        for point in function.points(block) {
            let value = function.at(point);
            let (mut home, mut would_run, mut is_speculated) = (block, is_sure, false);
            for _ in 0..MAX_LEVELS {
                let Some(natural) = nest.loops[cfg.nodes[home].in_loop] else { break };
                let motion = Motion { function, cfg, aliases, natural, would_run };
                let is_colder = cfg.nodes[natural.preheader].frequency < cfg.nodes[block].frequency;
                if !is_colder || !motion.is_allowed(uses, aliases.query(function, program), value) {
                    break;
                }
                is_speculated |= !would_run;
                home = natural.preheader;
                would_run = is_sure_to_end[home];
            }
            uses.set_block(value, home);
            if home != block {
                function.move_to(point, function.end_of(home));
                if is_speculated {
                    // Its class says what the memory holds only where the program does access it.
                    function.set_alias_class(value, AliasClass::ANY);
                }
                has_moved = true;
            }
            is_sure = is_sure && function.is_sure_to_continue(value);
        }
        is_sure_to_end[block] = is_sure;
        for to in cfg.successors(block).iter().map(|to| to.block) {
            let goes_on = cfg.loop_contains(around, to) && cfg.nodes[to].rank > rank;
            reach[around] = reach[around].max(if goes_on { cfg.nodes[to].rank } else { u32::MAX });
        }
        if !function.body(block).iter().all(|&value| function.is_sure_to_continue(value)) {
            reach[around] = u32::MAX;
        }
    }
    function.commit();
    has_moved
}

/// The move of one instruction out of one loop.
struct Motion<'a> {
    function: &'a Function,
    cfg: &'a Cfg,
    aliases: &'a Aliases,
    natural: NaturalLoop,
    /// Whether the instruction runs whenever the loop is entered.
    would_run: bool,
}

impl Motion<'_> {
    #[inline]
    fn is_allowed(&self, uses: &Uses, query: AliasQuery, value: Value) -> bool {
        let function = self.function;
        let inst = function[value];
        if !inst.is_pure() && !matches!(inst, Inst::Load { .. } | Inst::Call { .. }) {
            return false;
        }
        let mut is_invariant = true;
        function.for_each_operand(value, |operand| {
            is_invariant &=
                !self.cfg.loop_contains(self.natural.id, uses.block_of(function, operand));
        });
        is_invariant && self.is_safe(query, value)
    }

    fn is_safe(&self, query: AliasQuery, value: Value) -> bool {
        let function = self.function;
        let writes = self.aliases.writes_in_loop(self.cfg, self.natural.id);
        match function[value] {
            Inst::Binary { op, b, .. } if op.is_division() => {
                let divisor = function.as_constant(b);
                self.would_run || divisor.is_some_and(|by| by != 0 && by != function.ty(b).mask())
            }
            // Its flag is not kept in a register, so it is cheapest next to its user.
            Inst::Overflow { .. } => false,
            Inst::Load { access, .. } => query.accessed(value).is_some_and(|location| {
                let is_written = || {
                    writes.len() > MAX_WRITES
                        || writes.iter().any(|&it| query.may_write(it, &location))
                };
                access.is_plain()
                    && (self.would_run || query.is_dereferenceable(&location, access.align))
                    && (query.is_constant(location.object) || !is_written())
            }),
            Inst::Call { call, .. } => {
                let call = &function.calls[call];
                let reads_the_same = call.effects.has(Effects::NO_READS) || writes.is_empty();
                self.would_run && call.is_removable() && reads_the_same
            }
            _ => true,
        }
    }
}
