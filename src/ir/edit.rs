//! How a pass edits a function.
//!
//! Edits are recorded, and then carried out together. So a pass can edit the blocks that it is
//! going through, each edit takes constant time, and values need no lists of their users.
//!
//! | To change | Call | And then |
//! |---|---|---|
//! | instructions | `insert`, `place`, `add_phi`, `move_to`, `unschedule`, `replace`, `remove` | `commit` |
//! | edges | `set_terminator`, `redirect`, `split_block`, `split_predecessors`, `merge_blocks` | `commit_edges` |
//!
//! Until `commit`, each block lists what it did before, so every [`Point`] stays valid. An operand
//! may still name a value that was replaced: `resolve` gives the replacement. Until `commit_edges`,
//! the [`Cfg`] and the phis still describe the old edges.

use super::{Block, Cfg, Function, Incoming, Inst, SourceLoc, Type, Value};
use crate::table::{Id, Run, Table};

/// The place just before one instruction of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    pub block: Block,
    /// The instruction's position in the schedule.
    at: u32,
}

/// What happens at a point, in the order in which it happens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Action {
    AddPhi,
    InsertFirst,
    Insert,
    Unschedule,
}

#[derive(Clone, Copy, Debug)]
struct Edit {
    point: Point,
    action: Action,
    value: Value,
}

/// The edits that have been recorded and not yet carried out.
#[derive(Clone, Debug, Default)]
pub(super) struct Pending {
    edits: Vec<Edit>,
    has_aliases: bool,
    has_removals: bool,
    /// For a block that has taken over edges, the block that the phis still name for them.
    former_sources: Table<Block, Block>,
    /// While one phi is repaired, its entry for each block. Otherwise all are `NONE`.
    entries: Table<Block, Value>,
}

impl Pending {
    pub fn clear(&mut self) {
        self.edits.clear();
        (self.has_aliases, self.has_removals) = (false, false);
        self.former_sources.clear();
    }
}

/// Points.
impl Function {
    /// The point before each instruction of `block`. The iterator does not borrow the function.
    #[inline]
    pub fn points(
        &self,
        block: Block,
    ) -> impl DoubleEndedIterator<Item = Point> + ExactSizeIterator + Clone + use<> {
        self.blocks[block].range().map(move |at| Point { block, at: at as u32 })
    }

    /// The point before the instruction of `block` that has `index` others before it.
    #[inline]
    pub fn point(&self, block: Block, index: usize) -> Point {
        Point { block, at: (self.blocks[block].range().start + index) as u32 }
    }

    /// The instruction that follows `point`.
    #[inline]
    pub fn at(&self, point: Point) -> Value {
        self.schedule[point.at as usize]
    }

    /// The first point of `block` that can take code: after its phis and its landing pad.
    pub fn start_of(&self, block: Block) -> Point {
        let is_head = |value: &&Value| {
            matches!(self[**value], Inst::Phi(_) | Inst::LandingPad(_))
                || self[**value].is_floating()
        };
        self.point(block, self.body(block).iter().take_while(is_head).count())
    }

    /// The last point of `block` that can take code. That is before its terminator, or before the
    /// invoked call or the `asm goto` that must stay next to it.
    pub fn end_of(&self, block: Block) -> Point {
        let body = self.body(block);
        let is_call = |value: &Value| matches!(self[*value], Inst::Call { .. } | Inst::Asm { .. });
        let call = match self[self.terminator(block)] {
            Inst::Invoke { .. } | Inst::AsmJump { .. } => body.iter().rposition(is_call),
            _ => None,
        };
        self.point(block, call.unwrap_or(body.len() - 1))
    }
}

/// Editing instructions.
impl Function {
    /// Makes an instruction at `point`, after those that were put there earlier. It gets the source
    /// position of the instruction that follows.
    pub fn insert(&mut self, point: Point, inst: Inst, ty: Type) -> Value {
        let value = self.make(inst, ty);
        self.copy_loc(self.at(point), value);
        self.place(point, value);
        value
    }

