//! DWARF expressions: from LLVM's, and from the way that a value follows from registers and slots.

use gimli::DwOp;
use gimli::constants as dw;

use super::holdings::Holdings;
use crate::ir::{BinaryOp, Slot, VariablePiece};
use crate::llvm::debug::Expression;
use crate::llvm::debug::expression::CONVERT;
use crate::machine::tracking::{Computation, Holder};
use crate::machine::{FrameStep, Function, PReg, RegKind, RegSet};
use crate::output::words;
use crate::table::Id;

/// Appends LLVM's operations as DWARF's. `None` if one has no counterpart on a stack of 32-bit words.
pub fn translate(mut rest: &[u64], out: &mut Vec<u8>) -> Option<()> {
    while let [operation, ref operands @ ..] = *rest {
        if let [CONVERT, from @ 1..=32, encoding, CONVERT, to @ 1..=32, _, ref later @ ..] = *rest {
            let is_signed = encoding == u64::from(dw::DW_ATE_signed.0);
            extend(from.min(to) as u32, is_signed, out);
            rest = later;
            continue;
        }
        let operation = DwOp(u8::try_from(operation).ok()?);
        out.push(operation.0);
        rest = match (operation, operands) {
            (dw::DW_OP_plus_uconst | dw::DW_OP_constu, [number, rest @ ..]) => {
                words::uleb(out, *number);
                rest
            }
            (dw::DW_OP_consts, [number, rest @ ..]) => {
                words::sleb(out, *number as i64);
                rest
            }
            (dw::DW_OP_deref_size, [size, rest @ ..]) => {
                out.push(*size as u8);
                rest
            }
            (dw::DW_OP_deref | dw::DW_OP_plus | dw::DW_OP_minus | dw::DW_OP_mul, _)
            | (dw::DW_OP_and | dw::DW_OP_or | dw::DW_OP_xor | dw::DW_OP_not, _)
            | (dw::DW_OP_shl | dw::DW_OP_shr | dw::DW_OP_eq | dw::DW_OP_ne, _)
            | (dw::DW_OP_stack_value, []) => operands,
            _ => return None,
        };
    }
    Some(())
}

/// Extends the low `width` bits of the top of the stack.
fn extend(width: u32, is_signed: bool, out: &mut Vec<u8>) {
    if width < 32 {
        let (spare, back) = (32 - width, if is_signed { dw::DW_OP_shra } else { dw::DW_OP_shr });
        for shift in [dw::DW_OP_shl, back] {
            constant(spare, out);
            out.push(shift.0);
        }
    }
}

fn constant(bits: u32, out: &mut Vec<u8>) {
    if bits < 32 {
        return out.push(dw::DW_OP_lit0.0 + bits as u8);
    }
    out.push(dw::DW_OP_consts.0);
    words::sleb(out, (bits as i32).into());
}

pub fn piece(len: u32, out: &mut Vec<u8>) {
    out.push(dw::DW_OP_piece.0);
    words::uleb(out, len.into());
}

/// All that decides where a variable is.
pub struct Located<'a> {
    /// Low word first. The second is empty unless the operand takes two core registers.
    pub words: [&'a [Computation]; 2],
    pub width: u32,
    pub is_address: bool,
    pub expression: Expression<'a>,
    pub piece: Option<VariablePiece>,
}

pub struct Locator<'a> {
    pub function: &'a Function,
    pub holdings: &'a Holdings,
    pub out: &'a mut Vec<u8>,
}

