//! One instruction, read by the forms of the instruction table.
//!
//! The mnemonic names some rows. Each is tried in turn, and the first whose operands parse and
//! encode is taken. What the table has no row for (shifts, shorthands, constants that fit only
//! the opposite operation) is rewritten as text and tried again.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::scan::Scanner;
use super::spellings::{SYNONYMS, modern_vfp};
use super::symbols::{Symbols, Value};
use super::text::{Outcome, split_list};
use crate::ir::Align;
use crate::machine::{Cond, Detail, Element, Inst, Marks, Op, ROWS, Reg, Row, Source};
use crate::target::Features;

/// An instruction, and the operand that it lacks if that is an address.
pub struct Parsed {
    pub inst: Inst,
    pub address: Option<Value>,
}

static BY_MNEMONIC: LazyLock<HashMap<&str, Vec<&Row>>> = LazyLock::new(|| {
    let mut rows: HashMap<_, Vec<_>> = HashMap::default();
    for row in
        ROWS.iter().filter(|row| !row.is_pseudo() && !matches!(row.op, Op::It | Op::BranchIf))
    {
        rows.entry(row.mnemonic).or_default().push(row);
    }
    rows
});

pub const NO_SUCH_FORM: &str =
    "the target has no form of this instruction that takes these operands";

/// Mnemonics that stand for a form of another.
const SHORTHANDS: [&str; 6] = ["lsl", "lsr", "asr", "ror", "rrx", "neg"];

/// Comparisons that are others with their operands exchanged.
const MIRRORS: [(&str, &str); 4] =
    [("vclt", "vcgt"), ("vcle", "vcge"), ("vaclt", "vacgt"), ("vacle", "vacge")];

/// An operation, another that gives the same result, and what that does to the constant.
#[rustfmt::skip]
const OPPOSITES: &[(&str, &str, &str)] = &[
    ("mov", "mvn", "~"), ("mov", "movw", ""), ("mvn", "mov", "~"), ("cmp", "cmn", "-"), ("cmn", "cmp", "-"),
    ("add", "sub", "-"), ("add", "addw", ""), ("add", "subw", "-"), ("adc", "sbc", "~"), ("sbc", "adc", "~"),
    ("sub", "add", "-"), ("sub", "subw", ""), ("sub", "addw", "-"),
    ("and", "bic", "~"), ("bic", "and", "~"), ("orr", "orn", "~"), ("orn", "orr", "~"),
];

pub fn condition_named(name: &str) -> Option<Cond> {
    let name = [("cs", "hs"), ("cc", "lo"), ("al", "")]
        .iter()
        .find(|it| it.0 == name)
        .map_or(name, |it| it.1);
    Cond::ALL.into_iter().find(|cond| cond.suffix() == name)
}

/// Each way to read `word` as a known mnemonic, with or without an `s` and a condition.
fn readings(word: &str) -> Vec<(String, Marks, Cond)> {
    let mut splits = vec![(word.to_owned(), Cond::Always)];
    // Older syntax has the condition after the first three letters: `ldreqb`, `addnes`.
    for at in [word.len().saturating_sub(2), 3] {
        if let Some(cond) = word.get(at..at + 2).and_then(condition_named) {
            splits.push(([&word[..at], &word[at + 2..]].concat(), cond));
        }
    }
    let mut found = Vec::new();
    for (name, cond) in &splits {
        for (name, marks) in
            [(Some(name.as_str()), Marks::NONE), (name.strip_suffix('s'), Marks::SETS_FLAGS)]
        {
            let name =
                name.map(|name| SYNONYMS.iter().find(|it| it.0 == name).map_or(name, |it| it.1));
            let known = name.filter(|name| {
                BY_MNEMONIC.contains_key(name)
                    || SHORTHANDS.contains(name)
                    || MIRRORS.iter().any(|it| it.0 == *name)
            });
            found.extend(known.map(|name| (name.to_owned(), marks, *cond)));
        }
    }
    found
}

