//! Bytes, read as a script of calls to the builder.
//!
//! One mistake ends a function. So operands usually have the type that their call needs, and a step
//! that the builder refuses is left out of the next attempt, until one reaches the code generator.

use std::sync::atomic::Ordering;

use armlet::{
    Access, Atomic, Binary, Block, Builder, Cast, Compiler, Condition, Data, Module, Overflow,
    Signature, Symbol, Type, Unary, Value, Variable,
};

use crate::expect_no_bug;

#[rustfmt::skip]
mod choices {
    use super::{Atomic, Binary, Cast, Condition, Ordering, Overflow, Type, Unary};

    pub const TYPES: &[Type] = &[
        Type::I32, Type::BOOL, Type::I8, Type::I16, Type::I64, Type::F32, Type::F64, Type::I8X8,
        Type::I8X16, Type::I16X4, Type::I16X8, Type::I32X2, Type::I32X4, Type::I64X2, Type::F32X2,
        Type::F32X4, Type::F64X2,
    ];
    pub const NUMBERS: &[i32] = &[
        0, 1, -1, 2, 3, 4, 7, 8, 16, 31, 32, 64, 127, 255, 256, -256, 1020, 1024, 4095, 4096, -4096,
        65535, 0x1234_5678, 1 << 24, i32::MAX, i32::MIN,
    ];
    pub const UNARY: &[Unary] = { use Unary::*; &[
        Neg, Not, Abs, LeadingZeros, TrailingZeros, CountOnes, SwapBytes, ReverseBits, Sqrt, Floor,
        Ceil, Trunc, Round, RoundEven,
    ]};
    pub const BINARY: &[Binary] = { use Binary::*; &[
        Add, Sub, Mul, Div, DivSigned, DivUnsigned, Rem, RemSigned, RemUnsigned, And, Or, Xor,
        ShiftLeft, ShiftRightSigned, ShiftRightUnsigned, RotateLeft, RotateRight, Min, MinSigned,
        MinUnsigned, MinNumber, Max, MaxSigned, MaxUnsigned, MaxNumber, SaturatingAddSigned,
        SaturatingAddUnsigned, SaturatingSubSigned, SaturatingSubUnsigned, CopySign,
    ]};
    pub const OVERFLOW: &[Overflow] = { use Overflow::*; &[
        AddSigned, AddUnsigned, SubSigned, SubUnsigned, MulSigned, MulUnsigned,
    ]};
    pub const CONDITIONS: &[Condition] = { use Condition::*; &[
        Equal, NotEqual, Less, LessSigned, LessUnsigned, AtMost, AtMostSigned, AtMostUnsigned,
        Greater, GreaterSigned, GreaterUnsigned, AtLeast, AtLeastSigned, AtLeastUnsigned, Unordered,
    ]};
    pub const CASTS: &[Cast] = { use Cast::*; &[
        Truncate, ZeroExtend, SignExtend, SaturateSigned, SaturateUnsigned, SaturateSignedToUnsigned,
        Float, SignedToFloat, UnsignedToFloat, FloatToSigned, FloatToUnsigned, Bits,
    ]};
    pub const ATOMIC: &[Atomic] = { use Atomic::*; &[
        Swap, Add, Sub, And, Nand, Or, Xor, MinSigned, MinUnsigned, MaxSigned, MaxUnsigned,
    ]};
    pub const ORDERINGS: &[Ordering] = { use Ordering::*; &[
        SeqCst, Relaxed, Acquire, Release, AcqRel,
    ]};
}
use choices::*;

/// Zeros follow its end.
struct Script<'a>(&'a [u8]);

impl Script<'_> {
    fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or_default()
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[usize::from(self.byte()) % choices.len()]
    }

    fn types(&mut self, bound: u8) -> Vec<Type> {
        (0..self.byte() % bound).map(|_| self.pick(TYPES)).collect()
    }

    fn signature(&mut self) -> Signature {
        let signature = Signature::new(&self.types(12), &self.types(3));
        if self.byte() >= 0xe0 { signature.variadic() } else { signature }
    }

    fn access(&mut self) -> Access {
        let (usual, atomic) = (Access::ALIGNED, Access::atomic(self.pick(ORDERINGS)));
        self.pick(&[usual, usual, Access::UNALIGNED, usual.volatile(), atomic])
    }
}

const HEADER_BYTES: usize = 32;
const STEP_BYTES: usize = 12;
const MOST_STEPS: usize = 80;

