//! The walk over the stream: plain instructions, IT blocks, labels and data.

use super::layout::Layout;
use super::pool::Literals;
use super::spot::{Kind, Piece};
use super::{Code, Content, Context};
use crate::error::{Error, Result};
use crate::ir::SymbolId;
use crate::machine::{
    Cond, Detail, Expression, Function, Inst, Label, Marks, ModifiedImm, Op, Reference, Reg, Term,
};
use crate::target::{Endian, Features};

/// What the walk wrote, for the printer.
#[derive(Clone, Copy)]
pub(super) enum Line {
    /// The start of this instruction of the stream.
    Before(usize),
    Label(Label),
    /// An instruction or a directive, and whether it is a 32-bit T32 instruction.
    Plain(Inst, bool),
    /// A branch that the linker completes.
    Linked(Inst, Expression, bool),
    Spot(usize),
}

/// An IT block that may take in more instructions.
#[derive(Clone, Copy)]
struct OpenBlock {
    /// Of the `it`, in the code and in the trace.
    position: usize,
    line: usize,
    /// `firstcond:mask`.
    bits: u8,
}

pub(super) struct Walk<'a> {
    pub function: &'a Function,
    pub symbol: SymbolId,
    pub code: &'a mut Code,
    pub layout: &'a mut Layout,
    pub literals: &'a mut Literals,
    pub offsets: &'a mut Vec<u32>,
    trace: Option<&'a mut Vec<Line>>,
    pub cpu: Features,
    pub endian: Endian,
    /// Where the function starts in `code.bytes`.
    start: usize,
    pub align: u32,
    content: Content,
    block: Option<OpenBlock>,
    /// How many more instructions an `it` of assembly source covers.
    covered: u32,
    /// Data of assembly source may have left instructions at any offset.
    is_askew: bool,
    /// No pool may come before this instruction of the stream.
    pub unbroken_until: usize,
}

impl<'a> Walk<'a> {
    pub fn new(
        context: &'a mut Context,
        function: &'a Function,
        symbol: SymbolId,
        code: &'a mut Code,
        traced: bool,
    ) -> Self {
        let Context { layout, literals, offsets, trace, .. } = context;
        layout.reset(function.label_count);
        literals.reset();
        offsets.clear();
        trace.clear();
        let target = function.attributes.target;
        Self {
            function,
            symbol,
            start: code.bytes.len(),
            code,
            layout,
            literals,
            offsets,
            trace: traced.then_some(trace),
            cpu: target.features,
            endian: target.endian,
            align: if target.is_thumb() { 2 } else { 4 },
            content: Content::Data,
            block: None,
            covered: 0,
            is_askew: false,
            unbroken_until: 0,
        }
    }

