//! Inline assembly: its constraints become the operands of a site.
//!
//! Every value goes in and out through a variable of its own, so that a narrow class or a fixed
//! register binds it only here. The allocator removes the copies that are not needed.

use super::Selector;
use super::emit::{binary, copy, unary};
use super::words::Word;
use crate::assemble::{Constraint, Direction, constraints};
use crate::error::{Error, Result};
use crate::ir::{self, AsmId, BinaryOp, Case, Type, Value};
use crate::machine::{
    AsmArgument, AsmSite, Class, Cond, EdgeId, Inst, Op, PReg, Reg, RegKind, RegSet, Role,
    SiteKind, Taken,
};
use crate::table::Run;
use crate::target::Features;

/// How an `asm goto` leaves.
#[derive(Clone, Copy, Default)]
pub enum Exit {
    #[default]
    None,
    /// By jumping along the edges from this one on.
    Edges(EdgeId),
    /// By falling through, with the number of its target in this variable. A block's last
    /// instruction cannot define anything, so one with outputs does this.
    Selector(Reg),
}

/// The numeric labels that stand for targets under [`Exit::Selector`] start here, far past any in use.
const FIRST_LABEL_NUMBER: u32 = 2_000_000_000;

/// A value in one register or two.
#[derive(Clone, Copy)]
struct Held {
    class: Class,
    /// The less significant first. The second may be `Reg::NONE`.
    regs: [Reg; 2],
    /// The first of its operands in the site.
    operand: usize,
}

fn fault(message: &str, index: usize) -> Error {
    Error::invalid(format!("operand {index} of the inline assembly: {message}"))
}

