//! The stack, the frame, thread-local storage, traps and hints.

mod acle;

use crate::ir::{self, Align, Intrinsic, Libcall, Reach, SymbolRef, TlsModel, Value};
use crate::machine::{
    Access, Cond, Detail, Inst, Label, Op, PReg, Reference, Reg, RegSet, Role, SiteKind,
};
use crate::select::address::Place;
use crate::select::core::*;
use crate::table::Run;
use crate::target::Features;

/// `p15, 0, c13, c0, 3`: TPIDRURO.
const CP15_THREAD_POINTER: u32 = 15 << 16 | 13 << 8 | 3;

/// The words of `__builtin_setjmp`'s buffer. The front end stores the two pointers itself.
const SAVED_FRAME: i32 = 0;
const SAVED_RESUME: i32 = 4;
const SAVED_STACK: i32 = 8;

fn word_at(op: Op, base: Reg, offset: i32) -> Inst {
    Inst::new(op, [Reg::NONE, base], Detail::offset(offset, Align::WORD))
}

family!(
    /// The rarer operations.
    Intrinsics, intrinsics
);

impl Intrinsics<'_, '_> {
    pub fn intrinsic(&mut self, value: Value, op: Intrinsic, args: Run<Value>) {
        let args = &self.source.lists[args];
        match op {
            Intrinsic::FrameAddress(depth) => {
                let (result, frame) = (self.def(value), self.frame_address(depth));
                self.put(result, copy(frame));
            }
            Intrinsic::ReturnAddress(depth) => {
                let (result, frame) = (self.def(value), self.frame_address(depth));
                self.put(result, word_at(Op::Ldr, frame, 4));
            }
            Intrinsic::StackSave => {
                let result = self.def(value);
                self.put(result, mov(Reg::SP));
            }
            Intrinsic::StackRestore => {
                self.out.needs.moves_sp = true;
                let saved = self.reg(args[0]);
                self.put(Reg::SP, mov(saved));
            }
            Intrinsic::ThreadPointer => {
                let (result, pointer) = (self.def(value), self.thread_pointer());
                self.put(result, copy(pointer));
            }
            Intrinsic::Trap => self.trap(),
            Intrinsic::TrapIf => {
                self.out.needs.traps = true;
                let code = self.source.as_constant(args[0]).expect("a trap's code is a constant");
                let cond =
                    args.get(1).map_or(Cond::Always, |&holds| self.conditions().condition(holds));
                self.emit(with_number(Op::TrapIf, Reg::NONE, code as u32).when(cond));
            }
            Intrinsic::SwapPinned => {
                let (old, new) = (self.def(value), self.reg(args[0]));
                self.put(old, copy_of_pinned());
                self.put(PReg::PINNED.into(), mov(new));
            }
            Intrinsic::DebugTrap if !self.has(Features::V5T) => self.trap(),
            Intrinsic::DebugTrap => self.emit(with_number(Op::Bkpt, Reg::NONE, 0)),
            Intrinsic::PrefetchWrite if self.has(Features::MULTIPROCESSING) => {
                self.prefetch(Op::Pldw, args[0])
            }
            Intrinsic::PrefetchRead if Op::Pld.exists_on(self.target.features) => {
                self.prefetch(Op::Pld, args[0])
            }
            Intrinsic::PrefetchCode if self.has(Features::V7) => self.prefetch(Op::Pli, args[0]),
            Intrinsic::PrefetchRead | Intrinsic::PrefetchWrite | Intrinsic::PrefetchCode => {}
            Intrinsic::SetJump => self.set_jump(value, args[0]),
            Intrinsic::LongJump => self.long_jump(args[0]),
            Intrinsic::CompilerBarrier => self.sealed_clobbering(RegSet::EMPTY, |_| {}),
            Intrinsic::StackGuard => self.stack_guard(value),
            Intrinsic::DynamicAreaOffset => {
                let result = self.def(value);
                self.put(result, Inst::new(Op::OutgoingBytes, [], Detail::None));
            }
            Intrinsic::SaveRegisters => self.sealed_clobbering(RegSet::CALLEE_SAVED, |_| {}),
            Intrinsic::ReturnToHandler => self.return_to_handler(args[0], args[1]),
            Intrinsic::Arm(op) => self.arm_intrinsic(value, op, args),
            _ => self.vectors().vector(value),
        }
    }

    fn prefetch(&mut self, op: Op, address: Value) {
        let inst = self.addresses().access(op, address, 0, ir::Access::plain(Align::BYTE));
        self.emit(inst);
    }

    fn frame_address(&mut self, depth: u8) -> Reg {
        self.out.needs.frame_record = true;
        let own = self.make(Inst::new(Op::FrameAddress, [], Detail::None));
        (0..depth).fold(own, |frame, _| self.make(word_at(Op::Ldr, frame, 0)))
    }

    pub fn alloca(&mut self, value: Value, align: Align, size: Value) {
        self.out.needs.moves_sp = true;
        let (result, size) = (self.def(value), self.integers().extended(size, false));
        self.put(result, with_number(Op::Alloca, size, align.bytes()));
    }

