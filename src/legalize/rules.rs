//! What selection accepts as it stands.

use crate::ir::{
    Access, AtomicOp, BinaryOp, CastOp, Function, Goal, Inst, Intrinsic, Ordering, OverflowOp,
    TernaryOp, Type, UnaryOp, Value,
};
use crate::target::{Features, Target};

/// Whether there is nothing to do. Every function pays for this, so it looks closely only at
/// floats and atomics, unless some integer operations call helpers too.
pub fn is_all_legal(function: &Function) -> bool {
    // With no branch in it, this loop takes several types at a time.
    let (mut has_illegal_type, mut has_floats) = (false, false);
    for &ty in function.types.iter() {
        let is_float = (ty == Type::F32) | (ty == Type::F64);
        has_illegal_type |= !(is_float | ty.is_basic_int_or_void());
        has_floats |= is_float;
    }
    if has_illegal_type || !function.results.iter().all(|ty| ty.is_basic()) {
        return false;
    }
    let attributes = &function.attributes;
    let calls_more_helpers = !attributes.target.has_clz() || attributes.goal == Goal::MinimumSize;
    if !calls_more_helpers && !has_floats && !function.insts.iter().any(is_atomic) {
        return true;
    }
    function.insts.iter().zip(function.types.iter()).all(|(inst, &ty)| {
        let may_read_float =
            matches!(inst, Inst::FloatCompare { .. } | Inst::Cast { .. } | Inst::Intrinsic { .. });
        let is_doubtful = calls_more_helpers | has_floats & (ty.is_float() | may_read_float);
        !(is_doubtful || is_atomic(inst)) || has_operation(function, inst, ty)
    })
}

#[inline(always)]
fn is_atomic(inst: &Inst) -> bool {
    match inst {
        Inst::Load { access, .. } | Inst::Store { access, .. } => {
            access.ordering != Ordering::NotAtomic
        }
        _ => matches!(inst, Inst::Atomic { .. } | Inst::CompareExchange { .. } | Inst::Fence(_)),
    }
}

/// Whether `inst`, whose first result is a `ty`, needs no attention. One with a vector always does.
#[inline]
pub fn is_legal(function: &Function, inst: &Inst, ty: Type) -> bool {
    let basic = |value: &Value| function.ty(*value).is_basic();
    let operands_are_basic = match inst {
        Inst::Cast { a, .. }
        | Inst::Compare { a, .. }
        | Inst::FloatCompare { a, .. }
        | Inst::Store { value: a, .. }
        | Inst::Switch { value: a, .. } => basic(a),
        Inst::ExtractLane { .. } => false,
        Inst::Call { args, .. }
        | Inst::Intrinsic { args, .. }
        | Inst::Asm { args, .. }
        | Inst::Return(args) => function.lists[*args].iter().all(basic),
        _ => true,
    };
    ty.is_basic() && operands_are_basic && has_operation(function, inst, ty)
}

/// Whether the target can do `inst`, given that its types are basic.
#[inline(always)]
fn has_operation(function: &Function, inst: &Inst, ty: Type) -> bool {
    let target = &function.attributes.target;
    let fpu = |ty| has_fpu_for(target, ty);
    match *inst {
        Inst::Unary { op, .. } if ty.is_float() => match op {
            UnaryOp::Freeze | UnaryOp::FNeg | UnaryOp::FAbs => true,
            UnaryOp::Sqrt => fpu(ty),
            UnaryOp::Canonicalize => false,
            _ => fpu(ty) && target.has(Features::FP_V8),
        },
        Inst::Binary { op, .. } if ty.is_float() => match op {
            BinaryOp::CopySign => true,
            BinaryOp::FRem | BinaryOp::Minimum | BinaryOp::Maximum => false,
            BinaryOp::MinNum | BinaryOp::MaxNum => fpu(ty) && target.has(Features::FP_V8),
            _ => fpu(ty),
        },
        Inst::Unary { op: UnaryOp::LeadingZeros | UnaryOp::TrailingZeros, .. } => target.has_clz(),
        Inst::Binary { op: BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, b, .. }
            if ty == Type::I64 && function.attributes.goal == Goal::MinimumSize =>
        {
            function.as_constant(b).is_some()
        }
        Inst::Binary { op, b, .. } if target.is_thumb1() => match op {
            BinaryOp::SAddSat | BinaryOp::UAddSat | BinaryOp::SSubSat | BinaryOp::USubSat => false,
            // In line, a long shift takes a dozen instructions.
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr if ty == Type::I64 => {
                function.attributes.goal == Goal::Speed || function.as_constant(b).is_some()
            }
            _ => true,
        },
        Inst::Overflow { op: OverflowOp::SMul | OverflowOp::UMul, .. } => {
            ty.bits() < 32 || !target.is_thumb1()
        }
        Inst::Ternary { op: TernaryOp::Fma, .. } => fpu(ty) && target.has(Features::VFP4),
        Inst::Ternary { op: TernaryOp::MulAdd, .. } => fpu(ty),
        Inst::FloatCompare { a, .. } => fpu(function.ty(a)),
        Inst::Cast { op, a, .. } => match op {
            CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::Bits => true,
            CastOp::FloatTrunc | CastOp::FloatExt => fpu(Type::F64),
            CastOp::SignedToFloat | CastOp::UnsignedToFloat => {
                fpu(ty) && function.ty(a) != Type::I64
            }
            CastOp::FloatToSigned | CastOp::FloatToUnsigned => {
                fpu(function.ty(a)) && ty != Type::I64
            }
            CastOp::FloatToSignedSat | CastOp::FloatToUnsignedSat => {
                fpu(function.ty(a)) && ty == Type::I32
            }
        },
        Inst::Load { access, .. } => has_access(target, access, ty),
        Inst::Store { access, value, .. } => has_access(target, access, function.ty(value)),
        Inst::Atomic { op, access, .. } => {
            op as u8 <= AtomicOp::UMin as u8 && has_exclusive(target, access, ty)
        }
        Inst::CompareExchange { access, .. } => has_exclusive(target, access, ty),
        Inst::Fence(_) => target.has(Features::V6),
        Inst::Intrinsic { op: Intrinsic::Math(_), .. } => false,
        _ => true,
    }
}

#[inline]
pub fn has_fpu_for(target: &Target, ty: Type) -> bool {
    match ty {
        Type::F32 => target.has(Features::VFP2),
        Type::F64 => target.has(Features::VFP2 | Features::FP64),
        _ => false,
    }
}

#[inline]
fn has_access(target: &Target, access: Access, ty: Type) -> bool {
    access.ordering == Ordering::NotAtomic
        || match ty {
            // Where updates take a lock, a plain store could come in the middle of one.
            Type::I8 | Type::I16 | Type::I32 => {
                let is_lock_free = target.has_exclusives() || target.has(Features::SYNC_HELPERS);
                is_lock_free && is_aligned(access, ty)
            }
            _ => has_exclusive(target, access, ty),
        }
}

/// Whether there is an `ldrex` for this access.
pub fn has_exclusive(target: &Target, access: Access, ty: Type) -> bool {
    let has_all_widths = target.has_narrow_exclusives();
    is_aligned(access, ty)
        && match ty {
            Type::I8 | Type::I16 => has_all_widths,
            Type::I32 => target.has_exclusives(),
            Type::I64 => has_all_widths && !target.has(Features::M_PROFILE),
            _ => false,
        }
}

pub fn is_aligned(access: Access, ty: Type) -> bool {
    access.align.bytes() >= ty.bytes()
}
