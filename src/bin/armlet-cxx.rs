//! A C++ compiler with clang++'s command line, whose code armlet generates.
//!
//! Cargo allows no `+` in the name of a binary, so `armlet-c++` is a link to this one.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch(env!("CARGO_BIN_NAME"))
}
