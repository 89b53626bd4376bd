//! A C compiler with clang's command line, whose code armlet generates.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::launch(env!("CARGO_BIN_NAME"))
}
