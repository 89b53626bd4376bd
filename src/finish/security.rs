//! TrustZone: the ways out of secure code, which leave nothing of it in any register.
//!
//! The rules are those of "Armv8-M Security Extensions: Requirements on Development Tools", chapter 6.

use super::emitter::{Emitter, bit};
use super::liveness::UseDef;
use super::thumb1_frame;
use crate::machine::{
    Cond, Detail, Function, Inst, Marks, ModifiedImm, Op, PReg, Reg, RegKind, RegSet, Role,
    ShiftKind, SiteId,
};
use crate::target::{Features, FloatAbi, Isa};

/// The numbers of special registers.
const APSR_NZCVQ: u32 = 0x800;
const APSR_NZCVQG: u32 = 0xc00;
const CONTROL: u32 = 20;
const FPSCR: u32 = 1;

/// The bit of `CONTROL` that is set while the FPU holds secure values.
const SECURE_FPU_ACTIVE: u8 = 8;
/// The flags of `FPSCR`, as two immediates: those of exceptions, and those of comparisons and saturation.
const FPSCR_FLAGS: [u32; 2] = [0x9f, 0xf800_0000];
/// What `vlstm` needs for `s0`-`s31`, `FPSCR` and one word more.
const LAZY_STATE_BYTES: i32 = 136;

// Instructions that nothing else makes, and that need no FPU.
const VMOV_S0_S0: u32 = 0xeeb0_0a40;
const VSCCLRM_VPR: u32 = 0xec9f_0a00;
const VSCCLRM_S0_TO_S15_AND_VPR: u32 = 0xec9f_0a10;
const VMSR_FPSCR_NZCVQC_LR: u32 = 0xeee2_ea10;

/// `r5` and `r6`: one for `FPSCR`, and one to keep the stack aligned.
const MODE_KEEPERS: u16 = 0x0060;
const SAVED_LOW: u16 = 0x00f0;
const SAVED_HIGH: u16 = 0x0f00;

/// The end of an entry function, once its frame is gone.
pub fn return_to_non_secure(function: &Function, exit: &Inst, emitter: &mut Emitter) {
    let results = UseDef::of(exit, function).reads;
    if emitter.target.has(Features::VFP2) {
        // To touch an idle FPU would wake it, and there is nothing in it to hide.
        if_fpu_is_active(emitter, |emitter| {
            clear_fpu(RegSet::vfp(0xffff) & !results, Reg::LR, emitter)
        });
    } else if emitter.target.has(Features::MVE) {
        // With no FPU, no result is in a vector register.
        if_fpu_is_active(emitter, |emitter| {
            emit_raw(VSCCLRM_S0_TO_S15_AND_VPR, emitter);
            emit_raw(VMSR_FPSCR_NZCVQC_LR, emitter);
        });
    }
    clear_core(RegSet::core(0x000f | bit(PReg::IP)) & !results, Reg::LR, emitter);
    emitter.emit(Op::Bxns, [Reg::NONE, Reg::NONE, Reg::LR], Detail::None);
}

