//! `armlet` holds all the commands, and picks one by the name that it is run under. The other
//! binaries only start it, so the compiler is optimised, linked and installed once.

use std::process::ExitCode;

#[cfg(unix)]
pub fn launch(name: &str) -> ExitCode {
    use std::os::unix::process::CommandExt;

    let beside = std::env::current_exe().map(|launcher| launcher.with_file_name("armlet"));
    let armlet = beside.ok().filter(|path| path.exists()).unwrap_or("armlet".into());
    let cause =
        std::process::Command::new(armlet).arg0(name).args(std::env::args_os().skip(1)).exec();
    eprintln!(
        "{name}: error: cannot run `armlet`, which must be beside it or on the PATH: {cause}"
    );
    ExitCode::FAILURE
}

#[cfg(not(unix))]
pub fn launch(name: &str) -> ExitCode {
    eprintln!("{name}: error: this command needs a Unix host");
    ExitCode::FAILURE
}
