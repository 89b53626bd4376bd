//! The inline assembly of one function.

use foldhash::HashSet;

use super::assembler::Assembler;
use super::cfi::Depth;
use super::output::SectionHeader;
use super::sections::{FUNCTION, Place};
use super::state::{Piece, cursor};
use super::stream::Stream;
use super::symbols::spelled;
use super::target::abilities;
use super::template::{Filled, fill};
use super::text::{Statement, decode};
use crate::error::{Error, Result};
use crate::ir::{self, SymbolId};
use crate::machine::{
    AsmArgument, Detail, FrameStep, Function, Inst, Label, Marks, Op, PReg, SiteKind,
};
use crate::target::Features;

/// Drops the statements that hold no text. If [`awaits_assembler`] is then false, the function is finished.
#[inline]
pub fn drop_empty_sites(source: &ir::Function, function: &mut Function) -> Result<()> {
    if function.asms.is_empty() {
        return Ok(());
    }
    check_frame_pointers(function)?;
    let is_empty = |site: &crate::machine::AsmSite| {
        site.selector.is_none() && source.asms[site.source].template.trim_ascii().is_empty()
    };
    if function.asms.iter().all(is_empty) {
        function.stream.retain(|inst| inst.op != Op::Asm);
    }
    Ok(())
}

/// Whether the function must go through [`Assembler::function`] before it is encoded.
#[inline]
pub fn awaits_assembler(function: &Function) -> bool {
    !function.asms.is_empty() && function.stream.iter().any(|inst| inst.op == Op::Asm)
}

fn check_frame_pointers(function: &Function) -> Result<()> {
    let pointers = function.frame_pointers();
    for site in function.sites.iter().filter(|site| matches!(site.kind, SiteKind::Asm(_))) {
        let is_used = |&reg: &PReg| {
            site.clobbers.overlaps(reg)
                || function.operands[site.operands].iter().any(|it| it.reg == reg.into())
        };
        if let Some(reg) = [pointers.frame, pointers.base].into_iter().flatten().find(is_used) {
            return Err(Error::invalid(format!(
                "inline assembly uses {reg:?}, which points at this function's frame"
            )));
        }
    }
    Ok(())
}

