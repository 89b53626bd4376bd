//! The passes on loops, and what they share: a loop's shape and its counters.
//!
//! They take only *natural* loops, which are entered at their header alone, and only once such a
//! loop has a *preheader*: a block that does nothing but lead into it.

mod exit_test;
mod idiom;
mod licm;
mod rotate;
mod unroll;

pub use exit_test::simplify_exit_tests;
pub use idiom::replace_idioms;
pub use licm::hoist_invariants;
pub use rotate::rotate_loops;
pub use unroll::unroll_loops;

use crate::ir::{BinaryOp, Block, Cfg, Function, Inst, IntCond, Loop, Value};
use crate::table::Table;

#[derive(Default)]
pub struct Scratch {
    nest: Nest,
    licm: licm::Scratch,
}

/// Each loop that the passes can take.
#[derive(Default)]
struct Nest {
    loops: Table<Loop, Option<NaturalLoop>>,
    is_irregular: Table<Loop, bool>,
    outside: Vec<Block>,
}

#[derive(Clone, Copy)]
struct NaturalLoop {
    id: Loop,
    preheader: Block,
    header: Block,
    /// The block that leads back to the header, if there is just one.
    latch: Option<Block>,
}

impl Nest {
    /// Finds the natural loops, and gives each a preheader. Returns whether there are any loops.
    fn prepare(&mut self, function: &mut Function, cfg: &mut Cfg) -> bool {
        if cfg.loops.len() == 1 {
            return false;
        }
        if self.add_preheaders(function, cfg) {
            function.commit_edges(cfg);
        }
        self.find_side_entries(cfg);
        self.loops.clear();
        for id in cfg.loops.ids() {
            let natural =
                (id != Loop::ROOT && !self.is_irregular[id]).then(|| shape(function, cfg, id));
            self.loops.push(natural.flatten());
        }
        true
    }

    fn iter(&self) -> impl Iterator<Item = NaturalLoop> {
        self.loops.iter().flatten().copied()
    }

    fn add_preheaders(&mut self, function: &mut Function, cfg: &Cfg) -> bool {
        let blocks = function.blocks.len();
        for id in cfg
            .loops
            .ids()
            .skip(1)
            .filter(|&id| shape(function, cfg, id).is_none())
            .collect::<Vec<_>>()
        {
            let header = cfg.loops[id].header;
            let entries =
                cfg.predecessors(header).iter().filter(|&&from| !cfg.loop_contains(id, from));
            self.outside.clear();
            self.outside.extend(entries);
            if !function.is_landing_pad(header)
                && self.outside.iter().all(|&it| function.can_redirect(it))
            {
                self.outside.sort_unstable();
                function.split_predecessors(header, &self.outside);
            }
        }
        function.blocks.len() != blocks
    }

    /// A way into the middle of a loop also makes what is known of the loops around it unsure.
    fn find_side_entries(&mut self, cfg: &Cfg) {
        self.is_irregular.reset(cfg.loops.len(), false);
        for &block in cfg.order.iter() {
            let mut around = cfg.nodes[block].in_loop;
            if cfg.is_header(block) {
                around = cfg.loops[around].parent;
            }
            if cfg.predecessors(block).iter().all(|&from| cfg.loop_contains(around, from)) {
                continue;
            }
            while around != Loop::ROOT && !std::mem::replace(&mut self.is_irregular[around], true) {
                around = cfg.loops[around].parent;
            }
        }
    }
}

/// The shape of a loop, if it has a preheader.
fn shape(function: &Function, cfg: &Cfg, id: Loop) -> Option<NaturalLoop> {
    let header = cfg.loops[id].header;
    let sources = cfg.predecessors(header).iter().copied();
    let mut entries = sources.clone().filter(|&from| !cfg.loop_contains(id, from));
    let (Some(preheader), None) = (entries.next(), entries.next()) else { return None };
    let latch = sources.clone().find(|&from| from != preheader).filter(|_| sources.len() == 2);
    (function[function.terminator(preheader)] == Inst::Jump(header)).then_some(NaturalLoop {
        id,
        preheader,
        header,
        latch,
    })
}

/// An induction variable: a phi of the header that grows by a constant on each turn.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    start: Value,
    next: Value,
    step: i64,
}

/// The test at the end of a loop, which goes round while `tested cond limit`.
#[derive(Clone, Copy)]
struct ExitTest {
    counter: Counter,
    /// The counter's phi, or its next value.
    tested: Value,
    cond: IntCond,
    limit: Value,
    latch: Block,
    exit: Block,
}

impl NaturalLoop {
    fn blocks(self, cfg: &Cfg) -> &[Block] {
        &cfg.order[cfg.loops[self.id].blocks]
    }

    fn counter(self, function: &Function, phi: Value) -> Option<Counter> {
        let start = function.phi_input(phi, self.preheader)?;
        let next = function.phi_input(phi, self.latch?)?;
        let Inst::Binary { op: BinaryOp::Add, a, b, .. } = function[next] else { return None };
        let ty = Some(function.ty(phi)).filter(|ty| ty.is_machine_int() && a == phi)?;
        Some(Counter { phi, start, next, step: ty.signed(function.as_constant(b)?) })
    }

    /// Whether the limit is the same on each turn is for the caller to see.
    fn exit_test(self, function: &Function, cfg: &Cfg) -> Option<ExitTest> {
        let latch = self.latch?;
        let Inst::Branch { cond: test, yes, no, .. } = function[function.terminator(latch)] else {
            return None;
        };
        let Inst::Compare { cond, a, b } = function[test] else { return None };
        let (cond, exit) = if yes == self.header { (cond, no) } else { (cond.inverse(), yes) };
        if cfg.loop_contains(self.id, exit) {
            return None;
        }
        let counters =
            function.phis(self.header).filter_map(|(phi, _)| self.counter(function, phi));
        counters.into_iter().find_map(|counter| {
            let sides = [(a, cond, b), (b, cond.swapped(), a)];
            let is_counter = |value: Value| value == counter.phi || value == counter.next;
            let (tested, cond, limit) = sides.into_iter().find(|side| is_counter(side.0))?;
            Some(ExitTest { counter, tested, cond, limit, latch, exit })
        })
    }
}
