//! Following a [`Recipe`]: from the text of an instruction or a datum to what it comes to.

use super::instruction::{self, Parsed};
use super::scan::Scanner;
use super::stream::{Cursor, Item, Pending, Recipe, Stream};
use super::symbols::{LabelData, Symbols, Value};
use super::text::{Outcome, split_word};
use crate::machine::{
    Cond, Detail, Expression, Inst, Label, ModifiedImm, Op, Operator, PReg, Reference, Reg,
    RegKind, Source, Term,
};
use crate::target::{Endian, Features, Isa};

pub const COUNTS_FROM_ELSEWHERE: &str = "it counts from a label in another section or function";
const UNKNOWN_PLACE: &str = "its place in the section is not known";

/// Makes the items of one stream.
pub struct Maker<'a> {
    pub stream: &'a mut Stream,
    pub symbols: &'a mut Symbols,
    pub cpu: Features,
}

impl Maker<'_> {
    pub fn make(&mut self, recipe: &Recipe, text: &str) -> Outcome<Item> {
        match *recipe {
            Recipe::Instruction { announced, is_within_block } => {
                let (mnemonic, operands) = split_word(text);
                let parsed = instruction::parse(mnemonic, operands.trim(), self.symbols, self.cpu)?;
                self.instruction(parsed, announced, is_within_block)
            }
            Recipe::LongAddress { to, cond, ref here, is_second } => {
                let distance = self.offset_from(here, text)? - 8;
                long_address(to, distance, is_second).map(|inst| Item::Inst(inst.when(cond)))
            }
            Recipe::Datum { size } => self.datum(text, size),
            Recipe::Leb128 { is_signed } => {
                Ok(Item::Bytes(leb128(self.number(text)?, is_signed), 1))
            }
            Recipe::Fill { ref pattern } => {
                let count =
                    self.number(text)?.try_into().map_err(|_| "the size is out of range")?;
                Ok(Item::Bytes(pattern.clone(), count))
            }
            Recipe::Org { ref here, fill } => {
                let gap = match self.number(text) {
                    Ok(_) if self.stream.header.is_none() => {
                        return Err("in a function it must count from a label");
                    }
                    Ok(offset) => offset.saturating_sub(self.offset_of(here)?.into()),
                    Err(_) => self.offset_from(here, text)?,
                };
                Ok(Item::Bytes(
                    vec![fill],
                    gap.try_into().map_err(|_| "this would move backwards")?,
                ))
            }
            Recipe::Padding { ref here, align, most, ref pattern } => {
                let gap = u64::from(self.offset_of(here)?.wrapping_neg() % align);
                Ok(match pattern {
                    _ if gap > most || gap == 0 => Item::Bytes(Vec::new(), 0),
                    None => Item::Inst(Inst::new(Op::Align, [], Detail::Number(align))),
                    Some(unit) if gap.is_multiple_of(unit.len() as u64) => {
                        Item::Bytes(unit.clone(), gap / unit.len() as u64)
                    }
                    Some(_) => return Err("the padding is no whole number of its units"),
                })
            }
        }
    }

    fn number(&self, text: &str) -> Outcome<i64> {
        Scanner::new(text, self.symbols).whole(Scanner::number).ok_or("expected a constant")
    }

    pub fn value(&self, text: &str) -> Outcome<Value> {
        let value = Scanner::new(text, self.symbols).whole(Scanner::value);
        value.ok_or("expected a constant, or a sum of it and addresses")
    }

    fn own_label(&self, name: &str) -> Option<LabelData> {
        self.symbols.labels.get(name).copied().filter(|label| label.stream == self.stream.origin)
    }

    /// How far the label `here` is from the start of the stream.
    fn offset_of(&self, here: &str) -> Outcome<u32> {
        let position = self.symbols.labels[here].position;
        (position.fragment == self.stream.origin).then_some(position.offset).ok_or(UNKNOWN_PLACE)
    }

    /// How far the address in `text` is past the label `here`.
    fn offset_from(&self, here: &str, text: &str) -> Outcome<i64> {
        let Value { plus: Some(name), minus: None, constant, .. } = self.value(text)? else {
            return Err("expected a label");
        };
        let to =
            self.own_label(&name).ok_or("its label must be in the same section or function")?;
        let (to, from) = (to.position, self.symbols.labels[here].position);
        let distance = (i64::from(to.offset) - i64::from(from.offset)).wrapping_add(constant);
        (to.fragment == from.fragment).then_some(distance).ok_or(UNKNOWN_PLACE)
    }

    /// An address that the linker fills in.
    pub fn linked(&mut self, name: &str) -> Term {
        match self.symbols.operands.get(name) {
            Some(&symbol) => Term::Symbol(symbol),
            None => Term::Named(self.stream.intern(name)),
        }
    }

    /// A value for data, a pool or a `movw`.
    fn expression(&mut self, value: &Value) -> Outcome<Reference> {
        let name = value.plus.as_deref().ok_or("an address can only be taken away from another")?;
        let base = match &value.minus {
            Some(base) => self.own_label(base).ok_or(COUNTS_FROM_ELSEWHERE)?.label,
            None => Label::NONE,
        };
        let mut addend = word(value.constant)? as i32;
        let term = match self.own_label(name) {
            Some(own) if base != Label::NONE && value.operator == Operator::Plain => {
                addend = addend.wrapping_add(self.symbols.is_thumb_function(name).into());
                Term::Label(own.label)
            }
            _ => self.linked(name),
        };
        Ok(Reference::Expression(Expression { term, operator: value.operator, addend, base }))
    }

    fn datum(&mut self, text: &str, size: u8) -> Outcome<Item> {
        let value = self.value(text)?;
        if let Some(number) = value.as_number() {
            return integer(number, size, self.stream.function.attributes.target.endian);
        }
        let op = datum_op(size).ok_or("an address has only 32 bits")?;
        Ok(Item::Referring(Inst::new(op, [], Detail::None), self.expression(&value)?))
    }

    pub fn instruction(
        &mut self,
        Parsed { inst, address }: Parsed,
        announced: Option<Cond>,
        is_within_block: bool,
    ) -> Outcome<Item> {
        if announced.is_some_and(|cond| cond != inst.cond) {
            return Err("its condition is not the one that the `it` before it gives");
        }
        if is_within_block && inst.branches() && inst.op != Op::Svc {
            return Err("a branch must be the last of its IT block");
        }
        let item = match address {
            None => Item::Inst(inst),
            Some(address) if inst.op == Op::LoadLiteral => self.literal(inst, &address)?,
            Some(address) if matches!(inst.op, Op::Movw | Op::Movt) => {
                Item::Referring(inst, self.expression(&address)?)
            }
            Some(address) => Item::Referring(inst, self.target(&inst, &address)?),
        };
        let needs_pool = matches!(item, Item::Referring(Inst { op: Op::LoadLiteral, .. }, _));
        if needs_pool && self.cpu.has(Features::EXECUTE_ONLY) {
            if (Inst { op: Op::Movt, detail: Detail::Number(0), ..inst }).encode(self.cpu).is_none()
            {
                return Err("this needs a literal pool, and the code is execute-only");
            }
            if is_within_block {
                return Err("in execute-only code this is two instructions: leave out the `it`");
            }
        }
        Ok(item)
    }

    /// Where a branch, a load or an `adr` leads.
    fn target(&mut self, inst: &Inst, address: &Value) -> Outcome<Reference> {
        let (Some(name), None, Operator::Plain) = (&address.plus, &address.minus, address.operator)
        else {
            return Err("expected a label");
        };
        let is_branch = matches!(inst.op, Op::B | Op::Bl | Op::Blx);
        let is_thumb = self.cpu.has(Features::THUMB);
        let is_linked = self.symbols.linked.contains(name);
        let term = match self.own_label(name) {
            Some(own) if !is_branch => Term::Label(own.label),
            Some(own)
                if inst.op == Op::Blx && !is_linked && !self.symbols.functions.contains(name) =>
            {
                if own.is_thumb == is_thumb {
                    return Err("its label is in the same instruction set: call it with `bl`");
                }
                let entry = self.entry_name(name, own);
                self.linked(&entry)
            }
            Some(own) if own.is_thumb == is_thumb && !is_linked => Term::Label(own.label),
            _ if is_branch || matches!(inst.op, Op::Ldr | Op::Adr) => self.linked(name),
            _ => return Err("its label must be defined in the same section, or the same function"),
        };
        Ok(Reference::Expression(Expression::new(term, word(address.constant)? as i32)))
    }

    /// Another name for `label`, as a function: only then does a linker change instruction sets for it.
    fn entry_name(&mut self, name: &str, label: LabelData) -> String {
        let entry = format!(".Lentry{name}");
        if self.symbols.labels.insert(entry.clone(), label).is_none() {
            self.stream.labels.push((entry.clone(), label.label));
            self.symbols.entries.push(entry.clone());
        }
        entry
    }

    /// `ldr rN, =value`, which is a move if one will do.
    fn literal(&mut self, inst: Inst, value: &Value) -> Outcome<Item> {
        let is_double = inst.regs[0].as_physical().is_some_and(|reg| reg.kind() == RegKind::Double);
        let constant = match value.as_number() {
            Some(bits) if is_double => {
                return Ok(Item::Referring(inst, Reference::Literal([bits as u64, 0])));
            }
            Some(constant) => word(constant)?,
            None if is_double => return Err("an address has only 32 bits"),
            None => return Ok(Item::Referring(inst, self.expression(value)?)),
        };
        let isa = if self.cpu.has(Features::THUMB) { Isa::T32 } else { Isa::A32 };
        let moves = [
            (Op::Mov, ModifiedImm::new(constant, isa).map(Detail::Imm)),
            (Op::Mvn, ModifiedImm::new(!constant, isa).map(Detail::Imm)),
            (Op::Movw, Some(Detail::Number(constant))),
        ];
        let mut moves =
            moves.into_iter().filter_map(|(op, detail)| Some(Inst { op, detail: detail?, ..inst }));
        Ok(match moves.find(|inst| inst.encode(self.cpu).is_some()) {
            Some(better) => Item::Inst(better),
            None => Item::Referring(inst, Reference::Literal([constant.into(), 0])),
        })
    }
}

