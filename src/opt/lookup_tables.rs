//! Turns a switch that only chooses constants into arithmetic, or into a load from a table.
//!
//! ```text
//! switch x, [1: a, 2: b, 3: c, 4: d], other        i = sub x, 1
//! join: y = phi [a: 7, b: 2, c: 9, d: 5]     =>    branch i < 4, lookup, other
//!                                                  lookup: y = load [table + i]
//! ```
//!
//! All of a function's tables lie in one variable, whose symbol [`Program`] has set aside.

use super::Context;
use super::program::Program;
use crate::ir::{
    Access, Align, BinaryOp, Block, Case, CastOp, Cfg, Flags, Function, Incoming, Inst,
};
use crate::ir::{IntCond, Reach, SymbolId, SymbolRef, Type, Value};
use crate::table::{Run, Table};
use crate::target::Relocation;

/// Fewer cases cost as little as a chain of comparisons.
pub const MIN_CASES: usize = 4;
/// A table may have this many entries for each ten cases. LLVM allows as many.
const MAX_ENTRIES_PER_TEN: usize = 25;
/// Each takes a load, where a jump table would take one for all.
const MAX_PHIS: usize = 3;

/// The contents of one function's variable.
#[derive(Default)]
pub struct LookupTables {
    pub bytes: Vec<u8>,
    /// The words that hold addresses, in order: an offset in `bytes`, a symbol and an addend.
    pub addresses: Vec<(usize, SymbolId, i32)>,
}

#[derive(Default)]
pub struct Scratch {
    pub tables: LookupTables,
    /// What one phi takes from each block.
    inputs: Table<Block, Value>,
    is_changed: Table<Block, bool>,
}

/// A switch whose cases all lead to `join`, with nothing on the way.
struct Choice {
    block: Block,
    value: Value,
    join: Block,
    default: Block,
    least: u64,
    /// For each number from `least` on, the block from which it comes to `join`, if it can occur.
    sources: Vec<Option<Block>>,
}

/// Returns whether any switch was replaced.
pub fn replace_switches(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { lookup_tables: scratch, program, .. } = context;
    scratch.tables = LookupTables::default();
    let Some(variable) = variable_of(function, program) else { return false };
    let blocks = function.blocks.len();
    scratch.inputs.reset(blocks, Value::NONE);
    scratch.is_changed.reset(blocks, false);
    // All are found first, so that none is judged by a block that is half edited.
    let choice_in = |&block: &Block| match function[function.terminator(block)] {
        Inst::Switch { value, cases } => Choice::of(function, block, value, cases),
        _ => None,
    };
    for choice in cfg.order.iter().filter_map(choice_in).collect::<Vec<_>>() {
        if !std::mem::replace(&mut scratch.is_changed[choice.join], true)
            && let Some(columns) = scratch.columns(function, program, &choice)
        {
            choice.replace(function, &columns, (&mut scratch.tables, variable));
        }
    }
    let has_changed = function.blocks.len() != blocks;
    if has_changed {
        function.commit_edges(cfg);
    }
    has_changed
}

fn variable_of(function: &Function, program: &Program) -> Option<SymbolRef> {
    let symbol = program.facts(function.symbol).lookup_tables?;
    (!function.attributes.no_jump_tables).then(|| program.module.reference(symbol))
}

