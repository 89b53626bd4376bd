//! Replaces a counted loop of one block by what it comes to: a fill, a copy, or nothing at all.
//!
//! ```text
//! for (i = 0; i != n; i++) a[i] = 0;    =>    fill a, 0, 4 * n
//! ```
//!
//! The code after the loop may use its counters, whose last values are computed, but nothing else.

use super::{ExitTest, NaturalLoop};
use crate::ir::{BinaryOp, Cfg, Flags, Function, Inst, IntCond, Point, Type, Value};
use crate::opt::Context;
use crate::opt::analysis::alias::Aliases;
use crate::opt::analysis::uses::Uses;
use crate::opt::program::Program;

/// No loop that does so little is longer.
const MAX_BODY: usize = 16;

/// What a loop does to memory.
#[derive(Clone, Copy)]
enum Idiom {
    Nothing,
    Fill { store: Value },
    Copy { store: Value, load: Value },
}

/// Returns whether any loop was replaced.
pub fn replace_idioms(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { loops: scratch, aliases, uses, program, .. } = context;
    if !scratch.nest.prepare(function, cfg) {
        return false;
    }
    let (mut is_analysed, mut has_changed) = (false, false);
    for natural in scratch.nest.iter() {
        let is_small = natural.latch == Some(natural.header)
            && function.body(natural.header).len() <= MAX_BODY;
        let test =
            natural.exit_test(function, cfg).filter(|&test| is_small && is_counted(function, test));
        let Some(test) = test else { continue };
        if !std::mem::replace(&mut is_analysed, true) {
            aliases.compute(function, cfg, program);
            uses.compute(function, cfg);
        }
        let point = function.end_of(natural.preheader);
        let mut counted = CountedLoop { function, uses, natural, test, point };
        if let Some(idiom) = counted.idiom(aliases, program) {
            counted.replace(idiom);
            has_changed = true;
        }
    }
    if has_changed {
        function.commit_edges(cfg);
    }
    has_changed
}

/// Whether the loop ends when its counter, which cannot step over it, comes to the limit.
fn is_counted(function: &Function, test: ExitTest) -> bool {
    let Inst::Binary { flags, .. } = function[test.counter.next] else { return false };
    let cannot_wrap =
        flags.has_any(Flags::IN_BOUNDS | Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
    let step = test.counter.step.unsigned_abs();
    test.cond == IntCond::Ne
        && test.tested == test.counter.next
        && function.ty(test.tested) == Type::I32
        && (step == 1 || step > 1 && cannot_wrap)
}

struct CountedLoop<'a> {
    function: &'a mut Function,
    uses: &'a Uses,
    natural: NaturalLoop,
    test: ExitTest,
    /// The end of the preheader.
    point: Point,
}

