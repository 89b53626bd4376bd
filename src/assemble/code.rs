//! Statements that are instructions.

use super::instruction::{self, NO_SUCH_FORM, Parsed, condition_named};
use super::items::word;
use super::stream::{Cursor, Item, Recipe};
use super::text::{Outcome, split_list};
use crate::machine::{Cond, Detail, Inst, Marks, Op, Source};
use crate::target::Features;

/// Appends an instruction. If the cursor's core lacks it, it may be one of `also`.
pub fn instruction(cursor: &mut Cursor, mnemonic: &str, operands: &str, also: Features) -> Outcome {
    let is_pattern = |text: &&str| text.len() < 4 && text.chars().all(|it| "te".contains(it));
    if let Some(pattern) = mnemonic.strip_prefix("it").filter(is_pattern) {
        return it(cursor, pattern, operands);
    }
    cursor.retarget();
    let operands = &cursor.pinned(operands);
    if let Some(cond) = mnemonic.strip_prefix("adrl").and_then(condition_named) {
        return long_address(cursor, cond, operands);
    }
    let mut parsed = instruction::parse(mnemonic, operands, cursor.symbols, cursor.cpu);
    if parsed.is_err() && !cursor.cpu.has(also) {
        cursor.cpu |= also;
        cursor.retarget();
        parsed = instruction::parse(mnemonic, operands, cursor.symbols, cursor.cpu);
    }
    let announced = cursor.stream.current.announced.pop();
    let is_within_block = cursor.stream.is_in_it_block();
    let is_symbolic =
        |parsed: &Parsed| parsed.address.as_ref().is_some_and(|it| it.as_number().is_none());
    let bytes = match parsed {
        Ok(parsed) if !is_symbolic(&parsed) => {
            let item = cursor.maker().instruction(parsed, announced, is_within_block)?;
            let (Item::Inst(inst) | Item::Referring(inst, _)) = item else {
                unreachable!("it is no data")
            };
            return cursor.append(&item, size(&inst, cursor.cpu, announced));
        }
        Ok(parsed) => size_with_address(&parsed.inst, cursor.cpu, announced),
        // Its operands may need a constant that is not known yet.
        Err(NO_SUCH_FORM) => (!cursor.is_thumb()).then_some(4),
        Err(message) => return Err(message),
    };
    let recipe = Recipe::Instruction { announced, is_within_block };
    cursor.put_off(recipe, &format!("{mnemonic} {operands}"), stand_in(), bytes)
}

fn stand_in() -> Item {
    Item::Inst(Inst::new(Op::Nop, [], Detail::None))
}

/// The bytes of an instruction whose bits are known, unless it may need an `it` of its own.
fn size(inst: &Inst, cpu: Features, announced: Option<Cond>) -> Option<u32> {
    match inst.op {
        Op::LoadLiteral => size_with_address(inst, cpu, announced),
        _ if !cpu.has(Features::THUMB) => Some(4),
        _ if inst.cond != Cond::Always && announced.is_none() => None,
        Op::Raw => Some(if inst.marks.has(Marks::WIDE) { 4 } else { 2 }),
        // The encoder may find a shorter way to add all ones.
        _ if matches!(inst.detail, Detail::Imm(constant) if constant.value() == u32::MAX) => None,
        _ => Some(if inst.encode_narrow(cpu).is_some() { 2 } else { 4 }),
    }
}

/// The bytes of an instruction with an address, if they do not depend on that.
fn size_with_address(inst: &Inst, cpu: Features, announced: Option<Cond>) -> Option<u32> {
    let is_wide =
        inst.marks.has(Marks::WIDE) || matches!(inst.op, Op::Bl | Op::Blx | Op::Movw | Op::Movt);
    let is_fixed = match inst.op {
        Op::LoadLiteral if cpu.has(Features::EXECUTE_ONLY) => false,
        _ if !cpu.has(Features::THUMB) => true,
        _ => is_wide && (inst.cond == Cond::Always || announced.is_some()),
    };
    is_fixed.then_some(4)
}

fn it(cursor: &mut Cursor, pattern: &str, operand: &str) -> Outcome {
    let first = condition_named(&operand.to_ascii_lowercase()).filter(|&cond| cond != Cond::Always);
    let first = first.ok_or("expected a condition")?;
    if cursor.stream.is_in_it_block() {
        return Err("the `it` before it is not over");
    }
    if cursor.is_thumb() {
        let later =
            pattern.chars().map(|letter| if letter == 't' { first } else { first.inverse() });
        let mask = later.clone().fold(0, |mask, cond| mask << 1 | cond as u32 & 1);
        let bits = (first as u32) << 4 | (mask << 1 | 1) << (3 - pattern.len());
        cursor.retarget();
        cursor.append(&Item::Inst(Inst::new(Op::It, [], Detail::Number(bits))), Some(2))?;
        cursor.stream.current.announced = later.rev().chain([first]).collect();
    }
    Ok(())
}

/// `adrl`, which is always two instructions.
fn long_address(cursor: &mut Cursor, cond: Cond, operands: &str) -> Outcome {
    let [to, label] = split_list(operands)[..] else {
        return Err("expected a register and a label");
    };
    let to = cursor.scan(to).whole(Source::register).filter(|reg| reg.is_core());
    let to = to.ok_or("expected a register")?.into();
    if cursor.is_thumb() {
        return Err("only A32 has this instruction");
    }
    let here = cursor.here();
    for is_second in [false, true] {
        let recipe = Recipe::LongAddress { to, cond, here: here.clone(), is_second };
        cursor.put_off(recipe, label, stand_in(), Some(4))?;
    }
    Ok(())
}

/// An instruction that is given as a number, of `size` bytes if that is said.
pub fn raw(cursor: &mut Cursor, text: &str, size: Option<u8>) -> Outcome {
    let bits = word(cursor.number(text)?)?;
    if bits > 0xffff && size == Some(2) {
        return Err("this does not fit 16 bits");
    }
    let is_wide = bits > 0xffff || size == Some(4);
    let inst = Inst::new(Op::Raw, [], Detail::Number(bits));
    cursor.retarget();
    cursor.stream.current.announced.pop();
    let bytes = if is_wide || !cursor.is_thumb() { 4 } else { 2 };
    cursor.append(
        &Item::Inst(inst.marked(Marks::WIDE.when(is_wide && cursor.is_thumb()))),
        Some(bytes),
    )
}
