//! Tidies the arithmetic that `getelementptr` has become.
//!
//! LLVM sees each of those as one operation, so it has neither shared the products within them nor
//! taken their invariant parts out of loops. This pass does both, and moves constants into the
//! offsets of the loads and stores.

use crate::ir::{BinaryOp, Block, Cfg, Flags, Function, Inst, Loop, Point, Type, UnaryOp, Value};
use crate::machine::Offsets;
use crate::opt::Context;
use crate::opt::analysis::uses::Uses;

const CACHE_SIZE: usize = 512;
/// How much less often the place outside a loop must run, to be worth a register all through it.
const WORTH_HOISTING: f32 = 4.0;

#[derive(Default)]
pub struct Scratch {
    /// The latest arithmetic with each hash. To forget some is harmless.
    recent: Vec<Value>,
}

pub fn tidy_addresses(context: &mut Context, function: &mut Function, cfg: &mut Cfg) -> bool {
    let Context { addresses: scratch, uses, .. } = context;
    let size = function.insts.len().next_power_of_two().min(CACHE_SIZE);
    scratch.recent.clear();
    scratch.recent.resize(size, Value::NONE);
    uses.reset(function);
    cfg.weigh(function);
    for &block in cfg.order.iter() {
        for point in function.points(block) {
            uses.set_block(function.at(point), block);
            scratch.visit(uses, function, cfg, point);
        }
    }
    function.commit();
    false
}

/// `value` as `base + constant`.
#[inline]
pub fn as_offset(function: &Function, value: Value) -> Option<(Value, i32)> {
    match function[value] {
        Inst::Binary { op, flags, a, b }
            if op == BinaryOp::Add || op == BinaryOp::Or && flags.has(Flags::DISJOINT) =>
        {
            Some((a, function.as_constant(b).filter(|_| function.ty(value) == Type::I32)? as i32))
        }
        _ => None,
    }
}

/// Whether an access of `ty` can be expected to hold `offset` in its instruction.
#[inline]
pub fn holds_offset(function: &Function, ty: Type, offset: i32) -> bool {
    Offsets::of_access(ty, &function.attributes.target).contains(offset)
}

/// Whether an access of `ty` can add a register to its base.
pub fn takes_index(function: &Function, ty: Type, is_scaled: bool) -> bool {
    matches!(ty, Type::I8 | Type::I32)
        || ty == Type::I16 && (!is_scaled || function.attributes.target.is_thumb())
}

impl Scratch {
    fn visit(&mut self, uses: &mut Uses, function: &mut Function, cfg: &Cfg, point: Point) {
        let (value, block) = (function.at(point), point.block);
        match function[value] {
            Inst::Load { access, address, offset } => {
                let (address, offset) =
                    fold_offset(function, uses, cfg, block, address, offset, function.ty(value));
                function[value] = Inst::Load { access, address, offset };
            }
            Inst::Store { access, address, offset, value: stored } => {
                let (address, offset) =
                    fold_offset(function, uses, cfg, block, address, offset, function.ty(stored));
                function[value] = Inst::Store { access, address, offset, value: stored };
            }

            Inst::Unary { op: UnaryOp::Freeze, a, .. }
                if matches!(function.ty(a), Type::I1 | Type::I32) && has_one_value(function[a]) =>
            {
                function.replace(value, a);
            }
            Inst::Binary {
                op: op @ (BinaryOp::Add | BinaryOp::Shl | BinaryOp::Mul),
                flags,
                a,
                b,
            } if function.ty(value) == Type::I32 => {
                let (a, b) = (function.resolve(a), function.resolve(b));
                function[value] = Inst::Binary { op, flags, a, b };
                let slot = hash(function, op, a, b) & (self.recent.len() - 1);
                let earlier = std::mem::replace(&mut self.recent[slot], value);
                if earlier != Value::NONE
                    && is_worth_sharing(function, uses, cfg, earlier, value, block)
                {
                    self.recent[slot] = earlier;
                    if let Inst::Binary { flags: kept, .. } = &mut function[earlier] {
                        *kept = kept.common(flags);
                    }
                    function.replace(value, earlier);
                } else if let Some(outside) = place_outside_loop(function, uses, cfg, [a, b], block)
                {
                    uses.set_block(value, outside);
                    function.move_to(point, function.end_of(outside));
                }
            }
            _ => {}
        }
    }
}

