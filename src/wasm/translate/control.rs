//! Blocks, loops and branches.

use wasmparser::{BlockType, BrTable, Operator};

use super::locals::Time;
use super::{Item, Translator};
use crate::error::Result;
use crate::wasm::abi::Trap;
use crate::wasm::types::ValType;
use crate::{Block, Value};

/// A `block`, `loop` or `if` that has not ended, or the function's body.
#[derive(Clone, Copy)]
struct Frame<'a> {
    params: &'a [ValType],
    results: &'a [ValType],
    is_loop: bool,
    /// That of the operand stack, below the parameters.
    height: usize,
    /// Where a branch to it goes. The end of a block gets one only if something branches there.
    label: Option<Label>,
    /// Where an `if` goes when its condition is false, until its `else` is met.
    otherwise: Option<Block>,
    /// How many edges lead to the label, and the last block that one came from.
    edges: u32,
    last_source: Option<Block>,
    /// [`Stacks::writes`] when it was opened.
    writes_before: u64,
    /// The first block that some path to its end, or to its `else`, does not pass.
    parted: Option<Time>,
}

#[derive(Clone, Copy)]
struct Label {
    block: Block,
    /// Where its phis start in [`Stacks::phis`].
    first_phi: usize,
}

#[derive(Default)]
pub struct Stacks {
    /// How many times a local has been set.
    pub writes: u64,
    phis: Vec<Value>,
    /// The parameters of each open `if`, for its other arm.
    saved: Vec<Item>,
    /// How many constructs are open within code that is being skipped.
    skipped_depth: u32,
    cases: Vec<(i64, Block)>,
}

impl Stacks {
    pub fn clear(&mut self) {
        self.phis.clear();
        self.saved.clear();
        (self.writes, self.skipped_depth) = (0, 0);
    }
}

/// The open constructs, outermost first.
#[derive(Default)]
pub struct Frames<'a>(Vec<Frame<'a>>);

impl<'a> Frame<'a> {
    /// What a branch to it carries.
    fn label_types(&self) -> &'a [ValType] {
        if self.is_loop { self.params } else { self.results }
    }
}

