//! The run-time helpers that generated code may call, in one table.
//!
//! A module does not declare them, so they have ids of their own, from
//! [`SymbolRef::FIRST_LIBCALL`] on. The join turns those into symbols by name.
//!
//! All but the `f128` ones are in libgcc, libatomic and the C library. Those come from compiler-rt
//! or Rust's `compiler_builtins`, the only run times that have the type on ARM.

use super::{Align, Convention, Reach, SymbolId, SymbolRef, Type};

/// Which of a family of floating-point helpers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precision {
    Single,
    Double,
    Quad,
}

impl Precision {
    const ALL: [Self; 3] = [Self::Single, Self::Double, Self::Quad];

    pub fn of(ty: Type) -> Self {
        match ty {
            Type::F32 => Self::Single,
            Type::F64 => Self::Double,
            _ => Self::Quad,
        }
    }
}

/// Which of a family of atomic helpers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Width {
    Byte,
    Half,
    Word,
    Double,
}

impl Width {
    const ALL: [Self; 4] = [Self::Byte, Self::Half, Self::Word, Self::Double];

    pub fn of(ty: Type) -> Option<Self> {
        Self::ALL.into_iter().find(|&width| ty.bits() == 8 << width as u32)
    }
}

/// Each row has this many ids, one for each member that a family may have.
const IDS_PER_ROW: u32 = 4;

