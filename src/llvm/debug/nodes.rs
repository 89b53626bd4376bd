//! The graph of debug metadata, in flat vectors.
//!
//! Nothing checks that a node's fields have the right kinds, or that the graph has no cycles. So a
//! field that is missing or of no use reads as empty, and whoever follows links must bound the walk.

use std::ops::Range;

use super::schema::{Field, Holds, Kind, ROWS, SLOTS};
use super::{FunctionInfo, ModuleInfo};
use crate::table::id;

id!(
    /// The module's nodes come first, and then those of one function.
    NodeId, "!"
);

impl NodeId {
    /// As a word of a node holds it: one more than the id, so that 0 is no node.
    #[inline]
    pub fn word(self) -> u64 {
        self.0.wrapping_add(1).into()
    }

    #[inline]
    pub fn from_word(word: u64) -> Self {
        Self(u32::try_from(word).unwrap_or(0).wrapping_sub(1))
    }
}

/// Marks a word that is a number of 63 bits, in a field that could also hold a node.
pub const IMMEDIATE: u64 = 1 << 63;

#[derive(Clone, Copy, Debug)]
pub struct Head {
    kind: Kind,
    /// In `text` for a string, and otherwise in `words`.
    start: u32,
    end: u32,
}

impl Head {
    pub const OTHER: Self = Self { kind: Kind::Other, start: 0, end: 0 };
}

#[derive(Clone, Debug, Default)]
pub struct Nodes {
    pub(super) heads: Vec<Head>,
    words: Vec<u64>,
    text: Vec<u8>,
}

impl Nodes {
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    pub(super) fn clear(&mut self) {
        self.heads.clear();
        self.words.clear();
        self.text.clear();
    }

    /// Stores a node's words. It has an id once its head is in `heads`.
    #[inline]
    pub(super) fn store(&mut self, kind: Kind, words: impl IntoIterator<Item = u64>) -> Head {
        let start = self.words.len() as u32;
        self.words.extend(words);
        Head { kind, start, end: self.words.len() as u32 }
    }

    #[inline]
    pub(super) fn store_string(&mut self, text: &[u8]) -> Head {
        let start = self.text.len() as u32;
        self.text.extend_from_slice(text);
        Head { kind: Kind::String, start, end: self.text.len() as u32 }
    }

    /// Copies all nodes of `from`, with their links changed by `moved`.
    pub(super) fn append(&mut self, from: &Self, moved: impl Fn(NodeId) -> NodeId) {
        for &Head { kind, start, end } in &from.heads {
            let range = start as usize..end as usize;
            let is_link = |slot: usize, word: u64| match ROWS.get(kind as usize) {
                None => kind == Kind::Tuple,
                Some(row) => match row.fields[slot].0.holds() {
                    Holds::Node => true,
                    Holds::Either => word & IMMEDIATE == 0,
                    Holds::Number => false,
                },
            };
            let copy = |(slot, &word): (usize, &u64)| match is_link(slot, word) {
                true => moved(NodeId::from_word(word)).word(),
                false => word,
            };
            let head = match kind {
                Kind::String => self.store_string(&from.text[range]),
                _ => self.store(kind, from.words[range].iter().enumerate().map(copy)),
            };
            self.heads.push(head);
        }
    }

    /// Copies a function's nodes, but for what only describes its code, and returns their place.
    pub fn keep(&mut self, from: &Self) -> Range<usize> {
        let first = self.len();
        for &Head { kind, start, end } in &from.heads {
            let range = start as usize..end as usize;
            let head = match kind {
                Kind::Location | Kind::Value | Kind::Other => Head::OTHER,
                Kind::String => self.store_string(&from.text[range]),
                _ => self.store(kind, from.words[range].iter().copied()),
            };
            self.heads.push(head);
        }
        first..self.len()
    }
}

/// The nodes that one function can see.
pub struct Graph<'a> {
    shared: &'a Nodes,
    local: &'a Nodes,
    local_heads: &'a [Head],
    /// Added to the id of a local node to make its key.
    key_offset: usize,
}

impl<'a> Graph<'a> {
    /// The function's own nodes are the `window` of `local`, which follows `earlier` others.
    pub fn new(shared: &'a Nodes, local: &'a Nodes, window: Range<usize>, earlier: usize) -> Self {
        Self {
            shared,
            local,
            key_offset: earlier + window.start,
            local_heads: &local.heads[window],
        }
    }

    pub fn of_function(module: &'a ModuleInfo, function: &'a FunctionInfo) -> Self {
        Self::new(&module.nodes, &function.nodes, 0..function.nodes.len(), 0)
    }

    #[inline]
    pub fn get(&'a self, id: NodeId) -> Option<Node<'a>> {
        let (head, nodes) = match (id.0 as usize).checked_sub(self.shared.len()) {
            None => (self.shared.heads[id.0 as usize], self.shared),
            Some(local) => (*self.local_heads.get(local)?, self.local),
        };
        Some(Node { id, head, nodes, graph: self })
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub id: NodeId,
    head: Head,
    nodes: &'a Nodes,
    graph: &'a Graph<'a>,
}

impl<'a> Node<'a> {
    #[inline]
    pub fn kind(self) -> Kind {
        self.head.kind
    }

    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.head.kind == kind
    }

    /// A dense number that no other node of the module or of any function has.
    #[inline]
    pub fn key(self) -> usize {
        let is_local = self.id.0 as usize >= self.graph.shared.len();
        self.id.0 as usize + if is_local { self.graph.key_offset } else { 0 }
    }

    /// The words of a node of this kind, and otherwise none.
    #[inline]
    pub fn words(self, kind: Kind) -> &'a [u64] {
        let range = self.head.start as usize..self.head.end as usize;
        if self.is(kind) { &self.nodes.words[range] } else { &[] }
    }

    #[inline]
    pub fn number(self, field: Field) -> u64 {
        match SLOTS[self.head.kind as usize][field as usize] {
            u8::MAX => 0,
            slot => self.nodes.words[self.head.start as usize + usize::from(slot)],
        }
    }

    #[inline]
    pub fn has(self, field: Field, bits: u64) -> bool {
        self.number(field) & bits != 0
    }

    #[inline]
    pub fn link(self, field: Field) -> NodeId {
        NodeId::from_word(self.number(field))
    }

    #[inline]
    pub fn node(self, field: Field) -> Option<Self> {
        self.graph.get(self.link(field))
    }

    #[inline]
    pub fn string(self, field: Field) -> &'a [u8] {
        match self.node(field) {
            Some(Self { head: Head { kind: Kind::String, start, end }, nodes, .. }) => {
                &nodes.text[start as usize..end as usize]
            }
            _ => &[],
        }
    }

    /// The value of a field that holds a constant, directly or by a node.
    pub fn constant(self, field: Field) -> Option<i64> {
        match self.number(field) {
            word if word & IMMEDIATE != 0 => Some((word << 1) as i64 >> 1),
            _ => self.node(field)?.words(Kind::Integer).first().map(|&value| value as i64),
        }
    }

    /// The entries of a tuple, the null ones too.
    pub fn entries(self, field: Field) -> impl Iterator<Item = Option<Self>> {
        let words = self.node(field).map_or(&[][..], |tuple| tuple.words(Kind::Tuple));
        words.iter().map(move |&word| self.graph.get(NodeId::from_word(word)))
    }

    pub fn list(self, field: Field) -> impl Iterator<Item = Self> {
        self.entries(field).flatten()
    }
}
