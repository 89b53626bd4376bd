//! Compiles LLVM IR to an object or assembly, with llc's flags.

#[global_allocator]
static ALLOCATOR: armlet::commands::Allocator = armlet::commands::Allocator;

fn main() -> std::process::ExitCode {
    armlet::commands::main()
}