    fn set_jump(&mut self, value: Value, buffer: Value) {
        const SAVE: Label = Label(0);
        const DONE: Label = Label(1);
        self.out.needs.makes_calls = true;
        self.out.needs.frame_record = true;
        let (result, buffer) = (self.def(value), self.reg(buffer));
        // A long jump restores no register but the frame and stack pointers.
        let everything = RegSet::CALLER_SAVED | RegSet::CALLEE_SAVED;
        self.sealed_clobbering(everything, |this| {
            let buffer = this.sealed_operand(buffer, Role::Use, Some(PReg::R0));
            let result = this.sealed_operand(result, Role::Def, Some(PReg::R0));
            this.emit(at_label(Op::Bl, SAVE));
            this.put(result, mov(byte(1)));
            this.emit(at_label(Op::B, DONE));
            this.emit(at_label(Op::Label, SAVE));
            let mut resume = Reg::LR;
            if this.target.is_thumb1() {
                resume = PReg::R1.into();
                this.put(resume, mov(Reg::LR));
            }
            this.put(resume, word_at(Op::Str, buffer, SAVED_RESUME));
            this.put(result, mov(byte(0)));
            this.emit(at_label(Op::Label, DONE));
        });
        self.emit(Inst::new(Op::RecoverBase, [], Detail::None));
    }

    fn long_jump(&mut self, buffer: Value) {
        let buffer = self.reg(buffer);
        self.sealed_clobbering(RegSet::EMPTY, |this| {
            let buffer = this.sealed_operand(buffer, Role::Use, Some(PReg::R0));
            let [stack, resume] = [PReg::R1, PReg::R2].map(Reg::from);
            this.put(stack, word_at(Op::Ldr, buffer, SAVED_STACK));
            this.put(resume, word_at(Op::Ldr, buffer, SAVED_RESUME));
            // The target may be in either instruction set, and each has its own frame pointer.
            let [thumb_frame, a32_frame] = [7, 11].map(|number| Reg::from(PReg::r(number)));
            this.put(thumb_frame, word_at(Op::Ldr, buffer, SAVED_FRAME));
            this.put(a32_frame, mov(thumb_frame));
            this.put(Reg::SP, mov(stack));
            this.emit(unary(Op::Bx, resume));
        });
    }

    /// Leaves as a tail call does, from registers that no epilogue restores.
    fn return_to_handler(&mut self, adjustment: Value, handler: Value) {
        let (adjustment, handler) = (self.reg(adjustment), self.reg(handler));
        let adjustment = self.sealed_operand(adjustment, Role::Use, Some(PReg::R2));
        let handler = self.sealed_operand(handler, Role::Use, Some(PReg::IP));
        let release = Inst::new(Op::Add, [Reg::SP, Reg::SP, adjustment], Detail::None);
        let body = self.out.sealed.add([release, unary(Op::Bx, handler)]);
        self.emit_site(Op::TailCall, SiteKind::Sealed { body, labels: 0 }, RegSet::EMPTY);
    }

    /// The address is a variable of its own that dies at once. A shared one could stay in a
    /// callee-saved register, and so come back from a stack that an overflow has overwritten.
    fn stack_guard(&mut self, value: Value) {
        let attributes = self.source.attributes;
        let (address, offset) = match attributes.thread_guard_offset {
            Some(offset) => (self.thread_pointer(), offset),
            None => {
                let (reach, access) = match attributes.relocation {
                    model if model.is_dynamic() => (Reach::Indirect, Access::Got),
                    model if model.has_static_base() => (Reach::StaticBase, Access::StaticBase),
                    _ => (Reach::Absolute, Access::Absolute),
                };
                let symbol = SymbolRef { reach, ..Libcall::StackChkGuard.symbol() };
                let load = self.load_reference(
                    Op::LoadAddress,
                    Reference::Symbol { symbol, offset: 0, access },
                );
                (self.make(load), 0)
            }
        };
        let place = Place { volatile: true, ..Place::new(address, offset, Align::WORD) };
        let result = self.def(value);
        self.memory().load_integer(result, place, 4, false);
    }

    fn thread_pointer(&mut self) -> Reg {
        if self.has(Features::HARD_THREAD_POINTER) {
            return self.make(with_number(Op::Mrc, Reg::NONE, CP15_THREAD_POINTER));
        }
        let pointer = self.temp();
        let clobbers = PReg::R0.units() | PReg::IP.units() | PReg::LR.units();
        self.call_helper(Libcall::ReadTp, &[], &[Some(pointer)], clobbers);
        pointer
    }

    pub fn thread_local(&mut self, value: Value, symbol: SymbolRef) {
        let result = self.def(value);
        let access = match symbol.reach {
            Reach::ThreadLocal(TlsModel::LocalExec) => Access::TlsLocalExec,
            Reach::ThreadLocal(TlsModel::InitialExec) => Access::TlsInitialExec,
            // For one variable, the local dynamic model would only add to the general one's call.
            Reach::ThreadLocal(_) => {
                let index = self.symbol_value(symbol, 0, Access::TlsGeneralDynamic);
                return self.call_helper(
                    Libcall::TlsGetAddr,
                    &[index],
                    &[Some(result)],
                    RegSet::CALLER_SAVED,
                );
            }
            Reach::Direct | Reach::Absolute | Reach::StaticBase | Reach::Indirect => {
                let (helper, control) =
                    (Libcall::EmulatedTlsAddress, self.symbol_address(symbol, 0));
                return self.call_helper(helper, &[control], &[Some(result)], RegSet::CALLER_SAVED);
            }
        };
        let (pointer, offset) = (self.thread_pointer(), self.symbol_value(symbol, 0, access));
        self.put(result, binary(Op::Add, pointer, offset));
    }
}