impl Assembler<'_> {
    /// Replaces each `Op::Asm` of the stream with the instructions that its template stands for.
    pub fn function(&mut self, source: &ir::Function, function: &mut Function) -> Result<()> {
        let compiled = std::mem::take(&mut function.stream);
        let blocks = Blocks::new(&compiled, source, function);
        let mut frame = FrameTracker::new(function);
        let (header, state) = (self.section_of(source.symbol), &mut self.state);
        let stream = Stream::new(None, std::mem::take(function), state.symbols.new_fragment());
        (state.sections.streams[FUNCTION], state.sections.of_function) = (stream, Some(header));
        state.sections.start_in(FUNCTION, &mut state.symbols);
        state.call_frames.function_depth = Depth::default();
        if !source.labels.is_empty() {
            state.sections.stream().push(Op::Label, Detail::Label(blocks.start));
        }

        let at_home = Place { stream: FUNCTION, subsection: 0 };
        for inst in &compiled {
            if inst.op == Op::Asm {
                self.site(inst, source, &blocks)?;
            } else if self.state.sections.current == at_home {
                let stream = self.state.sections.stream();
                stream.current.insts.push(*inst);
                if let Some(depth) = frame.follow(inst, &stream.function) {
                    self.state.call_frames.function_depth.bytes = depth.into();
                }
            } else {
                break;
            }
        }
        if self.state.sections.current != at_home {
            return Err(Error::invalid("inline assembly ends in another section"));
        }
        if self.state.unwinding.is_open() {
            return Err(Error::invalid("a `.fnstart` of inline assembly has no `.fnend`"));
        }

        let idle = Stream::new(None, Function::default(), self.state.symbols.new_fragment());
        let mut streams = [std::mem::replace(&mut self.state.sections.streams[FUNCTION], idle)];
        self.state.sections.of_function = None;
        self.resolve(&mut streams, source.symbol)?;
        let [stream] = streams;
        *function = stream.function;
        Ok(())
    }

    /// The name and the group of the section that a function goes to.
    fn section_of(&self, function: SymbolId) -> SectionHeader {
        let (module, symbol) = (self.module, &self.module.symbols[function]);
        let name = match symbol.section {
            Some(section) => decode(&module.bytes[module.sections[section]]),
            None if self.state.settings.function_sections || symbol.comdat.is_some() => {
                format!(".text.{}", decode(module.name(function)))
            }
            None => ".text".to_owned(),
        };
        let mut header = SectionHeader::named(&name);
        if let Some(comdat) = symbol.comdat.map(|id| module.comdats[id]) {
            header.identity.group = Some(decode(&module.bytes[comdat.name]));
            header.is_comdat = comdat.deduplicated;
        }
        header
    }

    fn site(&mut self, inst: &Inst, source: &ir::Function, blocks: &Blocks) -> Result<()> {
        let own = source.attributes.target.features;
        let function = source.symbol;
        self.state.piece =
            Piece { function, base: own, also: abilities(own), is_divided_syntax: false };
        self.sites += 1;
        let text = self.filled_template(inst, source, blocks)?;

        let position = self.state.symbols.new_fragment();
        let stream = &mut self.state.sections.streams[FUNCTION];
        let is_at_home = stream.subsection == 0;
        let start = stream.current.insts.len();
        stream.loc = inst.loc;
        if is_at_home {
            stream.current.position = position;
            stream.push(Op::Unbroken, Detail::Number(0));
        }
        self.run(&text)?;
        self.state.close_lines(FUNCTION);
        self.end_site(own, is_at_home.then_some(start));
        Ok(())
    }

    /// The compiler's own code goes on in the function's instruction set, and aligned.
    /// `start` is the index of the site's `Op::Unbroken`, if it has one.
    fn end_site(&mut self, own: Features, start: Option<usize>) {
        let (state, nothing) = (&mut self.state, Statement { text: String::new(), line: 0 });
        state.sections.push();
        state.sections.go_to(Place { stream: FUNCTION, subsection: 0 }, &mut state.symbols);
        let cursor = cursor!(state, &nothing);
        cursor.cpu = own;
        cursor.retarget();
        let added =
            &cursor.stream.current.insts[start.unwrap_or(cursor.stream.current.insts.len())..];
        let is_data = |inst: &Inst| matches!(inst.op, Op::Byte | Op::Half | Op::Bytes | Op::Zeros);
        if start.is_none() || added.iter().any(is_data) {
            cursor.align(Op::Align, if cursor.is_thumb() { 2 } else { 4 });
        }
        if let Some(start) = start {
            let insts = &mut cursor.stream.current.insts;
            insts[start].detail = Detail::Number((insts.len() - start - 1) as u32);
        }
        state.sections.pop(&mut state.symbols).expect("it has just been pushed");
    }

    fn filled_template(
        &mut self,
        inst: &Inst,
        source: &ir::Function,
        blocks: &Blocks,
    ) -> Result<String> {
        let function = &self.state.sections.streams[FUNCTION].function;
        let Detail::Site(site) = inst.detail else {
            return Err(Error::internal("inline assembly with no site"));
        };
        let SiteKind::Asm(asm) = function.sites[site].kind else {
            return Err(Error::internal("inline assembly with no template"));
        };
        let allocated = function.operands[function.sites[site].operands].iter();
        let registers: Vec<_> =
            allocated.map(|it| it.reg.as_physical().expect("registers are allocated")).collect();
        let (asm, unique) = (function.asms[asm], self.sites.to_string());
        let arguments = function.asm_arguments[asm.arguments].to_vec();
        let operands: Vec<_> =
            arguments.iter().map(|&it| self.filled(it, &registers, blocks)).collect();
        let is_big_endian = source.attributes.target.is_big_endian();
        let mut text =
            decode(&fill(&source.asms[asm.source].template, &operands, &unique, is_big_endian)?);
        if let Some(selector) = asm.selector.map(|operand| registers[operand as usize]) {
            // Each way out leaves its number in the selector, and all of them meet at the end.
            let numbers = arguments.iter().filter_map(|argument| argument.label_number());
            text += &format!("\n.syntax unified; mov {selector:?}, #0");
            for (number, way) in numbers.zip(1..) {
                text += &format!("\nb .Lmeet{unique}\n{number}: ldr {selector:?}, ={way}");
            }
            text += &format!("\n.Lmeet{unique}:");
        }
        Ok(text)
    }

    /// `registers` are those of the site's operands.
    fn filled(&mut self, argument: AsmArgument, registers: &[PReg], blocks: &Blocks) -> Filled {
        let register = |operand: u32| registers[operand as usize];
        let function = &self.state.sections.streams[FUNCTION].function;
        let (name, offset) = match argument {
            AsmArgument::Register(operand) => return Filled::Register(register(operand)),
            AsmArgument::Pair(operands) => return Filled::Pair(operands.map(register)),
            AsmArgument::Memory(operand) => return Filled::Memory(register(operand)),
            AsmArgument::StackPointer => return Filled::Register(PReg::SP),
            AsmArgument::Constant(value) => return Filled::Constant(value),
            AsmArgument::Numbered(number) => (format!("{number}f"), 0),
            AsmArgument::Edge(edge) => (self.name_of(Label(function.edge(edge).to.0)), 0),
            AsmArgument::Block { number, block, offset } => {
                (self.name_of(blocks.label(function, number, block)), offset)
            }
            AsmArgument::Symbol(symbol, offset) => {
                let name = self.module.name(symbol);
                self.state.symbols.operands.insert(decode(name), symbol);
                (spelled(name), offset)
            }
        };
        Filled::Address(if offset == 0 { name } else { format!("{name}{offset:+}") })
    }

    /// A name for one of the compiler's labels.
    fn name_of(&mut self, label: Label) -> String {
        let (state, nothing) = (&mut self.state, Statement { text: String::new(), line: 0 });
        let name = format!(".Lgoto{}_{}", state.piece.function.0, label.0);
        if !state.symbols.is_defined(&name) {
            let position = state.symbols.new_fragment();
            let cursor = cursor!(state, &nothing, FUNCTION);
            cursor.name_label(&name, label, position);
        }
        name
    }
}

