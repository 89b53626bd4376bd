//! Reduces the strength of induction variables.
//!
//! An address that is linear in a loop's counter becomes a pointer that steps, where that is cheaper
//! than indexing. A counter that is then left with nothing but its exit test counts down to zero,
//! which needs neither a comparison nor a register for the limit.

use super::addresses::{as_offset, holds_offset, takes_index};
use crate::ir::{
    BinaryOp, Block, Cfg, Flags, Function, Incoming, Inst, Intrinsic, ListOp, Loop, Point, Type,
    Value,
};
use crate::opt::Context;
use crate::opt::analysis::uses::Uses;
use crate::table::Table;

const MAX_COUNTERS: usize = 4;
/// More pointers than this would be spilled.
const MAX_POINTERS: usize = 6;
const MAX_BLOCKS: usize = 32;

/// `scale * counter + Σ factor * invariant + offset`.
#[derive(Clone, Copy, PartialEq)]
struct Linear {
    scale: i32,
    /// Unused terms are `NO_TERM`, and come last.
    terms: [(Value, i32); 2],
    offset: i32,
}

const NO_TERM: (Value, i32) = (Value::NONE, 0);

impl Linear {
    const ZERO: Self = Self { scale: 0, terms: [NO_TERM; 2], offset: 0 };

    fn times(self, factor: i32) -> Self {
        let terms = self.terms.map(|term| (term.0, term.1.wrapping_mul(factor)));
        Self {
            scale: self.scale.wrapping_mul(factor),
            terms,
            offset: self.offset.wrapping_mul(factor),
        }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let mut all = [self.terms[0], self.terms[1], other.terms[0], other.terms[1]];
        all.sort_unstable();
        let (scale, offset) =
            (self.scale.wrapping_add(other.scale), self.offset.wrapping_add(other.offset));
        (all[2] == NO_TERM).then_some(Self { scale, terms: [all[0], all[1]], offset })
    }
}

/// A phi that grows by a constant on each trip.
#[derive(Clone, Copy)]
struct Counter {
    phi: Value,
    start: Value,
    next: Value,
    step: i32,
}

/// The accesses whose addresses differ only by a constant.
struct Stream {
    /// The address of the first.
    form: Linear,
    /// Instructions for each trip that go into its addresses now.
    cost: f32,
    /// Some access happens on every trip, and can step the pointer as it writes back.
    can_write_back: bool,
    last_address: Value,
}

#[derive(Clone, Copy)]
struct Shape {
    id: Loop,
    header: Block,
    entry: Block,
    latch: Block,
}

#[derive(Default)]
pub struct Scratch {
    /// Good for the counter beside it.
    forms: Table<Value, (Value, Linear)>,
    streams: Vec<Stream>,
    /// Each with its stream, and its offset from that stream's first.
    accesses: Vec<(Value, usize, i32)>,
    setup: Vec<Value>,
}

pub fn reduce_induction(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { induction: scratch, uses, .. } = context;
    let mut is_ready = false;
    cfg.weigh(function);
    for id in cfg.loops.ids().skip(1) {
        let Some(shape) = shape_of(function, cfg, id) else { continue };
        let mut counters = [None; MAX_COUNTERS];
        let found =
            function.phis(shape.header).filter_map(|(phi, _)| counter(function, shape, phi));
        counters.iter_mut().zip(found).for_each(|(place, counter)| *place = Some(counter));
        for counter in counters.into_iter().flatten() {
            if !std::mem::replace(&mut is_ready, true) {
                uses.compute(function, cfg);
                scratch.forms.clear();
            }
            scratch.forms.resize(function.insts.len(), (Value::NONE, Linear::ZERO));
            scratch.reduce(uses, function, cfg, shape, counter);
        }
    }
    function.commit();
    false
}

fn shape_of(function: &Function, cfg: &Cfg, id: Loop) -> Option<Shape> {
    let data = cfg.loops[id];
    let &[a, b] = cfg.predecessors(data.header) else { return None };
    let (entry, latch) = if cfg.loop_contains(id, a) { (b, a) } else { (a, b) };
    let is_plain = |block: Block| {
        matches!(function[function.terminator(block)], Inst::Jump(_) | Inst::Branch { .. })
    };
    let is_small_and_innermost = data.blocks.len() <= MAX_BLOCKS
        && cfg.order[data.blocks].iter().all(|&block| cfg.nodes[block].in_loop == id);
    let is_natural = !cfg.loop_contains(id, entry) && cfg.dominates(data.header, latch);
    (is_small_and_innermost && is_natural && is_plain(entry) && is_plain(latch)).then_some(Shape {
        id,
        header: data.header,
        entry,
        latch,
    })
}

