//! Flat code and objects that are made on this host, and run on another.

use std::fs;
use std::path::Path;

use armlet::{Cast, Compiler, Condition, Data, Module, OptLevel, Segment, Signature, Target, Type};
use libtest_mimic::Trial;
use testbed::{Linux, Result, Run, ensure};

use super::expect_error;

#[allow(dead_code, reason = "the example's `main` is not needed")]
#[path = "../../../examples/firmware.rs"]
pub mod firmware;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        flat_code_boots_a_cortex_m,
        flat_code_is_placed_again_or_refused,
        a_function_leaves_no_trace_in_the_next,
        an_object_links_into_a_shared_library,
        flat_code_follows_inline_assembly,
        results_and_constants_keep_their_bits,
    ]
}

fn flat_code_boots_a_cortex_m(folder: &Path) -> Result<()> {
    for level in [OptLevel::O0, OptLevel::O2] {
        fs::write(folder.join("image.bin"), firmware::image(level)?)?;
        let mut board = testbed::within(30, testbed::setup::system_emulator()?);
        board.args(["-M", "mps2-an385", "-nographic", "-semihosting", "-kernel", "image.bin"]);
        let output = board.current_dir(folder).stdin(std::process::Stdio::null()).output()?;
        let printed = String::from_utf8_lossy(&output.stderr).replace('\n', " ");
        ensure!(output.status.success(), "{}: {printed}", output.status);
        ensure!(printed == "02 03 05 07 11 13 17 19 23 29 31 37 41 43 47 ", "{printed}");
    }
    Ok(())
}

/// Else the output would depend on how functions are shared among threads.
fn a_function_leaves_no_trace_in_the_next(folder: &Path) -> Result<()> {
    let mut modules = Vec::new();
    for (seed, (_, file)) in (0..).zip(crate::cases("assembly", &["ll"])?) {
        modules.push(fs::read(file)?);
        if seed % 8 == 0 {
            testbed::tangle::write(seed, &folder.join("tangle.ll"))?;
            modules.push(fs::read(folder.join("tangle.ll"))?);
        }
    }
    // Merges leave the most behind.
    let merges = "
        define i32 @merges(i32 %a, i32 %b, i32 %c, i32 %d) {
        entry: br label %loop
        loop:
          %p = phi i32 [%d, %entry], [%q, %loop]
          %q = phi i32 [%c, %entry], [%r, %loop]
          %r = phi i32 [%b, %entry], [%s, %loop]
          %s = phi i32 [%a, %entry], [%p, %loop]
          %more = icmp ne i32 %p, 0
          br i1 %more, label %loop, label %done
        done: ret i32 %q
        }";
    let (mut used, mut compared) = (Compiler::new(), 0);
    for level in [OptLevel::O0, OptLevel::O2] {
        for (n, text) in modules.iter().enumerate() {
            // Some need flags.
            let Ok(fresh) = Compiler::new().load_llvm(text, level) else { continue };
            used.load_llvm(merges.as_bytes(), level)?;
            let again = used.load_llvm(text, level)?;
            ensure!(fresh.to_object()? == again.to_object()?, "module {n} differs at {level:?}");
            compared += 1;
        }
    }
    ensure!(compared > 20, "only {compared} modules were compared");
    Ok(())
}

/// `int greet(void)` prints the string that a pointer in its data leads to.
fn greeter(target: Target) -> Result<Module> {
    let (mut module, mut compiler) = (Module::new(target), Compiler::new());
    let puts = module.import_function("puts", &Signature::new(&[Type::PTR], &[Type::I32]))?;
    let text = module.define_data("text", Data::constant(b"oh, hello\0"))?;
    let pointer = module.define_data("pointer", Data::zeroed(12))?;
    module.write_address(pointer, 4, text, 4)?;
    module.make_private(text)?;
    let greet = module.declare_function("greet", &Signature::new(&[], &[Type::I32]))?;
    let mut b = compiler.build(&mut module, greet)?;
    let pointer = b.address(pointer);
    let text = b.load(Type::PTR, pointer, 4);
    b.tail_call(puts, &[text]);
    b.finish()?;
    Ok(module)
}

fn flat_code_is_placed_again_or_refused(_: &Path) -> Result<()> {
    let module = greeter(Target::new("thumbv7m-none-eabi", "", "")?)?;
    let (mut once, mut twice) = (module.to_flat()?, module.to_flat()?);
    twice.place(0xffff_0000, 0x1234_fff8, |_| Some(0x7777))?;
    for flat in [&mut once, &mut twice] {
        flat.place(0x100, 0x2000_0000, |_| Some(0x41))?;
    }
    expect_error(twice.place(0x200, 0x2000, |_| None), "nothing supplies the import `puts`")?;
    expect_error(twice.place(0x202, 0x2000, |_| Some(0)), "cannot be at 0x202")?;
    expect_error(twice.place(0xffff_fff8, 0, |_| Some(0)), "cannot be at")?;
    expect_error(twice.place(0x200, 0x208, |_| Some(0)), "overlap")?;
    for segment in [Segment::Text, Segment::Data] {
        ensure!(once.bytes(segment) == twice.bytes(segment));
    }
    let hello = once.map().address("text").map(|text| (text + 4).to_le_bytes().to_vec());
    ensure!(Some(once.bytes(Segment::Data)[4..].to_vec()) == hello);

    expect_error(greeter(Target::new("armebv7-none-eabi", "", "")?)?.to_flat(), "big-endian")?;
    let text = b"@x = thread_local global i32 1";
    expect_error(Compiler::new().load_llvm(text, OptLevel::O0)?.to_flat(), "thread-local")
}

