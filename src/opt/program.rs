//! What passes may know of the rest of the module: its constants, how its variables are used, and
//! the functions that have been optimised already.
//!
//! Without `--optimize`, and for the builder, it is empty, and every answer is the cautious one.

use std::sync::OnceLock;

use super::library::LibraryFunction;
use super::lookup_tables::LookupTables;
use super::summary::Summary;
use crate::ir::{Align, Linkage, Symbol, SymbolId, Type, Visibility};
use crate::ir::{Data, Definition, Exactness, Function, Inst, Module, Piece, Place, Reach};
use crate::table::{Id, Table};

#[derive(Clone, Copy, Default)]
pub struct SymbolFacts {
    /// A variable that always holds its initial value.
    pub is_constant: bool,
    /// A variable whose address is only ever used to load and store, in this module.
    pub is_private: bool,
    /// How often the module names it.
    pub references: u32,
    /// A function may depend on those of lower levels only, which are optimised first.
    pub level: u32,
    pub has_body: bool,
    /// For a function with a switch, the variable that is set aside for its lookup tables.
    pub lookup_tables: Option<SymbolId>,
    library: Option<LibraryFunction>,
}

/// A function whose own callees have been inlined.
pub struct Finished {
    pub summary: Summary,
    pub body: Function,
}

#[derive(Default)]
pub struct Program {
    pub module: Module,
    pub facts: Table<SymbolId, SymbolFacts>,
    /// Each is set once its function is done, to `None` if that failed.
    pub finished: Table<SymbolId, OnceLock<Option<Box<Finished>>>>,
    /// Whether all functions are finished. Their bodies have then been taken away.
    pub is_complete: bool,
    /// Where in its variable each of the module's pieces starts.
    piece_offsets: Vec<u32>,
}

impl Program {
    pub fn new(module: Module) -> Self {
        let mut program = Self { piece_offsets: vec![0; module.pieces.len()], ..Self::default() };
        for id in module.symbols.ids() {
            let symbol = &module.symbols[id];
            let mut facts = SymbolFacts::default();
            if let Definition::Data(data) = symbol.definition {
                facts.is_constant = !data.writable && symbol.exactness != Exactness::Replaceable;
                let mut offset = 0;
                for at in data.pieces.range() {
                    program.piece_offsets[at] = offset;
                    offset += module.pieces[at].size();
                }
            } else if symbol.is_function && symbol.definition == Definition::Elsewhere {
                // Firmware has its own `malloc`, of which the C library's promises need not hold.
                facts.library = LibraryFunction::named(module.name(id));
            }
            program.facts.push(facts);
            program.finished.push(OnceLock::new());
        }
        Self { module, ..program }
    }

    #[inline]
    pub fn facts(&self, symbol: SymbolId) -> SymbolFacts {
        self.facts.get(symbol.index()).copied().unwrap_or_default()
    }

    #[inline]
    pub fn is_constant(&self, symbol: SymbolId) -> bool {
        self.facts(symbol).is_constant
    }

    #[inline]
    pub fn is_private(&self, symbol: SymbolId) -> bool {
        self.facts(symbol).is_private
    }

    /// Whether `symbol` may be another name for something.
    #[inline]
    pub fn is_alias(&self, symbol: SymbolId) -> bool {
        let symbol = self.module.symbols.get(symbol.index());
        symbol.is_none_or(|symbol| matches!(symbol.definition, Definition::Alias { .. }))
    }

    /// The standard function that has the name of `symbol`.
    pub fn library(&self, symbol: SymbolId) -> Option<LibraryFunction> {
        self.facts(symbol).library
    }

    /// What has been made of `callee`, if `caller` may depend on that. It waits for another thread
    /// to finish it, so the answer does not depend on timing.
    pub fn callee(&self, caller: SymbolId, callee: SymbolId) -> Option<&Finished> {
        let facts = self.facts(callee);
        let is_below =
            facts.has_body && (self.is_complete || facts.level < self.facts(caller).level);
        is_below.then(|| self.finished[callee].wait().as_deref())?
    }

