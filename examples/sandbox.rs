//! Runs a WebAssembly guest that calls its host, and survives the guest's wild store. It needs ARM Linux.

use armlet::wasm::{Caller, Config, Engine, Linker, Module, Result, Store};

const GUEST: &str = r#"(module
    (import "host" "log" (func $log (param i32)))
    (memory 1)
    (func (export "triple") (param i32) (result i32)
        (call $log (local.get 0))
        (i32.mul (local.get 0) (i32.const 3)))
    (func $scribble (export "scribble") (param i32)
        (i32.store (local.get 0) (i32.const 1))))"#;

fn main() -> Result<()> {
    let engine = Engine::new(&Config::new())?;
    let module = Module::new(&engine, GUEST)?;
    let mut linker = Linker::new(&engine);
    linker.func_wrap("host", "log", |mut caller: Caller<'_, Vec<i32>>, number: i32| {
        caller.data_mut().push(number);
    })?;
    let mut store = Store::new(&engine, Vec::new());
    let instance = linker.instantiate(&mut store, &module)?;

    let scribble = instance.get_typed_func::<i32, ()>(&store, "scribble")?;
    if let Err(error) = scribble.call(&mut store, 1 << 16) {
        println!("{error} in {}", error.backtrace()[0].func_name.as_deref().unwrap_or("a guest"));
    }
    let triple = instance.get_typed_func::<i32, i32>(&store, "triple")?;
    println!("{}, after logging {:?}", triple.call(&mut store, 14)?, store.data());
    Ok(())
}
