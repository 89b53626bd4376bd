//! Folds constants, and cuts off the code that they show to be dead.
//!
//! A round visits each block after its dominators, and skips those that no live edge enters, so a
//! constant flows through any number of branches and phis at once. Only cutting an edge that closes
//! a cycle can reveal more, and the few further rounds are for that.
//!
//! This runs before `legalize` and before the dominance check: types may have any width, and
//! invalid input must come to no harm.

use super::evaluate::Int;
use super::simplify::{are_same, simplify};
use crate::ir::{Block, Cfg, Function, Incoming, Inst, Type, Value};
use crate::table::{Run, Table};

const MAX_ROUNDS: usize = 3;

/// Which of a block's edges can be taken.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exits {
    All,
    Only(Block),
    None,
}

#[derive(Default)]
pub struct Context {
    exits: Table<Block, Exits>,
}

/// `cfg` must be up to date, and stays so.
pub fn fold(context: &mut Context, function: &mut Function, cfg: &mut Cfg) {
    context.exits.reset(function.blocks.len(), Exits::All);
    context.cut_off_unreachable(function, cfg);
    for _ in 0..MAX_ROUNDS {
        let cut_an_edge = context.round(function, cfg);
        function.resolve_aliases();
        if !cut_an_edge {
            break;
        }
        cfg.compute(function);
        context.cut_off_unreachable(function, cfg);
        for &block in cfg.order.iter() {
            for at in function.blocks[block].range() {
                let phi = function.schedule[at];
                let Inst::Phi(incoming) = function[phi] else { break };
                context.drop_dead_entries(function, phi, block, incoming);
            }
        }
    }
}

impl Context {
    fn is_live(&self, from: Block, to: Block) -> bool {
        self.exits[from] == Exits::All || self.exits[from] == Exits::Only(to)
    }

    fn round(&mut self, function: &mut Function, cfg: &Cfg) -> bool {
        let mut cut_an_edge = false;
        for &block in cfg.order.iter() {
            let enters = |&from: &Block| self.is_live(from, block) && !cfg.dominates(block, from);
            if block != Block::ENTRY && !cfg.predecessors(block).iter().any(enters) {
                self.exits[block] = Exits::None;
                continue;
            }
            for at in function.blocks[block].range() {
                let value = function.schedule[at];
                function.resolve_operands(value);
                let simpler = match function[value] {
                    Inst::Phi(incoming) => {
                        let incoming = self.drop_dead_entries(function, value, block, incoming);
                        only_input(function, value, incoming)
                    }
                    _ => simplify(function, value),
                };
                // In invalid input, an instruction can turn out to stand for itself.
                if let Some(simpler) = simpler.map(|simpler| function.resolve(simpler))
                    && simpler != value
                {
                    function.replace(value, simpler);
                }
            }
            let terminator = function.terminator(block);
            if let Some(to) = known_target(function, terminator) {
                function[terminator] = Inst::Jump(to);
                self.exits[block] = Exits::Only(to);
                cut_an_edge = true;
            }
        }
        cut_an_edge
    }

    fn drop_dead_entries(
        &self,
        function: &mut Function,
        phi: Value,
        block: Block,
        incoming: Run<Incoming>,
    ) -> Run<Incoming> {
        let start = incoming.range().start;
        let mut end = start;
        for at in incoming.range() {
            if self.is_live(function.incoming[at].from, block) {
                function.incoming[end] = function.incoming[at];
                end += 1;
            }
        }
        function[phi] = Inst::Phi(Run::new(start..end));
        Run::new(start..end)
    }

    /// Empties the blocks that cannot be reached, so that no later pass refuses what they held.
    fn cut_off_unreachable(&mut self, function: &mut Function, cfg: &Cfg) {
        for block in function.blocks.ids().filter(|&block| !cfg.is_reachable(block)) {
            self.exits[block] = Exits::None;
            function.reopen(block);
            function.push(Inst::Unreachable, Type::VOID);
        }
    }
}

/// The one value other than itself that a phi can have.
fn only_input(function: &Function, phi: Value, incoming: Run<Incoming>) -> Option<Value> {
    let inputs = function.incoming[incoming].iter().map(|entry| entry.value);
    let mut others = inputs.filter(|&input| input != phi);
    let first = others.next()?;
    others.all(|other| are_same(function, first, other)).then_some(first)
}

fn known_target(function: &Function, terminator: Value) -> Option<Block> {
    match function[terminator] {
        Inst::Branch { yes, no, .. } if yes == no => Some(yes),
        Inst::Branch { cond, yes, no, .. } => {
            Some(if function.as_constant(cond)? != 0 { yes } else { no })
        }
        Inst::Switch { value, cases } => {
            let key = Some(Int::of(function, value)?);
            let (default, cases) = function.cases[cases].split_first()?;
            Some(cases.iter().find(|case| Int::of(function, case.key) == key).unwrap_or(default).to)
        }
        _ => None,
    }
}
