//! WebAssembly in this process, which must be an ARM one. On other hosts, the suite builds this and
//! runs it under QEMU.

#![cfg(all(target_arch = "arm", target_os = "linux"))]

use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use armlet::OptLevel;
use armlet::wasm::*;

const GUEST: &str = r#"(module
    (import "host" "ask" (func $ask (param i64) (result f64)))
    (memory (export "memory") 1 3)
    (func $load (export "load") (param i32) (result i32) (i32.load (local.get 0)))
    (func $outer (export "outer") (param i32) (result i32) (i32.add (call $load (local.get 0)) (i32.const 1)))
    (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))
    (func (export "relay") (param i64) (result f64 i64) (call $ask (local.get 0)) (local.get 0))
    (func $recurse (export "recurse") (call $recurse) (call $recurse))
    (func (export "spin") (loop (br 0))))"#;

fn engines() -> impl Iterator<Item = Engine> {
    let ways = [(OptLevel::O0, MemoryScheme::Checked), (OptLevel::O2, MemoryScheme::Guarded)];
    ways.into_iter().map(|(level, scheme)| {
        let mut config = Config::new();
        config.opt_level(level).memory_scheme(scheme).max_memory_size(1 << 20).interruptible(true);
        Engine::new(&config).unwrap()
    })
}

fn start(engine: &Engine, limits: StoreLimits) -> (Store<u32>, Instance) {
    let mut linker = Linker::new(engine);
    let ask = |mut caller: Caller<'_, u32>, number: i64| -> Result<f64> {
        *caller.data_mut() += 1;
        match number {
            0 => Err(Error::new("no answer")),
            1 => panic!("the host's own fault"),
            _ => Ok(number as f64 / 2.0),
        }
    };
    linker.func_wrap("host", "ask", ask).unwrap();
    let mut store = Store::with_limits(engine, 0, limits);
    let instance = linker.instantiate(&mut store, &Module::new(engine, GUEST).unwrap()).unwrap();
    (store, instance)
}

fn call<P: WasmList, R: WasmList>(
    (store, instance): &mut (Store<u32>, Instance),
    name: &str,
    params: P,
) -> Result<R> {
    instance.get_typed_func::<P, R>(store, name)?.call(store, params)
}

#[test]
fn host_functions_answer_fail_and_panic() {
    for engine in engines() {
        let guest = &mut start(&engine, StoreLimits::new());
        let mut relay = |number: i64| call::<_, (f64, i64)>(guest, "relay", number);
        assert_eq!(relay(0).unwrap_err().to_string(), "no answer");
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| relay(1)));
        assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"the host's own fault"));
        assert_eq!(relay(1 << 40).unwrap(), ((1_u64 << 39) as f64, 1 << 40));
        assert_eq!(*guest.0.data(), 3);
    }
}

#[test]
fn a_trap_has_a_backtrace_and_harms_nothing() {
    for engine in engines() {
        let guest = &mut start(&engine, StoreLimits::new());
        let memory = guest.1.get_memory(&guest.0, "memory").unwrap();
        memory.write(&mut guest.0, 65532, &41_i32.to_le_bytes()).unwrap();
        for address in [65533, -1, 1 << 20, i32::MIN] {
            let error = call::<_, i32>(guest, "outer", address).unwrap_err();
            assert_eq!(error.trap(), Some(Trap::MemoryOutOfBounds));
            let names: Vec<_> = error.backtrace().into_iter().flat_map(|it| it.func_name).collect();
            assert_eq!(names, ["load", "outer"]);
        }
        assert_eq!(call::<_, i32>(guest, "outer", 65532).unwrap(), 42);
    }
}

#[test]
fn memory_grows_only_to_the_stores_limit() {
    for engine in engines() {
        let guest = &mut start(&engine, StoreLimits::new().memory_size(2 << 16));
        assert_eq!([1, 1].map(|pages| call::<_, i32>(guest, "grow", pages).unwrap()), [1, -1]);
        assert_eq!(call::<_, i32>(guest, "load", (2 << 16) - 4).unwrap(), 0);
        assert!(call::<_, i32>(guest, "load", (2 << 16) - 3).is_err());
    }
}

#[test]
fn recursion_stops_short_of_the_threads_own_stack() {
    for engine in engines() {
        let recurse = move || {
            let guest = &mut start(&engine, StoreLimits::new().stack_size(u32::MAX));
            call::<_, ()>(guest, "recurse", ()).unwrap_err().trap()
        };
        let thread = std::thread::Builder::new().stack_size(1 << 20).spawn(recurse).unwrap();
        assert_eq!(thread.join().unwrap(), Some(Trap::StackOverflow));
    }
}

#[test]
fn another_thread_stops_a_loop() {
    for engine in engines() {
        let guest = &mut start(&engine, StoreLimits::new());
        let handle = guest.0.interrupt_handle().unwrap();
        std::thread::spawn(move || handle.interrupt());
        assert_eq!(call::<_, ()>(guest, "spin", ()).unwrap_err().trap(), Some(Trap::Interrupt));
        assert_eq!(call::<_, i32>(guest, "load", 0).unwrap(), 0);
    }
}

#[test]
fn mistakes_are_errors() {
    let engine = engines().next().unwrap();
    let (mut own, mut other) =
        (start(&engine, StoreLimits::new()), start(&engine, StoreLimits::new()));
    assert!(call::<i64, i32>(&mut own, "load", 0).is_err());
    assert!(call::<(), ()>(&mut own, "absent", ()).is_err());
    let load = own.1.get_typed_func::<i32, i32>(&own.0, "load").unwrap();
    assert!(load.call(&mut other.0, 0).unwrap_err().to_string().contains("another store"));
    let module = Module::new(&engine, GUEST).unwrap();
    let unlinked = Linker::new(&engine).instantiate(&mut own.0, &module).unwrap_err();
    assert!(unlinked.to_string().contains("ask"), "{unlinked}");
}

/// It needs a process of its own, since the host's handler must come first.
#[test]
#[ignore]
fn the_hosts_signal_handler_still_runs() {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn count(_: c_int) {
        CALLS.fetch_add(1, Relaxed);
    }
    unsafe { libc::signal(libc::SIGSEGV, count as *const c_void as usize) };
    let guest = &mut start(&engines().last().unwrap(), StoreLimits::new());
    assert!(call::<_, i32>(guest, "load", 1 << 16).is_err());
    assert_eq!(CALLS.load(Relaxed), 0);
    unsafe { libc::raise(libc::SIGSEGV) };
    assert_eq!(CALLS.load(Relaxed), 1);
}
