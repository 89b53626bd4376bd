//! The constant data from which the run time makes instances: `armlet_wasm_module` and its tables.

use foldhash::HashMap;

use super::abi::{self, Kind};
use super::parse::{Element, Entity};
use super::plan::{Plan, define_private};
use crate::error::Result;
use crate::{Data, Module, Symbol};

/// Words, some of which are addresses.
#[derive(Default)]
struct Words {
    bytes: Vec<u8>,
    /// Each with where it is, and what is added to it.
    addresses: Vec<(u32, Symbol, u32)>,
}

impl Words {
    fn numbers<const N: usize>(&mut self, numbers: [u32; N]) {
        self.bytes.extend(numbers.into_iter().flat_map(u32::to_le_bytes));
    }

    fn address(&mut self, symbol: Symbol, offset: u32) {
        self.addresses.push((self.bytes.len() as u32, symbol, offset));
        self.numbers([0]);
    }

    fn define(self, name: &str, out: &mut Module) -> Result<Symbol> {
        let data = out.define_data(name, Data::constant(&self.bytes).aligned(4))?;
        for (at, symbol, offset) in self.addresses {
            out.write_address(data, at, symbol, offset as i32)?;
        }
        Ok(data)
    }

    fn define_private(self, name: &str, out: &mut Module) -> Result<Symbol> {
        let data = self.define(name, out)?;
        out.make_private(data).map(|()| data)
    }
}

/// The table of `struct item`.
struct Items<'a> {
    plan: &'a Plan<'a>,
    words: Words,
    /// The place in the table of what lies at each offset in an instance.
    numbers: HashMap<u32, u32>,
}

impl Items<'_> {
    /// The place of an entity, which is added if it is new.
    fn number(&mut self, entity: Entity) -> u32 {
        let (module, offset) = (self.plan.module, self.plan.layout.offset_of(entity));
        let next = self.numbers.len() as u32;
        let number = *self.numbers.entry(offset).or_insert(next);
        if number != next {
            return number;
        }
        let (index, is_imported) =
            (entity.index as usize, module.is_imported(entity.kind, entity.index));
        let (ty, is_mutable, minimum, maximum) = match entity.kind {
            Kind::Function => {
                self.add_function(offset, module.functions[index], self.plan.code_of(entity.index));
                return number;
            }
            Kind::Table => {
                let table = module.tables[index];
                (table.element.letter(), false, table.minimum, table.maximum)
            }
            Kind::Memory => {
                let memory = module.memory_type();
                (memory.page_size_log2, false, memory.minimum, memory.maximum)
            }
            Kind::Global => {
                let global = module.globals[index].ty;
                (global.content.letter(), global.is_mutable, 0, None)
            }
        };
        let head =
            u32::from_le_bytes([entity.kind as u8, ty, is_mutable.into(), is_imported.into()]);
        self.words.numbers([head, offset, minimum, maximum.unwrap_or(abi::NO_MAXIMUM), 0, 0]);
        number
    }

    fn add_function(&mut self, offset: u32, signature: u32, code: Option<Symbol>) {
        let planned = &self.plan.signatures[signature as usize];
        let head = u32::from_le_bytes([Kind::Function as u8, 0, 0, code.is_none().into()]);
        self.words.numbers([head, offset]);
        self.words.address(self.plan.letters, planned.letters);
        self.words.numbers([signature]);
        match code.zip(planned.entry) {
            Some((code, entry)) => {
                [code, entry].into_iter().for_each(|to| self.words.address(to, 0))
            }
            None => self.words.numbers([0, 0]),
        }
    }
}

/// Defines the module's one public symbol, `name`.
pub fn define(plan: &Plan<'_>, empty_signature: u32, name: &str, out: &mut Module) -> Result<()> {
    let (module, layout) = (plan.module, plan.layout);
    let mut items = Items { plan, words: Words::default(), numbers: HashMap::default() };
    let own_functions = (0..).zip(&layout.functions).filter(|&(_, &offset)| offset != 0);
    let entities = (module.imports.iter().map(|import| import.entity))
        .chain([Entity { kind: Kind::Memory, index: 0 }])
        .chain((0..module.tables.len() as u32).map(|index| Entity { kind: Kind::Table, index }))
        .chain(own_functions.map(|(index, _)| Entity { kind: Kind::Function, index }));
    entities.for_each(|entity| _ = items.number(entity));

    let all_names = module.imports.iter().flat_map(|import| [import.module, import.name]);
    let all_names = all_names.chain(module.exports.iter().map(|export| export.0));
    let text: Vec<u8> = all_names.flat_map(|name| name.bytes().chain([0])).collect();
    let (text, mut end) = (define_private(out, "wasm.names", &text)?, 0);
    let mut add_name = |words: &mut Words, name: &str| {
        words.address(text, end);
        words.numbers([name.len() as u32]);
        end += name.len() as u32 + 1;
    };
    let (mut imports, mut exports) = (Words::default(), Words::default());
    for (index, import) in (0..).zip(&module.imports) {
        add_name(&mut imports, import.module);
        add_name(&mut imports, import.name);
        imports.numbers([index]);
    }
    for &(name, entity) in &module.exports {
        add_name(&mut exports, name);
        exports.numbers([items.number(entity)]);
    }
    items.add_function(layout.initializer, empty_signature, Some(plan.initializer));

    let mut descriptor = Words::default();
    descriptor.numbers([abi::VERSION, layout.size, plan.guarded_size.unwrap_or(0)]);
    descriptor.address(items.words.define_private("wasm.items", out)?, 0);
    descriptor.numbers([items.numbers.len() as u32 + 1]);
    descriptor.address(imports.define_private("wasm.imports", out)?, 0);
    descriptor.address(exports.define_private("wasm.exports", out)?, 0);
    descriptor.numbers([module.exports.len() as u32]);
    let data =
        module.data.iter().map(|segment| (segment.contents.to_vec(), segment.contents.len()));
    descriptor.address(define_segments("wasm.data", data, layout.dropped_data, out)?, 0);
    let elements = module.elements.iter().map(|segment| {
        let words = segment.contents.iter().map(|&element| encode(plan, element));
        (words.flat_map(u32::to_le_bytes).collect(), segment.contents.len())
    });
    descriptor
        .address(define_segments("wasm.elements", elements, layout.dropped_elements, out)?, 0);
    descriptor.define(name, out).map(drop)
}

fn encode(plan: &Plan<'_>, element: Element) -> u32 {
    match element {
        Element::Null => 0,
        Element::Function(index) if plan.module.is_imported(Kind::Function, index) => {
            plan.layout.functions[index as usize] + abi::ELEMENT_IMPORTED
        }
        Element::Function(index) => plan.layout.functions[index as usize],
        Element::Global(index) => plan.layout.globals[index as usize] + abi::ELEMENT_IN_GLOBAL,
    }
}

/// A table of `struct segment`, from the bytes and the length of each.
fn define_segments(
    name: &str,
    segments: impl Iterator<Item = (Vec<u8>, usize)>,
    first_dropped: u32,
    out: &mut Module,
) -> Result<Symbol> {
    let mut table = Words::default();
    for (n, (bytes, length)) in (0..).zip(segments) {
        table.address(define_private(out, &format!("{name}{n}"), &bytes)?, 0);
        table.numbers([length as u32, first_dropped + n]);
    }
    table.define_private(name, out)
}
