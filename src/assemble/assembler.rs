//! The assembler of one module, and the assembly that is outside its functions.

use super::expand::Expander;
use super::output::{Assembly, Section, SectionHeader};
use super::relax::{Resolver, Trial};
use super::sections::FUNCTION;
use super::state::{Piece, Settings, State};
use super::stream::Stream;
use super::text::{Lines, decode};
use crate::error::{Error, Result};
use crate::ir::{Module, SymbolId};
use crate::machine::Op;
use crate::target::Features;

/// It must be given the functions in module order, since what one defines holds in the next.
pub struct Assembler<'a> {
    pub(super) module: &'a Module,
    pub(super) expander: Expander,
    pub(super) state: State<'a>,
    /// How many statements of inline assembly there have been.
    pub(super) sites: u32,
    trial: Trial,
}

impl<'a> Assembler<'a> {
    /// Starts with the module's own assembly.
    pub fn new(module: &'a Module, settings: Settings<'a>) -> Result<Self> {
        let mut target = module.target;
        target.features = target.features.without(Features::EXECUTE_ONLY);
        let (expander, trial) = Default::default();
        let mut this =
            Self { module, expander, state: State::new(target, settings), sites: 0, trial };
        if !module.assembly.trim_ascii().is_empty() {
            this.start_in_text()?;
            this.run(&decode(&module.assembly))?;
            // A function cannot add to a frame that is left open.
            if this.state.unwinding.is_open() {
                this.run(".fnend")?;
            }
        }
        Ok(this)
    }

    fn start_in_text(&mut self) -> Result<()> {
        let State { sections, symbols, .. } = &mut self.state;
        let text = sections.find(SectionHeader::named(".text"), symbols).map_err(Error::invalid)?;
        sections.start_in(text, symbols);
        Ok(())
    }

    /// Assembles one piece of source.
    pub(super) fn run(&mut self, source: &str) -> Result<()> {
        let Lines { statements, comments } = Lines::new(source);
        // Some builds read constants from the comments of assembly text.
        for comment in comments.iter().filter(|_| self.state.settings.is_text) {
            self.state
                .sections
                .stream()
                .push_text(&format!("@{}", comment.replace(char::is_control, " ")));
        }
        self.expander.expand(&statements, &mut self.state)?;
        match statements.last() {
            Some(last) if self.state.sections.stream().is_in_it_block() => {
                Err(last.error("the assembly ends inside an IT block"))
            }
            _ => Ok(()),
        }
    }

    /// Completes `streams`, which are those of `function` or of the sections.
    pub(super) fn resolve(&mut self, streams: &mut [Stream], function: SymbolId) -> Result<()> {
        let State { symbols, room, facts, settings, .. } = &mut self.state;
        let text_facts = settings.is_text.then_some(&mut facts.list);
        Resolver {
            module: self.module,
            symbols,
            room,
            text_facts,
            trial: &mut self.trial,
            function,
        }
        .resolve(streams)
    }

    /// What `.warning` has said so far, each with its function or `SymbolId::NONE`.
    pub fn take_warnings(&mut self) -> Vec<(SymbolId, String)> {
        std::mem::take(&mut self.state.warnings)
    }

    /// After the last function.
    pub fn finish(mut self) -> Result<Assembly> {
        self.expander.check_labels()?;
        if self.state.call_frames.is_open() {
            return Err(Error::invalid("a `.cfi_startproc` of the assembly has no `.cfi_endproc`"));
        }
        self.add_debug_sections()?;
        let mut streams = self.state.sections.streams.split_off(FUNCTION + 1);
        if streams.iter().any(Stream::is_in_it_block) {
            return Err(Error::invalid("a section of the assembly ends inside an IT block"));
        }
        self.resolve(&mut streams, SymbolId::NONE)?;

        let State { mut symbols, facts, attributes, .. } = self.state;
        let (facts, relocations) = facts.finish(self.module, &mut symbols)?;
        let mut operands: Vec<_> = symbols.operands.into_values().collect();
        operands.sort_unstable();
        let mut sections: Vec<_> = streams.into_iter().map(section_of).collect();
        // Module-level assembly starts in `.text`, whether it puts anything there or not.
        if let [only] = &sections[..]
            && only
                .contents
                .stream
                .iter()
                .all(|inst| matches!(inst.op, Op::Unbroken | Op::Retarget))
            && only.header.identity.name == ".text"
        {
            sections.clear();
        }
        Ok(Assembly { sections, facts, relocations, attributes, operands })
    }

    /// Assembles the tables that `.loc` and `.cfi_*` stand for, out of the reach of the source's macros.
    fn add_debug_sections(&mut self) -> Result<()> {
        self.state.close_lines(usize::MAX);
        let State { lines, call_frames, sections, settings, .. } = &self.state;
        let source = lines.source(&self.module.source_name, !sections.has(".debug_info"))
            + &call_frames.source(settings.has_debug_info);
        if source.is_empty() {
            return Ok(());
        }
        self.state.piece = Piece { function: SymbolId::NONE, ..self.state.piece };
        self.expander.forget_macros();
        self.start_in_text()?;
        self.run(&source)
    }
}

fn section_of(stream: Stream) -> Section {
    let Stream { header, function, align, frames, distances, is_handler_data, .. } = stream;
    let header = header.expect("only the first stream is a function's");
    Section { header, align, contents: function, frames, distances, is_handler_data }
}
