//! What the random functions leave out: vectors of floats, trap sites and the farthest offsets.

use std::fs;
use std::path::Path;

use armlet::*;
use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure};

pub fn trials() -> Vec<Trial> {
    crate::trials![float_lanes_are_like_scalars, every_trap_is_in_the_map, any_offset_compiles]
}

const LEVELS: [OptLevel; 2] = [OptLevel::O0, OptLevel::O2];

#[derive(Clone, Copy, Debug)]
enum Step {
    Unary(Unary),
    Binary(Binary),
    Fused,
    Choose(Condition),
    /// To integers of the same width, and back.
    Convert(Cast, Cast),
}

fn steps() -> Vec<Step> {
    use {Binary::*, Cast::*, Condition::*, Unary::*};
    let mut steps = vec![
        Step::Fused,
        Step::Convert(FloatToSigned, SignedToFloat),
        Step::Convert(FloatToUnsigned, UnsignedToFloat),
    ];
    steps.extend([Neg, Abs, Sqrt, Floor, Ceil, Trunc, Round, RoundEven].map(Step::Unary));
    steps.extend(
        [Add, Sub, Mul, Div, Rem, Min, Max, MinNumber, MaxNumber, CopySign].map(Step::Binary),
    );
    steps.extend([Equal, NotEqual, Less, AtMost, Greater, AtLeast, Unordered].map(Step::Choose));
    steps
}

/// Reads from `offset` in the first two parameters, and writes at `offset + gap` in the third.
fn apply(b: &mut Builder<'_>, step: Step, [ty, int]: [Type; 2], offset: i32, gap: i32) {
    let [x, y, out] = [0, 1, 2].map(|n| b.param(n));
    let (x, y) = (b.load(ty, x, offset), b.load(ty, y, offset));
    let result = match step {
        Step::Unary(op) => b.unary(op, x),
        // These may give either of two zeros.
        Step::Binary(op @ (Binary::MinNumber | Binary::MaxNumber)) => {
            let extreme = b.binary(op, x, y);
            b.add(extreme, 0.0)
        }
        Step::Binary(op) => b.binary(op, x, y),
        Step::Fused => b.fused_mul_add(x, y, x),
        Step::Choose(condition) => {
            let holds = b.compare(condition, x, y);
            b.select(holds, x, 7)
        }
        Step::Convert(there, back) => {
            let whole = b.cast(there, x, int);
            b.cast(back, whole, ty)
        }
    };
    let is_nan = b.compare(Condition::Unordered, result, result);
    let result = b.select(is_nan, 99, result);
    b.store(result, out, offset + gap);
}

const DRIVER: &str = r#"
    #include <math.h>
    #include <stdio.h>
    #include <string.h>
    extern void (*const cases[])(void *, void *, void *);
    static const double edges[] = {0, -0.0, 0.5, -0.5, 2.5, -3.5, 0.49999997, 8388609, 3e9, -3e9, 1e20, 1e-40, -3e-42, 1e-20, INFINITY, -INFINITY, NAN};
    enum { COUNT = sizeof edges / sizeof *edges };
    int main(void) {
        int n = 0;
        for (; cases[n]; n++)
            for (int i = 0; i < COUNT * COUNT; i++) {
                union { float f[4]; double d[2]; } x, y, out[2];
                for (int lane = 0; lane < 4; lane++) {
                    double a = edges[(i + lane) % COUNT], b = edges[(i / COUNT + lane) % COUNT];
                    if (n % 3 < 2) x.f[lane] = a, y.f[lane] = b;
                    else if (lane < 2) x.d[lane] = a, y.d[lane] = b;
                }
                memset(out, 0, sizeof out);
                cases[n](&x, &y, out);
                if (memcmp(out, out + 1, 16)) {
                    printf("case %d differs from edges %d and %d\n", n, i % COUNT, i / COUNT);
                    break;
                }
            }
        printf("%d cases\n", n);
    }"#;

