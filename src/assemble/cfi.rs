//! The `.cfi_*` directives: DWARF's call frame information.
//!
//! A frame from `.cfi_startproc` to `.cfi_endproc` is turned into more source, which fills
//! `.debug_frame` or `.eh_frame`. Any other directive in inline assembly is about the function that
//! it is in, and its bytes go into that function's stream.

use std::fmt::Write;

use super::directives::Cfi;
use super::items::leb128;
use super::scan::Scanner;
use super::stream::Cursor;
use super::symbols::spelled;
use super::text::{Outcome, split_list};
use crate::machine::{Detail, Op, PReg, RegKind, Source};

// The call frame instructions of DWARF 5, 6.4.2.
const ADVANCE_LOC4: u8 = 0x04;
const RESTORE_EXTENDED: u8 = 0x06;
const UNDEFINED: u8 = 0x07;
const SAME_VALUE: u8 = 0x08;
const REGISTER: u8 = 0x09;
const REMEMBER_STATE: u8 = 0x0a;
const RESTORE_STATE: u8 = 0x0b;
const DEF_CFA: u8 = 0x0c;
const DEF_CFA_REGISTER: u8 = 0x0d;
const DEF_CFA_OFFSET: u8 = 0x0e;
const OFFSET_EXTENDED_SF: u8 = 0x11;
const DEF_CFA_SF: u8 = 0x12;
const DEF_CFA_OFFSET_SF: u8 = 0x13;
const VAL_OFFSET_SF: u8 = 0x15;
/// These two have a register below 64 in their low bits.
const OFFSET: u8 = 0x80;
const RESTORE: u8 = 0xc0;

/// Offsets count in units of this many bytes, here as in the compiler's own frames.
const DATA_ALIGNMENT: i64 = -4;

// The encodings of a pointer in `.eh_frame`.
const OMITTED: i64 = 0xff;
const PC_RELATIVE: u8 = 0x10;
const INDIRECT: u8 = 0x80;
const SIGNED_WORD: u8 = 0x0b;

/// How far the canonical frame address is above its register.
#[derive(Default)]
pub struct Depth {
    pub bytes: i64,
    remembered: Vec<i64>,
}

#[derive(Clone, PartialEq)]
struct Pointer {
    encoding: u8,
    symbol: String,
}

impl Pointer {
    fn datum(&self) -> String {
        let base = if self.encoding & PC_RELATIVE != 0 { " - ." } else { "" };
        format!(".long {}{base}", spelled(self.symbol.as_bytes()))
    }
}

/// What frames can share: a common information entry.
#[derive(Clone, PartialEq)]
struct Common {
    /// It has no initial instructions.
    is_simple: bool,
    is_signal_frame: bool,
    return_column: u8,
    personality: Option<Pointer>,
    lsda_encoding: Option<u8>,
}

struct Frame {
    /// The [`super::stream::Stream::origin`] of its code.
    stream: u32,
    common: Common,
    lsda: Option<Pointer>,
    start: String,
    /// The label of its latest rule, and at last of its end.
    reached: String,
    rules: String,
    depth: Depth,
}

#[derive(Default)]
pub struct CallFrames {
    open: Option<Frame>,
    done: Vec<Frame>,
    /// What `.cfi_sections` has asked for.
    sections: Option<Vec<&'static str>>,
    /// Of the function that is being assembled.
    pub function_depth: Depth,
}

impl CallFrames {
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub fn directive(&mut self, cursor: &mut Cursor, kind: Cfi, operands: &str) -> Outcome {
        let open = self.open.as_mut().filter(|frame| frame.stream == cursor.stream.origin);
        match (kind, open) {
            (Cfi::Sections, _) => {
                let known = |name| [".debug_frame", ".eh_frame"].into_iter().find(|&it| it == name);
                let names = split_list(operands).into_iter().map(known).collect::<Option<_>>();
                self.sections = Some(names.ok_or("expected `.debug_frame` or `.eh_frame`")?);
            }
            (Cfi::Start, _) => self.start(cursor, operands)?,
            (Cfi::End, Some(frame)) => {
                frame.reached = cursor.here();
                self.done.extend(self.open.take());
            }
            (Cfi::Personality, Some(frame)) => {
                frame.common.personality = pointer(cursor, operands)?
            }
            (Cfi::Lsda, Some(frame)) => {
                frame.lsda = pointer(cursor, operands)?;
                frame.common.lsda_encoding = frame.lsda.as_ref().map(|lsda| lsda.encoding);
            }
            (Cfi::SignalFrame, Some(frame)) => frame.common.is_signal_frame = true,
            (Cfi::ReturnColumn, Some(frame)) => {
                let column = register(cursor, operands)?.try_into();
                frame.common.return_column = column.map_err(|_| "the value is out of range")?;
            }
            (_, Some(frame)) => {
                let (bytes, here) =
                    (rule(cursor, kind, operands, &mut frame.depth)?, cursor.here());
                _ = writeln!(frame.rules, ".byte {ADVANCE_LOC4}; .long {here} - {}", frame.reached);
                frame.rules.extend(bytes.iter().map(|byte| format!(".byte {byte}\n")));
                frame.reached = here;
            }
            (_, None) if cursor.stream.header.is_some() => {
                return Err("there is no `.cfi_startproc` in this section");
            }
            (_, None) => {
                for byte in rule(cursor, kind, operands, &mut self.function_depth)? {
                    cursor.stream.push(Op::FrameRule, Detail::Number(byte.into()));
                }
                cursor.stream.function.has_written_frame_rules = true;
            }
        }
        Ok(())
    }

