//! Blocks, what ends them, and how values pass between them.

use super::arithmetic::{Kind, not_for};
use super::draft::Entry;
use super::{Block, Builder, Operand, Value, Variable};
use crate::error::{Error, Result};
use crate::ir::{self, Case, Inst, Intrinsic, Odds};
use crate::module::Type;
use crate::opt;
use crate::table::Run;

/// Blocks. Building starts in the entry block, to which nothing may jump. Fill the others in any
/// order, one at a time.
///
/// ```
/// # use armlet::*;
/// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
/// # let f = module.declare_function("f", &Signature::new(&[Type::I32], &[Type::I32]))?;
/// # let mut b = compiler.build(&mut module, f)?;
/// let (month, short, long) = (b.param(0), b.block(), b.block());
/// let is_invalid = b.compare(Condition::GreaterUnsigned, month, 12);
/// b.trap_if(is_invalid, 1);
/// b.switch(month, &[(4, short), (6, short), (9, short), (11, short)], long);
/// for (block, days) in [(short, 30), (long, 31)] {
///     b.enter(block);
///     let days = b.constant(Type::I32, days);
///     b.ret(&[days]);
/// }
/// # b.finish()?;
/// # Ok::<(), Error>(())
/// ```
impl Builder<'_> {
    /// A new, empty block.
    pub fn block(&mut self) -> Block {
        Block(self.new_block(), self.owner)
    }

    /// The block that is being filled, or was filled last.
    pub fn current_block(&self) -> Block {
        Block(self.function.open_block(), self.owner)
    }

    /// Whether the current block has been ended, so that the next step is to enter another.
    pub fn is_ended(&self) -> bool {
        !self.is_open
    }

    /// Starts to fill `block`. The current one must have been ended.
    #[track_caller]
    pub fn enter(&mut self, block: Block) {
        self.attempt("enter", |this| {
            let block = this.own_block(block)?;
            if this.is_open {
                return Err(super::draft::unfinished(this.function.open_block()));
            }
            if !this.function.body(block).is_empty() {
                return Err(Error::invalid(format!("{block:?} has been filled already")));
            }
            this.open(block);
            Ok(())
        });
    }

    /// Says that `block` is seldom entered, so that other paths get the registers and run straight.
    #[track_caller]
    pub fn mark_cold(&mut self, block: Block) {
        self.attempt("mark_cold", |this| {
            let block = this.own_block(block)?;
            this.draft.blocks[block].is_cold = true;
            Ok(())
        });
    }

    /// Ends the block by going to another.
    #[track_caller]
    pub fn jump(&mut self, to: Block) {
        self.value("jump", |this| {
            let to = this.destination(to)?;
            this.end_block(Inst::Jump(to))
        });
    }

    /// Ends the block by going to `yes` if the `BOOL` `condition` holds, and otherwise to `no`.
    #[track_caller]
    pub fn branch(&mut self, condition: impl Into<Operand>, yes: Block, no: Block) {
        self.value("branch", |this| {
            let cond = this.expect(condition.into(), ir::Type::I1)?;
            let (yes, no) = (this.destination(yes)?, this.destination(no)?);
            this.end_block(Inst::Branch { odds: Odds::UNKNOWN, cond, yes, no })
        });
    }

    /// Ends the block by going where the case for the integer `value` says, or else to `default`.
    #[track_caller]
    pub fn switch(&mut self, value: impl Into<Operand>, cases: &[(i64, Block)], default: Block) {
        self.value("switch", |this| this.push_switch(value.into(), cases, default));
    }

    /// Ends the block with an undefined instruction, which raises `SIGILL` or a usage fault.
    /// [`Map::traps`](crate::Map::traps) tells its address and `code`. After
    /// [`Module::set_trap_handler`](crate::Module::set_trap_handler), it is a jump there instead.
    #[track_caller]
    pub fn trap(&mut self, code: u32) {
        self.value("trap", |this| {
            this.push_trap(code, None)?;
            this.end_block(Inst::Unreachable)
        });
    }

    /// [Traps](Self::trap) if `condition` holds, and otherwise goes on in the same block.
    #[track_caller]
    pub fn trap_if(&mut self, condition: impl Into<Operand>, code: u32) {
        self.attempt("trap_if", |this| {
            let cond = this.expect(condition.into(), ir::Type::I1)?;
            this.push_trap(code, Some(cond))
        });
    }

    /// Ends the block with a promise that it never gets this far, as after a call of `exit`.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.value("unreachable", |this| this.end_block(Inst::Unreachable));
    }

    /// Tags the instructions from here on with a number of your own, such as a line or a bytecode
    /// offset. Errors show it, and [`Map::position`](crate::Map::position) finds it from an address.
    pub fn set_position(&mut self, position: u32) {
        self.position = Some(position);
        self.function.current_loc = self.draft.positions.add(position);
    }
}