macro_rules! libcalls {
    (
        single { $($(#[$doc:meta])* $single:ident $convention:ident $name:literal)* }
        soft_float { $($soft:ident $for_f32:literal $for_f64:literal $for_f128:literal)* }
        math { $($math:ident $stem:literal)* }
        atomic { $($atomic:ident $prefix:literal)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Libcall {
            $($(#[$doc])* $single,)*
            $($soft(Precision),)*
            $($math(Precision),)*
            $($atomic(Width),)*
        }

        enum Row { $($single,)* $($soft,)* $($math,)* $($atomic,)* }

        impl Libcall {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$single => $name,)*
                    $(Self::$soft(precision) => [$for_f32, $for_f64, $for_f128][precision as usize],)*
                    $(Self::$math(precision) => {
                        [concat!($stem, "f"), $stem, concat!($stem, "f128")][precision as usize]
                    })*
                    $(Self::$atomic(width) => [
                        concat!($prefix, "_1"),
                        concat!($prefix, "_2"),
                        concat!($prefix, "_4"),
                        concat!($prefix, "_8"),
                    ][width as usize],)*
                }
            }

            /// The helpers of the run-time ABI take floats in core registers (RTABI 5.1.2).
            pub fn convention(self) -> Convention {
                match self {
                    $(Self::$single => Convention::$convention,)*
                    $(Self::$soft(Precision::Single | Precision::Double) => Convention::Base,)*
                    _ => Convention::C,
                }
            }

            pub fn id(self) -> SymbolId {
                let (row, member) = match self {
                    $(Self::$single => (Row::$single, 0),)*
                    $(Self::$soft(precision) => (Row::$soft, precision as u32),)*
                    $(Self::$math(precision) => (Row::$math, precision as u32),)*
                    $(Self::$atomic(width) => (Row::$atomic, width as u32),)*
                };
                SymbolId(SymbolRef::FIRST_LIBCALL + row as u32 * IDS_PER_ROW + member)
            }

            /// The helper that `id` names, unless it names one of the module's symbols.
            #[inline]
            pub fn from_id(id: SymbolId) -> Option<Self> {
                const FIRST_MEMBERS: &[Libcall] = &[
                    $(Libcall::$single,)*
                    $(Libcall::$soft(Precision::Single),)*
                    $(Libcall::$math(Precision::Single),)*
                    $(Libcall::$atomic(Width::Byte),)*
                ];
                let number = id.0.checked_sub(SymbolRef::FIRST_LIBCALL)?;
                let member = (number % IDS_PER_ROW) as usize;
                match *FIRST_MEMBERS.get((number / IDS_PER_ROW) as usize)? {
                    $(Self::$soft(_) => Precision::ALL.get(member).copied().map(Self::$soft),)*
                    $(Self::$math(_) => Precision::ALL.get(member).copied().map(Self::$math),)*
                    $(Self::$atomic(_) => Some(Self::$atomic(Width::ALL[member])),)*
                    single => (member == 0).then_some(single),
                }
            }

            /// Every id is less than `FIRST_LIBCALL + ID_COUNT`.
            #[cfg(test)]
            pub const ID_COUNT: u32 =
                [$(Row::$single,)* $(Row::$soft,)* $(Row::$math,)* $(Row::$atomic,)*].len() as u32
                    * IDS_PER_ROW;
        }
    };
}

libcalls! {
    single {
        Idiv Base "__aeabi_idiv"
        Uidiv Base "__aeabi_uidiv"
        /// The quotient in `r0`, and the remainder in `r1`.
        Idivmod Base "__aeabi_idivmod"
        Uidivmod Base "__aeabi_uidivmod"
        /// The quotient in `r0` and `r1`, and the remainder in `r2` and `r3`.
        Ldivmod Base "__aeabi_ldivmod"
        Uldivmod Base "__aeabi_uldivmod"
        Lmul Base "__aeabi_lmul"
        Llsl Base "__aeabi_llsl"
        Llsr Base "__aeabi_llsr"
        Lasr Base "__aeabi_lasr"
        /// These four are not defined for zero.
        Clz32 Base "__clzsi2"
        Clz64 Base "__clzdi2"
        Ctz32 Base "__ctzsi2"
        Ctz64 Base "__ctzdi2"
        Memcpy C "memcpy"
        Memmove C "memmove"
        Memset C "memset"
        /// These leave the VFP registers alone (RTABI 5.3.4). A number is the addresses' alignment.
        AeabiMemcpy Base "__aeabi_memcpy"
        AeabiMemcpy4 Base "__aeabi_memcpy4"
        AeabiMemcpy8 Base "__aeabi_memcpy8"
        AeabiMemmove Base "__aeabi_memmove"
        AeabiMemmove4 Base "__aeabi_memmove4"
        AeabiMemmove8 Base "__aeabi_memmove8"
        /// The length comes before the byte.
        AeabiMemset Base "__aeabi_memset"
        AeabiMemset4 Base "__aeabi_memset4"
        AeabiMemset8 Base "__aeabi_memset8"
        AeabiMemclr Base "__aeabi_memclr"
        AeabiMemclr4 Base "__aeabi_memclr4"
        AeabiMemclr8 Base "__aeabi_memclr8"
        TlsGetAddr C "__tls_get_addr"
        /// Changes only `r0`, `r12`, `lr` and the flags.
        ReadTp Base "__aeabi_read_tp"
        UnwindResume C "_Unwind_Resume"
        CxaEndCleanup C "__cxa_end_cleanup"
        UnwindCppPr0 C "__aeabi_unwind_cpp_pr0"
        UnwindCppPr1 C "__aeabi_unwind_cpp_pr1"
        /// Data, not a function.
        StackChkGuard C "__stack_chk_guard"
        StackChkFail C "__stack_chk_fail"
        ClearCache C "__clear_cache"
        EmulatedTlsAddress C "__emutls_get_address"
        Mcount C "mcount"
        UnderscoreMcount C "_mcount"
        DoubleUnderscoreMcount C "__mcount"
        ProfileEnter C "__cyg_profile_func_enter"
        ProfileEnterBare C "__cyg_profile_func_enter_bare"
        ProfileExit C "__cyg_profile_func_exit"
        HalfToSingle Base "__gnu_h2f_ieee"
        SingleToHalf Base "__gnu_f2h_ieee"
        SingleToDouble Base "__aeabi_f2d"
        DoubleToSingle Base "__aeabi_d2f"
        SingleToQuad C "__extendsftf2"
        DoubleToQuad C "__extenddftf2"
        QuadToSingle C "__trunctfsf2"
        QuadToDouble C "__trunctfdf2"
        PowiSingle C "__powisf2"
        PowiDouble C "__powidf2"
        PowiQuad C "__powitf2"
        SyncSynchronize C "__sync_synchronize"
        /// These three take the size first, and their values by address.
        AtomicLoadAny C "__atomic_load"
        AtomicStoreAny C "__atomic_store"
        AtomicCompareExchangeAny C "__atomic_compare_exchange"
    }
    // The `f128` comparisons give a number to compare with zero, and the others a boolean.
    soft_float {
        FloatAdd "__aeabi_fadd" "__aeabi_dadd" "__addtf3"
        FloatSub "__aeabi_fsub" "__aeabi_dsub" "__subtf3"
        FloatMul "__aeabi_fmul" "__aeabi_dmul" "__multf3"
        FloatDiv "__aeabi_fdiv" "__aeabi_ddiv" "__divtf3"
        FloatEq "__aeabi_fcmpeq" "__aeabi_dcmpeq" "__eqtf2"
        FloatLt "__aeabi_fcmplt" "__aeabi_dcmplt" "__lttf2"
        FloatLe "__aeabi_fcmple" "__aeabi_dcmple" "__letf2"
        FloatGt "__aeabi_fcmpgt" "__aeabi_dcmpgt" "__gttf2"
        FloatGe "__aeabi_fcmpge" "__aeabi_dcmpge" "__getf2"
        FloatUnordered "__aeabi_fcmpun" "__aeabi_dcmpun" "__unordtf2"
        FloatToI32 "__aeabi_f2iz" "__aeabi_d2iz" "__fixtfsi"
        FloatToU32 "__aeabi_f2uiz" "__aeabi_d2uiz" "__fixunstfsi"
        FloatToI64 "__aeabi_f2lz" "__aeabi_d2lz" "__fixtfdi"
        FloatToU64 "__aeabi_f2ulz" "__aeabi_d2ulz" "__fixunstfdi"
        I32ToFloat "__aeabi_i2f" "__aeabi_i2d" "__floatsitf"
        U32ToFloat "__aeabi_ui2f" "__aeabi_ui2d" "__floatunsitf"
        I64ToFloat "__aeabi_l2f" "__aeabi_l2d" "__floatditf"
        U64ToFloat "__aeabi_ul2f" "__aeabi_ul2d" "__floatunditf"
    }
    math {
        Acos "acos" Asin "asin" Atan "atan" Atan2 "atan2" Cos "cos" Sin "sin" Tan "tan"
        Cosh "cosh" Sinh "sinh" Tanh "tanh"
        Exp "exp" Exp2 "exp2" Exp10 "exp10" Log "log" Log2 "log2" Log10 "log10" Pow "pow"
        Ceil "ceil" Floor "floor" Trunc "trunc" Round "round" RoundEven "roundeven" Rint "rint"
        NearbyInt "nearbyint" Lround "lround" Llround "llround" Lrint "lrint" Llrint "llrint"
        Fma "fma" Fmax "fmax" Fmin "fmin" Fmod "fmod" Sqrt "sqrt"
        Frexp "frexp" Ldexp "ldexp" Modf "modf"
    }
    // libgcc has the `__sync` ones on Linux, where the kernel helps.
    atomic {
        SyncCompareAndSwap "__sync_val_compare_and_swap"
        SyncAdd "__sync_fetch_and_add"
        SyncSub "__sync_fetch_and_sub"
        SyncAnd "__sync_fetch_and_and"
        SyncNand "__sync_fetch_and_nand"
        SyncOr "__sync_fetch_and_or"
        SyncXor "__sync_fetch_and_xor"
        SyncSwap "__sync_lock_test_and_set"
        AtomicLoad "__atomic_load"
        AtomicStore "__atomic_store"
        AtomicCompareExchange "__atomic_compare_exchange"
        AtomicAdd "__atomic_fetch_add"
        AtomicSub "__atomic_fetch_sub"
        AtomicAnd "__atomic_fetch_and"
        AtomicNand "__atomic_fetch_nand"
        AtomicOr "__atomic_fetch_or"
        AtomicXor "__atomic_fetch_xor"
        AtomicSwap "__atomic_exchange"
    }
}

impl Libcall {
    /// The helper as a call's target. A call goes straight to it, or through the linker's PLT.
    pub fn symbol(self) -> SymbolRef {
        SymbolRef { id: self.id(), reach: Reach::Direct, may_be_null: false, align: Align::BYTE }
    }

    #[cfg(test)]
    pub fn all() -> impl Iterator<Item = Self> {
        (0..Self::ID_COUNT).filter_map(|n| Self::from_id(SymbolId(SymbolRef::FIRST_LIBCALL + n)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn ids_and_names_tell_helpers_apart() {
        let mut names = HashSet::new();
        for helper in Libcall::all() {
            assert_eq!(Libcall::from_id(helper.id()), Some(helper));
            assert!(names.insert(helper.name()), "{helper:?}");
        }
        assert!(names.contains("sinf") && names.contains("__sync_fetch_and_add_8"));
        assert_eq!(Libcall::from_id(SymbolId(7)), None);
    }
}
