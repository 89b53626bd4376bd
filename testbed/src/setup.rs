//! Installs the Debian packages that tests and tasks need. It never removes one.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::{Run, cache, files_under, has_extension};

const PACKAGES: &str = "clang-22 llvm-22 llvm-22-dev lld-22 clang-15 qemu-user gcc make \
    g++-arm-linux-gnueabihf g++-arm-linux-gnueabi gcc-arm-none-eabi libnewlib-arm-none-eabi \
    gdb-multiarch cmake ninja-build ccache distcc csmith libcsmith-dev time \
    wasi-libc libclang-rt-22-dev-wasm32";

const SYSTEM_EMULATOR: &str = "qemu-system-arm";

/// Installs whatever is missing. Other systems than Debian are left as they are.
pub fn install() -> Result<()> {
    if !is_on_path("dpkg-query") {
        eprintln!("This is not Debian. The tests need its {PACKAGES} and {SYSTEM_EMULATOR}.");
        return Ok(());
    }
    install_missing(&PACKAGES.split(' ').collect::<Vec<_>>())?;
    if !is_on_path(SYSTEM_EMULATOR) {
        let mut trial = Command::new("apt-get");
        if trial.args(["install", "--simulate", "--no-remove", SYSTEM_EMULATOR]).run().is_ok() {
            return install_missing(&[SYSTEM_EMULATOR]);
        }
        // It conflicts with a newer qemu-utils, so install only its libraries, and unpack it.
        let needs = Command::new("apt-cache").args(["depends", SYSTEM_EMULATOR]).text()?;
        let needs = needs.lines().filter_map(|line| line.trim().strip_prefix("Depends: "));
        install_missing(&needs.filter(|name| !name.starts_with("qemu")).collect::<Vec<_>>())?;
        system_emulator()?;
    }
    Ok(())
}

pub fn install_missing(packages: &[&str]) -> Result<()> {
    let listing =
        Command::new("dpkg-query").args(["-W", "-f=${Package} ${db:Status-Status}\n"]).text()?;
    let is_installed =
        |name| listing.lines().any(|line| line.strip_suffix(" installed") == Some(name));
    let missing: Vec<&str> = packages.iter().copied().filter(|&name| !is_installed(name)).collect();
    if !missing.is_empty() {
        eprintln!("Installing {}", missing.join(" "));
        apt_get()?.arg("update").run()?;
        apt_get()?
            .args(["install", "--yes", "--no-remove", "--no-install-recommends"])
            .args(missing)
            .run()?;
    }
    Ok(())
}

fn apt_get() -> Result<Command> {
    let is_root = Command::new("id").arg("-u").text()?.trim() == "0";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-o", "DPkg::Lock::Timeout=300"]);
    Ok(command)
}

pub fn is_on_path(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|folder| folder.join(program).is_file())
}

/// `qemu-system-arm`: the installed one, or else Debian's package unpacked in the cache.
pub fn system_emulator() -> Result<PathBuf> {
    if is_on_path(SYSTEM_EMULATOR) {
        return Ok(SYSTEM_EMULATOR.into());
    }
    let unpacked = cache::entry(SYSTEM_EMULATOR, |out| {
        let downloads = crate::scratch()?;
        Command::new("apt-get")
            .args(["download", SYSTEM_EMULATOR])
            .current_dir(&downloads)
            .run()?;
        let package =
            files_under(downloads.path())?.into_iter().find(|file| has_extension(file, "deb"));
        Command::new("dpkg")
            .arg("-x")
            .arg(package.context("nothing was downloaded")?)
            .arg(out)
            .run()?;
        Ok(())
    })?;
    Ok(unpacked.join("usr/bin").join(SYSTEM_EMULATOR))
}
