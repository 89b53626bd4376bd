//! The directives from `.fnstart` to `.fnend`, which tell an unwinder how to leave a function.
//! Within a function of the compiler's, they add to the steps of its prologue.

use super::directives::Unwind;
use super::instruction;
use super::output::{SectionHeader, UnwindEntry, UnwindFrame};
use super::scan::Scanner;
use super::sections::{FUNCTION, Place, Sections};
use super::symbols::{Symbols, spelled};
use super::text::{Outcome, split_list};
use crate::encode::ehabi;
use crate::machine::{Detail, Label, PReg, Source, UnwindStep};
use crate::target::Features;

/// A table has room for 255 words of opcodes, and no step takes less than a byte.
const MOST_STEPS: usize = 1024;

/// Who reads a function's table.
#[derive(Clone)]
enum Personality {
    Standard(u8),
    Named(String),
}

/// A function that has had its `.fnstart`.
struct Open {
    place: Place,
    start: Label,
    steps: Vec<UnwindStep>,
    cannot_unwind: bool,
    personality: Option<Personality>,
    /// What it has had since its `.handlerdata`.
    table: Option<UnwindEntry>,
}

#[derive(Default)]
pub struct Unwinding {
    open: Option<Open>,
}

/// What the directives need of the assembler.
pub struct Access<'a> {
    pub sections: &'a mut Sections,
    pub symbols: &'a mut Symbols,
    pub is_text: bool,
}

impl Unwinding {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Whether a `.fnend` must be preceded by a `.handlerdata` that the source has left out.
    pub fn lacks_table(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.personality.is_some() && open.table.is_none())
    }

    /// Returns statements that are to be assembled next. `word` is the directive as it is written.
    pub fn directive(
        &mut self,
        access: Access,
        kind: Unwind,
        word: &str,
        operands: &str,
    ) -> Outcome<String> {
        let Access { sections, symbols, is_text } = access;
        let is_in_function = sections.current.stream == FUNCTION;
        let place = self.open.as_ref().map_or(sections.current, |open| open.place);
        if is_text && !matches!(kind, Unwind::End | Unwind::HandlerData) {
            let line = format!("{word}\t{}", symbols.frozen(operands)?);
            sections.streams[place.stream].push_text(line.trim_end());
        }
        match (kind, &mut self.open) {
            (_, None) if is_in_function => amend_function(sections, kind, operands, symbols)?,
            (Unwind::Start, None) => {
                let start = sections.stream().push_new_label();
                let (steps, personality, table) = Default::default();
                self.open =
                    Some(Open { place, start, steps, cannot_unwind: false, personality, table });
            }
            (_, None) => return Err("there is no `.fnstart`"),
            (Unwind::Start, Some(_)) => return Err("the `.fnstart` before it has no `.fnend`"),
            (Unwind::End, Some(_)) => self.close(sections, symbols),
            (_, Some(Open { table: Some(_), .. })) => {
                return Err("this must come before `.handlerdata`");
            }
            (Unwind::HandlerData, Some(open)) => {
                let header = open.start_table(sections, symbols)?;
                return Ok(if is_text { String::new() } else { header });
            }
            (_, Some(open)) => open.describe(kind, operands, symbols)?,
        }
        Ok(String::new())
    }

    fn close(&mut self, sections: &mut Sections, symbols: &mut Symbols) {
        let Some(Open { place, start, steps, cannot_unwind, table, .. }) = self.open.take() else {
            return;
        };
        sections.go_to(place, symbols);
        let plain =
            if cannot_unwind { UnwindEntry::CannotUnwind } else { UnwindEntry::Steps(steps) };
        let end = sections.stream().push_new_label();
        sections.stream().frames.push(UnwindFrame { start, end, entry: table.unwrap_or(plain) });
    }
}

impl Open {
    fn describe(&mut self, kind: Unwind, operands: &str, symbols: &Symbols) -> Outcome {
        let scanner = Scanner::new(operands, symbols);
        match kind {
            Unwind::Forbidden => self.cannot_unwind = true,
            Unwind::Personality => {
                let name = scanner.whole(Scanner::name).ok_or("expected a name")?;
                self.personality = Some(Personality::Named(name));
            }
            Unwind::PersonalityIndex => {
                let index = scanner.whole(Scanner::number).filter(|index| (0..3).contains(index));
                self.personality =
                    Some(Personality::Standard(index.ok_or("expected 0, 1 or 2")? as u8));
            }
            _ => add_step(&mut self.steps, kind, operands, symbols)?,
        }
        if self.cannot_unwind && self.personality.is_some() {
            return Err("a function that cannot be unwound has no personality");
        }
        Ok(())
    }

