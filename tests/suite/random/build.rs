//! A program as builder calls.

use armlet::{
    Access, Builder, Compiler, Condition, Module, Result, Signature, Symbol, Type, Value, Variable,
};

use super::model::*;

/// Adds both functions of `program` to `module`, and returns its `main`. `listing` gets their text.
pub fn program(
    compiler: &mut Compiler,
    module: &mut Module,
    program: &Program,
    name: &str,
    mut listing: Option<&mut String>,
) -> Result<Symbol> {
    let helper_signature = signature(&program.helper);
    let helper = module.declare_function(&format!("{name}_helper"), &helper_signature)?;
    let main = module.declare_function(name, &signature(&program.main))?;
    let scramble = module.import_function("scramble", &Signature::new(&[], &[]))?;
    for (symbol, function) in [(helper, &program.helper), (main, &program.main)] {
        let b = compiler.build(module, symbol)?;
        let mut emitter =
            Emitter { b, homes: Vec::new(), helper, helper_signature: &helper_signature, scramble };
        emitter.function(function);
        if let Some(listing) = &mut listing {
            **listing += &emitter.b.to_string();
        }
        emitter.b.finish()?;
    }
    Ok(main)
}

fn signature(function: &Function) -> Signature {
    let params = function.locals[..function.param_count].iter().map(|param| param.ty);
    Signature::new(&[Type::PTR].into_iter().chain(params).collect::<Vec<_>>(), &[function.result])
}

#[derive(Clone, Copy)]
enum Home {
    Variable(Variable),
    Slot(Type, Value),
}

struct Emitter<'a> {
    b: Builder<'a>,
    homes: Vec<Home>,
    helper: Symbol,
    helper_signature: &'a Signature,
    scramble: Symbol,
}

fn access(place: Place) -> Access {
    if place.is_aligned { Access::ALIGNED } else { Access::UNALIGNED }
}

impl Emitter<'_> {
    fn function(&mut self, function: &Function) {
        for (local, &Local { ty, is_slot }) in function.locals.iter().enumerate() {
            self.homes.push(match is_slot {
                true => Home::Slot(ty, self.b.stack_slot(ty.bits() / 8, 4)),
                false => Home::Variable(self.b.variable(ty)),
            });
            if local < function.param_count || is_slot {
                let first = if local < function.param_count {
                    self.b.param(1 + local)
                } else {
                    self.b.constant(ty, 0)
                };
                self.set(local, first);
            }
        }
        let fuel = self.b.variable(Type::I32);
        self.b.set(fuel, FUEL);
        let blocks: Vec<_> = function.blocks.iter().map(|_| self.b.block()).collect();
        self.b.jump(blocks[0]);

        for (at, block) in function.blocks.iter().enumerate() {
            self.b.enter(blocks[at]);
            block.statements.iter().for_each(|statement| self.statement(statement));
            let mut backward = Vec::new();
            let mut edge = |b: &mut Builder<'_>, to: usize| {
                if to > at {
                    return blocks[to];
                }
                backward.push((b.block(), blocks[to]));
                backward[backward.len() - 1].0
            };
            match &block.exit {
                Exit::Jump(to) => {
                    let to = edge(&mut self.b, *to);
                    self.b.jump(to);
                }
                Exit::Branch(condition, yes, no) => {
                    let (condition, b) = (self.value(condition), &mut self.b);
                    let (yes, no) = (edge(b, *yes), edge(b, *no));
                    b.branch(condition, yes, no);
                }
                Exit::Switch(value, cases, default) => {
                    let (value, b) = (self.value(value), &mut self.b);
                    let cases: Vec<_> = cases.iter().map(|&(key, to)| (key, edge(b, to))).collect();
                    let default = edge(b, *default);
                    b.switch(value, &cases, default);
                }
                Exit::Return(value) => {
                    let value = self.value(value);
                    self.b.ret(&[value]);
                }
            }
            for (toll, to) in backward {
                self.b.enter(toll);
                let left = self.b.sub(fuel, 1);
                self.b.set(fuel, left);
                let is_spent = self.b.compare(Condition::Equal, left, 0);
                self.b.branch(is_spent, blocks[blocks.len() - 1], to);
            }
        }
    }

    fn get(&mut self, local: usize) -> Value {
        match self.homes[local] {
            Home::Variable(variable) => self.b.get(variable),
            Home::Slot(ty, address) => self.b.load(ty, address, 0),
        }
    }

    fn set(&mut self, local: usize, value: Value) {
        match self.homes[local] {
            Home::Variable(variable) => self.b.set(variable, value),
            Home::Slot(_, address) => self.b.store(value, address, 0),
        }
    }

    fn address(&mut self, index: Option<&Value>) -> Value {
        let memory = self.b.param(0);
        index.map_or(memory, |&index| self.b.add(memory, index))
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Set(local, value) => {
                let value = self.value(value);
                self.set(*local, value);
            }
            Statement::Store(place, args) => {
                let values: Vec<Value> = args.iter().map(|arg| self.value(arg)).collect();
                let address = self.address(values.get(1));
                self.b.store_with(values[0], address, place.offset as i32, access(*place));
            }
            Statement::Rotate(locals) => {
                let values: Vec<Value> = locals.iter().map(|&local| self.get(local)).collect();
                for (n, &local) in locals.iter().enumerate() {
                    self.set(local, values[(n + 1) % values.len()]);
                }
            }
            Statement::Scramble => _ = self.b.call(self.scramble, &[]),
        }
    }

    fn value(&mut self, Expression { ty, op, args }: &Expression) -> Value {
        let (ty, v): (Type, Vec<Value>) = (*ty, args.iter().map(|arg| self.value(arg)).collect());
        let b = &mut self.b;
        match *op {
            Op::Local(local) => self.get(local),
            Op::Constant(bits) if ty == Type::F32 => b.constant(ty, f32::from_bits(bits as u32)),
            Op::Constant(bits) if ty == Type::F64 => b.constant(ty, f64::from_bits(bits)),
            Op::Constant(bits) => b.constant(ty, bits & mask(ty.lane().bits()) as u64),
            Op::Unary(op) => b.unary(op, v[0]),
            Op::Binary(op) => b.binary(op, v[0], v[1]),
            Op::FusedMulAdd => b.fused_mul_add(v[0], v[1], v[2]),
            Op::Wrapped(op) => b.overflowing(op, v[0], v[1]).0,
            Op::Overflowed(op) => b.overflowing(op, v[0], v[1]).1,
            Op::Compare(condition) => b.compare(condition, v[0], v[1]),
            Op::Select => b.select(v[0], v[1], v[2]),
            Op::Cast(op) => b.cast(op, v[0], ty),
            Op::Settled => {
                let is_nan = b.compare(Condition::Unordered, v[0], v[0]);
                b.select(is_nan, 0, v[0])
            }
            Op::Load(place) => {
                let address = self.address(v.first());
                self.b.load_with(ty, address, place.offset as i32, access(place))
            }
            Op::Call { is_indirect } => {
                let (args, address) = ([vec![b.param(0)], v].concat(), b.address(self.helper));
                match is_indirect {
                    true => b.call_indirect(self.helper_signature, address, &args),
                    false => b.call(self.helper, &args),
                }
            }
            Op::Splat => b.splat(ty, v[0]),
            Op::Extract(lane) => b.extract_lane(v[0], lane),
            Op::Insert(lane) => b.insert_lane(v[0], lane, v[1]),
            Op::Shuffle(ref lanes) => b.shuffle(v[0], v[1], lanes),
            Op::Reduce(op) => b.reduce(op, v[0]),
        }
    }
}
