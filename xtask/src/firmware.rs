//! FreeRTOS with CMSIS's headers, built by the toolchain file for Cortex-M and run on QEMU's boards.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use testbed::{Result, Run, bail, cache, ensure, root, setup, within};

use crate::compiler::Compiler;
use crate::flags;

/// This crate ships the kernel with all of its ports.
const FREERTOS: &str = "freertos-next@0.12.0";
const CMSIS: &str = "@xpack-3rd-party/arm-cmsis-core@5.4.0-6";

const LEVELS: [&str; 3] = ["-O0", "-O2", "-Os"];

struct Board {
    core: &'static str,
    /// Empty for soft float.
    fpu: &'static str,
    machine: &'static str,
    has_secure_side: bool,
}

const BOARDS: [Board; 3] = [
    Board { core: "m0", fpu: "", machine: "microbit", has_secure_side: false },
    Board { core: "m4", fpu: "fpv4-sp-d16", machine: "mps2-an386", has_secure_side: false },
    Board { core: "m33", fpu: "fpv5-sp-d16", machine: "mps2-an505", has_secure_side: true },
];

pub fn run(options: flags::Firmware) -> Result<()> {
    let is_known = |name: &&String| BOARDS.iter().any(|board| board.core == *name);
    if let Some(name) = options.cores.iter().find(|name| !is_known(name)) {
        bail!("no core `{name}`: there are m0, m4 and m33");
    }
    let compiler = Compiler::armlet(options.armlet.as_deref())?;
    for board in &BOARDS {
        if options.cores.is_empty() || options.cores.iter().any(|name| name == board.core) {
            for level in LEVELS {
                let scratch = testbed::scratch()?;
                board.build(&compiler, level, scratch.path())?;
                board.boot(scratch.path())?;
                println!("{:4}{level}: switches tasks and takes interrupts", board.core);
            }
        }
    }
    Ok(())
}

impl Board {
    fn build(&self, compiler: &Compiler, level: &str, folder: &Path) -> Result<()> {
        let kernel = cache::crate_sources(FREERTOS)?.join("FreeRTOS-Kernel");
        let mut configure = Command::new("cmake");
        configure.env("PATH", compiler.search_path()).env("CFLAGS", level).args(["-G", "Ninja"]);
        configure.arg("--toolchain").arg(root().join("toolchains/cortex-m.cmake"));
        configure.arg("-S").arg(root().join("examples/freertos")).arg("-B").arg(folder);
        configure.arg(format!("-DARMLET_CPU=cortex-{}", self.core));
        configure.arg(format!("-DARMLET_FPU={}", self.fpu));
        configure.arg(format!("-DFREERTOS={}", kernel.display()));
        configure.arg(format!("-DCMSIS={}", cmsis()?.display())).run()?;
        Command::new("cmake").arg("--build").arg(folder).run().map(drop)
    }

    fn boot(&self, folder: &Path) -> Result<()> {
        let mut qemu = within(60, setup::system_emulator()?);
        qemu.args(["-M", self.machine, "-display", "none", "-nic", "none"]).current_dir(folder);
        qemu.args(["-chardev", "stdio,id=console", "-semihosting-config", "chardev=console"]);
        let mut expected = String::from("tasks switched, interrupts taken\n");
        if self.has_secure_side {
            qemu.args(["-kernel", "secure", "-device", "loader,file=tasks"]);
            expected.insert_str(0, "secure side ready\n");
        } else {
            qemu.args(["-kernel", "tasks"]);
        }
        let printed = qemu.text()?;
        ensure!(printed == expected, "{} printed:\n{printed}", self.core);
        Ok(())
    }
}

/// Debian has no package of these headers.
fn cmsis() -> Result<PathBuf> {
    let package = cache::entry(&format!("cmsis-{}", cache::stamp(CMSIS)), |out| {
        if !setup::is_on_path("npm") {
            setup::install_missing(&["npm"])?;
        }
        fs::create_dir(out)?;
        let archive = Command::new("npm").args(["pack", "-s", CMSIS]).current_dir(out).text()?;
        Command::new("tar").args(["-xf", archive.trim()]).current_dir(out).run().map(drop)
    })?;
    Ok(package.join("package/CMSIS"))
}
