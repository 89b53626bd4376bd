//! What a worker notes of one function: its lines, scopes, variables and frames.

use std::ops::Range;

use foldhash::HashMap;

use super::frames::{self, FrameRule};
use super::locations::{self, Stay, Stays};
use crate::ir::{self, DebugValues, SourceLoc, SymbolId};
use crate::llvm::debug::{
    Declaration, Field, FunctionInfo, Graph, Home, Kind, Location, ModuleInfo, NodeId, Nodes,
    function_flags,
};
use crate::machine::{self, Marks, Op, PReg};
use crate::table::{Id, Pool, Run};

/// From `at` on, the code comes from this line.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub at: u32,
    pub file: NodeId,
    pub line: u32,
    pub column: u16,
    pub ends_prologue: bool,
}

/// The function itself, an inlined call or a lexical block. Each comes after its parent.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub node: NodeId,
    /// A position among the function's scopes, as are all that follow.
    pub parent: u32,
    depth: u32,
    /// The function or inlined call that it is part of, which may be itself.
    pub instance: u32,
    /// For an inlined call, where it was written.
    pub call: Option<Row>,
    /// Where it was entered, while the trace is in it.
    entered: u32,
}

/// Some of a scope's code.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub scope: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub scope: u32,
    pub node: NodeId,
    pub place: Option<Place>,
    /// In optimised code, where it is from one range to the next.
    pub stays: Run<Stay>,
}

/// Where a variable is, for the whole of its scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub base: PReg,
    pub offset: i32,
    /// `expression` starts from the word that is stored there, and not from that address.
    pub is_loaded: bool,
    pub expression: NodeId,
    /// The result is the variable's value, and not its address.
    pub is_value: bool,
}

impl Place {
    /// In text, equal expressions are different nodes.
    pub fn agrees_with(self, other: Self, graph: &Graph) -> bool {
        let words = |id| graph.get(id).map(|node| node.words(Kind::Expression));
        self == other
            || Self { expression: other.expression, ..self } == other
                && words(self.expression) == words(other.expression)
    }

    fn of(declared: &Declaration, function: &machine::Function) -> Option<Self> {
        let (slot, offset) = match declared.home {
            // A slot that has moved into another's memory is left empty.
            Home::Slot(slot, _) if function.slots.get(slot.index())?.size == 0 => return None,
            Home::Slot(slot, offset) => (slot, offset),
            Home::KeptIn(slot) => (slot, 0),
            Home::Parameter(number) => {
                function.copied_params.iter().find(|it| it.0 == number).map(|it| (it.1, it.2))?
            }
            Home::Unknown => return None,
        };
        let (base, start) = (*function.slot_places.get(slot.index())?)?;
        Some(Self {
            base,
            offset: start.wrapping_add(offset),
            is_loaded: matches!(declared.home, Home::KeptIn(_)),
            expression: declared.expression,
            is_value: declared.is_value,
        })
    }
}

#[derive(Clone, Debug)]
pub struct Trace {
    pub symbol: SymbolId,
    pub unit: NodeId,
    pub start: u32,
    pub end: u32,
    pub nodes: Range<usize>,
    pub rows: Run<Row>,
    pub scopes: Run<Scope>,
    /// By scope, and then in order. The function itself has none.
    pub spans: Run<Span>,
    pub variables: Run<Variable>,
    pub frame: Run<(u32, FrameRule)>,
}

/// The traces of one worker's functions.
#[derive(Clone, Default)]
pub struct Traces {
    pub functions: Vec<Trace>,
    pub nodes: Nodes,
    pub rows: Pool<Row>,
    pub scopes: Pool<Scope>,
    pub spans: Pool<Span>,
    pub variables: Pool<Variable>,
    pub stays: Pool<Stay>,
    pub expressions: Pool<u8>,
    pub frame: Pool<(u32, FrameRule)>,
}

/// A scope of the source, and the location of the call by which it was inlined.
type ScopeKey = (NodeId, NodeId);

#[derive(Default)]
pub struct Tracer {
    scopes: Vec<Scope>,
    known: HashMap<ScopeKey, u32>,
    unknown: Vec<ScopeKey>,
}