impl Cursor<'_> {
    pub fn maker(&mut self) -> Maker<'_> {
        Maker { stream: self.stream, symbols: self.symbols, cpu: self.cpu }
    }

    /// Appends `stand_in`, which takes `bytes` if that is certain, until `recipe` can be followed.
    pub fn put_off(
        &mut self,
        recipe: Recipe,
        text: &str,
        stand_in: Item,
        bytes: Option<u32>,
    ) -> Outcome {
        let (subsection, index) = (self.stream.subsection, self.stream.current.insts.len());
        self.append(&stand_in, bytes)?;
        self.stream.pending.push(Pending {
            recipe,
            text: self.symbols.frozen(text)?,
            cpu: self.cpu,
            item: stand_in,
            subsection,
            index,
            statement: self.statement.clone(),
            function: self.function,
        });
        Ok(())
    }
}

pub fn word(value: i64) -> Outcome<u32> {
    let fits = (-(1 << 31)..1 << 32).contains(&value);
    fits.then_some(value as u32).ok_or("the value does not fit 32 bits")
}

pub fn datum_op(size: u8) -> Option<Op> {
    match size {
        1 => Some(Op::Byte),
        2 => Some(Op::Half),
        4 => Some(Op::Word),
        _ => None,
    }
}

/// The low `size` bytes of `value`, in the order of memory.
pub fn bytes_of(value: i128, size: u8, endian: Endian) -> Vec<u8> {
    let mut bytes = value.to_le_bytes()[..size.into()].to_vec();
    if endian == Endian::Big {
        bytes.reverse();
    }
    bytes
}