impl Scratch {
    /// What each phi of the join takes for each number, if all of that is constant.
    fn columns(
        &mut self,
        function: &Function,
        program: &Program,
        choice: &Choice,
    ) -> Option<Vec<Vec<Inst>>> {
        // Under ROPI and RWPI, nothing corrects a stored address.
        let relocation = function.attributes.relocation;
        let keeps_addresses = relocation == Relocation::Static || relocation.is_dynamic();
        let is_storable = |inst: &Inst| match *inst {
            Inst::Address { symbol, .. } => {
                keeps_addresses
                    && symbol.id.0 < SymbolRef::FIRST_LIBCALL
                    && !matches!(symbol.reach, Reach::ThreadLocal(_))
                    // Alias analysis holds that no loaded pointer reaches such a variable.
                    && !program.is_private(symbol.id)
            }
            _ => matches!(inst, Inst::Const(_) | Inst::Undef),
        };
        let column = |(phi, incoming): (Value, Run<Incoming>)| {
            function.incoming[incoming].iter().for_each(|it| self.inputs[it.from] = it.value);
            let input =
                |from: &Option<Block>| from.map_or(Inst::Undef, |it| function[self.inputs[it]]);
            let column: Vec<Inst> = choice.sources.iter().map(input).collect();
            (function.ty(phi).is_basic() && column.iter().all(is_storable)).then_some(column)
        };
        let is_few = function.phis(choice.join).count() <= MAX_PHIS;
        is_few.then(|| function.phis(choice.join).map(column).collect())?
    }
}

impl Choice {
    fn of(function: &Function, block: Block, value: Value, cases: Run<Case>) -> Option<Self> {
        let (ty, (default, keyed)) = (function.ty(value), function.cases[cases].split_first()?);
        if keyed.len() < MIN_CASES || !ty.is_machine_int() {
            return None;
        }
        // The last block on the way of an edge, and the one that it leads to.
        let route = |to: Block| match function[function.body(to)[0]] {
            Inst::Jump(join) => (to, join),
            _ => (block, to),
        };
        let key = |case: &Case| ty.signed(function.as_constant(case.key).unwrap_or(0));
        let (least, greatest) = (keyed.iter().map(key).min()?, keyed.iter().map(key).max()?);
        let (last, join) = (greatest.abs_diff(least), route(keyed[0].to).1);
        if last >= (keyed.len() * MAX_ENTRIES_PER_TEN / 10) as u64
            || keyed.iter().any(|case| route(case.to).1 != join)
        {
            return None;
        }
        let filler = match route(default.to) {
            (source, to) if to == join => Some(source),
            _ if is_dead_end(function, default.to) || last + 1 == keyed.len() as u64 => None,
            _ => return None,
        };
        let mut sources = vec![filler; last as usize + 1];
        for case in keyed {
            sources[key(case).abs_diff(least) as usize] = Some(route(case.to).0);
        }
        Some(Self { block, value, join, default: default.to, least: least as u64, sources })
    }

    fn replace(
        &self,
        function: &mut Function,
        columns: &[Vec<Inst>],
        (tables, variable): (&mut LookupTables, SymbolRef),
    ) {
        let (ty, end) = (function.ty(self.value), function.end_of(self.block));
        let least = function.constant(ty, self.least);
        let distance = function.insert(end, Inst::binary(BinaryOp::Sub, self.value, least), ty);
        let last = function.constant(ty, self.sources.len() as u64 - 1);
        let test = Inst::Compare { cond: IntCond::Ule, a: distance, b: last };
        let is_listed = function.insert(end, test, Type::I1);

        let lookup = function.add_block();
        function.reopen(lookup);
        function.current_loc = function.loc(function.at(end));
        let index = resize(function, distance, Type::I32);
        for (point, column) in function.points(self.join).zip(columns) {
            let phi = function.at(point);
            let Inst::Phi(old) = function[phi] else { break };
            let ty = function.ty(phi);
            let value = compute(function, column, index, ty)
                .unwrap_or_else(|| load(function, (tables, variable), column, index, ty));
            let start = function.incoming.duplicate(old).range().start;
            function.incoming.push(Incoming { from: lookup, value });
            function[phi] = Inst::Phi(function.incoming.since(start));
        }
        function.push(Inst::Jump(self.join), Type::VOID);
        function.current_loc = crate::ir::SourceLoc::NONE;
        let terminator = match is_dead_end(function, self.default) {
            true => Inst::Jump(lookup),
            false => Inst::branch(is_listed, lookup, self.default),
        };
        function.set_terminator(self.block, terminator);
    }
}