impl Tracer {
    /// `places` has the place of each instruction of the stream, and then that of the end.
    pub fn trace(
        &mut self,
        (module, info): (&ModuleInfo, &FunctionInfo),
        source: &ir::Function,
        function: &machine::Function,
        places: &[u32],
        out: &mut Traces,
    ) {
        let graph = Graph::of_function(module, info);
        let Some(subprogram) = graph.get(info.subprogram) else { return };
        let unit = subprogram.link(Field::Unit);
        if graph.get(unit).is_none_or(|unit| unit.number(Field::Emission) == 0) {
            return;
        }
        let (start, end) = (places[0], places[places.len() - 1]);
        let root =
            Scope { node: subprogram.id, parent: 0, depth: 0, instance: 0, call: None, entered: 0 };
        self.scopes.clear();
        self.scopes.push(root);
        self.known.clear();
        self.known.shrink_to(512);
        self.known.insert((subprogram.id, NodeId::NONE), 0);

        let (first_row, first_span) = (out.rows.len(), out.spans.len());
        let line = [Field::ScopeLine, Field::Line].map(|field| subprogram.number(field) as u32);
        let (file, line) =
            (subprogram.link(Field::File), if line[0] == 0 { line[1] } else { line[0] });
        out.rows.push(Row { at: start, file, line, column: 0, ends_prologue: false });
        self.walk(&graph, info, source, function, places, out);
        out.spans.as_mut_slice()[first_span..].sort_by_key(|span| span.scope);

        let first_variable = out.variables.len();
        if let Some((debug, tracking)) = source.debug.as_deref().zip(function.tracking.as_deref()) {
            let stays = locations::find_stays((&graph, info), debug, (function, tracking), places);
            self.add_followed(&graph, info, debug, &stays, first_span, out);
        }
        // An unoptimised function has no bindings, so a value counts only if it is the variable's one value.
        let has_values = !subprogram.has(Field::FunctionFlags, function_flags::OPTIMIZED);
        let is_unfollowed =
            |it: &&Declaration| source.debug.is_none() && (has_values || !it.is_value);
        for declared in info.declarations.iter().filter(is_unfollowed) {
            let Some(variable) = graph.get(declared.variable) else { continue };
            let scope = self.scope(&graph, (variable.link(Field::Scope), declared.inlined_at));
            let place = Place::of(declared, function);
            out.variables.push(Variable { scope, node: variable.id, place, stays: Run::EMPTY });
        }
        let first_rule = out.frame.len();
        frames::trace(function, places, &mut out.frame);
        out.functions.push(Trace {
            symbol: source.symbol,
            unit,
            start,
            end,
            nodes: out.nodes.keep(&info.nodes),
            rows: out.rows.since(first_row),
            scopes: out.scopes.add(self.scopes.iter().copied()),
            spans: out.spans.since(first_span),
            variables: out.variables.since(first_variable),
            frame: out.frame.since(first_rule),
        });
    }

    /// Adds the variables of an optimised function, each with those of its stays that are in its scope.
    fn add_followed(
        &mut self,
        graph: &Graph,
        info: &FunctionInfo,
        debug: &DebugValues,
        stays: &Stays,
        first_span: usize,
        out: &mut Traces,
    ) {
        // They are numbered as they are met, so that the order does not depend on the ids of nodes.
        let mut numbers =
            HashMap::with_capacity_and_hasher(debug.variables.len(), Default::default());
        let mut variables: Vec<_> = debug
            .variables
            .ids()
            .map(|id| {
                let Declaration { variable, inlined_at, .. } =
                    info.declarations[debug.variables[id].record as usize];
                (*numbers.entry((variable, inlined_at)).or_insert(id), id, variable, inlined_at)
            })
            .collect();
        variables.sort_unstable();
        let mut pieces = Vec::new();
        for group in variables.chunk_by(|a, b| a.0 == b.0) {
            let (_, _, node, inlined_at) = group[0];
            let Some(variable) = graph.get(node) else { continue };
            let scope = self.scope(graph, (variable.link(Field::Scope), inlined_at));
            let spans = &out.spans.as_slice()[first_span..];
            let spans = &spans[spans.partition_point(|it| it.scope < scope)
                ..spans.partition_point(|it| it.scope <= scope)];
            let is_in_scope = |stay: &Stay| {
                let next = spans.get(spans.partition_point(|span| span.end <= stay.start));
                scope == 0 || next.is_some_and(|span| span.start < stay.end)
            };
            pieces.clear();
            for &(_, id, ..) in group {
                let own = stays.all[id].iter().filter(|stay| is_in_scope(stay));
                pieces.extend(own.map(|&stay| (debug.variables[id].piece, stay)));
            }
            let first = out.stays.len();
            let types =
                std::iter::successors(variable.node(Field::Type), |ty| ty.node(Field::Type));
            // Only pieces are filled up to the size.
            let has_pieces = pieces.iter().any(|it| it.0.is_some());
            let mut sizes =
                types.take(super::unit::LONGEST_CHAIN).map(|ty| ty.constant(Field::Size));
            let bits =
                if has_pieces { sizes.find_map(|size| size.filter(|&it| it > 0)) } else { None };
            super::pieces::join_pieces(
                (bits.unwrap_or(0) / 8) as u32,
                &pieces,
                &stays.bytes,
                &mut out.expressions,
                &mut out.stays,
            );
            out.variables.push(Variable {
                scope,
                node,
                place: None,
                stays: out.stays.since(first),
            });
        }
    }

