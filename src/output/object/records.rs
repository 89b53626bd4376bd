//! The [records](crate::output::records) of an object.

use object::elf;

use super::Object;
use super::symbols::Sym;
use crate::ir::{FunctionRecord, RecordField, SymbolId};
use crate::output::records::{record_header, strings_header};
use crate::output::{Unit, words};

impl<'a> Object<'a> {
    pub(super) fn add_records(&mut self, unit: &Unit) {
        for (_, function) in unit.functions() {
            let annotations = self.sections.annotations(function.symbol);
            for record in annotations.iter().flat_map(|it| &it.records) {
                self.add_record(function.symbol, record);
            }
        }
        for (kind, strings) in &self.module.strings {
            let section = self.sections.find(strings_header(*kind));
            self.section(section).borrow(strings);
        }
    }

    fn add_record(&mut self, function: SymbolId, record: &'a FunctionRecord) {
        let section = self.sections.find(record_header(self.module, function, record));
        let (home, start) = self.address(function).expect("functions are laid out");
        let (code, endian) = (self.symbols.of_section(home), self.endian());
        let length = self.symbols.table[Sym::of(function)].size.into();
        let contents = self.section(section);
        for &field in &record.fields {
            let mut bytes = Vec::new();
            match field {
                RecordField::Start => {
                    contents.relocated_word(elf::R_ARM_ABS32, code, words::word(endian, start));
                }
                RecordField::RelativeStart => {
                    contents.relocated_word(elf::R_ARM_REL32, code, words::word(endian, start));
                }
                RecordField::Length { is_compressed: true } => words::uleb(&mut bytes, length),
                RecordField::Length { .. } => words::put(&mut bytes, endian, length, 4),
                RecordField::Number { value, bytes: size } => {
                    words::put(&mut bytes, endian, value, size.into());
                }
                RecordField::Compressed(value) => words::uleb(&mut bytes, value),
            }
            contents.copy(&bytes);
        }
    }
}
