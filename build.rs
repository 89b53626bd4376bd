//! Compiles WebAssembly's run time, when this crate is to run modules on ARM Linux, and says whether
//! the tests that need `testbed` can be built.

fn main() {
    println!("cargo::rerun-if-changed=runtime");
    println!("cargo::rustc-check-cfg=cfg(has_testbed)");
    // The packaged crate lacks it.
    if std::path::Path::new("testbed").is_dir() {
        println!("cargo::rustc-cfg=has_testbed");
    }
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
