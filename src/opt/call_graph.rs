//! Orders the functions of a module bottom-up, callees before their callers.
//!
//! Recursion leaves no such order, so each cycle must be cut somewhere. It is cut at the edge that
//! matters least: the symbols are sorted once for each kind of edge, from the weakest kind to the
//! strongest, and each sort keeps as much as it can of the order before.

use super::program::Program;
use super::references::{self, References};
use crate::ir::{Function, Inlining, SymbolId};
use crate::table::{Id, Run, Table};

/// A callee no larger than this is likely to be inlined.
const SMALL: u32 = 60;

/// How much it matters that a symbol is finished before one that names it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    /// It may turn out to be called.
    Reference,
    Call,
    LikelyInlined,
    AlwaysInlined,
}

#[derive(Default)]
struct Graph {
    edges: Vec<(SymbolId, Strength)>,
    edges_of: Table<SymbolId, Run<(SymbolId, Strength)>>,
}

/// Gives each symbol a level above those of the symbols that it names, where no cycle prevents that.
pub fn assign_levels<'a>(
    program: &mut Program,
    body_of: impl Fn(SymbolId) -> Option<(&'a Function, &'a References)>,
) {
    let graph = Graph::new(program, body_of);
    let mut order: Vec<SymbolId> = graph.edges_of.ids().collect();
    for weakest in
        [Strength::Reference, Strength::Call, Strength::LikelyInlined, Strength::AlwaysInlined]
    {
        order = graph.postorder(&order, weakest);
    }
    // A symbol that comes later in the order still has level 0, and so is not waited for.
    for symbol in order {
        let below = graph.edges[graph.edges_of[symbol].range()].iter();
        let highest = below.map(|&(to, _)| program.facts[to].level).max();
        program.facts[symbol].level = 1 + highest.unwrap_or(0);
    }
}

impl Graph {
    fn new<'a>(
        program: &Program,
        body_of: impl Fn(SymbolId) -> Option<(&'a Function, &'a References)>,
    ) -> Self {
        let strength = |callee: SymbolId| match body_of(callee) {
            Some((body, _)) if body.attributes.inlining == Inlining::Always => {
                Strength::AlwaysInlined
            }
            Some((_, its)) if its.cost <= SMALL || program.facts[callee].references == 1 => {
                Strength::LikelyInlined
            }
            _ => Strength::Call,
        };
        let Self { mut edges, mut edges_of } = Self::default();
        let count = program.module.symbols.len();
        for symbol in program.module.symbols.ids() {
            let first = edges.len();
            if let Some((_, references)) = body_of(symbol) {
                let calls = references.calls.iter().filter(|callee| callee.index() < count);
                edges.extend(calls.map(|&callee| (callee, strength(callee))));
                edges.extend(references.uses.iter().map(|&(to, ..)| (to, Strength::Reference)));
            }
            references::for_each_in_definition(&program.module, symbol, |to| {
                edges.push((to, Strength::Reference))
            });
            edges_of.push(Run::new(first..edges.len()));
        }
        Self { edges, edges_of }
    }

    /// A depth-first search from each of `roots` in turn, along the edges that are strong enough.
    fn postorder(&self, roots: &[SymbolId], weakest: Strength) -> Vec<SymbolId> {
        let mut is_seen = vec![false; roots.len()];
        let mut is_new = |symbol: SymbolId| !std::mem::replace(&mut is_seen[symbol.index()], true);
        let (mut order, mut path) = (Vec::with_capacity(roots.len()), Vec::new());
        for &root in roots {
            path.extend(is_new(root).then(|| (root, self.edges_of[root].range())));
            while let Some((symbol, unvisited)) = path.last_mut() {
                match unvisited.next().map(|at| self.edges[at]) {
                    Some((to, strength)) if strength >= weakest && is_new(to) => {
                        path.push((to, self.edges_of[to].range()));
                    }
                    Some(_) => {}
                    None => {
                        order.push(*symbol);
                        path.pop();
                    }
                }
            }
        }
        order
    }
}
