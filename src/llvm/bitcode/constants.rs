//! Blocks of constants, at the top of the module or of a function.

use super::attributes::skip_range;
use super::codes::{self, Fields, constant, letters, signed, unknown};
use super::stream::{Cursor, Item, Record, corrupt};
use super::types::TypeTable;
use crate::error::Result;
use crate::ir::{BlockLabel, SymbolId, Type};
use crate::llvm::constant::{Cast, Constant, Constants, Form, Operand};
use crate::llvm::types::{Ty, Types};

/// Adds the constants of a block to `constants`.
pub fn read(
    mut cursor: Cursor,
    record: &mut Record,
    (table, types): (&TypeTable, &Types),
    constants: &mut Constants,
) -> Result<()> {
    let mut ty = Ty::Number(Type::I32);
    loop {
        let code = match cursor.next(record)? {
            Item::End => return Ok(()),
            Item::Block(_) => continue,
            Item::Record(code) => code,
        };
        let mut fields = Fields(&record.operands);
        let form = match code {
            constant::SET_TYPE => {
                ty = table.get(fields.take()?)?;
                continue;
            }
            constant::NULL => Form::Zero,
            constant::INTEGER => Form::Bits(signed(fields.take()?) & ty.single()?.mask()),
            _ => read_form(code, fields, ty, (table, types), constants)?,
        };
        constants.list.push(Constant { ty, form });
    }
}

fn operand(number: u64) -> Operand {
    Operand(number.try_into().unwrap_or(u32::MAX))
}

fn read_form(
    code: u64,
    mut fields: Fields,
    ty: Ty,
    (table, types): (&TypeTable, &Types),
    constants: &mut Constants,
) -> Result<Form> {
    let mut next_operand = || fields.take().map(operand);
    Ok(match code {
        constant::UNDEF | constant::POISON => Form::Undef,
        constant::WIDE_INTEGER | constant::FLOAT => {
            let start = constants.words.len();
            for &field in fields.0 {
                let bits = if code == constant::FLOAT { field } else { signed(field) };
                constants.words.extend([bits as u32, (bits >> 32) as u32]);
            }
            constants.wide_since(start)
        }
        constant::AGGREGATE => {
            Form::Members(constants.operands.add(fields.0.iter().map(|&n| operand(n))))
        }
        constant::STRING | constant::C_STRING | constant::DATA => {
            let is_terminated = code == constant::C_STRING;
            let width = match types.element(ty) {
                Some(Ty::Number(element)) if matches!(element.bits(), 8 | 16 | 32 | 64) => {
                    element.bytes()
                }
                _ => return Err(corrupt("data whose type is no array of numbers")),
            };
            let count = ty.as_single().map_or(types.member_count(ty), |ty| ty.lanes().into());
            if count != fields.0.len() as u64 + u64::from(is_terminated) {
                return Err(corrupt("data whose length is not its type's"));
            }
            let start = constants.bytes.len();
            if width == 1 {
                constants.bytes.extend(letters(fields.0));
            } else {
                for element in fields.0 {
                    constants.bytes.extend_from_slice(&element.to_le_bytes()[..width as usize]);
                }
            }
            constants.bytes.resize(start + count as usize * width as usize, 0);
            Form::Packed(constants.bytes.since(start))
        }
        constant::BINARY => {
            let op = codes::binary(next_operand()?.0.into(), ty.single()?.lane().is_float())?;
            Form::Binary(op, next_operand()?, next_operand()?)
        }
        constant::CAST => {
            let (cast, _) = (codes::cast(fields.take()?)?, fields.take()?);
            Form::Cast(cast, operand(fields.take()?))
        }
        constant::SELECT => Form::Select(next_operand()?, next_operand()?, next_operand()?),
        constant::COMPARE => {
            let (_, a, b) = (next_operand()?, next_operand()?, next_operand()?);
            Form::Compare(codes::int_condition(fields.take()?)?, a, b)
        }
        constant::OLD_GEP
        | constant::OLD_INBOUNDS_GEP
        | constant::OLD_RANGED_GEP
        | constant::RANGED_GEP
        | constant::GEP => {
            let stepped = table.get(fields.take()?)?;
            if !matches!(code, constant::OLD_GEP | constant::OLD_INBOUNDS_GEP) {
                fields.take()?;
            }
            if code == constant::RANGED_GEP {
                let bits = fields.take()?;
                skip_range(&mut fields, bits)?;
            }
            let operands = fields.0.chunks_exact(2).map(|typed| operand(typed[1]));
            Form::ElementAddress(stepped, constants.operands.add(operands))
        }
        constant::BLOCK_ADDRESS => {
            let (_, function, block) = (next_operand()?, next_operand()?, next_operand()?);
            Form::BlockAddress(BlockLabel { function: SymbolId(function.0), number: block.0 })
        }
        constant::DSO_LOCAL_EQUIVALENT | constant::NO_CFI => {
            let (_, global) = (next_operand()?, next_operand()?);
            Form::Cast(Cast::Resize, global)
        }
        constant::ASM => {
            let (_, flags) = (fields.take()?, fields.take()?);
            let mut string = || -> Result<Vec<u8>> {
                let length = fields.take()?;
                Ok(letters(fields.take_many(length)?).collect())
            };
            constants.add_asm(string()?, &string()?, flags & 1 != 0)
        }
        _ => return Err(unknown("constant record", code)),
    })
}
