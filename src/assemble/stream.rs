//! Statements into the instructions of one stream: a function's, or a section's.

use foldhash::{HashMap, HashSet};

use super::expand::Statement;
use super::instruction::{self, Parsed, condition_named};
use super::scan::{Names, Scanner, Value};
use super::sections::{function_names, public_names};
use super::template::symbol_of_placeholder;
use super::unwind::Frame;
use crate::error::Result;
use crate::ir::{SourceLoc, SymbolId};
use crate::machine::{
    Cond, Detail, Expression, Function, Inst, Label, ModifiedImm, Op, Operator, Reference, RegKind,
    Source, Term,
};
use crate::target::{Features, Isa};

/// What all the streams of one source share.
pub struct Shared {
    pub names: Names,
    pub cpu: Features,
    /// Global and weak symbols. Only the linker may resolve a branch to one.
    pub public: HashSet<String>,
    /// The labels whose address is odd if they lie in T32 code.
    functions: HashSet<String>,
    /// The start of the names that are made up for places.
    pub prefix: String,
    made_up: u32,
    /// The symbols that are operands of inline assembly, and so have a placeholder.
    pub operands: HashSet<SymbolId>,
    /// How many more bytes of zeros directives may make, or what costs as much.
    pub room: i64,
}

impl Shared {
    pub fn new<'a>(
        names: Names,
        cpu: Features,
        prefix: String,
        statements: impl Iterator<Item = &'a Statement> + Clone,
    ) -> Self {
        let (public, functions) = (public_names(statements.clone()), function_names(statements));
        Self {
            names,
            cpu,
            public,
            functions,
            prefix,
            made_up: 0,
            operands: HashSet::default(),
            room: 1 << 28,
        }
    }
}

/// A label that assembly source has a name for.
#[derive(Clone, Copy)]
pub struct Known {
    pub label: Label,
    pub is_thumb: bool,
    /// A relocation names it.
    pub is_needed: bool,
}

/// The labels of one stream, and what is open at its end.
#[derive(Default)]
pub struct State {
    pub labels: HashMap<String, Known>,
    /// The conditions that an `it` has announced and no instruction has had yet, the last first.
    pub announced: Vec<Cond>,
    /// What the stream was last told to assemble for.
    cpu: Option<Features>,
    /// The largest that the source has asked for.
    pub align: u32,
    /// It is a section that is not for code, so it is padded with zeros.
    pub holds_data: bool,
    /// Data that holds the distance between two labels elsewhere: its own name, its size and its value.
    pub distances: Vec<(String, u8, Value)>,
    pub frames: Vec<Frame>,
    /// The last of `frames` has had no `.fnend` yet.
    pub is_in_frame: bool,
}

pub struct Stream<'a> {
    pub function: &'a mut Function,
    pub state: &'a mut State,
    pub shared: &'a mut Shared,
    pub loc: SourceLoc,
}

/// The message of a mistake, which the statement's line is added to.
pub type Outcome<T = ()> = Result<T, &'static str>;

impl State {
    /// Makes a label known before any statement is assembled.
    pub fn declare(&mut self, function: &mut Function, name: &str, is_thumb: bool) -> bool {
        let known = Known { label: function.new_label(), is_thumb, is_needed: false };
        self.labels.insert(name.to_owned(), known).is_none()
    }

    pub fn is_in_it_block(&self) -> bool {
        !self.announced.is_empty()
    }
}