/// Declares an import, some data and a function, and builds that.
pub fn perform(script: &[u8], compiler: &mut Compiler, module: &mut Module) -> Option<()> {
    let (header, steps) = script.split_at_checked(HEADER_BYTES)?;
    let mut header = Script(header);
    let (block_count, offset, addend) =
        (header.byte() % 8, header.pick(NUMBERS), header.pick(NUMBERS));
    let (own, imported) = (header.signature(), header.signature());
    let function = expect_no_bug(module.declare_function("function", &own))?;
    let import = expect_no_bug(module.import_function("import", &imported))?;
    let data = expect_no_bug(module.define_data("data", Data::mutable(&[1; 16])))?;
    expect_no_bug(module.write_address(data, offset as u32, function, addend));

    let callees = [(function, own), (import, imported)];
    let mut steps: Vec<&[u8]> = steps.chunks(STEP_BYTES).take(MOST_STEPS).collect();
    loop {
        let mut b = expect_no_bug(compiler.build(module, function))?;
        let values = (0..callees[0].1.params().len()).map(|n| b.param(n)).collect();
        let blocks =
            [b.current_block()].into_iter().chain((0..block_count).map(|_| b.block())).collect();
        let variables = TYPES.iter().map(|&ty| b.variable(ty)).collect();
        let (script, callees) = (Script(&[]), &callees);
        let mut performer =
            Performer { script, b, values, local: 0, blocks, entered: 1, variables, callees, data };
        let Some(refused) = steps.iter().position(|step| !performer.step(step)) else {
            return performer.finish();
        };
        assert!(expect_no_bug(performer.b.finish()).is_none(), "a mistake was forgotten");
        steps.remove(refused);
    }
}

struct Performer<'a> {
    script: Script<'a>,
    b: Builder<'a>,
    values: Vec<Value>,
    /// Where those of this block start in `values`.
    local: usize,
    blocks: Vec<Block>,
    /// How many of them have been entered.
    entered: usize,
    /// One of each type.
    variables: Vec<Variable>,
    /// The first is the function itself.
    callees: &'a [(Symbol, Signature); 2],
    data: Symbol,
}

impl<'a> Performer<'a> {
    /// Returns whether the builder took it.
    fn step(&mut self, bytes: &'a [u8]) -> bool {
        self.script = Script(bytes);
        let (choice, ty) = (self.script.byte(), self.script.pick(TYPES));
        match choice {
            ..144 => {
                let value = self.operation(choice, ty);
                self.values.push(value);
            }
            144..176 if self.entered < self.blocks.len() => self.leave_block(),
            _ => self.effect(choice, ty),
        }
        // After a mistake, no value has a type.
        let probe = self.b.constant(Type::I32, 0);
        self.b.type_of(probe).is_some()
    }

    fn leave_block(&mut self) {
        self.exit();
        self.b.enter(self.blocks[self.entered]);
        (self.entered, self.local) = (self.entered + 1, self.values.len());
    }

    /// Returns from each block that is left.
    fn finish(mut self) -> Option<()> {
        self.script = Script(&[0x28; 64]);
        for next in self.entered..=self.blocks.len() {
            let results = self.values(self.callees[0].1.results());
            self.b.ret(&results);
            self.blocks.get(next).inspect(|&&block| self.b.enter(block));
            self.local = self.values.len();
        }
        assert!(self.b.to_string().contains("`function`"));
        expect_no_bug(self.b.finish())
    }

    fn value(&mut self, ty: Type) -> Value {
        let choice = self.script.byte();
        let fits = |value: &&Value| choice == 0xff || self.b.type_of(**value) == Some(ty);
        let start = if choice >= 0xfe { 0 } else { self.local };
        match self.values[start..].iter().rev().filter(fits).nth(usize::from(choice % 4)) {
            Some(&value) if choice >= 0x20 => value,
            _ if choice & 0x18 == 0 => self.b.constant(ty, i32::from(choice % 2)),
            _ if choice & 0x18 == 0x10 => self.b.constant(ty, self.script.pick(NUMBERS)),
            _ => self.b.get(self.variable(ty)),
        }
    }

