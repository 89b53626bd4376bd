//! The symbols that a function or a variable names, and what follows for the module from all of those.

use super::Context;
use super::analysis::alias::Usage;
use super::program::Program;
use crate::ir::{
    Associate, Cfg, Clause, Definition, Exactness, Function, Inst, Module, Piece, Place,
};
use crate::ir::{Reach, SymbolId};
use crate::table::{Id, Table};

/// How one function uses the module's symbols.
#[derive(Default)]
pub struct References {
    /// The target of each direct call.
    pub calls: Vec<SymbolId>,
    /// Each symbol that it names, with what it does there and how often.
    pub uses: Vec<(SymbolId, Usage, u32)>,
    pub cost: u32,
}

impl References {
    pub fn of(context: &mut Context, function: &Function, cfg: &Cfg) -> Self {
        let Context { aliases, program, .. } = context;
        aliases.compute(function, cfg, program);
        let mut found = Self::default();
        for &value in cfg.order.iter().flat_map(|&block| function.body(block)) {
            found.calls.extend(function.direct_callee(value));
            found.cost += super::cost::of_instruction(function, value);
        }
        aliases.globals.sort_unstable_by_key(|&(symbol, _)| symbol);
        found.uses.extend(aliases.globals.chunk_by(|a, b| a.0 == b.0).map(|uses| {
            let usage = uses.iter().fold(Usage::NONE, |all, &(_, usage)| all | usage);
            (uses[0].0, usage, uses.len() as u32)
        }));
        found
    }
}

/// Visits the symbols that a compact function names. Run-time helpers are among them.
pub fn for_each_in_function(function: &Function, mut visit: impl FnMut(SymbolId)) {
    for inst in function.insts.iter() {
        match *inst {
            Inst::Address { symbol, .. } | Inst::ThreadLocal(symbol) => visit(symbol.id),
            Inst::BlockAddress(label) => visit(label.function),
            _ => {}
        }
    }
    let caught = function.clauses.iter().flat_map(|clause| match clause {
        Clause::Cleanup => &[],
        Clause::Catch(caught) => std::slice::from_ref(caught),
        Clause::Filter(allowed) => allowed.as_slice(),
    });
    let types = caught.chain(&function.type_ids).chain([&function.attributes.personality]);
    types.flatten().for_each(|symbol| visit(symbol.id));
}

/// Visits the symbols that the definition of `symbol` names, apart from those in a function's body.
pub fn for_each_in_definition(module: &Module, symbol: SymbolId, mut visit: impl FnMut(SymbolId)) {
    let owner = |place: Place| match place {
        Place::Symbol(symbol) => symbol,
        Place::Block(label) => label.function,
    };
    match module.symbols[symbol].definition {
        Definition::Alias { of, .. } | Definition::Ifunc { resolver: of } => visit(of),
        Definition::Data(data) => {
            for piece in &module.pieces[data.pieces] {
                match *piece {
                    Piece::Address { place, .. } => visit(owner(place)),
                    Piece::Difference { place, base, .. } => {
                        [place, base].map(owner).into_iter().for_each(&mut visit)
                    }
                    Piece::Bytes(_) | Piece::Zeros(_) => {}
                }
            }
        }
        Definition::Function | Definition::Elsewhere => {}
    }
    if let Some(Associate::Symbol(other)) =
        module.annotations.get(&symbol).and_then(|it| it.associate)
    {
        visit(other);
    }
}

/// The symbols that stay whether or not anything names them.
pub fn roots(module: &Module) -> impl Iterator<Item = SymbolId> {
    let is_root = |&id: &SymbolId| {
        let symbol = &module.symbols[id];
        symbol.definition != Definition::Elsewhere && !symbol.is_discardable
    };
    let structors = module.constructors.iter().chain(&module.destructors);
    module
        .symbols
        .ids()
        .filter(is_root)
        .chain(structors.flat_map(|it| it.key.into_iter().chain([it.function])))
}

/// Counts the references to each symbol, and finds the local variables that are never written and
/// those that no pointer can reach.
pub fn record_usage<'a>(program: &mut Program, functions: impl Iterator<Item = &'a References>) {
    let Program { module, facts, .. } = program;
    let mut usages = Table::<SymbolId, Usage>::default();
    usages.reset(module.symbols.len(), Usage::NONE);
    let mut note = |symbol: SymbolId, usage: Usage, count: u32| {
        if symbol.index() < usages.len() {
            usages[symbol] |= usage;
            facts[symbol].references = facts[symbol].references.saturating_add(count);
        }
    };
    functions
        .flat_map(|it| &it.uses)
        .for_each(|&(symbol, usage, count)| note(symbol, usage, count));
    roots(module).for_each(|symbol| note(symbol, Usage::ESCAPES, 1));
    for id in module.symbols.ids() {
        for_each_in_definition(module, id, |symbol| note(symbol, Usage::ESCAPES, 1));
    }

    for id in module.symbols.ids() {
        let symbol = &module.symbols[id];
        // A linker script can give a section's contents other names.
        let is_local_variable = matches!(symbol.definition, Definition::Data(_))
            && symbol.linkage.is_local()
            && symbol.exactness == Exactness::Exact
            && matches!(symbol.reach, Reach::Direct | Reach::Absolute | Reach::StaticBase)
            && symbol.section.is_none()
            && !module.annotations.contains_key(&id);
        if is_local_variable {
            facts[id].is_constant |= !usages[id].has_any(Usage::WRITTEN | Usage::ESCAPES);
            facts[id].is_private = !usages[id].has_any(Usage::LENT | Usage::ESCAPES);
        }
    }
}