/// Variables and phis: two ways to carry values around loops and through joins, which mix freely.
impl Builder<'_> {
    /// A new variable, which is zero until it is set. armlet places the phis that it needs.
    ///
    /// ```
    /// # use armlet::*;
    /// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
    /// # let f = module.declare_function("f", &Signature::new(&[], &[Type::I32]))?;
    /// # let mut b = compiler.build(&mut module, f)?;
    /// let (count, again, done) = (b.variable(Type::I32), b.block(), b.block());
    /// b.jump(again);
    /// b.enter(again);
    /// let next = b.add(count, 1);
    /// b.set(count, next);
    /// let goes_on = b.compare(Condition::LessSigned, count, 10);
    /// b.branch(goes_on, again, done);
    /// b.enter(done);
    /// let count = b.get(count);
    /// b.ret(&[count]);
    /// # b.finish()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn variable(&mut self, ty: Type) -> Variable {
        Variable(self.draft.variables.declare(ty.0), self.owner)
    }

    /// What `variable` holds at this point.
    #[track_caller]
    pub fn get(&mut self, variable: Variable) -> Value {
        self.value("get", |this| Ok(this.typed(variable.into())?.0))
    }

    /// Makes `variable` hold `value` from this point on.
    #[track_caller]
    pub fn set(&mut self, variable: Variable, value: impl Into<Operand>) {
        self.attempt("set", |this| this.write(this.own_variable(variable)?, value.into()));
    }

    /// A value of `block` that depends on where control came from. It needs one
    /// [`Self::add_incoming`] for each block that leads there.
    ///
    /// ```
    /// # use armlet::*;
    /// # let (mut module, mut compiler) = (Module::new(Target::default()), Compiler::new());
    /// # let f = module.declare_function("f", &Signature::new(&[], &[Type::I32]))?;
    /// # let mut b = compiler.build(&mut module, f)?;
    /// let (entry, again, done) = (b.current_block(), b.block(), b.block());
    /// let count = b.phi(again, Type::I32);
    /// b.jump(again);
    /// b.enter(again);
    /// let next = b.add(count, 1);
    /// let goes_on = b.compare(Condition::LessSigned, next, 10);
    /// b.branch(goes_on, again, done);
    /// b.add_incoming(count, entry, 0);
    /// b.add_incoming(count, again, next);
    /// b.enter(done);
    /// b.ret(&[next]);
    /// # b.finish()?;
    /// # Ok::<(), Error>(())
    /// ```
    #[track_caller]
    pub fn phi(&mut self, block: Block, ty: Type) -> Value {
        self.value("phi", |this| {
            let block = this.own_block(block)?;
            if block == ir::Block::ENTRY {
                return Err(Error::invalid("the entry block cannot have a phi"));
            }
            let phi = this.function.make(Inst::Phi(Run::EMPTY), ty.0);
            this.draft.phis.push((block, phi));
            Ok(phi)
        })
    }

    /// Says that `phi` is `value` when control comes from the block `from`. A variable is read at
    /// this call, so `from` must then be the current block, and not yet ended.
    #[track_caller]
    pub fn add_incoming(&mut self, phi: Value, from: Block, value: impl Into<Operand>) {
        self.attempt("add_incoming", |this| {
            let (phi, from) = (this.own_value(phi)?, this.own_block(from)?);
            if !matches!(this.function[phi], Inst::Phi(_)) {
                return Err(Error::invalid(format!("{phi:?} is not a phi")));
            }
            let value: Operand = value.into();
            if value.is_variable() && from != this.open_block()? {
                return Err(Error::invalid(format!("a variable cannot be read in {from:?} now")));
            }
            let value = this.expect(value, this.function.ty(phi))?;
            this.draft.entries.push(Entry { phi, from, value });
            Ok(())
        });
    }
}

impl Builder<'_> {
    pub(super) fn new_block(&mut self) -> ir::Block {
        self.draft.blocks.push(Default::default());
        self.function.add_block()
    }

    pub(super) fn open(&mut self, block: ir::Block) {
        self.function.reopen(block);
        (self.is_open, self.first_local) = (true, self.function.insts.next_id());
    }

    pub(super) fn end_block(&mut self, terminator: Inst) -> Result<ir::Value> {
        let value = self.push(terminator, ir::Type::VOID)?;
        self.is_open = false;
        Ok(value)
    }

    fn destination(&mut self, block: Block) -> Result<ir::Block> {
        let block = self.own_block(block)?;
        if block == ir::Block::ENTRY {
            return Err(Error::invalid("nothing may lead to the entry block"));
        }
        self.draft.blocks[block].is_destination = true;
        Ok(block)
    }

    #[inline]
    fn write(&mut self, variable: opt::Variable, value: Operand) -> Result<()> {
        let value = self.expect(value, self.draft.variables.ty(variable))?;
        let block = self.open_block()?;
        self.draft.variables.write(block, variable, value);
        Ok(())
    }

    fn push_switch(
        &mut self,
        value: Operand,
        cases: &[(i64, Block)],
        default: Block,
    ) -> Result<ir::Value> {
        let (value, ty) = self.typed(value)?;
        if Kind::of(ty) != Kind::Int || ty.is_vector() {
            return Err(not_for(format_args!("a switch"), ty));
        }
        let (start, to) = (self.function.cases.len(), self.destination(default)?);
        self.function.cases.push(Case { key: ir::Value::NONE, to, weight: 0 });
        self.draft.keys.clear();
        for &(number, to) in cases {
            let (key, to) = (self.expect(number.into(), ty)?, self.destination(to)?);
            self.function.cases.push(Case { key, to, weight: 0 });
            self.draft.keys.push(ty.signed(number as u64));
        }
        self.draft.keys.sort_unstable();
        if let Some(pair) = self.draft.keys.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::invalid(format!("there are two cases for {}", pair[0])));
        }
        self.end_block(Inst::Switch { value, cases: self.function.cases.since(start) })
    }

    pub(super) fn push_trap(&mut self, code: u32, cond: Option<ir::Value>) -> Result<ir::Value> {
        let code = self.function.constant(ir::Type::I32, code.into());
        let args = self.function.lists.add([code].into_iter().chain(cond));
        self.push(Inst::Intrinsic { op: Intrinsic::TrapIf, args }, ir::Type::VOID)
    }
}