    /// Puts an instruction that is in no block at `point`.
    #[inline]
    pub fn place(&mut self, point: Point, value: Value) {
        self.pending.edits.push(Edit { point, action: Action::Insert, value });
    }

    /// The same, but before those that `place` puts there.
    pub fn place_first(&mut self, point: Point, value: Value) {
        self.pending.edits.push(Edit { point, action: Action::InsertFirst, value });
    }

    /// Makes a phi at the start of `block`.
    pub fn add_phi(
        &mut self,
        block: Block,
        ty: Type,
        entries: impl IntoIterator<Item = Incoming>,
    ) -> Value {
        let incoming = self.incoming.add(entries);
        let phi = self.make(Inst::Phi(incoming), ty);
        self.place_phi(block, phi);
        phi
    }

    /// Puts a phi that is in no block at the start of `block`.
    pub fn place_phi(&mut self, block: Block, value: Value) {
        let point = self.point(block, 0);
        self.pending.edits.push(Edit { point, action: Action::AddPhi, value });
    }

    /// Takes the instruction that follows `point` out of its block, and leaves it as it is.
    #[inline]
    pub fn unschedule(&mut self, point: Point) {
        self.pending.edits.push(Edit { point, action: Action::Unschedule, value: Value::NONE });
    }

    /// Moves the instruction that follows `from`.
    pub fn move_to(&mut self, from: Point, to: Point) {
        self.unschedule(from);
        self.place(to, self.at(from));
    }

    /// Replaces all uses of `old` with `new`, and takes `old` out of its block.
    #[inline]
    pub fn replace(&mut self, old: Value, new: Value) {
        self.insts[old] = Inst::Alias(new);
        self.pending.has_aliases = true;
    }

    /// Drops an instruction that nothing uses.
    #[inline]
    pub fn remove(&mut self, value: Value) {
        self.insts[value] = Inst::Undef;
        self.pending.has_removals = true;
    }

    /// Drops the instructions of `block` that `keep` rejects. This needs no `commit`.
    #[inline]
    pub fn retain(&mut self, block: Block, mut keep: impl FnMut(&mut Self, Value) -> bool) {
        let body = self.blocks[block].range();
        let mut end = body.start;
        for at in body.clone() {
            let value = self.schedule[at];
            self.schedule[end] = value;
            end += usize::from(keep(self, value));
        }
        self.blocks[block] = Run::new(body.start..end);
    }

    /// What `value` has been replaced with, or else `value`.
    #[inline]
    pub fn resolve(&self, value: Value) -> Value {
        follow(&self.insts, value)
    }

    /// Brings the operands of one instruction up to date.
    #[inline]
    pub fn resolve_operands(&mut self, value: Value) {
        self.map_operands(value, follow);
    }

    /// Carries out the edits of instructions.
    pub fn commit(&mut self) {
        if !self.pending.edits.is_empty() {
            self.rebuild_edited_blocks();
        }
        self.resolve_aliases();
    }

    fn rebuild_edited_blocks(&mut self) {
        let mut edits = std::mem::take(&mut self.pending.edits);
        // The sort is stable, so what is inserted at one point keeps its order.
        edits.sort_by_key(|edit| (edit.point, edit.action));
        for edits in edits.chunk_by(|a, b| a.point.block == b.point.block) {
            let block = edits[0].point.block;
            let (mut old, start) = (self.blocks[block].range(), self.schedule.len());
            for edit in edits {
                let at = edit.point.at as usize;
                self.schedule.extend_from_within(old.start..at);
                old.start = at;
                match edit.action {
                    Action::AddPhi | Action::InsertFirst | Action::Insert => {
                        self.schedule.push(edit.value)
                    }
                    Action::Unschedule => old.start += 1,
                }
            }
            self.schedule.extend_from_within(old);
            self.blocks[block] = self.schedule.since(start);
        }
        edits.clear();
        self.pending.edits = edits;
    }