    /// Declares the variable for the lookup tables of `function`. Doing so before any thread can want
    /// it gives it the same number in every run.
    pub fn reserve_lookup_tables(&mut self, function: SymbolId) {
        let name = self.module.bytes.add(format!(".Llookup.{}", function.0).bytes());
        self.facts[function].lookup_tables = Some(self.module.symbols.add(Symbol {
            name,
            definition: Definition::Elsewhere,
            is_function: false,
            linkage: Linkage::Private,
            visibility: Visibility::Default,
            reach: Reach::Direct,
            align: Align::WORD,
            section: None,
            comdat: None,
            unnamed_address: true,
            retained: false,
            exactness: Exactness::Exact,
            is_discardable: true,
        }));
    }

    pub fn define_lookup_tables(&mut self, function: SymbolId, tables: &LookupTables) {
        let Some(variable) = self.facts[function].lookup_tables else { return };
        let Module { symbols, pieces, bytes, .. } = &mut self.module;
        let mut plain =
            |run: &[u8]| (!run.is_empty()).then(|| Piece::Bytes(bytes.add(run.iter().copied())));
        let (first, mut written) = (pieces.len(), 0);
        for &(at, symbol, addend) in &tables.addresses {
            pieces.extend(plain(&tables.bytes[written..at]));
            pieces.push(Piece::Address { place: Place::Symbol(symbol), addend, size: 4 });
            written = at + 4;
        }
        pieces.extend(plain(&tables.bytes[written..]));
        let (size, pieces) = (tables.bytes.len() as u32, pieces.since(first));
        let data = Data { size, pieces, writable: false, element_size: 0 };
        symbols[variable].definition = Definition::Data(data);
    }

    /// The definition of a variable, unless the linker may take another.
    fn data(&self, symbol: SymbolId) -> Option<Data> {
        let symbol = self.module.symbols.get(symbol.index())?;
        let Definition::Data(data) = symbol.definition else { return None };
        (symbol.exactness != Exactness::Replaceable).then_some(data)
    }

    pub fn size_of(&self, symbol: SymbolId) -> Option<u32> {
        Some(self.data(symbol)?.size)
    }

    /// The piece of a constant that holds the byte at `offset`, and how far into it that is.
    fn piece(&self, symbol: SymbolId, offset: u32) -> Option<(Piece, u32)> {
        let data =
            self.data(symbol).filter(|data| self.is_constant(symbol) && offset < data.size)?;
        let starts = &self.piece_offsets[data.pieces.range()];
        let at = starts.partition_point(|&start| start <= offset).checked_sub(1)?;
        let piece = self.module.pieces[data.pieces][at];
        Some((piece, offset - starts[at])).filter(|&(_, within)| within < piece.size())
    }

    pub fn byte(&self, symbol: SymbolId, offset: u32) -> Option<u8> {
        match self.piece(symbol, offset)? {
            (Piece::Bytes(bytes), within) => Some(self.module.bytes[bytes][within as usize]),
            (Piece::Zeros(_), _) => Some(0),
            _ => None,
        }
    }

    /// What a load of `ty` from a constant gives.
    pub fn read(&self, symbol: SymbolId, offset: i32, ty: Type) -> Option<Inst> {
        let offset = u32::try_from(offset).ok().filter(|_| ty.is_basic())?;
        if let (Piece::Address { place: Place::Symbol(to), addend, size: 4 }, 0) =
            self.piece(symbol, offset)?
        {
            let symbol = self.module.reference(to);
            let is_address = ty == Type::PTR && !matches!(symbol.reach, Reach::ThreadLocal(_));
            return is_address.then_some(Inst::Address { symbol, offset: addend });
        }
        let is_big_endian = self.module.target.is_big_endian();
        let mut bits = 0;
        for n in 0..ty.bytes() {
            let significance = if is_big_endian { ty.bytes() - 1 - n } else { n };
            bits |= u64::from(self.byte(symbol, offset + n)?) << (8 * significance);
        }
        Some(Inst::Const(bits & ty.mask()))
    }
}