fn counter(function: &Function, shape: Shape, phi: Value) -> Option<Counter> {
    let Inst::Phi(incoming) = function[phi] else { return None };
    let &[a, b] = &function.incoming[incoming] else { return None };
    let (start, next) = if a.from == shape.entry { (a.value, b.value) } else { (b.value, a.value) };
    let (base, step) = as_offset(function, next)?;
    (base == phi).then_some(Counter { phi, start, next, step })
}

impl Scratch {
    fn reduce(
        &mut self,
        uses: &mut Uses,
        function: &mut Function,
        cfg: &Cfg,
        shape: Shape,
        counter: Counter,
    ) {
        let is_only_an_index = self.survey(uses, function, cfg, shape, counter);
        let test = exit_test(function, uses, cfg, shape, counter);
        let pointer_cost = |stream: &Stream| if stream.can_write_back { 0.0 } else { 1.0 };
        let gain = |stream: &Stream| stream.cost - pointer_cost(stream);
        // A counter that walks memory itself is stepped for nothing already.
        let is_pointer = self
            .streams
            .iter()
            .any(|stream| stream.form.scale == 1 && stream.form.terms[0] == NO_TERM);
        let can_retire = is_only_an_index && !is_pointer && self.streams.len() <= MAX_POINTERS;
        let tests_zero = test.is_some_and(|(_, limit)| function.as_constant(limit) == Some(0));
        let retires =
            can_retire && !tests_zero && self.streams.iter().map(gain).sum::<f32>() + 1.0 > 0.0;

        self.setup.clear();
        for at in 0..self.streams.len().min(MAX_POINTERS) {
            if !retires && gain(&self.streams[at]) < 0.5 {
                continue;
            }
            let form = self.streams[at].form;
            let start = self.evaluate(function, form, counter.start);
            let (step, end) = (form.scale.wrapping_mul(counter.step), function.end_of(shape.latch));
            let (pointer, _) = add_counter(uses, function, shape, start, step, end);
            for &(access, _, from_first) in self.accesses.iter().filter(|access| access.1 == at) {
                if let Inst::Load { address, offset, .. } | Inst::Store { address, offset, .. } =
                    &mut function[access]
                {
                    (*address, *offset) = (pointer, from_first);
                } else if let Inst::Intrinsic { args, .. } = function[access] {
                    function.lists[args][0] = pointer;
                }
            }
        }
        if retires {
            if let Some((test, limit)) = test {
                self.count_down(uses, function, shape, counter, test, limit);
            }
            // Only its own increment and addresses that nothing uses are left, and `sink` drops those.
            function.remove(counter.phi);
        }
        for &value in &self.setup {
            uses.set_block(value, shape.entry);
            function.place(function.end_of(shape.entry), value);
        }
    }

    /// Finds the streams. Returns whether nothing else depends on the counter but its exit test.
    fn survey(
        &mut self,
        uses: &Uses,
        function: &Function,
        cfg: &Cfg,
        shape: Shape,
        counter: Counter,
    ) -> bool {
        self.streams.clear();
        self.accesses.clear();
        self.forms[counter.phi] = (counter.phi, Linear { scale: 1, ..Linear::ZERO });
        // The uses of linear values that are not yet explained. The phi's own is.
        let mut unexplained = i64::from(uses.count(counter.phi)) - 1;
        unexplained -= i64::from(exit_test(function, uses, cfg, shape, counter).is_some());
        for &block in &cfg.order[cfg.loops[shape.id].blocks] {
            let share = cfg.nodes[block].frequency / cfg.nodes[shape.header].frequency;
            for &value in function.body(block) {
                let form_of = |value: Value| match (self.forms[value], function.as_constant(value))
                {
                    ((owner, form), _) if owner == counter.phi => Some(form),
                    (_, Some(bits)) => Some(Linear { offset: bits as i32, ..Linear::ZERO }),
                    _ => (!cfg.loop_contains(shape.id, uses.block_of(function, value)))
                        .then_some(Linear { terms: [(value, 1), NO_TERM], ..Linear::ZERO }),
                };
                let is_linear = |value: Value| self.forms[value].0 == counter.phi;
                match function[value] {
                    Inst::Binary { op, flags, a, b } if is_linear(a) || is_linear(b) => {
                        if let Some(form) =
                            form_of(a).zip(form_of(b)).and_then(|(a, b)| combine(op, flags, a, b))
                        {
                            unexplained += i64::from(uses.count(value))
                                - i64::from(is_linear(a))
                                - i64::from(is_linear(b));
                            self.forms[value] = (counter.phi, form);
                        }
                    }
                    Inst::Load { address, offset, .. } | Inst::Store { address, offset, .. }
                        if is_linear(address) =>
                    {
                        unexplained -= 1;
                        let is_sure = cfg.dominates(block, shape.latch);
                        self.note_access(
                            (function, uses),
                            counter,
                            value,
                            (address, offset),
                            share,
                            is_sure,
                        );
                    }
                    Inst::Intrinsic {
                        op: Intrinsic::List(ListOp::Load(..) | ListOp::Store(..)),
                        args,
                    } if is_linear(function.lists[args][0]) => {
                        unexplained -= 1;
                        let (place, is_sure) =
                            ((function.lists[args][0], 0), cfg.dominates(block, shape.latch));
                        self.note_access((function, uses), counter, value, place, share, is_sure);
                    }
                    _ => {}
                }
            }
        }
        unexplained == 0
    }