    /// Makes the rows and the spans. An instruction with no location goes with the one before it,
    /// but at the start of a block with the one after.
    fn walk(
        &mut self,
        graph: &Graph,
        info: &FunctionInfo,
        source: &ir::Function,
        function: &machine::Function,
        places: &[u32],
        out: &mut Traces,
    ) {
        let (mut loc, mut key, mut scope, mut file) = (SourceLoc::NONE, None, 0, NodeId::NONE);
        let (mut in_prologue, mut block_start) = (true, None);
        for (inst, &place) in function.stream.iter().zip(places) {
            if inst.op == Op::Label {
                block_start = block_start.or(Some(place)).filter(|_| !in_prologue);
                continue;
            }
            let untagged = function.tracking.as_ref().map_or(inst.loc, |it| it.untagged(inst.loc));
            let position = source.split_loc(untagged).0;
            if position == SourceLoc::NONE || inst.marks.has(Marks::BUILDS_FRAME) {
                // The rest of a block that has no location at all stays with what precedes it.
                block_start = block_start.filter(|_| inst.op != Op::B);
                continue;
            }
            let at = block_start.take().unwrap_or(place);
            if std::mem::replace(&mut loc, position) == position {
                continue;
            }
            let Location { line, column, scope: node, inlined_at } = info.locations[loc];
            if key != Some((node, inlined_at)) {
                key = Some((node, inlined_at));
                file = graph.get(node).map_or(NodeId::NONE, |node| node.link(Field::File));
                let next = self.scope(graph, (node, inlined_at));
                self.cross(std::mem::replace(&mut scope, next), next, at, &mut out.spans);
            }
            let ends_prologue = line != 0 && std::mem::take(&mut in_prologue);
            let last = out.rows[out.rows.len() - 1];
            if ends_prologue || (last.file, last.line, last.column) != (file, line, column) {
                out.rows.push(Row { at, file, line, column, ends_prologue });
            }
        }
        self.cross(scope, 0, places[places.len() - 1], &mut out.spans);
    }

    /// Leaves and enters the scopes that lie between two.
    fn cross(&mut self, mut from: u32, mut to: u32, at: u32, spans: &mut Vec<Span>) {
        while from != to {
            let left = self.scopes[from as usize];
            if left.depth >= self.scopes[to as usize].depth {
                if left.entered < at {
                    spans.push(Span { scope: from, start: left.entered, end: at });
                }
                from = left.parent;
            } else {
                self.scopes[to as usize].entered = at;
                to = self.scopes[to as usize].parent;
            }
        }
    }

    /// Finds or makes a scope, and all that enclose it.
    fn scope(&mut self, graph: &Graph, mut key: ScopeKey) -> u32 {
        let mut scope = loop {
            if let Some(&scope) = self.known.get(&key) {
                break scope;
            }
            // Until it is made, it stands for the function, which ends a walk round a cycle.
            self.known.insert(key, 0);
            self.unknown.push(key);
            key = match (graph.get(key.0), graph.get(key.1)) {
                (Some(node), _) if matches!(node.kind(), Kind::Block | Kind::BlockFile) => {
                    (node.link(Field::Scope), key.1)
                }
                (_, Some(call)) => (call.link(Field::Scope), call.link(Field::InlinedAt)),
                _ => break 0,
            };
        };
        while let Some(key) = self.unknown.pop() {
            let (outer, next) = (self.scopes[scope as usize], self.scopes.len() as u32);
            let inner =
                Scope { node: key.0, parent: scope, depth: outer.depth + 1, call: None, ..outer };
            match (graph.get(key.0).map(|node| node.kind()), graph.get(key.1)) {
                (Some(Kind::Block), _) => self.scopes.push(inner),
                (Some(Kind::Subprogram), Some(call)) => {
                    let call = Row {
                        at: 0,
                        file: call
                            .node(Field::Scope)
                            .map_or(NodeId::NONE, |it| it.link(Field::File)),
                        line: call.number(Field::Line) as u32,
                        column: call.number(Field::Column) as u16,
                        ends_prologue: false,
                    };
                    self.scopes.push(Scope { instance: next, call: Some(call), ..inner });
                }
                _ => {}
            }
            scope = if self.scopes.len() as u32 > next { next } else { scope };
            self.known.insert(key, scope);
        }
        scope
    }
}
