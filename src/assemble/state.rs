//! All that the statements so far have made, and the way to the code for each kind of statement.

use std::path::PathBuf;

use super::cfi::CallFrames;
use super::directives::{self, Data, Directive, Symbol, Unwind};
use super::expand::Host;
use super::facts::{Facts, LocalCommon, alias_register};
use super::lines::LineTable;
use super::output::{Attribute, SectionHeader, SymbolType};
use super::scan::Scanner;
use super::sections::{Place, Sections, subsection_number};
use super::stream::{Cursor, Room};
use super::symbols::{Symbols, spelled};
use super::target::{self, Choices};
use super::text::{Lines, Outcome, Statement, split_word};
use super::unwind::{Access, Unwinding};
use super::{code, data};
use crate::error::Result;
use crate::ir::SymbolId;
use crate::machine::Source;
use crate::target::{Features, Target};

/// The largest file that `.incbin` and `.include` read.
const LARGEST_FILE: u64 = 1 << 28;

/// What the assembler is told by whoever runs it.
#[derive(Clone, Copy, Default)]
pub struct Settings<'a> {
    /// The result will be printed, and not put in an object.
    pub is_text: bool,
    pub has_debug_info: bool,
    pub function_sections: bool,
    /// Where to look for files after the current folder. With `None`, no file may be read.
    pub include_folders: Option<&'a [PathBuf]>,
}

impl Settings<'_> {
    fn read_file(&self, name: Option<Vec<u8>>) -> Outcome<Vec<u8>> {
        let name =
            name.and_then(|name| String::from_utf8(name).ok()).ok_or("expected a file's name")?;
        let folders =
            self.include_folders.ok_or("only the commands read the files that assembly names")?;
        let mut paths =
            [PathBuf::from(&name)].into_iter().chain(folders.iter().map(|it| it.join(&name)));
        let path = paths.find(|path| path.is_file());
        let path = path.ok_or("there is no such file, here or in a folder that `-I` names")?;
        if path.metadata().is_ok_and(|file| file.len() > LARGEST_FILE) {
            return Err("the file is too large");
        }
        std::fs::read(path).map_err(|_| "the file cannot be read")
    }
}

/// What holds only within one piece of assembly.
#[derive(Clone, Copy)]
pub struct Piece {
    /// The function that it is in, or `SymbolId::NONE`.
    pub function: SymbolId,
    /// The features of that function or of the module, in the instruction set that is in force.
    pub base: Features,
    /// What it may use beside what the directives allow.
    pub also: Features,
    pub is_divided_syntax: bool,
}

pub struct State<'a> {
    pub settings: Settings<'a>,
    pub piece: Piece,
    pub choices: Choices,
    pub symbols: Symbols,
    pub sections: Sections,
    pub room: Room,
    pub facts: Facts,
    pub attributes: Vec<(u32, Attribute)>,
    pub unwinding: Unwinding,
    pub call_frames: CallFrames,
    pub lines: LineTable,
    /// Each with the function that it is about, or `SymbolId::NONE`.
    pub warnings: Vec<(SymbolId, String)>,
}

/// The cursor of a [`State`], borrowed so that its other fields stay free.
macro_rules! cursor {
    ($state:expr, $statement:expr) => {
        $crate::assemble::state::cursor!($state, $statement, $state.sections.current.stream)
    };
    ($state:expr, $statement:expr, $stream:expr) => {
        &mut $crate::assemble::stream::Cursor {
            cpu: $state.choices.over($state.piece.base),
            stream: &mut $state.sections.streams[$stream],
            symbols: &mut $state.symbols,
            room: &mut $state.room,
            statement: $statement,
            function: $state.piece.function,
        }
    };
}
pub(super) use cursor;

impl<'a> State<'a> {
    pub fn new(target: Target, settings: Settings<'a>) -> Self {
        let mut symbols = Symbols::default();
        Self {
            settings,
            piece: Piece {
                function: SymbolId::NONE,
                base: target.features,
                also: Features::NONE,
                is_divided_syntax: false,
            },
            choices: Choices::default(),
            sections: Sections::new(target, &mut symbols),
            symbols,
            room: Room::default(),
            facts: Facts::default(),
            attributes: Vec::new(),
            unwinding: Unwinding::default(),
            call_frames: CallFrames::default(),
            lines: LineTable::default(),
            warnings: Vec::new(),
        }
    }

