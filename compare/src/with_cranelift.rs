//! A program through Cranelift, for AArch64, with its contexts reused and its verifier off.

use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, condcodes::IntCC, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{Context, isa};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use crate::program::{Arithmetic, Program, Step, VARIABLES};

/// The result compiles a program, and gives the size of its code.
pub fn compiler(optimizes: bool) -> impl FnMut(&Program) -> usize {
    let mut flags = settings::builder();
    flags.set("opt_level", if optimizes { "speed" } else { "none" }).unwrap();
    flags.set("enable_verifier", "false").unwrap();
    flags.set("unwind_info", "false").unwrap();
    let isa = isa::lookup_by_name("aarch64-unknown-linux-gnu").unwrap();
    let isa = isa.finish(settings::Flags::new(flags)).unwrap();
    let (mut context, mut frontend, mut blocks) =
        (Context::new(), FunctionBuilderContext::new(), Vec::new());
    move |program| {
        let type_of = |n| if n == 0 { types::I64 } else { types::I32 };
        context.clear();
        context.func.signature.params.extend((0..3).map(|n| AbiParam::new(type_of(n))));
        context.func.signature.returns.push(AbiParam::new(types::I32));
        let mut builder = FunctionBuilder::new(&mut context.func, &mut frontend);
        let variables: [_; VARIABLES] = std::array::from_fn(|n| builder.declare_var(type_of(n)));
        blocks.clear();
        blocks.extend((0..program.blocks).map(|_| builder.create_block()));
        builder.append_block_params_for_function_params(blocks[0]);
        builder.switch_to_block(blocks[0]);
        for (n, &variable) in variables[..3].iter().enumerate() {
            builder.def_var(variable, builder.block_params(blocks[0])[n]);
        }

        let mut next = 0;
        for &step in &program.steps {
            match step {
                Step::Arithmetic { op, to, a, b } => {
                    let (a, b) = (builder.use_var(variables[a]), builder.use_var(variables[b]));
                    let value = match op {
                        Arithmetic::Add => builder.ins().iadd(a, b),
                        Arithmetic::Sub => builder.ins().isub(a, b),
                        Arithmetic::Mul => builder.ins().imul(a, b),
                        Arithmetic::And => builder.ins().band(a, b),
                        Arithmetic::Xor => builder.ins().bxor(a, b),
                    };
                    builder.def_var(variables[to], value);
                }
                Step::AddConstant { to, a, amount } => {
                    let a = builder.use_var(variables[a]);
                    let amount = builder.ins().iconst(types::I32, i64::from(amount));
                    let value = builder.ins().iadd(a, amount);
                    builder.def_var(variables[to], value);
                }
                Step::Load { to, offset } => {
                    let address = builder.use_var(variables[0]);
                    let value =
                        builder.ins().load(types::I32, MemFlagsData::trusted(), address, offset);
                    builder.def_var(variables[to], value);
                }
                Step::Store { from, offset } => {
                    let (value, address) =
                        (builder.use_var(variables[from]), builder.use_var(variables[0]));
                    builder.ins().store(MemFlagsData::trusted(), value, address, offset);
                }
                Step::BranchIfLess { a, b, block } => {
                    let (a, b) = (builder.use_var(variables[a]), builder.use_var(variables[b]));
                    let is_less = builder.ins().icmp(IntCC::SignedLessThan, a, b);
                    next += 1;
                    builder.ins().brif(is_less, blocks[block], &[], blocks[next], &[]);
                    builder.switch_to_block(blocks[next]);
                }
                Step::Return(result) => {
                    let result = builder.use_var(variables[result]);
                    builder.ins().return_(&[result]);
                }
            }
        }
        builder.seal_all_blocks();
        builder.finalize(isa.frontend_config());
        context.compile(&*isa, &mut Default::default()).unwrap().code_buffer().len()
    }
}
