//! Thread-local variables for C libraries that lack them, as libgcc and compiler-rt emulate them.
//!
//! The symbol of a variable `x` becomes that of a control block, `__emutls_v.x`, which the code
//! gives to `__emutls_get_address`. The block holds the variable's size and alignment, a word for
//! the run time, and the address of its first value, `__emutls_t.x`, or null for zeros.

use super::header::{Global, Header};
use super::symbols::reach;
use crate::ir::{Align, Data, Definition, Linkage, Module, Piece, Place, Symbol, SymbolId};
use crate::table::Run;

const CONTROL_BLOCK_SIZE: u32 = 16;

pub fn emulate(header: &mut Header, module: &mut Module) {
    for id in header.globals.ids().filter(|&id| header.globals[id].thread_local.is_some()) {
        let plain = Global { thread_local: None, ..header.globals[id].clone() };
        let mut variable = module.symbols[id].clone();
        (variable.reach, variable.section) = (reach(&plain, module.relocation), None);
        if variable.linkage == Linkage::Common {
            variable.linkage = Linkage::Weak;
        }
        let definition = match variable.definition {
            Definition::Data(data) => Definition::Data(control_block(module, &variable, data)),
            Definition::Alias { of, .. } => {
                Definition::Alias { of, offset: 0, size: CONTROL_BLOCK_SIZE }
            }
            other => other,
        };
        let name = prefixed(module, b"__emutls_v.", variable.name);
        module.symbols[id] = Symbol { name, definition, align: Align::WORD, ..variable };
    }
    // No DWARF expression finds such a variable.
    if let Some(debug) = &mut header.debug {
        debug.globals.retain(|&(id, _)| header.globals[id].thread_local.is_none());
    }
}

fn control_block(module: &mut Module, variable: &Symbol, data: Data) -> Data {
    let is_zero = matches!(module.pieces[data.pieces], [] | [Piece::Zeros(_)]);
    let template = (!is_zero).then(|| add_template(module, variable, data));
    let is_big_endian = module.target.is_big_endian();
    let word = |word: u32| if is_big_endian { word.to_be_bytes() } else { word.to_le_bytes() };
    let words = module.bytes.add([data.size, variable.align.bytes(), 0].into_iter().flat_map(word));
    let first_value = template.map_or(Piece::Zeros(4), |template| Piece::Address {
        place: Place::Symbol(template),
        addend: 0,
        size: 4,
    });
    let pieces = module.pieces.add([Piece::Bytes(words), first_value]);
    Data { size: CONTROL_BLOCK_SIZE, pieces, writable: true, element_size: 0 }
}

fn add_template(module: &mut Module, variable: &Symbol, data: Data) -> SymbolId {
    let name = prefixed(module, b"__emutls_t.", variable.name);
    let definition = Definition::Data(Data { writable: false, ..data });
    module.symbols.add(Symbol { name, definition, unnamed_address: false, ..variable.clone() })
}

fn prefixed(module: &mut Module, prefix: &[u8], name: Run<u8>) -> Run<u8> {
    let name = [prefix, &module.bytes[name]].concat();
    module.bytes.add(name)
}
