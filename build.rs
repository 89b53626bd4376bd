//! Compiles WebAssembly's run time, when this crate is to run modules on ARM Linux.

fn main() {
    println!("cargo::rerun-if-changed=runtime");
    #[cfg(all(feature = "wasm", feature = "jit"))]
    {
        let is = |key, value| {
            std::env::var(format!("CARGO_CFG_TARGET_{key}")).is_ok_and(|it| it == value)
        };
        if is("ARCH", "arm") && is("OS", "linux") {
            let files = ["core", "linux", "wasi", "wasi_files", "wasi_paths"];
            cc::Build::new()
                .files(files.map(|name| format!("runtime/{name}.c")))
                .opt_level(2)
                .compile("armlet_wasm");
        }
    }
}