impl CountedLoop<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.uses.block_of(self.function, value) != self.natural.header
    }

    fn is_counter(&self, value: Value) -> bool {
        let mut phis = self.function.phis(self.natural.header);
        let counter = |(phi, _)| self.natural.counter(self.function, phi);
        self.function.ty(value) == Type::I32
            && phis.any(|phi| counter(phi).is_some_and(|it| [it.phi, it.next].contains(&value)))
    }

    fn idiom(&self, aliases: &Aliases, program: &Program) -> Option<Idiom> {
        let (function, header) = (&*self.function, self.natural.header);
        let (_, body) = function.body(header).split_last()?;
        let is_used_only_here = |&value: &Value| {
            let mut count = 0;
            for &user in function.body(header) {
                function.for_each_operand(user, |operand| count += u32::from(operand == value));
            }
            function.result_count(value) < 2
                && (count == self.uses.count(value) || self.is_counter(value))
        };
        if !self.is_invariant(self.test.limit) || !body.iter().all(is_used_only_here) {
            return None;
        }
        let mut effects = body.iter().copied().filter(|&value| !function[value].is_removable());
        let store = match (effects.next(), effects.next()) {
            (None, _) => return Some(Idiom::Nothing),
            (Some(store), None) => store,
            _ => return None,
        };
        let Inst::Store { access, value, .. } = function[store] else { return None };
        if !access.is_plain()
            || !self.is_dense(store)
            || function.attributes.is_memory_helper
            || function.attributes.no_builtins
        {
            return None;
        }
        match function[value] {
            _ if self.is_invariant(value) => {
                self.is_one_byte(value).then_some(Idiom::Fill { store })
            }
            Inst::Load { access, .. } if access.is_plain() && self.is_dense(value) => {
                let query = aliases.query(function, program);
                let (to, from) = (query.accessed(store)?, query.accessed(value)?);
                (!query.may_be_same(to.object, from.object))
                    .then_some(Idiom::Copy { store, load: value })
            }
            _ => None,
        }
    }

    /// Whether every byte of `value` is the same.
    fn is_one_byte(&self, value: Value) -> bool {
        let ty = self.function.ty(value);
        let is_repeated = |bits: u64| bits == (bits & 0xff) * (ty.mask() / 0xff);
        ty == Type::I8 || ty.is_basic() && self.function.as_constant(value).is_some_and(is_repeated)
    }

    /// Whether each turn accesses the bytes just after those of the turn before.
    fn is_dense(&self, access: Value) -> bool {
        self.function.accessed(access).is_some_and(|(address, _, ty)| {
            ty.bits().is_multiple_of(8) && self.stride(address) == Some(ty.bytes().into())
        })
    }

    /// How much `value` grows on each turn.
    fn stride(&self, value: Value) -> Option<i64> {
        match self.function[value] {
            _ if self.is_invariant(value) => Some(0),
            Inst::Phi(_) => Some(self.natural.counter(self.function, value)?.step),
            Inst::Binary { op: BinaryOp::Add, a, b, .. } => {
                self.stride(a)?.checked_add(self.stride(b)?)
            }
            Inst::Binary { op: BinaryOp::Shl, a, b, .. } => {
                let by = self.function.as_constant(b).filter(|&by| by < 32)?;
                self.stride(a)?.checked_mul(1 << by)
            }
            _ => None,
        }
    }

    /// Computes, before the loop, what a value with a stride is on the first turn.
    fn first(&mut self, value: Value) -> Value {
        match self.function[value] {
            _ if self.is_invariant(value) => value,
            Inst::Binary { op, flags, a, b } => {
                let (a, b) = (self.first(a), self.first(b));
                self.emit(Inst::Binary { op, flags: flags.common(Flags::DERIVED), a, b })
            }
            _ => self.function.phi_input(value, self.natural.preheader).expect("it is a counter"),
        }
    }

    fn first_address(&mut self, access: Value) -> Value {
        let (address, offset, _) = self.function.accessed(access).expect("it is an access");
        let (a, b) = (self.first(address), self.word(offset.into()));
        self.emit(Inst::Binary { op: BinaryOp::Add, flags: Flags::DERIVED, a, b })
    }

    fn replace(&mut self, idiom: Idiom) {
        let ExitTest { counter, limit, exit, .. } = self.test;
        let (from, to) =
            if counter.step > 0 { (counter.start, limit) } else { (limit, counter.start) };
        let (a, b) =
            (self.emit(Inst::binary(BinaryOp::Sub, to, from)), self.word(counter.step.abs()));
        let trips = self.emit(Inst::Binary { op: BinaryOp::UDiv, flags: Flags::EXACT, a, b });
        self.write_memory(idiom, trips);

        let NaturalLoop { preheader, header, .. } = self.natural;
        let phis =
            self.function.phis(header).filter(|&(phi, _)| self.function.ty(phi) == Type::I32);
        let counters: Vec<_> =
            phis.filter_map(|(phi, _)| self.natural.counter(self.function, phi)).collect();
        for counter in counters {
            let Inst::Binary { flags, b: step, .. } = self.function[counter.next] else { continue };
            let (op, flags) = (BinaryOp::Add, flags.common(Flags::DERIVED));
            let b = self.emit(Inst::binary(BinaryOp::Mul, trips, step));
            let last_next = self.emit(Inst::Binary { op, flags, a: counter.start, b });
            let b = self.word(-counter.step);
            let last = self.emit(Inst::Binary { op, flags, a: last_next, b });
            self.function.replace(counter.next, last_next);
            self.function.replace(counter.phi, last);
        }
        self.function.inherit_edges(preheader, header);
        self.function.redirect(preheader, header, exit);
    }

    fn write_memory(&mut self, idiom: Idiom, trips: Value) {
        let (Idiom::Fill { store } | Idiom::Copy { store, .. }) = idiom else { return };
        let Inst::Store { access, value, .. } = self.function[store] else { return };
        let size = self.word(self.function.ty(value).bytes().into());
        let (to, len) =
            (self.first_address(store), self.emit(Inst::binary(BinaryOp::Mul, trips, size)));
        let (align, volatile) = (access.align, false);
        let bulk = match (idiom, self.function[value]) {
            (Idiom::Copy { load, .. }, Inst::Load { access, .. }) => {
                let (from, align) = (self.first_address(load), align.min(access.align));
                Inst::CopyMemory { overlaps: false, align, volatile, to, from, len }
            }
            (_, Inst::Const(bits)) => {
                let byte = self.function.constant(Type::I8, bits);
                Inst::FillMemory { align, volatile, to, byte, len }
            }
            _ => Inst::FillMemory { align, volatile, to, byte: value, len },
        };
        self.function.insert(self.point, bulk, Type::VOID);
    }

    fn word(&mut self, bits: i64) -> Value {
        self.function.constant(Type::I32, bits as u64)
    }

    fn emit(&mut self, inst: Inst) -> Value {
        self.function.insert(self.point, inst, Type::I32)
    }
}
