//! The records that declare variables, functions, aliases, ifuncs and comdats.

use super::Bitcode;
use super::codes::{self, Fields, module, unknown};
use super::stream::corrupt;
use crate::error::{Error, Result};
use crate::ir::{TlsModel, Visibility};
use crate::llvm::attributes::convention;
use crate::llvm::constant::Operand;
use crate::llvm::header::{Global, GlobalKind, Header, Linkage};
use crate::table::Run;

const NO_DEDUPLICATION: u64 = 4;

impl Bitcode<'_> {
    pub(super) fn read_global(
        &self,
        code: u64,
        mut fields: Fields,
        sections: &[Run<u8>],
        header: &mut Header,
    ) -> Result<()> {
        let (start, length) = (fields.take()?, fields.take()?);
        if start.saturating_add(length) > header.names.len() as u64 {
            return Err(corrupt("a name lies outside the string table"));
        }
        let name = Run::new(start as usize..(start + length) as usize);
        if code == module::COMDAT {
            header.comdats.push((name, fields.take()? != NO_DEDUPLICATION));
            return Ok(());
        }
        if header.globals.len() != header.constants.list.len() {
            return Err(corrupt("a global comes after the constants"));
        }
        // Writers leave out the fields at the end that are zero.
        let field = |index: usize| fields.0.get(index).copied().unwrap_or(0);
        let operand = |index| Operand(field(index) as u32);
        let optional = |index| field(index).checked_sub(1).map(|number| number as u32);
        let section = |index| match optional(index) {
            Some(number) => {
                sections.get(number as usize).copied().ok_or_else(|| corrupt("a section"))
            }
            None => Ok(Run::EMPTY),
        };
        let ty = self.types.get(field(0))?;
        let base = |kind| Ok::<_, Error>(Global::new(name, kind, ty, linkage(field(3))?));
        let global = match code {
            module::VARIABLE => Global {
                align: codes::align(field(4))?,
                section: section(5)?,
                visibility: visibility(field(6)),
                thread_local: thread_local(field(7)),
                unnamed_address: field(8) == 1,
                is_initialized_outside: field(9) != 0,
                comdat: optional(11),
                attributes: self.attributes.list(field(12))?,
                is_dso_local: field(13) != 0,
                ..base(GlobalKind::Variable {
                    initialiser: optional(2).map(Operand),
                    is_constant: field(1) & 1 != 0,
                })?
            },
            module::FUNCTION if field(10) != 0 || field(13) != 0 => {
                return Err(Error::unsupported("prefix or prologue data on a function"));
            }
            module::FUNCTION => Global {
                attributes: self.attributes.list(field(4))?,
                align: codes::align(field(5))?,
                section: section(6)?,
                visibility: visibility(field(7)),
                unnamed_address: field(9) == 1,
                comdat: optional(12),
                is_dso_local: field(15) != 0,
                ..base(GlobalKind::Function {
                    convention: convention(field(1))?,
                    is_defined: field(2) == 0,
                    personality: optional(14).map(Operand),
                })?
            },
            module::ALIAS => Global {
                visibility: visibility(field(4)),
                thread_local: thread_local(field(6)),
                unnamed_address: field(7) == 1,
                is_dso_local: field(8) != 0,
                ..base(GlobalKind::Alias(operand(2)))?
            },
            _ => Global {
                visibility: visibility(field(4)),
                is_dso_local: field(5) != 0,
                ..base(GlobalKind::Ifunc(operand(2)))?
            },
        };
        header.globals.push(global);
        header.number_global();
        Ok(())
    }
}

fn linkage(code: u64) -> Result<Linkage> {
    Ok(match code {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 | 16 => Linkage::WEAK,
        17 => Linkage::WEAK_ODR,
        18 => Linkage::LINK_ONCE,
        19 => Linkage::LINK_ONCE_ODR,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        _ => return Err(unknown("linkage", code)),
    })
}

fn visibility(code: u64) -> Visibility {
    match code {
        1 => Visibility::Hidden,
        2 => Visibility::Protected,
        _ => Visibility::Default,
    }
}

fn thread_local(code: u64) -> Option<TlsModel> {
    match code {
        0 => None,
        2 => Some(TlsModel::LocalDynamic),
        3 => Some(TlsModel::InitialExec),
        4 => Some(TlsModel::LocalExec),
        _ => Some(TlsModel::GeneralDynamic),
    }
}
