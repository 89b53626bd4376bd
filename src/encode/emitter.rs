//! The emitter: it appends instructions, labels, data and fragments, and opens IT blocks as they are needed.

use super::code::{Code, Content, Fixup, FixupKind, Referent};
use super::fragment::{Bits, Kind};
use super::layout::Layout;
use crate::error::{Error, Result};
use crate::machine::{
    Cond, Detail, Expression, Function, Inst, Label, Marks, ModifiedImm, Op, Operator, Reference,
    Reg, Term,
};
use crate::target::{Endian, Features};

/// What the emitter wrote, for the printer.
#[derive(Clone, Copy)]
pub(super) enum Line {
    /// The start of this instruction of the stream.
    Before(usize),
    Label(Label),
    /// An instruction or a directive, and whether it is a 32-bit T32 instruction.
    Plain(Inst, bool),
    /// A branch that the linker completes.
    Linked(Inst, Expression, bool),
    Fragment(usize),
}

/// An IT block that may take in more instructions.
#[derive(Clone, Copy)]
struct ItBlock {
    /// Of the `it`, in the code and in the trace.
    position: usize,
    line: usize,
    /// `firstcond:mask`.
    bits: u8,
}

pub(super) struct Emitter<'a> {
    pub function: &'a Function,
    pub code: &'a mut Code,
    pub layout: &'a mut Layout,
    trace: Option<&'a mut Vec<Line>>,
    pub cpu: Features,
    pub endian: Endian,
    /// Where the function starts in `code.bytes`.
    start: usize,
    pub align: u32,
    content: Content,
    it_block: Option<ItBlock>,
    /// How many more instructions an `it` of assembly source covers.
    pub covered: u32,
    /// Data of assembly source may have left instructions at any offset.
    pub may_be_misaligned: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(
        function: &'a Function,
        code: &'a mut Code,
        layout: &'a mut Layout,
        trace: Option<&'a mut Vec<Line>>,
    ) -> Self {
        layout.reset(function.label_count);
        let target = function.attributes.target;
        Self {
            function,
            start: code.bytes.len(),
            code,
            layout,
            trace,
            cpu: target.features,
            endian: target.endian,
            align: if target.is_thumb() { 2 } else { 4 },
            content: Content::Data,
            it_block: None,
            covered: 0,
            may_be_misaligned: false,
        }
    }

    /// Whether A32 instructions can be appended with no more ado.
    #[inline(always)]
    pub fn is_in_plain_a32(&self) -> bool {
        self.content == Content::A32 && !self.is_thumb() && self.trace.is_none()
    }

    #[inline(always)]
    pub fn here(&self) -> u32 {
        (self.code.bytes.len() - self.start) as u32
    }

    #[inline(always)]
    pub fn is_thumb(&self) -> bool {
        self.cpu.has(Features::THUMB)
    }

    #[inline(always)]
    pub fn note(&mut self, line: Line) {
        if let Some(trace) = &mut self.trace {
            trace.push(line);
        }
    }

    #[inline(always)]
    pub fn instructions(&self) -> Content {
        if self.is_thumb() { Content::T32 } else { Content::A32 }
    }

    #[inline(always)]
    pub fn switch_to(&mut self, content: Content) {
        if content != self.content {
            self.content = content;
            self.add_fragment(Kind::Mapping(content), 0, 0);
        }
    }

    #[inline(always)]
    pub fn write(&mut self, bits: Bits) {
        match bits.bytes(self.endian) {
            (bytes, 4) => self.code.bytes.extend_from_slice(&bytes),
            (bytes, size) => self.code.bytes.extend_from_slice(&bytes[..size]),
        }
    }

    /// Writes `inst` if its bits are known and it fits.
    #[inline(always)]
    pub fn try_plain(&mut self, inst: &Inst) -> bool {
        if self.is_thumb() {
            return self.try_thumb(inst);
        }
        let Some(bits) = inst.encode(self.cpu) else { return false };
        self.switch_to(Content::A32);
        self.write(Bits::Word(bits));
        self.note(Line::Plain(*inst, false));
        true
    }

    fn try_thumb(&mut self, inst: &Inst) -> bool {
        match (inst.op, inst.detail) {
            (Op::It, _) => return false,
            // The opposite operation on 1 gives the same flags, and has 16-bit forms.
            (Op::Add | Op::Sub, Detail::Imm(constant)) if constant.value() == u32::MAX => {
                let op = if inst.op == Op::Add { Op::Sub } else { Op::Add };
                return self.try_thumb(&Inst {
                    op,
                    detail: Detail::Imm(ModifiedImm::byte(1)),
                    ..*inst
                });
            }
            _ => {}
        }
        if let Some(short) = inst.encode_narrow(self.cpu) {
            self.begin(inst);
            self.write(Bits::Half(short.bits));
            self.note(Line::Plain(inst.marked(Marks::SETS_FLAGS.when(short.sets_flags)), false));
        } else if let Some(bits) = inst.encode(self.cpu) {
            self.begin(inst);
            self.write(Bits::Halves(bits));
            self.note(Line::Plain(*inst, true));
        } else {
            return false;
        }
        true
    }

    /// Writes an instruction of an expansion.
    pub fn plain(&mut self, inst: Inst) -> Result<()> {
        if self.try_plain(&inst) { Ok(()) } else { Err(self.cannot_encode(&inst)) }
    }

    #[cold]
    pub fn cannot_encode(&self, inst: &Inst) -> Error {
        let text = self.function.describe(inst);
        if inst.op.row().is_pseudo() || inst.op.exists_on(self.cpu) {
            Error::internal(format!("cannot encode `{text}`"))
        } else {
            Error::unsupported(format_args!("`{text}`, which the target lacks"))
        }
    }

    /// Prepares for a real instruction: in T32, one with a condition joins an IT block or opens one.
    #[inline(always)]
    pub fn begin(&mut self, inst: &Inst) {
        self.switch_to(self.instructions());
        if self.covered > 0 {
            self.covered -= 1;
        } else if inst.cond == Cond::Always {
            self.it_block = None;
        } else if self.is_thumb() {
            self.cover(inst);
        }
    }

    /// Whether an instruction with `cond` would be in an IT block that is there already.
    pub fn is_covered(&self, cond: Cond) -> bool {
        self.covered > 0 || self.it_block.is_some_and(|block| block.bits >> 5 == cond as u8 >> 1)
    }

    fn cover(&mut self, inst: &Inst) {
        let it = |bits: u8| Line::Plain(Inst::new(Op::It, [], Detail::Number(bits.into())), false);
        let block = match self.it_block.filter(|_| self.is_covered(inst.cond)) {
            Some(mut block) => {
                // The mask's lowest set bit ends it. That bit now says "then" or "else".
                let end = block.bits & block.bits.wrapping_neg();
                block.bits = block.bits & !end | (end * (inst.cond as u8 & 1)) | end >> 1;
                self.code.bytes[block.position + usize::from(self.endian == Endian::Big)] =
                    block.bits;
                if let Some(trace) = &mut self.trace {
                    trace[block.line] = it(block.bits);
                }
                block
            }
            None => {
                let bits = (inst.cond as u8) << 4 | 8;
                let line = self.trace.as_ref().map_or(0, |trace| trace.len());
                let position = self.code.bytes.len();
                self.write(Bits::Half(0xbf00 | u16::from(bits)));
                self.note(it(bits));
                ItBlock { position, line, bits }
            }
        };
        self.it_block = (block.bits & 1 == 0 && !inst.branches()).then_some(block);
    }

    /// Nothing after this joins the open IT block.
    pub fn end_it_block(&mut self) {
        self.it_block = None;
    }

    /// Leaves `most` bytes for something that may need as few as `least`.
    pub fn add_fragment(&mut self, kind: Kind, least: u32, most: u32) {
        let index = self.layout.add_fragment(kind, self.cpu, self.here(), least, most);
        self.code.bytes.extend(std::iter::repeat_n(0, most as usize));
        self.note(Line::Fragment(index));
    }

    /// Places a label that nothing jumps to, so that an IT block may go on past it.
    pub fn mark(&mut self, label: Label) {
        self.layout.place(label, self.here());
        self.note(Line::Label(label));
    }

    /// The same, for the start of the last instruction, which has `size` bytes.
    pub fn mark_previous(&mut self, label: Label, size: u32) {
        self.layout.place(label, self.here() - size);
        if let Some(trace) = &mut self.trace {
            trace.insert(trace.len() - 1, Line::Label(label));
        }
    }

    pub fn place(&mut self, label: Label) {
        self.end_it_block();
        self.mark(label);
    }

    pub fn pad_to(&mut self, align: u32) {
        self.end_it_block();
        self.align = self.align.max(align);
        // Instructions are aligned to their size already, unless data has come between them.
        let grain = if self.may_be_misaligned { 1 } else { [4, 2, 1][self.content as usize] };
        if align > grain {
            let most = align - grain.min(2);
            self.add_fragment(Kind::Padding { align, content: self.content }, 0, most);
        }
    }

    /// The expression that an instruction's detail stands for.
    pub fn expression(&self, inst: &Inst) -> Result<Expression> {
        match inst.detail {
            Detail::Label(label) => Ok(Expression::new(Term::Label(label), 0)),
            Detail::Reference(reference) => match self.function.references[reference] {
                Reference::Symbol { symbol, offset, .. } => {
                    Ok(Expression::new(Term::Symbol(symbol.id), offset))
                }
                Reference::Expression(expression) => Ok(expression),
                _ => Err(self.cannot_encode(inst)),
            },
            _ => Err(self.cannot_encode(inst)),
        }
    }

    /// A byte, a halfword or a word of data.
    pub fn datum(&mut self, op: Op, value: u32) {
        self.end_it_block();
        self.switch_to(Content::Data);
        self.write(Bits::datum(op, value));
        self.note(Line::Plain(Inst::new(op, [], Detail::Number(value)), false));
    }

    pub fn jump(&mut self, to: Label) {
        self.pc_relative(Inst::new(Op::B, [], Detail::None), to, 0);
    }

    /// An instruction that holds its distance to a label: a branch, a load or an `adr`.
    pub fn pc_relative(&mut self, mut inst: Inst, to: Label, addend: i32) {
        let (mut least, mut most) = (4, 4);
        let thumb = self.is_thumb();
        if thumb && inst.op == Op::B && inst.cond != Cond::Always && !self.is_covered(inst.cond) {
            self.begin(&inst.when(Cond::Always));
            (inst.op, most) = (Op::BranchIf, 6);
        } else {
            self.begin(&inst);
        }
        if thumb {
            let has_short = match inst.op {
                Op::B | Op::BranchIf | Op::Cbz | Op::Cbnz => true,
                Op::Ldr | Op::Adr => is_low(inst.regs[0]),
                _ => false,
            };
            if has_short && !inst.marks.has(Marks::WIDE) {
                least = 2;
            }
            match inst.op {
                Op::B | Op::BranchIf | Op::Bl => {}
                Op::Cbz | Op::Cbnz => most = least,
                // It counts from `pc` rounded down to a word.
                _ => self.align = self.align.max(4),
            }
        }
        if self.cpu.is_thumb1() && least == 2 {
            most = self.largest_thumb1_form(inst.op);
        }
        self.add_fragment(Kind::Relative { inst, to, addend }, least, most);
    }

    /// Without the long `b`, a far branch is a `bl`, and only a function that has saved `lr` may have one.
    fn largest_thumb1_form(&self, op: Op) -> u32 {
        let goes_far = self.cpu.has(Features::MOVW) || self.function.needs.far_branches;
        let jump = if goes_far { 4 } else { 2 };
        match op {
            Op::B => jump,
            Op::BranchIf => 2 + jump,
            _ => 2,
        }
    }

    /// Data, or a `movw` or `movt`, that holds an expression.
    pub fn value(&mut self, inst: Inst, expression: Expression) -> Result<()> {
        use FixupKind::*;
        if matches!(inst.op, Op::Movw | Op::Movt) {
            self.begin(&inst);
        } else {
            self.end_it_block();
            self.switch_to(Content::Data);
        }
        let relative = expression.base != Label::NONE;
        if !(relative && matches!(expression.term, Term::Label(_))) {
            let choice = 2 * usize::from(self.is_thumb()) + usize::from(relative);
            let kind = match (inst.op, expression.operator) {
                (Op::Movw, Operator::Plain) => {
                    [MovwAbs, MovwPrel, ThumbMovwAbs, ThumbMovwPrel][choice]
                }
                (Op::Movt, Operator::Plain) => {
                    [MovtAbs, MovtPrel, ThumbMovtAbs, ThumbMovtPrel][choice]
                }
                (Op::Movw, Operator::StaticBase) if !relative => {
                    [MovwStaticBase, ThumbMovwStaticBase][usize::from(self.is_thumb())]
                }
                (Op::Movt, Operator::StaticBase) if !relative => {
                    [MovtStaticBase, ThumbMovtStaticBase][usize::from(self.is_thumb())]
                }
                (Op::Word, Operator::Plain) => [Abs32, Rel32][usize::from(relative)],
                (Op::Word, Operator::GotPrel) => GotPrel,
                (Op::Word, Operator::TlsGd) => TlsGd32,
                (Op::Word, Operator::TlsLdm) => TlsLdm32,
                (Op::Word, Operator::TlsIe) => TlsIe32,
                (Op::Word, Operator::TlsLdo) if !relative => TlsLdo32,
                (Op::Word, Operator::TlsLe) if !relative => TlsLe32,
                (Op::Word, Operator::Got) if !relative => Got,
                (Op::Word, Operator::GotOffset) if !relative => GotOffset,
                (Op::Word, Operator::Target1) if !relative => Target1,
                (Op::Word, Operator::Target2) if !relative => Target2,
                (Op::Word, Operator::Prel31) if !relative => Prel31,
                (Op::Word, Operator::StaticBase) if !relative => StaticBase,
                (Op::Half, Operator::Plain) if !relative => Abs16,
                (Op::Byte, Operator::Plain) if !relative => Abs8,
                _ => return Err(Error::unsupported("an address that no relocation can express")),
            };
            self.add_fixup(kind, expression.term);
        }
        let size = match inst.op {
            Op::Byte => 1,
            Op::Half => 2,
            _ => 4,
        };
        self.add_fragment(Kind::Value { inst, expression }, size, size);
        Ok(())
    }

    /// Notes that what is written next depends on `term`.
    pub fn add_fixup(&mut self, kind: FixupKind, term: Term) {
        let to = match term {
            Term::Symbol(symbol) => Referent::Symbol(symbol),
            Term::Block(block) => Referent::Block(block),
            Term::Named(name) => {
                Referent::Named(self.code.names.add(self.function.names[name].iter().copied()))
            }
            // The assembler gives a name to each label whose own address is wanted.
            Term::Label(_) => unreachable!("a label is only ever found from another place"),
        };
        let offset = self.here();
        self.code.fixups.push(Fixup { offset, kind, to });
    }
}

pub(super) fn is_low(reg: Reg) -> bool {
    reg.as_physical().is_some_and(|reg| reg.is_core() && reg.number() < 8)
}
