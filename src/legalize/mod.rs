//! Rewrites what the target lacks in terms of what it has.
//!
//! A value of a type that the target lacks is replaced by its *parts*, which [`parts`] describes.
//! Everything is built through [`Legalizer::emit`], which takes an instruction of any type and
//! lowers it at once. So each rule takes one small step, and is written in whatever types suit it:
//! a vector of `i128` becomes its lanes, and they become pairs of `i64`. The steps are few, whatever
//! the input.
//!
//! Blocks are visited in any order. A use that is met before its definition gets stand-ins for
//! parts, and the definition replaces them. Blocks with nothing to lower are left as they are.

mod atomic;
mod bits;
mod build;
mod call;
mod convert;
mod float;
mod formulas;
mod integer;
mod lacking;
mod lanes;
mod memory;
mod neon;
mod parts;
mod protector;
mod rules;
mod wide;

pub use protector::protect_stack;

use crate::error::{Error, Result};
use crate::ir::{Block, CastOp, Function, Inst, Intrinsic, Type, UnaryOp, Value};
use crate::table::{Id, Pool, Run, Table};
use crate::target::Target;

/// A function may grow by this many values, and by `GROWTH_PER_VALUE` for each that it had. That
/// holds a worker to a few hundred megabytes on a small input.
const GROWTH: usize = 1 << 20;
/// A sum of two `i256` takes about half of this.
const GROWTH_PER_VALUE: usize = 64;

#[derive(Default)]
pub struct Context {
    /// Empty for a value that is its own part, or has not been met.
    parts: Table<Value, Run<Value>>,
    pool: Pool<Value>,
    /// Values that nothing will refer to in the end.
    retired: Vec<Value>,
    exits: Table<Block, Exits>,
    neon: neon::Notes,
}

/// Where the edges of an original block start, now that it may be several.
#[derive(Clone, Copy)]
struct Exits {
    normal: Block,
    unwinding: Block,
}

struct Legalizer<'a> {
    function: &'a mut Function,
    context: &'a mut Context,
    target: Target,
    /// The first refusal. Rules carry on with an undefined value, so they need not return errors.
    error: Option<Error>,
    /// The first value that was made for the instruction being lowered.
    first_fresh: Value,
    /// The most values that the function may come to have.
    value_limit: usize,
}

/// Leaves only the types and operations that selection knows.
pub fn legalize(context: &mut Context, function: &mut Function) -> Result<()> {
    if rules::is_all_legal(function) {
        return Ok(());
    }
    let target = function.attributes.target;
    let value_limit = GROWTH + GROWTH_PER_VALUE * function.insts.len();
    Legalizer { function, context, target, error: None, first_fresh: Value::NONE, value_limit }
        .run()
}

