//! The table of types, which every other record refers to by number.

use super::codes::{Fields, ty, unknown};
use super::stream::{Cursor, Record, corrupt};
use crate::error::{Error, Result};
use crate::ir::Type;
use crate::llvm::types::{Ty, Types, foreign_type, typed_pointers};
use crate::table::{Pool, Run};

#[derive(Clone, Copy, Debug)]
pub struct FunctionType {
    pub result: Ty,
    pub params: Run<Ty>,
    pub variadic: bool,
}

#[derive(Debug, Default)]
pub struct TypeTable {
    numbered: Vec<Ty>,
    functions: Vec<FunctionType>,
    pub params: Pool<Ty>,
}

impl TypeTable {
    #[inline(always)]
    pub fn get(&self, number: u64) -> Result<Ty> {
        self.numbered.get(number as usize).copied().ok_or_else(|| corrupt("an unknown type"))
    }

    #[inline]
    pub fn function(&self, ty: Ty) -> Result<FunctionType> {
        match ty {
            Ty::Function(index) => Ok(self.functions[index as usize]),
            _ => Err(corrupt("what is called has no function type")),
        }
    }

    pub fn read(&mut self, mut cursor: Cursor, types: &mut Types) -> Result<()> {
        let (mut record, mut members) = (Record::default(), Vec::new());
        while let Some(code) = cursor.next_record(&mut record)? {
            let mut fields = Fields(&record.operands);
            let ty = match code {
                ty::COUNT | ty::NAME => continue,
                ty::VOID => Ty::Void,
                ty::HALF => Ty::Number(Type::F16),
                ty::BFLOAT => Ty::Number(Type::BF16),
                ty::FLOAT => Ty::Number(Type::F32),
                ty::DOUBLE => Ty::Number(Type::F64),
                ty::FP128 => Ty::Number(Type::F128),
                ty::INTEGER => Ty::int(fields.take()?)?,
                ty::POINTER => Ty::POINTER,
                ty::METADATA => Ty::Metadata,
                ty::LABEL | ty::OPAQUE | ty::TOKEN => Ty::Opaque,
                ty::ARRAY => {
                    let count = fields.take()?;
                    types.add_array(self.get(fields.take()?)?, count)?
                }
                ty::VECTOR => {
                    let (lanes, lane) = (fields.take()?, self.get(fields.take()?)?);
                    if fields.optional() != 0 {
                        return Err(Error::unsupported("scalable vectors"));
                    }
                    Ty::vector(lane, lanes)?
                }
                ty::STRUCT | ty::NAMED_STRUCT | ty::FUNCTION => {
                    let flag = fields.take()? != 0;
                    members.clear();
                    for &number in fields.0 {
                        members.push(self.get(number)?);
                    }
                    if code == ty::FUNCTION {
                        self.add_function(&members, flag)?
                    } else {
                        types.add_struct(&members, flag)?
                    }
                }
                ty::TYPED_POINTER => return Err(typed_pointers()),
                ty::X86_FP80 => return Err(foreign_type("x86_fp80")),
                ty::PPC_FP128 => return Err(foreign_type("ppc_fp128")),
                ty::X86_MMX => return Err(foreign_type("x86_mmx")),
                ty::X86_AMX => return Err(foreign_type("x86_amx")),
                ty::TARGET => return Err(foreign_type("target")),
                _ => return Err(unknown("type record", code)),
            };
            self.numbered.push(ty);
        }
        Ok(())
    }

    fn add_function(&mut self, types: &[Ty], variadic: bool) -> Result<Ty> {
        let (&result, params) = types.split_first().ok_or_else(|| corrupt("a function type"))?;
        let params = self.params.add(params.iter().copied());
        self.functions.push(FunctionType { result, params, variadic });
        Ok(Ty::Function(self.functions.len() as u32 - 1))
    }
}
