//! What the library promises of names, NaNs, targets and `setjmp`.

use std::fs;
use std::path::Path;

use armlet::*;
use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure};

use super::expect_error;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        a_namesake_does_not_capture_a_helper,
        extremes_give_quiet_nans,
        a_bare_triple_assumes_the_least,
        setjmp_returns_twice,
        plain_accesses_work_at_odd_addresses,
        merged_tails_keep_their_positions,
        a_huge_growth_of_the_stack_faults,
    ]
}

pub fn define(
    module: &mut Module,
    name: &str,
    signature: &Signature,
    body: impl FnOnce(&mut Builder<'_>) -> Vec<Value>,
) -> Result<Symbol> {
    let (function, mut compiler) = (module.declare_function(name, signature)?, Compiler::new());
    let mut b = compiler.build(module, function)?;
    let results = body(&mut b);
    if !b.is_ended() {
        b.ret(&results);
    }
    b.finish()?;
    Ok(function)
}

/// Links what `fill` builds with the C program `main`, for each target and level, and runs it.
pub fn expect_output(
    folder: &Path,
    main: &str,
    expected: &str,
    fill: impl Fn(&mut Module) -> Result<()>,
) -> Result<()> {
    fs::write(folder.join("main.c"), format!("#include <stdio.h>\n{main}"))?;
    for (linux, triple, features) in [
        (Linux::ARM, "armv7-linux-gnueabihf", "+neon"),
        (Linux::THUMB, "thumbv7-linux-gnueabihf", ""),
        (Linux::V8, "thumbv8a-linux-gnueabihf", ""),
        (Linux::V5, "armv5te-linux-gnueabi", ""),
    ] {
        linux.gnu_tool("gcc").args(["-O1", "-c", "main.c"]).current_dir(folder).run()?;
        for level in [OptLevel::O0, OptLevel::O2] {
            let mut module = Module::new(Target::new(triple, "", features)?.with_pinned_register());
            module.set_level(level);
            fill(&mut module)?;
            fs::write(folder.join("built.o"), module.to_object()?)?;
            let arguments = "main.o built.o -lm -o main".split(' ');
            linux.gnu_tool("gcc").args(arguments).current_dir(folder).run()?;
            let printed = linux.qemu(30).arg("main").current_dir(folder).text()?;
            ensure!(printed == expected, "{triple} at {level:?}: {printed}");
        }
    }
    Ok(())
}

/// `sum(x)` is the module's own `floor(x)`, which is 100, plus `x` rounded down.
fn with_own_floor(module: &mut Module) -> Result<Symbol> {
    let unary = Signature::new(&[Type::F64], &[Type::F64]);
    let floor = define(module, "floor", &unary, |b| vec![b.constant(Type::F64, 100)])?;
    define(module, "sum", &unary, |b| {
        let x = b.param(0);
        let (own, rounded) = (b.call(floor, &[x]), b.unary(Unary::Floor, x));
        vec![b.add(own, rounded)]
    })?;
    Ok(floor)
}

fn a_namesake_does_not_capture_a_helper(folder: &Path) -> Result<()> {
    let main = r#"double sum(double); int main(void) { printf("%g", sum(2.5)); }"#;
    expect_output(folder, main, "102", |module| {
        let floor = with_own_floor(module)?;
        Ok(module.make_private(floor)?)
    })?;

    let mut module = Module::new(Target::default());
    let floor = with_own_floor(&mut module)?;
    let imports_floor = |flat: Flat| flat.relocations().any(|to| to.import() == Some("floor"));
    ensure!(imports_floor(module.to_flat()?));
    expect_error(module.to_object(), "`floor` would take the place of the helper")?;
    module.supply_helper(floor)?;
    ensure!(!imports_floor(module.to_flat()?) && module.to_object().is_ok());
    Ok(())
}

fn extremes_give_quiet_nans(folder: &Path) -> Result<()> {
    let main = r#"
        void extremes(unsigned *);
        int main(void) {
            unsigned words[2 + 16] = {0x7f800001, 0x3f800000};
            extremes(words);
            for (int n = 2; n < 18; n++) printf("%x ", words[n]);
        }"#;
    let [nan, one] = ["7fc00000 ", "3f800000 "];
    let expected =
        [[nan, nan, nan, one].concat().repeat(2), [one, one, nan, one].concat().repeat(2)];
    expect_output(folder, main, &expected.concat(), |module| {
        define(module, "extremes", &Signature::new(&[Type::PTR], &[]), |b| {
            let (words, mut at) = (b.param(0), 8);
            let [nan, one] = [0, 4].map(|offset| b.load(Type::F32, words, offset));
            for op in [Binary::Min, Binary::Max, Binary::MinNumber, Binary::MaxNumber] {
                for (x, y) in [(nan, one), (one, nan), (nan, nan), (one, one)] {
                    let extreme = b.binary(op, x, y);
                    b.store(extreme, words, at);
                    at += 4;
                }
            }
            Vec::new()
        })
        .map(drop)
    })
}

fn a_bare_triple_assumes_the_least(_: &Path) -> Result<()> {
    let target = |triple, features| Target::new(triple, "", features);
    ensure!(Target::default() == target("armv7-linux-gnueabihf", "")?);
    ensure!(Target::default() == target("armv7-linux-gnueabihf", "+neon,-d32")?);
    ensure!(Target::default() != target("armv7-linux-gnueabihf", "+neon")?);
    ensure!(target("armv7-none-eabi", "")? == target("armv7-none-eabi", "+soft-float")?);
    Ok(())
}

/// Many values live across `setjmp`, and as many others after it, which must not take their places.
fn setjmp_returns_twice(folder: &Path) -> Result<()> {
    const COUNT: i32 = 14;
    let main = r#"
        #include <setjmp.h>
        int twice(jmp_buf, int *);
        void nothing(void) {}
        int main(void) {
            jmp_buf place;
            int numbers[28];
            for (int n = 0; n < 28; n++) numbers[n] = n < 14 ? n : 1000;
            printf("%d", twice(place, numbers));
        }"#;
    expect_output(folder, main, "14091", |module| {
        let (word, pair) = ([Type::I32], [Type::I32; 2]);
        let setjmp = module.import_function("_setjmp", &Signature::new(&word, &word))?;
        let longjmp = module.import_function("longjmp", &Signature::new(&pair, &[]))?;
        let nothing = module.import_function("nothing", &Signature::new(&[], &[]))?;
        define(module, "twice", &Signature::new(&pair, &word), |b| {
            let (place, numbers, slot) = (b.param(0), b.param(1), b.stack_slot(4, 4));
            let load_all = |b: &mut Builder<'_>, first| -> Vec<_> {
                (first..first + COUNT).map(|n| b.load(Type::I32, numbers, 4 * n)).collect()
            };
            let (early, zero) = (load_all(b, 0), b.constant(Type::I32, 0));
            b.store(zero, slot, 0);
            let (returned, first, second) = (b.call(setjmp, &[place]), b.block(), b.block());
            let is_first = b.compare(Condition::Equal, returned, 0);
            b.branch(is_first, first, second);

            b.enter(first);
            let late = load_all(b, COUNT);
            b.call(nothing, &[]);
            let sum = late.into_iter().fold(zero, |sum, number| b.add(sum, number));
            b.store(sum, slot, 0);
            b.call(longjmp, &[place, sum]);
            b.unreachable();

            b.enter(second);
            let stored = b.load(Type::I32, slot, 0);
            vec![early.into_iter().fold(stored, |sum, number| b.add(sum, number))]
        })
        .map(drop)
    })
}

