//! Compiles LLVM IR to an object or assembly, with llc's flags.

fn main() -> std::process::ExitCode {
    armlet::commands::main()
}