fn an_object_links_into_a_shared_library(folder: &Path) -> Result<()> {
    fs::write(folder.join("greet.o"), greeter(Target::default().thumb()?)?.to_object()?)?;
    fs::write(
        folder.join("main.c"),
        "int greet(void), text;\nint main(void) { return greet() < 0; }\n",
    )?;
    for arguments in ["-shared -Wl,-z,text greet.o -o libgreet.so", "main.c ./libgreet.so -o main"]
    {
        Linux::ARM.gnu_tool("gcc").args(arguments.split(' ')).current_dir(folder).run()?;
    }
    ensure!(Linux::ARM.qemu(30).arg("main").current_dir(folder).text()? == "hello\n");
    Ok(())
}

fn flat_code_follows_inline_assembly(_: &Path) -> Result<()> {
    for triple in ["armv7-none-eabi", "thumbv7-none-eabi"] {
        let flat = |assembly: &str, more: &str| {
            let text = format!(
                "target triple = {triple:?}\n{more}
                define void @f() {{ call void asm sideeffect {assembly:?}, \"~{{lr}}\"() ret void }}"
            );
            Compiler::new().load_llvm(text.as_bytes(), OptLevel::O2)?.to_flat()
        };
        let (start, within) = (flat("bl g", "")?, flat("bl g + 8", "")?);
        // The addend is the stub's business, so the branch is the same.
        ensure!(start.bytes(Segment::Text) == within.bytes(Segment::Text));
        ensure!(within.relocations().map(|found| found.addend()).eq([8]));
        let user = "declare void @abs()\n@p = global ptr @abs";
        expect_error(flat("abs: nop", user), "the assembly label `abs`")?;
    }
    Ok(())
}

/// `void spill(void *out)` stores the results of a tail-called function, eight bytes apart.
fn spiller(target: Target, level: OptLevel) -> Result<Module> {
    let (mut module, mut compiler) = (Module::new(target), Compiler::new());
    module.set_level(level);
    let types = [Type::F32, Type::F64, Type::BOOL, Type::I64, Type::I32, Type::I32X2, Type::F32];
    let signature = Signature::new(&[Type::PTR], &types);
    let many = module.declare_function("many", &signature)?;
    let mut b = compiler.build(&mut module, many)?;
    let pointer = b.param(0);
    let results = [
        b.constant(Type::F32, f32::from_bits(0x7f80_0001)),
        b.constant(Type::F64, f32::from_bits(0xff80_0001)),
        b.compare(Condition::NotEqual, pointer, 0),
        b.constant(Type::I64, u64::MAX - 1),
        b.constant(Type::I32, -3_i8),
        b.constant(Type::I32X2, 200_u8),
        b.constant(Type::F32, 1),
    ];
    b.ret(&results);
    b.finish()?;

    let relay = module.declare_function("relay", &signature)?;
    let mut b = compiler.build(&mut module, relay)?;
    let pointer = b.param(0);
    b.tail_call(many, &[pointer]);
    b.finish()?;

    let spill = module.declare_function("spill", &Signature::new(&[Type::PTR], &[]))?;
    let mut b = compiler.build(&mut module, spill)?;
    let out = b.param(0);
    let first = b.call(relay, &[out]);
    for (n, ty) in types.into_iter().enumerate() {
        let mut result = b.result(first, n);
        if ty == Type::BOOL {
            result = b.cast(Cast::ZeroExtend, result, Type::I32);
        }
        b.store(result, out, 8 * n as i32);
    }
    b.ret(&[]);
    b.finish()?;
    Ok(module)
}

fn results_and_constants_keep_their_bits(folder: &Path) -> Result<()> {
    let main = r#"
        #include <stdio.h>
        void spill(void *);
        int main(void) {
            unsigned long long out[7] = {0};
            spill(out);
            for (int n = 0; n < 7; n++) printf("%llx ", out[n]);
        }"#;
    fs::write(folder.join("main.c"), main)?;
    let soft = Target::new("armv7-linux-gnueabi", "", "+neon")?;
    let neon = Target::new("armv7-linux-gnueabihf", "", "+neon")?;
    for target in [neon, Target::default().thumb()?, soft] {
        for level in [OptLevel::O0, OptLevel::O2] {
            fs::write(folder.join("spill.o"), spiller(target, level)?.to_object()?)?;
            // No float passes between the two, so their float ABIs may differ.
            let arguments = "main.c spill.o -Wl,--no-warn-mismatch -o main".split(' ');
            Linux::ARM.gnu_tool("gcc").args(arguments).current_dir(folder).run()?;
            let printed = Linux::ARM.qemu(30).arg("main").current_dir(folder).text()?;
            let expected =
                "7f800001 fff8000000000000 1 fffffffffffffffe fffffffd c8000000c8 3f800000 ";
            ensure!(printed == expected, "{target:?} at {level:?}: {printed}");
        }
    }
    Ok(())
}