    fn carry_out(&mut self, statement: &Statement) -> Outcome {
        let cursor: &mut Cursor = cursor!(self, statement);
        if let Some(name) = statement.label() {
            if std::mem::take(&mut self.facts.awaits_function) {
                self.facts.set_type(cursor.symbols, name, SymbolType::ThumbFunction);
            }
            return cursor.define_label(name);
        }
        let (word, operands) = statement.parts();
        let name = split_word(&statement.text).0;
        if let Some(value) = operands.strip_prefix('=').filter(|_| !name.is_empty()) {
            return match (name, value.strip_prefix('=')) {
                (".", _) => data::org(cursor, value, 0),
                (_, Some(value)) => self.facts.assign(cursor, Symbol::SetLazily, name, value),
                (_, None) => self.facts.assign(cursor, Symbol::Set, name, value),
            };
        }
        let (second, register) = split_word(operands);
        if second.starts_with('.')
            && !register.is_empty()
            && Directive::named(&second.to_ascii_lowercase())
                == Some(Directive::Symbol(Symbol::RegisterAlias))
        {
            return alias_register(cursor, name, second, register);
        }
        if word.starts_with('.') {
            let directive = Directive::named(&word).ok_or("unknown directive")?;
            return self.directive(statement, directive, &word, operands);
        }
        if self.piece.is_divided_syntax && cursor.is_thumb() {
            return Err("Thumb instructions are read only in unified syntax");
        }
        code::instruction(cursor, &word, operands, self.piece.also)
    }

    fn directive(
        &mut self,
        statement: &Statement,
        directive: Directive,
        word: &str,
        operands: &str,
    ) -> Outcome {
        let (place, cursor) = (self.sections.current, cursor!(self, statement));
        match directive {
            Directive::Section(kind) => self.section(statement, kind, word, operands),
            Directive::Data(kind) => {
                let name =
                    (kind == Data::IncludeBinary).then(|| cursor.scan(operands).string()).flatten();
                data::directive(cursor, kind, operands, || self.settings.read_file(name))
            }
            Directive::Symbol(Symbol::Set) if split_word(operands).0 == "." => {
                data::org(cursor, operands[1..].trim_start_matches([' ', '\t', ',']), 0)
            }
            Directive::Symbol(kind) => match self.facts.directive(cursor, kind, operands)? {
                Some(LocalCommon { name, size, align }) => self.carry_out_all(&format!(
                    ".pushsection .bss; .balign {align}; {}: .zero {size}; .popsection",
                    spelled(name.as_bytes())
                )),
                None => Ok(()),
            },
            Directive::Target(kind) => self.target(statement, kind, operands),
            Directive::Unwind(kind) => self.unwind(kind, word, operands),
            Directive::Cfi(kind) => self.call_frames.directive(cursor, kind, operands),
            Directive::File => self.lines.file(cursor, operands),
            Directive::Loc => self.lines.row(cursor, place, operands),
            Directive::Hint | Directive::Control(_) => Ok(()),
            Directive::Refused(reason) => Err(reason),
        }
    }

    /// Carries out statements of our own, which have no macros and no numeric labels.
    fn carry_out_all(&mut self, source: &str) -> Outcome {
        Lines::new(source).statements.iter().try_for_each(|statement| self.carry_out(statement))
    }

    fn section(
        &mut self,
        statement: &Statement,
        kind: directives::Section,
        word: &str,
        operands: &str,
    ) -> Outcome {
        use directives::Section::*;
        let (sections, symbols) = (&mut self.sections, &mut self.symbols);
        match kind {
            Switch => sections.switch(operands, false, symbols)?,
            Named => {
                let subsection = subsection_number(operands, symbols)?;
                sections.enter(SectionHeader::named(word), subsection, false, symbols)?
            }
            Push => {
                sections.push();
                sections.switch(operands, true, symbols)?
            }
            Pop => sections.pop(symbols)?,
            Previous => sections.go_back(symbols),
            Subsection => {
                let subsection = subsection_number(operands, symbols)?;
                sections.go_to(Place { subsection, ..sections.current }, symbols)
            }
            Ident => {
                let text = Scanner::new(operands, symbols)
                    .whole(Scanner::string)
                    .ok_or("expected a string")?;
                self.carry_out_all(".pushsection .comment, \"MS\", %progbits, 1")?;
                data::bytes(cursor!(self, statement), [text, vec![0]].concat())?;
                self.sections.pop(&mut self.symbols)?
            }
        }
        Ok(())
    }