fn float_lanes_are_like_scalars(folder: &Path) -> Result<()> {
    let types =
        [[Type::F32X2, Type::I32X2], [Type::F32X4, Type::I32X4], [Type::F64X2, Type::I64X2]];
    let cases: Vec<_> =
        steps().into_iter().flat_map(|step| types.map(|types| (step, types))).collect();
    fs::write(folder.join("main.c"), DRIVER)?;
    Linux::ARM.gnu_tool("gcc").args(["-O1", "-c", "main.c"]).current_dir(folder).run()?;
    for (triple, features) in [("armv7", "+neon"), ("thumbv7", "-d32"), ("thumbv8a", "+neon")] {
        for level in LEVELS {
            let target = Target::new(&format!("{triple}-linux-gnueabihf"), "", features)?;
            let (mut module, mut compiler) = (Module::new(target), Compiler::new());
            module.set_level(level);
            let table = module.define_data("cases", Data::zeroed(4 * cases.len() as u32 + 4))?;
            for (n, &(step, types)) in (0..).zip(&cases) {
                let signature = Signature::new(&[Type::PTR; 3], &[]);
                let case = module.declare_function(&format!("case{n}"), &signature)?;
                module.write_address(table, 4 * n, case, 0)?;
                let mut b = compiler.build(&mut module, case)?;
                apply(&mut b, step, types, 0, 0);
                for lane in 0..types[0].lanes() {
                    let offset = lane * types[0].lane().bits() / 8;
                    apply(&mut b, step, types.map(Type::lane), offset as i32, 16);
                }
                b.ret(&[]);
                b.finish()?;
            }
            fs::write(folder.join("cases.o"), module.to_object()?)?;
            Linux::ARM
                .gnu_tool("gcc")
                .args("main.o cases.o -lm -o main".split(' '))
                .current_dir(folder)
                .run()?;
            let printed = Linux::V8.qemu(60).arg("main").current_dir(folder).text()?;
            ensure!(
                printed == format!("{} cases\n", cases.len()),
                "{triple} at {level:?}:\n{printed}"
            );
        }
    }
    Ok(())
}

/// The function is long enough for pools of constants and for far branches.
fn every_trap_is_in_the_map(_: &Path) -> Result<()> {
    const COUNT: u32 = 400;
    for (triple, udf) in
        [("armv6-none-eabi", &[0xfe, 0xde, 0xff, 0xe7][..]), ("thumbv7m-none-eabi", &[0xfe, 0xde])]
    {
        for level in LEVELS {
            let (mut module, mut compiler) =
                (Module::new(Target::new(triple, "", "")?), Compiler::new());
            module.set_level(level);
            let signature = Signature::new(&[Type::PTR], &[]);
            for name in ["first", "second"] {
                let function = module.declare_function(name, &signature)?;
                let mut b = compiler.build(&mut module, function)?;
                let pointer = b.param(0);
                for code in 0..COUNT {
                    b.set_position(1000 + code);
                    let word = b.load(Type::I32, pointer, 4 * code as i32);
                    let is_wrong =
                        b.compare(Condition::Equal, word, code.wrapping_mul(0x9e37_79b9));
                    b.trap_if(is_wrong, code);
                }
                let (word, sides) = (b.load(Type::I32, pointer, -4), [b.block(), b.block()]);
                b.switch(word, &[(1, sides[0])], sides[1]);
                for (code, side) in (COUNT..).zip(sides) {
                    b.enter(side);
                    b.set_position(1000 + code);
                    b.trap(code);
                }
                b.finish()?;
            }
            let flat = module.to_flat()?;
            let mut counts = [0; COUNT as usize + 2];
            for Trap { address, code, .. } in flat.map().traps() {
                let place = format!("trap {code} for {triple} at {level:?}");
                ensure!(flat.bytes(Segment::Text)[address as usize..].starts_with(udf), "{place}");
                ensure!(flat.map().position(address) == Some(1000 + code), "{place}");
                counts[code as usize] += 1;
            }
            ensure!(counts.iter().all(|&count| count == 2), "{triple} at {level:?}: {counts:?}");
        }
    }
    Ok(())
}

/// An address wraps, so each of these is within some object.
fn any_offset_compiles(_: &Path) -> Result<()> {
    for triple in ["armv5te-none-eabi", "armv7-linux-gnueabihf", "thumbv7m-none-eabi"] {
        for level in LEVELS {
            let (mut module, mut compiler) =
                (Module::new(Target::new(triple, "", "")?), Compiler::new());
            module.set_level(level);
            let data = module.import_data("data")?;
            for ty in [Type::I8, Type::I32, Type::I64, Type::F64, Type::I32X4] {
                let signature = Signature::new(&[Type::PTR], &[]);
                let function = module.declare_function(&ty.to_string(), &signature)?;
                let mut b = compiler.build(&mut module, function)?;
                for base in [b.param(0), b.address(data)] {
                    for access in [Access::ALIGNED, Access::UNALIGNED] {
                        for (from, to) in [(i32::MIN, i32::MAX - 3), (i32::MAX - 3, i32::MIN)] {
                            let value = b.load_with(ty, base, from, access);
                            b.store_with(value, base, to, access);
                        }
                    }
                }
                b.ret(&[]);
                b.finish()?;
            }
        }
    }
    Ok(())
}