fn is_dead_end(function: &Function, block: Block) -> bool {
    function[function.body(block)[0]] == Inst::Unreachable
}

/// The entry at `index`, if the numbers rise evenly or all fit into one word.
fn compute(function: &mut Function, column: &[Inst], index: Value, ty: Type) -> Option<Value> {
    let number = |inst: &Inst| match *inst {
        Inst::Const(bits) => Some(bits),
        Inst::Undef => Some(0),
        _ => None,
    };
    let numbers: Vec<u64> =
        column.iter().map(number).collect::<Option<_>>().filter(|_| ty.is_int())?;
    let (first, step) = (numbers[0], numbers[1].wrapping_sub(numbers[0]));
    if (0..)
        .zip(&numbers)
        .all(|(n, &it)| first.wrapping_add(step.wrapping_mul(n)) & ty.mask() == it)
    {
        let index = resize(function, index, ty);
        let product = with(function, BinaryOp::Mul, index, step);
        return Some(with(function, BinaryOp::Add, product, first));
    }
    let width = u64::BITS - numbers.iter().fold(0, |all, it| all | it).leading_zeros();
    let width = width.next_power_of_two();
    if width as usize * numbers.len() > 32 {
        return None;
    }
    let packed = numbers.iter().rfold(0, |packed, it| packed << width | it);
    let (packed, by) =
        (function.constant(Type::I32, packed), with(function, BinaryOp::Mul, index, width.into()));
    let shifted = function.push(Inst::binary(BinaryOp::LShr, packed, by), Type::I32);
    let entry = with(function, BinaryOp::And, shifted, (1 << width) - 1);
    Some(resize(function, entry, ty))
}

/// Adds `column` to the tables, with entries as narrow as they can be, and loads the one at `index`.
fn load(
    function: &mut Function,
    (tables, symbol): (&mut LookupTables, SymbolRef),
    column: &[Inst],
    index: Value,
    ty: Type,
) -> Value {
    let bytes = |inst: &Inst| match *inst {
        Inst::Const(bits) if ty.is_int() => (u64::BITS - bits.leading_zeros()).div_ceil(8),
        Inst::Undef => 0,
        _ => ty.bytes(),
    };
    let size = column.iter().map(bytes).max().unwrap_or(0).next_power_of_two();
    let start = tables.bytes.len().next_multiple_of(size as usize);
    tables.bytes.resize(start, 0);
    for inst in column {
        let bits = if let Inst::Const(bits) = *inst { bits } else { 0 };
        if let Inst::Address { symbol, offset } = *inst {
            tables.addresses.push((tables.bytes.len(), symbol.id, offset));
        }
        match function.attributes.target.is_big_endian() {
            true => tables.bytes.extend(&bits.to_be_bytes()[8 - size as usize..]),
            false => tables.bytes.extend(&bits.to_le_bytes()[..size as usize]),
        }
    }
    let a = function.make(Inst::Address { symbol, offset: start as i32 }, Type::PTR);
    let b = with(function, BinaryOp::Mul, index, size.into());
    let sum = Inst::Binary { op: BinaryOp::Add, flags: Flags::DERIVED, a, b };
    let address = function.push(sum, Type::PTR);
    let access = Access::plain(symbol.align.min(Align::WORD).at_offset(size));
    let stored = if ty.is_int() { Type::int(8 * size) } else { ty };
    let entry = function.push(Inst::Load { access, address, offset: 0 }, stored);
    resize(function, entry, ty)
}

fn with(function: &mut Function, op: BinaryOp, a: Value, bits: u64) -> Value {
    let b = function.constant(function.ty(a), bits);
    function.push(Inst::binary(op, a, b), function.ty(a))
}

fn resize(function: &mut Function, value: Value, to: Type) -> Value {
    match function.ty(value).bits().cmp(&to.bits()) {
        std::cmp::Ordering::Less => function.push(Inst::cast(CastOp::ZExt, value), to),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => function.push(Inst::cast(CastOp::Trunc, value), to),
    }
}