    fn start(&mut self, cursor: &mut Cursor, operands: &str) -> Outcome {
        if self.open.is_some() {
            return Err("the `.cfi_startproc` before it has no `.cfi_endproc`");
        }
        if !matches!(operands, "" | "simple") {
            return Err("expected `simple`, or nothing");
        }
        let common = Common {
            is_simple: operands == "simple",
            is_signal_frame: false,
            return_column: PReg::LR.number() as u8,
            personality: None,
            lsda_encoding: None,
        };
        let (stream, start) = (cursor.stream.origin, cursor.here());
        let (lsda, rules, depth) = Default::default();
        self.open =
            Some(Frame { stream, common, lsda, reached: start.clone(), start, rules, depth });
        Ok(())
    }

    /// The source of the sections that hold the frames.
    pub fn source(&self, has_debug_info: bool) -> String {
        let usual = [if has_debug_info { ".debug_frame" } else { ".eh_frame" }];
        let mut text = String::new();
        for &name in
            self.sections.as_deref().unwrap_or(&usual).iter().filter(|_| !self.done.is_empty())
        {
            let is_eh = name == ".eh_frame";
            _ = writeln!(text, ".section {name}; .balign 4");
            for frames in self.done.chunk_by(|a, b| a.common == b.common) {
                common_entry(&frames[0].common, is_eh, &mut text);
                frames.iter().for_each(|frame| frame_entry(frame, is_eh, &mut text));
            }
        }
        text
    }
}

/// Leaves the label `1` at its start.
fn common_entry(common: &Common, is_eh: bool, text: &mut String) {
    let (mut augmentation, mut data) = (String::new(), String::new());
    if is_eh {
        augmentation.push('z');
        if let Some(personality) = &common.personality {
            augmentation.push('P');
            _ = writeln!(data, ".byte {}; {}", personality.encoding, personality.datum());
        }
        if let Some(encoding) = common.lsda_encoding {
            augmentation.push('L');
            _ = writeln!(data, ".byte {encoding}");
        }
        augmentation.push('R');
        augmentation.extend(common.is_signal_frame.then_some('S'));
        data = format!(".byte 5f - 4f; 4: {data} .byte {}; 5:", PC_RELATIVE | SIGNED_WORD);
    }
    let (id, column) = (if is_eh { 0 } else { -1 }, common.return_column);
    _ = writeln!(text, "1: .long 3f - 2f; 2: .long {id}; .byte 1; .asciz \"{augmentation}\"");
    _ = writeln!(text, ".byte 1; .sleb128 {DATA_ALIGNMENT}; .byte {column}; {data}");
    if !common.is_simple {
        _ = writeln!(text, ".byte {DEF_CFA}, {}, 0", PReg::SP.number());
    }
    text.push_str(".balign 4; 3:\n");
}

fn frame_entry(frame: &Frame, is_eh: bool, text: &mut String) {
    let Frame { start, reached: end, rules, .. } = frame;
    text.push_str(".long 3f - 2f; 2: ");
    _ = match &frame.lsda {
        _ if !is_eh => writeln!(text, ".long 1b, {start}, {end} - {start}"),
        None => writeln!(text, ".long . - 1b, {start} - ., {end} - {start}; .byte 0"),
        Some(lsda) => {
            writeln!(text, ".long . - 1b, {start} - ., {end} - {start}; .byte 4; {}", lsda.datum())
        }
    };
    _ = writeln!(text, "{rules}.balign 4; 3:");
}

/// The operands of `.cfi_personality` and `.cfi_lsda`.
fn pointer(cursor: &Cursor, operands: &str) -> Outcome<Option<Pointer>> {
    let (encoding, symbol) = operands.split_once(',').unwrap_or((operands, ""));
    let encoding = match cursor.number(encoding)? {
        OMITTED => return Ok(None),
        encoding => u8::try_from(encoding).ok(),
    };
    let is_word =
        |encoding: &u8| matches!(encoding & !(PC_RELATIVE | INDIRECT), 0 | 3 | SIGNED_WORD);
    let encoding =
        encoding.filter(is_word).ok_or("expected the encoding of a pointer of four bytes")?;
    let symbol = cursor.scan(symbol).whole(Scanner::name).ok_or("expected a name")?;
    Ok(Some(Pointer { encoding, symbol }))
}

