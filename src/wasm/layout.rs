//! Where an instance keeps each of its things.
//!
//! An import is a pointer. The module's own things lie in the instance itself: globals first, since
//! they are used most and near offsets are cheapest. Only a function that can be referred to gets a place.

use super::abi::{self, Kind};
use super::parse::{Element, Entity, Parsed, element};
use crate::error::Result;

pub struct Layout {
    /// 0 for a function that is only ever called directly.
    pub functions: Vec<u32>,
    pub tables: Vec<u32>,
    pub globals: Vec<u32>,
    /// The function that initialises the instance.
    pub initializer: u32,
    /// A byte for each segment, which is set once that is dropped.
    pub dropped_data: u32,
    pub dropped_elements: u32,
    pub size: u32,
}

impl Layout {
    /// The validator's limits on a module's counts keep every offset below 100 MB.
    pub fn new(module: &Parsed<'_>) -> Result<Self> {
        let mut is_referred_to = vec![false; module.functions.len()];
        let mut is_exported = vec![false; module.globals.len()];
        for &(_, Entity { kind, index }) in &module.exports {
            match kind {
                Kind::Function => is_referred_to[index as usize] = true,
                Kind::Global => is_exported[index as usize] = true,
                Kind::Table | Kind::Memory => {}
            }
        }
        let initializers =
            module.globals.iter().flat_map(|global| &global.initializer).map(element);
        let elements = module.elements.iter().flat_map(|segment| segment.contents.iter().copied());
        for element in initializers.chain(elements.map(Ok)) {
            if let Element::Function(index) = element? {
                is_referred_to[index as usize] = true;
            }
        }

        let mut end = abi::INSTANCE_SIZE;
        let mut claim = |size: u32| {
            let start = end.next_multiple_of(if size.is_multiple_of(8) { 8 } else { 4 });
            end = start + size;
            start
        };
        let size_of = |kind, index: usize, own_size| match module.is_imported(kind, index as u32) {
            true => 4,
            false => own_size,
        };
        let globals =
            module.globals.iter().zip(is_exported).enumerate().map(|(n, (global, is_exported))| {
                let bare_size = global.ty.content.lower().bits() / 8;
                claim(size_of(
                    Kind::Global,
                    n,
                    if is_exported { abi::GLOBAL_SIZE } else { bare_size },
                ))
            });
        let globals = globals.collect();
        let tables =
            (0..module.tables.len()).map(|n| claim(size_of(Kind::Table, n, abi::TABLE_SIZE)));
        let tables = tables.collect();
        let functions = is_referred_to.into_iter().enumerate().map(|(n, is_referred_to)| {
            match size_of(Kind::Function, n, if is_referred_to { abi::FUNCTION_SIZE } else { 0 }) {
                0 => 0,
                size => claim(size),
            }
        });
        let functions = functions.collect();
        let initializer = claim(abi::FUNCTION_SIZE);
        let dropped_data = claim(module.data.len() as u32);
        let dropped_elements = claim(module.elements.len() as u32);
        // The key of each signature is an address within the instance.
        let size = end.max(module.signatures.len() as u32);
        Ok(Self { functions, tables, globals, initializer, dropped_data, dropped_elements, size })
    }

    pub fn offset_of(&self, Entity { kind, index }: Entity) -> u32 {
        match kind {
            Kind::Function => self.functions[index as usize],
            Kind::Table => self.tables[index as usize],
            Kind::Memory => abi::INSTANCE_MEMORY,
            Kind::Global => self.globals[index as usize],
        }
    }
}
