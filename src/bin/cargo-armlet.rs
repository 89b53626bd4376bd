//! `cargo armlet`: builds a Rust crate for ARM, with armlet generating the code.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch(env!("CARGO_BIN_NAME"))
}