/// A call of the address in `r12`. The callee is not trusted to keep any register.
pub fn call_non_secure(function: &Function, site: SiteId, emitter: &mut Emitter) {
    let operands = function.operands[function.sites[site].operands].iter().skip(1);
    let arguments = operands
        .filter(|operand| operand.role == Role::Use)
        .fold(RegSet::EMPTY, |all, operand| all | operand.reg.units());
    let is_baseline = emitter.target.is_thumb1();
    let callee = Reg::from(thumb1_frame::WORK);

    if is_baseline {
        emitter.stack(Op::Push, SAVED_LOW);
        thumb1_frame::push_high(SAVED_HIGH, SAVED_LOW, emitter);
    } else {
        emitter.stack(Op::Push, SAVED_LOW | SAVED_HIGH);
    }
    // `blxns` stays in the secure state if bit 0 is set.
    emitter.mov(callee, PReg::IP.into());
    emitter.shift(callee, callee, ShiftKind::Lsr, 1);
    emitter.shift(callee, callee, ShiftKind::Lsl, 1);

    let saved_doubles = Detail::DoubleList { first: 8, count: 8, writeback: true };
    let passes_floats = emitter.target.float_abi == FloatAbi::Hard;
    if passes_floats {
        emitter.emit(Op::Vpush, [Reg::NONE, Reg::SP], saved_doubles);
        emitter.emit(Op::Vmrs, [PReg::r(5).into()], Detail::Number(FPSCR));
        emitter.stack(Op::Push, MODE_KEEPERS);
        clear_fpu(RegSet::vfp(0xffff_ffff) & !arguments, callee, emitter);
    } else if !is_baseline {
        // Other secure code may use the FPU. If it does, this saves and clears it.
        emitter.add(Reg::SP, Reg::SP, -LAZY_STATE_BYTES);
        emitter.emit(Op::Vlstm, [Reg::NONE, Reg::SP], Detail::None);
    }
    clear_core(RegSet::core(0x1fff) & !arguments & !callee.units(), callee, emitter);
    emitter.emit(Op::Blxns, [Reg::NONE, Reg::NONE, callee], Detail::None);

    if passes_floats {
        emitter.stack(Op::Pop, MODE_KEEPERS);
        emitter.emit(Op::Vmsr, [Reg::NONE, Reg::NONE, PReg::r(5).into()], Detail::Number(FPSCR));
        emitter.emit(Op::Vpop, [Reg::NONE, Reg::SP], saved_doubles);
    } else if !is_baseline {
        // CVE-2021-35465: an interrupted `vlldm` can leak, unless the FPU has been woken first.
        if_fpu_is_active(emitter, |emitter| emit_raw(VMOV_S0_S0, emitter));
        emitter.emit(Op::Vlldm, [Reg::NONE, Reg::SP], Detail::None);
        emitter.add(Reg::SP, Reg::SP, LAZY_STATE_BYTES);
    }
    if is_baseline {
        emitter.stack(Op::Pop, SAVED_LOW);
        (4..8).for_each(|low| emitter.mov(PReg::r(low + 4).into(), PReg::r(low).into()));
        emitter.stack(Op::Pop, SAVED_LOW);
    } else {
        emitter.stack(Op::Pop, SAVED_LOW | SAVED_HIGH);
    }
}

fn emit_raw(bits: u32, emitter: &mut Emitter) {
    emitter.emit(Op::Raw, [], Detail::Number(bits));
    emitter.mark_last(Marks::WIDE);
}

/// It overwrites `r12`.
fn if_fpu_is_active(emitter: &mut Emitter, then: impl FnOnce(&mut Emitter)) {
    let control = PReg::IP.into();
    emitter.emit(Op::MrsSpecial, [control], Detail::Number(CONTROL));
    emitter.emit(Op::Tst, [Reg::NONE, control], Detail::Imm(ModifiedImm::byte(SECURE_FPU_ACTIVE)));
    emitter.cond = Cond::Ne;
    then(emitter);
    emitter.cond = Cond::Always;
}

/// Fills `regs` and the flags from `public`, which the other side knows anyway.
fn clear_core(regs: RegSet, public: Reg, emitter: &mut Emitter) {
    regs.members(RegKind::Core).for_each(|reg| emitter.mov(reg.into(), public));
    let flags = if emitter.target.has(Features::DSP) { APSR_NZCVQG } else { APSR_NZCVQ };
    emitter.emit(Op::MsrSpecial, [Reg::NONE, Reg::NONE, public], Detail::Number(flags));
}

/// The same for the FPU. It overwrites `r12`.
fn clear_fpu(mut regs: RegSet, public: Reg, emitter: &mut Emitter) {
    while let Some(double) = regs.first(RegKind::Double) {
        emitter.emit(Op::VmovFromPair, [double.into(), public, public], Detail::None);
        regs &= !double.units();
    }
    for single in regs.members(RegKind::Single) {
        emitter.emit(Op::VmovFromCore, [single.into(), Reg::NONE, public], Detail::None);
    }
    if emitter.target.has(Features::MVE) {
        emit_raw(VSCCLRM_VPR, emitter);
    }
    let status = PReg::IP.into();
    emitter.emit(Op::Vmrs, [status], Detail::Number(FPSCR));
    for flags in FPSCR_FLAGS.into_iter().filter_map(|flags| ModifiedImm::new(flags, Isa::T32)) {
        emitter.emit(Op::Bic, [status, status], Detail::Imm(flags));
    }
    emitter.emit(Op::Vmsr, [Reg::NONE, Reg::NONE, status], Detail::Number(FPSCR));
}
