//! The operands of one statement of inline assembly.

use super::constraints::{
    Reserved, class_for, clobbered_registers, fixed_register, takes_constant,
};
use super::{Exit, FIRST_LABEL_NUMBER, Goto};
use crate::error::{Error, Result};
use crate::ir::{self, AsmId, BinaryOp, BlockLabel, Constraint, Direction, Type, Value};
use crate::machine::{
    AsmArgument, AsmSite, Class, EdgeId, Inst, Op, PReg, Reg, RegKind, Role, SiteKind,
};

use crate::select::core::{Core, Word, binary, copy, unary};

/// With more core registers than this, `r0`-`r9`, a statement's pairs cannot all be kept apart.
const ROOMY_REGISTERS: u32 = 10;

/// The variables that hold an operand.
#[derive(Clone, Copy)]
struct Held {
    class: Class,
    /// The less significant first. The second is `Reg::NONE` unless it is a pair.
    regs: [Reg; 2],
}

/// An output in registers.
#[derive(Clone, Copy)]
struct Output {
    result: Value,
    held: Held,
}

/// Selects one statement.
pub struct AsmSelector<'s, 'a> {
    core: &'s mut Core<'a>,
    constraints: &'a [Constraint],
    goto: Option<Goto>,
    reserved: Reserved,
    is_crowded: bool,
    /// What stands for each operand so far. Its length is the number of the current one.
    arguments: Vec<AsmArgument>,
    /// For each operand so far.
    outputs: Vec<Option<Output>>,
}

impl<'s, 'a> AsmSelector<'s, 'a> {
    pub fn select(
        core: &'s mut Core<'a>,
        value: Value,
        asm: AsmId,
        args: &[Value],
        goto: Option<Goto>,
    ) -> Result<()> {
        let source = core.source;
        let results = (0..source.result_count(value)).map(|index| value.nth(index));
        let types = results.clone().chain(args.iter().copied()).map(|it| source.ty(it));
        let core_types = types.filter(|&ty| core.class_of(ty) == Class::Core);
        let words: u32 = core_types.map(|ty| ty.bits().div_ceil(32)).sum();
        let constraints = &source.asms[asm].constraints;
        let clobbers = clobbered_registers(constraints, &core.target);
        let mut this = Self {
            core,
            constraints,
            goto,
            reserved: Reserved::default(),
            is_crowded: words + clobbers.core_mask().count_ones() > ROOMY_REGISTERS,
            arguments: Vec::new(),
            outputs: Vec::new(),
        };
        this.reserved.reserve(clobbers, Role::Modify);
        this.add_operands(results, args)?;
        this.note_frame_needs();
        let separators = source.asms[asm].template.iter().filter(|byte| b"\n;".contains(byte));
        this.core.out.needs.asm_statements += 1 + separators.count() as u32;

        let mut selector = None;
        if let Some(Goto { exit: Exit::Selector(reg), .. }) = goto {
            selector = Some(this.next_operand());
            this.core.add_operand(reg, Role::Def, None);
        }
        let arguments = this.core.out.asm_arguments.add(this.arguments.drain(..));
        let site = this.core.out.asms.add(AsmSite { source: asm, arguments, selector });
        this.core.emit_site(Op::Asm, SiteKind::Asm(site), clobbers);
        for output in std::mem::take(&mut this.outputs).into_iter().flatten() {
            this.take_output(output);
        }
        Ok(())
    }

    fn fault(&self, message: &str) -> Error {
        let index = self.arguments.len();
        Error::invalid(format!("operand {index} of the inline assembly: {message}"))
    }

    fn mismatch(&self) -> Error {
        self.fault("the constraints do not match the operands")
    }

    fn next_operand(&self) -> u32 {
        self.core.buffers.operands.len() as u32
    }

    /// The role of each operand. An output that an input is tied to is modified.
    fn roles(&self) -> Vec<Role> {
        let role = |constraint: &Constraint| match constraint.direction {
            Direction::Output if constraint.is_early_clobber => Role::EarlyDef,
            Direction::Output => Role::Def,
            _ => Role::Use,
        };
        let operands = self.constraints.iter().take_while(|it| it.direction != Direction::Clobber);
        let mut roles: Vec<_> = operands.map(role).collect();
        for output in self.constraints.iter().filter_map(|constraint| constraint.tied) {
            roles.get_mut(output).into_iter().for_each(|role| *role = Role::Modify);
        }
        roles
    }