    fn values(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    fn variable(&self, ty: Type) -> Variable {
        self.variables[TYPES.iter().position(|&listed| listed == ty).unwrap_or_default()]
    }

    fn operation(&mut self, choice: u8, ty: Type) -> Value {
        let (x, y, address) = (self.value(ty), self.value(ty), self.value(Type::PTR));
        let Self { script, b, .. } = self;
        match choice % 32 {
            0 | 1 => b.unary(script.pick(UNARY), x),
            2 | 3 => b.compare(script.pick(CONDITIONS), x, y),
            4 | 5 => b.cast(script.pick(CASTS), x, script.pick(TYPES)),
            6 | 7 => b.load_with(ty, address, script.pick(NUMBERS), script.access()),
            8 => b.fused_mul_add(x, y, x),
            9 => b.overflowing(script.pick(OVERFLOW), x, y).1,
            10 => b.atomic(script.pick(ATOMIC), address, x, script.pick(ORDERINGS)),
            11 => b.compare_exchange(address, x, y, script.pick(ORDERINGS)).1,
            12 => b.stack_slot(script.pick(NUMBERS) as u32, 1 << (script.byte() % 8)),
            13 => b.grow_stack(address),
            14 => b.address(script.pick(&[self.data, self.callees[0].0, self.callees[1].0])),
            15 => b.variadic_arguments(),
            16 => b.extract_lane(x, (script.byte() % 17).into()),
            17 => b.reduce(script.pick(BINARY), x),
            18 => {
                let lanes: Vec<u8> = {
                    let (first, step) = (script.byte(), script.byte());
                    (0..ty.lanes() as u8)
                        .map(|n| {
                            first.wrapping_add(step.wrapping_mul(n))
                                % (2 * ty.lanes() as u8 + u8::from(first == 0xff))
                        })
                        .collect()
                };
                b.shuffle(x, y, &lanes)
            }
            19 => {
                let element = self.value(ty.lane());
                self.b.insert_lane(x, (self.script.byte() % 17).into(), element)
            }
            20 => {
                let lanes = self.values(&vec![ty.lane(); ty.lanes() as usize]);
                self.b.vector(ty, &lanes)
            }
            21 => {
                let element = self.value(ty.lane());
                self.b.splat(ty, element)
            }
            22 | 23 => {
                let condition = self.value(Type::BOOL);
                self.b.select(condition, x, y)
            }
            24 if choice < 32 => {
                let phi = b.phi(b.current_block(), ty);
                for _ in 0..script.byte() % 4 {
                    b.add_incoming(phi, script.pick(&self.blocks), script.pick(NUMBERS));
                }
                phi
            }
            _ => b.binary(script.pick(BINARY), x, y),
        }
    }

    fn effect(&mut self, choice: u8, ty: Type) {
        let (x, address, other) = (self.value(ty), self.value(Type::PTR), self.value(Type::PTR));
        let variable = self.variable(ty);
        let Self { script, b, .. } = self;
        match choice % 16 {
            0..=3 => b.store_with(x, address, script.pick(NUMBERS), script.access()),
            4 => b.copy_memory(address, other, script.pick(NUMBERS)),
            5 => b.fill_memory(address, i32::from(script.byte()), script.pick(NUMBERS)),
            6 => b.fence(script.pick(ORDERINGS)),
            7 => b.trap_if(x, choice.into()),
            8 => b.mark_cold(script.pick(&self.blocks)),
            9 => b.set_position(script.pick(NUMBERS) as u32),
            10 | 11 => {
                let (callee, signature) = self.callees[usize::from(script.byte() % 2)].clone();
                let mut args = self.values(signature.params());
                args.extend((choice >= 0xf0).then_some(x));
                let first = match choice % 2 {
                    0 => self.b.call(callee, &args),
                    _ => self.b.call_indirect(&signature, address, &args),
                };
                let results = 0..signature.results().len();
                self.values.extend(results.map(|n| self.b.result(first, n)));
            }
            _ => b.set(variable, x),
        }
    }

    fn exit(&mut self) {
        let targets = &self.blocks[usize::from(self.blocks.len() > 1)..];
        let [first, second, third] = [(); 3].map(|()| self.script.pick(targets));
        match self.script.byte() % 12 {
            0 | 1 => {
                let signature = self.callees[0].1.clone();
                let results = self.values(signature.results());
                self.b.ret(&results);
            }
            2 => self.b.jump(first),
            3 => self.b.trap(1),
            4 => self.b.unreachable(),
            5 => {
                let ty = self.script.pick(&TYPES[..5]);
                let (value, step) = (self.value(ty), i64::from(self.script.pick(NUMBERS)));
                let keys = (0..self.script.byte() % 24).map(|n| i64::from(n) * step);
                let cases: Vec<(i64, Block)> =
                    keys.map(|key| (key, self.script.pick(&[first, second, third]))).collect();
                self.b.switch(value, &cases, first);
            }
            choice @ (6 | 7) => {
                let (callee, signature) = self.callees[usize::from(self.script.byte() % 2)].clone();
                let (args, address) = (self.values(signature.params()), self.value(Type::PTR));
                match choice {
                    6 => self.b.tail_call(callee, &args),
                    _ => self.b.tail_call_indirect(&signature, address, &args),
                }
            }
            _ => {
                let condition = self.value(Type::BOOL);
                self.b.branch(condition, first, second);
            }
        }
    }
}
