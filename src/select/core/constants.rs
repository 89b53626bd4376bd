//! Numbers and addresses, as variables that the allocator rematerialises wherever it needs them.
//!
//! When optimizing, each distinct constant is one variable, so that it can stay in a register
//! from one use to the next.

use foldhash::HashMap;

use super::Core;
use super::emit::*;
use crate::ir::{self, Reach, Slot, SymbolRef, Type, Value};
use crate::machine::{Access, Class, Detail, Inst, Op, Reference, Reg, RematId, float_immediate};
use crate::target::Features;

/// Clearing a map takes as long as it is large, so a larger one is not kept for the next function.
const KEPT_CAPACITY: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Word(u32),
    Single(u32),
    Double(u64),
    Vector([u64; 2], bool),
    Slot(Slot, i32),
    Symbol(ir::SymbolId, i32, Access),
}

#[derive(Default)]
pub struct Shared(HashMap<Key, Reg>);

impl Shared {
    pub fn clear(&mut self) {
        self.0.clear();
        self.0.shrink_to(KEPT_CAPACITY);
    }
}

impl Core<'_> {
    #[inline]
    fn shared(&mut self, key: Key, class: Class, remat: impl FnOnce(&mut Self) -> Inst) -> Reg {
        if self.optimizes
            && let Some(&reg) = self.buffers.constants.0.get(&key)
        {
            return reg;
        }
        let remat = remat(self);
        let reg = self.out.new_remat_var(class, remat).into();
        if self.optimizes {
            self.buffers.constants.0.insert(key, reg);
        }
        reg
    }

    /// Whether the variable is rematerialised.
    pub fn is_remat(&self, reg: Reg) -> bool {
        reg.as_var().is_some_and(|var| self.out.vars[var].remat != RematId::NONE)
    }

    pub fn constant_reg(&mut self, bits: u32) -> Reg {
        self.shared(Key::Word(bits), Class::Core, |_| with_number(Op::Constant, Reg::NONE, bits))
    }

    pub(super) fn shared_vector(
        &mut self,
        bits: [u64; 2],
        class: Class,
        remat: impl FnOnce(&mut Self) -> Inst,
    ) -> Reg {
        self.shared(Key::Vector(bits, class == Class::Quad), class, remat)
    }

    pub fn slot_address(&mut self, slot: Slot, offset: i32) -> Reg {
        let remat = with_number(Op::SlotAddress, Reg::slot(slot), offset as u32);
        self.shared(Key::Slot(slot, offset), Class::Core, |_| remat)
    }

    /// What the linker makes of `symbol + offset` under `access`.
    pub fn symbol_value(&mut self, symbol: SymbolRef, offset: i32, access: Access) -> Reg {
        self.shared(Key::Symbol(symbol.id, offset, access), Class::Core, |this| {
            this.load_reference(Op::LoadAddress, Reference::Symbol { symbol, offset, access })
        })
    }

    pub fn symbol_address(&mut self, symbol: SymbolRef, offset: i32) -> Reg {
        if symbol.reach == Reach::Indirect {
            let base = self.symbol_value(symbol, 0, Access::Got);
            return self.offset_reg(base, offset);
        }
        let access = match symbol.reach {
            Reach::StaticBase => Access::StaticBase,
            Reach::Direct if self.source.attributes.relocation.moves_code() => Access::Relative,
            _ => Access::Absolute,
        };
        // The relocations of `movw` and `movt` have a 16-bit addend, from which the pc's is taken.
        if offset.unsigned_abs() < 0x7f00 {
            return self.symbol_value(symbol, offset, access);
        }
        let base = self.symbol_value(symbol, 0, access);
        self.offset_reg(base, offset)
    }

    pub fn load_reference(&mut self, op: Op, reference: Reference) -> Inst {
        Inst::new(op, [], Detail::Reference(self.out.references.add(reference)))
    }

    /// A constant that is no plain number in a core register. This may have to emit code.
    pub(super) fn floating_constant(&mut self, value: Value) -> Reg {
        let ty = self.source.ty(value);
        match self.source[value] {
            ir::Inst::SlotAddress { slot, offset } => self.slot_address(slot, offset),
            ir::Inst::Address { symbol, offset } => self.symbol_address(symbol, offset),
            ir::Inst::Pinned => self.pinned_variable(),
            ir::Inst::BlockAddress(label) => {
                let remat = self.load_reference(Op::LoadAddress, Reference::Block(label));
                self.out.new_remat_var(Class::Core, remat).into()
            }
            _ if ty.is_vector() => self.vector_constant(value),
            _ => self.float_constant(ty, self.source.as_constant(value).unwrap_or(0)),
        }
    }

    fn float_constant(&mut self, ty: Type, bits: u64) -> Reg {
        let class = self.class_of(ty);
        let key = if ty == Type::F32 { Key::Single(bits as u32) } else { Key::Double(bits) };
        let number =
            if ty == Type::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
        if let Some(imm) = float_immediate(number).filter(|_| self.has(Features::VFP3)) {
            return self.shared(key, class, |_| with_number(Op::VmovImm, Reg::NONE, imm.into()));
        }
        if bits == 0 && class == Class::Double && self.target.has_vectors() {
            return self.vector_of_bits([0; 2], class);
        }
        if !self.has(Features::EXECUTE_ONLY) {
            let literal = Reference::Literal([bits, 0]);
            return self.shared(key, class, |this| this.load_reference(Op::LoadLiteral, literal));
        }
        let low = self.constant_reg(bits as u32);
        let transfer = match ty {
            Type::F32 => unary(Op::VmovFromCore, low),
            _ => binary(Op::VmovFromPair, low, self.constant_reg((bits >> 32) as u32)),
        };
        self.make_of(class, transfer)
    }

    /// A variable with no value in particular, which costs no instruction.
    pub fn undefined(&mut self, class: Class) -> Reg {
        self.make_of(class, Inst::new(Op::Undefined, [], Detail::None))
    }
}