impl Stream<'_> {
    pub fn statement(&mut self, statement: &Statement) -> Result<()> {
        if let Some(name) = statement.label() {
            self.push(Op::Label, Detail::Label(self.state.labels[name].label));
            return Ok(());
        }
        let (word, operands) = statement.parts();
        let outcome = if let Some((name, register)) = statement.register_alias() {
            let register =
                self.scan(register).whole(Scanner::register).ok_or("expected a register");
            register.map(|reg| _ = self.shared.names.registers.insert(name.to_owned(), reg))
        } else if word.starts_with('.') {
            self.directive(&word, operands)
        } else {
            self.instruction(&word, operands)
        };
        outcome.map_err(|message| statement.error(message))
    }

    pub fn scan<'b>(&'b self, text: &'b str) -> Scanner<'b> {
        Scanner::new(text, &self.shared.names)
    }

    pub fn number(&self, text: &str) -> Outcome<i64> {
        self.scan(text).whole(Scanner::number).ok_or("expected a constant")
    }

    pub fn is_thumb(&self) -> bool {
        self.shared.cpu.has(Features::THUMB)
    }

    pub fn push(&mut self, op: Op, detail: Detail) {
        self.function.stream.push(Inst { loc: self.loc, ..Inst::new(op, [], detail) });
    }

    pub fn reference(&mut self, reference: Reference) -> Detail {
        Detail::Reference(self.function.references.add(reference))
    }

    /// Tells the encoder of a new core or instruction set. `text` does the same in a listing.
    pub fn retarget(&mut self, text: &str) {
        let cpu = self.shared.cpu;
        let before =
            self.state.cpu.replace(cpu).unwrap_or(self.function.attributes.target.features);
        if before != cpu || !text.is_empty() {
            let text = self.function.names.add(text.bytes());
            let detail = self.reference(Reference::Retarget { cpu, text });
            self.push(Op::Retarget, detail);
        }
        if before.has(Features::THUMB) && !self.is_thumb() {
            self.push(Op::Align, Detail::Number(4));
        }
    }

    /// Gives this place a name.
    pub fn here(&mut self) -> String {
        let name = loop {
            self.shared.made_up += 1;
            let name = format!("{}{}", self.shared.prefix, self.shared.made_up);
            if !self.state.labels.contains_key(&name) {
                break name;
            }
        };
        self.state.declare(self.function, &name, self.shared.cpu.has(Features::THUMB));
        self.push(Op::Label, Detail::Label(self.state.labels[&name].label));
        name
    }

    /// `value` with a name in place of `.`.
    pub fn pin(&mut self, mut value: Value) -> Value {
        for name in
            [&mut value.plus, &mut value.minus].into_iter().flatten().filter(|name| *name == ".")
        {
            *name = self.here();
        }
        value
    }

    fn linked(&mut self, name: &str) -> Term {
        if let Some(known) = self.state.labels.get_mut(name) {
            known.is_needed = true;
        }
        symbol_of_placeholder(name)
            .filter(|symbol| self.shared.operands.contains(symbol))
            .map_or_else(|| Term::Named(self.function.names.add(name.bytes())), Term::Symbol)
    }

    /// A value for data or a `movw`. `None` if it counts from a place in another stream.
    pub fn expression(&mut self, value: &Value) -> Outcome<Option<Detail>> {
        let name = value.plus.as_deref().ok_or("an address can only be taken away from another")?;
        let own = |name: &str| self.state.labels.get(name).map(|known| known.label);
        let Some(base) = value.minus.as_deref().map_or(Some(Label::NONE), own) else {
            return Ok(None);
        };
        let mut addend = word(value.constant)? as i32;
        let term = match own(name) {
            Some(label) if base != Label::NONE && value.operator == Operator::Plain => {
                addend |= i32::from(
                    self.state.labels[name].is_thumb && self.shared.functions.contains(name),
                );
                Term::Label(label)
            }
            _ => self.linked(name),
        };
        let expression = Expression { term, operator: value.operator, addend, base };
        Ok(Some(self.reference(Reference::Expression(expression))))
    }

    fn instruction(&mut self, mnemonic: &str, operands: &str) -> Outcome {
        self.retarget("");
        if let Some(pattern) = mnemonic
            .strip_prefix("it")
            .filter(|it| it.len() < 4 && it.chars().all(|c| "te".contains(c)))
        {
            return self.it(pattern, operands);
        }
        let Parsed { mut inst, address } =
            instruction::parse(mnemonic, operands, &self.shared.names, self.shared.cpu)?;
        if self.state.announced.pop().is_some_and(|cond| cond != inst.cond) {
            return Err("its condition is not the one that the `it` before it gives");
        }
        if let Some(address) = address {
            let address = self.pin(address);
            self.complete(&mut inst, &address)?;
        }
        let needs_moves = inst.op == Op::LoadLiteral && self.shared.cpu.has(Features::EXECUTE_ONLY);
        if needs_moves
            && (Inst { op: Op::Movt, detail: Detail::Number(0), ..inst })
                .encode(self.shared.cpu)
                .is_none()
        {
            return Err("this needs a literal pool, and the code is execute-only");
        }
        if self.state.is_in_it_block() {
            if inst.branches() && inst.op != Op::Svc {
                return Err("a branch must be the last of its IT block");
            }
            if needs_moves {
                return Err("in execute-only code this is two instructions: leave out the `it`");
            }
        }
        self.function.stream.push(Inst { loc: self.loc, ..inst });
        Ok(())
    }

    fn it(&mut self, pattern: &str, operand: &str) -> Outcome {
        let first =
            condition_named(&operand.to_ascii_lowercase()).filter(|&cond| cond != Cond::Always);
        let first = first.ok_or("expected a condition")?;
        if self.state.is_in_it_block() {
            return Err("the `it` before it is not over");
        }
        if self.is_thumb() {
            let later =
                pattern.chars().map(|letter| if letter == 't' { first } else { first.inverse() });
            let mask = later.clone().fold(0, |mask, cond| mask << 1 | cond as u32 & 1);
            self.push(
                Op::It,
                Detail::Number((first as u32) << 4 | (mask << 1 | 1) << (3 - pattern.len())),
            );
            self.state.announced = later.rev().chain([first]).collect();
        }
        Ok(())
    }

    /// Gives `inst` the address that it lacks.
    fn complete(&mut self, inst: &mut Inst, address: &Value) -> Outcome {
        if let (Op::LoadLiteral, Some(constant)) = (inst.op, address.as_number()) {
            return self.constant(inst, constant);
        }
        if inst.regs[0].as_physical().is_some_and(|reg| reg.kind() == RegKind::Double)
            && inst.op == Op::LoadLiteral
        {
            return Err("an address has only 32 bits");
        }
        if matches!(inst.op, Op::LoadLiteral | Op::Movw | Op::Movt) {
            inst.detail =
                self.expression(address)?.ok_or("it counts from a label in another section")?;
            return Ok(());
        }
        let (Some(name), None, Operator::Plain) = (&address.plus, &address.minus, address.operator)
        else {
            return Err("expected a label");
        };
        let can_link = matches!(inst.op, Op::B | Op::Bl | Op::Blx);
        let term = match self.state.labels.get(name) {
            Some(_) if inst.op == Op::Blx && !self.shared.public.contains(name) => {
                return Err("give the label the type of a function, and call it with `bl`");
            }
            Some(known)
                if !can_link
                    || known.is_thumb == self.is_thumb() && !self.shared.public.contains(name) =>
            {
                Term::Label(known.label)
            }
            _ if can_link => self.linked(name),
            _ => return Err("its label must be defined in the same section, or the same function"),
        };
        inst.detail = self.reference(Reference::Expression(Expression::new(
            term,
            word(address.constant)? as i32,
        )));
        Ok(())
    }

    /// `ldr rN, =constant`, which is a move if one will do.
    fn constant(&mut self, inst: &mut Inst, constant: i64) -> Outcome {
        let kind = inst.regs[0].as_physical().map(|reg| reg.kind());
        let bits =
            if kind == Some(RegKind::Double) { constant as u64 } else { word(constant)?.into() };
        let isa = if self.is_thumb() { Isa::T32 } else { Isa::A32 };
        let moves = [(Op::Mov, bits as u32), (Op::Mvn, !bits as u32)].into_iter();
        let moves =
            moves.filter_map(|(op, bits)| Some((op, Detail::Imm(ModifiedImm::new(bits, isa)?))));
        let mut moves = moves
            .chain([(Op::Movw, Detail::Number(bits as u32))])
            .map(|(op, detail)| Inst { op, detail, ..*inst });
        match moves.find(|inst| inst.encode(self.shared.cpu).is_some()) {
            Some(better) => *inst = better,
            None => inst.detail = self.reference(Reference::Literal([bits, 0])),
        }
        Ok(())
    }
}

pub fn word(value: i64) -> Outcome<u32> {
    (-(1 << 31)..1 << 32)
        .contains(&value)
        .then_some(value as u32)
        .ok_or("the value does not fit 32 bits")
}
