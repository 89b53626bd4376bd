//! The JIT, as an ARM process. On other hosts, the suite builds this and runs it under QEMU.

#![cfg(all(target_arch = "arm", target_os = "linux"))]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::*};

use armlet::*;

const I32: Type = Type::I32;

type Binop = extern "C" fn(i32, i32) -> i32;

/// An empty module for each instruction set and level.
fn modules(jit: &Jit) -> impl Iterator<Item = Module> + use<> {
    let targets = [jit.target(), jit.target().thumb().unwrap()];
    targets.into_iter().flat_map(|target| {
        [OptLevel::O0, OptLevel::O2].map(|level| {
            let mut module = Module::new(target);
            module.set_level(level);
            module
        })
    })
}

fn define(
    module: &mut Module,
    name: &str,
    signature: &Signature,
    body: impl FnOnce(&mut Builder<'_>, Symbol),
) -> Symbol {
    let (function, mut compiler) =
        (module.declare_function(name, signature).unwrap(), Compiler::new());
    let mut b = compiler.build(module, function).unwrap();
    body(&mut b, function);
    b.finish().unwrap();
    function
}

fn binop_signature() -> Signature {
    Signature::new(&[I32, I32], &[I32])
}

fn define_binop(
    module: &mut Module,
    name: &str,
    result: impl FnOnce(&mut Builder<'_>, Value, Value) -> Value,
) -> Symbol {
    define(module, name, &binop_signature(), |b, _| {
        let (x, y) = (b.param(0), b.param(1));
        let result = result(b, x, y);
        b.ret(&[result]);
    })
}

fn function<F: Copy>(code: &Loaded, name: &str) -> F {
    // SAFETY: each test names the type that it declared, and keeps the code while it calls.
    unsafe { code.function(name) }.unwrap()
}

#[test]
fn helpers_are_supplied() {
    let jit = Jit::new().unwrap();
    for mut module in modules(&jit) {
        let signature = Signature::new(&[Type::I64, I32, Type::F64], &[Type::I64]);
        define(&mut module, "f", &signature, |b, _| {
            let (wide, narrow, float) = (b.param(0), b.param(1), b.param(2));
            let narrow = b.binary(Binary::DivSigned, 1000, narrow);
            let narrow = b.cast(Cast::SignExtend, narrow, Type::I64);
            let quotient = b.binary(Binary::DivSigned, wide, narrow);
            let rest = b.binary(Binary::Rem, float, 7.0);
            let rest = b.unary(Unary::RoundEven, rest);
            let rest = b.cast(Cast::FloatToSigned, rest, Type::I64);
            let sum = b.add(quotient, rest);
            b.ret(&[sum]);
        });
        let code = jit.load(&module).unwrap();
        let f: extern "C" fn(i64, i32, f64) -> i64 = function(&code, "f");
        assert_eq!(f(1 << 50, -7, 25.5), (1 << 50) / -142 + 4);
    }
}

#[test]
fn atomics_work_without_exclusive_loads() {
    let target = Target::new("armv5te-linux-gnueabihf", "", "+vfp2").unwrap();
    let (mut module, word) = (Module::new(target), AtomicU32::new(40));
    define_binop(&mut module, "f", |b, address, amount| {
        b.atomic(Atomic::Add, address, amount, SeqCst)
    });
    assert!(module.to_flat().unwrap().relocations().any(|found| found.import().is_some()));
    let code = Jit::new().unwrap().load(&module).unwrap();
    let f: extern "C" fn(&AtomicU32, u32) -> u32 = function(&code, "f");
    assert_eq!([f(&word, 2), word.load(Relaxed)], [40, 42]);
}

#[test]
fn imports_come_from_the_table_and_then_the_process() {
    extern "C" fn own_abs(number: i32) -> i32 {
        number + 1000
    }
    static BIAS: i32 = 20;
    let mut jit = Jit::new().unwrap();
    for mut module in modules(&jit) {
        let signature = Signature::new(&[I32], &[I32]);
        let [abs, toupper] =
            ["abs", "toupper"].map(|name| module.import_function(name, &signature).unwrap());
        let bias = module.import_data("bias").unwrap();
        define_binop(&mut module, "f", |b, x, y| {
            let (x, y, bias) = (b.call(abs, &[x]), b.call(toupper, &[y]), b.address(bias));
            let (sum, bias) = (b.add(x, y), b.load(I32, bias, 0));
            b.add(sum, bias)
        });
        let refusal = Jit::new().unwrap().load(&module).unwrap_err().to_string();
        assert_eq!(refusal, "nothing supplies the import `bias`");
        jit.define("abs", own_abs as *const c_void);
        jit.define("bias", (&raw const BIAS).cast());
        let code = jit.load(&module).unwrap();
        assert_eq!(function::<Binop>(&code, "f")(-1, 'a' as i32), 999 + 65 + 20);
    }
}

#[test]
fn a_callee_beyond_a_branch_is_reached_in_either_instruction_set() {
    let mut jit = Jit::new().unwrap();
    for mut first in modules(&jit) {
        define_binop(&mut first, "callee", |b, x, y| b.sub(x, y));
        // With as much after the caller, the two are far apart in either order.
        first.define_data("above", Data::zeroed(64 << 20)).unwrap();
        let first = jit.load(&first).unwrap();
        jit.define("callee", first.address("callee").unwrap());
        for mut second in modules(&jit) {
            let callee = second.import_function("callee", &binop_signature()).unwrap();
            second.define_data("below", Data::zeroed(64 << 20)).unwrap();
            define(&mut second, "f", &binop_signature(), |b, _| {
                let (x, y) = (b.param(0), b.param(1));
                let once = b.call(callee, &[x, y]);
                b.tail_call(callee, &[once, y]);
            });
            let code = jit.load(&second).unwrap();
            assert!(
                code.map().address("f").unwrap().abs_diff(first.map().address("callee").unwrap())
                    > 32 << 20
            );
            assert_eq!(function::<Binop>(&code, "f")(50, 4), 42);
        }
    }
}

#[test]
fn tail_calls_use_no_stack() {
    let jit = Jit::new().unwrap();
    for mut module in modules(&jit) {
        define(&mut module, "count", &Signature::new(&[I32; 6], &[I32]), |b, count| {
            let [left, p, q, r, s, t] = std::array::from_fn(|n| b.param(n));
            let (more, done) = (b.block(), b.block());
            let is_done = b.compare(Condition::Equal, left, 0);
            b.branch(is_done, done, more);
            b.enter(more);
            let (left, again) = (b.sub(left, 1), b.address(count));
            b.tail_call_indirect(&Signature::new(&[I32; 6], &[I32]), again, &[left, q, r, s, t, p]);
            b.enter(done);
            b.ret(&[p]);
        });
        let code = jit.load(&module).unwrap();
        let count: extern "C" fn(i32, i32, i32, i32, i32, i32) -> i32 = function(&code, "count");
        assert_eq!(count(1_000_003, 10, 11, 12, 13, 14), 13);
    }
}

#[test]
fn data_tables_phis_and_several_results() {
    let jit = Jit::new().unwrap();
    for mut module in modules(&jit) {
        let table = module.define_data("table", Data::constant(&[0; 8])).unwrap();
        let total = module.define_data("total", Data::mutable(&100_i32.to_le_bytes())).unwrap();
        for (offset, op) in [(0, Binary::Add), (4, Binary::Mul)] {
            let entry = define_binop(&mut module, &format!("{op:?}"), |b, x, y| b.binary(op, x, y));
            module.write_address(table, offset, entry, 0).unwrap();
        }
        let both =
            define(&mut module, "both", &Signature::new(&[I32, I32], &[I32, I32]), |b, _| {
                let (args, table) = ([b.param(0), b.param(1)], b.address(table));
                let results = [0, 4].map(|offset| {
                    let callee = b.load(Type::PTR, table, offset);
                    b.call_indirect(&binop_signature(), callee, &args)
                });
                b.ret(&results);
            });
        define_binop(&mut module, "f", |b, x, y| {
            let (entry, other, join) = (b.current_block(), b.block(), b.block());
            let (chosen, sum) = (b.phi(join, I32), b.call(both, &[x, y]));
            let (product, is_less) = (b.result(sum, 1), b.compare(Condition::LessSigned, x, y));
            b.branch(is_less, join, other);
            b.enter(other);
            b.jump(join);
            b.add_incoming(chosen, entry, sum);
            b.add_incoming(chosen, other, product);
            b.enter(join);
            let total = b.address(total);
            b.atomic(Atomic::Add, total, chosen, SeqCst)
        });
        let code = jit.load(&module).unwrap();
        let f: Binop = function(&code, "f");
        assert_eq!([f(3, 4), f(6, 5), f(0, 0)], [100, 107, 137]);
    }
}

#[test]
fn variadic_arguments_and_a_growing_stack() {
    let jit = Jit::new().unwrap();
    for mut module in modules(&jit) {
        define(&mut module, "nth", &Signature::new(&[I32], &[I32]).variadic(), |b, _| {
            let (n, list) = (b.param(0), b.variadic_arguments());
            let (offset, size) = (b.mul(n, 4), b.mul(n, 5000));
            let copy = b.grow_stack(size);
            b.fill_memory(copy, 0xee, size);
            let last = b.add(list, offset);
            b.copy_memory(copy, last, 2);
            let word = b.load(I32, copy, 0);
            b.ret(&[word]);
        });
        let code = jit.load(&module).unwrap();
        let nth: unsafe extern "C" fn(i32, ...) -> u32 = function(&code, "nth");
        // SAFETY: the argument that is asked for is there.
        assert_eq!(
            unsafe { [nth(1, 10, 11), nth(5, 10, 11, 12, 13, 14, 15)] },
            [0xeeee_000b, 0xeeee_000f]
        );
    }
}

#[test]
fn threads_compile_and_load_while_code_runs() {
    static COUNTER: AtomicU32 = AtomicU32::new(0);
    let mut jit = Jit::new().unwrap();
    jit.define("counter", COUNTER.as_ptr().cast());
    let adder = |mut module: Module| {
        let counter = module.import_data("counter").unwrap();
        define_binop(&mut module, "add", |b, amount, _| {
            let (counter, again, done) = (b.address(counter), b.block(), b.block());
            b.jump(again);
            b.enter(again);
            let old = b.load_with(I32, counter, 0, Access::atomic(Relaxed));
            let new = b.add(old, amount);
            let (_, is_replaced) = b.compare_exchange(counter, old, new, AcqRel);
            b.branch(is_replaced, done, again);
            b.enter(done);
            b.fence(SeqCst);
            amount
        });
        jit.load(&module).unwrap()
    };
    let (first, is_over) = (adder(Module::new(jit.target())), AtomicBool::new(false));
    let runs = std::thread::scope(|scope| {
        let runner = scope.spawn(|| {
            let add: Binop = function(&first, "add");
            std::iter::repeat_with(|| add(1, 0)).take_while(|_| !is_over.load(Relaxed)).count() + 1
        });
        let work = || {
            modules(&jit).for_each(|module| _ = function::<Binop>(&adder(module), "add")(1000, 0))
        };
        let outcomes =
            [scope.spawn(work), scope.spawn(work), scope.spawn(work)].map(|thread| thread.join());
        is_over.store(true, Relaxed);
        assert!(outcomes.iter().all(|outcome| outcome.is_ok()));
        runner.join().unwrap()
    });
    assert_eq!(COUNTER.load(Relaxed), runs as u32 + 12_000);
}

#[test]
fn the_perf_map_names_each_function() {
    let mut jit = Jit::new().unwrap();
    jit.write_perf_map().unwrap();
    let mut module = Module::new(jit.target());
    define_binop(&mut module, "sum\n", |b, x, y| b.add(x, y));
    let code = jit.load(&module).unwrap();
    let path = format!("/tmp/perf-{}.map", std::process::id());
    let lines = std::fs::read_to_string(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert_eq!(lines, format!("{:x} 8 sum\\n\n", code.map().address("sum\n").unwrap()));
}

#[test]
fn code_for_another_machine_is_refused() {
    for (triple, need) in
        [("thumbv7m-none-eabi", "M-profile"), ("armv6-linux-gnueabi", "float ABI")]
    {
        let module = Module::new(Target::new(triple, "", "").unwrap());
        assert!(Jit::new().unwrap().load(&module).unwrap_err().to_string().contains(need));
    }
}

#[cfg(feature = "llvm")]
#[test]
fn llvm_ir_is_loaded() {
    let text = r#"
        target triple = "armv7-unknown-linux-gnueabihf"
        @words = internal constant [2 x ptr] [ptr @one, ptr @three]
        @one = private constant [4 x i8] c"one\00"
        @three = private constant [6 x i8] c"three\00"
        declare i32 @strlen(ptr)
        declare extern_weak void @absent()
        define internal i32 @length(i32 %n) "target-features"="+thumb-mode" {
          %at = getelementptr ptr, ptr @words, i32 %n
          %word = load ptr, ptr %at
          %length = tail call i32 @strlen(ptr %word)
          ret i32 %length
        }
        define i32 @f(i32 %n, i32 %m) "target-features"="-d32" {
          %length = call i32 @length(i32 %n)
          %null = ptrtoint ptr @absent to i32
          %sum = add i32 %length, %null
          %result = sdiv i32 %m, %sum
          ret i32 %result
        }"#;
    let module = Compiler::new().load_llvm(text.as_bytes(), OptLevel::O2).unwrap();
    let code = Jit::new().unwrap().load(&module).unwrap();
    let f: Binop = function(&code, "f");
    assert_eq!([f(0, 30), f(1, 30)], [10, 6]);
}

thread_local! {
    static BYTES_HELD: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it only counts what the system's allocator does.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        BYTES_HELD.set(BYTES_HELD.get().wrapping_add(layout.size() as isize));
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES_HELD.set(BYTES_HELD.get().wrapping_sub(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Each round maps 64 MiB, so a leak of pages would soon use up the address space.
#[test]
fn memory_stays_flat() {
    let rounds = std::env::var("ARMLET_ROUNDS").map_or(200, |text| text.parse().unwrap());
    let (jit, mut compiler, mut warm) = (Jit::new().unwrap(), Compiler::new(), 0);
    for round in 0..rounds {
        if round == 10 {
            warm = BYTES_HELD.get();
        }
        let mut module = Module::new(jit.target());
        module.define_data("heap", Data::zeroed(64 << 20)).unwrap();
        let f = module.declare_function("f", &binop_signature()).unwrap();
        let mut b = compiler.build(&mut module, f).unwrap();
        let (x, y) = (b.param(0), b.param(1));
        let quotient = b.binary(Binary::DivSigned, x, y);
        b.ret(&[quotient]);
        b.finish().unwrap();
        assert_eq!(function::<Binop>(&jit.load(&module).unwrap(), "f")(round, 3), round / 3);
    }
    assert_eq!(BYTES_HELD.get(), warm);
    println!("{warm} bytes are held after 10 rounds, and as many after {rounds}");
}

#[test]
fn imports_and_helpers_are_kept_apart() {
    extern "C" fn not_a_quotient(_: i32, _: i32) -> i32 {
        -1
    }
    let mut jit = Jit::new().unwrap();
    jit.search_process(false);
    jit.define("__aeabi_idiv", not_a_quotient as *const c_void);
    let mut module = Module::new(jit.target());
    define_binop(&mut module, "divide", |b, x, y| b.binary(Binary::DivSigned, x, y));
    assert_eq!(function::<Binop>(&jit.load(&module).unwrap(), "divide")(42, 6), 7);

    let compare = module.import_function("strcmp", &binop_signature()).unwrap();
    define_binop(&mut module, "compare", |b, x, y| b.call(compare, &[x, y]));
    assert!(jit.load(&module).unwrap_err().to_string().contains("the import `strcmp`"));
    jit.search_process(true);
    assert!(jit.load(&module).is_ok());
}
