//! Debug metadata, read only when it is going to be written.
//!
//! Both readers fill the same graph of nodes, and keep of each only the fields that reach DWARF.
//! The module's nodes are read once. Bitcode keeps those that a single function uses in that
//! function's block, so they are read by its worker, and numbered on from the module's.
//!
//! Nothing here changes a function's ir but for its source positions and the bindings of its
//! variables, which no pass acts on.

pub mod expression;
mod inlining;
mod nodes;
mod records;
mod schema;
pub mod text;

pub use expression::Expression;
pub use inlining::ProgramInfo;
pub use nodes::{Graph, Node, NodeId, Nodes};
pub use schema::{Field, Kind, flags, function_flags};

use crate::ir::{Slot, SourceLoc, SymbolId};
use crate::table::Table;

#[derive(Clone, Debug)]
pub struct ModuleInfo {
    pub nodes: Nodes,
    /// Of DWARF, as the module's flags ask, or 0.
    pub version: u16,
    pub units: Vec<NodeId>,
    /// Each variable's `GlobalExpression`.
    pub globals: Vec<(SymbolId, NodeId)>,
}

impl ModuleInfo {
    pub fn new(version: u16) -> Self {
        Self { nodes: Nodes::default(), version, units: Vec::new(), globals: Vec::new() }
    }
}

/// What a [`SourceLoc`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub line: u32,
    pub column: u16,
    pub scope: NodeId,
    /// The `Location` of the call by which `scope` was inlined.
    pub inlined_at: NodeId,
}

impl Location {
    pub fn of(node: Node) -> Self {
        Self {
            line: node.number(Field::Line) as u32,
            column: node.number(Field::Column) as u16,
            scope: node.link(Field::Scope),
            inlined_at: node.link(Field::InlinedAt),
        }
    }
}

/// What one record says of a variable.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    pub variable: NodeId,
    pub expression: NodeId,
    pub inlined_at: NodeId,
    pub home: Home,
    /// `home` is the variable's value (`#dbg_value`), and not its address.
    pub is_value: bool,
}

/// The address that a record names.
#[derive(Clone, Copy, Debug)]
pub enum Home {
    /// With an offset.
    Slot(Slot, i32),
    /// The nth of the function's `params`.
    Parameter(u32),
    /// The one that is stored in this slot.
    KeptIn(Slot),
    Unknown,
}

#[derive(Clone)]
pub struct FunctionInfo {
    pub nodes: Nodes,
    pub subprogram: NodeId,
    pub locations: Table<SourceLoc, Location>,
    pub declarations: Vec<Declaration>,
}

impl Default for FunctionInfo {
    fn default() -> Self {
        let (nodes, locations, declarations) = Default::default();
        Self { nodes, subprogram: NodeId::NONE, locations, declarations }
    }
}

impl FunctionInfo {
    /// The file and line at which the function is defined.
    pub fn place(&self, module: &ModuleInfo) -> Option<(Vec<u8>, u32)> {
        let graph = Graph::of_function(module, self);
        let subprogram = graph.get(self.subprogram)?;
        let file = subprogram.node(Field::File)?.string(Field::Name);
        Some((file.to_vec(), subprogram.number(Field::Line) as u32))
    }

    pub fn clear(&mut self) {
        self.nodes.clear();
        self.subprogram = NodeId::NONE;
        self.locations.clear();
        self.declarations.clear();
    }
}