    fn target(
        &mut self,
        statement: &Statement,
        kind: directives::Target,
        operands: &str,
    ) -> Outcome {
        use directives::Target::*;
        let name = &operands.to_ascii_lowercase();
        match (kind, name.as_str()) {
            (Arm, _) | (Code, "32") => self.switch_instruction_set(statement, false)?,
            (Thumb, _) | (Code, "16") => self.switch_instruction_set(statement, true)?,
            (Code, _) => return Err("expected 16 or 32"),
            (ThumbFunction, _) => {
                self.facts.awaits_function = true;
                self.switch_instruction_set(statement, true)?
            }
            (Syntax, "unified" | "divided") => self.piece.is_divided_syntax = name == "divided",
            (Syntax, _) => return Err("expected `unified` or `divided`"),
            (Architecture | Cpu, _) => {
                self.choices.choose_core(name, kind == Cpu)?;
                self.piece.also = Features::NONE;
                if self.choices.over(self.piece.base).has(Features::M_PROFILE) {
                    self.piece.base |= Features::THUMB;
                }
            }
            (Fpu, _) => {
                self.choices.choose_float_unit(name)?;
                self.piece.also = Features::NONE;
            }
            (Extension, _) => {
                self.choices.extend(name)?;
                self.piece.also = self.piece.also.when(!name.starts_with("no"));
            }
            (ObjectArchitecture, _) => self.attributes.push(target::object_architecture(name)?),
            (Attribute, _) => self.attributes.push(target::attribute(operands, &self.symbols)?),
        }
        Ok(())
    }

    fn switch_instruction_set(&mut self, statement: &Statement, to_thumb: bool) -> Outcome {
        if self.sections.stream().is_in_it_block() {
            return Err("an IT block can hold only instructions");
        }
        let cpu = self.choices.over(self.piece.base);
        if !to_thumb && cpu.has(Features::M_PROFILE) {
            return Err("the target lacks this instruction set");
        }
        self.piece.base = self.piece.base.without(Features::THUMB) | Features::THUMB.when(to_thumb);
        let cursor = cursor!(self, statement);
        if cursor.stream.holds_code() {
            cursor.retarget();
        }
        Ok(())
    }

    fn unwind(&mut self, kind: Unwind, word: &str, operands: &str) -> Outcome {
        if kind == Unwind::End && self.unwinding.lacks_table() {
            self.carry_out_all(".handlerdata; .long 0")?;
        }
        let is_text = self.settings.is_text;
        let access = Access { sections: &mut self.sections, symbols: &mut self.symbols, is_text };
        let source = self.unwinding.directive(access, kind, word, operands)?;
        self.carry_out_all(&source)
    }

    /// Ends the line table's sequences in the streams up to `last_stream`.
    pub fn close_lines(&mut self, last_stream: usize) {
        let statement = Statement { text: String::new(), line: 0 };
        for place in self.lines.open_places(last_stream) {
            self.sections.push();
            self.sections.go_to(place, &mut self.symbols);
            self.lines.close(cursor!(self, &statement), place);
            self.sections.pop(&mut self.symbols).expect("it has just been pushed");
        }
    }
}

impl Host for State<'_> {
    fn execute(&mut self, statement: &Statement) -> Result<()> {
        self.carry_out(statement).map_err(|message| statement.error(message))
    }

    fn number(&mut self, expression: &str) -> Outcome<i64> {
        let statement = Statement { text: String::new(), line: 0 };
        let cursor = cursor!(self, &statement);
        let expression = cursor.pinned(expression);
        cursor
            .scan(&expression)
            .whole(Source::number)
            .ok_or("expected a constant that is known by now")
    }

    fn is_defined(&self, name: &str) -> bool {
        self.symbols.is_defined(name) || self.symbols.registers.contains_key(name)
    }

    fn read_file(&self, string: &str) -> Outcome<Vec<u8>> {
        self.settings.read_file(Scanner::new(string, &self.symbols).whole(Scanner::string))
    }

    fn warn(&mut self, statement: &Statement) {
        self.warnings.push((self.piece.function, statement.describe("the source gives a warning")));
    }
}
