//! `.file` and `.loc`: a DWARF line table for the assembly's own code.
//!
//! It is turned into more source, which fills `.debug_line`. Debuggers find a table only through a
//! compile unit, so unless the assembly writes `.debug_info` itself, each sequence gets a bare one.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::scan::Scanner;
use super::sections::Place;
use super::stream::Cursor;
use super::text::{Outcome, tokens};
use crate::encode::write_string;
use crate::machine::Source;

/// The files are listed by number, with no gaps.
const MOST_FILES: i64 = 1 << 16;

// The opcodes of a line program, in DWARF 5, 6.2.5.
const COPY: u8 = 1;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const NEGATE_STATEMENT: u8 = 6;
const SET_BASIC_BLOCK: u8 = 7;
const SET_PROLOGUE_END: u8 = 10;
const SET_EPILOGUE_BEGIN: u8 = 11;
const SET_ADDRESS: &str = ".byte 0, 5, 2; .long";
const END_SEQUENCE: &str = ".byte 0, 1, 1";

/// The rows of one subsection.
struct Sequence {
    start: String,
    program: String,
    line: i64,
    is_statement: bool,
}

#[derive(Default)]
pub struct LineTable {
    /// Each file's path, by its number.
    files: BTreeMap<i64, Vec<u8>>,
    open: BTreeMap<(usize, i64), Sequence>,
    /// Each with the label at its end.
    done: Vec<(Sequence, String)>,
}

impl LineTable {
    /// `.file number "folder" "name"`. With no number it only names the source, as the module does.
    pub fn file(&mut self, cursor: &Cursor, operands: &str) -> Outcome {
        let (number, rest) = operands.split_at(operands.find('"').ok_or("expected a string")?);
        if number.is_empty() {
            return Ok(());
        }
        let mut scanner = cursor.scan(rest);
        let path = match (scanner.string().ok_or("expected a string")?, scanner.string()) {
            (folder, Some(name)) if !folder.is_empty() && !name.starts_with(b"/") => {
                [folder, name].join(&b'/')
            }
            (_, Some(name)) | (name, None) => name,
        };
        self.files.insert(file_number(cursor.number(number)?)?, path);
        Ok(())
    }

    /// `.loc file line column`, and then any flags.
    pub fn row(&mut self, cursor: &mut Cursor, place: Place, operands: &str) -> Outcome {
        let mut words =
            tokens(operands).map(|(_, word)| word).filter(|it| !it.trim().is_empty()).peekable();
        let mut numbers = Vec::new();
        while let Some(digits) =
            words.next_if(|word| word.starts_with(|it: char| it.is_ascii_digit()))
        {
            numbers.push(
                cursor.scan(digits).whole(Scanner::bits).ok_or("expected a constant")?.into(),
            );
        }
        numbers.push(0);
        let [file, line, column, ..] = numbers[..] else {
            return Err("expected a file's number and a line");
        };
        let (file, here) = (file_number(file)?, cursor.here());
        self.files.entry(file).or_default();
        let sequence = self.open.entry((place.stream, place.subsection)).or_insert_with(|| {
            Sequence { start: here.clone(), program: String::new(), line: 1, is_statement: true }
        });
        let (program, step) =
            (&mut sequence.program, line - std::mem::replace(&mut sequence.line, line));
        _ = writeln!(program, "{SET_ADDRESS} {here}; .byte {SET_FILE}; .uleb128 {file}");
        _ = writeln!(
            program,
            ".byte {ADVANCE_LINE}; .sleb128 {step}; .byte {SET_COLUMN}; .uleb128 {column}"
        );
        while let Some(flag) = words.next() {
            let opcode = match flag {
                "basic_block" => Some(SET_BASIC_BLOCK),
                "prologue_end" => Some(SET_PROLOGUE_END),
                "epilogue_begin" => Some(SET_EPILOGUE_BEGIN),
                "is_stmt" => {
                    let wanted = cursor.number(words.next().unwrap_or_default())? != 0;
                    (std::mem::replace(&mut sequence.is_statement, wanted) != wanted)
                        .then_some(NEGATE_STATEMENT)
                }
                // These only tell rows at one place apart.
                "isa" | "discriminator" | "view" => words.next().and(None),
                _ => return Err("unknown flag"),
            };
            program.extend(opcode.map(|opcode| format!(".byte {opcode}\n")));
        }
        _ = writeln!(program, ".byte {COPY}");
        Ok(())
    }

    /// The places whose sequences have not ended, in the streams up to `last_stream`.
    pub fn open_places(&self, last_stream: usize) -> Vec<Place> {
        let keys = self.open.keys().take_while(|(stream, _)| *stream <= last_stream);
        keys.map(|&(stream, subsection)| Place { stream, subsection }).collect()
    }

    /// Ends the sequence of `place`, where the cursor is.
    pub fn close(&mut self, cursor: &mut Cursor, place: Place) {
        if let Some(sequence) = self.open.remove(&(place.stream, place.subsection)) {
            self.done.push((sequence, cursor.here()));
        }
    }

    /// The source of the table. A file that no `.file` has named is `source_name`.
    pub fn source(&self, source_name: &[u8], needs_units: bool) -> String {
        if self.done.is_empty() {
            return String::new();
        }
        // Version 3, instructions of any length, and 13 opcodes with so many operands each.
        let mut text = ".section .debug_line\n1: .long 4f - 2f; 2: .short 3; .long 3f - 5f\n\
            5: .byte 1, 1, -5, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0\n"
            .to_owned();
        let quoted = |path: Option<&Vec<u8>>| {
            let choices = [path.map_or(&[][..], Vec::as_slice), source_name, b"?"];
            let mut string = Vec::new();
            write_string(
                choices.iter().find(|it| !it.is_empty() && !it.contains(&0)).expect("one is"),
                &mut string,
            );
            String::from_utf8_lossy(&string).into_owned()
        };
        for number in 1..=self.files.last_key_value().map_or(0, |(&last, _)| last) {
            _ = writeln!(text, ".asciz {}; .byte 0, 0, 0", quoted(self.files.get(&number)));
        }
        text.push_str(".byte 0; 3:\n");
        for (sequence, end) in &self.done {
            _ = writeln!(text, "{}{SET_ADDRESS} {end}; {END_SEQUENCE}", sequence.program);
        }
        text.push_str("4:\n");
        if needs_units {
            // A compile unit with no children: its line table, its two ends, its name and its language.
            text.push_str(".section .debug_abbrev\n2: .byte 1, 0x11, 0, 0x10, 6, 0x11, 1, 0x12, 1, 3, 8, 0x13, 5, 0, 0, 0\n");
            let name = quoted(self.files.values().next());
            for (Sequence { start, .. }, end) in &self.done {
                text.push_str(
                    ".section .debug_info; .long 4f - 3f; 3: .short 3; .long 2b; .byte 4, 1\n",
                );
                _ = writeln!(text, ".long 1b, {start}, {end}; .asciz {name}; .short 0x8001; 4:");
            }
        }
        text
    }
}

/// DWARF 5 has a file 0, which is the same as file 1.
fn file_number(number: i64) -> Outcome<i64> {
    (0..MOST_FILES)
        .contains(&number)
        .then_some(number.max(1))
        .ok_or("the file's number is out of range")
}
