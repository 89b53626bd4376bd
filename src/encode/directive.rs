//! The pseudo-instructions that only assembly source brings.

use super::code::{Content, FixupKind};
use super::emitter::{Emitter, Line};
use super::fragment::{Bits, from_pc};
use super::pool::{LiteralPool, most_bytes};
use crate::error::{Error, Result};
use crate::machine::{Detail, Expression, Inst, Marks, Op, Reference, Term};

/// `inst` is instruction `index` of the stream.
#[cold]
pub(super) fn emit(
    out: &mut Emitter,
    pool: &mut LiteralPool,
    inst: &Inst,
    index: usize,
) -> Result<()> {
    out.may_be_misaligned |= matches!(inst.op, Op::Byte | Op::Half | Op::Bytes | Op::Zeros);
    match (inst.op, inst.detail) {
        (Op::Byte | Op::Half | Op::Word, Detail::Number(value)) => out.datum(inst.op, value),
        (Op::Byte | Op::Half | Op::Word | Op::Movw | Op::Movt, Detail::Reference(_)) => {
            out.value(*inst, out.expression(inst)?)?;
        }
        (Op::Zeros, Detail::Number(count)) => {
            out.end_it_block();
            out.switch_to(Content::Data);
            out.code.bytes.extend(std::iter::repeat_n(0, count as usize));
            out.note(Line::Plain(*inst, false));
        }
        (Op::Bytes, Detail::Reference(reference)) => {
            let Reference::Bytes(bytes) = out.function.references[reference] else {
                return Err(out.cannot_encode(inst));
            };
            out.end_it_block();
            out.switch_to(Content::Data);
            out.code.bytes.extend_from_slice(&out.function.names[bytes]);
            out.note(Line::Plain(*inst, false));
        }
        (Op::Raw, Detail::Number(bits)) => {
            let wide = inst.marks.has(Marks::WIDE);
            out.begin(inst);
            out.write(match out.is_thumb() {
                false => Bits::Word(bits),
                true if wide => Bits::Halves(bits),
                true => Bits::Half(bits as u16),
            });
            out.note(Line::Plain(*inst, wide));
        }
        (Op::It, Detail::Number(bits)) => {
            out.begin(inst);
            out.write(Bits::Half(0xbf00 | bits as u16));
            out.note(Line::Plain(*inst, false));
            out.covered = 4 - bits.trailing_zeros();
        }
        (Op::Align, Detail::Number(align)) => {
            let size = if out.is_thumb() { 2 } else { 4 };
            out.pad_to(align.min(size));
            if align > size {
                out.switch_to(out.instructions());
                out.pad_to(align);
            }
        }
        (Op::AlignData, Detail::Number(align)) => {
            out.switch_to(Content::Data);
            out.pad_to(align);
        }
        (Op::Text, _) => out.note(Line::Plain(*inst, false)),
        (Op::FrameRule, _) => {}
        (Op::Pool, _) => pool.place(out)?,
        (Op::Unbroken, Detail::Number(count)) => {
            let run = index + 1..index + 1 + count as usize;
            pool.make_room(out, most_bytes(out, &out.function.stream[run.clone()]))?;
            out.end_it_block();
            pool.barred_until = run.end;
        }
        (Op::Retarget, Detail::Reference(reference)) => {
            let Reference::Retarget(cpu) = out.function.references[reference] else {
                return Err(out.cannot_encode(inst));
            };
            out.end_it_block();
            out.cpu = cpu;
            out.note(Line::Plain(*inst, false));
        }
        _ => match out.expression(inst)? {
            Expression { term: Term::Label(label), addend, .. } => {
                out.pc_relative(*inst, label, addend)
            }
            to => linked_pc_relative(out, *inst, to)?,
        },
    }
    Ok(())
}

/// An `ldr` or an `adr` whose distance the linker fills in.
fn linked_pc_relative(out: &mut Emitter, inst: Inst, to: Expression) -> Result<()> {
    let kind = match (inst.op, out.is_thumb()) {
        (Op::Ldr, false) => FixupKind::LoadPc,
        (Op::Ldr, true) => FixupKind::ThumbLoadPc,
        (Op::Adr, false) => FixupKind::AddPc,
        (Op::Adr, true) => FixupKind::ThumbAddPc,
        _ => return Err(out.cannot_encode(&inst)),
    };
    let addend = to.addend.wrapping_sub(if out.is_thumb() { 4 } else { 8 });
    let bits = from_pc(inst, addend, out.cpu).and_then(|inst| inst.encode(out.cpu));
    let bits =
        bits.ok_or_else(|| Error::invalid("an `ldr` or `adr` is too far past its symbol"))?;
    out.begin(&inst);
    out.add_fixup(kind, to.term);
    out.write(if out.is_thumb() { Bits::Halves(bits) } else { Bits::Word(bits) });
    out.note(Line::Linked(inst, to, out.is_thumb()));
    Ok(())
}