    fn add_operands(
        &mut self,
        mut results: impl Iterator<Item = Value>,
        args: &[Value],
    ) -> Result<()> {
        let operands = self.constraints.iter().zip(self.roles());
        for (constraint, role) in operands.clone() {
            if let Some(reg) = fixed_register(constraint) {
                self.reserved.reserve(reg.units(), role);
            }
        }
        let (mut args, mut labels) = (args.iter().copied(), 0);
        for (constraint, role) in operands {
            let mut output = None;
            let argument = if constraint.has_argument() {
                let input = args.next().ok_or_else(|| self.mismatch())?;
                self.input(constraint, input)?
            } else if constraint.direction == Direction::Label {
                labels += 1;
                self.goto_label(labels - 1).ok_or_else(|| self.mismatch())?
            } else {
                let result = results.next().ok_or_else(|| self.mismatch())?;
                let (held, argument) = self.hold(constraint, self.core.source.ty(result), role)?;
                output = Some(Output { result, held });
                argument
            };
            self.arguments.push(argument);
            self.outputs.push(output);
        }
        if self.goto.is_some_and(|goto| goto.targets.len() != labels as usize + 1) {
            return Err(self.fault("the labels do not match the targets"));
        }
        args.next().or(results.next()).map_or(Ok(()), |_| Err(self.fault("it has no constraint")))
    }

    fn note_frame_needs(&mut self) {
        let named = self.reserved.all();
        // What overwrites `lr` may well call, and a callee expects an aligned stack.
        self.core.out.needs.makes_calls |= named.overlaps(PReg::LR);
        self.core.out.needs.asm_registers |= named.core_mask();
    }

    /// What stands for label `number` of an `asm goto`.
    fn goto_label(&self, number: u32) -> Option<AsmArgument> {
        Some(match self.goto?.exit {
            Exit::Edges(first) => AsmArgument::Edge(EdgeId(first.0 + number)),
            Exit::Selector(_) => AsmArgument::Numbered(FIRST_LABEL_NUMBER + number),
        })
    }

    fn input(&mut self, constraint: &Constraint, input: Value) -> Result<AsmArgument> {
        if let Some(tied) = constraint.tied {
            let argument = *self.arguments.get(tied).ok_or_else(|| self.mismatch())?;
            match self.outputs[tied] {
                Some(_) if constraint.is_indirect => return Err(self.mismatch()),
                Some(output) => self.give_input(input, output.held)?,
                // The output is in memory, which holds the input already.
                None => {}
            }
            return Ok(argument);
        }
        if constraint.is_indirect {
            if !constraint.allows("mXg") {
                return Err(Error::unsupported(
                    "inline assembly with an indirect operand in a register",
                ));
            }
            let (operand, address) = (self.next_operand(), self.core.reg(input));
            self.core.add_operand(address, Role::Use, None);
            return Ok(AsmArgument::Memory(operand));
        }
        if let Some(constant) = self.as_constant(constraint, input) {
            return Ok(constant);
        }
        let (held, argument) = self.hold(constraint, self.core.source.ty(input), Role::Use)?;
        self.give_input(input, held)?;
        Ok(argument)
    }

    /// `input` as a number or an address, if it is one and the constraint takes it.
    fn as_constant(&self, constraint: &Constraint, input: Value) -> Option<AsmArgument> {
        let ty = self.core.source.ty(input);
        match self.core.source[input] {
            ir::Inst::Const(bits) if ty.is_int() => {
                let number = if ty == Type::I1 { bits as i64 } else { ty.signed(bits) };
                let fits = takes_constant(constraint, number, &self.core.target);
                fits.then_some(AsmArgument::Constant(number))
            }
            _ if constraint.allows("isXg") && !constraint.allows("r") => self.as_address(input),
            _ => None,
        }
    }

    /// The address of a symbol or a label, with any constants that are added to it as an integer.
    fn as_address(&self, mut value: Value) -> Option<AsmArgument> {
        let source = self.core.source;
        let mut sum = 0i32;
        loop {
            match source[value] {
                ir::Inst::Address { symbol, offset } => {
                    return Some(AsmArgument::Symbol(symbol.id, offset.wrapping_add(sum)));
                }
                ir::Inst::BlockAddress(label) => return self.block_address(label, sum),
                ir::Inst::Binary { op: op @ (BinaryOp::Add | BinaryOp::Sub), a, b, .. } => {
                    let term = source.as_constant(b)? as i32;
                    let term = if op == BinaryOp::Add { term } else { term.wrapping_neg() };
                    (value, sum) = (a, sum.wrapping_add(term));
                }
                _ => return None,
            }
        }
    }