    fn note_access(
        &mut self,
        (function, uses): (&Function, &Uses),
        counter: Counter,
        access: Value,
        (address, offset): (Value, i32),
        share: f32,
        is_sure: bool,
    ) {
        // A structure access has no offset of its own.
        let is_list = matches!(function[access], Inst::Intrinsic { .. });
        let ty = if let Inst::Store { value, .. } = function[access] {
            function.ty(value)
        } else if is_list {
            Type::I8.vector(16)
        } else {
            function.ty(access)
        };
        let mut form = self.forms[address].1;
        form.offset = form.offset.wrapping_add(offset);
        let is_near = |stream: &Stream| {
            let distance = form.offset.wrapping_sub(stream.form.offset);
            Linear { offset: form.offset, ..stream.form } == form
                && (!is_list || distance == 0)
                && (holds_offset(function, ty, distance)
                    || ty.is_vector() && distance.unsigned_abs() < 256)
        };
        let at =
            self.streams.iter().take(MAX_POINTERS + 1).position(is_near).unwrap_or_else(|| {
                self.streams.push(Stream {
                    form,
                    cost: 0.0,
                    can_write_back: false,
                    last_address: Value::NONE,
                });
                self.streams.len() - 1
            });
        let stream = &mut self.streams[at];
        let from_first = form.offset.wrapping_sub(stream.form.offset);
        let step = form.scale.wrapping_mul(counter.step);
        stream.can_write_back |=
            is_sure && from_first == 0 && !ty.is_float() && step.unsigned_abs() < 256;
        if std::mem::replace(&mut stream.last_address, address) != address {
            stream.cost += share * address_cost(function, uses, counter, address, offset, ty);
        }
        self.accesses.push((access, at, from_first));
    }

    /// Computes `form` before the loop, for the counter's first value.
    fn evaluate(&mut self, function: &mut Function, form: Linear, first: Value) -> Value {
        let (mut sum, mut offset) = (None, form.offset);
        let mut terms = [form.terms[0], form.terms[1], (first, form.scale)];
        terms.sort_by_key(|term| term.1 != 1);
        for (value, factor) in terms.into_iter().filter(|term| term.1 != 0) {
            if let Some(bits) = function.as_constant(value) {
                offset = offset.wrapping_add(factor.wrapping_mul(bits as i32));
                continue;
            }
            let product = match factor {
                1 => value,
                _ if (factor as u32).is_power_of_two() => self.with_constant(
                    function,
                    BinaryOp::Shl,
                    value,
                    factor.trailing_zeros() as i32,
                ),
                _ => self.with_constant(function, BinaryOp::Mul, value, factor),
            };
            sum = Some(
                sum.map_or(product, |sum| self.compute(function, BinaryOp::Add, sum, product)),
            );
        }
        match sum {
            None => function.constant(Type::I32, offset as u64),
            Some(sum) if offset == 0 => sum,
            Some(sum) => self.with_constant(function, BinaryOp::Add, sum, offset),
        }
    }

    fn compute(&mut self, function: &mut Function, op: BinaryOp, a: Value, b: Value) -> Value {
        let value = function.make(Inst::binary(op, a, b), Type::I32);
        self.setup.push(value);
        value
    }

    fn with_constant(
        &mut self,
        function: &mut Function,
        op: BinaryOp,
        a: Value,
        constant: i32,
    ) -> Value {
        let b = function.constant(Type::I32, constant as u64);
        self.compute(function, op, a, b)
    }

