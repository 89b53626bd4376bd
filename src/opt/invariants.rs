//! Moves what a loop computes anew on every turn to the block before it.
//!
//! A pure instruction may run on speculation, so that block is simply the header's dominator, and
//! no edge changes. A load may fault: it moves only from a header that is sure to be entered, out
//! of a loop that writes nothing.

use crate::ir::{Block, Cfg, Function, Inst, Loop, Value};
use crate::table::Table;

/// How many loops one instruction may leave, which keeps the pass linear.
const MAX_LEVELS: usize = 4;

#[derive(Default)]
pub struct Context {
    /// `Block::ENTRY` for what floats.
    homes: Table<Value, Block>,
    has_effects: Table<Loop, bool>,
}

pub fn hoist_invariants(context: &mut Context, function: &mut Function, cfg: &Cfg) {
    if cfg.loops.len() == 1 {
        return;
    }
    context.survey(function, cfg);
    for &block in cfg.order.iter().filter(|&&block| cfg.nodes[block].in_loop != Loop::ROOT) {
        for point in function.points(block) {
            let value = function.at(point);
            for _ in 0..MAX_LEVELS {
                let Some(home) = context.better_home(function, cfg, value) else { break };
                context.homes[value] = home;
            }
            if context.homes[value] != block {
                function.move_to(point, function.end_of(context.homes[value]));
            }
        }
    }
    function.commit();
}

impl Context {
    fn survey(&mut self, function: &Function, cfg: &Cfg) {
        self.homes.reset(function.insts.len(), Block::ENTRY);
        self.has_effects.reset(cfg.loops.len(), false);
        for &block in cfg.order.iter() {
            for &value in function.body(block) {
                self.homes[value] = block;
                let has_effect =
                    !function[value].is_removable() && !function[value].is_terminator();
                let mut around = cfg.nodes[block].in_loop;
                while has_effect && around != Loop::ROOT && !self.has_effects[around] {
                    self.has_effects[around] = true;
                    around = cfg.loops[around].parent;
                }
            }
        }
    }

    /// The block before the innermost loop around `value`, if it can and should go there.
    fn better_home(&self, function: &Function, cfg: &Cfg, value: Value) -> Option<Block> {
        let home = self.homes[value];
        let around = Some(cfg.nodes[home].in_loop).filter(|&around| around != Loop::ROOT)?;
        let header = cfg.loops[around].header;
        let before = cfg.nodes[header].idom;
        let may_move = match function[value] {
            Inst::Binary { op, .. } => !op.is_division(),
            // Flags are not kept, so a comparison is cheapest next to its user.
            Inst::Compare { .. } | Inst::FloatCompare { .. } | Inst::Overflow { .. } => false,
            Inst::Load { access, .. } => {
                let is_sure = home == header && cfg.successors(before).len() == 1;
                access.is_plain() && is_sure && !self.has_effects[around]
            }
            inst => inst.is_pure(),
        };
        let mut is_ready = may_move && cfg.nodes[before].frequency < cfg.nodes[home].frequency;
        function.for_each_operand(value, |operand| {
            let maker = if let Inst::Extra { of } = function[operand] { of } else { operand };
            is_ready = is_ready && cfg.dominates(self.homes[maker], before);
        });
        (is_ready && cfg.dominates(before, home)).then_some(before)
    }
}