    /// Switches to the function's entry in `.ARM.extab`, and returns the statements that it starts with.
    fn start_table(&mut self, sections: &mut Sections, symbols: &mut Symbols) -> Outcome<String> {
        if self.cannot_unwind {
            return Err("a function that cannot be unwound has no table");
        }
        let mut opcodes = Vec::new();
        ehabi::opcodes(self.steps.iter().cloned(), &mut opcodes);
        let shortest =
            Personality::Standard(if opcodes.len() <= ehabi::MOST_INLINE_OPCODES { 0 } else { 1 });
        let (mut text, routine) = match self.personality.clone().unwrap_or(shortest) {
            Personality::Standard(index) => (String::new(), Some(index)),
            Personality::Named(name) => {
                (format!(".long {}(prel31)\n", spelled(name.as_bytes())), None)
            }
        };
        let words =
            ehabi::table_words(routine, &opcodes).ok_or("the frame takes too many opcodes")?;
        text.extend(words.map(|word| format!(".long {word}\n")));

        let code = sections.streams[self.place.stream].header.as_ref().expect("it is a section");
        let suffix = if code.identity.name == ".text" { "" } else { &code.identity.name };
        let mut header = SectionHeader::named(".ARM.extab");
        header.identity.name.push_str(suffix);
        (header.identity.group, header.is_comdat) = (code.identity.group.clone(), code.is_comdat);
        let stream = sections.add(header, symbols)?;
        sections.go_to(Place { stream, subsection: 0 }, symbols);
        (sections.stream().is_handler_data, sections.stream().align) = (true, 4);
        self.table = Some(UnwindEntry::Table { section: stream - 1, routine });
        Ok(text)
    }
}

/// A directive about the function that the inline assembly is in.
fn amend_function(
    sections: &mut Sections,
    kind: Unwind,
    operands: &str,
    symbols: &Symbols,
) -> Outcome {
    let function = &mut sections.stream().function;
    match kind {
        Unwind::Forbidden if function.landings.is_empty() => function.stops_unwinding = true,
        Unwind::Forbidden => {
            return Err("its function catches exceptions, or cleans up after them");
        }
        Unwind::Start
        | Unwind::End
        | Unwind::Personality
        | Unwind::PersonalityIndex
        | Unwind::HandlerData => {
            return Err("the compiler writes this itself for the function that the assembly is in");
        }
        _ => add_step(&mut function.written_steps, kind, operands, symbols)?,
    }
    Ok(())
}

fn add_step(
    steps: &mut Vec<UnwindStep>,
    kind: Unwind,
    operands: &str,
    symbols: &Symbols,
) -> Outcome {
    let number = |text: &str| {
        Scanner::new(text, symbols).whole(Scanner::number).ok_or("expected a constant")
    };
    let bytes = |text: Option<&&str>| {
        let bytes = i32::try_from(text.map_or(Ok(0), |text| number(text))?).ok();
        bytes.filter(|bytes| bytes % 4 == 0).ok_or("expected a multiple of 4")
    };
    let register = |text: &str| {
        let reg = Scanner::new(text, symbols).whole(Source::register);
        reg.filter(|reg| reg.is_core() && *reg != PReg::PC).ok_or("expected a core register")
    };
    let pointer =
        |text| Some(register(text)?).filter(|&reg| reg != PReg::SP).ok_or("it cannot be `sp`");
    let step = match (kind, &split_list(operands)[..]) {
        (Unwind::Save, _) => {
            saved_registers(operands, symbols).ok_or("expected a list of registers")?
        }
        (Unwind::Pad, [size]) => UnwindStep::Pad(bytes(Some(size))?.into()),
        (Unwind::SetPointer, [reg, base, offset @ ..]) if offset.len() < 2 => {
            let is_from_sp = register(base)? == PReg::SP;
            UnwindStep::SetPointer {
                reg: pointer(reg)?,
                is_from_sp,
                offset: bytes(offset.first())?,
            }
        }
        (Unwind::MoveSp, [reg, offset @ ..]) if offset.len() < 2 => {
            UnwindStep::MoveSp { reg: pointer(reg)?, offset: bytes(offset.first())? }
        }
        (Unwind::Raw, [size, opcodes @ ..]) => {
            let byte = |text: &&str| u8::try_from(number(text)?).map_err(|_| "an opcode is a byte");
            UnwindStep::Raw {
                bytes: bytes(Some(size))?,
                opcodes: opcodes.iter().map(byte).collect::<Outcome<_>>()?,
            }
        }
        _ => return Err("these are not its operands"),
    };
    if steps.len() == MOST_STEPS
        || matches!(step, UnwindStep::Pad(bytes) if bytes < -ehabi::LONGEST_RETREAT)
    {
        return Err("the frame takes too many opcodes");
    }
    steps.push(step);
    Ok(())
}

fn saved_registers(list: &str, symbols: &Symbols) -> Option<UnwindStep> {
    let parse =
        |mnemonic| instruction::parse(mnemonic, list, symbols, Features::VFP2 | Features::D32).ok();
    match parse("push").or_else(|| parse("vpush"))?.inst.detail {
        Detail::CoreList { regs, .. } => Some(UnwindStep::Save(regs)),
        Detail::DoubleList { first, count, .. } => Some(UnwindStep::SaveDoubles { first, count }),
        _ => None,
    }
}