/// Reads the instruction whose first word, in lower case, is `word`.
pub fn parse(word: &str, operands: &str, symbols: &Symbols, cpu: Features) -> Outcome<Parsed> {
    if word.starts_with('f')
        && let Some(outcome) = parse_old_vfp(word, operands, symbols, cpu)
    {
        return outcome;
    }
    let mut suffixes = word.split('.');
    let readings = readings(suffixes.next().unwrap_or_default());
    let (widths, data_type): (Vec<&str>, Vec<&str>) =
        suffixes.partition(|it| matches!(*it, "w" | "n"));
    let read = |cpu: Features| {
        readings.iter().find_map(|(name, marks, cond)| {
            let marks =
                *marks | Marks::WIDE.when(widths.contains(&"w") && cpu.has(Features::THUMB));
            let reader = Reader { symbols, cpu, marks, cond: *cond, data_type: &data_type };
            reader.plain(name, operands).or_else(|| reader.with_address(name, operands))
        })
    };
    match read(cpu) {
        Some(Parsed { inst, address: None })
            if widths.contains(&"n") && inst.encode_narrow(cpu).is_none() =>
        {
            Err("this has no 16-bit encoding")
        }
        Some(parsed) => Ok(parsed),
        None if readings.is_empty() => Err("unknown instruction"),
        None => {
            let has_row = |name: &str| {
                BY_MNEMONIC
                    .get(name)
                    .is_none_or(|rows| rows.iter().any(|row| row.op.exists_on(cpu)))
            };
            match readings.iter().any(|reading| has_row(&reading.0)) {
                true => Err(NO_SUCH_FORM),
                false => Err("the target lacks this instruction"),
            }
        }
    }
}

/// `None` if `word` is no such mnemonic.
fn parse_old_vfp(
    word: &str,
    operands: &str,
    symbols: &Symbols,
    cpu: Features,
) -> Option<Outcome<Parsed>> {
    let (list, number) =
        (split_list(operands), |text: &str| Scanner::new(text, symbols).whole(Scanner::number));
    let conditional = word
        .split_at_checked(word.len().saturating_sub(2))
        .filter(|it| condition_named(it.1).is_some());
    let mut readings = [(word, "")].into_iter().chain(conditional);
    let (modern, cond) =
        readings.find_map(|(name, cond)| Some((modern_vfp(name, &list, number)?, cond)))?;
    let (name, data_type) =
        modern.mnemonic.split_at(modern.mnemonic.find('.').unwrap_or(modern.mnemonic.len()));
    let parsed = parse(&format!("{name}{cond}{data_type}"), &modern.operands, symbols, cpu);
    if !modern.has_format_word {
        return Some(parsed);
    }
    // The instruction counts words, and an odd count marks this form.
    Some(parsed.and_then(|Parsed { inst, address }| {
        let bits = inst.encode(cpu).filter(|_| matches!(inst.detail, Detail::DoubleList { .. }));
        Ok(Parsed { inst: raw(bits.ok_or(NO_SUCH_FORM)? | 1, inst.cond, cpu), address })
    }))
}

/// A 32-bit instruction that the table has no row for.
fn raw(bits: u32, cond: Cond, cpu: Features) -> Inst {
    Inst::new(Op::Raw, [], Detail::Number(bits))
        .when(cond)
        .marked(Marks::WIDE.when(cpu.has(Features::THUMB)))
}

struct Reader<'a> {
    symbols: &'a Symbols,
    cpu: Features,
    marks: Marks,
    cond: Cond,
    data_type: &'a [&'a str],
}