/// At `O2`, neighbouring words invite `ldrd` and `ldm`, which fault at such an address.
fn plain_accesses_work_at_odd_addresses(folder: &Path) -> Result<()> {
    let main = r#"
        #include <string.h>
        void reverse(char *);
        int main(void) {
            _Alignas(8) char text[] = "-aaaabbbbccccdddd";
            // Before ARMv6 no instruction loads such a word, and `load` does not promise to.
            char *start = __ARM_ARCH >= 6 ? text + 1 : memmove(text, text + 1, 17);
            reverse(start);
            printf("%s", start);
        }"#;
    expect_output(folder, main, "ddddccccbbbbaaaa", |module| {
        define(module, "reverse", &Signature::new(&[Type::PTR], &[]), |b| {
            let text = b.param(0);
            let words = [0, 4, 8, 12].map(|offset| b.load(Type::I32, text, offset));
            words.into_iter().zip([12, 8, 4, 0]).for_each(|(word, at)| b.store(word, text, at));
            Vec::new()
        })
        .map(drop)
    })
}

fn merged_tails_keep_their_positions(_: &Path) -> Result<()> {
    let mut module = Module::new(Target::default());
    let fail = module.import_function("fail", &Signature::new(&[], &[]))?;
    define(&mut module, "f", &Signature::new(&[Type::I32], &[]), |b| {
        let (x, sides, join) = (b.param(0), [b.block(), b.block()], b.block());
        b.switch(x, &[(1, sides[0])], sides[1]);
        for (position, side) in (10..).zip(sides) {
            b.enter(side);
            b.set_position(position);
            (0..3).for_each(|_| _ = b.call(fail, &[]));
            b.jump(join);
        }
        b.enter(join);
        Vec::new()
    })?;
    let flat = module.to_flat()?;
    let (words, _) = flat.bytes(Segment::Text).as_chunks::<4>();
    let calls = (0..).step_by(4).zip(words).filter(|(_, word)| word[3] & 15 == 0xb);
    let mut positions: Vec<_> = calls.flat_map(|(at, _)| flat.map().position(at)).collect();
    positions.sort_unstable();
    ensure!(positions == [10, 10, 10, 11, 11, 11], "{positions:?}");
    Ok(())
}

/// Were `sp` to wrap around, it would land above the frame, and the call would return.
fn a_huge_growth_of_the_stack_faults(folder: &Path) -> Result<()> {
    let main = r#"
        #include <signal.h>
        #include <unistd.h>
        void grow(unsigned);
        static void caught(int signal) { _exit(write(1, "fault", 5) != 5); }
        int main(void) {
            static char spare[65536];
            sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
            sigaction(SIGSEGV, &(struct sigaction){.sa_handler = caught, .sa_flags = SA_ONSTACK}, 0);
            grow(-64);
        }"#;
    expect_output(folder, main, "fault", |module| {
        define(module, "grow", &Signature::new(&[Type::I32], &[]), |b| {
            let size = b.param(0);
            let bottom = b.grow_stack(size);
            b.load_with(Type::I32, bottom, 0, Access::ALIGNED.volatile());
            Vec::new()
        })
        .map(drop)
    })
}
