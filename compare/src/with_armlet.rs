//! A program through armlet, for ARMv7-A. Each gets a new module, and ends as flat code.

use armlet::{Binary, Compiler, Condition, Module, OptLevel, Segment, Signature, Target, Type};

use crate::program::{Arithmetic, Program, Step, VARIABLES};

/// The result compiles a program, and gives the size of its code.
pub fn compiler(optimizes: bool) -> impl FnMut(&Program) -> usize {
    let (mut compiler, mut blocks) = (Compiler::new(), Vec::new());
    move |program| {
        let mut module = Module::new(Target::default());
        module.set_level(if optimizes { OptLevel::O2 } else { OptLevel::O0 });
        let function =
            module.declare_function("f", &Signature::new(&[Type::I32; 3], &[Type::I32])).unwrap();
        let mut builder = compiler.build(&mut module, function).unwrap();
        let variables: [_; VARIABLES] = std::array::from_fn(|_| builder.variable(Type::I32));
        for (n, &variable) in variables[..3].iter().enumerate() {
            let param = builder.param(n);
            builder.set(variable, param);
        }
        blocks.clear();
        blocks.push(builder.current_block());
        blocks.extend((1..program.blocks).map(|_| builder.block()));

        let mut next = 0;
        for &step in &program.steps {
            match step {
                Step::Arithmetic { op, to, a, b } => {
                    let op = match op {
                        Arithmetic::Add => Binary::Add,
                        Arithmetic::Sub => Binary::Sub,
                        Arithmetic::Mul => Binary::Mul,
                        Arithmetic::And => Binary::And,
                        Arithmetic::Xor => Binary::Xor,
                    };
                    let value = builder.binary(op, variables[a], variables[b]);
                    builder.set(variables[to], value);
                }
                Step::AddConstant { to, a, amount } => {
                    let value = builder.add(variables[a], amount);
                    builder.set(variables[to], value);
                }
                Step::Load { to, offset } => {
                    let value = builder.load(Type::I32, variables[0], offset);
                    builder.set(variables[to], value);
                }
                Step::Store { from, offset } => {
                    builder.store(variables[from], variables[0], offset)
                }
                Step::BranchIfLess { a, b, block } => {
                    let is_less =
                        builder.compare(Condition::LessSigned, variables[a], variables[b]);
                    next += 1;
                    builder.branch(is_less, blocks[block], blocks[next]);
                    builder.enter(blocks[next]);
                }
                Step::Return(result) => {
                    let result = builder.get(variables[result]);
                    builder.ret(&[result]);
                }
            }
        }
        builder.finish().unwrap();
        module.to_flat().unwrap().bytes(Segment::Text).len()
    }
}