/// Whether all users see one value even if it is poison. Arithmetic may be folded into each of them
/// in a different way.
fn has_one_value(inst: Inst) -> bool {
    use Inst::*;
    matches!(inst, Compare { .. } | Load { .. } | Phi(_) | Param(_) | Call { .. } | Select { .. })
}

fn hash(function: &Function, op: BinaryOp, a: Value, b: Value) -> usize {
    let b = function.as_constant(b).map_or(b.0, |bits| bits as u32);
    ((a.0.wrapping_mul(0x9e37_79b1) ^ b.wrapping_add(op as u32)).wrapping_mul(0x85eb_ca6b) >> 20)
        as usize
}

fn is_worth_sharing(
    function: &Function,
    uses: &Uses,
    cfg: &Cfg,
    earlier: Value,
    later: Value,
    block: Block,
) -> bool {
    let (Inst::Binary { op, a, b, .. }, Inst::Binary { op: other_op, a: other_a, b: other_b, .. }) =
        (function[earlier], function[later])
    else {
        return false;
    };
    let is_same_constant = function[b].is_constant() && function[b] == function[other_b];
    op == other_op
        && a == other_a
        && (b == other_b || is_same_constant)
        && cfg.dominates(uses.block_of(function, earlier), block)
}

fn place_outside_loop(
    function: &Function,
    uses: &Uses,
    cfg: &Cfg,
    operands: [Value; 2],
    block: Block,
) -> Option<Block> {
    let node = &cfg.nodes[block];
    if node.in_loop == Loop::ROOT {
        return None;
    }
    let outside = cfg.nodes[cfg.loops[node.in_loop].header].idom;
    let is_ready = |operand: &Value| {
        let home = uses.block_of(function, *operand);
        // The result of an invoked call is not there before its block ends.
        cfg.dominates(home, outside)
            && (home != outside
                || !matches!(
                    function[function.terminator(home)],
                    Inst::Invoke { .. } | Inst::AsmJump { .. }
                ))
    };
    let is_worthwhile = cfg.nodes[outside].frequency * WORTH_HOISTING <= node.frequency;
    (is_worthwhile && operands.iter().all(is_ready) && cfg.dominates(outside, block))
        .then_some(outside)
}

fn fold_offset(
    function: &Function,
    uses: &Uses,
    cfg: &Cfg,
    block: Block,
    address: Value,
    offset: i32,
    ty: Type,
) -> (Value, i32) {
    let mut best = (function.resolve(address), offset);
    let (mut address, mut offset) = best;
    for _ in 0..4 {
        let Some((base, more)) = as_offset(function, address) else { break };
        // A pointer that has been stepped replaces the old one, which should be left to die.
        if matches!(function[base], Inst::Phi(_))
            && uses.block_of(function, address) != block
            && is_stepped(function, cfg, uses, base, address)
        {
            break;
        }
        (address, offset) = (function.resolve(base), offset.wrapping_add(more));
        if holds_offset(function, ty, offset) {
            best = (address, offset);
        }
    }
    best
}

/// Whether `next` is what the loop's `phi` takes on its next trip.
fn is_stepped(function: &Function, cfg: &Cfg, uses: &Uses, phi: Value, next: Value) -> bool {
    let Inst::Phi(incoming) = function[phi] else { return false };
    cfg.nodes[uses.block_of(function, phi)].in_loop != Loop::ROOT
        && function.incoming[incoming].iter().take(8).any(|entry| entry.value == next)
}