pub fn check_fit(value: i64, size: u8) -> Outcome {
    let bits = 8 * u32::from(size);
    let fits = size >= 8 || (-(1 << (bits - 1))..1 << bits).contains(&value);
    fits.then_some(()).ok_or("the value does not fit")
}

pub fn integer(value: i64, size: u8, endian: Endian) -> Outcome<Item> {
    check_fit(value, size)?;
    Ok(match datum_op(size) {
        Some(op) => {
            let bits = value as u32 & u32::MAX >> (32 - 8 * size);
            Item::Inst(Inst::new(op, [], Detail::Number(bits)))
        }
        None => Item::Bytes(bytes_of(value.into(), size, endian), 1),
    })
}

pub fn leb128(mut value: i64, is_signed: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !(if is_signed { -0x40..0x40 } else { 0..0x80 }).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value = if is_signed { value >> 7 } else { (value as u64 >> 7) as i64 };
    }
    bytes.push(value as u8 & 0x7f);
    bytes
}

/// One of two A32 instructions that add `distance` to `pc`.
fn long_address(to: Reg, distance: i64, is_second: bool) -> Outcome<Inst> {
    let length = word(distance.saturating_abs())?;
    let is_near = ModifiedImm::new(length, Isa::A32).is_some();
    if is_near && is_second {
        return Ok(Inst::new(
            Op::Mov,
            [PReg::r(0).into(), Reg::NONE, PReg::r(0).into()],
            Detail::None,
        ));
    }
    let low = if is_near { length } else { length & 0xff << (length.trailing_zeros() & !1) };
    let parts = ModifiedImm::new(low, Isa::A32).zip(ModifiedImm::new(length - low, Isa::A32));
    let (first, second) = parts.ok_or("its label is out of its reach")?;
    let (from, part) = if is_second { (to, second) } else { (Reg::PC, first) };
    Ok(Inst::new(if distance < 0 { Op::Sub } else { Op::Add }, [to, from], Detail::Imm(part)))
}