impl<'a> Translator<'a, '_> {
    pub(super) fn control(&mut self, operator: &Operator<'_>) -> Result<bool> {
        match *operator {
            Operator::Block { blockty } => _ = self.open(self.block_type(blockty)),
            Operator::Loop { blockty } => self.open_loop(blockty),
            Operator::If { blockty } => self.open_if(blockty),
            Operator::Else => self.start_else(),
            Operator::End => self.close(),
            Operator::Br { relative_depth } => self.jump_to(relative_depth),
            Operator::BrIf { relative_depth } => {
                let condition = self.pop_condition();
                let (taken, next) = (self.edge_to(relative_depth), self.b.block());
                self.branch(condition, [taken, next], next);
            }
            Operator::BrTable { ref targets } => self.switch(targets)?,
            Operator::Return => self.return_results(),
            Operator::Unreachable => {
                self.mark_position();
                self.b.trap(Trap::UnreachableCodeReached as u32);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Follows code that cannot be reached, up to the end of its construct.
    pub(super) fn skip(&mut self, operator: &Operator<'_>) {
        let depth = &mut self.scratch.control.skipped_depth;
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } => *depth += 1,
            Operator::End if *depth > 0 => *depth -= 1,
            Operator::End => self.close(),
            Operator::Else if *depth == 0 => self.start_else(),
            _ => {}
        }
    }

    pub(super) fn open_function(&mut self) {
        self.open((&[], self.plan.module.signatures[self.signature as usize].results()));
    }

    /// Its parameters and results.
    fn block_type(&self, ty: BlockType) -> (&'a [ValType], &'a [ValType]) {
        static SINGLES: [ValType; 7] = ValType::ALL;
        match ty {
            BlockType::Empty => (&[], &[]),
            BlockType::Type(ty) => {
                (&[], std::slice::from_ref(&SINGLES[ValType::read(ty) as usize]))
            }
            BlockType::FuncType(index) => {
                let module = self.plan.module;
                let ty = &module.signatures[module.types[index as usize] as usize];
                (ty.params(), ty.results())
            }
        }
    }

    fn open(&mut self, (params, results): (&'a [ValType], &'a [ValType])) -> &mut Frame<'a> {
        self.frames.0.push(Frame {
            params,
            results,
            is_loop: false,
            height: self.scratch.stack.len() - params.len(),
            label: None,
            otherwise: None,
            edges: 0,
            last_source: None,
            writes_before: self.scratch.control.writes,
            parted: None,
        });
        self.frame(0)
    }

    fn frame(&mut self, depth: u32) -> &mut Frame<'a> {
        let at = self.frames.0.len() - 1 - depth as usize;
        &mut self.frames.0[at]
    }

    fn open_loop(&mut self, ty: BlockType) {
        self.open(self.block_type(ty)).is_loop = true;
        self.jump_to(0);
        let frame = *self.frame(0);
        self.enter_label(&frame);
        self.poll();
    }

    fn open_if(&mut self, ty: BlockType) {
        let (condition, then, otherwise) = (self.pop_condition(), self.b.block(), self.b.block());
        let parted = self.scratch.locals.next_block();
        let frame = self.open(self.block_type(ty));
        (frame.otherwise, frame.parted) = (Some(otherwise), Some(parted));
        let params = frame.height..;
        self.work += self.scratch.stack[params.clone()].len() as u64;
        self.scratch.control.saved.extend(&self.scratch.stack[params]);
        self.branch(condition, [then, otherwise], then);
    }

    /// Goes on in `next`, which is one of the two.
    fn branch(&mut self, condition: Value, [yes, no]: [Block; 2], next: Block) {
        self.scratch.locals.leave_block(&mut self.b);
        self.b.branch(condition, yes, no);
        self.enter(next);
    }

    fn enter(&mut self, block: Block) {
        self.b.enter(block);
        self.scratch.locals.enter_block();
    }

    fn start_else(&mut self) {
        if !self.b.is_ended() {
            self.jump_to(0);
        }
        let frame = self.frame(0);
        let (otherwise, height, count) = (frame.otherwise.take(), frame.height, frame.params.len());
        let parted = frame.parted.unwrap_or_default();
        self.scratch.locals.forget_since(parted);
        let saved = &mut self.scratch.control.saved;
        self.scratch.stack.truncate(height);
        self.scratch.stack.extend(saved.drain(saved.len() - count..));
        self.enter(otherwise.expect("an `else` follows an `if`"));
    }

    fn close(&mut self) {
        if self.frame(0).otherwise.is_some() {
            self.add_empty_else();
        }
        let frame = self.frame(0);
        let has_join = frame.label.is_some() && !frame.is_loop;
        if has_join && !self.b.is_ended() {
            self.jump_to(0);
        }
        let frame = self.frames.0.pop().expect("the `end` has been validated");
        if has_join {
            self.enter_label(&frame);
        }
        if frame.edges > 1 {
            // Each local that was set within may need a phi.
            let writes = self.scratch.control.writes - frame.writes_before;
            self.work += u64::from(frame.edges) * writes.min(self.scratch.locals.len() as u64);
        }
        if self.frames.0.is_empty() && !self.b.is_ended() {
            self.return_results();
        }
    }

    /// Where it can, the other side of the branch serves as the end.
    fn add_empty_else(&mut self) {
        let frame = self.frame(0);
        match frame.otherwise {
            Some(block) if frame.label.is_none() && frame.results.is_empty() => {
                (frame.label, frame.edges) = (Some(Label { block, first_phi: 0 }), 1);
            }
            _ => self.start_else(),
        }
    }

    fn enter_label(&mut self, frame: &Frame<'a>) {
        let Label { block, first_phi } = frame.label.expect("something branches to it");
        self.enter(block);
        match frame.parted {
            Some(time) if !frame.is_loop => self.scratch.locals.forget_since(time),
            _ => self.scratch.locals.forget_contents(),
        }
        self.scratch.stack.truncate(frame.height);
        for at in first_phi..first_phi + frame.label_types().len() {
            self.push(self.scratch.control.phis[at]);
        }
    }

    /// Passes the values on the stack to a label, and gives the block that the current one must go to.
    fn edge_to(&mut self, depth: u32) -> Block {
        let (source, mut frame) = (self.b.current_block(), *self.frame(depth));
        let types = frame.label_types();
        frame.parted.get_or_insert(self.scratch.locals.next_block());
        let label = *frame.label.get_or_insert_with(|| {
            let (block, phis) = (self.b.block(), &mut self.scratch.control.phis);
            let first_phi = phis.len();
            phis.extend(types.iter().map(|ty| self.b.phi(block, ty.lower())));
            Label { block, first_phi }
        });
        if frame.last_source.replace(source) != Some(source) {
            frame.edges += 1;
            self.gather(types.len());
            let phis = &self.scratch.control.phis[label.first_phi..];
            for (&phi, &value) in phis.iter().zip(&self.scratch.values) {
                self.b.add_incoming(phi, source, value);
            }
        }
        *self.frame(depth) = frame;
        label.block
    }

    fn jump_to(&mut self, depth: u32) {
        let target = self.edge_to(depth);
        self.scratch.locals.leave_block(&mut self.b);
        self.b.jump(target);
    }

    fn switch(&mut self, targets: &BrTable<'_>) -> Result<()> {
        let (index, default) = (self.pop(), self.edge_to(targets.default()));
        self.scratch.control.cases.clear();
        for (key, depth) in (0..).zip(targets.targets()) {
            let target = self.edge_to(depth?);
            if target != default {
                self.scratch.control.cases.push((key, target));
            }
        }
        self.scratch.locals.leave_block(&mut self.b);
        self.b.switch(index, &self.scratch.control.cases, default);
        Ok(())
    }

    fn return_results(&mut self) {
        self.gather(self.plan.module.signatures[self.signature as usize].results().len());
        self.b.ret(&self.scratch.values);
    }
}