    fn block_address(&self, label: BlockLabel, offset: i32) -> Option<AsmArgument> {
        let source = self.core.source;
        if label.function != source.symbol {
            return None;
        }
        let &(_, block) = source.labels.iter().find(|&&(number, _)| number == label.number)?;
        // If this statement may jump there, it must do so along its own edge.
        let targets = self.goto.map_or(&[][..], |goto| &source.cases[goto.targets][1..]);
        match targets.iter().position(|case| case.to == block) {
            Some(number) if offset == 0 => self.goto_label(number as u32),
            _ => Some(AsmArgument::Block { number: label.number, block, offset }),
        }
    }

    /// Adds fresh variables for a value of `ty` to the site.
    fn hold(
        &mut self,
        constraint: &Constraint,
        ty: Type,
        role: Role,
    ) -> Result<(Held, AsmArgument)> {
        let mut fixed = fixed_register(constraint);
        if fixed == Some(PReg::SP) {
            let held = Held { class: Class::Core, regs: [Reg::SP, Reg::NONE] };
            return Ok((held, AsmArgument::StackPointer));
        }
        let target = self.core.target;
        let Some(class) = class_for(constraint, ty, self.core.class_of(ty), &target) else {
            return Err(self.fault(match () {
                _ if constraint.allows("inIJKLMNOjs") => {
                    "it must be a constant that suits its constraint"
                }
                _ if constraint.allows("T") => "the constraints `Te` and `To` are not supported",
                _ => "its constraint does not suit its type",
            }));
        };
        let is_pair = class.kind() == RegKind::Core && ty.bits() > 32;
        if is_pair && fixed.is_none() {
            // With no pair left, any two registers must do.
            fixed = self.reserved.free_pair(class, role, self.is_crowded, &target);
        }
        if fixed.is_some_and(|reg| reg == PReg::PC || is_pair && reg >= PReg::IP) {
            return Err(self.fault("it cannot be in that register"));
        }

        let operand = self.next_operand();
        let first = self.add_variable(class, role, fixed);
        if !is_pair {
            return Ok((Held { class, regs: [first, Reg::NONE] }, AsmArgument::Register(operand)));
        }
        let second = self.add_variable(class, role, fixed.map(|reg| PReg::r(reg.number() + 1)));
        let regs = if target.is_big_endian() { [second, first] } else { [first, second] };
        Ok((Held { class, regs }, AsmArgument::Pair([operand, operand + 1])))
    }

    fn add_variable(&mut self, class: Class, role: Role, fixed: Option<PReg>) -> Reg {
        let reg = self.core.temp_of(class);
        if let Some(fixed) = fixed {
            self.reserved.reserve(fixed.units(), role);
        }
        self.core.add_operand(reg, role, fixed);
        reg
    }

    /// Copies `input` to the variables that the assembly reads.
    fn give_input(&mut self, input: Value, Held { class, regs }: Held) -> Result<()> {
        if regs[0] == Reg::SP {
            return Ok(());
        }
        let own = self.core.class_of(self.core.source.ty(input));
        if class.kind() != RegKind::Core && own.kind() == class.kind() {
            let from = self.core.reg(input);
            self.core.put(regs[0], copy(from));
            return Ok(());
        }
        if class.kind() == RegKind::Quad || own.kind() == RegKind::Quad {
            return Err(self.fault("it is tied to an operand of another size"));
        }
        let [low, mut high, ..] = self.core.core_words(input);
        // An input may be narrower than the output that it is tied to.
        if high == Reg::NONE {
            high = low;
        }
        match class.kind() {
            RegKind::Single => self.core.put(regs[0], unary(Op::VmovFromCore, low)),
            RegKind::Double => self.core.put(regs[0], binary(Op::VmovFromPair, low, high)),
            _ => {
                self.core.put(regs[0], copy(low));
                if regs[1] != Reg::NONE {
                    self.core.put(regs[1], copy(high));
                }
            }
        }
        Ok(())
    }

    /// Defines an output's value from the variables that the assembly wrote.
    fn take_output(&mut self, Output { result, held: Held { class, regs } }: Output) {
        let core = &mut *self.core;
        let mut words = match class.kind() {
            RegKind::Core if regs[0] == Reg::SP => [core.offset_reg(Reg::SP, 0), Reg::NONE],
            RegKind::Core => regs,
            _ if !core.is_in_core(result) => {
                if let Some(to) = core.wanted_reg(Word::low(result)) {
                    core.emit(Inst::copy(to, regs[0]));
                }
                return;
            }
            RegKind::Single => [core.make(unary(Op::VmovToCore, regs[0])), Reg::NONE],
            _ => core.make_pair(unary(Op::VmovToPair, regs[0])),
        };
        if core.source.ty(result) == Type::I1 {
            words[0] = core.make_imm(Op::And, words[0], 1);
        }
        core.define_from_words(result, &words);
    }
}