impl Selector<'_> {
    pub(super) fn asm(&mut self, value: Value, asm: AsmId, args: Run<Value>) {
        let exit = std::mem::take(&mut self.context.asm_exit);
        if let Err(error) = self.asm_site(value, asm, args, exit) {
            self.context.operands.clear();
            self.fail(error);
        }
    }

    /// Ends the block after an `asm goto`, which is the last inline assembly in `self.earlier`.
    pub(super) fn asm_jump(&mut self, targets: Run<Case>) {
        let source = self.source;
        let Some((fall, labels)) = source.cases[targets].split_first() else { return };
        if let Some((&value, earlier)) = self.earlier.split_last()
            && let ir::Inst::Asm { asm, args } = source[value]
            && source.ty(value) == Type::VOID
            && !self.stores_outputs(asm, args)
        {
            self.earlier = earlier;
            return self.chunk(|this| {
                this.prepare_exits();
                let jumps: Vec<_> =
                    labels.iter().map(|case| this.edge(case.to, Taken::ByInstruction)).collect();
                this.context.asm_exit = Exit::Edges(EdgeId(this.out.edges.len() as u32));
                let last = this.edge(fall.to, Taken::When(Cond::Always));
                this.set_edges(this.head(), jumps.into_iter().chain([last]));
                this.asm(value, asm, args);
            });
        }
        let selector = self.temp();
        self.context.asm_exit = Exit::Selector(selector);
        self.chunk(|this| {
            this.prepare_exits();
            let mut from = this.head();
            for (case, way) in labels.iter().zip(1..) {
                let next = this.add_side_block(this.context.exits.to[fall.to].frequency);
                this.fill_block(from, |this| this.test_imm(Op::Cmp, selector, way));
                let edges = [
                    this.edge(case.to, Taken::When(Cond::Eq)),
                    this.side_edge(next, Taken::When(Cond::Always)),
                ];
                this.set_edges(from, edges);
                from = next;
            }
            this.jump(from, fall.to);
        });
    }

    fn asm_site(&mut self, value: Value, asm: AsmId, args: Run<Value>, exit: Exit) -> Result<()> {
        let source = self.source;
        let (clobbered, list): (Vec<_>, Vec<_>) = constraints(&source.asms[asm].constraints)
            .partition(|it| it.direction == Direction::Clobber);
        let named = |list: &[Constraint]| {
            let regs = list
                .iter()
                .filter_map(|it| it.fixed)
                .filter(|reg| ![PReg::SP, PReg::PC].contains(reg));
            regs.fold(RegSet::EMPTY, |set, reg| set | reg.units())
        };
        let mut clobbers = named(&clobbered);
        clobbers.vfp &= match (self.has(Features::VFP2), self.has(Features::D32)) {
            (false, _) => 0,
            (true, false) => u32::MAX.into(),
            (true, true) => u64::MAX,
        };
        let mut taken = clobbers | named(&list);
        // What overwrites `lr` may well call, and a callee expects an aligned stack.
        self.out.needs.makes_calls |= taken.overlaps(PReg::LR);

        let all_args = &source.lists[args];
        let (mut args, mut results) = (all_args.iter().copied(), 0..source.result_count(value));
        let (mut arguments, mut outputs) = (Vec::new(), Vec::<(usize, Value, Held)>::new());
        let (mut labels, mut addresses, mut stored) =
            (0, Vec::new(), Vec::<(usize, Held, Type, Value)>::new());
        for (index, constraint) in list.iter().enumerate() {
            let missing = || fault("the constraints do not match the operands", index);
            let register_type = self.type_for_register(&list, index, all_args);
            let argument = match (constraint.direction, exit) {
                (Direction::Label, Exit::None) => return Err(missing()),
                (Direction::Label, Exit::Edges(first)) => {
                    AsmArgument::Edge(EdgeId(first.0 + labels))
                }
                (Direction::Label, _) => AsmArgument::Numbered(FIRST_LABEL_NUMBER + labels),
                (Direction::Output, _) if !constraint.is_indirect => {
                    let result = value.nth(results.next().ok_or_else(missing)?);
                    if constraint.fixed == Some(PReg::SP) {
                        let held = Held {
                            class: Class::Core,
                            regs: [Reg::SP, Reg::NONE],
                            operand: usize::MAX,
                        };
                        outputs.push((index, result, held));
                        arguments.push(AsmArgument::StackPointer);
                        continue;
                    }
                    let role = if constraint.is_early { Role::EarlyDef } else { Role::Def };
                    let held = self.hold(constraint, source.ty(result), role, &mut taken, index)?;
                    outputs.push((index, result, held));
                    self.argument_of(held)
                }
                (Direction::Output, _) if register_type.is_some() => {
                    let ty = register_type.ok_or_else(missing)?;
                    let address = args.next().ok_or_else(missing)?;
                    let held = self.hold(constraint, ty, Role::Def, &mut taken, index)?;
                    stored.push((index, held, ty, address));
                    self.argument_of(held)
                }
                _ => {
                    let input = args.next().ok_or_else(missing)?;
                    if constraint.is_indirect {
                        addresses.push((index, input));
                    }
                    let memory = addresses.iter().find(|it| Some(it.0) == constraint.tied);
                    match constraint.tied {
                        // The output is in memory, so that is where its input must be.
                        Some(tied) if memory.is_some() => {
                            if let Some(&(_, address)) = memory.filter(|_| !constraint.is_indirect)
                            {
                                self.store(input, ir::Access::plain(ir::Align::BYTE), address, 0);
                            }
                            *arguments.get(tied).ok_or_else(missing)?
                        }
                        Some(tied) => {
                            let output = outputs.iter().find(|it| it.0 == tied).map(|it| it.2);
                            let held = output
                                .or_else(|| stored.iter().find(|it| it.0 == tied).map(|it| it.1))
                                .ok_or_else(missing)?;
                            self.tie(input, held);
                            arguments[tied]
                        }
                        None => self.input(constraint, input, &mut taken, index)?,
                    }
                }
            };
            labels += u32::from(constraint.direction == Direction::Label);
            arguments.push(argument);
        }
        if args.next().is_some() || results.next().is_some() {
            return Err(fault("it has no constraint", list.len()));
        }
        if matches!(exit, Exit::Edges(_))
            && labels as usize + 1 != self.out.blocks[self.head()].edges.len()
        {
            return Err(fault("the labels do not match the targets", list.len()));
        }

        let mut selector = None;
        if let Exit::Selector(reg) = exit {
            selector = Some(self.context.operands.len() as u32);
            self.add_operand(reg, Role::Def, None);
        }
        let arguments = self.out.asm_arguments.add(arguments);
        let site = self.out.asms.add(AsmSite { source: asm, arguments, selector });
        self.emit_site(Op::Asm, SiteKind::Asm(site), clobbers);
        outputs.into_iter().for_each(|(_, result, held)| self.take_output(result, held));
        stored.into_iter().for_each(|(_, held, ty, address)| self.store_output(held, ty, address));
        Ok(())
    }

    /// `"+rm"` and `"+g"` arrive as an address, and an input that is tied to it. Templates count on
    /// a register for them, as GCC and llc give one. This is the type of such an output.
    fn type_for_register(
        &self,
        list: &[Constraint],
        output: usize,
        args: &[Value],
    ) -> Option<Type> {
        let constraint = &list[output];
        if constraint.direction != Direction::Output || !constraint.is_indirect {
            return None;
        }
        let has_argument = |it: &&Constraint| it.is_indirect || it.direction == Direction::Input;
        let (input, &value) =
            list.iter().filter(has_argument).zip(args).find(|it| it.0.tied == Some(output))?;
        let ty = self.source.ty(value);
        let is_scalar = !ty.is_vector() && matches!(ty.bits(), 8 | 16 | 32 | 64);
        let is_core = constraint.allows("r") && self.class_for(constraint, ty) == Some(Class::Core);
        (is_scalar && is_core && !input.is_indirect).then_some(ty)
    }

    fn stores_outputs(&self, asm: AsmId, args: Run<Value>) -> bool {
        let list: Vec<_> = constraints(&self.source.asms[asm].constraints).collect();
        (0..list.len())
            .any(|at| self.type_for_register(&list, at, &self.source.lists[args]).is_some())
    }

    fn store_output(&mut self, Held { regs, .. }: Held, ty: Type, address: Value) {
        let place = self.place(address, 0, ir::Access::plain(ir::Align::BYTE));
        if regs[1] == Reg::NONE {
            return self.store_integer(regs[0], place, ty.bytes());
        }
        let place = self.within_reach(Op::Str, place, 4);
        for (word, at) in self.in_memory_order(regs).into_iter().zip([0, 4]) {
            self.store_integer(word, place.plus(at), 4);
        }
    }

    fn input(
        &mut self,
        constraint: &Constraint,
        input: Value,
        taken: &mut RegSet,
        index: usize,
    ) -> Result<AsmArgument> {
        if constraint.is_indirect {
            if !constraint.allows("mXg") && constraint.tied.is_none() {
                return Err(Error::unsupported(
                    "inline assembly with an indirect operand in a register",
                ));
            }
            let (operand, address) = (self.context.operands.len() as u32, self.reg(input));
            self.add_operand(address, Role::Use, None);
            return Ok(AsmArgument::Memory(operand));
        }
        if constraint.fixed == Some(PReg::SP) {
            return Ok(AsmArgument::StackPointer);
        }
        let ty = self.source.ty(input);
        match self.source[input] {
            ir::Inst::Const(bits) if ty.is_int() => {
                let number = if ty == Type::I1 { bits as i64 } else { ty.signed(bits) };
                if constraint.letters.chars().any(|letter| self.takes_constant(letter, number)) {
                    return Ok(AsmArgument::Constant(number));
                }
            }
            _ if constraint.allows("isXg") && !constraint.allows("r") => {
                if let Some(symbol) = self.as_symbol_argument(input) {
                    return Ok(symbol);
                }
            }
            _ => {}
        }
        let held = self.hold(constraint, ty, Role::Use, taken, index)?;
        self.give_input(input, held);
        Ok(self.argument_of(held))
    }

    /// A symbol's address, with any constants that are added to it as an integer.
    fn as_symbol_argument(&self, mut value: Value) -> Option<AsmArgument> {
        let mut sum = 0i32;
        loop {
            match self.source[value] {
                ir::Inst::Address { symbol, offset } => {
                    return Some(AsmArgument::Symbol(symbol.id, offset.wrapping_add(sum)));
                }
                ir::Inst::Binary { op: op @ (BinaryOp::Add | BinaryOp::Sub), a, b, .. } => {
                    let term = self.source.as_constant(b)? as i32;
                    let term = if op == BinaryOp::Add { term } else { term.wrapping_neg() };
                    (value, sum) = (a, sum.wrapping_add(term));
                }
                _ => return None,
            }
        }
    }

    /// GCC's constraints for constants, in A32 and Thumb-2.
    fn takes_constant(&self, letter: char, number: i64) -> bool {
        let fits = |number: i64| {
            (-(1 << 31)..1 << 32).contains(&number) && self.imm(number as u32).is_some()
        };
        match letter {
            'i' | 'n' | 'X' | 'g' => true,
            'I' => fits(number),
            'J' => (-4095..=4095).contains(&number),
            'K' => fits(!number),
            'L' => fits(number.wrapping_neg()),
            'M' => (0..=32).contains(&number) || (number as u32).is_power_of_two(),
            'N' => (0..32).contains(&number),
            'O' => (-508..=508).contains(&number) && number % 4 == 0,
            'j' => (0..=0xffff).contains(&number),
            _ => false,
        }
    }

    fn class_for(&self, constraint: &Constraint, ty: Type) -> Option<Class> {
        use Class::*;
        let by_size = |classes: [Class; 3]| {
            classes[usize::from(ty.bits() > 32) + usize::from(ty.bits() > 64)]
        };
        let own = self.class_of(ty);
        let class = match constraint.fixed.map(PReg::kind) {
            Some(kind) => [Core, Single, Double, Quad][kind as usize],
            None if own != Core && constraint.allows("wXg") => own,
            None if constraint.allows("rXg") => Core,
            None if constraint.allows("l") => [Core, CoreLow][usize::from(self.target.is_thumb())],
            None if constraint.allows("h") && self.target.is_thumb() => CoreHigh,
            None if constraint.allows("w") => by_size([Single, Double, Quad]),
            None if constraint.allows("t") => by_size([Single, DoubleLow, QuadLow]),
            None if constraint.allows("x") => by_size([SingleLow, DoubleLowest, QuadLowest]),
            None => return None,
        };
        let suits = match class.kind() {
            RegKind::Core => ty.bits() <= 64,
            kind => {
                self.has(Features::VFP2)
                    && ty.bits().max(32) == 8 * kind.bytes()
                    && (kind != RegKind::Quad || own == Quad)
            }
        };
        suits.then_some(class)
    }

    /// Adds fresh variables for a value of `ty` to the site.
    fn hold(
        &mut self,
        constraint: &Constraint,
        ty: Type,
        role: Role,
        taken: &mut RegSet,
        index: usize,
    ) -> Result<Held> {
        let class = self.class_for(constraint, ty).ok_or_else(|| {
            let wants_constant = constraint.allows("inIJKLMNOjs");
            fault(
                if wants_constant {
                    "it must be a constant that suits its constraint"
                } else {
                    "its constraint does not suit its type"
                },
                index,
            )
        })?;
        let is_pair = class.kind() == RegKind::Core && ty.bits() > 32;
        let mut fixed = constraint.fixed;
        if is_pair && fixed.is_none() {
            // `ldrd` and `ldrexd` want an even register and the next. With none left, any two must do.
            let reserved = RegSet::core(
                if self.target.is_thumb() { 0x80 } else { 0 }
                    | if self.has(Features::RESERVE_R9) { 0x200 } else { 0 },
            );
            let is_free = |&number: &u32| {
                (RegSet::core(3 << number) & (*taken | reserved | !class.units())).is_empty()
            };
            fixed = [0, 2, 4, 8, 6].into_iter().find(is_free).map(PReg::r);
        }
        if fixed.is_some_and(|reg| reg == PReg::PC || is_pair && reg >= PReg::IP) {
            return Err(fault("it cannot be in that register", index));
        }
        let mut held = Held { class, regs: [Reg::NONE; 2], operand: self.context.operands.len() };
        for half in 0..1 + u32::from(is_pair) {
            let reg = self.temp_of(class);
            held.regs[half as usize] = reg;
            let place = half ^ u32::from(is_pair && self.target.is_big_endian());
            let fixed = fixed.map(|first| PReg::new(first.kind(), first.number() + place));
            *taken |= fixed.map_or(RegSet::EMPTY, PReg::units);
            self.add_operand(reg, role, fixed);
        }
        Ok(held)
    }

    fn argument_of(&self, held: Held) -> AsmArgument {
        let first = held.operand as u32;
        match held.regs[1] {
            Reg::NONE => AsmArgument::Register(first),
            _ if self.target.is_big_endian() => AsmArgument::Pair([first + 1, first]),
            _ => AsmArgument::Pair([first, first + 1]),
        }
    }

    /// Makes an output start with the value of `input`.
    fn tie(&mut self, input: Value, held: Held) {
        if held.regs[0] != Reg::SP {
            self.give_input(input, held);
            let count = 1 + usize::from(held.regs[1] != Reg::NONE);
            self.context.operands[held.operand..][..count]
                .iter_mut()
                .for_each(|it| it.role = Role::Modify);
        }
    }

    fn give_input(&mut self, input: Value, Held { class, regs, .. }: Held) {
        let own = self.class_of(self.source.ty(input));
        if class.kind() != RegKind::Core && own.kind() == class.kind() {
            let from = self.reg(input);
            return self.put(regs[0], copy(from));
        }
        let mut words = self.core_words(input);
        // An input may be narrower than the output that it is tied to.
        if words[1] == Reg::NONE {
            words[1] = words[0];
        }
        match class.kind() {
            RegKind::Core => regs
                .into_iter()
                .zip(words)
                .filter(|it| it.0 != Reg::NONE)
                .for_each(|(to, from)| self.put(to, copy(from))),
            RegKind::Single => self.put(regs[0], unary(Op::VmovFromCore, words[0])),
            RegKind::Double => self.put(regs[0], binary(Op::VmovFromPair, words[0], words[1])),
            RegKind::Quad => {
                self.fail(Error::invalid("inline assembly ties operands of different sizes"))
            }
        }
    }

    fn take_output(&mut self, result: Value, Held { class, regs, .. }: Held) {
        let mut words = match class.kind() {
            RegKind::Core if regs[0] == Reg::SP => [self.offset_reg(Reg::SP, 0), Reg::NONE],
            RegKind::Core => regs,
            _ if !self.is_in_core(result) => {
                let wanted = self.wanted_reg(Word::low(result));
                return wanted.into_iter().for_each(|to| self.emit(Inst::copy(to, regs[0])));
            }
            RegKind::Single => [self.make(unary(Op::VmovToCore, regs[0])), Reg::NONE],
            _ => self.make_pair(unary(Op::VmovToPair, regs[0])),
        };
        if self.source.ty(result) == Type::I1 {
            words[0] = self.make_imm(Op::And, words[0], 1);
        }
        self.define_from_words(result, &words);
    }
}