    /// Makes `test` compare a new counter, of the distance from the limit, with zero.
    fn count_down(
        &mut self,
        uses: &mut Uses,
        function: &mut Function,
        shape: Shape,
        counter: Counter,
        test: Value,
        limit: Value,
    ) {
        let (from, to) =
            if counter.step > 0 { (counter.start, limit) } else { (limit, counter.start) };
        let distance = match (function.as_constant(to), function.as_constant(from)) {
            (Some(to), Some(from)) => function.constant(Type::I32, to.wrapping_sub(from)),
            (_, Some(0)) => to,
            _ => self.compute(function, BinaryOp::Sub, to, from),
        };
        let step = counter.step.unsigned_abs().wrapping_neg() as i32;
        let mut points = function.points(uses.block_of(function, counter.next));
        let increment = points.find(|&point| function.at(point) == counter.next);
        let increment = increment.expect("a counter's increment is in its block");
        let (left, next) = add_counter(uses, function, shape, distance, step, increment);
        let zero = function.constant(Type::I32, 0);
        if let Inst::Compare { a, b, .. } = &mut function[test] {
            let tested = if *a == limit { *b } else { *a };
            (*a, *b) = (if tested == counter.phi { left } else { next }, zero);
        }
    }
}

fn combine(op: BinaryOp, flags: Flags, a: Linear, b: Linear) -> Option<Linear> {
    let constant = (Linear { offset: 0, ..b } == Linear::ZERO).then_some(b.offset);
    match op {
        BinaryOp::Add => a.plus(b),
        BinaryOp::Or if flags.has(Flags::DISJOINT) => a.plus(b),
        BinaryOp::Sub => a.plus(b.times(-1)),
        BinaryOp::Xor if constant == Some(-1) => a.times(-1).plus(b),
        BinaryOp::Mul => Some(a.times(constant?)),
        BinaryOp::Shl => Some(a.times(1_i32.checked_shl(constant? as u32)?)),
        _ => None,
    }
}

/// About how many instructions an access needs for its address.
fn address_cost(
    function: &Function,
    uses: &Uses,
    counter: Counter,
    address: Value,
    offset: i32,
    ty: Type,
) -> f32 {
    let is_counter = |value: Value| value == counter.phi || value == counter.next;
    let Inst::Binary { op: BinaryOp::Add, a, b, .. } = function[address] else {
        return f32::from(!is_counter(address));
    };
    if is_counter(address) || is_counter(a) && function[b].is_constant() {
        return 0.0;
    }
    if function[a] == Inst::Pinned && uses.count(b) > 1 {
        // An index into a sandbox is still needed for its check.
        return f32::from(!takes_index(function, ty, false) || offset != 0);
    }
    let (index, is_scaled) = match function[b] {
        Inst::Binary { op: BinaryOp::Shl, a, .. } => (a, true),
        _ => (if is_counter(a) { a } else { b }, false),
    };
    f32::from(!takes_index(function, ty, is_scaled) || offset != 0) + f32::from(!is_counter(index))
}

/// The comparison that ends the loop when the counter reaches a limit, and that limit.
fn exit_test(
    function: &Function,
    uses: &Uses,
    cfg: &Cfg,
    shape: Shape,
    counter: Counter,
) -> Option<(Value, Value)> {
    cfg.order[cfg.loops[shape.id].blocks].iter().rev().find_map(|&block| {
        let Inst::Branch { cond: test, .. } = function[function.terminator(block)] else {
            return None;
        };
        let Inst::Compare { cond, a, b } = function[test] else { return None };
        let limit = [(a, b), (b, a)]
            .into_iter()
            .find(|pair| pair.0 == counter.next || pair.0 == counter.phi)?
            .1;
        let is_invariant = !cfg.loop_contains(shape.id, uses.block_of(function, limit));
        (cond.is_equality() && is_invariant).then_some((test, limit))
    })
}

/// Adds a phi that starts at `start`, and grows by `step` at `increment`. Returns both values.
fn add_counter(
    uses: &mut Uses,
    function: &mut Function,
    shape: Shape,
    start: Value,
    step: i32,
    increment: Point,
) -> (Value, Value) {
    let phi = function.add_phi(shape.header, Type::I32, []);
    let step = function.constant(Type::I32, step as u64);
    let next = function.insert(increment, Inst::binary(BinaryOp::Add, phi, step), Type::I32);
    let incoming =
        [Incoming { from: shape.entry, value: start }, Incoming { from: shape.latch, value: next }];
    function[phi] = Inst::Phi(function.incoming.add(incoming));
    uses.set_block(phi, shape.header);
    uses.set_block(next, increment.block);
    (phi, next)
}