    /// The half of `commit` that serves `replace` and `remove`.
    pub fn resolve_aliases(&mut self) {
        let has_removals = std::mem::take(&mut self.pending.has_removals);
        if !std::mem::take(&mut self.pending.has_aliases) {
            if has_removals {
                for block in self.blocks.ids() {
                    self.retain(block, |function, value| !function[value].is_floating());
                }
            }
            return;
        }
        for value in self.insts.ids() {
            if !matches!(self[value], Inst::Alias(_)) {
                continue;
            }
            // Shortening each chain once keeps this linear.
            let (mut link, end) = (value, self.resolve(value));
            while let Inst::Alias(next) = &mut self.insts[link] {
                link = std::mem::replace(next, end);
            }
        }
        for block in self.blocks.ids() {
            self.retain(block, |function, value| {
                let stays = !function[value].is_floating();
                let mut names_alias = false;
                function.for_each_operand(value, |operand| {
                    names_alias |= matches!(function[operand], Inst::Alias(_))
                });
                if names_alias {
                    function.resolve_operands(value);
                }
                stays
            });
        }
    }
}

/// Editing edges.
impl Function {
    /// Gives `block` another terminator. It may drop edges, and repeat those that it had.
    #[inline]
    pub fn set_terminator(&mut self, block: Block, terminator: Inst) {
        let value = self.terminator(block);
        self[value] = terminator;
    }

    /// Makes the edges from `block` to `old` lead to `new`. If `new` has phis, each must have an
    /// entry for `block`, or for the block whose edges it has [inherited](Self::inherit_edges).
    pub fn redirect(&mut self, block: Block, old: Block, new: Block) {
        self.map_successors(block, |to| if to == old { new } else { to });
    }

    /// Makes a block that holds nothing but `terminator`.
    pub fn add_exit(&mut self, terminator: Inst, loc: SourceLoc) -> Block {
        let value = self.make(terminator, Type::VOID);
        if loc != SourceLoc::NONE {
            self.set_loc(value, loc);
        }
        let body = self.schedule.add([value]);
        self.blocks.add(body)
    }

    /// Says that each phi with an entry for `source` takes the same value from `heir`.
    pub fn inherit_edges(&mut self, heir: Block, source: Block) {
        let source = self.former_source(source);
        let sources = &mut self.pending.former_sources;
        if sources.len() <= heir.index() {
            sources.resize(heir.index() + 1, Block::NONE);
        }
        sources[heir] = source;
    }

    fn former_source(&self, block: Block) -> Block {
        match self.pending.former_sources.get(block.index()) {
            None | Some(&Block::NONE) => block,
            Some(&source) => source,
        }
    }

    /// Puts a new block between `block` and some of its predecessors, with phis for what they pass.
    /// `moved` is sorted, and each phi of `block` has an entry for each of them. With one predecessor,
    /// this splits an edge.
    pub fn split_predecessors(&mut self, block: Block, moved: &[Block]) -> Block {
        let middle = self.add_block();
        self.reopen(middle);
        self.current_loc = self.loc(self.terminator(moved[0]));
        for point in self.points(block) {
            let phi = self.at(point);
            let Inst::Phi(old) = self[phi] else { break };
            let is_moved = |entry: &Incoming| moved.binary_search(&entry.from).is_ok();
            self.incoming[old].sort_by_key(is_moved);
            let staying = self.incoming[old].partition_point(|entry| !is_moved(entry));
            let (at, end) = (old.range().start + staying, old.range().end);
            let mut value = self.incoming[at].value;
            if self.incoming[Run::new(at..end)].iter().any(|entry| entry.value != value) {
                let entries = self.incoming.duplicate(Run::new(at..end));
                value = self.push(Inst::Phi(entries), self.ty(phi));
            }
            self.incoming[at] = Incoming { from: middle, value };
            self[phi] = Inst::Phi(Run::new(old.range().start..at + 1));
        }
        self.push(Inst::Jump(block), Type::VOID);
        moved.iter().for_each(|&from| self.redirect(from, block, middle));
        middle
    }

