//! Phis, whose entries are resolved and checked once every value and edge is known.

use super::{Entry, Label, Translator};
use crate::error::{Error, Result};
use crate::ir::{Block, Incoming, Inst, Value};
use crate::llvm::constant::Operand;
use crate::llvm::types::Ty;
use crate::table::{Id, Pool, Run, Table};

#[derive(Default)]
pub struct Phis {
    pending: Vec<Pending>,
    entries: Pool<(Operand, Label)>,
    nodes: Table<Block, Node>,
    /// Each is a source, and the index of the next edge with the same target.
    edges: Vec<(Block, u32)>,
}

#[derive(Clone, Copy)]
struct Pending {
    block: Block,
    ty: Ty,
    /// The phi of the first part. Those of the others follow it.
    first: Value,
    entries: Run<(Operand, Label)>,
}

#[derive(Clone, Copy)]
struct Node {
    first_edge: u32,
    predecessors: u32,
    /// The block in hand, if this one leads to it.
    leads_to: Block,
    /// The last phi that had an entry for this block, and the operand of that entry.
    listed: (Value, Operand),
}

const NO_EDGE: u32 = u32::MAX;

impl Phis {
    pub fn clear(&mut self) {
        self.pending.clear();
        self.entries.clear();
    }
}

impl Translator<'_> {
    #[inline]
    pub fn phi(&mut self, ty: Ty, entries: &[(Operand, Label)]) -> Result<Entry> {
        if self.phis_end != self.function.schedule.len() {
            return Err(Error::invalid("a phi is not at the start of its block"));
        }
        let first = self.function.insts.next_id();
        let entry = self.build(ty, |this, ty, _| this.push(Inst::Phi(Run::EMPTY), ty))?;
        self.phis_end = self.function.schedule.len();
        if self.function.insts.next_id() != first {
            let phis = &mut self.state.phis;
            let entries = phis.entries.add(entries.iter().copied());
            phis.pending.push(Pending { block: self.function.open_block(), ty, first, entries });
        }
        Ok(entry)
    }

    pub(super) fn resolve_phis(&mut self) -> Result<()> {
        if self.state.phis.pending.is_empty() {
            return Ok(());
        }
        self.find_predecessors();
        // A constant that takes instructions to make gets them at the very start of the function.
        let (entry, scheduled) = (self.function.reopen(Block::ENTRY), self.function.schedule.len());
        let mut block = Block::NONE;
        for index in 0..self.state.phis.pending.len() {
            let phi = self.state.phis.pending[index];
            if std::mem::replace(&mut block, phi.block) != phi.block {
                let Phis { nodes, edges, .. } = &mut self.state.phis;
                let mut edge = nodes[block].first_edge;
                while let Some(&(from, next)) = edges.get(edge as usize) {
                    (nodes[from].leads_to, edge) = (block, next);
                }
            }
            self.resolve_phi(phi)?;
        }
        if self.function.schedule.len() == scheduled {
            self.function.blocks[Block::ENTRY] = Run::new(entry);
        } else {
            entry.for_each(|at| self.function.append(self.function.schedule[at]));
        }
        Ok(())
    }

    fn find_predecessors(&mut self) {
        let Phis { nodes, edges, .. } = &mut self.state.phis;
        let listed = (Value::NONE, Operand::NONE);
        let unseen = Node { first_edge: NO_EDGE, predecessors: 0, leads_to: Block::NONE, listed };
        nodes.reset(self.function.blocks.len(), unseen);
        edges.clear();
        for from in self.function.blocks.ids() {
            self.function.for_each_successor(from, |to| {
                let node = &mut nodes[to];
                if edges.get(node.first_edge as usize).is_none_or(|&(last, _)| last != from) {
                    edges.push((from, node.first_edge));
                    node.first_edge = edges.len() as u32 - 1;
                    node.predecessors += 1;
                }
            });
        }
    }

    fn resolve_phi(&mut self, Pending { block, ty, first, entries }: Pending) -> Result<()> {
        let count = self.state.phis.nodes[block].predecessors as usize;
        let parts = self.state.types.parts(ty) as usize;
        if count > entries.len() {
            return Err(missing_entry());
        }
        if parts > 1 {
            self.spend(parts.saturating_mul(count).try_into().unwrap_or(u32::MAX))?;
        }
        let start = self.function.incoming.len();
        let vacant = Incoming { from: Block::NONE, value: Value::NONE };
        self.function.incoming.resize(start + parts * count, vacant);
        let mut found = 0;
        for at in entries.range() {
            let (operand, label) = self.state.phis.entries[at];
            let from =
                self.block(label).filter(|&from| self.state.phis.nodes[from].leads_to == block);
            let stray = || Error::invalid("a phi has an entry for a block that is no predecessor");
            let from = from.ok_or_else(stray)?;
            let listed =
                std::mem::replace(&mut self.state.phis.nodes[from].listed, (first, operand));
            if listed.0 == first {
                // Text gives each mention of a constant a number of its own.
                if listed.1 != operand && self.differ(listed.1, operand) {
                    return Err(Error::invalid("a phi has two values for one predecessor"));
                }
                continue;
            }
            if self.in_memory(operand).is_some() {
                return Err(Error::unsupported("a phi of a very large aggregate"));
            }
            self.state.scratch.clear();
            self.collect(operand, ty)?;
            for (part, &value) in self.state.scratch.iter().enumerate() {
                self.function.incoming[start + part * count + found] = Incoming { from, value };
            }
            found += 1;
        }
        if found != count || block == Block::ENTRY {
            return Err(missing_entry());
        }
        for part in 0..parts {
            let run = Run::new(start + part * count..start + (part + 1) * count);
            self.function[Value::new(first.index() + part)] = Inst::Phi(run);
        }
        Ok(())
    }

    /// Whether two operands are plainly not the same.
    fn differ(&self, a: Operand, b: Operand) -> bool {
        let is_computed = |operand| self.peek(operand).is_none() && self.unmade(operand).is_none();
        self.peek(a) != self.peek(b) || is_computed(a) || is_computed(b)
    }
}

#[cold]
fn missing_entry() -> Error {
    Error::invalid("a phi does not have an entry for each predecessor of its block")
}
