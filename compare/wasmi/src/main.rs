//! Runs the `app.wasm` beside it in wasmi, with as much of WASI as the benchmark's programs need.

use std::io::Write;

use wasmi::{Caller, Engine, Extern, Linker, Module, Store, Val};

const EBADF: i32 = 8;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = Engine::default();
    let binary = std::fs::read(std::env::current_exe()?.with_file_name("app.wasm"))?;
    let (module, mut linker) = (Module::new(&engine, binary)?, Linker::new(&engine));
    for import in module.imports() {
        let (name, ty) = (import.name().to_owned(), import.ty().func().ok_or("no function")?);
        linker.func_new(
            import.module(),
            import.name(),
            ty.clone(),
            move |caller, params, results| {
                let words: Vec<usize> =
                    params.iter().flat_map(Val::i32).map(|it| it as usize).collect();
                results.fill(Val::I32(serve(caller, &name, &words)));
                Ok(())
            },
        )?;
    }
    let mut store = Store::new(&engine, ());
    let instance = linker.instantiate_and_start(&mut store, &module)?;
    Ok(instance.get_typed_func::<(), ()>(&store, "_start")?.call(&mut store, ())?)
}

fn serve(mut caller: Caller<'_, ()>, name: &str, words: &[usize]) -> i32 {
    let memory = caller.get_export("memory").and_then(Extern::into_memory).expect("it has one");
    let bytes = memory.data_mut(&mut caller);
    match (name, words) {
        ("fd_write", &[_, buffers, count, written]) => {
            let mut total = 0;
            for pair in bytes[buffers..][..8 * count].as_chunks::<4>().0.chunks(2) {
                let [start, len] = [pair[0], pair[1]].map(u32::from_le_bytes);
                std::io::stdout()
                    .write_all(&bytes[start as usize..][..len as usize])
                    .expect("it is open");
                total += len;
            }
            bytes[written..][..4].copy_from_slice(&total.to_le_bytes());
        }
        ("environ_sizes_get", _) => words.iter().for_each(|&at| bytes[at..][..4].fill(0)),
        ("proc_exit", &[status]) => std::process::exit(status as i32),
        _ => return EBADF,
    }
    0
}