/// A register's number in DWARF for the Arm Architecture.
fn register(cursor: &Cursor, text: &str) -> Outcome<i64> {
    let Some(reg) = cursor.scan(text).whole(Scanner::register) else {
        return cursor.number(text).ok().filter(|&number| number >= 0).ok_or("expected a register");
    };
    let first = match reg.kind() {
        RegKind::Core => 0,
        RegKind::Single => 64,
        RegKind::Double => 256,
        RegKind::Quad => return Err("DWARF has no number for a Q register"),
    };
    Ok(first + i64::from(reg.number()))
}

/// The call frame instruction for a directive that changes a rule.
fn rule(cursor: &Cursor, kind: Cfi, operands: &str, depth: &mut Depth) -> Outcome<Vec<u8>> {
    let unsigned = |number: i64| leb128(number, false);
    let units = |bytes: i64| match bytes % DATA_ALIGNMENT {
        0 => Ok(bytes / DATA_ALIGNMENT),
        _ => Err("expected a multiple of 4"),
    };
    let reg = |text| register(cursor, text);
    let offset = |text| {
        i32::try_from(cursor.number(text)?).map(i64::from).map_err(|_| "the value is out of range")
    };
    // `opcode` takes the depth as it is, and `factored` in units, where it may be negative.
    let with_depth = |opcode: u8, factored: u8, reg: Vec<u8>, bytes: i64| match bytes {
        0.. => Ok([vec![opcode], reg, unsigned(bytes)].concat()),
        _ => Ok([vec![factored], reg, leb128(units(bytes)?, true)].concat()),
    };
    let saved_at = |reg: i64, bytes: i64| match (reg, units(bytes)?) {
        (..64, units @ 0..) => Ok([vec![OFFSET | reg as u8], unsigned(units)].concat()),
        (_, units) => Ok([vec![OFFSET_EXTENDED_SF], unsigned(reg), leb128(units, true)].concat()),
    };
    let for_each = |list: &[&str], opcode: u8| {
        let one = |text: &&str| {
            Ok(match register(cursor, text)? {
                reg @ ..64 if opcode == RESTORE_EXTENDED => vec![RESTORE | reg as u8],
                reg => [vec![opcode], unsigned(reg)].concat(),
            })
        };
        Ok(list.iter().map(one).collect::<Outcome<Vec<_>>>()?.concat())
    };
    match (kind, &split_list(operands)[..]) {
        (Cfi::DefCfa, &[base, bytes]) => {
            depth.bytes = offset(bytes)?;
            with_depth(DEF_CFA, DEF_CFA_SF, unsigned(reg(base)?), depth.bytes)
        }
        (Cfi::DefCfaOffset | Cfi::AdjustCfaOffset, &[bytes]) => {
            depth.bytes =
                offset(bytes)? + if kind == Cfi::AdjustCfaOffset { depth.bytes } else { 0 };
            with_depth(DEF_CFA_OFFSET, DEF_CFA_OFFSET_SF, Vec::new(), depth.bytes)
        }
        (Cfi::DefCfaRegister, list @ [_]) => for_each(list, DEF_CFA_REGISTER),
        (Cfi::Offset, &[saved, bytes]) => saved_at(reg(saved)?, offset(bytes)?),
        (Cfi::RelOffset, &[saved, bytes]) => saved_at(reg(saved)?, offset(bytes)? - depth.bytes),
        (Cfi::ValOffset, &[saved, bytes]) => {
            Ok([vec![VAL_OFFSET_SF], unsigned(reg(saved)?), leb128(units(offset(bytes)?)?, true)]
                .concat())
        }
        (Cfi::Register, &[saved, holder]) => {
            Ok([vec![REGISTER], unsigned(reg(saved)?), unsigned(reg(holder)?)].concat())
        }
        (Cfi::Restore, list @ [_, ..]) => for_each(list, RESTORE_EXTENDED),
        (Cfi::Undefined, list @ [_, ..]) => for_each(list, UNDEFINED),
        (Cfi::SameValue, list @ [_, ..]) => for_each(list, SAME_VALUE),
        (Cfi::RememberState, []) => {
            depth.remembered.push(depth.bytes);
            Ok(vec![REMEMBER_STATE])
        }
        (Cfi::RestoreState, []) => {
            depth.bytes = depth.remembered.pop().ok_or("there is no `.cfi_remember_state`")?;
            Ok(vec![RESTORE_STATE])
        }
        (Cfi::Escape, list) => {
            list.iter().map(|text| cursor.number(text).map(|byte| byte as u8)).collect()
        }
        (Cfi::End | Cfi::Personality | Cfi::Lsda | Cfi::SignalFrame | Cfi::ReturnColumn, _) => {
            Err("this needs a `.cfi_startproc` of the assembly's own")
        }
        _ => Err("these are not its operands"),
    }
}