/// Where the blocks whose address is taken have ended up.
struct Blocks {
    /// The start of the function, which stands in for the blocks that are gone.
    start: Label,
    placed: HashSet<Label>,
}

impl Blocks {
    fn new(stream: &[Inst], source: &ir::Function, function: &mut Function) -> Self {
        let labels = stream.iter().filter(|_| !source.labels.is_empty());
        let placed = labels.filter_map(|inst| match inst.detail {
            Detail::Label(label) if inst.op == Op::Label => Some(label),
            _ => None,
        });
        Self { placed: placed.collect(), start: function.new_label() }
    }

    fn label(&self, function: &Function, number: u32, block: ir::Block) -> Label {
        match function.labelled_edges.iter().find(|it| it.0 == number) {
            Some(&(_, edge)) => Label(function.edge(edge).to.0),
            None if self.placed.contains(&Label(block.0)) => Label(block.0),
            None => self.start,
        }
    }
}

/// Follows how much of its frame the compiler's code has built, for `.cfi_adjust_cfa_offset`.
struct FrameTracker {
    steps_taken: usize,
    frameless: HashSet<u32>,
}

impl FrameTracker {
    fn new(function: &Function) -> Self {
        Self { steps_taken: 0, frameless: function.frameless.iter().map(|block| block.0).collect() }
    }

    /// How far the canonical frame address is above its register after `inst`, if that changes it.
    fn follow(&mut self, inst: &Inst, function: &Function) -> Option<u32> {
        let steps = &function.frame_steps;
        let taken = match inst.detail {
            Detail::Label(label)
                if inst.op == Op::Label
                    && (1..function.blocks.len()).contains(&(label.0 as usize)) =>
            {
                if self.frameless.contains(&label.0) { 0 } else { steps.len() }
            }
            _ if inst.marks.has(Marks::BUILDS_FRAME) => steps.len().min(self.steps_taken + 1),
            _ => return None,
        };
        (std::mem::replace(&mut self.steps_taken, taken) != taken)
            .then(|| FrameStep::base(&steps[..taken]).1)
    }
}
