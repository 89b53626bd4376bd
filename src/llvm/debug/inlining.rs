//! The debug information of a module whose functions armlet inlines into one another.
//!
//! A function's code can then come from any other's scopes, so all nodes become the module's. Each
//! inlined call gets a `Location` node, just as if LLVM had inlined it.

use foldhash::HashMap;

use super::{Declaration, Field, FunctionInfo, Graph, Kind, Location, ModuleInfo, NodeId};
use crate::ir::{DebugValues, Function, Meaning, SourceLoc, SymbolId, VariableData};
use crate::table::{Id, Table};

/// A longer chain of calls that the front end has inlined is taken for a cycle.
const MAX_CHAIN: usize = 1 << 10;

pub struct ProgramInfo {
    pub module: ModuleInfo,
    /// These have no nodes of their own.
    functions: Table<SymbolId, Option<Box<FunctionInfo>>>,
}

impl ProgramInfo {
    pub fn new(
        source: &ModuleInfo,
        mut functions: Table<SymbolId, Option<Box<FunctionInfo>>>,
    ) -> Self {
        let mut module = source.clone();
        let shared = source.nodes.len();
        for function in functions.iter_mut().flatten() {
            let shift = module.nodes.len() - shared;
            let own = shared..shared + function.nodes.len();
            let moved = |id: NodeId| match id.index() {
                index if index < shared => id,
                index if own.contains(&index) => NodeId::new(index + shift),
                _ => NodeId::NONE,
            };
            module.nodes.append(&std::mem::take(&mut function.nodes), moved);
            function.renumber(moved);
        }
        Self { module, functions }
    }

    /// Gives each position in `function` an entry in the result's `locations`.
    pub fn describe(&self, function: &mut Function) -> FunctionInfo {
        let info = self.functions[function.symbol].as_deref().cloned().unwrap_or_default();
        let mut calls = InlinedCalls { module: &self.module, info, known: HashMap::default() };
        for inlined in function.take_inlined_locs(calls.info.locations.len()) {
            let origin = self.functions[inlined.function].as_ref().expect("it was read");
            let own = origin.locations[inlined.loc];
            let inlined_at = calls.within(inlined.call, own.inlined_at);
            calls.info.locations.push(Location { inlined_at, ..own });
        }
        if let Some(debug) = &mut function.debug {
            self.adopt_records(debug, &mut calls);
        }
        calls.info
    }

    /// Makes each record that the variables name one of the function's own.
    fn adopt_records(&self, debug: &mut DebugValues, calls: &mut InlinedCalls) {
        let mut adopted = HashMap::default();
        let mut adopt = |variable: VariableData, record: u32| {
            if variable.call == SourceLoc::NONE {
                return record;
            }
            *adopted.entry((variable.function, variable.call, record)).or_insert_with(|| {
                let origin = self.functions[variable.function].as_ref().expect("it was read");
                let declared = origin.declarations[record as usize];
                let inlined_at = calls.within(variable.call, declared.inlined_at);
                calls.info.declarations.push(Declaration { inlined_at, ..declared });
                calls.info.declarations.len() as u32 - 1
            })
        };
        for binding in debug.bindings.iter_mut().filter(|it| it.meaning != Meaning::UNKNOWN) {
            binding.meaning.record =
                adopt(debug.variables[binding.variable], binding.meaning.record);
        }
        debug.variables.iter_mut().for_each(|it| it.record = adopt(*it, it.record));
    }
}

impl FunctionInfo {
    fn renumber(&mut self, moved: impl Fn(NodeId) -> NodeId) {
        self.subprogram = moved(self.subprogram);
        for location in self.locations.iter_mut() {
            location.scope = moved(location.scope);
            location.inlined_at = moved(location.inlined_at);
        }
        for declared in &mut self.declarations {
            declared.variable = moved(declared.variable);
            declared.expression = moved(declared.expression);
            declared.inlined_at = moved(declared.inlined_at);
        }
    }
}

/// Makes the nodes of the calls that have been inlined into one function.
struct InlinedCalls<'a> {
    module: &'a ModuleInfo,
    info: FunctionInfo,
    /// By the call that armlet has inlined, and the callee's node for one inlined before that.
    known: HashMap<(SourceLoc, NodeId), NodeId>,
}

impl InlinedCalls<'_> {
    /// Copies the callee's chain of calls that starts at `inner`, and ends it with `call`.
    fn within(&mut self, call: SourceLoc, mut inner: NodeId) -> NodeId {
        let graph = Graph::new(&self.module.nodes, &self.module.nodes, 0..0, 0);
        let mut missing = Vec::new();
        let mut outer = loop {
            if let Some(&node) = self.known.get(&(call, inner)) {
                break node;
            }
            let Some(node) = graph.get(inner).filter(|_| missing.len() < MAX_CHAIN) else {
                let location = self.info.locations[call];
                missing.push((inner, location));
                break location.inlined_at;
            };
            missing.push((inner, Location::of(node)));
            inner = node.link(Field::InlinedAt);
        };
        while let Some((inner, Location { line, column, scope, .. })) = missing.pop() {
            let nodes = &mut self.info.nodes;
            let words = [line.into(), column.into(), scope.word(), outer.word()];
            let head = nodes.store(Kind::Location, words);
            outer = NodeId::new(self.module.nodes.len() + nodes.len());
            nodes.heads.push(head);
            self.known.insert((call, inner), outer);
        }
        outer
    }
}
