//! LLVM's intrinsics, by name. Each declaration is looked up once, and each call is a `match`.

use crate::ir::{BinaryOp, CastOp, Intrinsic, MathFunction, OverflowOp, TernaryOp, UnaryOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// A hint. It makes no code, and its result means nothing.
    Hint,
    /// Gives its first argument.
    Identity,
    Constant(u8),
    Expect,
    IsConstant,
    ObjectSize,
    Lifetime {
        starts: bool,
    },

    Unary(UnaryOp),
    Binary(BinaryOp),
    Ternary(TernaryOp),
    Overflow(OverflowOp),
    Cast(CastOp),
    Math(MathFunction),
    Reduce(BinaryOp),
    ThreeWay {
        signed: bool,
    },
    ShiftSaturating {
        signed: bool,
    },
    /// `llvm.experimental.constrained.*`, whose operation [`Self::constrained`] gives.
    Constrained,
    /// Its predicate is a metadata string.
    FloatCompare {
        /// A quiet NaN is invalid too.
        signals: bool,
    },
    /// `minimumnum` or `maximumnum`, by the operation that is right but for the sign of zero.
    NumberExtreme(BinaryOp),
    SinCos,
    FloatClass,
    ToHalfBits,
    FromHalfBits,
    RoundingMode,

    Copy {
        overlaps: bool,
    },
    Fill,
    /// `memcpy.inline` or `memset.inline`, which must call nothing.
    Inline {
        fills: bool,
    },
    ThreadLocalAddress,
    LoadRelative,
    Masked(Masked),
    Lanes(Lanes),

    /// One of the ir's, with a signature of pointers.
    Frame(Intrinsic),
    VaCopy,
    FrameAddress,
    ReturnAddress,
    Prefetch,
    ClearCache,
    ReadRegister,
    WriteRegister,
    TypeId,
    CycleCounter,
    GnuMcount,
    /// `llvm.arm.*`.
    Arm,
    Unknown,
}

/// Accesses to the lanes that a mask picks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Masked {
    Load,
    Store,
    Gather,
    Scatter,
    ExpandLoad,
    CompressStore,
}

/// Operations on the positions of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    Step,
    ActiveMask,
    /// How many come before the first that is not zero.
    TrailingZeros,
    Reverse,
    Interleave,
    Deinterleave,
    Extract,
    Insert,
}

impl Builtin {
    /// What the function called `name` is, if it is an intrinsic.
    pub fn named(name: &[u8]) -> Option<Self> {
        let name = std::str::from_utf8(name.strip_prefix(b"llvm.")?).unwrap_or_default();
        if name.starts_with("arm.") {
            return Some(if name == "arm.gnu.eabi.mcount" { Self::GnuMcount } else { Self::Arm });
        }
        let stem = without_types(name);
        let stem = stem.strip_prefix("experimental.").unwrap_or(stem);
        Some(if stem.starts_with("constrained.") { Self::Constrained } else { plain(stem) })
    }

    /// The operation of the constrained intrinsic called `name`.
    pub fn constrained(name: &[u8]) -> Self {
        let stem = without_types(std::str::from_utf8(name).unwrap_or_default());
        stem.strip_prefix("llvm.experimental.constrained.").map_or(Self::Unknown, constrained)
    }

    /// Whether its first metadata argument names something that the translator needs.
    pub fn reads_metadata(self) -> bool {
        matches!(self, Self::Constrained | Self::ReadRegister | Self::WriteRegister)
    }
}

/// An intrinsic's name without the types that it is overloaded on: `ctlz` for `ctlz.v4i32`.
pub fn without_types(mut name: &str) -> &str {
    while let Some((stem, last)) = name.rsplit_once('.') {
        let rest = last.strip_prefix("bf").or_else(|| last.strip_prefix(['i', 'f', 'p', 'v']));
        if !rest.is_some_and(|rest| rest.starts_with(|letter: char| letter.is_ascii_digit())) {
            break;
        }
        name = stem;
    }
    name
}

fn constrained(operation: &str) -> Builtin {
    use Builtin::*;
    match operation {
        "fadd" => Binary(BinaryOp::FAdd),
        "fsub" => Binary(BinaryOp::FSub),
        "fmul" => Binary(BinaryOp::FMul),
        "fdiv" => Binary(BinaryOp::FDiv),
        "frem" => Binary(BinaryOp::FRem),
        "fptosi" => Cast(CastOp::FloatToSigned),
        "fptoui" => Cast(CastOp::FloatToUnsigned),
        "sitofp" => Cast(CastOp::SignedToFloat),
        "uitofp" => Cast(CastOp::UnsignedToFloat),
        "fptrunc" => Cast(CastOp::FloatTrunc),
        "fpext" => Cast(CastOp::FloatExt),
        "fcmp" => FloatCompare { signals: false },
        "fcmps" => FloatCompare { signals: true },
        _ => match plain(operation) {
            known @ (Unary(_) | Binary(_) | Ternary(_) | Math(_)) => known,
            _ => Unknown,
        },
    }
}