impl Locator<'_> {
    /// Appends a location description, which ends in `DW_OP_piece` if it is for a piece.
    pub fn locate(&mut self, located: &Located) -> Option<()> {
        let Located { words: [low, high], width, is_address, expression, .. } = *located;
        let is_plain = expression.operations.is_empty() && !is_address;
        if low.is_empty() || width > 32 && !is_plain {
            return None;
        }
        if !high.is_empty() {
            let is_big_endian = self.function.attributes.target.is_big_endian();
            for word in if is_big_endian { [high, low] } else { [low, high] } {
                self.value(word, 32)?;
                piece(4, self.out);
            }
            return located.piece.is_none_or(|piece| piece.len == 8).then_some(());
        }
        if is_plain && let Some(single) = self.saved_single(low) {
            self.half_of_double(single, located.piece.map_or(width, |piece| 8 * piece.len).min(32));
            return located.piece.is_none_or(|piece| piece.len <= 4).then_some(());
        }
        if is_plain {
            self.value(low, width)?;
        } else {
            self.compute(low)?;
            extend(width, false, self.out);
            let operations = match expression.split_last() {
                _ if is_address => expression.operations,
                Some((dw::DW_OP_stack_value, _)) => expression.operations,
                // The variable is what this would load.
                Some((dw::DW_OP_deref, address)) => address,
                _ => return None,
            };
            translate(operations, self.out)?;
        }
        located.piece.inspect(|it| piece(it.len, self.out));
        Some(())
    }

    fn value(&mut self, word: &[Computation], width: u32) -> Option<()> {
        let starts_slot = width >= 32 || !self.function.attributes.target.is_big_endian();
        match *word {
            [Computation::Datum(datum)] => match self.holdings.holder_of(datum)? {
                Holder::Reg(reg) if reg.kind() != RegKind::Double || width == 64 => {
                    return self.register(reg);
                }
                Holder::Slot(slot) if starts_slot => return self.slot_address(slot, 0),
                _ => {}
            },
            [Computation::InSlot(slot, offset)] if starts_slot => {
                return self.slot_address(slot, offset);
            }
            _ => {}
        }
        self.compute(word).filter(|()| width <= 32)?;
        self.out.push(dw::DW_OP_stack_value.0);
        Some(())
    }

    /// The one of `s16`-`s31` that holds `word`, if one does.
    fn saved_single(&self, word: &[Computation]) -> Option<PReg> {
        let [Computation::Datum(datum)] = *word else { return None };
        let Holder::Reg(reg) = self.holdings.holder_of(datum)? else { return None };
        (reg.kind() == RegKind::Single && RegSet::CALLEE_SAVED.contains(reg)).then_some(reg)
    }

    /// Frames save D registers, and only by that name does a debugger find an outer frame's value.
    fn half_of_double(&mut self, single: PReg, bits: u32) {
        self.register(PReg::d(single.number() / 2));
        self.out.push(dw::DW_OP_bit_piece.0);
        words::uleb(self.out, bits.into());
        words::uleb(self.out, (32 * (single.number() % 2)).into());
    }

    /// The numbers are those of "DWARF for the Arm Architecture".
    fn register(&mut self, reg: PReg) -> Option<()> {
        let first = match reg.kind() {
            RegKind::Core => {
                self.out.push(dw::DW_OP_reg0.0 + reg.number() as u8);
                return Some(());
            }
            RegKind::Single => 64,
            RegKind::Double => 256,
            RegKind::Quad => return None,
        };
        self.out.push(dw::DW_OP_regx.0);
        words::uleb(self.out, (first + reg.number()).into());
        Some(())
    }

    fn based(&mut self, base: PReg, offset: i32) {
        self.out.push(dw::DW_OP_breg0.0 + base.number() as u8);
        words::sleb(self.out, offset.into());
    }

    fn slot_address(&mut self, slot: Slot, offset: i32) -> Option<()> {
        let data = self.function.slots.get(slot.index())?;
        let is_freed = data.size == 0 && matches!(data.kind, crate::machine::SlotKind::Local(_));
        let (base, start) =
            (*self.function.slot_places.get(slot.index())?).filter(|_| !is_freed)?;
        let (offset, steps) = (start.wrapping_add(offset), &self.function.frame_steps);
        if base != PReg::SP || steps.iter().any(|step| matches!(step, FrameStep::SetPointer { .. }))
        {
            self.based(base, offset);
            return Some(());
        }
        // From the frame's base, the address is right while a prologue or an epilogue moves `sp` too.
        let depth: u32 = steps.iter().map(|step| step.bytes()).sum();
        self.out.push(dw::DW_OP_fbreg.0);
        words::sleb(self.out, offset.wrapping_sub(depth as i32).into());
        Some(())
    }

    fn load(&mut self, slot: Slot, offset: i32) -> Option<()> {
        self.slot_address(slot, offset).map(|()| self.out.push(dw::DW_OP_deref.0))
    }

    fn compute(&mut self, word: &[Computation]) -> Option<()> {
        for &computation in word {
            match computation {
                Computation::Datum(datum) => match self.holdings.holder_of(datum)? {
                    Holder::Reg(reg) => self.based(Some(reg).filter(|reg| reg.is_core())?, 0),
                    Holder::Slot(slot) => self.load(slot, 0)?,
                },
                Computation::Constant(bits) => constant(bits, self.out),
                Computation::SlotAddress(slot, offset) => self.slot_address(slot, offset)?,
                Computation::InSlot(slot, offset) => self.load(slot, offset)?,
                Computation::Apply(op) => self.out.push(operation(op)?.0),
            }
        }
        Some(())
    }
}

fn operation(op: BinaryOp) -> Option<DwOp> {
    Some(match op {
        BinaryOp::Add => dw::DW_OP_plus,
        BinaryOp::Sub => dw::DW_OP_minus,
        BinaryOp::Mul => dw::DW_OP_mul,
        BinaryOp::And => dw::DW_OP_and,
        BinaryOp::Or => dw::DW_OP_or,
        BinaryOp::Xor => dw::DW_OP_xor,
        BinaryOp::Shl => dw::DW_OP_shl,
        BinaryOp::LShr => dw::DW_OP_shr,
        BinaryOp::AShr => dw::DW_OP_shra,
        _ => return None,
    })
}