    /// Moves all that follows `point` to a new block, and ends the old one with a jump there.
    /// This takes time in proportion to what stays, and the points before `point` are lost.
    pub fn split_block(&mut self, point: Point) -> Block {
        debug_assert!(self.pending.edits.is_empty(), "commit before splitting a block");
        let (body, at) = (self.blocks[point.block].range(), point.at as usize);
        let rest = self.blocks.add(Run::new(at..body.end));
        self.inherit_edges(rest, point.block);
        let jump = self.make(Inst::Jump(rest), Type::VOID);
        self.copy_loc(self.at(point), jump);
        let start = self.schedule.len();
        self.schedule.extend_from_within(body.start..at);
        self.schedule.push(jump);
        self.blocks[point.block] = self.schedule.since(start);
        rest
    }

    /// Appends `second` to `first`, which jumps to it and is its only predecessor.
    pub fn merge_blocks(&mut self, first: Block, second: Block) {
        debug_assert!(self.pending.edits.is_empty(), "commit before merging blocks");
        let mut body = self.blocks[first].range();
        // A block that has just grown is last in the schedule, so a long chain is copied once.
        if body.end != self.schedule.len() {
            let start = self.schedule.len();
            self.schedule.extend_from_within(body);
            body = start..self.schedule.len();
        }
        let jump = self.schedule[body.end - 1];
        self.schedule.pop();
        let source = self.former_source(first);
        for at in self.blocks[second].range() {
            let value = self.schedule[at];
            if let Inst::Phi(incoming) = self[value] {
                let entry_for = |block| self.incoming[incoming].iter().find(|it| it.from == block);
                let entry = entry_for(source).or(entry_for(first));
                self.replace(value, entry.expect("a phi covers its predecessors").value);
            } else {
                self.schedule.push(value);
            }
        }
        self.blocks[first] = self.schedule.since(body.start);
        self.inherit_edges(first, second);
        // The jump is spare, and so is the last place of the emptied block.
        let last = self.blocks[second].range().end - 1;
        (self.schedule[last], self[jump]) = (jump, Inst::Unreachable);
        self.blocks[second] = Run::new(last..last + 1);
    }

    /// Carries out all edits, computes `cfg` again, and leaves each phi with one entry for each
    /// predecessor.
    pub fn commit_edges(&mut self, cfg: &mut Cfg) {
        self.commit();
        cfg.compute(self);
        self.prune(cfg);
    }

    /// Fits the phis to the edges of `cfg`, and empties the blocks that cannot be reached.
    pub fn prune(&mut self, cfg: &Cfg) {
        for block in self.blocks.ids().filter(|&block| !cfg.is_reachable(block)) {
            let end = self.blocks[block].range().end;
            self.blocks[block] = Run::new(end - 1..end);
            self.set_terminator(block, Inst::Unreachable);
        }
        self.pending.entries.resize(self.blocks.len(), Value::NONE);
        for &block in cfg.order.iter() {
            for point in self.points(block) {
                let Inst::Phi(incoming) = self[self.at(point)] else { break };
                let incoming = self.repair_phi(incoming, cfg.predecessors(block));
                let phi = self.at(point);
                self[phi] = Inst::Phi(incoming);
            }
        }
        self.pending.former_sources.clear();
    }

    fn repair_phi(&mut self, old: Run<Incoming>, predecessors: &[Block]) -> Run<Incoming> {
        for entry in &self.incoming[old] {
            self.pending.entries[entry.from] = entry.value;
        }
        let has_entry = |&from: &Block| {
            self.former_source(from) == from && self.pending.entries[from] != Value::NONE
        };
        let mut new = old;
        if old.len() != predecessors.len() || !predecessors.iter().all(has_entry) {
            let start = self.incoming.len();
            for &from in predecessors {
                let value = match self.pending.entries[self.former_source(from)] {
                    Value::NONE => self.pending.entries[from],
                    value => value,
                };
                assert!(value != Value::NONE, "a new edge has no value for a phi");
                self.incoming.push(Incoming { from, value });
            }
            new = self.incoming.since(start);
        }
        for entry in &self.incoming[old] {
            self.pending.entries[entry.from] = Value::NONE;
        }
        new
    }
}

#[inline]
fn follow(insts: &Table<Value, Inst>, mut value: Value) -> Value {
    while let Inst::Alias(next) = insts[value] {
        value = next;
    }
    value
}