impl Legalizer<'_> {
    fn run(mut self) -> Result<()> {
        self.context.parts.clear();
        self.context.pool.clear();
        self.context.retired.clear();
        self.context.exits.clear();
        self.split_phis();
        self.find_interleaved_accesses();
        let signature = self.function.signature;
        let blocks = (0..self.function.blocks.len()).map(Block::new);
        for block in blocks.clone() {
            let is_illegal = |&value: &Value| !self.is_kept(value);
            if block == Block::ENTRY || self.function.body(block).iter().any(is_illegal) {
                self.rewrite(block, signature);
            }
            if let Some(error) = self.error {
                return Err(error);
            }
        }
        self.redirect_phis(blocks);
        self.function.resolve_aliases();
        for value in self.context.retired.drain(..) {
            self.function[value] = Inst::Undef;
            self.function.types[value] = Type::I32;
        }
        Ok(())
    }

    fn is_kept(&self, value: Value) -> bool {
        let function = &*self.function;
        let mut results = (1..function.result_count(value)).map(|n| function.ty(value.nth(n)));
        rules::is_legal(function, &function[value], function.ty(value))
            && results.all(Type::is_basic)
    }

    fn rewrite(&mut self, block: Block, signature: crate::ir::Signature) {
        let body = self.function.reopen(block);
        self.context.neon.start_block();
        if block == Block::ENTRY {
            self.lower_parameters();
        }
        let mut unwinding = Block::NONE;
        for at in body.clone() {
            if self.error.is_some() {
                return;
            }
            let value = self.function.schedule[at];
            self.function.current_loc = self.function.loc(value);
            self.first_fresh = self.function.insts.next_id();
            match self.function[value] {
                Inst::Call { call, .. } if self.function.calls[call].invoked => {
                    unwinding = self.lower_invoke(value, at + 1..body.end);
                }
                _ if self.is_kept(value) => self.function.append(value),
                Inst::Call { .. } => {
                    if self.lower_tail_call(value, at + 1, signature.result) {
                        break;
                    }
                    self.lower(value);
                }
                Inst::Return(values) => self.lower_return(values, signature),
                _ => self.lower(value),
            }
        }
        let normal = self.function.open_block();
        if normal != block {
            let exits = &mut self.context.exits;
            let unchanged = (exits.len()..=block.index()).map(Block::new);
            exits.extend(unchanged.map(|block| Exits { normal: block, unwinding: block }));
            exits[block] = Exits { normal, unwinding };
        }
    }

    /// Tells the phis of the original blocks which blocks their edges now come from.
    fn redirect_phis(&mut self, blocks: impl Iterator<Item = Block>) {
        if self.context.exits.is_empty() {
            return;
        }
        let function = &mut *self.function;
        for block in blocks {
            let phis: Vec<_> = function.phis(block).collect();
            let first = function.body(block).get(phis.len());
            let is_pad = first.is_some_and(|&value| matches!(function[value], Inst::LandingPad(_)));
            for at in phis.into_iter().flat_map(|(_, incoming)| incoming.range()) {
                let from = &mut function.incoming[at].from;
                if let Some(exits) = self.context.exits.get(from.index()) {
                    *from = if is_pad { exits.unwinding } else { exits.normal };
                }
            }
        }
    }

    /// Replaces one of the function's own instructions.
    fn lower(&mut self, value: Value) {
        self.function.resolve_operands(value);
        let (inst, ty) = (self.function[value], self.ty(value));
        let results = match inst {
            Inst::Phi(_) => return self.place_phi(value),
            Inst::Overflow { op, a, b } => self.overflow(op, a, b).to_vec(),
            Inst::CompareExchange { access, address, expected, new } => {
                self.compare_exchange(access, address, expected, new).to_vec()
            }
            Inst::Call { call, args } => {
                let types = self.result_types(value);
                let returned = self.push_call(call, args, &types);
                self.receive(returned, &types)
            }
            Inst::Intrinsic { op: Intrinsic::Math(op), args } => {
                self.math(op, &self.list(args), &self.result_types(value))
            }
            Inst::Intrinsic { op: Intrinsic::Reduce(op), args } => {
                vec![self.reduce(op, &self.list(args))]
            }
            Inst::Intrinsic { .. } | Inst::Asm { .. } | Inst::Neon { .. } => {
                self.on_single_parts(value)
            }
            _ => {
                self.load_members(value);
                let result = self.expand(inst, ty);
                return self.define_in_place(value, result);
            }
        };
        self.define_all(value, &results);
    }

    /// Appends `inst`, which has at most one result, or whatever does the same with legal types.
    fn emit(&mut self, inst: Inst, ty: Type) -> Value {
        if rules::is_legal(self.function, &inst, ty) {
            self.function.push(inst, ty)
        } else {
            self.expand(inst, ty)
        }
    }

    /// Takes one step from an illegal instruction towards legal ones.
    fn expand(&mut self, inst: Inst, ty: Type) -> Value {
        if self.function.insts.len() > self.value_limit {
            let limit = self.value_limit;
            return self.refuse(
                format_args!("a function whose wide types take more than {limit} values to lower"),
                ty,
            );
        }
        match inst {
            Inst::Load { access, address, offset } => self.expand_load(access, address, offset, ty),
            Inst::Store { access, address, offset, value } => {
                self.expand_store(access, address, offset, value);
                Value::NONE
            }
            Inst::Atomic { op, access, address, value } => self.atomic(op, access, address, value),
            Inst::Fence(_) => self.synchronize(),
            Inst::Switch { value, cases } => self.switch(value, cases),
            Inst::Cast { op: CastOp::Bits, a, .. } => self.reinterpret(a, ty),
            Inst::Unary { op: UnaryOp::Freeze, a, .. } => self.freeze(a),
            Inst::ExtractLane { vector, lane } => self.extract(vector, lane),
            Inst::InsertLane { vector, element, lane } => self.insert(vector, element, lane),
            Inst::Shuffle { a, b, mask } => self.shuffle(a, b, &self.shuffle_mask(mask)),
            Inst::Select { cond, yes, no, .. } if !ty.is_vector() => {
                self.zip_parts(yes, no, |this, yes, no| this.select(cond, yes, no))
            }
            _ if ty.is_vector() => {
                self.in_neon(inst, ty).unwrap_or_else(|| self.lane_by_lane(inst, ty))
            }
            Inst::Cast { op, a, .. } => self.convert(op, a, ty),
            Inst::Compare { cond, a, b } => self.integer_compare(cond, a, b),
            Inst::FloatCompare { cond, a, b, .. } => self.expand_float_compare(cond, a, b),
            Inst::Unary { op, a, .. } if ty.is_float() => self.float_unary(op, a),
            Inst::Unary { op, flags, a } if ty.is_basic() => {
                self.count_zeros_by_helper(op, flags, a)
            }
            Inst::Unary { op, a, .. } => self.integer_unary(op, a),
            Inst::Binary { op, flags, a, b } if ty.is_float() => self.float_binary(op, flags, a, b),
            Inst::Binary { op, a, b, .. } if ty.is_basic() => self.lacking_binary(op, a, b),
            Inst::Binary { op, a, b, .. } => self.integer_binary(op, a, b),
            Inst::Ternary { op, a, b, c, .. } if ty.is_float() => self.multiply_add(op, a, b, c),
            Inst::Ternary { op, a, b, c, .. } => self.funnel_shift(op, a, b, c),
            _ => self.refuse(format_args!("this use of the type {ty:?}"), ty),
        }
    }

    /// Lowers an instruction that only the machine understands, if each value fits one register.
    fn on_single_parts(&mut self, value: Value) -> Vec<Value> {
        let types = self.result_types(value);
        let mut operands = Vec::new();
        self.function.for_each_operand(value, |operand| operands.push(operand));
        let all_types = operands.iter().map(|&v| self.ty(v)).chain(types.iter().copied());
        let is_asm = matches!(self.function[value], Inst::Asm { .. });
        let fits =
            |&ty: &Type| self.layout(ty).count == 1 && (!ty.is_vector() || self.in_registers(ty));
        if let Some(ty) = all_types.clone().find(|ty| !fits(ty)) {
            let user = if is_asm { "inline assembly" } else { "an intrinsic" };
            self.refuse(format_args!("{user} on the type {ty:?} for this target"), ty);
            return Vec::new();
        }
        let mut parts =
            operands.into_iter().map(|v| self.parts(v)[0]).collect::<Vec<_>>().into_iter();
        self.function.map_operands(value, |_, old| parts.next().unwrap_or(old));
        let part_types: Vec<_> = types.iter().map(|&ty| self.layout(ty).part).collect();
        let first = match self.function[value] {
            Inst::Neon { op, element, number, operands } => {
                self.combined(op, element, number, operands, part_types[0])
            }
            inst => self.function.push_with_results(inst, &part_types),
        };
        types.iter().enumerate().map(|(n, &ty)| self.whole(ty, &[first.nth(n)])).collect()
    }

    fn refuse(&mut self, construct: impl std::fmt::Display, ty: Type) -> Value {
        self.error.get_or_insert_with(|| Error::unsupported(construct));
        self.undef(ty)
    }
}
