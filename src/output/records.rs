//! The sections that say something about the code: tables of functions, and strings about the module.

use object::elf;

use super::sections::{ALLOC, EXCLUDE, Header, LINK_ORDER, MERGE, STRINGS, WRITE};
use crate::ir::{Associate, FunctionRecord, Module, RecordField, StringSection, SymbolId};

const LINKER_OPTIONS: elf::SectionType = elf::SectionType(0x6fff_4c01);
const DEPENDENT_LIBRARIES: elf::SectionType = elf::SectionType(0x6fff_4c04);

/// A function's entry in `.stack_sizes`, which `llvm-readelf --stack-sizes` reads.
pub fn stack_size(bytes: u32) -> FunctionRecord {
    let fields = vec![RecordField::Start, RecordField::Compressed(bytes.into())];
    FunctionRecord { section: b".stack_sizes".to_vec(), is_loaded: false, fields }
}

/// The section of a record, which the linker drops along with its function.
pub fn record_header<'a>(
    module: &Module,
    function: SymbolId,
    record: &'a FunctionRecord,
) -> Header<'a> {
    let flags = if record.is_loaded { ALLOC | WRITE | LINK_ORDER } else { LINK_ORDER };
    Header {
        comdat: module.symbols[function].comdat,
        associate: Some(Associate::Symbol(function)),
        ..Header::new(&record.section[..], elf::SHT_PROGBITS, flags)
    }
}

pub fn strings_header(section: StringSection) -> Header<'static> {
    let merged = |name: &'static str, kind| Header {
        entry_size: 1,
        ..Header::new(name.as_bytes(), kind, MERGE | STRINGS)
    };
    match section {
        StringSection::Comment => merged(".comment", elf::SHT_PROGBITS),
        StringSection::CommandLine => merged(".GCC.command.line", elf::SHT_PROGBITS),
        StringSection::DependentLibraries => merged(".deplibs", DEPENDENT_LIBRARIES),
        StringSection::LinkerOptions => {
            Header::new(&b".linker-options"[..], LINKER_OPTIONS, EXCLUDE)
        }
    }
}