    /// Returns the alignment that the function needs.
    pub fn run(mut self) -> Result<u32> {
        let stream = self.function.stream.as_slice();
        self.code.bytes.reserve(4 * stream.len());
        self.offsets.reserve(stream.len() + 1);
        self.switch_to(self.instructions());
        let mut index = 0;
        loop {
            if self.content == Content::A32 && !self.is_thumb() && self.trace.is_none() {
                index = self.straight_run(index);
            }
            let Some(inst) = stream.get(index) else { break };
            let start = self.here();
            self.offsets.push(start);
            if start >= self.literals.alarm && index >= self.unbroken_until {
                self.jump_over_pool()?;
            }
            self.note(Line::Before(index));
            let may_fuse = matches!(inst.op, Op::Cmp | Op::B) && index >= self.unbroken_until;
            let fused = if may_fuse { self.fuse(&stream[index..])? } else { 0 };
            if fused == 0 && !self.try_plain(inst) {
                self.special(inst, index)?;
            }
            for _ in 1..fused {
                index += 1;
                self.offsets.push(start);
                self.note(Line::Before(index));
            }
            index += 1;
            if self.here() >= self.literals.calm_until() && stream[index - 1].is_barrier() {
                self.consider_pool(index)?;
            }
        }
        self.offsets.push(self.here());
        self.place_pool()?;
        if self.code.bytes.len() - self.start > i32::MAX as usize {
            return Err(Error::unsupported("more than 2 GB of code in one piece"));
        }
        Ok(self.align)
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
            self.add_spot(Kind::Mapping(content), 0, 0);
        }
    }

    #[inline(always)]
    pub fn write(&mut self, piece: Piece) {
        match piece.bytes(self.endian) {
            (bytes, 4) => self.code.bytes.extend_from_slice(&bytes),
            (bytes, size) => self.code.bytes.extend_from_slice(&bytes[..size]),
        }
    }

    /// Writes `inst` if its bits are known and it fits.
    #[inline(always)]
    fn try_plain(&mut self, inst: &Inst) -> bool {
        if self.is_thumb() {
            return self.try_thumb(inst);
        }
        let Some(bits) = inst.encode(self.cpu) else { return false };
        self.switch_to(Content::A32);
        self.write(Piece::Word(bits));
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
            self.write(Piece::Half(short.bits));
            self.note(Line::Plain(inst.marked(Marks::SETS_FLAGS.when(short.sets_flags)), false));
        } else if let Some(bits) = inst.encode(self.cpu) {
            self.begin(inst);
            self.write(Piece::Halves(bits));
            self.note(Line::Plain(*inst, true));
        } else {
            return false;
        }
        true
    }

    /// Writes an instruction of an expansion.
    pub fn plain(&mut self, inst: Inst) -> Result<()> {
        if self.try_plain(&inst) { Ok(()) } else { Err(self.misfit(&inst)) }
    }

    #[cold]
    pub fn misfit(&self, inst: &Inst) -> Error {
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
            self.block = None;
        } else if self.is_thumb() {
            self.cover(inst);
        }
    }

    /// Whether an instruction with `cond` would be in an IT block that is there already.
    pub fn is_covered(&self, cond: Cond) -> bool {
        self.covered > 0 || self.block.is_some_and(|block| block.bits >> 5 == cond as u8 >> 1)
    }

    fn cover(&mut self, inst: &Inst) {
        let it = |bits: u8| Line::Plain(Inst::new(Op::It, [], Detail::Number(bits.into())), false);
        let block = match self.block.filter(|_| self.is_covered(inst.cond)) {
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
                self.write(Piece::Half(0xbf00 | u16::from(bits)));
                self.note(it(bits));
                OpenBlock { position, line, bits }
            }
        };
        self.block = (block.bits & 1 == 0 && !inst.branches()).then_some(block);
    }

    /// Nothing after this joins the open IT block.
    pub fn end_block(&mut self) {
        self.block = None;
    }

    /// Leaves `most` bytes for something that may need as few as `least`.
    pub fn add_spot(&mut self, kind: Kind, least: u32, most: u32) {
        let index = self.layout.add_spot(kind, self.cpu, self.here(), least, most);
        self.code.bytes.extend(std::iter::repeat_n(0, most as usize));
        self.note(Line::Spot(index));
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
        self.end_block();
        self.mark(label);
    }

    pub fn pad_to(&mut self, align: u32) {
        self.end_block();
        self.align = self.align.max(align);
        // Instructions are aligned to their size already, unless data has come between them.
        let grain = if self.is_askew { 1 } else { [4, 2, 1][self.content as usize] };
        if align > grain {
            let most = align - grain.min(2);
            self.add_spot(Kind::Padding { align, content: self.content }, 0, most);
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
                _ => Err(self.misfit(inst)),
            },
            _ => Err(self.misfit(inst)),
        }
    }

    /// Whatever is not a real instruction with known bits.
    fn special(&mut self, inst: &Inst, index: usize) -> Result<()> {
        match (inst.op, inst.detail) {
            (Op::Label, Detail::Label(label)) => self.place(label),
            (Op::B | Op::Bl | Op::Blx, _) => self.branch(*inst, self.expression(inst)?)?,
            (Op::JumpTable, Detail::Table(table)) => self.jump_table(inst.regs[1], table, None)?,
            (Op::LoadAddress, Detail::Reference(reference)) => {
                self.load_address(inst, reference)?
            }
            (Op::LoadLiteral, Detail::Reference(reference)) => {
                self.load_literal(inst, reference)?
            }
            (Op::Sub, Detail::Imm(value)) if inst.regs[..2] == [Reg::PC, Reg::LR] => {
                let exit = Inst::new(Op::ExceptionReturn, [], Detail::Number(value.value()));
                self.plain(exit.when(inst.cond))?;
            }
            _ => self.directive(inst, index)?,
        }
        Ok(())
    }

    /// What only assembly source brings.
    #[cold]
    fn directive(&mut self, inst: &Inst, index: usize) -> Result<()> {
        self.is_askew |= matches!(inst.op, Op::Byte | Op::Half | Op::Bytes | Op::Zeros);
        match (inst.op, inst.detail) {
            (Op::Byte | Op::Half | Op::Word, Detail::Number(value)) => self.datum(inst.op, value),
            (Op::Byte | Op::Half | Op::Word | Op::Movw | Op::Movt, Detail::Reference(_)) => {
                self.value(*inst, self.expression(inst)?)?;
            }
            (Op::Zeros, Detail::Number(count)) => {
                self.end_block();
                self.switch_to(Content::Data);
                self.code.bytes.extend(std::iter::repeat_n(0, count as usize));
                self.note(Line::Plain(*inst, false));
            }
            (Op::Bytes, Detail::Reference(reference)) => {
                let Reference::Bytes(bytes) = self.function.references[reference] else {
                    return Err(self.misfit(inst));
                };
                self.end_block();
                self.switch_to(Content::Data);
                self.code.bytes.extend_from_slice(&self.function.names[bytes]);
                self.note(Line::Plain(*inst, false));
            }
            (Op::Raw, Detail::Number(bits)) => {
                let wide = inst.marks.has(Marks::WIDE);
                self.begin(inst);
                self.write(match self.is_thumb() {
                    false => Piece::Word(bits),
                    true if wide => Piece::Halves(bits),
                    true => Piece::Half(bits as u16),
                });
                self.note(Line::Plain(*inst, wide));
            }
            (Op::It, Detail::Number(bits)) => {
                self.begin(inst);
                self.write(Piece::Half(0xbf00 | bits as u16));
                self.note(Line::Plain(*inst, false));
                self.covered = 4 - bits.trailing_zeros();
            }
            (Op::Align, Detail::Number(align)) => {
                let size = if self.is_thumb() { 2 } else { 4 };
                self.pad_to(align.min(size));
                if align > size {
                    self.switch_to(self.instructions());
                    self.pad_to(align);
                }
            }
            (Op::AlignData, Detail::Number(align)) => {
                self.switch_to(Content::Data);
                self.pad_to(align);
            }
            (Op::Pool, _) => self.place_pool()?,
            (Op::Unbroken, Detail::Number(count)) => {
                let run = index + 1..index + 1 + count as usize;
                self.make_room(self.most_bytes(&self.function.stream[run.clone()]))?;
                self.end_block();
                self.unbroken_until = run.end;
            }
            (Op::Retarget, Detail::Reference(reference)) => {
                let Reference::Retarget { cpu, .. } = self.function.references[reference] else {
                    return Err(self.misfit(inst));
                };
                self.end_block();
                self.cpu = cpu;
                self.note(Line::Plain(*inst, false));
            }
            _ => match self.expression(inst)? {
                Expression { term: Term::Label(label), addend, .. } => {
                    self.refer(*inst, label, addend)
                }
                _ => return Err(self.misfit(inst)),
            },
        }
        Ok(())
    }

    /// A byte, a halfword or a word of data.
    pub fn datum(&mut self, op: Op, value: u32) {
        self.end_block();
        self.switch_to(Content::Data);
        self.write(Piece::datum(op, value));
        self.note(Line::Plain(Inst::new(op, [], Detail::Number(value)), false));
    }
}

impl Inst {
    /// Whether it may write `pc`, and so must be the last of an IT block.
    pub(crate) fn branches(&self) -> bool {
        matches!(self.op, Op::Bl | Op::Blx | Op::Blxns | Op::Svc) || self.leaves()
    }

    /// Whether the next instruction is reached only if the condition fails.
    #[inline]
    fn leaves(&self) -> bool {
        match (self.op, self.detail) {
            (
                Op::B | Op::Bx | Op::Bxns | Op::JumpTable | Op::ExceptionReturn | Op::Tbb | Op::Tbh,
                _,
            ) => true,
            (Op::Pop | Op::Ldm | Op::Ldmdb, Detail::CoreList { regs, .. }) => regs >> 15 != 0,
            (Op::Ldr | Op::LoadLiteral | Op::Mov | Op::Add | Op::Sub, _) => self.regs[0] == Reg::PC,
            _ => false,
        }
    }

    /// Whether control never falls through it, so that a pool can follow.
    #[inline]
    pub(super) fn is_barrier(&self) -> bool {
        self.cond == Cond::Always && self.leaves()
    }
}