fn plain(name: &str) -> Builtin {
    use Builtin::*;
    use {BinaryOp as B, MathFunction as M, UnaryOp as U};
    match name {
        "assume" | "donothing" | "sideeffect" | "noalias.scope.decl" | "var.annotation"
        | "invariant.start" | "invariant.end" | "fake.use" | "pseudoprobe" | "va_end"
        | "dbg.declare" | "dbg.value" | "dbg.label" | "dbg.assign" | "dbg.addr" => Hint,
        "ssa.copy"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "annotation"
        | "ptr.annotation"
        | "arithmetic.fence" => Identity,
        "readcyclecounter" => CycleCounter,
        "readsteadycounter" => Constant(0),
        "allow.runtime.check" | "allow.ubsan.check" => Constant(1),
        "expect" | "expect.with.probability" => Expect,
        "is.constant" => IsConstant,
        "objectsize" => ObjectSize,
        "lifetime.start" => Lifetime { starts: true },
        "lifetime.end" => Lifetime { starts: false },

        "abs" => Unary(U::Abs),
        "ctlz" => Unary(U::LeadingZeros),
        "cttz" => Unary(U::TrailingZeros),
        "ctpop" => Unary(U::CountOnes),
        "bswap" => Unary(U::SwapBytes),
        "bitreverse" => Unary(U::ReverseBits),
        "smin" => Binary(B::SMin),
        "smax" => Binary(B::SMax),
        "umin" => Binary(B::UMin),
        "umax" => Binary(B::UMax),
        "sadd.sat" => Binary(B::SAddSat),
        "uadd.sat" => Binary(B::UAddSat),
        "ssub.sat" => Binary(B::SSubSat),
        "usub.sat" => Binary(B::USubSat),
        "ptrmask" => Binary(B::And),
        "fshl" => Ternary(TernaryOp::FunnelLeft),
        "fshr" => Ternary(TernaryOp::FunnelRight),
        "sadd.with.overflow" => Overflow(OverflowOp::SAdd),
        "uadd.with.overflow" => Overflow(OverflowOp::UAdd),
        "ssub.with.overflow" => Overflow(OverflowOp::SSub),
        "usub.with.overflow" => Overflow(OverflowOp::USub),
        "smul.with.overflow" => Overflow(OverflowOp::SMul),
        "umul.with.overflow" => Overflow(OverflowOp::UMul),
        "scmp" => ThreeWay { signed: true },
        "ucmp" => ThreeWay { signed: false },
        "sshl.sat" => ShiftSaturating { signed: true },
        "ushl.sat" => ShiftSaturating { signed: false },

        "fabs" => Unary(U::FAbs),
        "sqrt" => Unary(U::Sqrt),
        "floor" => Unary(U::Floor),
        "ceil" => Unary(U::Ceil),
        "trunc" => Unary(U::FTrunc),
        "round" => Unary(U::Round),
        "roundeven" => Unary(U::RoundEven),
        "rint" => Unary(U::Rint),
        "nearbyint" => Unary(U::NearbyInt),
        "minnum" => Binary(B::MinNum),
        "maxnum" => Binary(B::MaxNum),
        "minimum" => Binary(B::Minimum),
        "maximum" => Binary(B::Maximum),
        "copysign" => Binary(B::CopySign),
        "minimumnum" => NumberExtreme(B::MinNum),
        "maximumnum" => NumberExtreme(B::MaxNum),
        "fma" => Ternary(TernaryOp::Fma),
        "fmuladd" => Ternary(TernaryOp::MulAdd),
        "fptosi.sat" => Cast(CastOp::FloatToSignedSat),
        "fptoui.sat" => Cast(CastOp::FloatToUnsignedSat),
        "canonicalize" => Unary(U::Canonicalize),
        "is.fpclass" => FloatClass,
        "convert.to.fp16" => ToHalfBits,
        "convert.from.fp16" => FromHalfBits,
        "get.rounding" | "flt.rounds" => RoundingMode,
        "sincos" => SinCos,
        "sin" => Math(M::Sin),
        "cos" => Math(M::Cos),
        "tan" => Math(M::Tan),
        "asin" => Math(M::Asin),
        "acos" => Math(M::Acos),
        "atan" => Math(M::Atan),
        "atan2" => Math(M::Atan2),
        "sinh" => Math(M::Sinh),
        "cosh" => Math(M::Cosh),
        "tanh" => Math(M::Tanh),
        "exp" => Math(M::Exp),
        "exp2" => Math(M::Exp2),
        "exp10" => Math(M::Exp10),
        "log" => Math(M::Log),
        "log2" => Math(M::Log2),
        "log10" => Math(M::Log10),
        "pow" => Math(M::Pow),
        "powi" => Math(M::Powi),
        "ldexp" => Math(M::Ldexp),
        "frexp" => Math(M::Frexp),
        "modf" => Math(M::Modf),
        "lround" | "llround" => Math(M::Lround),
        "lrint" | "llrint" => Math(M::Lrint),

        "memcpy" => Copy { overlaps: false },
        "memmove" => Copy { overlaps: true },
        "memset" => Fill,
        "memcpy.inline" => Inline { fills: false },
        "memset.inline" => Inline { fills: true },
        "threadlocal.address" => ThreadLocalAddress,
        "load.relative" => LoadRelative,
        "masked.load" => Masked(self::Masked::Load),
        "masked.store" => Masked(self::Masked::Store),
        "masked.gather" => Masked(self::Masked::Gather),
        "masked.scatter" => Masked(self::Masked::Scatter),
        "masked.expandload" => Masked(self::Masked::ExpandLoad),
        "masked.compressstore" => Masked(self::Masked::CompressStore),

        "stepvector" => Lanes(self::Lanes::Step),
        "get.active.lane.mask" => Lanes(self::Lanes::ActiveMask),
        "cttz.elts" => Lanes(self::Lanes::TrailingZeros),
        "vector.reverse" => Lanes(self::Lanes::Reverse),
        "vector.interleave2" => Lanes(self::Lanes::Interleave),
        "vector.deinterleave2" => Lanes(self::Lanes::Deinterleave),
        "vector.extract" => Lanes(self::Lanes::Extract),
        "vector.insert" => Lanes(self::Lanes::Insert),
        "vector.reduce.add" => Reduce(B::Add),
        "vector.reduce.mul" => Reduce(B::Mul),
        "vector.reduce.and" => Reduce(B::And),
        "vector.reduce.or" => Reduce(B::Or),
        "vector.reduce.xor" => Reduce(B::Xor),
        "vector.reduce.smin" => Reduce(B::SMin),
        "vector.reduce.smax" => Reduce(B::SMax),
        "vector.reduce.umin" => Reduce(B::UMin),
        "vector.reduce.umax" => Reduce(B::UMax),
        "vector.reduce.fadd" => Reduce(B::FAdd),
        "vector.reduce.fmul" => Reduce(B::FMul),
        "vector.reduce.fmin" => Reduce(B::MinNum),
        "vector.reduce.fmax" => Reduce(B::MaxNum),
        "vector.reduce.fminimum" => Reduce(B::Minimum),
        "vector.reduce.fmaximum" => Reduce(B::Maximum),

        "va_start" => Frame(Intrinsic::VaStart),
        "stacksave" => Frame(Intrinsic::StackSave),
        "stackrestore" => Frame(Intrinsic::StackRestore),
        "thread.pointer" => Frame(Intrinsic::ThreadPointer),
        "trap" | "ubsantrap" => Frame(Intrinsic::Trap),
        "debugtrap" => Frame(Intrinsic::DebugTrap),
        "eh.sjlj.setjmp" => Frame(Intrinsic::SetJump),
        "eh.sjlj.longjmp" => Frame(Intrinsic::LongJump),
        "get.dynamic.area.offset" => Frame(Intrinsic::DynamicAreaOffset),
        "eh.dwarf.cfa" => Frame(Intrinsic::CallFrameAddress),
        "eh.unwind.init" => Frame(Intrinsic::SaveRegisters),
        "eh.return" => Frame(Intrinsic::ReturnToHandler),
        "stackguard" => Frame(Intrinsic::StackGuard),
        "va_copy" => VaCopy,
        "frameaddress" => FrameAddress,
        "returnaddress" => ReturnAddress,
        "prefetch" => Prefetch,
        "clear_cache" => ClearCache,
        "read_register" | "read_volatile_register" => ReadRegister,
        "write_register" => WriteRegister,
        "eh.typeid.for" => TypeId,
        _ => Unknown,
    }
}