impl Reader<'_> {
    fn blank(&self, op: Op, detail: Detail) -> Inst {
        Inst::new(op, [], detail).when(self.cond).marked(self.marks)
    }

    fn encodes(&self, inst: &Inst) -> bool {
        inst.encode(self.cpu).is_some()
            || self.cpu.has(Features::THUMB) && inst.encode_narrow(self.cpu).is_some()
    }

    fn plain(&self, name: &str, operands: &str) -> Option<Parsed> {
        let list = split_list(operands);
        let rewritten = match (name, &list[..]) {
            ("neg", _) => Some(("rsb", format!("{operands}, #0"))),
            ("rrx", _) => Some(("mov", format!("{operands}, rrx"))),
            (_, [to, by]) if SHORTHANDS.contains(&name) => {
                Some(("mov", format!("{to}, {to}, {name} {by}")))
            }
            (_, [to, from, by]) if SHORTHANDS.contains(&name) => {
                Some(("mov", format!("{to}, {from}, {name} {by}")))
            }
            ("bkpt", []) => Some(("bkpt", "#0".to_owned())),
            ("pkhtb", [to, top, bottom]) => Some(("pkhbt", format!("{to}, {bottom}, {top}"))),
            _ => None,
        };
        let inst = match rewritten {
            Some((name, operands)) => self.by_rows(name, &operands),
            // The result may be left out where it is the first operand too.
            None => self
                .with_opposites(name, operands)
                .or_else(|| self.with_rotation(name, &list))
                .or_else(|| self.stand_in(name, &list))
                .or_else(|| {
                    let can_omit = !matches!(
                        name,
                        "cmp" | "cmn" | "tst" | "teq" | "mov" | "mvn" | "vmov" | "ldrd" | "strd"
                    );
                    let is_short = list.len() == 2
                        || list.len() == 3
                            && SHORTHANDS
                                .iter()
                                .any(|it| list[2].to_ascii_lowercase().starts_with(it));
                    (can_omit && is_short)
                        .then(|| self.with_opposites(name, &format!("{}, {operands}", list[0])))?
                }),
        };
        Some(Parsed { inst: inst?, address: None })
    }

    /// An A32 constant that is written as a byte and how far it is rotated. The carry flag can tell.
    fn with_rotation(&self, name: &str, list: &[&str]) -> Option<Inst> {
        let [registers @ .., byte, rotation] = list else { return None };
        let number =
            |text| u8::try_from(Scanner::new(text, self.symbols).whole(Scanner::number)?).ok();
        let (byte, rotation) =
            (number(byte)?, number(rotation).filter(|it| it % 2 == 0 && *it < 32)?);
        let inst = self.by_rows(name, &format!("{}, #0", registers.join(", ")))?;
        let is_rotated = matches!(inst.detail, Detail::Imm(_)) && !self.cpu.has(Features::THUMB);
        let bits = inst.encode(self.cpu).filter(|_| is_rotated)?;
        Some(raw(bits | u32::from(rotation) << 7 | u32::from(byte), inst.cond, self.cpu))
    }

    /// Another instruction that does the same, for operands that `name` has no row for.
    fn stand_in(&self, name: &str, list: &[&str]) -> Option<Inst> {
        match (name, list) {
            ("vmov", [to, from]) => {
                self.by_rows("vorr", &format!("{to}, {from}, {from}")).or_else(|| {
                    // A copy of an S register needs no type.
                    Scanner::new(from, self.symbols).whole(Scanner::register)?;
                    let typed = Reader { data_type: &["f32"], ..*self };
                    self.data_type.is_empty().then(|| typed.by_rows(name, &list.join(", ")))?
                })
            }
            ("mov", [to, from])
                if self.marks.has(Marks::SETS_FLAGS) && to.eq_ignore_ascii_case("pc") =>
            {
                Reader { marks: Marks::NONE, ..*self }.by_rows("subs", &format!("{to}, {from}, #0"))
            }
            // A32 has these only with an offset after the access.
            (
                "ldrt" | "strt" | "ldrbt" | "strbt" | "ldrht" | "strht" | "ldrsbt" | "ldrsht",
                [value, address],
            ) => self.by_rows(name, &format!("{value}, {address}, #0")),
            ("srsia" | "srsib" | "srsda" | "srsdb", [mode]) => {
                let (mode, back) = mode.strip_suffix('!').map_or((*mode, ""), |mode| (mode, "!"));
                self.by_rows(name, &format!("sp{back}, {mode}"))
            }
            // Older syntax has `pc` for the flags.
            ("mrc", [coprocessor, opcode, "pc" | "r15", rest @ ..]) => self
                .by_rows(name, &format!("{coprocessor}, {opcode}, apsr_nzcv, {}", rest.join(", "))),
            // T32 has no list of one high register.
            ("ldm" | "stm" | "ldmdb" | "stmdb", [base, only]) => {
                let value =
                    only.strip_prefix('{')?.strip_suffix('}').filter(|it| !it.contains(','))?;
                let address = match (name.ends_with("db"), base.strip_suffix('!')) {
                    (false, None) => format!("[{base}]"),
                    (false, Some(base)) => format!("[{base}], #4"),
                    (true, None) => format!("[{base}, #-4]"),
                    (true, Some(base)) => format!("[{base}, #-4]!"),
                };
                self.by_rows(
                    if name.starts_with("ld") { "ldr" } else { "str" },
                    &format!("{value}, {address}"),
                )
            }
            (_, [to, a, b]) => {
                self.by_rows(MIRRORS.iter().find(|it| it.0 == name)?.1, &format!("{to}, {b}, {a}"))
            }
            _ => None,
        }
    }

    fn with_opposites(&self, name: &str, operands: &str) -> Option<Inst> {
        self.by_rows(name, operands).or_else(|| {
            let (registers, last) = operands.rsplit_once(',')?;
            let constant = Scanner::new(last, self.symbols).whole(Scanner::bits)? as i32;
            let mut opposites = OPPOSITES.iter().filter(|it| it.0 == name);
            opposites.find_map(|(_, other, sign)| {
                self.by_rows(other, &format!("{registers}, #{sign}({constant})"))
            })
        })
    }

    fn by_rows(&self, name: &str, operands: &str) -> Option<Inst> {
        use Element::*;
        let elements = [None, S8, S16, S32, S64, U8, U16, U32, U64, F16, F32, F64, P8, P64];
        let may_have_lanes = name.starts_with('v') || !self.data_type.is_empty();
        let lanes = elements
            .into_iter()
            .filter(|_| may_have_lanes)
            .map(|element| Detail::Lanes { element, number: 0 });
        let details = [Detail::None].into_iter().chain(lanes);
        let mut rows = BY_MNEMONIC.get(name)?.iter().filter(|row| row.op.exists_on(self.cpu));
        rows.find_map(|row| details.clone().find_map(|detail| self.by_row(row, detail, operands)))
    }

    fn by_row(&self, row: &Row, detail: Detail, operands: &str) -> Option<Inst> {
        let (mut inst, mut scanner) =
            (self.blank(row.op, detail), Scanner::new(operands, self.symbols));
        let mut is_separated = true;
        for field in row.form.operands {
            is_separated = is_separated || scanner.eat(",");
            let before = scanner.rest.len();
            field.parse(&mut scanner, &mut inst)?;
            if scanner.rest.len() != before && !std::mem::take(&mut is_separated) {
                return None;
            }
        }
        let is_complete = scanner.at_end() && !operands.ends_with(',');
        (is_complete && self.encodes(&inst) && self.has_data_type(&inst)).then_some(inst)
    }

    /// A type that is written may say more than the instruction needs: `.u32` will do for `.i32` or `.32`.
    fn has_data_type(&self, inst: &Inst) -> bool {
        let mut text = String::new();
        inst.op.row().form.data_type.inspect(|field| field.print(inst, &mut text));
        let needed: Vec<&str> = text.split('.').skip(1).collect();
        if needed.is_empty() {
            return self.data_type.is_empty() || inst.op.row().mnemonic.starts_with('v');
        }
        let serves = |(written, needed): (&&str, &&str)| match needed.strip_prefix('i') {
            Some(width) => written.strip_prefix(['i', 's', 'u']) == Some(width),
            None => written == needed || written.trim_start_matches(char::is_alphabetic) == *needed,
        };
        let is_lane_move =
            self.data_type.is_empty() && needed == ["32"] && inst.op.row().mnemonic == "vmov";
        is_lane_move
            || self.data_type.len() == needed.len()
                && self.data_type.iter().zip(&needed).all(serves)
    }

    /// The instructions whose last operand may be a label or a symbol.
    fn with_address(&self, name: &str, operands: &str) -> Option<Parsed> {
        let (registers, last) = operands.rsplit_once(',').unwrap_or(("", operands));
        let mut scanner = Scanner::new(last, self.symbols);
        let first =
            || Scanner::new(registers, self.symbols).whole(Scanner::register).map(Reg::from);
        let low = || {
            first().filter(|reg| {
                reg.as_physical().is_some_and(|reg| reg.is_core() && reg.number() < 8)
            })
        };
        let row = BY_MNEMONIC
            .get(name)?
            .iter()
            .find(|row| row.op.exists_on(self.cpu) || row.op == Op::Adr)?;
        let mut inst = self.blank(row.op, Detail::None);
        if self.marks.has(Marks::SETS_FLAGS) || { scanner }.register().is_some() {
            return None;
        }
        match row.op {
            Op::B | Op::Bl | Op::Blx if registers.is_empty() => {}
            Op::Cbz | Op::Cbnz if self.cond == Cond::Always => inst.regs[1] = low()?,
            Op::Adr => {
                inst.regs[0] =
                    first().filter(|reg| reg.as_physical().is_some_and(|reg| reg.is_core()))?
            }
            Op::Ldr | Op::Vldr if scanner.eat("=") => {
                (inst.op, inst.regs[0]) = (Op::LoadLiteral, first()?);
                let load =
                    Inst::new(row.op, [inst.regs[0], Reg::PC], Detail::offset(0, Align::WORD));
                self.encodes(&load).then_some(())?;
            }
            Op::Movw | Op::Movt => {
                scanner.eat("#");
                let (operator, shift) =
                    if row.op == Op::Movw { (":lower16:", 0) } else { (":upper16:", 16) };
                scanner.expect(operator)?;
                inst = self.by_rows(name, &format!("{registers}, #0"))?;
                if let Some(bits) = scanner.whole(Scanner::bits) {
                    inst.detail = Detail::Number(bits >> shift & 0xffff);
                    return Some(Parsed { inst, address: None });
                }
            }
            Op::Ldr
            | Op::Ldrb
            | Op::Ldrh
            | Op::Ldrsb
            | Op::Ldrsh
            | Op::Ldrd
            | Op::Vldr
            | Op::Str
            | Op::Strb => {
                inst = self.by_rows(name, &format!("{registers}, [pc]"))?;
            }
            _ => return None,
        }
        let address = scanner.value()?;
        scanner.at_end().then_some(Parsed { inst, address: Some(address) })
    }
}
